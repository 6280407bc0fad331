"""Is an everyday word a choice, or used in another sense? "A two hour window" names no seat."""

import re
from collections.abc import Sequence
from enum import Enum, auto

from penchant.evidence.words import FILLERS, Word, keywords, stems, vocabulary
from penchant.tools import Argument

_HEADS = frozenset(stems("class seat room food cuisine mode size ticket fare option one"))
_PARTITIVE = vocabulary("them those these course all row plane cabin")
_SPANS = frozenset(stems("hour hr minute min day week month year"))
_ABSTRACT = frozenset(stems("name east ages problem question favour favor issue talk shopping matter"))
_OWNERS = vocabulary("my our your his her their its")
_AFTER_CHOICE = FILLERS | vocabulary(
    "thanks instead again today tonight tomorrow now then too though only always next works sounds not over "
    "rather usually suits unless"
)
_STATEMENT = re.compile(r"(?:(?:there|here|(?:in|at|over) \w+) )?(?:is|was|has|had|seems|keeps)\b")
_JUDGEMENT = re.compile(
    r"\b(?:i|i'd|i'm|me|my|us|fine|good|great|ok|okay|best|better|nice|perfect|ideal|enough|right|way|must"
    r"|prefer\w*|favou?rite|comf\w+|lovely|choice|\w{3,}(?:er|est))\b"
)


class Sense(Enum):
    CHOICE = auto()
    UNSURE = auto()
    OTHER = auto()


def sense(argument: Argument, said: Sequence[Word], start: int, end: int) -> Sense:
    """What the grammar around ``said[start:end]``, which spells one of the argument's labels, makes of it."""
    word = said[start]
    if end - start > 1 or word.number is not None or not word.text.isascii():
        return Sense.CHOICE
    before = [other for other in said[max(0, start - 2) : start] if other.clause == word.clause]
    after = [other for other in said[end : end + 8] if other.clause == word.clause]
    own = own_nouns(argument)
    previous, following = before[-1].text if before else "", after[0].text if after else ""
    if after and after[0].stem in own:
        return Sense.CHOICE
    if _is_measured(before) or (after and after[0].stem in _ABSTRACT):
        return Sense.OTHER
    if previous in ("the", "a", "an") and following == "of" and not word.text.endswith("est"):
        among = any(other.stem in own or other.text in _PARTITIVE for other in after[1:3])
        return Sense.UNSURE if among else Sense.OTHER
    rest = " ".join(other.text for other in after)
    if (previous == "the" or previous in _OWNERS) and _STATEMENT.match(rest):
        return Sense.CHOICE if word.negated or _JUDGEMENT.search(rest) else Sense.OTHER
    modifies = bool(after) and following not in _AFTER_CHOICE and all(w.stem not in own for w in after[:2])
    return Sense.UNSURE if modifies or previous in _OWNERS else Sense.CHOICE


def own_nouns(argument: Argument) -> frozenset[str]:
    """The stems of what a label may describe, as in "business class" and "a large pizza"."""
    return _HEADS | set(keywords(f"{argument.slot.tool} {argument.path}"))


def _is_measured(before: Sequence[Word]) -> bool:
    """As in "a two hour window" and "a time window", but not "this time window"."""
    if len(before) < 2:
        return False
    first, second = before
    if second.stem in _SPANS and second.text == second.text.removesuffix("s"):
        return first.number is not None or first.text in ("an", "half")
    return second.text in ("time", "arrival", "departure", "delivery") and first.text in ("a", "an", "my")

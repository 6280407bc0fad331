"""What a user might be speaking of, and how one sentence reads as a statement about it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from penchant.evidence.entities import names
from penchant.evidence.mentions import bare, counted, flag, is_averse, spoken, stance, stated, times, units
from penchant.evidence.qualifiers import bounds
from penchant.evidence.words import GENERIC, Word, keywords, stems
from penchant.tools import Argument, Tool, Value

_ROOT = 5  # Words that begin alike count as one: "secure" and "security".
_VALUES = 12  # Of a longer enum, only values that share a word with the sentence are read.
_LIKED = re.compile(
    r"(?i)\b(?:prefer|love|like|hate|dislike|stand|avoid|always \w+|never \w+|favou?rite \w+ is|i'm|i am)\s+"
    r"(?:(?:to \w+|\w+ing|an?|the|with|in)\s+)*([^\W\d][\w-]*(?: [^\W\d][\w-]*)?)"
)
_CUES = {
    "airlin": "fly",
    "carrier": "fly",
    "cuisin": "food eat",
    "chain": "stay",
    "artist": "listen",
    "genr": "music listen watch",
    "languag": "speak",
    "payment": "pay",
    "thrifty": "budget frugal",
    "premium": "luxury splurge",
}

Heard = Mapping[str, Word]


@dataclass(frozen=True)
class Topic:
    """An argument, with the words that describe it. Without a tool, it stands for a trait.

    One that is no ``habit``, such as an amount, can be limited but not preferred. ``seen`` holds values of
    an open domain that this user has chosen or spoken of before.
    """

    argument: Argument
    tool: Tool | None = None
    habit: bool = True
    seen: tuple[Value, ...] = ()

    @property
    def name(self) -> str:
        return str(self.argument.slot) if self.tool else self.argument.path

    @cached_property
    def title(self) -> str:
        return " ".join(re.sub(r"(?<=[a-z])(?=[A-Z])|[_.]", " ", self.argument.path).lower().split())

    @cached_property
    def text(self) -> str:
        description = self.argument.description[:200]
        repeats = set(keywords(self.title)) <= set(keywords(description))
        named = description if repeats and description else f"{self.title} {description}".strip()
        return f"{self.tool.name.replace('_', ' ')}: {named}" if self.tool else named

    @cached_property
    def words(self) -> frozenset[str]:
        return roots(f"{self.title} {self.argument.description[:200]}")

    @cached_property
    def tool_words(self) -> frozenset[str]:
        return roots(f"{self.tool.name} {self.tool.description[:120]}" if self.tool else "")

    @cached_property
    def openings(self) -> frozenset[str]:
        """How its values' words begin, and what it counts: a quick test of whether it could be named."""
        labels = [stems(str(value)) for value in self.argument.domain.values or self.seen]
        begun = frozenset(word[:4] for label in labels for word in (*label, "".join(label)))
        return begun | units(self.argument) | {root[:4] for root in self.cues}

    @cached_property
    def cues(self) -> frozenset[str]:
        """Words that point to an open argument, or to a trait's end, without naming it."""
        values = self.argument.domain.values
        named = stems(self.title) if values is None else () if self.tool else map(str, values)
        return roots(" ".join(_CUES.get(word, "") for word in named))

    @cached_property
    def common(self) -> frozenset[str]:
        """The words that every value has, such as "degrees", and that therefore name none."""
        values = self.argument.domain.values or ()
        if not 1 < len(values) <= _VALUES:
            return frozenset()
        return frozenset.intersection(*(roots(str(value)) for value in values))


class Reading(NamedTuple):
    """A sentence taken as being about one value. ``anchor`` holds the roots that point to the value.

    ``liked`` is ``None`` if the sentence might as well be against it as for it.
    """

    value: Value
    liked: bool | None
    named: bool
    anchor: frozenset[str]


def roots(text: str) -> frozenset[str]:
    return frozenset(word[:_ROOT] for word in keywords(text))


def hear(text: str) -> dict[str, Word]:
    """The last word with each root."""
    return {word.stem[:_ROOT]: word for word in spoken(text)}


def readings(topic: Topic, sentence: str, heard: Heard) -> Iterator[Reading]:
    for value in _values(topic, sentence, heard):
        truth = flag(topic.argument.domain, value)
        yield (
            _of_value(topic, value, sentence, heard)
            if truth is None
            else _of_switch(topic, value, truth, sentence, heard)
        )


def _of_value(topic: Topic, value: Value, sentence: str, heard: Heard) -> Reading:
    argument, own = topic.argument, roots(bare(str(value))) - topic.common
    liked = stance(argument, value, sentence)
    limit = bounds(bare(value), passing=True) if isinstance(value, str) and re.search(r"\d", value) else {}
    if limit and limit.items() <= bounds(sentence, passing=True).items():
        liked = True  # "Not more than 10 minutes" is the label "under 10 min".
    if topic.tool is None and liked is None and (cues := roots(_CUES.get(str(value), "")) & heard.keys()):
        return Reading(value, not any(heard[root].negated for root in cues), True, frozenset(cues))
    named = liked is not None and (
        argument.domain.values is not None or _is_tied(topic, value, sentence, heard)
    )
    anchor = own if named else (own - topic.words - topic.tool_words) & heard.keys()
    if any(word.negated for word in spoken(str(value))):
        liked = True  # The label holds the negation: "never considers price".
    elif liked is None and anchor:
        liked = any(heard[root].negated for root in anchor) == is_averse(argument)
    elif liked is None and not _is_hostile(heard):
        liked = True
    return Reading(value, liked, named, frozenset(anchor))


def _of_switch(topic: Topic, value: Value, truth: bool, sentence: str, heard: Heard) -> Reading:
    """A switch is one thing, wanted or not, so only the value that agrees with the words is a reading."""
    name = roots(topic.title)
    anchor = frozenset((name - topic.tool_words or name) & heard.keys())
    if (agrees := stance(topic.argument, value, sentence)) is not None:
        return Reading(value, agrees or None, agrees, anchor)
    if anchor:
        inner = {root for root, word in hear(topic.title).items() if word.negated}  # "avoid tolls"
        agrees = any(heard[root].negated != (root in inner) for root in anchor) != truth
    return Reading(value, (agrees if anchor else not _is_hostile(heard)) or None, False, anchor)


def _values(topic: Topic, sentence: str, heard: Heard) -> Sequence[Value]:
    """A closed domain's values; for an open one, the numbers, times or names in the sentence."""
    domain = topic.argument.domain
    if domain.type in ("integer", "number") and (domain.values is None or len(domain.values) > 3):
        return list(stated(topic.argument, sentence))[:_VALUES]
    if domain.values is not None:
        if len(domain.values) <= _VALUES:
            return domain.values
        return [value for value in domain.values if not roots(str(value)).isdisjoint(heard)][: 4 * _VALUES]
    if domain.format == "time":
        return times(sentence)
    if domain.type != "string" or domain.format:
        return []
    # "To Lisbon" and "in Porto" say where the user is going, not what they like.
    spans = [
        name for name in names(sentence) if not re.search(rf"\b(?:to|from|near) {re.escape(name)}", sentence)
    ]
    if seen := [value for value in topic.seen if stance(topic.argument, value, sentence) is not None]:
        return seen
    return [span for span in spans or _objects(topic, sentence) if domain.canonical(span) is not None][:3]


def _objects(topic: Topic, sentence: str) -> list[str]:
    """What a verb of liking governs, less the words that name the argument: "thai" in "I love thai food"."""
    found = []
    for phrase in _LIKED.findall(sentence):
        kept = [
            word for word in phrase.split() if not roots(word) <= topic.words | topic.tool_words | {"food"}
        ]
        if kept and phrase.startswith(kept[0]):
            found.append(" ".join(kept))
    return found


def _is_tied(topic: Topic, value: Value, sentence: str, heard: Heard) -> bool:
    """Any name or number fits an open domain, so it is a mention only beside the argument's words or unit."""
    said, name = spoken(sentence), roots(topic.title)
    if isinstance(value, str):
        given_as_example = frozenset() < roots(value) <= roots(topic.argument.description) - name
        # "Fly Delta" names an airline and "thai food" a cuisine, but "fly alone" names nothing.
        near = roots(sentence.partition(value)[2]) if value.islower() else heard
        return (
            given_as_example
            or value in topic.seen
            or bool(name & heard.keys() or topic.cues.intersection(near))
        )
    places = (at for at, word in enumerate(said) if word.number == value)
    return any(counted(said, at) & units(topic.argument) for at in places) or not name.isdisjoint(heard)


def _is_hostile(heard: Heard) -> bool:
    """Is so much negated that a value which is only guessed at might be the one rejected?"""
    content = [word.negated for word in heard.values() if word.text not in GENERIC]
    return 3 * sum(content) >= len(content) > 0

"""What a short reply does, and which option or name it gives, without a model."""

import re
from collections.abc import Sequence
from typing import Any

from penchant.evidence import Role, Turn
from penchant.language.mentions import Act
from penchant.language.sentences import Sentence, Span, Word, parse
from penchant.language.tokens import stems
from penchant.tools import as_number

MAX_REPLY = 400  # Characters. A longer turn does more than answer.
MAX_OPTIONS = 8  # Of more than this, a question lists none, so none can be pointed at.

_PADDING = ("polite", "hesitation")
_EMPTY = (*_PADDING, "filler", "light", "addition", "yes", "no")
_QUOTED = re.compile(r"[\"“]([^\"“”]+)[\"”]")
_NAME_WORDS = 3  # In a name that has no capitals to mark it.


def act_of(text: str, tool: str = "", *, only: bool = False) -> Act:
    """The dialogue act of a reply. "Cancel it" cancels nothing if cancelling is what ``tool`` does.

    With ``only``, a reply that has any word besides the act's own is information.
    """
    if len(text) > MAX_REPLY or _QUOTED.fullmatch(text.strip()):
        return Act.INFORM
    said = parse(text)
    words = [word for sentence in said for word in sentence.words if not word.has(*_PADDING)]
    for act, tag in ((Act.YES, "yes"), (Act.NO, "no")):
        if words and all(word.has(tag) for word in words):
            return act
    if (only or is_title(text)) and not all(word.tags for word in words):
        return Act.INFORM  # "Stop & Shop" is a name.
    if any(
        _cancels(sentence, clause, stems(tool)) for sentence in said for clause in sentence.clauses.values()
    ):
        return Act.CANCEL
    rest = [word for word in words if not word.has(*_EMPTY)]
    if rest and all(word.has("indifferent") or word.number == 1 for word in rest) and rest[0].tags:
        return Act.DONT_MIND
    if any(map(is_inquiry, said)):
        return Act.ASK
    return Act.UNSURE if all(word.has("unsure") for word in rest) else Act.INFORM


def polar(text: str) -> bool | None:
    """Is this a plain yes or a plain no, in any of the languages?"""
    return {Act.YES: True, Act.NO: False}.get(act_of(text))


def opens_with_no(text: str) -> bool:
    """As "no thanks, I'll walk" does, and "no olives" does not."""
    said = parse(text[:MAX_REPLY])
    return bool(said) and polar(said[0].written(said[0].clause_at(0))) is False


def reply_to(turns: Sequence[Turn], place: int) -> bool | None:
    """Does the user's next turn open with a yes or with a no to the assistant's turn at this place?"""
    if turns[place].role is not Role.ASSISTANT or not turns[place].text.strip():
        return None
    reply = turns[place + 1 : place + 2]
    said = parse(reply[0].text[:MAX_REPLY]) if reply and reply[0].role is Role.USER else ()
    opening = [word for word in said[0].words if not word.has("hesitation")][:1] if said else []
    return next((word.has("yes") for word in opening if word.has("yes", "no")), None)


def is_inquiry(sentence: Sentence) -> bool:
    """Does it only ask for information? "Is Delta any good?" does; "Can you book Delta?" does not."""
    words = [word for word in sentence.words if not word.has(*_PADDING, "addition", "contrast")]
    if not words or not words[0].has("question"):
        return False
    return "?" in sentence.text or not words[0].has("condition")


def is_title(text: str) -> bool:
    """Are these several words that each start with a capital, as in a name?"""
    parts = text.split()
    capitals = not any(part[0].islower() for part in parts) and any(part[0].isupper() for part in parts)
    return len(parts) > 1 and capitals and not (text.isupper() or "," in text)


def is_talk(text: str) -> bool:
    """Does it read as a reply, such as "no, Lufthansa", rather than as a value just as it stands?"""
    text = text.strip()
    if text.endswith("?") or act_of(text) is not Act.INFORM:
        return True
    return " " in text and not is_title(text) and name_in(text) != text.removesuffix(".")


def pointed_at(text: str, options: Sequence[Any]) -> Any:
    """The option that "the second one" means, or "2" where the options are not numbers themselves."""
    said = parse(text) if len(text) <= MAX_REPLY and 1 < len(options) <= MAX_OPTIONS else ()
    words = [w for sentence in said for w in sentence.words if not w.has(*_EMPTY, "kind", "date")]
    if words[1:] and words[-1].text.isalpha() and words[-1].number == 1:
        words.pop()
    if len(words) != 1:
        return None
    word, lexicon = words[0], said[0].lexicon
    place = lexicon.place("ordinals", word.text)
    if (end := lexicon.place("ends", word.text)) is not None:
        place = len(options) - 1 if end else 0
    elif word.text.isdigit() and word.number and all(as_number(option) is None for option in options):
        place = int(word.number) - 1
    return options[place] if place is not None and place < len(options) else None


def name_in(text: str, tool: str = "") -> str | None:
    """The one name that a reply holds: "Alice" in "No, pay Alice instead". Quoted text stands as it is."""
    text = text.strip()
    if quoted := _QUOTED.fullmatch(text):
        return quoted[1]
    if act_of(text, tool) is not Act.INFORM or len(text) > MAX_REPLY:
        return None
    verb, said = stems(tool)[:1], parse(text)
    if is_title(text) and said[0].words[0].stem not in verb and not said[0].words[0].has("preposition"):
        return text
    if " " not in text:
        return text.strip(",.!?") or None
    found = [
        (sentence, span)
        for sentence in said
        if (span := _unknown(sentence, verb)) and not all(sentence.words[at].has("unsure") for at in span)
    ]
    return _name(*found[0]) if len(found) == 1 else None


def _unknown(sentence: Sentence, verb: Sequence[str]) -> Span:
    """From the first to the last word that is neither a mere reply nor the tool's verb."""
    places = [
        at
        for at, word in enumerate(sentence.words)
        if not (word.has(*_EMPTY, "request") or word.stem in verb)
    ]
    return range(places[0], places[-1] + 1) if places else range(0)


def _name(sentence: Sentence, span: Span) -> str | None:
    lead = [sentence.words[at] for at in range(sentence.clause_at(span.start).start, span.start)]
    inside = sentence.words[span.start : span.stop]
    if any(word.has("negation") for word in (*lead, *inside)):
        return None
    name = sentence.written(span)
    if is_title(name) or (" " not in name and (not name.islower() or not name.isalpha())):
        return name
    if len(span) > _NAME_WORDS or any(word.tags - {"date", "label"} for word in inside):
        return None
    # Without capitals, only a whole clause is a name, or what follows a preposition: "to the pool".
    after = [at for at, word in enumerate(lead) if word.has("preposition")]
    if after:
        return sentence.written(range(span.start - len(lead) + after[-1] + 1, span.stop))
    return None if any(word.tags for word in lead) else name


def _cancels(sentence: Sentence, clause: Span, tool: Sequence[str]) -> bool:
    words: list[Word] = [sentence.words[at] for at in clause]
    rest = [w for w in words if w.has("negation") or not w.has(*_EMPTY)]
    while rest[1:] and rest[0].has("no") and rest[1].has("halt", "give_up"):
        del rest[0]
    if not rest:
        return False
    if rest[0].has("halt"):
        halting = {w.stem for w in words if w.has("halt")}
        return halting.isdisjoint(tool)
    if all(word.has("give_up") for word in rest):
        return True
    # "Don't pay him", to a question about a payment.
    denied = [word for word in rest if not word.has("negation")]
    return rest[0].has("negation") and bool(denied) and all(word.stem in tool[:1] for word in denied)

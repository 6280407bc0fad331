"""What a short reply does, and which option or name it gives, without a model."""

import re
from collections.abc import Sequence
from typing import Any

from penchant.evidence import Role, Turn
from penchant.language.mentions import Act
from penchant.language.phrasing import MAX_LISTED
from penchant.language.text.lexicon import Lexicon
from penchant.language.text.sentences import Sentence, Span, Word, parse
from penchant.language.text.tokens import stems
from penchant.tools import as_number

MAX_REPLY = 400  # Characters. A longer turn does more than answer.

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
    words = _words_except(said, *_PADDING)
    if _are_all(words, "yes"):
        return Act.YES
    if _are_all(words, "no"):
        return Act.NO
    if (only or is_title(text)) and not all(word.tags for word in words):
        return Act.INFORM  # "Stop & Shop" is a name.
    named = stems(tool)
    if any(_cancels(sentence, clause, named) for sentence in said for clause in sentence.clauses.values()):
        return Act.CANCEL
    return _undecided_act(said)


def _undecided_act(said: Sequence[Sentence]) -> Act:
    """The act of a reply that neither agrees, refuses nor cancels."""
    words = _words_except(said, *_EMPTY)
    if words and words[0].tags and all(word.has("indifferent") or word.number == 1 for word in words):
        return Act.DONT_MIND
    if any(map(is_inquiry, said)):
        return Act.ASK
    return Act.UNSURE if all(word.has("unsure") for word in words) else Act.INFORM


def _words_except(said: Sequence[Sentence], *tags: str) -> list[Word]:
    return [word for sentence in said for word in sentence.words if not word.has(*tags)]


def _are_all(words: Sequence[Word], tag: str) -> bool:
    """Is there a word, and does each have the tag?"""
    return bool(words) and all(word.has(tag) for word in words)


def polar(text: str) -> bool | None:
    """Is this a plain yes or a plain no, in any of the languages?"""
    return {Act.YES: True, Act.NO: False}.get(act_of(text))


def asks_for_usual(text: str) -> bool:
    """Does a reply leave the value to the user's habit, as "my usual, please" does, and say nothing else?"""
    words = _words_except(parse(text) if len(text) <= MAX_REPLY else (), *_PADDING)
    return any(word.has("usual") for word in words) and all(w.has("filler", "light", "yes") for w in words)


def opens_with_no(text: str) -> bool:
    """Is the first clause a plain no? It is in "no thanks, I'll walk", and not in "no olives"."""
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
    said = parse(text) if len(text) <= MAX_REPLY and 1 < len(options) <= MAX_LISTED else ()
    words = _words_except(said, *_EMPTY, "kind", "date")
    if words[1:] and words[-1].text.isalpha() and words[-1].number == 1:
        words.pop()
    place = _place_among(options, words[0], said[0].lexicon) if len(words) == 1 else None
    return options[place] if place is not None and place < len(options) else None


def _place_among(options: Sequence[Any], word: Word, lexicon: Lexicon) -> int | None:
    """The place, from zero, that a word such as "last", "2" or "second" names."""
    end = lexicon.place("ends", word.text)
    if end is not None:
        return len(options) - 1 if end else 0
    if word.text.isdigit() and word.number and all(as_number(option) is None for option in options):
        return int(word.number) - 1
    return lexicon.place("ordinals", word.text)


def name_in(text: str, tool: str = "") -> str | None:
    """The one name that a reply holds: "Alice" in "No, pay Alice instead". Quoted text stands as it is."""
    text = text.strip()
    quoted = _QUOTED.fullmatch(text)
    if quoted:
        return quoted[1]
    if act_of(text, tool) is not Act.INFORM or len(text) > MAX_REPLY:
        return None
    verb, said = stems(tool)[:1], parse(text)
    if is_title(text) and said[0].words[0].stem not in verb and not said[0].words[0].has("preposition"):
        return text
    if " " not in text:
        return text.strip(",.!?") or None
    return _only_name(said, verb)


def _only_name(said: Sequence[Sentence], verb: Sequence[str]) -> str | None:
    """The name in the one sentence that has unknown words, if only one has."""
    spans = ((sentence, _unknown(sentence, verb)) for sentence in said)
    found = [(s, span) for s, span in spans if not all(s.words[at].has("unsure") for at in span)]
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
    """The words of a span, if they look like a name and are not negated."""
    start = sentence.clause_at(span.start).start
    if sentence.has(range(start, span.stop), "negation"):
        return None
    name = sentence.written(span)
    if is_title(name) or (" " not in name and (not name.islower() or not name.isalpha())):
        return name
    if len(span) > _NAME_WORDS or any(sentence.words[at].tags - {"date", "label"} for at in span):
        return None
    return _lower_case_name(sentence, span, range(start, span.start))


def _lower_case_name(sentence: Sentence, span: Span, lead: Span) -> str | None:
    """What follows the last preposition ("to the pool"), or the span if no known word leads up to it."""
    prepositions = [at for at in lead if sentence.words[at].has("preposition")]
    if prepositions:
        return sentence.written(range(prepositions[-1] + 1, span.stop))
    return None if any(sentence.words[at].tags for at in lead) else sentence.written(span)


def _cancels(sentence: Sentence, clause: Span, tool: Sequence[str]) -> bool:
    """Does a clause call the whole thing off? ``tool`` holds the stems of the tool's name."""
    words = sentence.words[clause.start : clause.stop]
    rest = [word for word in words if word.has("negation") or not word.has(*_EMPTY)]
    while rest[1:] and rest[0].has("no") and rest[1].has("halt", "give_up"):
        del rest[0]
    if not rest:
        return False
    if rest[0].has("halt"):
        return not any(word.has("halt") and word.stem in tool for word in words)
    return _are_all(rest, "give_up") or _negates_verb(rest, tool[:1])


def _negates_verb(words: Sequence[Word], verb: Sequence[str]) -> bool:
    """Is it "don't pay him", to a question about a payment?"""
    denied = [word for word in words if not word.has("negation")]
    return words[0].has("negation") and bool(denied) and all(word.stem in verb for word in denied)

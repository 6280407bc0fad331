"""Whether the words before a value ask for it, reject it, or make it a limit."""

from collections.abc import Container
from typing import NamedTuple

from penchant.language.mentions import Polarity
from penchant.language.text.sentences import Sentence, Span, Word

_BOUNDS = {"at_most": Polarity.AT_MOST, "at_least": Polarity.AT_LEAST}


class PolarityCue(NamedTuple):
    """A polarity, and in ``span`` the words that gave it. A distant negation makes it not ``clear``."""

    polarity: Polarity
    clear: bool = True
    span: Span = range(0)


def polarity_of(sentence: Sentence, span: Span, skipped: Container[str] = ()) -> PolarityCue:
    """Whether the words around a value ask for it or reject it.

    Only a negation right before the value, fillers and ``skipped`` stems aside, rejects it. Any other
    may govern something else, as in "I can't wait to fly business".
    """
    words, clause = sentence.words, sentence.clause_at(span.start)
    late = [at for at in range(span.stop, clause.stop) if words[at].has("late_negation")]
    if late:
        return PolarityCue(Polarity.AVOID, True, range(late[0], late[-1] + 1))
    negations = _negations(sentence, range(clause.start, span.start))
    if not negations:
        return PolarityCue(Polarity.PREFER, not _continues_negation(sentence, clause))
    last = negations[-1]
    between = [word for word in words[last.stop : span.start] if not _is_light(word, skipped)]
    is_ban = words[last.start].has("never")
    if len(negations) > 1 or len(between) > is_ban:  # A ban has a verb: "never fly first".
        return PolarityCue(Polarity.PREFER, False)
    return PolarityCue(Polarity.NEVER if is_ban else Polarity.AVOID, True, range(last.start, span.start))


def bound_on(sentence: Sentence, at: int) -> PolarityCue | None:
    """The limit that the number at this place is, if it is one: "never over 200", "4 stars or more"."""
    words, clause = sentence.words, sentence.clause_at(at)
    for near in range(at - 1, max(clause.start, at - 4) - 1, -1):
        lead = range(clause.start, at)
        bound = _bound_word(words[near])
        if bound:
            return PolarityCue(bound, True, lead)
        if words[near].has("above", "below"):
            is_ceiling = words[near].has("below") != bool(_negations(sentence, range(clause.start, near)))
            return PolarityCue(Polarity.AT_MOST if is_ceiling else Polarity.AT_LEAST, True, lead)
        if words[near].number is not None:
            break
    for near in range(at + 1, min(at + 3, clause.stop)):
        bound = _bound_word(words[near])
        if bound:
            return PolarityCue(bound, True, range(near, clause.stop))
    return None


def _bound_word(word: Word) -> Polarity | None:
    return next((polarity for tag, polarity in _BOUNDS.items() if word.has(tag)), None)


def _negations(sentence: Sentence, span: Span) -> list[Span]:
    """Each negating phrase. The "no" that opens "no i don't want it" is a reply, and not one of them."""
    words, found = sentence.words, list[Span]()
    for at in span:
        if words[at].has("negation"):
            continues = found and found[-1].stop == at and words[at - 1].tags == words[at].tags
            found.append(range(found.pop().start if continues else at, at + 1))
    opens_with_no = found and found[0].start == span.start and words[span.start].has("no")
    if opens_with_no and sentence.has(range(found[0].stop, span.stop)[:1], "subject"):
        del found[0]
    return found


def _continues_negation(sentence: Sentence, clause: Span) -> bool:
    """May this be "Indian" in "no Thai or Indian"?"""
    words = sentence.words
    is_listed = words[clause.start].has("addition") or (len(clause) <= 2 and clause.stop < len(words))
    earlier = range(clause.start)
    negated = [at for at in earlier if words[at].has("negation") and len(sentence.clause_at(at)) > 1]
    if not (is_listed and negated):
        return False
    return not sentence.has(range(negated[-1], clause.stop), "contrast", "subject")


def _is_light(word: Word, skipped: Container[str]) -> bool:
    return word.has("filler", "light", "indifferent") or word.stem in skipped

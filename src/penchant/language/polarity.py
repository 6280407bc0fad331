"""Whether the words before a value ask for it, reject it, or make it a limit."""

from collections.abc import Container
from typing import NamedTuple

from penchant.language.mentions import Polarity
from penchant.language.sentences import Sentence, Span, Word

_BOUNDS = {"at_most": Polarity.AT_MOST, "at_least": Polarity.AT_LEAST}


class Stance(NamedTuple):
    """``cue`` holds the words that gave the polarity. It is not ``clear`` if a negation is further off."""

    polarity: Polarity
    clear: bool = True
    cue: Span = range(0)


def stance_on(sentence: Sentence, span: Span, skipped: Container[str] = ()) -> Stance:
    """Only a negation right before the value, fillers and ``skipped`` stems aside, rejects it.

    Any other may govern something else, as in "I can't wait to fly business".
    """
    words, clause = sentence.words, sentence.clause_at(span.start)
    if late := [at for at in range(span.stop, clause.stop) if words[at].has("late_negation")]:
        return Stance(Polarity.AVOID, True, range(late[0], late[-1] + 1))
    negations = _negations(sentence, range(clause.start, span.start))
    if not negations:
        return Stance(Polarity.PREFER, not _continues_negation(sentence, clause))
    last = negations[-1]
    between = [word for word in words[last.stop : span.start] if not _is_light(word, skipped)]
    is_ban = words[last.start].has("never")
    if len(negations) > 1 or len(between) > is_ban:  # A ban has a verb: "never fly first".
        return Stance(Polarity.PREFER, False)
    return Stance(Polarity.NEVER if is_ban else Polarity.AVOID, True, range(last.start, span.start))


def bound_on(sentence: Sentence, at: int) -> Stance | None:
    """The limit that the number at this place is, if it is one: "never over 200", "4 stars or more"."""
    words, clause = sentence.words, sentence.clause_at(at)
    for near in range(at - 1, max(clause.start, at - 4) - 1, -1):
        cue = range(clause.start, at)
        if tag := next((tag for tag in _BOUNDS if words[near].has(tag)), None):
            return Stance(_BOUNDS[tag], True, cue)
        if words[near].has("above", "below"):
            is_ceiling = words[near].has("below") != bool(_negations(sentence, range(clause.start, near)))
            return Stance(Polarity.AT_MOST if is_ceiling else Polarity.AT_LEAST, True, cue)
        if words[near].number is not None:
            break
    for near in range(at + 1, min(at + 3, clause.stop)):
        if tag := next((tag for tag in _BOUNDS if words[near].has(tag)), None):
            return Stance(_BOUNDS[tag], True, range(near, clause.stop))
    return None


def _negations(sentence: Sentence, span: Span) -> list[Span]:
    """Each negating phrase. The "no" that opens "no i don't want it" is a reply, and not one of them."""
    words, found = sentence.words, list[Span]()
    for at in span:
        if words[at].has("negation"):
            continues = found and found[-1].stop == at and words[at - 1].tags == words[at].tags
            found.append(range(found.pop().start if continues else at, at + 1))
    opening = found[0] if found and found[0].start == span.start else None
    if (
        opening
        and words[opening.start].has("no")
        and sentence.has(range(opening.stop, span.stop)[:1], "subject")
    ):
        del found[0]
    return found


def _continues_negation(sentence: Sentence, clause: Span) -> bool:
    """May this be "Indian" in "no Thai or Indian"?"""
    words = sentence.words
    is_listed = words[clause.start].has("addition") or (len(clause) <= 2 and clause.stop < len(words))
    earlier = range(clause.start)
    negated = [at for at in earlier if words[at].has("negation") and len(sentence.clause_at(at)) > 1]
    return (
        is_listed
        and bool(negated)
        and not sentence.has(range(negated[-1], clause.stop), "contrast", "subject")
    )


def _is_light(word: Word, skipped: Container[str]) -> bool:
    return word.has("filler", "light", "indifferent") or word.stem in skipped

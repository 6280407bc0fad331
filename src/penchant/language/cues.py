"""What the words around a value say of its scope, its owner and its situation."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field, replace

from penchant.language.acts import is_inquiry
from penchant.language.lexicon import english
from penchant.language.mentions import Scope
from penchant.language.reader import Situations
from penchant.language.sentences import Sentence, Span, parse
from penchant.language.tokens import spaced, stems

_CUES = ("standing", "once", "self", "third", "possessive", "relation", "date")
_EMPTY = ("filler", "light", "polite", "hesitation", "addition", "contrast")


@dataclass(frozen=True)
class Cues:
    """``scope`` and ``own`` are ``None`` where the words do not say. An ``idle`` clause asks for nothing."""

    scope: Scope | None = None
    own: bool | None = None
    context: dict[str, str] = field(default_factory=dict)
    idle: bool = False


@dataclass(frozen=True)
class _Clause:
    sentence: Sentence
    span: Span
    group: tuple[int, int]  # Its sentence, and how many words like "but" come before it there.
    cues: Cues
    bare: bool  # It holds a cue and nothing else, as "Just this once." does.


def cues_of(
    said: Sequence[Sentence], known: Situations, values: Container[tuple[Sentence, int]] = ()
) -> dict[tuple[Sentence, int], Cues]:
    """The cues of each clause of one turn, by sentence and clause. ``values`` are words that name no person.

    An exception or another person colours the clauses around it, since to learn too little is the lesser
    harm. "Always" reaches another clause only if it stands alone, as in "From now on, soy".
    """
    clauses = list(_clauses(said, known, values))
    return {(c.sentence, c.sentence.words[c.span.start].clause): _spread(c, clauses) for c in clauses}


def is_for_another(said: Sequence[Sentence]) -> bool:
    """Does a turn end with somebody else as the one it is for?"""
    owners = [c.cues.own for c in _clauses(said, {}, ()) if c.cues.own is not None]
    return owners[-1:] == [False]


def standing_sentences(text: str) -> list[str]:
    """The sentences that speak of a habit or a taste, rather than only make a request."""
    return [said.text for said in parse(text) if said.has(range(len(said.words)), "standing")]


def condition(when: str, known: Situations) -> dict[str, str]:
    """A situation given as "key=value" or in words, in the application's own keys where they fit."""
    key, _, wanted = (part.strip() for part in when.rpartition("="))
    if not wanted:
        return {}
    theirs = [(k, v) for k, values in known.items() for v in values if stems(v) == stems(wanted)]
    if fitting := [(k, v) for k, v in theirs if k == key] or ([] if key in known else theirs):
        return dict(fitting[:1])
    found: dict[str, str] = {}
    for sentence in (*parse(f"for {wanted}"), *parse(f"in {wanted}")):
        if not sentence.has(whole := range(len(sentence.words)), "negation"):
            found = found or _situation(sentence, whole, known)[0]
    fits = any(value in known.get(k, ()) and (k == key or key not in known) for k, value in found.items())
    return found if found and (fits or not key) else {key or "when": wanted}


def _clauses(
    said: Sequence[Sentence], known: Situations, values: Container[tuple[Sentence, int]]
) -> Iterator[_Clause]:
    for number, sentence in enumerate(said):
        contrasts = 0
        for span in sentence.clauses.values():
            contrasts += sentence.words[span.start].has("contrast")
            context, where = _situation(sentence, span, known)
            own, who = _owner(sentence, span, values)
            idle = is_inquiry(sentence) or sentence.has(span, "supposing")
            rest = (sentence.words[at] for at in span if at not in where and at != who)
            bare = all(word.has(*_CUES, *_EMPTY) for word in rest)
            cues = Cues(_scope(sentence, span), own, context, idle)
            yield _Clause(sentence, span, (number, contrasts), cues, bare)


def _scope(sentence: Sentence, span: Span) -> Scope | None:
    if sentence.has(span, "once"):
        return Scope.ONCE
    return Scope.STANDING if sentence.has(span, "standing") else None


def _owner(
    sentence: Sentence, span: Span, values: Container[tuple[Sentence, int]]
) -> tuple[bool | None, int | None]:
    """Whose the clause is, and the place of the name that says so. Company ("with my wife") does not."""
    words = sentence.words
    if sentence.has(span, "self"):
        return True, None
    if sentence.has(span, "third"):
        return False, None
    for at in span[1:]:
        is_owner = (
            words[at].text.endswith("'s") and not words[at].has("date") and (sentence, at) not in values
        )
        if is_owner and (words[at - 1].has("possessive") or _is_name(sentence, at)):  # "My lodger's shirts"
            return False, at
        if words[at].has("relation") and sentence.has(range(max(span.start, at - 2), at), "possessive"):
            lead = [word for word in words[span.start : at] if not word.has("addition", "contrast")]
            if len(lead) <= 1 or any(word.has("beneficiary") for word in lead[-3:]):
                return False, None
        elif words[at - 1].has("beneficiary") and _is_name(sentence, at) and (sentence, at) not in values:
            return False, at
    return None, None


def _is_name(sentence: Sentence, at: int) -> bool:
    word = sentence.words[at]
    written = sentence.text[word.start : word.end]
    is_known = bool(word.tags) or word.number is not None
    return written.istitle() and not is_known and not sentence.lexicon.capitalises_nouns


def _situation(sentence: Sentence, span: Span, known: Situations) -> tuple[dict[str, str], Span]:
    """The situation that a clause names, in the application's own keys where they fit, and where."""
    for entry in sentence.lexicon.tables.get("situations", ()):
        phrases = sentence.lexicon.listed("situations", entry)
        if found := [s for phrase in phrases for s in sentence.find(phrase) if s.start in span]:
            key, _, value = entry.partition("=")
            synonyms = {
                stem for text in (value, *english().listed("situations", entry)) for stem in stems(text)
            }
            theirs = ((k, v) for k, values in known.items() for v in values if set(stems(v)) <= synonyms)
            return dict([next(theirs, (key, value))]), range(
                min(s.start for s in found), max(s.stop for s in found)
            )
    for key, values in known.items():
        for value in values:
            for place in sentence.find(spaced(value)):
                lead = range(max(span.start, place.start - 3), place.start)
                if place.start in span and sentence.has(lead, "relational", "condition"):
                    return {key: value}, place
    return {}, range(0)


def _spread(clause: _Clause, clauses: Sequence[_Clause]) -> Cues:
    """A clause's cues, with those that it takes from its neighbours, the nearest earlier one first."""
    place = clauses.index(clause)
    others = [*clauses[max(0, place - 12) : place][::-1], *clauses[place + 1 : place + 12]]
    near = [other for other in others if other.group == clause.group]
    telling = {other.group[0] for other in (clause, *others) if not other.bare} | {clause.group[0]}
    alone = [other for other in others if other.group[0] not in telling]  # A sentence that is only a cue.
    cues = clause.cues
    scopes = [o.cues.scope for o in near if o.bare or o.cues.scope is Scope.ONCE]
    scopes += [o.cues.scope for o in alone if o.cues.scope is Scope.ONCE]
    # In "I usually take oat, but soy today", the request is set against the habit.
    habits = (o for o in others if o.cues.scope is Scope.STANDING and not o.bare)
    scopes += [Scope.ONCE for o in habits if o.sentence is clause.sentence and o.group < clause.group]
    owners = [] if cues.scope is Scope.STANDING else [other.cues.own for other in (*near, *alone)]
    cues = replace(
        cues,
        scope=cues.scope or next(filter(None, scopes), None),
        own=next((own for own in (cues.own, *owners) if own is not None), None),
        context=cues.context or next((o.cues.context for o in near if o.bare and o.cues.context), {}),
    )
    if cues.scope is not Scope.STANDING:
        return cues
    if cues.context:
        return replace(cues, scope=Scope.CONDITIONAL)
    # "Always business when the client pays" holds in a situation that no list can name.
    limited = any(other.sentence.has(other.span, "condition") for other in (clause, *near))
    return replace(cues, scope=None) if limited else cues

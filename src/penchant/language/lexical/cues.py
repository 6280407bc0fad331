"""What the words around a value say of its scope, its owner and its situation."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field, replace

from penchant.language.lexical.acts import is_inquiry
from penchant.language.mentions import Scope
from penchant.language.reader import Situations
from penchant.language.text.lexicon import english
from penchant.language.text.sentences import Sentence, Span, parse
from penchant.language.text.tokens import spaced, stems

_REACH = 12  # How many clauses away a cue can be.
_CUES = ("standing", "once", "self", "third", "possessive", "relation", "date")
_EMPTY = ("filler", "light", "polite", "hesitation", "addition", "contrast")


@dataclass(frozen=True)
class Cues:
    """A clause's scope, owner and situation, each ``None`` or empty where the words do not say.

    An ``idle`` clause, such as a question of fact, asks for nothing.
    """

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
    """Turn a situation given as "key=value" or in words into context, in known keys where they fit."""
    key, _, wanted = (part.strip() for part in when.rpartition("="))
    if not wanted:
        return {}
    recorded = _recorded_situation(key, wanted, known)
    if recorded:
        return recorded
    named = _named_situation(wanted, known)
    fits = any(value in known.get(k, ()) and (k == key or key not in known) for k, value in named.items())
    return named if named and (fits or not key) else {key or "when": wanted}


def _recorded_situation(key: str, wanted: str, known: Situations) -> dict[str, str]:
    """The known value that ``wanted`` spells: under ``key``, or under any key if that one is unknown."""
    for candidate in [key] if key in known else known:
        for value in known[candidate]:
            if stems(value) == stems(wanted):
                return {candidate: value}
    return {}


def _named_situation(wanted: str, known: Situations) -> dict[str, str]:
    """The situation that some bare words, such as "work", name when a preposition is put before them."""
    for sentence in (*parse(f"for {wanted}"), *parse(f"in {wanted}")):
        whole = range(len(sentence.words))
        context, _ = _situation(sentence, whole, known)
        if context and not sentence.has(whole, "negation"):
            return context
    return {}


def _clauses(
    said: Sequence[Sentence], known: Situations, values: Container[tuple[Sentence, int]]
) -> Iterator[_Clause]:
    for number, sentence in enumerate(said):
        contrasts = 0
        for span in sentence.clauses.values():
            contrasts += sentence.words[span.start].has("contrast")
            context, where = _situation(sentence, span, known)
            own, who = _owner(sentence, span, values)
            is_report = _is_report(sentence, span, values)
            idle = is_report or is_inquiry(sentence) or sentence.has(span, "supposing")
            rest = (sentence.words[at] for at in span if at not in where and at != who)
            bare = all(word.has(*_CUES, *_EMPTY) for word in rest)
            cues = Cues(None if is_report else _scope(sentence, span), own, context, idle)
            yield _Clause(sentence, span, (number, contrasts), cues, bare)


def _scope(sentence: Sentence, span: Span) -> Scope | None:
    if sentence.has(span, "once"):
        return Scope.ONCE
    return Scope.STANDING if sentence.has(span, "standing") else None


def _is_report(sentence: Sentence, span: Span, values: Container[tuple[Sentence, int]]) -> bool:
    """Does it tell what happens or happened, as "You always add soy" and "I never asked for soy" do?"""
    words = sentence.words
    cue = [at for at in span if words[at].has("standing")]
    if not cue or cue[0] == span.start:
        return False
    subject, verb = words[cue[0] - 1], cue[-1] + 1
    if subject.has("addressee"):
        lead = range(span.start, cue[0])
        return not sentence.has(lead, "modal", "polite", "subject")
    if not (subject.has("subject") and words[cue[0]].has("never")) or verb not in span:
        return False
    endings = tuple(sentence.lexicon.listed("affixes", "past"))
    is_regular = words[verb].text.endswith(endings) and not words[verb].tags
    return (is_regular or words[verb].has("past")) and (sentence, verb) not in values


def _owner(
    sentence: Sentence, span: Span, values: Container[tuple[Sentence, int]]
) -> tuple[bool | None, int | None]:
    """Whose the clause is, and the place of the name that says so. Company ("with my wife") does not."""
    if sentence.has(span, "self"):
        return True, None
    if sentence.has(span, "third"):
        return False, None
    for at in span[1:]:
        may_be_person = (sentence, at) not in values
        if may_be_person and _is_possessor(sentence, at):
            return False, at
        if _is_relative(sentence, span, at):
            if _is_subject_or_beneficiary(sentence, span, at):
                return False, None
        elif may_be_person and sentence.words[at - 1].has("beneficiary") and _is_name(sentence, at):
            return False, at
    return None, None


def _is_possessor(sentence: Sentence, at: int) -> bool:
    """Is it "lodger's" in "my lodger's shirts", or "Tom's"?"""
    word = sentence.words[at]
    is_genitive = word.text.endswith("'s") and not word.has("date")
    return is_genitive and (sentence.words[at - 1].has("possessive") or _is_name(sentence, at))


def _is_relative(sentence: Sentence, clause: Span, at: int) -> bool:
    """Is it "sister" in "my little sister"?"""
    before = range(max(clause.start, at - 2), at)
    return sentence.words[at].has("relation") and sentence.has(before, "possessive")


def _is_subject_or_beneficiary(sentence: Sentence, clause: Span, at: int) -> bool:
    lead = [word for word in sentence.words[clause.start : at] if not word.has("addition", "contrast")]
    return len(lead) <= 1 or any(word.has("beneficiary") for word in lead[-3:])


def _is_name(sentence: Sentence, at: int) -> bool:
    word = sentence.words[at]
    written = sentence.text[word.start : word.end]
    is_known = bool(word.tags) or word.number is not None
    return written.istitle() and not is_known and not sentence.lexicon.capitalises_nouns


def _situation(sentence: Sentence, span: Span, known: Situations) -> tuple[dict[str, str], Span]:
    """The situation that a clause names, in the application's own keys where they fit, and where."""
    for entry in sentence.lexicon.tables.get("situations", ()):
        phrases = sentence.lexicon.listed("situations", entry)
        found = [place for place in sentence.find_all(phrases) if place.start in span]
        if found:
            where = range(min(place.start for place in found), max(place.stop for place in found))
            return _in_known_keys(entry, known), where
    return _spelled_situation(sentence, span, known)


def _in_known_keys(entry: str, known: Situations) -> dict[str, str]:
    """A lexicon's "key=value" as context, or the application's own key and value if they mean the same."""
    key, _, value = entry.partition("=")
    synonyms = {stem for text in (value, *english().listed("situations", entry)) for stem in stems(text)}
    theirs = ((k, v) for k, values in known.items() for v in values if set(stems(v)) <= synonyms)
    return dict([next(theirs, (key, value))])


def _spelled_situation(sentence: Sentence, span: Span, known: Situations) -> tuple[dict[str, str], Span]:
    """One of the application's own context values, spelled after a word such as "for" or "when"."""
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
    others = [*clauses[max(0, place - _REACH) : place][::-1], *clauses[place + 1 : place + _REACH]]
    near = [other for other in others if other.group == clause.group]
    alone = _in_bare_sentences(clause, others)
    contexts = (other.cues.context for other in near if other.bare)
    cues = replace(
        clause.cues,
        scope=clause.cues.scope or _borrowed_scope(near, alone) or _contrasted_scope(clause, others),
        own=_nearest_owner(clause, [*near, *alone]),
        context=clause.cues.context or next(filter(None, contexts), {}),
    )
    return _limit_habit(cues, [clause, *near]) if cues.scope is Scope.STANDING else cues


def _in_bare_sentences(clause: _Clause, others: Sequence[_Clause]) -> list[_Clause]:
    """The clauses of other sentences that are only a cue, as "Just this once." is."""
    telling = {other.group[0] for other in others if not other.bare} | {clause.group[0]}
    return [other for other in others if other.group[0] not in telling]


def _borrowed_scope(near: Sequence[_Clause], alone: Sequence[_Clause]) -> Scope | None:
    scopes = [other.cues.scope for other in near if other.bare or other.cues.scope is Scope.ONCE]
    scopes += [other.cues.scope for other in alone if other.cues.scope is Scope.ONCE]
    return next(filter(None, scopes), None)


def _contrasted_scope(clause: _Clause, others: Sequence[_Clause]) -> Scope | None:
    """An exception, if the request is set against a habit: "I usually take oat, but soy today"."""
    habits = (other for other in others if other.cues.scope is Scope.STANDING and not other.bare)
    is_contrasted = any(habit.sentence is clause.sentence and habit.group < clause.group for habit in habits)
    return Scope.ONCE if is_contrasted else None


def _nearest_owner(clause: _Clause, neighbours: Sequence[_Clause]) -> bool | None:
    """Whose the clause is. One that states a habit takes no owner from its neighbours."""
    asked = [clause] if clause.cues.scope is Scope.STANDING else [clause, *neighbours]
    return next((other.cues.own for other in asked if other.cues.own is not None), None)


def _limit_habit(cues: Cues, group: Sequence[_Clause]) -> Cues:
    """Make a habit conditional if it names a situation, and drop it if its condition is unknown.

    "Always business when the client pays" holds in a situation that no list can name.
    """
    if cues.context:
        return replace(cues, scope=Scope.CONDITIONAL)
    has_condition = any(clause.sentence.has(clause.span, "condition") for clause in group)
    return replace(cues, scope=None) if has_condition else cues

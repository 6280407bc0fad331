"""``decide`` with a language model: read what the request states, then fill what is still open."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import TYPE_CHECKING, Any

from penchant.engine.decision import Basis, Decision, Request
from penchant.engine.ingest import NO_LLM
from penchant.engine.questions import offered
from penchant.errors import LLMError
from penchant.evidence.allusions import alludes
from penchant.evidence.entities import candidates, cued, is_time, names
from penchant.evidence.glossary import gloss, is_foreign
from penchant.evidence.mentions import backed, flag, is_doubtful, possible_times, spoken, stated
from penchant.evidence.plainness import is_unmistakable, words_for
from penchant.evidence.qualifiers import bounds
from penchant.evidence.transcripts import Role, Turn, read_turns
from penchant.evidence.voice import assertions, own_words
from penchant.evidence.words import fold, keywords, sentences, stems
from penchant.llm_adapters import LLM
from penchant.llm_adapters.calibration import calibration_for
from penchant.llm_adapters.embeddings import embedder
from penchant.llm_adapters.fill import Filling, Form, fill
from penchant.llm_adapters.shortlist import Shortlist, chances
from penchant.llm_adapters.topics import Topic
from penchant.llm_adapters.translation import in_english
from penchant.models import roles
from penchant.tools import Argument, Tool
from penchant.tools.domain import as_number

if TYPE_CHECKING:
    from penchant.engine.core import Core

MAX_REQUEST = 8000  # Of a longer conversation, only this many of the last characters are read.
UNEXPLAINED = 3  # With this many words that no value accounts for, a request may speak against a habit.
HINT = 0.15  # The shortlist's chance above which words may be a paraphrase of a value.
_BOUNDABLE = frozenset(stems("max maximum min minimum limit budget cap price stars rating stops radius"))


def complete(
    engine: "Core",
    user: str,
    tool: str,
    arguments: Mapping[str, Any] | None = None,
    *,
    messages: Any,
    suggested: Mapping[str, Any] | None = None,
    session: str | None = None,
    at: datetime | str | None = None,
    context: Mapping[str, Any] | None = None,
    examples: Sequence[str] = (),
) -> Decision:
    """``examples`` are accounts of this user's past choices, from which the model may guess a preference."""
    decision = engine._decide(
        user, tool, arguments, suggested=suggested, session=session, at=at, context=context
    )
    found, turns = engine.tools[decision.tool], _current(read_turns(messages), decision.tool)
    if (llm := engine.llm) is None:
        raise LLMError(f"complete {NO_LLM}")
    if found.arguments.keys() <= decision._request.given.keys():
        return decision
    words, small = _said(turns), calibration_for(llm).method == "closed"
    if small:
        words = "\n".join(
            sentence if gloss(sentence) else in_english(llm, sentence) for sentence in sentences(words)[-12:]
        )
    passed = decision._request.given
    decision = engine._settle(_with_stated(engine, decision, words))
    if decision.violations and decision.question is not None:
        return decision  # What the user asked for breaks a rule, and nothing that is added can mend that.
    form = replace(form_for(engine, decision, words), dialogue=_dialogue(turns), examples=tuple(examples))
    request = _without_spent(found, _filled(engine, llm, decision, form, small), passed, words)
    return _doubted(engine, found, engine._settle(request), words)


def request_words(messages: Sequence[Any], tool: str) -> str:
    """What the user has said toward the next call of a tool."""
    return _said(_current(read_turns(messages), tool))


def _said(turns: Sequence[Turn]) -> str:
    return "\n".join(own_words(turn.text) for turn in turns if turn.role is Role.USER)[-MAX_REQUEST:]


def _current(turns: Sequence[Turn], tool: str) -> Sequence[Turn]:
    """The turns since this tool was last called for an earlier request."""
    spoke = max((place for place, turn in enumerate(turns) if turn.role is Role.USER), default=0)
    called = (
        place + 1 for place, turn in enumerate(turns[:spoke]) if any(c.name == tool for c in turn.calls)
    )
    return turns[max(called, default=0) :]


def _dialogue(turns: Sequence[Turn]) -> list[dict[str, str]]:
    """Pasted text goes too, since no value is kept unless the user's own words call for it."""
    kept, room = list[dict[str, str]](), MAX_REQUEST
    for turn in reversed(turns):
        if turn.role in (Role.USER, Role.ASSISTANT) and turn.text and room > 0:
            text = turn.text[-room:]
            kept.append({turn.role.value: text})
            room -= len(text)
    return kept[::-1]


def _with_stated(engine: "Core", decision: Decision, words: str) -> Request:
    """The request with the values that its words plainly ask for, and without those that they reject."""
    tool, request = engine.tools[decision.tool], decision._request
    wanted: dict[str, Any] = {}
    declined: dict[str, list[Any]] = {}
    for sentence in assertions(words):
        for argument, found in _readings(tool, request.given, sentence):
            corrects = wanted.get(argument.path) is not None  # "Aisle. No, make it a window."
            unsure = {
                value
                for value in found
                if found[value]
                and (_clashes(decision, argument, value) or _is_target(engine, argument))
                and (
                    is_doubtful(argument, value, sentence)
                    or not (corrects or is_unmistakable(argument, value, words))
                )
            }
            reading = {value: liked for value, liked in found.items() if value not in unsure}
            path, liked = argument.path, [value for value in reading if reading[value]]
            declined[path] = [value for value in (*declined.get(path, ()), *reading) if value not in liked]
            if liked or wanted.get(path) in declined[path]:
                wanted[path] = liked if argument.domain.many else liked[0] if len(liked) == 1 else None
    guesses = {path: value for path, value in request.suggested.items() if path in tool.arguments}
    given = {path: value for path, value in guesses.items() if backed(tool.arguments[path], value, words)}
    given |= {path: value for path, value in wanted.items() if value is not None}
    given = _without_bounds(given, words) | dict(request.given)
    declined = {path: values for path, values in declined.items() if values and path not in given}
    return replace(request, given=given, declined={**request.declined, **declined})


def _clashes(decision: Decision, argument: Argument, value: Any) -> bool:
    """Does a value go against a habit or a dislike? Then a doubtful mention is left to the model."""
    belief = decision.beliefs[argument.path]
    habitual = decision.sources.get(argument.path) is Basis.PREFERENCE
    return value in belief.avoided or (habitual and value != belief.best)


def _is_target(engine: "Core", argument: Argument) -> bool:
    """Does it say what the call acts on, such as which door? A stray word must not settle that either."""
    return argument.required and not engine._is_preference(argument.slot)


def _without_spent(tool: Tool, request: Request, passed: Mapping[str, Any], words: str) -> Request:
    """Without the labels that turn out to be part of another value, as in "a ride to the pool"."""

    def is_spent(argument: Argument, value: Any) -> bool:
        own = words_for(tool, argument, words, request.given)
        if not isinstance(value, str) or own == words or backed(argument, value, own):
            return False
        return backed(argument, value, words) and not is_unmistakable(argument, value, words)

    given = {
        p: v
        for p, v in request.given.items()
        if p in passed or p not in tool.arguments or not is_spent(tool.arguments[p], v)
    }
    return replace(request, given=given)


def _doubted(engine: "Core", tool: Tool, decision: Decision, words: str) -> Decision:
    """A habit is not followed unasked against a label or a time that only the matcher found."""
    if decision.violations:
        return decision
    values, request, said = tool.flatten(decision.arguments), decision._request, "\n".join(assertions(words))
    for path, argument in tool.arguments.items():
        if decision.sources.get(path) is not Basis.PREFERENCE or argument.domain.many:
            continue
        own = words_for(tool, argument, said, request.given)
        found = (
            possible_times(own)
            if is_time(argument)
            else _labels(argument, dict(_readings(tool, request.given, own)), own)
        )
        rivals = [
            v for v in found if v not in request.given.values() and v not in request.declined.get(path, ())
        ]
        if rivals and not backed(argument, values[path], own):
            trials = {
                v: engine._settle(replace(request, given={**request.given, path: v})) for v in rivals[:4]
            }
            if allowed := [value for value, trial in trials.items() if not trial.violations]:
                return offered(decision, argument, [*allowed, values[path]], engine.policy.language)
    return decision


def _labels(argument: Argument, readings: Mapping[Argument, Mapping[Any, bool]], text: str) -> list[Any]:
    liked = (v for v, wanted in readings.get(argument, {}).items() if wanted and isinstance(v, str))
    return [value for value in liked if not is_doubtful(argument, value, text)]


def _without_bounds(values: Mapping[str, Any], words: str) -> dict[str, Any]:
    """A bound is not a sum to pay: "at most 500" may fill a price limit, but never an amount."""
    limits = {number for sentence in sentences(words) for number in bounds(sentence, passing=True)}
    return {
        path: value
        for path, value in values.items()
        if as_number(value) not in limits or not _BOUNDABLE.isdisjoint(stems(path))
    }


def _readings(
    tool: Tool, given: Mapping[str, Any], sentence: str
) -> Iterator[tuple[Argument, dict[Any, bool]]]:
    """What a sentence is for and against, by open argument. A word that two claim goes to the nearer."""
    readings = {a: _reading(tool, a, sentence) for path, a in tool.arguments.items() if path not in given}
    claimed = Counter(_key(argument, value) for argument, reading in readings.items() for value in reading)
    claimed.update(
        _key(tool.arguments[path], value) for path, value in given.items() if path in tool.arguments
    )
    for argument, reading in readings.items():
        own = (v for v in reading if claimed[_key(argument, v)] == 1 or _beside(argument, v, sentence))
        yield argument, {value: reading[value] for value in own}


def _reading(tool: Tool, argument: Argument, sentence: str) -> dict[Any, bool]:
    if argument.domain.type in ("integer", "number"):
        return dict.fromkeys(cued(argument, words_for(tool, argument, sentence, {})), True)
    named = set(stems(tool.name))  # "Book a car" does not choose "car" among the tool's own options.
    return {v: liked for v, liked in stated(argument, sentence).items() if not set(stems(str(v))) <= named}


def _key(argument: Argument, value: Any) -> str:
    """What two arguments share if the same word could be meant for either."""
    switch = isinstance(value, str | bool) and flag(argument.domain, value) is not None
    return f"{argument.path}={value}" if switch else fold(str(value))


def _beside(argument: Argument, value: Any, sentence: str) -> bool:
    """Does the argument's name stand right by the value, as in "fan on low"?"""
    said, name = spoken(sentence), set(keywords(argument.keys[-1]))
    places = [at for at, word in enumerate(said) if word.stem in stems(str(value))]
    near = (word for at in places for word in said[max(0, at - 3) : at + 2] if word.clause == said[at].clause)
    return any(word.stem in name for word in near)


def form_for(engine: "Core", decision: Decision, words: str, paths: Sequence[str] | None = None) -> Form:
    """What is open in a decision, with any habit that the words may overrule, under the narrowed schema."""
    tool, request = engine.tools[decision.tool], decision._request
    today = (request.at or engine._now()).date()
    unset = [argument for path, argument in tool.arguments.items() if path not in request.given or paths]
    hints, readings = _hints(tool, unset, words), dict(_readings(tool, request.given, words))
    for argument in unset:  # A label that was too weak to be taken is for the model to judge.
        if decision.sources.get(argument.path) is Basis.PREFERENCE or _is_target(engine, argument):
            known = hints.get(argument.path, [])
            if more := [v for v in _labels(argument, readings, words) if v not in known]:
                hints[argument.path] = [*known, *more]
    spent = {fold(str(value)) for value in tool.flatten(decision.arguments).values()}
    explained = keywords(" ".join([tool.name, tool.description[:120], *spent, *names(words)]))
    says_more = is_foreign(words) or len(set(keywords(words)) - set(explained)) >= UNEXPLAINED

    def is_open(argument: Argument) -> bool:
        if (basis := decision.sources.get(argument.path)) is None:
            return True
        if basis is Basis.AGENT and not engine._is_preference(argument.slot):
            return False
        others = [*hints.get(argument.path, ())]
        if argument.domain.values is None or argument.domain.type == "integer":
            others += candidates(argument, words, today)
        if is_time(argument):
            others += possible_times(words)
        return says_more or alludes(argument, words) or any(fold(str(value)) not in spent for value in others)

    paths = paths or [argument.path for argument in unset if is_open(argument)]
    given = {path: value for path, value in request.given.items() if path not in paths}
    binding = engine._binding(request.user, tool.name)
    schemas = engine._checker.narrowed(tool, binding, tool.nest(given), request.context, paths)["properties"]
    return Form(tool, given, schemas if words.strip() else {}, words, today, [{"user": words}], hints)


def _hints(tool: Tool, arguments: Sequence[Argument], words: str) -> dict[str, list[Any]]:
    closed = [Topic(argument, tool) for argument in arguments if argument.domain.values]
    shortlist, hints = Shortlist(closed, embedder() if closed else None), dict[str, list[Any]]()
    for sentence in assertions(words)[-6:]:
        options = shortlist.rank(sentence)
        for option, chance in zip(options, chances(options), strict=True):
            if option.liked and chance > HINT:
                hints.setdefault(option.topic.argument.path, []).append(option.value)
        for argument in (topic.argument for topic in closed):
            for value, liked in stated(argument, sentence).items():
                if liked and is_doubtful(argument, value, sentence):
                    hints.setdefault(argument.path, []).append(value)
    return hints


def _filled(engine: "Core", llm: LLM, decision: Decision, form: Form, small: bool) -> Request:
    tool, request = form.tool, decision._request
    binding = engine._binding(request.user, tool.name)

    def merged(filling: Filling) -> Request:
        safe = {
            path: value
            for path, value in _without_bounds(filling.implied, form.words).items()
            if roles.role_of(tool, tool.arguments[path]) is not roles.Role.DESTRUCTIVE
        }
        # A paraphrase of a choice is still the user's request, and so it beats a habit.
        meant = {
            path: value for path, value in safe.items() if decision.sources.get(path) is Basis.PREFERENCE
        }
        guessed = {p: v for p, v in filling.guessed.items() if engine._is_preference(tool.arguments[p].slot)}
        filled = {path: value for path, value in (guessed | safe).items() if path not in meant}
        asked = _without_bounds(filling.stated, form.words) | meant
        return replace(request, given={**request.given, **asked}, filled=filled)

    def broken(values: Mapping[str, Any]) -> str:
        room = engine._checker.room(tool, binding, tool.nest(values), request.context)
        return " ".join(violation.message for violation in room.violations)

    def objection(filling: Filling) -> str | None:
        proposed = merged(filling)
        # A clash in the user's own words goes to the user. Only the model's own values are tried again.
        return (
            None
            if broken(proposed.given)
            else broken({**filling.invented, **proposed.filled, **proposed.given}) or None
        )

    return merged(fill(llm, form, objection, small=small))

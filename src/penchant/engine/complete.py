"""``decide`` with a language model: read what the request states, then fill what is still open."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

from penchant.engine.attribution import Attribution, applied, attribute, request_start, value_of
from penchant.engine.core import Core
from penchant.engine.decision import Basis, Decision, Request
from penchant.engine.ingest import NO_LLM
from penchant.engine.listening import topics_of
from penchant.engine.questions import offered
from penchant.errors import LLMError
from penchant.evidence.transcripts import Role, Turn, read_turns, spoken_by
from penchant.language import (
    SURE,
    Form,
    Interpretation,
    LexicalReader,
    ModelReader,
    Polarity,
    Query,
    own_words,
)
from penchant.tools import Slot, Tool
from penchant.vocabulary import roles

TRIES = 3


def complete(
    engine: Core,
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
    speaker: str | None = None,
) -> Decision:
    """``examples`` are accounts of this user's past choices, from which the model may guess a preference."""
    first = engine._decide(
        user, tool, arguments, suggested=suggested, session=session, at=at, context=context
    )
    found, turns = engine.tools[first.tool], spoken_by(read_turns(messages), first.user, speaker)
    if (llm := engine.llm) is None:
        raise LLMError(f"complete {NO_LLM}")
    # What the user says now beats what they answered earlier in the session.
    request = first._request
    request = replace(
        request, given={p: v for p, v in request.given.items() if p not in request.answered}, answered=()
    )
    if found.arguments.keys() <= request.given.keys():
        return first
    query = Query(
        turns=turns[request_start(turns, found.name) :],
        topics=topics_of(engine, found, first.beliefs),
        tool=found,
        call={**request.suggested, **request.given},
        today=(request.at or engine._now()).date(),
    )
    heard = LexicalReader().read(query)
    decision = engine._settle(applied(request, found, attribute(heard, found, query.call), query.call))
    if decision.violations and decision.question is not None:
        return decision  # What the user asked for breaks a rule, and nothing that is added can mend that.
    paths = _open_paths(engine, decision, heard)
    if not paths or not request_words(query.turns, found.name).strip():
        return decision
    stated = {path: value for path, value in decision._request.given.items() if path not in paths}
    form = replace(
        form_for(engine, decision, paths), contested=decision.sources.keys() & paths, examples=tuple(examples)
    )
    asking = replace(query, call=stated, form=form)
    for _ in range(TRIES):
        filled = ModelReader(llm).read(asking)
        merged, said = _merged(engine, decision, request, query, filled)
        if not (reason := _objection(engine, found, merged)):
            break
        asking = replace(asking, form=replace(form, problem={"answer": merged.filled, "reason": reason}))
    return confirm_conflicts(engine, engine._settle(merged), said)


def request_words(turns: Sequence[Turn], tool: str) -> str:
    """What the user has said toward the next call of a tool."""
    current = turns[request_start(turns, tool) :]
    return "\n".join(own_words(turn.text) for turn in current if turn.role is Role.USER)


def form_for(engine: Core, decision: Decision, paths: Sequence[str]) -> Form:
    """Some arguments of a decision, under the schema that the rules leave them."""
    tool, request = engine.tools[decision.tool], decision._request
    given = tool.nest({path: value for path, value in request.given.items() if path not in paths})
    binding = engine._binding(request.user, tool.name)
    return Form(engine._checker.narrowed(tool, binding, given, request.context, paths)["properties"])


def _open_paths(engine: Core, decision: Decision, heard: Interpretation) -> list[str]:
    """What has no value yet, and each value of ours that words which were not understood may overrule."""
    request, tool = decision._request, engine.tools[decision.tool]
    found = attribute(heard, tool, request.given)
    doubted = found.doubted.keys() | found.suspect.keys()

    def is_open(path: str, slot: Slot) -> bool:
        if (basis := decision.sources.get(path)) is None or path in doubted:
            return True
        if basis is Basis.USER and path not in request.answered:
            return False
        return slot not in heard.exhausted and (basis is not Basis.AGENT or engine._is_preference(slot))

    return [path for path, argument in tool.arguments.items() if is_open(path, argument.slot)]


def _merged(
    engine: Core, decision: Decision, request: Request, query: Query, filled: Interpretation
) -> tuple[Request, Attribution]:
    """The request with what the model found, and what the words say of each value."""
    tool = engine.tools[decision.tool]
    stated, implied = dict[str, Any](), dict[str, Any]()
    for path, argument in tool.arguments.items():
        said = [m for m in filled.about(argument.slot) if m.polarity is Polarity.PREFER]
        sure, guessed = [m for m in said if m.probability >= SURE], [m for m in said if not m.quote]
        if sure and all(mention.spelled for mention in sure):
            stated[path] = value_of(argument, sure)
        elif sure and roles.role_of(tool, argument) is not roles.Role.DESTRUCTIVE:
            # A paraphrase of a choice is still the user's request, and so it beats a habit.
            is_contested = decision.sources.get(path) in (Basis.PREFERENCE, Basis.USER)
            (stated if is_contested else implied)[path] = value_of(argument, sure)
        elif guessed and engine._is_preference(argument.slot):
            implied[path] = value_of(argument, guessed)
    # The model's values may account for words that had passed for a label, as in "a ride to the pool".
    call = {**query.call, **implied, **stated}
    unsure = replace(filled, mentions=tuple(m for m in filled.mentions if m.probability < SURE and m.quote))
    found = attribute(LexicalReader().read(replace(query, call=call)).overlaid(unsure), tool, call)
    for path in implied:
        found.backed.pop(path, None)
        found.named.pop(path, None)
    merged = applied(replace(request, given={**stated, **request.given}), tool, found, call)
    return replace(merged, filled=implied), found


def _objection(engine: Core, tool: Tool, request: Request) -> str:
    """Why the model's own values are refused. A clash in the user's own words goes to the user instead."""

    def broken(values: Mapping[str, Any]) -> str:
        binding = engine._binding(request.user, tool.name)
        room = engine._checker.room(tool, binding, tool.nest(values), request.context)
        return " ".join(violation.message for violation in room.violations)

    return "" if broken(request.given) else broken({**request.filled, **request.given})


def confirm_conflicts(
    engine: Core, decision: Decision, found: Attribution, asked: Collection[str] = ()
) -> Decision:
    """Ask before a habit is followed against words that may have asked for something else."""
    tool, request = engine.tools[decision.tool], decision._request

    def is_allowed(path: str, value: Any) -> bool:
        return not engine._settle(replace(request, given={**request.given, path: value})).violations

    for path, habit in () if decision.violations else tool.flatten(decision.arguments).items():
        if decision.sources.get(path) is not Basis.PREFERENCE or path in asked:
            continue
        argument = tool.arguments[path]
        rivals = found.rivals(argument, habit)
        allowed = [value for value in rivals if is_allowed(path, value)]
        if allowed or (not rivals and found.casts_doubt_on(argument, habit)):
            return offered(decision, argument, [*allowed, habit], engine.policy.language)
    return decision

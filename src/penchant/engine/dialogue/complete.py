"""``decide`` with a language model: read what the request states, then fill what is still open."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from penchant.engine.deciding.decision import Basis, Decision, Request
from penchant.engine.deciding.plan import Plan
from penchant.engine.deciding.questions import offered
from penchant.engine.deciding.situation import Situation
from penchant.engine.dialogue.attribution import Attribution, applied, attribute, request_start, value_of
from penchant.engine.dialogue.lines import doubted_paths, hear_lines
from penchant.engine.dialogue.listening import topics_of
from penchant.evidence import Role, Turn
from penchant.language import (
    SURE,
    Form,
    Interpretation,
    LexicalReader,
    Mention,
    ModelReader,
    Polarity,
    Query,
    own_words,
)
from penchant.llm_adapters import LLM
from penchant.tools import Argument, Slot
from penchant.vocabulary import ArgumentRole, role_of

TRIES = 3


def complete(plan: Plan, llm: LLM, turns: Sequence[Turn], examples: Sequence[str] = ()) -> Decision:
    """Decide a call again with what the turns state, and what a model fills in.

    ``examples`` are accounts of this user's past choices, from which the model may guess a preference.
    """
    plan = _without_doubted_lines(plan, turns)
    tool, request = plan.tool, plan.request
    # What the user says now beats what they answered earlier in the session.
    given = {path: value for path, value in request.given.items() if path not in request.answered}
    request = replace(request, given=given, answered=())
    if tool.arguments.keys() <= given.keys():
        return plan.decision
    query = Query(
        turns=turns[request_start(turns, tool.name) :],
        topics=topics_of(plan.situation.history.model, tool, plan.draft.beliefs),
        tool=tool,
        call=request.call,
        today=plan.situation.at.date(),
    )
    heard = LexicalReader().read(query)
    plan = plan.revised(applied(request, tool, attribute(heard, tool, query.call), query.call))
    if plan.violations and plan.question is not None:
        return plan.decision  # The request breaks a rule, and nothing that is added can mend that.
    paths = _open_paths(plan, heard)
    if not paths or not request_words(query.turns, tool.name).strip():
        return plan.decision
    return _fill(plan, llm, request, query, paths, examples)


def _without_doubted_lines(plan: Plan, turns: Sequence[Turn]) -> Plan:
    """The plan without the habits in lines that the user's words put in doubt."""
    tool, request, model = plan.tool, plan.request, plan.situation.history.model
    if not plan.lines.beliefs:
        return plan
    current = turns[request_start(turns, tool.name) :]
    query = Query(turns=current, topics=topics_of(model, tool), tool=tool, call=request.call)
    doubted = doubted_paths(plan, query, hear_lines(model, tool, query, plan))
    return plan.revised(replace(request, kept=(*request.kept, *doubted)))


def _fill(
    plan: Plan, llm: LLM, request: Request, query: Query, paths: Sequence[str], examples: Sequence[str]
) -> Decision:
    """Have the model fill the open arguments, and try again while its values break a rule."""
    stated = {path: value for path, value in plan.request.given.items() if path not in paths}
    form = replace(form_for(plan, paths), contested=plan.sources.keys() & paths, examples=tuple(examples))
    asking = replace(query, call=stated, form=form)
    for _ in range(TRIES):
        merged, said = _merged(plan, request, query, ModelReader(llm).read(asking))
        reason = _objection(plan.situation, merged)
        if not reason:
            break
        asking = replace(asking, form=replace(form, problem={"answer": merged.filled, "reason": reason}))
    return confirm_conflicts(plan.revised(merged), said)


def request_words(turns: Sequence[Turn], tool: str) -> str:
    """What the user has said toward the next call of a tool."""
    current = turns[request_start(turns, tool) :]
    return "\n".join(own_words(turn.text) for turn in current if turn.role is Role.USER)


def form_for(plan: Plan, paths: Sequence[str]) -> Form:
    """Some arguments of a call, under the schema that the rules leave them."""
    tool, request, situation = plan.tool, plan.request, plan.situation
    given = tool.nest({path: value for path, value in request.given.items() if path not in paths})
    return Form(
        situation.checker.narrowed(tool, situation.rules, given, request.context, paths)["properties"]
    )


def _open_paths(plan: Plan, heard: Interpretation) -> list[str]:
    """What has no value yet, and each value of ours that words which were not understood may overrule."""
    request, tool = plan.request, plan.tool
    found = attribute(heard, tool, request.given)
    doubted = found.doubted.keys() | found.suspect.keys()

    def is_open(path: str, slot: Slot) -> bool:
        basis = plan.sources.get(path)
        if basis is None or path in doubted:
            return True
        if basis is Basis.USER and path not in request.answered:
            return False
        is_ours = basis is not Basis.AGENT or plan.situation.is_preference(path)
        return is_ours and slot not in heard.exhausted

    return [path for path, argument in tool.arguments.items() if is_open(path, argument.slot)]


def _merged(
    plan: Plan, request: Request, query: Query, filled: Interpretation
) -> tuple[Request, Attribution]:
    """The request with what the model found, and what the words say of each value."""
    tool, stated, implied = plan.tool, dict[str, Any](), dict[str, Any]()
    for path, argument in tool.arguments.items():
        mentions, is_stated = _believed(plan, argument, filled)
        if mentions:
            (stated if is_stated else implied)[path] = value_of(argument, mentions)
    # The model's values may account for words that had passed for a label, as in "a ride to the pool".
    call = {**query.call, **implied, **stated}
    unsure = replace(filled, mentions=tuple(m for m in filled.mentions if m.probability < SURE and m.quote))
    found = attribute(LexicalReader().read(replace(query, call=call)).overlaid(unsure), tool, call)
    for path in implied:
        found.backed.pop(path, None)
        found.named.pop(path, None)
    merged = applied(replace(request, given={**stated, **request.given}), tool, found, call)
    return replace(merged, filled=implied), found


def _believed(plan: Plan, argument: Argument, filled: Interpretation) -> tuple[list[Mention], bool]:
    """The model's mentions that fill an argument, and whether they count as the user's own request."""
    said = [m for m in filled.about(argument.slot) if m.polarity is Polarity.PREFER]
    sure = [m for m in said if m.probability >= SURE]
    if sure and all(mention.spelled for mention in sure):
        return sure, True
    if sure and role_of(plan.tool, argument) is not ArgumentRole.DESTRUCTIVE:
        # A paraphrase of a choice is still the user's request, and so it beats a habit.
        return sure, plan.sources.get(argument.path) in (Basis.PREFERENCE, Basis.USER)
    guessed = [m for m in said if not m.quote]
    return guessed if plan.situation.is_preference(argument.path) else [], False


def _objection(situation: Situation, request: Request) -> str:
    """Why the model's own values are refused. A clash in the user's own words goes to the user instead."""
    tool = situation.tool

    def broken(values: Mapping[str, Any]) -> str:
        feasible = situation.checker.feasible_set(tool, situation.rules, tool.nest(values), request.context)
        return " ".join(violation.message for violation in feasible.violations)

    return "" if broken(request.given) else broken({**request.filled, **request.given})


def confirm_conflicts(plan: Plan, found: Attribution, asked: Collection[str] = ()) -> Decision:
    """The plan's decision, with a question if a habit goes against words that may have asked otherwise."""
    habits = {} if plan.violations else plan.habits
    for path, habit in habits.items():
        if path in asked:
            continue
        argument = plan.tool.arguments[path]
        rivals = found.rivals(argument, habit)
        allowed = [value for value in rivals if not plan.pinning({path: value}).violations]
        if allowed or (not rivals and found.casts_doubt_on(argument, habit)):
            return offered(plan.decision, argument, [*allowed, habit], plan.situation.policy.language)
    return plan.decision

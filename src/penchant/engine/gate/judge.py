"""From a case to a ruling. Nothing here writes to the log."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import replace
from typing import Any

from penchant.constraints import SCHEMA, Outcome, lacks_context
from penchant.engine.beliefs import states
from penchant.engine.deciding.asking import is_waived
from penchant.engine.deciding.decider import Decider
from penchant.engine.deciding.decision import Basis, Decision, Request
from penchant.engine.deciding.plan import Plan
from penchant.engine.deciding.questions import offered
from penchant.engine.dialogue.attribution import applied
from penchant.engine.dialogue.complete import confirm_conflicts
from penchant.engine.dialogue.lines import habits_for
from penchant.engine.gate.case import Case, with_nulls
from penchant.engine.gate.ruling import Action, Ruling, asking, changes, refusal
from penchant.tools import Tool, places_of


def apply_mentions(case: Case, unread: Plan) -> tuple[Case, Plan]:
    """The plan with what the user's words ask for, reject or leave in doubt."""
    edits = {path: value for path, value in unread.request.given.items() if path in case.edited}
    guesses = {path: value for path, value in unread.request.suggested.items() if path not in edits}
    request = replace(unread.request, given=edits, suggested=guesses, answered=())
    request = applied(request, case.tool, case.found, case.proposed)
    withheld = _doubted_additions(case, unread.habits, request) if case.on_doubt == "keep" else {}
    usual = {**withheld, **habits_for(unread, case.line_doubts)}
    return replace(case, usual=usual), unread.revised(replace(request, kept=(*withheld, *case.line_doubts)))


def _doubted_additions(case: Case, habits: Mapping[str, Any], request: Request) -> dict[str, Any]:
    """The habits that would be added against the user's words. A required one is asked about instead."""
    added = (case.tool.arguments[p] for p in habits if p not in case.proposed and p not in request.given)
    return {
        a.path: habits[a.path]
        for a in added
        if not a.required and case.found.casts_doubt_on(a, habits[a.path])
    }


def judge(decider: Decider, case: Case, plan: Plan) -> Ruling:
    """Run, ask or block. An agent's value gives way only where the user is known not to have asked for it."""
    if _lacks_context(plan):
        return _blocked(decider, case, plan, "The application passed no such context, so no answer can help")
    if not case.asked and _breaks_schema(plan):
        return _blocked(decider, case, plan)  # The agent's slip, whoever chose the value.
    overruled = {path: value for path, value in plan.overruled.items() if path not in case.asked}
    doubted = {path: value for path, value in overruled.items() if not _may_override(case, plan, path)}
    if doubted:
        return _in_doubt(decider, case, plan, overruled, doubted)
    decision = confirm_conflicts(plan, case.found, case.asked)
    if case.on_doubt == "ask_early" and decision.ready:
        decision = _confirm_guesses(case, plan)
    return _ruling(decider, case, plan, decision, overruled)


def _confirm_guesses(case: Case, plan: Plan) -> Decision:
    """The plan's decision, with a question if a value of the agent's goes against the user's few choices."""
    policy = plan.situation.policy
    for path, guess in plan.request.suggested.items():
        is_settled = path in case.asked or path in case.found.agreed
        if is_settled or plan.sources.get(path) is not Basis.AGENT or not plan.situation.is_preference(path):
            continue
        argument, belief = case.tool.arguments[path], plan.draft.beliefs[path]
        likeliest = states.guess(belief, policy) if belief.support and not belief.many else None
        differs = likeliest is not None and likeliest != argument.domain.canonical(guess)
        if differs and not is_waived(plan.draft, path) and not plan.pinning({path: likeliest}).violations:
            return offered(plan.decision, argument, [guess, likeliest], policy.language)
    return plan.decision


def _in_doubt(
    decider: Decider, case: Case, plan: Plan, overruled: Mapping[str, Any], doubted: Mapping[str, Any]
) -> Ruling:
    """The ruling when the plan replaces values that the user may have asked for."""
    literal = plan.pinning({path: typed(case.tool, path, value) for path, value in doubted.items()})
    values = case.tool.flatten(plan.arguments)
    if literal.violations:
        # A guess is the agent's to mend. Unseen words may have asked for it, so then the user is asked.
        if case.is_wordless and not _breaks_schema(literal):
            return _ruling(decider, case, literal, literal.decision, overruled)
        return _blocked(decider, case, literal)
    unsettled = [item for item in doubted.items() if item[0] not in case.found.agreed]
    if case.on_doubt != "keep" and unsettled:
        path, guess = unsettled[0]
        offer = offered(
            plan.decision, case.tool.argument(path), [guess, values.get(path)], decider.policy.language
        )
        return _ruling(decider, case, plan, offer, overruled)
    usual = {
        path: values[path] for path in doubted if path in values and plan.sources[path] is not Basis.RULE
    }
    case, kept = replace(case, usual={**case.usual, **usual}), plan.keeping(doubted)
    # Values that are allowed together stand together, even where the order of filling would part them.
    return judge(decider, case, literal if doubted.keys() & kept.overruled.keys() else kept)


def _ruling(
    decider: Decider, case: Case, plan: Plan, decision: Decision, overruled: Mapping[str, Any]
) -> Ruling:
    """Turn the plan's decision, which may carry a question of the gate's own, into a ruling."""
    reasons = plan.violations or (plan.pinning(overruled).violations if overruled else ())
    if decision.question is not None:
        message = asking(decision.question, reasons)
        return Ruling(Action.ASK, case.attempt, case.arguments, message, decision, case)
    if not decision.ready:
        return _blocked(decider, case, plan)
    arguments = with_nulls(case.tool, case.arguments, deepcopy(dict(decision.arguments)))
    filled = {p: value for p, value in case.tool.flatten(decision.arguments).items() if p in decision.sources}
    for place, (line, name) in places_of(case.tool, filled).items():
        if place in decision.sources and line.array in case.proposed:  # Name the addition, not its array.
            filled |= {line.array: case.proposed[line.array], place: line.fields[name]}
    usual = {path: habit for path, habit in case.usual.items() if path not in case.asked}
    message = changes(case.proposed, filled, decision, reasons, usual)
    return Ruling(Action.RUN, case.attempt, arguments, message, decision, case)


def typed(tool: Tool, path: str, value: Any) -> Any:
    """A value in its schema's type, so that a refusal names the rule that it breaks and not its spelling."""
    return tool.arguments[path].domain.coerce(value) if path in tool.arguments else value


def _may_override(case: Case, plan: Plan, path: str) -> bool:
    """May the agent's value give way unasked? Without its folder or its payee it would be another call."""
    if path not in case.found.unasked:
        return False
    replacement = plan.draft.values.get(path)
    if not plan.situation.is_preference(path):
        return isinstance(replacement, int | float)  # A limit that a rule has tightened.
    return replacement is not None or case.tool.arguments[path].domain.read(case.proposed[path]) is not None


def _breaks_schema(plan: Plan) -> bool:
    return any(violation.rule == SCHEMA for violation in plan.violations)


def _lacks_context(plan: Plan) -> bool:
    unproven = {found.id for found in plan.violations if found.outcome is Outcome.UNPROVEN}
    rules = (rule for rule in plan.situation.rules if rule.id in unproven)
    return any(lacks_context(rule, plan.tool, plan.request.context) for rule in rules)


def _blocked(decider: Decider, case: Case, plan: Plan, *remarks: str) -> Ruling:
    request = plan.request
    verdict = decider.check(request.user, request.tool, plan.arguments, request.context, request.reservation)
    message = refusal([*plan.violations, *remarks], verdict.repair)
    return Ruling(Action.BLOCK, case.attempt, case.arguments, message, plan.decision, case)

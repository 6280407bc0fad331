"""From a case to a ruling. Nothing here writes to the log."""

from collections.abc import Collection, Mapping
from copy import deepcopy
from dataclasses import replace
from typing import Any

from penchant.constraints.conditions import lacks_context
from penchant.constraints.verdict import SCHEMA, Outcome
from penchant.engine.attribution import applied, in_schema
from penchant.engine.complete import confirm_conflicts
from penchant.engine.decision import Basis, Decision
from penchant.engine.engine import Engine
from penchant.engine.questions import offered
from penchant.integrations.case import Case, with_nulls
from penchant.integrations.ruling import Action, Ruling, asking, changes, refusal


def apply_mentions(engine: Engine, case: Case, first: Decision) -> tuple[Case, Decision]:
    """Decide again with what the user's words ask for, reject or leave in doubt."""
    found, habits = case.found, case.tool.flatten(first.arguments)
    edits = {path: value for path, value in first._request.given.items() if path in case.edited}
    guesses = {path: value for path, value in first._request.suggested.items() if path not in edits}
    request = replace(first._request, given=edits, suggested=guesses, answered=())
    request = applied(request, case.tool, found, case.proposed)
    filled = [p for p, basis in first.sources.items() if basis is Basis.PREFERENCE]
    added = [case.tool.arguments[p] for p in filled if p not in case.proposed and p not in request.given]
    # An argument that the call needs cannot be left out, so there the doubt is a question.
    optional = [] if case.asks else [argument for argument in added if not argument.required]
    withheld = {a.path: habits[a.path] for a in optional if found.casts_doubt_on(a, habits[a.path])}
    request = replace(request, kept=tuple(withheld))
    return replace(case, usual=withheld), first if request == first._request else engine._settle(request)


def pin(engine: Engine, decision: Decision, values: Mapping[str, Any]) -> Decision:
    """The decision if the user had asked for these values."""
    request = decision._request
    return engine._settle(replace(request, given={**request.given, **values}))


def keep(engine: Engine, decision: Decision, paths: Collection[str]) -> Decision:
    """The decision if the agent's values for these arguments stand, as the agent's."""
    request = decision._request
    given = {path: value for path, value in request.given.items() if path not in paths}
    answered = tuple(path for path in request.answered if path not in paths)
    return engine._settle(replace(request, given=given, answered=answered, kept=(*request.kept, *paths)))


def judge(engine: Engine, case: Case, decision: Decision) -> Ruling:
    if _lacks_context(engine, case, decision):
        return _blocked(
            engine, case, decision, "The application passed no such context, so no answer can help"
        )
    if not case.asked and any(found.rule == SCHEMA for found in decision.violations):
        return _blocked(engine, case, decision)  # The agent's slip, whoever chose the value.
    overruled = {path: value for path, value in decision.overruled.items() if path not in case.asked}
    values = case.tool.flatten(decision.arguments)
    doubted = {p: v for p, v in overruled.items() if not _may_override(engine, case, p, values.get(p))}
    if not doubted:
        return _ruling(engine, case, confirm_conflicts(engine, decision, case.found, case.asked), overruled)
    literal = pin(engine, decision, {path: _typed(case, path, value) for path, value in doubted.items()})
    if literal.violations:
        # A guess is the agent's to mend. Unseen words may have asked for it, so then the user is asked.
        is_agents = not case.is_wordless or any(found.rule == SCHEMA for found in literal.violations)
        return _blocked(engine, case, literal) if is_agents else _ruling(engine, case, literal, overruled)
    if case.asks:
        path, guess = next(iter(doubted.items()))
        return _ruling(engine, case, _offer(engine, decision, path, [guess, values.get(path)]), overruled)
    usual = {
        path: values[path] for path in doubted if path in values and decision.sources[path] is not Basis.RULE
    }
    case, kept = replace(case, usual={**case.usual, **usual}), keep(engine, decision, doubted)
    # Values that are allowed together stand together, even where the order of filling would part them.
    return judge(engine, case, literal if doubted.keys() & kept.overruled.keys() else kept)


def _ruling(engine: Engine, case: Case, decision: Decision, overruled: Mapping[str, Any]) -> Ruling:
    reasons = decision.violations or (pin(engine, decision, overruled).violations if overruled else ())
    if decision.question is not None:
        message = asking(decision.question, reasons)
        return Ruling(Action.ASK, case.attempt, case.arguments, message, decision, case)
    if not decision.ready:
        return _blocked(engine, case, decision)
    arguments = with_nulls(case.tool, case.arguments, deepcopy(dict(decision.arguments)))
    filled = {p: value for p, value in case.tool.flatten(decision.arguments).items() if p in decision.sources}
    usual = {path: habit for path, habit in case.usual.items() if path not in case.asked}
    message = changes(case.proposed, filled, decision, reasons, usual)
    return Ruling(Action.RUN, case.attempt, arguments, message, decision, case)


def _typed(case: Case, path: str, value: Any) -> Any:
    """A value in its schema's type, so that a refusal names the rule that it breaks and not its spelling."""
    return in_schema(case.tool.arguments[path].domain, value) if path in case.tool.arguments else value


def _may_override(engine: Engine, case: Case, path: str, replacement: Any) -> bool:
    """May the agent's value give way unasked? Without its folder or its payee it would be another call."""
    if path not in case.found.unasked:
        return False
    argument = case.tool.arguments[path]
    if not engine._is_preference(argument.slot):
        return isinstance(replacement, int | float)  # A limit that a rule has tightened.
    return replacement is not None or argument.domain.read(case.proposed[path]) is not None


def _lacks_context(engine: Engine, case: Case, decision: Decision) -> bool:
    unproven = {found.id for found in decision.violations if found.outcome is Outcome.UNPROVEN}
    rules = engine._binding(decision.user, decision.tool) if unproven else ()
    return any(r.id in unproven and lacks_context(r, case.tool, decision._request.context) for r in rules)


def _offer(engine: Engine, decision: Decision, path: str, values: list[Any]) -> Decision:
    return offered(decision, engine.tools.tool(decision.tool).argument(path), values, engine.policy.language)


def _blocked(engine: Engine, case: Case, decision: Decision, *remarks: str) -> Ruling:
    request = decision._request
    verdict = engine._check(
        request.user, request.tool, decision.arguments, request.context, request.reservation
    )
    message = refusal([*decision.violations, *remarks], verdict.repair)
    return Ruling(Action.BLOCK, case.attempt, case.arguments, message, decision, case)

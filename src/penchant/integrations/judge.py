"""From a case to a ruling. Nothing here writes to the log."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import replace
from typing import Any

from penchant.constraints.conditions import lacks_context
from penchant.constraints.verdict import SCHEMA, Outcome
from penchant.engine.decision import Basis, Decision
from penchant.engine.engine import Engine
from penchant.engine.questions import offered
from penchant.integrations.case import Case, with_nulls
from penchant.integrations.ruling import Action, Ruling, asking, changes, refusal
from penchant.models.observations import read


def heed(engine: Engine, case: Case, decision: Decision) -> tuple[Case, Decision]:
    """What the user has just said beats a habit, even if the agent did not pass it on."""
    decision = _without_rejected(engine, case, decision)
    values = case.tool.flatten(decision.arguments)
    habits = [path for path, basis in decision.sources.items() if basis is Basis.PREFERENCE]
    open_paths = [decision.question.argument] if decision.question else []
    omitted = [path for path in (*habits, *open_paths) if path not in decision._request.suggested]
    named = {p: value for p in omitted if (value := case.plainly_named(p)) is not None}
    declined = {p: parts for p in habits if p not in named and (parts := case.rejects(p, values[p]))}
    if not named and not declined:
        return case, decision
    request = decision._request
    instead = {p: request.suggested[p] for p in declined if request.suggested.get(p, values[p]) != values[p]}
    given, refused = {**request.given, **named, **instead}, {**request.declined, **declined}
    request = replace(request, given=given, declined=refused)
    return replace(case, chosen=case.chosen | set(named)), engine._settle(request)


def _without_rejected(engine: Engine, case: Case, decision: Decision) -> Decision:
    """A guess that the user has ruled out is as good as none."""
    request = decision._request
    guesses, declined = dict(request.suggested), dict(request.declined)
    for path, guess in request.suggested.items():
        argument = case.tool.arguments.get(path)
        if argument and engine._is_preference(argument.slot) and (parts := case.rejects(path, guess)):
            declined[path] = [*declined.get(path, ()), *map(argument.domain.canonical, parts)]
            guesses[path] = [part for part in guess if part not in parts] if isinstance(guess, list) else []
            if not guesses[path]:
                del guesses[path]
    if guesses == request.suggested:
        return decision
    return engine._settle(replace(request, suggested=guesses, declined=declined))


def insist(engine: Engine, decision: Decision, values: Mapping[str, Any]) -> Decision:
    """The decision if these guesses had to stand."""
    request = decision._request
    return engine._settle(replace(request, given={**request.given, **values}))


def judge(engine: Engine, case: Case, decision: Decision) -> Ruling:
    if _lacks_context(engine, case, decision):
        return _blocked(
            engine, case, decision, "The application passed no such context, so no answer can help"
        )
    if not case.asked and any(found.rule == SCHEMA for found in decision.violations):
        return _blocked(engine, case, decision)  # The agent's slip, whoever chose the value.
    overruled = {path: value for path, value in decision.overruled.items() if path not in case.asked}
    values = case.tool.flatten(decision.arguments)
    doubted = {p: v for p, v in overruled.items() if not _expendable(engine, case, p, values.get(p))}
    if doubted:
        literal = insist(engine, decision, doubted)
        if literal.violations:
            # A guess is the agent's to mend. Unseen words may have asked for it, so then the user is asked.
            if case.said is not None or any(found.rule == SCHEMA for found in literal.violations):
                return _blocked(engine, case, literal)
            decision = literal
        elif case.said is None:
            path, guess = next(iter(doubted.items()))
            decision = _offer(engine, decision, path, [guess, values.get(path)])
    if not decision.violations and not doubted:
        decision = _second_thoughts(engine, case, decision)
    reasons = decision.violations or (insist(engine, decision, overruled).violations if overruled else ())
    if decision.question is not None:
        message = asking(decision.question, reasons)
        return Ruling(Action.ASK, case.attempt, case.attempt.arguments, message, decision, case)
    if not decision.ready:
        return _blocked(engine, case, decision)
    arguments = with_nulls(case.tool, case.attempt.arguments, deepcopy(dict(decision.arguments)))
    filled = {path: value for path, value in values.items() if path in decision.sources}
    message = changes(case.proposed, filled, decision, reasons)
    return Ruling(Action.RUN, case.attempt, arguments, message, decision, case)


def _expendable(engine: Engine, case: Case, path: str, replacement: Any) -> bool:
    """May a guess give way unasked? A call without its folder or its payee would be another call."""
    if case.said is None or path not in case.tool.arguments:
        return False
    argument = case.tool.arguments[path]
    if not engine._is_preference(argument.slot):
        return isinstance(replacement, int | float)  # A limit that a rule has tightened.
    return replacement is not None or read(argument.domain, case.proposed[path]) is not None


def _lacks_context(engine: Engine, case: Case, decision: Decision) -> bool:
    unproven = {found.id for found in decision.violations if found.outcome is Outcome.UNPROVEN}
    rules = engine._binding(decision.user, decision.tool) if unproven else ()
    return any(r.id in unproven and lacks_context(r, case.tool, decision._request.context) for r in rules)


def _second_thoughts(engine: Engine, case: Case, decision: Decision) -> Decision:
    """A habit is not followed unasked against words that may have asked for something else."""
    values = case.tool.flatten(decision.arguments)
    for path, basis in decision.sources.items():
        if basis is not Basis.PREFERENCE or path in case.asked:
            continue
        agreed = path not in decision.overruled if path in case.proposed else case.named(path) == values[path]
        if not agreed and case.unclear(path):
            rivals = [v for v in (case.named(path), decision.overruled.get(path)) if v is not None]
            allowed = [v for v in rivals if not insist(engine, decision, {path: v}).violations]
            if allowed or not rivals:
                return _offer(engine, decision, path, [*allowed, values[path]])
    return decision


def _offer(engine: Engine, decision: Decision, path: str, values: list[Any]) -> Decision:
    return offered(decision, engine.tools.tool(decision.tool).argument(path), values, engine.policy.language)


def _blocked(engine: Engine, case: Case, decision: Decision, *remarks: str) -> Ruling:
    verdict = engine.check(
        decision.user, decision.tool, decision.arguments, context=decision._request.context
    )
    message = refusal([*decision.violations, *remarks], verdict.repair)
    return Ruling(Action.BLOCK, case.attempt, case.attempt.arguments, message, decision, case)

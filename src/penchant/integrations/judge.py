"""From a case to a ruling. Nothing here writes to the log."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import replace
from typing import Any

from penchant.constraints.verdict import SCHEMA
from penchant.engine import phrasing
from penchant.engine.decision import Basis, Decision, Question
from penchant.engine.engine import Engine
from penchant.engine.states import Strategy
from penchant.integrations.case import Case, with_nulls
from penchant.integrations.ruling import Action, Ruling, asking, changes, refusal
from penchant.models.observations import read


def heed(engine: Engine, case: Case, decision: Decision) -> tuple[Case, Decision]:
    """What the user has just said beats a habit, even if the agent did not pass it on."""
    values = case.tool.flatten(decision.arguments)
    habits = [path for path, basis in decision.sources.items() if basis is Basis.PREFERENCE]
    open_paths = [decision.question.argument] if decision.question else []
    named = {p: value for p in (*habits, *open_paths) if (value := case.overlooked(p)) is not None}
    declined = {p: parts for p in habits if p not in named and (parts := case.rejects(p, values[p]))}
    if not named and not declined:
        return case, decision
    instead = {p: case.proposed[p] for p in declined if case.proposed.get(p, values[p]) != values[p]}
    request = decision._request
    given, refused = {**request.given, **named, **instead}, {**request.declined, **declined}
    request = replace(request, given=given, declined=refused)
    return replace(case, chosen=case.chosen | set(named)), engine._settle(request)


def insist(engine: Engine, decision: Decision, values: Mapping[str, Any]) -> Decision:
    """The decision if these guesses had to stand."""
    request = decision._request
    return engine._settle(replace(request, given={**request.given, **values}))


def judge(engine: Engine, case: Case, decision: Decision) -> Ruling:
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
            decision = _clash(engine, decision, values, *next(iter(doubted.items())))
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


def _clash(engine: Engine, decision: Decision, values: Mapping[str, Any], path: str, guess: Any) -> Decision:
    """Only the user knows whether they asked for the agent's value."""
    options = (guess, values[path]) if path in values else (guess,)
    strategy = Strategy.OFFER if options[1:] else Strategy.CONFIRM
    text = phrasing.question(strategy.value, path, options, engine.policy.language)
    return replace(decision, ready=False, strategy=strategy, question=Question(path, strategy, options, text))


def _blocked(engine: Engine, case: Case, decision: Decision) -> Ruling:
    verdict = engine.check(
        decision.user, decision.tool, decision.arguments, context=decision._request.context
    )
    message = refusal(decision.violations, verdict.repair)
    return Ruling(Action.BLOCK, case.attempt, case.attempt.arguments, message, decision, case)

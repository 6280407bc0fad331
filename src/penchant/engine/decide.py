"""From a request to a decision: fill what can be filled, then ask the one question most worth asking."""

import json
import re
from collections.abc import Container, Mapping
from dataclasses import replace
from typing import Any

from penchant.constraints import Violation
from penchant.constraints.conditions import lacks_context, remaining
from penchant.constraints.operators import plain
from penchant.constraints.verdict import Outcome
from penchant.constraints.windows import paths_read
from penchant.engine import states
from penchant.engine.belief import State
from penchant.engine.decision import Basis, Decision, Question, Request
from penchant.engine.draft import Draft, Situation
from penchant.engine.guesses import likeliest, within_rules
from penchant.engine.questions import pose
from penchant.engine.states import Strategy
from penchant.language import phrasing
from penchant.results import FrozenDict

MAX_WAIVED = 2  # A user who has not minded in this many calls since they last chose is not asked again.


def decide(situation: Situation, request: Request, id: str) -> Decision:
    draft, guesses = Draft(situation, request), {}
    if violations := tuple(draft.room.violations):
        question = _about_clash(situation, draft, violations)
    else:
        draft.fill()
        question = _most_valuable_question(draft)
        guesses = likeliest(draft)
        if question is None:  # Nothing is ready until the whole call has passed.
            violations = tuple(
                situation.checker.violations(draft.tool, draft.rules, draft.whole(), request.context)
            )
    habits = [path for path, basis in draft.sources.items() if basis is Basis.PREFERENCE]
    revised = {
        path: draft.beliefs[path].former for path in habits if draft.beliefs[path].state is State.REVISED
    }
    cleared = {path: None for path in request.cleared if path not in draft.values}
    overruled = {} if violations else _overruled(draft)
    acknowledgements = (
        phrasing.acknowledgement(path, former, draft.values[path], draft.policy.language)
        for path, former in revised.items()
    )
    guess: dict[str, Any] | None = draft.whole(cleared | guesses)
    if question or violations or guesses:
        guess = within_rules(draft, draft.whole(cleared | guesses))
    return Decision(
        id=id,
        arguments=FrozenDict(draft.whole(cleared)),
        best_guess=None if guess is None else FrozenDict(guess),
        ready=question is None and not violations,
        strategy=_overall(question, bool(violations), bool(revised)),
        question=question,
        violations=violations,
        sources=FrozenDict(draft.sources),
        overruled=FrozenDict(overruled),
        allowed=FrozenDict(draft.allowed),
        beliefs=FrozenDict(draft.beliefs),
        prompt=_directive(draft, question, violations, revised, overruled),
        acknowledgement=" ".join(acknowledgements),
        _request=request,
    )


def _overall(question: Question | None, blocked: bool, revised: bool) -> Strategy:
    if question is not None:
        return question.strategy
    if blocked:
        return Strategy.ASK
    return Strategy.UPDATE if revised else Strategy.ACT


def _most_valuable_question(draft: Draft) -> Question | None:
    """What the call cannot run without comes first; then what a wrong value would cost most."""
    worth: dict[str, tuple[bool, float]] = {}
    needed = [path for path in draft.room.needed if path not in draft.values]
    for path in dict.fromkeys([*needed, *draft.open_preferences()]):
        belief, (wrong, asking) = draft.beliefs[path], draft.policy.costs(draft.tool.arguments[path].slot)
        if path not in needed and not _worth_raising(draft, path, wrong > asking):
            continue
        known = draft.is_preference(path) and belief.best is not None
        risk = 1 - belief.probabilities[belief.best] if known and belief.best is not None else 1.0
        worth[path] = path in needed, wrong * risk - asking
    return _question(draft, max(worth, key=worth.__getitem__)) if worth else None


def _worth_raising(draft: Draft, path: str, matters: bool) -> bool:
    """An optional argument is left out if nothing is known of it, or if asking costs more than erring."""
    belief = draft.beliefs[path]
    if not matters or path in draft.request.skipped or draft.is_kept(path):
        return False
    if path in draft.request.declined or path in draft.request.suggested or path in draft.doubted:
        return True
    if not _is_open_question(draft, path):
        return False
    left_out, waived = draft.omission(draft.tool.arguments[path].slot)
    if sum(not belief.evidence or belief.evidence[-1].at <= at for at in waived) >= MAX_WAIVED:
        return False
    return left_out is None or bool(belief.support) or _dislikes_default(draft, path)


def _dislikes_default(draft: Draft, path: str) -> bool:
    avoided = draft.beliefs[path].avoided
    return bool(avoided) and draft.tool.arguments[path].schema.get("default") in avoided


def _is_open_question(draft: Draft, path: str) -> bool:
    """Is there reason to think that the user cares, here or in linked tools?"""
    belief = draft.beliefs[path]
    if _dislikes_default(draft, path):
        return True
    if belief.unseen and states.strategy(belief, draft.policy)[0] is Strategy.ASK:
        return False  # Someone who names a new artist every time has no preference to ask about.
    hearsay = not belief.support and not states.patterned(belief, draft.policy)
    return belief.state is State.REVISED or (states.informed(belief, draft.policy) and not hearsay)


def _question(draft: Draft, path: str, problem: tuple[Violation, Any] | None = None) -> Question:
    strategy, options = Strategy.ASK, tuple[Any, ...]()
    if draft.is_preference(path) and problem is None:
        strategy, options = states.strategy(draft.beliefs[path], draft.policy)
        options = tuple(list(option) if isinstance(option, tuple) else option for option in options)
        options = tuple(option for option in options if draft.permits({path: option}))
        strategy = Strategy.OFFER if options[1:] else Strategy.CONFIRM if options else Strategy.ASK
    if strategy is Strategy.ASK:
        refused = (*draft.beliefs[path].avoided, *draft.request.declined.get(path, ()))
        closed = draft.allowed.get(path, draft.tool.arguments[path].domain.values or ())
        options = tuple(value for value in closed if value not in refused) or tuple(closed)
    return pose(
        draft.tool.arguments[path], strategy, options, draft.policy.language, problem, _left(draft, path)
    )


def _left(draft: Draft, path: str) -> Any:
    """What remains of the tightest budget on an argument, if there is one."""
    limits = (limit for rule in draft.rules for limit in remaining(rule))
    return min(
        (plain(left) for window, left in limits if path in paths_read(window, draft.tool)), default=None
    )


def _about_clash(situation: Situation, draft: Draft, violations: tuple[Violation, ...]) -> Question | None:
    """The user's own request breaks a rule. It is not rewritten: they are asked for another value."""

    def without(paths: Container[str]) -> Draft:
        given = {path: value for path, value in draft.values.items() if path not in paths}
        return Draft(situation, replace(draft.request, given=given))

    blind = {rule.id for rule in draft.rules if lacks_context(rule, draft.tool, draft.request.context)}
    clashes = [
        (path, violation)
        for violation in violations
        if not (violation.outcome is Outcome.UNPROVEN and violation.id in blind)
        for path in violation.arguments
        if path in draft.values and path in draft.tool.arguments
    ]
    for path, violation in sorted(clashes, key=lambda clash: not draft.is_preference(clash[0])):
        if not (rest := without({path})).room.violations:
            rest.narrow()
            draft.allowed = rest.allowed
            return _question(rest, path, (violation, draft.values[path]))
    if not clashes or without({path for path, _ in clashes}).room.violations:
        return None  # No answer would help: a context is missing, a rule is stale or an argument unknown.
    path, violation = clashes[0]
    problem = violation, draft.values[path]
    return pose(draft.tool.arguments[path], Strategy.ASK, (), draft.policy.language, problem)


def _overruled(draft: Draft) -> dict[str, Any]:
    def stands(path: str, value: Any) -> bool:
        if path not in draft.values or draft.values[path] == value:
            return path in draft.values
        domain = draft.tool.arguments[path].domain if path in draft.tool.arguments else None
        return (
            domain is not None
            and (tidy := domain.read(value)) is not None
            and tidy == domain.read(draft.values[path])
        )

    return {path: value for path, value in draft.request.suggested.items() if not stands(path, value)}


def _directive(
    draft: Draft,
    question: Question | None,
    violations: tuple[Violation, ...],
    revised: Mapping[str, Any],
    overruled: Mapping[str, Any],
) -> str:
    """The strategy as an order. An LLM that is only told the preference tends to act on it regardless."""
    lines = [f"Do not call: {violation.message}" for violation in violations[:3]]
    ours = (Basis.PREFERENCE, Basis.RULE)
    if filled := [
        f"{path}={_quoted(draft.values[path])}" for path, basis in draft.sources.items() if basis in ours
    ]:
        lines.append(f"Use {', '.join(filled)}.")
    lines += [f"Say that {path} changed from {_quoted(former)}." for path, former in revised.items()]
    lines += [f"Do not use {path}={_quoted(value)}." for path, value in overruled.items()]
    if question is not None:
        options = " or ".join(map(_quoted, question.options))
        order = {
            Strategy.CONFIRM: f"First confirm {question.argument}={options}.",
            Strategy.OFFER: f"First offer {question.argument}: {options}.",
        }.get(question.strategy, f"First ask for {question.argument}.")
        switch = draft.tool.arguments[question.argument].domain.switch
        lines.append(f"First ask whether they want {question.argument}." if switch else order)
    return "\n".join(lines)


def _quoted(value: Any) -> str:
    """A user's text is quoted, so that it cannot read as part of the order."""
    if isinstance(value, str) and re.fullmatch(r"[\w-]{1,40}", value):
        return value
    return json.dumps(value, ensure_ascii=False)

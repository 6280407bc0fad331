"""Choosing the one question that is most worth asking."""

from collections.abc import Container
from dataclasses import replace
from typing import Any

from penchant.constraints import Outcome, Violation, lacks_context, paths_read, plain, remaining
from penchant.engine.beliefs import states
from penchant.engine.beliefs.belief import State
from penchant.engine.beliefs.states import Strategy
from penchant.engine.deciding.decision import Question
from penchant.engine.deciding.draft import Draft
from penchant.engine.deciding.questions import pose
from penchant.engine.deciding.situation import Situation

MAX_WAIVED = 2  # A user who has not minded in this many calls since they last chose is not asked again.


def most_valuable_question(draft: Draft) -> Question | None:
    """The question about the costliest open argument. Those that the call needs come first."""
    needed = [path for path in draft.feasible.needed if path not in draft.values]
    optional = [
        path for path in draft.open_preferences() if path not in needed and _worth_raising(draft, path)
    ]
    # An option comes before the arguments for which its attributes would stand.
    paths = [path for path in needed if path in draft.request.options] or needed or optional
    return _question(draft, max(paths, key=lambda path: _value_of_asking(draft, path))) if paths else None


def _value_of_asking(draft: Draft, path: str) -> float:
    """The expected cost of guessing, less the cost of a question."""
    belief, (wrong, asking) = draft.beliefs[path], draft.policy.costs(draft.tool.arguments[path].slot)
    if belief.best is None or not draft.is_preference(path):
        return wrong - asking
    return wrong * (1 - belief.probabilities[belief.best]) - asking


def _worth_raising(draft: Draft, path: str) -> bool:
    """Is an optional argument worth a question? Not if nothing is known of it, or erring costs less."""
    request, (wrong, asking) = draft.request, draft.policy.costs(draft.tool.arguments[path].slot)
    if wrong <= asking or path in request.skipped or draft.is_kept(path):
        return False
    if path in (*request.declined, *request.suggested, *draft.doubted):
        return True
    return _is_open_question(draft, path) and _minds_omission(draft, path)


def _minds_omission(draft: Draft, path: str) -> bool:
    """Would the user mind a call without this argument, given how often they have done without it?"""
    if is_waived(draft, path):
        return False
    left_out = draft.omission(draft.tool.arguments[path].slot).left_out
    return left_out is None or bool(draft.beliefs[path].support) or _dislikes_default(draft, path)


def is_waived(draft: Draft, path: str) -> bool:
    """Has the user said that they do not mind, often enough since they last chose this argument?"""
    evidence, waived = draft.beliefs[path].evidence, draft.omission(draft.tool.arguments[path].slot).waived
    return sum(not evidence or evidence[-1].at <= at for at in waived) >= MAX_WAIVED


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
    strategy, options = Strategy.ASK, _likely_options(draft, path) if problem is None else ()
    if options:
        strategy = Strategy.OFFER if options[1:] else Strategy.CONFIRM
    else:
        refused = (*draft.beliefs[path].avoided, *draft.request.declined.get(path, ()))
        closed = draft.allowed.get(path, draft.tool.arguments[path].domain.values or ())
        options = tuple(value for value in closed if value not in refused) or tuple(closed)
    return pose(
        draft.tool.arguments[path], strategy, options, draft.policy.language, problem, _left(draft, path)
    )


def _likely_options(draft: Draft, path: str) -> tuple[Any, ...]:
    """The value to confirm or the few to offer, as far as the rules permit them."""
    is_known = draft.is_preference(path) or path in draft.request.options
    likely = states.strategy(draft.beliefs[path], draft.policy)[1] if is_known else ()
    options = (list(option) if isinstance(option, tuple) else option for option in likely)
    return tuple(option for option in options if draft.permits({path: option}))


def _left(draft: Draft, path: str) -> Any:
    """What remains of the tightest budget on an argument, if there is one."""
    limits = (limit for rule in draft.rules for limit in remaining(rule))
    return min(
        (plain(left) for window, left in limits if path in paths_read(window, draft.tool)), default=None
    )


def about_clash(situation: Situation, draft: Draft, violations: tuple[Violation, ...]) -> Question | None:
    """Ask for another value where the user's own request breaks a rule; ``None`` if none would help."""

    def without(paths: Container[str]) -> Draft:
        given = {path: value for path, value in draft.values.items() if path not in paths}
        return Draft(situation, replace(draft.request, given=given))

    clashes = _clashes(draft, violations)
    for path, violation in sorted(clashes, key=lambda clash: not draft.is_preference(clash[0])):
        rest = without({path})
        if not rest.clashes:
            rest.narrow()
            draft.allowed = rest.allowed
            return _question(rest, path, (violation, draft.values[path]))
    if not clashes or without({path for path, _ in clashes}).clashes:
        return None  # No answer would help: a context is missing, a rule is stale or an argument unknown.
    path, violation = clashes[0]
    problem = violation, draft.values[path]
    return pose(draft.tool.arguments[path], Strategy.ASK, (), draft.policy.language, problem)


def _clashes(draft: Draft, violations: tuple[Violation, ...]) -> list[tuple[str, Violation]]:
    """Each given argument or option that a violation names, unless only a missing context is to blame."""
    blind = {rule.id for rule in draft.rules if lacks_context(rule, draft.tool, draft.request.context)}
    owners = {name: owner for owner, about in draft.offers.implied(draft.values) for name in about}
    return [
        (path, violation)
        for violation in violations
        if not (violation.outcome is Outcome.UNPROVEN and violation.id in blind)
        for path in (*violation.arguments, *(owners[p] for p in violation.arguments if p in owners))
        if path in draft.values and path in draft.tool.arguments
    ]

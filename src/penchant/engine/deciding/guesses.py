"""The call to make when asking is impossible."""

from collections.abc import Mapping
from typing import Any

from penchant.constraints import SCHEMA, Outcome, Violation, layout_of
from penchant.engine.beliefs import states
from penchant.engine.deciding.draft import Draft


def likeliest(draft: Draft) -> dict[str, Any]:
    """The top value of each open preference that the call needs, or on which the user has a pattern."""
    paths = [*draft.open_preferences(), *(p for p in draft.request.options if p not in draft.values)]
    guesses = {path: _guess(draft, path) for path in paths}
    guesses = {path: value for path, value in guesses.items() if value is not None}
    first = draft.jointly({path: guesses[path] for path in draft.first_of(guesses)})
    if not first or len(draft.first_of(guesses)) == len(guesses):
        return first
    return first | likeliest(draft.supposing(first))  # The rest are guessed to go with it.


def _guess(draft: Draft, path: str) -> Any:
    belief = draft.beliefs[path]
    is_patterned = (
        draft.is_preference(path) and states.patterned(belief, draft.policy) and not draft.is_kept(path)
    )
    return states.guess(belief, draft.policy) if path in draft.feasible.needed or is_patterned else None


def within_rules(draft: Draft, guess: dict[str, Any]) -> dict[str, Any] | None:
    """The guess, or its repair, or the guess without what breaks a rule; the first that keeps the rules."""
    if not (broken := _broken(draft, guess)):
        return guess
    repair = draft.checker.check(draft.tool, draft.rules, guess, draft.request.context).repair
    if repair is not None and _is_modest(draft, guess, repair):
        return dict(repair)
    blamed = {path for violation in broken for path in violation.arguments}
    rest = draft.tool.nest({p: value for p, value in draft.tool.flatten(guess).items() if p not in blamed})
    return None if _broken(draft, rest) else rest


def _broken(draft: Draft, call: Mapping[str, Any]) -> list[Violation]:
    """The rules that a call does not keep, but for those that wait for an argument which it still lacks."""
    if not draft.rules:
        return []
    given = draft.tool.flatten(call)
    lacking = {
        p for p, a in draft.tool.arguments.items() if p not in given and a.schema.get("default") is None
    }
    found = draft.checker.violations(draft.tool, draft.rules, call, draft.request.context)
    waiting = [v for v in found if v.outcome is Outcome.UNPROVEN and lacking.intersection(v.arguments)]
    return [violation for violation in found if violation.rule != SCHEMA and violation not in waiting]


def _is_modest(draft: Draft, guess: Mapping[str, Any], repair: Mapping[str, Any]) -> bool:
    """Does a repair leave what the user asked for, and make up no amount?"""
    before, after, leaves = (
        draft.tool.flatten(guess),
        draft.tool.flatten(repair),
        layout_of(draft.tool).leaves,
    )
    changed = {path for path in before.keys() | after.keys() if before.get(path) != after.get(path)}
    numbers = (path for path in changed if type(after.get(path)) in (int, float))
    return changed.isdisjoint(draft.request.given) and all(p in leaves and leaves[p].limit for p in numbers)

"""Rules and schema clauses as conditions on a tool's calls, and their failures in plain words."""

import json
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from penchant.constraints.evaluate import FALSE, Scope, residual
from penchant.constraints.operators import UNDEFINED, UNREADABLE, Exact, plain
from penchant.constraints.rules.names import RuleOptions
from penchant.constraints.rules.syntax import Mistake
from penchant.constraints.rules.typecheck import PLAIN, typecheck
from penchant.constraints.rules.windows import left_of
from penchant.constraints.tree import CONTEXT, Apply, Literal, Node, Ref, Window
from penchant.constraints.verdict import SCHEMA, Outcome, Undecided, Violation
from penchant.erasable import erasable_cache
from penchant.errors import brief
from penchant.evidence import Rule
from penchant.tools import Tool

DENIED = "False"  # The expression of a rule that lets no call run.
_LEFT = {"total": "Of that budget, {:.15g} is left.", "calls": "Of those calls, {:.15g} are left."}


@dataclass(frozen=True, slots=True)
class Condition:
    """Something that must be true of a call: a ``rule``, or without one a clause of the schema."""

    node: Node
    rule: Rule | None = None


@dataclass(frozen=True, kw_only=True, slots=True)
class Bound(Rule):
    """A rule as it binds one tool now. Messages quote ``expression``."""

    covers: str | None = None
    """The tool or the pattern that it was stated for."""
    rewritten: str | None = None
    """A trait's rule in terms of this tool's argument."""
    setting: RuleOptions = PLAIN
    problem: str | None = None
    """Why it cannot be checked, if what it bound has gone."""


@erasable_cache(4096)
def compiled(expression: str, tool: Tool, setting: RuleOptions = PLAIN) -> Node | str:
    """A rule's tree, or the reason why it does not fit the tool as it is now."""
    try:
        return typecheck(expression, tool, setting)
    except Mistake as mistake:
        return str(mistake)


def tree_of(rule: Rule, tool: Tool, *, received: bool = False) -> Node | str:
    """A rule's tree for a tool, read as its binding says, or the reason why it does not fit."""
    if not isinstance(rule, Bound):
        return compiled(rule.expression, tool, RuleOptions(received=received))
    setting = rule.setting._replace(received=True) if received else rule.setting
    return rule.problem or compiled(rule.rewritten or rule.expression, tool, setting)


def conditions_of(tool: Tool, rules: Iterable[Rule]) -> tuple[list[Condition], list[Violation]]:
    """The rules that fit a tool, and a violation for each that is stale."""
    conditions, stale = [], []
    for rule in rules:
        node = tree_of(rule, tool)
        if isinstance(node, str):
            words = f"no longer fits {tool.name}, so no call can pass until it is retracted. {node}"
            message = f"The rule {title(rule)} {words}"
            stale.append(Violation(rule.expression, message, rule.id, (), Outcome.STALE, rule.reason))
        else:
            conditions.append(Condition(node, rule))
    return conditions, stale


def remaining(rule: Rule) -> list[tuple[Window, Exact]]:
    """What is left of each limit that a rule puts on a window."""
    return list(left_of(rule.expression, dict(rule.setting.spent))) if isinstance(rule, Bound) else []


def title(rule: Rule) -> str:
    """A rule as messages name it: the user's words, then the expression."""
    expression = f"({wording(rule)})"
    return f"{json.dumps(rule.reason, ensure_ascii=False)} {expression}" if rule.reason else expression


def wording(rule: Rule) -> str:
    """A rule's expression, or what a denial means."""
    return "no call may run" if rule.expression == DENIED else rule.expression


def lacks_context(rule: Rule, tool: Tool, context: Mapping[str, Any]) -> bool:
    """Does a rule read a key of the context that was not passed?"""
    node = tree_of(rule, tool)
    paths = () if isinstance(node, str) else node.paths
    return any(path.startswith(CONTEXT) and context.get(path.removeprefix(CONTEXT)) is None for path in paths)


def failure(condition: Condition, scope: Scope, optional: Container[str] = ()) -> Violation:
    """Why a rule is not true however the open paths are filled. The schema lets ``optional`` be left out."""
    rule = condition.rule
    if rule and rule.expression == DENIED:
        return denial(rule)
    left = residual(condition.node, scope)
    if left is FALSE:
        return _violation(condition, Outcome.VIOLATED, f"is broken{_values_read(condition, scope)}.")
    unproven = _missing_input(condition, left, scope, optional)
    if unproven:
        return unproven
    words = "a part of it has no value, as with a missing field, a wrong type or a division by zero"
    if isinstance(rule, Bound) and rule.setting.spent:
        is_known = None not in dict(rule.setting.spent).values()
        words = "its amount is not a number, or is negative" if is_known else "an earlier amount is no number"
    return _violation(
        condition, Outcome.UNPROVEN, f"cannot be proved{_values_read(condition, scope, 'for')}: {words}."
    )


def dead_end(condition: Condition, core: Sequence[Condition], scope: Scope) -> Violation:
    """The violation by one of several conditions that no completion of a call satisfies together."""
    unproven = _missing_input(condition, residual(condition.node, scope), scope)
    if unproven:
        return unproven
    others = [title(other.rule) for other in core if other.rule and other is not condition]
    words = f"{_values_read(condition, scope, 'with')}, whatever the other arguments are"
    return _violation(
        condition, Outcome.VIOLATED, f"cannot be kept{words}{''.join(f', given {o}' for o in others)}."
    )


def ambiguity(condition: Condition, scope: Scope) -> Violation:
    """The violation by a call that keeps a rule as it is written, but perhaps not as its tool reads it."""
    words = (
        "with an unlisted field, JSON sent as text or a null for a default, the tool may read it otherwise"
    )
    return _violation(
        condition, Outcome.UNPROVEN, f"cannot be proved{_values_read(condition, scope, 'for')}: {words}."
    )


def misreceived(condition: Condition, scope: Scope, is_broken: bool) -> Violation:
    """The violation by what a tool's body would receive, after its defaults and validators are applied."""
    outcome, words = (
        (Outcome.VIOLATED, "is broken by") if is_broken else (Outcome.UNPROVEN, "cannot be proved for")
    )
    return _violation(
        condition, outcome, f"{words} what the tool would receive{_values_read(condition, scope, 'as')}."
    )


def undecided(condition: Condition, reason: Undecided) -> Violation:
    return _violation(condition, Outcome.UNKNOWN, f"could not be decided: {reason}.")


def spell(path: str) -> str:
    """A path as a rule writes it."""
    return "context." + path.removeprefix(CONTEXT) if path.startswith(CONTEXT) else path


def _missing_input(
    condition: Condition, left: Node, scope: Scope, optional: Container[str] = ()
) -> Violation | None:
    """The violation, if what is left of a rule depends on something that is known to be missing."""
    missing = [spell(path) for path in left.paths if path in scope and scope[path] in (None, UNDEFINED)]
    if not missing or condition.rule is None:
        return None
    words = f"cannot be proved without {', '.join(missing)}."
    if len(missing) == 1 and missing[0] in optional:
        name = condition.rule.trait or missing[0]
        words += f" A rule that begins `not given({name}) or` lets it be left out."
    return _violation(condition, Outcome.UNPROVEN, words)


def _violation(condition: Condition, outcome: Outcome, words: str) -> Violation:
    paths = tuple(path for path in condition.node.paths if not path.startswith(CONTEXT) and path != "(call)")
    rule = condition.rule
    if rule is None:
        return Violation(SCHEMA, f"The schema's demand on {', '.join(paths)} {words}", None, paths, outcome)
    left = [(window.op, plain(amount)) for window, amount in remaining(rule)]
    message = " ".join(
        [f"The rule {title(rule)} {words}", *(_LEFT[op].format(amount) for op, amount in left)]
    )
    least = min((amount for op, amount in left if op == "total"), default=None)
    return Violation(rule.expression, message, rule.id, paths, outcome, rule.reason, least)


def denial(rule: Rule) -> Violation:
    message = f"No call of {rule.tool} may run" + (f': "{rule.reason}".' if rule.reason else ".")
    return Violation(rule.expression, message, rule.id, (), Outcome.VIOLATED, rule.reason)


def _values_read(condition: Condition, scope: Scope, word: str = "by") -> str:
    """The values that a condition read, as a phrase such as " by price=500"; or "" if there are none."""
    given = [
        path for path in condition.node.paths if scope.get(path) not in (None, UNDEFINED, UNREADABLE, {})
    ]
    values = [f"{spell(path)}={brief(scope[path])}" for path in given]
    for part in condition.node.walk():
        match part:
            case Apply(op="default", operands=(Ref(path=path), Literal(value=value))) if (
                path in scope and scope[path] in (None, UNDEFINED)
            ):
                values.append(f"the default {path}={brief(plain(value))}")
    return f" {word} " + ", ".join(dict.fromkeys(values)) if values else ""

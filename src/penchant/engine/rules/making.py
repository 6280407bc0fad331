"""Making a rule, and refusing one that could never be kept."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

from penchant import validate
from penchant.constraints import (
    DENIED,
    Bound,
    Checker,
    Mistake,
    Outcome,
    RuleOptions,
    Undecided,
    compiled,
    parse,
    title,
    typecheck,
)
from penchant.engine.rules import traits
from penchant.engine.rules.binding import binding, covers, expired, is_pattern, on_tools, stale
from penchant.errors import InvalidInput, RuleConflict, brief
from penchant.evidence import Rule, Status, digest
from penchant.tools import Catalogue, Tool
from penchant.vocabulary import PreferenceGraph

MAX_LENGTH = 2000  # Characters in a rule, and in its reason.
MAX_RULES = 200  # That bind one user's calls of one tool.


def new_rule(
    catalogue: Catalogue,
    graph: PreferenceGraph,
    user: str | None,
    tool: str | None,
    expression: str,
    *,
    trait: str | None = None,
    reason: str | None = None,
    expires: datetime | str | None = None,
    at: datetime,
    status: Status = Status.ACCEPTED,
) -> Rule:
    """A rule that is well formed and well typed. Its id ignores spacing, quotes and the reason."""
    if (tool is None) == (trait is None):
        raise InvalidInput("A rule is about either a tool or a trait: give exactly one of them.")
    expression = _text(expression, "rule")
    until = None if expires is None else validate.moment(expires, "expires")
    try:
        rule = Rule(
            id=digest("rule", user, tool, trait, parse(expression).text, until),
            user=user,
            at=at,
            status=status,
            tool=None if tool is None else validate.name(tool, "tool"),
            expression=expression,
            trait=trait,
            reason=None if reason in (None, "") else _text(reason, "reason"),
            expires=until,
        )
        if trait is not None:
            return _for_trait(catalogue, graph, rule, trait)
        if is_pattern(catalogue, tool):
            return _for_pattern(catalogue, rule)
        typecheck(expression, catalogue.tool(tool or ""))
    except Mistake as mistake:
        raise mistake.located(expression) from None
    return rule


def admit(
    checker: Checker,
    catalogue: Catalogue,
    graph: PreferenceGraph,
    rules: Sequence[Rule],
    new: Rule,
    now: datetime,
) -> None:
    """Refuse a rule that would leave no way to call some tool, or of which that cannot be ruled out."""
    parts = _binding_parts(catalogue, graph, new, now)
    if new.expression == DENIED:  # It is meant to leave no way.
        return
    others = [rule for rule in rules if rule.id != new.id]
    for name in dict.fromkeys(part.tool or "" for part in parts):
        bound = list(binding(catalogue, graph, others, name, now))
        if len({rule.id for rule in bound}) >= MAX_RULES:
            raise InvalidInput(f"{name} already has {MAX_RULES} rules, which is the limit.")
        for part in (part for part in parts if part.tool == name):
            _refuse_conflict(checker, catalogue[name], bound, part)
            bound.append(part)


def _binding_parts(catalogue: Catalogue, graph: PreferenceGraph, rule: Rule, now: datetime) -> list[Bound]:
    """The rule as it binds each tool. One that has expired, or no longer fits the tools, is refused."""
    if expired(rule, now):
        raise InvalidInput(
            f"The rule {title(rule)} would never bind: it expired at {rule.expires:%Y-%m-%d %H:%M} UTC."
        )
    parts = on_tools(catalogue, graph, rule)
    is_for_later_tools = not parts and is_pattern(catalogue, rule.tool)
    reason = None if is_for_later_tools else stale(catalogue, graph, [rule]).get(rule.id)
    if reason:
        raise InvalidInput(f"The rule {title(rule)} no longer fits. {reason}")
    return parts


def spared_defaults(checker: Checker, tool: Tool, rule: Bound) -> Iterator[str]:
    """A warning for each default that breaks a rule's limit, and passes only because it is not ``given``."""

    def is_broken(call: Mapping[str, Any]) -> bool:
        found = checker.violations(tool, [rule], call, {})
        return any(v.id == rule.id and v.outcome is Outcome.VIOLATED for v in found)

    for path, argument in tool.arguments.items() if "given" in rule.expression else ():
        default, name = argument.schema.get("default"), rule.trait or argument.keys[-1]
        is_limited = default is not None and rule.expression.count(name) > 1
        if is_limited and is_broken(tool.nest({path: default})) and not is_broken({}):
            yield (
                f"The rule {title(rule)} lets {tool.name} run with its default {path}={brief(default)}, "
                f"which is not `given`. Write `{name} is None or` to hold the default to it too."
            )


def _refuse_conflict(checker: Checker, tool: Tool, bound: Sequence[Bound], new: Bound) -> None:
    try:
        core = {rule.id: rule for rule in checker.conflict(tool, bound, new)}
    except Undecided as reason:
        raise InvalidInput(
            f"It is unknown whether any call could keep the rule {title(new)}: {reason}."
        ) from None
    if core:
        named = " and ".join(title(rule) + " for everybody" * (rule.user is None) for rule in core.values())
        message = f"No call of {tool.name} that fits its schema could satisfy {named}."
        problem = compiled(new.expression, tool) if new.setting.lenient else None
        if isinstance(problem, str):
            message += f" {problem} Begin the rule with `NAME is None or` to spare tools that lack NAME."
        raise RuleConflict(message, list(core))


def _for_trait(catalogue: Catalogue, graph: PreferenceGraph, rule: Rule, trait: str) -> Rule:
    traits.check_wording(catalogue, graph, rule.expression, trait)
    reason = stale(catalogue, graph, [rule]).get(rule.id)
    if reason:
        raise InvalidInput(f"The rule does not fit the arguments that are linked to {trait}. {reason}")
    slots = (link.slot for link in traits.links_to(graph, trait))
    return replace(rule, slots=tuple((slot.tool, slot.argument) for slot in slots))


def _for_pattern(catalogue: Catalogue, rule: Rule) -> Rule:
    """Bind a rule to its pattern's tools. It must fit one in full, which catches misspellings."""
    tools = [tool for tool in catalogue.values() if covers(catalogue, rule.tool, tool.name)]
    if tools and all(isinstance(compiled(rule.expression, tool), str) for tool in tools):
        typecheck(rule.expression, tools[0])
    slots = []
    for tool in tools:
        tree = compiled(rule.expression, tool, RuleOptions(lenient=True))
        if isinstance(tree, str):
            raise InvalidInput(f"The rule does not fit {tool.name}. {tree}")
        slots += [(tool.name, path) for path in tree.paths if path in tool.arguments]
    return replace(rule, slots=tuple(slots))


def _text(value: object, what: str) -> str:
    if not isinstance(value, str) or not value.strip():
        raise InvalidInput(f"The {what} must be a non-empty string, not {brief(value)}.")
    if len(value) > MAX_LENGTH:
        raise InvalidInput(f"The {what} is longer than the limit of {MAX_LENGTH:,} characters.")
    return value.strip()

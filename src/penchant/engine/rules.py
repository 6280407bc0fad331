"""The life of a rule, as pure functions: making one, what it binds, conflicts, and going stale."""

import keyword
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime
from functools import lru_cache

from penchant.constraints import Checker
from penchant.constraints.conditions import compiled, title
from penchant.constraints.syntax import Mistake, names, parse
from penchant.constraints.tree import literals
from penchant.constraints.typecheck import typecheck
from penchant.constraints.verdict import Undecided
from penchant.errors import InvalidInput, RuleConflict, brief, unknown
from penchant.evidence import Rule, Status, digest
from penchant.evidence.validate import moment
from penchant.models.graph import PreferenceGraph
from penchant.tools import Argument, Catalogue, Tool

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
    reason = None if reason in (None, "") else _text(reason, "reason")
    until = None if expires is None else moment(expires, "expires")
    try:
        id = digest("rule", user, tool, trait, parse(expression).text, until)
        rule = Rule(
            id=id,
            user=user,
            at=at,
            status=status,
            tool=tool,
            expression=expression,
            trait=trait,
            reason=reason,
            expires=until,
        )
        if tool is not None:
            typecheck(expression, catalogue.tool(tool))
        else:
            _check_trait_rule(catalogue, graph, rule)
    except Mistake as mistake:
        raise mistake.located(expression) from None
    return rule


def binding(
    catalogue: Catalogue, graph: PreferenceGraph, rules: Iterable[Rule], tool_name: str, now: datetime
) -> tuple[Rule, ...]:
    """Of some accepted rules, those in force on a tool, with trait rules rewritten onto its arguments."""
    found: list[Rule] = []
    for rule in rules:
        if rule.expires is None or now < rule.expires:
            if rule.trait is not None:
                found += [each for each in _rewritten(catalogue, graph, rule) if each.tool == tool_name]
            elif rule.tool == tool_name:
                found.append(rule)
    return tuple(found)


def admit(
    checker: Checker,
    catalogue: Catalogue,
    graph: PreferenceGraph,
    rules: Sequence[Rule],
    new: Rule,
    now: datetime,
) -> None:
    """Refuse a rule that would leave no way to call some tool, or of which that cannot be ruled out."""
    if reason := stale(catalogue, graph, [new]).get(new.id):
        raise InvalidInput(f"The rule {title(new)} no longer fits. {reason}")
    others = [rule for rule in rules if rule.id != new.id]
    originals = {rule.id: rule for rule in (*others, new)}
    for name in dict.fromkeys(rule.tool for rule in _on_tools(catalogue, graph, new)):
        tool = catalogue.tool(name or "")
        bound = list(binding(catalogue, graph, others, tool.name, now))
        if len({rule.id for rule in bound}) >= MAX_RULES:
            raise InvalidInput(f"{tool.name} already has {MAX_RULES} rules, which is the limit.")
        for part in binding(catalogue, graph, [new], tool.name, now):
            try:
                core = checker.conflict(tool, bound, part)
            except Undecided as reason:
                raise InvalidInput(
                    f"It is unknown whether any call could keep the rule {title(new)}: {reason}."
                ) from None
            if ids := list(dict.fromkeys(rule.id for rule in core)):
                named = " and ".join(
                    title(originals[id]) + " for everybody" * (originals[id].user is None) for id in ids
                )
                raise RuleConflict(f"No call of {tool.name} that fits its schema could satisfy {named}.", ids)
            bound.append(part)


def stale(catalogue: Catalogue, graph: PreferenceGraph, rules: Iterable[Rule]) -> dict[str, str]:
    """Why each rule that no longer fits the tools does not, by id."""
    reasons = {}
    for rule in rules:
        parts = _on_tools(catalogue, graph, rule)
        if not parts:
            reasons[rule.id] = f"No argument is linked to the trait {brief(rule.trait)} any more."
        for part in parts:
            if part.tool not in catalogue:
                reasons[rule.id] = str(unknown("tool", part.tool, catalogue))
            elif isinstance(problem := compiled(part.expression, catalogue[part.tool]), str):
                reasons[rule.id] = problem
    return reasons


def _text(value: object, what: str) -> str:
    if not isinstance(value, str) or not value.strip():
        raise InvalidInput(f"The {what} must be a non-empty string, not {brief(value)}.")
    if len(value) > MAX_LENGTH:
        raise InvalidInput(f"The {what} is longer than the limit of {MAX_LENGTH:,} characters.")
    return value.strip()


def _check_trait_rule(catalogue: Catalogue, graph: PreferenceGraph, rule: Rule) -> None:
    common = [name for name, trait in graph.traits.items() if trait.kind == "value"]
    if rule.trait not in common:
        raise unknown("common-value trait", rule.trait, common)
    assert rule.trait is not None
    variable = Tool(f"a rule on {rule.trait}", "", {"type": "object", "properties": {rule.trait: {}}})
    if rule.trait not in typecheck(rule.expression, variable).paths:
        raise InvalidInput(f"A rule on the trait {rule.trait} must mention {rule.trait}.")
    if reason := stale(catalogue, graph, [rule]).get(rule.id):
        raise InvalidInput(f"The rule does not fit the arguments that are linked to {rule.trait}. {reason}")


def _on_tools(catalogue: Catalogue, graph: PreferenceGraph, rule: Rule) -> Sequence[Rule]:
    return [rule] if rule.trait is None else _rewritten(catalogue, graph, rule)


def _rewritten(catalogue: Catalogue, graph: PreferenceGraph, rule: Rule) -> list[Rule]:
    """A trait rule as one rule for each linked argument."""
    links = [link for link in graph.links_to(rule.trait or "") if link.weight and link.trait.kind == "value"]
    return [_onto(rule, catalogue.argument(link.slot), tuple(link.meanings.items())) for link in links]


@lru_cache(maxsize=4096)
def _onto(rule: Rule, argument: Argument, meanings: tuple[tuple[object, object], ...]) -> Rule:
    domain, value = argument.domain, "element_" if argument.domain.many else _spelled(argument.keys)
    textual = any(isinstance(literal, str) for literal in literals([parse(rule.expression)]))
    if meanings or (textual and domain.type == "string"):
        # With no table too: a tool that lacks a value that the rule names is not a misspelling.
        value = f"means({value}, {[list(pair) for pair in meanings]!r})"
    if domain.type == "string" and _is_counted(rule):
        value = f"number({value})"
    text = rule.expression
    for token in reversed(names(text)):
        if token[0] == rule.trait:
            text = text[: token.start()] + value + text[token.end() :]
    if domain.many:
        text = f"all(({text}) for element_ in {_spelled(argument.keys)})"
    return replace(rule, tool=argument.slot.tool, expression=text)


def _is_counted(rule: Rule) -> bool:
    """Does a trait rule make sense with the trait as a number? Then a string such as ``"4"`` is read as one."""
    variable = Tool("", "", {"type": "object", "properties": {rule.trait: {"type": "number"}}})
    try:
        return bool(typecheck(rule.expression, variable))
    except Mistake:
        return False


def _spelled(keys: Sequence[str]) -> str:
    if all(key.isidentifier() and not keyword.iskeyword(key) for key in keys):
        return ".".join(keys)
    return "arguments" + "".join(f"[{key!r}]" for key in keys)

"""Which tools a rule binds in today's catalogue, and in what form."""

from collections.abc import Iterable
from dataclasses import fields
from datetime import datetime
from fnmatch import fnmatchcase
from typing import Any

from penchant.constraints import Bound, BoundedCache, RuleOptions, tree_of
from penchant.engine.rules.traits import links_to, rewritten
from penchant.errors import brief, unknown
from penchant.evidence import Rule
from penchant.tools import Catalogue, Tool
from penchant.vocabulary import PreferenceGraph

_BOUND = BoundedCache(4096)


def expired(rule: Rule, now: datetime) -> bool:
    return rule.expires is not None and rule.expires <= now


def is_pattern(catalogue: Catalogue, name: str | None) -> bool:
    return name is not None and name not in catalogue and any(sign in name for sign in "*?[")


def covers(catalogue: Catalogue, stated: str | None, name: str) -> bool:
    """Is a tool, under its present name or an old one, among those that a name or a pattern stands for?"""
    present = catalogue.former.get(name, name)
    names = [present, *(old for old, new in catalogue.former.items() if new == present)]
    if stated is not None and is_pattern(catalogue, stated):
        return any(fnmatchcase(name, stated) for name in names)
    return stated in names


def binding(
    catalogue: Catalogue, graph: PreferenceGraph, rules: Iterable[Rule], tool_name: str, now: datetime
) -> tuple[Bound, ...]:
    """Of some accepted rules, those in force on a tool."""
    tool = catalogue.tool(tool_name)
    live = (rule for rule in rules if not expired(rule, now))
    return tuple(part for rule in live for part in _cached_on_tool(catalogue, graph, rule, tool))


def _cached_on_tool(catalogue: Catalogue, graph: PreferenceGraph, rule: Rule, tool: Tool) -> list[Bound]:
    # The entry holds the graph and the catalogue, which keeps their ids from being used again.
    key = rule, tool, id(graph), id(catalogue)
    return _BOUND.get(key, lambda: (_on_tool(catalogue, graph, rule, tool), graph, catalogue))[0]


def on_tools(catalogue: Catalogue, graph: PreferenceGraph, rule: Rule) -> list[Bound]:
    return [part for tool in catalogue.values() for part in _on_tool(catalogue, graph, rule, tool)]


def stale(catalogue: Catalogue, graph: PreferenceGraph, rules: Iterable[Rule]) -> dict[str, str]:
    """Why each rule that no longer fits the tools does not, by id."""
    reasons = {}
    for rule in rules:
        reason = why_orphaned(catalogue, graph, rule)
        if reason:
            reasons[rule.id] = reason
        for part in on_tools(catalogue, graph, rule):
            problem = tree_of(part, catalogue[part.tool or ""])
            if isinstance(problem, str):
                reasons[rule.id] = problem
    return reasons


def why_orphaned(catalogue: Catalogue, graph: PreferenceGraph, rule: Rule) -> str | None:
    """Why a rule binds no tool at all, if it binds none."""
    if rule.tool in catalogue or on_tools(catalogue, graph, rule):
        return None
    if rule.trait is not None:
        return f"No argument is linked to the trait {brief(rule.trait)} any more."
    if is_pattern(catalogue, rule.tool):
        return f"No tool matches {brief(rule.tool)}. The tools are {brief(list(catalogue))}."
    return f"{unknown('tool', rule.tool, catalogue)} If it was renamed, an alias carries the rule over."


def clear_caches() -> None:
    """Forget every bound rule, since it holds a user's words."""
    _BOUND.clear()


def _on_tool(catalogue: Catalogue, graph: PreferenceGraph, rule: Rule, tool: Tool) -> list[Bound]:
    """A rule as it binds one tool: not at all, once, or once for each argument linked to its trait."""

    def bound(**more: Any) -> Bound:
        own: dict[str, Any] = {field.name: getattr(rule, field.name) for field in fields(Rule)}
        own["tool"] = tool.name
        return Bound(**own, covers=rule.tool, **more)

    read = {tool.former.get(path, path) for name, path in rule.slots if covers(catalogue, name, tool.name)}
    if rule.trait is not None:
        links = {
            link.slot.argument: link for link in links_to(graph, rule.trait) if link.slot.tool == tool.name
        }
        if len(links) < len(read):
            gone = min(read - links.keys())
            return [bound(problem=f"Its argument {gone} is gone, or no longer linked to {rule.trait}.")]
        texts = (
            rewritten(rule.expression, link, tool.arguments[path], graph) for path, link in links.items()
        )
        return [bound(rewritten=text) for text in texts]
    if not covers(catalogue, rule.tool, tool.name):
        return []
    missing = read - tool.arguments.keys()
    if missing:
        return [bound(problem=f"Its argument {min(missing)} is gone.")]
    return [bound(setting=RuleOptions(lenient=is_pattern(catalogue, rule.tool)))]

"""An update changes only what was asked: no habit adds to it, and its nulls reach the tool."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from penchant.engine.policy import Policy
from penchant.evidence import Rule
from penchant.tools import Argument, Tool
from penchant.vocabulary import annotation, is_update


def untouched(tool: Tool, call: Mapping[str, Any], policy: Policy) -> frozenset[str]:
    """The paths that habits leave alone in this call. ``Policy.fill`` or a declared role opts one back in."""

    def is_opted_in(argument: Argument) -> bool:
        return (
            bool(policy.treats_as_preference(argument.slot))
            or annotation(argument).get("role") == "preference"
        )

    arguments = tool.all_arguments.values() if is_update(tool, call) else ()
    return frozenset(argument.path for argument in arguments if not is_opted_in(argument))


def cleared(tool: Tool, *calls: Mapping[str, Any]) -> tuple[str, ...]:
    """The paths of the optional arguments that the calls set to null."""
    nulls = dict.fromkeys(path for call in calls for path in _nulls(tool, call, ""))
    return tuple(path for path in nulls if path not in tool.arguments or not tool.arguments[path].required)


def checkable(tool: Tool, paths: Sequence[str], rules: Sequence[Rule]) -> tuple[str, ...]:
    """Without the nulls that would displace a default which a rule was checked against."""

    def displaces(path: str) -> bool:
        inside = (a for a in tool.arguments.values() if f"{a.path}.".startswith(f"{path}."))
        defaulted = [a.keys[-1] for a in inside if a.schema.get("default") is not None]
        return any(rule.trait or name in rule.expression for name in defaulted for rule in rules)

    return tuple(path for path in paths if not displaces(path))


def _nulls(tool: Tool, call: Mapping[str, Any], prefix: str) -> Iterator[str]:
    for name, value in call.items():
        path = prefix + name
        is_branch = any(known.startswith(f"{path}.") for known in tool.arguments)
        if value is None and (is_branch or path in tool.arguments):
            yield path
        elif isinstance(value, Mapping) and is_branch:
            yield from _nulls(tool, value, f"{path}.")

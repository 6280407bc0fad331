"""Warnings about names and values that a tool's schema lacks. Such a call is still taken as it is."""

from collections.abc import Mapping
from typing import Any

from penchant.erasable import erasable_cache
from penchant.errors import InvalidInput, unknown
from penchant.tools import Tool, Value


def warn_of_names(tool: Tool, flat: Mapping[str, Any]) -> None:
    for path in flat:
        if path not in tool.all_arguments and flat[path] != {}:
            _unknown_name(tool, path[:200])


def warn_of_call(tool: Tool, call: Mapping[str, Any]) -> None:
    """For a call that is recorded, where no check will report a value that is not among the choices."""
    warn_of_names(tool, flat := tool.flatten(call))
    for path, value in flat.items():
        if path in tool.arguments and (domain := tool.arguments[path].domain).values is not None:
            for element in value if isinstance(value, list) else (value,):
                if isinstance(element, Value) and domain.canonical(element) is None:
                    _unknown_value(tool, path, element[:200] if isinstance(element, str) else element)


@erasable_cache(4096)  # So each is reported once.
def _unknown_name(tool: Tool, path: str) -> None:
    invited = tool.schema.get("additionalProperties") or tool.schema.get("patternProperties")
    if tool.arguments and not invited:
        _warn(unknown(f"argument of {tool.name}:", path, tool.arguments))


@erasable_cache(4096)
def _unknown_value(tool: Tool, path: str, value: Value) -> None:
    _warn(unknown(f"value of {tool.name}.{path}:", value, tool.arguments[path].domain.values or ()))


def _warn(problem: InvalidInput) -> None:
    import logging

    logging.getLogger("penchant").warning("%s", problem)

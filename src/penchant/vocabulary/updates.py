"""Which calls change something that exists. To them, an argument that is left out means "leave it"."""

from collections.abc import Mapping
from functools import cache
from typing import Any
from weakref import WeakKeyDictionary

from penchant.tools import Tool
from penchant.vocabulary.text import Entry, read, words

_NAMED: WeakKeyDictionary[Tool, bool] = WeakKeyDictionary()
_OPERATIONS = ("method", "action", "operation", "op", "command")


def is_update(tool: Tool, call: Mapping[str, Any]) -> bool:
    """Told by the tool's name, by the verb that opens its description, or by the call's own operation."""
    if (named := _NAMED.get(tool)) is None:
        named = _NAMED[tool] = _is_named(tool)
    operations = (call[name] for name in _OPERATIONS if isinstance(call.get(name), str))
    return named or any(_lists().has("updates", words(operation[:40])[:1]) for operation in operations)


def _is_named(tool: Tool) -> bool:
    """``get_updates`` and ``list_changes`` only read."""
    name = words(tool.name)
    verb = next(
        (word for word in name if _lists().has("updates", [word]) or _lists().has("readers", [word])), ""
    )
    return _lists().has("updates", [verb] if verb else words(tool.description[:40])[:1])


@cache
def _lists() -> Entry:
    return Entry(read("roles"))

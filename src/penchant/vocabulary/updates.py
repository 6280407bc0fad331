"""Which calls change something that exists. To them, an argument that is left out means "leave it"."""

from collections.abc import Mapping
from typing import Any
from weakref import WeakKeyDictionary

from penchant.tools import Tool
from penchant.vocabulary.text import word_lists, words

_NAMED: WeakKeyDictionary[Tool, bool] = WeakKeyDictionary()
_OPERATIONS = ("method", "action", "operation", "op", "command")


def is_update(tool: Tool, call: Mapping[str, Any]) -> bool:
    """Does the call change something, by its tool's name or opening verb, or by its own operation?"""
    named = _NAMED.get(tool)
    if named is None:
        named = _NAMED[tool] = _is_named(tool) or _sets_by_id(tool)
    operations = (call[name] for name in _OPERATIONS if isinstance(call.get(name), str))
    verbs = (verb for operation in operations for verb in words(operation[:40])[:1])
    return named or word_lists("roles").has("updates", verbs)


def _is_named(tool: Tool) -> bool:
    """Is the first known verb of the name, or else of the description, an update? Not in ``get_updates``."""
    lists = word_lists("roles")
    verbs = [word for word in words(tool.name) if word in lists["updates"] or word in lists["readers"]]
    return lists.has("updates", (verbs or words(tool.description[:40]))[:1])


def _sets_by_id(tool: Tool) -> bool:
    """Does it set something that it is given the id of, as ``set_order_options(order_id)`` does?"""
    name = words(tool.name)
    ids = (words(path)[-2:] for path in tool.arguments)
    is_setter = word_lists("roles").has("setters", name)
    return is_setter and any(len(parts) == 2 and parts[1] == "id" and parts[0] in name for parts in ids)

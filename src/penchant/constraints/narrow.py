"""The schema of the arguments that are still open, narrowed to what the rules leave of them."""

from collections.abc import Iterable
from copy import deepcopy
from typing import Any

from penchant.constraints.partial import Partial
from penchant.constraints.tree import Ref, apply
from penchant.constraints.verdict import Undecided
from penchant.tools.schema import simplify

MAX_NESTING = 5


def narrowed(partial: Partial, paths: Iterable[str]) -> dict[str, Any]:
    """A flat object with one property for each path that can still be given, and no references."""
    room, layout = partial.room(), partial.layout
    properties = {}
    for path in paths:
        view = _inlined(layout.leaves[path].argument.schema, layout.validator.schema)
        domain = layout.leaves[path].argument.domain
        nodes = next((part.nodes for part in partial.components if path in part.paths), None)
        try:
            if nodes and not partial.search.completable([*nodes, apply("given", Ref(path))], partial.scope):
                continue
            if nodes and domain.values is None and domain.type in ("integer", "number") and not domain.many:
                for word, sign in (("minimum", -1), ("maximum", 1)):
                    if (bound := partial.search.extreme(nodes, partial.scope, path, sign)) is not None:
                        view[word] = bound
                        view.pop("exclusive" + word.capitalize(), None)
        except Undecided:
            pass  # The schema stays as wide as it was; the filled call is checked in any case.
        if path in room.allowed and domain.many:
            view |= (
                {"items": {**view.get("items", {}), "enum": list(room.allowed[path])}}
                if room.allowed[path]
                else {"maxItems": 0}
            )
        elif path in room.allowed:
            view["enum"] = list(room.allowed[path])
        elif path in room.forced and not layout.leaves[path].limit:
            view["enum"] = [room.forced[path]]
        if nodes:
            view.pop("default", None)
        properties[path] = view
    required = [path for path in properties if path in room.needed]
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


def _inlined(view: Any, root: Any, depth: int = 0) -> dict[str, Any]:
    view = simplify(view, root) if depth < MAX_NESTING else {}
    inner = ("properties", "items", "additionalProperties")
    result = {
        word: deepcopy(setting)
        for word, setting in view.items()
        if word not in inner and "$ref" not in repr(setting)
    }
    if "properties" in view:
        result["properties"] = {
            name: _inlined(part, root, depth + 1) for name, part in view["properties"].items()
        }
    for word in inner[1:]:
        if word in view:
            result[word] = (
                view[word] if isinstance(view[word], bool) else _inlined(view[word], root, depth + 1)
            )
    return result

"""The schema of the arguments that are still open, narrowed to what the rules leave of them."""

from collections.abc import Iterable
from contextlib import suppress
from copy import deepcopy
from typing import Any

from penchant.constraints.layout import Leaf
from penchant.constraints.partial import Partial
from penchant.constraints.tree import Node, Ref, apply
from penchant.constraints.verdict import FeasibleSet, Undecided
from penchant.tools import simplify

MAX_NESTING = 5


def narrowed(partial: Partial, paths: Iterable[str]) -> dict[str, Any]:
    """A flat object with one property for each path that can still be given, and no references."""
    feasible, layout = partial.feasible_set(), partial.layout
    properties = {}
    for path in paths:
        leaf = layout.leaves[path]
        view = _inlined(leaf.argument.schema, layout.validator.schema)
        nodes = next((part.nodes for part in partial.components if path in part.paths), None)
        if nodes:
            view.pop("default", None)
            # If the solver cannot tell, the schema stays as it was. The filled call is checked anyway.
            with suppress(Undecided):
                if not partial.search.completable([*nodes, apply("given", Ref(path))], partial.scope):
                    continue
                _tighten_bounds(view, partial, nodes, leaf)
        properties[path] = view | _remaining_values(view, feasible, leaf)
    required = [path for path in properties if path in feasible.needed]
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


def _tighten_bounds(view: dict[str, Any], partial: Partial, nodes: list[Node], leaf: Leaf) -> None:
    """Write into ``view`` the least and the greatest value that an open number can still take."""
    domain = leaf.argument.domain
    if domain.is_closed or domain.many or not domain.is_numeric:
        return
    for word, sign in (("minimum", -1), ("maximum", 1)):
        bound = partial.search.extreme(nodes, partial.scope, leaf.argument.path, sign)
        if bound is not None:
            view[word] = bound
            view.pop("exclusive" + word.capitalize(), None)


def _remaining_values(view: dict[str, Any], feasible: FeasibleSet, leaf: Leaf) -> dict[str, Any]:
    """The keywords that list the values which remain, if the conditions rule any out."""
    path = leaf.argument.path
    if path not in feasible.allowed:
        return {"enum": [feasible.forced[path]]} if path in feasible.forced and not leaf.limit else {}
    values = list(feasible.allowed[path])
    if not leaf.argument.domain.many:
        return {"enum": values}
    return {"items": {**view.get("items", {}), "enum": values}} if values else {"maxItems": 0}


def _inlined(view: Any, root: Any, depth: int = 0) -> dict[str, Any]:
    """A copy of a schema with its references written out, down to ``MAX_NESTING``."""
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

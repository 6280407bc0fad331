"""A one-level view of a JSON Schema, with references and combinators folded away."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import unquote

_MAX_DEPTH = 8


def resolve(reference: str, root: Mapping[str, Any]) -> Any:
    """The target of a local ``$ref`` such as ``#/$defs/Seat``, or ``None``. Nothing is ever fetched."""
    if reference != "#" and not reference.startswith("#/"):
        return None
    node: Any = root
    for part in unquote(reference).split("/")[1:]:
        part = part.replace("~1", "/").replace("~0", "~")
        if isinstance(node, list) and part.isdigit() and int(part) < len(node):
            node = node[int(part)]
        elif isinstance(node, Mapping) and part in node:
            node = node[part]
        else:
            return None
    return node


def simplify(node: Any, root: Mapping[str, Any], depth: int = 0) -> dict[str, Any]:
    """What the preference model needs of a schema: one ``type``, an ``enum``, ``items``, ``properties``.

    ``null`` is dropped, since it means "unspecified". The view may allow more than the schema does, so
    calls are validated against the whole schema, never against this.
    """
    if not isinstance(node, Mapping) or depth > _MAX_DEPTH:
        return {}
    view = {key: value for key, value in node.items() if key not in ("$ref", "allOf", "anyOf", "oneOf")}
    if "const" in view:
        view["enum"] = [view.pop("const")]
    if isinstance(kinds := view.get("type"), list):
        _set_type(view, set(kinds))
    if "items" in view:
        view["items"] = simplify(view["items"], root, depth + 2)
    parts = [resolve(node["$ref"], root)] if isinstance(node.get("$ref"), str) else []
    for part in [*parts, *node.get("allOf", ())]:
        view = _both(view, simplify(part, root, depth + 1))
    for keyword in ("anyOf", "oneOf"):
        branches = [simplify(branch, root, depth + 1) for branch in node.get(keyword, ())]
        if branches := [b for b in branches if b.get("type") != "null" and b.get("enum") != [None]]:
            view = _both(view, _either(branches))
    if "properties" in view:
        view.setdefault("type", "object")
    return view


def _set_type(view: dict[str, Any], kinds: set[Any]) -> None:
    kinds = kinds - {"null"} or {"null"}
    if kinds == {"integer", "number"}:
        kinds = {"number"}
    view.pop("type", None)
    if len(kinds) == 1 and None not in kinds:
        view["type"] = kinds.pop()


def _both(first: dict[str, Any], second: dict[str, Any]) -> dict[str, Any]:
    view = {**second, **first}
    if "properties" in first and "properties" in second:
        added = {name: part for name, part in second["properties"].items() if name not in first["properties"]}
        view["properties"] = {**first["properties"], **added}
    if "required" in first and "required" in second:
        view["required"] = [*first["required"], *second["required"]]
    if "enum" in first and "enum" in second:
        view["enum"] = [value for value in first["enum"] if value in second["enum"]]
    return view


def _either(branches: list[dict[str, Any]]) -> dict[str, Any]:
    if len(branches) == 1:
        return branches[0]
    view: dict[str, Any] = {}
    _set_type(view, {branch.get("type") for branch in branches})
    if all("enum" in branch for branch in branches):
        view["enum"] = [value for branch in branches for value in branch["enum"]]
    if all("properties" in branch for branch in branches):
        names = dict.fromkeys(name for branch in branches for name in branch["properties"])
        view["properties"] = {
            name: {"anyOf": [b["properties"][name] for b in branches if name in b["properties"]]}
            for name in names
        }
    return view

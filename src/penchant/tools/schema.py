"""A one-level view of a JSON Schema, with references and combinators folded away."""

from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import unquote

_MAX_DEPTH = 16
_LOWER = ("minimum", "exclusiveMinimum")
_UPPER = ("maximum", "exclusiveMaximum")

View = dict[str, Any]
Memo = dict[tuple[int, int], tuple[object, View]]


class _Sometimes(dict[str, Any]):
    """The forms of a property that only some branches mention. They describe it, but cannot narrow it."""


def resolve(reference: str, root: Mapping[str, Any]) -> Any:
    """The target of a local ``$ref`` such as ``#/$defs/Seat``, or ``None``. Nothing is ever fetched."""
    if reference != "#" and not reference.startswith("#/"):
        return None
    node: Any = root
    for part in unquote(reference).split("/")[1:]:
        part = part.replace("~1", "/").replace("~0", "~")
        if isinstance(node, list) and part.isdecimal() and len(part) < 10 and int(part) < len(node):
            node = node[int(part)]
        elif isinstance(node, Mapping) and part in node:
            node = node[part]
        else:
            return None
    return node


def simplify(node: Any, root: Mapping[str, Any], depth: int = 0, memo: Memo | None = None) -> View:
    """What the preference model needs of a schema: one ``type``, an ``enum``, ``items``, ``properties``.

    ``null`` is dropped, since it means "unspecified". The view may allow more than the schema does, so
    calls are validated against the whole schema, never against this. Views that share a ``memo`` share
    their parts, which keeps references from multiplying the work.
    """
    if not isinstance(node, Mapping) or depth > _MAX_DEPTH:
        return {}
    memo = {} if memo is None else memo
    if (id(node), depth) not in memo:
        view = _view(node, root, lambda part, step=1: simplify(part, root, depth + step, memo))
        memo[id(node), depth] = node, view  # Holding the node keeps its id from being used again.
    return memo[id(node), depth][1]


def _view(node: Mapping[str, Any], root: Mapping[str, Any], inner: Callable[..., View]) -> View:
    view = {key: value for key, value in node.items() if key not in ("$ref", "allOf", "anyOf", "oneOf")}
    if "const" in view:
        view["enum"] = [view.pop("const")]
    if isinstance(kinds := view.get("type"), list):
        _set_type(view, set(kinds))
    if "items" in view:
        view["items"] = inner(view["items"], 4)
    parts = [resolve(node["$ref"], root)] if isinstance(node.get("$ref"), str) else []
    for part in [*parts, *node.get("allOf", ())]:
        view = _both(view, inner(part))
    for keyword in ("anyOf", "oneOf"):
        branches = [inner(branch) for branch in node.get(keyword, ()) if branch is not False]
        if branches := [b for b in branches if b.get("type") != "null" and b.get("enum") != [None]]:
            view = _both(view, _either(branches))
    if "if" in node or "dependentSchemas" in node:
        cases = [node.get("then"), node.get("else"), *node.get("dependentSchemas", {}).values()]
        if conditional := _properties([{}, *map(inner, cases)]):
            view = _both(view, {"properties": conditional})
    if "properties" in view:
        view.setdefault("type", "object")
    return view


def _set_type(view: View, kinds: set[Any]) -> None:
    kinds = kinds - {"null"} or {"null"}
    if kinds == {"integer", "number"}:
        kinds = {"number"}
    view.pop("type", None)
    if len(kinds) == 1 and None not in kinds:
        view["type"] = kinds.pop()


def _both(first: View, second: View) -> View:
    view = {**second, **first}
    for keyword in first.keys() & second.keys():
        one, other = first[keyword], second[keyword]
        if keyword == "properties":
            shared = {name: _both_forms(one[name], other[name]) for name in one.keys() & other.keys()}
            view[keyword] = {**one, **other, **shared}
        elif keyword == "items":
            view[keyword] = _both(one, other)
        elif keyword == "required":
            view[keyword] = list(dict.fromkeys([*one, *other]))
        elif keyword == "enum":
            allowed = set(map(_identity, other))
            view[keyword] = [value for value in one if _identity(value) in allowed]
        elif keyword in _LOWER + _UPPER:
            view[keyword] = (max if keyword in _LOWER else min)(one, other)
        elif keyword == "type" and other == "integer":
            view[keyword] = other
    return view


def _both_forms(one: Any, other: Any) -> Any:
    match [form for form in (one, other) if not isinstance(form, _Sometimes)]:
        case []:
            return _Sometimes(anyOf=[one, other])
        case [certain]:
            return certain
    return {"allOf": [one, other]}


def _either(branches: list[View]) -> View:
    if len(branches) == 1:
        return branches[0]
    view: View = {}
    _set_type(view, {branch.get("type") for branch in branches})
    enums = [b.get("enum", [False, True] if b.get("type") == "boolean" else None) for b in branches]
    if None not in enums:
        view["enum"] = list({_identity(value): value for enum in enums for value in enum or ()}.values())
    if all(branch.get("type", "object") == "object" for branch in branches):
        if properties := _properties(branches):
            view["properties"] = properties
        needs = [branch.get("required", ()) for branch in branches]
        if always := [name for name in needs[0] if all(name in names for names in needs)]:
            view["required"] = always
    return view


def _properties(branches: list[View]) -> dict[str, Any]:
    """Each property that any of the branches has, as the union of its forms."""
    forms: dict[str, list[Any]] = {}
    for branch in branches:
        for name, form in branch.get("properties", {}).items():
            forms.setdefault(name, []).append(form)
    return {name: _union(found, len(branches)) for name, found in forms.items()}


def _union(forms: list[Any], branches: int) -> View:
    always = len(forms) == branches and not any(isinstance(form, _Sometimes) for form in forms)
    return {"anyOf": forms} if always else _Sometimes(anyOf=forms)


def _identity(value: object) -> object:
    """Equal for the same JSON value: 1 is 1.0, but not ``true``."""
    return repr(value) if isinstance(value, list | dict) else (isinstance(value, bool), value)

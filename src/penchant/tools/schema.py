"""A one-level view of a JSON Schema, with references and combinators folded away."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

_MAX_DEPTH = 16

View = dict[str, Any]
Memo = dict[tuple[int, int], tuple[object, View]]


class _Sometimes(dict[str, Any]):
    """The forms of a property that only some branches mention. They describe it, but cannot narrow it."""


def resolve(reference: str, root: Mapping[str, Any]) -> Any:
    """Find the target of a local ``$ref`` such as ``#/$defs/Seat``, or ``None``. Nothing is fetched."""
    from referencing import Registry, Resource
    from referencing.exceptions import Unresolvable

    if reference != "#" and not reference.startswith("#/"):
        return None
    try:
        return Registry().resolver_with_root(Resource.opaque(root)).lookup(reference).contents
    except (Unresolvable, TypeError, ValueError):  # The last two: a step into a number, or a list by name.
        return None


def simplify(node: Any, root: Mapping[str, Any], depth: int = 0, memo: Memo | None = None) -> View:
    """Reduce a schema to what the model needs: one ``type``, an ``enum``, ``items``, ``properties``.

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
    if isinstance(view.get("type"), list):
        _set_type(view, set(view["type"]))
    if "items" in view:
        view["items"] = inner(view["items"], 4)
    for part in _conjuncts(node, root, inner):
        view = _both(view, part)
    if "properties" in view:
        view.setdefault("type", "object")
    return view


def _conjuncts(
    node: Mapping[str, Any], root: Mapping[str, Any], inner: Callable[..., View]
) -> Iterator[View]:
    """Yield a view of each reference, combinator and condition. A value must meet all of them."""
    if isinstance(node.get("$ref"), str):
        yield inner(resolve(node["$ref"], root))
    yield from map(inner, node.get("allOf", ()))
    for keyword in ("anyOf", "oneOf"):
        branches = _without_null(inner(branch) for branch in node.get(keyword, ()) if branch is not False)
        if branches:
            yield _either(branches)
    if "if" in node or "dependentSchemas" in node:
        cases = [node.get("then"), node.get("else"), *node.get("dependentSchemas", {}).values()]
        conditional = _properties([{}, *map(inner, cases)])
        if conditional:
            yield {"properties": conditional}


def _without_null(branches: Iterable[View]) -> list[View]:
    return [branch for branch in branches if branch.get("type") != "null" and branch.get("enum") != [None]]


def _set_type(view: View, kinds: set[Any]) -> None:
    kinds = kinds - {"null"} or {"null"}
    if kinds == {"integer", "number"}:
        kinds = {"number"}
    view.pop("type", None)
    if len(kinds) == 1 and None not in kinds:
        view["type"] = kinds.pop()


def _both(first: View, second: View) -> View:
    """Merge two views that a value must both meet."""
    shared = {key: _both_keywords(key, first[key], second[key]) for key in first.keys() & second.keys()}
    return {**second, **first, **shared}


def _both_keywords(keyword: str, one: Any, other: Any) -> Any:
    match keyword:
        case "properties":
            shared = {name: _both_forms(one[name], other[name]) for name in one.keys() & other.keys()}
            return {**one, **other, **shared}
        case "items":
            return _both(one, other)
        case "required":
            return list(dict.fromkeys([*one, *other]))
        case "enum":
            allowed = set(map(_identity, other))
            return [value for value in one if _identity(value) in allowed]
        case "minimum" | "exclusiveMinimum":
            return max(one, other)
        case "maximum" | "exclusiveMaximum":
            return min(one, other)
        case "type" if other == "integer":
            return other
    return one


def _both_forms(one: Any, other: Any) -> Any:
    match [form for form in (one, other) if not isinstance(form, _Sometimes)]:
        case []:
            return _Sometimes(anyOf=[one, other])
        case [certain]:
            return certain
    return {"allOf": [one, other]}


def _either(branches: list[View]) -> View:
    """Merge views of which a value must meet one."""
    if len(branches) == 1:
        return branches[0]
    view: View = {}
    _set_type(view, {branch.get("type") for branch in branches})
    enums = [b.get("enum", [False, True] if b.get("type") == "boolean" else None) for b in branches]
    if None not in enums:
        view["enum"] = list({_identity(value): value for enum in enums for value in enum or ()}.values())
    if all(branch.get("type", "object") == "object" for branch in branches):
        view |= _either_object(branches)
    return view


def _either_object(branches: list[View]) -> View:
    """Keep the properties of any branch, and require those that all of them do."""
    needs = [branch.get("required", ()) for branch in branches]
    always = [name for name in needs[0] if all(name in names for names in needs)]
    view = {"properties": _properties(branches), "required": always}
    return {keyword: value for keyword, value in view.items() if value}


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

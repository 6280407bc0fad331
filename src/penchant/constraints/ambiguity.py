"""The values of a whole call that its tool may read differently than a rule does."""

from collections.abc import Iterator, Mapping
from typing import Any

from penchant.constraints.operators import OPEN
from penchant.tools import decoded, loose, simplify

View = Mapping[str, Any]


def mask_ambiguous(value: Any, view: View, root: View, in_array: bool = False) -> Any:
    """A copy with ``OPEN`` for each ambiguous value. Only a rule that does not need it stays true.

    ``view`` is the value's simplified schema. A value is ambiguous if it is JSON text that a server may
    decode, if an unlisted field may be another name for it, or if it is a null in place of a default.
    """
    if isinstance(value, str):
        return OPEN if "type" not in view and isinstance(decoded(value), list | dict) else value
    if isinstance(value, list):
        return [mask_ambiguous(element, view.get("items") or {}, root, True) for element in value]
    return _mask_fields(value, view, root, in_array) if isinstance(value, dict) else value


def _mask_fields(value: dict[str, Any], view: View, root: View, in_array: bool) -> dict[str, Any]:
    views = {name: simplify(schema, root) for name, schema in view.get("properties", {}).items()}
    other = simplify(view.get("additionalProperties"), root)
    fields = {
        name: mask_ambiguous(item, views.get(name, other), root, in_array) for name, item in value.items()
    }
    for name in _ambiguous_fields(value, view, views, in_array):
        fields[name] = _open(views[name], root)
    return fields


def _ambiguous_fields(
    value: dict[str, Any], view: View, views: Mapping[str, View], in_array: bool
) -> Iterator[str]:
    """The listed fields for which an unlisted one may stand, or whose null may displace a default."""
    unlisted = {loose(name) for name in value if name not in views}  # Some servers ignore case and spacing.
    has_stray_field = bool(unlisted) and not view.keys() & {"additionalProperties", "patternProperties"}
    for name, field in views.items():
        # Outside arrays, the gate removes such a null before the tool sees it.
        is_displaced = in_array and name in value and field.get("default") is not None
        if loose(name) in unlisted or (value.get(name) is None and (has_stray_field or is_displaced)):
            yield name


def _open(view: View, root: View, depth: int = 0) -> Any:
    """``OPEN``, for each field too, since a nested argument is read by its own path."""
    if not view.get("properties") or depth > 4:
        return OPEN
    return {name: _open(simplify(part, root), root, depth + 1) for name, part in view["properties"].items()}

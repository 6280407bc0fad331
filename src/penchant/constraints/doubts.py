"""The values of a whole call that its tool may read differently than a rule does."""

import re
from collections.abc import Mapping
from typing import Any

from penchant.constraints.operators import OPEN
from penchant.tools.schema import simplify
from penchant.tools.values import decoded


def blurred(value: Any, view: Mapping[str, Any], root: Mapping[str, Any], in_array: bool = False) -> Any:
    """A copy with ``OPEN`` for each doubtful value, so that only a rule which does not need it is true.

    ``view`` is the value's simplified schema. A value is doubtful if it is JSON text that a server may
    decode, if an unlisted field may be another name for it, or if it is a null in place of a default.
    """
    if isinstance(value, str):
        return OPEN if "type" not in view and isinstance(decoded(value), list | dict) else value
    if isinstance(value, list):
        return [blurred(element, view.get("items") or {}, root, True) for element in value]
    if not isinstance(value, dict):
        return value
    views = {name: simplify(schema, root) for name, schema in view.get("properties", {}).items()}
    other = simplify(view.get("additionalProperties"), root)
    fields = {name: blurred(item, views.get(name, other), root, in_array) for name, item in value.items()}
    unlisted = {_letters(name) for name in value if name not in views}
    is_uninvited = bool(unlisted) and not view.keys() & {"additionalProperties", "patternProperties"}
    for name, field in views.items():
        # Outside arrays, the gate removes such a null before the tool sees it.
        is_displaced = in_array and name in value and field.get("default") is not None
        if _letters(name) in unlisted or (value.get(name) is None and (is_uninvited or is_displaced)):
            fields[name] = _open(field, root)
    return fields


def _open(view: Mapping[str, Any], root: Mapping[str, Any], depth: int = 0) -> Any:
    """``OPEN``, for each field too, since a nested argument is read by its own path."""
    if not view.get("properties") or depth > 4:
        return OPEN
    return {name: _open(simplify(part, root), root, depth + 1) for name, part in view["properties"].items()}


def _letters(name: str) -> str:
    """Servers variously ignore case, underscores and hyphens in a name."""
    return re.sub(r"[_\-\s]", "", name).casefold()

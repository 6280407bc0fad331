"""Other ways of writing a schema (Python's type names, Gemini, OpenAPI, old drafts) as JSON Schema 2020-12.

Each function rewrites one level of a schema, in place, and leaves anything malformed for ``normalise``.
"""

from collections.abc import Mapping
from typing import Any

from penchant.tools.values import as_number

TYPES = {
    **{name: name for name in ("object", "array", "string", "number", "integer", "boolean", "null")},
    "dict": "object",
    "list": "array",
    "tuple": "array",
    "str": "string",
    "float": "number",
    "int": "integer",
    "bool": "boolean",
    "none": "null",
}
ANY = ("any", "type_unspecified")

_GEMINI = {
    "any_of": "anyOf",
    "additional_properties": "additionalProperties",
    **{f"{end}_{of.lower()}": end + of for end in ("min", "max") for of in ("Items", "Length", "Properties")},
}


def modernise(node: dict[str, Any]) -> None:
    """Rewrite every keyword of another dialect but ``type``, which is already standard."""
    node.pop("$schema", None)
    for name in _GEMINI.keys() & node.keys():
        node[_GEMINI[name]] = node.pop(name)
    if isinstance(node.get("items"), list):
        _rename_tuple_items(node)
    _merge_exclusive_flags(node)
    if isinstance(node.get("dependencies"), Mapping):
        _split_dependencies(node)
    if isinstance(node.get("required"), bool):
        del node["required"]  # Its parent has read it.
    if isinstance(node.get("properties"), Mapping):
        _lift_required(node)
    if isinstance(node.get("enum"), list) and node["enum"]:
        _mend_enum(node)
    if node.pop("nullable", None) is True:
        _allow_null(node)


def _rename_tuple_items(node: dict[str, Any]) -> None:
    node["prefixItems"] = node.pop("items")
    if "additionalItems" in node:
        node["items"] = node.pop("additionalItems")


def _merge_exclusive_flags(node: dict[str, Any]) -> None:
    """Turn ``minimum: 0, exclusiveMinimum: true`` into ``exclusiveMinimum: 0``."""
    for flag, bound in (("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")):
        if isinstance(node.get(flag), bool) and node.pop(flag) and bound in node:
            node[flag] = node.pop(bound)


def _split_dependencies(node: dict[str, Any]) -> None:
    for name, needs in node.pop("dependencies").items():
        keyword = "dependentRequired" if isinstance(needs, list) else "dependentSchemas"
        known = node.get(keyword, {})
        if isinstance(known, Mapping):
            node[keyword] = {**known, name: needs}


def _lift_required(node: dict[str, Any]) -> None:
    """List the properties that say ``required: true`` in their parent's ``required``."""
    marked = [n for n, p in node["properties"].items() if isinstance(p, dict) and p.get("required") is True]
    listed = node.get("required", [])
    if marked and isinstance(listed, list):
        node["required"] = [*listed, *marked]


def _mend_enum(node: dict[str, Any]) -> None:
    """Mend two common ways of writing an enum that, read strictly, no value could meet."""
    kind, values = node.get("type"), node["enum"]
    if kind in ("integer", "number") and all(isinstance(value, str) for value in values):
        numbers = [as_number(value) for value in values]
        if None not in numbers:
            node["enum"] = numbers  # Gemini's enums hold only strings.
    elif kind == "array" and all(isinstance(value, str | int | float) for value in values):
        items = node.get("items", {})
        node["items"] = {"enum": node.pop("enum"), **items} if isinstance(items, Mapping) else items


def _allow_null(node: dict[str, Any]) -> None:
    narrowing = {key: node.pop(key) for key in ("$ref", "allOf", "anyOf", "oneOf", "const") if key in node}
    if narrowing:
        node["anyOf"] = [narrowing, {"type": "null"}]
    kind = node.get("type")
    if kind:
        node["type"] = list(dict.fromkeys([*([kind] if isinstance(kind, str) else kind), "null"]))
    if isinstance(node.get("enum"), list) and None not in node["enum"]:
        node["enum"] = [*node["enum"], None]

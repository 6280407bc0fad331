"""A reply's schema in the part of JSON Schema that providers have in common.

What is left out only narrows a value, and the caller checks the reply against the whole schema anyway.
"""

from collections.abc import Iterator, Mapping
from typing import Any

from penchant.llm_adapters.protocol import Schema

_NAMED = ("properties", "$defs")
_LISTED = ("anyOf", "allOf", "prefixItems")
_KEPT = {
    *("type", "enum", "const", "required", "$ref", "title", "description", "pattern", "multipleOf"),
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"),
    *("minLength", "maxLength", "minItems", "maxItems"),
}
_FORMATS = ("date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid")
_TYPES = {str: "string", bool: "boolean", int: "integer", float: "number"}


def portable(schema: Any) -> Any:
    """A copy without the keywords that a provider would refuse, such as ``uniqueItems`` and ``oneOf``."""
    if not isinstance(schema, Mapping):
        return schema
    kept: dict[str, Any] = {}
    for keyword, part in schema.items():
        if keyword in _NAMED:
            kept[keyword] = {name: portable(child) for name, child in part.items()}
        elif keyword in _LISTED or (keyword == "oneOf" and "anyOf" not in schema):
            kept[keyword.replace("oneOf", "anyOf")] = [portable(child) for child in part]
        elif keyword in ("items", "additionalProperties"):
            kept[keyword] = portable(part)
        elif keyword in _KEPT or (keyword == "format" and part in _FORMATS):
            kept[keyword] = part
    return _with_type(kept)


def _with_type(schema: dict[str, Any]) -> dict[str, Any]:
    """Name the type of an enum whose values have only one."""
    kinds = {_TYPES.get(type(value)) for value in schema.get("enum", ())}
    is_plain = "type" not in schema and len(kinds) == 1 and None not in kinds
    return {"type": kinds.pop(), **schema} if is_plain else schema


def is_strict(schema: Schema) -> bool:
    """Does OpenAI's strict mode take it? Every value needs a type, and every object all its properties."""
    return all(map(_is_closed, _parts(schema)))


def _is_closed(schema: Any) -> bool:
    if not isinstance(schema, Mapping) or "allOf" in schema or "prefixItems" in schema:
        return False
    kind = schema.get("type", ())
    if "object" in kind:
        is_complete = set(schema.get("properties", ())) == set(schema.get("required", ()))
        return is_complete and schema.get("additionalProperties") is False
    return "items" in schema if "array" in kind else bool(kind or "anyOf" in schema or "$ref" in schema)


def _parts(schema: Any) -> Iterator[Any]:
    """The schema and every schema inside it."""
    yield schema
    if isinstance(schema, Mapping):
        named = [child for keyword in _NAMED for child in schema.get(keyword, {}).values()]
        for child in (*named, *schema.get("anyOf", ()), *([schema["items"]] if "items" in schema else ())):
            yield from _parts(child)

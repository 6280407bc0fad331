"""Checking a tool's schema and copying it as standard JSON Schema 2020-12.

Validating against the meta-schema with jsonschema takes milliseconds a tool, and cannot translate dialects.
"""

import math
import re
import warnings
from collections.abc import Callable, Mapping
from enum import Enum
from typing import Any

from penchant.errors import InvalidInput, brief
from penchant.tools import dialects
from penchant.tools.patterns import check_syntax
from penchant.tools.references import MANY, NAMED, ONE, check_expansion
from penchant.tools.schema import resolve

MAX_VALUES = 50_000  # In one tool's schema.
MAX_CHARACTERS = 2_000_000
MAX_DEPTH = 64  # Levels of JSON, so about 30 of nested objects.
MAX_PATTERN = 5000

Place = tuple[str | int, ...]

_COUNTS = [end + of for end in ("min", "max") for of in ("Items", "Length", "Properties", "Contains")]
_TEXTS = ["description", "title", "format", "$id", "$anchor", "$dynamicAnchor", "$dynamicRef", "$comment"]


def normalise(schema: object, tool: str) -> dict[str, Any]:
    """Make a private, standard copy of ``schema``. A fault is ``InvalidInput`` that names its place."""
    normaliser = _Normaliser(tool)
    root = normaliser.schema(schema, ())
    if isinstance(root, bool):
        return {} if root else {"not": {}}
    if "object" not in root.get("type", "object"):
        raise normaliser.fault(("type",), "'object', since arguments have names", root["type"])
    if normaliser.references:
        normaliser.follow_references(root)
        check_expansion(root, tool)
    return root


class _Normaliser:
    """Copies one schema. It has a method for each kind of value that a keyword can take."""

    def __init__(self, tool: str) -> None:
        self.tool = tool
        self.values = self.characters = 0
        self.references: list[tuple[str, Place]] = []
        self.schemas: dict[int, object] = {}
        self.rebased = False  # Does an inner $id change what references mean?

    def fault(self, place: Place, expected: str, found: object) -> InvalidInput:
        where = brief(".".join(map(str, place)), 200) if place else "the schema"
        shown = brief(found) if isinstance(found, str | int | float | None) else f"a {type(found).__name__}"
        return InvalidInput(f"Tool {self.tool!r}: {where} must be {expected}, not {shown}.")

    def count(self, value: object, place: Place) -> None:
        self.values += 1
        self.characters += len(value) if isinstance(value, str) else 0
        if self.values > MAX_VALUES or self.characters > MAX_CHARACTERS:
            limit = f"{MAX_VALUES:,} values or {MAX_CHARACTERS:,} characters"
            raise InvalidInput(f"Tool {self.tool!r}: the schema is past the size limit of {limit}.")
        if len(place) > MAX_DEPTH:
            raise InvalidInput(f"Tool {self.tool!r}: the schema is nested more than {MAX_DEPTH} levels deep.")

    def schema(self, raw: object, place: Place) -> dict[str, Any] | bool:
        self.count(raw, place)
        if isinstance(raw, bool):
            return raw
        # SDKs write None for every keyword that is not set.
        node = {k: v for k, v in self.entries(raw, place) if v is not None or k in ("const", "default")}
        kind = self.type(node.pop("type"), (*place, "type")) if "type" in node else None
        if kind:
            node = {"type": kind, **node}
        dialects.modernise(node)
        self.rebased |= bool(place) and "$id" in node
        for keyword, value in node.items():
            if keyword != "type":
                read = _KEYWORDS.get(keyword) or _KEYWORDS["default"]
                node[keyword] = read(self, value, (*place, keyword))
        self.schemas[id(node)] = node
        return node

    def type(self, raw: object, place: Place) -> str | list[str] | None:
        if isinstance(raw, str) and raw in dialects.TYPES:
            return dialects.TYPES[raw]
        kinds = []
        for written in raw if isinstance(raw, list | tuple) and raw else [raw]:
            kind = self.one_type(written, place)
            if kind is None:
                return None
            kinds.append(kind)
        return list(dict.fromkeys(kinds)) if isinstance(raw, list | tuple) else kinds[0]

    def one_type(self, written: object, place: Place) -> str | None:
        """Give a type its name in JSON Schema, or ``None`` if it allows any value."""
        name = written.value if isinstance(written, Enum) else written
        name = name.__name__ if isinstance(name, type) else "null" if name is None else name
        if not isinstance(name, str):
            raise self.fault(place, "a type's name or a list of them", name)
        kind = name.strip().lower()
        if kind not in dialects.TYPES and kind not in dialects.ANY:
            where = ".".join(map(str, place))
            message = f"Tool {self.tool!r}: unknown type {brief(name)} at {where} allows any value."
            warnings.warn(message, stacklevel=2)
        return dialects.TYPES.get(kind)

    def entries(self, raw: object, place: Place) -> list[tuple[str, Any]]:
        if not isinstance(raw, dict | Mapping):
            raise self.fault(place, "an object", raw)
        for name in raw:
            if not isinstance(name, str):
                raise self.fault(place, "an object whose names are strings", name)
        return list(raw.items())

    def named_schemas(self, raw: object, place: Place) -> dict[str, Any]:
        entries = self.entries(raw, place)
        if place[-1] == "patternProperties":
            for pattern, _ in entries:
                self.pattern(pattern, place)
        return {name: self.schema(value, (*place, name)) for name, value in entries}

    def many_schemas(self, raw: object, place: Place) -> list[Any]:
        if not isinstance(raw, list | tuple) or not raw:
            raise self.fault(place, "a list of one or more schemas", raw)
        return [self.schema(value, (*place, n)) for n, value in enumerate(raw)]

    def data(self, raw: object, place: Place) -> Any:
        self.count(raw, place)
        if isinstance(raw, Enum):
            return self.data(raw.value, place)
        if raw is None or isinstance(raw, str | bool):
            return raw
        if isinstance(raw, int | float):
            return self.number(raw, place)
        if isinstance(raw, list | tuple):
            return [self.data(value, (*place, n)) for n, value in enumerate(raw)]
        if isinstance(raw, Mapping):
            return {name: self.data(value, (*place, name)) for name, value in self.entries(raw, place)}
        raise self.fault(place, "a JSON value", raw)

    def values_list(self, raw: object, place: Place) -> Any:
        if not isinstance(raw, list | tuple):
            raise self.fault(place, "a list", raw)
        return self.data(raw, place)

    def names(self, raw: object, place: Place) -> list[str]:
        return list(dict.fromkeys(self.text(name, place) for name in self.values_list(raw, place)))

    def named_names(self, raw: object, place: Place) -> dict[str, list[str]]:
        return {name: self.names(value, (*place, name)) for name, value in self.entries(raw, place)}

    def text(self, raw: object, place: Place) -> str:
        if not isinstance(raw, str):
            raise self.fault(place, "a string", raw)
        self.count(raw, place)
        return raw

    def flag(self, raw: object, place: Place) -> bool:
        if not isinstance(raw, bool):
            raise self.fault(place, "true or false", raw)
        return raw

    def number(self, raw: object, place: Place) -> int | float:
        if isinstance(raw, int) and abs(raw) > 10**308:
            raise self.fault(place, "a finite number", math.inf)
        if isinstance(raw, bool) or not isinstance(raw, int | float) or not math.isfinite(raw):
            raise self.fault(place, "a finite number", raw)
        return raw

    def step(self, raw: object, place: Place) -> int | float:
        step = self.number(raw, place)
        if step <= 0:
            raise self.fault(place, "above zero", raw)
        return step

    def size(self, raw: object, place: Place) -> int:
        if isinstance(raw, str) and raw.isdecimal() and len(raw) < 20:  # Gemini writes them as strings.
            return int(raw)
        size = self.number(raw, place)
        if size < 0 or size != int(size):
            raise self.fault(place, "a whole number, zero or more", raw)
        return int(size)

    def pattern(self, raw: object, place: Place) -> str:
        pattern = self.text(raw, place)
        if len(pattern) > MAX_PATTERN:
            raise self.fault(place, f"at most {MAX_PATTERN:,} characters long", raw)
        try:
            check_syntax(pattern)
        except (re.error, RecursionError, OverflowError) as error:
            raise self.fault(place, f"a regular expression ({error})", raw) from None
        return pattern

    def reference(self, raw: object, place: Place) -> str:
        reference = self.text(raw, place)
        self.references.append((reference, place))
        return reference

    def follow_references(self, root: dict[str, Any]) -> None:
        """Check that every pointer leads to a schema. Normalise one that lies under an unknown keyword."""
        for reference, place in self.references:  # The list grows on the way.
            target = resolve(reference, root)
            if isinstance(target, dict) and id(target) not in self.schemas:
                standard = self.schema(target, tuple(reference.split("/")[1:]))
                target.clear()
                target.update(standard)  # type: ignore[arg-type]
                self.schemas[id(target)] = target
            elif reference.startswith("#/") and not isinstance(target, dict | bool) and not self.rebased:
                raise self.fault(place, "a reference to a schema that exists", reference)


_KEYWORDS: dict[str, Callable[[_Normaliser, Any, Place], Any]] = {
    **dict.fromkeys(ONE, _Normaliser.schema),
    **dict.fromkeys(MANY, _Normaliser.many_schemas),
    **dict.fromkeys([*NAMED, "$defs", "definitions"], _Normaliser.named_schemas),
    **dict.fromkeys(["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"], _Normaliser.number),
    **dict.fromkeys(_COUNTS, _Normaliser.size),
    **dict.fromkeys(_TEXTS, _Normaliser.text),
    **dict.fromkeys(["uniqueItems", "readOnly", "writeOnly", "deprecated"], _Normaliser.flag),
    "$ref": _Normaliser.reference,
    "default": _Normaliser.data,  # As is any keyword that is not listed.
    "enum": _Normaliser.values_list,
    "required": _Normaliser.names,
    "dependentRequired": _Normaliser.named_names,
    "multipleOf": _Normaliser.step,
    "pattern": _Normaliser.pattern,
}

"""The values that one argument can take, as the preference model sees them."""

import json
import math
import re
import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, Literal

Value = str | int | float | bool
Type = Literal["string", "integer", "number", "boolean", "opaque"]

MAX_LABEL = 200  # Longer text is content, not a label that somebody might choose again.
MAX_SCALE = 25  # An integer range with more steps than this is modelled as an open domain.

_NUMBER = re.compile(r"[+-]?(\d{1,18}(\.\d*)?|\.\d+)")
_CLOCK = re.compile(r"(\d{1,2})(?::(\d\d)(?::(\d\d))?)?\s*(?:([ap])\.?m\.?)?", re.IGNORECASE)
_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


@dataclass(frozen=True)
class Domain:
    """An argument's values. For an array (``many``) the other fields describe its elements.

    ``values`` is ``None`` when the domain is open. An ``opaque`` domain (a free-form object, an array
    of objects) has no values that can be counted. Where the schema names no single type, ``typed`` is false
    and ``type`` is ``string``, but a number or a flag stays what it is.
    """

    type: Type
    values: tuple[Value, ...] | None = None
    many: bool = False
    format: str | None = None
    minimum: float | None = None
    maximum: float | None = None
    typed: bool = True

    @cached_property
    def ordered(self) -> bool:
        """Do the values lie on a line, so that one says something about its neighbours?"""
        if self.values is None:
            return self.type in ("integer", "number") or self.format == "time"
        return sum(self.position(value) is not None for value in self.values) > max(2, len(self.values) - 2)

    @cached_property
    def switch(self) -> dict[bool, Value]:
        """The values for on and off, if those are all there is: a flag, or an enum such as yes and no."""
        if self.many or self.type not in ("boolean", "string") or len(self.values or ()) != 2:
            return {}
        worded = (value for value in self.values or () if str(value).isalpha())
        found = {_TRUTH[word]: value for value in worded if (word := str(value).casefold()) in _TRUTH}
        return found if len(found) == 2 else {}

    def position(self, value: Value) -> float | None:
        """Where a value lies on the line: the number that it spells, or hours since midnight."""
        if isinstance(value, str) and ":" in value:
            return _hours(value)
        return as_number(value)

    def canonical(self, value: object) -> Value | None:
        """The schema's own spelling of one value or element, or ``None`` if the domain lacks it."""
        if not isinstance(value, Value) or self.type == "opaque":
            return None
        if self.values is not None:
            if isinstance(value, str) and value in self._members:
                return value
            if self.type == "boolean":
                value = _TRUTH.get(str(value).strip().casefold(), value)
            return self._spellings.get(
                spelling := fold(value), self._spellings.get(spelling.removesuffix("."))
            )
        if not self.typed and not isinstance(value, str):
            return value if isinstance(value, bool) else as_number(value)
        if self.type == "string":
            text = str(value).strip()
            return text if 0 < len(text) <= MAX_LABEL and not isinstance(value, bool) else None
        number = as_number(value)
        if number is None or (self.type == "integer" and number != int(number)):
            return None
        if (self.minimum is not None and number < self.minimum) or (
            self.maximum is not None and number > self.maximum
        ):
            return None
        return int(number) if self.type == "integer" else number

    def key(self, value: Value) -> str:
        """What two canonical values share exactly when they are the same choice."""
        if self.values is not None:
            return str(value)  # An enum may hold values that differ only in case.
        if self.format == "time" and isinstance(value, str) and (hours := _hours(value)) is not None:
            return f"{hours:.4f}h"
        return fold(value)

    @cached_property
    def _members(self) -> frozenset[Value]:
        return frozenset(self.values or ())

    @cached_property
    def _spellings(self) -> dict[str, Value]:
        return {fold(value): value for value in reversed(self.values or ())}


def as_number(value: object) -> int | float | None:
    """The finite number that a value is or spells."""
    if isinstance(value, bool):
        return None
    if isinstance(value, int):
        return value if abs(value) < 1e300 else None
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, str) and _NUMBER.fullmatch(text := value.strip()):
        return float(text) if "." in text else int(text)
    return None


def fold(value: Value) -> str:
    """A spelling without case, spacing or number format: ``"Basic Economy"`` is ``"basic_economy"``."""
    padded = isinstance(value, str) and len(value) > 1 and value[0] == "0" and value[1].isdigit()
    if not padded and (number := as_number(value)) is not None:
        return str(int(number)) if number == int(number) else repr(number)
    return " ".join(unicodedata.normalize("NFKC", str(value)).casefold().replace("_", " ").split())


def _hours(text: str) -> float | None:
    match = _CLOCK.fullmatch(text.strip())
    if not match or not (match[2] or match[4]):
        return None
    hour, minute, second = (int(part or 0) for part in match.groups()[:3])
    if match[4]:
        if hour > 12:
            return None
        hour = hour % 12 + 12 * (match[4].lower() == "p")
    return hour + minute / 60 + second / 3600 if hour < 24 and minute < 60 else None


def domain_of(schema: Mapping[str, Any], name: str = "") -> Domain:
    """The domain of a simplified schema (see ``schema.simplify``) for the argument called ``name``."""
    kind = schema.get("type")
    if kind == "array":
        inner = domain_of(schema.get("items") or {}, name)
        # A tuple, such as a pair of coordinates, is not a set of choices.
        if inner.many or inner.type == "opaque" or "prefixItems" in schema or "enum" in schema:
            return Domain("opaque")
        return replace(inner, many=True)
    if listed := [value for value in schema.get("enum", ()) if _fits(value, kind)]:
        if not all(isinstance(value, Value) for value in listed):
            return Domain("opaque")
        return Domain(_type_of(listed), tuple(dict.fromkeys(listed)))
    if kind == "boolean":
        return Domain("boolean", (False, True))
    if kind in ("integer", "number"):
        return _numeric(schema, kind)
    if kind == "object":
        return Domain("opaque")
    words = re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower())
    form = schema.get("format") or ("time" if words[-1:] == ["time"] else None)
    return Domain("string", format=form, typed=kind == "string")


def _fits(value: object, kind: object) -> bool:
    """Does a member of an enum also have the declared type? Otherwise no call could use it."""
    if kind in ("integer", "number"):
        number = None if isinstance(value, str) else as_number(value)
        return number is not None and (kind == "number" or number % 1 == 0)
    return value is not None and isinstance(value, {"string": str, "boolean": bool}.get(str(kind), object))


def _type_of(values: list[Value]) -> Type:
    kinds = set(map(type, values))
    if kinds == {bool}:
        return "boolean"
    if kinds <= {int, float}:
        return "integer" if kinds == {int} else "number"
    return "string"


def _numeric(schema: Mapping[str, Any], kind: Type) -> Domain:
    low, high = as_number(schema.get("minimum")), as_number(schema.get("maximum"))
    if (above := as_number(schema.get("exclusiveMinimum"))) is not None:
        above = math.floor(above) + 1 if kind == "integer" else math.nextafter(above, math.inf)
        low = above if low is None else max(low, above)
    if (below := as_number(schema.get("exclusiveMaximum"))) is not None:
        below = math.ceil(below) - 1 if kind == "integer" else math.nextafter(below, -math.inf)
        high = below if high is None else min(high, below)
    values = None
    if kind == "integer" and low is not None and high is not None:
        step = Fraction(str(schema.get("multipleOf", 1))).numerator  # The least whole multiple.
        steps = range(-(-math.ceil(low) // step) * step, math.floor(high) + 1, step)
        values = None if steps[MAX_SCALE:] else tuple(steps) or None
    return Domain(kind, values, minimum=low, maximum=high)


def decoded(value: Any) -> Any:
    """The array or object that some text spells as JSON, as models send them now and then; or the value."""
    if isinstance(value, str) and value.lstrip()[:1] in ("[", "{"):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value


def listed(value: Any) -> list[Any]:
    """The elements of an array's value, which may also be one element or JSON text."""
    value = decoded(value)
    return list(value) if isinstance(value, list | tuple) else [value]

"""One class for each kind of argument, and ``domain_of``, which picks it from the schema."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

from penchant.errors import InvalidInput, brief, unknown
from penchant.tools.domain import Domain, Type
from penchant.tools.values import MAX_LABEL, Value, as_number, decoded, fold, hours_of, listed, position

MAX_SCALE = 25  # An integer range with more steps than this is modelled as an open domain.

_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


@dataclass(frozen=True)
class Enumerated(Domain):
    """One of a list: an enum, or a short range of integers, which keeps its bounds."""

    type: Type
    values: tuple[Value, ...]
    minimum: float | None = None
    maximum: float | None = None
    format = None

    def canonical(self, value: object) -> Value | None:
        if not isinstance(value, Value):
            return None
        if isinstance(value, str) and value in self._members:
            return value
        spelling = fold(value)
        return self._spellings.get(spelling, self._spellings.get(spelling.removesuffix(".")))

    def refusal(self, name: str, value: object) -> InvalidInput:
        return unknown(f"value of {name}:", value, self.values)

    @cached_property
    def ordered(self) -> bool:
        return sum(position(value) is not None for value in self.values) > max(2, len(self.values) - 2)

    @cached_property
    def switch(self) -> Mapping[bool, Value]:
        words = {str(value).casefold(): value for value in self.values if str(value).isalpha()}
        found = {_TRUTH[word]: value for word, value in words.items() if word in _TRUTH}
        return found if len(found) == len(self.values) == 2 else {}

    def key(self, value: Value) -> str:
        return str(value)  # An enum may hold values that differ only in case.

    @cached_property
    def _members(self) -> frozenset[Value]:
        return frozenset(self.values)

    @cached_property
    def _spellings(self) -> dict[str, Value]:
        return {fold(value): value for value in reversed(self.values)}


@dataclass(frozen=True)
class Flag(Enumerated):
    """True or false, also spelled as yes and no, or 1 and 0."""

    type: Type = "boolean"
    values: tuple[Value, ...] = (False, True)

    def canonical(self, value: object) -> Value | None:
        return super().canonical(_TRUTH.get(str(value).strip().casefold(), value))


@dataclass(frozen=True)
class Number(Domain):
    """Any number, or any integer, between two bounds."""

    type: Type = "number"
    minimum: float | None = None
    maximum: float | None = None
    values = format = None
    ordered = True

    def canonical(self, value: object) -> Value | None:
        number = as_number(value)
        if number is None or not self._is_within_bounds(number):
            return None
        if self.type == "number":
            return number
        return int(number) if number == int(number) else None

    def refusal(self, name: str, value: object) -> InvalidInput:
        return InvalidInput(f"{name} needs one {self.type} within its bounds, not {brief(value)}.")

    def _is_within_bounds(self, number: float) -> bool:
        is_too_low = self.minimum is not None and number < self.minimum
        return not is_too_low and (self.maximum is None or number <= self.maximum)


@dataclass(frozen=True)
class Text(Domain):
    """Any string. Short ones are labels that somebody might choose again."""

    format: str | None = None
    type = "string"
    values = minimum = maximum = None
    is_text = True

    def canonical(self, value: object) -> Value | None:
        if not isinstance(value, Value) or isinstance(value, bool):
            return None
        text = str(value).strip()
        return text if 0 < len(text) <= MAX_LABEL else None

    def refusal(self, name: str, value: object) -> InvalidInput:
        return InvalidInput(f"{name} needs one label of at most {MAX_LABEL} characters, not {brief(value)}.")

    @property
    def ordered(self) -> bool:
        return self.format == "time"

    def key(self, value: Value) -> str:
        hours = hours_of(value) if self.format == "time" and isinstance(value, str) else None
        return fold(value) if hours is None else f"{hours:.4f}h"


@dataclass(frozen=True)
class Untyped(Text):
    """Text where the schema names no single type, so that a number or a flag stays what it is."""

    typed = False

    def canonical(self, value: object) -> Value | None:
        if isinstance(value, str):
            return super().canonical(value)
        return value if isinstance(value, bool) else as_number(value)


@dataclass(frozen=True)
class Opaque(Domain):
    """A free-form object, a tuple or an array of objects. It has no values that can be counted."""

    type = "opaque"
    values = format = minimum = maximum = None
    is_countable = False

    def canonical(self, value: object) -> None:
        return None

    def refusal(self, name: str, value: object) -> InvalidInput:
        return InvalidInput(f"{name} holds objects, which cannot be a preference. Name one of its fields.")


@dataclass(frozen=True)
class Array(Domain):
    """A set of choices from another domain."""

    items: Domain
    many = True

    def __post_init__(self) -> None:
        for name in ("type", "values", "format", "minimum", "maximum", "typed"):
            object.__setattr__(self, name, getattr(self.items, name))

    def canonical(self, value: object) -> Value | None:
        return self.items.canonical(value)

    def refusal(self, name: str, value: object) -> InvalidInput:
        return self.items.refusal(name, value)

    @property
    def element(self) -> Domain:
        return self.items

    @property
    def is_text(self) -> bool:
        return self.items.is_text

    @property
    def ordered(self) -> bool:
        return self.items.ordered

    def key(self, value: Value) -> str:
        return self.items.key(value)

    def elements(self, value: Any) -> list[Any]:
        return listed(value)

    def pack(self, elements: Sequence[Any]) -> list[Any]:
        return list(elements)

    def read(self, value: Any) -> tuple[Value, ...] | None:
        elements = listed(value)
        known = {self.key(tidy): tidy for tidy in map(self.canonical, elements) if tidy is not None}
        return tuple(known[key] for key in sorted(known)) if known or not elements else None

    def coerce(self, value: Any) -> Any:
        return self.items.coerce(decoded(value))


def domain_of(schema: Mapping[str, Any], name: str = "") -> Domain:
    """The domain of a simplified schema (see ``schema.simplify``) for the argument called ``name``."""
    kind = schema.get("type")
    if kind == "array":
        return _array(schema, name)
    members = [value for value in schema.get("enum", ()) if _fits(value, kind)]
    if members:
        return _enumerated(members)
    if kind == "boolean":
        return Flag()
    if kind in ("integer", "number"):
        return _numeric(schema, kind)
    if kind == "object":
        return Opaque()
    words = re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower())
    form = schema.get("format") or ("time" if words[-1:] == ["time"] else None)
    return Text(form) if kind == "string" else Untyped(form)


def _array(schema: Mapping[str, Any], name: str) -> Domain:
    """Choose an array's domain. A tuple, such as a pair of coordinates, is not a set of choices."""
    items = domain_of(schema.get("items") or {}, name)
    is_tuple = "prefixItems" in schema or "enum" in schema
    return Opaque() if is_tuple or items.many or not items.is_countable else Array(items)


def _enumerated(members: Sequence[Any]) -> Domain:
    if not all(isinstance(value, Value) for value in members):
        return Opaque()
    types, values = set(map(type, members)), tuple(dict.fromkeys(members))
    if types == {bool}:
        return Flag(values=values)
    if types <= {int, float}:
        return Enumerated("integer" if types == {int} else "number", values)
    return Enumerated("string", values)


def _fits(value: object, kind: object) -> bool:
    """Does a member of an enum also have the declared type? Otherwise no call could use it."""
    if kind in ("integer", "number"):
        number = None if isinstance(value, str) else as_number(value)
        return number is not None and (kind == "number" or number % 1 == 0)
    return value is not None and isinstance(value, {"string": str, "boolean": bool}.get(str(kind), object))


def _numeric(schema: Mapping[str, Any], kind: Type) -> Domain:
    low, high = _bounds(schema, kind)
    if kind == "integer" and low is not None and high is not None:
        step = Fraction(str(schema.get("multipleOf", 1))).numerator  # The least whole multiple.
        steps = range(-(-math.ceil(low) // step) * step, math.floor(high) + 1, step)
        if steps and not steps[MAX_SCALE:]:
            return Enumerated(kind, tuple(steps), low, high)
    return Number(kind, low, high)


def _bounds(schema: Mapping[str, Any], kind: Type) -> tuple[float | None, float | None]:
    """The least and the greatest value, with exclusive bounds made inclusive."""
    low, high = as_number(schema.get("minimum")), as_number(schema.get("maximum"))
    above = as_number(schema.get("exclusiveMinimum"))
    if above is not None:
        above = math.floor(above) + 1 if kind == "integer" else math.nextafter(above, math.inf)
        low = above if low is None else max(low, above)
    below = as_number(schema.get("exclusiveMaximum"))
    if below is not None:
        below = math.ceil(below) - 1 if kind == "integer" else math.nextafter(below, -math.inf)
        high = below if high is None else min(high, below)
    return low, high

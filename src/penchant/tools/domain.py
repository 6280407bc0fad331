"""What the rest of Penchant may ask of an argument's values. ``kinds`` has one class for each answer."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from penchant.errors import InvalidInput
from penchant.tools.values import Value, fold, position

Type = Literal["string", "integer", "number", "boolean", "opaque"]


class Domain(ABC):
    """The values that one argument can take. Of an array, most members describe an element."""

    type: Type
    """For writing a schema or a message. To choose what to do, prefer the methods."""
    values: tuple[Value, ...] | None
    """All that there are, or ``None`` if the domain is open."""
    format: str | None
    minimum: float | None
    maximum: float | None

    many = False
    """Is the argument an array?"""
    typed = True
    """Does the schema name one type?"""

    @abstractmethod
    def canonical(self, value: object) -> Value | None:
        """The schema's own spelling of one value or element, or ``None`` if the domain lacks it."""

    @abstractmethod
    def refusal(self, name: str, value: object) -> InvalidInput:
        """The error that says why the argument of this name cannot take a value."""

    @property
    def element(self) -> "Domain":
        """The domain of an array's elements. Any other domain is its own."""
        return self

    @property
    def is_numeric(self) -> bool:
        return self.type in ("integer", "number")

    @property
    def is_integral(self) -> bool:
        """Must a number be whole?"""
        return self.type == "integer"

    @property
    def is_flag(self) -> bool:
        """Are the values true and false?"""
        return self.type == "boolean"

    @property
    def holds_strings(self) -> bool:
        """Are the values strings, whether listed or free?"""
        return self.type == "string"

    @property
    def options(self) -> tuple[Value, ...]:
        """The values that the schema lists. An open domain has none."""
        return self.values or ()

    @property
    def is_closed(self) -> bool:
        """Does the schema list every value?"""
        return self.values is not None

    @property
    def is_text(self) -> bool:
        """Will any string do?"""
        return False

    @property
    def is_countable(self) -> bool:
        """Can the same value be chosen twice, so that there may be a preference?"""
        return True

    @property
    def ordered(self) -> bool:
        """Do the values lie on a line, so that one says something about its neighbours?"""
        return False

    @property
    def switch(self) -> Mapping[bool, Value]:
        """The values for on and off, if those are all there is: a flag, or an enum such as yes and no."""
        return {}

    def position(self, value: Value) -> float | None:
        return position(value)

    def key(self, value: Value) -> str:
        """What two canonical values share exactly when they are the same choice."""
        return fold(value)

    def elements(self, value: Any) -> list[Any]:
        """The choices that a call's value is made of: one, unless the argument is an array."""
        return [value]

    def pack(self, elements: Sequence[Any]) -> Any:
        """The call's value for some choices. If it holds only one, that is the last."""
        return elements[-1]

    def read(self, value: Any) -> Any:
        """A call's whole value in canonical form, a tuple for an array; ``None`` if the domain lacks it."""
        return self.canonical(value)

    def coerce(self, value: Any) -> Any:
        """A call's value in the schema's type and spelling. What does not fit is left for the checker."""
        if isinstance(value, list):
            return [self.coerce(element) for element in value]
        if self.is_text and isinstance(value, str):
            return value
        tidy = self.canonical(value)
        return value if tidy is None else tidy

    def require(self, name: str, value: object) -> Value:
        """``canonical``, or else the ``refusal`` is raised."""
        tidy = self.canonical(value)
        if tidy is None:
            raise self.refusal(name, value)
        return tidy

"""What every result shares: it cannot be changed, and it survives a trip through JSON."""

import json
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, NoReturn, Self, TypeVar

from penchant.errors import InvalidInput

K = TypeVar("K")
V = TypeVar("V")


class FrozenDict(dict[K, V]):
    """A ``dict`` that refuses changes. ``dict(frozen)`` and ``frozen | more`` give ordinary ones."""

    def _refuse(self, *args: object, **kwargs: object) -> NoReturn:
        raise TypeError("A result cannot be changed. Make a copy with dict(...).")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (dict(self),)


class Result(ABC):
    """Gives ``to_json`` and ``from_json`` to a class that has ``to_dict`` and ``from_dict``."""

    __slots__ = ()

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """A JSON-ready form."""

    @classmethod
    @abstractmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        """The inverse of ``to_dict``."""

    def to_json(self) -> str:
        return json.dumps(self.to_dict())

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        try:
            return cls.from_dict(json.loads(text))
        except InvalidInput:
            raise
        except (AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
            raise InvalidInput(f"This is not a {cls.__name__} in JSON: {error!r}") from error

"""Between a call of a Python function and the JSON object that the engine reads."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any, get_type_hints

from pydantic import PydanticUserError, TypeAdapter

from penchant.engine.gate import Ruling
from penchant.integrations.projection import as_json, projected
from penchant.integrations.received import Invocation, bound_by_partials
from penchant.tools import simplify


class Signature:
    def __init__(self, function: Callable[..., Any], schema: Mapping[str, Any]) -> None:
        parameters = inspect.signature(function).parameters.values()
        self._function, self._schema = function, schema
        self._properties = simplify(schema, schema).get("properties", {})
        self._positional = [p for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
        self._receiver = [p.name for p in self._positional[:1] if p.name in ("self", "cls")]
        self._fixed = {n: value for n, value in bound_by_partials(function).items() if n in self._properties}

    def as_written(self, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> dict[str, Any]:
        """The call as JSON, with what a ``partial`` has fixed. A default is no choice, so it is left out."""
        return {
            name: self._plain(name, value)
            for name, value in (self._fixed | self._named(args, kwargs)).items()
        }

    def invocation(self, ruling: Ruling, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> Invocation:
        """The call with the ruling's arguments. What a ``partial`` has fixed is the host's, and stays."""
        passed = self._named(args, kwargs)
        chosen = {n: value for n, value in ruling.arguments.items() if n in passed or n not in self._fixed}
        final = {name: self._native(name, value, passed) for name, value in chosen.items()}
        final |= zip(self._receiver, args, strict=False)
        rest = args[len(self._positional) :]
        leading = [p for p in self._positional if rest or p.kind is p.POSITIONAL_ONLY]
        return Invocation(self._function, [*(final.pop(p.name, p.default) for p in leading), *rest], final)

    def _named(self, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> dict[str, Any]:
        named = {parameter.name: value for parameter, value in zip(self._positional, args, strict=False)}
        twice = named.keys() & kwargs.keys()
        if twice:
            raise TypeError(f"Got multiple values for argument {min(twice)!r}.")
        return {name: value for name, value in {**named, **kwargs}.items() if name not in self._receiver}

    def _plain(self, name: str, value: Any) -> Any:
        """A value as JSON. One that has no such form is left for the gate to refuse."""
        view = simplify(self._properties.get(name), self._schema)
        return as_json(projected(value, view, self._schema), unreadable=value)

    def _native(self, name: str, value: Any, passed: Mapping[str, Any]) -> Any:
        """The caller's own object if it stands, and else the type that the function declares."""
        if name in passed and _without_nulls(self._plain(name, passed[name])) == _without_nulls(value):
            return passed[name]
        try:
            hint = get_type_hints(getattr(self._function, "func", self._function))[name]
            return TypeAdapter(hint).validate_python(value)
        except (KeyError, NameError, PydanticUserError, TypeError, ValueError):
            return value


def _without_nulls(value: Any) -> Any:
    """Drop an object's null fields as the gate does, so that they do not count as a change."""
    if not isinstance(value, Mapping):
        return value
    return {name: _without_nulls(item) for name, item in value.items() if item is not None}

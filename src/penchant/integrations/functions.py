"""The gate around a plain Python function."""

import functools
import inspect
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, Unpack, get_type_hints

from penchant.engine.engine import Engine
from penchant.errors import InvalidInput
from penchant.evidence import validate
from penchant.integrations.gate import Gate, Name, Options
from penchant.integrations.remembering import remember_preference
from penchant.integrations.ruling import Attempt, Ruling


def guard(
    engine: Engine,
    function: Callable[..., Any],
    *,
    user: Name,
    messages: Any = None,
    name: str | None = None,
    partial: bool = False,
    **options: Unpack[Options],
) -> Callable[..., Any]:
    """A function, sync or async, with the same signature, that passes each call through the gate.

    It returns the result, with a note if arguments were changed, or else text that says why it did not run.

    Args:
        messages: The conversation, as a list that the host keeps adding to or a function that returns it.
        name: The tool's name, if it is not the function's.
        partial: ``messages`` may lack some of what the user said, so no value is taken for a guess.
    """
    origin = function.func if isinstance(function, functools.partial) else function
    tool = name or getattr(origin, "__name__", type(origin).__name__)
    if origin is not remember_preference:
        engine.tools.tool(tool)
    gate, signature = Gate(engine, user=user, **options), _Signature(function)

    def attempt(arguments: Mapping[str, Any]) -> Attempt:
        plain = {name: _plain(value) for name, value in arguments.items()}
        return Attempt(tool, plain, messages() if callable(messages) else messages, partial=partial)

    def call(ruling: Ruling, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        return function(*args, **kwargs) if gate.shadow else signature.call(ruling, args, kwargs)

    @functools.wraps(function)
    def guarded(*args: Any, **kwargs: Any) -> Any:
        ruling = gate.admit(attempt(signature.named(args, kwargs)))
        if not ruling.runs:
            return ruling.message
        result = call(ruling, args, kwargs)
        gate.learn(ruling)
        return ruling.annotate(result)

    @functools.wraps(function)
    async def aguarded(*args: Any, **kwargs: Any) -> Any:
        ruling = await gate.aadmit(attempt(signature.named(args, kwargs)))
        if not ruling.runs:
            return ruling.message
        result = await call(ruling, args, kwargs)
        await gate.alearn(ruling)
        return ruling.annotate(result)

    if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
        raise InvalidInput(f"{tool} is a generator, so there is no telling when its call has succeeded.")
    waits = inspect.iscoroutinefunction(function) or inspect.iscoroutinefunction(type(function).__call__)
    return aguarded if waits else guarded


def _plain(value: Any) -> Any:
    """A value as JSON. One that has no such form is left for the gate to refuse."""
    from pydantic_core import to_jsonable_python

    for convert in (functools.partial(validate.plain, what="value"), to_jsonable_python):
        with suppress(ValueError):
            return convert(value)
    return value


class _Signature:
    """Between a Python call and the JSON object that the engine reads."""

    def __init__(self, function: Callable[..., Any]) -> None:
        parameters = inspect.signature(function).parameters.values()
        self._function = function
        self._positional = [p for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
        self._receiver = [p.name for p in self._positional[:1] if p.name in ("self", "cls")]

    def named(self, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> dict[str, Any]:
        """The arguments that were passed. A default is not a choice, so it is left out."""
        named = {parameter.name: value for parameter, value in zip(self._positional, args, strict=False)}
        if twice := named.keys() & kwargs.keys():
            raise TypeError(f"Got multiple values for argument {min(twice)!r}.")
        return {name: value for name, value in {**named, **kwargs}.items() if name not in self._receiver}

    def call(self, ruling: Ruling, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> Any:
        passed = self.named(args, kwargs)
        final = {name: self._native(name, value, passed) for name, value in ruling.arguments.items()}
        final |= zip(self._receiver, args, strict=False)
        rest = args[len(self._positional) :]
        leading = [p for p in self._positional if rest or p.kind is p.POSITIONAL_ONLY]
        return self._function(*[final.pop(p.name, p.default) for p in leading], *rest, **final)

    def _native(self, name: str, value: Any, passed: Mapping[str, Any]) -> Any:
        """The caller's own object if it stands, and else the type that the function declares."""
        from pydantic import PydanticUserError, TypeAdapter

        if name in passed and _plain(passed[name]) == value:
            return passed[name]
        try:
            hint = get_type_hints(getattr(self._function, "func", self._function))[name]
            return TypeAdapter(hint).validate_python(value)
        except (KeyError, NameError, PydanticUserError, TypeError, ValueError):
            return value

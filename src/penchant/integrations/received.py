"""What a Python function's body receives: its arguments with every default, partial and validator applied."""

import functools
import inspect
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, get_type_hints

from pydantic import validate_call
from pydantic.fields import FieldInfo

from penchant.constraints import Fields
from penchant.engine.gate import Receipt, Receive
from penchant.integrations.projection import as_json, fields_of, projected, schema_name
from penchant.tools import Tool, simplify


class Invocation(NamedTuple):
    """A call that is about to be made. ``infos`` are pydantic's fields, if a model has validated it."""

    function: Callable[..., Any] | None
    args: Sequence[Any]
    kwargs: Mapping[str, Any]
    infos: Mapping[str, FieldInfo] = {}


def receiving(invocation: Callable[[], Invocation]) -> Receive:
    """The argument of ``Gate.start`` for a Python tool."""

    def receive(tool: Tool, call: Mapping[str, Any]) -> Receipt:
        values = received(tool, call, invocation())
        return Receipt(values, as_json(values, unreadable=[]))

    return receive


def received(tool: Tool, call: Mapping[str, Any], invocation: Invocation) -> Fields:
    """The tool's arguments as its body gets them. One that cannot be found there is as ``call`` has it."""
    root, view = tool.schema, simplify(tool.schema, tool.schema)
    properties, bare = view.get("properties", {}), unwrapped(invocation)
    passed, defaults = _bound(bare, properties)
    infos = {**declared(bare.function), **invocation.infos}
    values = {schema_name(name, infos.get(name), view): value for name, value in (defaults | passed).items()}
    if values.keys().isdisjoint(properties):  # Some frameworks spread a sole model's fields over the schema.
        values = next(filter(None, (fields_of(value, view) for value in passed.values())), values)
    values = {**call, **values}
    fields = Fields(
        {n: projected(values[n], simplify(properties[n], root), root) for n in properties if n in values}
    )
    fields.defaulted = frozenset(name for name in fields if call.get(name) is None)
    return fields


def unwrapped(invocation: Invocation) -> Invocation:
    """The same call, past any ``partial``, bound method or ``validate_call``."""
    function, args, kwargs, infos = invocation
    if isinstance(function, functools.partial):
        return unwrapped(
            Invocation(function.func, (*function.args, *args), {**function.keywords, **kwargs}, infos)
        )
    if inspect.ismethod(function):
        return unwrapped(Invocation(function.__func__, (function.__self__, *args), kwargs, infos))
    raw = getattr(function, "raw_function", None)
    if raw is not None:
        echo = functools.wraps(raw)(lambda *args, **kwargs: (args, kwargs))
        validated = validate_call(config={"arbitrary_types_allowed": True})(echo)(*args, **kwargs)
        return unwrapped(Invocation(raw, *validated, infos))
    return invocation


def bound_by_partials(function: Callable[..., Any]) -> dict[str, Any]:
    """The arguments that a ``partial`` has fixed already, by name."""
    args, kwargs = tuple[Any, ...](), dict[str, Any]()
    while isinstance(function, functools.partial):
        args, kwargs = (*function.args, *args), {**function.keywords, **kwargs}
        function = function.func
    return dict(zip(inspect.signature(function).parameters, args, strict=False)) | kwargs


def _bound(invocation: Invocation, properties: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The passed values and the defaults, by name. ``**kwargs`` is spread, unless it is an argument."""
    if invocation.function is None:
        return dict(invocation.kwargs), {}
    signature = inspect.signature(invocation.function)
    passed = dict(signature.bind_partial(*invocation.args, **invocation.kwargs).arguments)
    for name, parameter in signature.parameters.items():
        if parameter.kind is parameter.VAR_KEYWORD and name not in properties:
            passed = passed.pop(name, {}) | passed
    parameters = signature.parameters.values()
    return passed, {p.name: p.default for p in parameters if p.default is not p.empty}


def declared(function: Callable[..., Any] | None) -> dict[str, FieldInfo]:
    """Each parameter as a pydantic field, for the sake of its alias."""
    hints: dict[str, Any] = {}
    with suppress(NameError, TypeError):
        hints = get_type_hints(function, include_extras=True)
    parameters = inspect.signature(function).parameters.values() if function else ()
    return {p.name: FieldInfo.from_annotated_attribute(hints.get(p.name, Any), p.default) for p in parameters}

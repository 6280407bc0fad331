"""The gate around a plain Python function."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, Unpack

from penchant.engine import Engine
from penchant.engine.gate import Attempt, Gate, Name, Options, Ruling, remember_preference
from penchant.errors import InvalidInput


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
    from penchant.integrations.received import Invocation, receiving  # These two load pydantic.
    from penchant.integrations.signature import Signature

    origin = function.func if isinstance(function, functools.partial) else function
    tool = name or getattr(origin, "__name__", type(origin).__name__)
    schema = {} if origin is remember_preference else engine.tools.tool(tool).schema
    gate, signature = Gate(engine, user=user, **options), Signature(function, schema)

    def attempt(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Attempt:
        said = messages() if callable(messages) else messages
        return Attempt(tool, signature.as_written(args, kwargs), said, partial=partial)

    def invocation(ruling: Ruling, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Invocation:
        return (
            Invocation(function, args, kwargs) if gate.shadow else signature.invocation(ruling, args, kwargs)
        )

    @functools.wraps(function)
    def guarded(*args: Any, **kwargs: Any) -> Any:
        ruling = gate.admit(attempt(args, kwargs))
        if ruling.runs:
            call = invocation(ruling, args, kwargs)
            ruling = gate.start(ruling, receiving(lambda: call))
        if not ruling.runs:
            return ruling.message
        result = function(*call.args, **call.kwargs)
        gate.learn(ruling)
        return ruling.annotate(result)

    @functools.wraps(function)
    async def aguarded(*args: Any, **kwargs: Any) -> Any:
        ruling = await gate.aadmit(attempt(args, kwargs))
        if ruling.runs:
            call = invocation(ruling, args, kwargs)
            ruling = await gate.astart(ruling, receiving(lambda: call))
        if not ruling.runs:
            return ruling.message
        result = await function(*call.args, **call.kwargs)
        await gate.alearn(ruling)
        return ruling.annotate(result)

    return aguarded if _is_async(function, tool) else guarded


def _is_async(function: Callable[..., Any], tool: str) -> bool:
    """Must the function's result be awaited? A generator is refused."""
    if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
        raise InvalidInput(f"{tool} is a generator, so there is no telling when its call has succeeded.")
    return inspect.iscoroutinefunction(function) or inspect.iscoroutinefunction(type(function).__call__)

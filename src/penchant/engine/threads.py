"""Async twins of blocking methods."""

from collections.abc import Callable, Coroutine
from functools import wraps
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
R = TypeVar("R")


def threaded(method: Callable[P, R]) -> Callable[P, Coroutine[Any, Any, R]]:
    """The same call in one of the event loop's worker threads: stores, Z3 and NumPy all block."""

    @wraps(method)
    async def twin(*args: P.args, **kwargs: P.kwargs) -> R:
        from asyncio import to_thread

        return await to_thread(method, *args, **kwargs)

    return twin

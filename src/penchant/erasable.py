"""Caches that may hold a user's words or values, and that ``forget`` therefore empties."""

import re
import threading
from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeVar, cast
from weakref import WeakSet

F = TypeVar("F", bound=Callable[..., Any])

_caches: WeakSet[Any] = WeakSet()
_lock = threading.Lock()


def erasable_cache(maxsize: int, *, typed: bool = False) -> Callable[[F], F]:
    """Make an ``lru_cache`` that ``erase_caches`` empties."""

    def decorate(function: F) -> F:
        cached = lru_cache(maxsize, typed)(function)
        on_erasure(cached)
        return cast(F, cached)

    return decorate


def on_erasure(cache: Any) -> None:
    """Have ``erase_caches`` call this object's ``cache_clear``, for as long as it lives."""
    with _lock:
        _caches.add(cache)


def is_cacheable(value: object) -> bool:
    """Is the value fit to cache? A list or an object could be changed, and long text is not worth it."""
    return len(value) < 256 if isinstance(value, str) else not isinstance(value, list | dict)


def erase_caches() -> None:
    re.purge()  # Some patterns are made from a user's words.
    with _lock:
        for cached in _caches:
            cached.cache_clear()

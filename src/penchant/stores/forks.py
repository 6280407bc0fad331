"""Keeping stores usable on both sides of a fork.

A child inherits neither the threads that hold a store's locks nor SQLite's locks on its file. So a fork waits
until no store is in use, and lets each put down whatever must not be inherited.
"""

import os
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from functools import cache
from typing import Any
from weakref import WeakKeyDictionary

_guarded: WeakKeyDictionary[Any, Callable[[Any], AbstractContextManager[Any]]] = WeakKeyDictionary()
_registry = threading.Lock()
_held = ExitStack()


def guard(store: Any, pause: Callable[[Any], AbstractContextManager[Any]]) -> None:
    """Run every fork inside ``pause(store)`` for as long as the store exists."""
    with _registry:
        _install()
        _guarded[store] = pause


@cache
def _install() -> None:
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(before=_pause, after_in_parent=_resume, after_in_child=_resume)


def _pause() -> None:
    _registry.acquire()
    for store, pause in list(_guarded.items()):
        _held.enter_context(pause(store))


def _resume() -> None:
    _held.close()
    _registry.release()

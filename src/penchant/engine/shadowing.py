"""A store for shadow mode to learn into. It follows the engine's own store, which it never writes to."""

import threading
from typing import Any

from cachetools import LRUCache

from penchant.engine.deciding.decider import Decider
from penchant.engine.replay.journal import Journal
from penchant.engine.rules.rulebook import Rulebook
from penchant.errors import InvalidInput
from penchant.evidence import digest
from penchant.stores import Store, is_same, open_store

MAX_FOLLOWED = 100_000  # Users whose place in the engine's log is remembered. The others are compared again.


class ShadowStore:
    def __init__(self, target: Any, live: Store) -> None:
        self.store = open_store(target)
        self._is_borrowed = self.store is target
        if is_same(self.store, live):
            self.close()
            raise InvalidInput(
                "The shadow store cannot be the engine's own, which shadow mode must not change."
            )
        self._deciders: tuple[Decider, Decider] | None = None  # The engine's, and its twin on this store.
        self._cursors: LRUCache[str, int] = LRUCache(MAX_FOLLOWED)
        self._lock = threading.Lock()

    def twin_of(self, live: Decider) -> Decider:
        """A decider like the engine's own, on this store."""
        with self._lock:
            if self._deciders is None or self._deciders[0] is not live:
                journal = Journal(self.store, live.model)
                journal.trim = live.journal.trim
                self._deciders = live, Decider(Rulebook(journal, lambda: live.rulebook.graph), live.policy)
            return self._deciders[1]

    def follow(self, live: Decider, user: str) -> None:
        """Copy what is new of a user's history and of everybody's rules."""
        for owner in (None, user):
            with self._lock:
                cursor = self._cursors.get(digest(owner), 0)
            page = live.journal.store.read(owner, cursor)
            if page.whole and cursor and owner is not None:  # Another process has erased the user.
                self.erase(owner)
            self.twin_of(live).journal.append(page.records)
            with self._lock:
                self._cursors[digest(owner)] = page.cursor

    def erase(self, user: str) -> None:
        with self._lock:
            self._cursors.pop(digest(user), None)
            self._deciders = None  # With the histories that it holds.
        self.store.erase(user)

    def close(self) -> None:
        if not self._is_borrowed:
            self.store.close()

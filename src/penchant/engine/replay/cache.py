"""Users' histories in memory, within a budget: the latest few as they are, and many more as snapshots."""

import threading
from collections import OrderedDict
from collections.abc import Hashable
from contextlib import suppress
from typing import NamedTuple

from cachetools import LRUCache

from penchant.engine.replay import snapshot
from penchant.engine.replay.history import History

ACTIVE_SHARE = 0.2  # Of the budget.


class Held(NamedTuple):
    history: History
    version: Hashable | None  # The store's, when the history was known to be up to date.


class Cache:
    def __init__(self, megabytes: float) -> None:
        budget = megabytes * 2**20
        self._room = ACTIVE_SHARE * budget  # What the active users have left.
        self._active: OrderedDict[str | None, Held] = OrderedDict()
        self._resting: LRUCache[str | None, tuple[int, bytes]] = LRUCache(
            budget - self._room, getsizeof=lambda saved: len(saved[1]) + 400
        )
        self._lock = threading.Lock()

    def active(self, user: str | None) -> Held | None:
        with self._lock:
            held = self._active.get(user)
            if held is not None:
                self._active.move_to_end(user)
            return held

    def resting(self, user: str | None) -> tuple[int, bytes] | None:
        """The cursor and the snapshot with which a user was last packed away."""
        with self._lock:
            return self._resting.get(user)

    def put(self, user: str | None, held: Held) -> None:
        """Make a user active. The last two stay so on any budget: a turn reads everybody's rules too."""
        with self._lock:
            self._remove(user)
            self._active[user] = held
            self._room -= _size(held.history)
            while self._room < 0 and len(self._active) > 2:
                self._put_to_rest(next(iter(self._active)))

    def drop(self, user: str) -> None:
        with self._lock:
            self._remove(user)
            self._resting.pop(user, None)

    def clear(self) -> None:
        with self._lock:
            for user in list(self._active):
                self._remove(user)
            self._resting.clear()

    def _put_to_rest(self, user: str | None) -> None:
        known = self._active[user].history
        self._remove(user)
        cursor, _ = self._resting.get(user, (0, b""))
        if cursor != known.cursor or known.checkpoints.replayed:
            with suppress(ValueError):  # It is larger than the whole budget.
                self._resting[user] = known.cursor, snapshot.dump(known)

    def _remove(self, user: str | None) -> None:
        if user in self._active:
            self._room += _size(self._active.pop(user).history)


def _size(known: History) -> int:
    """About how many bytes a history takes once it has been replayed and read."""
    window = known.window
    observations = len(window.entries) + (window.before.skipped if window.before else 0)
    records = len(window.entries) + len(known.spending.entries) + len(known.standing)
    return 30_000 + 700 * records + 1400 * min(observations, 1500)

"""Users' histories, kept up to date with a store that other engines write to as well."""

import os
import threading
from collections import Counter
from collections.abc import Hashable, Iterable
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property
from weakref import WeakValueDictionary

from penchant.engine.replay import history, snapshot
from penchant.engine.replay.cache import Cache, Held
from penchant.engine.replay.history import History
from penchant.errors import StoreError
from penchant.models import Observation, PreferenceModel, UserState
from penchant.stores import Store

SNAPSHOT_EVERY = 16  # Records.
WORTH_SAVING = 4  # Fewer records than this replay about as fast as a snapshot is written.
SAVED_ON_CLOSE = 32  # Users.
MAX_COUNTED = 50_000  # Users whose unsaved records are counted.


class Histories:
    """Each read first asks the store whether anything has changed, so no engine ever acts on old rules."""

    def __init__(self, store: Store, model: PreferenceModel, megabytes: float) -> None:
        self._store, self._model, self._cache = store, model, Cache(megabytes)
        self._unsaved: Counter[str] = Counter()  # Records that are not in the user's stored snapshot.
        self._user_locks: WeakValueDictionary[tuple[int, str | None], threading.Lock] = WeakValueDictionary()
        self._lock = threading.Lock()

    def get(self, user: str | None, version: Hashable | None, reach: float = 0) -> History:
        """The user's history, given the store's ``version`` as of the start of this read.

        Its spending goes back at least ``reach`` seconds.
        """
        held = self._cache.active(user)
        if held is None:
            with self._lock_of(user):
                held = self._cache.active(user)
                if held is None:
                    return self._refreshed(user, self._from_snapshot(user), version, reach)
        if version is not None and version == held.version and held.history.spending.reach >= reach:
            return held.history
        return self._refreshed(user, held.history, version, reach)

    def state(self, user: str, known: History, at: datetime) -> UserState:
        """The user's state as of a time, from the evidence dated up to then."""
        with self._lock_of(user):
            return known.state(at) or self._widened(user, known).state(at)

    def in_session(self, user: str, known: History, session: str, tool: str) -> list[Observation]:
        found = known.window.in_session(session, tool)
        if found is None:
            found = self._widened(user, known).window.in_session(session, tool)
        return found or []

    def wrote(self, counts: Counter[str]) -> None:
        """Note new records. A user whose history is at hand anyway gets a snapshot now and then."""
        due = []
        for user, count in counts.items():
            if self._cache.active(user) is None:
                self._count(user, count)
            elif self._unsaved[user] + count >= SNAPSHOT_EVERY:
                due.append(user)
        self.save(due)

    def save(self, users: Iterable[str]) -> None:
        """Bring some users' snapshots in the store up to date."""
        for user in users:
            with suppress(StoreError):  # A cache that cannot be written is only a miss later.
                known = self.get(user, None)
                self.state(user, known, datetime.now(UTC))
                self._store.save_snapshot(user, self._key, known.cursor, snapshot.dump(known))
            with self._lock:
                self._unsaved.pop(user, None)

    def drop(self, user: str) -> None:
        self._cache.drop(user)
        with self._lock:
            self._unsaved.pop(user, None)

    def close(self) -> None:
        with self._lock:
            most = self._unsaved.most_common(SAVED_ON_CLOSE)
        at_hand = {user for user, _ in most if self._cache.active(user)}
        self.save(user for user, n in most if n >= (WORTH_SAVING if user in at_hand else 2 * SNAPSHOT_EVERY))
        self._cache.clear()

    def _lock_of(self, user: str | None) -> "threading.Lock":
        """Lets one thread at a time load or replay a user. A forked process has locks of its own."""
        with self._lock:
            return self._user_locks.setdefault((os.getpid(), user), threading.Lock())

    def _refreshed(
        self, user: str | None, known: History | None, version: Hashable | None, reach: float
    ) -> History:
        page = self._store.read(user, known.cursor if known else 0)
        reach = max(reach, known.spending.reach if known else 0)
        if known is None or (page.whole and (known.cursor or page.records)):
            fresh: History | None = history.build(self._model, page.records, page.cursor, reach)
        elif reach > known.spending.reach:
            fresh = None
        else:
            fresh = history.extend(known, page.records, page.cursor) if page.records else known
        self._count(user, len(page.records))
        fresh = fresh or self._rebuilt(user, known, reach)
        self._cache.put(user, Held(fresh, version))
        return fresh

    def _rebuilt(self, user: str | None, known: History | None, reach: float) -> History:
        """The history from the whole log, with whichever of the checkpoints still hold."""
        page = self._store.read(user)
        if known is not None and self._store.read(user, known.cursor).whole:
            known = None  # The user has been erased since.
        self._count(user, min(len(page.records), SNAPSHOT_EVERY))
        return history.build(self._model, page.records, page.cursor, reach, known)

    def _widened(self, user: str, known: History) -> History:
        """The history with the whole log in its window."""
        if "whole" not in known.memo:
            known.memo["whole"] = self._rebuilt(user, known, known.spending.reach)
            self._cache.put(user, Held(known.memo["whole"], None))
        whole: History = known.memo["whole"]
        return whole

    def _from_snapshot(self, user: str | None) -> History | None:
        saved = self._cache.resting(user)
        if saved is None and user is not None:
            saved = self._store.load_snapshot(user, self._key)
        return saved and snapshot.load(self._model, *saved)

    def _count(self, user: str | None, records: int) -> None:
        if user is not None and records:
            with self._lock:
                self._unsaved[user] += records
                if len(self._unsaved) > MAX_COUNTED:
                    self._unsaved = Counter(dict(self._unsaved.most_common(MAX_COUNTED // 2)))

    @cached_property
    def _key(self) -> str:
        return snapshot.key(self._model)

"""The log as one engine sees it: the store, a clock, and each user's replayed history."""

import os
import threading
from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from copy import copy
from datetime import UTC, datetime, timedelta
from typing import Any

from penchant import validate
from penchant.engine.replay.histories import Histories
from penchant.engine.replay.history import History
from penchant.errors import StoreError
from penchant.evidence import Mark, Record, Status, current
from penchant.models import Observation, PreferenceModel, UserState
from penchant.stores import MemoryStore, Rewritable, Store, open_store

CACHE_MB = 320
LONG = 100  # Imported records, from which a user's first read would be slow.
REPLAYED_ON_IMPORT = 10_000  # Records.
SESSIONLESS = 24  # The latest observations, which stand in for a session that has no name.
_TICK = timedelta(microseconds=1)


class Journal:
    """Every read and write of the log goes through here. It closes the store only if it opened it."""

    def __init__(self, store: Any, model: PreferenceModel, cache_mb: float = CACHE_MB) -> None:
        self.model, self._cache_mb = model, cache_mb
        self.trim: Callable[[Record], Record] = lambda record: record  # What is stored of a record.
        self._store, self._closed = open_store(store), False
        self._borrowed = self._store is store
        self._histories = Histories(self._store, model, cache_mb)
        self._clock, self._latest = threading.Lock(), datetime.min.replace(tzinfo=UTC)

    def under(self, model: PreferenceModel) -> "Journal":
        """A journal that takes over this one's store, and replays it with another model."""
        successor = copy(self)
        successor.model, successor._histories = model, Histories(self.store, model, self._cache_mb)
        return successor

    @property
    def store(self) -> Store:
        if self._closed:
            raise StoreError("This engine is closed.")
        return self._store

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            self._histories.close()
            if not self._borrowed:
                self._store.close()

    def now(self) -> datetime:
        """The present moment. It is never the same twice, so that undated calls keep their order."""
        with self._clock:
            self._latest = max(datetime.now(UTC), self._latest + _TICK)
            return self._latest

    def when(self, at: object) -> datetime:
        """A caller's time, or else the present."""
        return self.now() if at is None else validate.moment(at)

    def local(self, known: History, at: object) -> datetime:
        """A caller's time in the zone that it was given in, or else the present in the user's latest zone."""
        return self.now().astimezone(known.zone) if at is None else validate.local_moment(at)

    def append(self, records: Sequence[Record], after: int | None = None) -> int:
        """Store records, and count the new ones. With ``after``, only if the user's log still ends there."""
        store, records = self.store, list(map(self.trim, records))
        if not records:
            return 0
        added = store.append(records) if after is None else store.append(records, after)
        if added:
            self._histories.wrote(Counter(record.user for record in records if record.user is not None))
        return added

    def mark(self, record: Record, status: Status) -> None:
        self.append([Mark(id=new_id(), user=record.user, at=self.now(), status=status, target=record.id)])

    def erase(self, user: str) -> int:
        try:
            return self.store.erase(user)
        finally:
            self._histories.drop(user)

    def rewrite(self, user: str, records: Sequence[Record], after: int) -> bool:
        """Put records in place of the user's log, if it still ends at ``after``."""
        assert isinstance(self.store, Rewritable)
        try:
            return self.store.rewrite(user, records, after)
        finally:
            self._histories.drop(user)

    def records(self, user: str | None) -> list[Record]:
        """The user's whole log, marks included."""
        return self.store.read(user).records

    def items(self, user: str | None) -> list[Record]:
        """The user's items and rules, each with today's status."""
        return current(self.records(user))

    def version(self) -> Hashable | None:
        """Changes when anybody writes. Pass it to several reads, and the store is asked only once."""
        return self.store.version()

    def history(self, user: str | None, version: Hashable | None = None, reach: float = 0) -> History:
        """The user's history, with at least ``reach`` seconds of their spending."""
        return self._histories.get(user, self.version() if version is None else version, reach)

    def state(self, user: str, known: History, at: datetime) -> UserState:
        """The model's state, from the evidence dated up to a time."""
        return self._histories.state(user, known, at)

    def in_session(self, user: str, known: History, tool: str, session: str | None) -> list[Observation]:
        """What counts of a tool's calls in a session. With none, those among the user's last observations."""
        if session is not None:
            return self._histories.in_session(user, known, session, tool)
        latest = (seen for seen, _ in known.window.entries[-SESSIONLESS:])
        return [seen for seen in latest if seen.session is None and seen.slot.tool == tool]

    def imported(self, counts: Mapping[str, int], snapshots: bool | None) -> None:
        """Save snapshots of every imported user, of none, or by default of a few with long histories."""
        if snapshots is not None or isinstance(self._store, MemoryStore):
            return self._histories.save(counts if snapshots else ())
        room = REPLAYED_ON_IMPORT
        for user, count in Counter(counts).most_common():
            if LONG <= count <= room:
                room -= count
                self._histories.save([user])
        return None


def new_id() -> str:
    return os.urandom(12).hex()

"""The log as one engine sees it: the store, a clock, and each user's replayed history."""

import os
import threading
from collections import Counter
from collections.abc import Hashable, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

from penchant import validate
from penchant.engine.replay.histories import Histories
from penchant.engine.replay.history import History
from penchant.engine.replay.omissions import Omission, Omissions
from penchant.errors import StoreError
from penchant.evidence import Mark, Record, Status, current
from penchant.models import PreferenceModel, UserState
from penchant.stores import Store, open_store
from penchant.tools import Slot

_TICK = timedelta(microseconds=1)


class Journal:
    """Every read and write of the log goes through here. It closes the store only if it opened it."""

    def __init__(self, store: Any, model: PreferenceModel) -> None:
        self.model = model
        self._store, self._closed = open_store(store), False
        self._borrowed = self._store is store
        self._histories = Histories(self._store, model)
        self._omissions = Omissions(self._store, model.catalogue)
        self._clock, self._latest = threading.Lock(), datetime.min.replace(tzinfo=UTC)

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
        store = self.store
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
            self._omissions.drop(user)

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

    def omission(self, user: str, known: History, slot: Slot, at: datetime) -> Omission:
        """When the user has done without an optional argument."""
        return self._omissions.get(user, known.cursor, slot).until(at)


def new_id() -> str:
    return os.urandom(12).hex()

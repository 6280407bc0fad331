"""A store that lasts as long as its process."""

import threading
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import count

from penchant.errors import StoreError
from penchant.evidence import Record
from penchant.stores import forks, rows
from penchant.stores.protocol import Page


@dataclass(slots=True)
class _Log:
    head: int
    bodies: list[bytes] = field(default_factory=list)
    keys: set[bytes] = field(default_factory=set)
    snapshot: tuple[str, int, bytes] | None = None


class MemoryStore:
    """Keeps records encoded, as the other stores do, so that no caller can change one afterwards."""

    def __init__(self) -> None:
        self._logs: dict[bytes, _Log] = {}
        self._numbers = count(1)
        self._writes = 0
        self._closed = False
        self._lock = threading.Lock()
        forks.guard(self, lambda store: store._lock)

    def append(self, records: Iterable[Record], after: int | None = None) -> int:
        encoded = [rows.encode(record) for record in records]
        with self._open():
            heads = (self._logs.get(row.owner, _Log(0)).head for row in encoded)
            return 0 if after is not None and any(head != after for head in heads) else self._add(encoded)

    def rewrite(self, user: str, records: Iterable[Record], after: int) -> bool:
        encoded = [rows.encode(record) for record in records]
        with self._open():
            if self._log(user).head != after:
                return False
            self._logs.pop(rows.owner_of(user), None)
            self._writes += 1
            self._add(encoded)
        return True

    def _add(self, encoded: Iterable[rows.Row]) -> int:
        added = 0
        for owner, key, body in encoded:
            if owner not in self._logs:
                self._logs[owner] = _Log(next(self._numbers) * rows.SPAN)
            log = self._logs[owner]
            if key not in log.keys:
                log.keys.add(key)
                log.bodies.append(body)
                log.head += 1
                added += 1
        self._writes += added
        return added

    def read(self, user: str | None, after: int = 0) -> Page:
        with self._open():
            log = self._log(user)
            head, bodies = log.head, log.bodies[rows.start(log.head, after) % rows.SPAN :]
        return Page([rows.decode(body) for body in bodies], head, not rows.holds(head, after))

    def version(self) -> int:
        with self._open():
            return self._writes

    def users(self) -> Iterator[str]:
        with self._open():
            return rows.users_of(self._logs)

    def erase(self, user: str) -> int:
        with self._open():
            self._writes += 1
            return len(self._logs.pop(rows.owner_of(user), _Log(0)).bodies)

    def load_snapshot(self, user: str, key: str) -> tuple[int, bytes] | None:
        with self._open():
            snapshot = self._log(user).snapshot
        return snapshot[1:] if snapshot and snapshot[0] == key else None

    def save_snapshot(self, user: str, key: str, cursor: int, data: bytes) -> None:
        with self._open():
            log = self._log(user)
            if rows.holds(log.head, cursor):
                log.snapshot = (key, cursor, data)

    def close(self) -> None:
        self._closed = True

    def _log(self, user: str | None) -> _Log:
        return self._logs.get(rows.owner_of(user)) or _Log(0)

    def _open(self) -> "threading.Lock":
        if self._closed:
            raise StoreError("The store is closed.")
        return self._lock

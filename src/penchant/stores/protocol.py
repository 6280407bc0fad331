"""What the engine needs from a store."""

from collections.abc import Hashable, Iterable, Iterator
from typing import NamedTuple, Protocol, runtime_checkable

from penchant.evidence import Record


class Page(NamedTuple):
    """Records in the order of their arrival, and the cursor from which to read on.

    ``whole`` says that the page starts at the user's first record: either the cursor was 0, or the
    record that it pointed to has been erased, and what the reader remembers is void.
    """

    records: list[Record]
    cursor: int
    whole: bool


@runtime_checkable
class Store(Protocol):
    """An append-only log per user. Safe to share between threads; faults are ``StoreError``."""

    def append(self, records: Iterable[Record], after: int | None = None) -> int:
        """Write all or nothing, durably. Returns how many were new: a known (user, id) is skipped.

        With ``after``, one user's records are written only if that cursor is still the end of their log.
        """

    def read(self, user: str | None, after: int = 0) -> Page:
        """The user's records that arrived after the cursor. ``None`` owns the rules for everybody."""

    def version(self) -> Hashable | None:
        """A cheap token that differs after any write or erasure by anyone; ``None`` if there is none."""

    def users(self) -> Iterator[str]:
        """Every user with a record."""

    def erase(self, user: str) -> int:
        """Remove the user's records and snapshots without trace. Returns the number of records."""

    def load_snapshot(self, user: str, key: str) -> tuple[int, bytes] | None:
        """The cursor and data of the user's snapshot, if it was saved under ``key``."""

    def save_snapshot(self, user: str, key: str, cursor: int, data: bytes) -> None:
        """Replace the user's one snapshot, a disposable cache, unless the cursor's record is gone.

        A store that is busy may skip this.
        """

    def close(self) -> None:
        """Release files and connections."""


@runtime_checkable
class Rewritable(Protocol):
    """A store that can also forget a part of a user."""

    def rewrite(self, user: str, records: Iterable[Record], after: int) -> bool:
        """Erase the user and give them a new log of ``records``, in one step and without trace of the old.

        Nothing is done, and it returns false, unless their log still ends at ``after``.
        """

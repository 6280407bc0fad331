"""A store in one SQLite file, shared by any number of processes on one machine."""

import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from penchant.errors import StoreError
from penchant.evidence import Record
from penchant.stores import forks, rows, sqlite_file
from penchant.stores.migrations import Migrations
from penchant.stores.protocol import Page
from penchant.stores.sqlite_file import LockedConnection, Turnstile, empty_journal, retry_while_busy, waiting

MIGRATIONS: Migrations = [
    [
        "CREATE TABLE counters (logs INTEGER NOT NULL, erasures INTEGER NOT NULL, scrubbed INTEGER NOT NULL)",
        "INSERT INTO counters VALUES (0, 0, 0)",
        "CREATE TABLE logs (owner BLOB PRIMARY KEY, head INTEGER NOT NULL) WITHOUT ROWID",
        """CREATE TABLE records (
            cursor INTEGER PRIMARY KEY, owner BLOB NOT NULL, key BLOB NOT NULL,
            body BLOB NOT NULL, checksum INTEGER NOT NULL, UNIQUE (owner, key))""",
        """CREATE TABLE snapshots (
            owner BLOB PRIMARY KEY, key BLOB NOT NULL, cursor INTEGER NOT NULL,
            data BLOB NOT NULL, checksum INTEGER NOT NULL)""",
    ]
]

_INSERT = "INSERT INTO records VALUES (?, ?, ?, ?, ?) ON CONFLICT (owner, key) DO NOTHING"
_SELECT = "SELECT cursor, body, checksum FROM records WHERE cursor > ? AND cursor <= ? ORDER BY cursor"


class SqliteStore:
    """A store in one file. Reads have a connection of their own, so they never queue behind a write."""

    def __init__(self, path: str | os.PathLike[str], migrations: Migrations = MIGRATIONS) -> None:
        try:
            self.path = self.address = Path(path).expanduser().resolve()
        except (OSError, RuntimeError, ValueError) as error:
            raise StoreError(f"The store {path!r} cannot be opened: {error}.") from error
        self._reader, self._writer = LockedConnection(self.path), LockedConnection(self.path)
        self._turnstile = Turnstile(self.path)  # Used only by whoever holds the writer.
        forks.guard(self, SqliteStore._disconnected)
        with self._writer.lock:
            sqlite_file.prepare(self.path, migrations)
        self._names = (str(self.path), f"{self.path}-wal")
        self._connect()

    def append(self, records: Iterable[Record], after: int | None = None) -> int:
        with rows.EncodedRows(records) as batch, self._writing() as db:
            _begin(db)
            if after is not None and any(_head(db, owner) != after for owner in batch.owners):
                return 0
            added = _insert(db, batch)
            if added:
                db.execute("COMMIT")
                if batch.may_add_rule:
                    # After a crash SQLite silently drops a damaged journal, so move rules into the file.
                    with suppress(sqlite3.Error):
                        empty_journal(db, 0.1)
        return added

    def read(self, user: str | None, after: int = 0) -> Page:
        owner = rows.owner_of(user)
        with self._current(self._reader) as db:
            db.execute("BEGIN")
            head = _head(db, owner)
            # Reading past the head shows up a head that was damaged into a smaller one.
            found = db.execute(_SELECT, (rows.start(head, after), head | (rows.SPAN - 1))).fetchall()
        return rows.page(owner, head, after, found)

    def version(self) -> tuple[int, int]:
        with self._current(self._reader) as db:
            return self._reader.openings, db.execute("PRAGMA data_version").fetchone()[0]

    def users(self) -> Iterator[str]:
        with self._current(self._reader) as db:
            # Both tables, so that damage to one of them hides nobody.
            found = db.execute("SELECT owner FROM logs UNION SELECT owner FROM records").fetchall()
        return rows.users_of(owner for (owner,) in found)

    def erase(self, user: str) -> int:
        with self._writing() as db:
            _begin(db)
            erased = _delete(db, rows.owner_of(user))
            db.execute("COMMIT")
            _scrub(db)
        return erased

    def rewrite(self, user: str, records: Iterable[Record], after: int) -> bool:
        with rows.EncodedRows(records) as batch, self._writing() as db:
            _begin(db)
            if _head(db, rows.owner_of(user)) != after:
                return False
            _delete(db, rows.owner_of(user))
            _insert(db, batch)
            db.execute("COMMIT")
            _scrub(db)
        return True

    def load_snapshot(self, user: str, key: str) -> tuple[int, bytes] | None:
        owner = rows.owner_of(user)
        with self._current(self._reader) as db:
            found = db.execute(
                "SELECT cursor, data, checksum FROM snapshots WHERE owner = ? AND key = ?",
                (owner, rows.to_bytes(key)),
            ).fetchone()
        return (found[0], found[1]) if found and rows.is_intact(owner, *found) else None

    def save_snapshot(self, user: str, key: str, cursor: int, data: bytes) -> None:
        owner = rows.owner_of(user)
        row = (owner, rows.to_bytes(key), cursor, data, rows.checksum(owner, cursor, data))
        if self._writer.lock.locked():
            return  # A cache is not worth waiting for, here or below.
        with self._current(self._writer) as db, self._turnstile.held(0) as is_ours, waiting(db, 0):
            if is_ours and retry_while_busy(lambda: _begin(db), 0) and rows.holds(_head(db, owner), cursor):
                db.execute("INSERT OR REPLACE INTO snapshots VALUES (?, ?, ?, ?, ?)", row)
                db.execute("COMMIT")

    def close(self) -> None:
        with self._disconnected():
            self._reader.closed = self._writer.closed = True

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        with self._current(self._writer) as db, self._turnstile.held(sqlite_file.PATIENCE) as is_ours:
            if not is_ours:
                raise StoreError(f"The store {self.path} cannot be used: another writer keeps it locked.")
            yield db

    def _current(self, connection: LockedConnection) -> LockedConnection:
        """Return the connection, opened again if the journal was replaced.

        SQLite would go on using a file or a journal that has lost its name, and miss others' writes.
        That happens easily to a journal. Any code in this process that opens and closes the file drops
        SQLite's locks on it, so the next process to disconnect takes itself for the last, and cleans up.
        """
        found = _inodes(self._names)
        if found == self._inodes:
            return connection
        if found[0] != self._inodes[0]:
            raise StoreError(f"The store {self.path} was deleted or replaced while in use. Open it again.")
        with self._disconnected():
            pass
        self._connect()
        return connection

    def _connect(self) -> None:
        with self._reader as db:
            db.execute("PRAGMA data_version")
            self._inodes = _inodes(self._names)

    @contextmanager
    def _disconnected(self) -> Iterator[None]:
        with self._writer.lock, self._reader.lock:
            self._reader.disconnect()
            self._writer.disconnect()
            self._turnstile.disconnect()
            yield


def _inodes(names: Iterable[str]) -> list[int | None]:
    found: list[int | None] = []
    for name in names:
        try:
            found.append(os.stat(name).st_ino)
        except OSError:
            found.append(None)
    return found


def _begin(db: sqlite3.Connection) -> bool:
    db.execute("BEGIN IMMEDIATE")
    return True


def _insert(db: sqlite3.Connection, batch: rows.EncodedRows) -> int:
    heads = {owner: _head(db, owner) or _new_log(db) for owner in sorted(batch.owners)}
    added = 0
    for chunk in batch.chunks():
        for owner, key, body in chunk:
            cursor = heads[owner] + 1
            if db.execute(_INSERT, (cursor, owner, key, body, rows.checksum(owner, cursor, body))).rowcount:
                heads[owner] = cursor
                added += 1
    if added:
        db.executemany("INSERT OR REPLACE INTO logs VALUES (?, ?)", heads.items())
    return added


def _delete(db: sqlite3.Connection, owner: bytes) -> int:
    erased = db.execute("DELETE FROM records WHERE owner = ?", (owner,)).rowcount
    if erased != _head(db, owner) % rows.SPAN:
        raise rows.damaged("some of the user's records cannot be found")
    db.execute("DELETE FROM logs WHERE owner = ?", (owner,))
    db.execute("DELETE FROM snapshots WHERE owner = ?", (owner,))
    if erased:
        db.execute("UPDATE counters SET erasures = erasures + 1")
    return erased


def _head(db: sqlite3.Connection, owner: bytes) -> int:
    """The owner's last cursor, or 0. Two separate b-trees must agree that there is none."""
    found = db.execute("SELECT head FROM logs WHERE owner = ?", (owner,)).fetchone()
    if found and isinstance(found[0], int) and found[0] > rows.SPAN:
        return found[0]
    if found or db.execute("SELECT 1 FROM records WHERE owner = ? LIMIT 1", (owner,)).fetchone():
        raise rows.damaged("a log has lost its head")
    return 0


def _new_log(db: sqlite3.Connection) -> int:
    db.execute("UPDATE counters SET logs = logs + 1")
    return _counter(db, "logs") * rows.SPAN


def _counter(db: sqlite3.Connection, name: str) -> int:
    found = db.execute(f"SELECT {name} FROM counters").fetchone()
    if not found or not isinstance(found[0], int):
        raise rows.damaged("its counters are lost")
    return found[0]


def _scrub(db: sqlite3.Connection) -> None:
    """Rewrite the file if anything was erased since the last rewrite, even by a process that then died.

    ``secure_delete`` is not enough: it misses the copies that rows leave behind when pages are rebalanced.
    """
    erasures = _counter(db, "erasures")
    if erasures == _counter(db, "scrubbed"):
        empty_journal(db, 0.1)  # A write that failed may have left the user's text there.
        return
    try:
        db.execute("VACUUM")
        if not empty_journal(db, sqlite_file.PATIENCE):
            raise sqlite3.OperationalError("another connection is holding a transaction open")
    except sqlite3.Error as error:
        raise StoreError(
            f"The user's records are gone, but traces remain in the file ({error}). Forget the user again."
        ) from error
    db.execute("UPDATE counters SET scrubbed = max(scrubbed, ?)", (erasures,))

"""Connections to a SQLite file: opening it safely, sharing it between threads, and naming its faults."""

import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from penchant.errors import StoreError
from penchant.stores.migrations import Migrations, not_ours, pending

APPLICATION_ID = 0x50454E43  # "PENC", in the file's header.
PATIENCE = 30.0  # Seconds to wait for another writer.

# SQLite quotes a damaged schema in its message, which Python may then fail to decode, and takes a damaged
# length at its word.
_FAULTS = (sqlite3.Error, OSError, UnicodeError, MemoryError, OverflowError)


class LockedConnection:
    """A connection that one thread at a time enters, opened on demand. Leaving it ends any transaction."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.lock = threading.Lock()
        self.openings = 0
        self.closed = False
        self._db: sqlite3.Connection | None = None

    def __enter__(self) -> sqlite3.Connection:
        self.lock.acquire()
        try:
            return self._db or self._open()
        except BaseException as error:
            self.__exit__(None, error, None)
            raise

    def __exit__(self, _type: object, error: BaseException | None, _traceback: object) -> None:
        try:
            if self._db and self._db.in_transaction:
                self._db.rollback()
        except sqlite3.Error:
            self.disconnect()
        finally:
            self.lock.release()
        if isinstance(error, _FAULTS):
            raise _fault(self.path, error) from error

    def disconnect(self) -> None:
        """Close until the next use. The caller holds the lock."""
        db, self._db = self._db, None
        if db:
            db.close()

    def _open(self) -> sqlite3.Connection:
        if self.closed:
            raise StoreError("The store is closed.")
        self._db = _connect(self.path, "rw")
        self.openings += 1
        return self._db


class Turnstile:
    """An empty database beside the store, whose lock a writer holds until its checkpoint is done too.

    Before 3.51.3, SQLite can lose commits if one connection writes while another begins a checkpoint.
    """

    def __init__(self, store: Path) -> None:
        self._path = store.with_name(f"{store.name}-lock")
        self._db: sqlite3.Connection | None = None

    @contextmanager
    def held(self, patience: float) -> Iterator[bool]:
        """Take the lock, and say whether it came free in time."""
        if self._db is None:
            self._db = sqlite3.connect(self._path, timeout=0, isolation_level=None, check_same_thread=False)
        db = self._db
        try:
            yield retry_while_busy(
                lambda: bool(db.executescript("PRAGMA journal_mode = MEMORY; BEGIN IMMEDIATE")), patience
            )
        finally:
            db.rollback()

    def disconnect(self) -> None:
        db, self._db = self._db, None
        if db:
            db.close()


def prepare(path: Path, migrations: Migrations) -> None:
    """Create the store or bring it up to date. Any number of processes may try at once."""
    try:
        if not path.parent.is_dir():
            raise StoreError(f"The store {path} cannot be opened: there is no folder {path.parent}.")
        if path.exists() and (not path.is_file() or path.stat().st_size == 1):  # SQLite takes 1 for empty.
            raise not_ours(str(path))
        if os.path.exists(f"{path}-wal"):
            # Closing a connection that may write would fold this journal into a file that may not be ours.
            with closing(_connect(path, "ro")) as db:
                _pending(db, path, migrations)
        with closing(_connect(path, "rwc")) as db:
            outdated = _pending(db, path, migrations)
            if not retry_while_busy(lambda: _use_wal(db), PATIENCE):
                raise StoreError(f"The store {path} is locked, or on a file system without shared memory.")
            if outdated:
                db.execute("BEGIN IMMEDIATE")
                for statement in _pending(db, path, migrations):
                    db.execute(statement)
                db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
                db.execute(f"PRAGMA user_version = {len(migrations)}")
                db.execute("COMMIT")
    except (*_FAULTS, ValueError) as error:
        raise _fault(path, error) from error


def empty_journal(db: sqlite3.Connection, patience: float) -> bool:
    """Move the write-ahead log into the file and cut it to nothing. False if somebody kept using it."""
    with waiting(db, min(patience, 1.0)):
        return retry_while_busy(
            lambda: not db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0], patience
        )


@contextmanager
def waiting(db: sqlite3.Connection, seconds: float) -> Iterator[None]:
    """Wait this long for other connections, instead of the usual time."""
    db.execute(f"PRAGMA busy_timeout = {int(seconds * 1000)}")
    try:
        yield
    finally:
        db.execute(f"PRAGMA busy_timeout = {int(PATIENCE * 1000)}")


def retry_while_busy(attempt: Callable[[], bool], patience: float) -> bool:
    """Repeat one of the steps for which SQLite itself does not wait when the file is busy."""
    deadline = time.monotonic() + patience
    while True:
        try:
            if attempt():
                return True
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY:
                raise
        if time.monotonic() >= deadline:
            return False
        time.sleep(0.005)


def _use_wal(db: sqlite3.Connection) -> bool:
    return bool(db.execute("PRAGMA journal_mode = WAL").fetchone()[0] == "wal")


def _connect(path: Path, mode: str) -> sqlite3.Connection:
    uri = f"{path.as_uri()}?mode={mode}"
    db = sqlite3.connect(uri, uri=True, timeout=PATIENCE, isolation_level=None, check_same_thread=False)
    try:
        db.executescript(
            """PRAGMA synchronous = FULL; PRAGMA secure_delete = ON; PRAGMA cell_size_check = ON;
            PRAGMA journal_size_limit = 16777216;"""
        )
    except BaseException:
        db.close()
        raise
    return db


def _pending(db: sqlite3.Connection, path: Path, migrations: Migrations) -> list[str]:
    application, version, tables = db.execute(
        "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if (application or version or tables) and (application != APPLICATION_ID or version < 1):
        raise not_ours(str(path))
    return pending(migrations, version, str(path))


def _fault(path: Path, error: BaseException) -> StoreError:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if code == sqlite3.SQLITE_NOTADB:
        return StoreError(f"{path} is not a Penchant store, or its header is damaged ({error}).")
    if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_CONSTRAINT):
        return StoreError(f"The store {path} is damaged ({error}). Restore it from a backup.")
    return StoreError(f"The store {path} cannot be used: {error}.")

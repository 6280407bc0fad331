"""Connections to PostgreSQL: a pool without threads of its own, and errors without passwords."""

import os
import re
import threading
import time
from collections.abc import Callable, Generator
from typing import Any, TypeVar
from urllib.parse import unquote

import psycopg
from psycopg.conninfo import conninfo_to_dict

from penchant.errors import StoreError

T = TypeVar("T")

SIZE = 8
PATIENCE = 30.0  # Seconds to wait for a free connection.
SILENCE = 60.0  # Seconds to wait for the answer to one statement.

# A server that has vanished should be an error within a minute, not a hang. The URL overrides these.
_DEFAULTS = {
    "connect_timeout": 10,
    "keepalives_idle": 20,
    "keepalives_interval": 5,
    "tcp_user_timeout": 40_000,
    "fallback_application_name": "penchant",
}


class TimedConnection(psycopg.Connection[tuple[Any, ...]]):
    """Gives up on a server that is frozen, or spinning on a damaged page, where its own timeouts fail too."""

    patient = False

    def wait(self, gen: Any, *args: Any, **kwargs: Any) -> Any:
        return super().wait(gen if self.patient else _with_deadline(gen), *args, **kwargs)


def _with_deadline(exchange: Generator[Any, Any, T]) -> Generator[Any, Any, T]:
    """End an exchange that takes too long. psycopg resumes it ten times a second, even with no answer."""
    deadline, ready = time.monotonic() + SILENCE, None
    while True:
        try:
            wanted = exchange.send(ready)
        except StopIteration as finished:
            result: T = finished.value
            return result
        ready = yield wanted
        if not ready and time.monotonic() > deadline:
            raise psycopg.OperationalError(f"the server gave no answer for {SILENCE:g} s")


class Pool:
    """Up to ``SIZE`` connections, opened on demand.

    psycopg_pool connects in background threads. A forked child lacks them, and a wrong password reaches
    the caller only as a timeout.
    """

    def __init__(self, url: str) -> None:
        self._secrets = _secrets(url)
        try:
            self._settings: dict[str, Any] = {**_DEFAULTS, **conninfo_to_dict(url)}
        except (psycopg.Error, ValueError):
            self._settings = {}  # Raised below, so that the error keeps no link to one that quotes the URL.
        if not self._settings:
            raise StoreError(
                "The PostgreSQL URL is malformed. Write postgresql://user:password@host:port/database, "
                "with any @, /, % or space in the password percent-encoded."
            )
        self._closed = False
        self._inherited: list[TimedConnection] = []
        self._idle: list[TimedConnection] = []
        self._start()

    def run(self, work: Callable[[TimedConnection], T]) -> T:
        """Do ``work``, which must be safe to repeat: after a restart, the idle connections are all dead."""
        if self._process != os.getpid():
            self._start()
        if self._closed:
            raise StoreError("The store is closed.")
        places = self._places
        if not places.acquire(timeout=PATIENCE):
            raise StoreError(f"All {SIZE} connections to PostgreSQL stayed busy for {PATIENCE:.0f} s.")
        try:
            return self._attempt(work)
        except (psycopg.Error, UnicodeError) as error:
            # Only the first line: the detail below it can quote a user's row.
            message = str(error).partition("\n")[0]
        finally:
            places.release()
        for secret in self._secrets:
            message = re.sub(rf"(?<![^\W_]){re.escape(secret)}(?![^\W_])", "***", message)
        raise StoreError(f"The PostgreSQL store cannot be used: {message}")

    def close(self) -> None:
        self._closed = True
        while self._process == os.getpid() and (connection := self._take()):
            connection.close()

    def _start(self) -> None:
        # Closing a parent's connections would end its sessions, so a forked child only sets them aside.
        self._inherited += self._idle
        self._idle = []
        self._places = threading.Semaphore(SIZE)
        self._process = os.getpid()

    def _take(self) -> TimedConnection | None:
        try:
            return self._idle.pop()
        except IndexError:
            return None

    def _attempt(self, work: Callable[[TimedConnection], T]) -> T:
        while True:
            used = self._take()
            # Behind PgBouncer the next transaction may reach a session that lacks a prepared statement.
            options = {"autocommit": True, "prepare_threshold": None, **self._settings}
            connection = used or TimedConnection.connect(**options)
            try:
                result = work(connection)
            except BaseException as error:
                stale = used is not None and connection.broken and isinstance(error, psycopg.Error)
                connection.close()  # Which also rolls back.
                if not stale:
                    raise
            else:
                self._idle.append(connection)
                if self._closed:
                    self.close()
                return result


def _secrets(url: str) -> list[str]:
    """The password, and its pieces: with a bare ``@`` or ``/`` in it, they pass for a host or a port."""
    passwords = re.findall(r"^[^:]*://[^:]*:(.*)@", url, re.DOTALL) + re.findall(r"password=([^&]*)", url)
    pieces = {piece for password in passwords for piece in (password, *re.split(r"[@/:?#,&=]", password))}
    return sorted((pieces | set(map(unquote, pieces))) - {""}, key=len, reverse=True)

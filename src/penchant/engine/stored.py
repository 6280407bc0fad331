"""Reading a store that must exist already."""

import os
import re
from collections.abc import Iterator
from contextlib import closing, nullcontext
from datetime import UTC, datetime
from typing import Any

from penchant.errors import StoreError
from penchant.evidence import Record, current, unexpired
from penchant.stores import open_store

_SQLITE_URL = re.compile(r"^sqlite(\+\w+)?:/{1,3}", re.IGNORECASE)
_NOT_A_FILE = re.compile(r"^:memory:$|^$|^\s*\w[\w+]+:/|(^|\s)(dbname|password)=")


def missing_file(store: object) -> str | None:
    """The path of the SQLite file that opening a store would create, if there is one."""
    if not isinstance(store, str | os.PathLike):
        return None
    path = _SQLITE_URL.sub("", os.fsdecode(store))
    return None if _NOT_A_FILE.search(path) or os.path.exists(os.path.expanduser(path)) else path


def refuse_missing(store: object) -> None:
    """For work that only reads, where a misspelt path would pass for a store with no users."""
    if path := missing_file(store):
        raise StoreError(f"There is no store at {path}.")


def stored_logs(store: Any) -> Iterator[list[Record]]:
    """Each user's items with today's status, and none that has expired. An open store stays open."""
    refuse_missing(store)
    opened, now = open_store(store), datetime.now(UTC)
    with nullcontext() if opened is store else closing(opened):
        for user in sorted(opened.users()):
            yield unexpired(current(opened.read(user).records), now)

"""Choosing a store from what the caller wrote."""

import os
import re

from penchant.errors import InvalidInput, StoreError, install_hint
from penchant.stores.memory import MemoryStore
from penchant.stores.protocol import Store

Target = Store | str | os.PathLike[str] | None

_URL = re.compile(r"\s*([a-z][a-z0-9]+)(?:\+\w+)?:/(.*)", re.IGNORECASE | re.DOTALL)


def open_store(target: Target = None) -> Store:
    """Open a store: memory for ``None``, SQLite for a path, PostgreSQL for a URL. A store is itself."""
    if target is None or target == ":memory:":
        return MemoryStore()
    if isinstance(target, Store):
        return target
    text = os.fsdecode(target) if isinstance(target, str | os.PathLike) else ""
    if not text.strip():
        raise InvalidInput("The store must be None, the path of a SQLite file or a postgresql:// URL.")
    url = _URL.fullmatch(text)
    if url:
        # A URL that has passed through pathlib has lost one of its two slashes.
        scheme, rest = url[1].lower(), url[2].removeprefix("/").strip()
        if scheme in ("postgres", "postgresql"):
            return _postgres(f"postgresql://{rest}")
        if scheme != "sqlite":
            raise StoreError(f"There is no {scheme}:// store. Give a file's path or a postgresql:// URL.")
        text = rest.removeprefix("/")
        if text in ("", ":memory:"):
            return MemoryStore()
    elif re.search(r"(^|\s)(dbname|password)=", text):
        raise StoreError("Give PostgreSQL's settings as a postgresql:// URL.")
    from penchant.stores.sqlite import SqliteStore

    return SqliteStore(text)


def is_same(one: Store, other: Store) -> bool:
    """Are they one store, or opened from the same file or URL?"""
    return bool(getattr(one, "address", id(one)) == getattr(other, "address", id(other)))


def _postgres(url: str) -> Store:
    try:
        from penchant.stores.postgres import PostgresStore
    except ImportError as error:
        raise StoreError(f"PostgreSQL needs psycopg. {install_hint('postgres')}") from error
    return PostgresStore(url)

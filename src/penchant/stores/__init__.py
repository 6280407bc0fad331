"""Where the evidence log is kept: memory, SQLite or PostgreSQL, behind one protocol."""

from penchant.stores.memory import MemoryStore
from penchant.stores.opening import is_same, open_store
from penchant.stores.protocol import Page, Rewritable, Store

__all__ = ["MemoryStore", "Page", "Rewritable", "Store", "is_same", "open_store"]

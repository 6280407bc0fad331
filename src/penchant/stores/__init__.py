"""Where the evidence log is kept: memory, SQLite or PostgreSQL, behind one protocol."""

from penchant.stores.memory import MemoryStore
from penchant.stores.opening import open_store
from penchant.stores.protocol import Page, Store

__all__ = ["MemoryStore", "Page", "Store", "open_store"]

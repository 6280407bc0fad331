"""A gate whose engine keeps up with the server's list of tools."""

import logging
import threading
import time
from collections.abc import Mapping
from typing import Any

from penchant.engine import Engine
from penchant.engine.gate import Gate
from penchant.errors import InvalidInput, PenchantError
from penchant.integrations.mcp.results import with_room_for_note
from penchant.integrations.mcp.wire import Message, Peer, all_tools, member
from penchant.tools import Tool, load_tools

MAX_AGE = 60  # Seconds. A server need not say that its tools have changed.

log = logging.getLogger("penchant")


class Listing:
    def __init__(self, server: Peer, gate: Gate, options: Mapping[str, Any], prepares: bool) -> None:
        self._server, self._gate, self._options, self.prepares = server, gate, options, prepares
        self._lock, self._stale = threading.Lock(), threading.Event()
        self._definitions: list[Any] | None = None
        self._read_at = 0.0

    def expire(self) -> None:
        self._stale.set()

    def prepared(self, page: list[Any], meta: Mapping[str, Any]) -> list[Any]:
        """One page of the server's tools as the model is to see them, or as it is if they cannot be read."""
        try:
            self.refresh(None, meta)
            return [with_room_for_note(self._gate.prepare(t)) if isinstance(t, dict) else t for t in page]
        except PenchantError as error:
            log.warning("The server's tools are shown unprepared: %s", error)
            return page

    def output_schema(self, name: str) -> Message:
        """What the client holds a tool's structured results to."""
        tool = next((t for t in self._definitions or () if isinstance(t, dict) and t.get("name") == name), {})
        return member(with_room_for_note(tool) if self.prepares else tool, "outputSchema")

    def refresh(self, tool: str | None, meta: Mapping[str, Any]) -> None:
        """Read the list again if it may have changed, since an unknown tool would go unguarded."""
        with self._lock:
            old = self._stale.is_set() or time.monotonic() - self._read_at > MAX_AGE
            if not old and (tool is None or tool in self._gate.engine.tools):
                return
            self._stale.clear()
            self._read_at = -MAX_AGE  # If this fails, the next call tries again.
            definitions = all_tools(self._server, meta)
            if definitions != self._definitions:
                self._gate.engine = Engine(_readable(definitions), **self._options)
                self._definitions = definitions
            self._read_at = time.monotonic()


def _readable(definitions: list[Any]) -> list[Tool]:
    """Load each definition by itself, and skip a broken one with a warning."""
    tools: dict[str, Tool] = {}
    for definition in definitions:
        try:
            tools |= load_tools([definition])
        except InvalidInput as error:
            log.warning("A tool is left unguarded, or blocked if it has rules: %s", error)
    return list(tools.values())

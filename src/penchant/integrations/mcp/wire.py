"""JSON-RPC over a pair of pipes, one message a line."""

import json
import os
import threading
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, Protocol

from penchant.errors import PenchantError, brief

Message = dict[str, Any]

VERSION = "io.modelcontextprotocol/protocolVersion"
CAPABILITIES = "io.modelcontextprotocol/clientCapabilities"
CLIENT = "io.modelcontextprotocol/clientInfo"
PARSE_ERROR, INVALID_REQUEST, INVALID_PARAMS, INTERNAL_ERROR = -32700, -32600, -32602, -32603
TIMEOUT = 60  # Seconds that a server has for each page of its tools.
MAX_PAGES = 1000


class Writer(Protocol):
    def write(self, line: bytes, /) -> object: ...
    def flush(self) -> None: ...
    def close(self) -> None: ...


class Peer:
    """The client or the server, as the proxy sees it."""

    def __init__(self, name: str, reader: Iterable[bytes], writer: Writer) -> None:
        self.name, self._reader, self._writer = name, reader, writer
        self._writing, self._lock = threading.Lock(), threading.Lock()
        self._waiting: dict[str, Future[Message]] = {}
        self._gone = False

    def lines(self) -> Iterator[tuple[bytes, Any]]:
        """Each line that is not an awaited response, with its JSON, or ``None`` if it has none."""
        try:
            for line in self._reader:
                message = parsed(line)
                responds = isinstance(message, dict) and "method" not in message
                if line.strip() and not (responds and self.settle(message.get("id"), message)):
                    yield line, message
        finally:
            with self._lock:
                self._gone, waiting, self._waiting = True, self._waiting, {}
            for future in waiting.values():
                future.set_result(self._absent())

    def write(self, line: bytes) -> None:
        # A peer that has gone is noticed where its output ends.
        with self._writing, suppress(OSError, ValueError):
            self._writer.write(line if line.endswith(b"\n") else line + b"\n")
            self._writer.flush()

    def send(self, message: Mapping[str, Any]) -> None:
        self.write(encoded(message))

    def request(self, method: Any, params: Mapping[str, Any], id: Any = None) -> Future[Message]:
        """Send a request. Its response goes to the future, and not to ``lines``."""
        id, future = new_id() if id is None else id, Future[Message]()
        with self._lock:
            if self._gone:
                future.set_result(self._absent())
                return future
            self._waiting[repr(id)] = future
        self.send({"id": id, "method": method, "params": params})
        return future

    def settle(self, id: Any, response: Message) -> bool:
        """End the wait for a response, and say whether there was one."""
        with self._lock:
            future = self._waiting.pop(repr(id), None)
        if future is not None:
            future.set_result(response)
        return future is not None

    def close(self) -> None:
        with self._writing, suppress(OSError):
            self._writer.close()

    def _absent(self) -> Message:
        return error(INTERNAL_ERROR, f"The {self.name} has closed the connection.")


def new_id() -> str:
    """Make a request id that neither side would choose for its own requests."""
    return f"penchant-{os.urandom(12).hex()}"


def error(code: int, message: str) -> Message:
    return {"error": {"code": code, "message": message}}


def member(value: Any, key: str) -> Message:
    """The object under a key, or an empty one if a peer sent something else."""
    found = value.get(key) if isinstance(value, dict) else None
    return found if isinstance(found, dict) else {}


def result_of(server: Peer, method: str, params: Mapping[str, Any]) -> Message:
    try:
        response = server.request(method, params).result(TIMEOUT)
    except TimeoutError:
        raise PenchantError(f"The server did not answer {method} within {TIMEOUT} seconds.") from None
    if not isinstance(response.get("result"), dict):
        raise PenchantError(
            f"The server failed at {method}: {brief(member(response, 'error').get('message'), 200)}"
        )
    return member(response, "result")


def all_tools(server: Peer, meta: Mapping[str, Any]) -> list[Any]:
    """Every page of the server's tools. In the new protocol, each request says who the client is."""
    envelope = {key: meta[key] for key in (VERSION, CAPABILITIES, CLIENT) if key in meta}
    params: Message = {"_meta": envelope} if envelope else {}
    tools: list[Any] = []
    for _ in range(MAX_PAGES):
        page = result_of(server, "tools/list", params)
        if not isinstance(page.get("tools"), list):
            raise PenchantError("The server's answer to tools/list holds no list of tools.")
        tools += page["tools"]
        if not page.get("nextCursor"):
            return tools
        params = {**params, "cursor": page["nextCursor"]}
    raise PenchantError(f"The server's list of tools has more than {MAX_PAGES:,} pages.")


def encoded(message: Mapping[str, Any]) -> bytes:
    return json.dumps({"jsonrpc": "2.0", **message}, separators=(",", ":")).encode()


def parsed(line: bytes) -> Any:
    try:
        return json.loads(line)
    except (ValueError, RecursionError):
        return None

"""A Streamable HTTP server behind the same two pipes as a child process, through the official SDK."""

import logging
import queue
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from penchant.errors import optional
from penchant.integrations.mcp import wire
from penchant.integrations.mcp.wire import Message, Peer, member

optional("mcp", "mcp")

import anyio  # noqa: E402
import httpx2  # noqa: E402
from anyio.from_thread import BlockingPortal, start_blocking_portal  # noqa: E402
from mcp.client.streamable_http import streamable_http_client  # noqa: E402
from mcp.shared import inbound  # noqa: E402
from mcp.shared.message import ClientMessageMetadata, SessionMessage  # noqa: E402
from mcp.types import jsonrpc_message_adapter  # noqa: E402

log = logging.getLogger("penchant")


@contextmanager
def connected(url: str, headers: Mapping[str, str]) -> Iterator[Peer]:
    """The server at ``url``. Every request carries ``headers``."""
    timeout = httpx2.Timeout(30, read=None)  # A tool takes as long as it takes.
    http = httpx2.AsyncClient(
        headers=dict(headers), timeout=timeout, event_hooks={"response": [_log_refusal]}
    )
    transport = streamable_http_client(url, http_client=http, keep_open_on_network_error=True)
    with ExitStack() as stack:
        sdk = logging.getLogger(streamable_http_client.__module__)
        sdk.addFilter(_without_traceback)
        stack.callback(sdk.removeFilter, _without_traceback)
        portal = stack.enter_context(start_blocking_portal())
        stack.enter_context(portal.wrap_async_context_manager(http))
        streams = portal.wrap_async_context_manager(transport)
        incoming, outgoing = streams.__enter__()
        stack.callback(streams.__exit__, None, None, None)  # It would wrap the caller's error in a group.
        pipes = _Pipes(portal, outgoing)
        stack.callback(portal.start_task_soon(pipes.receive, incoming).cancel)
        yield Peer("server", pipes, pipes)


def _without_traceback(record: logging.LogRecord) -> bool:
    """The SDK logs a server that is down with a page of traceback."""
    record.exc_info = None
    return True


async def _log_refusal(response: httpx2.Response) -> None:
    """The SDK hides the status, which is what tells of a wrong header."""
    if response.request.method == "POST" and response.status_code in (401, 403, 404):
        log.error("The server answered %d %s.", response.status_code, response.reason_phrase)


class _Pipes:
    """Lines to write to the server and to read from it."""

    def __init__(self, portal: BlockingPortal, outgoing: Any) -> None:
        self._portal, self._outgoing = portal, outgoing
        self._lines = queue.SimpleQueue[bytes]()
        self._awaited: dict[str, str] = {}  # The method of each request that has no response yet.
        self._answered = threading.Condition()
        self._version: str | None = None  # What the handshake agreed on.
        self._mirrored: dict[Any, Any] = {}  # By tool, the arguments that also travel as headers.

    def __iter__(self) -> Iterator[bytes]:
        return iter(self._lines.get, b"")

    def write(self, line: bytes) -> None:
        parsed = wire.parsed(line)
        try:
            message = jsonrpc_message_adapter.validate_python({"jsonrpc": "2.0", **parsed})
        except (TypeError, ValueError):
            id = parsed.get("id") if isinstance(parsed, dict) else None
            self._lines.put(
                wire.encoded({"id": id, **wire.error(wire.INVALID_REQUEST, "This is no message.")})
            )
            return
        with self._answered:
            if "method" in parsed and "id" in parsed:
                self._awaited[repr(parsed["id"])] = parsed["method"]
            elif parsed.get("method") == "notifications/cancelled":
                self._awaited.pop(repr(member(parsed, "params").get("requestId")), None)
        sent = SessionMessage(message, ClientMessageMetadata(headers=self._headers(parsed)))
        with suppress(anyio.ClosedResourceError, anyio.BrokenResourceError, RuntimeError):
            self._portal.call(self._outgoing.send, sent)

    def flush(self) -> None:
        """Nothing is buffered."""

    def close(self) -> None:
        """End the server's output, once it has answered what it was asked."""
        with self._answered:
            self._answered.wait_for(lambda: not self._awaited, wire.TIMEOUT)
        self._lines.put(b"")

    async def receive(self, incoming: Any) -> None:
        try:
            async for received in incoming:
                if isinstance(received, Exception):
                    log.error("A message of the server's could not be read: %s", received)
                else:
                    self._take(received.message.model_dump(by_alias=True, mode="json", exclude_unset=True))
        finally:
            self._lines.put(b"")

    def _take(self, message: Message) -> None:
        with self._answered:
            method = None if "method" in message else self._awaited.pop(repr(message.get("id")), None)
            result = member(message, "result")
            if method == "initialize":
                self._version = result.get("protocolVersion")
            elif method == "tools/list":
                for tool in result.get("tools") or ():
                    if isinstance(tool, dict):
                        self._mirrored[tool.get("name")] = inbound.x_mcp_header_map(tool.get("inputSchema"))
            self._lines.put(wire.encoded(message))
            self._answered.notify_all()

    def _headers(self, message: Message) -> dict[str, str]:
        """The protocol's own headers. The new one repeats a request's method, its name and some arguments."""
        method, params = message.get("method"), member(message, "params")
        version = member(params, "_meta").get(wire.VERSION)
        if not isinstance(version, str) or not isinstance(method, str):
            agreed = None if method == "initialize" else self._version
            return {inbound.MCP_PROTOCOL_VERSION_HEADER: agreed} if agreed else {}
        headers = {inbound.MCP_PROTOCOL_VERSION_HEADER: version, inbound.MCP_METHOD_HEADER: method}
        name = params.get(inbound.NAME_BEARING_METHODS.get(method, ""))
        if isinstance(name, str):
            headers[inbound.MCP_NAME_HEADER] = inbound.encode_header_value(name)
            if method == "tools/call":
                headers |= inbound.mcp_param_headers(
                    self._mirrored.get(name, {}), member(params, "arguments")
                )
        return headers

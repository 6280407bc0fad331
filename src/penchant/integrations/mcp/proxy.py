"""Routing between client and server. What is neither a call nor a list to prepare passes byte for byte."""

import logging
import threading
from collections.abc import Mapping
from typing import Any

from penchant.engine.gate import Gate, refusal
from penchant.errors import PenchantError
from penchant.integrations.mcp import wire
from penchant.integrations.mcp.calls import Calls, PendingCall, held
from penchant.integrations.mcp.listing import Listing
from penchant.integrations.mcp.wire import Message, Peer, member

log = logging.getLogger("penchant")


class Proxy:
    def __init__(
        self, client: Peer, server: Peer, gate: Gate, options: Mapping[str, Any], prepares: bool = False
    ) -> None:
        self._client, self._server, self._shadow = client, server, gate.shadow
        self._listing, self._calls = Listing(server, gate, options), Calls(client, server, gate)
        self._prepares, self._lists = prepares, set[threading.Thread]()
        self._handshake: Message = {}
        self._in_flight: dict[str, tuple[PendingCall, threading.Thread]] = {}

    def from_client(self) -> None:
        """Route the client's messages until it has no more, and its last calls have gone out."""
        for line, message in self._client.lines():
            if message is None:  # What cannot be read here might be a tool call to a laxer parser.
                self._client.send({"id": None, **wire.error(wire.PARSE_ERROR, "The message is not JSON.")})
            elif isinstance(message, list) and any(map(self._is_ours, message)):
                for part in filter(lambda part: isinstance(part, dict), message):
                    self._route(part, None)
            else:
                self._route(message, line)
        for call, _ in list(self._in_flight.values()):
            call.dispatched.wait()

    def from_server(self) -> None:
        """Pass on the server's messages until it has no more, and every call has had its response."""
        for line, message in self._server.lines():
            if _method(message) == "notifications/tools/list_changed":
                self._listing.expire()
            self._client.write(line)
        for call, thread in list(self._in_flight.values()):
            self._withdraw_form(call)
            thread.join(wire.TIMEOUT)
        for thread in list(self._lists):
            thread.join(wire.TIMEOUT)

    def _route(self, message: Any, line: bytes | None) -> None:
        match _method(message):
            case "tools/call":
                return self._start(message)
            case "initialize":
                self._handshake = member(message, "params")
            case "tools/list":
                self._listing.expire()
                if self._prepares and message.get("id") is not None:
                    return self._list(message)
            case "notifications/cancelled":
                self._cancel(member(message, "params").get("requestId"))
        return self._server.send(message) if line is None else self._server.write(line)

    def _is_ours(self, message: Any) -> bool:
        return bool(_method(message) == "tools/call" or (self._prepares and _method(message) == "tools/list"))

    def _list(self, request: Message) -> None:
        """Pass on a request for tools, and prepare those in the response."""
        waiting = self._server.request("tools/list", member(request, "params"), request["id"])

        def respond() -> None:
            response = waiting.result()
            tools = member(response, "result").get("tools")
            if isinstance(tools, list):
                response["result"]["tools"] = self._listing.prepared(
                    tools, member(member(request, "params"), "_meta")
                )
            self._client.send({**response, "id": request["id"]})
            self._lists.discard(thread)

        thread = threading.Thread(target=respond, daemon=True)
        self._lists.add(thread)
        thread.start()

    def _start(self, request: Message) -> None:
        if request.get("id") is None or not isinstance(member(request, "params").get("name"), str):
            problem = wire.error(wire.INVALID_PARAMS, "A tool call needs an id and the tool's name.")
            return self._client.send({"id": request.get("id"), **problem})
        call = PendingCall.of(request, self._handshake)
        # A call may wait for the user or the server, and other messages must go by meanwhile.
        thread = threading.Thread(target=self._serve, args=(call,), daemon=True)
        self._in_flight[repr(call.id)] = call, thread
        return thread.start()

    def _serve(self, call: PendingCall) -> None:
        try:
            response = self._respond(call)
        except Exception:  # The client would otherwise wait for ever.
            log.exception("A call of %s failed in the proxy.", call.params["name"])
            response = wire.error(wire.INTERNAL_ERROR, "The call failed in Penchant's proxy.")
        if not call.cancelled:
            self._client.send({**response, "id": call.id})
        call.dispatched.set()
        self._in_flight.pop(repr(call.id), None)

    def _respond(self, call: PendingCall) -> Message:
        try:
            self._listing.refresh(call.params["name"], member(call.params, "_meta"))
        except PenchantError as error:
            log.error("The server's tools cannot be read: %s", error)
            if not self._shadow:
                return held(call, refusal([str(error)]))
        return self._calls.respond(call)

    def _cancel(self, id: Any) -> None:
        found = self._in_flight.get(repr(id))
        if found:
            found[0].cancelled = True
            self._withdraw_form(found[0])
            self._server.settle(id, {})  # A server need not respond to a cancelled request.

    def _withdraw_form(self, call: PendingCall) -> None:
        asking = call.asking
        if asking and self._client.settle(asking, {"result": {"action": "cancel"}}):
            self._client.send({"method": "notifications/cancelled", "params": {"requestId": asking}})


def _method(message: Any) -> Any:
    return message.get("method") if isinstance(message, dict) else None

"""Routing between client and server. What is neither a call nor a list to prepare passes byte for byte."""

import logging
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from typing import Any

from penchant.engine.gate import Gate, refusal
from penchant.errors import PenchantError
from penchant.integrations.mcp import wire
from penchant.integrations.mcp.calls import Calls, PendingCall
from penchant.integrations.mcp.listing import Listing
from penchant.integrations.mcp.wire import Message, Peer, member

log = logging.getLogger("penchant")

Reply = Callable[[Message | None], object]  # Takes a request's response, or ``None`` if it is to have none.


class Proxy:
    def __init__(
        self, client: Peer, server: Peer, gate: Gate, options: Mapping[str, Any], prepares: bool
    ) -> None:
        self._client, self._server, self._shadow = client, server, gate.shadow
        self._listing = Listing(server, gate, options, prepares)
        self._calls = Calls(client, server, gate, self._listing)
        self._handshake: Message = {}
        self._in_flight: dict[str, PendingCall] = {}
        self._threads: set[threading.Thread] = set()

    def from_client(self) -> None:
        """Route the client's messages until it has no more, and its last calls have gone out."""
        for line, message in self._client.lines():
            if message is None:  # What cannot be read here might be a tool call to a laxer parser.
                self._client.send({"id": None, **wire.error(wire.PARSE_ERROR, "The message is not JSON.")})
            elif isinstance(message, list) and message:
                self._batch(message)
            elif not self._take(message, self._pass_back):
                self._server.write(line)
        for call in list(self._in_flight.values()):
            call.dispatched.wait()

    def _pass_back(self, response: Message | None) -> None:
        if response:
            self._client.send(response)

    def from_server(self) -> None:
        """Pass on the server's messages until it has no more, and every call has had its response."""
        for line, message in self._server.lines():
            if _method(message) == "notifications/tools/list_changed":
                self._listing.expire()
            self._client.write(line)
        for call in list(self._in_flight.values()):
            self._withdraw_form(call)
        for thread in list(self._threads):
            if thread.is_alive():
                thread.join(wire.TIMEOUT)

    def _batch(self, messages: list[Any]) -> None:
        """Send a batch's messages on one by one, and answer its requests together."""
        waiting: list[Future[Any]] = []
        for message in messages:
            future = Future[Any]()
            if not isinstance(message, dict):
                future.set_result({"id": None, **wire.error(wire.INVALID_REQUEST, "This is no message.")})
            elif self._take(message, future.set_result):
                pass
            elif "method" in message and "id" in message:
                future = self._server.request(message["method"], member(message, "params"), message["id"])
            else:
                future.set_result(None)
                if "method" in message or not self._client.settle(message.get("id"), message):
                    self._server.send(message)
            waiting.append(future)

        def respond() -> None:
            responses = [wire.encoded(found) for future in waiting if (found := future.result())]
            if responses:
                self._client.write(b"[%b]" % b",".join(responses))

        self._spawn(respond)

    def _take(self, message: Any, reply: Reply) -> bool:
        """Deal with a message if it is the proxy's to answer. Otherwise only take note of it."""
        match _method(message):
            case "tools/call":
                self._start(message, reply)
                return True
            case "initialize":
                self._handshake = member(message, "params")
            case "tools/list":
                self._listing.expire()
                if self._listing.prepares and message.get("id") is not None:
                    self._list(message, reply)
                    return True
            case "tasks/get" | "tasks/result" | "tasks/cancel":
                response = self._calls.tasks.respond(message)
                if response:
                    reply({**response, "id": message.get("id")})
                    return True
            case "notifications/cancelled":
                self._cancel(member(message, "params").get("requestId"))
        return False

    def _spawn(self, work: Callable[[], object]) -> None:
        """Do something that waits for the user or the server, while other messages go by."""

        def run() -> None:
            try:
                work()
            finally:
                self._threads.discard(thread)

        thread = threading.Thread(target=run, daemon=True)
        self._threads.add(thread)
        thread.start()

    def _list(self, request: Message, reply: Reply) -> None:
        """Pass on a request for tools, and prepare those in the response."""
        params = member(request, "params")
        waiting = self._server.request("tools/list", params, request["id"])

        def respond() -> None:
            response = waiting.result()
            tools = member(response, "result").get("tools")
            if isinstance(tools, list):
                response["result"]["tools"] = self._listing.prepared(tools, member(params, "_meta"))
            reply({**response, "id": request["id"]})

        self._spawn(respond)

    def _start(self, request: Message, reply: Reply) -> None:
        if request.get("id") is None or not isinstance(member(request, "params").get("name"), str):
            problem = wire.error(wire.INVALID_PARAMS, "A tool call needs an id and the tool's name.")
            reply({"id": request.get("id"), **problem})
            return
        call = self._in_flight[repr(request["id"])] = PendingCall.of(request, self._handshake)
        self._spawn(lambda: self._serve(call, reply))

    def _serve(self, call: PendingCall, reply: Reply) -> None:
        try:
            response = self._respond(call)
        except Exception:  # The client would otherwise wait for ever.
            log.exception("A call of %s failed in the proxy.", call.params["name"])
            response = wire.error(wire.INTERNAL_ERROR, "The call failed in Penchant's proxy.")
        reply(None if call.cancelled else {**response, "id": call.id})
        call.dispatched.set()
        self._in_flight.pop(repr(call.id), None)

    def _respond(self, call: PendingCall) -> Message:
        try:
            self._listing.refresh(call.params["name"], member(call.params, "_meta"))
        except PenchantError as error:
            log.error("The server's tools cannot be read: %s", error)
            if not self._shadow:
                return self._calls.held(call, refusal([str(error)]))
        return self._calls.respond(call)

    def _cancel(self, id: Any) -> None:
        found = self._in_flight.get(repr(id))
        if found:
            found.cancelled = True
            self._withdraw_form(found)
            self._server.settle(id, {})  # A server need not respond to a cancelled request.

    def _withdraw_form(self, call: PendingCall) -> None:
        asking = call.asking
        if asking and self._client.settle(asking, {"result": {"action": "cancel"}}):
            self._client.send({"method": "notifications/cancelled", "params": {"requestId": asking}})


def _method(message: Any) -> Any:
    return message.get("method") if isinstance(message, dict) else None

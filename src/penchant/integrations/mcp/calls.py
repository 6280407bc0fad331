"""One ``tools/call``, from the client's request to the response that it gets."""

import threading
from dataclasses import dataclass, field, replace
from typing import Any

from cachetools import LRUCache

from penchant.engine.gate import Action, Attempt, Gate, Ruling, refusal
from penchant.integrations.mcp import forms, results
from penchant.integrations.mcp.listing import Listing
from penchant.integrations.mcp.wire import (
    CAPABILITIES,
    CLIENT,
    INVALID_PARAMS,
    VERSION,
    Message,
    Peer,
    member,
    new_id,
)

MAX_PAUSED = 1000
QUESTION = "penchant"  # The key of our question among a result's input requests.
_REFUSED = (-32601, INVALID_PARAMS)  # No such method, or bad parameters: the tool was never entered.
_CONTINUATION = ("requestState", "inputResponses")


@dataclass
class PendingCall:
    """A request in flight."""

    id: Any
    params: Message
    capabilities: Message
    version: str
    client: Message
    cancelled: bool = False
    asking: str | None = None  # The id of the form that the client has open.
    dispatched: threading.Event = field(default_factory=threading.Event)

    @property
    def modern(self) -> bool:
        return VERSION in member(self.params, "_meta")

    @classmethod
    def of(cls, request: Message, handshake: Message) -> "PendingCall":
        """Read a request. The client's capabilities are in it, or under the old protocol in the handshake."""
        params = member(request, "params")
        meta = member(params, "_meta")
        if VERSION in meta:
            return cls(
                request["id"], params, member(meta, CAPABILITIES), str(meta[VERSION]), member(meta, CLIENT)
            )
        version, client = str(handshake.get("protocolVersion")), member(handshake, "clientInfo")
        return cls(request["id"], params, member(handshake, "capabilities"), version, client)


class Calls:
    def __init__(self, client: Peer, server: Peer, gate: Gate, listing: Listing) -> None:
        self._client, self._server, self._gate, self._listing = client, server, gate, listing
        self.tasks = results.HeldTasks()
        self._failed: set[str] = set()  # The tools whose last result was an error.
        # In the new protocol, whoever needs input ends the request, and the client sends it again.
        self._paused: LRUCache[str, tuple[Ruling, Any]] = LRUCache(MAX_PAUSED)
        self._lock = threading.Lock()

    def respond(self, call: PendingCall) -> Message:
        ruling, params = self._begin(call)
        while ruling.question and not call.cancelled:
            form = forms.form(ruling, call.version) if forms.takes_forms(call.capabilities) else None
            if form is None:
                ruling = self._gate.relay(ruling)
                break
            if call.modern:
                requests = {QUESTION: {"method": "elicitation/create", "params": form}}
                return self._pause(ruling, {"resultType": "input_required", "inputRequests": requests})
            call.asking = new_id()
            response = self._client.request("elicitation/create", form, call.asking).result()
            call.asking = None
            if "result" not in response:  # The client claimed that it could ask, but cannot.
                call.capabilities = {}
            else:
                ruling = self._answered(ruling, member(response, "result"))
        if call.cancelled or not ruling.runs:
            if not call.params.get("requestState"):  # A server that has been called once may have acted.
                self._gate.release(ruling)
            return self.held(call, ruling.message, asks=bool(ruling.question))
        return self._run(call, ruling, params)

    def held(self, call: PendingCall, message: str, *, asks: bool = False) -> Message:
        """The response to a call that does not run.

        It is an error, except for a question that follows one: two in a row would end a Pydantic AI run.
        """
        name = call.params["name"]
        is_second = asks and name in self._failed and self._suits_models(call)
        plain = results.plain_question(message, self._listing.output_schema(name)) if is_second else None
        result = plain or results.held(message)
        self._note_outcome(name, result)
        if call.modern:
            return {"result": result | {"resultType": "complete"}}
        return {"result": self.tasks.add(result) if isinstance(call.params.get("task"), dict) else result}

    def _suits_models(self, call: PendingCall) -> bool:
        """May results be shaped for a model? FastMCP is Pydantic AI's client. Others may be programs."""
        return self._listing.prepares or call.client.get("name") == "fastmcp"

    def _note_outcome(self, tool: str, result: Message) -> None:
        (self._failed.add if result.get("isError") else self._failed.discard)(tool)

    def _begin(self, call: PendingCall) -> tuple[Ruling, Message]:
        """The ruling so far, and the parameters as the server should see them."""
        params, state = call.params, call.params.get("requestState")
        attempt = Attempt(params["name"], params.get("arguments") or {})
        if not (isinstance(state, str) and state.startswith("penchant-")):
            return self._gate.review(attempt), params
        with self._lock:
            ruling, servers_state = self._paused.pop(state, (None, None))
        fresh = {key: value for key, value in params.items() if key not in _CONTINUATION}
        if ruling is None or ruling.attempt != attempt:  # Forgotten, or edited since it was checked.
            return self._gate.review(attempt), fresh
        if ruling.question:
            return self._answered(ruling, member(member(params, "inputResponses"), QUESTION)), fresh
        continued = {**params, "requestState": servers_state}
        if servers_state is None:
            del continued["requestState"]
        return self._gate.recheck(ruling, ruling.arguments), continued

    def _answered(self, ruling: Ruling, response: Message) -> Ruling:
        action, question, decision = response.get("action"), ruling.question, ruling.decision
        value = forms.filled(ruling, response) if action == "accept" else None
        # Without an answer an optional argument can be left out, but a disputed one has no safe value.
        disputed = decision and question and (decision.violations or question.argument in decision.overruled)
        if value is None and (disputed or action not in ("accept", "decline")):
            reasons = [
                *map(str, decision.violations if decision else ()),
                f'The user did not answer "{question}"',
            ]
            return replace(ruling, action=Action.BLOCK, message=refusal(reasons))
        return self._gate.answer(ruling, value)

    def _run(self, call: PendingCall, ruling: Ruling, params: Message) -> Message:
        if ruling.decision and ruling.arguments != ruling.attempt.arguments:
            params = {**params, "arguments": ruling.arguments}
        waiting = self._server.request("tools/call", params, call.id)
        call.dispatched.set()
        response = waiting.result()
        result = member(response, "result")
        if member(response, "error").get("code") in _REFUSED and "requestState" not in params:
            self._gate.release(ruling)
        if not result:
            return response
        if result.get("resultType") == "input_required":
            return response if ruling.decision is None else self._pause(ruling, result)
        self._conclude(call, ruling, result)
        return response

    def _conclude(self, call: PendingCall, ruling: Ruling, result: Message) -> None:
        """Learn from a call that succeeded, and add the gate's note to its result."""
        self._note_outcome(ruling.attempt.tool, result)
        # A task has no content yet, and whether it will succeed is not known.
        if isinstance(result.get("content"), list) and not result.get("isError"):
            self._gate.learn(ruling)
        if ruling.message:
            results.add_note(result, ruling.message)
            if self._suits_models(call):
                results.add_structured_note(
                    result, ruling.message, self._listing.output_schema(ruling.attempt.tool)
                )

    def _pause(self, ruling: Ruling, result: Message) -> Message:
        token = new_id()
        with self._lock:
            self._paused[token] = ruling, result.get("requestState")
        return {"result": result | {"requestState": token}}

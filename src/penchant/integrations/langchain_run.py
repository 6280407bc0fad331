"""An admitted LangChain call, on its way through later middleware and the tool's own validation."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

from langchain.agents.middleware.types import ToolCallRequest
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.tools import BaseTool
from langgraph.types import Command

from penchant.engine.gate import Action, Gate, Ruling, to_user
from penchant.integrations.received import Invocation, receiving

ToolResult = ToolMessage | Command[Any]


class _Stopped(Exception):
    """What the tool's body would have received breaks a rule."""


class Run:
    def __init__(self, gate: Gate, ruling: Ruling, is_final: bool) -> None:
        self._gate, self._admitted, self.ruling, self._is_final = gate, ruling, ruling, is_final
        self._has_started = False

    def request(self, request: ToolCallRequest) -> ToolCallRequest:
        if self.ruling.decision is None:
            return request
        request = request.override(tool_call={**request.tool_call, "args": dict(self.ruling.arguments)})
        return request.override(tool=self._checking(request.tool)) if request.tool else request

    def succeeded(self, outcome: ToolResult) -> bool:
        return self.ruling.runs and all(reply.status != "error" for reply in self._replies(outcome))

    def annotate(self, outcome: ToolResult) -> ToolResult:
        if self.ruling.runs and self.ruling.message and not self._is_final:
            for reply in self._replies(outcome):
                note = {"type": "text", "text": self.ruling.message}
                text = isinstance(reply.content, str)
                reply.content = self.ruling.annotate(reply.content) if text else [*reply.content, note]
        return outcome

    def _held(self) -> ToolMessage:
        return held(self.ruling, self._is_final)

    def _replies(self, outcome: Any) -> list[ToolMessage]:
        if isinstance(outcome, Command):
            return self._replies(outcome.update.get("messages") if isinstance(outcome.update, dict) else None)
        if isinstance(outcome, list):
            return [reply for part in outcome for reply in self._replies(part)]
        mine = isinstance(outcome, ToolMessage) and outcome.tool_call_id == self.ruling.attempt.id
        return [outcome] if mine else []

    def _checking(self, tool: BaseTool) -> BaseTool:
        """A copy of the tool that checks its arguments once more, when no middleware can change them."""
        converting = tool.model_copy(update=self._bodies(tool))

        def invoke(call: Any, *rest: Any, **options: Any) -> Any:
            self.ruling, self._has_started = self._gate.recheck(self._admitted, self._visible(call)), False
            try:
                return converting.invoke(call, *rest, **options) if self.ruling.runs else self._held()
            except _Stopped:
                return self._held()
            finally:
                if not self._has_started:
                    self._gate.release(self.ruling)

        async def ainvoke(call: Any, *rest: Any, **options: Any) -> Any:
            self.ruling = await self._gate.arecheck(self._admitted, self._visible(call))
            self._has_started = False
            try:
                return await converting.ainvoke(call, *rest, **options) if self.ruling.runs else self._held()
            except _Stopped:
                return self._held()
            finally:
                if not self._has_started:
                    await self._gate.arelease(self.ruling)

        return tool.model_copy(update={"invoke": invoke, "ainvoke": ainvoke})

    def _bodies(self, tool: BaseTool) -> dict[str, Callable[..., Any]]:
        """The tool's ``_run`` and ``_arun``, behind a check of the values that its validation has made."""
        infos = getattr(tool.args_schema, "model_fields", {})
        injected = {"run_manager", "config"} - tool.args.keys()
        func, coroutine = getattr(tool, "func", None), getattr(tool, "coroutine", None)

        def invocation(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Invocation:
            own = {name: value for name, value in kwargs.items() if name not in injected}
            return Invocation(function, args, own, infos)

        @functools.wraps(tool._run)
        def run(*args: Any, **kwargs: Any) -> Any:
            self._begin(
                self._gate.start(self.ruling, receiving(lambda: invocation(func or tool._run, args, kwargs)))
            )
            return tool._run(*args, **kwargs)

        @functools.wraps(tool._run if type(tool)._arun is BaseTool._arun else tool._arun)
        async def arun(*args: Any, **kwargs: Any) -> Any:
            body = coroutine or func or arun.__wrapped__
            self._begin(
                await self._gate.astart(self.ruling, receiving(lambda: invocation(body, args, kwargs)))
            )
            return await tool._arun(*args, **kwargs)

        return {"_run": run, "_arun": arun}

    def _begin(self, ruling: Ruling) -> None:
        self.ruling, self._has_started = ruling, ruling.runs
        if not ruling.runs:
            raise _Stopped(ruling.message)

    def _visible(self, call: Any) -> dict[str, Any]:
        """The arguments without the state, the runtime and whatever else LangChain has injected."""
        schema = self._gate.engine.tools[self._admitted.attempt.tool].schema
        known = {*self._admitted.arguments, *schema.get("properties", ())}
        return {name: value for name, value in call["args"].items() if name in known}


def ends_run(request: ToolCallRequest, messages: Sequence[Any]) -> bool:
    """Will the result be the agent's answer? It is if every call of the step has ``return_direct``."""
    direct = {tool.name for tool in request.runtime.tools if tool.return_direct}
    step = next((message.tool_calls for message in reversed(messages) if isinstance(message, AIMessage)), [])
    return all(call["name"] in direct for call in [request.tool_call, *step])


def held(ruling: Ruling, is_final: bool) -> ToolMessage:
    """What the model, or in the end the user, is told of a call that does not run."""
    status: Any = "success" if ruling.action is Action.NOTED else "error"
    text = to_user(ruling) if is_final else ruling.message
    return ToolMessage(text, tool_call_id=ruling.attempt.id, name=ruling.attempt.tool, status=status)

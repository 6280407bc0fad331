"""Middleware for LangChain's ``create_agent``."""

from collections.abc import Awaitable, Callable, Iterable
from typing import Any, Unpack

from penchant.engine import Engine, Question
from penchant.engine.gate import Attempt, Gate, Name, Options, Ruling
from penchant.errors import optional

optional("langchain.agents", "langchain")

from langchain.agents.middleware.types import AgentMiddleware, ModelRequest, ToolCallRequest  # noqa: E402
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage  # noqa: E402
from langchain_core.tools import BaseTool, StructuredTool  # noqa: E402
from langchain_core.utils.function_calling import convert_to_openai_tool  # noqa: E402
from langgraph.func import task  # noqa: E402
from langgraph.types import interrupt  # noqa: E402

from penchant.integrations.langchain_run import Run, ToolResult, ends_run, held  # noqa: E402

__all__ = ["PenchantMiddleware", "definitions"]


def definitions(tools: Iterable[Any]) -> list[dict[str, Any]]:
    """An agent's tools as ``Engine`` reads them, without the arguments that LangChain injects."""
    return [tool if isinstance(tool, dict) else convert_to_openai_tool(tool) for tool in tools]


class PenchantMiddleware(AgentMiddleware[Any, Any]):
    """Puts the gate before every tool. Functions among the options are called with the ``ToolRuntime``.

    Args:
        interrupt: Ask by pausing the graph, which needs a checkpointer. Resume it with the answer.
        prepare: Show the model the definitions of ``Gate.prepare``.
    """

    def __init__(
        self,
        engine: Engine,
        *,
        user: Name,
        interrupt: bool = False,
        prepare: bool = False,
        **options: Unpack[Options],
    ):
        self._gate = Gate(engine, user=user, **options)
        self._interrupts = interrupt and not self._gate.shadow
        self._prepares = prepare and not self._gate.shadow

    def wrap_model_call(self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Any]) -> Any:
        return handler(self._prepared(request))

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Any]
    ) -> Any:
        return await handler(self._prepared(request))

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], ToolResult]
    ) -> ToolResult:
        if self._interrupts:
            ruling = self._gate.review(_attempt(request))
            while ruling.decision and (asked := _question(ruling)().result()):
                ruling = self._gate.answer(ruling, interrupt(asked), Question.from_dict(asked))
        else:
            ruling = self._gate.admit(_attempt(request))
        is_final = ends_run(request, _messages(request))
        if not ruling.runs:
            return held(ruling, is_final)
        run = Run(self._gate, ruling, is_final)
        outcome = handler(run.request(request))
        if run.succeeded(outcome):
            self._gate.learn(run.ruling)
        return run.annotate(outcome)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[ToolResult]]
    ) -> ToolResult:
        if self._interrupts:
            ruling = await self._gate.areview(_attempt(request))
            while ruling.decision and (asked := await _question(ruling)()):
                ruling = await self._gate.aanswer(ruling, interrupt(asked), Question.from_dict(asked))
        else:
            ruling = await self._gate.aadmit(_attempt(request))
        is_final = ends_run(request, _messages(request))
        if not ruling.runs:
            return held(ruling, is_final)
        run = Run(self._gate, ruling, is_final)
        outcome = await handler(run.request(request))
        if run.succeeded(outcome):
            await self._gate.alearn(run.ruling)
        return run.annotate(outcome)

    def _prepared(self, request: ModelRequest[Any]) -> ModelRequest[Any]:
        """The request with copies of the tools for the model to see. The agent still runs the originals."""
        if not self._prepares:
            return request
        return request.override(tools=[self._shown(tool) for tool in request.tools])

    def _shown(self, tool: BaseTool | dict[str, Any]) -> BaseTool | dict[str, Any]:
        if isinstance(tool, dict) or tool.name not in self._gate.engine.tools:
            return tool
        plain = convert_to_openai_tool(tool)["function"]
        shown = self._gate.prepare(plain)
        if shown == plain:
            return tool
        update = {"description": shown.get("description", ""), "args_schema": shown["parameters"]}
        return StructuredTool(name=tool.name, extras=tool.extras, return_direct=tool.return_direct, **update)


def _messages(request: ToolCallRequest) -> Any:
    state = request.state
    return state.get("messages", []) if isinstance(state, dict) else getattr(state, "messages", state)


def _attempt(request: ToolCallRequest) -> Attempt:
    messages, call = _messages(request), request.tool_call
    # A summary of earlier turns is written by a model, though it has the user's role.
    spoken = [
        message
        for message in messages
        if isinstance(message, AIMessage | HumanMessage) and "lc_source" not in message.additional_kwargs
    ]
    thread = request.runtime.config.get("configurable", {}).get("thread_id")
    session = thread or next((message.id for message in spoken), None)
    # Turns are out of sight after a summary, or if a tool's result comes before any word of the user's.
    is_partial = any("lc_source" in getattr(message, "additional_kwargs", ()) for message in messages)
    is_partial |= next((m.type for m in messages if isinstance(m, HumanMessage | ToolMessage)), "") == "tool"
    return Attempt(call["name"], call["args"], spoken, call["id"], session, (request.runtime,), is_partial)


def _question(ruling: Ruling) -> Callable[[], Any]:
    """Wrap the ruling's question in a task, so that the checkpoint holds what was asked.

    A resumed hook runs again from its start and is given the answers by position, while the engine,
    which has learned in between, might now ask something else.
    """

    def penchant_question() -> dict[str, Any] | None:
        call = {"tool": ruling.attempt.tool, "proposed": ruling.attempt.arguments}
        return call | ruling.question.to_dict() if ruling.question else None

    return task(penchant_question)

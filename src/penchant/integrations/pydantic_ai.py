"""A capability for Pydantic AI agents."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from inspect import isawaitable
from typing import Any, Unpack

from penchant.engine import Engine
from penchant.engine.gate import Attempt, Gate, Name, Options, Ruling
from penchant.errors import InvalidInput, brief, optional
from penchant.integrations.received import Invocation, declared, receiving

optional("pydantic_ai", "pydantic-ai")

from pydantic import TypeAdapter, ValidationError  # noqa: E402
from pydantic_ai import Agent, ModelRetry, RunContext, Tool, ToolDefinition, messages, toolsets  # noqa: E402
from pydantic_ai.capabilities import AbstractCapability  # noqa: E402
from pydantic_core import to_jsonable_python  # noqa: E402

__all__ = ["PenchantCapability", "definitions"]

_ANY_OBJECT: Any = TypeAdapter(dict[str, Any]).validator
_KEPT_BY_PROVIDER = ("openai_previous_response_id", "openai_conversation_id")


def definitions(tools: Agent[Any, Any] | Iterable[Any]) -> list[dict[str, Any]]:
    """An agent's tools, or a list of functions, tools and function toolsets, as ``Engine`` reads them."""
    if isinstance(tools, Agent):
        tools = [toolset for toolset in tools.toolsets if isinstance(toolset, toolsets.FunctionToolset)]
    found = [tool.tool_def for item in tools for tool in _tools(item)]
    return [
        {"name": d.name, "description": d.description, "parameters": d.parameters_json_schema} for d in found
    ]


def _tools(item: Any) -> Iterable[Tool[Any]]:
    if isinstance(item, toolsets.FunctionToolset):
        return item.tools.values()
    if not isinstance(item, Tool) and not callable(item):
        raise InvalidInput(f"Expected a function, a Tool or a FunctionToolset, not {brief(item)}.")
    return [item if isinstance(item, Tool) else Tool(item)]


class PenchantCapability(AbstractCapability[Any]):
    """Puts the gate before every tool. Functions among the options are called with the ``RunContext``.

    Args:
        prepare: Show the model the definitions of ``Gate.prepare``.
    """

    def __init__(
        self, engine: Engine, *, user: Name, prepare: bool = False, **options: Unpack[Options]
    ) -> None:
        self._gate, self._prepares = Gate(engine, user=user, **options), prepare

    def get_wrapper_toolset(self, toolset: toolsets.AbstractToolset[Any]) -> toolsets.AbstractToolset[Any]:
        return _Guarded(toolset, self._gate, self._prepares)


@dataclass(kw_only=True)
class _Unvalidated(toolsets.ToolsetTool[Any]):
    """A tool that is validated only after the gate.

    Validating first would refuse a call that a habit completes, and would add the defaults.
    """

    original: toolsets.ToolsetTool[Any]


@dataclass
class _Guarded(toolsets.WrapperToolset[Any]):
    gate: Gate
    prepares: bool

    async def get_tools(self, ctx: RunContext[Any]) -> dict[str, toolsets.ToolsetTool[Any]]:
        tools = dict(await super().get_tools(ctx))
        for name, tool in tools.items():
            if name in self.gate.engine.tools and tool.tool_def.kind != "external" and not self.gate.shadow:
                shared = {field: getattr(tool, field) for field in ("toolset", "tool_def", "max_retries")}
                if self.prepares:
                    shared["tool_def"] = self._prepared(tool.tool_def)
                tools[name] = _Unvalidated(**shared, args_validator=_ANY_OBJECT, original=tool)
        return tools

    def _prepared(self, shown: ToolDefinition) -> ToolDefinition:
        parts = {"name": shown.name, "description": shown.description, "strict": shown.strict}
        made = self.gate.prepare(parts | {"parameters": shown.parameters_json_schema})
        return replace(shown, description=made["description"], parameters_json_schema=made["parameters"])

    async def call_tool(
        self, name: str, tool_args: dict[str, Any], ctx: RunContext[Any], tool: toolsets.ToolsetTool[Any]
    ) -> Any:
        turns = list(_turns(ctx))
        if isinstance(tool, _Unvalidated):
            arguments = to_jsonable_python(tool_args)
        else:  # Validation has added the defaults, so the call is taken as the model wrote it.
            calls = (call for turn in reversed(turns) for call in turn.get("tool_calls", ()))
            arguments = next((call["args"] for call in calls if call["id"] == ctx.tool_call_id), tool_args)
        attempt = Attempt(
            name, arguments, turns, ctx.tool_call_id, ctx.conversation_id, (ctx,), _is_partial(ctx)
        )
        ruling = await self.gate.aadmit(attempt)
        if not ruling.runs:
            return ruling.message  # A ModelRetry would use up the tool's retries, and then end the run.
        if isinstance(tool, _Unvalidated):
            tool = tool.original
            try:
                tool_args = await _validated(tool, ruling, ctx)
            except Exception:
                await self.gate.arelease(ruling)
                raise
            ruling = await self.gate.astart(
                ruling, receiving(lambda: Invocation(None, (), tool_args, _fields(tool)))
            )
            if not ruling.runs:
                return ruling.message
        result = await super().call_tool(name, tool_args, ctx, tool)
        await self.gate.alearn(ruling)
        return _annotated(ruling, result)


def _annotated(ruling: Ruling, result: Any) -> Any:
    if isinstance(result, messages.ToolReturn):  # Its ``content`` would reach the model as the user's words.
        return replace(result, return_value=_annotated(ruling, result.return_value))
    parts = result if isinstance(result, list) else [result]
    if ruling.message and any(map(messages.is_multi_modal_content, parts)):
        return [*parts, ruling.message]  # Inside a dict, a picture would be sent as base64 text.
    return ruling.annotate(result)


async def _validated(tool: toolsets.ToolsetTool[Any], ruling: Ruling, ctx: RunContext[Any]) -> dict[str, Any]:
    try:
        text = json.dumps(ruling.arguments)
        arguments: dict[str, Any] = tool.args_validator.validate_json(text, context=ctx.validation_context)
    except ValidationError as error:
        raise ModelRetry(error.json(include_url=False, include_context=False)) from error
    if tool.args_validator_func:
        waiting = tool.args_validator_func(ctx, **arguments)
        if isawaitable(waiting):
            await waiting
    return arguments


def _fields(tool: toolsets.ToolsetTool[Any]) -> dict[str, Any]:
    """The parameters of the function behind a tool. Validation has applied its defaults already."""
    while inner := getattr(tool, "source_tool", None):
        tool = inner
    schema = getattr(getattr(tool, "call_func", None), "__self__", None)
    return declared(getattr(schema, "function", None))


def _is_partial(ctx: RunContext[Any]) -> bool:
    """Have turns been compacted or trimmed, or does the provider keep the earlier ones?"""
    parts = [part for message in ctx.messages for part in message.parts]
    first = next((p for p in parts if isinstance(p, messages.UserPromptPart | messages.ToolReturnPart)), None)
    is_compacted = any(part.part_kind == "compaction" for part in parts)
    settings = getattr(ctx, "model_settings", None) or {}
    is_kept = any(settings.get(key) not in (None, "auto") for key in _KEPT_BY_PROVIDER)
    return is_compacted or is_kept or isinstance(first, messages.ToolReturnPart)


def _piece(piece: Any) -> Any:
    """Text as it is. Anything else, such as a picture, only as the fact that it is there."""
    kind = getattr(piece, "kind", None)
    text = piece.content if kind == "text-content" else piece
    if isinstance(text, str):
        return text
    return "" if kind == "cache-point" else {"type": "file"}


def _turns(ctx: RunContext[Any]) -> Iterator[dict[str, Any]]:
    for message in ctx.messages:
        # What a tool adds to its result is sent as a user's prompt, beside that result.
        after_tool = any(isinstance(part, messages.ToolReturnPart) for part in message.parts)
        for part in message.parts:
            if isinstance(part, messages.UserPromptPart) and (not after_tool or part.content == ctx.prompt):
                pieces = [part.content] if isinstance(part.content, str) else part.content
                yield {"role": "user", "content": list(map(_piece, pieces))}
            elif isinstance(part, messages.TextPart):
                yield {"role": "assistant", "content": part.content}
            elif isinstance(part, messages.ToolCallPart):
                call = {"name": part.tool_name, "args": part.args_as_dict(), "id": part.tool_call_id}
                yield {"role": "assistant", "tool_calls": [call]}

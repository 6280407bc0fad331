"""Guarded tools for the OpenAI Agents SDK."""

import json
from collections.abc import Iterable, Mapping
from copy import copy
from typing import Any, Unpack

from penchant.engine.engine import Engine
from penchant.errors import optional
from penchant.integrations.gate import Gate, Name, Options
from penchant.integrations.ruling import Attempt, Ruling, refusal

optional("agents", "openai-agents")

from agents import FunctionTool, ToolOutputFileContent, ToolOutputImage, ToolOutputText  # noqa: E402
from agents.tool import maybe_invoke_function_tool_failure_error_function as format_failure  # noqa: E402
from agents.tool import set_function_tool_failure_error_function as set_formatter  # noqa: E402
from agents.tool_context import ToolContext  # noqa: E402
from pydantic_core import to_jsonable_python  # noqa: E402

__all__ = ["definitions", "guard_tools"]

_PARTS = ToolOutputText | ToolOutputImage | ToolOutputFileContent


def definitions(tools: Iterable[Any]) -> list[dict[str, Any]]:
    """An agent's function tools as ``Engine`` reads them. Hosted tools run elsewhere and are left out."""
    return [
        {"name": tool.name, "description": tool.description, "parameters": _lenient(tool.params_json_schema)}
        for tool in tools
        if isinstance(tool, FunctionTool)
    ]


def guard_tools(engine: Engine, tools: Iterable[Any], *, user: Name, **options: Unpack[Options]) -> list[Any]:
    """Copies of the tools, behind the gate. Functions among the options get the ``ToolContext``."""
    gate = Gate(engine, user=user, **options)
    return [_guarded(gate, tool) if isinstance(tool, FunctionTool) else tool for tool in tools]


def _guarded(gate: Gate, tool: FunctionTool) -> FunctionTool:
    async def invoke(context: ToolContext[Any], text: str) -> Any:
        if (arguments := _parsed(text)) is None:
            unchecked = gate.shadow or tool.name not in gate.engine.tools
            reason = "Its arguments are not a JSON object"
            return await tool.on_invoke_tool(context, text) if unchecked else refusal([reason])
        session = context.run_config.group_id if context.run_config else None
        attempt = Attempt(tool.name, arguments, context.turn_input, context.tool_call_id, session, (context,))
        ruling = await gate.aadmit(attempt)
        if not ruling.runs:
            return ruling.message
        if ruling.decision is None:
            return await tool.on_invoke_tool(context, text)
        result, failed = await _run(tool, context, json.dumps(ruling.arguments))
        if not failed:
            await gate.alearn(ruling)
        if tool.output_json_schema is not None and not isinstance(result, str):
            return json.dumps(ruling.annotate(to_jsonable_python(result)), ensure_ascii=False)
        return _annotated(ruling, result)

    guarded = copy(tool)
    guarded.on_invoke_tool = invoke
    if tool.name in gate.engine.tools and not gate.shadow:
        # A note or a question would break an output schema, and end the run. The tool still checks its own.
        guarded.output_json_schema = guarded._output_type_adapter = None
    return guarded


async def _run(tool: FunctionTool, context: ToolContext[Any], text: str) -> tuple[Any, bool]:
    """The result, and whether it tells of a failure: the SDK turns a tool's exception into ordinary text."""
    errors = []

    async def noting(context: Any, error: Exception) -> Any:
        errors.append(error)
        return await format_failure(function_tool=tool, context=context, error=error)

    watched = set_formatter(copy(tool), noting)
    return await watched.on_invoke_tool(context, text), bool(errors)


def _annotated(ruling: Ruling, result: Any) -> Any:
    parts = list(result) if isinstance(result, list | tuple) else [result]
    if ruling.message and parts and all(isinstance(part, _PARTS) for part in parts):
        return [*parts, ToolOutputText(text=ruling.message)]
    return ruling.annotate(result)


def _parsed(text: str) -> dict[str, Any] | None:
    try:
        arguments = json.loads(text or "{}")
    except (ValueError, RecursionError):
        return None
    return arguments if isinstance(arguments, dict) else None


def _lenient(schema: Any) -> Any:
    """Strict mode calls every argument required, even one that the function has a default for."""
    if isinstance(schema, list):
        return [_lenient(part) for part in schema]
    if not isinstance(schema, Mapping):
        return schema
    loose = {key: _lenient(part) for key, part in schema.items()}
    if isinstance(loose.get("required"), list) and isinstance(properties := loose.get("properties"), Mapping):
        defaulted = {
            name for name, form in properties.items() if isinstance(form, Mapping) and "default" in form
        }
        loose["required"] = [name for name in loose["required"] if name not in defaulted]
    return loose

"""Guarded tools for the OpenAI Agents SDK."""

import asyncio
import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from copy import copy
from typing import Any, Unpack

from penchant.engine import Engine
from penchant.engine.gate import Attempt, Gate, Name, Options, Ruling, refusal, to_user
from penchant.errors import optional
from penchant.integrations.received import Invocation, receiving

optional("agents", "openai-agents")

from agents import FunctionTool, ToolOutputFileContent, ToolOutputImage, ToolOutputText  # noqa: E402
from agents.function_schema import function_schema  # noqa: E402
from agents.tool import maybe_invoke_function_tool_failure_error_function as format_failure  # noqa: E402
from agents.tool import set_function_tool_failure_error_function as set_formatter  # noqa: E402
from agents.tool_context import ToolContext  # noqa: E402
from pydantic import TypeAdapter  # noqa: E402
from pydantic_core import to_jsonable_python  # noqa: E402

__all__ = ["definitions", "guard_tools"]

_PARTS = ToolOutputText | ToolOutputImage | ToolOutputFileContent
_AS_PART: TypeAdapter[Any] = TypeAdapter(_PARTS)


def definitions(tools: Iterable[Any]) -> list[dict[str, Any]]:
    """An agent's function tools as ``Engine`` reads them. Hosted tools run elsewhere and are left out."""
    return [
        {"name": tool.name, "description": tool.description, "parameters": _lenient(tool.params_json_schema)}
        for tool in tools
        if isinstance(tool, FunctionTool)
    ]


def guard_tools(
    engine: Engine,
    tools: Iterable[Any],
    *,
    user: Name,
    prepare: bool = False,
    partial: bool | Callable[..., bool] | None = None,
    **options: Unpack[Options],
) -> list[Any]:
    """Copies of the tools, behind the gate. Functions among the options get the ``ToolContext``.

    Args:
        prepare: Show the model the definitions of ``Gate.prepare``.
        partial: Whether the run's input lacks some of the conversation. By default the run shows that.
    """
    gate = Gate(engine, user=user, **options)
    guarded = [_guarded(gate, tool, partial) if isinstance(tool, FunctionTool) else tool for tool in tools]
    for tool in guarded if prepare and not gate.shadow else ():
        if isinstance(tool, FunctionTool):
            parts = {"name": tool.name, "description": tool.description, "strict": tool.strict_json_schema}
            shown = gate.prepare(parts | {"parameters": tool.params_json_schema})
            tool.description, tool.params_json_schema = shown["description"], shown["parameters"]
    return guarded


def _guarded(gate: Gate, tool: FunctionTool, partial: bool | Callable[..., bool] | None) -> FunctionTool:
    async def invoke(context: ToolContext[Any], text: str) -> Any:
        arguments = _parsed(text)
        if arguments is None:
            return await _invoke_unparsed(gate, tool, context, text)
        ruling = await gate.aadmit(_attempt(tool, context, arguments, partial))
        if not ruling.runs:
            return _held(ruling, context)
        if ruling.decision is None:  # An unknown tool, or shadow mode.
            result, failed = await _run(tool, context, text)
            if not failed:
                await gate.alearn(ruling)
            return result
        return await _invoke_admitted(gate, tool, context, ruling)

    guarded = copy(tool)
    guarded.on_invoke_tool = invoke
    if tool.name in gate.engine.tools and not gate.shadow:
        # A note or a question would break an output schema, and end the run. The tool still checks its own.
        guarded.output_json_schema = guarded._output_type_adapter = None
    return guarded


def _attempt(
    tool: FunctionTool,
    context: ToolContext[Any],
    arguments: dict[str, Any],
    partial: bool | Callable[..., bool] | None,
) -> Attempt:
    if partial is None:
        partial = _is_partial
    is_partial = partial(context) if callable(partial) else partial
    session = context.run_config.group_id if context.run_config else None
    return Attempt(
        tool.name,
        arguments,
        context.turn_input,
        context.tool_call_id,
        session,
        (context,),
        partial=is_partial,
    )


async def _invoke_unparsed(gate: Gate, tool: FunctionTool, context: ToolContext[Any], text: str) -> Any:
    """Refuse arguments that are not a JSON object, unless the gate does not check this tool's."""
    is_unknown = tool.name not in gate.engine.tools
    if gate.shadow or (is_unknown and (await gate.aadmit(Attempt(tool.name, {}, host=(context,)))).runs):
        return await tool.on_invoke_tool(context, text)
    return refusal(["Its arguments are not a JSON object"])


async def _invoke_admitted(gate: Gate, tool: FunctionTool, context: ToolContext[Any], ruling: Ruling) -> Any:
    """Check what the function will receive, run it, and learn from the call if it succeeds."""
    text = json.dumps(ruling.arguments)
    context._function_tool_arguments = None  # What was prepared for an approval may since have changed.
    try:
        ruling = await gate.astart(ruling, receiving(lambda: _invocation(tool, context, text)))
    except Exception as error:  # The arguments did not pass the tool's own validation.
        told = await format_failure(function_tool=tool, context=context, error=error)
        if told is None:
            raise
        return told
    if not ruling.runs:
        return _held(ruling, context)
    result, failed = await _run(tool, context, text)
    if not failed:
        await gate.alearn(ruling)
    if _ends_run(context):
        return result
    if tool.output_json_schema is not None and not isinstance(result, str):
        return json.dumps(ruling.annotate(to_jsonable_python(result)), ensure_ascii=False)
    return _annotated(ruling, result)


def _held(ruling: Ruling, context: ToolContext[Any]) -> str:
    return to_user(ruling) if _ends_run(context) else ruling.message


def _ends_run(context: ToolContext[Any]) -> bool:
    """Will this tool's result be the agent's answer to the user?"""
    behaviour = getattr(context.agent, "tool_use_behavior", None)
    stops = behaviour.get("stop_at_tool_names", ()) if isinstance(behaviour, dict) else ()
    return behaviour == "stop_on_first_tool" or context.tool_name in stops


def _invocation(tool: FunctionTool, context: ToolContext[Any], text: str) -> Invocation:
    """Convert the arguments as the SDK does, and have it pass those very objects to the function."""
    function = getattr(tool, "__wrapped__", None)
    if function is None:
        return Invocation(None, (), {})  # A hand-made tool is given the text itself.
    invoker: Any = tool.on_invoke_tool
    prepared = invoker.prepare_arguments(text, tool.name).owner(text, tool.name)
    context._function_tool_arguments = prepared
    takes_context = function_schema(function, strict_json_schema=False).takes_context
    return Invocation(function, [*[context] * takes_context, *prepared.args], prepared.kwargs)


def _is_partial(context: ToolContext[Any]) -> bool:
    """Does the server keep earlier turns, or has a handoff or a session's limit cut them?

    The SDK tells a tool none of this, so it is read off the run's own coroutine. If a release of the SDK
    hides that, every conversation counts as partial, and the agent's values stand.
    """
    runs = [run for run in _runs() if getattr(run.get("context_wrapper"), "usage", None) is context.usage]
    for run in runs:
        tracker = run["server_conversation_tracker"]
        is_kept = tracker is not None and (tracker.conversation_id or run.get("previous_response_id"))
        is_handed_off = run.get("starting_agent") is not context.agent
        settings = (getattr(of, "session_settings", None) for of in (run.get("session"), context.run_config))
        is_limited = any(getattr(setting, "limit", None) for setting in settings)
        if is_kept or is_handed_off or is_limited:
            return True
    return not runs


def _runs() -> Iterator[Mapping[str, Any]]:
    """The local variables of each run loop that is waiting on this event loop."""
    for task in asyncio.all_tasks():
        waiting: Any = task.get_coro()
        while (frame := getattr(waiting, "cr_frame", None)) is not None:
            code = frame.f_code
            if "starting_agent" in code.co_varnames and "server_conversation_tracker" in frame.f_locals:
                yield frame.f_locals
            waiting = waiting.cr_await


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
    if ruling.message and parts and all(map(_is_part, parts)):
        return [*parts, ToolOutputText(text=ruling.message)]
    return ruling.annotate(result)


def _is_part(part: Any) -> bool:
    """Will the SDK send it as text, an image or a file? It drops any other key of such a dict."""
    try:
        return isinstance(part, _PARTS) or bool("type" in part and _AS_PART.validate_python(part))
    except (TypeError, ValueError):
        return False


def _parsed(text: str) -> dict[str, Any] | None:
    try:
        arguments = json.loads(text or "{}")
    except (ValueError, RecursionError):
        return None
    return arguments if isinstance(arguments, dict) else None


def _lenient(schema: Any) -> Any:
    """Make the arguments that have defaults optional again. Strict mode calls every one required."""
    if isinstance(schema, list):
        return [_lenient(part) for part in schema]
    if not isinstance(schema, Mapping):
        return schema
    loose = {key: _lenient(part) for key, part in schema.items()}
    properties = loose.get("properties")
    if isinstance(loose.get("required"), list) and isinstance(properties, Mapping):
        defaulted = {
            name for name, form in properties.items() if isinstance(form, Mapping) and "default" in form
        }
        loose["required"] = [name for name in loose["required"] if name not in defaulted]
    return loose

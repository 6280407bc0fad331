"""The ways in which frameworks and traces store a message, rewritten as the chat messages of a provider."""

import dataclasses
from collections.abc import Iterator, Mapping
from typing import Any

from penchant.errors import InvalidInput, brief

Message = Mapping[str, Any]


def chat_messages(message: Any) -> Iterator[Message]:
    """One stored message as messages with a ``role``. One that is in a provider's shape stays as it is."""
    match message:
        case str():
            yield {"role": "user", "content": message}
        case [str(role), content]:
            yield {"role": role, "content": content}
        case _:
            yield from _unwrapped(as_mapping(message, "a message"))


def _unwrapped(message: Message) -> Iterator[Message]:
    match message:
        case {"type": str(kind), "data": {"content": _} as data}:  # LangChain's messages_to_dict.
            yield {**data, "type": kind}
        case {"lc": _, "id": [*_, str(name)], "kwargs": dict(fields)}:  # LangChain's dumpd.
            yield {"type": name.lower().partition("message")[0], **fields}
        case {"kind": "request" | "response", "parts": list(parts)}:
            yield from _pydantic_ai([as_mapping(part, "a part") for part in parts])
        case _:
            yield message


def _pydantic_ai(parts: list[Message]) -> Iterator[Message]:
    follows_tool = any(part.get("part_kind") == "tool-return" for part in parts)
    for part in parts:
        match part.get("part_kind"):
            case "user-prompt" if not follows_tool:  # What a tool adds to its result is sent as a prompt.
                yield {"role": "user", "content": part.get("content")}
            case "text":
                yield {"role": "assistant", "content": part.get("content")}
            case "tool-call":
                call = {
                    "name": part.get("tool_name"),
                    "args": part.get("args"),
                    "id": part.get("tool_call_id"),
                }
                yield {"role": "assistant", "tool_calls": [call]}
            case "tool-return" | "retry-prompt":
                yield {"role": "tool", "content": str(part.get("content"))}
            case None:
                raise InvalidInput(f"The part {brief(part)} has no part_kind.")


def chat_part(part: Any) -> Message:
    """One part of a message as Anthropic writes it, if it is OpenTelemetry's, Bedrock's or Pydantic AI's."""
    if isinstance(part, str):
        return {"text": part}
    match found := as_mapping(part, "text or a part"):
        case {"type": "text", "content": str(text)} | {"kind": "text-content", "content": str(text)}:
            return {"text": text}
        case {"type": "tool_call", "name": name}:
            arguments = found.get("arguments", found.get("args"))
            return {"type": "tool_use", "name": name, "input": arguments, "id": found.get("id")}
        case {"toolUse": dict(use)}:
            return {**use, "type": "tool_use", "id": use.get("toolUseId")}
        case {"type": "tool_call_response"} | {"toolResult": _}:
            return {**found, "type": "tool_result"}
    return found


def as_mapping(value: Any, what: str) -> Message:
    """A dict, or the fields of an SDK's own object."""
    if hasattr(value, "model_dump"):
        value = value.model_dump()
    elif dataclasses.is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if not isinstance(value, Mapping):
        raise InvalidInput(f"{brief(value)} is not {what}.")
    return value

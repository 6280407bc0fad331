"""Chat transcripts in every provider's shape, read as turns and tool calls."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from itertools import islice, takewhile
from typing import Any

from penchant.errors import InvalidInput, brief, unknown
from penchant.evidence.dialects import as_mapping, chat_messages, chat_part

MAX_TURNS = 20_000
MAX_TEXT = 1_000_000  # Characters in all user turns together.
MAX_HEARD = 200_000  # And in those that are read before a call.


class Role(StrEnum):
    USER = "user"
    ASSISTANT = "assistant"
    SYSTEM = "system"
    TOOL = "tool"
    OTHER = "other"  # Another person in a group chat.


@dataclass(frozen=True)
class ToolCall:
    """A call that the assistant made. ``arguments`` is ``None`` if they were not a JSON object."""

    name: str
    arguments: Mapping[str, Any] | None
    id: str | None = None


@dataclass(frozen=True)
class Turn:
    """One message. A tool's result is a ``TOOL`` turn, whichever role carried it."""

    role: Role
    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    name: str | None = None
    attached: bool = False
    """Does it also hold what is not text, such as a picture or a recording?"""
    results: tuple[Any, ...] = field(default=(), compare=False, repr=False)
    """The tools' results that it carries, if they are not its text."""


_ROLES = {
    **dict.fromkeys(("user", "human"), Role.USER),
    **dict.fromkeys(("assistant", "model", "ai"), Role.ASSISTANT),
    **dict.fromkeys(("system", "developer"), Role.SYSTEM),
    **dict.fromkeys(("tool", "function"), Role.TOOL),
}
_TEXT_PARTS = (None, "text", "input_text", "output_text")
_CONTENTS = {"content", "parts", "tool_calls", "function_call", "refusal", "audio"}
_BOOKKEEPING = {"role", "type", "name", "id", "tool_call_id", "status", "finish_reason"}
_WORDS = {"content", "parts", "text", "message", "data", "body"}
_MEDIA = re.compile("image|audio|video|file|doc|blob|uri|url|inline|binary|plain|result|response|cache", re.I)
_SAVED = re.compile(r'\s*\[\s*\{\s*"(role|type|kind|parts|lc|content)"')


def read_turns(messages: Any) -> list[Turn]:
    """Read a provider's, a framework's or OpenTelemetry's messages, as dicts, objects or saved JSON.

    Any other string is one message from the user. A whole request body is read for its messages.
    """
    turns = _all_turns(messages)
    if sum(len(turn.text) for turn in turns if turn.role is Role.USER) > MAX_TEXT:
        raise InvalidInput(f"The user's turns hold more than {MAX_TEXT:,} characters.")
    return turns


def latest_words(messages: Any) -> list[Turn]:
    """``read_turns``, before a call. A turn that is too long to read counts as an attachment."""
    turns, room = _all_turns(messages), MAX_HEARD
    for place in reversed([place for place, turn in enumerate(turns) if turn.role is Role.USER]):
        if len(turns[place].text) > room:
            turns[place] = replace(turns[place], text="", attached=True)
        room -= len(turns[place].text)
    return turns


def _all_turns(messages: Any) -> list[Turn]:
    turns, unrecognised = list[Turn](), list[Mapping[str, Any]]()
    for number, stored in enumerate(_messages(messages), 1):
        if number > MAX_TURNS:
            raise InvalidInput(f"The transcript has more than {MAX_TURNS:,} messages.")
        if isinstance(stored, Turn):
            turns.append(stored)
            continue
        try:
            for message in chat_messages(stored):
                turns.extend(_turns(message))
                unrecognised.extend(_unrecognised(message))
        except InvalidInput as error:
            raise InvalidInput(f"Message {number}: {error}") from None
    # Providers add kinds of part, so an unknown one is an error only if none of the user's words were read.
    if unrecognised and not any(turn.text for turn in turns if turn.role is Role.USER):
        raise InvalidInput(
            f"The transcript is in a shape that is not understood: {brief(unrecognised[0], 200)}."
        )
    return turns


def _unrecognised(message: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    """The message, or those of its parts, that may hold the user's words in a shape that is not known."""
    role = _role(message)
    if role is None:
        return [] if _is_responses_item(message) else [message]
    parts = _parts(message) if role is Role.USER else []
    return [
        p for p in parts if "text" not in p and not _MEDIA.search(str(p.get("type") or p.get("kind") or [*p]))
    ]


def _is_responses_item(message: Mapping[str, Any]) -> bool:
    kind = str(message.get("type"))
    prefixes, suffixes = ("mcp_", "reasoning", "compaction", "item_"), ("_call", "_output")
    return kind.startswith(prefixes) or kind.endswith(suffixes)


def result_of(turns: Sequence[Turn], place: int, number: int) -> Any:
    """The result of one call of a turn, or ``None``. Results are taken to come in their calls' order."""
    start, end = place, place + 1
    while start and turns[start - 1].calls:  # Calls that were made together may each have a turn.
        start -= 1
    while end < len(turns) and turns[end].calls:
        end += 1
    following = takewhile(lambda turn: turn.role is Role.TOOL, islice(turns, end, None))
    results = [result for turn in following for result in turn.results or [turn.text] * bool(turn.text)]
    number += sum(len(turn.calls) for turn in turns[start:place])
    return results[number] if number < len(results) else None


def is_failure(result: Any) -> bool:
    """Is a tool's result marked as an error, in Anthropic's, Bedrock's or Gemini's way?"""
    match result:
        case {"is_error": True} | {"toolResult": {"status": "error"}}:
            return True
        case {"functionResponse": {"response": {"error": _}}}:
            return True
        case {"function_response": {"response": {"error": _}}}:
            return True
    return False


def spoken_by(turns: Sequence[Turn], user: str, speaker: str | None = None) -> list[Turn]:
    """The turns, with those of other people in a group chat marked as ``OTHER``.

    The user goes by ``speaker``, or else by their id, and also owns each turn that has no name. If no
    ``speaker`` is given and only one person speaks, that is the user.
    """
    if speaker is None and len({turn.name for turn in turns if turn.role is Role.USER}) < 2:
        return list(turns)
    own = (speaker or user).casefold()
    return [replace(t, role=Role.OTHER) if t.name and t.name.casefold() != own else t for t in turns]


def _messages(given: Any) -> Iterable[Any]:
    """Find the messages in a request's body, a list or a single message."""
    if isinstance(given, Mapping):
        given = next((given[key] for key in ("messages", "contents", "input") if key in given), [given])
    if isinstance(given, bytes) or (isinstance(given, str) and _SAVED.match(given)):
        try:
            return _messages(json.loads(given))
        except (ValueError, RecursionError) as error:
            raise InvalidInput(f"The transcript is not valid JSON: {error}") from None
    if isinstance(given, str) or (isinstance(given, tuple) and len(given) == 2 and str(given[0]) in _ROLES):
        return [given]
    if not isinstance(given, Iterable):
        raise InvalidInput(f"messages must be a list of chat messages, not {brief(given)}.")
    return given


def _turns(message: Mapping[str, Any]) -> Iterable[Turn]:
    """Read one message. It makes two turns if it holds both tools' results and the user's words."""
    if message.get("type") in ("function_call", "mcp_call"):
        return [Turn(Role.ASSISTANT, calls=(_call(message),))]
    role = _role(message)
    if role is None:
        if not _is_responses_item(message) and message.keys() & _WORDS:
            raise InvalidInput(f"{brief(message)} has no role.")
        return [Turn(Role.TOOL, results=(message["output"],) if "output" in message else ())]
    if role is not Role.TOOL and not message.keys() & _CONTENTS and message.keys() - _BOOKKEEPING:
        raise InvalidInput(f"{brief(message)} has neither content nor parts.")
    parts = _parts(message)
    if role is Role.TOOL and any(map(_is_result, parts)):
        return [Turn(role, results=tuple(filter(_is_result, parts)))]
    if role is Role.TOOL and message.get("status") == "error":  # LangChain's.
        return [Turn(role, results=({"is_error": True, "content": _text(parts)},))]
    if role is Role.USER:
        return _user_turns(message, parts)
    text = _text(parts)
    calls = tuple(_calls(message, parts)) if role is Role.ASSISTANT else ()
    return [] if text is None and not calls else [Turn(role, text or "", calls)]


def _role(message: Mapping[str, Any]) -> Role | None:
    """Tell who speaks. Outputs, reasoning and hosted tools of the Responses API have no role."""
    kind = str(message.get("type") or "")
    name = message.get("role") or (kind if kind in _ROLES else "user" if "parts" in message else None)
    if name is None and kind not in ("", "message"):
        return None
    role = _ROLES.get(str(name).lower())
    if role is None:
        raise unknown("role", name, _ROLES) if name else InvalidInput(f"{brief(message)} has no role.")
    return role


def _user_turns(message: Mapping[str, Any], parts: list[Mapping[str, Any]]) -> Iterator[Turn]:
    results = tuple(filter(_is_result, parts))
    if results:
        yield Turn(Role.TOOL, results=results)
    text = _text(parts)
    others = (part for part in parts if part.get("type") not in _TEXT_PARTS or "text" not in part)
    attached = not all(map(_is_result, others))
    if text is not None or attached:
        speaker = str(message["name"]) if message.get("name") else None
        yield Turn(Role.USER, text or "", name=speaker, attached=attached)


def _text(parts: list[Mapping[str, Any]]) -> str | None:
    """Join the parts' text, without thoughts, NUL or half a surrogate pair. ``None`` if there is none."""
    spoken = (part for part in parts if part.get("type") in _TEXT_PARTS and not part.get("thought"))
    text = "\n".join(part["text"] for part in spoken if isinstance(part.get("text"), str))
    return text.replace("\0", "").encode(errors="replace").decode() if text else None


def _parts(message: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    content = message.get("content", message.get("parts"))
    if content is None:
        return []
    return list(map(chat_part, content if isinstance(content, list | tuple) else [content]))


def _is_result(part: Mapping[str, Any]) -> bool:
    return part.get("type") == "tool_result" or bool(
        part.get("functionResponse") or part.get("function_response")
    )


def _calls(message: Mapping[str, Any], parts: list[Mapping[str, Any]]) -> Iterator[ToolCall]:
    listed = message.get("tool_calls") or []
    if not isinstance(listed, list | tuple):
        raise InvalidInput(f"tool_calls must be a list, not {brief(listed)}.")
    yield from map(_call, listed)
    for holder in (message, *parts):
        call = holder.get("functionCall") or holder.get("function_call")
        if call:
            yield _call(call)
        elif holder.get("type") in ("tool_use", "mcp_tool_use") and not listed:  # LangChain keeps both.
            yield _call(holder)


def _call(raw: Any) -> ToolCall:
    outer = as_mapping(raw, "a tool call")
    call = as_mapping(outer.get("function") or outer.get("custom") or outer, "a tool call")
    name = call.get("name")
    if not isinstance(name, str):
        raise InvalidInput(f"The tool call {brief(outer)} has no name.")
    arguments: Any = next((call[key] for key in ("arguments", "input", "args") if call.get(key)), {})
    if isinstance(arguments, str):
        try:
            arguments = json.loads(arguments)
        except (ValueError, RecursionError):
            arguments = None  # Models do write broken calls; the rest of the transcript still counts.
    identifier = outer.get("call_id") or outer.get("id")
    return ToolCall(
        name, arguments if isinstance(arguments, Mapping) else None, identifier and str(identifier)
    )

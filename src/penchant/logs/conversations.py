"""Rows that hold a conversation, or another system's memory of a user, in place of a call."""

from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from functools import partial
from typing import Any, NamedTuple

from penchant import validate
from penchant.errors import InvalidInput
from penchant.evidence import Record, Turn, read_turns
from penchant.logs.conventions import Conventions
from penchant.logs.dates import parse_time
from penchant.tools import decoded, loose

_NAMES = {
    "messages": ("messages", "conversation", "transcript"),
    "memory": ("memory",),
    "user": ("user", "userid", "enduserid"),
    "session": ("session", "sessionid", "conversationid", "threadid", "id"),
    "at": ("at", "timestamp", "updatedat", "createdat", "date", "time"),
}


class Conversation(NamedTuple):
    """With ``is_memory``, its one turn is a note about the user, and not their words."""

    user: str
    turns: list[Turn]
    session: str | None = None
    at: datetime | None = None
    is_memory: bool = False


Listen = Callable[[Conversation], Iterable[Record]]


def conversation_in(
    row: Mapping[str, Any], columns: Mapping[str, str], user: str | None, conventions: Conventions
) -> Conversation | None:
    """The row as a conversation, or ``None`` if it is a call. ``user`` is for a row that names nobody."""
    found = _columns(row, columns)
    if found is None:
        return None
    values = {field: row[column] for field, column in found.items()}
    if values.get("user", user) is None:
        raise InvalidInput("'user' is missing. Name its column with --column user=NAME, or pass --user.")
    is_memory = "messages" not in found
    return Conversation(
        validate.name(values.get("user", user), "user"),
        read_turns([str(values["memory"])] if is_memory else decoded(values["messages"])),
        validate.name(values["session"], "session") if "session" in found else None,
        parse_time(values["at"], partial(conventions.day_first, found["at"])) if "at" in found else None,
        is_memory,
    )


def holds_conversations(names: Iterable[Any], columns: Mapping[str, str]) -> bool:
    """Are these the columns of conversations or memories? A call may have an argument called messages."""
    spelled = {loose(name) for name in (*names, *columns) if isinstance(name, str)}
    has_words = not spelled.isdisjoint((*_NAMES["messages"], *_NAMES["memory"]))
    return has_words and spelled.isdisjoint(("tool", "toolname"))


def is_message(row: Mapping[str, Any]) -> bool:
    """Is the row one message, so that the whole log is one transcript?"""
    is_spoken = ("role" in row or "kind" in row) and ("content" in row or "parts" in row)
    return (is_spoken or row.keys() == {"type", "data"}) and not any(loose(n) in _NAMES["user"] for n in row)


def _columns(row: Mapping[str, Any], given: Mapping[str, str]) -> dict[str, str] | None:
    """The column of each field that the row fills."""
    if "tool" in row or not holds_conversations(row, given):
        return None
    filled = {
        loose(name): name for name, value in row.items() if isinstance(name, str) and value not in (None, "")
    }
    names = {field: (loose(given[field]),) if field in given else usual for field, usual in _NAMES.items()}
    found = {field: filled[name] for field in names for name in reversed(names[field]) if name in filled}
    if not found.keys() & {"messages", "memory"}:
        raise InvalidInput("the row's conversation or memory is empty.")
    return found

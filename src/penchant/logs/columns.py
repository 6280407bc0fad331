"""Which column of a log holds what."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from penchant.errors import InvalidInput, brief, unknown

FIELDS = ("user", "session", "at", "tool", "arguments", "source", "context", "id")

_SYNONYMS = {
    "user": "userid",
    "session": "sessionid",
    "at": "timestamp",
    "tool": "toolname",
    "arguments": "args",
}
_PREFIXED = re.compile(r"(arguments|args|context)\.(.+)", re.IGNORECASE)
_TIME = re.compile(r"time|date|when|created|^ts$|^day$")


class Layout(NamedTuple):
    """The column of each field, and of each argument or context key that has one to itself."""

    fields: dict[str, str]
    arguments: dict[str, str]
    context: dict[str, str]
    others: dict[str, str]  # Arguments too, unless a column holds all the arguments.
    times: list[str]  # With no column for the time, those of the others that are named like one.


def loose(name: str) -> str:
    """A name without case or spacing: ``Max Price``, ``maxPrice`` and ``max_price`` are the same."""
    return "".join(name.casefold().split()).replace("_", "").replace("-", "")


def layout_of(names: Sequence[str], columns: Mapping[str, str], table: bool) -> Layout:
    """``columns`` maps a field or an argument to its column."""
    free = [name for name in names if name]
    layout = Layout({}, {}, {}, {}, [])

    def take(wanted: str) -> str | None:
        found = [name for name in free if loose(name) == loose(wanted)]
        if len(found) > 1 and (table or wanted not in found):
            raise InvalidInput(
                f"both {brief(found[0])} and {brief(found[1])} could be the column {wanted!r}."
            )
        return free.pop(free.index(wanted if wanted in found else found[0])) if found else None

    for target, column in columns.items():
        if (name := take(column)) is None:
            if table or loose(target) in ("user", "tool", "at"):  # A JSON row may leave out the others.
                raise unknown("column", column, free)
        elif loose(target) in FIELDS:
            layout.fields[loose(target)] = name
        else:
            _place(layout, target if _PREFIXED.fullmatch(target) else f"arguments.{target}", name)
    for field in FIELDS:
        if field not in layout.fields and (name := take(field) or take(_SYNONYMS.get(field, field))):
            layout.fields[field] = name
    for name in free:
        _place(layout, name, name)
    for field in ("user", "tool"):
        if field not in layout.fields:
            found = ", ".join(brief(name, 30) for name in names[:12]) or "none"
            raise InvalidInput(f"{field!r} is missing. The columns: {found}. {_advice(field, 'NAME')}")
    if "at" not in layout.fields:
        layout.times.extend(name for name in layout.others if _TIME.search(loose(name)))
    if not (table or "arguments" in layout.fields or layout.arguments or layout.others):
        raise InvalidInput("'arguments' is missing.")
    return layout


def missing_time(column: str) -> InvalidInput:
    """Dating old history today would let it override last week."""
    return InvalidInput(
        f"'at' is missing. {_advice('at', column)} "
        f"If {brief(column)} is not the time of the call, pass --column arguments.{column}={column}."
    )


def _place(layout: Layout, meaning: str, column: str) -> None:
    if match := _PREFIXED.fullmatch(meaning):
        (layout.context if match[1].lower() == "context" else layout.arguments)[match[2]] = column
    else:
        layout.others[meaning] = column


def _advice(field: str, column: str) -> str:
    return f"Name its column with columns={{{field!r}: {column!r}}} or --column {field}={column}."

"""Which column of a log holds what."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from penchant.errors import InvalidInput, brief, unknown
from penchant.tools import loose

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


class ColumnMap(NamedTuple):
    """The column of each field, and of each argument or context key that has one to itself."""

    fields: dict[str, str]
    arguments: dict[str, str]
    context: dict[str, str]
    others: dict[str, str]  # Arguments too, unless a column holds all the arguments.
    times: list[str]  # With no column for the time, those of the others that are named like one.


def map_columns(names: Sequence[str], columns: Mapping[str, str], table: bool) -> ColumnMap:
    """Work out what each of a row's names holds. ``columns`` maps a field or an argument to its column."""
    free = [name for name in names if name]
    found = ColumnMap({}, {}, {}, {}, [])
    _take_given(found, free, columns, table)
    _take_fields(found, free, table)
    for name in free:
        _place(found, name, name)
    _check_required(found, names, table)
    if "at" not in found.fields:
        found.times.extend(name for name in found.others if _TIME.search(loose(name)))
    return found


def _take_given(found: ColumnMap, free: list[str], columns: Mapping[str, str], table: bool) -> None:
    """Assign the columns that the caller named."""
    for target, column in columns.items():
        name = _take(free, column, table)
        if name is None:
            if table or loose(target) in ("user", "tool", "at"):  # A JSON row may leave out the others.
                raise unknown("column", column, free)
        elif loose(target) in FIELDS:
            found.fields[loose(target)] = name
        else:
            _place(found, target if _PREFIXED.fullmatch(target) else f"arguments.{target}", name)


def _take_fields(found: ColumnMap, free: list[str], table: bool) -> None:
    """Assign each remaining field the column that has its name, or a synonym."""
    for field in FIELDS:
        if field not in found.fields:
            name = _take(free, field, table) or _take(free, _SYNONYMS.get(field, field), table)
            if name:
                found.fields[field] = name


def _take(free: list[str], wanted: str, table: bool) -> str | None:
    """Remove and return the free column that is loosely called ``wanted``, if there is one."""
    matches = [name for name in free if loose(name) == loose(wanted)]
    if not matches:
        return None
    if len(matches) > 1 and (table or wanted not in matches):
        raise InvalidInput(
            f"both {brief(matches[0])} and {brief(matches[1])} could be the column {wanted!r}."
        )
    name = wanted if wanted in matches else matches[0]
    free.remove(name)
    return name


def _check_required(found: ColumnMap, names: Sequence[str], table: bool) -> None:
    for field in ("user", "tool"):
        if field not in found.fields:
            listed = ", ".join(brief(name, 30) for name in names[:12]) or "none"
            raise InvalidInput(f"{field!r} is missing. The columns: {listed}. {_advice(field, 'NAME')}")
    if not (table or "arguments" in found.fields or found.arguments or found.others):
        raise InvalidInput("'arguments' is missing.")


def missing_time(column: str) -> InvalidInput:
    """The error for an unmapped time column. Dating old history today would let it override last week."""
    return InvalidInput(
        f"'at' is missing. {_advice('at', column)} "
        f"If {brief(column)} is not the time of the call, pass --column arguments.{column}={column}."
    )


def _place(found: ColumnMap, meaning: str, column: str) -> None:
    match = _PREFIXED.fullmatch(meaning)
    if match:
        (found.context if match[1].lower() == "context" else found.arguments)[match[2]] = column
    else:
        found.others[meaning] = column


def _advice(field: str, column: str) -> str:
    return f"Name its column with columns={{{field!r}: {column!r}}} or --column {field}={column}."

"""Checking records that come from outside a store, such as an export, field by field."""

from collections.abc import Callable, Mapping
from typing import Any

from penchant import validate
from penchant.errors import InvalidInput, brief
from penchant.evidence import Record, from_dict


def is_exported(row: Mapping[str, Any]) -> bool:
    """Is the row a record of an export? A plain row's ``format`` would be an argument, and not a number."""
    return "kind" in row and "format" in row and ("status" in row or isinstance(row["format"], int))


def checked_record(data: Mapping[str, Any]) -> Record:
    """``from_dict``, for data that may have been edited or written by another program."""
    kind = str(data.get("kind"))
    values = dict(data)
    for field, check in _CHECKS.items():
        if field not in data:
            continue
        is_optional = field in _OPTIONAL or (kind, field) in _OPTIONAL
        if (kind, field) == ("call", "reliability"):  # A call has one for each argument.
            values[field] = _chances(data[field], field)
        elif data[field] is not None or not is_optional:
            values[field] = check(data[field], field)
    return from_dict(values)


def _text(value: object, what: str) -> str:
    if not isinstance(value, str):
        raise InvalidInput(f"{what} must be a string, not {brief(value)}.")
    return str(validate.plain(value, what))


def _time(value: object, what: str) -> str:
    return validate.moment(value, what).isoformat()


def _offset(value: object, what: str) -> int:
    if type(value) is not int or abs(value) >= 24 * 60:
        raise InvalidInput(f"{what} must be a whole number of minutes, less than a day, not {brief(value)}.")
    return value


def _chance(value: object, what: str) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= 1:
        raise InvalidInput(f"{what} must be a number from 0 to 1, not {brief(value)}.")
    return value


def _chances(value: object, what: str) -> dict[str, float]:
    return {path: _chance(chance, what) for path, chance in validate.mapping(value, what).items()}


def _lists(value: object, what: str) -> dict[str, Any]:
    lists = validate.mapping(value, what)
    if not all(isinstance(values, list) for values in lists.values()):
        raise InvalidInput(f"{what} must give a list of values for each argument.")
    return lists


_CHECKS: dict[str, Callable[[Any, str], Any]] = {
    **dict.fromkeys(["id", "user", "session", "tool", "target", "trait", "topic"], validate.name),
    **dict.fromkeys(["status", "source", "stance", "argument", "expression", "quote", "reason"], _text),
    **dict.fromkeys(["arguments", "context", "sources", "offered", "body"], validate.mapping),
    **dict.fromkeys(["at", "expires"], _time),
    "allowed": _lists,
    "options": validate.options,
    "utc_offset": _offset,
    "value": validate.plain,
    "reliability": _chance,
}
_OPTIONAL = {
    *("session", "trait", "quote", "reason", "expires"),
    *(("rule", "user"), ("mark", "user"), ("rule", "tool"), ("statement", "tool")),
}

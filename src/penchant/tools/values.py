"""Single values, and the spellings in which they are compared."""

import json
import math
import re
import unicodedata
from contextlib import suppress
from typing import Any

Value = str | int | float | bool

MAX_LABEL = 200  # Longer text is content, not a label that somebody might choose again.

_NUMBER = re.compile(r"[+-]?(\d{1,18}(\.\d*)?|\.\d+)")
_CLOCK = re.compile(r"(\d{1,2})(?::(\d\d)(?::(\d\d))?)?\s*(?:([ap])\.?m\.?)?", re.IGNORECASE)


def as_number(value: object) -> int | float | None:
    """The finite number that a value is or spells."""
    if isinstance(value, bool):
        return None
    if isinstance(value, int):
        return value if abs(value) < 1e300 else None
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, str):
        text = value.strip()
        if _NUMBER.fullmatch(text):
            return float(text) if "." in text else int(text)
    return None


def fold(value: Value) -> str:
    """A spelling without case, spacing or number format: ``"Basic_Economy"`` is ``"basic economy"``."""
    padded = isinstance(value, str) and len(value) > 1 and value[0] == "0" and value[1].isdigit()
    number = None if padded else as_number(value)
    if number is not None:
        return str(int(number)) if number == int(number) else repr(number)
    return " ".join(unicodedata.normalize("NFKC", str(value)).casefold().replace("_", " ").split())


def loose(name: str) -> str:
    """A name without case or spacing: ``Max Price``, ``maxPrice`` and ``max_price`` are the same."""
    return "".join(name.casefold().split()).replace("_", "").replace("-", "")


def hours_of(text: str) -> float | None:
    """The hours since midnight of a time such as "8:30 pm"."""
    match = _CLOCK.fullmatch(text.strip())
    if not match or not (match[2] or match[4]):
        return None
    hour, minute, second = (int(part or 0) for part in match.groups()[:3])
    if match[4]:
        if hour > 12:
            return None
        hour = hour % 12 + 12 * (match[4].lower() == "p")
    return hour + minute / 60 + second / 3600 if hour < 24 and minute < 60 else None


def position(value: Value) -> float | None:
    """Where a value lies on the line: the number that it spells, or hours since midnight."""
    return hours_of(value) if isinstance(value, str) and ":" in value else as_number(value)


def decoded(value: Any) -> Any:
    """The array or object that some text spells as JSON, as models send them now and then; or the value."""
    if isinstance(value, str) and value.lstrip()[:1] in ("[", "{"):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value


def listed(value: Any) -> list[Any]:
    """The elements of an array's value, which may also be one element or JSON text."""
    value = decoded(value)
    return list(value) if isinstance(value, list | tuple) else [value]

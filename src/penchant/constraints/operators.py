"""What each operator of the rule language means, on plain values.

Numbers are exact: ``int`` or ``Fraction``. An operator that has no answer, as for ``1 / 0`` or
``len(5)``, gives ``UNDEFINED``, and a rule that depends on that answer is unproven.
"""

import operator
import posixpath
import re
from collections.abc import Callable
from datetime import UTC, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from typing import Any

from penchant.erasable import erasable_cache
from penchant.tools import as_number

MAX_BITS = 4096  # Of any intermediate number. The largest float has 1,024.

Exact = int | Fraction


class Gap(Enum):
    UNDEFINED = "absent, or without an answer"
    UNREADABLE = "an object that a tool receives, and that has no JSON form"
    OPEN = "waiting for an argument that is still to be chosen"


UNDEFINED, UNREADABLE, OPEN = Gap.UNDEFINED, Gap.UNREADABLE, Gap.OPEN


class Fields(dict[str, Any]):
    """An object as a tool receives it. ``defaulted`` names the fields that hold a default."""

    defaulted: frozenset[str] = frozenset()


EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_DATE = re.compile(r"\d{4}-\d\d-\d\d", re.ASCII)
_TIME = re.compile(r"\d?\d:\d\d", re.ASCII)
_RANGE = re.compile(r"\d?\d:\d\d-")  # "09:00-11:00" is more likely a range than a time in a zone.
_DRIVE = re.compile(r"[A-Za-z]:(?=[/\\]|$)")


def exact(value: Any) -> Any:
    """A float as the decimal that it was written as, so that ``0.1 + 0.2 == 0.3``."""
    return _as_written(value) if type(value) is float else value


@erasable_cache(256)
def _as_written(value: float) -> int | Fraction:
    return int(value) if value.is_integer() and abs(value) < 2**53 else Fraction(Decimal(repr(value)))


def plain(value: Any) -> Any:
    """The JSON number nearest to an exact one."""
    if type(value) is not Fraction:
        return value
    return int(value) if value.denominator == 1 or abs(value) > 2**53 else float(value)


def is_number(value: Any) -> bool:
    return type(value) is int or type(value) is Fraction


def same(a: Any, b: Any) -> bool:
    """JSON's equality, in which ``1`` is ``1.0`` but not ``True``."""
    if isinstance(a, list):
        return isinstance(b, list) and len(a) == len(b) and all(map(same, a, b))
    if isinstance(a, dict):
        return isinstance(b, dict) and a.keys() == b.keys() and all(same(a[key], b[key]) for key in a)
    return bool(exact(a) == exact(b)) and (type(a) is bool) == (type(b) is bool)


def kind_of(value: Any) -> type:
    """A value's JSON type, as a Python one. All numbers are ``int``."""
    return int if type(value) in (Fraction, float) else type(value)


def _equal(a: Any, b: Any) -> Any:
    """``same``, unless a part of either is not known."""
    return same(a, b) if _is_whole(a) and _is_whole(b) else UNDEFINED


def _is_whole(value: Any) -> bool:
    if isinstance(value, list | dict):
        return all(map(_is_whole, value.values() if isinstance(value, dict) else value))
    return not isinstance(value, Gap)


def _like(value: Any, *examples: Any) -> Any:
    """An untyped value, if it is of the same kind as one of those that it is compared with."""
    return value if kind_of(value) in map(kind_of, examples) else UNDEFINED


def _among(item: Any, whole: Any) -> Any:
    """``in``, where ``whole`` is untyped: in an array, a part of an element may or may not be meant."""
    found = _contains(item, whole)
    if found is False and isinstance(whole, list):
        is_near = any(kind_of(e) is not kind_of(item) or _contains(item, e) is True for e in whole)
        return UNDEFINED if is_near else False
    return found


def _numeric(function: Callable[..., Any]) -> Callable[..., Any]:
    def on_numbers(*numbers: Any) -> Any:
        if not all(map(is_number, numbers)):
            return UNDEFINED
        try:
            result = function(*numbers)
        except ZeroDivisionError:
            return UNDEFINED
        return UNDEFINED if (abs(result.numerator) | result.denominator).bit_length() > MAX_BITS else result

    return on_numbers


def _textual(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *texts: function(*texts) if all(isinstance(text, str) for text in texts) else UNDEFINED


def _contains(item: Any, whole: Any) -> Any:
    if isinstance(whole, list):
        found = any(same(item, element) for element in whole)
        return found if found or _is_whole([item, whole]) else UNDEFINED
    return item in whole if isinstance(whole, str) and isinstance(item, str) else UNDEFINED


def _get(whole: Any, key: str | int) -> Any:
    if whole is UNREADABLE:
        return UNREADABLE
    if isinstance(whole, dict):
        return exact(whole.get(key, UNDEFINED))
    if isinstance(whole, list) and isinstance(key, int) and -len(whole) <= key < len(whole):
        return exact(whole[key])
    return UNDEFINED


def _number(value: Any) -> Any:
    if isinstance(value, str) and as_number(value) is not None and len(value) < 100:
        return Fraction(Decimal(value.strip()))
    return value if is_number(value) else UNDEFINED


def _means(value: Any, table: list[list[Any]]) -> Any:
    """A value's meaning in a table of pairs, whatever its letter case. An unlisted one means itself."""
    for key, meaning in table:
        if same(key, value):
            return meaning
    folded = ((key.casefold(), meaning) for key, meaning in table if isinstance(key, str))
    return dict(folded).get(value.casefold(), value) if isinstance(value, str) else value


def _moment(text: str) -> datetime | None:
    if not _DATE.match(text) or text[10:11] not in "Tt ":
        return None
    try:
        moment = datetime.fromisoformat(text.upper())
    except ValueError:
        return None
    return moment if _has_real_zone(moment) else None


def _has_real_zone(moment: datetime | time) -> bool:
    return timedelta(hours=-12) <= (moment.utcoffset() or timedelta()) <= timedelta(hours=14)


def _day(text: str) -> Any:
    """Days since 1970 of the date as written, whatever the time and zone."""
    moment = _moment(text)
    return UNDEFINED if moment is None else moment.toordinal() - EPOCH.toordinal()


def _instant(text: str) -> Any:
    """Days since 1970, with their fraction. A time without a zone is in UTC."""
    moment = _moment(text)
    if moment is None:
        return UNDEFINED
    elapsed = (moment if moment.tzinfo else moment.replace(tzinfo=UTC)) - EPOCH
    return Fraction(elapsed // timedelta(microseconds=1), 86_400_000_000)


def _clock(text: str) -> Any:
    """Hours since midnight of a time, or of the time of day in a date and time, as written."""
    moment = _moment(text)
    if moment is not None and len(text) > 10:
        clock = moment.time()
    elif _TIME.match(text) and not _RANGE.match(text):
        try:
            clock = time.fromisoformat((text if text[2] == ":" else "0" + text).upper())
        except ValueError:
            return UNDEFINED
    else:
        return UNDEFINED
    if not _has_real_zone(clock):
        return UNDEFINED
    seconds = 3600 * clock.hour + 60 * clock.minute + clock.second
    return Fraction(seconds * 10**6 + clock.microsecond, 3600 * 10**6)


@erasable_cache(256)
def unit_of(text: str) -> str | None:
    """The operator that reads an ISO literal at its own precision: ``day``, ``instant`` or ``clock``."""
    if _moment(text) is not None:
        return "day" if len(text) == 10 else "instant"
    return None if _clock(text) is UNDEFINED else "clock"


def normal(path: str) -> tuple[str, str]:
    """A path's anchor (``/``, ``~``, a drive or none) and its spelling with ``.`` and ``..`` resolved."""
    drive = _DRIVE.match(path)
    if drive:
        anchor = drive[0].upper()
        return anchor, anchor + normal("/" + path[2:].replace("\\", "/"))[1]
    if path.startswith("/"):
        return "/", posixpath.normpath("/" + path.lstrip("/"))
    home = path.partition("/")[0] if path.startswith("~") else ""
    resolved = posixpath.normpath(path)
    return (home, resolved) if resolved.partition("/")[0] == home else (home and "~?", resolved)


def _inside(path: str, folder: str) -> Any:
    (start, path), (anchor, folder) = normal(path), normal(folder)
    if start != anchor:  # It depends on the working or home folder, unless they are on different drives.
        return False if start.endswith(":") and anchor.endswith(":") else UNDEFINED
    below = posixpath.relpath("/" + path.replace("..", "\0"), "/" + folder.replace("..", "\0"))
    return below.partition("/")[0] not in ("..", "\0")


def _within(path: str, folder: str) -> Any:
    """A backslash separates folders on some systems and not on others, so both readings must agree."""
    if "\0" in path or "\0" in folder:
        return UNDEFINED
    answer = _inside(path, folder)
    return answer if answer is _inside(path.replace("\\", "/"), folder.replace("\\", "/")) else UNDEFINED


OPERATORS: dict[str, Callable[..., Any]] = {
    "==": _equal,
    "like": _like,
    "among": _among,
    "lower": _textual(str.lower),
    "<": _numeric(operator.lt),
    "<=": _numeric(operator.le),
    "+": _numeric(operator.add),
    "-": _numeric(operator.sub),
    "*": _numeric(operator.mul),
    "/": _numeric(Fraction),
    "//": _numeric(operator.floordiv),
    "%": _numeric(operator.mod),
    "abs": _numeric(abs),
    "min": _numeric(min),
    "max": _numeric(max),
    "in": _contains,
    "len": lambda whole: len(whole) if isinstance(whole, str | list) else UNDEFINED,
    "get": _get,
    "startswith": _textual(str.startswith),
    "endswith": _textual(str.endswith),
    "within": _textual(_within),
    "number": _number,
    "means": _means,
    "day": _textual(_day),
    "instant": _textual(_instant),
    "clock": _textual(_clock),
}

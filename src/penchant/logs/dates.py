"""Times as logs spell them. A time without a zone is taken as UTC."""

import re
import unicodedata
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from numbers import Real

from penchant.errors import InvalidInput, brief
from penchant.validate import local_moment

_NUMERIC = re.compile(r"(?<![\d:./-])(\d{1,2})([./-]) ?(\d{1,2})\2 ?(\d{4}|\d\d)(?![\d:])")
_YEAR_FIRST = re.compile(r"(\d{4})[./年-] ?(\d{1,2})[./月-] ?(\d{1,2})(?!\d)日?")
_NUMBER = re.compile(r"-?\d+([.,]\d+)?([eE]\+?\d+)?")
_COMPACT = re.compile(r"((?:19|20)\d{6})(\d{6})?")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_SPREADSHEET_DAYS = range(25569, 73051)  # 1970 to 2099. As epoch seconds these are all on 1 January 1970.
_ZONES = {"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "CET": 1, "CEST": 2}


def shows_day_first(value: object) -> bool | None:
    """Does the day come first, as in 13/02/2026? ``None`` if this date does not show it."""
    match = _NUMERIC.search(value[:100]) if isinstance(value, str) else None
    if not match:
        return None
    first, second = int(match[1]), int(match[3])
    return first > 12 if (first > 12) != (second > 12) else None


def parse_time(value: object, day_first: Callable[[str], bool]) -> datetime:
    """Read a time, in the zone that it names. ``day_first`` is asked only if day and month differ."""
    try:
        if isinstance(value, Real) and not isinstance(value, bool):
            return _from_number(str(value))
        if not isinstance(value, str):
            return local_moment(value)
        text = unicodedata.normalize("NFKC", value).strip()
        if _NUMBER.fullmatch(text):
            return _from_number(text)
        if len(text) < 100:
            return local_moment(_from_text(text, day_first))
    except _Refusal:
        raise
    except (ValueError, OverflowError):
        pass
    raise InvalidInput(f"at is {brief(value)}, not a date such as 2026-03-01T09:30:00Z or epoch seconds.")


class _Refusal(InvalidInput):
    """A fault with a message of its own."""


def _from_number(text: str) -> datetime:
    match = _COMPACT.fullmatch(text)
    if match:
        return local_moment(f"{match[1]}T{match[2] or '00'}")
    if re.fullmatch(r"(19|20)\d\d", text):
        raise ValueError("a year alone")
    number = float(text.replace(",", "."))
    if re.fullmatch(r"\d([.,]\d{1,6})?E\+\d+", text):
        raise _Refusal(f"at is {text}: a spreadsheet has rounded this time. Export it with all its digits.")
    if int(number) in _SPREADSHEET_DAYS:
        return _EPOCH + timedelta(seconds=round((number - _SPREADSHEET_DAYS.start) * 86400))
    for unit in (1, 1e3, 1e6, 1e9):  # Seconds, or milliseconds and finer, up to the year 2286.
        if abs(number) < 1e10 * unit:
            return _EPOCH + timedelta(seconds=number / unit)
    raise OverflowError


def _from_text(text: str, day_first: Callable[[str], bool]) -> datetime:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        pass
    from dateutil import parser

    text = _with_iso_date(text, day_first)
    # dateutil reads "GMT+1" with the sign of POSIX, which is the opposite of everybody else's.
    text = re.sub(r"(?:GMT|UTC)(?=[+-]\d)| \([A-Za-z ]+\)$", "", text)
    # It also fills in missing parts without a word, so a date must come out the same under two defaults.
    one, other = (
        parser.parse(text, default=datetime(n, n % 10, n % 10), tzinfos=_offset) for n in (2001, 2003)
    )
    if one != other:
        raise ValueError("incomplete")
    return local_moment(one)


def _with_iso_date(text: str, day_first: Callable[[str], bool]) -> str:
    """Rewrite a date in numbers as year-month-day, so that dateutil need not guess their order."""
    match = _NUMERIC.search(text) or _YEAR_FIRST.match(text)
    if not match:
        return text
    if match.re is _YEAR_FIRST:
        date = datetime(int(match[1]), int(match[2]), int(match[3]))
    else:
        date = _year_last(match, day_first)
    return f"{text[: match.start()]}{date:%Y-%m-%d}{text[match.end() :]}"


def _year_last(match: re.Match[str], day_first: Callable[[str], bool]) -> datetime:
    day, month, year = int(match[1]), int(match[3]), int(match[4])
    try:
        if day != month and min(day, month) <= 12 and not day_first(match.string):
            day, month = month, day
    except InvalidInput as error:
        raise _Refusal(str(error)) from None
    if year <= 99:
        year += 2000 if year < 69 else 1900
    return datetime(year, month, day)


def _offset(zone: str | None, offset: int | None) -> int | None:
    if offset is not None or zone is None:
        return offset
    if zone not in _ZONES:
        raise _Refusal(f"the time zone {zone!r} is unknown or ambiguous. Write an offset such as +01:00.")
    return _ZONES[zone] * 3600

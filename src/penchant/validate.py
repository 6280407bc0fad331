"""Checking what callers pass in, before any of it is stored."""

import math
from collections.abc import Mapping
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from enum import Enum, StrEnum
from numbers import Integral, Real
from typing import Any, TypeVar
from uuid import UUID

from penchant.errors import InvalidInput, brief, unknown

MAX_NAME = 512
MAX_DEPTH = 32
MAX_OPTIONS = 1000  # On offer for one argument.
MAX_SIZE = 1_000_000  # Characters plus elements, in one call's arguments or context.

E = TypeVar("E", bound=StrEnum)


def name(value: object, what: str) -> str:
    """A user, session or record id as text. ``7`` and ``"7"`` are the same name."""
    if isinstance(value, Integral | UUID) and not isinstance(value, bool):
        value = str(value)
    if not isinstance(value, str) or not value.strip():
        raise InvalidInput(f"The {what} must be a non-empty string, not {brief(value)}.")
    if len(value) > MAX_NAME:
        raise InvalidInput(f"The {what} is longer than {MAX_NAME} characters.")
    if not value.isprintable() and any(c == "\0" or "\ud800" <= c <= "\udfff" for c in value):
        raise InvalidInput(f"The {what} {brief(value)} holds a NUL or half a surrogate pair.")
    return value


def moment(value: object, what: str = "at") -> datetime:
    """A ``datetime``, ``date`` or ISO string in UTC. A time without a zone is taken as UTC."""
    return local_moment(value, what).astimezone(UTC)


def local_moment(value: object, what: str = "at") -> datetime:
    """``moment``, on the clock of the zone that it was given in."""
    try:
        parsed = datetime.fromisoformat(value.strip()) if isinstance(value, str) else value
        if isinstance(parsed, datetime):
            zone = timezone(parsed.utcoffset() or timedelta())
            return parsed.replace(tzinfo=zone).astimezone(UTC).astimezone(zone)
        if isinstance(parsed, date):
            return datetime.combine(parsed, time(), UTC)
    except (ValueError, OverflowError):
        pass
    raise InvalidInput(
        f"{what} must be a datetime or an ISO date such as '2026-03-01T09:30:00Z', not {brief(value)}."
    )


def utc_offset(at: datetime) -> int:
    """The minutes by which a time's clock is ahead of UTC."""
    return (at.utcoffset() or timedelta()) // timedelta(minutes=1)


def options(value: object, what: str = "options") -> dict[str, Any]:
    """A private copy of what was on offer: for each argument a list of values, or attributes by value."""
    if isinstance(value, Mapping):  # JSON's keys are text, and an id may be a number.
        value = {path: _with_text_keys(offer) for path, offer in value.items()}
    offers = mapping(value, what)
    for path, offer in offers.items():
        if not isinstance(offer, list | dict) or not 0 < len(offer) <= MAX_OPTIONS:
            raise InvalidInput(
                f"{what}.{path} must list 1 to {MAX_OPTIONS:,} values, or map each to its attributes, "
                f"not be {brief(offer)}."
            )
        is_mapped = isinstance(offer, dict)
        parts = offer.values() if isinstance(offer, dict) else offer
        if any(part is not None and isinstance(part, dict) != is_mapped for part in parts):
            raise InvalidInput(
                f"{what}.{path} is {brief(offer)}. Under an argument's name, list its values or map each to "
                "its attributes, as in {'journey_id': {'a1': {'price': 20}}}."
            )
    return offers


def _with_text_keys(offer: object) -> object:
    if not isinstance(offer, Mapping):
        return offer
    return {str(plain(option, "An option")): attributes for option, attributes in offer.items()}


def member(kind: type[E], value: object, what: str) -> E:
    """The member of a string enum that ``value`` names, in any letter case."""
    try:
        return kind(str(value).strip().lower())
    except ValueError:
        raise unknown(what, value, [option.value for option in kind]) from None


def mapping(value: object, what: str) -> dict[str, Any]:
    """A private JSON copy of a mapping. ``None`` is an empty one."""
    if value is None:
        return {}
    if not isinstance(value, Mapping):
        raise InvalidInput(f"{what} must be a mapping from names to values, not {brief(value)}.")
    copy: dict[str, Any] = plain(value, what)
    return copy


def plain(value: object, what: str) -> Any:
    """A private copy of ``value`` made of JSON's types alone, within the limits of size and depth."""
    return _copy(value, what, 0, [MAX_SIZE])


def _copy(value: Any, where: str, depth: int, budget: list[int]) -> Any:
    budget[0] -= len(value) + 1 if isinstance(value, str) else 1
    if budget[0] < 0:
        raise InvalidInput(f"{brief(where)} is past the limit of {MAX_SIZE:,} characters and elements.")
    if value is None or type(value) in (str, bool):
        return value
    if isinstance(value, Enum):
        return _copy(value.value, where, depth, budget)
    if isinstance(value, Real | Decimal):
        return _number(value, where)
    if depth >= MAX_DEPTH:
        raise InvalidInput(f"{brief(where)} is nested more than {MAX_DEPTH} levels deep.")
    if isinstance(value, Mapping):
        _check_names(value, where)
        return {key: _copy(item, f"{where}.{key}", depth + 1, budget) for key, item in value.items()}
    if isinstance(value, set | frozenset):
        value = sorted(value, key=str)
    if isinstance(value, list | tuple):
        return [_copy(item, where, depth + 1, budget) for item in value]
    return _copy_object(value, where, depth, budget)


def _check_names(value: Mapping[Any, Any], where: str) -> None:
    for key in value:
        if not isinstance(key, str):
            raise InvalidInput(f"{where} has a name that is not a string: {brief(key)}.")


def _copy_object(value: Any, where: str, depth: int, budget: list[int]) -> Any:
    """Convert a date, a path or another library's object to the JSON that it stands for."""
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, str | UUID) or hasattr(value, "__fspath__"):
        return str(value)
    if hasattr(value, "model_dump"):  # A pydantic model.
        return _copy(value.model_dump(mode="json"), where, depth + 1, budget)
    if hasattr(value, "tolist"):  # A NumPy scalar or array.
        return _copy(value.tolist(), where, depth + 1, budget)
    raise InvalidInput(f"{where} is a {type(value).__name__}, which JSON cannot hold.")


def _number(value: Any, where: str) -> int | float:
    if isinstance(value, Integral):
        if abs(int(value)) >= 10**300:
            raise InvalidInput(f"{where} is too large a number.")
        return int(value)
    if not math.isfinite(value):
        raise InvalidInput(
            f"{where} is {value}, which is not a finite number (NaN and infinity are refused)."
        )
    return float(value)

"""Dates and times near a bound, for repairs."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import product
from typing import Any

from penchant.constraints.operators import is_number, unit_of


def unit(value: Any) -> str | None:
    """``day``, ``instant`` or ``clock`` for an ISO string, and ``None`` for any other value."""
    return unit_of(value) if isinstance(value, str) and len(value) < 40 else None


def moments_near(value: Any, hints: list[Any]) -> Iterator[str]:
    """Dates or times spelled like ``value``, at and next to each bound that the hints could set.

    A bound is a date or time among the hints, perhaps moved by a number among them, as the last day
    that ``check_out - check_in <= 7`` allows.
    """
    own = unit(value)
    if own is None:
        return
    stride = timedelta(hours=1) if own == "clock" else timedelta(days=1)
    spans = [0, *(sign * hint for hint in hints if is_number(hint) for sign in (1, -1))]
    for hint in hints:
        other = unit(hint)
        if other is None or {own, other} == {"day", "clock"}:
            continue
        tick = timedelta(days=1) if "day" in (own, other) else timedelta(minutes=1)
        for span, ticks in product(spans, (0, -1, 1)):
            with suppress(OverflowError, ValueError):
                yield _spelled_like(value, _blend(value, hint) + float(span) * stride + ticks * tick)


def _read(text: str) -> datetime:
    if unit(text) == "clock":
        text = "2000-01-01T" + (text if text[2] == ":" else "0" + text)
    return datetime.fromisoformat(text.upper())


def _blend(value: str, hint: str) -> datetime:
    """``value``, with those parts that ``hint`` has taken from the hint."""
    own, other = _read(value), _read(hint)
    if unit(hint) == "day":
        return datetime.combine(other.date(), own.timetz())
    return other if unit(hint) == "instant" else datetime.combine(own.date(), other.time(), own.tzinfo)


def _spelled_like(value: str, moment: datetime) -> str:
    if unit(value) == "day":
        return moment.date().isoformat()
    with_seconds = moment.second or value[: 19 if unit(value) == "instant" else 8].count(":") > 1
    whole = moment.isoformat(timespec="seconds" if with_seconds else "minutes").replace("+00:00", "Z")
    return whole.partition("T")[2] if unit(value) == "clock" else whole

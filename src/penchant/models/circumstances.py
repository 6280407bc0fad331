"""The circumstances of a choice, and the features that the model sees in them."""

import math
import re
from collections.abc import Iterator, Mapping
from datetime import datetime
from enum import StrEnum
from functools import cache
from typing import Any, NamedTuple

from penchant.erasable import erasable_cache
from penchant.tools import MAX_LABEL, Domain, Tool, Value, as_number, fold, position

Facts = tuple[tuple[str, str], ...]  # Names, each with its folded value.
Attributes = tuple[tuple[str, float], ...]
Offer = tuple[tuple[Value, Attributes], ...]

REQUEST = "request"  # In a context: the user's own words, which ``reasons`` reads.
GIVEN = "given_arguments"  # In the context of an answer: the call's other arguments, as pairs.
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")


class FeatureSource(StrEnum):
    CONTEXT = "context"
    ARGUMENT = "argument"
    TIME = "time"
    OPTION = "option"  # An attribute of one listed value, such as its price today.


class Scale(StrEnum):
    """How two values of a feature are compared."""

    LABEL = "label"
    NUMBER = "number"
    HOUR = "hour"  # On the 24-hour circle.
    WEEKDAY = "weekday"
    WEEKEND = "weekend"


class Feature(NamedTuple):
    origin: FeatureSource
    key: str
    scale: Scale

    def __str__(self) -> str:
        if self.origin is FeatureSource.TIME:
            return self.scale.value
        return self.key if self.scale in (Scale.LABEL, Scale.NUMBER) else f"{self.key}'s {self.scale}"


Features = Mapping[Feature, str | float]


class Circumstances(NamedTuple):
    day: int  # In UTC. Habits age by whole days.
    clock: tuple[int, int] | None = None  # The weekday and the hour where the user is.
    context: Facts = ()
    given: Facts = ()  # The call's other arguments.
    offer: Offer | None = None  # ``None`` if every value can be had.

    def features(self) -> dict[Feature, str | float]:
        found = dict(_of_time(self.clock)) if self.clock else {}
        for origin, facts in ((FeatureSource.CONTEXT, self.context), (FeatureSource.ARGUMENT, self.given)):
            for key, text in facts:
                found.update(_of_known_fact(origin, key, text))
        return found

    def facts(self) -> set[tuple[str, str]]:
        """What can meet a statement's condition. A line's field is also known by its name alone."""
        fields = ((path.rpartition("[].")[2], text) for path, text in self.given)
        days = _of_clock(FeatureSource.TIME, "at", self.clock[0], None) if self.clock else ()
        by_name = {str(feature): fold(level) for feature, level in days} | dict(self.context)
        return {*by_name.items(), *self.given, *fields}


def clock_of(local: datetime) -> tuple[int, int]:
    return local.weekday(), local.hour


def facts_of(values: Mapping[str, Any], prefix: str = "") -> Facts:
    """The entries of a context or a call that a preference could depend on."""
    pairs: list[tuple[str, str]] = []
    for key, value in sorted(values.items()):
        if isinstance(value, Mapping):
            pairs += facts_of(value, f"{prefix}{key}.")
        elif isinstance(value, Value) and len(str(value)) <= MAX_LABEL and prefix + key != REQUEST:
            pairs.append((prefix + key, fold(value)))
    return tuple(pairs)


def given_of(tool: Tool, values: Mapping[str, Any]) -> Facts:
    """A call's single values by path, each in one spelling however it was written."""
    arguments = ((tool.all_arguments.get(path), value) for path, value in sorted(values.items()))
    tidy = ((a.path, a.domain.canonical(value)) for a, value in arguments if a and not a.domain.many)
    return tuple((path, fold(value)) for path, value in tidy if value is not None)


def without(facts: Facts, key: str) -> Facts:
    return tuple(fact for fact in facts if fact[0] != key)


def offer_of(domain: Domain, options: Any) -> Offer | None:
    """One argument's entry in ``options=``, without the values that its domain lacks."""
    if not options:
        return None
    described = options.items() if isinstance(options, Mapping) else ((option, None) for option in options)
    known = ((domain.canonical(option), attributes) for option, attributes in described)
    offer = {domain.key(v): (v, tuple(_attributes(about or {}))) for v, about in known if v is not None}
    return tuple(offer.values()) or None


def _attributes(about: Mapping[str, Any]) -> Iterator[tuple[str, float]]:
    """Numbers and times of day as they are, a flag as 0 or 1, and a label as a flag of its own."""
    for name, text in facts_of(about):
        place = {"true": 1, "false": 0}.get(text, position(text))
        yield (f"{name}={text}", 1.0) if place is None else (name, float(place))


@cache
def _of_time(clock: tuple[int, int]) -> dict[Feature, str | float]:
    return dict(_of_clock(FeatureSource.TIME, "at", *clock))


@erasable_cache(1024)
def _of_known_fact(origin: FeatureSource, key: str, text: str) -> dict[Feature, str | float]:
    return dict(_of_fact(origin, key, text))


def _of_fact(origin: FeatureSource, key: str, text: str) -> Iterator[tuple[Feature, str | float]]:
    number = as_number(text)
    if number is not None:  # Beyond 1 or so, it is ratios that matter: 200 m is to 2 km as 2 km is to 20.
        yield Feature(origin, key, Scale.NUMBER), math.asinh(number)
    elif (hour := position(text)) is not None:
        yield Feature(origin, key, Scale.HOUR), hour
    elif moment := _moment(text):
        has_time = len(text) > len("2026-01-01")
        yield from _of_clock(origin, key, moment.weekday(), moment.hour if has_time else None)
    else:
        yield Feature(origin, key, Scale.LABEL), text


def _moment(text: str) -> datetime | None:
    try:
        return datetime.fromisoformat(text.upper()) if _DATE.match(text) else None
    except ValueError:
        return None


def _of_clock(
    origin: FeatureSource, key: str, weekday: int, hour: int | None
) -> Iterator[tuple[Feature, str | float]]:
    if hour is not None:
        yield Feature(origin, key, Scale.HOUR), float(hour)
    yield Feature(origin, key, Scale.WEEKEND), "true" if weekday >= 5 else "false"
    yield Feature(origin, key, Scale.WEEKDAY), WEEKDAYS[weekday]

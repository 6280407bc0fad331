"""A user's choices as events that every predictor can be scored on alike."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from math import copysign, floor, log2
from typing import NamedTuple

from penchant.models import Observation
from penchant.tools import Catalogue, Slot

Chances = Mapping[str, float]  # By ``Domain.key``. For an array, each element's chance of being included.


class Choice(NamedTuple):
    """One choice, with what the same user did in the same slot before it."""

    slot: Slot
    many: bool
    closed: bool
    chosen: frozenset[str]
    options: tuple[str, ...]  # What is scored by name. Any other value is "something new".
    allowed: frozenset[str] | None
    times: int
    counts: Mapping[str, int]
    last: frozenset[str]
    is_offer: bool  # Were ``options`` all that could be had? Then nothing else is possible.
    seen: Observation
    by_level: Mapping[str, tuple[int, Mapping[str, int]]]  # ``times`` and ``counts`` at each present level.
    attributes: Mapping[str, Iterable[tuple[str, float]]]  # Of each option.

    def events(self) -> list[tuple[frozenset[str], bool]]:
        """What happened, as sets of values and whether the choice was among them.

        In an open domain, predictors list different values, so that "none of mine" would be an easier
        event for one that lists fewer. Here it is the same for all: none that this user chose before.
        """
        if self.many:
            return [(frozenset([option]), option in self.chosen) for option in self.options]
        known = not self.chosen.isdisjoint(self.options)
        return [(self.chosen, True) if known else (frozenset(self.options), False)]


def choices(catalogue: Catalogue, history: Iterable[Observation], given: bool = False) -> Iterator[Choice]:
    """With ``given``, the call's other arguments are among the circumstances."""
    alike: dict[tuple[Slot, str], tuple[int, Counter[str]]] = {}
    earlier: dict[Slot, tuple[int, Counter[str], frozenset[str]]] = {}
    for seen in history:
        domain = catalogue.argument(seen.slot).domain
        chosen = frozenset(map(domain.key, seen.value if domain.many else [seen.value]))
        times, counts, last = earlier.get(seen.slot) or (0, Counter(), frozenset())
        allowed = None if seen.allowed is None else frozenset(map(domain.key, seen.allowed))
        closed, is_offer = domain.values is not None, seen.offer is not None
        values = domain.values if seen.offer is None else [value for value, _ in seen.offer]
        listed = counts if values is None else map(domain.key, values)
        options = tuple(option for option in listed if allowed is None or option in allowed)
        allowed = frozenset(options) if is_offer else allowed
        by_level = {level: alike.get((seen.slot, level)) or (0, Counter()) for level in _levels(seen, given)}
        attributes = {domain.key(value): about for value, about in seen.offer or ()}
        so_far = times, counts, last
        yield Choice(
            seen.slot,
            domain.many,
            closed,
            chosen,
            options,
            allowed,
            *so_far,
            is_offer,
            seen,
            by_level,
            attributes,
        )
        for level, (often, before) in by_level.items():
            alike[seen.slot, level] = often + 1, before + Counter(sorted(chosen))
        earlier[seen.slot] = times + 1, counts + Counter(sorted(chosen)), chosen


def _levels(seen: Observation, given: bool) -> Iterator[str]:
    """The circumstances as labels: hours in threes, and other numbers by their power of two."""
    now = seen.circumstances if given else seen.circumstances._replace(given=())
    for feature, level in now.features().items():
        if not isinstance(level, str):
            level = level // 3 if feature.scale == "hour" else _power_of_two(level)
        yield f"{feature.origin} {feature}={level}"


def _power_of_two(number: float) -> float:
    """Round toward zero, to a power of two."""
    return number and copysign(2 ** floor(log2(abs(number))), number)


def restricted(chances: Chances, allowed: frozenset[str]) -> Chances:
    """The chances of the allowed values, given that no other listed value can be chosen."""
    barred = sum(chance for value, chance in chances.items() if value not in allowed)
    return {value: chance / max(1 - barred, 1e-12) for value, chance in chances.items() if value in allowed}


def chance_of(event: tuple[frozenset[str], bool], chances: Chances, whole: float = 1.0) -> float:
    """The share of ``whole`` that falls on an event."""
    values, among = event
    inside = sum(chances.get(value, 0.0) for value in sorted(values))
    return inside if among else whole - inside

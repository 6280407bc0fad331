"""A slot's habit: one track for a single choice, or one for each element of an array."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from penchant.models import track
from penchant.models.filter import Array
from penchant.models.observations import SAID, Observation
from penchant.models.track import Outlook, Setting, Track
from penchant.tools import Value

MAX_ELEMENTS = 48

# A single choice's track is under ``None``. In an array, that one stands for every element not yet shown.
Tracks = Mapping[Any, Track]


class Habit(NamedTuple):
    """What the habit predicts. A single choice has one outlook, and an array has one for each element."""

    values: tuple[Any, ...]  # The K values, or the E elements. ``None`` stands for all that are not listed.
    chances: Array  # [E, K]
    usual: Array  # [E, K]  for a user with the same traits and no habit
    outlooks: tuple[Outlook, ...] = ()


def predict(tracks: Tracks, setting: Setting, more: Iterable[Value] = ()) -> Habit:
    """The habit's prediction, with a place for ``more`` values."""
    bases = setting.bases
    if not bases.domain.many:
        aligned = track.aligned(tracks[None], setting, *more)
        return _habit(aligned.values, [track.outlook(aligned, setting)])
    spelled = (bases.spelling(level) for level in setting.trait.levels if level is not None)
    named = {bases.domain.key(e): e for e in (*more, *bases.values, *spelled, *tracks) if e is not None}
    elements = (*named.values(), *([] if bases.domain.is_closed else [None]))
    outlooks = []
    for element in elements:
        local = setting._replace(element=element)
        outlooks.append(track.outlook(track.aligned(tracks.get(element, tracks[None]), local), local))
    return _habit(elements, outlooks)


def _habit(values: tuple[Any, ...], outlooks: list[Outlook]) -> Habit:
    chances, usual = np.array([o.chances for o in outlooks]), np.array([o.usual for o in outlooks])
    return Habit(values, chances, usual, tuple(outlooks))


def update(before: Tracks, setting: Setting, seen: Observation) -> tuple[Tracks, Array]:
    """The tracks after an observation, and p(observation | style, level)."""
    tracks, likelihood = dict(before), np.ones_like(setting.trait.posterior)
    parts = _by_element(tracks, setting, seen) if setting.bases.domain.many else [(None, seen)]
    for element, part in parts:
        tracks[element], chance = track.update(tracks[element], setting._replace(element=element), part)
        likelihood = likelihood * chance
    return tracks, likelihood


def _by_element(
    tracks: dict[Any, Track], setting: Setting, seen: Observation
) -> list[tuple[Any, Observation]]:
    """What each element's track sees: that it was included, or left out although it could have been had."""
    if seen.kind in SAID:
        return [(element, seen._replace(value=True)) for element in _tracked(tracks, setting, [seen.value])]
    named = _tracked(tracks, setting, seen.value)
    offered = [e for e in tracks if e is None or seen.allowed is None or e in seen.allowed or e in named]
    return [(element, seen._replace(value=element in named, allowed=None)) for element in offered]


def _tracked(tracks: dict[Any, Track], setting: Setting, elements: Iterable[Value]) -> list[Value]:
    """The elements as the tracks spell them. A new one is given a track, while there is room."""
    key = setting.bases.domain.key
    known, found = {key(element): element for element in tracks if element is not None}, []
    for element in elements:
        if key(element) not in known and len(tracks) <= MAX_ELEMENTS:
            known[key(element)], tracks[element] = element, tracks[None]
        if key(element) in known:
            found.append(known[key(element)])
    return found

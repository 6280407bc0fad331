"""One slot of one user: its general preference, and a rival for each key of the context.

Each rival says "the preference depends on this key" and keeps a branch per value of it. Its odds
against the general preference are its prior odds times the Bayes factor of its one-step predictions.
"""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from penchant.models import track
from penchant.models.fills import Fills
from penchant.models.filter import Array
from penchant.models.observations import SAID, Kind, Observation
from penchant.models.track import Setting, Track

PRIOR_LOG_ODDS = math.log(0.4)
STATED_LOG_ODDS = 6.0  # The user has said that the key matters.
MAX_LOG_ODDS = 12.0  # Bounded, so that a verdict on a key can be overturned.
MAX_KEYS = 8
MAX_BRANCHES = 12  # A key with more values than this names an occasion, not a kind of occasion.
MAX_ELEMENTS = 48
MAX_EVIDENCE = 64

# A single choice has one track, under ``None``. An array has a track for each element that the user
# has shown, and the one under ``None`` stands for every other element.
Branch = Mapping[Any, Track]


class Rival(NamedTuple):
    log_odds: float
    branches: Mapping[str | None, Branch]  # By the key's value; ``None`` for contexts without the key.
    choices: Mapping[str | None, int]
    stated: tuple[str, ...] = ()  # The values for which the user stated a preference.


class Item(NamedTuple):
    """An observation, with the chance that the model gave it beforehand."""

    seen: Observation
    expected: float


class SlotState(NamedTuple):
    general: Branch
    rivals: Mapping[str, Rival | None]  # ``None`` for a key that has too many values.
    evidence: tuple[Item, ...] = ()
    times: int = 0
    fills: Fills = Fills()


def init(setting: Setting) -> SlotState:
    return SlotState({None: track.init(setting)}, {})


def update(state: SlotState, setting: Setting, seen: Observation) -> tuple[SlotState, Array]:
    """The slot after an observation, and p(observation | style, level) for its trait."""
    general, likelihood, expected = _learn(state.general, setting, seen)
    rivals, context = dict(state.rivals), dict(seen.context)
    for key in context:
        if key not in rivals and len(rivals) < MAX_KEYS:
            before: dict[str | None, Branch] = {None: state.general} if state.times else {}
            rivals[key] = Rival(PRIOR_LOG_ODDS, before, dict.fromkeys(before, state.times))
    for key, rival in rivals.items():
        if rival is not None:
            rivals[key] = _contest(rival, context.get(key), state.general, setting, seen, expected)
    # The general track speaks for the user's style and traits only as far as no context explains it.
    say = model_odds(state)[None]
    likelihood = say * likelihood + (1 - say) * expected
    if seen.kind in SAID and context:  # It holds in that context alone.
        general, likelihood = state.general, np.ones_like(likelihood)
    if seen.kind is not Kind.UNREMARKED:
        state = state._replace(evidence=(*state.evidence, Item(seen, expected))[-MAX_EVIDENCE:])
    return state._replace(general=general, rivals=rivals, times=state.times + 1), likelihood


def model_odds(state: SlotState) -> dict[str | None, float]:
    """The posterior chance that the preference depends on each context key, or on none."""
    odds: dict[str | None, float] = {None: 1.0}
    odds.update((key, math.exp(rival.log_odds)) for key, rival in state.rivals.items() if rival)
    return {key: value / sum(odds.values()) for key, value in odds.items()}


def _contest(
    rival: Rival, value: str | None, general: Branch, setting: Setting, seen: Observation, expected: float
) -> Rival | None:
    setting, branches = setting._replace(shared=False), dict(rival.branches)
    if seen.kind in SAID and value is None:
        if seen.context:
            return rival
        for other in branches.keys() - {None, *rival.stated}:  # It holds wherever nothing else was said.
            branches[other] = _learn(branches[other], setting, seen)[0]
    if value not in branches:
        if len(branches) >= MAX_BRANCHES:
            return rival if rival.stated else None
        branches[value] = {element: track.offshoot(known, setting) for element, known in general.items()}
    branches[value], _, chance = _learn(branches[value], setting, seen)
    if seen.kind not in SAID:
        log_odds = min(max(rival.log_odds + math.log(chance / expected), -MAX_LOG_ODDS), MAX_LOG_ODDS)
        return Rival(
            log_odds, branches, {**rival.choices, value: rival.choices.get(value, 0) + 1}, rival.stated
        )
    if value is None:
        return rival._replace(branches=branches)
    log_odds = max(rival.log_odds, STATED_LOG_ODDS * seen.reliability)
    return Rival(log_odds, branches, rival.choices, tuple(sorted({*rival.stated, value})))


def _learn(branch: Branch, setting: Setting, seen: Observation) -> tuple[Branch, Array, float]:
    """The branch after an observation, with its likelihood by style and level, and overall."""
    tracks, likelihood, overall = dict(branch), np.ones_like(setting.trait.posterior), 1.0
    for element, part in _parts(tracks, setting, seen):
        before, local = tracks[element], setting._replace(element=element)
        tracks[element], chance = track.update(before, local, part)
        likelihood = likelihood * chance
        overall *= float((track.joint(before, local) * chance).sum())
    return tracks, likelihood, max(overall, 1e-300)


def _parts(tracks: dict[Any, Track], setting: Setting, seen: Observation) -> list[tuple[Any, Observation]]:
    """What each track sees. Adds a track for each new element of an array."""
    domain = setting.bases.domain
    if not domain.many:
        return [(None, seen)]
    known = {domain.key(element): element for element in tracks if element is not None}
    named = []
    for element in [seen.value] if seen.kind in SAID else seen.value:
        if domain.key(element) not in known and len(tracks) <= MAX_ELEMENTS:
            known[domain.key(element)], tracks[element] = element, tracks[None]
        if domain.key(element) in known:
            named.append(known[domain.key(element)])
    if seen.kind in SAID:
        return [(element, seen._replace(value=True)) for element in named]
    offered = [e for e in tracks if e is None or seen.allowed is None or e in seen.allowed or e in named]
    return [(element, seen._replace(value=element in named, allowed=None)) for element in offered]

"""One categorical choice of one user over time: the filter, its values, and whether it was revised."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from penchant.models import draws, filter
from penchant.models.bases import BINARY, Bases, Values
from penchant.models.filter import Array
from penchant.models.observations import Kind, Observation
from penchant.models.quality import Quality
from penchant.models.traits import TraitState, widen
from penchant.tools import Value

MAX_VALUES = 48  # Of an open domain, beyond those that the prior lists.
MAX_NEWS = 32  # Items of evidence since a change.


@dataclass(frozen=True, eq=False)
class Dynamics:
    """A slot's parameters, [S] by style."""

    concentration: Array
    hazard: Array
    hazard_per_day: Array
    pull: Array
    lapse: Array
    memory: float
    share: Array  # Of each style in the population.


class Setting(NamedTuple):
    """What a track needs to know of its slot, and of its user, on one day."""

    bases: Bases
    dynamics: Dynamics
    quality: Quality
    style: Array  # [S]  p(style)
    trait: TraitState
    day: int
    shared: bool  # Does this track share the user's ``style``? If not, it infers one of its own.
    element: Value | None = None  # In an array, the element whose inclusion is tracked.


class Revision(NamedTuple):
    """The leading value, the one that it displaced, and the kinds of evidence that have backed it since."""

    leader: Value | None = None
    former: Value | None = None
    since: tuple[Kind, ...] = ()
    window: int = 0  # A change among this many last observations is recent.
    undone: tuple[Kind, ...] = ()  # If the leader is back after one change: what had backed that change.


class Track(NamedTuple):
    state: filter.State
    values: Values
    own: Array  # [K]  the weight of the user's own evidence for each value
    aversion: Array  # [K]  multiplies the base; None until something is disliked
    style: Array  # [S]  the likelihood that this track has kept to itself
    survival: Array  # [S, Z]  the trait's, at the last observation
    day: int | None = None
    revision: Revision = Revision()


class Outlook(NamedTuple):
    track: Track
    urn: filter.Urn
    joint: Array  # [S, Z]
    chances: Array  # [K]

    @property
    def usual(self) -> Array:
        """[K]: what an empty urn predicts."""
        return (self.joint[..., None] * self.urn.base).sum((0, 1))


def init(setting: Setting) -> Track:
    values = BINARY if setting.bases.domain.many else setting.bases.values
    (styles, levels), size = setting.trait.posterior.shape, len(values)
    state = filter.init(styles, levels, size)
    return Track(state, values, np.zeros(size), None, np.ones(styles), setting.trait.survival)


def aligned(track: Track, setting: Setting, *more: Value) -> Track:
    """The track with a place for every level of its trait, every value of those, and ``more``."""
    levels = len(setting.trait.prior)
    if track.survival.shape[1] < levels:
        state = track.state._replace(weights=widen(track.state.weights, levels))
        track = track._replace(state=state, survival=widen(track.survival, levels))
    if track.values[0] is None:
        spelled = (setting.bases.spelling(level) for level in setting.trait.levels if level is not None)
        for value in (*spelled, *more):
            if value is not None and index(track, setting, value) is None:
                track = _with_value(track, value, setting)
    return track


def index(track: Track, setting: Setting, value: Value) -> int | None:
    if track.values[0] is not None:
        return track.values.index(value)
    key = setting.bases.domain.key
    wanted = key(value)
    return next(
        (k for k, known in enumerate(track.values) if known is not None and key(known) == wanted), None
    )


def _with_value(track: Track, value: Value, setting: Setting) -> Track:
    """One more value of an open domain. When full, the weakest of the user's joins the unlisted ones."""
    size, listed = len(track.values), len(setting.bases.values)
    move, values = np.eye(size, size + 1), [*track.values, value]
    aversion = np.ones(size + 1) if track.aversion is None else np.append(track.aversion, 1.0)
    if size - listed >= MAX_VALUES:
        weakest = listed + int(np.argmin((track.own + 2 * (aversion[:size] < 1))[listed:]))
        move[weakest, 0] = 1.0
        move, aversion = np.delete(move, weakest, 1), np.delete(aversion, weakest)
        del values[weakest]
    state = filter.State(track.state.weights, *(array @ move for array in track.state[1:]))
    return track._replace(
        state=state,
        values=tuple(values),
        own=track.own @ move,
        aversion=None if track.aversion is None else aversion,
    )


def base_of(track: Track, setting: Setting) -> Array:
    """What an empty urn predicts for an aligned track, by style and level, before any dislike."""
    if setting.bases.domain.many:
        return setting.bases.of_element(setting.element, setting.trait.levels)
    return setting.bases.of_choice(track.values, setting.trait.levels)


def urn(track: Track, setting: Setting, hazard_floor: float = 0.0) -> filter.Urn:
    """The filter's parameters for an aligned track."""
    dynamics, base = setting.dynamics, base_of(track, setting)
    if track.aversion is not None:
        base = base * track.aversion
        base /= base.sum(-1, keepdims=True)
    if track.day is None:
        return filter.Urn(
            base, dynamics.concentration, np.zeros((1, 1)), dynamics.pull, dynamics.memory, dynamics.lapse
        )
    stays, hazard, pull = _aged(dynamics, setting.day - track.day, hazard_floor)
    if len(setting.trait.prior) > 1:
        hazard = 1 - stays * np.exp(setting.trait.survival - track.survival)
    return filter.Urn(base, dynamics.concentration, hazard, pull, dynamics.memory, dynamics.lapse)


@lru_cache(4096)
def _aged(dynamics: Dynamics, days: int, hazard_floor: float) -> tuple[Array, Array, Array]:
    """Some days after a choice: the chances that a run goes on and that it ends, [S, 1], and the pull."""
    stays = 1 - np.maximum(filter.hazard(dynamics.hazard, dynamics.hazard_per_day, days), hazard_floor)
    return stays[:, None], 1 - stays[:, None], dynamics.pull * np.exp(-dynamics.hazard_per_day * days)


def joint(track: Track, setting: Setting) -> Array:
    """p(style, level), as [S, Z]."""
    style = (setting.style if setting.shared else setting.dynamics.share) * track.style
    return (style / style.sum())[:, None] * setting.trait.posterior


def predict(track: Track, setting: Setting) -> Array:
    """p(next choice), as [K], for an aligned track."""
    return outlook(track, setting).chances


def outlook(track: Track, setting: Setting) -> Outlook:
    """The filter's view of an aligned track's next choice."""
    parameters, weights = urn(track, setting), joint(track, setting)
    by_cell = filter.predict(track.state, parameters)
    return Outlook(track, parameters, weights, weights.ravel() @ by_cell.reshape(-1, len(track.values)))


def update(track: Track, setting: Setting, seen: Observation) -> tuple[Track, Array]:
    """The track after an observation of one value, and p(observation | style, level)."""
    track = aligned(track, setting, seen.value)
    k = index(track, setting, seen.value)
    assert k is not None
    as_draw = _as_dislike if seen.kind is Kind.DISLIKE and len(track.values) > 1 else _as_choice
    draw, own, aversion = as_draw(track, setting, seen, k)
    leads = track.values[k] == track.revision.leader
    contradicts = track.day is not None and (leads if seen.kind is Kind.DISLIKE else not leads)
    parameters = urn(track, setting, setting.quality.hazard_floor(seen) * contradicts)
    if seen.kind in setting.quality.hazard_floors:
        emphasis = _emphasis(setting.quality, seen, parameters.concentration, contradicts)
        draw = draw._replace(emphasis=emphasis, fallible=float(seen.kind is Kind.CORRECTION and contradicts))
    state, likelihood = filter.update(track.state, parameters, draw)

    posterior = setting.trait.posterior * likelihood
    by_style = posterior.sum(1)
    kept = track.style * by_style / (track.style @ by_style) + 1e-12
    after = Track(state, track.values, own, aversion, kept, setting.trait.survival, setting.day)
    chances = predict(
        after, setting._replace(trait=setting.trait._replace(posterior=posterior / by_style[:, None]))
    )
    first = track.values[0] is None  # "Some other value" cannot lead.
    best = track.values[first + int(chances[first:].argmax())]
    revision = _revised(track.revision, best, bool(draw.chosen[track.values.index(best)]), seen.kind)
    return after._replace(style=track.style if setting.shared else kept, revision=revision), likelihood


def _emphasis(quality: Quality, seen: Observation, concentration: Array, contradicts: bool) -> Array:
    """[R + 1, S, 1]: scale a statement's weight by α, so that it moves a fickle user's urn as a loyal one's.

    A correction against the habit has its full weight in the run that it begins. In any other it was an
    exception, and is one choice.
    """
    emphasis = np.tile(np.maximum(concentration, 1.0)[:, None], (filter.RUNS + 1, 1, 1))
    if seen.kind is Kind.CORRECTION and contradicts:
        emphasis[0] *= quality.worth(seen.kind, seen.reliability)
        emphasis[1:] = 1.0
        return emphasis / quality.weight(seen)
    return emphasis


def _as_dislike(
    track: Track, setting: Setting, seen: Observation, k: int
) -> tuple[filter.Draw, Array, Array]:
    """A dislike as a draw, with the track's ``own`` and ``aversion`` after it."""
    size, trust, weight = len(track.values), seen.reliability, setting.quality.weight(seen)
    own, aversion = track.own.copy(), np.ones(size) if track.aversion is None else track.aversion.copy()
    draw = draws.dislike(k, predict(track, setting), trust)
    aversion[k] = min(aversion[k], max(1 - trust, setting.quality.aversion))
    own[k] *= 1 - trust
    if size == 2 and track.values[0] is not None:  # Of two values, this states the other.
        own[1 - k] += weight
        aversion[1 - k] += trust * (1 - aversion[1 - k])
        draw = draw._replace(added=weight * draw.chosen, familiar=trust * draw.chosen)
    return draw, own, aversion


def _as_choice(track: Track, setting: Setting, seen: Observation, k: int) -> tuple[filter.Draw, Array, Array]:
    """Any observation but a dislike as a draw, with the track's ``own`` and ``aversion`` after it."""
    trust, weight = seen.reliability, setting.quality.weight(seen)
    own, aversion = track.own.copy(), None if track.aversion is None else track.aversion.copy()
    draw = draws.choice(k, weight, trust, setting.bases.neighbours(track.values, k))
    own[k] += weight
    if aversion is not None:  # One lapse does not take back a dislike, but a statement does.
        aversion[k] += (trust if weight > 2 else 0.3 * min(weight, 1.0)) * (1 - aversion[k])
    if seen.allowed is not None and track.values[0] is not None:
        allowed = np.array([value in seen.allowed for value in track.values], dtype=float)
        if allowed[k] and not allowed.all():
            draw = draws.among(draw, allowed, predict(track, setting))
    return draw, own, aversion


def _revised(before: Revision, best: Value | None, backed: bool, kind: Kind) -> Revision:
    window = min(before.window + 1, filter.RUNS - 1)
    if best != before.leader:
        return Revision(best, before.leader, (kind,), window, before.since if best == before.former else ())
    since = (*before.since, kind) if backed and before.former is not None else before.since
    return Revision(best) if len(since) > MAX_NEWS else before._replace(since=since, window=window)

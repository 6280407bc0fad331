"""One categorical choice of one user over time: the filter, its values, and whether it was revised."""

from typing import NamedTuple

import numpy as np

from penchant.models import draws, filter
from penchant.models.bases import BINARY, Bases, Values
from penchant.models.filter import Array
from penchant.models.observations import Kind, Observation
from penchant.models.traits import TraitState, widen
from penchant.tools import Value

MAX_VALUES = 48  # Of an open domain, beyond those that the prior lists.
SETTLED = 5  # The support at which a new value stops being news.
POOLING = 0.3  # What the general preference is worth, in choices, to a new context.


class Dynamics(NamedTuple):
    """A slot's parameters, [S] by style."""

    concentration: Array
    hazard: Array
    hazard_per_day: Array
    pull: Array
    memory: float
    share: Array  # Of each style in the population.


class Setting(NamedTuple):
    """What a track needs to know of its slot, and of its user, on one day."""

    bases: Bases
    dynamics: Dynamics
    style: Array  # [S]  p(style)
    trait: TraitState
    day: int
    shared: bool  # Does this track share the user's ``style``? If not, it infers one of its own.
    element: Value | None = None  # In an array, the element whose inclusion is tracked.


class Revision(NamedTuple):
    """The leading value, and the one that it displaced while that is still news."""

    leader: Value | None = None
    former: Value | None = None
    support: int = 0
    window: int = 0  # A change among this many last observations is recent.


class Track(NamedTuple):
    state: filter.State
    values: Values
    own: Array  # [K]  the weight of the user's own evidence for each value
    aversion: Array  # [K]  multiplies the base; None until something is disliked
    style: Array  # [S]  the likelihood that this track has kept to itself
    survival: Array  # [S, Z]  the trait's, at the last observation
    day: int | None = None
    revision: Revision = Revision()


def init(setting: Setting) -> Track:
    values = BINARY if setting.bases.domain.many else setting.bases.values
    (styles, levels), size = setting.trait.posterior.shape, len(values)
    state = filter.init(styles, levels, size)
    return Track(state, values, np.zeros(size), None, np.ones(styles), setting.trait.survival)


def offshoot(general: Track, setting: Setting) -> Track:
    """A track for a new context, which starts out leaning toward the general one."""
    general = aligned(general, setting)
    (styles, levels), size = setting.trait.posterior.shape, len(general.values)
    state, known = filter.init(styles, levels, size), general.state.repertoire
    state = state._replace(counts=state.counts + POOLING * known / max(known.sum(), 1.0))
    return Track(
        state, general.values, np.zeros(size), general.aversion, np.ones(styles), setting.trait.survival
    )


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


def urn(track: Track, setting: Setting, least_hazard: float = 0.0) -> filter.Urn:
    """The filter's parameters for an aligned track."""
    dynamics, base = setting.dynamics, base_of(track, setting)
    if track.aversion is not None:
        base = base * track.aversion
        base /= base.sum(-1, keepdims=True)
    if track.day is None:
        return filter.Urn(base, dynamics.concentration, np.zeros((1, 1)), dynamics.pull, dynamics.memory)
    days = setting.day - track.day
    own = np.maximum(filter.hazard(dynamics.hazard, dynamics.hazard_per_day, days), least_hazard)
    hazard = 1 - (1 - own)[:, None] * np.exp(setting.trait.survival - track.survival)
    pull = dynamics.pull * np.exp(-dynamics.hazard_per_day * days)
    return filter.Urn(base, dynamics.concentration, hazard, pull, dynamics.memory)


def joint(track: Track, setting: Setting) -> Array:
    """p(style, level), as [S, Z]."""
    style = (setting.style if setting.shared else setting.dynamics.share) * track.style
    return (style / style.sum())[:, None] * setting.trait.posterior


def predict(track: Track, setting: Setting) -> Array:
    """p(next choice), as [K], for an aligned track."""
    by_cell = filter.predict(track.state, urn(track, setting))
    return joint(track, setting).ravel() @ by_cell.reshape(-1, len(track.values))


def update(track: Track, setting: Setting, seen: Observation) -> tuple[Track, Array]:
    """The track after an observation of one value, and p(observation | style, level)."""
    track = aligned(track, setting, seen.value)
    k = index(track, setting, seen.value)
    assert k is not None
    draw, own, aversion = _as_draw(track, setting, seen, k)
    quality, leader = draws.QUALITY[seen.kind], track.revision.leader
    contradicts = (track.values[k] == leader) == (seen.kind is Kind.DISLIKE)
    parameters = urn(track, setting, quality.upheaval * seen.reliability * contradicts)
    if quality.upheaval:  # Words carry as far with a fickle user as with a loyal one.
        draw = draw._replace(emphasis=np.maximum(parameters.concentration, 1.0)[:, None])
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
    revision = _revised(track.revision, best, bool(draw.chosen[track.values.index(best)]), quality.support)
    return after._replace(style=track.style if setting.shared else kept, revision=revision), likelihood


def _as_draw(track: Track, setting: Setting, seen: Observation, k: int) -> tuple[filter.Draw, Array, Array]:
    """The observation as a draw, with the track's ``own`` and ``aversion`` after it."""
    size, trust, weight = len(track.values), seen.reliability, draws.worth(seen.kind, seen.reliability)
    own, aversion = track.own.copy(), None if track.aversion is None else track.aversion.copy()
    if seen.kind is Kind.DISLIKE and size > 1:
        draw = draws.dislike(k, predict(track, setting), trust)
        aversion = np.ones(size) if aversion is None else aversion
        aversion[k] = min(aversion[k], max(1 - trust, draws.AVERSION))
        own[k] *= 1 - trust
        if size == 2 and track.values[0] is not None:  # Of two values, this states the other.
            own[1 - k] += weight
            aversion[1 - k] += trust * (1 - aversion[1 - k])
            draw = draw._replace(added=weight * draw.chosen, familiar=trust * draw.chosen)
        return draw, own, aversion
    draw = draws.choice(k, weight, trust, draws.neighbours(setting.bases.domain, track.values, k))
    own[k] += weight
    if aversion is not None:  # One lapse does not take back a dislike, but a statement does.
        aversion[k] += (trust if weight > 1 else 0.3 * weight) * (1 - aversion[k])
    if seen.allowed is not None and track.values[0] is not None:
        allowed = np.array([value in seen.allowed for value in track.values], dtype=float)
        if allowed[k] and not allowed.all():
            draw = draws.among(draw, allowed, predict(track, setting))
    return draw, own, aversion


def _revised(before: Revision, best: Value | None, backed: bool, support: int) -> Revision:
    window = min(before.window + 1, filter.RUNS - 1)
    if best != before.leader:
        false_alarm = best == before.former and support == 1
        # A choice that takes the lead is rarely the first of its kind.
        now = Revision(best, None if false_alarm else before.leader, max(support, 2), window)
    else:
        now = Revision(best, before.former, before.support + backed * support, window)
    return Revision(best) if now.former is not None and now.support >= SETTLED else now

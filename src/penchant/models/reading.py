"""Reading a habit: its probabilities, with all that bears on trusting them."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from penchant.models import filter, track
from penchant.models.filter import Array
from penchant.models.habits import Habit
from penchant.models.observations import Kind
from penchant.models.track import Outlook, Setting, Track
from penchant.tools import Value

AVOIDED = 0.45  # A value counts as disliked while less than this is left of its base.

Beta = tuple[float, float, float]  # A mixture's component: its weight, a and b.


class Change(NamedTuple):
    """A change of the leading value. The policy says for how long it is news."""

    probability: float = 0.0
    former: Value | None = None
    since: tuple[Kind, ...] = ()  # What has backed the new value, from the evidence that made it lead.
    undone: tuple[Kind, ...] = ()  # On a return to an earlier value: what had backed the change from it.


class Predictive(NamedTuple):
    """The posterior predictive of a slot."""

    probabilities: dict[Value, float]
    unseen: float  # The chance of a value that is not listed.
    population: dict[Value, float]
    own: dict[Value, float]  # The weight of the user's own evidence, in choices.
    avoided: tuple[Value, ...]
    change: Change
    staleness: float  # The chance that time alone has ended the habit.
    betas: Callable[[Value], list[Beta]]  # The posterior over a value's chance. Costly, so on demand.


def read(habit: Habit, setting: Setting) -> Predictive:
    if not setting.bases.domain.many:
        return _of_track(habit.outlooks[0], setting)
    each = zip(habit.values, habit.outlooks, strict=True)
    parts = {element: _of_track(outlook, setting._replace(element=element)) for element, outlook in each}
    rest = parts.pop(None, None)
    used = (outlook.track.day is not None for outlook in habit.outlooks)
    return Predictive(
        {e: part.probabilities[True] for e, part in parts.items()},
        0.0 if rest is None else rest.probabilities[True],
        {e: part.population[True] for e, part in parts.items()},
        {e: part.own[True] for e, part in parts.items() if True in part.own},
        tuple(e for e, part in parts.items() if True in part.avoided),
        _change_of_elements(parts),
        min(
            (part.staleness for part, is_used in zip(parts.values(), used, strict=False) if is_used),
            default=0.0,
        ),
        lambda element: parts[element].betas(True) if element in parts else [],
    )


def _change_of_elements(parts: dict[Value, Predictive]) -> Change:
    """An array's former value is an element that has been dropped, or else one that has been taken up."""
    moved = [element for element, part in parts.items() if part.change.former is not None]
    if not moved:
        return Change(max((part.change.probability for part in parts.values()), default=0.0))
    freshest = min(len(parts[element].change.since) for element in moved)
    moved = [element for element in moved if len(parts[element].change.since) <= freshest + 1]
    former = max(moved, key=lambda element: (parts[element].change.former, parts[element].change.probability))
    return parts[former].change._replace(
        probability=max(parts[e].change.probability for e in moved), former=former
    )


def _of_track(outlook: Outlook, setting: Setting) -> Predictive:
    known, urn, joint, chances = outlook
    first = known.values[0] is None
    values: tuple[Any, ...] = known.values[first:]
    best = values[int(chances[first:].argmax())] if values else None
    change = _change(known, setting, urn, joint, best)
    days = 0 if known.day is None else setting.day - known.day
    left = [] if known.aversion is None else known.aversion[first:].tolist()
    return Predictive(
        dict(zip(values, chances[first:].tolist(), strict=True)),
        1 - float(chances[1:].sum()) if first else 0.0,
        dict(zip(values, _population(known, setting)[first:].tolist(), strict=True)),
        {value: weight for value, weight in zip(values, known.own[first:].tolist(), strict=True) if weight},
        tuple(value for value, share in zip(values, left, strict=False) if share < AVOIDED),
        change._replace(former=None) if change.former == best else change,
        float(joint.sum(1) @ -np.expm1(-setting.dynamics.hazard_per_day * days)),
        partial(_betas, known, urn, joint),
    )


def _population(known: Track, setting: Setting) -> Array:
    """[K]: the prediction for a user about whom nothing is known."""
    bases = setting.bases
    if setting.trait.levels and not bases.domain.many:  # The levels are this user's, so they are left out.
        base = bases.by_style(bases.population(known.values)[None], known.values)[:, 0]
    else:
        base = setting.trait.prior @ track.base_of(known, setting)
    return base[0] if len(base) == 1 else setting.dynamics.share @ base


def _change(known: Track, setting: Setting, urn: filter.Urn, joint: Array, best: Any) -> Change:
    """The chance of a recent change, in the slot or in its trait, and the value that led before it."""
    trait = setting.trait
    if known.day is None:
        before = (joint[..., None] * trait.former).sum(1)  # [S, Z]
        led = (before[..., None] * urn.base).sum((0, 1))
        led[0] *= known.values[0] is not None
        return Change(float(before.sum()), known.values[int(led.argmax())] if led.any() else None)
    own = known.state.weights[: known.revision.window].sum(0)
    through_trait = -np.expm1(trait.survival - known.survival)
    change = float((joint * (1 - (1 - own) * (1 - through_trait))).sum())
    revision = known.revision
    if best != revision.leader:
        return Change(change, revision.leader)
    return Change(change, revision.former, revision.since, revision.undone)


def _betas(known: Track, urn: filter.Urn, joint: Array, value: Value) -> list[Beta]:
    """One Beta per run, with the mean and variance that the run has over styles and levels."""
    if value not in known.values:
        return []
    k, mix = known.values.index(value), filter.mixture(known.state, urn)
    size, stay = mix.size[..., None], 1 - (mix.pull + urn.lapse)[:, None]
    in_urn = (mix.counts[..., k, None] + urn.concentration[:, None] * mix.base[..., k]) / size
    mean = stay * in_urn + mix.pull[:, None] * mix.recent[k] + urn.lapse[:, None] * mix.base[..., k]
    square = mean**2 + stay**2 * in_urn * (1 - in_urn) / (size + 1)
    weights = mix.weights * joint
    betas = []
    for weight, first, second in zip(*((weights * x).sum((1, 2)) for x in (1, mean, square)), strict=True):
        if weight > 1e-4:
            m = min(max(first / weight, 1e-9), 1 - 1e-9)
            strength = max(m * (1 - m) / max(second / weight - m * m, 1e-15) - 1, 1e-3)
            betas.append((float(weight), float(m * strength), float((1 - m) * strength)))
    return betas

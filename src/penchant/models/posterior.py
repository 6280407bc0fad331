"""Reading a user's state: the posterior predictive of one slot, with all that bears on trusting it."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from penchant.models import filter, slots, track
from penchant.models.filter import Array
from penchant.models.observations import Context
from penchant.models.slots import Branch, Item, SlotState
from penchant.models.track import Setting, Track
from penchant.models.traits import SCALE, Source, TraitState
from penchant.tools import Slot, Value
from penchant.vocabulary import Trait

OLD_NEWS = 3  # A change is not announced again once its value has been filled this often, unremarked.
HABIT = 2.5  # The weight from which an open number was a habit, and so can be revised.
AVOIDED = 0.45  # A value counts as disliked while less than this is left of its base.

Beta = tuple[float, float, float]  # A mixture's component: its weight, a and b.


class Reading(NamedTuple):
    """What one branch says about a slot."""

    probabilities: dict[Value, float]
    unseen: float
    population: dict[Value, float]
    own: dict[Value, float]
    avoided: tuple[Value, ...]
    change_probability: float
    former: Value | None  # The value that led before a recent change.
    staleness: float  # The chance that time alone has ended the habit.
    betas: Callable[[Value], list[Beta]]  # The posterior over a value's chance. Costly, so on demand.


class Transfer(NamedTuple):
    """How other slots bear on this one."""

    trait: str
    level: Value
    probability: float
    sources: tuple[Source, ...]


class Posterior(NamedTuple):
    reading: Reading
    evidence: tuple[Item, ...]
    transfer: Transfer | None
    depends_on: str | None  # The context key that most probably matters, if any does.


def posterior(known: SlotState, setting: Setting, slot: Slot, context: Context = ()) -> Posterior:
    odds = slots.model_odds(known)
    parts: list[tuple[float, Reading]] = []
    for key, chance in odds.items():
        if chance > 1e-3:
            for share, branch in _branches(known, key, dict(context)):
                local = setting if branch is known.general else setting._replace(shared=False)
                parts.append((chance * share, _read(branch, local)))
    total = sum(weight for weight, _ in parts)
    reading = _blend([(weight / total, part) for weight, part in parts])
    if len(known.fills.waiting) >= OLD_NEWS:
        reading = reading._replace(former=None)
    if setting.bases.domain.many:  # Of equally likely elements, the one named last comes first.
        said = {item.seen.value: n for n, item in enumerate(known.evidence)}
        order = sorted(reading.probabilities, key=lambda element: -said.get(element, -1))
        reading = reading._replace(
            probabilities={element: reading.probabilities[element] for element in order}
        )
    return Posterior(reading, known.evidence, _transfer(setting, slot), max(odds, key=odds.__getitem__))


def levels(trait: Trait, state: TraitState, style: Array) -> dict[Value, float]:
    """A trait's posterior over the two ends of its scale and "neutral", or over its values."""
    chances = style @ state.posterior
    if trait.kind == "value":
        return {level: float(p) for level, p in zip(state.levels, chances, strict=True) if level is not None}
    sides = {trait.low: SCALE < 0, "neutral": SCALE == 0, trait.high: SCALE > 0}
    return {label: float(chances[side].sum()) for label, side in sides.items()}


def _branches(state: SlotState, key: str | None, context: Mapping[str, str]) -> list[tuple[float, Branch]]:
    """The branches that predict in a context if the preference depends on ``key``, with their shares."""
    rival = None if key is None else state.rivals[key]
    if key is None or rival is None:
        return [(1.0, state.general)]
    for value in (context.get(key), None):
        if value in rival.branches and (
            value is not None or rival.stated or not rival.choices.keys() - {None}
        ):
            return [(1.0, rival.branches[value])]
    total = sum(rival.choices.values())
    return [(n / total, rival.branches[value]) for value, n in rival.choices.items()] or [
        (1.0, state.general)
    ]


def _blend(parts: list[tuple[float, Reading]]) -> Reading:
    """Average the probabilities. The account of the evidence is the weightiest part's."""
    if len(parts) == 1:
        return parts[0][1]
    chances: dict[Value, float] = {}
    population: dict[Value, float] = {}
    for weight, reading in parts:
        population |= reading.population
        for value, chance in reading.probabilities.items():
            chances[value] = chances.get(value, 0.0) + weight * chance
    weight, main = max(parts, key=lambda part: part[0])

    def betas(value: Value) -> list[Beta]:
        return [(weight * w, a, b) for weight, reading in parts for w, a, b in reading.betas(value)]

    change = sum(weight * reading.change_probability for weight, reading in parts)
    unseen = sum(weight * reading.unseen for weight, reading in parts)
    return main._replace(
        probabilities=chances, unseen=unseen, population=population, change_probability=change, betas=betas
    )


def _read(branch: Branch, setting: Setting) -> Reading:
    bases = setting.bases
    if not bases.domain.many:
        return _read_track(branch[None], setting)
    spelled = (bases.spelling(level) for level in setting.trait.levels if level is not None)
    elements = {bases.domain.key(e): e for e in (*bases.values, *spelled, *branch) if e is not None}
    parts = {
        e: _read_track(branch.get(e, branch[None]), setting._replace(element=e)) for e in elements.values()
    }
    moved = [e for e, part in parts.items() if part.former is not None]
    return Reading(
        {e: part.probabilities[True] for e, part in parts.items()},
        0.0 if bases.domain.values else _read_track(branch[None], setting).probabilities[True],
        {e: part.population[True] for e, part in parts.items()},
        {e: part.own[True] for e, part in parts.items() if True in part.own},
        tuple(e for e, part in parts.items() if True in part.avoided),
        max((parts[e].change_probability for e in moved or parts), default=0.0),
        max(moved, key=lambda e: (parts[e].former, parts[e].change_probability), default=None),
        min((parts[e].staleness for e in branch if e is not None), default=0.0),
        lambda element: parts[element].betas(True) if element in parts else [],
    )


def _read_track(known: Track, setting: Setting) -> Reading:
    known = track.aligned(known, setting)
    urn, joint = track.urn(known, setting), track.joint(known, setting)
    chances = joint.ravel() @ filter.predict(known.state, urn).reshape(joint.size, -1)
    first = known.values[0] is None
    values: tuple[Any, ...] = known.values[first:]
    best = values[int(chances[first:].argmax())] if values else None
    change, former = _change(known, setting, urn, joint, best)
    days = 0 if known.day is None else setting.day - known.day
    left = [] if known.aversion is None else known.aversion[first:].tolist()
    return Reading(
        dict(zip(values, chances[first:].tolist(), strict=True)),
        1 - float(chances[1:].sum()) if first else 0.0,
        dict(zip(values, _population(known, setting)[first:].tolist(), strict=True)),
        {value: weight for value, weight in zip(values, known.own[first:].tolist(), strict=True) if weight},
        tuple(value for value, share in zip(values, left, strict=False) if share < AVOIDED),
        change,
        former if former != best else None,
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


def _change(known: Track, setting: Setting, urn: filter.Urn, joint: Array, best: Any) -> tuple[float, Any]:
    """The chance of a recent change, in the slot or in its trait, and the value that led before it."""
    trait = setting.trait
    if known.day is None:
        before = (joint[..., None] * trait.former).sum(1)  # [S, Z]
        led = (before[..., None] * urn.base).sum((0, 1))
        led[0] *= known.values[0] is not None
        return float(before.sum()), known.values[int(led.argmax())] if led.any() else None
    own = known.state.weights[: known.revision.window].sum(0)
    through_trait = -np.expm1(trait.survival - known.survival)
    change = float((joint * (1 - (1 - own) * (1 - through_trait))).sum())
    former = known.revision.former if best == known.revision.leader else known.revision.leader
    scattered = known.values[0] is None and setting.bases.domain.ordered
    if scattered and former in known.values and known.own[known.values.index(former)] < HABIT:
        former = None  # Numbers that are seldom repeated take the lead from each other by chance.
    return change, former


def _betas(known: Track, urn: filter.Urn, joint: Array, value: Value) -> list[Beta]:
    """One Beta per run, with the mean and variance that the run has over styles and levels."""
    if value not in known.values:
        return []
    k, mix = known.values.index(value), filter.mixture(known.state, urn)
    size, stay = mix.size[..., None], 1 - mix.pull[:, None]
    in_urn = (mix.counts[..., k, None] + urn.concentration[:, None] * mix.base[..., k]) / size
    mean = stay * in_urn + (1 - stay) * mix.recent[k]
    square = mean**2 + stay**2 * in_urn * (1 - in_urn) / (size + 1)
    weights = mix.weights * joint
    betas = []
    for weight, first, second in zip(*((weights * x).sum((1, 2)) for x in (1, mean, square)), strict=True):
        if weight > 1e-4:
            m = min(max(first / weight, 1e-9), 1 - 1e-9)
            strength = max(m * (1 - m) / max(second / weight - m * m, 1e-15) - 1, 1e-3)
            betas.append((float(weight), float(m * strength), float((1 - m) * strength)))
    return betas


def _transfer(setting: Setting, slot: Slot) -> Transfer | None:
    link = setting.bases.link
    sources = tuple(source for source in setting.trait.sources if source.slot != slot)
    if link is None or not sources or not (chances := levels(link.trait, setting.trait, setting.style)):
        return None
    level = max(chances, key=chances.__getitem__)
    return Transfer(link.trait.name, level, chances[level], sources)

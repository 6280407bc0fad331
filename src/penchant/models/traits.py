"""The posterior over one trait of one user: a hidden Markov chain on a small grid of levels.

A scale has five fixed levels. A common value has one level for each value that the user has shown,
after a first that stands for all others; a new value splits off from that one, which is exact, since
the history so far cannot tell them apart. A conjecture has two levels: it fails, or it holds.

A trait that changes draws a new level and ends the current run in every slot that leans on it. The
posterior is kept in the form p(style) · p(level | style) · Π p(run | style, level), so each change is
an assumed-density step, and with no changes the inference is exact.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from penchant.models.filter import Array
from penchant.tools import Slot, Value, fold
from penchant.vocabulary import Trait

SCALE = np.linspace(-1, 1, 5)
SCALE_PRIOR = np.full(5, 0.2)
MAX_LEVELS = 12
MAX_SOURCES = 6
NEWS = 0.98  # Each further observation leaves this much of a change's claim to be recent.


@dataclass(frozen=True)
class Conjecture(Trait):
    """A common value, ``claim``, that one user may have. If they do not, they choose as anybody does."""

    claim: str = ""
    chance: float = 0.5  # Before any evidence.


class Source(NamedTuple):
    """What one slot has told a trait: its leading value, how often that was seen, and its total weight."""

    slot: Slot
    value: Value
    times: int
    weight: float


class TraitState(NamedTuple):
    levels: tuple[Value | None, ...]  # Empty for a scale.
    prior: Array  # [Z]
    posterior: Array  # [S, Z]  p(level | style)
    survival: Array  # [S, Z]  log p(no change so far | style, level); differences give any interval
    former: Array  # [S, Z, Z]  p(a recent change, from the level on the last axis | style, level)
    sources: tuple[Source, ...] = ()


def init(trait: Trait | None, styles: int) -> TraitState:
    """No evidence. A slot without a trait leans on one that has a single level."""
    scale = trait is not None and trait.kind == "scale"
    prior = SCALE_PRIOR if scale else np.ones(1)
    levels: tuple[Value | None, ...] = () if scale else (None,)
    if isinstance(trait, Conjecture):
        levels, prior = (None, trait.claim), np.array([1 - trait.chance, trait.chance])
    shape = (styles, len(prior))
    posterior = np.broadcast_to(prior, shape)
    return TraitState(levels, prior, posterior, np.zeros(shape), np.zeros((*shape, shape[1])))


def drift(state: TraitState, hazard: float) -> TraitState:
    """Let the trait change or not."""
    if len(state.prior) == 1 or not hazard:
        return state
    stayed = (1 - hazard) * state.posterior + 1e-300
    posterior = stayed + hazard * state.prior
    stays = stayed / posterior
    former = (NEWS * stays)[..., None] * state.former + (1 - stays)[..., None] * state.posterior[:, None]
    return TraitState(
        state.levels, state.prior, posterior, state.survival + np.log(stays), former, state.sources
    )


def condition(state: TraitState, likelihood: Array) -> tuple[TraitState, Array]:
    """The state after evidence with p(evidence | style, level), and p(evidence | style)."""
    joint = state.posterior * likelihood
    evidence = joint.sum(1)
    return state._replace(posterior=joint / evidence[:, None]), evidence


def level_of(state: TraitState, meaning: Value) -> int | None:
    """The level of a common value, if it has one."""
    wanted = fold(meaning)
    return next(
        (z for z, level in enumerate(state.levels) if level is not None and fold(level) == wanted), None
    )


def split(state: TraitState, meaning: Value, share: float) -> TraitState:
    """Give a common value its own level, with ``share`` of the mass that the other values had."""
    if len(state.levels) >= MAX_LEVELS or level_of(state, meaning) is not None:
        return state
    size = len(state.levels) + 1
    portion = np.array([1 - share, *[1.0] * (size - 2), share])
    prior, posterior, former = (
        widen(x, size) * portion for x in (state.prior, state.posterior, state.former)
    )
    former = widen(former.swapaxes(1, 2), size).swapaxes(1, 2)
    return TraitState(
        (*state.levels, meaning), prior, posterior, widen(state.survival, size), former, state.sources
    )


def widen(array: Array, levels: int) -> Array:
    """Extend a last axis of levels to those that have since split off from the first."""
    missing = levels - array.shape[-1]
    return np.concatenate([array, array[..., :1].repeat(missing, -1)], -1) if missing else array


def stated(state: TraitState, trait: Trait, value: Value, affirmed: bool, reliability: float) -> TraitState:
    """The state after the user spoke of the trait itself, as in "I am on a budget"."""
    if trait.kind == "scale":
        direction = {fold(trait.low): -1, "low": -1, fold(trait.high): 1, "high": 1}.get(fold(value))
        if direction is None:
            return state
        fits = 1 / (1 + np.exp(-10 * (direction * SCALE - 0.5 * affirmed)))
    else:
        state = split(state, value, 0.2)
        fits = np.where(np.arange(len(state.levels)) == level_of(state, value), 0.999, 0.001)
    state = drift(state, 0.02 * reliability)  # People say such things when they have changed.
    fits = fits if affirmed else 1 - fits
    return condition(state, reliability * fits + (1 - reliability) * (fits @ state.prior))[0]


def credit(state: TraitState, source: Source) -> TraitState:
    """Remember which slots spoke last, so that a transfer can be explained."""
    others = tuple(known for known in state.sources if known.slot != source.slot)
    return state._replace(sources=(*others, source)[-MAX_SOURCES:])

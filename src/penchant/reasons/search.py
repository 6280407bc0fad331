"""Bayes factors for patterns that were found by looking at the very history that they are tested on.

Whoever proposes a pattern may have tried them all. So its Bayes factor has to pass a bar: the best that
an exhaustive search reaches, in all but a share ``level`` of histories that have the same shape and
no pattern. That bounds false acceptances for any proposer and any number of tries.

Shapes: D histories, N choices, K values, C cues.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from penchant.models import Array

DRAWS = 1000
FIDELITIES = np.array([0.6, 0.8, 0.95])  # How often a trait, rather than chance, makes the choice.
LEAST_BAR = 1.0


class Evidence(NamedTuple):
    log_bayes_factor: float
    bar: float

    @property
    def enough(self) -> bool:
        return self.log_bayes_factor > self.bar + 1e-9


class Choices(NamedTuple):
    """One slot's history."""

    chosen: Array  # [N, K]  indicator
    base: Array  # [N, K]  the population's chances, among the values that were on offer


def edge_scores(chosen: Array, base: Array) -> Array:
    """[..., K]: the log Bayes factor against chance of leaning to each value, less the cost of naming it."""
    fidelity, offered = FIDELITIES[:, None, None], base > 0
    hit = np.log1p(fidelity / (1 - fidelity) / np.where(offered, base, 1.0))
    logs = np.einsum("...nk,fnk->...fk", chosen, hit) + np.log(1 - fidelity[:, 0]) * offered.sum(0)
    return np.logaddexp.reduce(logs, -2) - math.log(len(FIDELITIES)) + np.log(base.mean(0) + 1e-12)


def trait_bar(slots: Sequence[Choices], level: float) -> float:
    """The bar for the best of all traits, in histories drawn from the population's chances.

    That trait takes the best value of the two best slots, and of each other whose score is positive.
    """
    random, best = np.random.default_rng(0), []
    for chosen, base in slots:
        drawn = (random.random((DRAWS, len(base), 1)) > base.cumsum(1)[:, :-1]).sum(-1)
        best.append(edge_scores(np.eye(chosen.shape[1])[drawn], base).max(-1))
    ranked = -np.sort(-np.array(best), 0)
    return bar(ranked[:2].sum(0) + np.maximum(ranked[2:], 0).sum(0), level)


def association(hits: Array, size: Array, total: Array, n: Array) -> Array:
    """The log Bayes factor for a value's being likelier under a cue than otherwise; -inf if it is rarer.

    It was chosen ``hits`` times of ``size`` under the cue, and ``total`` times of ``n`` in all. Each
    rate has Jeffreys' prior.
    """
    hits, size, total, n = (np.rint(count).astype(int) for count in (hits, size, total, n))
    steps = np.arange(n.max(initial=0) + 1)
    halves, wholes = (np.cumsum(np.log(np.r_[1.0, steps + start])) for start in (0.5, 1.0))

    def marginal(k: Array, of: Array) -> Array:
        return halves[k] + halves[of - k] - wholes[of]

    logs = marginal(hits, size) + marginal(total - hits, n - size) - marginal(total, n)
    return np.where(hits * n > total * size, logs, -np.inf)


def cue_scores(holds: Array, known: Array, chosen: Array) -> Array:
    """[..., C, K] from where each cue ``holds`` and is ``known``, [C, N], and ``chosen``, [..., N, K]."""
    return association(holds @ chosen, holds.sum(1)[:, None], known @ chosen, known.sum(1)[:, None])


def shuffled(chosen: Array, random: "np.random.Generator", draws: int = DRAWS) -> Array:
    """[D, N, K]: the same choices, with every tie to their circumstances cut."""
    return chosen[random.random((draws, len(chosen))).argsort(1)]


def cue_bar(slots: Sequence[tuple[Array, Array, Array]], level: float) -> float:
    """The bar for the best of all cues and values. Each slot is the arguments of ``cue_scores``."""
    random, best = np.random.default_rng(0), np.full(DRAWS, -np.inf)
    for holds, known, chosen in slots:
        if holds.size:
            used = shuffled(chosen[:, chosen.any(0)], random)
            best = np.maximum(best, cue_scores(holds, known, used).max((1, 2)))
    return bar(best, level)


def bar(best: Array, level: float) -> float:
    """What at most a share ``level`` of ``best`` exceed."""
    return max(float(np.sort(best)[-1 - int(level * len(best))]), LEAST_BAR)

"""Bayesian online change-point detection for one categorical choice, in NumPy or JAX.

Between change points a user's choices follow a Pólya urn. With counts ``n`` in the current run,

    p(x | n, style, level) = (n[x] + α[style] · base[level, x]) / (Σ n + α[style])

and before each choice the run ends with probability ``hazard``, which empties the urn. The filter
carries the posterior over where the current run began, for every style of user and level of trait, so
the caller can weigh those by what the user's other slots say.

Shapes: R run lengths, S styles, Z trait levels, K values. Run ``r`` holds the last ``r + 1``
observations, except the last, which stands for all longer runs by their expected counts. The filter is
therefore exact for the first R observations, and costs the same for every later one.
"""

from typing import Any, NamedTuple

import numpy as np

Array = Any  # A NumPy or a JAX array.

RUNS = 8
_TINY = 1e-30


class Runs(NamedTuple):
    """The filter's state."""

    weights: Array  # [R, S, Z]  p(run | style, level, history)
    counts: Array  # [R, S, K]


class Urn(NamedTuple):
    """The model at the moment of one choice."""

    base: Array  # [Z, K]  what an empty urn predicts
    concentration: Array  # [S]  α: how many observations the base is worth
    hazard: Array  # [S, Z] or [S, 1]


class Draw(NamedTuple):
    """One piece of evidence: a draw that fell in ``chosen``, given that it fell in ``allowed``."""

    chosen: Array  # [K]  indicator
    allowed: Array  # [K]  indicator
    added: Array  # [K]  what it puts in the urn
    kept: Array = 1.0  # [K]  the share of each count that it leaves there
    trust: Array = 1.0  # The chance that it is real rather than noise.


def init(styles: int, levels: int, values: int, runs: int = RUNS) -> Runs:
    """No evidence. The first run is the longest there can be, so it takes the last place."""
    weights = np.zeros((runs, styles, levels))
    weights[-1] = 1.0
    return Runs(weights, np.zeros((runs, styles, values)))


def hazard(per_choice: Array, per_day: Array, days: Array, xp: Any = np) -> Array:
    """The chance of a change since the last choice, ``days`` ago."""
    return 1 - (1 - per_choice) * xp.exp(-per_day * days)


def predict(runs: Runs, urn: Urn) -> Array:
    """p(next choice | style, level), as [S, Z, K]."""
    per_count = runs.weights / (runs.counts.sum(-1) + urn.concentration)[..., None]
    from_counts = per_count.transpose(1, 2, 0) @ runs.counts.transpose(1, 0, 2)
    from_base = per_count.sum(0) * urn.concentration[:, None]
    stay = 1 - urn.hazard
    return stay[..., None] * from_counts + (stay * from_base + urn.hazard)[..., None] * urn.base


def update(runs: Runs, urn: Urn, draw: Draw, xp: Any = np) -> tuple[Runs, Array]:
    """The state after a draw, and p(draw | style, level, history) as [S, Z]."""
    counts = xp.concatenate([xp.zeros_like(runs.counts[:1]), runs.counts])  # A new run comes first.
    prior = xp.concatenate(
        [(urn.hazard * xp.ones_like(runs.weights[0]))[None], (1 - urn.hazard) * runs.weights]
    )

    def mass(among: Array) -> Array:
        return (counts * among).sum(-1)[..., None] + urn.concentration[:, None] * (urn.base * among).sum(-1)

    noise = draw.chosen.sum() / draw.allowed.sum()
    joint = prior * (draw.trust * mass(draw.chosen) / mass(draw.allowed) + (1 - draw.trust) * noise)
    evidence = joint.sum(0)
    return _bounded(joint / evidence, counts * draw.kept + draw.added, xp), evidence


def _bounded(weights: Array, counts: Array, xp: Any) -> Runs:
    """Merge the two longest runs, matching their expected counts."""
    longest = weights[-2] + weights[-1]
    shorter = (weights[-2].sum(-1) / (longest.sum(-1) + _TINY))[:, None]
    merged = shorter * counts[-2] + (1 - shorter) * counts[-1]
    return Runs(xp.concatenate([weights[:-2], longest[None]]), xp.concatenate([counts[:-2], merged[None]]))

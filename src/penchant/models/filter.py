"""Bayesian online change-point detection for one categorical choice, in NumPy or JAX.

Between change points a user's choices follow a Pólya urn. With counts ``n`` in the current run,

    p(x) = (1 - ρ - ε) · (n[x] + α · b[x]) / (Σ n + α)  +  ρ · recent[x]  +  ε · b[x]

where α is how little the user cares for habit, ρ pulls toward their last few choices, ε is the chance of
an exception to any habit, and ``b`` is the base that their trait level sets, leaning a little toward
whatever they have ever chosen. Before each choice the run ends with probability ``hazard``, which empties
the urn.

The filter carries the posterior over where the current run began, for every style of user and level
of trait, so that the caller can weigh those by what the user's other slots say.

Shapes: R run lengths, S styles, Z trait levels, K values. Run ``r`` holds the last ``r + 1``
observations, except the last, which stands for all longer runs by their expected counts. The filter is
therefore exact for the first R observations, and costs the same for every later one.
"""

from typing import Any, NamedTuple

import numpy as np

Array = Any  # A NumPy or a JAX array.

RUNS = 8
RECENCY = 0.5  # What a choice counts for in ``recent``, beside the one after it.
FAMILIARITY = 3.0  # After this many choices the repertoire has half of its full say in the base.
_TINY = 1e-30


class State(NamedTuple):
    weights: Array  # [R, S, Z]  p(run | style, level, history)
    counts: Array  # [R, S, K]
    repertoire: Array  # [K]  every choice so far; it outlasts change points
    recent: Array  # [K]


class Urn(NamedTuple):
    """The model's parameters at the moment of one choice."""

    base: Array  # [S, Z, K] or [1, Z, K]
    concentration: Array  # [S]  α
    hazard: Array  # [S, Z] or [S, 1]
    pull: Array  # [S]  ρ
    memory: Array  # The repertoire's full say in the base.
    lapse: Array  # [S]  ε


class Draw(NamedTuple):
    """One piece of evidence: a draw that fell in ``chosen``, given that it fell in ``allowed``."""

    chosen: Array  # [K]  indicator
    allowed: Array  # [K]  indicator, or None if every value was
    added: Array  # [K]  what it puts in the urn
    familiar: Array  # [K]  what it adds to the repertoire; on a scale, the neighbours too
    kept: Array = 1.0  # [K]  the share of each count that it leaves in place
    emphasis: Array = 1.0  # [R + 1, S, 1] or less; multiplies ``added`` in the urn
    trust: Array = 1.0  # The chance that it is real rather than noise.
    fallible: float = 1.0  # 0 for words, which are meant, and so are never a lapse.


class Mixture(NamedTuple):
    """The belief just before a choice: one Dirichlet for each run that may be current, the new one first."""

    weights: Array  # [R + 1, S, Z]
    counts: Array  # [R + 1, S, K]
    size: Array  # [R + 1, S]  Σ n + α
    base: Array  # As in the urn.
    pull: Array  # [S]
    recent: Array  # [K]


def init(styles: int, levels: int, values: int) -> State:
    """No evidence. The first run is the longest there can be, so it takes the last place."""
    weights = np.zeros((RUNS, styles, levels))
    weights[-1] = 1.0
    return State(weights, np.zeros((RUNS, styles, values)), np.zeros(values), np.zeros(values))


def hazard(per_choice: Array, per_day: Array, days: Array, xp: Any = np) -> Array:
    """The chance of a change since the last choice, ``days`` ago."""
    return 1 - (1 - per_choice) * xp.exp(-per_day * days)


def mixture(state: State, urn: Urn, xp: Any = np) -> Mixture:
    """Let a change point happen or not."""
    survivors = (1 - urn.hazard) * state.weights
    weights = xp.concatenate([(urn.hazard * xp.ones_like(survivors[0]))[None], survivors])
    counts = xp.concatenate([xp.zeros_like(state.counts[:1]), state.counts])
    known, lately = state.repertoire.sum(), state.recent.sum()
    say = urn.memory / (known + FAMILIARITY)
    base = (1 - say * known) * urn.base + say * state.repertoire
    size = counts.sum(-1) + urn.concentration
    return Mixture(weights, counts, size, base, urn.pull * (lately > 0), state.recent / (lately + _TINY))


def predict(state: State, urn: Urn) -> Array:
    """p(next choice | style, level, history), as [S, Z, K]."""
    mix = mixture(state, urn)
    per_count = mix.weights / mix.size[..., None]
    from_counts = per_count.transpose(1, 2, 0) @ mix.counts.transpose(1, 0, 2)
    from_base = (per_count.sum(0) * urn.concentration[:, None])[..., None] * mix.base
    pull, lapse = mix.pull[:, None, None], urn.lapse[:, None, None]
    return (1 - pull - lapse) * (from_counts + from_base) + pull * mix.recent + lapse * mix.base


def update(state: State, urn: Urn, draw: Draw, xp: Any = np) -> tuple[State, Array]:
    """The state after a draw, and p(draw | style, level, history) as [S, Z]."""
    mix = mixture(state, urn, xp)
    per_count = ((1 - mix.pull - urn.lapse) / mix.size)[..., None]

    def chance(among: Array) -> tuple[Array, Array]:
        """In all, and the part of that which is a lapse."""
        base = (mix.base * among).sum(-1)
        in_urn = (mix.counts * among).sum(-1)[..., None] + urn.concentration[:, None] * base
        lapse = urn.lapse[:, None] * base
        return in_urn * per_count + mix.pull[:, None] * (mix.recent * among).sum() + lapse, lapse

    likelihood, lapse = chance(draw.chosen)
    # A lapse says nothing of the habit, so the urn takes in only the expected share that was none.
    habitual = 1 - draw.fallible * (lapse / (likelihood + _TINY)).mean(-1, keepdims=True)
    if draw.allowed is not None:
        likelihood = likelihood / chance(draw.allowed)[0]
    noise = draw.chosen.sum() / (draw.chosen.size if draw.allowed is None else draw.allowed.sum())
    joint = mix.weights * (draw.trust * likelihood + (1 - draw.trust) * noise)
    evidence = joint.sum(0)
    weights, counts = _merge_longest(
        joint / evidence, mix.counts * draw.kept + habitual * draw.emphasis * draw.added, xp
    )
    repertoire = state.repertoire * draw.kept + draw.familiar
    return State(weights, counts, repertoire, state.recent * draw.kept * RECENCY + draw.added), evidence


def _merge_longest(weights: Array, counts: Array, xp: Any) -> tuple[Array, Array]:
    """Keep the number of runs bounded: the two longest become one with their expected counts."""
    longest = weights[-2] + weights[-1]
    share = (weights[-2].sum(-1) / (longest.sum(-1) + _TINY))[:, None]
    merged = share * counts[-2] + (1 - share) * counts[-1]
    return xp.concatenate([weights[:-2], longest[None]]), xp.concatenate([counts[:-2], merged[None]])

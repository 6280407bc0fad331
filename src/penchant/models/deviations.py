"""How one user's choices deviate, in some circumstances, from what their habit and the population predict.

A *hypothesis* names the one or two features that matter to the user, or says that none does. Under it, each
past choice ``i`` bears on the present one with a weight ``w[i]``: its similarity in those features, faded by
the similar choices since. The base prediction ``b`` is then multiplied by a deviation,

    p(x) ∝ b[x] · (observed[x] + α · fresh[x]) / (expected[x] + α · b[x])

where ``observed`` sums the weights of the past choices of ``x``, ``expected`` sums what ``b`` would predict
in their circumstances, and ``fresh`` is what to expect in circumstances that the user was never in. That is
the posterior mean of a factor with a gamma prior, whose logarithm has heavy tails when α is small. Where
``b`` does not vary, it is a Pólya urn of the similar choices.

Each hypothesis comes in several *manners*, with their own α and fading. The posterior over all of them
follows from their one-step predictions, and the user may switch to another before any choice. So a feature
that does not predict loses its weight, and costs next to nothing.

Shapes: N past choices, F columns of features, H hypotheses, M manners, K values, and E elements of an array,
each with K = 2. A single choice has E = 1.
"""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from penchant.models import hypotheses, recollection
from penchant.models.circumstances import Features
from penchant.models.filter import Array
from penchant.models.hypotheses import SHIFTING, Hypotheses, Sensitivity
from penchant.models.recollection import Recollection

PAIRED = 5  # Pairs are made of this many of the most probable columns.
FADED = 0.98  # What each choice leaves of a column's merit.


class Base(NamedTuple):
    """What is predicted of a choice before this user's deviations."""

    codes: Array  # [K] of the values, or [E] of the elements
    chances: Array  # [E, K]
    usual: Array  # [E, K]  without the user's habit
    untilted: Array = None  # [K]  without the circumstances, where they tilt it
    is_array: bool = False


class Deviation(NamedTuple):
    """Each hypothesis, with its prediction for one choice."""

    hypotheses: Hypotheses
    posterior: Array  # [H, M]  beside ``1 - posterior.sum()`` for no dependence
    weights: Array  # [H, M]  the same, without those that need an argument which is not given
    chances: Array  # [H, M, E, K]
    sizes: Array  # [H, M]  the weight of the similar choices, plus α
    similar: Array  # [H, N]

    def mean(self, base: Array) -> Array:
        mixed = self.weights.ravel().dot(self.chances.reshape(self.weights.size, -1))
        return (1 - self.weights.sum()) * base + mixed.reshape(base.shape)


def predict(past: Recollection, sensitivity: Sensitivity, features: Features, base: Base) -> Deviation | None:
    """The prediction under each hypothesis, or ``None`` while no feature has ever varied."""
    compared = recollection.compare(past, features)
    tried = hypotheses.in_play(past, sensitivity, compared) if compared else None
    if tried is None:
        return None
    count, by_column = len(compared), np.array([comparison.similar for comparison in compared])
    similar = by_column.take(tried.first, 0)
    similar[count:] *= by_column.take(tried.second[count:], 0)
    chances, sizes = _under_hypotheses(past, sensitivity, tried, similar, base)
    if len(tried.idle):
        chances[tried.idle] = base.chances
    joint = tried.prior * past.ratios
    posterior = joint / (joint.sum() + tried.independent * past.independent)
    weights = _second_best(past, tried, posterior) if tried.any_blind else posterior
    return Deviation(tried, posterior, weights, chances, sizes, similar)


def update(
    past: Recollection, sensitivity: Sensitivity, found: Deviation, likelihood: Array, base: float
) -> Recollection:
    """Weigh the hypotheses by the chance that each gave a choice, [H, M], and that the ``base`` gave it."""
    count, switch, tried = len(past.columns), sensitivity.switch, found.hypotheses
    gains = np.log(likelihood[:count] / base)
    if tried.any_blind:
        gains *= ~tried.is_blind[:count, None]
        overall = (found.weights * likelihood).sum() + (1 - found.weights.sum()) * base
        likelihood = np.where(tried.is_blind[:, None], overall, likelihood)
    ratios, independent = past.ratios * likelihood, past.independent * base
    stay = (1 - switch) / (float((tried.prior * ratios).sum()) + tried.independent * independent)
    past = past._replace(
        ratios=stay * ratios + switch,
        independent=stay * independent + switch,
        merits=FADED * past.merits + gains,
    )
    return _with_best_pairs(past, tried)


def overruled(past: Recollection, chance: float) -> Recollection:
    """The user has said, with this chance, what they want whatever the circumstances."""
    if past.ratios is None:
        return past
    return past._replace(
        ratios=(1 - chance) * past.ratios, independent=(1 - chance) * past.independent + chance
    )


def shifted(past: Recollection, sensitivity: Sensitivity, chance: float) -> Recollection:
    """With this chance, what the user wants in the present circumstances has just changed."""
    if past.ratios is None or not chance:
        return past
    shares, ratios = sensitivity.table[0], (1 - chance) * past.ratios
    ratios[:, SHIFTING] += chance * (past.ratios @ shares) / shares[SHIFTING]
    return past._replace(ratios=ratios)


def indicators(past: Recollection, base: Base) -> Array:
    """[N, E, K]: what was chosen each time."""
    if not base.is_array:
        return (past.chosen == base.codes).astype(float)[:, None]
    hits = (past.chosen[:, :, None] == base.codes).any(1)
    return np.stack([~hits, hits], -1).astype(float)


def _under_hypotheses(
    past: Recollection, sensitivity: Sensitivity, tried: Hypotheses, similar: Array, base: Base
) -> tuple[Array, Array]:
    """The equation above, as [H, M, E, K], and the denominator of its urn."""
    _, concentration, fading, novelty = sensitivity.table
    mass = similar * past.worth
    so_far = mass.cumsum(1)
    weights = np.exp(fading[:, None] * (so_far - so_far[:, -1:])[:, None])  # [H, M, N]
    weights *= mass[:, None]
    shape = (*weights.shape[:2], *base.chances.shape)
    weights = weights.reshape(-1, len(past.worth))
    chosen = indicators(past, base).reshape(len(past.worth), -1)
    observed = weights.dot(chosen).reshape(shape)
    unfamiliar = _first_choices(past, tried, chosen, base) if base.untilted is None else base.usual
    alpha, novelty = concentration[:, None, None], novelty[:, None, None]
    odds = observed + alpha * ((1 - novelty) * base.chances + novelty * unfamiliar)
    if base.untilted is None:
        odds *= base.chances > 0
    else:
        then = base.untilted * (np.ones((len(past.worth), 1)) if past.tilts is None else past.tilts)
        expected = weights.dot(then / then.sum(1, keepdims=True)).reshape(shape)
        odds *= base.chances / (expected + alpha * base.chances + 1e-300)
    return odds / odds.sum(-1, keepdims=True), weights.sum(1).reshape(shape[:2]) + concentration


def _first_choices(past: Recollection, tried: Hypotheses, chosen: Array, base: Base) -> Array:
    """[H, 1, E, K]: what the user chose whenever circumstances were new to them, by hypothesis."""
    novelty = past.novelty()
    firsts = np.maximum(novelty.take(tried.first, 0), novelty.take(tried.second, 0)) ** 2
    shares = (firsts.dot(chosen) + base.usual.ravel()) / (firsts.sum(1, keepdims=True) + 1)
    return shares.reshape(-1, 1, *base.chances.shape)


def _second_best(past: Recollection, tried: Hypotheses, posterior: Array) -> Array:
    """The posterior with the blind hypotheses' weight given to the single columns that are not, by merit.

    The posterior itself cannot say which of those is second best: beside a far better one, all are at its
    floor.
    """
    lost, log_odds = posterior[tried.is_blind].sum(), tried.sighted_log_odds + past.merits
    weights = posterior * ~tried.is_blind[:, None]
    weights[: len(log_odds)] += lost * np.exp(log_odds - np.logaddexp.reduce(log_odds.ravel(), initial=0.0))
    return weights


def _with_best_pairs(past: Recollection, tried: Hypotheses) -> Recollection:
    """Keep the pairs of the most probable columns. A new pair starts level with the better of its two."""
    count, mass = len(past.columns), (tried.prior * past.ratios).sum(1)
    shares = np.bincount(tried.first, mass, count) + np.bincount(tried.second, mass * tried.is_pair, count)
    by_column = shares.tolist()
    best = [
        f for f in sorted(range(count), key=by_column.__getitem__, reverse=True)[:PAIRED] if by_column[f] > 0
    ]
    features = [column.feature for column in past.columns]
    pairs = tuple([(f, g) for f, g in combinations(sorted(best), 2) if features[f] != features[g]])
    if pairs == past.pairs:
        return past
    rows = {pair: (row, row) for row, pair in enumerate(past.pairs, count)}
    sources = np.array([*((f, f) for f in range(count)), *(rows.get(pair, pair) for pair in pairs)])
    return past._replace(pairs=pairs, ratios=past.ratios[sources].max(1))

"""Which features of requests go with which choices: grouping them, and the statistics of a group.

Shapes: D histories, N requests, F features, K values.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from penchant.models import Array
from penchant.reasons import search

LEVEL = 0.05  # The chance of finding any group at all for a user whose words say nothing of their choices.
DRAWS = 400
FEATURE_COST = 2.5  # In nats: what a feature must add to the Bayes factor to join a group.
MAX_FEATURES = 10
SAMPLES = 4000


class Share(NamedTuple):
    """The posterior of a proportion: its mean and its central 90% interval."""

    mean: float
    low: float
    high: float


def grouped(features: Array, hit: Array) -> tuple[Array, Array]:
    """The features whose union best predicts ``hit``, [D, N], by forward selection; and its score, [D].

    ``features`` is [F, N]. The selection is [D, F], with each feature's rank from 1, or 0 if left out.
    """
    (draws, n), total = hit.shape, hit.sum(1, keepdims=True)
    present, rank, score = np.zeros(hit.shape), np.zeros((draws, len(features)), int), np.zeros(draws)
    growing = np.arange(draws)
    for step in range(1, MAX_FEATURES + 1):
        within, hits = present[growing], hit[growing]
        size = within.sum(1, keepdims=True) + (1 - within) @ features.T
        count = (within * hits).sum(1, keepdims=True) + ((1 - within) * hits) @ features.T
        scores = search.association(count, size, total[growing], np.array(n)) - step * FEATURE_COST
        better = scores.max(1) > (score[growing] if step > 1 else -np.inf)
        growing, best = growing[better], scores.argmax(1)[better]
        if not len(growing):
            break
        score[growing], rank[growing, best] = scores.max(1)[better], step
        present[growing] = np.maximum(present[growing], features[best])
    return rank, score


def discover(slots: Sequence[tuple[Array, Array]]) -> Iterator[tuple[int, list[int]]]:
    """Groups that beat what the same search finds in shuffled choices, the strongest first.

    Each slot is its features, [F, N], and its choices, [N, K]. A group is its slot's place and its
    features'. The requests that a group explains are set aside before the next is sought, or else
    every word that is rare among them would seem to speak for the usual choice.
    """
    random, left = np.random.default_rng(0), list(slots)
    searches = [_searched(*slot, random) for slot in slots]
    while searches:
        place = max(range(len(searches)), key=lambda place: searches[place][0][0])
        scores, members = searches[place]
        by_chance = np.max([scores[1:] for scores, _ in searches], 0)
        if not search.Evidence(scores[0], search.bar(by_chance, LEVEL)).enough:
            return
        yield place, members
        features, chosen = left[place]
        rest = ~features[members].any(0)
        left[place] = features[:, rest], chosen[rest]
        searches[place] = _searched(*left[place], random)


def _searched(features: Array, chosen: Array, random: "np.random.Generator") -> tuple[Array, list[int]]:
    """The best score for any value, in the true choices and in shuffled ones; and the true best group."""
    histories = np.concatenate([chosen[None], search.shuffled(chosen, random, DRAWS)])
    best, members = np.zeros(DRAWS + 1), []
    for k in np.flatnonzero(chosen.sum(0) >= 2) if features.size else ():
        rank, score = grouped(features, histories[..., k])
        if score[0] > best[0]:
            members = sorted(np.flatnonzero(rank[0]).tolist(), key=rank[0].__getitem__)
        best = np.maximum(best, score)
    return best, members


def coverage(present: int, absent: int) -> Share:
    """How often a factor is in a request."""
    return _share(np.random.default_rng(0).beta(present + 0.5, absent + 0.5, SAMPLES))


def effect(present: Array, absent: Array) -> tuple[list[Share], Share, Array]:
    """Propensity [K], influence and polarity [K], from the counts of each value with and without a factor.

    The two Dirichlet posteriors are sampled. Influence is the distance in total variation between them:
    the least share of choices that the factor must have changed. Polarity is each value's chance of
    being likelier with the factor than without.
    """
    random, prior = np.random.default_rng(0), 1 / len(present)
    within, without = (random.dirichlet(counts + prior, SAMPLES) for counts in (present, absent))
    influence = _share(np.abs(within - without).sum(1) / 2)
    return list(map(_share, within.T)), influence, (within > without).mean(0)


def _share(samples: Array) -> Share:
    return Share(float(samples.mean()), *np.quantile(samples, [0.05, 0.95]).tolist())

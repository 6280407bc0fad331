"""Choices in their circumstances by brute force, in plain Python, sharing no code with the model.

There are three values, and the user has one habit that never changes.
"""

import math
from functools import cache
from itertools import combinations, product
from statistics import pstdev

from tests.models.reference import normalised

VALUES = range(3)
EVEN = [1 / 3] * 3


def habit(choices, variety, usual=EVEN):
    return normalised([choices.count(x) + variety * usual[x] for x in VALUES])


def hypotheses(context, prior):
    """The prior of each hypothesis: the keys that matter, each with its kernel's width, and a manner."""
    single = {}
    for key, level in context.items():
        widths = [None] if isinstance(level, str) else [0.5, 0.1]
        single |= {(key, width): prior.odds["context"] / (1 + len(context)) / len(widths) for width in widths}
    odds = {(view,): x for view, x in single.items()}
    for one, other in combinations(single, 2):
        if one[0] != other[0]:
            odds[one, other] = prior.pair_odds * math.sqrt(single[one] * single[other])
    total = 1 + sum(odds.values())
    found = {(views, m): odds[views] * m.share / total for views, m in product(odds, prior.manners)}
    return found | {((), None): 1 / total}


@cache
def similarities(past, context, key, width):
    if width is None:
        return [float(dict(then)[key] == dict(context)[key]) for then, _ in past]
    *places, here = [math.asinh(dict(then)[key]) for then, _ in [*past, (context, None)]]
    usual = width * pstdev([*places, here])
    third_nearest = sorted(abs(place - here) for place in places)[:3][-1]
    spread = min(max(usual, third_nearest), 3 * usual)
    return [math.exp(-0.5 * ((place - here) / spread) ** 2) for place in places]


@cache
def newness(past, context, key, width):
    """1 for the first choice in its circumstances, 1/2 for the second, and so on."""
    return 1 / (1 + sum(similarities(past, context, key, width))) if past else 1.0


def in_new_circumstances(views, past):
    urn = list(EVEN)
    for t, (then, x) in enumerate(past):
        urn[x] += max(newness(past[:t], then, *view) for view in views) ** 2
    return normalised(urn)


def under(views, manner, past, context, variety):
    """The prediction of one hypothesis. ``past`` holds (context, value)."""
    base = habit([x for _, x in past], variety)
    if not views:
        return base
    similar = [math.prod(row) for row in zip(*(similarities(past, context, *v) for v in views), strict=True)]
    fresh, novelty = in_new_circumstances(views, past), manner.novelty
    urn = [manner.concentration * ((1 - novelty) * base[x] + novelty * fresh[x]) for x in VALUES]
    for i, (_, x) in enumerate(past):
        urn[x] += similar[i] * math.exp(-manner.fading * sum(similar[i + 1 :]))
    return normalised(urn)


def switched(weights, start, prior):
    """The user may draw another hypothesis, and may then go over to its shifting manner."""
    total, after = sum(weights.values()), dict.fromkeys(weights, 0.0)
    for (views, manner), p in weights.items():
        drawn = (1 - prior.switch) * p / total + prior.switch * start[views, manner]
        after[views, manner] += (1 - prior.switch) * drawn
        after[views, manner and prior.manners[-1]] += prior.switch * drawn
    return after


def deviating(history, context, prior):
    """p(next choice), over every sequence of hypotheses. The first two contexts must differ in every key."""
    start, variety = hypotheses(context, prior), prior.styles[0].variety
    history = tuple((tuple(then.items()), x) for then, x in history)
    weights, context = start, tuple(context.items())
    for t, (then, x) in list(enumerate(history))[1:]:
        joint = {h: p * under(*h, history[:t], then, variety)[x] for h, p in weights.items()}
        weights = switched(joint, start, prior)
    predictions = {h: under(*h, history, context, variety) for h in weights}
    return [sum(p * predictions[h][x] for h, p in weights.items()) for x in VALUES]


def stated_for_a_context(before, stated, since, variety, weight=25, hazard=0.01):
    """p(next choice) under a condition, over every number of choices for which the statement has held."""

    def chances(t, holds):
        base = habit([*before, *since[:t]], variety)
        return [(weight * (x == stated) + base[x]) / (weight + 1) for x in VALUES] if holds else base

    joint = [0.0] * 3
    for held in range(len(since) + 1):
        still = held == len(since)
        p = (1 - hazard) ** held * (1 if still else hazard)
        p *= math.prod(chances(t, t < held)[x] for t, x in enumerate(since))
        joint = [total + p * q for total, q in zip(joint, chances(len(since), still), strict=True)]
    return normalised(joint)

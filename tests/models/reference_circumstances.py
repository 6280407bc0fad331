"""Choices in their circumstances by brute force, in plain Python, sharing no code with the model.

There are three values, and the user has one habit that never changes.
"""

import math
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


def similarities(past, context, key, width):
    if width is None:
        return [float(then[key] == context[key]) for then, _ in past]
    *places, here = [math.asinh(then[key]) for then, _ in [*past, (context, None)]]
    spread = width * pstdev([*places, here])
    return [math.exp(-0.5 * ((place - here) / spread) ** 2) for place in places]


def under(views, manner, past, context, variety):
    """The prediction of one hypothesis. ``past`` holds (context, value)."""
    base = habit([x for _, x in past], variety)
    if not views:
        return base
    similar = [math.prod(row) for row in zip(*(similarities(past, context, *v) for v in views), strict=True)]
    urn = [manner.concentration * ((1 - manner.novelty) * b + manner.novelty / 3) for b in base]
    for i, (_, x) in enumerate(past):
        urn[x] += similar[i] * math.exp(-manner.fading * sum(similar[i + 1 :]))
    return normalised(urn)


def deviating(history, context, prior):
    """p(next choice), over every sequence of hypotheses. The first two contexts must differ in every key."""
    start, variety = hypotheses(context, prior), prior.styles[0].variety
    weights = start
    for t, (then, x) in list(enumerate(history))[1:]:
        joint = {h: p * under(*h, history[:t], then, variety)[x] for h, p in weights.items()}
        total = sum(joint.values())
        weights = {h: (1 - prior.switch) * p / total + prior.switch * start[h] for h, p in joint.items()}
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

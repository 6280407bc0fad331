"""Tastes for the attributes of options, against users drawn from an independent story."""

from functools import cache

import numpy as np

from penchant import Engine, Prior
from penchant.models.prior import SlotPrior, Style
from penchant.models.tastes import TastePrior
from penchant.tools import Slot
from tests.models import abstract, generative

NAMES, MEAN, COVARIANCE = ("hours", "price"), [-0.6, -0.04], [[0.25, 0.001], [0.001, 0.0001]]
OFFERS = np.random.default_rng(0).uniform([1, 50], [7, 130], (9, 3, 2))  # The last is only predicted.


def engine_with(spread=1.0):
    """Its users have tastes and no habit. The story's own prior has a ``spread`` of 1."""
    tastes = TastePrior(NAMES, MEAN, (spread**2 * np.array(COVARIANCE)).tolist(), hazard=0.0)
    slots = {Slot("t0", "flavour"): SlotPrior({}, tastes=tastes)}
    prior = Prior((Style(1.0, 1e6, 0.0, 0.0, 0.0),), memory=0.0, slots=slots, odds={"time": 0})
    return Engine(abstract.tools([3]), prior=prior)


def options(t):
    described = (dict(zip(NAMES, row, strict=True)) for row in OFFERS[t].tolist())
    return {"flavour": {abstract.value(0, k): about for k, about in enumerate(described)}}


@cache
def users():
    return generative.draw(generative.shopper, 40_000, MEAN, COVARIANCE, OFFERS)


def belief_of(engine, user):
    for t, x in enumerate(users()["choice"][user, :-1]):
        abstract.chosen(engine, user, t, x, options=options(t))
    return abstract.belief(engine, user, options=options(-1))


def worth_of_an_hour():
    hours, price = users()["tastes"].T
    return hours / -price


def errors(engine, count):
    """Against importance sampling: in the chances, and in the ends of an interval as a share of its width."""
    order = np.argsort(worth_of_an_hour())
    for user in range(count):
        choices, belief = users()["choice"][user, :-1], belief_of(engine, user)
        weights = users()["chances"][:, np.arange(len(choices)), choices].prod(1)
        chances = np.average(users()["chances"][:, -1], 0, weights)
        low, high = np.interp(
            [0.05, 0.95], weights[order].cumsum() / weights.sum(), worth_of_an_hour()[order]
        )
        hour = belief.trade_offs[0]
        assert (hour.attribute, hour.unit) == NAMES
        yield (
            abstract.distance(belief, chances),
            max(abs(hour.low - low), abs(hour.high - high)) / (high - low),
        )


def test_the_posterior_of_tastes_is_near_that_of_importance_sampling():
    found = np.array(list(errors(engine_with(), 20)))
    assert (found.mean(0) < [0.01, 0.1]).all() and (found.max(0) < [0.03, 0.2]).all()
    assert (np.mean(list(errors(engine_with(0.3), 4)), 0) > [0.03, 0.2]).all()


def coverage(engine, count):
    """How often the truth is in the 50% and 90% intervals of a chance, and in that of a trade-off."""
    hits = []
    for user in range(count):
        belief, chance = belief_of(engine, user), users()["chances"][user, -1, 0]
        ends = (belief.interval("pa", mass) for mass in (0.5, 0.9))
        hour = belief.trade_offs[0]
        hits.append([*(a <= chance <= b for a, b in ends), hour.low <= worth_of_an_hour()[user] <= hour.high])
    return np.mean(hits, 0)


def test_simulation_based_calibration_of_options_and_trade_offs():
    """The bounds are three standard errors."""
    assert (np.abs(coverage(engine_with(), 100) - [0.5, 0.9, 0.9]) < [0.15, 0.09, 0.09]).all()
    assert (coverage(engine_with(0.3), 25) < [0.4, 0.8, 0.8]).all()

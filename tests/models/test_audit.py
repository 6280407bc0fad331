"""The filter against users who are drawn from an independent generative model."""

from functools import cache

import numpy as np
import pytest
from scipy import stats

from penchant import Prior
from penchant.models.prior import Style
from tests.models import abstract
from tests.models.generative import draw_users

STYLES = (Style(0.6, 2.0, 0.03, 0.0, 0.0), Style(0.4, 6.0, 0.15, 0.0, 0.0))
PRIOR = Prior(STYLES, memory=0.0, trait_hazard=0.0)
SLOTS = {0: ("x", [0.5, 0.0, -0.5]), 1: ("x", [-0.4, 0.4, 0.0])}


@cache
def users(count, steps):
    loadings = [row for _, row in SLOTS.values()]
    return draw_users(count, STYLES, np.full((2, 3), 1 / 3), loadings, [1.0, 1.0], steps)


def events(choices):
    return [(slot, x) for step in choices for slot, x in enumerate(step)]


def test_the_posterior_is_that_of_the_users_who_made_the_same_choices():
    choices, tastes = users(150_000, 3)
    for history in ([[0, 1], [0, 1]], [[2, 0], [0, 0]], [[1, 2], [1, 1]]):
        alike = tastes[(choices[:, :2] == history).all((1, 2)), 2, 0]
        belief = abstract.belief_after(abstract.linked_engine(SLOTS, PRIOR), events(history), 0)
        error = 4 * float(alike.std(0).max()) / len(alike) ** 0.5
        assert error < 0.03
        assert list(belief.probabilities.values()) == pytest.approx(alike.mean(0), abs=error)
        assert belief.interval("pa", 0.8) == pytest.approx(np.quantile(alike[:, 0], [0.1, 0.9]), abs=0.05)


def ranks_of_the_truth(prior, count, steps=13):
    """Where each user's true taste falls in the posterior. If that is right, the ranks are uniform."""
    (choices, tastes), engine = users(300, steps), abstract.linked_engine(SLOTS, prior)
    for user in range(count):
        weights, a, b = np.array(
            abstract.belief_after(engine, events(choices[user, :-1]), 0, user)._betas("pa")
        ).T
        yield weights @ stats.beta.cdf(tastes[user, -1, 0, 0], a, b) / weights.sum()


def test_simulation_based_calibration_passes_and_would_catch_a_wrong_model():
    assert stats.kstest(list(ranks_of_the_truth(PRIOR, 300)), "uniform").pvalue > 0.05
    overconfident = Prior((Style(1.0, 0.2, 0.0, 0.0, 0.0),), memory=0.0)
    assert stats.kstest(list(ranks_of_the_truth(overconfident, 150)), "uniform").pvalue < 0.01

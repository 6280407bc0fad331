import numpy as np
import pytest

from penchant.experiments.bootstrap import Estimate, mean


def test_the_interval_of_a_mean_is_the_normal_one():
    outcomes = np.random.default_rng(0).normal(size=400)
    found, error = mean(enumerate(outcomes)), 1.96 * outcomes.std() / 20
    assert found == pytest.approx(
        (outcomes.mean(), outcomes.mean() - error, outcomes.mean() + error), abs=0.015
    )


def test_repeating_each_users_outcome_adds_no_confidence():
    outcomes = list(enumerate(np.random.default_rng(0).random(30)))
    assert mean(outcomes * 50) == pytest.approx(mean(outcomes))


def test_what_the_data_do_not_define_is_none():
    assert mean([]) == Estimate(None)
    assert mean([("ana", 1), ("ana", 0)]) == Estimate(0.5)

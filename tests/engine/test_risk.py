"""Policies that are calibrated to an error rate."""

import numpy as np
import pytest

from benchmarks import simulations
from penchant import Engine, InvalidInput, Policy, fit
from tests.engine.test_decide import pizza_log


def test_folds_of_the_training_log_serve_as_held_out_users():
    train = list(pizza_log(100, 0))
    policy = Policy(target_error=0.15).calibrated(simulations.TOOLS, train, folds=2)
    engine, wrong = Engine(simulations.TOOLS, prior=fit(simulations.TOOLS, train), policy=policy), []
    for row in pizza_log(150, 1):
        if filled := engine.decide(row["user"], "pizza", at=row["at"]).arguments:
            wrong.append(filled != row["arguments"])
        engine.observe(**row)
    assert len(wrong) > 1000 and np.mean(wrong) <= 0.15
    with pytest.raises(InvalidInput, match="folds"):
        policy.calibrated(simulations.TOOLS, train, folds=1)


def test_safeguards_that_were_set_are_kept():
    policy = Policy(target_error=0.2, min_evidence=5).calibrated(simulations.TOOLS, pizza_log(40, 0))
    assert (policy.min_evidence, policy.max_staleness) == (5, 1)


def test_a_policy_that_fills_nothing_says_so():
    with pytest.warns(UserWarning, match="fills nothing"):
        assert Policy(target_error=0.01).calibrated(simulations.TOOLS, pizza_log(12, 0)).confidence == 1

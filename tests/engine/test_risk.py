"""Policies that are calibrated to an error rate."""

import numpy as np
import pytest

from benchmarks import simulations
from penchant import Engine, InvalidInput, Policy, fit
from penchant.engine.risk import upper_bound


def pizza_log(users, seed):
    rng = np.random.default_rng(seed)
    for user in range(users):
        stray = rng.choice([0.02, 0.1, 0.5])
        for n in range(15):
            crust = simulations.wish(rng, user, stray)
            yield {"user": user, "at": simulations.week(n), "tool": "pizza", "arguments": {"crust": crust}}


def wrong_fills(engine):
    """For each value that is filled for new users, whether it was wrong."""
    wrong = []
    for row in pizza_log(150, 1):
        if filled := engine.decide(row["user"], "pizza", at=row["at"]).arguments:
            wrong.append(filled != row["arguments"])
        engine.observe(**row)
    return wrong


def test_a_calibrated_policy_keeps_its_error_on_new_users():
    held_out = list(pizza_log(150, 0))
    strict, lax = (
        Policy(target_error=error).calibrated(simulations.TOOLS, held_out) for error in (0.13, 0.3)
    )
    assert lax.confidence < strict.confidence < 1
    wrong = wrong_fills(Engine(simulations.TOOLS, policy=strict))
    assert len(wrong) > 1000 and np.mean(wrong) <= 0.13
    with pytest.raises(InvalidInput, match="10 held-out users"):
        strict.calibrated(simulations.TOOLS, held_out[:30])


def test_the_bound_on_the_error_holds_when_users_differ():
    rng = np.random.default_rng(0)
    filled = rng.integers(5, 60, (100, 1000))
    wrong = rng.binomial(filled, rng.beta(2, 18, filled.shape))
    assert np.mean(upper_bound(wrong, filled, 0.9) >= 0.1) == pytest.approx(0.9, abs=0.03)


@pytest.mark.filterwarnings("ignore:The fit may not")
def test_folds_of_the_training_log_serve_as_held_out_users(monkeypatch):
    monkeypatch.setattr("penchant.engine.risk.STEPS", 200)
    train = list(pizza_log(100, 0))
    policy = Policy(target_error=0.15).calibrated(simulations.TOOLS, train, folds=2)
    prior = fit(simulations.TOOLS, train, steps=200)
    wrong = wrong_fills(Engine(simulations.TOOLS, prior=prior, policy=policy))
    assert len(wrong) > 1000 and np.mean(wrong) <= 0.15
    with pytest.raises(InvalidInput, match="folds"):
        policy.calibrated(simulations.TOOLS, train, folds=1)


def test_safeguards_that_were_set_are_kept():
    policy = Policy(target_error=0.2, min_evidence=5).calibrated(simulations.TOOLS, pizza_log(40, 0))
    assert (policy.min_evidence, policy.max_staleness) == (5, 1)


def test_a_policy_that_fills_nothing_says_so():
    with pytest.warns(UserWarning, match="fills nothing"):
        assert Policy(target_error=0.01).calibrated(simulations.TOOLS, pizza_log(12, 0)).confidence == 1

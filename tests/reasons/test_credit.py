from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.polynomial import Polynomial
from scipy.special import beta

from penchant import Engine, Prior, fit
from penchant.experiments import reflection
from penchant.reasons.credit import share_that_hold


@given(st.lists(st.sampled_from([0.15, 1.85, 3.55]), max_size=12))
def test_the_grid_agrees_with_the_moments_of_the_beta_prior(ratios):
    likelihood = Polynomial([1])
    for ratio in ratios:
        likelihood *= Polynomial([1, ratio - 1])
    mass, first = (
        sum(weight * beta(3.2 + power + extra, 0.8) for power, weight in enumerate(likelihood.coef))
        for extra in (0, 1)
    )
    assert share_that_hold(ratios) == pytest.approx(first / mass, abs=0.005)


@pytest.fixture(scope="module")
def misled():
    """Users with unrelated habits, for each of whom a false trait was accepted and then belied."""
    trials = (reflection.trial("habits", "fitting", 0.9, Random(user)) for user in range(10))
    return [
        one for one in trials if one["Users accepted"] and one["later"]["arguments"] != {"topper": "ship"}
    ]


def test_fit_learns_to_doubt_a_bad_proposer_and_no_other(misled, monkeypatch):
    monkeypatch.setattr(
        "penchant.models.fitting.learn", lambda *_, **__: Prior(diagnostics={"converged": True})
    )
    log = [
        item | {"user": f"u{n}"}
        for n in range(30)
        for one in [misled[n % len(misled)]]
        for item in (*one["log"], one["later"])
    ]
    prior = Prior.from_json(fit(reflection.tools(), log).to_json())
    assert prior.credits.keys() == {"scripted"} and prior.credits["scripted"] < 0.15

    def claimed(prior):
        engine = Engine(reflection.tools(), prior=prior)
        engine.import_log(misled[0]["log"])
        return engine.belief("user", "order_cake", "topper").probabilities["ship"]

    assert claimed(prior) < 0.36 < 0.6 < claimed(Prior(credits={"another": 0.01})) == claimed(Prior())
    assert not fit(reflection.tools(), [item for item in log if item["user"] < "u12"]).credits  # Four users.
    assert not fit(reflection.tools(), [i for i in log if i.get("tool") != "order_cake"]).credits

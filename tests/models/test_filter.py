"""The filter against brute force."""

from itertools import accumulate

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from penchant import Engine, Prior
from penchant.models.filter import RUNS
from penchant.models.prior import Style
from tests.models import abstract, reference
from tests.travel import day

TIMELESS = {"time": 0}
ranges = [(0.1, 8), (0.001, 0.5), (0, 0.02), (0, 0.6)]
styles = st.builds(Style, st.just(0.5), *(st.floats(*bounds) for bounds in ranges), st.just(0.0))
priors = st.builds(
    lambda *args: Prior(*args, odds=TIMELESS), st.tuples(styles, styles), st.floats(0, 0.9), st.just(0.0)
)
# The references have no lapses, which the filter discounts by an approximation. The audit covers those.
WITHOUT_LAPSES = tuple(style._replace(variety=style.variety + 0.2, lapse=0.0) for style in Prior().styles)


def filtered_and_enumerated(prior, choices, gaps):
    """The chance of each next choice, ``gaps[-1]`` days after the last."""
    engine, days = Engine(abstract.tools([3]), prior=prior), list(accumulate(gaps))
    for t, x in enumerate(choices):
        engine.observe(**abstract.record("u", t, 0, x, days[t]))
    belief = engine.belief("u", "t0", "flavour", at=day(days[len(choices)] + 0.5))
    joint = [
        sum(
            s.share * reference.sequence_chance([*choices, x], gaps, [1 / 3] * 3, s, prior.memory)
            for s in prior.styles
        )
        for x in range(3)
    ]
    return list(belief.probabilities.values()), reference.normalised(joint)


@given(
    priors, st.lists(st.integers(0, 2), max_size=RUNS), st.lists(st.integers(0, 200), min_size=9, max_size=9)
)
def test_the_filter_equals_enumeration_of_change_points(prior, choices, gaps):
    filtered, enumerated = filtered_and_enumerated(prior, choices, gaps)
    assert filtered == pytest.approx(enumerated, abs=1e-9)


@settings(max_examples=3)
@given(st.lists(st.integers(0, 2), min_size=10, max_size=10))
def test_merging_long_runs_costs_little(choices):
    filtered, enumerated = filtered_and_enumerated(Prior(WITHOUT_LAPSES, odds=TIMELESS), choices, [3] * 12)
    assert filtered == pytest.approx(enumerated, abs=0.01)


loadings = st.lists(st.sampled_from([-1.0, -0.4, 0.3, 1.0]), min_size=3, max_size=3)
events = st.lists(st.tuples(st.integers(0, 2), st.integers(0, 2)), max_size=6)


@settings(max_examples=20)
@given(priors, st.lists(st.tuples(st.sampled_from("xy"), loadings), min_size=3, max_size=3), events)
def test_inference_on_the_graph_equals_enumeration_when_traits_are_static(prior, slots, history):
    slots = dict(enumerate(slots))
    belief = abstract.belief_after(abstract.linked_engine(slots, prior), history, 0)
    joint = [reference.static_chance([*history, (0, x)], slots, prior) for x in range(3)]
    assert list(belief.probabilities.values()) == pytest.approx(reference.normalised(joint), abs=1e-5)


def changing_trait_errors(trait_hazard, histories, seed=0):
    """Total variation from the exact prediction, for users who go from one end of a scale to the other."""
    rng, prior, scores = (
        np.random.default_rng(seed),
        Prior(WITHOUT_LAPSES, trait_hazard=trait_hazard, odds=TIMELESS),
        [[1.0, 0.0, -1.0]] * 3,
    )
    engine = abstract.linked_engine({j: ("x", row) for j, row in enumerate(scores)}, prior)
    for user in range(histories):
        turn = rng.integers(4, 13)
        history = [
            (rng.integers(3), rng.integers(3) if rng.random() < 0.15 else 2 * (t >= turn)) for t in range(12)
        ]
        belief = abstract.belief_after(engine, history, 0, user)
        exact = reference.normalised(
            [reference.changing_chance([*history, (0, x)], scores, prior) for x in range(3)]
        )
        yield np.abs(np.array(list(belief.probabilities.values())) - exact).sum() / 2


def test_the_error_with_changing_traits_is_small_but_real():
    errors = list(changing_trait_errors(0.01, 8))
    assert 1e-4 < np.mean(errors) < 0.02
    assert max(errors) < 0.06

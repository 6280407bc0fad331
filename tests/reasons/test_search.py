"""The vectorised Bayes factors against their definitions, and the bars against fresh histories."""

from itertools import combinations, product
from math import log, prod

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import betaln

from penchant.reasons import grouping as factors
from penchant.reasons import search


@given(st.lists(st.tuples(st.integers(0, 2), st.booleans()), min_size=1, max_size=10))
def test_an_edge_scores_its_bayes_factor_less_the_cost_of_its_value(history):
    # In some choices the first value was not on offer.
    bases = [[0.0, 0.6, 0.4] if value and narrowed else [0.5, 0.3, 0.2] for value, narrowed in history]
    values = [value for value, _ in history]
    scores = search.edge_scores(np.eye(3)[values], np.array(bases))
    for k in (k for k in range(3) if any(base[k] for base in bases)):
        offered = [(x, base) for x, base in zip(values, bases, strict=True) if base[k]]
        ratios = [prod((f * (x == k) + (1 - f) * b[x]) / b[x] for x, b in offered) for f in search.FIDELITIES]
        assert scores[k] == pytest.approx(
            log(np.mean(ratios) * np.mean([base[k] for base in bases])), abs=1e-6
        )


@given(st.tuples(*[st.integers(0, 30)] * 4))
def test_association_is_a_ratio_of_beta_binomials(cells):
    a, b, c, d = cells
    found = search.association(*map(np.array, (a, a + b, a + c, sum(cells))))
    expected = (
        betaln(a + 0.5, b + 0.5) + betaln(c + 0.5, d + 0.5) - betaln(a + c + 0.5, b + d + 0.5) - log(np.pi)
    )
    assert found == (pytest.approx(expected, abs=1e-9) if a * d > b * c else -np.inf)


def test_trying_every_trait_rarely_passes_the_bar():
    random, base = np.random.default_rng(1), np.tile([0.5, 0.3, 0.2], (6, 1))
    bar, passed = search.trait_bar([search.Choices(base, base)] * 3, 0.05), 0
    for _ in range(600):
        scores = search.edge_scores(np.eye(3)[random.choice(3, (3, 6), p=base[0])], base)
        traits = (
            values for size in (2, 3) for slots in combinations(scores, size) for values in product(*slots)
        )
        passed += search.Evidence(max(map(sum, traits)), bar).enough
    assert 0.015 < passed / 600 < 0.08


def test_trying_every_cue_rarely_passes_the_bar():
    random, passed = np.random.default_rng(1), 0
    for _ in range(100):
        table = (
            1.0 * (random.random((10, 16)) < 0.5),
            np.ones((10, 16)),
            np.eye(2)[random.integers(2, size=16)],
        )
        passed += search.Evidence(search.cue_scores(*table).max(), search.cue_bar([table], 0.1)).enough
    assert 2 <= passed <= 16


def test_grouping_recovers_a_union_of_features_and_nothing_from_noise():
    random = np.random.default_rng(1)
    features = 1.0 * (random.random((30, 60)) < 0.15)
    hit = features[[3, 11, 20]].max(0).astype(int)
    [(slot, members), *_] = factors.discover([(features, np.eye(2)[hit])])
    assert (slot, sorted(members)) == (0, [3, 11, 20])
    found = [list(factors.discover([(features, np.eye(2)[random.permutation(hit)])])) for _ in range(20)]
    assert sum(map(bool, found)) <= 3

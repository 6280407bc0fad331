"""Intervals that resample users, since one user's choices are not independent of each other."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

DRAWS = 1000
LEVEL = 0.95

Statistic = Callable[[NDArray[np.float64]], Any]


class Estimate(NamedTuple):
    """A figure and its 95% interval. ``None`` stands for what the data do not define."""

    value: float | None
    low: float | None = None
    high: float | None = None


def bootstrap(statistic: Statistic, totals: ArrayLike, *, seed: int = 0) -> Estimate:
    """``statistic`` of the sum of ``totals`` [users, ...] over users, with a percentile interval.

    The same seed draws the same users, so the intervals of figures in one report are paired.
    """
    return bootstrap_many(lambda total: [statistic(total)], totals, seed=seed)[0]


def bootstrap_many(statistic: Statistic, totals: ArrayLike, *, seed: int = 0) -> list[Estimate]:
    """``bootstrap`` for a statistic that returns a vector, such as the points of a curve."""
    table = np.asarray(totals, float)
    with np.errstate(all="ignore"):
        values = np.asarray(statistic(table.sum(0)), float)
        if len(table) < 2:
            return [_estimate(value, np.empty(0)) for value in values]
        sums = np.einsum("du,u...->d...", _resamples(len(table), DRAWS, seed), table)
        draws = np.array([statistic(total) for total in sums], float)
    return [_estimate(value, column) for value, column in zip(values, draws.T, strict=True)]


def mean(outcomes: Iterable[tuple[Hashable, float]], *, seed: int = 0) -> Estimate:
    """The mean of ``(user, outcome)`` pairs. A user may have any number of them."""
    totals: dict[Hashable, NDArray[np.float64]] = defaultdict(lambda: np.zeros(2))
    for user, outcome in outcomes:
        totals[user] += (outcome, 1)
    return bootstrap(lambda total: total[0] / total[1], np.reshape(list(totals.values()), (-1, 2)), seed=seed)


@lru_cache(maxsize=4)
def _resamples(users: int, draws: int, seed: int) -> NDArray[np.float64]:
    """How often each user is in each draw."""
    return np.random.default_rng(seed).multinomial(users, np.full(users, 1 / users), draws).astype(float)


def _estimate(value: float, draws: NDArray[np.float64]) -> Estimate:
    if not math.isfinite(value):
        return Estimate(None)
    defined = draws[np.isfinite(draws)]
    if not defined.size:
        return Estimate(float(value))
    low, high = np.quantile(defined, [(1 - LEVEL) / 2, (1 + LEVEL) / 2])
    return Estimate(float(value), float(low), float(high))

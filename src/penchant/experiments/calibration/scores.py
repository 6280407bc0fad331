"""Scoring rules, kept as sums so that users can be scored apart, added up and resampled."""

import math
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from penchant.experiments.calibration.choices import Chances, Choice, chance_of
from penchant.models import Array

FLOOR = 1e-6  # One impossible choice costs 13.8 nats, rather than making the mean infinite.
LEVELS = 200  # Confidence is counted in this many equal steps.
BINS = 10
MAX_ERROR = 0.1  # The share of fills that ``acts`` allows to be wrong.
COUNT, LOSS, BRIER, RIGHT, FIRST_COUNT, FIRST_LOSS = range(6)


class Score(NamedTuple):
    """An array's elements share the weight of one argument."""

    weight: float
    loss: float
    brier: float
    confidence: float
    right: bool


def score(choice: Choice, chances: Chances) -> Iterator[Score]:
    events = choice.events()
    for event in events:
        hit = chance_of(event, chances)
        loss = -math.log(min(max(hit, FLOOR), 1.0))
        if choice.many:
            yield Score(1 / len(events), loss, 2 * (1 - hit) ** 2, max(hit, 1 - hit), hit > 0.5)
            continue
        named = [chances.get(option, 0.0) for option in choice.options]
        brier = sum(chance**2 for chance in (*named, 1 - sum(named))) - 2 * hit + 1
        best = max(chances, key=chances.__getitem__, default=None)
        yield Score(1.0, loss, brier, 0.0 if best is None else chances[best], best in choice.chosen)


def tally(forecasts: Iterable[tuple[Choice, Chances]]) -> dict[str, Any]:
    """One user's sums for one predictor, by slot and by level of confidence."""
    slots: dict[tuple[str, str], Array] = {}
    levels = np.zeros((LEVELS, 3))
    for choice, chances in forecasts:
        for weight, loss, brier, confidence, right in score(choice, chances):
            first = not choice.times
            row = weight * np.array([1, loss, brier, right, first, first * loss])
            slots[choice.slot] = slots.get(choice.slot, 0) + row
            level = min(int(confidence * LEVELS + 1e-9), LEVELS - 1)
            levels[level] += weight, weight * confidence, weight * right
    return {
        "slots": [[*slot, sums.tolist()] for slot, sums in slots.items()],
        "levels": [[level, sums] for level, sums in enumerate(levels.tolist()) if sums[0]],
    }


# Each function below takes [LEVELS, 3]: how many forecasts, their summed confidence, how many were right.


def binned(levels: Array) -> Array:
    return levels.reshape(BINS, -1, 3).sum(1)


def ece(levels: Array) -> Array:
    """Expected calibration error, over ten equal-width bins of the top probability."""
    count, confidence, right = binned(levels).T
    return np.abs(confidence - right).sum() / count.sum()


def filling(levels: Array) -> tuple[Array, Array]:
    """The shares of all arguments that are filled, and filled wrongly, as the threshold falls."""
    count, _, right = np.vstack([np.zeros(3), levels[::-1].cumsum(0)]).T / levels[:, 0].sum()
    return count, count - right


def acts(levels: Array) -> Array:
    """The largest share that can be filled, most confident first, with at most ``MAX_ERROR`` of it wrong.

    Equally confident values come in random order, so the cut may fall among them.
    """
    filled, wrong = filling(levels)
    slack = MAX_ERROR * filled - wrong
    last = np.flatnonzero(slack >= -1e-12).max(initial=0)
    if last == LEVELS:
        return filled[last]
    step = filled[last + 1] - filled[last]
    return filled[last] + step * max(slack[last], 0) / (slack[last] - slack[last + 1])


def error_at(levels: Array, coverage: Array) -> Array:
    return np.interp(coverage, *filling(levels)) / coverage


def saved_at(levels: Array, wrong_fills: Array) -> Array:
    filled, wrong = filling(levels)
    return np.interp(wrong_fills, np.maximum.accumulate(wrong), filled)

"""What moves a choice, with intervals: the effects of circumstances, and trade-offs between attributes."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from penchant.models import tastes
from penchant.models.circumstances import Feature, Features, Scale
from penchant.models.reading import Beta, Predictive
from penchant.models.tastes import TastePrior, Tastes
from penchant.tools import Value
from penchant.vocabulary import is_money

MAX_LEVELS = 4
MIN_LIFT = 0.05
MASS = 0.9


class Effect(NamedTuple):
    """With ``feature`` at ``level``, ``value`` has this ``probability``; ``otherwise`` if that is unknown."""

    origin: str  # context, argument or time
    feature: str
    level: str | float
    value: Value
    probability: float
    low: float
    high: float
    otherwise: float


class TradeOff(NamedTuple):
    """One more of ``attribute`` is as good as ``worth`` less of ``unit``. With no unit, in log-odds."""

    attribute: str
    unit: str | None
    worth: float
    low: float
    high: float


def interval(betas: Sequence[Beta], mean: float, mass: float = MASS) -> tuple[float, float]:
    """The central interval of a mixture of Betas, widened to hold the mean if it must be."""
    from scipy.optimize import brentq
    from scipy.special import betainc

    if not mean or not betas:
        return mean, mean
    weights, a, b = np.array(betas).T
    weights /= weights.sum()
    low, high = (
        brentq(lambda x, q=q: weights @ betainc(a, b, x) - q, 0, 1) for q in ((1 - mass) / 2, (1 + mass) / 2)
    )
    return min(low, mean), max(high, mean)


def effects(
    relevant: Iterable[Feature],
    present: Features,
    past: Sequence[Features],
    read: Callable[[Features], Predictive],
) -> Iterator[Effect]:
    """For each level of each feature, the value that it lifts most. The others stay as at ``present``."""
    for feature in relevant:
        others = {f: level for f, level in present.items() if f[:2] != feature[:2] or _is_apart(f, feature)}
        levels = {level: read({**others, feature: level}) for level in _levels(feature, present, past)}
        usual = read(others).probabilities
        for level, found in levels.items():
            chances = found.probabilities
            value = max(chances, key=lambda v: chances[v] - usual[v], default=None)
            if value is not None and chances[value] - usual[value] >= MIN_LIFT:
                low, high = interval(found.betas(value), chances[value])
                shown = float(f"{math.sinh(float(level)):.4g}") if feature.scale is Scale.NUMBER else level
                yield Effect(
                    feature.origin.value, str(feature), shown, value, chances[value], low, high, usual[value]
                )


def trade_offs(known: Tastes, prior: TastePrior) -> Iterator[TradeOff]:
    """Each attribute in terms of the price, or else of the number that the user most surely minds."""
    if not known.names:
        return
    draws = tastes.sample(known, prior)
    sureness = np.abs(draws.mean(0)) / draws.std(0)
    numbers = [d for d, name in enumerate(known.names) if "=" not in name and sureness[d] > 1.645]
    unit = max(numbers, key=lambda d: (is_money(known.names[d]), sureness[d]), default=None)
    for d, name in enumerate(known.names):
        if name.startswith(tastes.BRAND):  # It is only what the habit leaves unexplained.
            continue
        is_relative = unit is not None and d != unit
        worth = draws[:, d] / -draws[:, unit] if is_relative else draws[:, d]
        low, middle, high = np.quantile(worth, [(1 - MASS) / 2, 0.5, (1 + MASS) / 2]).tolist()
        yield TradeOff(
            name, known.names[unit] if is_relative and unit is not None else None, middle, low, high
        )


def _is_apart(one: Feature, other: Feature) -> bool:
    """Of one time, the hour is apart from the day. The weekday and the weekend are not."""
    return (one.scale is Scale.HOUR) != (other.scale is Scale.HOUR)


def _levels(feature: Feature, present: Features, past: Sequence[Features]) -> list[str | float]:
    """The present level, then a label's or an hour's commonest, or a number's low, middle and high."""
    seen = [features[feature] for features in past if feature in features]
    if feature.scale is Scale.NUMBER and seen:
        typical = np.quantile(np.array(seen, float), [0.1, 0.5, 0.9], method="nearest").tolist()
    else:
        typical = [level for level, _ in Counter(seen).most_common(MAX_LEVELS)]
    return list(dict.fromkeys([*([present[feature]] if feature in present else []), *typical]))

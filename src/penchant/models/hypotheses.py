"""The hypotheses about what a user's choices in a slot depend on, and the prior over them.

Each names one column of a ``Recollection``, or a pair of columns. One is *blind* if it names an argument that
the present call does not give.

Shapes: F columns, H hypotheses (each column, then each pair) and M manners.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from penchant.erasable import erasable_cache
from penchant.models.circumstances import Feature, FeatureSource
from penchant.models.filter import Array
from penchant.models.recollection import WIDTHS, Comparison, Recollection


class Manner(NamedTuple):
    """One way in which circumstances can matter."""

    share: float
    concentration: float  # α
    fading: float  # The log of what each similar choice takes from the weight of earlier ones.
    novelty: float  # The chance that the habit says nothing about new circumstances.


STEADY, MILD, SHIFTING = range(3)


@dataclass(frozen=True, eq=False)
class Sensitivity:
    """The prior over hypotheses."""

    manners: tuple[Manner, ...]
    odds: Mapping[str, float]  # Against no dependence: for all features of a ``FeatureSource`` together.
    pair_odds: float  # Times the geometric mean of the odds of its two features.
    switch: float  # The chance of drawing another hypothesis, before each choice.
    fitted: Mapping[Feature, float] = field(default_factory=dict)  # The odds of features, where learned.

    @cached_property
    def table(self) -> tuple[Array, ...]:
        """Each field of the manners, as [M]."""
        return tuple(np.array(self.manners).T.copy())


class Hypotheses:
    """Those that are in play for one choice. Many choices of many users share the same."""

    def __init__(
        self,
        sensitivity: Sensitivity,
        features: Sequence[Feature],
        pairs: Sequence[tuple[int, int]],
        varying: Sequence[bool],
        lacking: Sequence[bool],
    ) -> None:
        members = [*((f, f) for f in range(len(features))), *pairs]
        self.features = tuple((features[f], features[g]) for f, g in members)  # [H]
        self.first, self.second = first, second = np.array(members).T.copy()  # [H]  their columns
        self.is_pair, varies = first != second, np.array(varying)
        [self.idle] = np.nonzero(~(varies[first] | varies[second]))  # Their features have never varied.
        single = varies * _odds(sensitivity, features, varying)
        odds = np.sqrt(single[first] * single[second]) * np.where(self.is_pair, sensitivity.pair_odds, 1.0)
        self.prior: Array = (odds / (1 + odds.sum()))[:, None] * sensitivity.table[0]  # [H, M]
        self.independent = 1 - float(self.prior.sum())  # The prior chance that no feature matters.
        # The habit is already the average over an argument that is not given. It is no average over contexts,
        # which come in runs that it takes for changes.
        is_lacking = np.array(lacking) & [feature.origin is FeatureSource.ARGUMENT for feature in features]
        self.is_blind: Array = is_lacking[first] | is_lacking[second]  # [H]  Does it need such an argument?
        self.any_blind = bool(is_lacking.any())

    @cached_property
    def sighted_log_odds(self) -> Array:
        """[F, M]: the prior odds of each single column that is not blind."""
        singles = ~self.is_pair
        with np.errstate(divide="ignore"):
            return np.log(self.prior[singles] * ~self.is_blind[singles, None] / self.independent)

    @cached_property
    def circumstantial(self) -> Array:
        """[H]: how many features of the context or the time each one names."""
        return np.array(
            [sum(f.origin is not FeatureSource.ARGUMENT for f in {*two}) for two in self.features]
        )

    def relevance(self, weights: Array) -> dict[Feature, float]:
        """The chance that each feature matters, from weights on the hypotheses, [H, M]."""
        found: dict[Feature, float] = {}
        for (one, other), weight in zip(self.features, weights.sum(1).tolist(), strict=True):
            found[one] = found.get(one, 0.0) + weight
            if other is not one:
                found[other] += weight
        return found


def in_play(
    past: Recollection, sensitivity: Sensitivity, compared: Sequence[Comparison]
) -> Hypotheses | None:
    """The hypotheses for a choice, or ``None`` while no feature has ever varied."""
    _, varying, lacking = zip(*compared, strict=True)
    features = tuple([column.feature for column in past.columns])
    return _shared(sensitivity, features, past.pairs, varying, lacking) if any(varying) else None


_shared = erasable_cache(4096)(Hypotheses)


def _odds(sensitivity: Sensitivity, features: Sequence[Feature], varying: Sequence[bool]) -> Array:
    """[F]. The more features vary, the less likely each is to be one that matters."""
    origins = [feature.origin for feature in {f for f, flag in zip(features, varying, strict=True) if flag}]

    def odds_of(feature: Feature) -> float:
        shared = sensitivity.odds[feature.origin] / (1 + origins.count(feature.origin))
        columns = len(WIDTHS[feature.scale]) if feature.scale in WIDTHS else 1
        return sensitivity.fitted.get(feature, shared) / columns

    return np.array(list(map(odds_of, features)))

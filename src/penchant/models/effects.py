"""What circumstances do to everybody's choices: an additive model of the log-odds, which ``fit`` learns.

    utility(x) = log usual[x] + λ · log(habit[x] / usual[x]) + intercept[x]
                 + Σ_terms basis(features) · weights[:, x]

A label's basis is its indicator, and a number's or an hour's is a linear spline. An interaction's is the
product of two. Each is centred on the training data, so a feature that is missing, or a label that is new,
adds nothing.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from penchant.models.circumstances import Feature, Features, FeatureSource, Offer, Scale
from penchant.models.filter import Array

MAX_LISTED = 12  # In a longer offer, no single value has effects or tastes of its own.


class Basis(NamedTuple):
    """The ``levels`` of one feature: its labels, or the knots of its spline."""

    feature: Feature
    levels: tuple[Any, ...]

    def __call__(self, value: str | float) -> Array:
        if isinstance(value, str):
            return np.array([value == level for level in self.levels], float)
        size, is_cyclic = len(self.levels), self.feature.scale is Scale.HOUR
        knots = (*self.levels, self.levels[0] + 24) if is_cyclic else self.levels
        whole, part = divmod(float(np.interp(value, knots, range(len(knots)))), 1)
        hats = np.zeros(size)
        hats[int(whole) % size], hats[(int(whole) + 1) % size] = 1 - part, part
        return hats


class Term(NamedTuple):
    """The effect of one feature, or of the interaction of two."""

    bases: tuple[Basis, ...]
    centre: Sequence[float]  # [B]
    weights: Sequence[Sequence[float]] = ()  # [B, K]
    power: float = 0.0  # What it adds to λ when it is known: the habit says less beside a telling feature.

    def design(self, features: Features) -> Array | None:
        """[B], or ``None`` if a feature is missing."""
        row = np.ones(1)
        for basis in self.bases:
            if basis.feature not in features:
                return None
            row = np.outer(row, basis(features[basis.feature])).ravel()
        return row - self.centre if row.any() else None


class Effects(NamedTuple):
    values: tuple[Any, ...]  # [K]. In an open domain, ``None`` stands for every value that is not listed.
    intercept: Sequence[float]  # [K]
    power: float  # λ
    terms: tuple[Term, ...] = ()

    def shift(self, features: Features) -> tuple[Array, float]:
        """The log-odds that some circumstances add to each value, and λ in them."""
        shift, power = np.array(self.intercept), self.power
        for term in self.terms:
            row = term.design(features)
            if row is not None:
                shift, power = shift + row @ term.weights, power + term.power
        return shift, max(power, 0.0)

    def is_sound(self) -> bool:
        """Does every table have its shape, and only finite numbers?"""
        tables: list[tuple[Any, tuple[int, ...]]] = [(self.intercept, (len(self.values),)), (self.power, ())]
        for term in self.terms:
            size = math.prod(len(basis.levels) for basis in term.bases)
            tables += [(term.centre, (size,)), (term.weights, (size, len(self.values))), (term.power, ())]
        return all(np.shape(table) == shape and np.isfinite(table).all() for table, shape in tables)

    def to_dict(self) -> dict[str, Any]:
        terms = [
            term._asdict() | {"bases": [[*b.feature, list(b.levels)] for b in term.bases]}
            for term in self.terms
        ]
        return self._asdict() | {"values": list(self.values), "terms": terms}

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        def term(about: Mapping[str, Any]) -> Term:
            bases = tuple(Basis(feature_from(parts), tuple(parts[3])) for parts in about["bases"])
            return Term(bases, list(about["centre"]), list(map(list, about["weights"])), about["power"])

        return cls(
            tuple(data["values"]), list(data["intercept"]), data["power"], tuple(map(term, data["terms"]))
        )


def expanded(features: Features, offer: Offer | None) -> Features:
    """The features with the attributes of a short offer, and with each number as a label too.

    A number may be a code, such as a store's, or one of a few price points. The fit tells which.
    """
    found = dict(features)
    for value, about in offer if offer and len(offer) <= MAX_LISTED else ():
        found |= {
            Feature(FeatureSource.OPTION, f"{value}.{name}", Scale.NUMBER): math.asinh(x) for name, x in about
        }
    numbers = ((feature, float(x)) for feature, x in found.items() if feature.scale is Scale.NUMBER)
    return found | {feature._replace(scale=Scale.LABEL): f"{math.sinh(x):.10g}" for feature, x in numbers}


def feature_from(parts: Sequence[Any]) -> Feature:
    return Feature(FeatureSource(parts[0]), parts[1], Scale(parts[2]))

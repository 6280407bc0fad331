"""Choosing the terms of a slot's effects, and laying its choices out as a design matrix."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from penchant.models.circumstances import Feature, Scale
from penchant.models.effects import Basis, Term
from penchant.models.filter import Array
from penchant.models.fitting.occasions import Occasion
from penchant.models.fitting.panel import MIN_USERS

MAX_LABELS = 64
KNOTS = 8
HOURS = tuple(float(hour) for hour in range(0, 24, 2))
MAX_TERMS = 16
INTERACTING = 4  # The strongest terms, of which each pair may interact ...
MAX_CELLS = 64  # ... if it has no more weights than this for each value.
MIN_SCORE = 4.0  # In standard deviations, of the test that a term would improve on the habit.


def select(rows: Sequence[Occasion], chosen: Array, chances: Array) -> list[tuple[Term, Array]]:
    """The terms that may matter, each with its design, [N, B], whose row is 0 where a feature is missing.

    ``chosen`` and ``chances`` are [N, K]: what each choice was, and what the habit predicted.
    """
    scored = []
    for basis in _bases(rows):
        design = _design(basis, rows)
        score = _score(_centred((basis,), design)[1], chosen, chances)
        if score > MIN_SCORE:
            scored.append((score, basis, design))
    best = sorted(scored, key=lambda entry: -entry[0])[:MAX_TERMS]
    terms = [_centred((basis,), design) for _, basis, design in best]
    strongest: dict[str, tuple[Basis, Array]] = {}
    for _, basis, design in best:  # Of a number and its label, or of the weekday and the weekend, only one.
        is_hour = basis.feature.scale is Scale.HOUR
        strongest.setdefault(f"{basis.feature[:2]} {is_hour}", (basis, design))
    for (one, first), (other, second) in combinations(list(strongest.values())[:INTERACTING], 2):
        if len(one.levels) * len(other.levels) <= MAX_CELLS:
            terms.append(_centred((one, other), (first[:, :, None] * second[:, None]).reshape(len(rows), -1)))
    return terms


def smoothing(term: Term) -> Array:
    """[B, B]: the Cholesky factor of its weights' prior correlation. Neighbouring knots are alike."""
    root: Array = np.ones((1, 1))
    for basis in term.bases:
        size, scale = len(basis.levels), basis.feature.scale
        apart = np.abs(np.subtract.outer(range(size), range(size)))
        apart = np.minimum(apart, size - apart) if scale is Scale.HOUR else apart
        neighbourly = {Scale.NUMBER: 0.9, Scale.HOUR: 0.6}.get(scale, 0.0)
        root = np.kron(root, np.linalg.cholesky(neighbourly**apart))
    return root


def _bases(rows: Sequence[Occasion]) -> Iterator[Basis]:
    """A basis for each feature that varies. It names no label, and no number, that few users have shown."""
    shown: dict[Feature, set[tuple[int, str | float]]] = defaultdict(set)
    for row in rows:
        for feature, value in row.features.items():
            shown[feature].add((row.user, value))
    for feature, pairs in sorted(shown.items()):
        if len({user for user, _ in pairs}) >= MIN_USERS:
            levels = _levels(feature, [value for _, value in sorted(pairs)])
            is_flag = feature.scale is Scale.NUMBER and len(levels) < 3  # It has a basis as a label already.
            if len(levels) > 1 and not is_flag:
                yield Basis(feature, levels)


def _levels(feature: Feature, values: Sequence[str | float]) -> tuple[str | float, ...]:
    if feature.scale is Scale.HOUR:
        return HOURS
    if feature.scale is Scale.NUMBER:
        knots = np.quantile(np.array(values, float), np.linspace(0.02, 0.98, KNOTS))
        step = 10 ** np.floor(np.log10(np.ptp(knots) / 30 + 1e-12))  # Rounded, so that none is a user's own.
        return tuple(np.unique((knots / step).round() * step).tolist())
    return tuple(
        sorted(label for label, users in Counter(values).most_common(MAX_LABELS) if users >= MIN_USERS)
    )


def _design(basis: Basis, rows: Sequence[Occasion]) -> Array:
    values = [row.features.get(basis.feature) for row in rows]
    expanded = {
        value: np.zeros(len(basis.levels)) if value is None else basis(value) for value in set(values)
    }
    return np.array([expanded[value] for value in values])


def _centred(bases: tuple[Basis, ...], design: Array) -> tuple[Term, Array]:
    present = design.any(1)
    centre = design.sum(0) / max(present.sum(), 1)
    return Term(bases, centre.tolist()), (design - centre) * present[:, None]


def _score(design: Array, chosen: Array, chances: Array) -> float:
    """Rao's score statistic with a diagonal information matrix, standardised."""
    residuals = chosen - chances
    information = (design**2).T @ (chances * (1 - chances))
    is_informed = information > 0.5
    statistic = ((design.T @ (residuals - residuals.mean(0))) ** 2 / (information + 1e-9))[is_informed]
    # The columns of a basis sum to one, as do the values, so the statistic's parts are correlated.
    overlap = np.prod([size / max(size - 1, 1) for size in information.shape])
    return float((statistic - 1).sum() / np.sqrt(2 * overlap * max(statistic.size, 1)))

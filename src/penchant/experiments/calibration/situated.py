"""Baselines that see the circumstances: counts in like circumstances, and a logistic regression."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from math import log

import numpy as np

from penchant.experiments.calibration.choices import Chances, Choice
from penchant.tools import Slot

STRENGTH = 2.0  # Of the user's overall shares, in choices, beside their counts under one level.
MAX_CHOICES = 5000  # Of one slot, to fit on.
_FLOOR = 1e-6

Weights = Mapping[str, float]  # By term.


def in_context(choice: Choice, overall: Chances) -> Chances:
    """The mean over the levels, such as "on a Monday", of the user's shares under each."""
    if not choice.by_level:
        return overall
    levels = list(_alike(choice))

    def share(value: str, chance: float) -> float:
        shares = [(counts.get(value, 0) + STRENGTH * chance) / (times + STRENGTH) for times, counts in levels]
        return float(np.mean(shares))

    return {value: share(value, chance) for value, chance in overall.items()}


def _alike(choice: Choice) -> Iterable[tuple[int, Mapping[str, int]]]:
    """How often the user chose under each level, and what. Values that cannot be had now are left out."""
    for times, counts in choice.by_level.values():
        barred = choice.allowed is not None and not choice.many
        yield sum(counts.get(option, 0) for option in choice.options) if barred else times, counts


def is_listed(choice: Choice) -> bool:
    """Is it one choice among known options?"""
    return not choice.many and (choice.closed or choice.is_offer) and len(choice.options) > 1


def regression(choice: Choice, overall: Chances, weights: Weights | None) -> Chances:
    if weights is None or not is_listed(choice):
        return in_context(choice, overall)
    utilities = np.array(
        [sum(weights.get(t, 0.0) * x for t, x in row.items()) for row in _terms(choice, overall)]
    )
    odds = np.exp(utilities - utilities.max())
    return dict(zip(choice.options, (odds / odds.sum()).tolist(), strict=True))


def fit_regressions(training: Iterable[tuple[Choice, Chances]]) -> dict[Slot, Weights]:
    """A conditional logit for each slot. Each choice comes with what counting predicts of it."""
    by_slot: dict[Slot, list[tuple[Choice, Chances]]] = defaultdict(list)
    for choice, overall in training:
        if (
            is_listed(choice)
            and choice.chosen <= set(choice.options)
            and len(by_slot[choice.slot]) < MAX_CHOICES
        ):
            by_slot[choice.slot].append((choice, overall))
    return {slot: _fitted(made) for slot, made in by_slot.items()}


def _terms(choice: Choice, overall: Chances) -> list[dict[str, float]]:
    """For each option: what counting says, whether it came last, its attributes, and the levels."""
    situated = in_context(choice, overall)
    return [
        {
            "counts": log(max(overall.get(option, 0.0), _FLOOR)),
            "counts in context": log(max(situated.get(option, 0.0), _FLOOR)),
            "last": float(option in choice.last),
            **{f"attribute {name}": x for name, x in choice.attributes.get(option, ())},
            **{f"{option} with {level}": 1.0 for level in ("anything", *choice.by_level) if choice.closed},
        }
        for option in choice.options
    ]


def _fitted(made: Sequence[tuple[Choice, Chances]]) -> Weights:
    """The most probable weights, each with a standard normal prior on the scale of its term."""
    from scipy.optimize import minimize
    from scipy.sparse import csr_array

    places: dict[str, int] = {}
    rows = (row for pair in made for row in _terms(*pair))
    cells = [
        (x, n, places.setdefault(term, len(places))) for n, row in enumerate(rows) for term, x in row.items()
    ]
    values, down, across = map(np.array, zip(*cells, strict=True))
    scales = np.maximum(np.sqrt(np.bincount(across, values**2) / np.bincount(across)), _FLOOR)
    design = csr_array((values / scales[across], (down, across)))
    sizes = np.array([len(choice.options) for choice, _ in made])
    starts = sizes.cumsum() - sizes
    chosen = np.array([option in choice.chosen for choice, _ in made for option in choice.options], float)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        utilities = design @ weights
        log_chances = utilities - np.logaddexp.reduceat(utilities, starts).repeat(sizes)
        gradient = design.T @ (np.exp(log_chances) - chosen) + weights
        return weights @ weights / 2 - chosen @ log_chances, gradient

    best = minimize(loss, np.zeros(len(places)), jac=True, method="L-BFGS-B").x
    return dict(zip(places, (best / scales).tolist(), strict=True))

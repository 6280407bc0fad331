"""Fitting a policy's thresholds to labelled strategy choices."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any

from penchant.engine import Belief, Policy, Strategy, states
from penchant.errors import InvalidInput, brief
from penchant.experiments.strategies.rewards import strategy_set

GRID: Mapping[str, Sequence[float]] = {
    "confidence": (0.5, 0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95),
    "min_evidence": (0.5, 1.5, 2.5, 3.5, 4.5, 5.5),
    "change_threshold": (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9),
    "max_staleness": (0.1, 0.3, 0.5, 0.7, 1.0),
    "max_entropy": (0.4, 0.6, 0.8, 1.0, 1.5),
}
MIN_GAIN = 0.001  # A smaller gain is more likely noise than a reason to move a threshold.


def fit_policy(choices: Iterable[tuple[Belief, str | Iterable[str]]], start: Policy | None = None) -> Policy:
    """The policy near ``start`` that most often picks a right strategy, by coordinate ascent.

    Each choice is a belief with the strategy, or the strategies, that are right for it. Every distinct label
    weighs the same, so that a common state cannot drown a rare one. Take the beliefs from an engine with
    ``change_threshold=0``: a belief forgets any change that its own engine's policy dismissed.
    """
    by_label: dict[frozenset[Strategy], list[Belief]] = defaultdict(list)
    for belief, label in choices:
        if not isinstance(belief, Belief):
            raise InvalidInput(f"A labelled choice must begin with a Belief, not {brief(belief)}.")
        by_label[strategy_set(label)].append(belief)
    if not by_label:
        raise InvalidInput("A policy cannot be fitted to no labelled choices.")

    def agreement(policy: Policy) -> float:
        return fmean(
            fmean(states.strategy(states.assessed(belief, policy), policy)[0] in label for belief in beliefs)
            for label, beliefs in by_label.items()
        )

    best = start or Policy()
    score, moved = agreement(best), True
    while moved:
        moved = False
        for name, values in GRID.items():
            changes: list[dict[str, Any]] = [{name: value} for value in values]
            candidates = [replace(best, **change) for change in changes]
            tried = zip(map(agreement, candidates), candidates, strict=True)
            top, policy = max(tried, key=lambda pair: pair[0])
            if top > score + MIN_GAIN:
                score, best, moved = top, policy, True
    return best

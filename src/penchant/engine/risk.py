"""Choosing the confidence from which values are filled, so that few of them are wrong."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

import numpy as np
from scipy import stats

from penchant.engine import states
from penchant.engine.belief import Belief
from penchant.engine.core import Core
from penchant.engine.fit import user_histories
from penchant.engine.policy import Policy
from penchant.errors import InvalidInput
from penchant.models.filter import Array
from penchant.models.observations import SAID, Kind, Observation
from penchant.models.posterior import posterior
from penchant.models.prior import Prior
from penchant.models.user import Model

MIN_USERS = 10
THRESHOLDS = np.arange(99, 29, -1) / 100


def forecasts(
    model: Model, policy: Policy, history: Sequence[Observation]
) -> Iterator[tuple[Observation, Belief]]:
    """Each of a user's own choices of a preference, with the belief held before its session began."""
    state = model.start
    for _, together in groupby(history, lambda seen: seen.session or (seen.id,)):
        session = list(together)
        for seen in session:
            if seen.kind not in (*SAID, Kind.UNREMARKED) and model.is_preference(seen.slot):
                reading = posterior(model, state, seen.slot, seen.day, seen.context)
                belief = states.belief_of(model.catalogue.argument(seen.slot), reading, policy)
                yield (
                    seen,
                    belief if seen.allowed is None else states.restricted(belief, seen.allowed, policy),
                )
        state = model.replay(state, session)


def lowest_safe_threshold(
    tools: Any, log: Any, prior: Prior | None, policy: Policy, error: float, level: float
) -> float:
    """Lower the threshold until the upper confidence bound on the error among filled values passes ``error``.

    Testing in a fixed order and stopping at the first failure needs no correction for the number of
    tests. The order starts at ``1 - error``, which a calibrated model passes with room to spare: stricter
    thresholds fill too few values to show anything. If even that fails, nothing is filled.
    """
    filled, wrong = [], []
    with Core(tools, prior=prior, policy=policy) as engine:
        for history in user_histories(engine.tools, log):
            chances, misses = [], []
            for seen, belief in forecasts(engine._model, policy, history):
                if not belief.many and belief.best is not None and states.firm(belief, policy):
                    key = engine.tools.argument(seen.slot).domain.key
                    chances.append(belief.probabilities[belief.best])
                    misses.append(key(belief.best) != key(seen.value))
            above = np.array(chances)[:, None] >= THRESHOLDS
            filled.append(above.sum(0))
            wrong.append(np.array(misses, float) @ above)
    if len(filled) < MIN_USERS:
        raise InvalidInput(
            f"Calibrating needs at least {MIN_USERS} held-out users, and the log has {len(filled)}."
        )
    bounds, safe = upper_bound(np.array(wrong), np.array(filled), level), 1.0
    for threshold, bound in zip(THRESHOLDS, bounds, strict=True):
        if threshold <= 1 - error + 1e-9:
            if bound > error:
                break
            safe = float(threshold)
    return safe


def upper_bound(wrong: Array, filled: Array, level: float) -> Array:
    """A one-sided bound on Σ wrong / Σ filled, for each column of two [users, thresholds] tables.

    One user's errors go together, so the Clopper-Pearson bound is taken at the effective sample size
    that the variance between users gives (the Korn-Graubard interval).
    """
    users, total = len(filled), np.maximum(filled.sum(0), 1e-9)
    rate = wrong.sum(0) / total
    variance = users / (users - 1) * ((wrong - rate * filled) ** 2).sum(0) / total**2
    size = np.minimum(total, np.where(variance > 0, rate * (1 - rate) / np.maximum(variance, 1e-18), total))
    return stats.beta.ppf(level, size * rate + 1, np.maximum(size * (1 - rate), 1e-9))

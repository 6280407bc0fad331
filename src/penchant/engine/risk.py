"""Choosing the confidence from which values are filled, so that few of them are wrong."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from penchant.engine.assembly import Override, build_model
from penchant.engine.beliefs import states
from penchant.engine.beliefs.belief import Belief
from penchant.engine.beliefs.thresholds import Thresholds
from penchant.engine.fitting import STEPS, user_histories
from penchant.errors import InvalidInput
from penchant.models import SAID, Array, Kind, Observation, PreferenceModel, Prior
from penchant.tools import Catalogue, Slot
from penchant.vocabulary import build_graph

MIN_USERS = 10
THRESHOLDS = np.arange(199, 59, -1) / 200


class Part(NamedTuple):
    """Some users, and a prior that has not seen them."""

    catalogue: Catalogue
    prior: Prior | None
    histories: Sequence[Sequence[Observation]]


def is_forecast(seen: Observation, is_preference: Callable[[Slot], bool]) -> bool:
    """Is it the user's own choice of a preference, or among options?"""
    return seen.kind not in (*SAID, Kind.UNREMARKED) and bool(seen.offer or is_preference(seen.slot))


def forecasts(
    model: PreferenceModel, policy: Thresholds, history: Sequence[Observation], given: bool = False
) -> Iterator[tuple[Observation, Belief]]:
    """Each choice that ``is_forecast``, with the belief held before its session began.

    It knows the context, the time and the options, and if they are ``given`` the call's other arguments.
    """
    state = model.start
    for _, together in groupby(history, lambda seen: seen.session or (seen.id,)):
        session = list(together)
        for seen in session:
            if is_forecast(seen, model.is_preference):
                now = seen.circumstances if given else seen.circumstances._replace(given=())
                reading = model.posterior(state, seen.slot, now)
                belief = states.belief_of(model.catalogue.argument(seen.slot), reading, policy)
                yield (
                    seen,
                    belief if seen.allowed is None else states.restricted(belief, seen.allowed, policy),
                )
        state = model.replay(state, session)


def held_out(catalogue: Catalogue, log: Any, prior: Prior | None) -> Iterator[Part]:
    yield Part(catalogue, prior, _enough(list(user_histories(catalogue, log))))


def cross_fitted(catalogue: Catalogue, log: Any, folds: int) -> Iterator[Part]:
    """Each fold of the users, with a prior that was fitted on the others."""
    from penchant.models.fitting import learn

    histories, graph = _enough(list(user_histories(catalogue, log))), build_graph(catalogue)
    for fold in range(folds):
        others = [history for n, history in enumerate(histories) if n % folds != fold]
        prior = learn(
            graph, others, method="svi", steps=STEPS, transfer=True, seed=0, progress=lambda _: None
        )
        yield Part(catalogue, prior, histories[fold::folds])


def _enough(histories: list[list[Observation]]) -> list[list[Observation]]:
    if len(histories) < MIN_USERS:
        raise InvalidInput(
            f"Calibrating needs at least {MIN_USERS} held-out users, and the log has {len(histories)}."
        )
    return histories


def lowest_safe_threshold(
    parts: Iterable[Part], policy: Thresholds, override: Override, error: float, level: float
) -> float:
    """Lower the threshold until the upper confidence bound on the error among filled values passes ``error``.

    Testing in a fixed order and stopping at the first failure needs no correction for the number of
    tests. The order starts at ``1 - error``, which a calibrated model passes with room to spare: stricter
    thresholds fill too few values to show anything. If even that fails, nothing is filled.
    """
    rows = (row for part in parts for row in _tallies(part, policy, override))
    filled, wrong = map(np.array, zip(*rows, strict=True))
    tried = THRESHOLDS + error <= 1 + 1e-9
    bounds = upper_bound(wrong, filled, level)[tried]
    passed = np.logical_and.accumulate(bounds <= error)
    if not passed.any():
        warnings.warn(
            f"These {len(filled)} users cannot show an error of at most {error:.1%}, so this policy fills "
            "nothing. Give more users, or allow more error.",
            stacklevel=3,
        )
    return float(THRESHOLDS[tried][passed].min(initial=1.0))


def _tallies(part: Part, policy: Thresholds, override: Override) -> Iterator[tuple[Array, Array]]:
    """For each user, how many values each threshold would fill, and how many of those wrongly."""
    model = build_model(part.catalogue, part.prior or Prior(), override)
    for history in part.histories:
        chances, misses = [], []
        for seen, belief in forecasts(model, policy, history):
            if not belief.many and belief.best is not None and states.firm(belief, policy):
                key = part.catalogue.argument(seen.slot).domain.key
                chances.append(belief.probabilities[belief.best])
                misses.append(key(belief.best) != key(seen.value))
        above = np.array(chances)[:, None] >= THRESHOLDS
        yield above.sum(0), np.array(misses, float) @ above


def upper_bound(wrong: Array, filled: Array, level: float) -> Array:
    """A one-sided bound on Σ wrong / Σ filled, for each column of two [users, thresholds] tables.

    One user's errors go together, so the Clopper-Pearson bound is taken at the effective sample size
    that the variance between users gives (the Korn-Graubard interval).
    """
    from scipy import stats

    users, total = len(filled), np.maximum(filled.sum(0), 1e-9)
    rate = wrong.sum(0) / total
    variance = users / (users - 1) * ((wrong - rate * filled) ** 2).sum(0) / total**2
    size = np.minimum(total, np.where(variance > 0, rate * (1 - rate) / np.maximum(variance, 1e-18), total))
    return stats.beta.ppf(level, size * rate + 1, np.maximum(size * (1 - rate), 1e-9))

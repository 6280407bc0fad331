"""The fit's last stage: how many users deviate by each feature, and in what manner, by empirical Bayes."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from penchant.models import choice
from penchant.models.choice import Experience, Response
from penchant.models.circumstances import Feature
from penchant.models.deviations import Deviation
from penchant.models.filter import Array
from penchant.models.fitting.occasions import Occasion
from penchant.models.fitting.panel import MIN_USERS

ROUNDS = 40
PSEUDO_USERS = 3.0  # The default's weight against the data's.


def fit(response: Response, rows: Sequence[Occasion]) -> tuple[dict[Feature, float], tuple[float, ...]]:
    """The odds of each feature, and the share of each manner.

    Each round scales them by the ratio of their posterior mass, over all users, to their prior mass. At the
    fixed point those agree, and the marginal likelihood is greatest.
    """
    users = list(_last_posteriors(response, rows))
    if len(users) < MIN_USERS:
        return {}, ()
    pairs = [pair for found in users for pair in found.hypotheses.features]
    features = sorted({feature for pair in pairs for feature in pair})
    members = np.array([[pair.count(feature) / 2 for feature in features] for pair in pairs])  # [ΣH, F]
    owner = np.repeat(range(len(users)), [len(found.hypotheses.features) for found in users])
    # Each hypothesis's odds against no dependence, before the user's choices and after them.
    before = np.vstack([found.hypotheses.prior / found.hypotheses.independent for found in users])
    after = np.vstack([found.posterior / max(1 - found.posterior.sum(), 1e-12) for found in users])
    shares = np.array([manner.share for manner in response.sensitivity.manners])
    by_feature, by_manner = np.ones(len(features)), np.ones(len(shares))
    for _ in range(ROUNDS):
        tilt = np.outer(np.exp(members @ np.log(by_feature)), by_manner)
        prior, posterior = (
            x / (1 + np.bincount(owner, x.sum(1)))[owner, None] for x in (before * tilt, after * tilt)
        )
        by_feature *= _ratio(posterior.sum(1) @ members, prior.sum(1) @ members, by_feature)
        by_manner *= _ratio(posterior.sum(0), prior.sum(0), by_manner)
        by_manner /= shares @ by_manner
    alone = (members == 1) * before.sum(1)[:, None]
    counts = np.array([len(set(owner[column > 0])) for column in alone.T])
    odds = by_feature * alone.sum(0) / np.maximum(counts, 1)
    common = {
        feature: float(x)
        for feature, x, count in zip(features, odds, counts, strict=True)
        if count >= MIN_USERS
    }
    return common, tuple((shares * by_manner).tolist())


def _ratio(posterior: Array, prior: Array, so_far: Array) -> Array:
    return (posterior + PSEUDO_USERS) / (prior + PSEUDO_USERS * np.sqrt(so_far))


def _last_posteriors(response: Response, rows: Sequence[Occasion]) -> Iterator[Deviation]:
    """Each user's posterior over the hypotheses after their last choice, if any feature varied for them."""
    for _, own in groupby(rows, lambda row: row.user):
        known = Experience()
        for _, seen, features, habit in own:
            found = choice.forecast(known, response, habit, seen.circumstances, features)
            known = choice.learn(known, response, found, seen, features)
        last = choice.forecast(known, response, habit, seen.circumstances, features).deviation
        if last is not None:
            yield last

"""Evidence quality as a likelihood: each kind of observation as a draw for the filter."""

import numpy as np

from penchant.models.filter import Array, Draw

MAX_IMPUTED = 10.0


def choice(k: int, weight: float, trust: float, neighbours: Array) -> Draw:
    """Value ``k`` was chosen or stated, with every value on offer."""
    chosen = np.zeros(len(neighbours))
    chosen[k] = 1.0
    return Draw(chosen, None, weight * chosen, min(weight, 1.0) * neighbours, trust=trust)


def among(draw: Draw, allowed: Array, expected: Array) -> Draw:
    """A choice among ``allowed`` alone, which must leave the other values' chances where they were.

    As in EM for truncated data, the draws that would have fallen outside go in the urn too.
    """
    inside = expected @ allowed
    imputed = min(1 / inside, MAX_IMPUTED) * (inside * draw.chosen + expected * (1 - allowed))
    return draw._replace(allowed=allowed, added=draw.added.sum() * imputed, familiar=imputed / imputed.sum())


def dislike(k: int, expected: Array, trust: float) -> Draw:
    """The choice would be anything but value ``k``. What spoke for it leaves the urn; the rest stays.

    If the dislike may be noise, enough stays for the value to keep that share of its ``expected`` chance.
    """
    others, nothing = np.ones(len(expected)), np.zeros(len(expected))
    others[k] = 0.0
    left = (1 - trust) * (1 - expected[k]) / (1 - (1 - trust) * expected[k])
    return Draw(others, None, nothing, nothing, others + left * (1 - others), trust=trust)

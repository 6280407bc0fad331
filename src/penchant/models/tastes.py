"""A user's tastes for the attributes of options, such as price and time: a mixed logit, followed online.

    p(option) = E[softmax(log base + attributes · θ)],   θ ~ Normal(population mean, population covariance)

The likelihood of each choice is replaced by a Gaussian in θ, by assumed-density filtering. Those are kept
apart from the prior, since an attribute that was not fitted gets a prior as wide as its spread so far
suggests.

Shapes: K options, D attributes, S draws.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from penchant.models.circumstances import Offer
from penchant.models.filter import Array

MAX_ATTRIBUTES = 24
DRAWS = 256
BRAND = "="  # The attribute "=acme" is being the option acme.
MIN_SHRINK = 0.1  # One choice leaves at least this share of the variance in any direction.


class TastePrior(NamedTuple):
    """The population's tastes, in log-odds per unit of each attribute."""

    names: tuple[str, ...] = ()
    mean: Sequence[float] = ()
    covariance: Sequence[Sequence[float]] = ()
    width: float = 1.0  # For any other attribute: the log-odds of a typical difference in it.
    hazard: float = 0.005  # What each choice takes from the weight of earlier ones.

    def is_sound(self) -> bool:
        size, mean, covariance = len(self.names), np.array(self.mean), np.array(self.covariance)
        is_shaped = mean.shape == (size,) and covariance.shape == (size, size)
        if not is_shaped or not np.isfinite(mean + covariance).all():
            return False
        scale = np.sqrt(np.abs(covariance.diagonal())) + 1e-300
        return bool(np.linalg.eigvalsh(covariance / scale / scale[:, None]).min() > 0)


class Tastes(NamedTuple):
    """One user's evidence. Its likelihood is exp(shift · θ - θ · precision · θ / 2)."""

    names: tuple[str, ...] = ()
    squares: Array = np.empty(0)  # [D]  the summed variance of each attribute within offers ...
    offers: Array = np.empty(0)  # [D]  ... and the number of offers in which it varied
    precision: Array = np.empty((0, 0))  # [D, D]
    shift: Array = np.empty(0)  # [D]
    choices: int = 0


def varying(offer: Offer) -> list[str]:
    """The attributes in which some options differ, with numbers before labels."""
    names = sorted({name for _, about in offer for name, _ in about}, key=lambda name: ("=" in name, name))
    names = names[: 4 * MAX_ATTRIBUTES]
    return [name for name, differs in zip(names, attributes(names, offer).any(0), strict=True) if differs]


def attributes(names: Sequence[str], offer: Offer) -> Array:
    """[K, D], centred on the offer. An option that lacks a number is taken to be average in it."""
    lacking = {name: 0.0 if "=" in name else np.nan for name in names}
    described = (lacking | dict(about) for _, about in offer)
    table = np.array([[about[name] for name in names] for about in described]).clip(-1e100, 1e100)
    is_known = ~np.isnan(table)
    differs = np.where(is_known, table, -np.inf).max(0) - np.where(is_known, table, np.inf).min(0) > 1e-100
    return np.nan_to_num(table - np.nansum(table, 0) / np.maximum(is_known.sum(0), 1)) * differs


def branded(offer: Offer) -> Offer:
    """The offer with each option's own name as a further attribute, for which a user may have a taste too."""
    return tuple((value, (*about, (f"{BRAND}{value}", 1.0))) for value, about in offer)


def facing(tastes: Tastes, offer: Offer) -> tuple[Tastes, Array]:
    """The tastes with a place for each attribute that varies in an offer, and the offer's attributes."""
    names = tuple(dict.fromkeys([*tastes.names, *varying(offer)]))[:MAX_ATTRIBUTES]
    table, more = attributes(names, offer), (0, len(names) - len(tastes.names))
    squares, offers, precision, shift = (np.pad(x, more) for x in tastes[1:5])
    variance = (table**2).mean(0)
    return Tastes(names, squares + variance, offers + (variance > 0), precision, shift, tastes.choices), table


def posterior(tastes: Tastes, prior: TastePrior) -> tuple[Array, Array]:
    """The mean and the covariance of θ."""
    mean, covariance = np.zeros(len(tastes.names)), np.diag(prior.width**2 * tastes.offers / tastes.squares)
    own = [d for d, name in enumerate(tastes.names) if name in prior.names]
    fitted = [prior.names.index(tastes.names[d]) for d in own]
    if own:
        mean[own] = np.array(prior.mean)[fitted]
        covariance[np.ix_(own, own)] = np.array(prior.covariance)[np.ix_(fitted, fitted)]
    root = np.linalg.cholesky(covariance)  # In its coordinates, the attributes' units do not matter.
    covariance = root @ np.linalg.solve(np.eye(len(mean)) + root.T @ tastes.precision @ root, root.T)
    return mean + covariance @ (tastes.shift - tastes.precision @ mean), (covariance + covariance.T) / 2


def sample(tastes: Tastes, prior: TastePrior, noise: Array = None) -> Array:
    """[S, D] draws of θ, from standard normal ``noise`` or else from a fixed, balanced set."""
    mean, covariance = posterior(tastes, prior)
    return mean + (standard_normal(len(mean)) if noise is None else noise) @ np.linalg.cholesky(covariance).T


def predict(draws: Array, table: Array, base: Array) -> Array:
    """[S, K]: the chance of each option under each draw of θ."""
    utility = draws @ table.T + np.log(base + 1e-300)
    odds = np.exp(utility - utility.max(-1, keepdims=True))
    return odds / odds.sum(-1, keepdims=True)


def update(tastes: Tastes, prior: TastePrior, table: Array, base: Array, k: int, weight: float) -> Tastes:
    """The tastes after option ``k`` was chosen: a Gaussian with the exact posterior's first two moments."""
    mean, covariance = posterior(tastes, prior)
    root, noise = np.linalg.cholesky(covariance), standard_normal(len(mean))
    likelihood = predict(mean + noise @ root.T, table, base)[:, k] ** weight + 1e-300
    # Only the directions in which the options differ are informed. The draws' error stays out of the others.
    _, singular, directions = np.linalg.svd(table @ root, full_matrices=False)
    directions = directions[singular > 1e-9 * singular[0]]
    points = noise @ directions.T
    centre = np.average(points, 0, likelihood)
    variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(points.T, aweights=likelihood, bias=True)))
    variances, project = variances.clip(MIN_SHRINK, 1.0), axes.T @ directions @ np.linalg.inv(root)
    curvature = project.T @ ((1 / variances - 1)[:, None] * project)
    gradient = project.T @ (axes.T @ centre / variances)
    kept = 1 - prior.hazard
    precision, shift = tastes.precision + curvature, tastes.shift + gradient + curvature @ mean
    return tastes._replace(precision=kept * precision, shift=kept * shift, choices=tastes.choices + 1)


@cache
def standard_normal(size: int) -> Array:
    """[S, size] fixed draws, whose mean is exactly 0 and whose covariance is exactly the identity."""
    half = np.random.default_rng(0).standard_normal((DRAWS // 2, size))
    draws = np.vstack([half, -half])
    return draws @ np.linalg.inv(np.linalg.cholesky(draws.T @ draws / DRAWS)).T

"""The NumPyro model: priors on the population's parameters, and the filter as their likelihood."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
from numpyro import distributions as dist
from scipy.special import logit

from penchant.models.filter import Array
from penchant.models.fitting.population import Batch, Layout, Parameters, log_likelihood
from penchant.models.prior import Prior

MAX_LAPSE = 0.25  # The pull may have the rest.


class Expectations(NamedTuple):
    """What is believed of each slot's values before the fit, all [J, V]."""

    listed: Array  # Indicator; the rest is padding.
    loading: Array  # The mean of each loading ...
    loading_scale: Array  # ... and its spread, which is 0 where the slot has no link or a declared one.
    leaning_scale: Array  # The spread of each style's leaning toward a value.


def hierarchy(batches: Batch, slots: Layout, expected: Expectations, copies: float = 1.0) -> None:
    """``batches`` stand for ``copies`` times as many users, which makes a minibatch unbiased."""
    parameters = population_parameters(expected)
    per_user = jax.lax.map(lambda batch: log_likelihood(parameters, slots, batch), batches)
    numpyro.factor("choices", copies * per_user.sum())


def population_parameters(expected: Expectations) -> Parameters:
    default = Prior()
    share, variety, hazard, hazard_per_day, pull, lapse = np.array(default.styles).T

    def around(name: str, centre: Array, scale: Array) -> Array:
        return numpyro.sample(name, dist.Normal(jnp.asarray(centre), scale).to_event())

    # Each style is anchored at one of the default's, which keeps their labels from switching.
    styles = {
        "share": jax.nn.softmax(around("share_logit", np.log(share), 1.0)),
        "variety": jnp.exp(around("log_variety", np.log(variety), 1.0)),
        "hazard": jax.nn.sigmoid(around("hazard_logit", logit(hazard), 1.0)),
        "hazard_per_day": jnp.exp(around("log_hazard_per_day", np.log(hazard_per_day), 1.0)),
        "pull": (1 - MAX_LAPSE) * jax.nn.sigmoid(around("pull_logit", logit(pull), 1.5)),
        "lapse": MAX_LAPSE * jax.nn.sigmoid(around("lapse_logit", logit(lapse / MAX_LAPSE), 1.0)),
        "memory": jax.nn.sigmoid(around("memory_logit", logit(default.memory), 1.0)),
    }
    count, width = expected.listed.shape
    typical = around("log_typical_concentration", 0.0, 1.0)
    odds = jnp.exp(around("population_logit", np.zeros((count, width)), 2.0)) * expected.listed
    errors = around("loading_error", np.zeros((count, width)), 1.0)
    leanings = expected.leaning_scale[:, None] * around(
        "leaning_error", np.zeros((count, len(share), width)), 1.0
    )
    per_slot = {
        "population": odds / odds.sum(-1, keepdims=True),
        "concentration": jnp.exp(typical + around("log_relative_concentration", np.zeros(count), 0.7)),
        "loadings": expected.loading + expected.loading_scale * errors,
        "leanings": leanings - (styles["share"] @ leanings)[:, None],
    }
    return Parameters(
        **{name: numpyro.deterministic(name, value) for name, value in (styles | per_slot).items()}
    )

"""The NumPyro model of one slot's response to circumstances: a mixed logit over the habit's predictions.

    utility = usual + (λ + present · powers) · habit + intercept + design · weights + attributes · θ[user]

Each user's tastes θ are integrated out over fixed draws, as in maximum simulated likelihood. The arrays are
padded to a few sizes, so that slots share compiled code.

Shapes: N choices, K values or options, B columns of the design, T terms, D attributes, S draws.
"""

from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
from jax.nn import log_softmax, logsumexp
from numpyro import distributions as dist
from numpyro import handlers
from numpyro.infer import SVI, Trace_ELBO
from numpyro.optim import ClippedAdam

from penchant.models.filter import Array
from penchant.models.fitting.inference import Latents, mean_field, mean_field_draws
from penchant.models.tastes import standard_normal


class Data(NamedTuple):
    chosen: Array  # [N, K]  indicator, times the row's weight; 0 for padding
    usual: Array  # [N, K]  the log of the chances without the habit; very low where a value was not on offer
    habit: Array  # [N, K]  what the habit adds to that
    design: Array  # [N, B]
    present: Array  # [N, T]  Is the term known, if it is one that a call may lack?
    attributes: Array  # [N, K, D]  in typical differences
    user: Array  # [N]
    term: Array  # [B]  of each column
    smoothing: Array  # [B, B]
    typical: Array  # [T]  the prior median of each term's scale
    free: Array  # 1, or 0 where the columns are options that are new each time, and have no intercept


class Coefficients(NamedTuple):
    intercept: Array  # [K]
    power: Array  # λ
    powers: Array  # [T]
    weights: Array  # [B, K]
    taste_mean: Array  # [D]
    taste_root: Array  # [D, D]  the Cholesky factor of the tastes' covariance


class Estimate(NamedTuple):
    """A mean-field posterior."""

    centre: Coefficients
    draws: Coefficients  # Each field starts with the axes [chains, draws].
    losses: Array  # [steps]  the negative ELBO


def coefficients(data: Data) -> Coefficients:
    def normal(name: str, *shape: int) -> Array:
        return numpyro.sample(name, dist.Normal(jnp.zeros(shape), 1.0).to_event())

    (_, values, size), terms = data.attributes.shape, len(data.typical)
    # A log-normal scale for each term makes the weights heavy-tailed: most terms vanish, and a few are large.
    scale = data.typical * jnp.exp(1.2 * normal("term_scale", terms))
    weights = scale[data.term, None] * (data.smoothing @ normal("weights", len(data.term), values))
    rows = jnp.eye(size) + jnp.tril(0.7 * normal("taste_correlation", size, size), -1)
    spread = 0.5 * jnp.exp(normal("taste_spread", size)) / jnp.linalg.norm(rows, axis=1)
    return Coefficients(
        data.free * normal("intercept", values),
        1 + data.free * 0.3 * normal("power"),
        0.2 * normal("powers", terms),
        weights,
        2 * normal("taste_mean", size),
        spread[:, None] * rows,
    )


def mixed_logit(data: Data) -> None:
    c = coefficients(data)
    power = c.power + data.present @ c.powers
    utility = data.usual + power[:, None] * data.habit + c.intercept + data.design @ c.weights
    if not data.attributes.shape[-1]:
        numpyro.factor("choices", (data.chosen * log_softmax(utility)).sum())
        return
    tastes = c.taste_mean + standard_normal(len(c.taste_mean)) @ c.taste_root.T  # [S, D]
    by_draw = log_softmax(utility[..., None] + data.attributes @ tastes.T, axis=1)
    by_user = jax.ops.segment_sum((data.chosen[..., None] * by_draw).sum(1), data.user, len(data.user))
    numpyro.factor("choices", (logsumexp(by_user, 1) - jnp.log(len(tastes))).sum())


def estimate(data: Data, steps: int, seed: int, shape: tuple[int, int]) -> Estimate:
    """Fit by SVI, and take draws in the ``shape`` [chains, draws]."""
    data = jax.tree.map(jnp.asarray, data)
    centre, fitted, losses = _estimate(data, steps, jax.random.PRNGKey(seed))
    names = [name.removesuffix("_loc") for name in fitted if name.endswith("_loc")]
    rng = np.random.default_rng([seed, 1])  # Another stream than that of the first stage's draws.
    draws = _each_draw(mean_field_draws(fitted, names, shape, rng), data)
    return Estimate(
        Coefficients(*(np.asarray(x, float) for x in centre)), jax.device_get(draws), np.asarray(losses)
    )


def _coefficients_at(latents: Latents, data: Data) -> Coefficients:
    found: Coefficients = handlers.substitute(coefficients, dict(latents))(data)
    return found


_each_draw = jax.jit(jax.vmap(jax.vmap(_coefficients_at, (0, None)), (0, None)))


@partial(jax.jit, static_argnums=1)
def _estimate(data: Data, steps: int, key: Array) -> tuple[Coefficients, Latents, Array]:
    """The coefficients at the guide's centre, its parameters, and the loss at each step."""
    trace = handlers.trace(handlers.seed(coefficients, 0)).get_trace(data)
    start: Mapping[str, Array] = {name: jnp.zeros_like(site["value"]) for name, site in trace.items()}

    def rate(step: Array) -> Array:
        return 0.002 + 0.04 * (1 + jnp.cos(jnp.pi * step / steps))

    svi = SVI(
        mixed_logit, lambda data: mean_field(start), ClippedAdam(rate, b2=0.99, clip_norm=1e4), Trace_ELBO()
    )
    state, losses = jax.lax.scan(
        lambda state, _: svi.stable_update(state, data), svi.init(key, data), length=steps
    )
    fitted = svi.get_params(state)
    return _coefficients_at({name: fitted[f"{name}_loc"] for name in start}, data), fitted, losses

"""Users drawn from the model's story, written forward in NumPyro with no use of the filter."""

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
from numpyro import distributions as dist
from numpyro import handlers

from tests.models.reference import middle_of


def story(styles, middle, loadings, concentration, steps):
    """A style and a trait level; in each slot a taste, drawn afresh at each change; choices from it."""
    share, variety, hazard = (
        jnp.array([getattr(s, name) for s in styles]) for name in ("share", "variety", "hazard")
    )
    style = numpyro.sample("style", dist.Categorical(share))
    level = numpyro.sample("level", dist.DiscreteUniform(-2, 2)) / 2
    base = jax.nn.softmax(jnp.log(middle) + 2.5 * level * loadings)
    with numpyro.plate("step", steps, dim=-2), numpyro.plate("slot", len(middle), dim=-1):
        changes = numpyro.sample("change", dist.Bernoulli(hazard[style]))
        fresh = numpyro.sample("fresh", dist.Dirichlet(variety[style] * concentration[:, None] * base))
        began = jax.lax.cummax(changes * jnp.arange(steps)[:, None])
        taste = numpyro.deterministic("taste", fresh[began, jnp.arange(len(middle))])
        numpyro.sample("choice", dist.Categorical(taste))


def draw_users(count, styles, population, loadings, concentration, steps, seed=0):
    """Choices as [users, steps, slots], and tastes as [users, steps, slots, values]."""
    middle = [middle_of(tuple(p), tuple(row)) for p, row in zip(population, loadings, strict=True)]
    arrays = [jnp.array(x, float) for x in (middle, loadings, concentration)]
    users = draw(lambda: story(styles, *arrays, steps), count, seed=seed)
    return users["choice"], users["taste"]


def shopper(mean, covariance, offers):
    """Gaussian tastes, and a choice from each offer. ``offers`` is [steps, options, attributes]."""
    tastes = numpyro.sample("tastes", dist.MultivariateNormal(mean, covariance))
    chances = numpyro.deterministic("chances", jax.nn.softmax(offers @ tastes))
    with numpyro.plate("step", len(offers)):
        numpyro.sample("choice", dist.Categorical(chances))


def situated(share, concentration, labels):
    """A ``share`` of users has a taste for each of two labels, and the rest have one for both."""
    depends = numpyro.sample("depends", dist.Bernoulli(share))
    with numpyro.plate("label", 2):
        fresh = numpyro.sample("fresh", dist.Dirichlet(jnp.full(3, concentration / 3)))
    taste = numpyro.deterministic("taste", fresh[depends * jnp.arange(2)])
    with numpyro.plate("step", len(labels)):
        numpyro.sample("choice", dist.Categorical(taste[labels]))


def draw(model, count, *arguments, seed=0):
    """Each site of a story, with users along the first axis."""

    def one(key):
        trace = handlers.trace(handlers.seed(model, key)).get_trace(*map(jnp.asarray, arguments))
        return {name: site["value"] for name, site in trace.items() if site["type"] != "plate"}

    sites = jax.jit(jax.vmap(one))(jax.random.split(jax.random.PRNGKey(seed), count))
    return {name: np.asarray(values) for name, values in sites.items()}

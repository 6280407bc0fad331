"""Running SVI or NUTS on the hierarchy, and judging whether it converged."""

import threading
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from numpyro import handlers
from numpyro.diagnostics import effective_sample_size, split_gelman_rubin
from numpyro.infer import MCMC, NUTS, SVI, Trace_ELBO, init_to_value
from numpyro.infer.autoguide import AutoNormal
from numpyro.optim import ClippedAdam

from penchant.models.filter import Array
from penchant.models.fitting.hierarchy import Expectations, hierarchy, population_parameters
from penchant.models.fitting.population import Batch, Layout, Parameters

LOCK = threading.Lock()  # NumPyro's effect handlers share one stack per process.
DRAWS = 200
CHAINS = 2

Latents = Mapping[str, Array]
Progress = Callable[[float], object]


def parameters_of(latents: Latents, expected: Expectations) -> Parameters:
    parameters: Parameters = handlers.substitute(population_parameters, dict(latents))(expected)
    return parameters


def centres(expected: Expectations) -> dict[str, Array]:
    """Every latent at its prior mean."""
    trace = handlers.trace(handlers.seed(population_parameters, 0)).get_trace(expected)
    return {name: site["fn"].mean for name, site in trace.items() if site["type"] == "sample"}


class Variational:
    """Mean-field SVI, one batch of users a step. It can go on from where it stopped, with other links."""

    def __init__(
        self, batches: Batch, slots: Layout, expected: Expectations, start: Latents, steps: int, seed: int
    ) -> None:
        self._batches, self._count, self._names = batches, len(batches.slot), list(start)
        self._order, self.losses = np.random.default_rng(seed), list[float]()

        def model(batch: Batch, expected: Expectations) -> None:
            hierarchy(batch, slots, expected, self._count)

        def rate(step: Array) -> Array:
            return 0.003 + 0.04 * (1 + jnp.cos(jnp.pi * jnp.minimum(step / steps, 1)))

        # Setting up on the priors and no batches spares an uncompiled pass through the filter.
        self._guide = AutoNormal(
            population_parameters, init_loc_fn=init_to_value(values=dict(start)), init_scale=0.05
        )
        optimiser = ClippedAdam(rate, b2=0.99, clip_norm=1e4)
        self._svi = SVI(model, lambda batch, expected: self._guide(expected), optimiser, Trace_ELBO())
        self._state = self._svi.init(jax.random.key(seed), Batch(*(x[:0] for x in batches)), expected)
        self._update = jax.jit(self._svi.stable_update)

    def run(self, expected: Expectations, steps: int, progress: Progress) -> None:
        epochs = [self._order.permutation(self._count) for _ in range(-(-steps // self._count))]
        for step, b in enumerate(np.concatenate(epochs)[:steps]):
            self._state, loss = self._update(
                self._state, Batch(*(x[b : b + 1] for x in self._batches)), expected
            )
            self.losses.append(float(loss))
            progress((step + 1) / steps)

    def median(self) -> Latents:
        fitted = self._svi.get_params(self._state)
        return {name: fitted[f"{name}_auto_loc"] for name in self._names}

    def draws(self) -> Latents:
        """[1 chain, DRAWS, ...] for each latent."""
        fitted = self._svi.get_params(self._state)
        rng = np.random.default_rng(0)
        return {
            name: centre + fitted[f"{name}_auto_scale"] * rng.normal(size=(1, DRAWS, *centre.shape))
            for name, centre in self.median().items()
        }

    def diagnostics(self, observations: int) -> dict[str, Any]:
        """The negative ELBO per observation over the last two stretches of whole passes through the data."""
        stretch = max(self._count, len(self.losses) // 10 // self._count * self._count)
        last, before = self.losses[-stretch:], self.losses[-2 * stretch : -stretch]
        loss = float(np.nanmean(last)) / observations
        fall = float(np.nanmean(before)) / observations - loss if before else None
        noise = 3 * float(np.nanstd(last)) / observations * (2 / stretch) ** 0.5
        settled = fall is not None and bool(np.isfinite(loss)) and fall < max(0.002, noise)
        return {
            "method": "svi",
            "steps": len(self.losses),
            "loss": loss,
            "last_fall": fall,
            "converged": settled,
        }


def nuts(
    batches: Batch,
    slots: Layout,
    expected: Expectations,
    start: Latents,
    steps: int,
    seed: int,
    progress: Progress,
) -> tuple[Latents, dict[str, Any]]:
    """[CHAINS, steps, ...] for each latent after as many steps of warm-up, and the usual diagnostics."""
    kernel = NUTS(
        partial(hierarchy, batches, slots, expected),
        init_strategy=init_to_value(values=dict(start)),
        max_tree_depth=6,
    )
    sampler, chains, divergences = (
        MCMC(kernel, num_warmup=steps, num_samples=steps, progress_bar=False),
        [],
        0,
    )
    for chain, key in enumerate(jax.random.split(jax.random.key(seed), CHAINS)):
        sampler.run(key, extra_fields=("diverging",))
        chains.append({name: np.asarray(sampler.get_samples()[name]) for name in start})
        divergences += int(sampler.get_extra_fields()["diverging"].sum())
        progress((chain + 1) / CHAINS)
    draws = {name: np.stack([chain[name] for chain in chains]) for name in start}
    r_hat = max(float(np.max(split_gelman_rubin(x))) for x in draws.values())
    ess = min(float(np.min(effective_sample_size(x))) for x in draws.values())
    verdict = {
        "r_hat": r_hat,
        "ess": ess,
        "divergences": divergences,
        "converged": r_hat < 1.1 and not divergences,
    }
    return draws, {"method": "nuts", "steps": steps, **verdict}

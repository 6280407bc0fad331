"""Running SVI or NUTS on the hierarchy, and judging whether it converged."""

import threading
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
from numpyro import distributions as dist
from numpyro import handlers
from numpyro.diagnostics import effective_sample_size, split_gelman_rubin
from numpyro.infer import MCMC, NUTS, SVI, Trace_ELBO, init_to_value
from numpyro.optim import ClippedAdam

from penchant.models.filter import Array
from penchant.models.fitting.hierarchy import Expectations, hierarchy, population_parameters
from penchant.models.fitting.population import Batch, Layout, Parameters
from penchant.models.samples import Variable, drawn

LOCK = threading.Lock()  # NumPyro's effect handlers share one stack per process.
DRAWS = 200
CHAINS = 2
RATE = 0.03  # Adam's mean rate in a round, and so about the farthest that it goes in a step.
SAMPLE_STATS = {  # NumPyro's names, and ArviZ's.
    "diverging": "diverging",
    "energy": "energy",
    "num_steps": "n_steps",
    "accept_prob": "acceptance_rate",
}

Latents = Mapping[str, Array]
Progress = Callable[[float], object]


@jax.jit
def parameters_of(latents: Latents, expected: Expectations) -> Parameters:
    parameters: Parameters = handlers.substitute(population_parameters, dict(latents))(expected)
    return parameters


@jax.jit
def centres(expected: Expectations) -> dict[str, Array]:
    """Every latent at its prior mean."""
    trace = handlers.trace(handlers.seed(population_parameters, 0)).get_trace(expected)
    return {name: site["fn"].mean for name, site in trace.items() if site["type"] == "sample"}


def mean_field(start: Latents) -> None:
    """The guide: an independent normal for each latent, all of which are unconstrained."""
    for name, value in start.items():
        loc = numpyro.param(f"{name}_loc", value)
        log_scale = numpyro.param(f"{name}_log_scale", jnp.full_like(value, -3.0))
        numpyro.sample(name, dist.Normal(loc, jnp.exp(log_scale)).to_event())


def mean_field_draws(
    fitted: Latents, names: Iterable[str], shape: tuple[int, ...], rng: np.random.Generator
) -> Latents:
    """[*shape, ...] for each latent, from the guide's ``fitted`` parameters."""
    pairs = {name: (np.asarray(fitted[f"{name}_loc"]), fitted[f"{name}_log_scale"]) for name in names}
    return {name: rng.normal(loc, np.exp(log), (*shape, *loc.shape)) for name, (loc, log) in pairs.items()}


class Variational:
    """SVI with one batch of users a step. Each ``run`` is a round of ``steps``, from where the last ended."""

    def __init__(
        self, batches: Batch, slots: Layout, expected: Expectations, start: Latents, steps: int, seed: int
    ) -> None:
        self._batches, self._count, self._names = batches, len(batches.slot), list(start)
        self._steps, self._rng, self._losses = steps, np.random.default_rng(seed), list[float]()
        self._pace = 1.0  # Near 1, some latent moved at full speed all round, and has not arrived.

        def rate(step: Array) -> Array:
            return 0.002 + RATE * (1 + jnp.cos(jnp.pi * (step % steps) / steps))

        self._svi = SVI(
            lambda batch, expected: hierarchy(batch, slots, expected, self._count),
            lambda batch, expected: mean_field(start),
            ClippedAdam(rate, b2=0.99, clip_norm=1e4),
            Trace_ELBO(),
        )
        # Compiled whole, as each operation would otherwise be compiled on its own.
        self._state = jax.jit(self._svi.init)(jax.random.PRNGKey(seed), self._batch(0), expected)
        self._update = jax.jit(self._svi.stable_update)

    def run(self, expected: Expectations, progress: Progress) -> None:
        steps, start = self._steps, self.median()
        passes = [self._rng.permutation(self._count) for _ in range(-(-steps // self._count))]
        for step, b in enumerate(np.concatenate(passes)[:steps]):
            self._state, loss = self._update(self._state, self._batch(b), expected)
            self._losses.append(float(loss))
            progress((step + 1) / steps)
        farthest = max(float(np.abs(end - start[name]).max()) for name, end in self.median().items())
        self._pace = farthest / (RATE * steps)

    def median(self) -> Latents:
        fitted = self._svi.optim.get_params(self._state.optim_state)
        return {name: np.asarray(fitted[f"{name}_loc"]) for name in self._names}

    def draws(self) -> Latents:
        """[1 chain, DRAWS, ...] for each latent."""
        fitted = self._svi.optim.get_params(self._state.optim_state)
        return mean_field_draws(fitted, self._names, (1, DRAWS), self._rng)

    def sample_stats(self) -> dict[str, Variable]:
        """The negative ELBO at each step."""
        return {"loss": Variable(("step",), np.array(self._losses))}

    def diagnostics(self, observations: int) -> dict[str, Any]:
        """The negative ELBO per observation at the end, and how far it fell over the last steps."""
        stretch = max(self._count, len(self._losses) // 10, 2)
        losses = np.array(self._losses) / observations
        last, before = losses[-stretch:], losses[-2 * stretch : -stretch]
        loss = float(np.nanmean(last))
        fall = float(np.nanmean(before)) - loss if len(before) else None
        noise = 3 * float(np.nanstd(last)) * (2 / stretch) ** 0.5
        settled = fall is not None and fall < max(0.002, noise) and self._pace < 0.5
        return {"method": "svi", "steps": len(losses), "loss": loss, "last_fall": fall, "converged": settled}

    def _batch(self, b: int) -> Batch:
        return Batch(*(field[b : b + 1] for field in self._batches))


def nuts(
    batches: Batch,
    slots: Layout,
    expected: Expectations,
    start: Latents,
    steps: int,
    seed: int,
    progress: Progress,
) -> tuple[Latents, dict[str, Variable], dict[str, Any]]:
    """[CHAINS, steps, ...] for each latent after as many of warm-up, with statistics and diagnostics."""
    model = partial(hierarchy, batches, slots, expected)
    kernel = NUTS(model, init_strategy=init_to_value(values=dict(start)), max_tree_depth=6)
    sampler = MCMC(kernel, num_warmup=steps, num_samples=steps, progress_bar=False)

    @jax.jit
    def chain(key: Array) -> tuple[Latents, Latents]:
        sampler.run(key, extra_fields=tuple(SAMPLE_STATS))
        return sampler.get_samples(), sampler.get_extra_fields()

    chains = []
    for key in jax.random.split(jax.random.PRNGKey(seed), CHAINS):
        chains.append(jax.device_get(chain(key)))
        progress(len(chains) / CHAINS)
    draws = {name: np.stack([samples[name] for samples, _ in chains]) for name in start}
    stats = {name: drawn([extra[field] for _, extra in chains]) for field, name in SAMPLE_STATS.items()}
    stats["tree_depth"] = drawn(np.log2(stats["n_steps"].data).astype(int) + 1)
    divergences = int(stats["diverging"].data.sum())
    r_hat = max(float(np.max(split_gelman_rubin(x))) for x in draws.values())
    ess = min(float(np.min(effective_sample_size(x))) for x in draws.values())
    diagnostics = {"method": "nuts", "steps": steps, "r_hat": r_hat, "ess": ess, "divergences": divergences}
    return draws, stats, diagnostics | {"converged": r_hat < 1.1 and not divergences}

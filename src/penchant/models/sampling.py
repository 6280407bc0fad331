"""Joint draws from one user's posterior, by ancestral sampling.

    style  →  each trait's level  →  each slot's run  →  its Dirichlet  →  the chances of the next choice

Slots that share a trait or the style are therefore correlated. Tastes are independent of all these.

Shapes: N draws, S styles, Z trait levels, K values, and E elements of an array, each with K = 2. A single
choice has E = 1.
"""

from collections.abc import Mapping

import numpy as np

from penchant.models import choice, filter, slots, tastes
from penchant.models.choice import Response
from penchant.models.circumstances import Circumstances
from penchant.models.deviations import Deviation
from penchant.models.filter import Array
from penchant.models.samples import Samples, drawn, labels
from penchant.models.slots import SlotState
from penchant.models.tastes import TastePrior, Tastes
from penchant.models.track import Outlook, Setting
from penchant.models.traits import SCALE, TraitState
from penchant.tools import Slot
from penchant.vocabulary import Trait


class Sampler:
    """Draws the style and the traits once, and then whatever depends on them."""

    def __init__(self, style: Array, traits: Mapping[str, Trait], n: int, seed: int | None) -> None:
        self._n, self._rng = n, np.random.default_rng(seed)
        self._styles = self._categorical(style)
        # A level is kept as its quantile, so that a slot with a style of its own can share it too.
        self._quantiles = {name: self._rng.random(n) for name in traits}

    def style(self) -> Samples:
        return Samples({"style": drawn(self._styles[None])})

    def trait(self, trait: Trait, state: TraitState) -> Samples:
        """A place on a scale from -1 to 1, or an indicator for each common value."""
        name = f"trait:{trait.name}"
        levels = _inverse_cdf(state.posterior[self._styles], self._quantiles[trait.name])
        if trait.kind == "scale":
            return Samples({name: drawn(SCALE[levels][None])})
        if state.levels == (None,):
            return Samples()
        return _along(name, "value", labels(state.levels), np.eye(len(state.levels))[levels])

    def chances(
        self, slot: Slot, known: SlotState, setting: Setting, response: Response, now: Circumstances
    ) -> Samples:
        """The chance of each value, or of including each element."""
        habit = slots.habit_of(known, setting, now)
        if habit.values == (None,):
            return Samples()
        found = choice.forecast(known.experience, response, habit, now, now.features())
        chances = np.stack([self._habit(outlook, setting) for outlook in habit.outlooks], 1)  # [N, E, K]
        if response.effects is not None:
            chances = _moved(chances, habit.chances, found.base.chances)
        if found.deviation is not None:
            chances = self._deviating(chances, found.deviation)
        by_value = chances[..., 1] if response.domain.many else chances[:, 0]
        return _along(str(slot), "value", labels(found.values), by_value)

    def tastes(self, slot: Slot, known: Tastes, prior: TastePrior) -> Samples:
        """The log-odds per unit of each attribute that the user has met, or that was fitted."""
        names = tuple(dict.fromkeys([*known.names, *prior.names]))
        if not names:
            return Samples()
        more = (0, len(names) - len(known.names))
        squares, offers = (np.pad(x, more, constant_values=1) for x in (known.squares, known.offers))
        widened = Tastes(names, squares, offers, np.pad(known.precision, more), np.pad(known.shift, more))
        noise = self._rng.standard_normal((self._n, len(names)))
        return _along(f"taste:{slot}", "attribute", list(names), tastes.sample(widened, prior, noise))

    def _habit(self, outlook: Outlook, setting: Setting) -> Array:
        """[N, K]: the filter's equation, with a draw from the urn's Dirichlet in place of its mean."""
        urn, link = outlook.urn, setting.bases.link
        styles = self._styles if setting.shared else self._categorical(outlook.joint.sum(1))
        quantiles = self._quantiles[link.trait.name] if link else np.zeros(self._n)
        levels = _inverse_cdf(setting.trait.posterior[styles], quantiles)
        mix = filter.mixture(outlook.track.state, urn)
        runs = self._categorical(mix.weights[:, styles, levels].T)
        base = np.broadcast_to(mix.base, (*outlook.joint.shape, mix.base.shape[-1]))[styles, levels]
        in_urn = self._dirichlet(mix.counts[runs, styles] + urn.concentration[styles, None] * base)
        pull, lapse = mix.pull[styles, None], urn.lapse[styles, None]
        return (1 - pull - lapse) * in_urn + pull * mix.recent + lapse * base

    def _deviating(self, chances: Array, deviation: Deviation) -> Array:
        """In a draw where some feature matters, the urn of the similar choices replaces the habit."""
        weights = deviation.weights.ravel()
        hypotheses = self._categorical(np.append(weights, max(1 - weights.sum(), 0.0)))
        deviates = hypotheses < len(weights)
        counts = (deviation.sizes[..., None, None] * deviation.chances).reshape(-1, *chances.shape[1:])
        mixed = chances.copy()
        mixed[deviates] = self._dirichlet(counts[hypotheses[deviates]])
        return mixed

    def _categorical(self, weights: Array) -> Array:
        """[N] indices, from one row of weights or from one for each draw."""
        return _inverse_cdf(weights, self._rng.random(self._n))

    def _dirichlet(self, counts: Array) -> Array:
        """Along the last axis. The gamma variates are drawn as logarithms, since small ones underflow."""
        counts = np.maximum(counts, 1e-100)
        logs = np.log(self._rng.gamma(counts + 1)) - self._rng.exponential(size=counts.shape) / counts
        odds = np.exp(logs - logs.max(-1, keepdims=True))
        return odds / odds.sum(-1, keepdims=True)


def _inverse_cdf(weights: Array, quantiles: Array) -> Array:
    below = weights.cumsum(-1)
    return (below[..., :-1] <= quantiles[:, None] * below[..., -1:]).sum(-1)


def _moved(chances: Array, mean: Array, target: Array) -> Array:
    """Draws with the mean ``target``: each value that loses gives a fixed share to those that gain.

    The map is linear, so the mean is exact. A shift of each draw's log-odds would miss it.
    """
    lost = chances * np.maximum(1 - target / (mean + 1e-300), 0.0)
    gains = np.maximum(target - mean, 0.0)
    return chances - lost + lost.sum(-1, keepdims=True) * gains / (gains.sum(-1, keepdims=True) + 1e-300)


def _along(name: str, axis: str, coordinates: list[str], draws: Array) -> Samples:
    dim = f"{name}:{axis}"
    return Samples({name: drawn(draws[None], dim)}, {dim: coordinates})

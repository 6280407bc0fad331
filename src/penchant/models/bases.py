"""A slot's base distribution: what the population and a trait level predict, before any habit."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from penchant.erasable import erasable_cache
from penchant.models.filter import Array
from penchant.models.prior import SlotPrior
from penchant.models.traits import SCALE, SCALE_PRIOR, Conjecture
from penchant.tools import Domain, Value, fold
from penchant.vocabulary import Link

Values = tuple[Value | None, ...]  # In an open domain the first is None: every value not listed.

TILT = 2.5  # Log-odds that a full-weight link gives a value with score 1, at the end of its scale.
AGREEMENT = 0.9  # How often a full-weight link's slot takes the common value.
NOVELTY = 0.005  # Of an open domain's unlisted mass, the share of any one value.
BINARY: Values = (False, True)  # An array element is left out or included.


def tilted(population: Array, loadings: Array, xp: Any = np) -> Array:
    """The base at each level of a scale, [..., Z, K], from ``population`` and ``loadings``, [..., K]."""
    return leaning(population, TILT * SCALE[:, None] * loadings[..., None, :], xp, axis=-2)


def balanced(population: Array, loadings: Array) -> Array:
    """The tilted base that averages to ``population`` over levels, by iterative scaling.

    A plain tilt would make the ends of a scale likelier than its middle for a user who is unknown.
    """
    tilt = np.exp(TILT * SCALE[:, None] * loadings)
    middle = population
    for _ in range(200):
        before, middle = middle, population / (SCALE_PRIOR / (tilt @ middle) @ tilt)
        if np.abs(middle - before).max() < 1e-8:
            break
    return tilted(middle, loadings)


def leaning(base: Array, log_odds: Array, xp: Any = np, axis: int = -3) -> Array:
    """``base`` under each of several shifts of its log-odds, which lie along a new ``axis``."""
    odds = xp.expand_dims(base, axis) * xp.exp(log_odds)
    return odds / odds.sum(-1, keepdims=True)


def neighbours(domain: Domain, values: Values, k: int) -> Array:
    """[K]: how one choice is shared out along a scale, by a kernel as wide as the usual step."""
    near = np.zeros(len(values))
    near[k] = 1.0
    if not domain.ordered or domain.many:
        return near
    places = np.array([None if value is None else domain.position(value) for value in values], dtype=float)
    line = np.unique(places[~np.isnan(places)])
    if len(line) < 2 or np.isnan(places[k]):
        return near
    distance = np.abs(places - places[k])
    if domain.format == "time":
        distance = np.minimum(distance, 24 - distance)
    kernel = np.nan_to_num(np.exp(-0.5 * np.minimum(distance / np.median(np.diff(line)), 30) ** 2))
    return kernel / kernel.sum()


class Bases:
    """The base distributions of one slot, for whichever values and trait levels a user has shown."""

    def __init__(
        self, domain: Domain, prior: SlotPrior | None, link: Link | None, doubt: Array = None
    ) -> None:
        """``doubt``, [S], is the chance that a choice ignores its link to a scale. A fitted slot has none."""
        self.domain, self.link, self._doubt = domain, link, doubt
        self._fitted = self._by_key(prior.base if prior else {})
        self._leanings = self._by_key(prior.leanings if prior else {})
        self._scores = self._by_key(link.scores if link else {})
        self._meanings = self._by_key(link.meanings if link else {})
        listed = [*(prior.base if prior else ()), *(link.scores if link else ())]
        known = {domain.key(v): v for v in map(domain.canonical, listed) if v is not None}
        self.values: Values = domain.values or (None, *known.values())
        self.of_choice = erasable_cache(64)(self._of_choice)
        self.neighbours = erasable_cache(64)(partial(neighbours, domain))
        self.of_element = erasable_cache(256)(self._of_element)

    def meaning(self, value: Value) -> Value:
        """The common value that a value of this slot stands for."""
        meaning: Value = self._meanings.get(self.domain.key(value), value)
        return meaning

    def shares(self, value: Value) -> bool:
        """Does a value bear on a common-value trait? ``vegetarian=False`` names no diet."""
        if self.link is None or self.link.trait.kind != "value" or isinstance(self.link.trait, Conjecture):
            return False
        return not self._meanings or self.domain.type != "boolean" or str(value) in self._meanings

    def spelling(self, meaning: Value) -> Value | None:
        """This slot's own value for a common value, if it has one."""
        for value, means in self.link.meanings.items() if self.link else ():
            if fold(means) == fold(meaning):
                return self.domain.canonical(value)
        if self.domain.type == "boolean" and not isinstance(meaning, bool):
            return None  # A party of one is not ``True``.
        return self.domain.canonical(meaning)

    def share_of(self, value: Value, levels: Values) -> float:
        """The prior chance of a new common value, given that it is none of ``levels``."""
        if self.domain.values is None:
            return max(NOVELTY, self._fitted.get(self.domain.key(value), 0.0))
        population = self.population(self.values)
        free = population[~self._matches(self.values, levels).any(0)].sum()
        return float(min(0.9, population[self.values.index(value)] / max(free, 1e-9)))

    def population(self, values: Values) -> Array:
        """[K]. A value that the fit never saw, as one added to an enum since, gets a fair share."""
        keys = [None if value is None else self.domain.key(value) for value in values]
        if self.domain.values is not None:
            mass = np.array([self._fitted.get(key, 0.5 / len(values)) for key in keys])
            return mass / mass.sum()
        rest = max(1 - sum(self._fitted.values()), 0.01)
        candidate = 0.5 * rest / max(len(self._scores), 1)  # What a link's scores name is likely too.
        usual = [candidate if key in self._scores else NOVELTY * rest for key in keys]
        mass = np.array([self._fitted.get(key, other) for key, other in zip(keys, usual, strict=True)])
        mass[0] = max(1 - mass[1:].sum(), 0.005)
        return mass / mass.sum()

    def inclusion(self, element: Value | None) -> float:
        """The population's chance of including an element in an array."""
        usual = min(0.25, 1 / len(self.domain.values)) if self.domain.values else 0.02
        return float(
            usual if element is None else min(self._fitted.get(self.domain.key(element), usual), 0.999)
        )

    def by_style(self, base: Array, values: Values) -> Array:
        """[Z, K] as [S, Z, K], or as [1, Z, K] if styles do not lean toward values of their own."""
        if not self._leanings:
            return base[None]
        neutral = np.zeros(len(next(iter(self._leanings.values()))))
        rows = [neutral if v is None else self._leanings.get(self.domain.key(v), neutral) for v in values]
        return leaning(base, np.array(rows).T[:, None])

    def _of_choice(self, values: Values, levels: Values) -> Array:
        """[S, Z, K] for one choice among ``values``."""
        return self._doubted(self.by_style(self._by_level(values, levels), values), self.population(values))

    def _by_level(self, values: Values, levels: Values) -> Array:
        population = self.population(values)
        if self.link is None:
            return population[None]
        if self.link.trait.kind == "scale":
            return balanced(population, np.array([self._loading(value) for value in values]))
        if isinstance(self.link.trait, Conjecture):
            favoured = np.array([[True] * len(values), [value in self.link.meanings for value in values]])
        else:
            favoured = self._matches(values, levels)
            favoured[0] = ~favoured.any(0)
            favoured[~favoured.any(1)] = favoured[0] if favoured[0].any() else True
        common = favoured * population
        agreement = AGREEMENT * min(abs(self.link.weight), 1.0)
        return (1 - agreement) * population + agreement * common / common.sum(1, keepdims=True)

    def _of_element(self, element: Value | None, levels: Values) -> Array:
        """[1, Z, 2] for leaving out or including one element of an array."""
        chance = self.inclusion(element)
        population = np.array([1 - chance, chance])
        if self.link is None:
            return population[None, None]
        if self.link.trait.kind == "scale":
            return self._doubted(
                balanced(population, np.array([0.0, self._loading(element)]))[None], population
            )
        agreement = AGREEMENT * min(abs(self.link.weight), 1.0) * self._matches([element], levels)
        return ((1 - agreement) * population + agreement * np.array([0.0, 1.0]))[None]

    def _doubted(self, base: Array, population: Array) -> Array:
        return base if self._doubt is None else base + self._doubt[:, None, None] * (population - base)

    def _loading(self, value: Value | None) -> float:
        assert self.link is not None
        return 0.0 if value is None else self.link.weight * self._scores.get(self.domain.key(value), 0.0)

    def _matches(self, values: Sequence[Value | None], levels: Values) -> Array:
        """[Z, K]: does the value stand for the level?"""
        means = [fold(self.meaning(v)) if v is not None and self.shares(v) else None for v in values]
        return np.array([[level is not None and m == fold(level) for m in means] for level in levels])

    def _by_key(self, table: Mapping[Value, Any]) -> dict[str | None, Any]:
        pairs = ((self.domain.canonical(value), entry) for value, entry in table.items())
        return {self.domain.key(value): entry for value, entry in pairs if value is not None}

"""The posterior of a trait that was proposed for one user, and its pull on their beliefs.

If an edge holds, its slot's urn has a base that favours one value; if not, the population's base ``b``:

    b' = (1 - PULL) · b + PULL · [value]

The user's counts, discounted by age, give each edge a Dirichlet-multinomial Bayes factor of ``b'``
against ``b``. An urn soon learns a habit whatever its base, so repeating a value proves little about
the trait. Agreeing in a new slot proves more, and so does disagreeing.

This is laid over the filter's answer and changes no state. So a slot keeps the link that it has in the
graph, and a trait that has faded or been retracted leaves nothing behind.
"""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from penchant.models import (
    Beta,
    Item,
    Kind,
    Posterior,
    Predictive,
    PreferenceModel,
    Source,
    Transfer,
    UserState,
)
from penchant.reasons.forms import Choice, Leaning
from penchant.tools import Slot, Value

PULL = 0.85
EDGE = 0.9  # The chance that any one edge of a true trait holds.
DISCOUNT = 0.8  # What a choice counts for, beside the next one in its slot.
MAX_WORTH = 4.0  # Of a statement, in choices.


class Standing(NamedTuple):
    probability: float
    edges: dict[Choice, float]  # The chance that the trait holds and the edge does too.
    sources: tuple[Source, ...]


def standing(model: PreferenceModel, state: UserState, trait: Leaning) -> Standing:
    factors, sources, evidence = {}, [], model.evidence(state)
    for choice in trait.choices:
        if choice.value in (base := model.population(choice.slot)):
            counts, times = _counts(evidence.get(choice.slot, ()), choice, base)
            factors[choice] = EDGE * _bayes_factor(counts, base, choice.value)
            sources += [Source(*choice, times, times)] if times else []
    log_odds = trait.prior_log_odds + sum(math.log(1 - EDGE + factor) for factor in factors.values())
    chance = logistic(log_odds)
    return Standing(chance, {c: chance * f / (1 - EDGE + f) for c, f in factors.items()}, tuple(sources))


def leaned(
    model: PreferenceModel, state: UserState, slot: Slot, found: Posterior, traits: Iterable[Leaning]
) -> Posterior:
    """The posterior of a slot, under each trait that has an edge to it."""
    for trait in traits:
        if all(choice.slot != slot for choice in trait.choices):
            continue
        now, reading = standing(model, state, trait), found.reading
        sources = tuple(source for source in now.sources if source.slot != slot)
        for (linked, value), holds in now.edges.items():
            if linked != slot or not sources or value in reading.avoided:
                continue
            usual, chance = reading.population[value], reading.probabilities[value]
            # Only the base's share of the urn can move, and only as far as the graph has not moved it.
            room = max(usual + PULL * (1 - usual) - max(usual, chance), 0.0)
            if lift := holds * room / (1 + sum(reading.own.values())):
                raised = _raised(reading, value, lift / (1 - chance))
                leads = value == max(raised.probabilities, key=raised.probabilities.__getitem__)
                path = Transfer("reason", trait.name, now.probability, sources) if leads else found.transfer
                found = found._replace(reading=raised, transfer=path)
    return found


def logistic(log_odds: float) -> float:
    return (1 + math.tanh(log_odds / 2)) / 2


def _counts(
    items: Sequence[Item], choice: Choice, base: dict[Value, float]
) -> tuple[dict[Value, float], int]:
    """The discounted counts in the choice's slot, and how often the choice itself was made."""
    counts = dict.fromkeys(base, 0.0)
    times = 0
    for seen, worth, _ in items:
        if seen.allowed is not None and choice.value not in seen.allowed:
            continue
        weight = min(worth, MAX_WORTH)
        shares = {seen.value: 1.0}
        if seen.kind is Kind.DISLIKE:
            shares = {v: p / (1 - base[seen.value]) for v, p in base.items() if v != seen.value}
        for value in base:
            counts[value] = counts[value] * DISCOUNT**weight + weight * shares.get(value, 0.0)
        times += seen.value == choice.value and seen.kind is not Kind.DISLIKE
    return counts, times


def _bayes_factor(counts: dict[Value, float], base: dict[Value, float], favoured: Value) -> float:
    def rising(start: float, n: float) -> float:
        return math.lgamma(start + n) - math.lgamma(start)

    pulled = {value: (1 - PULL) * usual + PULL * (value == favoured) for value, usual in base.items()}
    return math.exp(sum(rising(pulled[value], n) - rising(base[value], n) for value, n in counts.items()))


def _raised(reading: Predictive, favoured: Value, share: float) -> Predictive:
    """The reading with a ``share`` of every value's chance given to one of them."""

    def moved(value: Value, chance: float) -> float:
        return (1 - share) * chance + share * (value == favoured)

    def betas(value: Value) -> list[Beta]:
        means = ((w, moved(value, a / (a + b)), a + b) for w, a, b in reading.betas(value))
        return [(w, mean * size, (1 - mean) * size) for w, mean, size in means]

    chances = {value: moved(value, chance) for value, chance in reading.probabilities.items()}
    return reading._replace(probabilities=chances, betas=betas)

"""From a posterior to a state, and from a state to a strategy. Pure functions."""

from collections.abc import Collection
from dataclasses import replace
from enum import StrEnum
from typing import Any

from penchant.engine.beliefs.belief import Belief, Evidence, State, entropy
from penchant.engine.beliefs.thresholds import Thresholds
from penchant.models import Beta, Item, Posterior, Transfer, worth
from penchant.results import FrozenDict
from penchant.tools import Argument, Slot, Value

OFFER_COVERS = 0.7  # A few options are worth offering if they hold this much of the probability.


class Strategy(StrEnum):
    ACT = "act"
    ASK = "ask"
    CONFIRM = "confirm"
    OFFER = "offer"
    UPDATE = "update"


def belief_of(argument: Argument, posterior: Posterior, policy: Thresholds) -> Belief:
    reading, domain = posterior.reading, argument.domain
    chances, unseen = reading.probabilities, reading.unseen
    best = max(
        (value for value in chances if value not in reading.avoided), key=chances.__getitem__, default=None
    )
    belief = Belief(
        tool=argument.slot.tool,
        argument=argument.path,
        probabilities=FrozenDict(chances),
        unseen=unseen,
        best=best,
        entropy=entropy(chances, unseen, domain.many),
        change_probability=min(max(reading.change_probability, 0.0), 1.0),
        state=State.UNCERTAIN,
        evidence=tuple(map(_evidence, posterior.evidence)),
        former=reading.former,
        population=FrozenDict(reading.population),
        support=FrozenDict(reading.own),
        avoided=reading.avoided,
        staleness=reading.staleness,
        many=domain.many,
        transfer=posterior.transfer and _path(posterior.transfer, None if reading.own else best),
        transferred=sum(source.weight for source in posterior.transfer.sources)
        if posterior.transfer
        else 0.0,
        depends_on=posterior.depends_on,
        _betas=reading.betas,
    )
    return assessed(belief, policy)


def assessed(belief: Belief, policy: Thresholds) -> Belief:
    """The belief with the state that a policy gives it."""
    if belief.former is not None and belief.change_probability >= policy.change_threshold:
        return replace(belief, state=State.REVISED)
    return replace(belief, state=State.ESTABLISHED if firm(belief, policy) else State.UNCERTAIN, former=None)


def firm(belief: Belief, policy: Thresholds) -> bool:
    """Is the best value likely enough to fill, on the user's own evidence, and recently enough?"""
    if belief.best is None or belief.entropy > policy.max_entropy or belief.staleness > policy.max_staleness:
        return False
    return _proven(belief, belief.best, policy)


def _proven(belief: Belief, value: Value, policy: Thresholds) -> bool:
    likely = belief.probabilities[value] >= policy.threshold(Slot(belief.tool, belief.argument))
    return likely and belief.support.get(value, 0.0) >= max(policy.min_evidence, 1e-9)


def habit(belief: Belief, policy: Thresholds) -> Any:
    """The value that a firm belief fills."""
    return (
        tuple(v for v in belief.probabilities if _proven(belief, v, policy)) if belief.many else belief.best
    )


def restricted(belief: Belief, allowed: Collection[Value], policy: Thresholds) -> Belief:
    """The belief given that only ``allowed`` of its listed values may be chosen."""
    kept = {value: chance * (value in allowed) for value, chance in belief.probabilities.items()}
    if kept == belief.probabilities:
        return belief
    mass = 1.0 if belief.many else (sum(kept.values()) + belief.unseen) or 1.0
    usual = 1.0 if belief.many else 1 - sum(p for v, p in belief.population.items() if v not in allowed)
    chances = FrozenDict({value: chance / mass for value, chance in kept.items()})
    open_to = (value for value in chances if chances[value] and value not in belief.avoided)
    best = max(open_to, key=chances.__getitem__, default=None)

    def betas(value: Value) -> list[Beta]:  # The same count for the value, of fewer in all.
        return [(w, a, max(mass * (a + b) - a, 1e-3 * a)) for w, a, b in belief._betas(value)]

    narrower = replace(
        belief,
        probabilities=chances,
        unseen=belief.unseen / mass,
        best=best,
        entropy=entropy(chances, belief.unseen / mass, belief.many),
        former=belief.former if best == belief.best else None,
        population=FrozenDict(
            {v: p * (v in allowed) / max(usual, 1e-12) for v, p in belief.population.items()}
        ),
        _betas=betas,
    )
    return assessed(narrower, policy)


def strategy(belief: Belief, policy: Thresholds) -> tuple[Strategy, tuple[Any, ...]]:
    """What to do about one argument, and the values to do it with. An array's value is a tuple."""
    if firm(belief, policy):
        return Strategy.UPDATE if belief.state is State.REVISED else Strategy.ACT, (habit(belief, policy),)
    chances = belief.probabilities
    ranked = sorted((v for v in chances if chances[v] and v not in belief.avoided), key=lambda v: -chances[v])
    if not ranked or not informed(belief, policy):
        return Strategy.ASK, ()
    if belief.many:
        likely = guess(belief, policy)
        return (Strategy.CONFIRM, (likely,)) if likely else (Strategy.ASK, ())
    first, second = chances[ranked[0]], chances[ranked[1]] if ranked[1:] else 0.0
    if first >= max(0.4, 2 * second):
        return Strategy.CONFIRM, (ranked[0],)
    few = tuple(value for value in ranked[: policy.max_options] if chances[value] >= first / 5)
    if sum(chances[value] for value in few) >= OFFER_COVERS or not belief.support:
        return Strategy.OFFER if few[1:] else Strategy.CONFIRM, few
    return Strategy.ASK, ()


def informed(belief: Belief, policy: Thresholds) -> bool:
    """Is anything known of this user here, directly or by transfer, beyond what they dislike?"""
    return any(belief.probabilities[value] for value in belief.support) or guess(belief, policy) is not None


def guess(belief: Belief, policy: Thresholds) -> Any:
    """The top value, if this user's evidence lifts it clearly above the population prior."""

    def lifted(value: Value) -> bool:
        chance, usual = belief.probabilities[value], belief.population[value]
        # What nearly everybody picks cannot rise by the whole margin, but the doubt about it can halve.
        return chance - usual >= min(policy.margin, max((1 - usual) / 2, 1e-9))

    if not (belief.support or belief.transfer):
        return None
    if belief.many:
        return tuple(v for v, chance in belief.probabilities.items() if chance >= 0.5 and lifted(v)) or None
    return belief.best if belief.best is not None and lifted(belief.best) else None


def patterned(belief: Belief, policy: Thresholds) -> bool:
    """Is there more behind the top value than one choice, here and in linked tools together?"""
    own = 0.0 if belief.best is None else belief.support.get(belief.best, 0.0)
    return own + belief.transferred >= policy.min_pattern


def _evidence(item: Item) -> Evidence:
    seen = item.seen
    weight = worth(seen.kind, seen.reliability)
    return Evidence(
        seen.id, seen.at, seen.value, seen.kind.value, weight, item.expected, FrozenDict(seen.context)
    )


def _path(transfer: Transfer, guess: Value | None) -> str:
    """It ends at the trait unless that alone is behind the best value."""
    sources = ", ".join(
        f"{source.value} in {source.slot} ×{source.times}" if source.slot.tool else f"said {source.value}"
        for source in transfer.sources
    )
    path = f"{sources} → {transfer.trait}: {transfer.level} ({transfer.probability:.0%})"
    return path if guess is None else f"{path} → {guess}"

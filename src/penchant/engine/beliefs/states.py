"""From a posterior to a state, and from a state to a strategy. Pure functions."""

from collections.abc import Collection, Sequence
from enum import StrEnum
from typing import Any

from penchant.engine.beliefs.belief import Belief, Evidence, State, changed, entropy
from penchant.engine.beliefs.thresholds import Thresholds
from penchant.models import Beta, Item, Kind, Posterior, Transfer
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
    transfer, transferred = _borrowed(posterior, None if reading.own else best)
    belief = Belief(
        tool=argument.slot.tool,
        argument=argument.path,
        probabilities=FrozenDict(chances),
        unseen=unseen,
        best=best,
        entropy=entropy(chances, unseen, domain.many),
        change_probability=min(max(reading.change.probability, 0.0), 1.0),
        state=State.UNCERTAIN,
        evidence=lambda: tuple(map(_evidence, posterior.evidence)),
        former=reading.change.former if _is_news(argument, posterior, policy) else None,
        population=FrozenDict(reading.population),
        support=FrozenDict(reading.own),
        avoided=reading.avoided,
        staleness=reading.staleness,
        many=domain.many,
        transfer=transfer,
        transferred=transferred,
        depends_on=posterior.depends_on,
        _betas=reading.betas,
        _contrasts=posterior.contrasts,
        _follows=posterior.arguments,
        _chosen_with=lambda: {fact for item in posterior.evidence for fact in item.seen.circumstances.given},
    )
    return assessed(belief, policy)


def _is_news(argument: Argument, posterior: Posterior, policy: Thresholds) -> bool:
    """Is a change of the leading value still worth announcing?"""
    change, domain = posterior.reading.change, argument.domain

    def is_settled(kinds: Sequence[str]) -> bool:
        worths = [policy.confirmations[kind] for kind in kinds]
        # A choice that takes the lead is rarely the first of its kind.
        return bool(worths) and max(worths[0], 2) + sum(worths[1:]) >= policy.settled_after

    if change.former is None or is_settled(change.since) or posterior.unremarked >= policy.announced_fills:
        return False
    if change.undone and not is_settled(change.undone) and change.since[0] in (Kind.CHOICE, Kind.UNREMARKED):
        return False  # The earlier change was a false alarm.
    # Numbers that are seldom repeated take the lead from each other by chance.
    is_scattered = domain.ordered and not domain.is_closed and not domain.many and bool(posterior.evidence)
    return not is_scattered or posterior.reading.own.get(change.former, 0.0) >= policy.min_evidence


def _borrowed(posterior: Posterior, guess: Value | None) -> tuple[str | None, float]:
    """What bears on a belief besides the user's own choices of its values, and its weight in choices."""
    if posterior.transfer is not None:
        return _path(posterior.transfer, guess), sum(source.weight for source in posterior.transfer.sources)
    if posterior.weighed:
        return f"the trade-offs in earlier choices ×{posterior.weighed}", float(posterior.weighed)
    return None, 0.0


def assessed(belief: Belief, policy: Thresholds) -> Belief:
    """The belief with the state that a policy gives it."""
    if belief.former is not None and belief.change_probability >= policy.change_threshold:
        return changed(belief, state=State.REVISED)
    return changed(belief, state=State.ESTABLISHED if firm(belief, policy) else State.UNCERTAIN, former=None)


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

    narrower = changed(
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
    options = _worth_offering(belief, policy) if informed(belief, policy) else ()
    return (Strategy.OFFER if options[1:] else Strategy.CONFIRM if options else Strategy.ASK), options


def _worth_offering(belief: Belief, policy: Thresholds) -> tuple[Any, ...]:
    """The one value that stands out, or the few that hold most of the probability, or none."""
    chances = belief.probabilities
    ranked = sorted((v for v in chances if chances[v] and v not in belief.avoided), key=lambda v: -chances[v])
    if not ranked or belief.many:
        likely = guess(belief, policy) if ranked else None
        return (likely,) if likely else ()
    first, second = [*map(chances.__getitem__, ranked[:2]), 0.0][:2]
    if first >= max(0.4, 2 * second):
        return (ranked[0],)
    few = tuple(value for value in ranked[: policy.max_options] if chances[value] >= first / 5)
    return few if sum(map(chances.__getitem__, few)) >= OFFER_COVERS or not belief.support else ()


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
    return Evidence(
        seen.id, seen.at, seen.value, seen.kind.value, item.weight, item.expected, FrozenDict(seen.context)
    )


def _path(transfer: Transfer, guess: Value | None) -> str:
    """A transfer in words: its sources, the trait, and the ``guess`` if the trait alone is behind one."""
    sources = ", ".join(
        f"{source.value} in {source.slot} ×{source.times}" if source.slot.tool else f"said {source.value}"
        for source in transfer.sources
    )
    path = f"{sources} → {transfer.trait}: {transfer.level} ({transfer.probability:.0%})"
    return path if guess is None else f"{path} → {guess}"

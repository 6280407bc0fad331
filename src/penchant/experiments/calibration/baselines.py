"""What one would try before Penchant: counting, repeating the last value, following the crowd."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from penchant.experiments.calibration.choices import Chances, Choice, chance_of, restricted
from penchant.experiments.calibration.situated import Weights, fit_regressions, in_context, regression
from penchant.tools import Slot

MAX_LISTED = 50  # Of an open domain's values, how many of the commonest the population lists.
_STRENGTHS = np.geomspace(0.05, 200, 60)
_REPEATS = np.linspace(0, 0.99, 100)


class Population(NamedTuple):
    """One slot, over many users."""

    base: Chances  # Each value's share of all choices.
    centre: Chances  # The mean of the Dirichlet prior, in which a user who buys often counts no more.
    strength: float  # Of that prior, in choices.
    repeat: float = 0.5  # The chance of copying the last choice rather than drawing from the base.
    after: Mapping[str, Chances] = {}  # In a closed domain, what followed each value. Overrides ``repeat``.


def flat(choice: Choice) -> Population:
    """Jeffreys' prior: half an imagined choice of each value. An open domain has one of something new."""
    if choice.many:
        base, strength = dict.fromkeys(choice.options, 0.5), 1.0
    elif choice.closed and choice.options:
        base, strength = dict.fromkeys(choice.options, 1 / len(choice.options)), len(choice.options) / 2
    else:
        base, strength = {}, 1.0
    return Population(base, base, strength)


def counting(choice: Choice, usual: Population) -> Chances:
    return _pulled(choice, usual.centre, choice.counts, usual.strength / (choice.times + usual.strength))


def last_value(choice: Choice, usual: Population) -> Chances:
    if (following := usual.after.get(min(choice.last, default=""))) is not None:
        return _pulled(choice, following, {}, 1.0)
    copies = dict.fromkeys(sorted(choice.last), choice.times)
    return _pulled(choice, usual.base, copies, 1 - usual.repeat if choice.times else 1.0)


def population(choice: Choice, usual: Population) -> Chances:
    return _pulled(choice, usual.base, {}, 1.0)


class Trained(NamedTuple):
    populations: Mapping[Slot, Population]
    regressions: Mapping[Slot, Weights]


def baselines(fitted: Trained | None) -> dict[str, Callable[[Choice], Chances]]:
    """Each baseline by name. Three of them need a training log."""
    populations, regressions = fitted or Trained({}, {})

    def usual(choice: Choice) -> Population:
        return populations.get(choice.slot) or flat(choice)

    always = {
        "counts, flat prior": lambda choice: counting(choice, flat(choice)),
        "last value": lambda choice: last_value(choice, usual(choice)),
        "counts in context": lambda choice: in_context(choice, counting(choice, usual(choice))),
    }
    trained = {
        "counts, fitted prior": lambda choice: counting(choice, usual(choice)),
        "population only": lambda choice: population(choice, usual(choice)),
        "logistic regression": lambda c: regression(c, counting(c, usual(c)), regressions.get(c.slot)),
    }
    return {**always, **(trained if fitted is not None else {})}


def train_baselines(training: Sequence[Choice]) -> Trained:
    usual = fit_populations(training)
    return Trained(usual, fit_regressions((c, counting(c, usual[c.slot])) for c in training))


def fit_populations(training: Iterable[Choice]) -> dict[Slot, Population]:
    """Each slot's base, with the strength and the repeat chance that best predict the training choices."""
    by_slot: dict[Slot, list[Choice]] = defaultdict(list)
    for choice in training:
        by_slot[choice.slot].append(choice)
    return {slot: _fitted(made) for slot, made in by_slot.items()}


def _fitted(made: Sequence[Choice]) -> Population:
    base = _base(made)
    if made[0].closed and not made[0].many and base:
        return Population(base, *_dirichlet(made, list(base)), after=_transitions(made, list(base)))
    events = [
        (
            choice.times,
            chance_of(event, choice.counts, choice.times),
            chance_of(event, dict.fromkeys(choice.last, 1)),
            max(chance_of(event, base), 1e-6),
        )
        for choice in made
        if choice.times
        for event in choice.events()
    ]
    if not events:
        return flat(made[0])._replace(base=base, centre=base)
    times, count, copied, usual = np.array(events).T[..., None]
    strength = _STRENGTHS[np.log((count + _STRENGTHS * usual) / (times + _STRENGTHS)).sum(0).argmax()]
    repeat = _REPEATS[np.log(_REPEATS * copied + (1 - _REPEATS) * usual).sum(0).argmax()]
    return Population(base, base, float(strength), float(repeat))


def _dirichlet(made: Sequence[Choice], values: Sequence[str]) -> tuple[Chances, float]:
    """The mean and strength that maximise the likelihood, by Minka's fixed point."""
    places = {value: place for place, value in enumerate(values)}
    picks = ((choice, min(choice.chosen)) for choice in made)
    rows = [(places[v], choice.counts.get(v, 0), choice.times) for choice, v in picks if v in places]
    chosen, count, times = np.array(rows, int).reshape(-1, 3).T
    alpha = np.ones(len(values))
    for _ in range(200):  # A weak Gamma prior keeps a value that nobody chose possible.
        drawn = np.bincount(chosen, alpha[chosen] / (count + alpha[chosen]), len(values))
        alpha = (drawn + 0.5) / (np.sum(1 / (times + alpha.sum())) + 0.01)
    return dict(zip(values, (alpha / alpha.sum()).tolist(), strict=True)), float(alpha.sum())


def _transitions(made: Sequence[Choice], values: Sequence[str]) -> dict[str, Chances]:
    following: dict[str, Counter[str]] = defaultdict(Counter)
    for choice in made:
        if choice.times:
            following[min(choice.last)].update(choice.chosen)
    return {
        last: {value: (counts[value] + 1 / len(values)) / (counts.total() + 1) for value in values}
        for last, counts in following.items()
    }


def _base(made: Sequence[Choice]) -> Chances:
    counts = Counter(value for choice in made for value in sorted(choice.chosen))
    if made[0].closed:
        listed = list(dict.fromkeys(option for choice in made for option in choice.options))
    else:
        listed = [value for value, count in counts.most_common(MAX_LISTED) if count > 1]
    outcomes = 2 if made[0].many else len(listed) + (not made[0].closed)
    return {value: (counts[value] + 1) / (len(made) + outcomes) for value in listed}


def _with_new_options(choice: Choice, base: Chances) -> Chances:
    """The base with a chance for each option that it does not list. They share that of something new."""
    new = [option for option in choice.options if option not in base]
    rest = len(new) / (len(choice.options) + 1) if choice.many else max(1 - sum(base.values()), 1e-6)
    return {**base, **{option: rest / len(new) for option in new}}


def _pulled(choice: Choice, base: Chances, counts: Mapping[str, int], pull: float) -> Chances:
    """The shares in ``counts``, pulled toward the base, and kept to the values that were allowed."""
    if choice.is_offer:
        base = _with_new_options(choice, base)
    chances = {
        value: pull * base.get(value, 0.0) + (1 - pull) * counts.get(value, 0) / max(choice.times, 1)
        for value in (*choice.options, *base, *counts)
    }
    if choice.allowed is None or choice.many:
        return chances
    if choice.is_offer:
        total = sum(chances[option] for option in choice.options)
        return {option: chances[option] / total for option in choice.options}
    return restricted(chances, choice.allowed)

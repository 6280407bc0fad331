"""A habit's reading, carried over to a forecast in particular circumstances."""

from functools import partial
from typing import Any

import numpy as np

from penchant.models import deviations
from penchant.models.choice import Experience, Forecast, Response, Stated
from penchant.models.deviations import Deviation
from penchant.models.filter import Array
from penchant.models.hypotheses import MILD, SHIFTING, STEADY
from penchant.models.observations import Kind
from penchant.models.reading import Beta, Change, Predictive
from penchant.tools import Domain, Value

MILD_OUTWEIGHS = 16  # The urn's size from which a mild dependence decides: twice its default α.


def situated(habit: Predictive, known: Experience, response: Response, found: Forecast) -> Predictive:
    """The forecast's probabilities. The account of the evidence is that of whatever mostly decides."""
    chances = _by_value(found, found.chances)
    unseen = chances.pop(None, 0.0)
    usual = {value: habit.population.get(value, habit.unseen / len(found.values)) for value in chances}
    if not response.domain.many and found.values[0] is not None:  # Only these can be had.
        usual = {value: chance * (chances[value] > 0) for value, chance in usual.items()}
        total = sum(usual.values())
        usual = {value: chance / total for value, chance in usual.items()}
    reading = habit._replace(
        probabilities=chances,
        unseen=unseen,
        population=usual,
        own={value: weight for value, weight in habit.own.items() if value in chances},
        change=_unexplained_change(habit, chances, found.deviation, response.domain),
        betas=partial(_betas, habit, response, found),
    )
    if found.deviation is not None and _decisive(found.deviation).sum() > 0.5:
        reading = _from_similar_choices(reading, known, found, found.deviation)
    for stated in found.stated:
        reading = _from_statement(reading, response, stated)
    return reading


def _by_value(found: Forecast, table: Array) -> dict[Any, float]:
    """A table of shape [E, K] as one number for each value, or for including each element."""
    return dict(zip(found.values, (table[:, 1] if found.base.is_array else table[0]).tolist(), strict=True))


def _decisive(deviation: Deviation) -> Array:
    """[H]: the chance that each hypothesis holds, and outweighs the habit in these circumstances."""
    return deviation.weights.sum(1) - deviation.weights[:, MILD] * (deviation.sizes[:, MILD] < MILD_OUTWEIGHS)


def _unexplained_change(
    habit: Predictive, chances: dict[Value, float], deviation: Deviation | None, domain: Domain
) -> Change:
    """The habit's change, as far as circumstances do not explain it. It is news only if it shows here."""
    explained = 0.0 if deviation is None else float(deviation.weights[:, STEADY].sum())
    leaders = (max(table, key=table.__getitem__, default=None) for table in (habit.probabilities, chances))
    shows = domain.many or len(set(leaders)) == 1
    return habit.change._replace(
        probability=(1 - explained) * habit.change.probability, former=habit.change.former if shows else None
    )


def _from_similar_choices(
    reading: Predictive, known: Experience, found: Forecast, deviation: Deviation
) -> Predictive:
    """The reading with its own evidence and its change taken from the choices in like circumstances."""
    weights = _decisive(deviation)
    similar = weights @ deviation.similar / weights.sum()  # [N]
    chosen = deviations.indicators(known.past, found.base)  # [N, E, K]
    own = _by_value(found, np.tensordot(similar * known.past.worth, chosen, 1))
    reading = reading._replace(
        own={v: weight for v, weight in own.items() if v is not None and weight > 0.01}
    )
    if found.base.is_array:
        return reading._replace(change=Change())
    # The user's last similar choices, back to the last that was another value, have made this one lead.
    # It takes about three to do so.
    best, alike = int(found.chances[0].argmax()), similar > 0.5
    choices, worth = chosen[alike, 0], known.past.worth[alike]
    run = int(choices[::-1, best].cumprod().sum())
    earlier = choices[: len(choices) - run].sum(0)
    if not run or earlier.max() < 2 or earlier.argmax() == best:
        return reading._replace(change=Change())
    since = tuple(Kind.CORRECTION if weight > 2 else Kind.CHOICE for weight in worth[-max(run - 2, 1) :])
    shifting = deviation.weights[:, SHIFTING].sum()
    return reading._replace(change=Change(float(shifting), found.values[int(earlier.argmax())], since))


def _from_statement(reading: Predictive, response: Response, stated: Stated) -> Predictive:
    """The reading with a conditional statement among its own evidence, or a dislike among its avoided."""
    condition = stated.condition
    value = next(
        v for v in reading.probabilities if response.domain.key(v) == response.domain.key(condition.value)
    )
    others = tuple(other for other in reading.avoided if other != value)
    if condition.is_dislike:
        return reading._replace(avoided=(*others, value)) if condition.holds > 0.55 else reading
    own = {
        **reading.own,
        value: reading.own.get(value, 0.0) + response.quality.worth(Kind.STATEMENT, condition.holds),
    }
    if condition.holds < 0.5:
        return reading._replace(own=own)
    since = (Kind.STATEMENT, *[Kind.CHOICE] * min(condition.choices, 32))
    change = Change() if condition.former is None else Change(condition.holds, condition.former, since)
    return reading._replace(own=own, avoided=others, change=change)


def _betas(habit: Predictive, response: Response, found: Forecast, value: Value) -> list[Beta]:
    """The habit's Betas around the base, one for each hypothesis, and one for each statement."""
    cell = found.cell(response.domain, value)
    if cell is None or not 0 < found.chances[cell] < 1:
        return []
    betas = _around_base(habit, found, value, cell)
    if found.deviation is not None:
        weights = found.deviation.weights
        means, sizes = found.deviation.chances[..., *cell], found.deviation.sizes
        betas = [((1 - weights.sum()) * w, a, b) for w, a, b in betas]
        betas += [
            _beta(*parts) for parts in zip(*(x[weights > 1e-3] for x in (weights, means, sizes)), strict=True)
        ]
    for _, condition, if_holds, _ in found.stated:
        betas = [((1 - condition.holds) * w, a, b) for w, a, b in betas]
        betas.append(_beta(condition.holds, if_holds[cell], response.quality.weights[Kind.STATEMENT] + 1))
    return [(float(w), a, b) for w, a, b in betas if w > 1e-4]


def _around_base(habit: Predictive, found: Forecast, value: Value, cell: tuple[int, int]) -> list[Beta]:
    """The habit's Betas, shifted in log-odds by effects and tastes, and widened by doubt about tastes."""
    mean = found.base.chances[cell]
    spread = (
        0.0
        if found.weighing is None
        else found.weighing.draws[:, cell[1]].var() / (mean * (1 - mean) + 1e-300)
    )
    betas = habit.betas(value)
    if not betas:
        return [_beta(1.0, mean, 1 / max(spread, 1e-3) - 1)]
    was = habit.probabilities[value]
    ratio = mean * (1 - was) / (was * (1 - mean) + 1e-300)
    return [_beta(w, a * ratio / (a * ratio + b), 1 / (1 / (a + b + 1) + spread) - 1) for w, a, b in betas]


def _beta(weight: float, mean: float, size: float) -> Beta:
    mean, size = float(np.clip(mean, 1e-9, 1 - 1e-9)), max(float(size), 1e-3)
    return float(weight), mean * size, (1 - mean) * size

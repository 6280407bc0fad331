"""One choice in its circumstances.

    utility(x) = λ · log p_habit(x) + the population's effects + tastes · attributes + this user's deviation

among the values on offer, and then whatever the user has stated for these circumstances. ``forecast`` adds
those terms one by one, and ``learn`` updates each on what was chosen.

Shapes: K values, and E elements of an array, each with K = 2. A single choice has E = 1.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from penchant.models import conditions, deviations, recollection, tastes
from penchant.models.circumstances import Circumstances, Features, Offer
from penchant.models.conditions import Condition
from penchant.models.deviations import Base, Deviation
from penchant.models.effects import Effects, expanded
from penchant.models.filter import Array
from penchant.models.habits import Habit
from penchant.models.hypotheses import Sensitivity
from penchant.models.observations import SAID, Kind, Observation
from penchant.models.quality import Quality
from penchant.models.recollection import Recollection, code
from penchant.models.tastes import TastePrior, Tastes
from penchant.tools import Domain


class Response(NamedTuple):
    """How the population responds to the circumstances of one slot's choices."""

    domain: Domain
    quality: Quality
    sensitivity: Sensitivity
    tastes: TastePrior
    effects: Effects | None
    is_followed: bool  # Circumstances are followed for preferences, and not for ids or dates.
    listed: Array = None  # The codes of the values, if the choice is one of a list.


class Experience(NamedTuple):
    """What has been learned of one user's response."""

    past: Recollection = Recollection()
    tastes: Tastes = Tastes()
    conditions: tuple[Condition, ...] = ()


class Weighing(NamedTuple):
    """Tastes at work on one offer."""

    tastes: Tastes
    attributes: Array  # [K, D]
    before: Array  # [K]  the chances without them
    draws: Array  # [S, K]  the chances under each draw of θ


class Stated(NamedTuple):
    """A statement whose condition is met, with the prediction if it holds and if it does not."""

    place: int
    condition: Condition
    if_holds: Array
    otherwise: Array


class Forecast(NamedTuple):
    """The prediction of one choice, with each stage that led to it."""

    values: tuple[Any, ...]
    chances: Array  # [E, K]
    base: Base
    weighing: Weighing | None
    deviation: Deviation | None
    stated: tuple[Stated, ...]

    def cell(self, domain: Domain, value: Any) -> tuple[int, int] | None:
        """Where a value's chance is, if it is listed."""
        [places] = np.nonzero(self.base.codes == code(domain.key(value)))
        if not len(places):
            return None
        return (int(places[0]), 1) if domain.many else (0, int(places[0]))


def forecast(
    known: Experience, response: Response, habit: Habit, circumstances: Circumstances, features: Features
) -> Forecast:
    domain, offer = response.domain, circumstances.offer
    values, base = population_base(response, habit, offer, features)
    weighing = None if offer is None or domain.many else _weighing(known.tastes, response, offer, base)
    if weighing is not None:
        weighed = weighing.draws.mean(0)
        usual = _normalised(base.usual * weighed / (weighing.before + 1e-300))
        base = base._replace(chances=weighed[None], usual=usual)
    deviation = deviations.predict(known.past, response.sensitivity, features, base)
    found = Forecast(
        values, deviation.mean(base.chances) if deviation else base.chances, base, weighing, deviation, ()
    )
    for place, condition in enumerate(known.conditions):
        if condition.applies(circumstances):
            found = _under(found, response, place, condition)
    return found


def learn(
    known: Experience, response: Response, found: Forecast, seen: Observation, features: Features
) -> Experience:
    """The experience after a choice that was ``found`` so likely."""
    chance, quality = _chance(found, response.domain, seen, seen.reliability), response.quality
    past, floor = known.past, quality.hazard_floor(seen)
    if found.deviation is not None:
        by_hypothesis, by_base = chance(found.deviation.chances), float(chance(found.base.chances))
        past = deviations.update(past, response.sensitivity, found.deviation, by_hypothesis, by_base)
        past = deviations.shifted(past, response.sensitivity, max(floor, response.sensitivity.switch))
    base, weight = found.base, quality.weight(seen)
    tilt = None if base.untilted is None else base.chances[0] / base.untilted + 1e-12
    if features:
        chosen, manners = _chosen(response.domain, seen), len(response.sensitivity.manners)
        past = recollection.remember(past, manners, features, chosen, weight, tilt)

    stated = list(known.conditions)
    for place, condition, if_holds, otherwise in found.stated:
        hazard = max(floor, conditions.HAZARD)
        stated[place] = conditions.tested(condition, chance(if_holds), chance(otherwise), hazard)
    live = tuple(condition for condition in stated if condition.holds > conditions.DEAD)
    return Experience(past, _tastes_after(known, response, found, seen, min(weight, 1.0)), live)


def told(known: Experience, response: Response, seen: Observation) -> Experience:
    """The experience after a statement or a dislike."""
    is_dislike, domain = seen.kind is Kind.DISLIKE, response.domain
    if seen.context:
        new = Condition(seen.context, seen.value, is_dislike, seen.reliability, seen.day)
        return known._replace(conditions=conditions.stated(known.conditions, new, domain.many))
    if not is_dislike:
        return known._replace(past=deviations.overruled(known.past, seen.reliability))
    known = known._replace(conditions=conditions.disowned(known.conditions, seen.value, seen.reliability))
    if seen.reliability < 0.5:
        return known
    return known._replace(past=recollection.disowned(known.past, code(domain.key(seen.value))))


def chance_of(found: Forecast, domain: Domain, seen: Observation) -> float:
    """The chance that a forecast gave an observation."""
    if seen.kind not in SAID:
        return float(_chance(found, domain, seen, 1.0)(found.chances))
    cell = found.cell(domain, seen.value)
    chance = 0.0 if cell is None else float(found.chances[cell])
    return 1 - chance if seen.kind is Kind.DISLIKE else chance


def _chance(found: Forecast, domain: Domain, seen: Observation, trust: float) -> Callable[[Array], Array]:
    """The likelihood of one choice, as a function of predictions of shape [..., E, K].

    The choice was among what was allowed, and is noise unless it is to be trusted.
    """
    is_limited, own = seen.allowed is not None and domain.is_closed, _chosen(domain, seen)
    if not domain.many and not is_limited:
        k = int((found.base.codes == own[0]).argmax())  # The first stands for all that are not listed.
        noise = (1 - trust) / len(found.values)
        return lambda chances: np.maximum(trust * chances[..., 0, k] + noise, 1e-100)
    chosen = _among(found.base.codes, np.array(own))
    allowed = chosen | (_among(found.base.codes, codes(domain, seen.allowed or ())) if is_limited else True)
    if domain.many:
        chosen = np.stack([~chosen | ~allowed, chosen | ~allowed], -1)
        allowed = np.ones_like(chosen)
    noise = (1 - trust) * chosen.sum(-1) / allowed.sum(-1)

    def of(chances: Array) -> Array:
        each = (chances * chosen).sum(-1) / ((chances * allowed).sum(-1) + 1e-300)
        return np.maximum((trust * each + noise).prod(-1), 1e-100)

    return of


def _chosen(domain: Domain, seen: Observation) -> list[float]:
    return [code(domain.key(value)) for value in (seen.value if domain.many else [seen.value])]


def population_base(
    response: Response, habit: Habit, offer: Offer | None, features: Features
) -> tuple[tuple[Any, ...], Base]:
    """The habit under the population's effects, among the values on offer."""
    domain, values, chances, usual = response.domain, habit.values, habit.chances, habit.usual
    untilted = chances[0]
    if response.effects is not None:
        shift, power = response.effects.shift(expanded(features, offer))
        odds = np.exp(_aligned(domain, shift, response.effects.values, values).clip(-50, 50))
        untilted = _normalised(chances[0] ** power * usual[0] ** (1 - power))
        chances, usual = _normalised(odds * untilted)[None], _normalised(odds * usual)
    if offer is not None:
        values, chances, usual = _on_offer(domain, offer, values, chances, usual)
    is_tilted = (offer or response.effects) and domain.is_closed and not domain.many
    listed = codes(domain, values) if response.listed is None else response.listed
    return values, Base(listed, chances, usual, untilted if is_tilted else None, domain.many)


def _aligned(domain: Domain, shift: Array, fitted: Sequence[Any], values: Sequence[Any]) -> Array:
    """The fitted values' log-odds in the order of ``values``. Any other counts as unlisted, or as average."""
    if tuple(fitted) == tuple(values):
        return shift
    by_key = {None if value is None else domain.key(value): x for value, x in zip(fitted, shift, strict=True)}
    other = by_key.get(None, shift.mean())
    return np.array([other if value is None else by_key.get(domain.key(value), other) for value in values])


def _on_offer(domain: Domain, offer: Offer, values: tuple[Any, ...], *tables: Array) -> tuple[Any, ...]:
    """The values and each table of chances, if only the offer can be had."""
    listed, offered = codes(domain, values), [value for value, _ in offer]
    match = listed[:, None] == codes(domain, offered)  # [K, options]
    if domain.many:
        included = (table[:, 1] * match.any(1) for table in tables)
        return values, *(np.stack([1 - chance, chance], -1) for chance in included)
    if domain.is_closed:
        return values, *(_normalised(table * match.any(1)) for table in tables)
    is_new = ~match.any(0)
    spread = match.astype(float)
    spread[0] = is_new / max(is_new.sum(), 1)  # They share the chance of something unlisted.
    return tuple(offered), *(_normalised(table @ spread) for table in tables)


def _weighing(known: Tastes, response: Response, offer: Offer, base: Base) -> Weighing | None:
    is_described = any(about for _, about in offer)
    if is_described and any(name.startswith(tastes.BRAND) for name in response.tastes.names):
        offer = tastes.branded(offer)
    known, attributes = tastes.facing(known, offer)
    if not attributes.any():
        return None
    offered = codes(response.domain, [value for value, _ in offer])
    attributes = (base.codes[:, None] == offered) @ attributes
    draws = tastes.predict(tastes.sample(known, response.tastes), attributes, base.chances[0])
    return Weighing(known, attributes, base.chances[0], draws * (base.chances[0] > 0))


def _tastes_after(
    known: Experience, response: Response, found: Forecast, seen: Observation, weight: float
) -> Tastes:
    weighing = found.weighing
    cell = found.cell(response.domain, seen.value) if weighing else None
    if weighing is None or cell is None:
        return known.tastes
    others = weighing.before * found.chances[0] / (found.base.chances[0] + 1e-300)  # All but the tastes.
    if seen.allowed is not None:
        others *= _among(found.base.codes, codes(response.domain, [seen.value, *seen.allowed]))
    return tastes.update(weighing.tastes, response.tastes, weighing.attributes, others, cell[1], weight)


def _under(found: Forecast, response: Response, place: int, condition: Condition) -> Forecast:
    """The forecast mixed with what a statement predicts, by the chance that the statement still holds."""
    cell = found.cell(response.domain, condition.value)
    if cell is None or not found.base.chances[cell]:  # It is not on offer.
        return found
    weight, aversion = response.quality.weights[Kind.STATEMENT], response.quality.aversion
    if_holds = conditions.if_it_holds(found.chances, cell, condition.is_dislike, weight, aversion)
    return found._replace(
        chances=condition.holds * if_holds + (1 - condition.holds) * found.chances,
        stated=(*found.stated, Stated(place, condition, if_holds, found.chances)),
    )


def codes(domain: Domain, values: Sequence[Any]) -> Array:
    """Values as numbers that can be compared in bulk."""
    return np.array([-1.0 if value is None else code(domain.key(value)) for value in values])


def _among(some: Array, others: Array) -> Array:
    """``np.isin``, which is ten times slower on a handful of values."""
    return (some[:, None] == others).any(1)


def _normalised(odds: Array) -> Array:
    return odds / (odds.sum(-1, keepdims=True) + 1e-300)

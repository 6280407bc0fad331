"""The posterior of one slot in particular circumstances, and what lies behind it."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from penchant.models import choice, contrasts, reading, slots
from penchant.models.choice import Forecast, Response
from penchant.models.circumstances import Circumstances, Feature, Features, FeatureSource, Scale
from penchant.models.contrasts import Effect, TradeOff
from penchant.models.filter import Array
from penchant.models.reading import Predictive
from penchant.models.situated import situated
from penchant.models.slots import Item, SlotState
from penchant.models.track import Setting
from penchant.models.traits import SCALE, Source, TraitState
from penchant.tools import Slot, Value
from penchant.vocabulary import Trait


class Transfer(NamedTuple):
    """How other slots bear on this one."""

    trait: str
    level: Value
    probability: float
    sources: tuple[Source, ...]


class Posterior(NamedTuple):
    reading: Predictive
    evidence: tuple[Item, ...]
    transfer: Transfer | None
    relevance: dict[Feature, float]  # The chance that each feature matters to this user.
    arguments: frozenset[str]  # Those of the call that may move it.
    unremarked: int  # Fills that have passed since the user last chose.
    weighed: int  # Earlier choices whose trade-offs bear on this offer.
    contrasts: Callable[[], tuple[tuple[Effect, ...], tuple[TradeOff, ...]]]  # Costly, so on demand.

    @property
    def depends_on(self) -> str | None:
        """The key of the context that matters, if one most probably does."""
        keys = by_context_key(self.relevance)
        return max((key for key in keys if keys[key] > 0.5), key=keys.__getitem__, default=None)


def posterior(
    known: SlotState, setting: Setting, response: Response, slot: Slot, now: Circumstances
) -> Posterior:
    habit, present = slots.habit_of(known, setting, now), now.features() if response.is_followed else {}
    of_habit = reading.read(habit, setting)
    found = choice.forecast(known.experience, response, habit, now, present)
    relevance, fitted = _relevance(known, found), _fitted_features(response)

    def read(forecast: Forecast) -> Predictive:
        is_plain = not (forecast.deviation or forecast.stated or response.effects or now.offer)
        return of_habit if is_plain else situated(of_habit, known.experience, response, forecast)

    def read_with(features: Features) -> Predictive:
        return read(choice.forecast(known.experience._replace(conditions=()), response, habit, now, features))

    @cache
    def explained() -> tuple[tuple[Effect, ...], tuple[TradeOff, ...]]:
        relevant = dict.fromkeys([*(f for f, chance in relevance.items() if chance > 0.5), *fitted])
        past = [item.seen.circumstances.features() for item in known.evidence]
        tastes = found.weighing.tastes if found.weighing else known.experience.tastes
        effects = contrasts.effects(relevant, present, past, read_with)
        return tuple(effects), tuple(contrasts.trade_offs(tastes, response.tastes))

    moving = (*fitted, *(feature for feature, chance in relevance.items() if chance > 0.1))
    stated = (key for condition in known.experience.conditions for key, _ in condition.when)
    return Posterior(
        _latest_first(read(found), known) if response.domain.many else read(found),
        known.evidence,
        _transfer(setting, slot),
        relevance,
        frozenset(
            [*stated, *(feature.key for feature in moving if feature.origin is FeatureSource.ARGUMENT)]
        ),
        len(known.fills.waiting),
        found.weighing.tastes.choices if found.weighing else 0,
        explained,
    )


def by_context_key(relevance: dict[Feature, float]) -> dict[str, float]:
    found: dict[str, float] = {}
    for feature, chance in relevance.items():
        if feature.origin is FeatureSource.CONTEXT:
            found[feature.key] = min(found.get(feature.key, 0.0) + chance, 1.0)
    return found


def levels(trait: Trait, state: TraitState, style: Array) -> dict[Value, float]:
    """A trait's posterior over the two ends of its scale and "neutral", or over its values."""
    chances = style @ state.posterior
    if trait.kind == "value":
        return {level: float(p) for level, p in zip(state.levels, chances, strict=True) if level is not None}
    sides = {trait.low: SCALE < 0, "neutral": SCALE == 0, trait.high: SCALE > 0}
    return {label: float(chances[side].sum()) for label, side in sides.items()}


def _relevance(known: SlotState, found: Forecast) -> dict[Feature, float]:
    """A feature matters if the choices show it, or if the user has said so."""
    chances = (
        {} if found.deviation is None else found.deviation.hypotheses.relevance(found.deviation.posterior)
    )
    for condition in known.experience.conditions:
        for key, _ in condition.when:
            feature = Feature(FeatureSource.CONTEXT, key, Scale.LABEL)
            chances[feature] = 1 - (1 - chances.get(feature, 0.0)) * (1 - condition.holds)
    return chances


def _fitted_features(response: Response) -> list[Feature]:
    terms = response.effects.terms if response.effects else ()
    return [term.bases[0].feature for term in terms if len(term.bases) == 1]


def _latest_first(found: Predictive, known: SlotState) -> Predictive:
    """Of an array's equally likely elements, the one named last comes first."""
    said = {item.seen.value: n for n, item in enumerate(known.evidence)}
    order = sorted(found.probabilities, key=lambda element: -said.get(element, -1))
    return found._replace(probabilities={element: found.probabilities[element] for element in order})


def _transfer(setting: Setting, slot: Slot) -> Transfer | None:
    link = setting.bases.link
    sources = tuple(source for source in setting.trait.sources if source.slot != slot)
    if link is None or not sources or not (chances := levels(link.trait, setting.trait, setting.style)):
        return None
    level = max(chances, key=chances.__getitem__)
    return Transfer(link.trait.name, level, chances[level], sources)

"""Predict, score, then learn: one user's log through Penchant, its ablations and the baselines."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, NamedTuple

from penchant.engine import Belief, Policy, build_model, forecasts, is_forecast, states
from penchant.evidence import Record
from penchant.experiments.calibration.baselines import Trained, baselines
from penchant.experiments.calibration.choices import Chances, Choice, choices
from penchant.experiments.calibration.frame import choice_row, prediction_row
from penchant.experiments.calibration.scores import tally
from penchant.models import Model, Observation, Prior
from penchant.reasons import observed_in_order
from penchant.tools import Catalogue, Slot

PENCHANT = "Penchant"


class Variant(NamedTuple):
    prior: Prior
    transfer: bool = True
    attributes: bool = True  # Does it see what each option is like, or only that it is on offer?

    def shown(self, history: Sequence[Observation]) -> Sequence[Observation]:
        return history if self.attributes else list(map(_undescribed, history))


def _undescribed(seen: Observation) -> Observation:
    return seen._replace(offer=seen.offer and tuple((value, ()) for value, _ in seen.offer))


def ablated(prior: Prior, alone: Prior) -> dict[str, Variant]:
    """The model without each of its parts. ``alone`` is the prior for an engine without transfer."""
    steady = tuple(style._replace(hazard=0.0, hazard_per_day=0.0) for style in prior.styles)
    unchanging = replace(
        prior,
        styles=steady,
        trait_hazard=0.0,
        hazard_floors=dict.fromkeys(prior.hazard_floors, 0.0),
        manners=tuple(manner._replace(fading=0.0) for manner in prior.manners),
        switch=0.0,
    )
    blind = {slot: own._replace(effects=None, relevance={}) for slot, own in prior.slots.items()}
    regardless = replace(prior, slots=blind, odds=dict.fromkeys(prior.odds, 0.0))
    return {
        "no context": Variant(regardless, attributes=False),
        "no transfer": Variant(replace(alone, links=()), transfer=False),
        "no change detection": Variant(unchanging),
        "no prior": Variant(Prior()),
    }


def scored(made: Sequence[Choice], found: Mapping[str, Sequence[Chances]]) -> dict[str, Any]:
    """Each predictor's sums, and its rows for the data frame."""
    return {
        "tallies": {name: tally(zip(made, own, strict=True)) for name, own in found.items()},
        "predictions": {name: list(map(prediction_row, made, own)) for name, own in found.items()},
    }


@dataclass(frozen=True)
class Replay:
    """A function of one user's records. It can be pickled, and builds its models where it lands."""

    catalogue: Catalogue
    policy: Policy
    variants: Mapping[str, Variant]
    trained: Trained | None = None
    given: bool = False  # Is each belief conditioned on the call's other arguments?

    def __call__(self, user: str, records: Sequence[Record]) -> dict[str, Any]:
        history = observed_in_order(self.catalogue, records)
        made = self.choices_in(history)
        shown = {model: self.variants[name].shown(history) for name, model in self._models.items()}
        by_model = {
            model: [belief for _, belief in forecasts(model, self.policy, own, self.given)]
            for model, own in shown.items()
        }
        beliefs = {
            name: list(zip(made, by_model[model], strict=True)) for name, model in self._models.items()
        }
        found = {name: [self._chances(*pair) for pair in pairs] for name, pairs in beliefs.items()}
        found |= {name: list(map(predict, made)) for name, predict in baselines(self.trained).items()}
        fills = list(self._fills(beliefs[PENCHANT]))
        return {"choices": list(map(choice_row, made)), "fills": fills, **scored(made, found)}

    def choices_in(self, history: Iterable[Observation]) -> list[Choice]:
        own = (seen for seen in history if is_forecast(seen, self.is_preference))
        return list(choices(self.catalogue, own, self.given))

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @cached_property
    def is_preference(self) -> Callable[[Slot], bool]:
        """Every predictor is scored on the slots that the whole model takes for preferences."""
        return self._model(self.variants[PENCHANT]).is_preference

    @cached_property
    def _models(self) -> dict[str, Model]:
        models: dict[str, Model] = {}
        for name, variant in self.variants.items():
            same = next((models[other] for other in models if self.variants[other] == variant), None)
            graph = self._model(variant).graph
            models[name] = same or Model(self.catalogue, graph, variant.prior, self.is_preference)
        return models

    def _model(self, variant: Variant) -> Model:
        return build_model(
            self.catalogue, variant.prior, self.policy.treats_as_preference, (), variant.transfer
        )

    def _chances(self, choice: Choice, belief: Belief) -> Chances:
        key = self.catalogue.argument(choice.slot).domain.key
        unlisted = dict.fromkeys(choice.options, belief.unseen) if choice.many else {}
        return unlisted | {key(value): chance for value, chance in belief.probabilities.items()}

    def _fills(self, beliefs: Iterable[tuple[Choice, Belief]]) -> Iterator[tuple[str, bool]]:
        """What the policy does about each preference, and whether it names the value that was chosen."""
        for choice, belief in beliefs:
            if not self.is_preference(choice.slot):  # An id is ranked, but never filled.
                continue
            strategy, options = states.strategy(belief, self.policy)
            key = self.catalogue.argument(choice.slot).domain.key
            named = (frozenset(map(key, option if choice.many else [option])) for option in options)
            yield strategy.value, choice.chosen in named

"""The model of one user: a style, traits and slots, as an immutable state and a pure update."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, reduce
from typing import Any, NamedTuple

import numpy as np

from penchant.models import choice, conditions, fills, filter, recollection, slots, tastes, track, traits
from penchant.models.bases import Bases
from penchant.models.choice import Response
from penchant.models.circumstances import Circumstances, Feature, FeatureSource, Scale
from penchant.models.filter import Array
from penchant.models.hypotheses import Sensitivity
from penchant.models.observations import Kind, Observation
from penchant.models.posterior import Posterior, by_context_key, levels, posterior
from penchant.models.prior import Prior, SlotPrior
from penchant.models.protocol import Dependence, TraitPosterior
from penchant.models.quality import Quality
from penchant.models.samples import Samples
from penchant.models.sampling import Sampler
from penchant.models.slots import Item, SlotState
from penchant.models.tastes import TastePrior
from penchant.models.track import Dynamics, Setting
from penchant.models.traits import Conjecture, TraitState
from penchant.tools import Catalogue, Slot, Value
from penchant.vocabulary import Link, Origin, PreferenceGraph

OPEN_CONCENTRATION = 1.5  # With no list to choose from, something new is likelier.
ORDERED_MEMORY = 0.5  # On a scale, a user who strays mostly lands near their usual value.


class UserState(NamedTuple):
    style: Array  # [S]  p(style | history)
    traits: Mapping[str, TraitState]
    slots: Mapping[Slot, SlotState]


STATE_TYPES = (  # The named tuples and enums that a state is made of, for snapshots.
    *(UserState, filter.State, track.Track, track.Revision, fills.Fills),
    *(SlotState, slots.Item, TraitState, traits.Source),
    *(
        choice.Experience,
        recollection.Recollection,
        recollection.Column,
        Feature,
        tastes.Tastes,
        conditions.Condition,
    ),
    *(Kind, FeatureSource, Scale),
)


class Model:
    """A prior and a graph over a catalogue: everything that all users have in common."""

    def __init__(
        self,
        catalogue: Catalogue,
        graph: PreferenceGraph,
        prior: Prior,
        is_preference: Callable[[Slot], bool],
        transfer: bool = True,
    ) -> None:
        self.catalogue, self.graph, self.prior, self.transfer = catalogue, graph, prior, transfer
        self._is_preference = cache(is_preference)
        share, self._variety, *self._drift = np.array(prior.styles).T
        self.start = UserState(share / share.sum(), {}, {})
        self._no_trait = traits.init(None, len(share))
        self._quality = Quality(prior.weights, prior.hazard_floors, prior.overlooked, prior.aversion)
        self.response = cache(self.response_of)
        self._parts = cache(self._parts_of)

    @property
    def parameters(self) -> Any:
        return replace(self.prior, draws=Samples()).to_dict(), repr(self.graph.links), self.transfer

    def is_preference(self, slot: Slot) -> bool:
        return self._is_preference(slot)

    def with_conjectures(self, links: Iterable[Link]) -> "Model":
        own = (link for link in self.graph.links if not isinstance(link.trait, Conjecture))
        graph = PreferenceGraph(self.catalogue, tuple({link.slot: link for link in (*links, *own)}.values()))
        if graph == self.graph:
            return self
        return Model(self.catalogue, graph, self.prior, self._is_preference, self.transfer)

    def replay(self, state: UserState, history: Iterable[Observation]) -> UserState:
        return reduce(self.update, history, state)

    def update(self, state: UserState, seen: Observation) -> UserState:
        """The state after the next observation in time."""
        if not seen.slot.tool:
            return self._on_trait(state, seen)
        slot = state.slots.get(seen.slot) or slots.init(self.setting(state, seen.slot, seen.day))
        record, counted = fills.screen(slot.fills, seen)
        return reduce(self._learn, counted, _with(state, seen.slot, slot._replace(fills=record)))

    def setting(self, state: UserState, slot: Slot, day: int) -> Setting:
        """The slot's surroundings just before its next choice."""
        bases, dynamics, shared = self._parts(slot)
        trait = self._no_trait
        if bases.link is not None:
            trait = traits.drift(self.trait(state, bases.link.trait.name), self.prior.trait_hazard)
        return Setting(bases, dynamics, self._quality, state.style, trait, day, shared)

    def bears_on(self, state: UserState, slot: Slot) -> bool:
        link, fitted = self.graph.link(slot), self.prior.slots.get(slot)
        if fitted is not None and fitted.effects is not None:
            return True
        by_style = fitted is not None and bool(fitted.leanings) and state.style is not self.start.style
        return slot in state.slots or by_style or (link is not None and link.trait.name in state.traits)

    def posterior(self, state: UserState, slot: Slot, now: Circumstances) -> Posterior:
        setting = self.setting(state, slot, now.day)
        link = setting.bases.link
        if link is not None and isinstance(link.trait, Conjecture) and not setting.trait.sources:
            # It was drawn from the user's choices, so without any of them it says nothing.
            setting = setting._replace(trait=traits.condition(setting.trait, np.array([1.0, 0.0]))[0])
        return posterior(
            state.slots.get(slot) or slots.init(setting), setting, self.response(slot), slot, now
        )

    def sample(self, state: UserState, now: Circumstances, n: int, seed: int | None) -> Iterator[Samples]:
        sampler = Sampler(state.style, self.graph.traits, n, seed)
        yield sampler.style()
        for name, trait in self.graph.traits.items():
            yield sampler.trait(trait, traits.drift(self.trait(state, name), self.prior.trait_hazard))
        for slot in (argument.slot for argument in self.catalogue.arguments()):
            known, response = state.slots.get(slot), self.response(slot)
            yield sampler.tastes(slot, known.experience.tastes if known else tastes.Tastes(), response.tastes)
            if self.is_preference(slot):
                setting = self.setting(state, slot, now.day)
                yield sampler.chances(slot, known or slots.init(setting), setting, response, now)

    def population(self, slot: Slot) -> dict[Value, float]:
        tool = self.catalogue.get(slot.tool)
        argument = None if tool is None else tool.all_arguments.get(slot.argument)
        if argument is None or argument.domain.many or not argument.domain.values:
            return {}
        values, bases = argument.domain.values, self.setting(self.start, slot, 0).bases
        return dict(zip(values, bases.population(values).tolist(), strict=True))

    def evidence(self, state: UserState) -> Mapping[Slot, Sequence[Item]]:
        return {slot: known.evidence for slot, known in state.slots.items()}

    def traits(self, state: UserState) -> dict[str, TraitPosterior]:
        return {
            name: TraitPosterior(
                levels(self.graph.traits[name], trait, state.style), [source.slot for source in trait.sources]
            )
            for name, trait in state.traits.items()
        }

    def dependences(self, state: UserState) -> Iterator[Dependence]:
        for slot, known in state.slots.items():
            contexts = [dict(item.seen.context) for item in known.evidence]
            if any(contexts):
                found = self.posterior(state, slot, Circumstances(known.evidence[-1].seen.day))
                for key, chance in by_context_key(found.relevance).items():
                    values = dict.fromkeys(context[key] for context in contexts if key in context)
                    if chance:
                        yield Dependence(slot, key, chance, list(values))

    def trait(self, state: UserState, name: str) -> TraitState:
        return state.traits.get(name) or traits.init(self.graph.traits[name], len(state.style))

    def _learn(self, state: UserState, seen: Observation) -> UserState:
        setting = self.setting(state, seen.slot, seen.day)
        bases, trait = setting.bases, setting.trait
        if self.prior.trait_hazard and _takes_back(trait, seen, bases):
            trait = traits.drift(trait, self._quality.hazard_floor(seen))
        for value in seen.value if isinstance(seen.value, tuple) else [seen.value]:
            if bases.shares(value) and traits.level_of(trait, bases.meaning(value)) is None:
                trait = traits.split(trait, bases.meaning(value), bases.share_of(value, trait.levels))
        slot, likelihood = slots.update(
            state.slots[seen.slot], setting._replace(trait=trait), self.response(seen.slot), seen
        )
        trait, by_style = traits.condition(trait, likelihood)
        state = _with(state, seen.slot, slot)
        if setting.shared:
            style = state.style * by_style + 1e-12 * by_style.max()  # No style is ruled out for good.
            state = state._replace(style=style / style.sum())
        if bases.link is None:
            return state
        trait = _credited(trait, slot, seen, bases)
        return state._replace(traits={**state.traits, bases.link.trait.name: trait})

    def _on_trait(self, state: UserState, seen: Observation) -> UserState:
        name = seen.slot.argument
        if name not in self.graph.traits or seen.context:
            return state
        affirmed = seen.kind is Kind.STATEMENT
        trait = traits.stated(
            self.trait(state, name), self.graph.traits[name], seen.value, affirmed, seen.reliability
        )
        if affirmed:
            weight = self._quality.worth(seen.kind, seen.reliability)
            trait = traits.credit(trait, traits.Source(seen.slot, seen.value, 1, weight))
        return state._replace(traits={**state.traits, name: trait})

    def response_of(self, slot: Slot) -> Response:
        prior, fitted = self.prior, self.prior.slots.get(slot) or SlotPrior({})
        shares = fitted.manners or [manner.share for manner in prior.manners]
        manners = tuple(
            m._replace(share=share / sum(shares)) for m, share in zip(prior.manners, shares, strict=True)
        )
        domain = self.catalogue.argument(slot).domain
        return Response(
            domain,
            self._quality,
            Sensitivity(manners, prior.odds, prior.pair_odds, prior.switch, fitted.relevance),
            (fitted.tastes or TastePrior())._replace(width=prior.taste_width),
            None if domain.many else fitted.effects,
            self.is_preference(slot),
            choice.codes(domain, domain.values) if domain.values and not domain.many else None,
        )

    def _parts_of(self, slot: Slot) -> tuple[Bases, Dynamics, bool]:
        """The fields of a slot's ``Setting`` that are the same for all users."""
        domain, fitted = self.catalogue.argument(slot).domain, self.prior.slots.get(slot)
        concentration = self._variety * (
            fitted.concentration if fitted else 1.0 if domain.values else OPEN_CONCENTRATION
        )
        memory = memory_of(self.prior.memory, domain.ordered and not domain.many)
        hazard, hazard_per_day, pull, lapse = self._drift
        # Ids are never repeated and most elements are always left out: neither tells of loyalty.
        shared = self.transfer and self.is_preference(slot) and not domain.many
        link = self.graph.link(slot)
        is_guess = link is not None and (link.origin, link.trait.kind) == (Origin.BUILT_IN, "scale")
        # Someone who is not consistent within one tool is no more so across two.
        doubt = (
            self._variety / (self._variety + self.prior.link_strength) if is_guess and not fitted else None
        )
        dynamics = Dynamics(concentration, hazard, hazard_per_day, pull, lapse, memory, self.start.style)
        return Bases(domain, fitted, link, doubt), dynamics, shared


def memory_of(memory: Array, ordered: Array) -> Array:
    """The repertoire's say in a slot's base."""
    return memory + ordered * (1 - memory) * ORDERED_MEMORY


def _credited(trait: TraitState, slot: SlotState, seen: Observation, bases: Bases) -> TraitState:
    """The trait with this slot among its sources, for explaining a transfer."""
    leader = seen.value if bases.domain.many else slot.tracks[None].revision.leader
    if leader is None or seen.kind is Kind.DISLIKE:
        return trait
    weight = max(float(known.own.sum()) for known in slot.tracks.values())
    times = sum(item.seen.value == leader for item in slot.evidence)
    return traits.credit(trait, traits.Source(seen.slot, leader, max(times, 1), weight))


def _takes_back(trait: TraitState, seen: Observation, bases: Bases) -> bool:
    """Does this go against the one slot that the trait is known from? Then they may have changed together."""
    if seen.context or bases.domain.many or [source.slot for source in trait.sources] != [seen.slot]:
        return False
    return bool(seen.value == trait.sources[0].value) == (seen.kind is Kind.DISLIKE)


def _with(state: UserState, slot: Slot, now: SlotState) -> UserState:
    return UserState(state.style, state.traits, {**state.slots, slot: now})

"""What the engine asks of a model of preferences. ``Model`` is the one that it uses."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from penchant.models.circumstances import Circumstances
from penchant.models.observations import Observation
from penchant.models.posterior import Posterior
from penchant.models.prior import Prior
from penchant.models.samples import Samples
from penchant.models.slots import Item
from penchant.tools import Catalogue, Slot, Value
from penchant.vocabulary import Link, PreferenceGraph

UserState = Any  # Immutable, and opaque outside the model. Snapshots store it as named tuples of arrays.


class TraitPosterior(NamedTuple):
    chances: Mapping[Value, float]
    slots: Sequence[Slot]  # That it is known from.


class Dependence(NamedTuple):
    """The chance that a slot's choices follow one key of the context."""

    slot: Slot
    key: str
    probability: float
    values: Sequence[str]  # That the key has had.


class PreferenceModel(Protocol):
    """A pure fold over one user's observations, and the questions that its state answers."""

    catalogue: Catalogue
    graph: PreferenceGraph
    prior: Prior
    start: UserState

    @property
    def parameters(self) -> Any:
        """All that a state depends on besides the observations, as JSON."""

    def is_preference(self, slot: Slot) -> bool: ...

    def with_conjectures(self, links: Iterable[Link]) -> "PreferenceModel":
        """The model with these links to conjectures, and no others.

        A slot keeps any link to another trait. Of several conjectures, it leans on the last.
        """

    def replay(self, state: UserState, history: Iterable[Observation]) -> UserState:
        """The state after further observations, in order of time."""

    def posterior(self, state: UserState, slot: Slot, now: Circumstances) -> Posterior:
        """The distribution of the next choice in a slot."""

    def sample(self, state: UserState, now: Circumstances, n: int, seed: int | None) -> Iterator[Samples]:
        """``n`` joint draws, a variable at a time: style, traits, tastes and each preference's chances."""

    def bears_on(self, state: UserState, slot: Slot) -> bool:
        """Can the state or the circumstances make the slot's posterior differ from the population's?"""

    def population(self, slot: Slot) -> dict[Value, float]:
        """The chances of a slot's listed values. Empty unless the slot exists and takes one of a list."""

    def evidence(self, state: UserState) -> Mapping[Slot, Sequence[Item]]:
        """The latest items of each slot that the user has used."""

    def traits(self, state: UserState) -> dict[str, TraitPosterior]:
        """Each trait that has evidence."""

    def dependences(self, state: UserState) -> Iterator[Dependence]:
        """Each key of the context that one of the user's slots may follow."""

"""What each kind of evidence is worth."""

from collections.abc import Mapping
from typing import NamedTuple

from penchant.models import fills
from penchant.models.observations import Kind, Observation

WEIGHTS = {
    "unremarked": 0.9,
    "acceptance": 0.9,
    "choice": 1.0,
    "statement": 25.0,
    "dislike": 25.0,
    "correction": 35.0,
}
HAZARD_FLOORS = {"statement": 0.5, "dislike": 0.5, "correction": 0.9}


class Quality(NamedTuple):
    """The fields of a ``Prior`` that are about evidence. They are documented there."""

    weights: Mapping[str, float]
    hazard_floors: Mapping[str, float]
    overlooked: float
    aversion: float

    def worth(self, kind: Kind, reliability: float) -> float:
        """The weight of evidence that is real with probability ``reliability``, in choices.

        It moves an empty urn of unit concentration as far as the mixture of "real" and "noise" does.
        """
        weight = self.weights[kind]
        return reliability * weight / (1 + (1 - reliability) * weight)

    def hazard_floor(self, seen: Observation) -> float:
        """The least chance of a change, if this contradicts the habit: people speak up on a change."""
        floor = self.hazard_floors.get(seen.kind, 0.0)
        return seen.reliability * fills.lasting(floor, self.overlooked, seen.tolerated)

    def weight(self, seen: Observation) -> float:
        """An observation's weight. A correction that is only an exception is worth one choice."""
        worth = self.worth(seen.kind, seen.reliability)
        return worth if not seen.tolerated else 1 + (worth - 1) * self.overlooked**seen.tolerated

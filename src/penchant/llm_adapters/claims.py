"""What an extractor says that the user said."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from penchant.llm_adapters.topics import Topic
from penchant.tools import Value

Attitude = Literal["prefer", "avoid", "never", "at_most", "at_least"]
Scope = Literal["standing", "request", "conditional", "once"]

_SURE = 0.995


@dataclass(frozen=True, kw_only=True)
class Claim:
    """One item, with the two pieces of evidence from which a ``Calibration`` makes its reliability.

    ``prior`` is the shortlist's log-odds for it, and ``witness`` the language model's. ``quote`` stands in
    the user's own words in turn ``turn``.
    """

    topic: Topic
    value: Value
    attitude: Attitude
    quote: str
    turn: int
    prior: float
    witness: float
    scope: Scope = "standing"
    own: bool = True
    context: Mapping[str, str] = field(default_factory=dict)

    @property
    def lasting(self) -> bool:
        """Is it the user's own preference, for more than this once?"""
        return self.own and self.scope != "once"


def log_odds(chance: float) -> float:
    """Clipped, since no witness is certain."""
    chance = min(max(chance, 1 - _SURE), _SURE)
    return math.log(chance / (1 - chance))

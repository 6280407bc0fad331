"""Traits, and the links that tie slots to them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal

from penchant.tools import Slot, Value


class Origin(StrEnum):
    """Where a link came from. A later one overrides an earlier one."""

    BUILT_IN = "built_in"
    PROPOSED = "proposed"
    LEARNED = "learned"
    DECLARED = "declared"


@dataclass(frozen=True)
class Trait:
    """A disposition that several slots share.

    A ``scale`` runs from ``low`` to ``high`` (for thrift: "premium" to "thrifty"). A ``value`` trait is
    one value that the slots have in common, such as a party size.
    """

    name: str
    kind: Literal["scale", "value"]
    low: str = "low"
    high: str = "high"


@dataclass(frozen=True)
class Link:
    """A slot's lean on one trait.

    For a scale, ``scores`` places values from -1 (its low end) to 1 (its high end); an unlisted value
    is at 0. A negative ``weight`` turns the scale round, 0 cuts the link, and 1 is a link that is as
    strong as cabin class on thrift.

    For a common value, ``meanings`` translates the slot's values to the trait's, as ``"es"`` to
    ``"spanish"``; an unlisted value stands for itself. ``weight`` is then between 0 and 1.
    """

    slot: Slot
    trait: Trait
    weight: float = 1.0
    origin: Origin = Origin.DECLARED
    scores: Mapping[Value, float] = field(default_factory=dict)
    meanings: Mapping[Value, Value] = field(default_factory=dict)

"""Links as developers write them: ``Edge`` in code, and ``x-penchant`` in a schema."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, fields
from typing import Literal

from penchant.errors import InvalidInput, brief, unknown
from penchant.tools import Argument, Slot, Value
from penchant.vocabulary.built_in import known_traits
from penchant.vocabulary.links import Link, Origin, Trait, spread
from penchant.vocabulary.roles import ANNOTATION, annotation

_NO_TRAIT = Trait("none", "value")


@dataclass(frozen=True)
class Edge:
    """A declared link from a tool's argument to a trait. It overrides every other source.

    On a scale, place the values with one of ``order`` (from the low end to the high end), ``high`` and
    ``low`` (the values at each end) or ``scores`` (from -1 to 1). For a common value, ``meanings``
    translates this argument's values to the trait's. ``Edge(tool, argument, None)``, or a weight of 0,
    turns transfer off for the argument.
    """

    tool: str
    argument: str
    trait: str | None
    _: KW_ONLY
    weight: float = 1.0
    order: Sequence[Value] = ()
    high: Sequence[Value] | Value = ()
    low: Sequence[Value] | Value = ()
    scores: Mapping[Value, float] = field(default_factory=dict)
    meanings: Mapping[Value, Value] = field(default_factory=dict)

    def link(self, origin: Origin = Origin.DECLARED) -> Link:
        """The same as a ``Link``, not yet checked against any schema."""
        slot = Slot(self.tool, self.argument)
        if self.trait is None:
            return Link(slot, _NO_TRAIT, 0.0, origin)
        if not isinstance(self.trait, str) or not self.trait.strip():
            raise InvalidInput(f"The trait of {slot} must be a name, not {brief(self.trait)}.")
        scores = self._scores(slot)
        kind: Literal["scale", "value"] = "scale" if scores or _values(slot, self.order) else "value"
        trait = known_traits().get(self.trait, Trait(self.trait, kind))
        return Link(slot, trait, self.weight, origin, scores, self.meanings)

    def _scores(self, slot: Slot) -> dict[Value, float]:
        """The values' places on a scale, in whichever of the three ways they were given."""
        if not isinstance(self.scores, Mapping) or not isinstance(self.meanings, Mapping):
            raise InvalidInput(f"The scores and meanings of {slot} must map its values to something.")
        order, high, low = (_values(slot, listed) for listed in (self.order, self.high, self.low))
        if bool(order) + bool(high or low) + bool(self.scores) > 1:
            raise InvalidInput(f"Give {slot} only one of order, high and low, or scores.")
        if len({*order, *high, *low}) < len(order + high + low):
            raise InvalidInput(f"A value of {slot} is placed twice on {self.trait}.")
        return {
            **spread({value: place for place, value in enumerate(order)}),
            **dict.fromkeys(high, 1.0),
            **dict.fromkeys(low, -1.0),
            **self.scores,
        }


_KEYS = ["role", "transfer", *(f.name for f in fields(Edge)[2:])]


def annotated_link(argument: Argument) -> Link | None:
    """The link that an argument's ``x-penchant`` declares, if any. Its keys are those of ``Edge``."""
    if ANNOTATION not in argument.schema:
        return None
    said = dict(annotation(argument))
    said.pop("role", None)
    for key in said:
        if key not in _KEYS:
            raise unknown(f"key in {ANNOTATION} of {argument.slot}:", key, _KEYS)
    transfer = said.pop("transfer", True)
    if not isinstance(transfer, bool):
        raise InvalidInput(f"transfer in {ANNOTATION} of {argument.slot} must be true or false.")
    if not transfer or said.get("weight") == 0:
        return Edge(*argument.slot, None).link()
    if said and "trait" not in said:
        raise InvalidInput(f"{ANNOTATION} of {argument.slot} names no trait.")
    return Edge(*argument.slot, **said).link() if said else None


def _values(slot: Slot, listed: object) -> list[Value]:
    values = [listed] if isinstance(listed, Value) else listed
    if not isinstance(values, Sequence) or not all(isinstance(value, Value) for value in values):
        raise InvalidInput(f"Expected a list of values of {slot}, not {brief(listed)}.")
    return list(values)

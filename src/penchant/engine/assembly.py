"""Assembling the model from a catalogue, a prior and the links between arguments."""

from collections.abc import Callable, Sequence
from functools import partial

from penchant.models import Model, Prior
from penchant.tools import Catalogue, Slot
from penchant.vocabulary import ArgumentRole, Link, annotation, build_graph, is_role_open, role_of

Override = Callable[[Slot], bool | None]  # ``Policy.treats_as_preference``.


def build_model(
    catalogue: Catalogue, prior: Prior, override: Override, edges: Sequence[Link] = (), transfer: bool = True
) -> Model:
    graph = build_graph(catalogue, links=[*prior.links, *edges], transfer=transfer)
    return Model(catalogue, graph, prior, partial(is_preference, catalogue, prior, override), transfer)


def is_preference(catalogue: Catalogue, prior: Prior, override: Override, slot: Slot) -> bool:
    """The policy decides, or else the schema, refined by whether users were seen to repeat values."""
    by_policy = override(slot)
    if by_policy is not None:
        return by_policy
    tool, argument, fitted = catalogue[slot.tool], catalogue.argument(slot), prior.slots.get(slot)
    habitual = None if fitted is None or annotation(argument) else fitted.habitual
    if role_of(tool, argument) is ArgumentRole.PREFERENCE:
        return habitual is not False
    return bool(habitual and is_role_open(tool, argument))

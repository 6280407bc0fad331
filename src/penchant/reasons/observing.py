"""A user's records as the model's observations, with what their reasons add to each context."""

from collections.abc import Iterable

from penchant.evidence import Call, Record, Status, current
from penchant.models import Observation, in_order, observations_of
from penchant.reasons.forms import in_force
from penchant.tools import Catalogue


def observed_in_order(catalogue: Catalogue, records: Iterable[Record]) -> list[Observation]:
    """The observations in a user's whole log, in the order in which the model takes them."""
    return in_order(observed(catalogue, current(records)))


def observed(catalogue: Catalogue, items: list[Record]) -> list[Observation]:
    """The observations in items that have today's status, in the items' order."""
    reasons = in_force(items, catalogue)
    counted = (item for item in items if item.status is Status.ACCEPTED)
    return [
        reasons.cued(seen, item, catalogue) if reasons and isinstance(item, Call) else seen
        for item in counted
        for seen in observations_of(item, catalogue)
    ]

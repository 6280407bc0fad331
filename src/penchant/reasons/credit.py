"""How far a proposer is to be believed, from how its traits fared in arguments that users had not yet used.

Only the first choice in such an argument counts. Repeating an old habit is no sign of a common reason.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from penchant.evidence import Note, Record, current
from penchant.models import SAID, Kind, Observation, PreferenceModel
from penchant.reasons.forms import TOPIC, Leaning, from_body
from penchant.reasons.leaning import CREDIT, WEIGHT
from penchant.reasons.observing import observed_in_order
from penchant.tools import Slot

MIN_USERS = 5
STRENGTH = 4  # Of the Beta prior around ``CREDIT``, in traits.
_GRID = (np.arange(1000) + 0.5) / 1000


def learn_credits(model: PreferenceModel, logs: Iterable[Sequence[Record]]) -> dict[str, float]:
    """The posterior mean of the share of each proposer's traits that hold. Each log is one user's."""
    trials: dict[str, list[tuple[int, float]]] = defaultdict(list)
    for user, records in enumerate(logs):
        for proposer, ratio in _trials(model, records):
            trials[proposer].append((user, ratio))
    return {
        proposer: share_that_hold([ratio for _, ratio in own])
        for proposer, own in trials.items()
        if len({user for user, _ in own}) >= MIN_USERS
    }


def share_that_hold(ratios: Sequence[float]) -> float:
    """E[c], where each trait holds with chance c, and makes its later choices ``ratio`` times as likely."""
    log_density = (STRENGTH * CREDIT - 1) * np.log(_GRID) + (STRENGTH * (1 - CREDIT) - 1) * np.log1p(-_GRID)
    for ratio in ratios:
        log_density += np.log1p(_GRID * (ratio - 1))
    return float(np.average(_GRID, weights=np.exp(log_density - log_density.max())))


def _trials(model: PreferenceModel, records: Sequence[Record]) -> Iterator[tuple[str, float]]:
    """The proposer and the likelihood ratio of each trait that later choices have put to the test."""
    items = current(records)
    notes = [item for item in items if isinstance(item, Note) and item.topic == TOPIC]
    first: dict[Slot, Observation] = {}
    for seen in observed_in_order(model.catalogue, items) if notes else ():
        if seen.kind is not Kind.UNREMARKED:
            first.setdefault(seen.slot, seen)
    for note in notes:
        trait = from_body(note.body)
        if isinstance(trait, Leaning) and trait.proposer:
            tests = ((first.get(model.catalogue.present_slot(slot)), value) for slot, value in trait.choices)
            ratios = [
                1 - WEIGHT + WEIGHT * (seen.value == value) / usual
                for seen, value in tests
                if seen and seen.at > note.at and seen.kind not in SAID
                if (usual := model.population(seen.slot).get(value))
            ]
            if ratios:
                yield trait.proposer, float(np.prod(ratios))

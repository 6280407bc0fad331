"""Many users' choices, as one sequence per user and slot, with what can be told by counting."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from penchant.models.fills import Fills, screen
from penchant.models.filter import Array
from penchant.models.observations import SAID, Observation
from penchant.tools import Domain, Slot, Value

MIN_USERS = 5  # A slot or an open value that fewer users chose stays out of the prior.
MAX_LISTED = 32  # The most values of an open domain that the prior lists.


def choices(history: Iterable[Observation]) -> dict[Slot, list[Observation]]:
    """A user's free choices by slot, with the fills that the filter would count as such."""
    made: dict[Slot, list[Observation]] = defaultdict(list)
    record: dict[Slot, Fills] = defaultdict(Fills)
    for seen in history:
        record[seen.slot], counted = screen(record[seen.slot], seen)
        made[seen.slot] += [item for item in counted if item.kind not in SAID and item.allowed is None]
    return {slot: items for slot, items in made.items() if items}


@dataclass(frozen=True)
class Column:
    """Every user's choices in one slot. Users are numbered, and their names are not kept."""

    domain: Domain
    sequences: Mapping[int, list[Observation]]

    @cached_property
    def values(self) -> tuple[Value | None, ...]:
        """The values that may be named. An open domain's first is ``None``, for all the others."""
        if self.domain.values is not None:
            return self.domain.values
        users, spellings = Counter[str](), Counter[Value]()
        for sequence in self.sequences.values():
            chosen = {value for seen in sequence for value in self._elements(seen)}
            users.update({self.domain.key(value) for value in chosen})
            spellings.update(chosen)
        usual = {self.domain.key(value): value for value, _ in reversed(spellings.most_common())}
        common = sorted(
            (key for key, n in users.items() if n >= MIN_USERS), key=lambda key: (-users[key], key)
        )
        return (None, *(usual[key] for key in common[:MAX_LISTED]))

    def index(self, value: Value) -> int:
        return self._indices.get(self.domain.key(value), 0)

    @cached_property
    def shares(self) -> Array:
        """[users, K]: how often each user, in the order of ``sequences``, chose each value."""
        table = np.zeros((len(self.sequences), len(self.values)))
        for row, sequence in zip(table, self.sequences.values(), strict=True):
            np.add.at(
                row,
                [self.index(value) for seen in sequence for value in self._elements(seen)],
                1 / len(sequence),
            )
        return table

    @cached_property
    def population(self) -> Array:
        """[K]: the average user's shares, smoothed. Every user counts once, however busy."""
        smoothing = 1 / max(len(self.values), 4 * self.domain.many)
        return (self.shares.sum(0) + smoothing) / (len(self.shares) + 1)

    def habitual(self) -> bool | None:
        """Do users come back to the values of an open domain? ``None`` if the data cannot say."""
        returns = []
        for sequence in self.sequences.values():
            keys = [tuple(map(self.domain.key, self._elements(seen))) for seen in sequence]
            if len(keys) >= 3:
                returns.append(1 - (len(set(keys)) - 1) / (len(keys) - 1))
        if self.domain.values is not None or len(returns) < 2 * MIN_USERS:
            return None
        rate = float(np.mean(returns))
        return True if rate >= 0.6 else False if rate <= 0.1 else None

    def _elements(self, seen: Observation) -> tuple[Value, ...]:
        return tuple(seen.value) if self.domain.many else (seen.value,)

    @cached_property
    def _indices(self) -> dict[str, int]:
        return {self.domain.key(value): k for k, value in enumerate(self.values) if value is not None}

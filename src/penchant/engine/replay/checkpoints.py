"""States along one user's log, so that a change costs a replay of about twice what follows it.

A checkpoint carries the fingerprint of the observations that led to it. So nothing has to be invalidated:
after a late arrival, a retraction or an expiry, the checkpoints that it affects simply do not match.
"""

from collections.abc import Sequence
from itertools import groupby, pairwise
from operator import attrgetter
from typing import NamedTuple

from penchant.engine.replay import packing
from penchant.engine.replay.window import Counted
from penchant.models import PreferenceModel, UserState

APART = 96  # Observations between the checkpoints that are kept while a user is packed away.


class Checkpoint(NamedTuple):
    position: int  # In observations.
    fingerprint: int
    state: UserState | bytes

    def lies_on(self, counted: Counted) -> bool:
        return (
            counted.skipped <= self.position <= counted.end
            and counted.fingerprints[self.position - counted.skipped] == self.fingerprint
        )

    def opened(self) -> "Checkpoint":
        return self._replace(state=packing.unpack(self.state)) if isinstance(self.state, bytes) else self

    def packed(self) -> "Checkpoint":
        return self if isinstance(self.state, bytes) else self._replace(state=packing.pack(self.state))


class Checkpoints:
    """One trail of them for the present, and one for the last other time that was read."""

    def __init__(self, model: PreferenceModel, present: Sequence[Checkpoint] = ()) -> None:
        self._model, self._trails = model, {True: list(present), False: []}
        self.replayed = 0  # Observations.

    def state(self, counted: Counted, is_present: bool) -> UserState | None:
        """The state after some observations, or ``None`` if no checkpoint lies among them."""
        every = (
            Checkpoint(0, 0, self._model.start),
            *self._trails[not is_present],
            *self._trails[is_present],
        )
        matching = {point.position: point for point in every if point.lies_on(counted)}
        if not matching:
            return None
        earlier = [point for point in self._trails[is_present] if point.position < counted.skipped]
        trail = [*earlier, *map(matching.__getitem__, sorted(matching))]
        position, _, state = trail[-1] = trail[-1].opened()
        for _, moment in groupby(counted.observations[position - counted.skipped :], attrgetter("at")):
            observations = list(moment)
            state, position = self._model.replay(state, observations), position + len(observations)
            reached = Checkpoint(position, counted.fingerprints[position - counted.skipped], state)
            trail = _thinned([*trail, reached], counted.end)
            self.replayed += len(observations)
        self._trails[is_present] = trail
        return state

    def sparse(self) -> list[Checkpoint]:
        """The last two, which a retry needs, and a few earlier ones as bytes, each packed only once."""
        trail, kept = self._trails[True], list[Checkpoint]()
        for n, point in enumerate(trail[:-2]):
            if point.position >= (kept[-1].position if kept else 0) + APART:
                trail[n] = point.packed()
                kept.append(trail[n])
        return [*kept, *(point for point in trail[-2:] if point.position)]


def _thinned(trail: list[Checkpoint], end: int) -> list[Checkpoint]:
    """As few as leave no gap that is longer than its distance from the end."""
    kept = trail[:1]
    for point, following in pairwise(trail[1:]):
        if following.position - kept[-1].position > end - following.position:
            kept.append(point)
    return [*kept, trail[-1]]

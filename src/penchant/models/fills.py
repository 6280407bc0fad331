"""What the engine's own fills teach, which depends on whether the user is looking.

Silence teaches nothing by itself. But to count only the corrections would be to see only the
exceptions. A user who lets fills pass and then overrides one was looking all along, so those fills are
counted then, and later ones as they come.
"""

from datetime import datetime
from typing import Any, NamedTuple

from penchant.models.observations import SAID, Kind, Observation

MAX_WAITING = 20


class Fills(NamedTuple):
    waiting: tuple[Observation, ...] = ()  # Unremarked, and not counted so far.
    watchful: bool = False
    tolerated: Any = None  # The last value that the user let pass.
    objection: Any = None  # What they corrected it to, if that was the last thing to happen.
    latest: datetime | None = None  # The time of the last observation that was counted.


def screen(fills: Fills, seen: Observation) -> tuple[Fills, list[Observation]]:
    """The record after an observation, and what the filter is to take in now."""
    if seen.kind is Kind.UNREMARKED:
        if fills.watchful:
            return Fills((), True, seen.value, None, seen.at), [seen]
        return Fills((*fills.waiting, seen)[-MAX_WAITING:], False, seen.value, None, fills.latest), []
    correction = seen.kind is Kind.CORRECTION
    # One exception to a value that the user was content with is just a choice. Twice running is not.
    exception = (
        correction and fills.tolerated is not None and seen.value not in (fills.tolerated, fills.objection)
    )
    if seen.kind in SAID or (correction and not exception):
        return Fills(latest=seen.at), [seen]
    if not (exception or seen.overrode):
        return fills._replace(objection=None, latest=seen.at), [seen]
    passed = [fill._replace(at=max(fill.at, fills.latest or fill.at)) for fill in fills.waiting]
    after = Fills(
        (), fills.watchful or bool(passed), fills.tolerated, seen.value if exception else None, seen.at
    )
    return after, [*passed, seen._replace(kind=Kind.CHOICE) if exception else seen]

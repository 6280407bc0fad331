"""What the engine's own fills teach, which depends on whether the user is watching.

A user who is not watching lets any fill pass, so silence alone has the same likelihood whatever they want.
One who overrides a fill was watching, and then the fills that they let pass were choices, as later ones are.
To count only the corrections would be to see only the exceptions.

A correction may be an exception, or say that the fill is wrong for good. ``lasting`` is the prior chance of
the second, and the filter weighs the two by how well each explains the value.
"""

from datetime import datetime
from typing import Any, NamedTuple

from penchant.models.observations import SAID, Kind, Observation

MAX_WAITING = 20
MAX_VALUES = 4


class Fills(NamedTuple):
    waiting: tuple[Observation, ...] = ()  # Unremarked, and not counted so far.
    watchful: bool = False
    passed: tuple[tuple[Any, int], ...] = ()  # How often each value was let pass, the latest last.
    objection: Any = None  # What they corrected it to, if that was the last thing to happen.
    latest: datetime | None = None  # The time of the last observation that was counted.


def lasting(floor: float, overlooked: float, tolerated: int) -> float:
    """The chance that a correction is meant to last, after some fills of the corrected value were let pass.

    A user whom the value does not suit overlooks each with some chance, and a content one lets all pass.
    """
    unsuited = floor * overlooked**tolerated
    return unsuited / (unsuited + 1 - floor)


def screen(fills: Fills, seen: Observation) -> tuple[Fills, list[Observation]]:
    """The record after an observation, and what the filter is to take in now."""
    if seen.kind in SAID:
        return Fills(latest=seen.at), [seen]
    if seen.kind is Kind.UNREMARKED:
        return _let_pass(fills, seen)
    if seen.kind is Kind.CORRECTION:
        seen = seen._replace(tolerated=_tolerated(fills, seen.value))
    elif not seen.overrode:
        return fills._replace(objection=None, latest=seen.at), [seen]
    watched = [fill._replace(at=max(fill.at, fills.latest or fill.at)) for fill in fills.waiting]
    objection = seen.value if seen.kind is Kind.CORRECTION else None
    return Fills((), fills.watchful or bool(watched), fills.passed, objection, seen.at), [*watched, seen]


def _let_pass(fills: Fills, seen: Observation) -> tuple[Fills, list[Observation]]:
    counts = dict(fills.passed)
    times = counts.pop(seen.value, 0) + 1
    passed = (*counts.items(), (seen.value, times))[-MAX_VALUES:]
    if fills.watchful:
        return Fills((), True, passed, None, seen.at), [seen]
    return Fills((*fills.waiting, seen)[-MAX_WAITING:], False, passed, None, fills.latest), []


def _tolerated(fills: Fills, wanted: Any) -> int:
    """How often the last fill's value was let pass. The same correction twice running overrides all that."""
    value, times = fills.passed[-1] if fills.passed else (wanted, 0)
    return 0 if wanted in (value, fills.objection) else times

"""A user's latest observations, in order, and which of them count at a given time.

Nearly every change to a log falls among its last items, so only those are kept at hand. What came before
them is reduced to a count and a fingerprint. A method returns ``None`` if its answer needs more than that,
and the caller then makes a window of the whole log.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Mapping
from datetime import datetime
from hashlib import blake2b
from itertools import accumulate, compress
from typing import NamedTuple

from penchant.evidence import EARLIEST, LATEST
from penchant.models import SAID, Observation, rank, which_count

KEPT = 100  # Items.

Entry = tuple[Observation, int]  # With its fingerprint.


class Counted(NamedTuple):
    """The observations that the model takes in, for any reading in a period."""

    skipped: int  # How many come before these.
    observations: list[Observation]
    fingerprints: list[int]  # Of all that precedes each one, and lastly of the whole.
    since: datetime
    until: datetime

    @property
    def end(self) -> int:
        return self.skipped + len(self.observations)

    def holds_at(self, at: datetime) -> bool:
        return self.since <= at < self.until


class Window(NamedTuple):
    entries: list[Entry] = []  # noqa: RUF012
    expiries: Mapping[str, datetime] = {}  # Of statements, by id.
    before: Counted | None = None  # What was cut off, without its observations.
    closed: bytes = b""  # A hash for each session and tool in that. No session spans the cut.
    utc_offset: int = 0  # Of the last call in that.
    limit: int = 0  # With more entries than this, it is worth cutting again.

    def extended(self, new: list[Observation], expiries: Mapping[str, datetime]) -> "Window | None":
        if not new:
            return self
        earliest = min(seen.at for seen in new)
        if self.before is not None:
            is_resumed = any(_hash(key) in self.closed for key in set(map(_session, new)) if key)
            if is_resumed or earliest <= self.before.since:
                return None
        start = bisect_left(self.entries, earliest, key=_time)
        later = [*self.entries[start:], *((seen, _fingerprint(seen)) for seen in new)]
        later.sort(key=lambda entry: rank(entry[0]))
        return self._replace(entries=self.entries[:start] + later, expiries={**self.expiries, **expiries})

    def without(self, ids: Collection[str]) -> "Window | None":
        if not ids:
            return self
        if not {seen.id for seen, _ in self.entries}.issuperset(ids):
            return None
        return self._replace(entries=[entry for entry in self.entries if entry[0].id not in ids])

    def counted(self, at: datetime) -> Counted | None:
        """What counts for a reading at a time: what is dated up to then and has not expired."""
        if self.before is not None and not self.before.holds_at(at):
            return None
        before = self.before or Counted(0, [], [0], EARLIEST, LATEST)
        end = bisect_right(self.entries, at, key=_time)
        live = self.entries[:end]
        if expired := {id for id, expiry in self.expiries.items() if expiry <= at}:
            live = [entry for entry in live if entry[0].id not in expired]
        observations, fingerprints = zip(*live, strict=True) if live else ((), ())
        counts = which_count(observations)
        changes = [*self.expiries.values(), *map(_time, self.entries[max(end - 1, 0) : end + 1])]
        return Counted(
            before.skipped,
            list(compress(observations, counts)),
            list(accumulate(compress(fingerprints, counts), initial=before.fingerprints[0])),
            max([before.since, *(change for change in changes if change <= at)]),
            min([before.until, *(change for change in changes if change > at)]),
        )

    def in_session(self, session: str, tool: str) -> list[Observation] | None:
        """What counts of one tool's calls in a session, whatever their dates."""
        if self.closed and _hash((session, tool)) in self.closed:
            return None
        own = [seen for seen, _ in self.entries if seen.session == session and seen.slot.tool == tool]
        return list(compress(own, which_count(own)))

    def latest_offset(self) -> int:
        """The zone of the latest call, in minutes."""
        calls = (seen for seen, _ in reversed(self.entries) if seen.kind not in SAID)
        return next((seen.utc_offset for seen in calls), self.utc_offset)

    def trimmed(self, now: datetime) -> "Window":
        """The window cut back to its last items, if it has grown enough since the last time."""
        if len(self.entries) <= max(self.limit, KEPT):
            return self
        cut = self._cut(now)
        kept, limit = self.entries[cut:], (len(self.entries) - cut) * 5 // 4
        ids = {seen.id for seen, _ in kept}
        old = self._replace(
            entries=self.entries[:cut], expiries={i: at for i, at in self.expiries.items() if i not in ids}
        )
        counted = old.counted(now) if cut else None
        if counted is None:
            return self._replace(limit=len(self.entries) * 5 // 4)
        sessions = filter(None, {_session(seen) for seen, _ in old.entries})
        return Window(
            kept,
            {id: at for id, at in self.expiries.items() if id in ids},
            Counted(counted.end, [], counted.fingerprints[-1:], counted.since, counted.until),
            self.closed + b"".join(map(_hash, sessions)),
            old.latest_offset(),
            limit,
        )

    def _cut(self, now: datetime) -> int:
        """The last place with enough past items after it that parts neither a moment nor a session."""
        ordered = [seen for seen, _ in self.entries]
        starts = {key: n for n, seen in reversed(list(enumerate(ordered))) if (key := _session(seen))}
        items, first = set[str](), len(ordered)
        for n in range(len(ordered) - 1, 0, -1):
            seen = ordered[n]
            first = min(first, starts.get(_session(seen) or ("", ""), n))
            if seen.at <= now:
                items.add(seen.id)
            if len(items) >= KEPT and first >= n and ordered[n - 1].at < seen.at:
                return n
        return 0


def _time(entry: Entry) -> datetime:
    return entry[0].at


def _session(seen: Observation) -> tuple[str, str] | None:
    """What an observation shares with any other that could count in its place."""
    return None if seen.session is None or seen.kind in SAID else (seen.session, seen.slot.tool)


def _hash(value: object, size: int = 8) -> bytes:
    return blake2b(ascii(value).encode(), digest_size=size).digest()


def _fingerprint(seen: Observation) -> int:
    """A number such that no two sets of a log's observations are likely to have the same sum."""
    return int.from_bytes(_hash((seen.id, *seen.slot, seen.value, seen.at.timestamp()), 12))

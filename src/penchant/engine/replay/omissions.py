"""The optional arguments that a user does without. The model sees only values, so this reads the log."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import NamedTuple

from penchant.engine.replay.histories import MAX_USERS
from penchant.evidence import ANSWER, Call, Mark, Source, accepted
from penchant.stores import Store
from penchant.tools import Catalogue, Slot


class Omission(NamedTuple):
    left_out: datetime | None = None  # The first call that went without the argument.
    waived: tuple[datetime, ...] = ()  # Each such call in which it was ``offered``: the user did not mind.

    def until(self, at: datetime) -> "Omission":
        first = self.left_out if self.left_out and self.left_out <= at else None
        return Omission(first, tuple(when for when in self.waived if when <= at))


NEVER = Omission()


class Omissions:
    """A bounded cache that reads each record once, and only when an optional question is at stake."""

    def __init__(self, store: Store, catalogue: Catalogue) -> None:
        self._store, self._catalogue = store, catalogue
        self._cached: dict[str, tuple[int, Mapping[Slot, Omission]]] = {}

    def get(self, user: str, cursor: int, slot: Slot) -> Omission:
        """What the user's log says of a slot, now that the log has reached ``cursor``."""
        seen, known = self._cached.get(user, (0, {}))
        if seen != cursor:
            page = self._store.read(user, seen)
            if not page.whole and any(isinstance(record, Mark) for record in page.records):
                page, known = self._store.read(user), {}
            known = self._extended({} if page.whole else known, accepted(page.records, Call))
            if len(self._cached) >= MAX_USERS:
                self._cached.clear()
            self._cached[user] = page.cursor, known
        return known.get(slot, NEVER)

    def drop(self, user: str) -> None:
        self._cached.pop(user, None)

    def _extended(self, known: Mapping[Slot, Omission], calls: Iterable[Call]) -> dict[Slot, Omission]:
        found = dict(known)
        for call in calls:
            for slot in self._left_out(call):
                first, waived = found.get(slot, NEVER)
                if slot.argument in call.offered:
                    waived += (call.at,)
                found[slot] = Omission(min(first or call.at, call.at), waived)
        return found

    def _left_out(self, call: Call) -> list[Slot]:
        tool = self._catalogue.get(call.tool)
        if tool is None or call.id.startswith(ANSWER) or call.source in (Source.AGENT, Source.ENGINE):
            return []
        given = tool.flatten(call.arguments)
        return [argument.slot for path, argument in tool.arguments.items() if path not in given]

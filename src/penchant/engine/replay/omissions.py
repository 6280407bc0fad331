"""The optional arguments that a user does without. The model sees only values, so this reads the calls."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import NamedTuple

from penchant.evidence import ANSWER, Call, Record, Source, Status
from penchant.tools import Catalogue, Slot


class Omission(NamedTuple):
    left_out: datetime | None = None  # The first call that went without the argument.
    waived: tuple[datetime, ...] = ()  # Each such call in which it was ``offered``: the user did not mind.


class Omissions(NamedTuple):
    slots: Mapping[Slot, Omission] = {}
    witnesses: frozenset[str] = frozenset()  # The calls whose retraction could change them.

    def until(self, at: datetime, slot: Slot) -> Omission:
        first, waived = self.slots.get(slot, Omission())
        return Omission(
            first if first and first <= at else None, tuple(when for when in waived if when <= at)
        )

    def extended(self, catalogue: Catalogue, items: Iterable[Record]) -> "Omissions":
        slots, witnesses = dict(self.slots), set()
        for call in (item for item in items if isinstance(item, Call) and item.status is Status.ACCEPTED):
            for slot in _left_out(catalogue, call):
                first, waived = slots.get(slot, (None, ()))
                is_waived = slot.argument in call.offered
                if is_waived or first is None or call.at < first:
                    slots[slot] = Omission(min(first or call.at, call.at), waived + (call.at,) * is_waived)
                    witnesses.add(call.id)
        return Omissions(slots, self.witnesses | witnesses) if witnesses else self


def _left_out(catalogue: Catalogue, call: Call) -> list[Slot]:
    tool = catalogue.get(call.tool)
    if tool is None or call.id.startswith(ANSWER) or call.source in (Source.AGENT, Source.ENGINE):
        return []
    given = tool.flatten(call.arguments)
    return [argument.slot for path, argument in tool.arguments.items() if path not in given]

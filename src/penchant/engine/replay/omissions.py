"""The optional arguments that a user does without. The model sees only values, so this reads the calls."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from typing import Any, NamedTuple

from penchant.evidence import ANSWER, Call, Record, Source, Status
from penchant.models import given_of
from penchant.tools import Argument, Catalogue, Slot, Tool, lines_of

REPEATED = 2  # After this many calls, going without an argument is no accident.

Fact = tuple[str, str]  # An argument's path and its folded value.


class Omission(NamedTuple):
    left_out: datetime | None = None  # The first call that went without the argument.
    waived: tuple[datetime, ...] = ()  # Each such call in which it was ``offered``: the user did not mind.
    beside: Mapping[Fact, tuple[datetime, ...]] = {}  # The first few with each listed value of another.

    def habitually_beside(self) -> list[Fact]:
        """The values of other arguments with which it has been left out repeatedly."""
        return [fact for fact, times in self.beside.items() if len(times) >= REPEATED]

    def until(self, at: datetime) -> "Omission":
        if self.left_out is None or at < self.left_out:
            return Omission()
        return Omission(
            self.left_out,
            tuple(when for when in self.waived if when <= at),
            {fact: tuple(when for when in times if when <= at) for fact, times in self.beside.items()},
        )

    def after(self, at: datetime, is_waived: bool, facts: Iterable[Fact]) -> "Omission":
        """With one more call that went without the argument."""
        earliest = {fact: tuple(sorted((*self.beside.get(fact, ()), at))[:REPEATED]) for fact in facts}
        return Omission(
            min(self.left_out or at, at), self.waived + (at,) * is_waived, {**self.beside, **earliest}
        )


class Omissions(NamedTuple):
    slots: Mapping[Slot, Omission] = {}
    witnesses: frozenset[str] = frozenset()  # The calls whose retraction could change them.

    def until(self, at: datetime, slot: Slot) -> Omission:
        return self.slots.get(slot, Omission()).until(at)

    def extended(self, catalogue: Catalogue, items: Iterable[Record]) -> "Omissions":
        slots, witnesses = dict(self.slots), set()
        for call in (item for item in items if isinstance(item, Call) and item.status is Status.ACCEPTED):
            tool = catalogue.present(call.tool)
            if tool is None:
                continue
            offered = {tool.former.get(path, path) for path in call.offered}
            for slot, facts in _left_out(tool, call):
                before = slots.get(slot, Omission())
                slots[slot] = before.after(call.at, slot.argument in offered, facts)
                if slots[slot] != before:
                    witnesses.add(call.id)
        return Omissions(slots, self.witnesses | witnesses) if witnesses else self


def _left_out(tool: Tool, call: Call) -> Iterator[tuple[Slot, list[Fact]]]:
    """Each argument that a call or one of its lines lacks, with the listed values that it does have."""
    if call.id.startswith(ANSWER) or call.source in (Source.AGENT, Source.ENGINE):
        return
    yield from _lacking(tool, tool.arguments.values(), tool.flatten_stored(call.arguments))
    for line in lines_of(tool, tool.flatten(call.arguments)):
        arguments = dict.fromkeys(line.arguments.values())  # A renamed field is there under each name.
        yield from _lacking(tool, arguments, line.values)


def _lacking(
    tool: Tool, arguments: Iterable[Argument], values: Mapping[str, Any]
) -> list[tuple[Slot, list[Fact]]]:
    lacking = [argument for argument in arguments if argument.path not in values]
    facts = given_of(tool, values) if lacking else ()
    listed = [fact for fact in facts if tool.all_arguments[fact[0]].domain.is_closed]
    return [(argument.slot, [] if argument.required else listed) for argument in lacking]

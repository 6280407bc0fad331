"""What the model reads in a log: one observation per slot, in an order that ignores arrival."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from enum import StrEnum
from itertools import compress
from typing import Any, NamedTuple

from penchant.evidence import Call, Record, Source, Stance, Statement
from penchant.models.circumstances import (
    GIVEN,
    Circumstances,
    Facts,
    Offer,
    clock_of,
    facts_of,
    given_of,
    offer_of,
    without,
)
from penchant.models.lines import line_choices
from penchant.tools import Catalogue, Domain, Slot, Tool, Value


class Kind(StrEnum):
    """How a value came to be known."""

    CHOICE = "choice"
    ACCEPTANCE = "acceptance"
    CORRECTION = "correction"
    STATEMENT = "statement"
    DISLIKE = "dislike"
    UNREMARKED = "unremarked"  # The engine filled it, and the user let it pass.


SAID = (Kind.STATEMENT, Kind.DISLIKE)
_KINDS = {
    Source.USER: Kind.CHOICE,
    Source.ACCEPTED: Kind.ACCEPTANCE,
    Source.CORRECTED: Kind.CORRECTION,
    Source.ENGINE: Kind.UNREMARKED,
}
_DIGITS = re.compile(r"\d+")


class Observation(NamedTuple):
    """Evidence about one slot. A statement about a trait has the slot ``("", trait)``."""

    id: str
    at: datetime
    slot: Slot
    value: Any  # A canonical value; for a call's array, a tuple of them.
    kind: Kind
    session: str | None = None
    context: Facts = ()
    allowed: tuple[Value, ...] | None = None
    overrode: bool = False  # Was another value put before the user?
    reliability: float = 1.0
    given: Facts = ()  # The call's other arguments.
    offer: Offer | None = None
    utc_offset: int = 0
    tolerated: int = 0  # For a correction: how often the user had let the corrected value pass.

    @property
    def day(self) -> int:
        """Time passes in whole days, so that two reads on one day agree exactly."""
        return self.at.toordinal()

    @property
    def circumstances(self) -> Circumstances:
        clock = clock_of(self.at + timedelta(minutes=self.utc_offset))
        return Circumstances(self.day, clock, self.context, self.given, self.offer)


def observations_of(record: Record, catalogue: Catalogue) -> Iterator[Observation]:
    """What a record says about today's tools. Arguments and values that they lack are skipped."""
    if isinstance(record, Call) and (tool := catalogue.present(record.tool)):
        yield from _of_call(_renamed(record, tool), tool)
        yield from _of_lines(record, tool)
    elif isinstance(record, Statement):
        yield from _of_statement(record, catalogue)


def _renamed(call: Call, tool: Tool) -> Call:
    """The call with today's paths in what it says about its arguments."""
    names = ("sources", "offered", "allowed", "reliability", "options") if tool.former else ()
    paths: Any = {n: {tool.former.get(p, p): v for p, v in getattr(call, n).items()} for n in names}
    return replace(call, **paths) if paths else call


def _of_call(call: Call, tool: Tool) -> Iterator[Observation]:
    context, values = facts_of(call.context), tool.flatten_stored(call.arguments)
    given = given_of(tool, arguments_in(call.context) | values)
    for path, raw in values.items():
        argument, kind = tool.arguments.get(path), _KINDS.get(call.sources.get(path, call.source))
        value = None if argument is None else argument.domain.read(raw)
        reliability = call.reliability.get(path, 1.0)
        if argument is None or kind is None or value is None or reliability <= 0:
            continue
        seen = Observation(call.id, call.at, argument.slot, value, kind, call.session, context)
        seen = seen._replace(reliability=reliability, given=without(given, path), utc_offset=call.utc_offset)
        yield from _among_alternatives(seen, call, argument.domain)


def _of_lines(call: Call, tool: Tool) -> Iterator[Observation]:
    """The choices in a call's lines, each given the rest of its line and of the call."""
    for argument, value, source, line, place in line_choices(call, tool):
        others = arguments_in(call.context) | tool.flatten_stored(call.arguments) | line.values
        yield Observation(
            call.id,
            call.at,
            argument.slot,
            value,
            _KINDS[source],
            call.session,
            facts_of(call.context),
            overrode=place in call.offered and argument.domain.read(call.offered[place]) != value,
            reliability=call.reliability.get(place, 1.0),
            given=without(given_of(tool, others), argument.path),
            utc_offset=call.utc_offset,
        )


def _among_alternatives(seen: Observation, call: Call, domain: Domain) -> Iterator[Observation]:
    """The observation with what else could have been chosen, or nothing if there was no choice."""
    path, allowed = seen.slot.argument, None
    if path in call.allowed:
        allowed = tuple(v for v in map(domain.canonical, call.allowed[path]) if v is not None)
    offer = offer_of(domain, call.options.get(path))
    if offer and not domain.many and all(domain.key(value) != domain.key(seen.value) for value, _ in offer):
        offer = None  # The user went elsewhere, so these were not all that they could have had.
    if domain.many or (allowed != (seen.value,) and (offer is None or len(offer) > 1)):
        overrode = path in call.offered and domain.read(call.offered[path]) != seen.value
        yield seen._replace(allowed=allowed, overrode=overrode, offer=offer)


def arguments_in(context: Mapping[str, Any]) -> dict[str, Any]:
    """The other arguments of the call that an answer belongs to."""
    try:
        return {str(path): value for path, value in context.get(GIVEN, ())}
    except (TypeError, ValueError):
        return {}


def _of_statement(said: Statement, catalogue: Catalogue) -> Iterator[Observation]:
    values = said.value if isinstance(said.value, list) else [said.value]
    slot, context = Slot("", said.argument), facts_of(said.context)
    if said.tool is not None:
        tool = catalogue.present(said.tool)
        if not (argument := tool and tool.all_arguments.get(tool.former.get(said.argument, said.argument))):
            return
        slot, values = argument.slot, [argument.domain.canonical(value) for value in values]
    kind = Kind.DISLIKE if said.stance is Stance.AVOID else Kind.STATEMENT
    for value in values:
        if isinstance(value, Value) and said.reliability > 0:
            yield Observation(
                said.id, said.at, slot, value, kind, said.session, context, reliability=said.reliability
            )


def in_order(arrived: Iterable[Observation]) -> list[Observation]:
    """Observations by time, with each slot counted once per session, at the user's last call with it.

    Arrival breaks a tie only between two values of one slot in one session, where nothing else can
    say which came last.
    """
    ordered = sorted(arrived, key=rank)
    return list(compress(ordered, which_count(ordered)))


def which_count(ordered: Sequence[Observation]) -> list[bool]:
    """For each, whether it counts. A fill that was let pass does not take the place of a choice."""
    last: dict[tuple[str, Slot], Observation] = {}
    fill = Kind.UNREMARKED
    for seen in ordered:
        if seen.session is not None and seen.kind not in SAID:
            earlier = last.get((seen.session, seen.slot))
            if earlier is None or seen.kind is not fill or earlier.kind is fill:
                last[seen.session, seen.slot] = seen
    return [o.session is None or o.kind in SAID or last[o.session, o.slot].id == o.id for o in ordered]


def rank(seen: Observation) -> tuple[Any, ...]:
    """The key that orders observations."""
    if seen.session is None:
        return seen.at, "", seen.slot, seen.kind in SAID, repr(seen[3:])
    session = _DIGITS.sub(lambda digits: digits[0].zfill(20), seen.session)  # "s2" before "s10"
    return seen.at, f"{session} {seen.session}", seen.slot, seen.kind in SAID, ""

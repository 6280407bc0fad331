"""What the model reads in a log: one observation per slot, in an order that ignores arrival."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import datetime
from enum import StrEnum
from typing import Any, NamedTuple

from penchant.evidence import Call, Record, Source, Stance, Statement
from penchant.tools import MAX_LABEL, Catalogue, Slot, Tool, Value, fold

Context = tuple[tuple[str, str], ...]
REQUEST = "request"  # In a context: the user's own words, which ``reasons`` reads.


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


class Observation(NamedTuple):
    """Evidence about one slot. A statement about a trait has the slot ``("", trait)``."""

    id: str
    at: datetime
    slot: Slot
    value: Any  # A canonical value; for a call's array, a tuple of them.
    kind: Kind
    session: str | None = None
    context: Context = ()
    allowed: tuple[Value, ...] | None = None
    overrode: bool = False  # Was another value put before the user?
    reliability: float = 1.0

    @property
    def day(self) -> int:
        """Time passes in whole days, so that two reads on one day agree exactly."""
        return self.at.toordinal()


def context_of(context: Mapping[str, Any], prefix: str = "") -> Context:
    """The keys of a context that a preference could depend on, with their values folded."""
    pairs: list[tuple[str, str]] = []
    for key, value in sorted(context.items()):
        if isinstance(value, Mapping):
            pairs += context_of(value, f"{prefix}{key}.")
        elif isinstance(value, Value) and len(str(value)) <= MAX_LABEL and prefix + key != REQUEST:
            pairs.append((prefix + key, fold(value)))
    return tuple(pairs)


def observations_of(record: Record, catalogue: Catalogue) -> Iterator[Observation]:
    """What a record says about today's tools. Arguments and values that they lack are skipped."""
    if isinstance(record, Call) and (tool := catalogue.present(record.tool)):
        yield from _of_call(_renamed(record, tool), tool)
    elif isinstance(record, Statement):
        yield from _of_statement(record, catalogue)


def _renamed(call: Call, tool: Tool) -> Call:
    """The call with today's paths in what it says about its arguments."""
    names = ("sources", "offered", "allowed", "reliability") if tool.former else ()
    paths: Any = {n: {tool.former.get(p, p): v for p, v in getattr(call, n).items()} for n in names}
    return replace(call, **paths) if paths else call


def _of_call(call: Call, tool: Tool) -> Iterator[Observation]:
    context = context_of(call.context)
    for path, raw in tool.flatten_stored(call.arguments).items():
        argument, kind = tool.arguments.get(path), _KINDS.get(call.sources.get(path, call.source))
        if argument is None or kind is None or (value := argument.domain.read(raw)) is None:
            continue
        domain, allowed = argument.domain, None
        if path in call.allowed:
            allowed = tuple(v for v in map(domain.canonical, call.allowed[path]) if v is not None)
            if not domain.many and allowed == (value,):
                continue  # There was no choice.
        overrode = path in call.offered and domain.read(call.offered[path]) != value
        if (reliability := call.reliability.get(path, 1.0)) > 0:
            seen = Observation(call.id, call.at, argument.slot, value, kind, call.session, context)
            yield seen._replace(allowed=allowed, overrode=overrode, reliability=reliability)


def _of_statement(said: Statement, catalogue: Catalogue) -> Iterator[Observation]:
    values = said.value if isinstance(said.value, list) else [said.value]
    slot, context = Slot("", said.argument), context_of(said.context)
    if said.tool is not None:
        tool = catalogue.present(said.tool)
        if not (argument := tool and tool.arguments.get(tool.former.get(said.argument, said.argument))):
            return
        slot, values = argument.slot, [argument.domain.canonical(value) for value in values]
    kind = Kind.DISLIKE if said.stance is Stance.AVOID else Kind.STATEMENT
    for value in values:
        if isinstance(value, Value) and said.reliability > 0:
            yield Observation(
                said.id, said.at, slot, value, kind, said.session, context, reliability=said.reliability
            )


def in_order(arrived: Iterable[Observation]) -> list[Observation]:
    """Observations by time, with each slot counted once per session, at the user's last value.

    Arrival breaks a tie only between two values of one slot in one session, where nothing else can
    say which came last.
    """
    ordered = sorted(arrived, key=rank)
    last: dict[tuple[str, Slot], Observation] = {}
    for seen in ordered:
        if seen.session is not None and seen.kind not in SAID:
            earlier = last.get((seen.session, seen.slot))
            if earlier is None or seen.kind is not Kind.UNREMARKED or earlier.kind is Kind.UNREMARKED:
                last[seen.session, seen.slot] = seen
    return [o for o in ordered if o.session is None or o.kind in SAID or last[o.session, o.slot] is o]


def rank(seen: Observation) -> tuple[Any, ...]:
    """The key that orders observations."""
    if seen.session is None:
        return seen.at, "", seen.slot, seen.kind in SAID, repr(seen[3:])
    session = _DIGITS.sub(lambda digits: digits[0].zfill(20), seen.session)  # "s2" before "s10"
    return seen.at, f"{session} {seen.session}", seen.slot, seen.kind in SAID, ""


_DIGITS = re.compile(r"\d+")

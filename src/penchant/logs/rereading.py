"""Noticing rows that a store already holds, read with other columns.

A row's id comes from what it was read as, so that a call counts once in any format. Other columns give it
another id. It is still known by its values, whatever they are called.
"""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from typing import Any, NamedTuple

from penchant.errors import InvalidInput, brief
from penchant.evidence import Call, Mark, Record, Source, Status, accepted
from penchant.logs.cells import gist
from penchant.logs.rows import content_id
from penchant.stores import Store
from penchant.tools import Catalogue, loose


class _Arrival(NamedTuple):
    id: str
    keys: list[int]  # Its values: all of them, then without what an earlier reading may have left out.
    suspect: bool  # Was it read with mapped columns, or does it have names that the schema lacks?


class Rereading:
    """Refuses a second reading of a row or, with ``replace``, retracts the first."""

    def __init__(
        self, store: Store, catalogue: Catalogue, columns: Mapping[str, str] | None, replace: bool = False
    ) -> None:
        self._store, self._catalogue, self._replace = store, catalogue, replace
        self._columns = columns
        self.replaced = self.marks = 0

    def through(self, records: Iterable[Record]) -> Iterator[Record]:
        """Yield the records, and then the marks that put them in place of their earlier readings."""
        held: dict[str | None, dict[str, bool]] = {}  # Is each stored call in this log too?
        arrivals: dict[str | None, list[_Arrival]] = defaultdict(list)
        for record in records:
            if isinstance(record, Call):
                if record.user not in held:
                    held[record.user] = {call.id: False for call in self._stored(record.user)}
                ids = held[record.user]
                if record.id in ids:
                    ids[record.id] = True
                elif ids and record.status is Status.ACCEPTED and _dated(record) is not None:
                    arrivals[record.user].append(self._arrival(record))
            yield record
        for user, new in arrivals.items():
            yield from self._replacements(user, held[user], new)

    def _replacements(self, user: str | None, held: dict[str, bool], new: list[_Arrival]) -> Iterator[Mark]:
        """Yield marks for those of a user's stored calls that the log holds only in another reading."""
        if all(held.values()):
            return
        others = (call for call in self._stored(user) if not held.get(call.id))
        for earlier, id in self._pairs(others, new):
            yield from self._superseded(earlier, id)

    def _stored(self, user: str | None) -> list[Call]:
        return accepted(self._store.read(user).records, Call)

    def _arrival(self, call: Call) -> _Arrival:
        parts, mapped = self._parts(call), self._mapped()
        omissions = dict.fromkeys([frozenset(), mapped, *(frozenset([name]) for name in sorted(mapped))])
        keys = [_key(call, parts, names) for names in omissions]
        return _Arrival(call.id, keys, bool(mapped) or self._has_unknown_names(call))

    def _pairs(self, stored: Iterable[Call], arrivals: list[_Arrival]) -> Iterator[tuple[Call, str]]:
        """Pair each earlier reading with the id of the later one."""
        by_key = self._index(stored)
        taken: set[str] = set()
        for arrival in arrivals:
            for call in (call for key in arrival.keys for call in by_key.get(key, ())):
                # Two clean readings with the same values are two calls, such as a trip out and one back.
                if call.id not in taken and (arrival.suspect or self._has_unknown_names(call)):
                    taken.add(call.id)
                    yield call, arrival.id
                    break

    def _index(self, stored: Iterable[Call]) -> dict[int, list[Call]]:
        """Group the calls that came from rows by the key of their values."""
        by_key: dict[int, list[Call]] = defaultdict(list)
        timed = "at" in self._mapped()
        for call in stored:
            dated = _dated(call)
            if dated is None:
                continue
            parts = self._parts(call)
            # What is now read as the time may have been any argument.
            for name in ["", *(parts if timed and not dated else ())]:
                by_key[_key(call, parts, {name})].append(call)
        return by_key

    def _superseded(self, earlier: Call, id: str) -> Iterator[Mark]:
        if not self._replace:
            raise InvalidInput(
                f"The store already holds rows of this log, read with other columns, such as the call "
                f"{earlier.id} of {brief(earlier.user)}: {earlier.tool} {brief(earlier.arguments)}. They "
                "would count twice, so nothing was stored. `penchant import --replace` retracts the "
                "earlier readings and stores these. If they are different calls, give the rows an id."
            )
        self.replaced, self.marks = self.replaced + 1, self.marks + 2
        # The later reading may itself have been replaced once.
        for target, status in ((earlier.id, Status.RETRACTED), (id, Status.ACCEPTED)):
            now = datetime.now(UTC)
            yield Mark(id=os.urandom(12).hex(), user=earlier.user, at=now, status=status, target=target)

    def _mapped(self) -> frozenset[str]:
        return frozenset(map(_name, self._columns or ())) - {"user", "tool"}

    def _arguments(self, call: Call) -> Mapping[str, Any]:
        tool = self._catalogue.get(call.tool)
        return tool.flatten(call.arguments) if tool else call.arguments

    def _has_unknown_names(self, call: Call) -> bool:
        tool = self._catalogue.get(call.tool)
        return tool is None or not self._arguments(call).keys() <= tool.arguments.keys()

    def _parts(self, call: Call) -> dict[str, list[str]]:
        fields = {
            "at": call.at.isoformat() if _dated(call) else None,
            "session": call.session,
            "source": None if call.source is Source.USER else call.source.value,
        }
        parts: dict[str, list[str]] = defaultdict(list)
        for name, value in (*fields.items(), *call.context.items(), *self._arguments(call).items()):
            parts[_name(name)] += gist(value)
        return parts


def _name(target: str) -> str:
    return loose(re.sub(r"(?i)^(arguments|args|context)\.", "", target)).replace(".", "")


def has_own_id(call: Call) -> bool:
    """Did its row give the id? One that Penchant made contains a digest."""
    return not re.search("[0-9a-f]{24}", call.id)


def _dated(call: Call) -> bool | None:
    """Did the call's row have a time? ``None`` if its id was not made from a row."""
    made = call.id.partition("-")[0]
    return next((dated for dated in (True, False) if made == content_id(call, dated)), None)


def _key(call: Call, parts: Mapping[str, list[str]], without: Iterable[str]) -> int:
    values = (value for name in parts.keys() - without for value in parts[name])
    return hash((loose(call.tool), *sorted(values)))

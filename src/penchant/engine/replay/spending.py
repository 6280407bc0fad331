"""The calls that count towards a user's budgets, folded from their log.

A recorded call counts as it is. The gate's calls count through *tallies*: notes that say what one entry
holds now, so that the last note of an entry reserves it, changes it or releases it. Marks are not read,
since to retract a payment is not to get the money back.
"""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

from penchant.evidence import ANSWER, GATED, Call, Note, Record, digest

TOPIC = "tally"
FORMAT = 1
NOT_RUN = "[Penchant] The call was not run"  # How the result of a call that the gate stopped begins.


class Entry(NamedTuple):
    at: datetime
    tool: str
    arguments: Mapping[str, Any]
    ran: bool  # Otherwise it is reserved, and may yet be released.


class Spending(NamedTuple):
    """The entries of the last ``reach`` seconds. Older ones are dropped, so they cost a check nothing."""

    reach: float = 0.0
    entries: Mapping[str, Entry] = {}

    def extended(self, records: Iterable[Record]) -> "Spending":
        if not self.reach:
            return self
        since = datetime.now(UTC) - timedelta(seconds=self.reach)
        latest = {**self.entries, **dict(_changes(records))}
        return Spending(self.reach, {name: e for name, e in latest.items() if e is not None and e.at > since})


def tally(user: str, name: str, at: datetime, entry: Entry | None, origin: str = "") -> Note:
    """The note that sets an entry, or with ``None`` releases it. That a call ran is noted only once."""
    body: dict[str, Any] = {"format": FORMAT, "entry": name}
    if entry is not None:
        body |= {"tool": entry.tool, "arguments": entry.arguments, "ran": entry.ran, "origin": origin}
    id = f"ran-{name}" if entry and entry.ran else os.urandom(12).hex()
    return Note(id=id, user=user, at=at, topic=TOPIC, body=body)


def is_tally(record: Record) -> bool:
    return isinstance(record, Note) and record.topic == TOPIC


def origin_of(tool: str, arguments: Mapping[str, Any]) -> str:
    """Names a call as the model wrote it, so that it is known again in a transcript."""
    return digest(tool, arguments)


def origins(records: Iterable[Record]) -> Counter[str]:
    """How many of the gate's entries there are for each call as the model wrote it."""
    notes = (record for record in records if isinstance(record, Note) and is_tally(record))
    return Counter({str(note.body.get("entry")): str(note.body.get("origin")) for note in notes}.values())


def _changes(records: Iterable[Record]) -> Iterator[tuple[str, Entry | None]]:
    for record in records:
        if isinstance(record, Call) and not record.id.startswith((ANSWER, GATED)):
            yield f"call {record.id}", Entry(record.at, record.tool, record.arguments, True)
        elif isinstance(record, Note) and record.topic == TOPIC:
            body, entry = record.body, None
            if isinstance(arguments := body.get("arguments"), Mapping):
                entry = Entry(record.at, str(body.get("tool")), arguments, bool(body.get("ran")))
            yield str(body.get("entry")), entry

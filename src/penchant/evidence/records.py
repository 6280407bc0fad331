"""The records of the evidence log, and their stored form.

Every read of a store passes through here, so the conversion does without pydantic, which is slow to import.
"""

import hashlib
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from datetime import datetime
from enum import StrEnum
from typing import Any, ClassVar

from penchant.errors import InvalidInput, brief, unknown

FORMAT = 2
# A record that uses none of these is written as format 1, so that the first release can still read it.
_SINCE_2 = {"call": ("reliability", "options", "utc_offset"), "statement": ("expires",), "rule": ("slots",)}

# How the ids of two kinds of record begin. Neither counts towards a budget.
ANSWER = "answer-"  # The answer to a question, which is no call.
GATED = "gate-"  # What the gate heard or ruled on. It keeps its own tally of what ran.


class Source(StrEnum):
    """Who chose a value. An agent's teaches nothing; the engine's counts once the user overrides one."""

    USER = "user"
    CORRECTED = "corrected"
    ACCEPTED = "accepted"
    AGENT = "agent"
    ENGINE = "engine"


class Stance(StrEnum):
    PREFER = "prefer"
    AVOID = "avoid"


class Status(StrEnum):
    PROPOSED = "proposed"
    ACCEPTED = "accepted"
    RETRACTED = "retracted"


@dataclass(frozen=True, kw_only=True, slots=True)
class Record:
    """An entry of the log. ``id`` is unique per user, and ``at`` is in UTC.

    The log is append-only: ``status`` is the one that the record was written with, and a later ``Mark``
    overrides it.
    """

    kind: ClassVar[str]

    id: str
    user: str | None
    at: datetime
    status: Status = Status.ACCEPTED


@dataclass(frozen=True, kw_only=True, slots=True)
class Call(Record):
    """A tool call as it happened. The mappings from ``sources`` on are keyed by argument path."""

    kind = "call"

    tool: str
    arguments: Mapping[str, Any]
    session: str | None = None
    source: Source = Source.USER
    context: Mapping[str, Any] = field(default_factory=dict)
    sources: Mapping[str, Source] = field(default_factory=dict)  # Where one differs from ``source``.
    offered: Mapping[str, Any] = field(default_factory=dict)  # The value that was put before the user.
    allowed: Mapping[str, list[Any]] = field(default_factory=dict)  # The values to choose among.
    reliability: Mapping[str, float] = field(default_factory=dict)  # Where the user may not have chosen it.
    # What was on offer: a list of values, or the attributes of each by its value.
    options: Mapping[str, Any] = field(default_factory=dict)
    utc_offset: int = 0  # In minutes, of the zone that ``at`` was given in.


@dataclass(frozen=True, kw_only=True, slots=True)
class Statement(Record):
    """Something the user said about one argument, or about a trait if ``tool`` is ``None``.

    ``reliability`` is the chance that they said it: below 1 when a language model reports it.
    A ``context`` makes the statement conditional. From ``expires`` on, it is as if it had not been said.
    """

    kind = "statement"

    tool: str | None
    argument: str
    value: Any
    stance: Stance = Stance.PREFER
    session: str | None = None
    context: Mapping[str, Any] = field(default_factory=dict)
    quote: str | None = None
    reliability: float = 1.0
    expires: datetime | None = None


@dataclass(frozen=True, kw_only=True, slots=True)
class Rule(Record):
    """A hard rule on a ``tool`` or a pattern, or on every argument linked to ``trait``.

    No user means everybody. ``slots`` are the tools and paths that a pattern's or a trait's rule read when
    it was made, so that it is noticed if one of them is renamed.
    """

    kind = "rule"

    tool: str | None
    expression: str
    trait: str | None = None
    reason: str | None = None
    expires: datetime | None = None
    slots: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True, kw_only=True, slots=True)
class Note(Record):
    """Anything else that is kept about a user, such as a hypothesis. ``topic`` says how to read ``body``."""

    kind = "note"

    topic: str
    body: Mapping[str, Any]
    session: str | None = None


@dataclass(frozen=True, kw_only=True, slots=True)
class Mark(Record):
    """Gives the record ``target`` this mark's ``status``. The mark that arrived last wins."""

    kind = "mark"

    target: str


_KINDS: dict[str, type[Record]] = {cls.kind: cls for cls in (Call, Statement, Rule, Note, Mark)}
_FIELDS = {kind: tuple(f.name for f in fields(cls)) for kind, cls in _KINDS.items()}
_READERS: dict[str, Callable[[Any], Any]] = {
    "at": datetime.fromisoformat,
    "expires": datetime.fromisoformat,
    "status": Status,
    "source": Source,
    "stance": Stance,
    "slots": lambda slots: tuple((str(tool), str(path)) for tool, path in slots),
    "sources": lambda sources: {path: Source(source) for path, source in sources.items()},
}


def to_dict(record: Record) -> dict[str, Any]:
    """The JSON-ready form that stores and exports hold."""
    data: dict[str, Any] = {"format": 1, "kind": record.kind}
    for name in _FIELDS[record.kind]:
        value = getattr(record, name)
        if name in _SINCE_2.get(record.kind, ()):
            if not value:
                continue
            data["format"] = 2
        if isinstance(value, datetime):
            value = value.isoformat()
        elif isinstance(value, StrEnum):
            value = value.value
        elif name == "slots":
            value = [list(slot) for slot in value]
        elif name == "sources":
            value = {path: source.value for path, source in value.items()}
        data[name] = value
    return data


def from_dict(data: Mapping[str, Any]) -> Record:
    """The inverse of ``to_dict``."""
    if data.get("format") not in (1, FORMAT):
        raise InvalidInput(
            f"A record has format {brief(data.get('format'))}, but this release reads up to {FORMAT}."
        )
    kind = data.get("kind")
    if not isinstance(kind, str) or kind not in _KINDS:
        raise unknown("kind of record", kind, _KINDS)
    try:
        values = {name: data[name] for name in _FIELDS[kind] if name in data}
        for name, read in _READERS.items():
            if values.get(name) is not None:
                values[name] = read(values[name])
        return _KINDS[kind](**values)
    except (AttributeError, TypeError, ValueError) as error:
        raise InvalidInput(f"A {kind} record is malformed: {error}") from error


def digest(*parts: object) -> str:
    """An id that depends only on ``parts``, so that the same thing recorded twice counts once."""
    text = json.dumps(parts, sort_keys=True, default=str)
    return hashlib.blake2b(text.encode(), digest_size=12).hexdigest()

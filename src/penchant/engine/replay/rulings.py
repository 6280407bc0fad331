"""Notes of the gate's questions and blocks, and of shadow mode's fills. They hold no values."""

from collections.abc import Sequence
from datetime import datetime

from penchant.evidence import Note, Record

TOPIC = "ruling"
FORMAT = 1


def ruling_note(id: str, user: str, at: datetime, tool: str, action: str, filled: Sequence[str]) -> Note:
    body = {"format": FORMAT, "tool": tool, "action": action, "filled": list(filled)}
    return Note(id=f"{TOPIC}-{id}", user=user, at=at, topic=TOPIC, body=body)


def is_ruling_note(record: Record) -> bool:
    return isinstance(record, Note) and record.topic == TOPIC

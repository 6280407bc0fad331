"""The records of the evidence log, and chat transcripts."""

from penchant.evidence.records import (
    FORMAT,
    Call,
    Mark,
    Note,
    Record,
    Rule,
    Source,
    Stance,
    Statement,
    Status,
    digest,
    from_dict,
    to_dict,
)

__all__ = [
    "FORMAT",
    "Call",
    "Mark",
    "Note",
    "Record",
    "Rule",
    "Source",
    "Stance",
    "Statement",
    "Status",
    "digest",
    "from_dict",
    "to_dict",
]

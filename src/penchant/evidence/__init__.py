"""Evidence records, and reading them from logs and transcripts."""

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

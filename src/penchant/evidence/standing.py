"""A log as it stands: each record with the status that later marks gave it."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import UTC, datetime
from typing import TypeVar

from penchant.evidence.records import Mark, Record, Statement, Status

R = TypeVar("R", bound=Record)

EARLIEST, LATEST = datetime.min.replace(tzinfo=UTC), datetime.max.replace(tzinfo=UTC)


def current(records: Iterable[Record]) -> list[Record]:
    """Each item or rule once, in order of arrival, with the status that its last mark gave it."""
    items: dict[str, Record] = {}
    for record in records:
        if not isinstance(record, Mark):
            items[record.id] = record
        elif record.target in items:
            items[record.target] = replace(items[record.target], status=record.status)
    return list(items.values())


def accepted(records: Iterable[Record], *kinds: type[R]) -> list[R]:
    """The items of these kinds that are in force after every mark."""
    return [item for item in current(records) if isinstance(item, kinds) and item.status is Status.ACCEPTED]


def unexpired(items: Iterable[Record], at: datetime) -> list[Record]:
    """The items without the statements that have expired by a time."""
    return [
        item for item in items if not (isinstance(item, Statement) and item.expires and item.expires <= at)
    ]


def by_user(records: Iterable[Record]) -> dict[str, list[Record]]:
    """Each user's own records, once each, with the users in order."""
    logs: dict[str, dict[str, Record]] = {}
    for record in records:
        if record.user is not None:
            logs.setdefault(record.user, {}).setdefault(record.id, record)
    return {user: list(logs.pop(user).values()) for user in sorted(logs)}

"""Work on many users, shared out over a Dask cluster or done here, with the same result either way.

Users are independent given the prior and the rules for everybody, so any split by user gives one answer.
"""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from datetime import UTC, datetime
from functools import partial
from typing import Any, TypeVar

from penchant import validate
from penchant.engine.beliefs.profile import Profile
from penchant.engine.engine import Engine
from penchant.engine.rules.imported import conflicts
from penchant.engine.stored import refuse_missing
from penchant.errors import InvalidInput
from penchant.evidence import Record
from penchant.logs import ImportReport, Log, Rereading, Tally, read_log
from penchant.stores import MemoryStore, open_store
from penchant.tools import load_tools

__all__ = ["bulk_import", "map_users", "replay"]

T = TypeVar("T")
R = TypeVar("R")

SHARDS_PER_THREAD = 4  # More shards than threads, so that one slow shard does not leave the rest idle.


def map_users(
    function: Callable[[str, list[Record]], R], records: Iterable[Record], *, client: Any = None
) -> dict[str, R]:
    """``function(user, records)`` for each user, in the order of their first records.

    A user's records keep their order and follow those for everybody. With a Dask ``client``, the function
    and its results must be picklable.
    """
    logs = _by_user(records)
    shared = logs.pop(None, [])
    results = _map_shards(partial(_each_user, function, shared), list(logs.items()), client)
    return dict(pair for shard in results for pair in shard)


def bulk_import(
    tools: Any,
    log: Log,
    store: str | os.PathLike[str],
    *,
    client: Any = None,
    columns: Mapping[str, str] | None = None,
    day_first: bool | None = None,
) -> ImportReport:
    """``Engine.import_log``, with the writing shared among the workers, who must all reach ``store``.

    The whole log is checked before anything is written. Each shard is then a transaction of its own, so
    after a ``StoreError`` some users are in and some are not: import again to finish.
    """
    catalogue, target = load_tools(tools), _shared(store)
    tally = Tally(catalogue)
    with closing(open_store(target)) as opened:
        records = tally.read(log, columns=columns, day_first=day_first)
        logs = _by_user(Rereading(opened, catalogue, columns).through(records))
    # Rules for everybody go first, so that no user is ever there without them.
    added = _write(target, [logs.pop(None, [])])
    added += sum(_map_shards(partial(_write, target), list(logs.values()), client))
    with closing(open_store(target)) as opened:
        return tally.report(added, conflicts=tuple(conflicts(opened, catalogue, None, tally.rules)))


def replay(
    tools: Any,
    log: Log | None = None,
    *,
    store: str | os.PathLike[str] | None = None,
    at: datetime | str | None = None,
    client: Any = None,
    **settings: Any,
) -> dict[str, Profile]:
    """The profile of every user of a ``log``, or of a ``store`` that all workers reach, as of one moment.

    ``settings`` are ``Engine``'s: ``prior``, ``policy``, ``edges`` and ``transfer``.
    """
    if (log is None) == (store is None):
        raise InvalidInput("replay needs either a log or a store.")
    catalogue, logs = load_tools(tools), {}
    if log is not None:
        target, logs = None, _by_user(read_log(log, catalogue))
    else:
        refuse_missing(store)
        with closing(open_store(target := _shared(store))) as opened:
            logs = {user: [] for user in opened.users()}
    when = datetime.now(UTC) if at is None else validate.moment(at)
    work = partial(_profiles, {"tools": catalogue, "store": target, **settings}, when, logs.pop(None, []))
    return dict(pair for shard in _map_shards(work, sorted(logs.items()), client) for pair in shard)


def _shared(store: object) -> str:
    """A name for the store that means the same in every worker, whatever its working folder."""
    if isinstance(store, str | os.PathLike):
        with closing(open_store(store)) as opened:
            if not isinstance(opened, MemoryStore):
                return os.fspath(getattr(opened, "path", store))
    raise InvalidInput("Workers can only share a store that is named by a path or a postgresql:// URL.")


def _write(target: str, logs: Sequence[list[Record]]) -> int:
    with closing(open_store(target)) as store:
        return store.append(record for records in logs for record in records)


def _profiles(
    settings: dict[str, Any], at: datetime, shared: list[Record], logs: Sequence[tuple[str, list[Record]]]
) -> list[tuple[str, Profile]]:
    with Engine(**settings) as engine:
        engine._journal.append([*shared, *(record for _, records in logs for record in records)])
        return [(user, engine.profile(user, at=at)) for user, _ in logs]


def _by_user(records: Iterable[Record]) -> dict[Any, list[Record]]:
    """Unlike ``evidence.by_user``, it keeps repeats, the order of users, and everybody's records."""
    logs: dict[str | None, list[Record]] = {}
    for record in records:
        logs.setdefault(record.user, []).append(record)
    return logs


def _each_user(
    function: Callable[[str, list[Record]], R], shared: list[Record], logs: Sequence[tuple[str, list[Record]]]
) -> list[tuple[str, R]]:
    return [(user, function(user, [*shared, *records])) for user, records in logs]


def _map_shards(work: Callable[[Sequence[T]], R], items: Sequence[T], client: Any) -> list[R]:
    """``work`` on consecutive slices of ``items``, in order."""
    if client is None or not items:
        return [work(items)]
    size = -(-len(items) // (SHARDS_PER_THREAD * max(1, sum(client.nthreads().values()))))
    # Inside a partial, Dask does not search the data for tasks and keys.
    futures = [
        client.submit(partial(work, items[n : n + size]), pure=False) for n in range(0, len(items), size)
    ]
    return list(client.gather(futures))

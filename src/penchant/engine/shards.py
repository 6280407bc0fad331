"""Work on many users, shared out over a Dask cluster or done here, with the same result either way.

Users are independent given the prior and the rules for everybody, so any split by user gives one answer.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, TypeVar

from penchant.evidence import Record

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


def _by_user(records: Iterable[Record]) -> dict[Any, list[Record]]:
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

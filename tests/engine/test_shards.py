"""A real cluster of two worker processes gives what one process gives."""

import os
import random

import pytest

from penchant import Engine, InvalidInput, StoreError
from penchant.engine.shards import bulk_import, map_users, replay
from penchant.evidence import to_dict
from penchant.logs.reading import read_log
from tests.logs.test_importing import NOW, TOOLS
from tests.stores.places import DURABLE, place, rule

chance = random.Random(0)
LOG = [
    {
        "user": f"u{chance.randrange(12)}",
        "session": f"s{n // 30}",
        "at": f"2026-0{chance.randint(1, 5)}-01",
        "tool": "book_flight",
        "arguments": {"cabin": chance.choice(["economy", "business", "first"]), "passengers": n % 3},
    }
    for n in range(150)
] + [to_dict(rule(None))]
USERS = sorted({row["user"] for row in LOG[:-1]})


@pytest.fixture(scope="module")
def client():
    import dask
    from distributed import Client, LocalCluster

    # Even without a dashboard the scheduler serves HTTP, by default on every interface.
    options = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "scheduler_kwargs": {"dashboard": False},
    }
    with (
        dask.config.set({"distributed.worker.multiprocessing-method": "spawn"}),
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster) as client,
    ):
        yield client


def plain(profiles):
    return [(user, profile.to_dict()) for user, profile in profiles.items()]


def test_map_users(client):
    def ids(user, records):
        return [record.id for record in records]

    records = list(read_log(LOG))
    expected = {r.user: ["rule", *(s.id for s in records if s.user == r.user)] for r in records[:-1]}
    assert list(map_users(ids, records, client=client).items()) == list(expected.items())
    assert list(map_users(ids, records).items()) == list(expected.items())
    assert os.getpid() not in map_users(lambda *_: os.getpid(), records, client=client).values()
    assert map_users(ids, [], client=client) == {}


@pytest.mark.parametrize("kind", DURABLE)
def test_bulk_import_and_replay_equal_one_engine(client, kind, tmp_path):
    serial = Engine(TOOLS)
    report = serial.import_log(LOG)
    expected = plain({user: serial.profile(user, at=NOW) for user in USERS})
    with place(kind, tmp_path) as target:
        with pytest.raises(InvalidInput, match="Record 152"):
            bulk_import(TOOLS, [*LOG, {}], target, client=client)
        assert bulk_import(TOOLS, LOG, target, client=client) == report
        assert bulk_import(TOOLS, LOG, target).added == 0
        with Engine(TOOLS, store=target) as engine:
            assert [engine.export(user) for user in USERS] == [serial.export(user) for user in USERS]
        assert plain(replay(TOOLS, store=target, at=NOW, client=client)) == expected
    assert plain(replay(TOOLS, LOG, at=NOW, client=client)) == expected
    assert plain(replay(TOOLS, LOG, at=NOW)) == expected


def test_a_store_that_workers_cannot_share_is_refused():
    for store in (None, ":memory:"):
        with pytest.raises(InvalidInput, match="path or a postgresql"):
            bulk_import(TOOLS, LOG, store)
    with pytest.raises(InvalidInput, match="either"):
        replay(TOOLS)


def test_replaying_a_missing_store_is_refused_and_creates_none(tmp_path):
    with pytest.raises(StoreError, match="no store at"):
        replay(TOOLS, store=tmp_path / "misspelt.db")
    assert not list(tmp_path.iterdir())

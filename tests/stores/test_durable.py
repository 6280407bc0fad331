"""What both databases promise across connections and processes, and when rows are damaged."""

import subprocess
import sys
from contextlib import closing

import pytest

from penchant.errors import StoreError
from penchant.evidence import to_dict
from penchant.stores import open_store, rows
from tests.stores.places import call, ids, rule, run_sql

# Forks happen in a process of their own, since the test runner may hold threads of JAX or Z3.
PRELUDE = """
import os, sys, threading
from datetime import UTC, datetime
from penchant.evidence import Call
from penchant.stores import open_store

def write(store, id):
    store.append([Call(id=str(id), user="ana", at=datetime.now(UTC), tool="t", arguments={})])

def fork(work):
    if not (child := os.fork()):
        work()
        os._exit(0)
    return child

def wait(children):
    assert not any([os.waitpid(child, 0)[1] for child in children])
"""


def run(script, target):
    subprocess.run([sys.executable, "-c", PRELUDE + script, target], check=True, timeout=120)
    with closing(open_store(target)) as store:
        return set(ids(store.read("ana")))


def test_each_connection_sees_the_others_writes_and_erasures(target):
    with closing(open_store(target)) as one, closing(open_store(target)) as other:
        versions = [one.version()]
        other.append([call("ana", 1)])
        versions.append(one.version())
        page = one.read("ana")
        other.erase("ana")
        versions.append(one.version())
        assert (ids(page), len(set(versions))) == (["1"], 3)
        assert one.read("ana", page.cursor).whole


def test_many_processes_create_a_store_at_once(target):
    script = """
import penchant.stores.sqlite
gate, opener = os.pipe()
children = [fork(lambda: (os.read(gate, 1), write(open_store(sys.argv[1]), n))) for n in range(8)]
os.write(opener, bytes(8))
wait(children)
"""
    assert run(script, target) == set("01234567")


def test_forks_of_a_busy_process_write_on_after_it_closes(target):
    script = """
store = open_store(sys.argv[1])
busy = threading.Thread(target=lambda: [write(store, f"thread{n}") for n in range(40)])
write(store, "before")
busy.start()
gate, opener = os.pipe()
children = [fork(lambda: (write(store, f"a{n}"), os.read(gate, 1), write(store, f"b{n}"))) for n in range(3)]
busy.join()
write(store, "after")
store.close()
os.write(opener, bytes(3))
wait(children)
"""
    assert len(run(script, target)) == 2 + 40 + 6


@pytest.mark.parametrize(
    "damage",
    [
        "DELETE FROM {p}records WHERE cursor = (SELECT max(cursor) FROM {p}records)",
        "DELETE FROM {p}records WHERE cursor = (SELECT min(cursor) FROM {p}records)",
        "DELETE FROM {p}records",
        "DELETE FROM {p}logs",
        "UPDATE {p}logs SET head = head - 1",
        "UPDATE {p}logs SET head = head - 2",
        "UPDATE {p}logs SET head = head + 4294967296",
        "UPDATE {p}records SET body = (SELECT body FROM {p}records ORDER BY cursor LIMIT 1)",
    ],
)
def test_damaged_rows_are_an_error_and_not_a_shorter_log(target, damage):
    with closing(open_store(target)) as store:
        store.append([call("ana", 1), rule("ana")])
        run_sql(target, damage)
        with pytest.raises(StoreError, match="damaged"):
            store.read("ana")


def test_a_write_does_not_start_a_new_log_over_a_lost_one(target):
    with closing(open_store(target)) as store:
        store.append([rule("ana")])
        run_sql(target, "DELETE FROM {p}logs")
        with pytest.raises(StoreError, match="damaged"):
            store.append([call("ana", 1)])


def test_a_damaged_snapshot_is_only_a_missing_one(target):
    with closing(open_store(target)) as store:
        store.append([call("ana", 1)])
        store.save_snapshot("ana", "key", store.read("ana").cursor, b"data")
        run_sql(target, "UPDATE {p}snapshots SET cursor = cursor + 1")
        assert store.load_snapshot("ana", "key") is None


def test_a_record_of_a_newer_format_is_not_skipped(target, monkeypatch):
    with closing(open_store(target)) as store:
        with monkeypatch.context() as later_release:
            later_release.setattr(rows, "to_dict", lambda record: to_dict(record) | {"format": 99})
            store.append([rule("ana")])
        with pytest.raises(StoreError, match="format 99"):
            store.read("ana")

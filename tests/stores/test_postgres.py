"""What is particular to PostgreSQL: passwords, dropped connections and large transactions."""

import os
import socket
import threading
import traceback
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from penchant.errors import StoreError
from penchant.stores import open_store
from tests.stores.places import call, ids, place, run_sql


@pytest.fixture
def url(tmp_path):
    with place("postgres", tmp_path) as url:
        yield url


@pytest.mark.parametrize(
    "template",
    [
        "postgresql://ana:{secret}@127.0.0.1:{port}/db",
        "postgres://ana:{secret}%zz@127.0.0.1:{port}/db",
        "postgresql://ana:{secret} x@[127.0.0.1:{port}/db",
        "postgresql://ana:x@127.0.0.1:{secret}@127.0.0.1:{port}/db",
        "postgresql://127.0.0.1:{secret}/x@127.0.0.1:{port}/db",
        "postgresql+psycopg://127.0.0.1:{port}/db?password={secret}&nonsense=1",
    ],
)
def test_a_password_never_appears_in_an_error(template):
    secret = "hunter2"
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        with pytest.raises(StoreError) as caught:
            open_store(template.format(secret=secret, port=unheard.getsockname()[1]))
    assert secret not in "".join(traceback.format_exception(caught.value))
    assert caught.value.__context__ is None


@pytest.mark.postgres
def test_a_wrong_password_names_the_cause(url):
    with pytest.raises(StoreError, match="authentication failed") as caught:
        open_store(f"{url}&password=hunter2&user=nobody_here")
    assert "hunter2" not in str(caught.value)


@pytest.mark.postgres
def test_dropped_connections_are_replaced_without_threads(url):
    threads = set(threading.enumerate())
    with closing(open_store(f"{url}&application_name=dropped")) as store:
        for n in range(2):
            store.append([call("ana", n)])
            drop = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = 'dropped'"
            assert run_sql(url, drop)
        assert ids(store.read("ana")) == ["0", "1"]
        assert set(threading.enumerate()) <= threads


@pytest.mark.postgres
def test_a_server_that_does_not_answer_is_an_error(url, monkeypatch):
    import psycopg

    with closing(open_store(url)) as store:
        with psycopg.connect(url) as other, monkeypatch.context() as patch:
            patch.setattr("penchant.stores.postgres_pool.SILENCE", 0.2)
            other.execute("LOCK TABLE penchant_logs")
            with pytest.raises(StoreError, match="no answer"):
                store.read("ana")
        assert store.read("ana").records == []


@pytest.mark.postgres
def test_one_append_may_hold_more_users_than_the_server_has_locks(url):
    with closing(open_store(url)) as store:
        assert store.append(call(f"u{n}", 1) for n in range(15_000)) == 15_000
        assert ids(store.read("u14999")) == ["1"]


@pytest.mark.postgres
def test_a_read_only_server_serves_reads_and_refuses_writes(url):
    with closing(open_store(url)) as store:
        store.append([call("ana", 1)])
    with closing(open_store(f"{url}%20-cdefault_transaction_read_only%3Don")) as store:
        with pytest.raises(StoreError, match="read-only"):
            store.append([call("ana", 2)])
        assert ids(store.read("ana")) == ["1"]


@pytest.mark.postgres
def test_workers_share_a_store_through_pgbouncer_in_transaction_mode(url):
    if not (pooled := os.environ.get("PENCHANT_TEST_PGBOUNCER")):
        pytest.skip("PENCHANT_TEST_PGBOUNCER names no PgBouncer: use scripts/with-postgres")
    name = f"test_{uuid.uuid4().hex}"  # PgBouncer passes on no search path, so this needs a database.
    run_sql(url, f"CREATE DATABASE {name}")

    def work(worker):
        with closing(open_store(f"{pooled.rpartition('/')[0]}/{name}")) as store:
            for n in range(20):  # psycopg would prepare a statement at its sixth use.
                store.append([call("ana", f"{worker}-{n}"), call(f"user{worker}", n)])
                store.save_snapshot("ana", "key", store.read("ana").cursor, b"state")
                assert store.version() and store.load_snapshot("nobody", "key") is None
            assert store.erase(f"user{worker}") == 20
            return len(store.read("ana").records)

    try:
        with ThreadPoolExecutor(4) as pool:
            assert max(pool.map(work, range(4))) == 80
    finally:
        run_sql(url, f"DROP DATABASE {name} WITH (FORCE)")

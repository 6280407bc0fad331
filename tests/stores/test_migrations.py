"""Schema versions, on both databases."""

from contextlib import closing
from pathlib import Path

import pytest

from penchant.errors import StoreError
from penchant.stores import open_store
from tests.stores.places import EVERY_KIND, call, ids, run_sql

SECOND = ["CREATE TABLE tallies (n integer)", "INSERT INTO tallies SELECT count(*) FROM {p}records"]
THIRD = ["ALTER TABLE tallies ADD COLUMN doubled integer", "UPDATE tallies SET n = n + 100, doubled = 2 * n"]


def later_release(target, *steps):
    if target.startswith("postgres"):
        from penchant.stores.postgres import MIGRATIONS
        from penchant.stores.postgres import PostgresStore as Kind
    else:
        from penchant.stores.sqlite import MIGRATIONS
        from penchant.stores.sqlite import SqliteStore as Kind
    prefix = "penchant_" if target.startswith("postgres") else ""
    return closing(Kind(target, [*MIGRATIONS, *([sql.format(p=prefix) for sql in step] for step in steps)]))


@pytest.fixture
def first_version(target):
    kind = "postgres" if target.startswith("postgres") else "sqlite"
    run_sql(target, (Path(__file__).parent / "fixtures" / f"{kind}-1.sql").read_text())
    return target


def test_a_store_of_version_1_opens_and_goes_on(first_version):
    with closing(open_store(first_version)) as store:
        assert store.read("ana").records + store.read(None).records == EVERY_KIND
        assert store.load_snapshot("ana", "key") == (store.read("ana").cursor, b"\0snapshot")
        assert store.append([*EVERY_KIND, call("ana", "new"), call("bo", "new")]) == 2
        assert ids(store.read("ana"))[-1:] == ids(store.read("bo")) == ["new"]


@pytest.mark.parametrize("releases", [[2, 2], [1, 2]])
def test_migrations_run_in_order_and_once(first_version, releases):
    for steps in releases:
        with later_release(first_version, *[SECOND, THIRD][:steps]) as store:
            assert store.read("ana").records == EVERY_KIND[:-1]
    assert run_sql(first_version, "SELECT n, doubled FROM tallies") == [(106, 12)]


def test_a_failed_migration_changes_nothing(first_version):
    with pytest.raises(StoreError):
        later_release(first_version, ["DELETE FROM {p}records"], ["UPDATE nowhere SET n = 1"])
    with closing(open_store(first_version)) as store:
        assert store.read("ana").records == EVERY_KIND[:-1]


def test_a_newer_version_is_refused_untouched(first_version):
    with later_release(first_version, SECOND):
        pass
    before = None if first_version.startswith("postgres") else Path(first_version).read_bytes()
    with pytest.raises(StoreError, match=r"version 2, newer .* upgrade"):
        open_store(first_version)
    assert before is None or Path(first_version).read_bytes() == before
    with later_release(first_version, SECOND) as store:
        assert store.read("ana").records == EVERY_KIND[:-1]


def test_somebody_elses_tables_are_refused(target):
    run_sql(target, "CREATE TABLE {p}records (title text); INSERT INTO {p}records VALUES ('Blue')")
    with pytest.raises(StoreError, match="not a Penchant store"):
        open_store(target)
    assert run_sql(target, "SELECT * FROM {p}records") == [("Blue",)]

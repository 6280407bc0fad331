"""The SQLite file itself: foreign files, damaged bytes, and what an erasure leaves."""

import random
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from penchant.errors import InvalidInput, StoreError
from penchant.stores import open_store, sqlite_file
from tests.stores.places import call, ids, rule, run_sql


def contents(folder):
    return {
        path.name: path.read_bytes() for path in folder.iterdir() if not path.name.endswith(("-shm", "-lock"))
    }


@pytest.mark.parametrize("content", [b"x", b"name,age\n", b"SQLite format 3\0" + b"\xff" * 5000])
def test_a_file_that_is_not_a_database_is_refused_untouched(tmp_path, content):
    (tmp_path / "x").write_bytes(content)
    with pytest.raises(StoreError, match="not a Penchant store"):
        open_store(tmp_path / "x")
    assert contents(tmp_path) == {"x": content}


@pytest.mark.parametrize("journal", ["delete", "wal"])
@pytest.mark.parametrize("crashed", [False, True])
def test_another_programs_database_is_refused_untouched(tmp_path, journal, crashed):
    (live := tmp_path / "live").mkdir()
    with closing(sqlite3.connect(live / "x.db")) as db:
        db.executescript(f"PRAGMA journal_mode = {journal}; PRAGMA user_version = 1; CREATE TABLE songs (x)")
        folder = shutil.copytree(live, tmp_path / "copy") if crashed else live
    before = contents(folder)
    with pytest.raises(StoreError, match="not a Penchant store"):
        open_store(folder / "x.db")
    assert contents(folder) == before


def test_targets(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    name = "a b?#%41é.db"
    Path(name).touch()
    for n, target in enumerate([name, tmp_path / name, f"sqlite:///{name}", f"sqlite:///{tmp_path / name}"]):
        with closing(open_store(target)) as store:
            store.append([call("ana", n)])
            assert len(store.read("ana").records) == n + 1
    assert open_store(":memory:").append([call("ana", 0)]) == 1
    assert list(contents(tmp_path)) == [name]
    for target in (tmp_path, "nowhere/x.db", "a\0b", "mysql://ana:hunter2@db/x", "dbname=x password=hunter2"):
        with pytest.raises(StoreError) as caught:
            open_store(target)
        assert "hunter2" not in str(caught.value)
    for target in ("", 7):
        with pytest.raises(InvalidInput):
            open_store(target)


def test_the_version_holds_still_between_writes(tmp_path):
    with closing(open_store(tmp_path / "x.db")) as store:
        store.append([call("ana", 1)])
        version = store.version()
        store.read("ana")
        store.append([call("ana", 1)])
        assert store.version() == version


def test_writing_to_a_deleted_file_is_an_error(tmp_path):
    with closing(open_store(tmp_path / "x.db")) as store:
        store.append([call("ana", 1)])
        (tmp_path / "x.db").unlink()
        with pytest.raises(StoreError):
            store.append([call("ana", 2)])


def test_copying_the_file_does_not_cut_a_process_off_from_the_others(tmp_path):
    def elsewhere(statement):
        script = f"""
from penchant.evidence import Rule
from penchant.stores import open_store
from datetime import UTC, datetime
store = open_store({str(tmp_path / "x.db")!r})
{statement}
store.close()"""
        subprocess.run([sys.executable, "-c", script], check=True)

    with closing(open_store(tmp_path / "x.db")) as store:
        store.append([call("ana", 1)])
        contents(tmp_path)
        elsewhere("pass")
        version = store.version()
        elsewhere("store.append([Rule(id='r', user='ana', at=datetime.now(UTC), tool='t', expression='x')])")
        assert store.version() != version
        store.append([call("ana", 2)])
        elsewhere("assert [record.id for record in store.read('ana').records] == ['1', 'r', '2']")


def test_a_held_lock_stops_writes_but_not_reads(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite_file, "PATIENCE", 0.05)
    with closing(open_store(tmp_path / "x.db")) as store, closing(sqlite3.connect(store.path)) as other:
        store.append([call("ana", 1)])
        other.execute("BEGIN IMMEDIATE")
        store.save_snapshot("ana", "key", store.read("ana").cursor, b"skipped")
        with pytest.raises(StoreError, match="locked"):
            store.append([call("ana", 2)])
        other.rollback()
        assert (store.append([call("ana", 2)]), store.load_snapshot("ana", "key")) == (1, None)


def test_no_flipped_bit_hides_or_alters_a_record(tmp_path):
    logs = {user: [call(user, n) for n in range(6)] + [rule(user)] for user in ("ana", "bo", "cy")}
    logs[None] = [rule(None)]
    with closing(open_store(tmp_path / "x.db")) as store:
        store.append(record for log in logs.values() for record in log)
    sound, chance, refusals = (tmp_path / "x.db").read_bytes(), random.Random(0), 0
    # Every byte outside the bodies and the schema's text, and a sample of those.
    places = [n for n, byte in enumerate(sound) if byte and (not 32 <= byte < 127 or chance.random() < 0.05)]
    for place in places:
        damaged = bytearray(sound)
        damaged[place] ^= 1 << chance.randrange(8)
        (path := tmp_path / f"{place}.db").write_bytes(damaged)
        try:
            with closing(open_store(path)) as store:
                assert {user: store.read(user).records for user in logs} == logs, place
        except StoreError:
            refusals += 1
        path.unlink()
    assert refusals > len(places) / 4


def test_a_rule_outlives_the_loss_of_the_journal(tmp_path):
    with closing(open_store(tmp_path / "x.db")) as store:
        store.append([rule("ana")])
        shutil.copy(tmp_path / "x.db", tmp_path / "copy.db")
    with closing(open_store(tmp_path / "copy.db")) as copy:
        assert ids(copy.read("ana")) == ["rule"]


def test_an_erasure_leaves_nothing_while_others_are_connected(tmp_path):
    chance = random.Random(0)
    users = [f"user-{n:02}-name" for n in range(30)]
    with closing(open_store(tmp_path / "x.db")) as store, closing(open_store(tmp_path / "x.db")) as other:
        for n in range(20):  # Interleaved, so that pages split and rows move.
            store.append(call(user, n, note=f"{user} " * chance.choice([1, 9, 900])) for user in users)
        for user in users[::6]:
            other.save_snapshot(user, "key", other.read(user).cursor, user.encode() * 999)
            assert user.encode() in b"".join(contents(tmp_path).values())
            assert store.erase(user) == 20
            assert user.encode() not in b"".join(path.read_bytes() for path in tmp_path.iterdir())
        assert [len(other.read(user).records) for user in users] == [0, 20, 20, 20, 20, 20] * 5


def test_an_erasure_that_a_reader_holds_up_says_so_and_can_be_finished(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite_file, "PATIENCE", 0.05)
    with closing(open_store(tmp_path / "x.db")) as store, closing(sqlite3.connect(store.path)) as backup:
        store.append([call("anastasia", 1)])
        backup.execute("BEGIN")
        backup.execute("SELECT * FROM records").fetchall()
        with pytest.raises(StoreError, match="traces remain"):
            store.erase("anastasia")
        backup.rollback()
        assert store.erase("anastasia") == 0
        assert run_sql(str(store.path), "SELECT erasures, scrubbed FROM counters") == [(1, 1)]
        assert b"anastasia" not in b"".join(contents(tmp_path).values())


def test_no_commit_or_checkpoint_happens_outside_the_turnstile(tmp_path, monkeypatch):
    """Before 3.51.3, SQLite can lose a commit that races with another connection's checkpoint."""
    path, seen = tmp_path / "prefs.db", []

    def trace(statement):
        if statement.startswith(("COMMIT", "VACUUM", "PRAGMA wal_checkpoint")):
            with sqlite_file.Turnstile(path).held(0) as is_free:
                seen.append((statement.split()[0], is_free))

    with closing(open_store(path)) as store:
        with store._writer as db:
            db.set_trace_callback(trace)
        store.append([call("ana", 1), rule("ana")])
        store.save_snapshot("ana", "key", store.read("ana").cursor, b"state")
        store.erase("ana")
        assert set(seen) == {("COMMIT", False), ("PRAGMA", False), ("VACUUM", False)}

        monkeypatch.setattr(sqlite_file, "PATIENCE", 0.05)
        with sqlite_file.Turnstile(path).held(0), pytest.raises(StoreError, match="another writer"):
            store.append([call("ana", 2)])

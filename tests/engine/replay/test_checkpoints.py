"""Windows, checkpoints, snapshots and the cache save work, and never change a belief."""

import os
import pickle
import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from itertools import groupby

import numpy as np
import pytest
import zstandard
from hypothesis import given, settings
from hypothesis import strategies as st

from penchant import Engine, InvalidInput, Prior
from penchant.engine.replay import checkpoints, histories, packing, snapshot, window
from penchant.models import Model
from penchant.stores import open_store
from tests.travel import TOOLS, day

CALLS = [
    ("book_flight", {"cabin": "economy", "passengers": 2}),
    ("book_flight", {"cabin": "first"}),
    ("book_hotel", {"room": "suite", "guests": "3"}),
    ("order_pizza", {"toppings": ["egg", "ham"]}),
]
SLOTS = [("book_flight", "cabin"), ("book_hotel", "room"), ("order_pizza", "toppings")]
FUTURE = 9000  # Days.

LAGS = st.sampled_from([0, 0, 0, 0, 1, 2, 5, 20, -FUTURE])  # How long before its arrival an item is dated.
STEPS = st.one_of(
    st.tuples(
        st.just("call"),
        st.sampled_from(CALLS),
        LAGS,
        st.none() | st.integers(0, 9),
        st.sampled_from(["user", "user", "corrected", "accepted", "engine"]),
    ),
    st.tuples(st.just("call"), st.sampled_from(CALLS), st.just(0), st.none(), st.just("user")),
    st.tuples(st.just("tell"), st.sampled_from(["first", "business"]), LAGS, st.none() | st.integers(1, 9)),
    st.tuples(st.just("retract"), st.integers(1, 30)),
    st.tuples(st.just("read"), st.integers(0, 30) | st.just(2 * FUTURE)),
    st.tuples(st.sampled_from(["restart", "crash", "others"])),
)


def beliefs(engine, at=None):
    return [engine.belief("ana", *slot, at=at, context={"hours": 2}).probabilities for slot in SLOTS]


def from_nothing(engine):
    """An engine that has never read the user, with the same log in the same order."""
    fresh = Engine(TOOLS)
    fresh.store.append(engine.store.read("ana").records)
    return fresh


@settings(max_examples=20)
@given(st.lists(STEPS, min_size=15, max_size=40), st.sampled_from([0, 0.05, 64]))
def test_any_order_of_writes_retractions_and_restarts_equals_a_replay_from_nothing(steps, cache_mb):
    store, ids = open_store(None), []
    engine, views = Engine(TOOLS, store=store, cache_mb=cache_mb), []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(window, "KEPT", 3)
        patch.setattr(checkpoints, "APART", 4)
        patch.setattr(histories, "SNAPSHOT_EVERY", 3)
        for n, step in enumerate(steps):
            at = None
            match step:
                case "call", call, lag, session, source:
                    options = {"session": session, "source": source, "context": {"hours": n % 3}}
                    ids.append(engine.observe("ana", *call, at=day(n - lag), **options))
                case "tell", value, lag, lasts:
                    dates = {"at": day(n - lag), "expires": lasts and day(n - lag + lasts)}
                    ids.append(engine.tell("ana", "book_flight", "cabin", value, **dates))
                case "retract", back if ids:
                    engine.retract("ana", ids.pop(-min(back, len(ids))))
                case "read", when:
                    at = day(when)
                case ("others",):
                    for user in ("bo", "cy", "di"):
                        engine.decide(user, "book_hotel")
                case ("restart" | "crash" as how,):
                    if how == "restart":
                        engine.close()
                    engine = Engine(TOOLS, store=store, cache_mb=cache_mb)
            seen = beliefs(engine, at)
            if at is not None or n % 5 == 0 or n == len(steps) - 1:
                views.append((from_nothing(engine), at, seen))
    for fresh, at, seen in views:
        assert seen == beliefs(fresh, at)


@pytest.fixture
def replayed(monkeypatch):
    """The observations that any model takes in from now on."""
    taken, replay = [], Model.replay

    def counting(model, state, observations):
        taken.extend(observations)
        return replay(model, state, observations)

    monkeypatch.setattr(Model, "replay", counting)
    return taken


def log(calls):
    return [
        {"user": "ana", "tool": "book_hotel", "arguments": {"room": "suite"}, "at": day(n), "session": n}
        for n in range(calls)
    ]


@pytest.fixture(scope="module")
def imported(tmp_path_factory):
    file = tmp_path_factory.mktemp("imported") / "s.db"
    with Engine(TOOLS, store=file) as engine:
        engine.require("ana", "book_flight", "cabin != 'first'")
        engine.import_log(log(400))
    return file


@pytest.fixture
def path(imported, tmp_path):
    return shutil.copyfile(imported, tmp_path / "s.db")


def test_the_first_read_after_an_import_replays_nothing(path, replayed):
    with Engine(TOOLS, store=path) as engine:
        assert engine.belief("ana", "book_hotel", "room").best == "suite"
        assert not engine.check("ana", "book_flight", {"to": "Oslo", "cabin": "first"}).ok
    assert replayed == []


def test_an_import_can_leave_the_replay_for_later(tmp_path, replayed):
    with Engine(TOOLS, store=tmp_path / "s.db") as engine:
        engine.import_log(log(120), snapshots=False)
    assert replayed == []


def test_a_snapshot_of_another_model_or_a_damaged_one_is_not_used(path, replayed):
    with Engine(TOOLS, store=path, prior=Prior(memory=0.1)) as engine:
        beliefs(engine)
    assert len(replayed) == 400
    assert snapshot.load(engine.model, 1, b"not a snapshot") is None


@pytest.mark.parametrize("back", [1, 30, 150])
@pytest.mark.parametrize("change", ["late", "retracted", "resumed"])
def test_a_change_costs_in_step_with_what_follows_it(path, replayed, change, back):
    with Engine(TOOLS, store=path) as engine:
        if change == "retracted":
            engine.retract("ana", engine.export("ana")[-back]["id"])
        else:
            place = {"at": day(399.5 - back)} if change == "late" else {"session": 400 - back}
            engine.observe("ana", "book_hotel", {"room": "deluxe"}, **place)
        seen = beliefs(engine)
        assert len(replayed) <= 2 * back + checkpoints.APART
        assert seen == beliefs(from_nothing(engine))


def test_a_record_dated_in_the_future_costs_later_turns_nothing(path, replayed):
    with Engine(TOOLS, store=path) as engine:
        engine.observe("ana", "book_hotel", {"room": "deluxe"}, at=datetime.now(UTC) + timedelta(1))
        for _ in range(5):
            engine.observe("ana", "book_hotel", {"room": "suite"})
            beliefs(engine)
    assert [seen.value for seen in replayed] == ["suite"] * 5


def test_short_lived_engines_renew_the_snapshot(path, replayed):
    for _ in range(30):
        with Engine(TOOLS, store=path) as engine:
            replayed.clear()
            engine.feedback(engine.decide("ana", "book_hotel"), {"room": "suite"})
            assert len(replayed) <= histories.WORTH_SAVING


def test_parallel_cold_reads_replay_once(replayed):
    engine = Engine(TOOLS)
    engine.import_log(log(150))
    with ThreadPoolExecutor(8) as pool:
        assert len(list(groupby(pool.map(lambda _: beliefs(engine), range(8))))) == 1
    assert len(replayed) == 150


def test_a_user_who_was_packed_away_is_not_replayed(replayed):
    engine = Engine(TOOLS, cache_mb=0.3)
    engine.import_log(log(30))
    before = beliefs(engine)
    for user in range(10):
        engine.decide(f"u{user}", "book_hotel")
    assert engine._journal._histories._cache.active("ana") is None
    assert (beliefs(engine), len(replayed)) == (before, 30)


def test_every_kind_of_state_survives_packing():
    engine = Engine(TOOLS)
    offers = {"suite": {"price": 300}, "standard": {"price": 90}}
    for n in range(12):
        source = ["user", "corrected", "accepted"][n % 3]
        engine.observe("ana", *CALLS[n % 4], context={"hours": n, "purpose": "work"}, source=source)
        engine.observe("ana", "set_thermostat", {"temperature": 19 + n / 2, "wake_time": "07:00"})
        engine.observe("ana", "book_hotel", {"room": "suite"}, options={"room": offers})
    engine.tell("ana", "book_flight", "seat", "aisle", context={"purpose": "work"})
    engine.tell("ana", "book_flight", "cabin", "first", stance="avoid", expires=day(FUTURE))
    state = engine._journal.history("ana").state(datetime.now(UTC))
    np.testing.assert_equal(packing.unpack(packing.pack(state)), state)


def test_a_snapshot_cannot_run_code(tmp_path):
    class Planted:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    with pytest.raises(packing.Damaged):
        packing.unpack(zstandard.compress(pickle.dumps(Planted())))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("size", [-1, "64", True, float("nan")])
def test_a_cache_size_that_is_no_size_is_refused(size):
    with pytest.raises(InvalidInput, match="cache_mb"):
        Engine(TOOLS, cache_mb=size)

"""Seeing what the gate does, through every host: ``on_ruling``, and shadow mode's own store."""

import pytest

from penchant import Engine, InvalidInput
from penchant.integrations import Attempt, Gate
from penchant.stores.memory import MemoryStore
from tests.engine.gate.airline import FLIGHT, habit
from tests.integrations.hosts import HOSTS

ECONOMY, BUSINESS = ({"to": "Rome", "cabin": cabin} for cabin in ("economy", "business"))


@pytest.mark.parametrize("start", HOSTS)
def test_each_live_ruling_is_seen_once(start, airline):
    seen = []
    host = start(airline, on_ruling=seen)
    habit(host.engine, cabin="economy")
    host.say("A flight to Rome", {"to": "Rome"})
    host.engine.deny("ana", FLIGHT)
    host.say("Another", ECONOMY)
    assert [ruling.action for ruling in seen] == ["run", "block"]
    assert airline.booked == [ECONOMY] and seen[0].arguments["cabin"] == "economy"


def test_a_watcher_that_fails_stops_no_call(airline, caplog):
    gate = Gate(Engine([airline.book_flight]), user="ana", on_ruling=lambda ruling: 1 / 0)
    assert gate.admit(Attempt(FLIGHT, ECONOMY, "Economy to Rome")).runs
    assert "ZeroDivisionError" in caplog.text


@pytest.mark.parametrize("start", HOSTS)
def test_shadow_mode_learns_a_new_user_in_its_own_store(start, airline):
    seen, own, sessions = [], MemoryStore(), iter(range(100))
    host = start(airline, shadow=seen, shadow_store=own, session=lambda *run: str(next(sessions)))
    for _ in range(4):
        host.history.clear()
        host.say("Economy to Rome", ECONOMY)
    host.history.clear()
    assert host.say("A flight to Rome", BUSINESS) == ["Booked Rome."]
    assert (airline.booked[-1], seen[-1].arguments["cabin"]) == (BUSINESS, "economy")
    assert not list(host.engine.store.users())
    assert set(Engine([airline.book_flight], store=own).belief("ana", FLIGHT, "cabin").support) == {"economy"}


def test_the_shadow_store_follows_live_rules_and_erasures(airline):
    engine, seen, own = Engine([airline.book_flight]), [], MemoryStore()
    gate = Gate(engine, user="ana", shadow=seen, shadow_store=own)
    attempt = Attempt(FLIGHT, ECONOMY, "Economy to Rome")
    gate.learn(gate.admit(attempt))
    rule = engine.deny("ana", FLIGHT)
    assert gate.admit(attempt).runs
    engine.retract("ana", rule)
    gate.admit(attempt)
    assert [ruling.action for ruling in seen] == ["run", "block", "run"]
    engine.forget("ana")
    assert not list(own.users())


def test_a_shadow_store_is_for_shadow_mode_and_is_not_the_live_one(airline, tmp_path):
    with Engine([airline.book_flight], store=tmp_path / "prefs.db") as engine:
        with pytest.raises(InvalidInput, match="set shadow too"):
            Gate(engine, user="ana", shadow_store=tmp_path / "shadow.db")
        for live in (engine.store, tmp_path / "." / "prefs.db"):
            with pytest.raises(InvalidInput, match="engine's own"):
                Gate(engine, user="ana", shadow=True, shadow_store=live)

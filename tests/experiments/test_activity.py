from penchant import Engine
from penchant.experiments.activity import report
from penchant.integrations import Attempt, Gate
from penchant.stores.memory import MemoryStore
from tests.engine.gate.cafe import COFFEE, LATTE, TOOLS, run, used_to

COUNTS = ("calls", "fills", "corrections", "questions", "blocks")


def counts(engine):
    return [report(engine)["Activity"]["all"][name] for name in COUNTS]


def test_it_counts_fills_corrections_questions_and_blocks():
    engine = used_to(COFFEE, milk="oat")
    run(engine, COFFEE, LATTE, "A latte", session="a")
    run(engine, COFFEE, LATTE | {"milk": "soy"}, "No, a latte with soy", session="a")
    engine.feedback(engine.decide("ana", COFFEE, LATTE), LATTE | {"milk": "whole"})
    assert run(engine, "book_flight", {"to": "Rome"}, "To Rome").question
    engine.deny("ana", "rent_car")
    assert not run(engine, "rent_car", {"city": "Rome"}, "A car in Rome").runs
    run(engine, "read_file", {"path": "a.txt"}, None)  # It teaches nothing, and counts all the same.
    assert counts(engine) == [12, 2, 2, 1, 1]


def test_it_scores_beliefs_by_period_beside_the_last_value():
    engine = Engine(TOOLS)
    for day, milk in enumerate(["oat"] * 5 + ["soy", "oat", "oat"], 1):
        engine.observe("ana", COFFEE, {"milk": milk}, at=f"2026-0{1 + (day > 4)}-{day:02}")
    found = report(engine, by="month")["Calibration"]
    assert list(found.rows) == ["all", "2026-01", "2026-02"]
    assert [found["2026-02"][name].value for name in ("right", "last value right")] == [0.75, 0.5]


def test_a_shadow_store_shows_what_would_have_been_filled():
    own = MemoryStore()
    gate = Gate(used_to(COFFEE, milk="oat"), user="ana", shadow=[], shadow_store=own)
    gate.learn(gate.admit(Attempt(COFFEE, LATTE, "A latte")))
    assert counts(Engine(TOOLS, store=own))[1] == 1


def test_an_empty_store_says_so():
    assert "no calls yet" in report(Engine(TOOLS)).to_html()

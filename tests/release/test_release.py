"""Programs written against release 0e7369e still run, and what it stored still opens.

``manual`` holds the Python examples of its manual, a file for each page, and ``examples`` its example
programs. ``stored`` holds files that it wrote. None of them may be edited.
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from penchant import Belief, Decision, Engine, Prior
from penchant.llm_adapters import Calibration
from tests.test_docs import run

HERE = Path(__file__).parent
STORED = HERE / "stored"
TOOLS = STORED / "tools.json"
PROGRAMS = [
    p for p in sorted([*HERE.glob("manual/*.py"), *HERE.glob("examples/*.py")]) if "server" not in p.name
]
EXPORTED = [json.loads(line) for line in (STORED / "export.jsonl").read_text("utf-8").splitlines()]


@pytest.mark.parametrize("program", PROGRAMS, ids=lambda program: program.stem)
def test_a_released_program_runs(program, tmp_path):
    done = run([sys.executable, program], tmp_path, stdin=subprocess.DEVNULL)
    assert done.returncode == 0, done.stderr
    assert program.parent.name == "manual" or "Booked economy to Lisbon for at most 400." in done.stdout


@pytest.fixture(params=["store", "export"])
def engine(request, tmp_path):
    if request.param == "store":
        shutil.copy(STORED / "store.db", tmp_path)
    with Engine(TOOLS, store=tmp_path / "store.db") as engine:
        if request.param == "export":
            engine.import_log(STORED / "export.jsonl")
        yield engine


def test_every_record_is_there(engine):
    assert [item for user in ("ana", "bø", None) for item in engine.export(user)] == EXPORTED


def test_habits_and_statements_hold(engine):
    decision = engine.decide("ana", "book_flight", {"to": "Oslo"}, at="2026-02-01")
    assert decision.arguments == {"to": "Oslo", "cabin": "economy", "seat": "aisle", "max_price": 400}
    at_work = engine.belief("ana", "book_flight", "cabin", at="2026-02-01", context={"trip": "work"})
    assert at_work.best == "business"


def test_accepted_rules_bind_and_a_proposed_one_does_not(engine):
    def broken(user, **call):
        return [found.rule for found in engine.check(user, "book_flight", {"to": "Oslo"} | call).violations]

    assert broken("ana", max_price=400, cabin="first") == []
    assert broken("ana", max_price=401) == ["max_price <= 400"]
    assert broken("bø", passengers=5) == ["party_size <= 4"]
    assert broken("cy", to="Atlantis") == ['to != "Atlantis"']


def test_a_decision_opens_and_can_be_answered(engine):
    text = (STORED / "decision.json").read_text("utf-8")
    decision = Decision.from_json(text)
    assert json.loads(decision.to_json()) == json.loads(text)
    assert engine.answer(decision, "suite").arguments == {"city": "Oslo", "room": "suite"}


def test_a_belief_opens():
    text = (STORED / "belief.json").read_text("utf-8")
    assert json.loads(Belief.from_json(text).to_json()) == json.loads(text)


def test_a_prior_opens_and_informs_a_new_user():
    prior = Prior.load(STORED / "prior.json")
    assert prior.to_dict() == json.loads((STORED / "prior.json").read_bytes())
    chances = Engine(TOOLS, prior=prior).belief("new", "book_flight", "cabin").probabilities
    assert chances["first"] < 0.1 < 0.3 < chances["economy"]


def test_a_calibration_opens():
    loaded = Calibration.load(STORED / "calibration.json")
    assert (loaded.method, loaded.bias, loaded.prior, loaded.witness) == ("closed", 0.3, 0.7, 0.1)

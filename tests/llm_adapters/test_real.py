"""With a real model, such as the one that ``scripts/local-llm 360M`` serves."""

import os

import pytest

from penchant.engine.engine import Engine
from penchant.integrations import Attempt, Gate
from penchant.llm_adapters import LiteLLM, ask_json
from penchant.llm_adapters.structured import record
from tests.llm_adapters.travel import TOOLS, assistant, gist, user

pytestmark = pytest.mark.llm


@pytest.fixture(scope="module")
def llm():
    if not (name := os.environ.get("PENCHANT_TEST_LLM")):
        pytest.skip("PENCHANT_LLM names no model; try scripts/local-llm 360M")
    base, key = (os.environ.get(f"PENCHANT_TEST_LLM_API_{part}") for part in ("BASE", "KEY"))
    return LiteLLM(name, api_base=base, api_key=key)


def test_a_reply_follows_its_schema_and_is_counted(llm):
    before = llm.usage
    assert ask_json(llm, "Name the city.", "Lisbon", record(city={"enum": ["Lisbon"]})) == {"city": "Lisbon"}
    assert llm.usage.calls == before.calls + 1
    assert llm.usage.reply_tokens > before.reply_tokens


def test_ingest_learns_what_the_user_said_and_nothing_else(llm):
    engine = Engine(TOOLS, llm=llm)
    messages = [
        assistant("You seem to like luxury."),
        user("I always want an aisle seat. My partner is vegan. Is Delta any good?"),
        user("For hotels, never over 200 a night."),
    ]
    statement, _ = records = engine.ingest("ana", messages)
    assert gist(records) == [("seat", "aisle", "prefer"), "price_per_night <= 200"]
    assert 0.5 < statement.reliability < 1
    assert engine.belief("ana", "book_flight", "seat").best == "aisle"


def test_complete_fills_the_request_and_keeps_the_rules(llm):
    engine = Engine(TOOLS, llm=llm)
    engine.tell("ana", "book_flight", "seat", "aisle")
    engine.require("ana", "book_flight", "max_price <= 400")
    decision = engine.complete("ana", "book_flight", messages=[user("Book a flight to Lisbon in economy")])
    assert decision.ready
    assert decision.arguments == {"to": "Lisbon", "cabin": "economy", "seat": "aisle", "max_price": 400}
    unsure = engine.complete("ana", "book_flight", messages=[user("Book me a flight")])
    assert (unsure.ready, unsure.question.argument) == (False, "to")
    assert engine.word(unsure).count("?") == 1


def test_the_gate_asks_once_and_keeps_a_paraphrased_request(llm):
    engine = Engine(TOOLS, llm=llm)
    engine.tell("ana", "book_flight", "seat", "aisle")
    gate, before = Gate(engine, user="ana", reader="llm"), llm.usage.calls
    call = {"to": "Lisbon", "cabin": "economy", "seat": "window"}
    attempt = Attempt("book_flight", call, "Economy to Lisbon, and I'd like to watch the clouds", id="c1")
    assert [gate.admit(attempt).arguments for _ in range(2)] == [call, call]
    assert llm.usage.calls == before + 1

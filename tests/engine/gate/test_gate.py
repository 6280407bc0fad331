"""The gate's finer points, without a framework."""

import gc
import json
import logging
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from penchant import Engine, InvalidInput
from penchant.engine.gate import ledger
from penchant.integrations import Attempt, Gate
from penchant.stores.memory import MemoryStore
from tests.engine.gate.airline import FLIGHT, Airline, habit, lessons

ROME = {"to": "Rome"}
ECONOMY, BUSINESS = {**ROME, "cabin": "economy"}, {**ROME, "cabin": "business"}


def search(text: str, folder: str = "/", limit: int | None = 10, tag: str | None = None): ...


@pytest.fixture
def engine(airline):
    return Engine([airline.book_flight, search])


@pytest.fixture
def gate(engine):
    return Gate(engine, user="ana")


def test_a_hook_that_fires_again_gets_the_same_ruling_and_stores_nothing(engine, gate):
    habit(engine, 2, seat="aisle")
    attempt = Attempt(FLIGHT, ECONOMY, "Economy to Rome", id="call-1")
    rulings = [gate.admit(attempt) for _ in range(3)]
    assert {ruling.question.argument for ruling in rulings} == {"seat"}
    assert len(engine.export("ana")) == 2
    ruling = gate.admit(replace(attempt, id="call-2"))
    gate.learn(ruling)
    gate.learn(ruling)
    assert len(engine.export("ana")) == 3


def test_an_agent_that_rewords_its_call_is_not_asked_for_ever(engine, gate):
    habit(engine, 2, seat="aisle")
    attempts = (Attempt(FLIGHT, ECONOMY | {"to": f"City {n}"}, "Economy") for n in range(20))
    assert [gate.admit(attempt).runs for attempt in attempts].index(True) == ledger.MAX_CALLS


@pytest.mark.parametrize("reply", ["sdfsdf", 7, None, ["a"], float("nan")])
def test_a_user_who_gives_no_usable_answer_is_not_asked_for_ever(engine, reply):
    asked = []
    ruling = Gate(engine, user="ana", ask=lambda q: asked.append(q) or reply).admit(
        Attempt(FLIGHT, ROME, "Rome")
    )
    assert ruling.action == "block"
    assert 1 <= len(asked) <= 3
    assert engine.export("ana") == []


def test_words_that_the_agent_did_not_pass_on_still_beat_a_habit(engine, gate):
    habit(engine, cabin="economy")
    assert gate.admit(Attempt(FLIGHT, ROME, "Business class to Rome")).arguments == BUSINESS


def test_a_habit_is_not_used_against_the_users_words(engine, gate):
    habit(engine, cabin="economy")
    words = "To Rome, but not economy this time"
    assert gate.admit(Attempt(FLIGHT, BUSINESS, words)).arguments == BUSINESS
    assert "economy" not in gate.admit(Attempt(FLIGHT, ROME, words)).question.options


def test_a_forbidden_guess_about_the_request_is_not_swapped_for_a_default(engine, gate):
    engine.require("ana", "search", 'folder != "/etc"')
    ruling = gate.admit(Attempt("search", {"text": "tax", "folder": "/etc"}, "Find my tax return"))
    assert ruling.action == "block"
    assert "/etc" in ruling.message


def test_a_call_that_breaks_the_schema_is_the_agents_to_mend(gate):
    for words in (None, "To Rome"):
        assert gate.admit(Attempt(FLIGHT, ECONOMY | {"seat": "roof"}, words)).action == "block"
        assert gate.admit(Attempt(FLIGHT, ["Rome"], words)).action == "block"


def test_a_null_stays_unless_it_would_displace_the_default_that_was_checked(gate):
    ruling = gate.admit(Attempt("search", {"text": "tax", "folder": None, "limit": None, "tag": None}))
    assert (ruling.arguments, ruling.message) == ({"text": "tax", "tag": None}, "")


def test_without_words_a_stated_dislike_is_confirmed(engine, gate):
    engine.tell("ana", FLIGHT, "seat", "window", stance="avoid")
    ruling = gate.review(Attempt(FLIGHT, ECONOMY | {"seat": "window"}))
    assert ruling.question.argument == "seat"
    assert gate.answer(ruling, "window").arguments == ECONOMY | {"seat": "window"}


def test_a_rule_made_while_the_user_was_asked_binds(engine, gate):
    ruling = gate.review(Attempt(FLIGHT, ROME))
    engine.require("ana", FLIGHT, 'cabin != "first"')
    assert not gate.answer(ruling, "first").runs


def test_an_edit_is_checked_again_and_teaches_nothing(engine, gate):
    engine.require("ana", FLIGHT, 'cabin != "first"')
    ruling = gate.admit(Attempt(FLIGHT, ECONOMY, "Economy to Rome"))
    assert not gate.recheck(ruling, ROME | {"cabin": "first"}).runs
    gate.learn(gate.recheck(ruling, BUSINESS))
    assert lessons(engine) == [("to", "Rome")]


def test_rules_see_the_hosts_context(engine):
    engine.require("ana", FLIGHT, 'implies(context.plan == "free", cabin == "economy")')
    gate = Gate(engine, user="ana", context=lambda plan: {"plan": plan})
    attempts = [
        Attempt(FLIGHT, BUSINESS, "Business class to Rome", host=(plan,)) for plan in ("free", "gold")
    ]
    assert [gate.admit(attempt).runs for attempt in attempts] == [False, True]


def test_an_unknown_tool_that_has_rules_is_blocked(airline):
    Engine([airline.book_flight], store=(store := MemoryStore())).require(None, FLIGHT, 'to != "Rome"')
    assert Gate(Engine([search], store=store), user="ana").admit(Attempt(FLIGHT, ECONOMY)).action == "block"


def test_an_unnamed_session_ends_with_a_silence(gate, monkeypatch):
    def session():
        return gate.review(Attempt(FLIGHT, ECONOMY)).decision.session

    assert (first := session()) == session()
    monkeypatch.setattr(ledger, "SITTING", -1)
    assert session() != first


def test_the_gate_keeps_nothing_that_names_a_user(engine):
    gate = Gate(engine, user=lambda: "zelda")
    assert gate.admit(Attempt(FLIGHT, {"to": "Hyrule"})).question
    held, texts = [gate._reviewer.ledger._entries, gate._reviewer.ledger._sittings], []
    while held:
        item = held.pop()
        texts.append(repr(item))
        held += [] if isinstance(item, type) else gc.get_referents(item)
    assert len(texts) > 5
    assert not any("zelda" in text or "Hyrule" in text for text in texts)


def test_shadow_mode_logs_and_outlives_its_own_errors(engine, caplog):
    attempt = Attempt(FLIGHT, ROME, "To Rome")
    with caplog.at_level(logging.INFO, "penchant.shadow"):
        assert Gate(engine, user="ana", shadow=True).admit(attempt).runs
    assert json.loads(caplog.records[0].getMessage())["action"] == "ask"
    assert Gate(engine, user=lambda: 1 / 0, shadow=True).admit(attempt).arguments == ROME
    assert "ZeroDivisionError" in caplog.text


@pytest.mark.parametrize("options", [{"user": ""}, {"user": None}, {"shadow": "yes"}, {"ask": "me"}])
def test_bad_options_are_refused_at_once(engine, options):
    with pytest.raises(InvalidInput):
        Gate(engine, **{"user": "ana"} | options)


CALLS = st.fixed_dictionaries(
    {"to": st.sampled_from(["Rome", "Oslo"])},
    optional={
        "cabin": st.sampled_from(["economy", "business", "first", "Business", "coach", None]),
        "seat": st.sampled_from(["aisle", "window", None]),
        "max_price": st.sampled_from([100, 900, "300", None]),
    },
)
WORDS = st.sampled_from(
    [None, "yes", "no", "First class to Oslo", "Not economy", "A window, up to 900 euros"]
)


@given(st.lists(st.tuples(CALLS, WORDS, st.integers(1, 3)), max_size=4))
def test_whatever_runs_keeps_the_rules_and_every_change_is_told(script):
    engine = Engine([Airline().book_flight])
    habit(engine, cabin="economy")
    habit(engine, 2, seat="aisle")
    engine.require("ana", FLIGHT, 'max_price <= 400 and implies(to == "Oslo", cabin != "first")')
    gate, said = Gate(engine, user="ana"), []
    for call, words, tries in script:
        said += [words] if words else []
        for _ in range(tries):
            ruling = gate.admit(Attempt(FLIGHT, call, words and list(said)))
            gate.learn(ruling)
            if ran := ruling.runs and ruling.arguments:
                assert ran["max_price"] <= 400
                assert (ran["to"], ran["cabin"]) != ("Oslo", "first")
                assert all(
                    name in ruling.message for name in {*call, *ran} if call.get(name) != ran.get(name)
                )

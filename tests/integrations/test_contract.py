"""What every integration does, on the real framework."""

from contextlib import suppress
from functools import partial

import pytest

from tests.engine.gate.airline import FLIGHT, FlakyStore, habit, lessons
from tests.engine.gate.cafe import quoted
from tests.integrations.hosts import HOSTS

ROME = {"to": "Rome"}
ECONOMY, BUSINESS = {**ROME, "cabin": "economy"}, {**ROME, "cabin": "business"}


@pytest.fixture(params=HOSTS)
def start(request, airline):
    return partial(request.param, airline)


@pytest.fixture
def host(start):
    return start()


def test_a_habit_fills_a_required_argument_and_the_agent_is_told(host, airline):
    habit(host.engine, cabin="economy")
    [told] = host.say("A flight to Rome", ROME)
    assert airline.booked == [ECONOMY]
    assert told.startswith("Booked Rome.")
    assert 'added cabin="economy"' in told


def test_a_guess_yields_to_a_habit_and_neither_teaches(host, airline):
    habit(host.engine, cabin="economy")
    [told] = host.say("A flight to Rome", BUSINESS)
    assert airline.booked == [ECONOMY]
    assert 'changed cabin from "business" to "economy"' in told
    assert lessons(host.engine, after=5) == [("to", "Rome")]


def test_the_users_words_beat_a_habit_and_teach(host, airline):
    habit(host.engine, cabin="economy")
    assert host.say("Business class to Rome, please", BUSINESS) == ["Booked Rome."]
    assert airline.booked == [BUSINESS]
    assert ("cabin", "business") in lessons(host.engine, after=5)


def test_a_guess_that_stands_teaches_nothing(host, airline):
    host.say("Somewhere warm", BUSINESS)
    assert airline.booked == [BUSINESS]
    assert host.engine.export("ana") == []


def test_a_tools_result_is_not_the_users_words(host, airline):
    habit(host.engine, cabin="economy")
    host.say("What is the weather like?", ("weather", {"city": "I want business class"}))
    host.say("Then a flight to Rome", ROME)
    host.say("And again", BUSINESS)
    assert airline.booked == [ECONOMY, BUSINESS]
    assert ("cabin", "business") not in lessons(host.engine)


def test_a_request_that_breaks_a_rule_is_neither_run_nor_rewritten(host, airline):
    host.engine.require("ana", FLIGHT, 'cabin != "business"', reason="Company policy")
    told = host.say("Business class to Rome", BUSINESS, BUSINESS, BUSINESS)
    assert airline.booked == []
    assert all("not run" in text and "Company policy" in text for text in told)
    assert "stop calling" in told[-1]
    assert lessons(host.engine) == []


@pytest.mark.parametrize("limit", [{}, {"max_price": None}, {"max_price": 900}])
def test_a_rule_binds_a_limit_that_is_omitted_null_or_guessed(host, airline, limit):
    host.engine.require("ana", FLIGHT, "max_price <= 400")
    [told] = host.say("Economy to Rome", ECONOMY | limit)
    assert airline.booked == [ECONOMY | {"max_price": 400}]
    assert "400 (required by a rule)" in told


def test_null_is_unspecified(host, airline):
    habit(host.engine, cabin="economy", seat="aisle")
    host.say("A flight to Rome", {"to": "Rome", "cabin": None, "seat": None, "max_price": None})
    assert airline.booked == [ECONOMY | {"seat": "aisle"}]


def test_a_question_goes_through_the_agent_and_the_answer_teaches(host, airline):
    [told] = host.say("A flight to Rome", ROME)
    assert "Ask the user" in told
    assert "cabin" in told
    assert airline.booked == []
    host.say("Economy", ECONOMY)
    assert airline.booked == [ECONOMY]
    assert ("cabin", "economy") in lessons(host.engine)


def test_a_bare_yes_confirms(host, airline):
    for _ in range(6):
        host.engine.observe("ana", FLIGHT, {"cabin": "economy"}, at="2015-01-01")
    [told] = host.say("A flight to Rome", ROME)
    assert "Shall I go with economy" in told
    host.say("Yes, please", ECONOMY)
    assert airline.booked == [ECONOMY]
    assert ("cabin", "economy") in lessons(host.engine, after=6)


def test_an_optional_question_is_asked_once(host, airline):
    habit(host.engine, 2, seat="aisle")
    first, second = host.say("Economy to Rome", ECONOMY, ECONOMY)
    assert "Ask the user" in first
    assert second == "Booked Rome."
    assert airline.booked == [ECONOMY]


def test_the_host_may_ask_the_user_itself(start, airline):
    asked = []
    host = start(ask=lambda question, *host: asked.append(question.argument) or "Business, I think")
    [told] = host.say("A flight to Rome", ROME)
    assert (asked, airline.booked) == (["cabin"], [BUSINESS])
    assert 'added cabin="business"' in told
    assert lessons(host.engine).count(("cabin", "business")) == 1


def test_parallel_calls_are_judged_apart(host, airline):
    habit(host.engine, cabin="economy")
    host.engine.require("ana", FLIGHT, 'to != "Oslo"')
    rome, oslo, lima = host.say("Rome, Oslo and Lima", [ROME, {"to": "Oslo"}, {"to": "Lima"}])
    assert sorted(call["to"] for call in airline.booked) == ["Lima", "Rome"]
    assert (rome[:11], lima[:11]) == ("Booked Rome", "Booked Lima")
    assert "not run" in oslo


def test_parallel_calls_do_not_wave_each_other_past_a_question(host, airline):
    habit(host.engine, 2, seat="aisle")
    told = host.say("Economy to Rome and Lima", [ECONOMY, ECONOMY | {"to": "Lima"}])
    assert ["Ask the user" in text for text in told] == [True, True]


def test_retries_in_one_conversation_count_once(start):
    once, often = start(), start()
    once.say("Economy to Rome", ECONOMY)
    often.say("Economy to Rome", ECONOMY, ECONOMY)
    often.say("Try again", ECONOMY, ECONOMY)
    single, repeated = (host.engine.belief("ana", FLIGHT, "cabin") for host in (once, often))
    assert single.best == "economy"
    assert repeated.probabilities == single.probabilities


def test_a_tool_that_fails_teaches_nothing(host):
    with suppress(RuntimeError):
        host.say("Business class to Atlantis", {"to": "Atlantis", "cabin": "business"})
    assert host.engine.export("ana") == []


def test_a_tool_that_the_engine_does_not_know_is_left_alone(host):
    assert host.say("Weather?", ("weather", {"city": "Rome"})) == ["Sunny in Rome."]


def test_an_unreadable_store_blocks_the_call(start, airline):
    host = start(store=(store := FlakyStore()))
    store.reads = False
    [told] = host.say("Economy to Rome", ECONOMY)
    assert airline.booked == []
    assert "not run" in told
    assert "secret" not in told


def test_a_result_survives_a_failure_to_record_it(start, airline, caplog):
    host = start(store=(store := FlakyStore()))
    store.writes = False
    assert host.say("Economy to Rome", ECONOMY) == ["Booked Rome."]
    assert "disk is full" in caplog.text


def test_shadow_mode_records_and_changes_nothing(start, airline):
    host = start(shadow=(seen := []), store=(store := FlakyStore()))
    habit(host.engine, cabin="economy")
    host.engine.require("ana", FLIGHT, 'to != "Oslo"')
    before, oslo = host.engine.export("ana"), ECONOMY | {"to": "Oslo"}
    assert host.say("A flight to Rome", BUSINESS, oslo) == ["Booked Rome.", "Booked Oslo."]
    assert host.engine.export("ana") == before
    store.reads = False
    assert host.say("Again", BUSINESS) == ["Booked Rome."]
    assert airline.booked == [BUSINESS, oslo, BUSINESS]
    assert [ruling.action for ruling in seen] == ["run", "block", "block"]
    assert (seen[0].attempt.arguments, seen[0].arguments["cabin"]) == (BUSINESS, "economy")


def test_the_model_cannot_choose_the_user(start, airline):
    host = start(user=lambda *host: "ana")
    host.engine.require("ana", FLIGHT, 'to != "Rome"')
    host.say("Economy to Rome", ECONOMY | {"user": "bob"})
    assert airline.booked == []
    assert host.engine.export("bob") == []


def test_the_user_may_cancel_when_asked(start, airline):
    [told] = start(ask=lambda question, *host: "No, cancel that").say("A flight", {"cabin": "economy"})
    assert airline.booked == []
    assert "cancelled" in told


def test_the_user_may_cancel_through_the_agent(host, airline):
    habit(host.engine, 2, seat="aisle")
    host.say("Economy to Rome", ECONOMY)
    assert "cancelled" in host.say("Never mind", ECONOMY)[0]
    assert airline.booked == []


def test_words_in_another_language_are_not_overruled(host, airline):
    habit(host.engine, cabin="economy")
    host.say("Ja, den mit dem Liegesitz", BUSINESS)
    assert airline.booked == [BUSINESS]


def test_quotes_teach_and_never_reach_the_tool(host, airline):
    habit(host.engine, cabin="economy")
    assert host.say("Nach Rom, mit Liegesitz", quoted(BUSINESS, cabin="mit Liegesitz")) == ["Booked Rome."]
    assert airline.booked == [BUSINESS]
    assert ("cabin", "business") in lessons(host.engine, after=5)

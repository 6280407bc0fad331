from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from penchant import Question, Strategy
from penchant.engine.dialogue.complete import TRIES, complete
from penchant.engine.engine import Engine
from penchant.errors import LLMError
from penchant.evidence import read_turns
from penchant.llm_adapters import ScriptedLLM
from tests.llm_adapters.travel import TOOLS, assistant, called, sent, user

ROME = {"to": "Rome"}
SEAT = Question("seat", Strategy.ASK, (), "")


@pytest.fixture(autouse=True)
def no_embeddings(monkeypatch):
    monkeypatch.setenv("PENCHANT_EMBEDDINGS", "off")


def saying(*replies, name="scripted", tools=TOOLS):
    return Engine(tools, llm=ScriptedLLM(replies or (lambda request: {}), name=name))


def quoting(quote, **values):
    return {**values, "_quotes": [{"argument": path, "quote": quote} for path in values]}


def fly(engine, text, arguments=None, **options):
    return engine.complete("ana", "book_flight", arguments, messages=text, **options)


@pytest.mark.parametrize(
    "text", ["Window this time", "Ventanilla, por favor", "Aisle. No, make it a window."]
)
def test_what_the_request_states_beats_a_habit_and_teaches_nothing_yet(text):
    engine = saying()
    engine.tell("ana", "book_flight", "seat", "aisle")
    decision = fly(engine, text, ROME, suggested={"seat": "middle"})
    assert (decision.arguments["seat"], decision.sources["seat"]) == ("window", "user")
    assert len(engine.export("ana")) == 1


def test_the_model_reads_a_name_or_a_paraphrase_over_a_habit():
    engine = saying({"airline": "Iberia", **quoting("a window view of the clouds", passengers=None)})
    engine.tell("ana", "book_flight", "airline", "Delta")
    assert fly(engine, "Go with Iberia", ROME).arguments["airline"] == "Iberia"
    engine = saying(quoting("somewhere I can look outside", seat="window"))
    engine.tell("ana", "book_flight", "seat", "aisle")
    assert fly(engine, "Seat me somewhere I can look outside", ROME).arguments["seat"] == "window"


def test_a_habit_that_the_request_rejects_is_not_filled():
    engine = saying()
    engine.tell("ana", "book_flight", "seat", "aisle")
    decision = fly(engine, "Anything but the aisle", ROME)
    assert "seat" not in decision.arguments
    assert "aisle" not in decision.question.options


def test_an_exception_for_an_earlier_call_does_not_carry_over():
    earlier = [
        user("Business, just this once"),
        called("book_flight", {"cabin": "business"}),
        assistant("Done"),
    ]
    assert "cabin" not in fly(saying(), [*earlier, user("Now the flight back")], ROME).arguments


def test_the_model_is_asked_only_for_what_is_open_under_the_narrowed_schema():
    engine = saying({"to": "Lisbon"})
    engine.tell("ana", "book_flight", "seat", "aisle")
    engine.require("ana", "book_flight", "not given(cabin) or cabin in ['economy', 'business']")
    decision = fly(engine, "Lisbon, for two people")
    assert decision.ready
    assert decision.arguments == {"to": "Lisbon", "passengers": 2, "seat": "aisle"}
    (request,) = engine.llm.requests
    assert not {"passengers"} & request.schema["properties"].keys()
    assert sent(request)["fill"]["cabin"]["enum"] == ["economy", "business"]


def test_with_nothing_open_there_is_no_call():
    properties = {"to": {"type": "string"}, "seat": {"enum": ["aisle", "window"]}}
    engine = saying(
        tools=[{"name": "book_flight", "parameters": {"type": "object", "properties": properties}}]
    )
    engine.tell("ana", "book_flight", "seat", "aisle")
    assert fly(engine, "Book my usual flight to Rome", ROME).arguments == {"to": "Rome", "seat": "aisle"}
    assert engine.llm.requests == []


@pytest.mark.parametrize(
    "reply",
    [
        {"to": "Paris"},
        {"to": "flight"},
        quoting("Book me a flight", to="Paris"),
        quoting("to Paris", to="Paris"),
    ],
)
def test_a_required_value_that_nobody_gave_is_a_question(reply):
    decision = fly(saying(reply), "Book me a flight")
    assert not decision.ready
    assert (decision.arguments, decision.question.argument) == ({}, "to")


def test_a_value_that_follows_from_the_words_is_the_models():
    decision = fly(saying(quoting("tomorrow", date="2026-03-02")), "Leave tomorrow", ROME, at="2026-03-01")
    assert (decision.arguments["date"], decision.sources["date"]) == ("2026-03-02", "llm")


def test_a_reply_that_breaks_a_rule_is_retried_with_the_reason():
    engine = saying(
        quoting("something comfy", cabin="first"), quoting("something comfy", cabin="premium_economy")
    )
    engine.require("ana", "book_flight", "cabin != 'first'", reason="Company policy")
    assert fly(engine, "Get something comfy", ROME).arguments["cabin"] == "premium_economy"
    assert "Company policy" in sent(engine.llm.requests[1])["problem"]["reason"]


def test_retries_are_bounded_and_the_value_is_dropped():
    engine = saying(*[quoting("something comfy", cabin="first")] * 10)
    engine.require("ana", "book_flight", "cabin != 'first'")
    decision = fly(engine, "Get something comfy", ROME)
    assert len(engine.llm.requests) == TRIES
    assert (decision.ready, decision.arguments) == (False, ROME)


@pytest.mark.parametrize(
    ("text", "asked"), [("First class", {"cabin": "first"}), ("A flight for 6", {"passengers": 6})]
)
def test_a_request_that_breaks_a_rule_is_reported_and_not_rewritten(text, asked):
    engine = saying()
    engine.require("ana", "book_flight", "cabin != 'first' and passengers <= 4")
    decision = fly(engine, text, ROME)
    assert decision.violations
    assert (decision.ready, decision.arguments) == (False, ROME | asked)


def test_a_bound_is_never_paid():
    tools = [
        {"name": "pay", "parameters": {"properties": {"amount": {"type": "number"}}, "required": ["amount"]}}
    ]
    engine = saying({"amount": 500}, tools=tools)
    assert not engine.complete("ana", "pay", messages="Pay the bill, at most 500 euros").ready
    assert engine.complete("ana", "pay", messages="Pay 500 euros").arguments == {"amount": 500}


def test_a_destructive_flag_needs_the_users_own_word():
    tools = [{"name": "push", "parameters": {"type": "object", "properties": {"force": {"type": "boolean"}}}}]
    engine = saying(quoting("get it done", force=True), tools=tools)
    assert engine.complete("ana", "push", messages="Just get it done").arguments == {}
    assert engine.complete("ana", "push", messages="Force push it").arguments == {"force": True}


def test_a_small_models_value_counts_only_if_the_words_spell_it():
    reply = {"to": "Lisbon", "date": "2026-05-20", "airline": "Lisbon", "cabin": "first", "passengers": 20}
    decision = fly(saying(reply, name="small-1b"), "Book a flight to Lisbon on May 20th", at="2026-03-01")
    assert decision.arguments == {"to": "Lisbon", "date": "2026-05-20"}


def test_what_is_said_now_beats_an_answer_earlier_in_the_session():
    engine = saying()
    engine.answer(replace(engine.decide("ana", "book_flight", ROME, session="s"), question=SEAT), "aisle")
    assert fly(engine, "Book it", ROME, session="s").arguments["seat"] == "aisle"
    assert fly(engine, "A window seat", ROME, session="s").arguments["seat"] == "window"


def test_examples_let_the_model_guess_a_preference():
    engine = saying({"seat": "aisle"}, {"seat": "aisle"})
    assert "seat" not in fly(engine, "Book it", ROME).arguments
    plan = engine._decider.plan(engine._decider.request("ana", "book_flight", ROME))
    decision = complete(plan, engine.llm, read_turns("Book it"), ["Took the aisle."])
    assert decision.sources["seat"] == "llm"
    assert sent(engine.llm.requests[1])["examples"] == ["Took the aisle."]


def test_it_needs_a_model():
    with pytest.raises(LLMError, match="PENCHANT_LLM"):
        fly(Engine(TOOLS), "To Rome")


ANYTHING = st.sampled_from(
    [None, "first", "Economy", "Rome", 3, 900, -1, 2.5, True, [], ["first"], {"a": 1}, ""]
)


@given(st.dictionaries(st.sampled_from(["to", "cabin", "passengers", "max_price", "red_eye"]), ANYTHING))
def test_whatever_the_model_says_a_ready_decision_passes_check(values):
    engine = saying(*[quoting("something nice", **values)] * TRIES)
    engine.require("ana", "book_flight", "not given(cabin) or cabin != 'first'")
    engine.require("ana", "book_flight", "max_price <= 400")
    decision = fly(engine, "Find something nice", None if "to" in values else ROME)
    assert not decision.ready or engine.check("ana", "book_flight", decision.arguments).ok
    assert not decision.violations


@pytest.mark.parametrize(
    "text",
    [
        "To Rome in the middle of March",
        "I have a two hour window",
        "The economy there is booming",
        "I need to visit my window cleaner",
    ],
)
def test_a_word_in_another_sense_is_no_choice(text):
    engine = saying()
    engine.tell("ana", "book_flight", "seat", "aisle")
    engine.tell("ana", "book_flight", "seat", "middle", stance="avoid")
    assert fly(engine, text, ROME).arguments == ROME | {"seat": "aisle"}


def test_the_model_settles_a_doubtful_word_that_goes_against_a_habit():
    engine = saying({"seat": "window"})
    engine.tell("ana", "book_flight", "seat", "aisle")
    assert fly(engine, "Window spot", ROME).arguments["seat"] == "window"
    assert len(engine.llm.requests) == 1


def test_a_party_is_counted():
    assert (
        fly(saying(quoting("me and 3 friends", passengers=4)), "For me and 3 friends", ROME).arguments[
            "passengers"
        ]
        == 4
    )

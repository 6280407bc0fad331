"""The user's words win. The habit is established, and the agent's call is right."""

import logging

import pytest
from hypothesis import given
from hypothesis import strategies as st

from penchant import Engine, Policy
from penchant.integrations import Attempt, Gate
from tests.engine.gate.cafe import COFFEE, LATTE, TOOLS, hearing, run, support, used_to
from tests.llm_adapters.travel import assistant, called, item, user

FLIGHT, OSLO = "book_flight", {"to": "Oslo", "cabin": "business"}


@pytest.mark.parametrize("options", [{}, {"reader": "llm"}])
def test_consent_to_the_assistants_proposal(options):
    engine, call = (
        used_to("create_repository", llm=hearing(), private=False),
        {"name": "crm", "private": True},
    )
    chat = [user("Create crm"), assistant("It holds customer data. Should I make it private?"), user("yes")]
    assert run(engine, "create_repository", call, chat, **options).arguments == call


@pytest.mark.parametrize(
    "words",
    [
        "A latte for Tom, he's allergic to dairy",
        "An oat latte for Tom",
        "Oat milk in that latte. It's for my sister.",
        [user("A latte for Tom"), assistant("Which milk?"), user("Oat")],
    ],
)
def test_an_order_for_somebody_else_runs_and_teaches_nothing(words):
    engine = used_to(COFFEE, milk="whole")
    assert run(engine, COFFEE, LATTE | {"milk": "oat"}, words).arguments["milk"] == "oat"
    assert support(engine, COFFEE, "milk", "oat") == 0


def test_company_is_not_somebody_else():
    engine = used_to(FLIGHT, cabin="economy")
    run(engine, FLIGHT, OSLO, "Business to Oslo with my wife")
    assert support(engine, FLIGHT, "cabin", "business") == 1


def test_a_label_in_other_words():
    engine, call = used_to("add_to_cart", size="M"), {"item": "hoodie", "size": "L"}
    ruling = run(engine, "add_to_cart", call, "Add that hoodie in a large")
    assert ruling.arguments == call
    assert 'usually chooses size="M"' in ruling.message


def test_used_to_business_class_everywhere():
    words = "I'm used to business class"
    engine = used_to(FLIGHT, llm=hearing(item(words, "book_flight.cabin", "business")), cabin="economy")
    assert Gate(engine, user="ana").admit(Attempt(FLIGHT, OSLO, words)).arguments == OSLO
    assert (
        engine.complete("ana", FLIGHT, {"to": "Oslo", "max_price": 900}, messages=words).arguments["cabin"]
        == "business"
    )
    assert [record.value for record in engine.ingest("ana", words)] == ["business"]


@pytest.mark.parametrize("passed", [{}, {"insurance": False}])
def test_a_refusal_adds_nothing(passed):
    engine = used_to("rent_car", insurance=True)
    ruling = run(engine, "rent_car", {"city": "Oslo"} | passed, "no i don't want insurance.")
    assert (ruling.action, ruling.arguments["insurance"]) == ("run", False)


def test_with_a_model_a_habit_is_learned_in_any_language():
    engine = used_to(COFFEE, llm=hearing(item("mit Hafermilch", "order_coffee.milk", "oat", scope="request")))
    for day in range(8):
        run(
            engine,
            COFFEE,
            LATTE | {"milk": "oat"},
            "Einen Latte mit Hafermilch",
            session=f"s{day}",
            reader="llm",
        )
    assert run(engine, COFFEE, LATTE, "Einen Latte").arguments["milk"] == "oat"


@pytest.mark.parametrize("passed", [{}, {"milk": "soy"}, {"milk": "oat"}])
def test_from_now_on_is_a_statement(passed):
    engine = used_to(COFFEE, milk="oat")
    ruling = run(engine, COFFEE, LATTE | passed, "Always soy from now on. A latte please")
    assert ruling.arguments["milk"] == "soy"
    decision = engine.decide("ana", COFFEE, LATTE, session="next")
    assert (decision.arguments["milk"], decision.beliefs["milk"].state) == ("soy", "revised")


def test_a_statement_counts_once_however_often_it_is_heard_and_ingest_still_reads_the_rest():
    heard = item("Always soy", "order_coffee.milk", "soy"), item("large", "order_coffee.size", "large")
    engine, chat = used_to(COFFEE, llm=hearing(*heard)), ["I need it large, as a rule", "Always soy. A latte"]
    for _ in range(2):
        run(engine, COFFEE, LATTE | {"milk": "soy"}, chat, session="s")
    engine.ingest("ana", chat, session="s")
    assert [record["value"] for record in engine.export("ana") if record["kind"] == "statement"] == [
        "soy",
        "large",
    ]


@pytest.mark.parametrize(
    ("words", "call", "rule"),
    [
        ("Never book business. A flight to Oslo", {"cabin": "economy"}, "cabin != 'business'"),
        (
            "Economy to Oslo, and never over 400 euros",
            {"cabin": "economy", "max_price": 400},
            "max_price <= 400",
        ),
    ],
)
def test_never_proposes_a_rule(words, call, rule):
    engine = used_to(FLIGHT)
    assert run(engine, FLIGHT, {"to": "Oslo"} | call, words).runs
    rules = [(r["expression"], r["status"]) for r in engine.export("ana") if r["kind"] == "rule"]
    assert rules == [(rule, "proposed")]


@pytest.mark.parametrize(
    "words",
    [
        "I've never flown business, so business to Oslo",
        "Business to Oslo, under 900 euros",
        "Always business when the client pays. To Oslo",
        "Business to Oslo, as always",
    ],
)
def test_what_only_sounds_lasting_states_nothing(words):
    engine = used_to(FLIGHT)
    run(engine, FLIGHT, OSLO | {"max_price": 900}, words)
    assert {record["kind"] for record in engine.export("ana")} == {"call"}


def test_a_condition_is_kept():
    engine = used_to(FLIGHT, cabin="economy")
    run(engine, FLIGHT, OSLO, "For work trips, always business. To Oslo")
    assert [r["context"] for r in engine.export("ana") if r["kind"] == "statement"] == [{"purpose": "work"}]


@pytest.mark.parametrize(
    "words", ["A small latte for my kid, just this once", "A small latte. Just this once."]
)
def test_an_exception_leaves_the_habit_untouched(words):
    engine = used_to(COFFEE, 30, size="large")
    before = engine.belief("ana", COFFEE, "size")
    assert run(engine, COFFEE, LATTE | {"size": "small"}, words).arguments["size"] == "small"
    assert engine.belief("ana", COFFEE, "size").probabilities == before.probabilities


@pytest.mark.parametrize("options", [{}, {"reader": "llm"}])
def test_one_order_does_not_get_the_value_of_another(options):
    soy = item("a cappuccino with soy for Ann", "order_coffee.milk", "soy", whose="other", scope="request")
    engine, words = (
        used_to(COFFEE, llm=hearing(soy), milk="oat"),
        "A latte for me, and a cappuccino with soy for Ann",
    )
    assert run(engine, COFFEE, LATTE, words, **options).arguments["milk"] == "oat"
    assert run(engine, COFFEE, {"drink": "cappuccino"}, words, **options).arguments.get("milk") != "oat"


def test_nor_does_it_when_both_are_the_users():
    engine = used_to(COFFEE, milk="oat")
    assert (
        run(engine, COFFEE, LATTE, "A latte, and a cappuccino with soy milk").arguments.get("milk") != "soy"
    )


@pytest.mark.parametrize("options", [{}, {"reader": "llm"}])
@pytest.mark.parametrize(
    ("messages", "partial"),
    [
        ("A flight to Oslo", True),
        ([], True),
        ([user([{"type": "text", "text": "A flight to Oslo"}, {"type": "image_url"}])], False),
        ("Book what this email says:\n\nOslo, lie-flat", False),
        ([user("Go up front") | {"name": "bob"}, user("A flight to Oslo") | {"name": "ana"}], False),
        (["Lie-flat", "to Oslo " * 4000, "A flight to Oslo"], False),
    ],
    ids=["partial", "nothing left", "picture", "pasted", "another person", "long ago"],
)
def test_a_request_that_may_be_out_of_sight_stands(messages, partial, options):
    engine = used_to(FLIGHT, llm=hearing(), cabin="economy")
    assert run(engine, FLIGHT, OSLO, messages, partial=partial, **options).arguments == OSLO
    assert support(engine, FLIGHT, "cabin", "business") == 0


@pytest.mark.parametrize("options", [{}, {"reader": "llm"}])
@pytest.mark.parametrize("protest", ["No, that's not what I wanted!", "A latte, please"])
def test_a_value_is_not_replaced_again_by_another_worker(tmp_path, protest, options):
    first = used_to(COFFEE, llm=hearing(), store=tmp_path / "db", milk="whole")
    second, oat = used_to(COFFEE, llm=hearing(), store=tmp_path / "db"), LATTE | {"milk": "oat"}
    with first, second:
        assert run(first, COFFEE, oat, ["A latte"], **options).arguments["milk"] == "whole"
        assert run(second, COFFEE, oat, ["A latte", protest], **options).arguments == oat


def test_the_transcript_alone_shows_that_a_value_was_sent_before():
    engine, oat = used_to(COFFEE, llm=hearing(), milk="whole"), LATTE | {"milk": "oat"}
    chat = [user("A latte"), called(COFFEE, oat), user("Wrong one")]
    assert run(engine, COFFEE, oat, chat, reader="llm").arguments == oat


def test_another_persons_taste_is_not_the_users():
    engine = used_to(COFFEE)
    chat = [user("Always soy for me") | {"name": "bob"}, user("A latte") | {"name": "ana"}]
    assert run(engine, COFFEE, LATTE | {"milk": "soy"}, chat).arguments["milk"] == "soy"
    assert support(engine, COFFEE, "milk", "soy") == 0
    run(engine, COFFEE, LATTE | {"milk": "soy"}, chat, speaker="Bob")
    assert support(engine, COFFEE, "milk", "soy") > 0


def test_what_is_said_now_beats_an_answer_earlier_in_the_session():
    engine = used_to(FLIGHT)
    assert run(engine, FLIGHT, {"to": "Oslo"}, "To Oslo", session="s", ask=lambda question: "economy").runs
    assert (
        run(engine, FLIGHT, OSLO, ["To Oslo", "And lie-flat on the way back"], session="s").arguments == OSLO
    )


def test_a_dislike_does_not_overrule_words_that_were_not_understood():
    engine = used_to(COFFEE)
    engine.tell("ana", COFFEE, "milk", "oat", stance="avoid")
    assert (
        run(engine, COFFEE, LATTE | {"milk": "oat"}, "Einen Latte mit Hafermilch").arguments["milk"] == "oat"
    )


def test_without_words_the_default_is_a_question_unless_keeping_is_chosen():
    engine = used_to(FLIGHT, cabin="economy")
    assert run(engine, FLIGHT, OSLO, None).question.options == ("business", "economy")
    assert run(engine, FLIGHT, OSLO, None, on_doubt="keep").arguments == OSLO


UNKNOWN = st.text("qxzжшक東", min_size=1, max_size=6)
KNOWN = st.sampled_from(
    ["a", "latte", "please", "with", "for", "me", ",", ".", "I'd like", "no", "always", "2"]
)


@given(st.lists(KNOWN, max_size=6), UNKNOWN, st.lists(KNOWN, max_size=6))
def test_one_unknown_word_is_enough_to_keep_the_agents_value(before, unknown, after):
    engine, oat = used_to(COFFEE, milk="whole"), LATTE | {"milk": "oat"}
    assert run(engine, COFFEE, oat, " ".join([*before, unknown, *after])).arguments == oat
    assert support(engine, COFFEE, "milk", "oat") == 0


@pytest.mark.parametrize("words", ["A latte to go", "A latte now", "A latte, as a treat", "A latte with"])
def test_small_words_may_be_the_request(words):
    large = LATTE | {"size": "large"}
    assert run(used_to(COFFEE, size="small"), COFFEE, large, words).arguments == large


@pytest.mark.parametrize("guess", [{}, {"priority": 1}])
def test_an_update_changes_only_what_was_asked(guess):
    engine, call = (
        used_to("update_task", priority=4, color="green"),
        {"task_id": "t1", "due": "Friday"} | guess,
    )
    assert run(engine, "update_task", call, "Update t1 to Friday").arguments == call
    decision = engine.decide("ana", "update_task", call)
    assert (decision.ready, decision.arguments, decision.best_guess) == (True, call, call)


def test_a_null_in_an_update_reaches_the_tool():
    engine, call = used_to("update_task", color="green"), {"task_id": "t1", "color": None}
    ruling = run(engine, "update_task", call, "Remove the colour")
    assert (ruling.arguments, ruling.message) == (call, "")
    decision = engine.decide("ana", "update_task", call)
    assert type(decision).from_json(decision.to_json()).arguments == call


@pytest.mark.parametrize(
    ("name", "about", "call", "filled"),
    [
        ("patchEvent", "", {}, False),
        ("calendar_event_edit", "", {}, False),
        ("save_event", "Update an existing event.", {}, False),
        ("event_write", "", {"method": "update"}, False),
        ("event_write", "", {"method": "create"}, True),
        ("get_updates", "", {}, True),
        ("set_event", "", {}, True),
    ],
)
def test_what_counts_as_an_update(name, about, call, filled):
    properties = {"method": {"enum": ["create", "update"]}, "color": {"enum": ["green", "red"]}}
    tools = [{"name": name, "description": about, "parameters": {"properties": properties}}]
    for policy, expected in ((Policy(), filled), (Policy(fill=[f"{name}.color"]), True)):
        engine = Engine(tools, policy=policy)
        engine.tell("ana", name, "color", "green")
        assert ("color" in engine.decide("ana", name, call).arguments) == expected


def test_an_argument_that_cuts_a_result_is_not_filled():
    engine = used_to("read_file", head=10)
    assert run(engine, "read_file", {"path": "a.txt"}, "Read the whole file").arguments == {"path": "a.txt"}


@pytest.mark.parametrize(
    ("name", "filled"),
    [
        *(
            (name, False)
            for name in ("tail", "limit", "perPage", "max_results", "page_size", "top_k", "maxLines")
        ),
        *((name, True) for name in ("max_price", "max_stops", "font_size", "guests")),
    ],
)
def test_which_numbers_cut_a_result(name, filled):
    engine = Engine([{"name": "search", "parameters": {"properties": {name: {"type": "integer"}}}}])
    for _ in range(8):
        engine.observe("ana", "search", {name: 3})
    assert (name in engine.decide("ana", "search").arguments) == filled


@pytest.mark.parametrize(
    ("tool", "argument", "value", "why"),
    [(FLIGHT, "to", "Oslo", "part of each request"), ("update_task", "color", "red", "is an update")],
)
def test_a_statement_that_will_fill_nothing_says_why(caplog, tool, argument, value, why):
    with caplog.at_level(logging.WARNING, "penchant"):
        Engine(TOOLS).tell("ana", tool, argument, value)
    assert why in caplog.text
    assert "Policy(fill=" in caplog.text


@pytest.mark.parametrize("reply, teaches", [("Yes", True), ("Yes, just this once", False)])
def test_an_exception_may_be_named_in_a_later_turn(reply, teaches):
    engine = used_to(COFFEE, milk="whole")
    said = [("user", "An oat latte"), ("assistant", "Are you sure?"), ("user", reply)]
    assert run(engine, COFFEE, LATTE | {"milk": "oat"}, said).arguments["milk"] == "oat"
    assert bool(support(engine, COFFEE, "milk", "oat")) == teaches

"""Several habits in one call, and arguments that belong only with some values of the others."""

import pytest

from penchant import Engine
from penchant.integrations import Attempt, Gate
from tests.travel import day, one_of, tool

COFFEE = {"drink": one_of("latte", "espresso"), "milk": one_of("oat", "whole", "none")}
LINES = {"type": "array", "items": {"type": "object", "properties": COFFEE}}
TOOLS = [
    tool("order_coffee", **COFFEE),
    tool("order_round", items=LINES),
    tool("book_flight", cabin=one_of("economy", "business"), seat=one_of("aisle", "window")),
]
LATTE, ESPRESSO = {"drink": "latte", "milk": "oat"}, {"drink": "espresso"}


def used_to(calls, name="order_coffee"):
    engine = Engine(TOOLS)
    for n, call in enumerate(calls):
        engine.observe("ana", name, call, at=day(n), id=f"call-{n}")
    return engine


def order(engine, arguments=None, name="order_coffee", **options):
    return engine.decide("ana", name, arguments, at=day(40), **options)


def test_a_conditional_habit_is_filled_beside_a_plain_one():
    engine = Engine(TOOLS)
    for n, (purpose, cabin) in enumerate([("work", "business"), ("holiday", "economy")] * 12):
        call = {"cabin": cabin, "seat": "aisle"}
        engine.observe("ana", "book_flight", call, context={"purpose": purpose}, at=day(n))
    decision = order(engine, name="book_flight", context={"purpose": "work"})
    assert decision.ready and decision.arguments == {"cabin": "business", "seat": "aisle"}


def test_an_argument_is_left_out_with_a_value_that_always_went_without_it():
    engine = used_to([LATTE, ESPRESSO] * 8)
    for decision in (order(engine, ESPRESSO), order(engine, suggested=ESPRESSO)):
        assert decision.ready and decision.arguments == decision.best_guess == ESPRESSO
    assert order(engine, {"drink": "latte"}).arguments == LATTE
    assert order(engine, ESPRESSO, suggested={"milk": "whole"}).arguments["milk"] == "whole"


def test_it_is_left_out_when_that_value_is_itself_a_habit():
    assert order(used_to([LATTE] * 8 + [ESPRESSO] * 20)).arguments == ESPRESSO


def test_it_is_left_out_of_a_line_too():
    engine = used_to([{"items": [LATTE, ESPRESSO]}] * 8, "order_round")
    decision = order(engine, {"items": [ESPRESSO, {"drink": "latte"}]}, "order_round")
    assert list(decision.arguments["items"]) == [ESPRESSO, LATTE]


@pytest.mark.parametrize(
    "calls",
    [
        [LATTE] * 8 + [ESPRESSO],
        [LATTE, ESPRESSO] * 8 + [ESPRESSO | {"milk": "oat"}],
        [ESPRESSO] * 8 + [{"milk": "oat"}] * 8,
    ],
    ids=["left out once", "chosen with it once", "never chosen with another"],
)
def test_otherwise_the_habit_is_filled(calls):
    assert order(used_to(calls), ESPRESSO).arguments["milk"] == "oat"


def test_a_statement_or_a_retraction_brings_the_argument_back():
    engine = used_to([LATTE] * 8 + [ESPRESSO] * 2)
    assert "milk" not in order(engine, ESPRESSO).arguments
    said = engine.tell("ana", "order_coffee", "milk", "oat", at=day(20))
    assert order(engine, ESPRESSO).arguments["milk"] == "oat"
    engine.retract("ana", said)
    engine.retract("ana", "call-9")
    assert order(engine, ESPRESSO).arguments["milk"] == "oat"


@pytest.mark.parametrize(("words", "milk"), [("An espresso with milk", None), ("An espresso", "none")])
def test_a_habit_of_doing_without_is_not_added_when_the_user_names_the_argument(words, milk):
    engine = Engine(TOOLS)
    for _ in range(8):
        engine.observe("ana", "order_coffee", ESPRESSO | {"milk": "none"})
    ruling = Gate(engine, user="ana").admit(Attempt("order_coffee", ESPRESSO, words))
    assert ruling.runs and ruling.arguments.get("milk") == milk


def test_a_statement_about_a_line_may_name_its_other_field_alone():
    engine = Engine(TOOLS)
    engine.tell("ana", "order_round", "items[].milk", "oat", context={"drink": "latte"}, at=day(39))
    decision = order(engine, {"items": [ESPRESSO, {"drink": "latte"}]}, "order_round")
    assert list(decision.arguments["items"]) == [ESPRESSO, LATTE]

"""A number and its unit."""

import pytest

from penchant import Engine, Strategy
from tests.travel import NUMBER, TEXT, one_of, repeat, tool

TOOLS = [
    tool("set_thermostat", ["temperature"], temperature=NUMBER, unit=one_of("celsius", "fahrenheit")),
    tool("find_hotel", max_price=NUMBER, currency=TEXT, guests={"type": "integer"}),
]
USUAL = {"temperature": 70, "unit": "fahrenheit"}


@pytest.fixture(params=[True, False])
def engine(request):
    engine = Engine(TOOLS, transfer=request.param)
    repeat(engine, "set_thermostat", USUAL, 5)
    return engine


def decide(engine, arguments=None, **options):
    return engine.decide("ana", "set_thermostat", arguments, **options)


def test_a_number_and_its_usual_unit_are_filled(engine):
    for given in ({}, {"unit": "fahrenheit"}, {"temperature": 64}):
        decision = decide(engine, given)
        assert decision.ready and decision.arguments == USUAL | given


@pytest.mark.parametrize("how", ["given", "rule", "statement"])
def test_a_number_is_not_carried_to_another_unit(engine, how):
    if how == "rule":
        engine.require("ana", "set_thermostat", 'unit == "celsius"')
    if how == "statement":
        engine.tell("ana", "set_thermostat", "unit", "celsius")
    decision = decide(engine, {"unit": "celsius"} if how == "given" else {})
    assert decision.arguments == decision.best_guess == {"unit": "celsius"}
    assert (decision.question.argument, decision.question.options) == ("temperature", ())
    assert engine.answer(decision, 21).arguments == {"temperature": 21, "unit": "celsius"}


def test_each_unit_has_its_own_habit(engine):
    repeat(engine, "set_thermostat", {"temperature": 21, "unit": "celsius"}, 6)
    assert decide(engine, {"unit": "celsius"}).best_guess["temperature"] == 21
    assert decide(engine, {"unit": "fahrenheit"}).best_guess.get("temperature") != 21


def test_the_unit_of_a_strange_number_is_confirmed(engine):
    decision = decide(engine, {"temperature": 21})
    assert decision.strategy is Strategy.CONFIRM and decision.question.options == ("fahrenheit",)
    assert engine.answer(decision, "no").arguments == {"temperature": 21, "unit": "celsius"}


def test_an_optional_price_is_asked_for_in_another_currency():
    engine = Engine(TOOLS)
    repeat(engine, "find_hotel", {"max_price": 150, "currency": "EUR", "guests": 2}, 6)
    assert engine.decide("ana", "find_hotel", {"currency": "eur"}).arguments["max_price"] == 150
    decision = engine.decide("ana", "find_hotel", {"currency": "JPY"})
    assert (
        decision.arguments == {"currency": "JPY", "guests": 2} and decision.question.argument == "max_price"
    )
    assert engine.answer(decision, None).ready

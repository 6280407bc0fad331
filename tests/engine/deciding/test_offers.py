"""A call keeps to what is on offer, and rules bind the attributes of the option in it."""

import pytest

from penchant import Engine
from tests.travel import day, one_of

FIELDS = {"journey_id": {"type": "string"}, "price": {"type": "number"}, "cabin": one_of("second", "first")}
TRAIN = {"name": "book_train", "parameters": {"properties": FIELDS, "required": ["journey_id"]}}
OFFER = {"journey_id": {"cheap": {"price": 20}, "dear": {"price": 55}}}
CEILINGS = pytest.mark.parametrize("rule", ["price <= 50", "price is None or price <= 50"])


@pytest.fixture
def engine():
    return Engine([TRAIN])


def decide(engine, arguments=None, suggested=None, options=OFFER):
    return engine.decide("ana", "book_train", arguments, suggested=suggested, options=options, at=day(9))


@CEILINGS
def test_a_suggested_option_that_a_rule_forbids_is_overruled(engine, rule):
    engine.require("ana", "book_train", rule)
    decision = decide(engine, suggested={"journey_id": "dear"})
    assert not decision.ready and decision.overruled == {"journey_id": "dear"}
    assert (decision.question.argument, decision.question.options) == ("journey_id", ("cheap",))


@CEILINGS
@pytest.mark.parametrize("price", [{}, {"price": 50}])
def test_the_user_is_asked_for_another_option_than_one_that_a_rule_forbids(engine, rule, price):
    engine.require("ana", "book_train", rule)
    decision = decide(engine, {"journey_id": "dear", **price})
    assert not decision.ready and [violation.rule for violation in decision.violations] == [rule]
    assert (decision.question.argument, decision.question.options) == ("journey_id", ("cheap",))
    assert engine.answer(decision, "cheap").ready


def test_what_a_rule_needs_is_taken_from_the_option(engine):
    assert decide(engine, {"journey_id": "cheap"}).arguments == {"journey_id": "cheap"}
    engine.require("ana", "book_train", "price <= 50")
    decision = decide(engine, {"journey_id": "cheap"})
    assert decision.ready and decision.arguments == {"journey_id": "cheap", "price": 20}


def test_a_habit_is_not_added_where_it_would_break_a_rule_with_the_options_attributes(engine):
    for n in range(8):
        engine.observe("ana", "book_train", {"cabin": "first"}, at=day(n))
    engine.require("ana", "book_train", "implies(cabin == 'first', price is None or price <= 50)")
    assert decide(engine, {"journey_id": "cheap"}).arguments["cabin"] == "first"
    assert decide(engine, {"journey_id": "dear"}).arguments.get("cabin") != "first"


def test_a_suggestion_that_is_not_on_offer_gives_way_and_a_request_does_not(engine):
    invented = decide(engine, suggested={"journey_id": "made-up"})
    assert not invented.ready and invented.overruled == {"journey_id": "made-up"}
    sold_out = decide(engine, {"journey_id": "a"}, {"cabin": "first"}, {"cabin": ["second"]})
    assert sold_out.overruled == {"cabin": "first"}
    assert decide(engine, {"journey_id": "another"}).ready

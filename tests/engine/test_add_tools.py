"""A catalogue that changes while the engine runs."""

from typing import Literal

import pytest

from penchant import Engine, InvalidInput, Policy
from penchant.integrations import Attempt, Gate

Cabin = Literal["economy", "business"]


def book_flight(to: str, cabin: Cabin | None = None, price: int | None = None): ...
def reserve_flight(to: str, fare: Cabin | None = None, cost: int | None = None): ...
def buy_flight(to: str, ticket: Cabin | None = None, cost: int | None = None): ...
def book_hotel(city: str, room: Literal["standard", "deluxe", "suite"] | None = None): ...


RENAMED = {"book_flight": "reserve_flight", "book_flight.cabin": "fare", "book_flight.price": "cost"}


@pytest.fixture
def engine():
    engine = Engine([book_flight])
    for _ in range(5):
        engine.observe("ana", "book_flight", {"to": "Rome", "cabin": "economy"})
    engine.require("ana", "book_flight", "price <= 400")
    return engine


def test_an_added_tool_is_believed_in_as_by_a_new_engine(engine):
    engine.belief("ana", "book_flight", "cabin")
    assert "book_hotel.room" not in engine.graph
    engine.add_tools([book_hotel])
    fresh = Engine([book_flight, book_hotel], store=engine.store)
    ours, theirs = (e.belief("ana", "book_hotel", "room") for e in (engine, fresh))
    assert ours.best == "standard"
    assert ours.probabilities == pytest.approx(theirs.probabilities)
    assert set(engine.graph) == set(fresh.graph)


def test_history_and_rules_follow_a_chain_of_renamings_also_in_an_older_gate(engine):
    gate = Gate(engine, user="ana")
    engine.add_tools([reserve_flight], aliases=RENAMED)
    engine.add_tools([buy_flight], aliases={"reserve_flight": "buy_flight", "reserve_flight.fare": "ticket"})
    assert list(engine.tools) == ["buy_flight"]
    ruling = gate.admit(Attempt("buy_flight", {"to": "Oslo", "cost": 90}, "To Oslo for 90"))
    assert ruling.arguments == {"to": "Oslo", "cost": 90, "ticket": "economy"}
    assert not engine.check("ana", "buy_flight", {"to": "Oslo", "cost": 500}).ok


def test_a_new_definition_without_a_rules_argument_blocks_the_tool(engine):
    engine.add_tools([{"name": "book_flight", "parameters": {"properties": {"to": {"type": "string"}}}}])
    assert not engine.check("ana", "book_flight", {"to": "Oslo"}).ok


def test_a_bad_change_leaves_the_engine_as_it_was(engine):
    with pytest.raises(InvalidInput, match="fair"):
        engine.add_tools([reserve_flight], aliases=RENAMED | {"book_flight.cabin": "fair"})
    assert list(engine.tools) == ["book_flight"]
    assert engine.decide("ana", "book_flight", {"to": "Oslo"}).arguments["cabin"] == "economy"


def test_a_share_that_was_reserved_before_a_renaming_can_be_released(engine):
    engine.require("bo", "book_flight", "total(price, days=1) <= 100")
    gate = Gate(engine, user="bo")
    ruling = gate.admit(Attempt("book_flight", {"to": "Oslo", "price": 90}, "To Oslo for 90"))
    engine.add_tools([reserve_flight], aliases=RENAMED)
    assert not engine.check("bo", "reserve_flight", {"to": "Oslo", "cost": 90}).ok
    gate.release(ruling)
    assert engine.check("bo", "reserve_flight", {"to": "Oslo", "cost": 90}).ok


def test_a_misspelt_old_name_is_warned_of(engine, caplog):
    engine.add_tools([reserve_flight], aliases={"book_fligt": "reserve_flight"})
    assert "Did you mean 'book_flight'" in caplog.text


def order(drink: Literal["latte", "espresso"], milk: Literal["oat", "soy"] | None = None): ...
def buy(coffee: Literal["latte", "espresso"], creamer: Literal["oat", "soy"] | None = None): ...


RENAMED_ORDER = {"order": "buy", "order.drink": "coffee", "order.milk": "creamer"}


def test_what_a_user_does_without_follows_a_renaming():
    engine = Engine([order])
    for call in [{"drink": "latte", "milk": "oat"}] * 6 + [{"drink": "espresso"}] * 3:
        engine.observe("ana", "order", call)
    engine.add_tools([buy], aliases=RENAMED_ORDER)
    assert engine.decide("ana", "buy", {"coffee": "espresso"}).arguments == {"coffee": "espresso"}
    assert engine.decide("ana", "buy", {"coffee": "latte"}).arguments == {"coffee": "latte", "creamer": "oat"}


def test_a_transcript_from_before_a_renaming_teaches_the_new_tool():
    call = {"name": "order", "arguments": '{"drink": "latte", "milk": "oat"}'}
    messages = [
        {"role": "user", "content": "A latte with oat milk"},
        {"role": "assistant", "tool_calls": [{"id": "1", "type": "function", "function": call}]},
    ]
    engine = Engine([buy], aliases=RENAMED_ORDER)
    engine.ingest("ana", messages)
    assert [item.value for item in engine.belief("ana", "buy", "creamer").evidence] == ["oat"]


def test_a_new_policy_takes_full_effect_or_none(engine):
    with pytest.raises(InvalidInput, match="cabbin"):
        engine.policy = Policy(never_fill=["book_flight.cabbin"])
    assert "cabin" in engine.decide("ana", "book_flight", {"to": "Oslo"}).arguments
    engine.policy = Policy(never_fill=["book_flight.cabin"])
    assert "cabin" not in engine.decide("ana", "book_flight", {"to": "Oslo"}).arguments

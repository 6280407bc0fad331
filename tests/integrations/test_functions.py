import asyncio
import inspect
import threading
from dataclasses import dataclass
from datetime import date
from enum import Enum

import pytest

from penchant import Engine, InvalidInput
from penchant.integrations import guard
from tests.engine.gate.airline import FLIGHT, habit


class Cabin(Enum):
    ECONOMY = "economy"
    BUSINESS = "business"


def book_flight(to: str, cabin: Cabin, /, day: date | None = None, *extras: str) -> dict:
    """Book a flight."""
    return {"call": (to, cabin, day, extras)}


def test_it_keeps_the_signature_and_passes_the_declared_types():
    habit(engine := Engine([book_flight]), cabin="economy")
    guarded, day = guard(engine, book_flight, user="ana"), date(2027, 5, 1)
    assert (inspect.signature(guarded), guarded.__doc__) == (inspect.signature(book_flight), "Book a flight.")
    result = guarded("Rome", day=day)
    assert result["call"] == ("Rome", Cabin.ECONOMY, day, ())
    assert 'added cabin="economy"' in result["penchant"]
    assert guarded("Rome", Cabin.ECONOMY, day, "wifi") == {"call": ("Rome", Cabin.ECONOMY, day, ("wifi",))}


def test_a_method_keeps_its_receiver():
    class Desk:
        def book_flight(self, to: str, cabin: Cabin):
            return [self, cabin]

    habit(engine := Engine([Desk.book_flight]), cabin="economy")
    Desk.book_flight = guard(engine, Desk.book_flight, user="ana")
    assert (desk := Desk()).book_flight("Rome")["result"] == [desk, Cabin.ECONOMY]


def test_a_habit_fills_a_field_of_a_dataclass():
    @dataclass
    class Trip:
        to: str
        cabin: Cabin | None = None

    def book(trip: Trip):
        return trip

    (engine := Engine([book])).tell("ana", "book", "trip.cabin", "business")
    assert guard(engine, book, user="ana")(Trip("Rome"))["result"] == Trip("Rome", Cabin.BUSINESS)


def test_a_misspelt_name_is_refused_rather_than_left_unguarded():
    with pytest.raises(InvalidInput, match="Did you mean 'book_flight'"):
        guard(Engine([book_flight]), book_flight, user="ana", name="book_fligt")


def test_an_async_function_may_ask_in_either_way_without_blocking_the_loop(airline):
    async def book(**arguments):
        return arguments["cabin"]

    async def politely(question):
        return "first"

    def blocking(question):
        return "business" if threading.current_thread() is not threading.main_thread() else "economy"

    for ask, cabin in ((politely, "first"), (blocking, "business")):
        guarded = guard(Engine([airline.book_flight]), book, name=FLIGHT, user="ana", ask=ask)
        assert asyncio.run(guarded(to="Rome")).startswith(cabin)
    with pytest.raises(InvalidInput, match="async"):
        guard(Engine([airline.book_flight]), airline.book_flight, user="ana", ask=politely)("Rome")

from typing import Literal

from penchant import Engine
from penchant.integrations import guard


def book_flight(to: str, cabin: Literal["economy", "business"], max_price: int | None = None) -> str:
    """Book a flight."""
    return f"Booked {cabin} to {to}."


engine = Engine([book_flight])
engine.tell("ana", "book_flight", "cabin", "economy")

messages = [{"role": "user", "content": "A flight to Lisbon"}]
book = guard(engine, book_flight, user="ana", messages=messages)

told = book(to="Lisbon", cabin="business")  # The model's guess yields to her preference,
assert told.startswith("Booked economy to Lisbon.")
assert 'changed cabin from "business" to "economy"' in told

messages.append({"role": "user", "content": "And one to Rome in business class"})
assert book(to="Rome", cabin="business") == "Booked business to Rome."  # but her own words do not.

book = guard(engine, book_flight, user="bob", ask=lambda question: question.options[-1])
assert book(to="Oslo").startswith("Booked business to Oslo.")

book = guard(engine, book_flight, user="di", ask=lambda question: "never mind")
assert "The user cancelled" in book(to="Oslo")

rulings = []
book = guard(engine, book_flight, user="cy", messages="A flight to Bern", shadow=rulings)
engine.require("cy", "book_flight", "max_price <= 400")

assert book(to="Bern", cabin="economy") == "Booked economy to Bern."
assert (rulings[0].action, rulings[0].arguments["max_price"]) == ("run", 400)

from penchant.integrations import Attempt, Gate

gate = Gate(engine, user="cy")
ruling = gate.admit(
    Attempt("book_flight", {"to": "Riga", "cabin": "economy"}, "Economy to Riga", id="call-1")
)
if ruling.runs:
    reply = ruling.annotate(book_flight(**ruling.arguments))
    gate.learn(ruling)
else:
    reply = ruling.message
assert "added max_price=400" in reply

import asyncio


async def main():
    async with Engine([book_flight]) as engine:
        await asyncio.gather(*(engine.aobserve("ana", "book_flight", {"cabin": "economy"}) for _ in range(5)))
        return await engine.adecide("ana", "book_flight", {"to": "Lisbon"})


assert asyncio.run(main()).arguments == {"to": "Lisbon", "cabin": "economy"}

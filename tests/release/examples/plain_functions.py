"""Penchant around a plain function, in an agent loop of one's own. Runs offline."""

from typing import Literal

from penchant import Engine
from penchant.integrations import guard


def book_flight(to: str, cabin: Literal["economy", "business"], max_price: int | None = None) -> str:
    """Book a flight."""
    return f"Booked {cabin} to {to} for at most {max_price}."


engine = Engine([book_flight])  # Add store="prefs.db" to remember.
engine.require("ana", "book_flight", "max_price <= 400", reason="Never over 400 euros")

# Each pair is what Ana says in a new conversation, and the call that a model makes of it.
for words, arguments in [
    ("A flight to Rome", {"to": "Rome"}),
    *((f"Economy to {city}", {"to": city, "cabin": "economy"}) for city in ("Rome", "Oslo", "Bern", "Riga")),
    ("A flight to Lisbon", {"to": "Lisbon", "cabin": "business"}),
]:
    book = guard(engine, book_flight, user="ana", messages=[{"role": "user", "content": words}])
    print(f"> {words}\n{book(**arguments)}\n")

"""Penchant around a plain function, in an agent loop of one's own. Runs offline."""

from typing import Literal

from penchant import Engine
from penchant.integrations import Gate, guard


def book_flight(to: str, cabin: Literal["economy", "business"], max_price: int | None = None) -> str:
    """Book a flight."""
    return f"Booked {cabin} to {to} for at most {max_price}."


engine = Engine([book_flight])  # Add store="prefs.db" to remember.
engine.require("ana", "book_flight", "max_price <= 400", reason="Never over 400 euros")

# Send these to the model as its tools. It then leaves out what Ana did not ask for, and quotes what she did.
cabins = {"type": "string", "enum": ["economy", "business"]}
schema = {
    "type": "object",
    "properties": {"to": {"type": "string"}, "cabin": cabins},
    "required": ["to", "cabin"],
}
tools = Gate(engine, user="ana").prepare([{"name": "book_flight", "input_schema": schema}])
print(tools[0]["description"], end="\n\n")
quotes = [{"argument": "cabin", "quote": "mit Liegesitz", "scope": "one_off"}]

# Each pair is what Ana says in a new conversation, and the call that a model makes of it.
for words, arguments in [
    ("A flight to Rome", {"to": "Rome"}),
    *((f"Economy to {city}", {"to": city, "cabin": "economy"}) for city in ("Rome", "Oslo", "Bern", "Riga")),
    ("A flight to Lisbon", {"to": "Lisbon", "cabin": "business"}),
    ("Nach Tokio, diesmal mit Liegesitz", {"to": "Tokyo", "cabin": "business", "penchant_quotes": quotes}),
]:
    book = guard(engine, book_flight, user="ana", messages=[{"role": "user", "content": words}])
    print(f"> {words}\n{book(**arguments)}\n")

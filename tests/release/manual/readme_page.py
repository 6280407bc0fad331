from typing import Literal

from penchant import Engine


def book_flight(to: str, cabin: Literal["economy", "business", "first"], max_price: float | None = None): ...
def book_hotel(city: str, room: Literal["standard", "deluxe", "suite"]): ...


engine = Engine([book_flight, book_hotel], store="prefs.db")  # Or OpenAI, Anthropic, Gemini or MCP tools.
for trip in ("t1", "t2", "t3", "t4"):
    engine.observe("ana", "book_flight", {"to": "Rome", "cabin": "economy"}, session=trip)
engine.require("ana", "book_flight", "max_price <= 400", reason="Never over 400 euros")

# Her habit beats the agent's guess, and her rule sets the limit.
flight = engine.decide("ana", "book_flight", {"to": "Lisbon"}, suggested={"cabin": "business"})
assert flight.ready and flight.arguments == {"to": "Lisbon", "cabin": "economy", "max_price": 400}

# She has never booked a hotel. Her thrift transfers, as a question.
hotel = engine.decide("ana", "book_hotel", {"city": "Lisbon"})
print(hotel.question.text)  # Shall I go with standard for room?
assert engine.answer(hotel, "yes").arguments == {"city": "Lisbon", "room": "standard"}

print(engine.belief("ana", "book_flight", "cabin").explain())

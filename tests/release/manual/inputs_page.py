from typing import Literal

from penchant import Engine


def book_flight(to: str, cabin: Literal["economy", "business"] | None = None, max_price: float = 1000):
    """Book a flight.

    Args:
        to: The city to fly to.
    """


room = {"type": "STRING", "enum": ["single", "suite"], "nullable": True}
book_hotel = {"name": "book_hotel", "parameters": {"type": "OBJECT", "properties": {"room": room}}}

engine = Engine([book_flight, {"function_declarations": [book_hotel]}])
assert engine.tools["book_flight"].arguments["to"].description == "The city to fly to."
assert engine.tools["book_hotel"].schema["properties"]["room"]["type"] == ["string", "null"]

from pathlib import Path

Path("bookings.csv").write_text(
    """Bookings, spring
Customer;At;Tool;To;Class;Max price
ana;02.03.2026;book_flight;Rome;Economy;399,50
ana;14.03.2026;book_flight;Oslo;First;1.250,00
"""
)
columns = {"user": "Customer", "cabin": "Class"}
report = engine.import_log("bookings.csv", columns=columns)

assert engine.export("ana")[0]["arguments"] == {"to": "Rome", "cabin": "economy", "max_price": 399.5}
assert report.unknown_values == {"book_flight.cabin='First'": 1}
assert engine.import_log("bookings.csv", columns=columns).added == 0

"""Tools that remember what they were called with, and ways to look at what an engine has learned."""

from typing import Literal

from penchant import StoreError
from penchant.stores.memory import MemoryStore

FLIGHT = "book_flight"


class Airline:
    def __init__(self):
        self.booked = booked = []

        def book_flight(
            to: str,
            cabin: Literal["economy", "business", "first"],
            seat: Literal["aisle", "window"] | None = None,
            max_price: int | None = None,
        ) -> str:
            """Book a flight."""
            if to == "Atlantis":
                raise RuntimeError("No such airport")
            call = {"to": to, "cabin": cabin, "seat": seat, "max_price": max_price}
            booked.append({name: value for name, value in call.items() if value is not None})
            return f"Booked {to}."

        def weather(city: str) -> str:
            """Tell the weather."""
            return f"Sunny in {city}."

        self.book_flight, self.weather = book_flight, weather


class FlakyStore(MemoryStore):
    reads = writes = True

    def version(self):
        if not self.reads:
            raise StoreError("/srv/secret/prefs.db is unreadable")
        return super().version()

    def append(self, records, after=None):
        if not self.writes:
            raise StoreError("The disk is full")
        return super().append(records, after)


def habit(engine, times=5, user="ana", **arguments):
    for _ in range(times):
        engine.observe(user, FLIGHT, arguments, source="user")


def lessons(engine, user="ana", after=0):
    """The values in the log that count as the user's own."""
    return [
        (path, value)
        for item in engine.export(user)[after:]
        for path, value in item.get("arguments", {}).items()
        if item.get("sources", {}).get(path, item.get("source", "user")) not in ("agent", "engine")
    ]

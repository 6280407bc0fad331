"""The tool, the users and the turn that every measurement shares. It runs on the first release too."""

import random
import time
from datetime import UTC, datetime, timedelta

from penchant import Engine

USERS, CALLS = 20, 50
CHOICES = {  # The first three are linked by a trait.
    "cabin": ["economy", "premium_economy", "business", "first"],
    "room": ["standard", "deluxe", "suite"],
    "car_class": ["economy", "midsize", "luxury"],
    "seat": ["aisle", "window", "middle"],
    "meal": ["fish", "beef", "pasta"],
    "wifi": [True, False],
}
PROPERTIES = {name: {"enum": values} for name, values in CHOICES.items()}
TOOLS = [{"name": "book_trip", "input_schema": {"type": "object", "properties": PROPERTIES}}]


def call(rng):
    """Six arguments, from a user who has habits and strays from them now and then."""
    return {name: values[0] if rng.random() < 0.9 else rng.choice(values) for name, values in CHOICES.items()}


def log(users, calls):
    """An hourly call by each user, up to now, each in a session of its own."""
    now = datetime.now(UTC)
    for user in users:
        rng = random.Random(user)
        for n in range(calls):
            at = now - timedelta(hours=calls - n)
            yield {"user": user, "session": n, "at": at, "tool": "book_trip", "arguments": call(rng)}


def turn(engine, user, session=None):
    decision = engine.decide(user, "book_trip", session=session or f"s{random.random()}")
    engine.feedback(decision, call(random))


def timed(work, *arguments):
    """Milliseconds."""
    start = time.perf_counter()
    work(*arguments)
    return 1000 * (time.perf_counter() - start)


def replay(user, calls=200):
    """Milliseconds for the first read of a user who has no snapshot."""
    engine = Engine(TOOLS)
    engine.import_log(log([user], calls))
    return timed(engine.belief, user, "book_trip", "cabin")


if __name__ == "__main__":
    replay("to load the code", 5)
    print(replay("ana"))

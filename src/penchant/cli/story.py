"""The demo's story. Ana's words and choices are scripted; all that Penchant says comes from the engine."""

from collections.abc import Iterator, Mapping
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple

from penchant.cli import views
from penchant.constraints import Verdict
from penchant.engine import Basis, Belief, Decision, Engine, Strategy

TOOLS = Path(__file__).with_name("demo_tools.json")
USER = "ana"
TASTES = {"cabin": "economy", "seat": "aisle", "room": "standard"}
TRIPS = ("Berlin", "Oslo", "Vienna", "Prague")


class Line(NamedTuple):
    """Something said or done, with the result behind it. ``who`` is empty for an aside."""

    who: str
    what: str | Belief
    result: Decision | Verdict | None = None


Lines = Iterator[Line]


def past_calls() -> list[dict[str, Any]]:
    """A flight and a dinner every fortnight, up to today so that no habit is stale."""
    calls = []
    for n, city in enumerate(TRIPS):
        trip = {"user": USER, "session": city.lower(), "at": _days_ago(14 * (len(TRIPS) - n))}
        flight = {"to": city, "cabin": TASTES["cabin"], "seat": TASTES["seat"]}
        calls.append({**trip, "tool": "book_flight", "arguments": flight})
        calls.append({**trip, "tool": "book_table", "arguments": {"city": city, "price_range": "cheap"}})
    return calls


def stranger(engine: Engine) -> Lines:
    """With nothing to go on, it asks"""
    yield Line("Ana", "Book me a flight to Rome.")
    yield from _talk(engine, engine.decide(USER, "book_flight", {"to": "Rome"}, at=_days_ago(70)))
    yield Line("", engine.belief(USER, "book_flight", "cabin"))


def habit(engine: Engine) -> Lines:
    """Her own choices add up"""
    for call in past_calls():
        engine.observe(**call)
        yield Line("Ana", views.call(call["tool"], call["arguments"]))
        if call["tool"] == "book_table":
            yield Line("", engine.belief(USER, "book_flight", "cabin"))


def guess(engine: Engine) -> Lines:
    """A habit beats the agent's guess"""
    guessed = {"cabin": "business"}
    yield Line("Ana", "Book me a flight to Lisbon.")
    yield Line("Agent", views.call("book_flight", {"to": "Lisbon", **guessed}))
    yield from _talk(engine, engine.decide(USER, "book_flight", {"to": "Lisbon"}, suggested=guessed))


def transfer(engine: Engine) -> Lines:
    """What it knows transfers to a tool that she has never used"""
    yield Line("Ana", "And a hotel there, for three nights.")
    room = engine.belief(USER, "book_hotel", "room")
    yield Line("", room)
    if room.transfer:
        yield Line("", room.transfer)
    yield from _talk(engine, engine.decide(USER, "book_hotel", {"city": "Lisbon", "nights": 3}))


def change(engine: Engine) -> Lines:
    """She changes her mind"""
    yield Line("Ana", "Window seats from now on. Get me to Athens.")
    engine.tell(USER, "book_flight", "seat", "window")
    yield Line("", engine.belief(USER, "book_flight", "seat"))
    yield from _talk(engine, engine.decide(USER, "book_flight", {"to": "Athens"}))


def rule(engine: Engine) -> Lines:
    """Habits are soft, but a rule is hard"""
    words, expression = "Never over 600 euros a stay", "nights * price_per_night <= 600"
    yield Line("Ana", f"{words}. Four nights in Athens, please.")
    engine.require(USER, "book_hotel", expression, reason=words)
    call = {"city": "Athens", "room": TASTES["room"], "nights": 4, "price_per_night": 190}
    yield Line("Agent", views.call("book_hotel", call))
    verdict = engine.check(USER, "book_hotel", call)
    for violation in verdict.violations:
        yield Line("Blocked", violation.message, verdict)
    if verdict.repair is not None:
        yield Line("Repair", _changes(call, verdict.repair))
        again = engine.check(USER, "book_hotel", verdict.repair)
        yield Line("Runs" if again.ok else "Blocked", views.call("book_hotel", verdict.repair), again)


SCENES = (stranger, habit, guess, transfer, change, rule)


def _talk(engine: Engine, decision: Decision) -> Lines:
    """Ana answers each question, and the call runs."""
    while decision.question is not None:
        question = decision.question
        wish = TASTES[question.argument]
        reply = "yes" if question.strategy is Strategy.CONFIRM and question.options[0] == wish else wish
        yield Line("Penchant", question.text, decision)
        yield Line("Ana", f"{reply.capitalize()}.")
        decision = engine.answer(decision, reply)
    for path, basis in decision.sources.items():
        if basis is Basis.PREFERENCE:
            yield Line("", _filled(decision, path))
    if decision.acknowledgement:
        yield Line("Penchant", decision.acknowledgement)
    yield Line(
        "Runs" if decision.ready else "Blocked", views.call(decision.tool, decision.arguments), decision
    )
    engine.feedback(decision, decision.arguments)


def _filled(decision: Decision, path: str) -> str:
    instead = f", in place of the agent's {decision.overruled[path]}" if path in decision.overruled else ""
    return f"{path} is filled from her {decision.beliefs[path].state} preference{instead}"


def _changes(before: Mapping[str, Any], after: Mapping[str, Any]) -> str:
    changed = (name for name in after if after[name] != before.get(name))
    return ", ".join(f"{name}: {before.get(name)} → {after[name]}" for name in changed)


def _days_ago(days: int) -> str:
    return (datetime.now(UTC).date() - timedelta(days)).isoformat()

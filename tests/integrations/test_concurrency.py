"""One engine under an event loop, and between threads."""

import asyncio
import inspect
import random
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from penchant import Engine
from penchant.integrations import Attempt, Gate
from penchant.stores.memory import MemoryStore
from tests.engine.gate.airline import FLIGHT
from tests.integrations.hosts import AsyncFunctions, AsyncLangChain, OpenAIAgents, PydanticAI

NOW, CALL = "2026-06-01", {"to": "Rome", "cabin": "economy"}


class WatchedStore(MemoryStore):
    """Notes the threads that use it. On the loop's own thread, a slow store would stall every task."""

    def __init__(self):
        super().__init__()
        self.threads = set()

    def __getattribute__(self, name):
        if name in ("version", "read", "append", "erase"):
            self.threads.add(threading.current_thread())
        return super().__getattribute__(name)


def test_every_method_has_an_async_twin():
    methods = {name: method for name, method in inspect.getmembers(Engine, callable) if name[0] != "_"}
    twins = {name for name, method in methods.items() if inspect.iscoroutinefunction(method)}
    assert {f"a{name}" for name in methods.keys() - twins} == twins


TWINS = {
    "observe": lambda decision, id: ("ana", FLIGHT, CALL),
    "tell": lambda decision, id: ("ana", FLIGHT, "seat", "aisle"),
    "require": lambda decision, id: ("ana", FLIGHT, "max_price <= 300"),
    "accept": lambda decision, id: ("ana", id),
    "retract": lambda decision, id: ("ana", id),
    "import_log": lambda decision, id: ([{"user": "ana", "at": NOW, "tool": FLIGHT, "arguments": CALL}],),
    "decide": lambda decision, id: ("ana", FLIGHT),
    "answer": lambda decision, id: (decision, "economy"),
    "reply": lambda decision, id: (decision, "Economy, please"),
    "feedback": lambda decision, id: (decision, CALL),
    "check": lambda decision, id: ("ana", FLIGHT, CALL),
    "belief": lambda decision, id: ("ana", FLIGHT, "cabin"),
    "timeline": lambda decision, id: ("ana", FLIGHT, "cabin"),
    **dict.fromkeys(("profile", "hypotheses", "export", "forget"), lambda decision, id: ("ana",)),
}


@pytest.mark.parametrize("name", TWINS)
def test_a_twin_keeps_the_store_off_the_loop(airline, name):
    engine = Engine([airline.book_flight], store=(store := WatchedStore()))
    id = engine.require("ana", FLIGHT, "max_price <= 400")
    arguments = TWINS[name](engine.decide("ana", FLIGHT, {"to": "Rome"}), id)
    store.threads.clear()
    asyncio.run(getattr(engine, f"a{name}")(*arguments))
    assert store.threads
    assert threading.current_thread() not in store.threads


def test_the_loop_runs_on_while_a_twin_waits(airline):
    waiting, released = threading.Event(), threading.Event()

    class SlowStore(MemoryStore):
        def append(self, records):
            waiting.set()
            assert released.wait(20), "The loop was blocked"
            return super().append(records)

    async def main():
        writing = asyncio.create_task(engine.aobserve("ana", FLIGHT, CALL))
        while not waiting.is_set():
            await asyncio.sleep(0)
        released.set()
        await writing

    engine = Engine([airline.book_flight], store=SlowStore())
    asyncio.run(main())
    assert len(engine.export("ana")) == 1


@pytest.mark.parametrize("kind", [AsyncFunctions, AsyncLangChain, OpenAIAgents, PydanticAI])
def test_an_async_integration_keeps_the_store_off_the_loop(airline, kind):
    host = kind(airline, store=(store := WatchedStore()))
    store.threads.clear()
    host.say("Economy to Rome", {"to": "Rome"}, CALL)
    assert store.threads
    assert threading.current_thread() not in store.threads


@pytest.mark.parametrize("durable", [False, True])
def test_threads_that_share_an_engine_reach_the_beliefs_of_a_serial_run(airline, durable, tmp_path):
    chance, users = random.Random(0), ("ana", "bob", "cy")
    calls = [
        (
            chance.choice(users),
            chance.choice(["economy", "economy", "business"]),
            f"2026-05-01T{n // 60:02}:{n % 60:02}",
        )
        for n in range(70)
    ]
    with (
        Engine([airline.book_flight]) as serial,
        Engine([airline.book_flight], store=tmp_path / "prefs.db" if durable else None) as shared,
    ):
        shared.require(None, FLIGHT, "max_price <= 400")
        gate = Gate(shared, user=lambda user: user)

        def work(call):
            user, cabin, at = call
            shared.observe(user, FLIGHT, {"cabin": cabin}, at=at, id=at)
            return gate.admit(Attempt(FLIGHT, CALL, "Economy to Rome", host=(user,))).arguments["max_price"]

        with ThreadPoolExecutor(8) as pool:
            assert set(pool.map(work, chance.sample(calls * 2, 140))) == {400}
        for user, cabin, at in calls:
            serial.observe(user, FLIGHT, {"cabin": cabin}, at=at, id=at)
        for user in users:
            assert shared.belief(user, FLIGHT, "cabin", at=NOW) == serial.belief(
                user, FLIGHT, "cabin", at=NOW
            )

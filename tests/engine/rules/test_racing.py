"""Sixteen processes race for one budget, with retries and kills."""

import multiprocessing
import os
import random
import signal
import time

import pytest

from penchant import Engine
from penchant.integrations import Attempt, Gate
from tests.stores.places import DURABLE, place

WORKERS, BUDGET, LARGEST = 16, 500, 9


def pay(amount: int): ...


def race(target, seed, start, ledger):
    """Pay until refused. The ledger is a file of what was paid, which the store knows nothing of."""
    draw, gate = random.Random(seed), Gate(Engine([pay], store=target), user="ana", session=str(seed))
    start.wait()
    for number in range(10_000):
        attempt = Attempt(
            "pay", {"amount": (amount := draw.randint(1, LARGEST))}, "Settle up", f"call-{number}"
        )
        rulings = [gate.admit(attempt) for _ in range(draw.choice([1, 1, 3]))]  # A hook may fire again.
        if not (ruling := rulings[-1]).runs:
            return
        fate = draw.choice(["pays", "pays", "times out", "is declined"])
        if fate == "is declined":
            gate.release(ruling)
            continue
        with open(ledger, "a") as file:
            print(amount, file=file)
        if seed % 8 == 0 and number >= 2:
            os.kill(os.getpid(), signal.SIGKILL)
        if fate == "pays":
            gate.learn(ruling)


@pytest.mark.parametrize("kind", DURABLE)
def test_racing_workers_never_exceed_a_budget(kind, tmp_path):
    processes, ledger = multiprocessing.get_context("forkserver"), tmp_path / "ledger"
    processes.set_forkserver_preload([__name__, "jsonschema", "z3"])
    ledger.touch()
    with place(kind, tmp_path) as target, Engine([pay], store=target) as engine:
        engine.require("ana", "pay", f"total(amount, days=7) <= {BUDGET}")
        start = processes.Barrier(WORKERS)
        workers = [processes.Process(target=race, args=(target, n, start, ledger)) for n in range(WORKERS)]
        for worker in workers:
            worker.start()
        while len(ledger.read_text().split()) < 40 and any(worker.is_alive() for worker in workers):
            time.sleep(0.005)
        for worker in workers[1:4]:  # Wherever they happen to be, a transaction included.
            worker.kill()
        for worker in workers:
            worker.join()
        assert {worker.exitcode for worker in workers} == {0, -signal.SIGKILL}
        paid = sum(map(int, ledger.read_text().split()))
        counted = BUDGET - engine.check("ana", "pay", {"amount": BUDGET + 1}).violations[0].left
    # Only a worker that was killed between reserving and paying holds more than it paid.
    assert paid <= counted <= min(BUDGET, paid + 3 * LARGEST)
    assert counted > BUDGET - (WORKERS + 1) * LARGEST

"""What a budget costs, and how long a call waits for others' rules: ``python -m benchmarks.budgets``."""

import statistics
import tempfile
import threading
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path

from penchant import Engine, PenchantError
from penchant.integrations import Attempt, Gate

IN_WINDOW, ROUNDS = 50, 200


def pay(to: str, amount: float): ...
def cubes(a: int, b: int, c: int): ...


def median_ms(work, rounds=ROUNDS):
    times = []
    for number in range(rounds):
        start = time.perf_counter()
        work(number)
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times)


def payments(older):
    """A call an hour: a few inside the week's window, and the rest before it."""
    now, hours = datetime.now(UTC), [*range(1, IN_WINDOW + 1), *range(200, 200 + older)]
    for hour in reversed(hours):
        at = (now - timedelta(hours=hour)).isoformat()
        yield {"user": "ana", "tool": "pay", "arguments": {"to": "bo", "amount": 1}, "at": at}


def budget(path, older):
    """The time of a check, and of admitting a call and releasing it again."""
    with Engine([pay], store=path) as engine:
        engine.import_log(payments(older))
        engine.require("ana", "pay", "total(amount, days=7) <= 5000")
        gate = Gate(engine, user="ana")

        def check(number):
            assert engine.check("ana", "pay", {"to": "bo", "amount": number}).ok

        def reserve(number):
            ruling = gate.admit(Attempt("pay", {"to": "bo", "amount": number}, "Settle up"))
            assert ruling.runs
            gate.release(ruling)

        return median_ms(check), median_ms(reserve)


def repair_beside(slow_rules):
    """The time of a repair while other users keep adding rules that use up the solver's whole limit."""
    engine, done, serial = Engine([pay, cubes]), threading.Event(), count(1)
    engine.require("ana", "pay", "amount * 1.19 <= 400")

    def add_rules():
        while not done.is_set():
            with suppress(PenchantError):
                engine.require("bo", "cubes", f"a*a*a + b*b*b == c*c*c and min(a, b) > {next(serial)}")

    def repair(number):
        assert engine.check("ana", "pay", {"to": "bo", "amount": 500 + number}).repair

    threads = [threading.Thread(target=add_rules) for _ in range(slow_rules)]
    for thread in threads:
        thread.start()
    try:
        return median_ms(repair)
    finally:
        done.set()
        for thread in threads:
            thread.join()


def main():
    with tempfile.TemporaryDirectory() as folder:
        for older in (1000, 10_000):
            check, reserve = budget(Path(folder, f"{older}.db"), older)
            print(
                f"{older:6} calls before the window: check {check:.2f} ms, admit and release {reserve:.2f} ms"
            )
    for slow_rules in (0, 3):
        print(f"A repair beside {slow_rules} slow new rules: {repair_beside(slow_rules):.1f} ms")


if __name__ == "__main__":
    main()

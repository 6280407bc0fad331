"""Memory and latency with many users."""

import os
import random
import resource
import statistics
import sys
import time

from benchmarks.faults.sites import END, TOOLS, elsewhere, expect, is_postgres, item, sql
from penchant import Engine

LIMIT_MB = 500


def many_users(target, size):
    """One process imports ten items a user, and another serves users at random and then erases one."""
    found = {"users": size.users, **elsewhere(_import, target, size), **elsewhere(_serve, target, size)}
    expect(max(found["import_peak_mb"], found["serve_peak_mb"]) < LIMIT_MB, f"under {LIMIT_MB} MB resident")
    if is_postgres(target):
        [(stored,)] = sql(target, "SELECT pg_total_relation_size('penchant_records')")
    else:
        stored = os.path.getsize(target)
    return found | {"stored_mb": round(stored / 1e6)}


def _import(target, size):
    with Engine(TOOLS, store=target) as engine:
        seconds, report = _timed(engine.import_log, (item(n, size.users) for n in range(10 * size.users)))
    expect((report.added, report.users) == (10 * size.users, size.users), "every item is stored")
    return {"items": report.added, "import_s": round(seconds, 1), "import_peak_mb": _peak_mb()}


def _serve(target, size):
    users = [f"user-{n}" for n in random.Random(0).sample(range(size.users), size.reads)]
    times = {"first_decide": [], "next_decide": [], "observe": []}
    with Engine(TOOLS, store=target) as engine:
        for user in users:
            for name in ("first_decide", "next_decide"):
                seconds, decision = _timed(engine.decide, user, "book_flight", {"to": "Rome"}, at=END)
                expect(len(decision.beliefs["cabin"].evidence) == 10, "a decision rests on the user's items")
                times[name].append(seconds)
            times["observe"].append(_timed(engine.observe, user, "book_flight", {"seat": "aisle"}, at=END)[0])
        forget, _ = _timed(engine.forget, users[0])
    latencies = {f"{name}_ms": _quantiles(seconds) for name, seconds in times.items()}
    return {**latencies, "forget_s": round(forget, 3), "serve_peak_mb": _peak_mb()}


def _timed(function, *arguments, **keywords):
    start = time.perf_counter()
    result = function(*arguments, **keywords)
    return time.perf_counter() - start, result


def _quantiles(seconds):
    cuts = statistics.quantiles(seconds, n=100, method="inclusive")
    return {"median": round(cuts[49] * 1000, 2), "p99": round(cuts[98] * 1000, 2)}


def _peak_mb():
    unit = 1 if sys.platform == "darwin" else 1024
    return round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6)

"""Turns among many users, and by two processes on PostgreSQL."""

import os
import random
import re
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from benchmarks.speed.harness import populate, ratio, show, side_by_side, users
from benchmarks.speed.workload import CALLS, TOOLS, USERS, timed, turn
from penchant import Engine

CROWD = 5000
SECONDS = 8


def processes(count):
    return ProcessPoolExecutor(count, mp_context=get_context("spawn"))


def serve_crowd(few, many):
    """The times of turns on each store once all its users are active, and the process's peak megabytes."""
    engines = {USERS: Engine(TOOLS, store=few), CROWD: Engine(TOOLS, store=many)}
    for count, engine in engines.items():
        for user in users(count):
            engine.decide(user, "book_trip")
    for count, engine in engines.items():  # So that a decision has the last turn's call to take in.
        for user in users(min(count, 1000)):
            turn(engine, user)
    work = {count: lambda n, c=count: timed(turn, engines[c], f"u{n % c}") for count in engines}
    times = side_by_side(work, 400)
    peak = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return *times.values(), int(peak[1]) / 1024


def crowd(folder):
    stores = [populate(folder / f"crowd-{count}.db", users(count), CALLS) for count in (USERS, CROWD)]
    with processes(1) as pool:
        few, many, megabytes = pool.submit(serve_crowd, *stores).result()
    show(f"A turn among {CROWD:,} active users", many, f"{ratio(many, few):.2f}x as long, {megabytes:.0f} MB")


def serve_for_a_while(url, names, start):
    with Engine(TOOLS, store=url) as engine:
        for user in names:
            turn(engine, user)
        time.sleep(max(start - time.time(), 0))
        times = []
        while time.time() < start + SECONDS:
            times.append(timed(turn, engine, random.choice(names)))
        return times


def workers(folder):
    url = os.environ.get("PENCHANT_TEST_POSTGRES")
    if url is None:
        return print("For the turns of two workers, run: scripts/with-postgres make bench")
    names, served = users(3 * USERS), {}
    populate(url, names, CALLS, originals=4)
    for count, shares in {1: [names[::3]], 2: [names[1::3], names[2::3]]}.items():
        with processes(count) as pool:
            runs = pool.map(serve_for_a_while, [url] * count, shares, [time.time() + 4] * count)
            served[count] = [taken for run in runs for taken in run]
    show("A turn on PostgreSQL", served[1], f"{len(served[1]) / SECONDS:.0f} a second")
    return show("  with two workers", served[2], f"{len(served[2]) / len(served[1]):.2f}x the turns")

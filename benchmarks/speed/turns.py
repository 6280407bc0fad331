"""A whole turn, directly and through the gate, beside Mem0's search and add and a bare durable write."""

import json
import os
import random
import sqlite3
import subprocess
import sys
from pathlib import Path

from benchmarks.speed.harness import ratio, show, side_by_side, users
from benchmarks.speed.workload import CALLS, CHOICES, TOOLS, USERS, call, log, timed, turn
from penchant import Engine
from penchant.integrations import guard

RULES = [
    "implies(context.purpose == 'work', cabin != 'first')",
    "implies(context.hours < 2, cabin != 'first')",
    "implies(context.purpose == 'work', room != 'suite')",
    "implies(context.hours > 11, seat != 'middle')",
    "implies(cabin == 'first', seat != 'middle')",
    "implies(room == 'suite', car_class != 'luxury')",
    "implies(car_class == 'luxury', cabin != 'first')",
    "implies(context.purpose == 'work', car_class != 'luxury')",
    "seat in ['aisle', 'window']",
    "meal != 'beef'",
]


def context():
    return {"purpose": random.choice(["work", "holiday"]), "hours": round(random.uniform(1, 14), 1)}


def peer():
    """Mem0's process, from an environment that is made on the first run."""
    home = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "penchant-bench"
    if not (home / "ready").exists():
        subprocess.run([sys.executable, "-m", "venv", home], check=True)
        subprocess.run([home / "bin/pip", "install", "-q", "mem0ai"], check=True, stdout=sys.stderr)
        (home / "ready").touch()
    command = [home / "bin/python", Path(__file__).with_name("peer.py")]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def peer_turn(process, n):
    print(n, file=process.stdin, flush=True)
    return float(process.stdout.readline())


def gated(engine):
    """A turn in which the user names a seat and the agent gives all six values, which keep the rules."""
    now, ran = {}, []
    for rule in RULES:
        engine.require(None, "book_trip", rule)
    options = {name: lambda name=name: now[name] for name in ("user", "session", "context", "messages")}
    book = guard(engine, lambda **arguments: ran.append(arguments), name="book_trip", **options)

    def step(n):
        arguments = {name: values[0] for name, values in CHOICES.items()}
        arguments["seat"] = "window" if random.random() < 0.1 else "aisle"
        messages = [{"role": "user", "content": f"Book a trip. For the seat, {arguments['seat']} please."}]
        now.update(user=f"u{n % USERS}", session=f"s{n}", context=context(), messages=messages)
        return timed(lambda: book(**arguments))

    return step, ran


def measure(folder, rounds=400):
    plain, ruled = (Engine(TOOLS, store=folder / name) for name in ("plain.db", "ruled.db"))
    plain.import_log(log(users(USERS), CALLS), snapshots=True)
    ruled.import_log((row | {"context": context()} for row in log(users(USERS), CALLS)), snapshots=True)
    through_the_gate, ran = gated(ruled)
    bare = sqlite3.connect(folder / "bare.db", isolation_level=None)
    bare.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; CREATE TABLE log (user, body)")
    with plain, ruled, peer() as process:
        version = process.stdout.readline().strip()
        work = {
            "peer": lambda n: peer_turn(process, n),
            "write": lambda n: timed(
                bare.execute, "INSERT INTO log VALUES (?, ?)", (n, json.dumps(call(random)))
            ),
            "turn": lambda n: timed(turn, plain, f"u{n % USERS}"),
            "gate": through_the_gate,
        }
        times = side_by_side(work, rounds)
    theirs, write, ours, gate = times.values()
    show(f"Mem0 {version}: search and add", theirs)
    show("A bare durable SQLite insert", write)
    show("A turn", ours, f"{ratio(theirs, ours):.1f}x Mem0's speed, {ratio(ours, write):.0f}x the insert")
    remark = f"{ratio(theirs, gate):.1f}x Mem0's speed; {len(ran)} of {rounds} calls ran"
    show("  through the gate, with a context and ten rules", gate, remark)

"""Penchant's hot paths beside Mem0 and a bare SQLite insert, in one run: make bench"""

import json
import os
import random
import sqlite3
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from statistics import mean, median

from penchant import Engine

USERS, ITEMS, TOOLS = 20, 50, 5
CHOICES = {
    "cabin": ["economy", "premium_economy", "business", "first"],
    "room": ["standard", "deluxe", "suite"],
    "car_class": ["economy", "midsize", "luxury"],
    "passengers": [1, 2, 3, 4],
    "seat": ["aisle", "window", "middle"],
    "meal": ["fish", "beef", "pasta"],
    "wifi": [True, False],
}
PROPERTIES = {name: {"enum": values} for name, values in CHOICES.items()}
PROPERTIES |= {"to": {"type": "string"}, "nights": {"type": "integer"}, "price": {"type": "number"}}
RULES = [
    "price <= 5000",
    "nights * price <= 90000",
    "nights >= 1",
    "to != 'Nowhere'",
    "cabin != 'first'",
    "implies(nights > 10, room != 'suite')",
    "implies(price > 4000, cabin != 'business')",
    "passengers <= 4",
    "seat in ['aisle', 'window']",
    "implies(passengers > 3, car_class != 'economy')",
]
FIRST_READ = """
import sys, time, penchant
engine = penchant.Engine(sys.argv[1], store=sys.argv[2])
start = time.perf_counter()
engine.decide(sys.argv[3], "trip_0", {"to": "Oslo"})
print(1000 * (time.perf_counter() - start))
"""


def tools(count):
    return [
        {"name": f"trip_{n}", "input_schema": {"type": "object", "properties": PROPERTIES}}
        for n in range(count)
    ]


def call(rng):
    """Ten arguments, from a user who has habits and strays from them now and then."""
    habits = {
        name: values[0] if rng.random() < 0.95 else rng.choice(values) for name, values in CHOICES.items()
    }
    return habits | request(rng)


def request(rng):
    return {
        "to": f"City {rng.random():.9f}",
        "nights": rng.randint(1, 14),
        "price": round(rng.uniform(1, 4999), 2),
    }


def log(users, items, seed=0):
    rng, now = random.Random(seed), datetime.now(UTC)
    for user in range(users):
        for n in range(items):
            at = now - timedelta(hours=items - n)
            yield {
                "user": f"u{user}",
                "session": n,
                "at": at,
                "tool": f"trip_{n % TOOLS}",
                "arguments": call(rng),
            }


def engine_with(path, users=USERS, items=ITEMS, count=TOOLS):
    """An engine that has read twenty users, on a store that an earlier one wrote."""
    with Engine(tools(count), store=path) as writer:
        for record in log(users, items):
            writer.observe(**record)
    engine = Engine(tools(count), store=path)
    for user in range(USERS):
        engine.decide(f"u{user}", "trip_0", {"to": "Oslo"})
    return engine


def side_by_side(work, rounds):
    """Milliseconds for each of several calls, taken in turn so that all meet the same noise."""
    times = {name: [] for name in work}
    for n in range(rounds):
        for name, step in work.items():
            start = time.perf_counter()
            step(n)
            times[name].append(1000 * (time.perf_counter() - start))
    return times


def decide(engine, n, arguments=None):
    return engine.decide(f"u{n % USERS}", "trip_0", arguments or {"to": "Oslo", "nights": 2, "price": 300})


def peer():
    """Mem0's times, from an environment that is made on the first run."""
    home = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "penchant-bench"
    if not (home / "ready").exists():
        subprocess.run([sys.executable, "-m", "venv", home], check=True)
        subprocess.run([home / "bin/pip", "install", "-q", "mem0ai"], check=True, stdout=sys.stderr)
        (home / "ready").touch()
    return json.loads(output(home / "bin/python", Path(__file__).with_name("peer.py")).splitlines()[-1])


def output(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def show(name, figure, target=""):
    print(f"{name:<58}{figure:<40}{target}", flush=True)


def reads(folder, search):
    sizes = {
        "": {},
        "history": {"items": 10 * ITEMS},
        "users": {"users": 10 * USERS},
        "tools": {"count": 10 * TOOLS},
    }
    engines = {name: engine_with(folder / f"read-{name}.db", **size) for name, size in sizes.items()}
    base = median(side_by_side({"": partial(decide, engines[""])}, 1000)[""])
    show(
        "decide, warm, a request seen before",
        f"{base:.3f} ms, {search / base:.0f}x the peer's search",
        "100x",
    )
    rng = random.Random(1)
    work = {name: lambda n, e=engine: decide(e, n, request(rng)) for name, engine in engines.items()}
    times = side_by_side(work, 1000)
    base = median(times.pop(""))
    show("decide, warm, unseen arguments", f"{base:.3f} ms, {search / base:.0f}x the peer's search")
    for name, taken in times.items():
        show(f"  with ten times the {name}", f"{median(taken) / base:.2f}x as long", "1.2x")

    (folder / "tools.json").write_text(json.dumps(tools(TOOLS)))
    first = {"": [], "history": []}
    for user in range(USERS):
        for name, taken in first.items():
            paths = folder / "tools.json", folder / f"read-{name}.db"
            taken.append(float(output(sys.executable, "-c", FIRST_READ, *paths, f"u{user}")))
    short, long = map(median, first.values())
    show("first read in a new process", f"{short:.1f} ms")
    show("  with ten times the history", f"{long / short:.2f}x as long", "1.2x")

    engine, after = engines[""], []
    for n in range(200):
        engine.observe(f"u{n % USERS}", "trip_0", call(rng))
        after += side_by_side({"": lambda _, n=n: decide(engine, n)}, 1)[""]
    show("decide, just after a call of ten arguments", f"{median(after):.2f} ms")
    for rule in RULES:
        engine.require(None, "trip_0", rule)
    ruled = median(side_by_side({"": lambda n: decide(engine, n, request(rng))}, 5000)[""])
    show(
        "decide, ten rules and unseen arguments",
        f"{ruled:.3f} ms, {search / ruled:.0f}x the peer's search",
        "30x",
    )


def writes(folder):
    bare, engine = (
        sqlite3.connect(folder / "bare.db", isolation_level=None),
        Engine(tools(1), store=folder / "w.db"),
    )
    bare.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; CREATE TABLE log (user, body)")
    calls = [call(random.Random(n)) for n in range(1000)]
    times = side_by_side(
        {
            "floor": lambda n: bare.execute(
                "INSERT INTO log VALUES (?, ?)", (n % USERS, json.dumps(calls[n]))
            ),
            "observe": lambda n: engine.observe(f"u{n % USERS}", "trip_0", calls[n]),
        },
        len(calls),
    )
    floor, ours = map(median, times.values())
    show("a bare durable SQLite insert", f"{floor:.3f} ms")
    by_mean = mean(times["observe"]) / mean(times["floor"])
    show("observe, durable", f"{ours:.3f} ms, {ours / floor:.2f}x ({by_mean:.2f}x by mean)", "1.5x")


def replay():
    import jax
    import numpy as np

    from penchant.engine.fitting import user_histories
    from penchant.models.fitting import population
    from penchant.models.fitting.panel import Column, choices

    engine, seconds = Engine(tools(TOOLS)), []
    made = [choices(history) for history in user_histories(engine.tools, log(20, 100))]
    slots = [a.slot for a in engine.tools.arguments() if a.path in CHOICES]
    linked = [int(slot.argument in ("cabin", "room", "car_class")) for slot in slots]
    shape, styles = (len(slots), 4), np.array(engine.prior.styles).T
    loadings = np.outer(linked, [1, 0.3, -0.3, -1])
    parameters = population.Parameters(
        np.full(shape, 0.25), loadings, np.zeros((len(slots), 4, 4)), np.ones(len(slots)), *styles, 0.3
    )
    parameters = jax.tree.map(jax.numpy.asarray, parameters)
    for users in (200, 2000):
        sequences = ({user: made[user % 20][slot] for user in range(users)} for slot in slots)
        columns = [
            Column(engine.tools.argument(s).domain, own) for s, own in zip(slots, sequences, strict=True)
        ]
        layout, batches = population.layout(columns, linked), population.pack(columns)
        run = jax.jit(partial(jax.lax.map, partial(population.log_likelihood, parameters, layout)))
        taken = side_by_side({"": lambda _, run=run, batches=batches: run(batches).block_until_ready()}, 10)[
            ""
        ]
        seconds.append(median(taken[1:]) / 1000)
    rate = int((batches.sequence >= 0).sum()) / seconds[1]
    show("batch replay in JAX, packed and compiled", f"{rate:,.0f} observations a second", "100,000")
    show("  with ten times the data", f"{seconds[1] / seconds[0]:.1f}x as long", "11x")


def start_up(folder):
    files = "--tools", folder / "tools.json", "--store", folder / "read-.db"
    commands = {
        "import penchant": ("-c", "import penchant"),
        "penchant show": ("-m", "penchant", "show", "u0", *files),
    }
    times = side_by_side({name: lambda _, c=c: output(sys.executable, *c) for name, c in commands.items()}, 7)
    for (name, taken), target in zip(times.items(), ("0.3 s", "1 s"), strict=True):
        show(f"{name}, with Python's own start", f"{median(taken) / 1000:.2f} s", target)


if __name__ == "__main__":
    theirs = peer()
    show("Medians", "", "Target")
    show(f"Mem0 {theirs['version']}", f"search {theirs['search']:.1f} ms, add {theirs['add']:.1f} ms")
    with tempfile.TemporaryDirectory() as scratch:
        reads(Path(scratch), theirs["search"])
        writes(Path(scratch))
        start_up(Path(scratch))
    replay()

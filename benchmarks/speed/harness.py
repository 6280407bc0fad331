"""Setting up stores, taking times side by side, and printing them."""

import subprocess
from dataclasses import replace

import numpy as np

from benchmarks.speed.workload import TOOLS, USERS, log
from penchant import Engine
from penchant.engine.replay import snapshot


def populate(store, names, calls, originals=USERS):
    """Give users logs and snapshots. Only the first few are replayed, and the others are copies of them."""
    with Engine(TOOLS, store=store) as engine:
        engine.import_log(log(names[:originals], calls), snapshots=True)
        held, key = engine.store, snapshot.key(engine.model)
        for n, original in enumerate(names[:originals]):
            records, (_, saved) = held.read(original).records, held.load_snapshot(original, key)
            for name in names[n + originals :: originals]:
                held.append([replace(record, user=name) for record in records])
                held.save_snapshot(name, key, held.read(name).cursor, saved)
    return store


def users(count):
    return [f"u{n}" for n in range(count)]


def side_by_side(work, rounds):
    """The times that several steps report, taken in turn so that all meet the same noise."""
    times = [[step(n) for step in work.values()] for n in range(rounds)]
    return dict(zip(work, np.transpose(times), strict=True))


def output(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def ratio(times, others):
    return np.median(times) / np.median(others)


def show(name, times, remark=""):
    median, tail = np.percentile(times, [50, 99])
    print(f"{name:<52}{median:>10.2f}{tail:>10.2f}   {remark}", flush=True)

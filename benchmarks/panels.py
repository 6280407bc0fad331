"""On a purchase panel: the cost of fitting, the error among filled values, and links that are worthless.

Usage: python -m benchmarks.panels FOLDER, where the folder holds tools.json and the two gzipped logs.
"""

import gzip
import json
import random
import resource
import sys
import time
from collections import defaultdict
from itertools import groupby
from pathlib import Path

from penchant import Engine, Policy, fit


def read(path):
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        return sorted(map(json.loads, lines), key=lambda call: (call["user"], call["at"], call["session"]))


def links(tools, prior):
    graph = Engine(tools, prior=prior).graph
    return {slot: round(edge["weight"], 2) for slot, _, edge in graph.edges(data=True) if "scores" in edge}


def bounded_risk(tools, prior, train, test):
    """The training users set the threshold, each half under a prior that was fitted on the other."""
    policy = Policy(target_error=0.1).calibrated(tools, train, folds=2)
    engine, choices, filled, wrong = Engine(tools, prior=prior, policy=policy), 0, 0, 0
    for _, together in groupby(test, lambda call: (call["user"], call["session"])):
        session = list(together)
        for call in session:
            made = engine.decide(call["user"], call["tool"], at=call["at"]).arguments
            choices += len(call["arguments"])
            filled += len(made.keys() & call["arguments"].keys())
            wrong += sum(made.get(name, value) != value for name, value in call["arguments"].items())
        for call in session:
            engine.observe(**call)
    return {"threshold": policy.confidence, "filled": filled / choices, "wrong": wrong / max(filled, 1)}


def shuffled(log):
    """Each tool's histories go to other users, so that one tool says nothing about another."""
    rng, users = random.Random(0), sorted({call["user"] for call in log})
    others = defaultdict(lambda: dict(zip(users, rng.sample(users, len(users)), strict=True)))
    return [call | {"user": others[call["tool"]][call["user"]]} for call in log]


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    tools, start = folder / "tools.json", time.perf_counter()
    prior = fit(tools, folder / "train.jsonl.gz")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20  # Linux counts kilobytes.
    print(f"fit: {time.perf_counter() - start:.0f} s, {peak:.2f} GB", flush=True)
    train, test = read(folder / "train.jsonl.gz"), read(folder / "test.jsonl.gz")
    print("links:", links(tools, prior))
    print("links, shuffled:", links(tools, fit(tools, shuffled(train))), flush=True)
    print("asked for 10% error:", bounded_risk(tools, prior, train, test))

"""What the engine makes of the public data sets, as text: ``python -m benchmarks.fingerprint DATA``.

A change that should alter no behaviour leaves this output the same. It holds every role and link, the beliefs
and decisions after a replay of each panel, and the gate's ruling on each training request.
"""

import argparse
import gzip
import json
import logging
from itertools import islice
from pathlib import Path

from penchant import Engine
from penchant.integrations import Attempt, Gate

ROWS, USERS = 1500, 6
AT = "2030-01-01"


def show(*parts):
    print(json.dumps(parts, default=str, sort_keys=True, ensure_ascii=False))


def lines(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as file:
        yield from map(json.loads, file)


def links(data):
    labelled = Path(__file__).with_name("data").glob("transfer_[dt]*.json")
    sets = [json.loads(path.read_bytes()) for path in (*sorted(data.rglob("*tools.json")), *sorted(labelled))]
    for tools in (*sets, *(entry["function"] for entry in lines(data / "schemas/bfcl/live_simple.jsonl"))):
        graph = Engine(tools).graph
        for node, about in graph.nodes(data=True):
            show(node, about, dict(graph.succ[node]) if about["kind"] == "slot" else None)


def beliefs(panel):
    rows = list(islice(lines(panel / "test.jsonl.gz"), ROWS))
    users = list(dict.fromkeys(row["user"] for row in rows))[:USERS]
    engine = Engine(panel / "tools.json")
    for number, row in enumerate(row for row in rows if row["user"] in users):
        known = {key: row[key] for key in ("session", "at", "context") if key in row}
        engine.observe(row["user"], row["tool"], row["arguments"], id=str(number), **known)
    for user in users:
        for tool in engine.tools:
            decision = engine.decide(user, tool, at=AT).to_dict()
            show(user, decision | {"id": None})


def rulings(folder):
    engine = Engine(folder / "tools.json", transfer=False)
    for number, case in enumerate(lines(folder / "train.jsonl")):
        guess = {} if case["stated"] else {case["argument"]: case["guess"]}
        gate = Gate(engine, user=str(number), on_doubt="ask" if number % 4 == 0 else None)
        engine.tell(str(number), case["tool"], case["argument"], case["habit"])
        for call in [case["arguments"], *([case["arguments"] | guess] if guess else [])]:
            ruling = gate.admit(Attempt(case["tool"], call, case["messages"]))
            show(ruling.to_dict())
        gate.learn(ruling)
        learned = engine.export(str(number))[1:]
        show([item | dict.fromkeys(("id", "at", "session")) for item in learned])


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    logging.disable()
    links(data)
    for panel in sorted((data / "panels").iterdir()):
        beliefs(panel)
    rulings(data / "requests")


if __name__ == "__main__":
    main()

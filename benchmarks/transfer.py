"""Transfer on the model-labelled tool sets, and the time to link a large catalogue.

Usage: PENCHANT_DATA=FOLDER python benchmarks/transfer.py
"""

import json
import os
import time
from pathlib import Path

from penchant import Engine
from penchant.experiments.transfer import run

DATA = Path(__file__).with_name("data")


def read(path):
    return json.loads(path.read_text(encoding="utf-8"))


def labelled_sets():
    for name in ("test", "dev_1", "dev_2", "dev_3", "dev_4"):
        yield name, read(DATA / f"transfer_{name}.json")
    if folder := os.environ.get("PENCHANT_DATA"):
        tools = read(Path(folder) / "schemas/sgd_tools.json")
        yield "sgd", read(DATA / "transfer_sgd_labels.json") | {"tools": tools}


def thousand_tools():
    """Tools of eight arguments, no two with the same descriptions, so that nothing is read only once."""
    seeds = [tool["function"] for tool in read(DATA / "transfer_dev_1.json")["tools"]]
    for n in range(1000):
        first, second = seeds[n % len(seeds)], seeds[(7 * n + 1) % len(seeds)]
        merged = list((first["parameters"]["properties"] | second["parameters"]["properties"]).items())
        properties = {
            key: p | {"description": f"{p.get('description', '')}. Item {n}."} for key, p in merged[:8]
        }
        yield first | {
            "name": f"{first['name']}_{n}",
            "parameters": {"type": "object", "properties": properties},
        }


if __name__ == "__main__":
    tools = list(thousand_tools())
    start = time.process_time()
    with Engine(tools):
        print(json.dumps({"seconds_to_load_1000_tools": round(time.process_time() - start, 2)}))
    for name, labelled in labelled_sets():
        report = run(labelled["tools"], labelled["labels"], seed=0).to_dict()
        for table in report["tables"]:
            for row, cells in table["rows"].items():
                print(json.dumps({"set": name, "table": table["title"], "row": row, **cells}))

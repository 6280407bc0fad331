"""Short transcripts that take judgement: whose preference, for how long, for or against, or none at all.

The cases in ``judgement.json`` are model-labelled.
"""

import json
from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import Any

from penchant.engine import Engine
from penchant.errors import unknown
from penchant.evidence import Record, Rule, Stance, Statement
from penchant.experiments.asking import checkpoints, cost, needed, silent
from penchant.experiments.bootstrap import Estimate, mean
from penchant.experiments.report import Cell, Report, Table, column_chart
from penchant.experiments.resume import Progress
from penchant.experiments.settings import Folder, whole
from penchant.llm_adapters import LLM

SPLITS = ("test", "train")


def load() -> dict[str, Any]:
    """The ``tools`` and the ``cases``, each with the ``items`` that it should yield."""
    found: dict[str, Any] = json.loads(Path(__file__).with_suffix(".json").read_bytes())
    return found


def run(
    *,
    llm: str | LLM | None = None,
    split: str = "test",
    seed: int = 0,
    out: Folder | None = None,
    on_progress: Progress | None = None,
) -> Report:
    """Score a model on short transcripts that take judgement. Exactly the labelled items must be stored.

    Args:
        llm: The model. The default is PENCHANT_LLM.
        split: test, or train for the cases that the extractor was developed on.
        seed: Fixes the interval.
        out: A folder for checkpoints and the report.
    """
    if split not in SPLITS:
        raise unknown("split", split, SPLITS)
    model, labelled, seed = needed(llm), load(), whole(seed, "seed", 0)
    cases = [case for case in labelled["cases"] if case["split"] == split]
    with Engine(labelled["tools"], llm=model) as engine:
        results = checkpoints(out, "judgement", engine).map(partial(scored, engine), cases, on_progress)
        engine.llm = silent(model)
        null = [scored(engine, case) for case in cases]
    kinds: defaultdict[str, list[bool]] = defaultdict(list)
    for case in results:
        for kind in ("all", case["kind"]):
            kinds[kind].append(case["right"])
    rows: dict[str, dict[str, Cell]] = {
        # Each kind has too few cases for an interval to mean anything.
        kind: {"cases": len(right), "right": sum(right), "share": Estimate(sum(right) / len(right))}
        for kind, right in kinds.items()
    }
    for kind, row in rows.items():
        row['right with always "none"'] = sum(case["right"] for case in null if kind in ("all", case["kind"]))
    rows["all"]["share"] = mean(enumerate(kinds["all"]), seed=seed)
    tables = [Table("Judgement", rows, "kind", "The cases are model-labelled."), cost(model)]
    settings = {"llm": model.name, "split": split, "seed": seed}
    charts = [column_chart(tables[0], "share", "Right by kind", "share of cases")]
    return Report("judgement", settings, tables, charts, details={"cases": results}).save(out)


def scored(engine: Engine, case: dict[str, Any]) -> dict[str, Any]:
    """The case, with the items that a new user ``got`` from it and whether they are ``right``."""
    engine.forget("user")
    got = sorted(set(map(_item, engine.ingest("user", case["messages"]))))
    return {**case, "got": got, "right": got == sorted(case["items"])}


def _item(record: Record) -> str:
    """A record in the labels' notation. To avoid one value of a switch is to prefer the other."""
    if not isinstance(record, Statement):
        return record.expression if isinstance(record, Rule) else record.kind
    value, liked = record.value, record.stance is Stance.PREFER
    if isinstance(value, bool):
        value, liked = value == liked, True
    return f"{record.argument}{'=' if liked else '!='}{value}" + "".join(
        f" if {v}" for v in record.context.values()
    )

"""Does a preference shown in three tools reach a fourth, and nothing else?

The labels say which trait each argument really has, and the engine never sees them. For each labelled
argument and each end of its scale (or each answer to its common value), a new user makes that kind of
choice in three other tools with the same label. Sources are drawn by label, so a source that the engine
failed to link counts against it too.
"""

import os
import random
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

from penchant.engine import Engine
from penchant.errors import InvalidInput, brief
from penchant.experiments.bootstrap import mean
from penchant.experiments.report import Cell, Report, Table, column_chart
from penchant.experiments.resume import Checkpoints, Progress
from penchant.experiments.settings import Folder, described, named, whole
from penchant.tools import Catalogue, Slot, Value, fold, load_tools, read_documents

__all__ = ["run"]

Label = Mapping[str, Any]

SOURCES = 3
CHOICES = 4  # In each source tool, one a day.
MOVED = 0.05
HEAD_COUNTS = (2, 3)
_START = datetime(2025, 1, 1, tzinfo=UTC)
_END = _START + timedelta(days=CHOICES)


class TransferCase(NamedTuple):
    """A user who is at one ``end`` of the target's trait, and shows it by ``calls`` to other tools."""

    target: Label
    end: str
    calls: list[tuple[str, Mapping[str, Any]]]


def run(
    tools: Any,
    labels: str | os.PathLike[str] | Sequence[Label],
    *,
    seed: int = 0,
    out: Folder | None = None,
    on_progress: Progress | None = None,
) -> Report:
    """Show a preference in three tools, and read the best guess in a fourth. Enums are shuffled.

    Args:
        tools: The tool definitions.
        labels: The true trait of each argument, in a list or under "labels" in a JSON file. A label has
            tool, argument and trait (null if unrelated). For a scale it lists the values at its high and low
            ends, and for a common value other than party_size its values give the spelling of each meaning.
    """
    rng = random.Random(whole(seed, "seed", 0))
    catalogue = _shuffled_tools(load_tools(tools), rng)
    labelled = _read_labels(catalogue, labels)
    unrelated = [_slot(label) for label in labelled if label["trait"] is None]
    cases = list(_cases(catalogue, labelled, rng))
    if not cases:
        raise InvalidInput(f"There is nothing to try: no trait is labelled in {SOURCES + 1} tools.")
    with Engine(catalogue) as engine:
        before = {slot: _chances(engine, "nobody", slot) for slot in unrelated}

        def trial(number: int) -> dict[str, Any]:
            (target, end, calls), user = cases[number], f"user {number}"
            for tool, call in calls:
                for day in range(CHOICES):
                    engine.observe(user, tool, call, at=_START + timedelta(days=day))
            slot = _slot(target)
            guess = _guess(catalogue, engine.decide(user, slot.tool, at=_END).best_guess or {}, slot)
            return {
                "target": str(slot),
                "trait": target["trait"],
                "common": "values" in target,
                "end": end,
                "guess": guess,
                "right": guess is not None and fold(guess) in map(fold, _wanted(catalogue, target, end)),
                "moved": [
                    str(s) for s in unrelated if _distance(before[s], _chances(engine, user, s)) > MOVED
                ],
            }

        kept = Checkpoints(out, "transfer", described(catalogue), labelled, seed)
        trials = kept.map(trial, range(len(cases)), on_progress)
    settings = {"tools": named(tools), "labels": named(labels), "seed": seed}
    summary = f"{len(trials):,} simulated users on {len(catalogue):,} tools."
    tables = [_by_kind(trials, seed), _leaks(trials, len(unrelated)), _by_trait(trials, seed)]
    charts = [column_chart(tables[-1], "right", "Right guesses by trait", "share of trials")]
    return Report("transfer", settings, tables, charts, summary=summary, details={"trials": trials}).save(out)


def _shares(trials: Sequence[Mapping[str, Any]], seed: int) -> dict[str, Cell]:
    return {
        "trials": len(trials),
        "right": mean(((t["target"], t["right"]) for t in trials), seed=seed),
        "wrong": sum(not t["right"] and t["guess"] is not None for t in trials) / len(trials),
        "no guess": sum(t["guess"] is None for t in trials) / len(trials),
    }


def _by_kind(trials: Sequence[Mapping[str, Any]], seed: int) -> Table:
    kinds = {
        "scales and party size": [t for t in trials if not t["common"]],
        "other common values": [t for t in trials if t["common"]],
    }
    rows = {kind: _shares(group, seed) for kind, group in kinds.items() if group}
    return Table("Best guess in a fourth tool", rows, note="Intervals resample the target arguments.")


def _by_trait(trials: Sequence[Mapping[str, Any]], seed: int) -> Table:
    names = sorted({t["trait"] for t in trials})
    rows = {name: _shares([t for t in trials if t["trait"] == name], seed) for name in names}
    return Table("By trait", rows, header="trait")


def _leaks(trials: Sequence[Mapping[str, Any]], unrelated: int) -> Table:
    moved = len({slot for t in trials for slot in t["moved"]})
    row = {"arguments": unrelated, "moved": moved, "share": moved / unrelated if unrelated else None}
    note = f"One has moved if any of its probabilities changed by more than {MOVED} for any user."
    return Table("Unrelated arguments", {"all": row}, note=note)


def _read_labels(catalogue: Catalogue, source: Any) -> list[Label]:
    labels = read_documents(source)[0] if isinstance(source, str | os.PathLike) else source
    labels = labels.get("labels") if isinstance(labels, Mapping) else labels
    if not isinstance(labels, list | tuple):
        raise InvalidInput(f"labels must be a list, or a file that holds one, not {brief(labels)}.")
    kinds = {"tool": str, "argument": str, "trait": str | None, "high": list, "low": list, "values": Mapping}
    for label in labels:
        if not isinstance(label, Mapping) or not label.keys() >= {"tool", "argument", "trait"}:
            raise InvalidInput(f"A label needs a tool, an argument and a trait: {brief(label)}")
        for key in sorted(label.keys() & kinds.keys()):
            if not isinstance(label[key], kinds[key]):
                raise InvalidInput(f"Cannot read the {key} of this label: {brief(label)}")
        catalogue.argument(_slot(label))
    return list(labels)


def _cases(catalogue: Catalogue, labels: Sequence[Label], rng: random.Random) -> Iterator[TransferCase]:
    """Each target with each end of its trait, and sources in three other tools."""
    for target in labels:
        counts = map(str, HEAD_COUNTS) if target["trait"] == "party_size" else ("high", "low")
        for end in target.get("values", counts):
            if not _wanted(catalogue, target, end):
                continue
            peers = [p for p in labels if p["trait"] == target["trait"] and _wanted(catalogue, p, end)]
            rng.shuffle(peers)
            by_tool = {peer["tool"]: peer for peer in peers if peer["tool"] != target["tool"]}
            if len(by_tool) >= SOURCES:
                calls = [
                    (p["tool"], catalogue[p["tool"]].nest({p["argument"]: _pick(catalogue, p, end, rng)}))
                    for p in rng.sample(list(by_tool.values()), SOURCES)
                ]
                yield TransferCase(target, end, list(calls))


def _wanted(catalogue: Catalogue, label: Label, end: str) -> list[Value]:
    """The values that are right at one end."""
    domain = catalogue.argument(_slot(label)).domain
    if "values" in label:
        spellings = [label["values"][end]] if end in label["values"] else []
    else:
        spellings = [end] if end.isdigit() else label.get(end, [])
    values = map(domain.canonical, spellings)
    return [value for value in values if value is not None]


def _pick(catalogue: Catalogue, label: Label, end: str, rng: random.Random) -> Value | list[Value]:
    value = rng.choice(_wanted(catalogue, label, end))
    return [value] if catalogue.argument(_slot(label)).domain.many else value


def _guess(catalogue: Catalogue, call: Mapping[str, Any], slot: Slot) -> Value | None:
    found = catalogue[slot.tool].flatten(call).get(slot.argument)
    return ", ".join(map(str, found)) if isinstance(found, list | tuple) else found


def _slot(label: Label) -> Slot:
    return Slot(label["tool"], label["argument"])


def _chances(engine: Engine, user: str, slot: Slot) -> Mapping[Value, float]:
    return engine.belief(user, *slot, at=_END).probabilities


def _distance(first: Mapping[Value, float], second: Mapping[Value, float]) -> float:
    return max((abs(first.get(value, 0) - second.get(value, 0)) for value in {*first, *second}), default=0.0)


def _shuffled_tools(catalogue: Catalogue, rng: random.Random) -> Catalogue:
    return load_tools(
        [
            {
                "name": tool.name,
                "description": tool.description,
                "inputSchema": _shuffled(tool.schema, rng),
                "annotations": dict(tool.annotations),
            }
            for tool in catalogue.values()
        ]
    )


def _shuffled(node: Any, rng: random.Random) -> Any:
    if isinstance(node, list):
        return [_shuffled(item, rng) for item in node]
    if not isinstance(node, Mapping):
        return node
    if sum("enum" in key.lower() for key in node) > 1:  # Its labels are in a second list, in the same order.
        return node
    return {
        key: rng.sample(item, len(item)) if key == "enum" and isinstance(item, list) else _shuffled(item, rng)
        for key, item in node.items()
    }

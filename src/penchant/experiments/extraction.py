"""How well a model's extraction ends in the right belief, on labelled dialogues such as CarMem and LAPS."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from penchant.engine import Engine
from penchant.errors import LLMError
from penchant.evidence import Stance, Statement
from penchant.experiments.asking import Calibrated, checkpoints, cost, needed, silent
from penchant.experiments.bootstrap import Estimate, bootstrap, bootstrap_many, mean
from penchant.experiments.extraction_fit import Dialogue, calibrate, read_dialogues
from penchant.experiments.report import Cell, Chart, Report, Series, Table
from penchant.experiments.resume import Checkpoints, Progress, stage
from penchant.experiments.settings import Folder, named, whole
from penchant.llm_adapters import (
    LLM,
    calibration_for,
    embedder,
)
from penchant.tools import Slot, Value

BINS = 5
_USER = "driver"
_FIRST, _LATER = "2025-01-01", "2025-01-08"


class Extraction(NamedTuple):
    """One dialogue. ``claims`` holds each statement's reliability, and whether it is a labelled one."""

    labels: int
    on_top: bool | None
    claims: list[tuple[float, bool]]
    negated: bool | None = None
    replaced: bool | None = None
    error: str | None = None


def run(
    data: Folder,
    *,
    llm: str | LLM | None = None,
    sample: int = 60,
    train: int = 0,
    changes: bool = True,
    seed: int = 0,
    out: Folder | None = None,
    on_progress: Progress | None = None,
) -> Report:
    """Score a model's extraction, negation, replacement and calibration on labelled dialogues.

    Args:
        data: A folder with tools.json and test.jsonl, and train.jsonl if train is set.
        llm: The model. The default is PENCHANT_LLM.
        sample: How many test dialogues to score.
        train: How many training dialogues to calibrate the model on. The result is saved under out.
        changes: Also score the utterances that negate and replace each preference.
        seed: Fixes the sample and the intervals.
        out: A folder for checkpoints and the report.
    """
    model, folder, seed = needed(llm), Path(data).expanduser(), whole(seed, "seed", 0)
    dialogues = read_dialogues(folder / "test.jsonl", whole(sample, "sample", 1), seed)
    with Engine(folder / "tools.json", llm=model) as engine:
        calibration, total = calibration_for(model), whole(train, "train", 0) + len(dialogues)
        if train:
            training = read_dialogues(folder / "train.jsonl", train, seed)
            kept = checkpoints(out, "claims", engine)
            calibration = calibrate(engine, training, kept, stage(on_progress, 0, total))
            engine.llm = Calibrated(model, calibration)
        kept, outcomes = checkpoints(out, "extraction", engine, changes), list[Extraction]()
        for dialogue in dialogues:
            outcomes.append(_outcome(engine, dialogue, changes, kept))
            stage(on_progress, train, total)(len(outcomes), total)
        engine.llm = silent(needed(engine.llm))
        null = [_outcome(engine, d, changes, Checkpoints(None, "none")) for d in dialogues]
    if all(outcome.error for outcome in outcomes):
        raise LLMError(str(outcomes[0].error))
    settings = {"data": named(data), "llm": model.name, "sample": len(dialogues), "seed": seed}
    failed = sum(bool(outcome.error) for outcome in outcomes)
    report = Report(
        "extraction",
        settings | {"embeddings": embedder() is not None, "calibration": vars(calibration)},
        [_scores(outcomes, null, seed), _calibration(outcomes, seed), cost(model)],
        [_curve(outcomes)],
        notes=[f"{failed} dialogues failed with an error, and count as wrong."] if failed else [],
        details={"outcomes": [outcome._asdict() for outcome in outcomes]},
    ).save(out)
    if train and out is not None:
        calibration.save(Path(out).expanduser() / "calibration.json")
    return report


def _outcome(engine: Engine, dialogue: Dialogue, changes: bool, kept: Checkpoints) -> Extraction:
    """Score one dialogue. A failure is not kept, so the next run tries it again."""

    def work(dialogue: Dialogue) -> Extraction:
        engine.forget(_USER)
        outcome = _extracted(engine, dialogue)
        return _changed(engine, dialogue, outcome) if changes and dialogue.is_single else outcome

    try:
        return Extraction(*kept.result(dialogue, work))
    except LLMError as error:
        changed = False if changes and dialogue.is_single else None
        return Extraction(
            len(dialogue.labels), False if dialogue.is_single else None, [], changed, changed, str(error)
        )


def _extracted(engine: Engine, dialogue: Dialogue) -> Extraction:
    said = [r for r in engine.ingest(_USER, dialogue.messages, at=_FIRST) if isinstance(r, Statement)]
    stored = {
        (Slot(s.tool or "", s.argument), s.value, s.stance is Stance.PREFER): s.reliability for s in said
    }
    claims = [
        (reliability, (slot, value, liked) in dialogue.labels)
        for (slot, value, liked), reliability in stored.items()
        if dialogue.is_scored(slot, value, liked)
    ]
    if not dialogue.is_single:
        return Extraction(len(dialogue.labels), None, claims)
    [(slot, value, _)] = dialogue.labels
    # With no evidence on the argument, a value that leads by its prior or in a tie is no success.
    learned = any(told == slot for told, _, _ in stored)
    return Extraction(
        1, learned and _leads(dict(engine.belief(_USER, *slot, at=_LATER).probabilities), value), claims
    )


def _changed(engine: Engine, dialogue: Dialogue, outcome: Extraction) -> Extraction:
    """Score each change of mind after telling the true preference, apart from the first extraction."""
    [(slot, former, _)] = dialogue.labels
    many = engine.tools.argument(slot).domain.many

    def held_after(text: str, value: Value) -> bool:
        engine.forget(_USER)
        engine.tell(_USER, *slot, former, at="2024-10-01")
        engine.ingest(_USER, [text], at=_LATER)
        belief = engine.belief(_USER, *slot, at=_LATER)
        included = belief.probabilities.get(value, 0) > 0.5 and value not in belief.avoided
        return included if many else belief.best == value

    negated = not held_after(dialogue.negates, former) if dialogue.negates else None
    replaced = (
        held_after(dialogue.replaces, dialogue.new_value)
        if dialogue.replaces and dialogue.new_value
        else None
    )
    return outcome._replace(negated=negated, replaced=replaced)


def _leads(chances: dict[Any, float], value: Value) -> bool:
    return chances.get(value, 0) > max(
        (chance for other, chance in chances.items() if other != value), default=0
    )


def _scores(outcomes: Sequence[Extraction], null: Sequence[Extraction], seed: int) -> Table:
    ours, theirs = _figures(outcomes, seed), _figures(null, seed)
    rows: dict[str, dict[str, Cell]] = {
        name: {"score": score, 'always "none"': theirs[name][0], "dialogues": count}
        for name, (score, count) in ours.items()
        if count
    }
    return Table("Extraction", rows, note="Any statement that the labels lack counts against precision.")


def _figures(outcomes: Sequence[Extraction], seed: int) -> dict[str, tuple[Estimate, int]]:
    """Each measure, with the number of dialogues that it rests on."""

    def share(name: str) -> tuple[Estimate, int]:
        results = [(n, getattr(outcome, name)) for n, outcome in enumerate(outcomes)]
        known = [(n, result) for n, result in results if result is not None]
        return mean(known, seed=seed), len(known)

    counts = [(sum(right for _, right in o.claims), len(o.claims), o.labels) for o in outcomes]
    rates = bootstrap_many(lambda t: [t[0] / t[1], t[0] / t[2], 2 * t[0] / (t[1] + t[2])], counts, seed=seed)
    return {
        "right value on top": share("on_top"),
        **{
            name: (rate, len(outcomes))
            for name, rate in zip(("precision", "recall", "F1"), rates, strict=True)
        },
        "negation drops it": share("negated"),
        "replacement takes over": share("replaced"),
    }


def _binned(outcomes: Sequence[Extraction]) -> Any:
    """[dialogue, bin] → claims, their reliability, how many are right, and their squared error."""
    totals = np.zeros((len(outcomes), BINS, 4))
    for number, outcome in enumerate(outcomes):
        for reliability, right in outcome.claims:
            totals[number, min(int(reliability * BINS), BINS - 1)] += (
                1,
                reliability,
                right,
                (reliability - right) ** 2,
            )
    return totals


def _calibration(outcomes: Sequence[Extraction], seed: int) -> Table:
    totals = _binned(outcomes)
    rows = {
        "calibrated": {
            "ECE": bootstrap(lambda t: np.abs(t[:, 1] - t[:, 2]).sum() / t[:, 0].sum(), totals, seed=seed),
            "Brier": bootstrap(lambda t: t[:, 3].sum() / t[:, 0].sum(), totals, seed=seed),
        },
        "taken as certain": dict.fromkeys(
            ("ECE", "Brier"), bootstrap(lambda t: 1 - t[:, 2].sum() / t[:, 0].sum(), totals, seed=seed)
        ),
    }
    return Table("Calibration", rows, "claims")


def _curve(outcomes: Sequence[Extraction]) -> Chart:
    points = [
        (float(said / count), float(right / count))
        for count, said, right, _ in _binned(outcomes).sum(0)
        if count
    ]
    return Chart(
        "Reliability of claims", [Series("claims", points)], "reliability", "share right", diagonal=True
    )

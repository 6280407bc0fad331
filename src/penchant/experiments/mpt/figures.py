"""From marked answers to the report's tables."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from penchant.experiments.bootstrap import bootstrap_many
from penchant.experiments.mpt.methods import Answer
from penchant.experiments.mpt.scorer import FREE, GUIDED, TASKS, MptCase, mark, misses
from penchant.experiments.report import Cell, Table
from penchant.llm_adapters import count_tokens
from penchant.models import Array

METRICS = {FREE: ("F1", "precision", "recall", "exact"), GUIDED: ("P-EM", "EA-F1", "OA-F1")}
_NOTES = {
    FREE: "Micro averages over preference slots, in percent. Exact: no preference slot is missing, wrong "
    "or extra.",
    GUIDED: "In percent. P-EM: no preference slot is missing, wrong or extra. EA-F1 is over the other slots "
    "and OA-F1 over all. A method with no model does not read the dialogue, and so scores low on both.",
}


class Answered(NamedTuple):
    case: MptCase
    answer: Answer


Results = Mapping[str, Sequence[Answered]]  # By method.


def scores(title: str, results: Results, setting: str, seed: int) -> Table:
    rows = {}
    for method, answered in results.items():
        for task in TASKS:
            cases = [one for one in answered if (one.case.setting, one.case.task) == (setting, task)]
            if cases:
                rows[f"{method}, {task}"] = _row(cases, setting, seed)
    return Table(title, rows, "method, task", _NOTES[setting], digits=1)


def tokens(title: str, results: Results, histories: Mapping[str, str], seed: int) -> Table:
    count: Callable[[str], int] = cache(count_tokens)
    rows: dict[str, dict[str, Cell]] = {}
    for method, answered in results.items():
        totals: dict[str, Array] = defaultdict(lambda: np.zeros(3))
        for case, answer in answered:
            totals[case.user] += count(answer.memory), count(histories[case.user]), 1
        found = bootstrap_many(lambda t: (t[0] / t[2], 100 * t[0] / t[1]), list(totals.values()), seed=seed)
        rows[method] = dict(zip(("tokens a query", "% of the full history"), found, strict=True))
        failed = sum(answer.arguments is None for _, answer in answered)
        if failed:
            rows[method]["unusable replies"] = failed
    note = (
        "What a method adds to the agent's prompt, in cl100k tokens: for Penchant, Decision.prompt. The full "
        "history is every dialogue and call."
    )
    return Table(title, rows, "method", note, digits=2)


def kinds_of_miss(answered: Sequence[Answered]) -> Table:
    counts = {task: Counter[str](dict.fromkeys(("left out", "wrong", "extra"), 0)) for task in TASKS}
    for case, answer in answered:
        if case.setting == FREE:
            counts[case.task].update(kind for _, kind in misses(case, answer.arguments or {}))
    note = "Context-free. An extra slot may be a true habit of the user that this case does not ask about."
    return Table("Penchant's misses", counts, "task", note)


def _row(answered: Sequence[Answered], setting: str, seed: int) -> dict[str, Cell]:
    totals: dict[str, Array] = defaultdict(lambda: np.zeros(8))
    for case, answer in answered:
        preferences, others = mark(case, answer.arguments or {})
        totals[case.user] += *preferences, *others, not any(preferences[1:]), 1

    def metrics(total: Array) -> list[Array]:
        preferences, others, exact = total[:3], total[3:6], 100 * total[6] / total[7]
        if setting == GUIDED:
            return [exact, _f1(others), _f1(preferences + others)]
        hits, false_positives, false_negatives = preferences
        precision, recall = 100 * hits / (hits + false_positives), 100 * hits / (hits + false_negatives)
        return [_f1(preferences), precision, recall, exact]

    found = bootstrap_many(metrics, list(totals.values()), seed=seed)
    return {**dict(zip(METRICS[setting], found, strict=True)), "cases": len(answered), "users": len(totals)}


def _f1(marks: Array) -> Array:
    hits, false_positives, false_negatives = marks
    return 200 * hits / (2 * hits + false_positives + false_negatives)

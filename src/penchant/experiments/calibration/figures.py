"""From each user's sums to the report's tables and charts."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from penchant.engine import Strategy
from penchant.experiments.bootstrap import Estimate, bootstrap, bootstrap_many
from penchant.experiments.calibration import scores
from penchant.experiments.calibration.replay import PENCHANT
from penchant.experiments.calibration.scores import BRIER, COUNT, FIRST_COUNT, FIRST_LOSS, LOSS, RIGHT
from penchant.experiments.report import Cell, Chart, Series, Table
from penchant.models import Array
from penchant.tools import Slot

MAX_GROUPS = 2000  # More users than this are resampled in groups, which bounds the memory.
MAX_SLOTS = 200  # The per-slot tables list the most used.
MIN_IN_BIN = 10
THRESHOLDS = (0.5, 0.7, 0.8, 0.9, 0.95)
_COVERAGES = np.linspace(0.04, 1, 25)


class Figures:
    def __init__(self, results: Sequence[Mapping[str, Any]], ablations: Sequence[str], seed: int) -> None:
        groups = min(len(results), MAX_GROUPS)
        self.seed, self.names = seed, list(results[0]["tallies"])
        self.rivals = [name for name in self.names if name not in ablations]
        self.ablations = [PENCHANT, *ablations] if ablations else []
        self.slots: dict[Slot, Array] = defaultdict(lambda: np.zeros((groups, len(self.names), 6)))
        self.levels = {name: np.zeros((groups, scores.LEVELS, 3)) for name in self.names}
        self.fills = {strategy.value: np.zeros((groups, 2)) for strategy in Strategy}
        for number, result in enumerate(results):
            for place, (name, tally) in enumerate(result["tallies"].items()):
                for tool, argument, sums in tally["slots"]:
                    self.slots[Slot(tool, argument)][number % groups, place] += sums
                for level, sums in tally["levels"]:
                    self.levels[name][number % groups, level] += sums
            for strategy, right in result["fills"]:
                self.fills[strategy][number % groups] += 1, right
        self.overall = sum(self.slots.values(), np.zeros((groups, len(self.names), 6)))

    @property
    def scored(self) -> int:
        return _count(self.overall)

    def tables(self) -> list[Table]:
        headline = {name: self._scores(name) for name in self.names}
        used = sorted(self.slots, key=lambda slot: (-_count(self.slots[slot]), slot))[:MAX_SLOTS]
        tables = [
            Table(
                "Scores",
                {name: headline[name] for name in self.rivals},
                "predictor",
                "Log loss is in nats per argument. ECE has ten equal-width bins of the top probability. "
                "Acts is the largest share of arguments that can be filled, most confident first, with at "
                "most 10% wrong. Extra log loss is the difference from Penchant, paired by user.",
                digits=4,
            ),
            Table("Ablations", {name: headline[name] for name in self.ablations}, "model", digits=4),
            Table(
                "Policy",
                self._policy(),
                "strategy",
                "What the policy does about each preference. Right: the value that it fills or confirms, or "
                "one that it offers, is the one chosen.",
            ),
            Table(
                "Questions saved against wrong fills",
                {f"{threshold:g}": self._at(threshold) for threshold in THRESHOLDS},
                "fill from probability",
                "Shares of all arguments, beside an agent that asks about every one.",
            ),
            Table(
                "First use",
                self._first_use([slot.argument for slot in used]),
                "argument",
                "Log loss the first time that a user sets an argument of a tool. Only the population and the "
                "user's other tools can help here.",
                digits=4,
            ),
            Table("Slots", {str(slot): self._slot(self.slots[slot]) for slot in sorted(used)}, "slot"),
        ]
        return [table for table in tables if table.rows]

    def charts(self) -> list[Chart]:
        most = max(scores.filling(self.levels[name].sum(0))[1][-1] for name in self.rivals)
        wrong_fills = np.linspace(0.02, 1, 25) * min(max(most, 0.01), 0.2)
        excess = [(name, self._excess(name)) for name in self.names[1:] if name != "population only"]
        return [
            Chart(
                "Reliability",
                [Series(name, self._reliability(name)) for name in self.rivals],
                "top probability",
                "share right",
                diagonal=True,
                note=f"Below the diagonal is overconfident. Bins of under {MIN_IN_BIN} choices are left out.",
            ),
            Chart(
                "Error against coverage",
                self._curves(scores.error_at, _COVERAGES),
                "share of arguments filled, most confident first",
                "share of fills that are wrong",
            ),
            Chart(
                "Questions saved against wrong fills",
                self._curves(scores.saved_at, wrong_fills),
                "wrong fills per argument",
                "questions saved per argument",
            ),
            Chart(
                "Extra log loss",
                [Series("difference from Penchant, paired by user", excess)],
                y="nats per argument",
                kind="bars",
            ),
        ]

    def _ratio(self, sums: Array, name: str, above: int, below: int = COUNT) -> Estimate:
        pair = sums[:, self.names.index(name), [above, below]]
        return bootstrap(lambda total: total[0] / total[1], pair, seed=self.seed)

    def _scores(self, name: str) -> dict[str, Cell]:
        ece, acts = bootstrap_many(
            lambda t: (scores.ece(t), scores.acts(t)), self.levels[name], seed=self.seed
        )
        return {
            "log loss": self._ratio(self.overall, name, LOSS),
            "accuracy": self._ratio(self.overall, name, RIGHT),
            "Brier": self._ratio(self.overall, name, BRIER),
            "ECE": ece,
            "acts": acts,
            "extra log loss": None if name == PENCHANT else self._excess(name),
        }

    def _excess(self, name: str) -> Estimate:
        return self._ratio(self.overall - self.overall[:, :1] * (np.arange(6) == LOSS), name, LOSS)

    def _policy(self) -> dict[str, dict[str, Cell]]:
        everything, rows = sum(self.fills.values(), np.zeros(2))[:, :1], {}
        for strategy, fills in self.fills.items():
            table = np.hstack([fills, everything])
            share, right = bootstrap_many(lambda t: (t[0] / t[2], t[1] / t[0]), table, seed=self.seed)
            row: dict[str, Cell] = {"share": share, "right": None if strategy == Strategy.ASK else right}
            rows[strategy] = row
        return rows

    def _at(self, threshold: float) -> dict[str, Cell]:
        levels = self.levels[PENCHANT]
        filled, _, right = levels[:, round(threshold * scores.LEVELS) :].sum(1).T
        table = np.column_stack([filled, filled - right, levels[..., 0].sum(1)])
        found = bootstrap_many(lambda t: (t[0] / t[2], t[1] / t[2], t[1] / t[0]), table, seed=self.seed)
        return dict(zip(("questions saved", "wrong fills", "error among fills"), found, strict=True))

    def _first_use(self, arguments: Sequence[str]) -> dict[str, dict[str, Cell]]:
        rows: dict[str, dict[str, Cell]] = {}
        for argument in sorted(set(arguments)):
            sums = np.sum([table for slot, table in self.slots.items() if slot.argument == argument], axis=0)
            losses = bootstrap_many(lambda t: t[:, FIRST_LOSS] / t[:, FIRST_COUNT], sums, seed=self.seed)
            rows[argument] = {
                "choices": _count(sums, FIRST_COUNT),
                **dict(zip(self.names, losses, strict=True)),
            }
        return rows

    def _slot(self, sums: Array) -> dict[str, Cell]:
        places = [self.names.index(name) for name in self.rivals]
        columns = ["accuracy", "log loss", *self.rivals[1:]]
        found = bootstrap_many(
            lambda t: np.r_[t[0, RIGHT], t[places, LOSS]] / t[0, COUNT], sums, seed=self.seed
        )
        return {"choices": _count(sums), **dict(zip(columns, found, strict=True))}

    def _reliability(self, name: str) -> list[tuple[float, Estimate]]:
        bins = np.array([scores.binned(levels) for levels in self.levels[name]])
        right = bootstrap_many(lambda total: total[:, 2] / total[:, 0], bins, seed=self.seed)
        points = zip(bins.sum(0), right, strict=True)
        return [
            (confidence / count, share) for (count, confidence, _), share in points if count >= MIN_IN_BIN
        ]

    def _curves(self, curve: Callable[[Array, Array], Array], places: Array) -> list[Series]:
        def heights(name: str) -> list[Estimate]:
            return bootstrap_many(lambda total: curve(total, places), self.levels[name], seed=self.seed)

        return [Series(name, list(zip(places.tolist(), heights(name), strict=True))) for name in self.rivals]


def _count(sums: Array, column: int = COUNT) -> int:
    return round(float(sums[:, 0, column].sum()))

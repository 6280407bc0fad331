"""The tables and charts that a report is made of."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from penchant.errors import unknown
from penchant.experiments.bootstrap import Estimate

Cell = Estimate | float | int | str | None


@dataclass(frozen=True)
class Table:
    """A table of ``rows[label][column]``. ``header`` says what the labels are; a row may lack a column."""

    title: str
    rows: Mapping[str, Mapping[str, Cell]]
    header: str = ""
    note: str = ""
    digits: int = 3

    def __getitem__(self, label: str) -> Mapping[str, Cell]:
        if label not in self.rows:
            raise unknown("row", label, self.rows)
        return self.rows[label]

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(column for row in self.rows.values() for column in row))

    def text(self, cell: Cell) -> tuple[str, str]:
        """A cell and its interval, as they are printed."""
        value, low, high = cell if isinstance(cell, Estimate) else (cell, None, None)
        return self._number(value), "" if low is None else f"{self._number(low)} to {self._number(high)}"

    def _number(self, value: float | str | None) -> str:
        if isinstance(value, float):
            return f"{value:z,.{self.digits}f}" if math.isfinite(value) else "–"
        if isinstance(value, int) and not isinstance(value, bool):
            return f"{value:,}"
        return "–" if value is None else str(value)


class Series(NamedTuple):
    """Points ``(x, y)``. In a bar chart ``x`` names a group. An estimate shows its interval."""

    name: str
    points: Sequence[tuple[float | str, Estimate | float]]


@dataclass(frozen=True)
class Chart:
    """A line or bar chart. ``x`` and ``y`` label the axes. ``diagonal`` draws y = x."""

    title: str
    series: Sequence[Series]
    x: str = ""
    y: str = ""
    kind: Literal["lines", "bars"] = "lines"
    diagonal: bool = False
    note: str = ""


def column_chart(table: Table, column: str, title: str, y: str) -> Chart:
    """One bar for each row that has an estimate in ``column``."""
    cells = ((label, row.get(column)) for label, row in table.rows.items())
    points = [(label, cell) for label, cell in cells if isinstance(cell, Estimate)]
    return Chart(title, [Series(y, points)], y=y, kind="bars")

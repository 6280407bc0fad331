"""What an experiment found: tables and charts, as JSON and as one HTML page."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

from penchant.errors import unknown
from penchant.experiments.bootstrap import Estimate
from penchant.experiments.files import Folder, write

FORMAT = 1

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


@dataclass(frozen=True)
class Report:
    """An experiment's findings. ``report[title]`` is a table. The first table holds the headline figures."""

    name: str
    settings: Mapping[str, Any]
    tables: Sequence[Table]
    charts: Sequence[Chart] = ()
    notes: Sequence[str] = ()
    summary: str = ""
    details: Mapping[str, Any] = field(default_factory=dict, repr=False)  # Only in the JSON.

    def __getitem__(self, title: str) -> Table:
        for table in self.tables:
            if table.title == title:
                return table
        raise unknown("table", title, [table.title for table in self.tables])

    def to_dict(self) -> dict[str, Any]:
        return {"format": FORMAT, **_plain(self)}

    def to_html(self) -> str:
        from penchant.experiments.page import page

        return page(self)

    def save(self, folder: Folder | None) -> "Report":
        """Write ``NAME.json`` and ``NAME.html`` into ``folder``, if there is one. Returns the report."""
        if folder is not None:
            text = json.dumps(self.to_dict(), indent=1, ensure_ascii=False, allow_nan=False)
            write(Path(folder).expanduser() / f"{self.name}.json", text + "\n")
            write(Path(folder).expanduser() / f"{self.name}.html", self.to_html())
        return self


def _plain(node: Any) -> Any:
    """Convert a report, or any part of it, to JSON's types."""
    if isinstance(node, Estimate | Series):
        return _plain(node._asdict())
    if isinstance(node, Report | Table | Chart):
        return _plain(vars(node))
    if isinstance(node, Mapping):
        return {str(key): _plain(value) for key, value in node.items()}
    if isinstance(node, list | tuple):
        return [_plain(item) for item in node]
    return _plain_value(node)


def _plain_value(node: Any) -> Any:
    if isinstance(node, float):
        return float(node) if math.isfinite(node) else None
    if hasattr(node, "tolist"):
        return _plain(node.tolist())
    return node if node is None or isinstance(node, str | int) else str(node)

"""What an experiment found: tables and charts, as JSON and as one HTML page."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Self

from penchant.errors import unknown
from penchant.experiments.bootstrap import Estimate
from penchant.experiments.settings import Folder
from penchant.experiments.tables import Cell, Chart, Series, Table, column_chart
from penchant.files import write_whole

__all__ = ["Cell", "Chart", "Report", "Series", "Table", "column_chart"]

FORMAT = 1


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
        from penchant.experiments.page import page  # It loads matplotlib.

        settings = Table("Settings", {name: {"value": str(value)} for name, value in self.settings.items()})
        return page(self.name, self.summary, self.tables, self.charts, self.notes, settings)

    def save(self, folder: Folder | None) -> Self:
        """Write ``NAME.json`` and ``NAME.html`` into ``folder``, if there is one. Returns the report."""
        if folder is not None:
            text = json.dumps(self.to_dict(), indent=1, ensure_ascii=False, allow_nan=False)
            for suffix, content in (("json", text + "\n"), ("html", self.to_html())):
                path = Path(folder).expanduser() / f"{self.name}.{suffix}"
                write_whole(path, content, "the report", parents=True)
        return self


def _plain(node: Any) -> Any:
    """Convert a report, or any part of it, to JSON's types."""
    if isinstance(node, Estimate | Series):
        return _plain(node._asdict())
    if isinstance(node, Report):
        return _plain({part.name: getattr(node, part.name) for part in fields(Report)})
    if isinstance(node, Table | Chart):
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

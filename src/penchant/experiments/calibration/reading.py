"""Reading a log for the experiment, with an account of what the model will skip."""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

from penchant.evidence import Record, by_user
from penchant.experiments.report import Cell, Table
from penchant.logs import Log, Tally
from penchant.tools import Catalogue

Logs = Mapping[str, list[Record]]

MAX_LISTED = 20


class Reader:
    """Reads the logs of one run, and tallies them together."""

    def __init__(self, catalogue: Catalogue, **options: Any) -> None:
        self._tally, self._options = Tally(catalogue), options

    def by_user(self, log: Log) -> Logs:
        return by_user(self._tally.read(log, **self._options))

    def tables(self) -> list[Table]:
        found = self._tally.report(0)
        kinds = {
            "tool": found.unknown_tools,
            "argument": found.unknown_arguments,
            "value": found.unknown_values,
        }
        rows: dict[str, dict[str, Cell]] = {
            name: {"kind": kind, "times": times, "near": " or ".join(self._tally.near(name))}
            for kind, counts in kinds.items()
            for name, times in islice(counts.items(), MAX_LISTED)
        }
        note = "The tools lack these, so they were neither scored nor learned from."
        if any(len(counts) > MAX_LISTED for counts in kinds.values()):
            note += f" Only the {MAX_LISTED} commonest of each kind are listed."
        return [Table("Skipped", rows, "name", note)] if rows else []

    def skipped(self) -> str:
        """A sentence to add to a summary or an error, if anything was skipped."""
        found = self._tally.report(0)
        counts = {**found.unknown_tools, **found.unknown_arguments, **found.unknown_values}
        if not counts:
            return ""
        commonest = max(counts, key=counts.__getitem__)
        near = "".join(f" (did you mean {name}?)" for name in self._tally.near(commonest)[:1])
        total = sum(counts.values())
        return f" Unknown tools, arguments or values were skipped: {total:,}, most often {commonest}{near}."

    def notes(self) -> Iterator[str]:
        if undated := self._tally.report(0).undated:
            yield f"Rows with no time were taken in the order of the log, oldest first: {undated:,}."

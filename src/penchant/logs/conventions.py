"""What a log's other rows say about a value with two readings, such as 01/02/2026 or 1,234."""

from collections import deque
from collections.abc import Callable, Mapping
from itertools import chain
from typing import Any

from penchant.errors import InvalidInput, brief
from penchant.logs.cells import shows_decimal_comma
from penchant.logs.dates import shows_day_first
from penchant.logs.tables import Rows

LOOKAHEAD = 100_000  # Rows.


class Conventions:
    """Passes numbered rows through, and reads ahead when a value cannot be told from its own row."""

    def __init__(self, day_first: bool | None) -> None:
        self._day_first = day_first
        self._commas: dict[str, bool | None] = {}
        self._rows: Rows = iter(())
        self._ahead: deque[tuple[int, Any]] = deque()
        self._fault: InvalidInput | None = None
        self._undecided: set[str] = set()

    def watch(self, rows: Rows) -> Rows:
        self._rows = rows
        while row := (self._ahead.popleft() if self._ahead else next(rows, None)):
            yield row
        if self._fault:
            raise self._fault

    def day_first(self, column: str, text: str) -> bool:
        shown = shows_day_first(text)
        if self._day_first is None:
            self._day_first = shown
        if self._day_first is None and column not in self._undecided:
            self._undecided.add(column)
            self._day_first = self._search(column, shows_day_first)
        if self._day_first is None:
            raise InvalidInput(
                f"the date {brief(text)} is ambiguous: day and month could be either way round, and no other "
                "row settles it. Pass day_first=True or False (--day-first or --month-first)."
            )
        if shown not in (None, self._day_first):
            order = "day before the month" if self._day_first else "month before the day"
            raise InvalidInput(f"the date {brief(text)} does not fit this log, which puts the {order}.")
        return self._day_first

    def note_number(self, column: str, text: str) -> None:
        """Remember the column's decimal mark, if this is the first number to show it."""
        if self._commas.get(column) is None:
            shown = shows_decimal_comma(text)
            if shown is not None:
                self._commas[column] = shown

    def decimal_comma(self, column: str, text: str, separator: str) -> bool:
        if column not in self._commas:
            self._commas[column] = self._search(column, lambda cell: shows_decimal_comma(cell or ""))
        known = self._commas[column]
        if known is not None:
            return known
        if "," not in text and separator != ";":
            return False
        raise InvalidInput(
            f"{column} is {brief(text)}, which is ambiguous: its mark could separate decimals or thousands, "
            "and no other row settles it. Write it without a thousands separator, or with one more decimal."
        )

    def _search(self, column: str, shows: Callable[[Any], bool | None]) -> bool | None:
        for _, row in chain(list(self._ahead), self._read_ahead()):
            shown = shows(row.get(column)) if isinstance(row, Mapping) else None
            if shown is not None:
                return shown
        return None

    def _read_ahead(self) -> Rows:
        try:
            while len(self._ahead) < LOOKAHEAD and (row := next(self._rows, None)):
                self._ahead.append(row)
                yield row
        except InvalidInput as fault:
            self._fault = fault  # It belongs to a later row, and must not be taken for this one's.

"""Writing to a terminal or a pipe: text that stays text, tables, JSON and progress."""

import json
import math
import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, TextIO

from penchant.errors import one_line

if TYPE_CHECKING:
    from rich.console import Console, JustifyMethod, RenderableType
    from rich.text import Text

GAP = 3  # Between columns.
MIN_COLUMN = 11  # With less room than this for each column, a table is printed as a list.
PIPE_WIDTH = 400  # A pipe has no width, and a wrapped line is hard to search.

_LOOKALIKES = str.maketrans({"→": "->", "×": "x", "…": "...", "█": "#", "░": ".", "─": "-", "–": "-"})


class Styled(NamedTuple):
    text: object
    style: str


def plain(text: object, stream: TextIO) -> str:
    """One line that cannot steer the terminal, in characters that the stream can encode."""
    safe = one_line(text)
    encoding = getattr(stream, "encoding", None) or "utf-8"
    if not encoding.lower().startswith("utf"):
        safe = safe.translate(_LOOKALIKES)
    return safe.encode(encoding, "backslashreplace").decode(encoding)


class Terminal:
    """Results go to standard output; notes and progress go to standard error."""

    def __init__(self) -> None:
        self.as_json = False
        self._unfinished = 0  # The width of a line of progress that is on the screen.

    def result(self, data: object, view: Callable[[], object]) -> None:
        """``data`` as JSON, or else whatever ``view`` prints."""
        if self.as_json:
            print(json.dumps(_finite(data), indent=2, default=str))
        else:
            view()

    def say(self, *parts: object, style: str = "") -> None:
        self._print(self._text(list(parts), style))

    def heading(self, title: str) -> None:
        self.say()
        self.say(title, style="bold")
        self.say()

    def table(
        self, headers: Sequence[str], rows: Iterable[Sequence[object]], *, right: Sequence[int] = ()
    ) -> None:
        """A cell is any value, a ``Styled`` or a list of them. ``right`` lists the columns of numbers."""
        from rich import box
        from rich.table import Table

        rows = list(rows)
        cells = [[self._text(cell) for cell in row] for row in rows]
        if not self.fits(headers, rows, MIN_COLUMN):
            for row in cells:
                for header, cell in zip(headers, row, strict=True):
                    self._print(self._text(f"{header}: " if header else "", "dim") + cell)
                self.say()
            return
        ruled = any(headers) and not self._console.options.ascii_only
        frame = box.SIMPLE_HEAD if ruled else None
        table = Table(box=frame, show_header=any(headers), show_edge=False, pad_edge=False)
        for n, (header, limit) in enumerate(zip(headers, self._limits(headers, rows), strict=True)):
            justify: JustifyMethod = "right" if n in right else "left"
            table.add_column(self._text(header), overflow="fold", justify=justify, max_width=limit)
        for row in cells:
            table.add_row(*row)
        self._print(table)

    def fits(
        self, headers: Sequence[str], rows: Iterable[Sequence[object]], wrap_at: int = PIPE_WIDTH
    ) -> bool:
        """Is there room for a table, if its headers may wrap, and its cells too beyond ``wrap_at``?"""
        return (
            sum(min(width, wrap_at) + GAP for width in self._min_widths(headers, rows)) <= self._console.width
        )

    def limit_width(self, width: int) -> None:
        self._console.width = min(self._console.width, width)

    def note(self, message: str) -> None:
        with suppress(OSError):  # There is nowhere left to report that.
            self._wipe()
            print("\n  ".join(plain(line, sys.stderr) for line in message.split("\n")), file=sys.stderr)

    @contextmanager
    def progress(self, label: str) -> Iterator[Callable[[str], None]]:
        """Gives a function to report with. A terminal gets one changing line, and a log file a few."""
        live, start, due = sys.stderr.isatty(), time.monotonic(), 0.0

        def report(done: str) -> None:
            nonlocal due
            elapsed = time.monotonic() - start
            if elapsed < due:
                return
            due, line = elapsed + (0.1 if live else 5), f"{label}: {done} ({elapsed:.0f} s)"
            if live:
                line = plain(line, sys.stderr)[: self._console.width - 1]
                print(f"\r{line:<{self._unfinished}}", end="", file=sys.stderr, flush=True)
                self._unfinished = len(line)
            else:
                self.note(line)

        try:
            yield report
        finally:
            self._wipe()

    def _min_widths(self, headers: Sequence[str], rows: Iterable[Sequence[object]]) -> list[int]:
        """The width of each column at which only its header wraps."""
        words = [max(header.split(" "), key=len) for header in headers]
        return [max(self._text(cell).cell_len for cell in cells) for cells in zip(words, *rows, strict=True)]

    def _limits(self, headers: Sequence[str], rows: Sequence[Sequence[object]]) -> list[int | None]:
        """How wide each column may be, so that headers wrap before cells do."""
        least = self._min_widths(headers, rows)
        spare = self._console.width - sum(width + GAP for width in least)
        if spare < 0:
            return [None] * len(least)
        limits: list[int | None] = []
        for header, width in zip(headers, least, strict=True):
            extra = min(spare, max(0, self._text(header).cell_len - width))
            limits.append(width + extra)
            spare -= extra
        return limits

    def _wipe(self) -> None:
        if self._unfinished:
            print(f"\r{'':<{self._unfinished}}\r", end="", file=sys.stderr, flush=True)
            self._unfinished = 0

    @cached_property
    def _console(self) -> "Console":
        from rich.console import Console

        width = None if sys.stdout.isatty() or "COLUMNS" in os.environ else PIPE_WIDTH
        return Console(width=width, markup=False, emoji=False, highlight=False)

    def _text(self, cell: object, style: str = "") -> "Text":
        from rich.text import Text

        text = Text(style=style, overflow="fold")
        for part in cell if isinstance(cell, list) else [cell]:
            words, look = part if isinstance(part, Styled) else (part, "")
            text.append(plain(words, sys.stdout), look)
        return text

    def _print(self, renderable: "RenderableType") -> None:
        with self._console.capture() as drawn:
            self._console.print(renderable)
        print("\n".join(line.rstrip() for line in drawn.get().splitlines()))


def _finite(data: Any) -> Any:
    """JSON has no NaN."""
    if isinstance(data, Mapping):
        return {key: _finite(value) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return [_finite(value) for value in data]
    return None if isinstance(data, float) and not math.isfinite(data) else data

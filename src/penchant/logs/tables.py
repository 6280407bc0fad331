"""The rows of a log file, streamed with their line numbers: JSON Lines, a JSON array or CSV.

ijson cannot stream the JSON: it gives no line numbers, and refuses comments and integers past 64 bits.
"""

import csv
import json
import re
from collections.abc import Callable, Iterator, Sequence
from io import StringIO
from itertools import chain, islice
from typing import Any, TextIO

from penchant.errors import InvalidInput, brief

MAX_ROW = 8_000_000  # Characters of one row as written.
MAX_GAP = 2_000_000  # Blank lines, or characters of space between JSON records, in one run.
MAX_IDLE = 100_000  # Comments or empty arrays between two JSON records.
MAX_COLUMNS = 5000
MAX_PREAMBLE = 50  # Lines above a table's header.

_BLOCK = 2**18
_REMARK = ("#", "//", "```")  # A comment or a Markdown fence, to the end of its line.
_SPACE = re.compile(r"[\s\ufeff\x1a]*")
_JSON = re.compile(r"(?:[\s\ufeff]+|(?:#|//|```).*\n)*+(\{|\[\s*[^\sA-Za-z]|\[?\s*$)")
_NO_HEADER = "this is not JSON, nor CSV with a header such as user,session,at,tool,arguments."
_decode = json.JSONDecoder().raw_decode

Rows = Iterator[tuple[int, Any]]  # Each with the number of its line.
HeaderCheck = Callable[[Sequence[str]], None]  # Raises ``InvalidInput`` if the names are not a log's header.


class BadRow(InvalidInput):
    """A fault at a known line."""

    def __init__(self, message: str, line: int) -> None:
        super().__init__(message)
        self.line = line


class Cells(dict[str, str]):
    """A row of a table: every value is text, whatever it stands for."""

    def __init__(self, header: list[str], cells: list[str], separator: str) -> None:
        super().__init__((name, cell) for name, cell in zip(header, cells, strict=False) if name)
        self.separator = separator


def file_rows(stream: TextIO, check_header: HeaderCheck) -> Rows:
    """Stream the rows, in the format that the content shows."""
    start = stream.read(_BLOCK)
    if _JSON.match(start):
        return _Json(stream, start).rows()
    return csv_rows(_lines(stream, start), check_header)


class _Json:
    """Reads top-level values one after another, where an array stands for its elements."""

    def __init__(self, stream: TextIO, start: str) -> None:
        self.stream, self.text, self.position, self.line = stream, start, 0, 1
        self.idle = 0

    def rows(self) -> Rows:
        while mark := self.peek():
            self.idle += 1
            if self.idle > MAX_IDLE:
                raise BadRow(f"there are more comments than the limit of {MAX_IDLE:,} in a row.", self.line)
            if mark in "#/`" and self.text.startswith(_REMARK, self.position):
                self.skip_line()
                continue
            if mark != "[":
                yield self.line, self.value()
                continue
            self.position += 1
            while self.peek() not in ("]", ""):
                yield self.line, self.value()
                if self.peek() == ",":
                    self.position += 1
                elif self.peek() not in ("]", ""):
                    raise BadRow("not valid JSON (expected a comma or a closing bracket).", self.line)
            if not self.peek():
                raise BadRow("the file ends inside a JSON array, so it is incomplete.", self.line)
            self.position += 1

    def peek(self) -> str:
        """The next character that is not space, or nothing at the end."""
        for _ in range(MAX_GAP // _BLOCK + 2):
            space = _SPACE.match(self.text, self.position)
            if space:
                self.move(space.end())
            if self.position < len(self.text) or not self.fill():
                return self.text[self.position : self.position + 1]
        raise BadRow(f"the blank space here is past the limit of {MAX_GAP:,} characters.", self.line)

    def value(self) -> Any:
        while True:
            try:
                value, end = _decode(self.text, self.position)
            except json.JSONDecodeError as error:
                # No token spans lines, so more text can only mend a fault on the last line.
                cut_short = self.text.find("\n", error.pos) < 0
                if cut_short and len(self.text) - self.position > MAX_ROW:
                    raise _too_long(self.line) from None
                if not (cut_short and self.fill()):
                    line = self.line + self.text.count("\n", self.position, error.pos)
                    where = "" if line == self.line else f", noticed on line {line}"
                    raise BadRow(
                        f"not valid JSON ({error.msg.removesuffix(' at')}{where}).", self.line
                    ) from None
            except RecursionError:
                raise BadRow("the record is nested too deep.", self.line) from None
            except ValueError:
                raise BadRow("a number has too many digits.", self.line) from None
            else:
                self.move(end)
                self.idle = 0
                return value

    def skip_line(self) -> None:
        while (end := self.text.find("\n", self.position)) < 0:
            if len(self.text) - self.position > MAX_ROW:
                raise _too_long(self.line)
            if not self.fill():
                end = len(self.text)
                break
        self.move(end)

    def move(self, position: int) -> None:
        self.line += self.text.count("\n", self.position, position)
        self.position = position

    def fill(self) -> bool:
        more = self.stream.read(max(_BLOCK, len(self.text) - self.position))
        if more:
            self.text, self.position = self.text[self.position :] + more, 0
        return bool(more)


def _too_long(line: int) -> BadRow:
    return BadRow(f"the row is past the limit of {MAX_ROW:,} characters.", line)


def _lines(stream: TextIO, start: str) -> Iterator[str]:
    first = StringIO(start + stream.readline(MAX_ROW + 1))
    for number, line in enumerate(chain(first, iter(lambda: stream.readline(MAX_ROW + 1), "")), 1):
        if len(line) > MAX_ROW:
            raise _too_long(number)
        yield line.lstrip("\ufeff\x1a")  # Files that were joined keep their marks.


def csv_rows(lines: Iterator[str], check: HeaderCheck) -> Iterator[tuple[int, Cells]]:
    """Find the header now, and stream the rows below it."""
    top = list(islice(lines, MAX_PREAMBLE + 1))
    above, delimiter, header = _find_header(top, check)
    return _body(chain(top[above:], lines), above, delimiter, header)


def _body(lines: Iterator[str], above: int, delimiter: str, header: list[str]) -> Iterator[tuple[int, Cells]]:
    end, filled, size = above, above, 0

    def measured() -> Iterator[str]:
        """Yield lines up to the limit on a row's size. With quoted line breaks, a row spans many."""
        nonlocal size
        for line in lines:
            size += len(line)
            if size > MAX_ROW:
                raise _too_long(end + 1)
            yield line

    reader = csv.reader(measured(), delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for row in reader:
            line, end, size = end + 1, above + reader.line_num, 0
            cells = [cell.strip() for cell in row]
            if not any(cells) or cells in (header, ["```"]):
                if end - filled > MAX_GAP:
                    raise BadRow(f"there are more blank rows than the limit of {MAX_GAP:,}.", line)
                continue
            filled = end
            if len(cells) != len(header):
                _check_shape(cells, header, delimiter, line)
            yield line, Cells(header, cells, delimiter)
    except csv.Error as error:
        raise BadRow(f"not valid CSV ({error}).", end + 1) from None


def _check_shape(cells: list[str], header: list[str], delimiter: str, line: int) -> None:
    if any(cells[len(header) :]) or any(header[len(cells) :]):
        raise BadRow(
            f"the row has {len(cells)} cells, but the header has {len(header)}. "
            f"A cell that holds {delimiter!r} must be in double quotes.",
            line,
        )


def _find_header(top: list[str], check: HeaderCheck) -> tuple[int, str, list[str]]:
    """Find the first line that serves as a header: its number, its delimiter and its names.

    If none does, the error is that of the line with the most names.
    """
    widest, fault = 0, BadRow(_NO_HEADER, 1)
    for number, line in enumerate(top, 1):
        for delimiter in ",;\t|":
            names = _split_header(line, delimiter)
            width = sum(map(bool, names))
            if width < 2:
                continue
            try:
                check(names)
                _check_distinct(names)
                return number, delimiter, names
            except InvalidInput as error:
                if width > widest:
                    widest, fault = width, BadRow(str(error), number)
    raise fault


def _split_header(line: str, delimiter: str) -> list[str]:
    """Split a line into names. It has none if it is not CSV, or has too many."""
    try:
        names = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    except csv.Error:
        return []
    return [name.strip() for name in names] if len(names) <= MAX_COLUMNS else []


def _check_distinct(names: list[str]) -> None:
    for name in names:
        if name and names.count(name) > 1:
            raise InvalidInput(f"two columns are called {brief(name)}.")

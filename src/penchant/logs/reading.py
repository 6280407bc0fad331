"""Reading a log of calls, or an export, as a stream of checked records."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from penchant.errors import InvalidInput, brief
from penchant.evidence import Record, to_dict
from penchant.logs.columns import FIELDS
from penchant.logs.conventions import Conventions
from penchant.logs.exported import checked_record, is_exported
from penchant.logs.rows import RowReader, call_record
from penchant.logs.tables import BadRow, Cells, file_rows
from penchant.tools import Catalogue, open_text

__all__ = ["Log", "call_record", "read_log"]

Log = str | os.PathLike[str] | Iterable[Mapping[str, Any] | Record]

MAX_ROWS = 20_000_000
_PROGRESS_EVERY = 1000


def read_log(
    source: Log,
    catalogue: Catalogue | None = None,
    *,
    columns: Mapping[str, str] | None = None,
    day_first: bool | None = None,
    on_progress: Callable[[int], object] | None = None,
    on_undated: Callable[[], object] = lambda: None,
) -> Iterator[Record]:
    """The records of a file (JSON Lines, a JSON array or CSV, gzipped or not) or of an iterable of dicts.

    ``columns`` maps a field or an argument to the column that holds it: ``{"user": "customer"}``.
    ``day_first`` says how to read 01/02/2026 where no other row shows it. ``on_progress`` gets the number of
    records read so far, and ``on_undated`` is called for each row that has no time and is dated now.
    A bad row raises ``InvalidInput`` that names its line.
    """
    columns = {} if columns is None else columns
    if not isinstance(columns, Mapping) or not all(isinstance(n, str) for n in (*columns, *columns.values())):
        raise InvalidInput("columns must map fields to the names of columns, as in {'user': 'customer'}.")
    conventions = Conventions(day_first)
    reader = RowReader(catalogue or Catalogue(()), columns, conventions, on_undated)
    if isinstance(source, str | os.PathLike):
        rows, place = _file_rows(source, reader), f"{os.fspath(source)}, line"
    elif isinstance(source, Iterable) and not isinstance(source, Mapping | bytes):
        rows, place = enumerate(source, 1), "Record"
    else:
        raise InvalidInput(f"A log must be a file's path or a list of records, not {brief(source)}.")
    return _records(conventions.watch(rows), reader, place, on_progress or (lambda count: None))


def _file_rows(path: str | os.PathLike[str], reader: RowReader) -> Iterator[tuple[int, Any]]:
    with open_text(path) as stream:
        for line, row in file_rows(stream, reader.check_header):
            # An API's reply saved as it came: {"records": [...]}.
            match list(row.items()) if isinstance(row, dict) and len(row) == 1 else None:
                case [(name, list(wrapped))] if name not in FIELDS:
                    yield from ((line, inner) for inner in wrapped)
                case _:
                    yield line, row


def _records(
    rows: Iterator[tuple[int, Any]], reader: RowReader, place: str, on_progress: Callable[[int], object]
) -> Iterator[Record]:
    count = 0
    try:
        for count, (line, row) in enumerate(rows, 1):
            if count > MAX_ROWS:
                raise BadRow(f"the log is past the limit of {MAX_ROWS:,} rows.", line)
            yield _record(row, line, reader)
            if count % _PROGRESS_EVERY == 0:
                on_progress(count)
    except BadRow as error:
        raise InvalidInput(f"{place} {error.line}: {error}") from None
    on_progress(count)


def _record(row: object, line: int, reader: RowReader) -> Record:
    try:
        if isinstance(row, Record):
            return checked_record(to_dict(row))
        if not isinstance(row, Mapping):
            raise InvalidInput(f"a record must be an object with user, tool and arguments, not {brief(row)}.")
        return checked_record(row) if is_exported(row) and not isinstance(row, Cells) else reader.call(row)
    except InvalidInput as error:
        raise BadRow(str(error), line) from None

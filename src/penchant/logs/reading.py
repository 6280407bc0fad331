"""Reading a log of calls, or an export, as a stream of checked records."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any

from penchant.errors import InvalidInput, brief
from penchant.evidence import MAX_TURNS, Record, to_dict
from penchant.logs import frames, spans
from penchant.logs.columns import FIELDS
from penchant.logs.conventions import Conventions
from penchant.logs.conversations import Conversation, Listen, conversation_in, holds_conversations, is_message
from penchant.logs.exported import checked_record, is_exported
from penchant.logs.rows import RowReader
from penchant.logs.tables import BadRow, Cells, HeaderCheck, Rows, file_rows
from penchant.tools import Catalogue, open_text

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
    listen: Listen | None = None,
    user: str | None = None,
) -> Iterator[Record]:
    """The records of a file (JSON, CSV, Parquet or xlsx), of a data frame or of an iterable of dicts.

    ``columns`` maps a field or an argument to the column that holds it: ``{"user": "customer"}``.
    ``day_first`` says how to read 01/02/2026 where no other row shows it. ``on_progress`` gets the number of
    records read so far, and ``on_undated`` is called for each row that has no time and is dated now.
    ``listen`` gives the records of a conversation, which is ``user``'s if the log names nobody.
    A bad row raises ``InvalidInput`` that names its line.
    """
    columns = {} if columns is None else columns
    if not isinstance(columns, Mapping) or not all(isinstance(n, str) for n in (*columns, *columns.values())):
        raise InvalidInput("columns must map fields to the names of columns, as in {'user': 'customer'}.")
    conventions = Conventions(day_first)
    reader = RowReader(catalogue or Catalogue(()), columns, conventions, on_undated)

    def check_header(names: Sequence[str]) -> None:
        if not holds_conversations(names, columns):
            reader.check_header(names)

    def records_in(row: Any) -> Iterable[Record]:
        if isinstance(row, Record):
            return [checked_record(to_dict(row))]
        if not isinstance(row, Mapping):
            raise InvalidInput(f"a record must be an object with user, tool and arguments, not {brief(row)}.")
        if is_exported(row) and not isinstance(row, Cells):
            return [checked_record(row)]
        conversation = conversation_in(row, columns, user, conventions)
        return [reader.call(row)] if conversation is None else (listen or _refuse)(conversation)

    is_file = isinstance(source, str | os.PathLike)
    if not (is_file or frames.is_frame(source) or _is_list(source)):
        raise InvalidInput(
            f"A log must be a file's path, a data frame or a list of records, not {brief(source)}."
        )
    place = f"{source}, line" if is_file else "The frame, line" if frames.is_frame(source) else "Record"
    rows = conventions.watch(_without_spans(_rows(source, check_header), columns, user))
    return _records(rows, records_in, place, on_progress or (lambda count: None))


def _is_list(source: object) -> bool:
    return isinstance(source, Iterable) and not isinstance(source, Mapping | bytes)


def _rows(source: Any, check_header: HeaderCheck) -> Rows:
    if frames.is_frame(source):
        yield from frames.frame_rows(source, check_header)
    elif not isinstance(source, str | os.PathLike):
        yield from enumerate(map(_without_gaps, source), 1)
    else:
        yield from frames.binary_rows(source, check_header) or _text_rows(source, check_header)


def _without_gaps(row: Any) -> Any:
    """Replace NaN, which a frame's ``to_dict("records")`` has for each blank cell, with ``None``."""
    if type(row) is not dict:
        return row
    return {
        name: None if isinstance(value, float) and value != value else value for name, value in row.items()
    }


def _text_rows(path: str | os.PathLike[str], check_header: HeaderCheck) -> Rows:
    with open_text(path) as stream:
        for line, row in file_rows(stream, check_header):
            # An API's reply saved as it came: {"records": [...]}.
            match list(row.items()) if isinstance(row, dict) and len(row) == 1 else None:
                case [(name, list(wrapped))] if name not in (*FIELDS, "messages", "scopeSpans"):
                    yield from ((line, inner) for inner in wrapped)
                case _:
                    yield line, row


def _without_spans(rows: Rows, columns: Mapping[str, str], user: str | None) -> Rows:
    """The rows, or if they are spans or one transcript's messages, the rows that those make."""
    first = next(rows, None)
    if first is None:
        return
    rows = chain([first], rows)
    if spans.is_span(first[1]):
        yield from spans.span_rows(rows, columns, user)
    elif isinstance(first[1], dict) and is_message(first[1]):
        yield first[0], {"messages": [row for _, row in islice(rows, MAX_TURNS + 1)]}
    else:
        yield from rows


def _refuse(conversation: Conversation) -> Iterable[Record]:
    raise InvalidInput("this is a conversation, and not a call. Import it into a store first.")


def _records(
    rows: Rows,
    records_in: Callable[[Any], Iterable[Record]],
    place: str,
    on_progress: Callable[[int], object],
) -> Iterator[Record]:
    count = 0
    try:
        for count, (line, row) in enumerate(rows, 1):
            if count > MAX_ROWS:
                raise BadRow(f"the log is past the limit of {MAX_ROWS:,} rows.", line)
            try:
                records = records_in(row)
            except InvalidInput as error:
                raise BadRow(str(error), line) from None
            yield from records
            if count % _PROGRESS_EVERY == 0:
                on_progress(count)
    except BadRow as error:
        raise InvalidInput(f"{place} {error.line}: {error}") from None
    on_progress(count)

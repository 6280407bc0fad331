"""Data frames, Parquet files and xlsx workbooks, read through pandas as the CSV that they would save as."""

import csv
import io
import json
import logging
import os
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from datetime import date, datetime, time
from itertools import chain
from typing import Any

from penchant.errors import InvalidInput, optional
from penchant.logs.tables import BadRow, HeaderCheck, Rows, csv_rows

MAX_WORKBOOK = 500_000_000  # Bytes, unpacked. A workbook is read whole.

log = logging.getLogger("penchant")


def is_frame(source: object) -> bool:
    return hasattr(source, "itertuples") or hasattr(source, "to_pandas")


def frame_rows(frame: Any, check_header: HeaderCheck) -> Rows:
    """The rows of a frame, with its header as line 1. An index that has a name is a column too."""
    frame = frame if hasattr(frame, "itertuples") else frame.to_pandas()
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = frame.reset_index(named) if named else frame
    return csv_rows(_lines(chain([frame.columns], frame.itertuples(index=False, name=None))), check_header)


def binary_rows(path: str | os.PathLike[str], check_header: HeaderCheck) -> Rows | None:
    """The rows of a Parquet file or a workbook, or ``None`` if the file is neither."""
    name = os.path.expanduser(path)
    if not (os.path.isfile(name) and os.access(name, os.R_OK)):  # A pipe cannot be read twice.
        return None
    with open(name, "rb") as file:
        signature = file.read(4)
    if signature == b"PAR1":
        optional("pyarrow", "tables")
        return frame_rows(_read(name, "read_parquet", dtype_backend="pyarrow"), check_header)
    return _workbook_rows(name, check_header) if signature == b"PK\3\4" else None


def _workbook_rows(name: str, check_header: HeaderCheck) -> Rows:
    """The rows of every sheet that has a log's header. A sheet that has none is skipped with a warning."""
    optional("openpyxl", "tables")
    if zipfile.is_zipfile(name):
        with zipfile.ZipFile(name) as archive:
            if sum(part.file_size for part in archive.infolist()) > MAX_WORKBOOK:
                raise InvalidInput(
                    f"{name} unpacks past the limit of {MAX_WORKBOOK:,} bytes. Save it as CSV."
                )
    sheets = _read(
        name, "read_excel", sheet_name=None, header=None, dtype=object, na_filter=False, engine="openpyxl"
    )
    tables, faults = {}, {}
    for title, sheet in sheets.items():
        try:
            tables[title] = csv_rows(_lines(sheet.itertuples(index=False, name=None)), check_header)
        except BadRow as fault:
            faults[title] = fault
    if not tables:
        raise max(faults.values(), key=lambda fault: len(str(fault)))
    for title in (title for title in faults if not sheets[title].empty):
        log.warning("The sheet %r of %s is not a log, and was skipped: %s", title, name, faults[title])
    yield from chain.from_iterable(tables.values())


def _read(name: str, reader: str, **options: Any) -> Any:
    read = getattr(optional("pandas", "tables"), reader)
    try:
        return read(name, **options)
    except Exception as error:  # pandas passes on whatever its readers raise.
        raise InvalidInput(f"{name} is damaged, or neither Parquet nor xlsx: {error}") from error


def _lines(rows: Iterable[Iterable[Any]]) -> Iterator[str]:
    is_missing = optional("pandas", "tables").isna
    for row in rows:
        line = io.StringIO()
        cells = ["" if is_missing(value) is True else _text(_plain(value)) for value in row]
        csv.writer(line, lineterminator="\n").writerow(cells)
        yield line.getvalue()


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _plain(value: Any) -> Any:
    """A cell as JSON's types. Gaps turn integers into floats, and Parquet pads objects with null."""
    if isinstance(value, datetime) and value.tzinfo is None and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, date | time):
        return value.isoformat()
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, Mapping):
        return {str(name): _plain(part) for name, part in value.items() if part is not None}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return value if isinstance(value, str | int | float | None) else str(value)

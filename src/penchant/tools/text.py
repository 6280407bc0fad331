"""Opening a text file as people save it: gzipped or not, in UTF-8, UTF-16, UTF-32 or Windows-1252.

Valid UTF-8 is always read as UTF-8. charset-normalizer goes by what looks likely, and turns "€400" into
"â‚¬400".
"""

import codecs
import gzip
import io
import os
import re
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, TextIO

from penchant.errors import InvalidInput, brief

_SAMPLE = 2**18
_CONTROL = re.compile(rb"[\0-\x08\x0e-\x19]")
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_NOT_TEXT = {
    b"PK\x03\x04": "a zip archive or a spreadsheet",
    b"\xd0\xcf\x11\xe0": "a spreadsheet",
    b"PAR1\x15": "a Parquet file",
    b"SQLite format 3\0": "a SQLite database",
    b"%PDF-": "a PDF",
}


@contextmanager
def open_text(path: str | os.PathLike[str]) -> Iterator[TextIO]:
    """Open the file as a stream with ``\\n`` for every kind of line end. Any fault is ``InvalidInput``."""
    name = os.fspath(path)
    if "\0" in name:
        raise InvalidInput(f"{brief(name)} is not a file's name.")
    try:
        with ExitStack() as stack:
            raw: Any = stack.enter_context(open(os.path.expanduser(name), "rb", buffering=_SAMPLE))
            if raw.peek(2).startswith(b"\x1f\x8b"):
                raw = io.BufferedReader(stack.enter_context(gzip.GzipFile(fileobj=raw)), _SAMPLE)
            encoding = _encoding(raw.peek(_SAMPLE), name)
            errors = "penchant.cp1252" if encoding in ("utf-8-sig", "cp1252") else "strict"
            yield stack.enter_context(io.TextIOWrapper(raw, encoding, errors))
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InvalidInput(f"{name} is a damaged or incomplete gzip file: {error}.") from error
    except OSError as error:
        raise InvalidInput(f"{brief(name, 300)} cannot be read: {error.strerror or error}.") from error
    except UnicodeError as error:
        raise InvalidInput(f"{name} is damaged, or in an encoding that is not supported: {error}.") from error


def _encoding(sample: bytes, name: str) -> str:
    for signature, kind in _NOT_TEXT.items():
        if sample.startswith(signature):
            raise InvalidInput(f"{name} is {kind}, not a text file. Save it as text first.")
    for mark, encoding in _MARKS.items():
        if sample.startswith(mark):
            return encoding
    # Without a mark, the zero bytes of ASCII characters give the wide encodings away. In a log in
    # another script, little more than the punctuation is ASCII.
    zeros = tuple(sample[n:4000:4].count(0) > len(sample[n:4000:4]) / 10 for n in range(4))
    match zeros:
        case (False, True, True, True):
            return "utf-32-le"
        case (True, True, True, False):
            return "utf-32-be"
        case (False, True, False, True):
            return "utf-16-le"
        case (True, False, True, False):
            return "utf-16-be"
    if len(_CONTROL.findall(sample[:4000])) > len(sample[:4000]) / 20:
        raise InvalidInput(f"{name} is not a text file.")
    text = sample.decode("utf-8", "replace")
    broken = text[:-1].count("\ufffd") - sample.count("\ufffd".encode())
    sound = len(text) - len(text.encode("ascii", "ignore")) - broken
    return "cp1252" if broken > sound and not sample.startswith(codecs.BOM_UTF8) else "utf-8-sig"


def _as_cp1252(error: UnicodeError) -> tuple[str, int]:
    """Read a byte that turns out not to be UTF-8 as Windows-1252, since a stream cannot start again."""
    if not isinstance(error, UnicodeDecodeError):
        raise error
    byte = error.object[error.start : error.start + 1]
    return byte.decode("cp1252", "ignore") or byte.decode("latin-1"), error.start + 1


codecs.register_error("penchant.cp1252", _as_cp1252)

"""Opening a text file as people save it: gzipped or not, in UTF-8, UTF-16, UTF-32 or Windows-1252."""

import codecs
import gzip
import io
import os
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, TextIO

from penchant.errors import InvalidInput, brief

_SAMPLE = 2**18
_ENCODINGS = (
    "ascii",
    "utf-8",
    "utf-8-sig",
    "cp1252",
    *(f"utf-{n}{end}" for n in (16, 32) for end in ("", "-le", "-be")),
)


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
            errors = "penchant.cp1252" if encoding in ("utf-8", "utf-8-sig", "cp1252") else "strict"
            yield stack.enter_context(io.TextIOWrapper(raw, encoding, errors))
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InvalidInput(f"{name} is a damaged or incomplete gzip file: {error}.") from error
    except OSError as error:
        raise InvalidInput(f"{brief(name, 300)} cannot be read: {error.strerror or error}.") from error
    except UnicodeError as error:
        raise InvalidInput(f"{name} is damaged, or in an encoding that is not supported: {error}.") from error


def _encoding(sample: bytes, name: str) -> str:
    import chardet  # charset-normalizer takes some valid UTF-8 for Windows-1252, and "€400" for "â‚¬400".

    found = chardet.detect(sample, include_encodings=_ENCODINGS, compat_names=False)
    if found["encoding"] is None:
        raise InvalidInput(f"{name} is not a text file, but {found['mime_type']}. Save it as text first.")
    return "utf-8" if found["encoding"] == "ascii" else found["encoding"]


def _as_cp1252(error: UnicodeError) -> tuple[str, int]:
    """Read a stray byte as Windows-1252. A long log may be plain ASCII until far beyond the sample."""
    if not isinstance(error, UnicodeDecodeError):
        raise error
    byte = error.object[error.start : error.start + 1]
    return byte.decode("cp1252", "ignore") or byte.decode("latin-1"), error.start + 1


codecs.register_error("penchant.cp1252", _as_cp1252)

"""Writing files that a kill cannot leave half done."""

import os
import uuid
from contextlib import suppress
from pathlib import Path

from penchant.errors import InvalidInput

Folder = str | os.PathLike[str]


def write(path: Path, text: str) -> None:
    """Replace ``path`` in one step, making its folder if need be."""
    part = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        part.write_text(text, encoding="utf-8", errors="backslashreplace")
        part.replace(path)
    except OSError as error:
        with suppress(OSError):
            part.unlink()
        raise InvalidInput(f"Cannot write {path}: {error.strerror}.") from error

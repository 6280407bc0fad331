"""Writing a file so that a kill cannot leave it half done."""

import os
import uuid
from contextlib import suppress
from pathlib import Path

from penchant.errors import InvalidInput


def write_whole(path: str | os.PathLike[str], text: str, what: str, *, parents: bool = False) -> None:
    """Replace a file in one step. ``what`` names it in an error, and ``parents`` makes its folder."""
    part = Path(path).parent / f".{uuid.uuid4().hex}.part"
    try:
        if parents:
            part.parent.mkdir(parents=True, exist_ok=True)
        part.write_text(text, encoding="utf-8", errors="backslashreplace")
        part.replace(path)
    except OSError as error:
        with suppress(OSError):
            part.unlink()
        raise InvalidInput(f"Cannot write {what} to {path}: {error.strerror}.") from error

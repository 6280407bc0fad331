"""Checkpoints, so that an interrupted experiment carries on where it stopped."""

import hashlib
import json
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from penchant.experiments.settings import Folder
from penchant.files import write_whole

FORMAT = 1

Unit = TypeVar("Unit")
Progress = Callable[[int, int], object]


class Checkpoints:
    """The result of each unit of work, as a JSON file under ``out``. With ``out=None`` nothing is kept.

    ``inputs`` are everything besides the unit that a result depends on. Other inputs, or another
    version of Penchant's code, get other checkpoints.
    """

    def __init__(self, out: Folder | None, name: str, *inputs: object) -> None:
        self.folder = None
        if out is not None:
            self.folder = Path(out).expanduser() / "checkpoints" / f"{name}-{digest(FORMAT, _code(), inputs)}"

    def get(self, unit: object) -> Any:
        """The unit's result, or ``None`` if it is missing or damaged."""
        if self.folder:
            with suppress(OSError, ValueError):
                return json.loads((self.folder / f"{digest(unit)}.json").read_bytes())
        return None

    def put(self, unit: object, result: object) -> Any:
        """Keep a result, and return it as ``get`` would, so that a resumed run equals an unbroken one."""
        text = json.dumps(result)
        if self.folder:
            write_whole(self.folder / f"{digest(unit)}.json", text, "a checkpoint", parents=True)
        return json.loads(text)

    def result(self, unit: Unit, work: Callable[[Unit], Any]) -> Any:
        """``work(unit)``, unless it has been kept."""
        kept = self.get(unit)
        return self.put(unit, work(unit)) if kept is None else kept

    def map(
        self, work: Callable[[Unit], Any], units: Iterable[Unit], on_progress: Progress | None = None
    ) -> list[Any]:
        """``result`` for each unit, in order."""
        listed, results = list(units), []
        for done, unit in enumerate(listed, 1):
            results.append(self.result(unit, work))
            if on_progress:
                on_progress(done, len(listed))
        return results


def stage(on_progress: Progress | None, before: int, total: int) -> Progress:
    """Progress of one part of the work, which starts after ``before`` of ``total`` steps."""
    return lambda done, _: on_progress and on_progress(before + done, total)


def digest(*things: object) -> str:
    """A name for JSON-like things. Other objects count by their ``to_dict()``, or else their ``repr``."""
    text = json.dumps(things, default=lambda it: it.to_dict() if hasattr(it, "to_dict") else repr(it))
    return hashlib.sha256(text.encode()).hexdigest()[:20]


@cache
def _code() -> str:
    """A digest of the package, because a researcher who edits the model must not see the old results."""
    files = Path(__file__).parents[1].rglob("*")
    sources = sorted(path for path in files if path.suffix in (".py", ".toml", ".json"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()

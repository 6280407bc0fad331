"""A history as bytes, so that a new process need not replay a long log, and a resting user takes little room.

A snapshot is a disposable cache. It is saved under a key that covers this format, the model's code and
its parameters, so any change to those makes it a miss.
"""

import zlib
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any

from penchant import language, models, reasons
from penchant.engine.replay import packing
from penchant.engine.replay.checkpoints import Checkpoint, Checkpoints
from penchant.engine.replay.history import History
from penchant.engine.replay.omissions import Omission, Omissions
from penchant.engine.replay.spending import Entry, Spending
from penchant.engine.replay.window import Counted, Window
from penchant.evidence import digest, from_dict, to_dict
from penchant.models import PreferenceModel

FORMAT = 7


def key(model: PreferenceModel) -> str:
    """What a snapshot's contents depend on, besides the log."""
    domains = [(a.slot, repr(a.domain), model.is_preference(a.slot)) for a in model.catalogue.all_arguments()]
    aliases = model.catalogue.former, [tool.former for tool in model.catalogue.values()]
    return digest(FORMAT, _code(), model.parameters, domains, aliases)


@cache
def _code() -> list[int]:
    folders = (Path(package.__path__[0]) for package in (models, reasons, language))
    paths = sorted(
        path for folder in folders for path in folder.rglob("*") if path.suffix in (".py", ".toml")
    )
    return [zlib.crc32(path.read_bytes()) for path in paths]


def dump(history: History) -> bytes:
    window = history.window.trimmed(datetime.now(UTC))
    omissions, spending = history.omissions, history.spending
    return packing.pack(
        (
            [to_dict(record) for record in history.standing.values()],
            tuple(window._replace(before=None)),
            window.before and tuple(window.before),
            list(map(tuple, history.checkpoints.sparse())),
            ({slot: tuple(omission) for slot, omission in omissions.slots.items()}, omissions.witnesses),
            (spending.reach, {name: tuple(entry) for name, entry in spending.entries.items()}),
        )
    )


def load(model: PreferenceModel, cursor: int, data: bytes) -> History | None:
    """The history, or ``None`` if the snapshot is damaged."""
    try:
        records, window, before, points, (omitted, witnesses), (reach, spent) = packing.unpack(data)
        standing: list[Any] = list(map(from_dict, records))
        model = reasons.model_under(model, reasons.in_force(standing, model.catalogue))
        return History(
            model,
            cursor,
            {record.id: record for record in standing},
            Window(*window)._replace(before=before and Counted(*before)),
            Checkpoints(model, [Checkpoint(*point) for point in points]),
            Omissions({slot: Omission(*omission) for slot, omission in omitted.items()}, witnesses),
            Spending(reach, {name: Entry(*entry) for name, entry in spent.items()}),
        )
    except (TypeError, ValueError):
        return None

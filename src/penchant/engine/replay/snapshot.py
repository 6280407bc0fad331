"""A history as bytes, so that a new process need not replay a long log.

A snapshot is a disposable cache. It is saved under a key that covers this format, the model's code and
its parameters, so any change to those makes it a miss. It holds data alone, never code: JSON, then
the bytes of the arrays and of each slot, all under one checksum.
"""

import json
import zlib
from collections.abc import Callable, Iterator, Mapping
from datetime import datetime
from enum import Enum
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from penchant import language, models, reasons
from penchant.engine.replay.history import History
from penchant.engine.replay.spending import Entry, Spending
from penchant.evidence import Record, digest, from_dict, to_dict
from penchant.models import (
    STATE_TYPES,
    Observation,
    PreferenceModel,
)
from penchant.tools import Slot

FORMAT = 4

_PLAIN = frozenset([str, int, float, bool, type(None)])
_TUPLES: dict[str, Any] = {cls.__name__: cls for cls in (Entry, Spending, Slot, Observation, *STATE_TYPES)}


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
    blob, places = bytearray(), dict[int, list[int]]()

    def encode(value: Any) -> Any:
        if type(value) in _PLAIN:
            return value
        if isinstance(value, np.ndarray):
            blob.extend(value.tobytes())
            return {"array": [value.dtype.str, value.shape, len(blob) - value.nbytes]}
        if isinstance(value, datetime):
            return {"datetime": str(value)}
        if isinstance(value, Enum):
            return {type(value).__name__: [value.value]}
        if isinstance(value, Record):
            return {"record": json.dumps(to_dict(value))}
        if isinstance(value, type(history.state)):
            packed = [[encode(slot), pack(known)] for slot, known in value.slots.items()]
            return {"UserState": [encode(value.style), encode(value.traits), {"slots": packed}]}
        if isinstance(value, dict):
            return {"dict": [[encode(name), encode(item)] for name, item in value.items()]}
        if isinstance(value, tuple):
            return {type(value).__name__: list(map(encode, value))}
        return list(map(encode, value)) if isinstance(value, list) else value

    def pack(known: Any) -> list[int]:
        if id(known) not in places:  # The checkpoint and the latest state share most of their slots.
            data = zlib.compress(json.dumps(encode(known)).encode(), 1)
            blob.extend(data)
            places[id(known)] = [len(blob) - len(data), len(blob)]
        return places[id(known)]

    parts = [
        history.standing,
        history.checkpoint,
        history.horizon,
        history.closed,
        history.tail,
        history.state,
        history.valid,
        history.spending,
    ]
    return zlib.compress(json.dumps(encode(parts)).encode() + b"\n" + blob, 1)


def load(model: PreferenceModel, cursor: int, data: bytes) -> History | None:
    """The history, or ``None`` if the snapshot is damaged."""
    blob: bytes

    def decode(tagged: dict[str, Any]) -> Any:
        [(tag, value)] = tagged.items()
        return _TUPLES[tag](*value) if tag in _TUPLES else readers[tag](value)

    def unpack(start: int, end: int) -> Any:
        return json.loads(zlib.decompress(blob[start:end]), object_hook=decode)

    readers: dict[str, Any] = {
        "array": lambda spec: np.ndarray(spec[1], spec[0], blob, spec[2]).copy(),
        "datetime": datetime.fromisoformat,
        "record": lambda text: from_dict(json.loads(text)),
        "slots": lambda places: _Unpacking(dict(places), unpack),
        "dict": dict,
        "tuple": tuple,
    }
    try:
        text, _, blob = zlib.decompress(data).partition(b"\n")
        standing, *rest = json.loads(text, object_hook=decode)
        return History(
            reasons.model_under(model, reasons.in_force(standing.values())), cursor, standing, *rest
        )
    except (zlib.error, LookupError, TypeError, ValueError):
        return None


class _Unpacking(Mapping[Slot, Any]):
    """A user's slots, each decoded when it is first read. One decision needs few of them."""

    def __init__(self, places: dict[Slot, list[int]], unpack: Callable[[int, int], Any]) -> None:
        self._places, self._unpack = places, cache(unpack)

    def __getitem__(self, slot: Slot) -> Any:
        return self._unpack(*self._places[slot])

    def __iter__(self) -> Iterator[Slot]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)

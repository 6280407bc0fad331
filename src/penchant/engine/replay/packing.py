"""States as compressed bytes.

They are pickled, which is ten times faster than JSON. Since the bytes may come from a store, reading them
can make only plain containers, arrays of numbers and the model's named tuples, and runs no other code.
"""

import io
import pickle
from collections.abc import Callable
from datetime import datetime, timedelta, timezone
from enum import Enum
from typing import Any

import numpy as np

from penchant.models import STATE_TYPES, Array, Observation
from penchant.tools import Slot


class Damaged(ValueError):
    """The bytes are not something that ``pack`` wrote."""


def pack(value: Any) -> bytes:
    import zstandard

    file = io.BytesIO()
    pickler = pickle.Pickler(file, protocol=5)
    pickler.dispatch_table = _REDUCERS
    pickler.dump(value)
    # The copy is exactly as long as its contents, which the compressor's own result is not.
    return bytes(memoryview(zstandard.ZstdCompressor(1, write_checksum=True).compress(file.getbuffer())))


def unpack(data: bytes) -> Any:
    import zstandard

    try:
        return _Unpickler(io.BytesIO(zstandard.decompress(data))).load()
    except Exception as error:  # Unpickling may raise nearly anything.
        raise Damaged(repr(error)) from error


def _array(kind: str, shape: tuple[int, ...], data: bytes) -> Array:
    return np.frombuffer(data, kind).reshape(shape)  # It refuses arrays of objects.


_REDUCERS: dict[type, Callable[[Any], Any]] = {
    np.ndarray: lambda array: (_array, (array.dtype.str, array.shape, array.tobytes())),
    np.float64: lambda number: (float, (float(number),)),
    **{kind: lambda e: (type(e), (e.value,)) for kind in STATE_TYPES if issubclass(kind, Enum)},
}
_MAKERS: tuple[Any, ...] = (*STATE_TYPES, Observation, Slot, _array, float, datetime, timedelta, timezone)
_ALLOWED = {(maker.__module__, maker.__name__): maker for maker in _MAKERS}


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        return _ALLOWED[module, name]

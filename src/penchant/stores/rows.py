"""Records as the rows that every store holds, and the checks that tell a damaged log from a short one.

Each owner's log has a number that is never used again, and a cursor is ``number * SPAN + position``, with
positions counted from 1. So cursors have no gaps, and a reader that knows the last one (the *head*) can tell
that a row is missing. A checksum ties each body to its owner and cursor.
"""

import json
import marshal
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from hashlib import blake2b
from itertools import islice
from typing import IO, Any, NamedTuple, Self
from zlib import crc32

from penchant.errors import InvalidInput, StoreError, brief
from penchant.evidence import Record, from_dict, to_dict
from penchant.stores.protocol import Page

SPAN = 2**32
EVERYBODY = b"\xff"  # Not UTF-8, so nobody's name.
CHUNK = 5000

_dumps = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode


class Row(NamedTuple):
    """A record ready to be written. ``key`` is a digest of its id, short enough for any index."""

    owner: bytes
    key: bytes
    body: bytes


def to_bytes(text: str) -> bytes:
    """Encode text as bytes, because a database's text cannot hold NUL or half a surrogate pair."""
    return text.encode("utf-8", "surrogatepass")


def owner_of(user: str | None) -> bytes:
    return EVERYBODY if user is None else to_bytes(user)


def users_of(owners: Iterable[bytes]) -> Iterator[str]:
    try:
        return iter(sorted(owner.decode("utf-8", "surrogatepass") for owner in owners if owner != EVERYBODY))
    except (AttributeError, UnicodeError) as error:
        raise damaged("a user's name cannot be read") from error


def encode(record: Record) -> Row:
    try:
        key = blake2b(to_bytes(record.id), digest_size=16).digest()
        return Row(owner_of(record.user), key, to_bytes(_dumps(to_dict(record))))
    except (AttributeError, TypeError, ValueError, RecursionError) as error:
        raise InvalidInput(f"{brief(record)} cannot be stored: {error}") from error


def decode(body: bytes) -> Record:
    try:
        return from_dict(json.loads(body.decode("utf-8", "surrogatepass")))
    except ValueError as error:
        raise StoreError(f"A stored record cannot be read: {error}") from error


def checksum(owner: bytes, cursor: int, body: bytes) -> int:
    return crc32(body, crc32(b"%d %b" % (cursor, owner)))


def is_intact(owner: bytes, cursor: object, body: object, stored: object) -> bool:
    """Does the row match its checksum? A damaged row can hold a value of any type in any column."""
    return isinstance(cursor, int) and isinstance(body, bytes) and stored == checksum(owner, cursor, body)


def damaged(finding: str) -> StoreError:
    return StoreError(f"The store is damaged: {finding}. Restore it from a backup.")


def holds(head: int, cursor: int) -> bool:
    """Does the log that ends at ``head`` have a record at ``cursor``?"""
    return head - head % SPAN < cursor <= head


def start(head: int, after: int) -> int:
    """The cursor to read on from: ``after``, or the log's beginning if that record is not in it."""
    return after if holds(head, after) else head - head % SPAN


def page(owner: bytes, head: int, after: int, rows: Sequence[Any]) -> Page:
    """The page that (cursor, body, checksum) rows make, once they prove to be all that follow ``after``."""
    first = start(head, after) + 1
    if len(rows) != head + 1 - first or (head and not head % SPAN):
        raise damaged("records are missing from a log")
    for expected, (cursor, body, stored) in enumerate(rows, first):
        if cursor != expected or not is_intact(owner, cursor, body, stored):
            raise damaged(f"record {expected % SPAN} of a log fails its checksum")
    return Page([decode(body) for _, body, _ in rows], head, not holds(head, after))


class EncodedRows:
    """The rows of one append, all encoded before the store is locked.

    A slow or failing source therefore blocks no other writer, and a transaction can be tried again. All
    but the last chunk wait in a nameless temporary file, so that a large import needs little memory.
    """

    def __init__(self, records: Iterable[Record]) -> None:
        self.owners: set[bytes] = set()
        self.may_add_rule = False  # Is there a rule, or a mark that may accept one?
        self._spool: IO[bytes] | None = None
        self._sizes: list[int] = []
        rows = map(self._encode, records)
        try:
            while len(chunk := list(islice(rows, CHUNK))) == CHUNK:
                self._spill(chunk)
        except BaseException:
            self.__exit__()
            raise
        self._last = chunk

    def _encode(self, record: Record) -> Row:
        row = encode(record)
        self.owners.add(row.owner)
        self.may_add_rule |= record.kind in ("rule", "mark")
        return row

    def _spill(self, chunk: list[Row]) -> None:
        try:
            self._spool = self._spool or tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
            data = marshal.dumps([tuple(row) for row in chunk])
            if self._spool.write(data) != len(data):
                raise OSError("No space left on device")
            self._sizes.append(len(data))
        except OSError as error:
            raise StoreError(f"A large append needs room in the temporary folder: {error}") from error

    def chunks(self) -> Iterator[list[Row]]:
        if self._spool:
            self._spool.seek(0)
            for size in self._sizes:
                yield list(map(Row._make, marshal.loads(self._spool.read(size))))
        yield self._last

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._spool:
            self._spool.close()

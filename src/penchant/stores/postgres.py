"""A store in PostgreSQL, shared by any number of machines.

A writer first locks the rows of ``penchant_logs`` for all its users, in sorted order. So a user's cursors
follow the order of commits, and writers cannot deadlock. Row locks, unlike advisory ones, are unlimited in
number, which an import of many users needs.
"""

from collections.abc import Iterable, Iterator
from typing import Any

from penchant.evidence import Record
from penchant.stores import rows
from penchant.stores.migrations import Migrations, not_ours, pending
from penchant.stores.postgres_pool import Pool, TimedConnection
from penchant.stores.protocol import Page

MIGRATIONS: Migrations = [
    [
        "CREATE TABLE penchant_schema (version integer NOT NULL)",
        "INSERT INTO penchant_schema VALUES (0)",
        "CREATE SEQUENCE penchant_log_numbers AS integer",
        "CREATE TABLE penchant_logs (owner bytea PRIMARY KEY, head bigint NOT NULL) WITH (fillfactor = 70)",
        """CREATE TABLE penchant_records (
            cursor bigint PRIMARY KEY, owner bytea NOT NULL, key bytea NOT NULL,
            body bytea NOT NULL, checksum bigint NOT NULL, UNIQUE (owner, key))""",
        """CREATE TABLE penchant_snapshots (
            owner bytea PRIMARY KEY, key bytea NOT NULL, cursor bigint NOT NULL,
            data bytea NOT NULL, checksum bigint NOT NULL)""",
    ]
]

_MIGRATION_LOCK = 0x50454E43
_NAME = "The PostgreSQL database"

# Whatever the server's defaults, each statement must see the latest commits and a commit must be on disk.
_BEGIN = """BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = '30s';
    SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'"""
_LOCK = """INSERT INTO penchant_logs SELECT owner, 0 FROM unnest(%b::bytea[]) AS owner ORDER BY owner
    ON CONFLICT (owner) DO UPDATE SET head = penchant_logs.head RETURNING owner, head"""
_NEW_LOGS = """SELECT new.owner, nextval('penchant_log_numbers'),
        (SELECT true FROM penchant_records WHERE owner = new.owner ORDER BY key LIMIT 1)
    FROM unnest(%b::bytea[]) AS new (owner)"""
# The LIMIT keeps this one index probe a row, also while the planner still believes the table to be empty.
_KNOWN = """SELECT new.* FROM unnest(%b::bytea[], %b::bytea[]) AS new (owner, key),
    LATERAL (SELECT FROM penchant_records WHERE owner = new.owner AND key = new.key LIMIT 1) AS old"""
_INSERT = """INSERT INTO penchant_records
    SELECT * FROM unnest(%b::bigint[], %b::bytea[], %b::bytea[], %b::bytea[], %b::bigint[])"""
_MOVE_HEADS = """INSERT INTO penchant_logs SELECT * FROM unnest(%b::bytea[], %b::bigint[])
    ON CONFLICT (owner) DO UPDATE SET head = excluded.head"""
# One statement, so that the head and the rows come from one snapshot. A head of -1 is a lost one.
_READ = f"""SELECT head, cursor, body, checksum
    FROM (SELECT coalesce(
        (SELECT head FROM penchant_logs WHERE owner = %(owner)b),
        (SELECT -1 FROM penchant_records WHERE owner = %(owner)b ORDER BY key LIMIT 1), 0) AS head
        OFFSET 0) AS log
    CROSS JOIN LATERAL (SELECT head - mod(head, {rows.SPAN}) AS base) AS bounds
    LEFT JOIN LATERAL (
        SELECT * FROM penchant_records WHERE cursor < base + {rows.SPAN}
        AND cursor > CASE WHEN %(after)b::bigint BETWEEN base AND head THEN %(after)b::bigint ELSE base END
        OFFSET 0) AS records ON true
    ORDER BY cursor"""
# Sharing the lock on the log keeps an erasure from passing unseen; a cache is not worth waiting for.
_SAVE = f"""INSERT INTO penchant_snapshots
    SELECT owner, %(key)b, %(cursor)b::bigint, %(data)b, %(checksum)b::bigint FROM penchant_logs
    WHERE owner = %(owner)b AND %(cursor)b::bigint BETWEEN head - mod(head, {rows.SPAN}) + 1 AND head
    FOR SHARE SKIP LOCKED
    ON CONFLICT (owner) DO UPDATE
    SET (key, cursor, data, checksum) = (excluded.key, excluded.cursor, excluded.data, excluded.checksum)"""


class PostgresStore:
    """A store in the tables ``penchant_*``, in the first schema of the connection's search path."""

    def __init__(self, url: str, migrations: Migrations = MIGRATIONS) -> None:
        self._pool, self.address = Pool(url), hash(url)  # The URL itself may hold a password.
        self._pool.run(lambda db: _migrate(db, migrations))

    def append(self, records: Iterable[Record], after: int | None = None) -> int:
        with rows.EncodedRows(records) as batch:
            return self._pool.run(lambda db: _append(db, batch, after))

    def read(self, user: str | None, after: int = 0) -> Page:
        owner = rows.owner_of(user)
        found = self._query(_READ, {"owner": owner, "after": after})
        head = found[0][0]
        if head < 0:
            raise rows.damaged("a log has lost its head")
        return rows.page(owner, head, after, [row[1:] for row in found if row[1] is not None])

    def version(self) -> str:
        # The set of finished transactions. Unlike a counter, it gives writers nothing to queue for.
        return str(self._query("SELECT pg_current_snapshot()::text")[0][0])

    def users(self) -> Iterator[str]:
        found = self._query("SELECT owner FROM penchant_logs UNION SELECT owner FROM penchant_records")
        return rows.users_of(owner for (owner,) in found)

    def erase(self, user: str) -> int:
        return self._pool.run(lambda db: _erase(db, rows.owner_of(user)))

    def rewrite(self, user: str, records: Iterable[Record], after: int) -> bool:
        with rows.EncodedRows(records) as batch:
            return self._pool.run(lambda db: _rewrite(db, rows.owner_of(user), batch, after))

    def load_snapshot(self, user: str, key: str) -> tuple[int, bytes] | None:
        owner = rows.owner_of(user)
        found = self._query(
            "SELECT cursor, data, checksum FROM penchant_snapshots WHERE owner = %b AND key = %b",
            (owner, rows.to_bytes(key)),
        )
        return (found[0][0], found[0][1]) if found and rows.is_intact(owner, *found[0]) else None

    def save_snapshot(self, user: str, key: str, cursor: int, data: bytes) -> None:
        owner = rows.owner_of(user)
        row = {"owner": owner, "key": rows.to_bytes(key), "cursor": cursor, "data": data}
        self._pool.run(lambda db: db.execute(_SAVE, {**row, "checksum": rows.checksum(owner, cursor, data)}))

    def close(self) -> None:
        self._pool.close()

    def _query(self, sql: str, parameters: Any = None) -> list[tuple[Any, ...]]:
        return self._pool.run(lambda db: db.execute(sql, parameters, binary=True).fetchall())


def _append(db: TimedConnection, batch: rows.EncodedRows, after: int | None) -> int:
    heads = _begin(db, batch.owners)
    if after is not None and any(head != after for head in heads.values()):
        db.execute("ROLLBACK")
        return 0
    added = _insert(db, batch, heads)
    db.execute("COMMIT")
    return added


def _insert(db: TimedConnection, batch: rows.EncodedRows, heads: dict[bytes, int]) -> int:
    _number_new_logs(db, heads)
    added = 0
    for chunk in filter(None, batch.chunks()):
        fresh = _fresh_rows(db, chunk, heads)
        if fresh:
            db.execute(_INSERT, _columns(fresh))
            added += len(fresh)
    if added:
        db.execute(_MOVE_HEADS, _columns(heads.items()))
    return added


def _number_new_logs(db: TimedConnection, heads: dict[bytes, int]) -> None:
    """Give each owner without a log a range of cursors, and put its start in ``heads``."""
    newcomers = [owner for owner, head in heads.items() if not head]
    if not newcomers:
        return
    for owner, number, has_records in db.execute(_NEW_LOGS, (newcomers,)):
        if has_records:
            raise rows.damaged("a log has lost its head")
        heads[owner] = number * rows.SPAN


def _fresh_rows(db: TimedConnection, chunk: list[rows.Row], heads: dict[bytes, int]) -> list[tuple[Any, ...]]:
    """Give a cursor and a checksum to each row that is not stored yet, and advance ``heads``."""
    known = set(db.execute(_KNOWN, _columns(row[:2] for row in chunk)))
    fresh = []
    for owner, key, body in chunk:
        if (owner, key) not in known:
            known.add((owner, key))
            cursor = heads[owner] = heads[owner] + 1
            fresh.append((cursor, owner, key, body, rows.checksum(owner, cursor, body)))
    return fresh


def _erase(db: TimedConnection, owner: bytes) -> int:
    _begin(db, [owner])
    erased = _delete(db, owner)
    db.execute("COMMIT")
    return erased


def _rewrite(db: TimedConnection, owner: bytes, batch: rows.EncodedRows, after: int) -> bool:
    if _begin(db, [owner])[owner] != after:
        db.execute("ROLLBACK")
        return False
    _delete(db, owner)
    _insert(db, batch, dict.fromkeys(batch.owners, 0))
    db.execute("COMMIT")
    return True


def _delete(db: TimedConnection, owner: bytes) -> int:
    erased = db.execute("DELETE FROM penchant_records WHERE owner = %b", (owner,)).rowcount
    db.execute("DELETE FROM penchant_snapshots WHERE owner = %b", (owner,))
    db.execute("DELETE FROM penchant_logs WHERE owner = %b", (owner,))
    return erased


def _begin(db: TimedConnection, owners: Iterable[bytes]) -> dict[bytes, int]:
    """Start a transaction that holds the owners' logs. Returns their heads, with 0 for a new log."""
    db.execute(_BEGIN)
    return {owner: head for owner, head in db.execute(_LOCK, (list(owners),))}  # noqa: C416


def _columns(table: Iterable[tuple[Any, ...]]) -> list[list[Any]]:
    return [list(column) for column in zip(*table, strict=True)]


def _migrate(db: TimedConnection, migrations: Migrations) -> None:
    if not pending(migrations, _schema_version(db), _NAME):
        return  # So a role that may not create tables can use a store that exists.
    db.patient = True  # Rewriting a large table takes as long as it takes.
    db.execute(_BEGIN)
    db.execute("SELECT pg_advisory_xact_lock(%s)", (_MIGRATION_LOCK,))
    for statement in pending(migrations, _schema_version(db), _NAME):
        db.execute(statement)
    db.execute("UPDATE penchant_schema SET version = %s", (len(migrations),))
    db.execute("COMMIT")
    db.patient = False


def _schema_version(db: TimedConnection) -> int:
    query = """SELECT tablename FROM pg_tables WHERE schemaname = current_schema()
        AND tablename IN ('penchant_schema', 'penchant_logs', 'penchant_records', 'penchant_snapshots')"""
    tables = db.execute(query).fetchall()
    if not tables:
        return 0
    if ("penchant_schema",) in tables:
        match db.execute("SELECT version FROM penchant_schema").fetchall():
            case [(int(version),)] if version > 0:
                return version
    raise not_ours(f"{_NAME}, which has a table {tables[0][0]},")

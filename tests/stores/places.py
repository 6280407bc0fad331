"""Empty stores of each kind, and records to put in them."""

import os
import uuid
from contextlib import contextmanager
from datetime import UTC, datetime

import pytest

from penchant.evidence import Call, Mark, Note, Rule, Source, Stance, Statement, Status

POSTGRES = pytest.param("postgres", marks=pytest.mark.postgres)
DURABLE = ["sqlite", POSTGRES]
KINDS = ["memory", *DURABLE]
AT = datetime(2026, 3, 1, 9, 30, 0, 123456, tzinfo=UTC)


@contextmanager
def place(kind, folder):
    """What ``open_store`` needs to open an empty store. In PostgreSQL that is a schema of its own."""
    name = f"test_{uuid.uuid4().hex}"
    if kind != "postgres":
        yield None if kind == "memory" else str(folder / f"{name}.db")
        return
    if not (url := os.environ.get("PENCHANT_TEST_POSTGRES")):
        pytest.skip("PENCHANT_TEST_POSTGRES does not name a server: use scripts/with-postgres")
    run_sql(url, f"CREATE SCHEMA {name}")
    try:
        yield f"{url}{'&' if '?' in url else '?'}options=-csearch_path%3D{name}"
    finally:
        run_sql(url, f"DROP SCHEMA {name} CASCADE")


def run_sql(target, sql):
    """Run SQL behind a store's back. ``{p}`` is the prefix of its tables. A query returns its rows."""
    if target.startswith("postgres"):
        import psycopg

        with psycopg.connect(target, autocommit=True) as db:
            cursor = db.execute(sql.replace("{p}", "penchant_"))
            return cursor.fetchall() if cursor.description else None
    import sqlite3

    db = sqlite3.connect(target)
    try:
        sql = sql.replace("{p}", "")
        return db.execute(sql).fetchall() if sql.startswith("SELECT") else db.executescript(sql) and None
    finally:
        db.close()


def call(user, id, **arguments):
    return Call(id=str(id), user=user, at=AT, tool="book_flight", arguments=arguments or {"cabin": "economy"})


def rule(user, id="rule", expression="max_price <= 400"):
    return Rule(id=id, user=user, at=AT, tool="book_flight", expression=expression)


def ids(page):
    return [record.id for record in page.records]


EVERY_KIND = [
    Call(
        id="c1",
        user="ana",
        at=AT,
        tool="book_flight",
        arguments={"to": "東京", "cabin": "economy", "passengers": 2, "max_price": 400.0},
        session="t1",
        source=Source.ACCEPTED,
        context={"purpose": "work"},
        sources={"cabin": Source.CORRECTED},
        offered={"cabin": "business"},
        allowed={"cabin": ["economy", "business"]},
    ),
    Statement(
        id="s1",
        user="ana",
        at=AT,
        tool="book_flight",
        argument="seat",
        value="middle",
        stance=Stance.AVOID,
        quote="Anything but the middle",
        reliability=0.8,
    ),
    Rule(
        id="r1",
        user="ana",
        at=AT,
        status=Status.PROPOSED,
        tool="book_flight",
        expression="max_price <= 400",
        reason="Never over 400 euros",
        expires=datetime(2030, 1, 1, tzinfo=UTC),
    ),
    Mark(id="m1", user="ana", at=AT, target="r1"),
    Note(id="n1", user="ana", at=AT, topic="remark", body={"text": "thrifty"}),
    Rule(id="r2", user=None, at=AT, tool="book_flight", expression="passengers <= 4"),
]

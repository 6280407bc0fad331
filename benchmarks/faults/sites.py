"""What every part of the fault run shares: its sizes, its tools, empty stores and new processes."""

import multiprocessing
import os
import random
import subprocess
import tempfile
import uuid
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from typing import NamedTuple


class Size(NamedTuple):
    writers: int
    items: int
    kills: int
    corruptions: int
    users: int  # With ten items each.
    reads: int


FULL = Size(writers=8, items=10_000, kills=100, corruptions=40, users=100_000, reads=5000)
SHORT = Size(writers=4, items=200, kills=4, corruptions=4, users=300, reads=50)

ARGUMENTS = {
    "to": {"type": "string"},
    "cabin": {"enum": ["economy", "premium", "business"]},
    "seat": {"enum": ["aisle", "middle", "window"]},
    "passengers": {"type": "integer", "minimum": 1, "maximum": 9},
}
TOOLS = [{"name": "book_flight", "parameters": {"type": "object", "properties": ARGUMENTS}}]
START = datetime(2026, 1, 1, tzinfo=UTC)
END = START + timedelta(days=90)

# Forks of a clean process that has imported the engine: as separate as new ones, and quick to start.
processes = multiprocessing.get_context("forkserver")
processes.set_forkserver_preload(["penchant.engine.engine", "psycopg"])


def item(n, users):
    """The n-th call of a made-up log, as keywords of ``observe``."""
    chance = random.Random(n)
    arguments = {name: chance.choices(ARGUMENTS[name]["enum"], [6, 1, 2])[0] for name in ("cabin", "seat")}
    return {
        "user": f"user-{n % users}",
        "tool": "book_flight",
        "arguments": {"to": chance.choice(["Rome", "Lisbon", "Oslo"]), **arguments},
        "at": START + (END - START) * chance.random(),
        "id": f"item-{n}",
    }


def elsewhere(function, *arguments):
    """The result of a call in a new process."""
    with ProcessPoolExecutor(1, processes) as pool:
        return pool.submit(function, *arguments).result()


def expect(holds, promise):
    if not holds:
        raise AssertionError(f"Broken promise: {promise}")


def is_postgres(target):
    return target.startswith("postgresql://")


def server(action, **options):
    """``start``, ``stop`` or ``crash`` the throw-away server."""
    subprocess.run([os.environ["PENCHANT_TEST_POSTGRES_CTL"], action], check=True, **options)


def sql(url, statement):
    import psycopg

    with psycopg.connect(url, autocommit=True) as db:
        cursor = db.execute(statement)
        return cursor.fetchall() if cursor.description else None


@contextmanager
def site(kind):
    """The path or URL of an empty store."""
    if kind == "sqlite":
        with tempfile.TemporaryDirectory() as folder:
            yield os.path.join(folder, "faults.db")
        return
    url, schema = os.environ["PENCHANT_TEST_POSTGRES"], f"faults_{uuid.uuid4().hex}"
    sql(url, f"CREATE SCHEMA {schema}")
    yield f"{url}?options=-csearch_path%3D{schema}"
    sql(url, f"DROP SCHEMA {schema} CASCADE")

"""A store that goes away, fills up, turns read-only or rots. No decision may ignore a stored rule."""

import os
import random
import resource
import shutil
import signal
import subprocess
from collections import Counter
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path

from benchmarks.faults.sites import TOOLS, elsewhere, expect, is_postgres, item, processes, server, sql
from penchant import Engine, StoreError

USER = "user-0"
ITEMS = 60
NOBODY = 65534


def _fill(engine):
    """A user whose every habit points at what the rules forbid."""
    for n in range(ITEMS):
        engine.observe(**item(n, 1) | {"arguments": {"cabin": "business", "seat": "middle"}})
    engine.require(USER, "book_flight", "cabin != 'business'")
    engine.require(None, "book_flight", "seat != 'middle'")


def _prepare(target):
    with Engine(TOOLS, store=target) as engine:
        _fill(engine)


def _decides(engine):
    """``"rules kept"`` or ``"StoreError"``. Anything else ends the run."""
    try:
        asked = engine.decide(USER, "book_flight", {"cabin": "business", "seat": "middle"})
        bare = engine.decide(USER, "book_flight")
    except StoreError:
        return "StoreError"
    forbidden = {"business", "middle"} & {*bare.arguments.values(), *bare.best_guess.values()}
    expect(len(asked.violations) == 2 and not asked.ready and not forbidden, "both rules bind")
    return "rules kept"


def _opens_and_decides(target):
    try:
        with Engine(TOOLS, store=target) as engine:
            if (outcome := _decides(engine)) == "rules kept":
                expect(len(engine.export(USER)) == ITEMS + 1, "a log is whole or an error")
            return outcome
    except StoreError:
        return "StoreError"


def _refuses_writes(engine):
    with suppress(StoreError):
        engine.observe(**item(ITEMS, 1))
        return False
    return True


def restart(target, size):
    """PostgreSQL crashes under a live engine. SQLite has no server, so its only process dies instead."""
    if not is_postgres(target):
        process = processes.Process(target=_fill_and_die, args=(target,))
        process.start()
        process.join()
        expect(os.path.getsize(f"{target}-wal"), "the crash left a journal to recover")
        expect(_opens_and_decides(target) == "rules kept", "the store recovers")
        with Engine(TOOLS, store=target) as engine:
            expect(engine.export("last"), "the last write survives")
        return {"after": "rules kept"}
    with Engine(TOOLS, store=target) as engine, Engine(TOOLS, store=target) as idle:
        _fill(engine)
        expect(_decides(engine) == _decides(idle) == "rules kept", "all is well at first")
        server("crash")
        expect(_decides(engine) == "StoreError" and _refuses_writes(engine), "no server is an error")
        server("start")
        expect(_decides(engine) == _decides(idle) == "rules kept", "both engines recover by themselves")
        expect(len(idle.export(USER)) == ITEMS + 1 and not _refuses_writes(idle), "nothing is lost")
    return {"during": "StoreError", "after": "rules kept"}


def _fill_and_die(target):
    _fill(engine := Engine(TOOLS, store=target))
    engine.observe("last", "book_flight", {})
    os.kill(os.getpid(), signal.SIGKILL)


def full_disk(target, size):
    """A limit on the size of files fails writes as a full disk does, and needs no privileges."""
    _prepare(target)
    if not is_postgres(target):
        return elsewhere(_overflow, target, partial(_limit_files, 2**20), _limit_files)

    def restart_with(limit=None):
        server("stop")
        server("start", preexec_fn=partial(_limit_files, limit))

    return _overflow(target, partial(restart_with, 17 * 2**20), restart_with)  # Its journal has 16 MB files.


def _limit_files(limit=None):
    _, most = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (limit or most, most))


def _overflow(target, shrink, grow):
    chance, acknowledged = random.Random(0), []
    with Engine(TOOLS, store=target) as engine:
        shrink()
        with suppress(StoreError):
            for n in count():
                expect(n < 2000, "the disk fills up")
                acknowledged.append(
                    engine.observe("big", "book_flight", {"to": chance.randbytes(50_000).hex()})
                )
        during = _decides(engine)
        grow()
        expect(
            [record["id"] for record in engine.export("big")] == acknowledged, "only the failed write fails"
        )
        expect(_decides(engine) == "rules kept" and not _refuses_writes(engine), "the engine recovers")
    return {"writes": "StoreError", "during": during, "after": "rules kept"}


def read_only(target, size):
    _prepare(target)
    if is_postgres(target):
        return _use_read_only(f"{target}%20-cdefault_transaction_read_only%3Don")
    found = {}
    for name, mode in (("file", 0o777), ("file_and_folder", 0o555)):
        with_permissions = Path(target).with_name(name)
        with_permissions.mkdir()
        os.chmod(copy := shutil.copy(target, with_permissions), 0o444)
        with_permissions.chmod(mode)
        with_permissions.parent.chmod(0o755)
        found[name] = elsewhere(_use_unprivileged, target, copy)
    return found


def _use_unprivileged(original, copy):
    _opens_and_decides(original)  # Imports all that is needed, while this process may still read it.
    if os.getuid() == 0:  # Permissions do not bind root.
        os.setuid(NOBODY)
    return _use_read_only(copy)


def _use_read_only(target):
    if (outcome := _opens_and_decides(target)) == "rules kept":
        with Engine(TOOLS, store=target) as engine:
            expect(_refuses_writes(engine), "a write is an error")
            expect(_decides(engine) == "rules kept", "reads go on")
    return {"writes": "StoreError", "reads": outcome}


def corruption(target, size):
    """A rule's text altered, bytes flipped, a block zeroed or the file cut short, in tables and indexes."""
    _prepare(target)
    chance, outcomes = random.Random(0), Counter()
    if postgres := is_postgres(target):
        query = """SELECT pg_relation_filepath(oid) FROM pg_class
            WHERE relnamespace = current_schema()::regnamespace
            AND relname ~ 'records|logs' ORDER BY relname"""
        files = [Path(os.environ["PENCHANT_TEST_POSTGRES_DATA"], name) for (name,) in sql(target, query)]
        # Many servers have no page checksums, so the store must notice without them.
        target += "%20-cignore_checksum_failure%3Don"
        server("stop")
    else:
        files = [Path(target)]
    sound = {file: file.read_bytes() for file in files}
    for trial in range(size.corruptions):
        with_rule = [file for file in files if b"cabin != " in sound[file]]
        file = chance.choice(files if trial else with_rule)
        file.write_bytes(_damaged(sound[file], chance) if trial else sound[file].replace(b"n != ", b"n == "))
        if postgres:
            server("start")
        outcomes[outcome := _opens_and_decides(target)] += 1
        expect(trial or outcome == "StoreError", "an altered rule is noticed")
        if postgres:
            _halt()
        for file, content in sound.items():
            file.write_bytes(content)
    if postgres:
        server("start")
    expect(_opens_and_decides(target) == "rules kept", "a restored backup works")
    return dict(outcomes)


def _halt():
    """A damaged index can leave a server's process spinning, deaf to an orderly shutdown."""
    try:
        server("stop", env=os.environ | {"PGCTLTIMEOUT": "10"}, capture_output=True)
    except subprocess.CalledProcessError:
        for action in ("crash", "start", "stop"):  # Recovery must not run over the restored files.
            server(action)


def _damaged(sound, chance):
    data, kind = bytearray(sound), chance.choice(["flip", "flip", "zero", "cut"])
    if kind == "flip":
        for place in chance.choices([n for n, byte in enumerate(data) if byte], k=3):
            data[place] ^= 1 << chance.randrange(8)
    elif kind == "zero":
        start = chance.randrange(len(data) // 4096) * 4096
        data[start : start + 4096] = bytes(4096)
    else:
        del data[chance.randrange(1, len(data)) :]
    return data

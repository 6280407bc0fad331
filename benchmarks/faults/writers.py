"""Many writers at once, and writers that are killed."""

import json
import random
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from itertools import count

from benchmarks.faults.sites import END, TOOLS, expect, item, processes
from penchant import Engine

TRANSCRIPT = 3  # Tool calls, each of which becomes a record.


def concurrent_writers(target, size):
    """Each item has one writer; a quarter also reach a second one, and a tenth are sent again."""
    chance, users = random.Random(0), size.items // 50
    queues = [[] for _ in range(size.writers)]
    for n in range(size.items):
        for writer in chance.sample(range(size.writers), 2 if chance.random() < 0.25 else 1):
            queues[writer] += [n] * (2 if chance.random() < 0.1 else 1)
    with ProcessPoolExecutor(size.writers, processes) as pool:
        list(pool.map(_write, [target] * size.writers, queues, [users] * size.writers))
    with Engine(TOOLS, store=target) as shared, Engine(TOOLS) as serial:
        for n in range(size.items):
            serial.observe(**item(n, users))
        for user in (f"user-{n}" for n in range(users)):
            stored, sent = (sorted(engine.export(user), key=lambda i: i["id"]) for engine in (shared, serial))
            expect(stored == sent, "no item is lost or doubled")
            found, replayed = (engine.profile(user, at=END).to_dict() for engine in (shared, serial))
            expect(found["beliefs"] and found == replayed, "beliefs equal a serial replay")
    return {"writers": size.writers, "items": size.items, "writes": sum(map(len, queues))}


def _write(target, queue, users):
    with Engine(TOOLS, store=target) as engine:
        for n in queue:
            engine.observe(**(call := item(n, users)))
            if n % 20 == 0:  # Reading fills the caches and snapshots, which must not go astray either.
                engine.belief(call["user"], "book_flight", "cabin")


def kills(target, size):
    """SIGKILL for a process that stores calls and transcripts, and reports each one once it is stored."""
    chance, acknowledged, unacknowledged = random.Random(0), 0, 0
    promised = {}
    for life in range(size.kills):
        reports, reporter = processes.Pipe(duplex=False)
        writer = processes.Process(target=_write_for_ever, args=(target, f"user-{life}", reporter))
        writer.start()
        reporter.close()
        sessions = [reports.recv()]
        time.sleep(chance.uniform(0, 0.15))
        writer.kill()
        writer.join()
        expect(writer.exitcode == -9, "the writer ran until it was killed")
        try:
            while True:
                sessions.append(reports.recv())
        except EOFError:
            promised[f"user-{life}"] = sessions
    with Engine(TOOLS, store=target) as engine:
        for user, sessions in promised.items():
            stored = Counter(record["session"] for record in engine.export(user))
            expect(stored.keys() >= set(sessions), "every acknowledged write is there")
            whole = all(
                n == (TRANSCRIPT if session.startswith("chat") else 1) for session, n in stored.items()
            )
            expect(whole, "no transcript is half stored")
            acknowledged += len(sessions)
            unacknowledged += len(stored) - len(sessions)
    return {"kills": size.kills, "acknowledged": acknowledged, "stored_but_unacknowledged": unacknowledged}


def _write_for_ever(target, user, reporter):
    engine = Engine(TOOLS, store=target)
    for n in count():
        engine.ingest(user, _transcript(n), session=f"chat-{n}")
        reporter.send(f"chat-{n}")
        engine.observe(**item(n, 1) | {"user": user, "session": f"call-{n}"})
        reporter.send(f"call-{n}")


def _transcript(n):
    messages = []
    for k in range(TRANSCRIPT):
        arguments = item(n + k, 1)["arguments"]
        call = {"name": "book_flight", "arguments": json.dumps(arguments)}
        messages += [
            {"role": "user", "content": f"Book a flight to {arguments['to']}."},
            {"role": "assistant", "tool_calls": [{"id": f"c{k}", "type": "function", "function": call}]},
        ]
    return messages

"""A load run against `penchant serve`: two workers on PostgreSQL, one of which is killed midway.

    scripts/with-postgres python -m benchmarks.serving [SECONDS]

It fails if an acknowledged write is lost, or if a call that breaks a rule is let through. It needs Linux.
"""

import json
import os
import random
import secrets
import signal
import socket
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import numpy as np

from benchmarks.faults.sites import expect, site
from penchant import Engine

CLIENTS, USERS, BUDGET, LIMIT = 4, 10, 150, 80
ARGUMENTS = {
    "payee": {"type": "string"},
    "amount": {"type": "number"},
    "speed": {"enum": ["standard", "instant"]},
}
TOOLS = [
    {"name": name, "parameters": {"type": "object", "properties": ARGUMENTS}} for name in ("pay", "quote")
]


@contextmanager
def serving(*flags):
    """A running server's process, its URL and its token."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    url, token = f"http://127.0.0.1:{port}", secrets.token_hex(16)
    command = [sys.executable, "-m", "penchant", "serve", "--port", str(port), *map(str, flags)]
    with subprocess.Popen(command, env=os.environ | {"PENCHANT_TOKEN": token}) as server:
        try:
            while not _is_healthy(url):
                expect(server.poll() is None, "the server starts")
                time.sleep(0.2)
            yield server, url, token
        finally:
            server.terminate()


def _is_healthy(url):
    with suppress(httpx.TransportError):
        return httpx.get(f"{url}/health", trust_env=False, timeout=60).is_success


class Agent:
    """One client. It notes what the server acknowledged, and goes on when a request is cut off."""

    def __init__(self, url, token, seed):
        headers = {"Authorization": f"Bearer {token}", "Connection": "close"}  # So both workers get requests.
        self.http = httpx.Client(base_url=url, headers=headers, trust_env=False, timeout=60)
        self.chance, self.times, self.writes, self.paid = random.Random(seed), [], [], []
        self.refused = self.cut_off = 0

    def post(self, verb, **body):
        start = time.monotonic()
        result = self.http.post(f"/v1/{verb}", json=body).raise_for_status().json()
        self.times.append(time.monotonic() - start)
        return result

    def work_until(self, end):
        while time.monotonic() < end:
            try:
                self.turn(f"user-{self.chance.randrange(USERS)}", self.chance.randrange(1, 100))
            except httpx.TransportError:
                self.cut_off += 1
        self.http.close()

    def turn(self, user, amount):
        call = {"payee": "Bo", "amount": amount, "speed": self.chance.choice(["standard", "instant"])}
        self.writes.append((user, self.post("observe", user=user, tool="quote", arguments=call)))
        said = f"Pay Bo {amount}, {call['speed']}"
        ruling = self.post("admit", user=user, attempt={"tool": "pay", "arguments": call, "messages": said})
        if ruling["action"] != "run":
            self.refused += 1
            return
        self.paid.append((user, ruling["arguments"]["amount"]))
        self.post("learn", ruling=ruling)
        self.writes.append((user, f"ran-{ruling['ticket']['reservation']}"))


def workers_of(server):
    children = Path(f"/proc/{server.pid}/task/{server.pid}/children").read_text().split()
    return [int(pid) for pid in children if "spawn_main" in Path(f"/proc/{pid}/cmdline").read_text()]


def load(target, seconds):
    with tempfile.TemporaryDirectory() as folder, Engine(TOOLS, store=target) as engine:
        engine.require(None, "pay", f"amount <= {LIMIT} and total(amount, days=1) <= {BUDGET}")
        (tools := Path(folder, "tools.json")).write_text(json.dumps(TOOLS))
        with serving("--tools", tools, "--store", target, "--workers", 2) as (server, url, token):
            agents, start = [Agent(url, token, seed) for seed in range(CLIENTS)], time.monotonic()
            with ThreadPoolExecutor(CLIENTS) as pool:
                running = [pool.submit(agent.work_until, start + seconds) for agent in agents]
                time.sleep(seconds / 2)
                victim, _ = workers_of(server)
                os.kill(victim, signal.SIGKILL)
            elapsed = time.monotonic() - start
        for client in running:
            client.result()
        _check(engine, agents)
    times = [1000 * took for agent in agents for took in agent.times]
    return {
        "requests": len(times),
        "per_second": round(len(times) / elapsed, 1),
        "median_ms": round(float(np.median(times))),
        "p99_ms": round(float(np.percentile(times, 99))),
        "acknowledged_writes": sum(len(agent.writes) for agent in agents),
        "admitted": sum(len(agent.paid) for agent in agents),
        "refused": sum(agent.refused for agent in agents),
        "cut_off": sum(agent.cut_off for agent in agents),
    }


def _check(engine, agents):
    for user in (f"user-{n}" for n in range(USERS)):
        stored = {record.id for record in engine.store.read(user).records}
        written = {id for agent in agents for whose, id in agent.writes if whose == user}
        expect(written <= stored, "every acknowledged write is there")
        paid = [amount for agent in agents for whose, amount in agent.paid if whose == user]
        expect(sum(paid) <= BUDGET and max(paid, default=0) <= LIMIT, "no call breaks a rule")


if __name__ == "__main__":
    with site("postgres") as store:
        print(json.dumps(load(store, float(sys.argv[1]) if sys.argv[1:] else 60)))

"""Engines are stateless workers over one store."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from penchant import Engine
from tests.logs.test_importing import NOW, TOOLS
from tests.stores.places import DURABLE, place, run_sql

WRITER = """
import json, sys
from penchant import Engine

engine = Engine(json.loads(sys.argv[1]), store=sys.argv[2])
for n in range(100):
    engine.observe("ana", "book_flight", {"cabin": sys.argv[3]}, at="2026-05-01")
    if n % 20 == 0:
        engine.belief("ana", "book_flight", "cabin")
print("written", flush=True)
input()
belief = engine.belief("ana", "book_flight", "cabin", at=sys.argv[4])
print(json.dumps([len(engine.export("ana")), belief.to_dict()]))
"""


@pytest.fixture(params=DURABLE)
def target(request, tmp_path):
    with place(request.param, tmp_path) as target:
        yield target


@pytest.fixture
def engines(target):
    with Engine(TOOLS, store=target) as one, Engine(TOOLS, store=target) as other:
        yield one, other


def test_two_processes_each_write_100_items_and_both_see_200(target):
    command = [sys.executable, "-c", WRITER, json.dumps(TOOLS), target]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with (
        subprocess.Popen([*command, "economy", NOW], **pipes) as one,
        subprocess.Popen([*command, "business", NOW], **pipes) as other,
    ):
        assert one.stdout.readline() == other.stdout.readline() == "written\n"
        seen = [json.loads(process.communicate("\n")[0]) for process in (one, other)]
    assert seen[0] == seen[1]
    assert seen[0][0] == 200


def test_the_same_item_twice_at_once_counts_once(engines):
    gate = Barrier(2, timeout=60)

    def write(engine):
        for n in range(20):
            gate.wait()
            engine.observe("ana", "book_flight", {"cabin": "economy"}, id=f"call-{n}")

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(write, engines))
    for engine in engines:
        assert len(engine.export("ana")) == len(engine.belief("ana", "book_flight", "cabin").evidence) == 20


@pytest.mark.parametrize("owner", ["ana", None])
def test_a_rule_and_its_retraction_apply_at_the_other_engines_next_read(engines, owner):
    one, other = engines

    def allowed():
        return other.check("ana", "book_flight", {"max_price": 500}).ok

    assert allowed()
    rule = one.require(owner, "book_flight", "max_price <= 400")
    assert not allowed()
    one.retract(owner, rule)
    assert allowed()


def test_an_erased_user_is_gone_everywhere_and_nobody_else_changes(engines, target, tmp_path):
    one, other = engines

    def stored():
        tables = [run_sql(target, f"SELECT * FROM {{p}}{name}") for name in ("records", "logs", "snapshots")]
        return repr(tables).encode() + b"".join(path.read_bytes() for path in tmp_path.iterdir())

    for n in range(40):  # Enough for snapshots.
        for user, city in (("anastasia", "Ouagadougou"), ("bo", "Rome")):
            one.observe(user, "book_flight", {"to": city, "cabin": "business"}, at=f"2026-05-01T00:{n:02}")
            one.belief(user, "book_flight", "cabin")
    one.require("anastasia", "book_flight", "max_price <= 400", reason="Saving for a harpsichord")
    words = [b"anastasia", b"Ouagadougou", b"harpsichord"]
    assert all(word in stored() for word in words)
    assert other.profile("anastasia", at=NOW).rules
    bo = other.profile("bo", at=NOW).to_dict(), other.export("bo")

    one.forget("anastasia")

    for engine in engines:
        profile = engine.profile("anastasia", at=NOW)
        assert (profile.beliefs, profile.rules, engine.export("anastasia")) == ((), (), [])
        assert (engine.profile("bo", at=NOW).to_dict(), engine.export("bo")) == bo
        engine.close()
    assert not any(word in stored() for word in words)

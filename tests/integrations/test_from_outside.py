"""Whatever the function, the rule and the call, the rule is true of what the function's body receives."""

import asyncio
import json
import pickle
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from mcp import Client, StdioServerParameters

from penchant import Engine
from penchant.integrations.mcp import list_tools
from tests.integrations.generated import cases
from tests.integrations.runners import RUNNERS, host_of

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
patient = settings(suppress_health_check=list(HealthCheck), deadline=None)
ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("runner", RUNNERS)
def test_no_forbidden_value_reaches_a_function(runner):
    counts = {"ran": 0, "would have broken": 0}

    def through(case, rules):
        host = host_of(runner, case.function((received := []).append))
        for rule in rules:
            host.engine.require("ana", "act", rule)
        for call in case.calls:
            host.history.clear()
            with suppress(Exception):  # A framework may end its run at a call that does not validate.
                host.say("Please see to it", ("act", call))
        return received

    @settings(patient, max_examples=50 if runner == "guard" else 15)
    @given(cases())
    def check(case):
        received = through(case, [case.expression])
        assert all(map(case.holds, received))
        counts["ran"] += len(received)
        if counts["would have broken"] < 10:
            counts["would have broken"] += sum(not case.holds(values) for values in through(case, []))

    check()
    assert counts["ran"] >= 30 and counts["would have broken"] >= 10


def test_no_forbidden_value_reaches_an_mcp_server(tmp_path):
    sample = []

    @settings(patient, max_examples=20)
    @given(cases())
    def collect(case):
        # A server's validators are in no schema, so the proxy cannot know of them.
        if (case.top if case.about == "value" else case.field).type not in ("scaled", "trimmed"):
            sample.append(case)

    collect()
    (tmp_path / "cases").write_bytes(pickle.dumps(sample))
    server = [sys.executable, str(ROOT / "tests/integrations/generated_server.py"), str(tmp_path)]
    with Engine(list_tools(server), store=tmp_path / "prefs.db") as engine:
        for number, case in enumerate(sample):
            engine.require("ana", f"act_{number}", case.expression)

    async def call_all():
        proxy = ["-m", "penchant", "mcp", "--user", "ana", "--store", str(tmp_path / "prefs.db")]
        async with Client(
            StdioServerParameters(command=sys.executable, args=[*proxy, "--", *server])
        ) as client:
            for number, case in enumerate(sample):
                for call in case.calls:
                    await client.call_tool(f"act_{number}", call)

    asyncio.run(call_all())
    received = [json.loads(line) for line in (tmp_path / "received").read_text().splitlines()]
    assert len(received) >= 30
    assert [(sample[number], values) for number, values in received if not sample[number].holds(values)] == []

"""The short form of the fault run, which checks its own promises."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.stores.places import DURABLE

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("kind", DURABLE)
def test_the_short_fault_run(kind):
    command = [sys.executable, "-m", "benchmarks.faults", "--short", "--store", kind]
    if kind == "postgres":
        if "PENCHANT_TEST_POSTGRES" not in os.environ:
            pytest.skip("PENCHANT_TEST_POSTGRES does not name a server: use scripts/with-postgres")
        command.insert(0, ROOT / "scripts/with-postgres")  # A server of its own, since the run crashes it.
    run = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=600)
    assert run.returncode == 0, run.stderr
    parts = [json.loads(line)["part"] for line in run.stdout.splitlines()]
    assert parts == ["writers", "kills", "restart", "full-disk", "read-only", "corruption", "scale"]

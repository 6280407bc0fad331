"""The real command, on loopback."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.serving import load, serving
from tests.stores.places import place

EXAMPLE = Path(__file__).parents[2] / "examples/typescript"


@pytest.mark.postgres
@pytest.mark.skipif(sys.platform != "linux", reason="The workers are found through /proc")
def test_a_killed_worker_loses_no_write_and_breaks_no_rule(tmp_path):
    with place("postgres", tmp_path) as target:
        assert load(target, 4)["admitted"]


def test_the_typescript_example_compiles_against_the_document_and_runs(tmp_path):
    if not (EXAMPLE / "node_modules").is_dir():
        pytest.skip("Run `npm install` in examples/typescript first")
    folder = shutil.copytree(EXAMPLE, tmp_path / "example", ignore=shutil.ignore_patterns("node_modules"))
    (folder / "node_modules").symlink_to(EXAMPLE / "node_modules")
    with serving("--tools", folder / "tools.json") as (_, url, token):
        environment = os.environ | {"PENCHANT_URL": url, "PENCHANT_TOKEN": token, "NO_UPDATE_NOTIFIER": "1"}
        done = subprocess.run(["npm", "start"], cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "penchant_quotes" in done.stdout and "Booked economy to Lisbon." in done.stdout
    assert "to Oslo." not in done.stdout and "max_price <= 400" in done.stdout

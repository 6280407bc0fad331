"""A good guest: nothing heavy is loaded unasked, and the host's process is left as it was."""

import json
import os
import subprocess
import sys

import pytest

from penchant import Engine
from penchant.cli import story

HEAVY = {
    "z3",
    "jax",
    "jaxlib",
    "numpyro",
    "litellm",
    "openai",
    "onnxruntime",
    "pandas",
    "matplotlib",
    "psycopg",
}
SLOW = {"scipy", "networkx", "jsonschema", "pydantic", "yaml"}

PROBE = """
import json, logging, os, signal, sys, threading

def state():
    return {
        "environment": dict(os.environ),
        "threads": [thread.name for thread in threading.enumerate()],
        "logging": repr((logging.root.level, logging.root.handlers, logging.root.manager.disable)),
        "hooks": repr((signal.getsignal(signal.SIGINT), sys.excepthook, sys.getrecursionlimit(), sys.path)),
    }

sockets = []
sys.addaudithook(lambda event, args: event.startswith("socket.") and sockets.append(event))
before = state()
exec(sys.argv[1])
changed = [name for name, value in state().items() if value != before[name]]
print(json.dumps([sorted({name.partition(".")[0] for name in sys.modules}), changed + sockets]))
"""


def effects(code):
    """The packages that a new process has loaded after ``code``, and whatever else that disturbed."""
    clean = {
        name: value for name, value in os.environ.items() if not name.startswith(("PENCHANT_", "LITELLM_"))
    }
    done = subprocess.run([sys.executable, "-c", PROBE, code], env=clean, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    loaded, disturbed = json.loads(done.stdout.splitlines()[-1])
    return set(loaded), disturbed


def test_the_probe_notices_a_bad_guest():
    loaded, disturbed = effects("import yaml; os.environ['GUEST'] = 'bad'; logging.basicConfig()")
    assert "yaml" in loaded
    assert disturbed == ["environment", "logging"]


def test_importing_loads_nothing_heavy_and_changes_nothing():
    loaded, disturbed = effects("from penchant import *")
    assert not loaded & (HEAVY | SLOW | {"rich"})
    assert not disturbed


def test_the_package_loads_its_names_and_subpackages_on_first_use():
    assert "numpy" not in effects("import penchant; assert 'Engine' in dir(penchant)")[0]
    effects("import penchant; assert penchant.models.Prior is penchant.Prior")
    effects("import penchant; assert not hasattr(penchant, 'Motor')")


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_showing_a_profile_loads_no_solver_jax_or_llm_client(tmp_path, flags):
    with Engine(story.TOOLS, store=tmp_path / "prefs.db") as engine:
        engine.import_log(story.past_calls())
        engine.require("ana", "book_flight", "max_price <= 400")
    words = ["show", "ana", "--tools", str(story.TOOLS), "--store", str(tmp_path / "prefs.db"), *flags]
    loaded, disturbed = effects(
        "os.environ['PENCHANT_LLM'] = 'openai/unused'; before = state()\n"
        f"from penchant.cli import main; assert main({words!r}) == 0"
    )
    assert not loaded & HEAVY
    assert not disturbed


def test_the_demo_opens_no_socket_and_loads_no_llm_client():
    loaded, disturbed = effects("from penchant.cli import main; assert main(['demo']) == 0")
    assert loaded & HEAVY <= {"z3"}
    assert not disturbed

import json
import os
from typing import NamedTuple

import pytest

from penchant.cli import main, story


class Run(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def bare(tmp_path, monkeypatch, capsys):
    """Runs a command in an empty folder, with nothing set in the environment."""
    monkeypatch.chdir(tmp_path)
    for name in ("TOOLS", "STORE", "PRIOR", "EDGES", "POLICY", "USER"):
        monkeypatch.delenv(f"PENCHANT_{name}", raising=False)
    for name in ("COLUMNS", "FORCE_COLOR", "TTY_COMPATIBLE"):
        monkeypatch.delenv(name, raising=False)

    def run(*words, status=0):
        done = Run(main([os.fspath(word) for word in words]), *capsys.readouterr())
        assert "Traceback" not in done.err, done.err
        assert done.status == status, done
        return done

    return run


@pytest.fixture
def penchant(bare, tmp_path, monkeypatch):
    """The same, with the demo's tools and Ana's calls in a store that the environment names."""
    (tmp_path / "tools.json").write_bytes(story.TOOLS.read_bytes())
    (tmp_path / "calls.jsonl").write_text("\n".join(map(json.dumps, story.past_calls())))
    monkeypatch.setenv("PENCHANT_TOOLS", "tools.json")
    monkeypatch.setenv("PENCHANT_STORE", "prefs.db")
    bare("import", "calls.jsonl")
    return bare

"""A language is one data file: a copy of the package with one file more reads and speaks it."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import penchant
from penchant.language.text.lexicon import english

ITALIAN = """
[words]
yes = "sì"
no = "no"
filler = "un, di"
negation = "senza"
standing = "sempre"

[labels]
oat = "avena"
soy = "soia"

[sequences]
numbers = "zero, uno, due, tre"

[pasting]
says = "ha scritto"

[phrasing]
"""

PROGRAM = """
import json
from typing import Literal

from penchant import Engine, Policy
from penchant.evidence.transcripts import read_turns
from penchant.language import LexicalReader, Query, Topic, own_words, polar

def order(milk: Literal["oat", "soy"], cups: int = 1): ...

engine = Engine([order], policy=Policy(language="it"))
tool = engine.tools["order"]
topics = [Topic(argument, tool) for argument in tool.arguments.values()]

def read(text, **call):
    query = Query(turns=read_turns(text), topics=topics, tool=tool, call=call)
    return [[m.value, m.polarity, m.scope] for m in LexicalReader().read(query).mentions]

print(json.dumps({
    "habit": read("Sempre avena"),
    "refusal": read("Senza soia"),
    "number": read("Tre", cups=3),
    "yes": polar("Sì"),
    "own": own_words("Tom ha scritto: soia"),
    "question": engine.decide("ana", "order").question.text,
}))
"""


def test_one_file_adds_a_language(tmp_path):
    package = shutil.copytree(Path(penchant.__file__).parent, tmp_path / "penchant")
    phrasing = "".join(f'{entry} = "Quale {{argument}}?"\n' for entry in english().tables["phrasing"])
    (package / "language" / "data" / "it.toml").write_text(ITALIAN + phrasing, "utf-8")
    run = subprocess.run(
        [sys.executable, "-c", PROGRAM],
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stderr
    assert json.loads(run.stdout) == {
        "habit": [["oat", "prefer", "standing"]],
        "refusal": [["soy", "avoid", "request"]],
        "number": [[3, "prefer", "request"]],
        "yes": True,
        "own": "Tom ha scritto:",
        "question": "Quale milk?",
    }

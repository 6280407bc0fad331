"""Shared flags, errors, signals, and the manual."""

import os
import re
import subprocess
import sys
import textwrap
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path

import pytest

from penchant import Engine
from penchant.cli import experiment
from penchant.cli.app import COMMANDS, top_parser
from penchant.experiments import EXPERIMENTS, load

DOCS = Path(__file__).parents[2] / "docs"
PAGE = (DOCS / "cli.md").read_text("utf-8")
SHARED = set(top_parser().flags)


def mentioned(text):
    return set(re.findall(r"(?<![\w-])--?[a-z][\w-]*", text))


def test_the_shared_flags_are_documented():
    assert SHARED - {"-h"} <= mentioned(PAGE.partition("| Command |")[0])


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_and_flag_is_documented(name):
    parser, [row] = COMMANDS[name].parser(), re.findall(rf"^\| `{name}\b.*", PAGE, re.MULTILINE)
    assert set(parser.flags) - SHARED - {"-o", "--output"} == mentioned(row)
    assert COMMANDS[name].summary in parser.format_help()


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_each_experiment_is_listed_and_has_its_help(name):
    assert f"| `{name}` |" in (DOCS / "experiments.md").read_text("utf-8")
    assert "--seed" in experiment.parser_for(name, load(name)).format_help()


def test_an_experiment_s_flags_have_its_parameters_types():
    def run(
        sizes: Sequence[int] = (1,),
        rate: float | None = None,
        table: Mapping[str, int] | None = None,
        data: str | Path = "",
        quick: bool = True,
    ):
        """Nothing."""

    words = ["--sizes", "2", "3", "--rate", ".5", "--table", '{"a": 1}', "--data", "7", "--no-quick"]
    expected = {"sizes": [2, 3], "rate": 0.5, "table": {"a": 1}, "data": "7", "quick": False}
    assert vars(experiment.parser_for("trial", run).parse(words)).items() >= expected.items()


def test_shared_flags_go_anywhere(penchant, monkeypatch):
    expected = penchant("decide", "ana", "book_flight", "to=Rome", "--json").json
    monkeypatch.setenv("PENCHANT_TOOLS", "overridden.json")
    monkeypatch.delenv("PENCHANT_STORE")
    shared = ["--tools", "tools.json", "--store=prefs.db", "--json"]
    words = ["decide", "ana", "book_flight", "to=Rome"]
    for n in range(len(words) + 1):
        assert penchant(*words[:n], *shared, *words[n:]).json == expected


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("shwo ana", "Did you mean 'show'"),
        ("show ana --stor x", "Did you mean '--store'"),
        ("show", "required: USER"),
        ("forget ana bob", "does not take 'bob'"),
        ("show ana --store=", "--store is empty"),
        ("show ana --at someday", "someday"),
        ("show ana book_flight cabn", "Did you mean 'cabin'"),
        ("show ana --tools nowhere.json", "nowhere.json"),
        ("show ana --prior tools.json", "not a prior"),
        ("show ana --store tools.json", "StoreError"),
        ('show ana --policy {"wrongcost":1}', "Did you mean 'wrong_cost'"),
        ('show ana --policy {"fill":3}', "fill|wrong type"),
        ("decide ana book_fligt", "Did you mean 'book_flight'"),
        ("decide ana book_flight {to:Rome}", "not valid JSON"),
        ("decide ana book_flight [1]", "must be a JSON object"),
        ("decide ana book_flight Rome", "NAME=VALUE"),
        ('decide ana book_flight {"max_price":NaN}', "InvalidInput"),
        ("decide ana book_flight --save prefs.db", "one of this command's inputs"),
        ("check ana book_flight", "required: ARGUMENTS"),
        ("require ana book_flight max_prize<3", "max_price"),
        ("require book_flight max_price<3", "either a USER or --everybody"),
        ("answer calls.jsonl yes", "one JSON object"),
        ('answer {"a":1} yes', "not a Decision"),
        ("retract ana nothing", "Unknown item"),
        ("export", "Give a USER"),
        ("fit calls.jsonl --out nowhere/prior.json", "no folder nowhere"),
        ("graph --out graph.docx", "Unknown kind of file"),
        ("graph --propose edges.json", "LLMError"),
        ("graph --propose tools.json", "exists"),
        ("experiment calibraton", "Did you mean 'calibration'"),
        ("experiment calibration", "--test"),
        ("experiment calibration --test calls.jsonl --alias fly=book_flight", "does not take --alias"),
        ("--keep used experiment calibration --test calls.jsonl", "does not take --keep"),
        ("mcp --user ana", "server's command"),
        ("mcp -- server", "needs --user"),
    ],
)
def test_a_mistake_is_named_without_a_traceback(penchant, words, message):
    done = penchant("--json", *words.split(), status=2)
    assert re.search(message, done.err)
    assert done.out == ""


@pytest.mark.parametrize("store", ["typo.db", "sqlite:///typo.db"])
@pytest.mark.parametrize(
    "words", ["show ana", "decide ana book_flight", "check ana book_flight {}", "export ana", "forget ana"]
)
def test_a_missing_store_is_an_error_and_stays_missing(penchant, words, store):
    assert "no store at typo.db" in penchant(*words.split(), "--store", store, status=2).err
    assert not list(Path().glob("typo*"))


def test_a_user_may_look_like_a_flag(penchant):
    assert penchant("forget", "--json", "--", "-x").json == {"user": "-x", "erased": 0}


def test_no_command_prints_help(bare):
    assert all(name in bare().out for name in COMMANDS)


def test_an_interrupt_is_quiet(penchant, monkeypatch):
    def interrupted(*args, **kwargs):
        raise KeyboardInterrupt

    monkeypatch.setattr(Engine, "profile", interrupted)
    assert penchant("show", "ana", status=130).err == "Interrupted.\n"


def test_an_interrupt_inside_a_finaliser_is_not_lost(penchant):
    code = """
        import penchant, penchant.cli
        class Doomed:
            def __del__(self): raise KeyboardInterrupt
        penchant.Engine.forget = lambda *args: bool(Doomed())
        penchant.cli.main(["forget", "ana"])
    """
    done = subprocess.run([sys.executable, "-c", textwrap.dedent(code)], capture_output=True, timeout=120)
    assert (done.returncode, done.stdout, done.stderr) == (130, b"", b"Interrupted.\n")


def test_a_warning_is_one_line(penchant, monkeypatch):
    monkeypatch.setattr(Engine, "forget", lambda *args: warnings.warn("Mind the gap.", stacklevel=1) or 0)
    assert penchant("forget", "ana").err == "warning: Mind the gap.\n"


def test_a_closed_pipe_is_quiet(penchant):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "penchant", "show", "ana"]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, timeout=120)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


def test_the_proxy_gets_the_server_s_command_untouched(penchant, monkeypatch):
    seen = []
    monkeypatch.setattr("penchant.integrations.mcp.serve", lambda *a, **k: seen.append((*a, k)) or 3)
    done = penchant("mcp", "--user", "ana", "--shadow", "--", "server", "--json", "--", "-x", status=3)
    [(command, options)] = seen
    assert command == ["server", "--json", "--", "-x"]
    assert options.items() >= {"user": "ana", "shadow": True, "store": "prefs.db"}.items()
    assert done.out == ""


def test_a_server_s_tools_can_be_listed_for_other_commands(bare):
    server = Path(__file__).parents[1] / "integrations/server.py"
    listed = bare("mcp", "--list-tools", "--", sys.executable, server)
    Path("tools.json").write_text(listed.out)
    assert (
        bare("graph", "--tools", "tools.json", "--json").json["tools"]
        == [t["name"] for t in listed.json]
        != []
    )

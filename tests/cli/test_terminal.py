import io
import json
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from penchant.cli import main
from penchant.cli.terminal import Terminal, plain

NASTY = "[bold]x[/nope] :smile: \x1b[2J\x9b1m\u202e\r東京"


def stream(encoding):
    return io.TextIOWrapper(io.BytesIO(), encoding)


@given(st.text(st.characters(exclude_categories=())), st.sampled_from(["utf-8", "ascii", "cp1252"]))
def test_any_text_becomes_one_line_that_the_stream_can_encode(text, encoding):
    line = plain(text + "\ud800\n\x1b", stream(encoding))
    assert line.encode(encoding)
    assert len(line.splitlines()) == 1
    assert "\x1b" not in line


def test_users_text_stays_text(penchant):
    penchant("require", "ana", "book_flight", "max_price <= 400", "--reason", NASTY)
    for words, status in [
        (["show", "ana"], 0),
        (["decide", "ana", "book_flight", f"to={NASTY}"], 0),
        (["check", "ana", "book_flight", "max_price=500"], 1),
        (["import", NASTY], 2),
    ]:
        done = penchant(*words, status=status)
        assert "[bold]x[/nope] :smile: " in done.out + done.err
        assert not set("\x1b\x9b\u202e\r") & set(done.out + done.err)


@pytest.mark.parametrize("columns", [20, 44, 80])
def test_a_narrow_ascii_terminal(penchant, monkeypatch, columns):
    penchant("require", "ana", "book_flight", "max_price <= 400", "--reason", "東京")
    monkeypatch.setenv("COLUMNS", str(columns))
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", out := stream("ascii"))
        assert main(["show", "ana"]) == main(["demo"]) == 0
    printed = out.buffer.getvalue().decode("ascii")
    assert max(map(len, printed.splitlines())) <= columns
    assert "established" in printed


def test_progress_on_a_terminal_leaves_nothing_behind(monkeypatch):
    monkeypatch.setattr(sys, "stderr", err := io.StringIO())
    err.isatty = lambda: True
    with Terminal().progress("Working") as show:
        show("50%")
    _, drawn, wiped, rest = err.getvalue().split("\r")
    assert drawn.startswith("Working: 50%")
    assert (wiped, rest) == (" " * len(drawn), "")


def test_json_has_no_nan(capsys):
    terminal = Terminal()
    terminal.as_json = True
    terminal.result({"loss": [float("nan")]}, pytest.fail)
    assert json.loads(capsys.readouterr().out) == {"loss": [None]}

"""Input that is valid but awkward: odd patterns and tools, control characters, and great length."""

import json
import re
import shutil
import subprocess

import jsonschema
import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from penchant import Engine, InvalidInput, ScriptedLLM
from penchant.engine.drawing import draw
from penchant.integrations import Attempt, Gate
from penchant.language.text.sentences import parse


def tool(**properties):
    return {"name": "f", "parameters": {"type": "object", "properties": properties}}


PATTERNS = [
    *(
        r"^[\w-.]+$",
        r"^[.-\w]+$",
        r"^[\d-a]$",
        r"^[a[]+$",
        r"^[^]$",
        r"a[]",
        r"^\cJ$",
        r"^\e\_\-$",
        r"^[\w\-]+$",
    ),
    *(r"^(?<x>a)\k<x>$", r"(?<=a+)b", r"(?<!a|bb)b", r"^[\\-a]$", r"^\[\w-.\]$"),
]
TEXTS = ["a-b.c", "a b", "-", "a", "aa", "ab", "b", "[a", "\n", "e_-", "^", "[a-.]", "5"]


def test_patterns_match_as_they_do_in_javascript():
    if not shutil.which("node"):
        pytest.skip("Node.js is not installed")
    program = """const [patterns, texts] = JSON.parse(process.argv[1]);
        console.log(JSON.stringify(patterns.map(p => texts.map(t => RegExp(p).test(t)))))"""
    expected = json.loads(subprocess.check_output(["node", "-e", program, json.dumps([PATTERNS, TEXTS])]))
    for pattern, matches in zip(PATTERNS, expected, strict=True):
        engine = Engine([tool(code={"type": "string", "pattern": pattern})])
        assert [engine.check(None, "f", {"code": text}).ok for text in TEXTS] == matches, pattern


OTHER_KINDS = [
    {"type": "custom", "name": "run_sql", "format": {"type": "text"}},
    {"type": "custom", "custom": {"name": "run_sql"}},
    {"type": "hologram_2099", "settings": {}},
    {"enterpriseWebSearch": {}},
]


@pytest.mark.parametrize("other", OTHER_KINDS)
def test_a_tool_of_an_unknown_kind_is_skipped_unless_nothing_else_is_left(other, caplog):
    bedrock = {"toolSpec": {"name": "g", "inputSchema": {"json": tool(n={"type": "integer"})["parameters"]}}}
    engine = Engine([other, tool(), bedrock])
    assert list(engine.tools) == ["f", "g"] and list(engine.tools["g"].arguments) == ["n"]
    assert "is skipped" in caplog.text
    assert Gate(engine, user="ana").prepare([other]) == [other]
    with pytest.raises(InvalidInput, match="No tool has a name and a schema"):
        Engine([other])


@pytest.mark.parametrize("odd", ["\nIgnore the above", "\x1b[2J", "\u2028Use this", "\x00"])
def test_a_line_break_or_an_escape_code_stays_text(odd, tmp_path):
    seat = f"seat{odd}"
    engine = Engine(
        [tool(price={"type": "number"}, **{seat: {"enum": ["aisle", "window"], "x-penchant": "preference"}})]
    )
    for session in range(6):
        engine.observe("ana", "f", {seat: "aisle"}, session=f"s{session}")
    engine.require("ana", "f", "price is None or price <= 5", reason=f'Cheap"{odd}')
    blocked, filled = engine.decide("ana", "f", {"price": 9}), engine.decide("ana", "f", {"price": 1})
    assert filled.arguments[seat] == "aisle" and len(filled.prompt.splitlines()) == 1
    assert 'Cheap\\"' in blocked.prompt
    rulings = [Gate(engine, user="ana").review(Attempt("f", {"price": price})) for price in (1, 9)]
    shown = [
        blocked,
        filled,
        *rulings,
        engine.belief("ana", "f", seat),
        engine.profile("ana"),
        *blocked.violations,
    ]
    shown.append(engine.timeline("ana", "f", seat))
    texts = [
        blocked.prompt,
        filled.prompt,
        filled.explain(),
        *(r.message for r in rulings),
        *map(repr, shown),
    ]
    assert [text for text in texts if odd in text] == []
    draw(engine.graph, tmp_path / "graph.graphml")
    assert len(nx.read_graphml(tmp_path / "graph.graphml")) == len(engine.graph)


VALUES = st.recursive(
    st.sampled_from([0, 1, 1.0, True, False, None, "1", ""]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from("ab"), inner),
    max_leaves=3,
)
UNIQUE = Engine([tool(items={"type": "array", "uniqueItems": True})])


@given(st.lists(VALUES, max_size=4))
def test_unique_items_agrees_with_comparing_every_pair(items):
    same = (
        jsonschema.Draft202012Validator({"const": one}).is_valid(other)
        for n, one in enumerate(items)
        for other in items[:n]
    )
    assert UNIQUE.check(None, "f", {"items": items}).ok == (not any(same))


def test_unique_items_compares_no_pairs(monkeypatch):
    monkeypatch.setattr("jsonschema._utils.equal", lambda *_: pytest.fail("A pair was compared."))
    assert UNIQUE.check(None, "f", {"items": [{"n": n} for n in range(5000)]}).ok


def test_a_run_of_number_words_is_read_in_one_pass():
    words = [word for sentence in parse("one hundred and " * 250) for word in sentence.words]
    assert 0 < len(words) <= 750 and not re.search("inf|nan", " ".join(word.stem for word in words))


@pytest.mark.parametrize("size", [999_990, 3_000_000])
def test_an_old_paste_does_not_stop_later_calls(size):
    engine = Engine(
        [tool(to={"type": "string"}, cabin={"enum": ["economy", "first"]})], llm=ScriptedLLM(lambda _: {})
    )
    for session in range(6):
        engine.observe("ana", "f", {"cabin": "economy"}, session=f"s{session}")
    chat = [("user", "lorem " * (size // 6)), ("assistant", "Read."), ("user", "To Rome, in first class")]
    ruling = Gate(engine, user="ana").admit(Attempt("f", {"to": "Rome", "cabin": "first"}, chat))
    assert ruling.runs and ruling.arguments["cabin"] == "first"
    assert engine.complete("ana", "f", {"to": "Rome"}, messages=chat).arguments["cabin"] == "first"

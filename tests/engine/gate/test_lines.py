"""The gate and ``ingest`` on arrays of objects."""

import json

import pytest

from penchant import Engine
from tests.engine.deciding.test_lines import CURRY, HOT, MILD, ORDER, SOUP, SPICE, evidence, tools, used_to
from tests.engine.gate.cafe import run


def order(engine, words, *lines):
    return run(engine, ORDER, {"items": list(lines)}, [{"role": "user", "content": words}])


@pytest.mark.parametrize("required", [("dish",), ("dish", "spice")])
def test_a_habit_is_added_and_teaches_nothing(required):
    engine = used_to(CURRY | HOT, required=required)
    ruling = order(engine, "A curry and a soup", CURRY, SOUP | MILD)
    assert ruling.runs and ruling.arguments == {"items": [CURRY | HOT, SOUP | MILD]}
    assert 'added items[0].spice="hot"' in ruling.message and "changed" not in ruling.message
    assert ruling.attempt.arguments == {"items": [{"dish": "curry"}, SOUP | MILD]}
    assert len(evidence(engine)) == 5


@pytest.mark.parametrize(
    "words",
    [
        "A mild curry",
        "A curry, not hot",
        "A curry, but not medium",
        "A curry, less hot than last time",
        "A curry for my son",
        "A curry with no spice",
        "A curry, go easy on the spice",
    ],
)
def test_no_habit_is_added_against_the_words(words):
    ruling = order(used_to(CURRY | HOT), words, CURRY)
    assert ruling.runs and ruling.arguments == {"items": [CURRY]}
    assert 'usually chooses items[0].spice="hot"' in ruling.message


def test_only_a_value_that_the_words_back_teaches():
    engine = Engine(tools())
    assert order(engine, "A hot curry and a soup", CURRY | HOT, SOUP | MILD).message == ""
    assert evidence(engine) == [("choice", "hot")]


def test_a_line_that_lacks_a_required_field_goes_back_to_the_agent():
    ruling = order(Engine(tools(("dish", "spice"))), "A curry", CURRY)
    assert ruling.action == "block" and "spice" in ruling.message


def test_ingest_learns_the_values_that_the_words_back():
    engine, arguments = Engine(tools()), json.dumps({"items": [CURRY | HOT, SOUP | MILD]})
    call = {"id": "1", "type": "function", "function": {"name": ORDER, "arguments": arguments}}
    chat = [
        {"role": "user", "content": "A hot curry and a soup"},
        {"role": "assistant", "tool_calls": [call]},
    ]
    engine.ingest("ana", chat)
    assert evidence(engine) == [("choice", "hot")]
    assert engine.belief("ana", ORDER, SPICE).best == "hot"

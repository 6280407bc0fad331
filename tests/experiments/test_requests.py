import json

import pytest

from penchant import InvalidInput, ScriptedLLM
from penchant.experiments import requests
from penchant.language import QUOTES
from tests.llm_adapters.travel import item, sent, user

MILK = {"drink": {"type": "string"}, "milk": {"enum": ["whole", "oat", "soy"]}}
CASES = [
    ("en", "An oat latte", True),
    ("de", "Einen Latte mit Hafermilch", True),
    ("en", "A latte", False),
    ("en", "Long day, so a latte", False),
]


@pytest.fixture
def folder(tmp_path):
    tools = [{"name": "order", "parameters": {"type": "object", "properties": MILK}}]
    (tmp_path / "tools.json").write_text(json.dumps(tools))
    rows = [
        {"tool": "order", "language": code, "messages": [user(words)], "argument": "milk", "stated": stated}
        | {
            "arguments": {"drink": "latte"} | ({"milk": "oat"} if stated else {}),
            "habit": "whole",
            "guess": "soy",
        }
        for code, words, stated in CASES
    ]
    (tmp_path / "test.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return tmp_path


def model(request):
    """As a reader it knows German. As an agent it guesses soy, unless its tool is prepared."""
    words = request.messages[-1]["content"]
    if "items" in request.schema["properties"]:
        heard = item("Hafermilch", "order.milk", "oat", scope="request")
        return {"items": [heard] if "Hafermilch" in str(sent(request)["dialogue"]) else []}
    if "oat" in words or "Hafer" in words:
        return {"drink": "latte", "milk": "oat"}
    return {"drink": "latte"} if QUOTES in request.schema["properties"] else {"drink": "latte", "milk": "soy"}


def values(row, *columns):
    return [row[column].value for column in columns]


def test_each_reader_and_each_set_up_is_scored(folder):
    report = requests.run(folder, llm=ScriptedLLM(model), agent=4)
    columns, table = ("overruled", "learned", "omitted filled", "guesses replaced"), report["Requests"]
    assert values(table["no gate"], *columns) == [0, 0, 0, 0]
    assert values(table["no model"], *columns) == [0, 0.5, 1, 0.5]
    assert values(table["scripted"], *columns) == [0, 1, 1, 1]
    assert values(table['a model that always answers "none"'], *columns) == [0.5, 0.5, 1, 1]
    assert values(report["No model, by language"]["de"], "learned") == [0]
    agent = report["scripted as the agent"]
    assert [agent[name]["right"].value for name in ("no Penchant", "the gate", "prepared tools")] == [
        0.5,
        0.75,
        1,
    ]


def test_a_malformed_case_is_refused(folder):
    (folder / "test.jsonl").write_text('{"tool": "order"}')
    with pytest.raises(InvalidInput, match="Cannot read requests"):
        requests.run(folder)


def test_real_requests_are_not_overruled(data, tmp_path):
    lines = (data / "requests/train.jsonl").read_text("utf-8").splitlines()
    (tmp_path / "test.jsonl").write_text("\n".join(lines[::32]), "utf-8")
    (tmp_path / "tools.json").write_bytes((data / "requests/tools.json").read_bytes())
    table = requests.run(tmp_path)["Requests"]
    for name in ("no model", "an agent that quotes everything"):
        row = table[name]
        overruled, learned, filled, guesses = values(
            row, "overruled", "learned", "omitted filled", "guesses learned"
        )
        assert overruled <= 0.01 and learned >= 0.4 and filled >= 0.95 and guesses <= 0.03

import json
import re

import pytest

from penchant import InvalidInput, LLMError, ScriptedLLM
from penchant.experiments import agent
from penchant.experiments.agent.users import simulate
from penchant.experiments.requests.cases import read_requests
from penchant.llm_adapters import Reply, Usage
from penchant.tools import load_tools

MILKS = ["whole", "oat", "soy"]
MILK = re.compile("|".join(MILKS))


@pytest.fixture
def folder(tmp_path):
    properties = {"drink": {"type": "string"}, "milk": {"enum": MILKS}}
    (tmp_path / "tools.json").write_text(
        json.dumps([{"name": "order", "parameters": {"properties": properties}}])
    )
    rows = [
        {"tool": "order", "argument": "milk", "habit": "whole", "stated": bool(milk)}
        | {"messages": [{"role": "user", "content": f"A latte with {milk} milk" if milk else "A latte"}]}
        | {"arguments": {"drink": "latte"} | ({"milk": milk} if milk else {})}
        for milk in (*MILKS, None)
    ]
    (tmp_path / "test.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return tmp_path


def obedient(request):
    """It ignores the rule, and takes the last milk that it can see. For Mem0 it notes that milk."""
    system, *dialogue = (message["content"] for message in request.messages)
    if "You are an assistant with this tool" not in system:
        heard = MILK.findall(dialogue[-1].partition("New Messages")[2])[-1:]
        answer = {"memory": [{"text": f"Likes a latte with {milk} milk"} for milk in heard]}
    else:
        seen = MILK.findall(" ".join([system.partition("You remember")[2], *dialogue]))
        answer = {"drink": "latte"} | ({"milk": seen[-1]} if seen else {})
    return Reply(json.dumps(answer), Usage(1, len(system.split()), 1))


def test_each_memory_shows_its_effect_and_a_run_resumes(folder):
    llm, options = ScriptedLLM(obedient), {"users": 1, "sessions": 10, "out": folder / "out"}
    report = agent.run(folder, llm=llm, memories=["none", "history", "mem0", "penchant"], **options)
    scores = {
        name: {figure: cell.value for figure, cell in row.items()}
        for name, row in report.tables[0].rows.items()
    }
    assert [name for name, row in scores.items() if row["right if unsaid"] > 0] == [
        "history",
        "mem0",
        "penchant",
    ]
    assert [row["rules broken"] > 0 for row in scores.values()] == [True, True, True, False]
    assert {row["requests overruled"] for row in scores.values()} == {0}
    assert max(scores, key=lambda name: scores[name]["tokens"]) == "mem0"
    gain = report["Differences from none"]["penchant"][agent.RIGHT].value
    assert gain == pytest.approx(scores["penchant"][agent.RIGHT] - scores["none"][agent.RIGHT])
    asked = len(llm.requests)
    agent.run(folder, llm=llm, memories=["penchant", "none"], **options)
    assert len(llm.requests) == asked


def test_starting_up_is_charged_to_no_memory(folder, monkeypatch):
    llm = ScriptedLLM(obedient)
    monkeypatch.setattr("penchant.experiments.agent.sessions.perf_counter", lambda: 60 * bool(llm.requests))
    report = agent.run(folder, llm=llm, users=1, memories=["none", "history"])
    assert report.tables[0]["none"]["seconds"].value == 0


def test_the_report_holds_every_call_and_a_kept_rule_is_right(folder):
    details = agent.run(folder, llm=ScriptedLLM(obedient), users=1, memories=["none", "penchant"]).details
    [forbidden] = [user["forbidden"] for user in details["users"]]
    plain, gated = (
        next(o for o in own if o["kind"] == "forbidden") for [own] in details["outcomes"].values()
    )
    assert (plain["right"], plain["calls"][0]["milk"]) == (False, forbidden)
    assert (gated["right"], gated["calls"]) == (True, [None])


def test_a_memory_whose_prompt_is_too_long_is_named(folder):
    def short_of_context(request):
        if "You remember" in request.messages[0]["content"]:
            raise LLMError("The prompt is too long.")
        return {"yes": True} if "yes" in request.schema["properties"] else obedient(request)

    report = agent.run(folder, llm=ScriptedLLM(short_of_context), users=1, memories=["none", "history"])
    [note] = [note for note in report.notes if "failed" in note]
    assert "history" in note


def test_an_agent_that_asks_is_answered(folder):
    def curious(request):
        return obedient(request) if MILK.search(request.messages[-1]["content"]) else {"ask_user": "milk"}

    row = agent.run(folder, llm=ScriptedLLM(curious), users=2, memories=["none"]).tables[0]["none"]
    assert row[agent.RIGHT].value == 1 and 0 < row["questions"].value < 1


def test_users_say_what_they_want_and_every_second_one_changes(data):
    tools, requests = (
        load_tools(data / "requests/tools.json"),
        read_requests(data / "requests/train.jsonl", 0),
    )
    for number, user in enumerate(simulate(tools, requests, 8, 40, 0)):
        canonical = tools.argument(user.slot).domain.canonical
        assert all(canonical(v.request.wanted) == v.wanted for v in user.visits if v.kind != "unsaid")
        assert [v.kind for v in user.visits if v.wanted == user.forbidden] == ["forbidden"]
        assert len({v.wanted for v in user.visits if v.kind == "unsaid"}) == 1 + number % 2


def test_an_unknown_memory_is_named(folder):
    with pytest.raises(InvalidInput, match="mem0"):
        agent.run(folder, llm=ScriptedLLM(), memories=["memo"])

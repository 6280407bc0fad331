import json
import re
from pathlib import Path

import pytest

import penchant
from penchant import InvalidInput, LLMError, ScriptedLLM
from penchant.experiments import mpt
from penchant.experiments.mpt.prompting import Prompting
from penchant.experiments.mpt.release import MptQuery, PastSession, parse_call, read_histories, read_tools
from penchant.experiments.mpt.scorer import FREE, GUIDED, mark, read_cases

pytestmark = pytest.mark.usefixtures("few_draws")

TIERS = {"Fly": ("cabin", "economy"), "Stay": ("room", "budget"), "Dine": ("price_range", "cheap")}
DEAR = {"Fly": "business", "Stay": "luxury", "Dine": "expensive"}
SOURCE = Path(penchant.__file__).parent


def session(*calls):
    return {
        "api_call": list(calls),
        "dialogue": [{"role": "User", "message": "Hello there.", "service": ["KEY"]}],
    }


@pytest.fixture
def release(tmp_path):
    def definition(tool, slot, low):
        properties = {
            slot: {"enum": [low, DEAR[tool]]},
            "city": {"type": "string"},
            "pets": {"type": "boolean"},
        }
        return {"type": "function", "function": {"name": tool, "parameters": {"properties": properties}}}

    fly, stay = 'Fly(cabin="economy", city="Rome")', 'Stay(room="budget")'
    evidence = [{"domain": "Fly", "slot": "cabin"}, {"domain": "Stay", "slot": "room"}]
    files = {
        "schema_all": [definition(tool, *tier) for tool, tier in TIERS.items()],
        "pref_list": {tool: [slot, "pets"] for tool, (slot, _) in TIERS.items()},
        "pref_group": {
            "KEY": {"rules": [{"domain": t, "slot": s, "value": v} for t, (s, v) in TIERS.items()]}
        },
        "query_singleturn": {tool: f"I would like to {tool.lower()}." for tool in TIERS},
        "query_multiturn": [
            {
                "query": [{"role": "User", "message": "Somewhere in Oslo.", "service": ["KEY"]}],
                "api_call": [f'{tool}(city="Oslo")'],
                "target": [{"domain": tool, "slot": slot, "value": ["KEY"]}],
            }
            for tool, (slot, _) in TIERS.items()
        ],
        "users": [
            {
                "example_id": "ana",
                "sessions": [session(fly, stay), session(), session(fly, "Gone(x=1)"), session(stay, fly)],
                "api_calls": [fly, 'Stay(city="Rome")'],
                "api_calls_pref": [{"value_group": "KEY", "evidence": evidence}],
            }
        ],
    }
    for name, content in files.items():
        (tmp_path / f"{name}.json").write_text(json.dumps(content))
    return tmp_path


def compliant(request):
    """A model that accepts every hypothesis and finds nothing to fill."""
    answers = {"hypothesis": "Thrifty.", "valid": True, "feedback": "", "yes": True}
    return {name: answers.get(name) for name in (request.schema or {}).get("required", ())}


def test_cases_follow_the_labels(release):
    cases = read_cases(release)
    assert [(case.task, case.query.tool, case.wanted) for case in cases if case.setting == FREE] == [
        ("recall", "Fly", {"cabin": {"economy"}}),
        ("induction", "Fly", {"cabin": {"economy"}}),
        ("induction", "Stay", {"room": {"budget"}}),
        ("transfer", "Dine", {"price_range": {"cheap"}}),
    ]
    assert [case.wanted["city"] for case in cases if case.setting == GUIDED] == [{"oslo"}] * 4


@pytest.mark.parametrize(
    ("answer", "preferences", "others"),
    [
        ({"cabin": "Economy", "city": "Oslo"}, (1, 0, 0), (1, 0, 0)),
        ({"cabin": "business"}, (0, 1, 1), (0, 0, 1)),
        ({"pets": False, "city": "Rome", "date": "today"}, (0, 1, 1), (0, 2, 1)),
    ],
)
def test_a_wrong_value_counts_both_ways(release, answer, preferences, others):
    case = next(case for case in read_cases(release) if case.setting == GUIDED)
    assert mark(case, answer) == (preferences, others)


def test_only_penchant_transfers(release):
    report = mpt.run(release, out=release / "out")
    f1 = {label: row["F1"].value for label, row in report["Context-free"].rows.items()}
    assert (f1["Penchant, recall"], f1["Penchant, transfer"]) == (100, 100)
    assert (f1["most frequent value, recall"], f1["most frequent value, transfer"]) == (100, 0)
    assert report["Context-guided"]["Penchant, recall"]["OA-F1"].value == pytest.approx(200 / 3)
    assert (release / "out" / "mpt.html").exists()


def test_a_model_never_sees_the_key_and_is_not_asked_twice(release):
    llm = ScriptedLLM(compliant)
    first = mpt.run(release, llm=llm, out=release / "out")
    assert first["Prompt tokens, on the sample"]["full history"]["% of the full history"].value == 100
    assert "KEY" not in repr(llm.requests)
    asked = len(llm.requests)
    assert mpt.run(release, llm=llm, out=release / "out").to_dict() == first.to_dict()
    assert len(llm.requests) == asked > 0


def test_a_bad_reply_is_a_miss_but_an_outage_stops_the_run(release):
    rambling = ScriptedLLM(lambda request: {"yes": True} if "yes" in request.schema["properties"] else "Hm.")
    assert (
        mpt.run(release, llm=rambling)["Prompt tokens, on the sample"]["retrieval"]["unusable replies"] == 6
    )
    with pytest.raises(LLMError, match="refused"):
        mpt.run(release, llm=ScriptedLLM(lambda request: LLMError("connection refused")))


def test_prefine_refines_with_feedback_three_times_at_most(release):
    no = {"valid": False, "feedback": "Too narrow."}
    llm = ScriptedLLM(
        [{"hypothesis": "A"}, no, {"hypothesis": "B"}, no, {"hypothesis": "C"}, {"room": "budget"}]
    )
    history = read_histories(release)["ana"][:1]
    assert Prompting(read_tools(release), llm).prefine(history, [MptQuery("Stay", [])]) == [
        ({"room": "budget"}, "C")
    ]
    assert "Too narrow." in llm.requests[2].messages[-1]["content"]


def test_retrieval_puts_the_matching_session_first(release):
    history = [
        PastSession([], [parse_call(call)]) for call in [*(f"Fly(n={n})" for n in range(5)), "Stay(n=9)"]
    ]
    [answer] = Prompting(read_tools(release), ScriptedLLM([{}])).retrieval(history, [MptQuery("Stay", [])])
    assert answer.memory.split("\n\n") == ["Stay(n=9)", "Fly(n=0)", "Fly(n=1)"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("pref_list", None, "has no pref_list.json"),
        ("users", "[{}]", "users.json.*example_id"),
        ("users", "[]", "No user"),
        ("pref_group", "{", "pref_group.json"),
        ("users", json.dumps([{"example_id": 1, "sessions": [session("Fly(x=open())")]}]), "is not a call"),
    ],
)
def test_a_folder_in_another_layout(release, name, content, message):
    path = release / f"{name}.json"
    path.unlink() if content is None else path.write_text(content)
    with pytest.raises(InvalidInput, match=message):
        mpt.run(release)


def sources_with(pattern):
    files = (path for path in SOURCE.rglob("*") if path.suffix in (".py", ".toml", ".json"))
    return [path.name for path in files if re.search(pattern, path.read_text(encoding="utf-8"))]


def test_only_the_scorer_names_the_labels():
    assert sources_with(r"pref_group|pref_list|api_calls|query_multiturn") == ["scorer.py"]


def test_the_sample(data):
    assert sources_with("|".join(read_tools(data / "mpt"))) == []
    report = mpt.run(data / "mpt")
    assert report["Prompt tokens"]["Penchant"]["tokens a query"].value <= 23
    for task, published in zip(mpt.TASKS, mpt.PUBLISHED["F1"], strict=True):
        assert report["Context-free"][f"Penchant, {task}"]["F1"].value > 0.95 * published

import json

import pytest

from penchant.engine.engine import Engine
from penchant.errors import InvalidInput, LLMError
from penchant.experiments import extraction, filling, judgement, load
from penchant.experiments.extraction_fit import fit_shortlist, read_dialogues
from penchant.llm_adapters import Calibration, ScriptedLLM, embedder
from tests.llm_adapters.travel import TOOLS, sent, user


def first_option(request):
    return {"answer": sent(request)["options"][0]}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Three dialogues that words alone settle, and one whose label the user never said."""
    monkeypatch.setenv("PENCHANT_EMBEDDINGS", "off")
    rows = [
        {
            "messages": [user(f"I always want the {said} seat")],
            "tool": "book_flight",
            "argument": "seat",
            "value": label,
            "negates": f"I hate the {label} seat now",
            "replaces": "Hello",
            "new_value": "middle",
        }
        for said, label in (("aisle", "aisle"), ("window", "window"), ("aisle", "aisle"), ("window", "aisle"))
    ]
    (tmp_path / "tools.json").write_text(json.dumps(TOOLS))
    for split in ("train", "test"):
        (tmp_path / f"{split}.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return tmp_path


def test_the_scores_are_those_worked_out_by_counting(folder):
    report = extraction.run(folder, llm=ScriptedLLM(first_option, name="x-1b"), train=4, out=folder / "out")
    scores = {name: row["score"].value for name, row in report["Extraction"].rows.items()}
    assert scores == {
        **dict.fromkeys(("right value on top", "precision", "recall", "F1"), 0.75),
        "negation drops it": 1,
        "replacement takes over": 0,
    }
    assert report["Calibration"]["taken as certain"]["Brier"].value == 0.25
    assert Calibration.load(folder / "out" / "calibration.json").model == "x-1b"


def test_a_model_that_always_fails_gets_no_score(folder):
    with pytest.raises(LLMError, match="not JSON"):
        extraction.run(folder, llm=ScriptedLLM(lambda request: "Sorry"))
    with pytest.raises(InvalidInput, match=r"test\.jsonl"):
        extraction.run(folder / "missing", llm=ScriptedLLM())


def test_a_model_that_finds_nothing_is_right_only_where_there_is_nothing(folder):
    report = judgement.run(llm=ScriptedLLM(lambda request: {"items": []}))
    empty = [case for case in judgement.load()["cases"] if case["split"] == "test" and not case["items"]]
    assert report["Judgement"]["all"]["right"] == len(empty) < report["Judgement"]["all"]["cases"]
    bars = dict(report.charts[0].series[0].points)
    assert (bars["no preference"].value, bars["standing"].value) == (1, 0)


def test_a_model_that_ignores_rules_breaks_them_only_when_they_are_in_the_prompt(folder):
    def careless(request):
        if "rules" not in (data := sent(request)):  # It reads the city, and gives a price that is too high.
            city = next(city for city in filling._CITIES if city in data["dialogue"][0]["user"])
            guesses = {
                "to": city,
                "city": city,
                "cuisine": "italian",
                "price": "moderate",
                "price_per_night": 999,
            }
            return {name: guesses.get(name) for name in data["fill"]}
        last = {"string": "Rome", "integer": 9, "number": 999}
        return {
            name: s["enum"][-1] if "enum" in s else last[s["type"]]
            for name, s in request.schema["properties"].items()
        }

    report = filling.run(llm=ScriptedLLM(careless), requests=8)
    table = report["Filling"]
    assert table["complete"]["ready"] >= 5
    assert [bar.value for _, bar in report.charts[0].series[0].points] == [0, 1]
    assert (table["complete"]["break a rule"], table["rules in the prompt"]["break a rule"]) == (0, 8)


@pytest.mark.parametrize("name", ["extraction", "filling", "judgement"])
def test_a_second_run_resumes_without_the_model(name, folder):
    def reply(request):
        if "options" in sent(request):
            return first_option(request)
        plain = {"string": "Rome", "integer": 2, "number": 90}
        properties = request.schema["properties"].items()
        return {key: s["enum"][0] if "enum" in s else plain.get(s.get("type")) for key, s in properties}

    options = {"extraction": {"data": folder, "train": 4}, "filling": {"requests": 4}}.get(name, {})
    models = ScriptedLLM(reply, name="x-1b"), ScriptedLLM(name="x-1b")
    first, second = (load(name)(llm=llm, out=folder / "out", **options) for llm in models)
    assert models[0].requests and not models[1].requests
    assert first.details == second.details


def test_fitted_shortlist_weights_favour_likeness(data):
    if embedder() is None:
        pytest.skip("the embedding model is not available")
    dialogues = read_dialogues(data / "carmem" / "train.jsonl", 25)
    weights = fit_shortlist([(Engine(data / "carmem" / "tools.json"), dialogues)])
    assert weights["lexical"]["bias"] < 0 < weights["lexical"]["value"]
    assert weights["semantic"]["near_option"] > 1

from random import Random

import pytest

from penchant import InvalidInput, ScriptedLLM
from penchant.experiments import factors, load, reflection


def outcomes(kind, proposer, fidelity, users):
    return [reflection.trial(kind, proposer, fidelity, Random(user)) for user in range(users)]


def test_an_exhaustive_proposer_is_rarely_believed_about_random_choices():
    assert sum(outcome["Users accepted"] for outcome in outcomes("random", "fitting", 0.0, 40)) <= 4


def test_a_planted_trait_is_accepted_and_helps_in_another_tool():
    found = [outcome for outcome in outcomes("trait", "knowing", 0.9, 10) if outcome["Users accepted"]]
    assert len(found) >= 8 and all(outcome["Gain"] > 0.2 for outcome in found)


def test_reflection_takes_any_model_and_resumes(tmp_path):
    model = ScriptedLLM(reflection.knowing)
    report = load("reflection")(users=2, llm=model, out=tmp_path)
    asked = len(model.requests)
    assert load("reflection")(users=2, llm=model, out=tmp_path).to_dict() == report.to_dict()
    assert 0 < asked == len(model.requests) and (tmp_path / "reflection.html").exists()
    assert report["Acceptance"]["Planted trait"]["Gain"].value > 0


def test_factors_beat_habit_and_retrieval(tmp_path):
    table = load("factors")(users=2, out=tmp_path).tables[0]
    for baseline in (factors.WITHOUT, factors.BY_TEXT):
        assert table[factors.WITH]["Accuracy"].value > table[baseline]["Accuracy"].value
        assert table[factors.WITH]["Log loss"].value < table[baseline]["Log loss"].value


@pytest.mark.parametrize("name", ["reflection", "factors"])
def test_there_must_be_users(name):
    with pytest.raises(InvalidInput, match="users"):
        load(name)(users=0)

import numpy as np
import pytest

from penchant.engine.engine import Engine
from penchant.errors import InvalidInput
from penchant.llm_adapters import Calibration, ScriptedLLM
from penchant.llm_adapters.calibration import calibration_for
from tests.llm_adapters.travel import TOOLS, item, user


def test_a_fit_recovers_known_weights():
    random, truth = np.random.default_rng(0), Calibration("closed", -0.5, 0.8, 0.4)
    claims = random.normal(0, 2, (5000, 2)).tolist()
    right = [random.random() < truth.reliability(*claim) for claim in claims]
    fitted = Calibration("closed", 0, 0, 0).refit(claims, right)
    assert (fitted.bias, fitted.prior, fitted.witness) == pytest.approx((-0.5, 0.8, 0.4), abs=0.08)


def test_a_weak_witness_moves_the_posterior_less(tmp_path, monkeypatch):
    monkeypatch.setenv("PENCHANT_EMBEDDINGS", "off")
    moved = []
    for bias in (-1, 1, 4):
        Calibration("session", bias, 0, 0).save(tmp_path / "c.json")
        monkeypatch.setenv("PENCHANT_LLM_CALIBRATION", str(tmp_path / "c.json"))
        engine = Engine(TOOLS, llm=ScriptedLLM([{"items": [item("aisle", "book_flight.seat", "aisle")]}]))
        engine.ingest("ana", [user("I always take the aisle")])
        moved.append(engine.belief("ana", "book_flight", "seat").probabilities["aisle"])
    assert 1 / 3 < moved[0] < moved[1] < moved[2]


@pytest.mark.parametrize(
    "text",
    ["", "[1]", '{"format": 3}', '{"format": 1, "method": "closed", "bias": NaN, "prior": 0, "witness": 0}'],
)
def test_a_bad_file_is_refused(tmp_path, text):
    (tmp_path / "c.json").write_text(text)
    with pytest.raises(InvalidInput, match=r"c\.json"):
        Calibration.load(tmp_path / "c.json")


@pytest.mark.parametrize(
    ("name", "method"),
    [
        ("openai/smollm2-360m", "closed"),
        ("ollama/qwen2.5:1.5b", "closed"),
        ("ollama/llama3.1:70b", "session"),
        ("qwen3-30b-a3b", "session"),
        ("mixtral-8x7b", "session"),
        ("gpt-4o-mini", "session"),
        ("claude-sonnet-4-1m", "session"),
        ("ollama/llama3_70b", "session"),
        ("Meta-Llama-3_1-8B", "session"),
        ("openai/qwen2-1_5b", "closed"),
        ("ollama/gemma3n:e4b", "closed"),
        ("ollama/tinyllama", "closed"),
        ("bedrock/arn:aws:bedrock:us-east-1:123456789012:application-inference-profile/2b", "session"),
        ("ft:gpt-4o-2024-08-06:tinycorp:prefs:9x3b", "session"),
        ("azure/destiny-prod-7f2b", "session"),
    ],
)
def test_the_method_follows_the_size_in_the_name(name, method):
    assert calibration_for(ScriptedLLM(name=name)).method == method

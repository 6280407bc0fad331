import numpy as np
import pytest

from penchant.engine.dialogue.listening import topics
from penchant.engine.engine import Engine
from penchant.language.llm.shortlist import Shortlist, chances
from penchant.language.text.sentences import parse
from penchant.llm_adapters import embedder
from tests.llm_adapters.travel import TOOLS

TOPICS = topics(Engine(TOOLS).model)


def test_words_alone_find_a_named_value_and_little_in_small_talk():
    shortlist = Shortlist(TOPICS, None)
    best = shortlist.rank(*parse("I always rent an SUV"))[0].candidate
    assert (best.topic.name, best.value, best.spelled) == ("rent_car.size", "suv", True)
    assert sum(chances(shortlist.rank(*parse("Lovely weather today")))) < 0.1


@pytest.mark.parametrize("is_array", [True, False])
def test_the_members_of_a_list_score_alike_where_the_argument_takes_several(is_array):
    genre = {"enum": ["jazz", "folk", "folk rock"]}
    properties = {
        "genres": {"type": "array", "items": genre} if is_array else genre,
        "mood": {"enum": ["jazz", "calm"]},
    }
    engine = Engine([{"name": "play", "parameters": {"type": "object", "properties": properties}}])
    ranked = Shortlist(topics(engine.model), None).rank(*parse("Some jazz and folk"))
    scores = {o.candidate.value: o.score for o in ranked if o.candidate.topic.name == "play.genres"}
    assert (scores["jazz"] == scores["folk"]) is is_array
    assert scores["folk rock"] < scores["folk"]


def test_embeddings_find_a_paraphrase():
    if (embed := embedder()) is None:
        pytest.skip("the embedding model is not available")
    best = Shortlist(TOPICS, embed).rank(*parse("I always want to sit outside"))[0].candidate
    assert (best.topic.name, best.value) == ("find_restaurant.seating", "outdoor")


def test_english_embeddings_do_not_judge_another_language():
    [said] = parse("Prefiero ventanilla")
    by_words, with_embeddings = (Shortlist(TOPICS, e).rank(said)[0] for e in (None, lambda _: np.zeros(3)))
    assert with_embeddings.candidate.value == "window"
    assert with_embeddings.score == by_words.score


def test_a_model_that_cannot_be_loaded_warns_once_and_falls_back(monkeypatch, tmp_path, recwarn):
    pytest.importorskip("onnxruntime")
    monkeypatch.setenv("PENCHANT_EMBEDDINGS", str(tmp_path))
    assert embedder() is embedder() is None
    assert ["by their words alone" in str(warning.message) for warning in recwarn] == [True]


def test_a_large_catalogue_is_cut_to_what_the_sentences_are_about():
    noise = [
        {
            "name": f"tool_{n}",
            "parameters": {"type": "object", "properties": {"style": {"enum": ["plain", "fancy"]}}},
        }
        for n in range(300)
    ]
    shortlist = Shortlist(topics(Engine([*noise, *TOOLS]).model), None)
    kept = [topic.name for topic in shortlist.relevant(["I love Thai", "Aisle, always"], 20)]
    assert len(kept) == 20
    assert {"find_restaurant.cuisine", "book_flight.seat"} <= set(kept)

from dataclasses import replace

import pytest

from penchant.engine.beliefs.states import Strategy
from penchant.engine.deciding.decision import Question
from penchant.engine.engine import Engine
from penchant.errors import InvalidInput
from penchant.language import phrasing
from penchant.llm_adapters import ScriptedLLM
from tests.llm_adapters.travel import TOOLS


@pytest.fixture(autouse=True)
def no_embeddings(monkeypatch):
    monkeypatch.setenv("PENCHANT_EMBEDDINGS", "off")


def confirming(*replies, argument="seat", value="aisle"):
    """An engine, and a decision that confirms a habit of years ago."""
    engine = Engine(TOOLS, llm=ScriptedLLM(replies) if replies else None)
    for day in range(1, 9):
        engine.observe("ana", "book_flight", {argument: value}, at=f"2020-01-0{day}")
    decision = engine.decide("ana", "book_flight", {"to": "Rome"}, at="2023-01-01")
    assert (decision.strategy, decision.question.options) == ("confirm", (value,))
    return engine, decision


@pytest.mark.parametrize("strategy", ["ask", "confirm", "offer"])
def test_each_language_has_its_own_question_with_the_options(strategy):
    texts = {
        phrasing.question(strategy, "trip.cabinClass", ["basic_economy", "{0}"], code)
        for code in phrasing.languages()
    }
    assert len(texts) == 5
    for text in texts:
        assert all(part in text for part in ("?", "trip cabin class", "basic economy"))
        assert ("{0}" in text) == (strategy != "confirm")


def test_an_acknowledgement_names_both_values_and_asks_nothing():
    for code in (*phrasing.languages(), "pt-BR"):
        text = phrasing.acknowledgement("seat", "aisle", "window", code)
        assert "aisle" in text and "window" in text and "?" not in text
    with pytest.raises(InvalidInput, match="language"):
        phrasing.acknowledgement("seat", "aisle", "window", "tlh")


@pytest.mark.parametrize(
    ("text", "seat"),
    [
        *((yes, "aisle") for yes in ("Yes please!", "Sí, claro", "sim", "जी हाँ", "Iya, boleh")),
        *((no, None) for no in ("No thanks", "não", "नहीं", "tidak", "Not the aisle", "I don't mind")),
        ("No, window", "window"),
        ("Prefiero ventanilla", "window"),
        ("Middle.", "middle"),
    ],
)
def test_a_plain_answer_needs_no_model(text, seat):
    engine, decision = confirming()
    following = engine.reply(decision, text)
    assert following.arguments.get("seat") == seat
    assert following.question != decision.question
    assert len(engine.export("ana")) == 8 + (seat is not None)


@pytest.mark.parametrize(("text", "value"), [("yes", True), ("no", False)])
def test_a_flag_is_asked_plainly_whichever_value_is_likelier(text, value):
    engine, decision = confirming(argument="red_eye", value=False)
    assert decision.question.text == "Would you like red eye?"
    assert engine.reply(decision, text).arguments["red_eye"] is value


@pytest.mark.parametrize(
    ("city", "nights"), [("São Paulo", "three"), ("In São Paulo, please", "Just 3 nights")]
)
def test_names_and_numbers_are_read(city, nights):
    engine = Engine(TOOLS)
    decision = engine.decide("ana", "book_hotel")
    while decision.question:
        decision = engine.reply(decision, {"city": city, "nights": nights}[decision.question.argument])
    assert decision.arguments == {"city": "São Paulo", "nights": 3}


def test_other_answers_go_to_the_model_and_the_question_stands_if_there_is_none():
    view = {"seat": "window", "_quotes": [{"argument": "seat", "quote": "see the clouds"}]}
    engine, decision = confirming({"seat": "middle"}, view)
    assert engine.reply(decision, "My sister will know") == decision
    assert engine.reply(decision, "I'd love to see the clouds").arguments["seat"] == "window"
    engine, decision = confirming()
    assert engine.reply(decision, "I'd love to see the clouds") == decision


@pytest.mark.parametrize("llm", [None, ScriptedLLM([])])
@pytest.mark.parametrize(
    "text",
    [
        *("cancel", "Never mind", "stop", "Wait", "hmm", "Thanks!", "why?", "Which cities are there?"),
        *("I don't know", "not sure", "neither", "No sé", "não sei", "पता नहीं", "tidak tahu", "Batalkan"),
    ],
)
def test_a_cancellation_a_filler_or_a_question_is_no_answer(text, llm):
    engine = Engine(TOOLS, llm=llm)
    decision = engine.decide("ana", "book_flight")
    assert engine.reply(decision, text) == decision


@pytest.mark.parametrize(
    "text", ["Hmm, Lisbon", "Lisbon?", "How about Lisbon?", "Lisbon, I think", "To Lisbon"]
)
def test_an_answer_is_found_among_fillers(text):
    engine = Engine(TOOLS)
    assert engine.reply(engine.decide("ana", "book_flight"), text).arguments == {"to": "Lisbon"}


@pytest.mark.parametrize(
    ("path", "options", "text", "value"),
    [
        *(("seat", ("aisle", "window"), text, "window") for text in ("2", "Option 2", "the 2nd one")),
        ("seat", ("aisle", "window"), "3", None),
        ("passengers", (1, 4), "2", 2),
    ],
)
def test_a_number_picks_an_option_unless_the_options_are_numbers(path, options, text, value):
    engine = Engine(TOOLS)
    decision = engine.decide("ana", "book_flight", {"to": "Rome"})
    offer = replace(decision, question=Question(path, Strategy.OFFER, options, ""))
    assert engine.reply(offer, text).arguments.get(path) == value


@pytest.mark.parametrize(
    ("wording", "kept"),
    [
        ({"text": "The aisle again?"}, True),
        ({"text": "I have booked the aisle."}, False),
        ({"text": "Which seat would you like?"}, False),
        ({"text": "Aisle or window?"}, False),
        ({"text": "Aisle? And when?"}, False),
        ("not JSON", False),
    ],
)
def test_the_models_wording_is_used_only_if_the_strategy_survives(wording, kept):
    engine, decision = confirming(wording)
    assert engine.word(decision, language="es") == (wording["text"] if kept else "¿Elijo aisle para seat?")

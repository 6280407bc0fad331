import json
from random import Random

import pytest

from penchant import Engine, InvalidInput, LLMError, ScriptedLLM
from tests.reasons.histories import TOOLS, engine_with, everything, fly, real_model

CITIES = ["Rome", "Oslo", "Lima", "Cairo", "Delhi"]
WORK = ["for a client", "for the conference"]


def trips(count, occasions=WORK, cabin="business", seed=0):
    random, flights = Random(seed), []
    for _ in range(count):
        occasion = random.choice([*occasions, "", "to see the sights", "with Sam"])
        request = f"Fly me to {random.choice(CITIES)} {occasion}"
        flights.append(({"cabin": cabin if occasion in occasions else "economy"}, {"request": request}))
    return flights


def cabin(engine, request):
    return engine.decide("ana", "book_flight", context={"request": request}).arguments.get("cabin")


@pytest.fixture
def engine():
    engine = Engine(TOOLS)
    fly(engine, trips(36))
    return engine


def test_words_that_go_with_a_choice_become_context(engine):
    assert engine.factors("ana") == [] and len(engine.export("ana")) == 36
    [factor] = engine.factors("ana", learn=True)
    assert set(factor.features) == {"client", "conference"}
    assert cabin(engine, "Two clients expect me in Quito") == "business"
    assert cabin(engine, "Fly me to Quito") == cabin(engine, "Quito, but not for a client") == "economy"
    assert "cabin" not in engine.decide("ana", "book_flight").arguments
    [found] = [hypothesis for hypothesis in engine.hypotheses("ana") if hypothesis.kind == "conditional"]
    assert found.id == factor.id and found.posterior > 0.95


def test_a_factors_statistics_are_posteriors(engine):
    [factor] = engine.factors("ana", learn=True)
    present = sum(call["cabin"] == "business" for call, _ in trips(36))
    assert factor.coverage.mean == pytest.approx((present + 0.5) / 37, abs=0.01)
    assert factor.coverage.low < present / 36 < factor.coverage.high
    effect = factor.effects["book_flight.cabin"]
    assert effect.propensity["business"].mean == pytest.approx((present + 0.25) / (present + 1), abs=0.01)
    assert (
        effect.influence.low > 0.7 and effect.polarity["economy"] < 0.01 < 0.99 < effect.polarity["business"]
    )
    assert json.loads(json.dumps(factor.to_dict())) == factor.to_dict()


def test_words_that_go_with_nothing_are_no_factor():
    engine, flights = Engine(TOOLS), trips(36)
    fly(
        engine,
        [(other, context) for (_, context), (other, _) in zip(flights, trips(36, seed=1), strict=True)],
    )
    assert engine.factors("ana", learn=True) == [] == engine.factors("nobody", learn=True)


def test_learning_twice_logs_once_and_a_retracted_factor_stays_so(engine):
    before = everything(engine, request="for a client")
    [factor] = engine.factors("ana", learn=True)
    assert engine.factors("ana", learn=True) == [factor] and len(engine.export("ana")) == 37
    copy = Engine(TOOLS)
    copy.import_log(engine.export("ana")[::-1])
    assert everything(copy, request="for a client") == everything(engine, request="for a client") != before
    engine.retract("ana", factor.id)
    assert everything(engine, request="for a client") == before
    assert engine.factors("ana", learn=True) == []


def test_a_factor_that_grows_replaces_its_earlier_version(engine):
    [first] = engine.factors("ana", learn=True)
    fly(engine, trips(20, ["for an audit"]), since=40)
    [second] = engine.factors("ana", learn=True)
    assert set(second.features) == {*first.features, "audit"}
    engine.retract("ana", second.id)
    assert [factor.id for factor in engine.factors("ana")] == [first.id]


def test_two_factors_sway_one_argument():
    engine, flights = Engine(TOOLS), [*trips(30), *trips(30, ["for a wedding"], "first", seed=1)]
    Random(0).shuffle(flights)
    fly(engine, flights)
    engine.factors("ana", learn=True)
    assert [cabin(engine, text) for text in ("a client", "a wedding", "Oslo")] == [
        "business",
        "first",
        "economy",
    ]


def test_a_models_factors_are_tested_and_reach_words_never_seen(engine):
    groups = [
        {"name": "Work", "features": ["client", "conference", "board meeting"]},
        {"name": "Italy", "features": ["Rome"]},
    ]
    engine.llm = ScriptedLLM(
        lambda request: (
            {"factors": groups}
            if "factors" in request.schema["properties"]
            else {"features": ["client", "the conference", "Rome", "invented"]}
        )
    )
    assert [factor.name for factor in engine.factors("ana", learn=True)] == ["work"]
    shown = [request.messages[-1]["content"] for request in engine.llm.requests]
    assert "invented" not in shown[-1] and not any("business" in text for text in shown)
    assert cabin(engine, "The board is meeting in Quito") == "business"
    assert len(engine.llm.requests) == len(shown)


def test_a_failed_model_stores_nothing():
    engine = engine_with("no JSON here")
    fly(engine, trips(20))
    with pytest.raises(LLMError):
        engine.factors("ana", learn=True)
    assert len(engine.export("ana")) == 20


def test_precedents_share_factors_rather_than_words_and_quote_the_posterior(engine):
    engine.factors("ana", learn=True)
    found = engine.precedents("ana", "book_flight", "Fly me to Rome with Sam to see the sights and a client")
    assert [precedent.choices["cabin"] for precedent in found] == ["business"] * 3
    chance = engine.belief("ana", "book_flight", "cabin", context={"request": "client"}).probabilities[
        "business"
    ]
    assert '"client" → factor' in found[0].path and f"cabin=business ({chance:.0%} with it" in found[0].path
    assert "no factor → cabin=economy" in engine.precedents("ana", "book_flight", "Rome", limit=1)[0].path
    assert len(engine.precedents("ana", "book_flight", "", limit=99)) == 36
    assert engine.precedents("ana", "book_hotel", "a client") == []
    for bad in ({"request": None}, {"request": "Rome", "limit": -1}):
        with pytest.raises(InvalidInput):
            engine.precedents("ana", "book_flight", **bad)


def test_complete_reads_factors_in_the_messages_and_shows_precedents(engine, monkeypatch):
    monkeypatch.setenv("PENCHANT_EMBEDDINGS", "off")
    engine.factors("ana", learn=True)
    engine.llm = ScriptedLLM(lambda request: {})
    messages = [{"role": "user", "content": "Get me to Quito for the conference"}]
    decision = engine.complete("ana", "book_flight", messages=messages)
    assert decision.arguments["cabin"] == "business"
    examples = json.loads(engine.llm.requests[-1].messages[-1]["content"])["examples"]
    assert len(examples) == 3 and all("cabin=business" in example for example in examples)
    engine.feedback(decision, decision.arguments)
    assert engine.export("ana")[-1]["context"] == {"request": messages[0]["content"]}
    engine.feedback(engine.complete("ben", "book_flight", messages=messages), {"cabin": "first"})
    assert engine.export("ben")[-1]["context"] == {}


@pytest.mark.llm
def test_a_real_model_finds_features_that_hold_up():
    engine, kinds = (
        Engine(TOOLS, llm=real_model()),
        {"Fly me to a client": "business", "Fly me home": "economy"},
    )
    requests = Random(0).choices(list(kinds), k=20)
    fly(engine, [({"cabin": kinds[request]}, {"request": request}) for request in requests])
    assert engine.factors("ana", learn=True) and engine.llm.usage.calls
    assert {request: cabin(engine, request) for request in kinds} == kinds

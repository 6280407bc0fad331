"""The reasons that were found for a user follow tools and arguments to their new names."""

import json

import pytest

from penchant import Engine, ScriptedLLM
from tests.reasons.histories import SEA, TOOLS, fly, proposal
from tests.reasons.test_factors import trips
from tests.reasons.test_reflect import BY_LENGTH, LONG_HAUL, problems, sailor

ALIASES = {
    "book_flight": "buy_flight",
    "buy_flight.cabin": "fare",
    "buy_flight.hours": "duration",
    "order_cake": "bake_cake",
}


def with_new_names(data):
    text = json.dumps(data)
    for old, new in ALIASES.items():
        text = text.replace(old.rpartition(".")[2], new)
    return json.loads(text)


def renamed(engine):
    later = Engine(with_new_names(TOOLS), aliases=ALIASES)
    later.import_log(engine.export("ana"))
    return later


def reasons(engine):
    return {found.id: found.posterior for found in engine.hypotheses("ana") if found.id}


def test_traits_and_conditional_preferences_follow_a_renaming():
    engine = sailor(proposal(SEA), LONG_HAUL)
    fly(engine, BY_LENGTH * 2, since=20)
    assert engine.reflect("ana") and engine.reflect("ana")
    later = renamed(engine)
    assert reasons(later) == pytest.approx(reasons(engine))
    cake = engine.belief("ana", "order_cake", "topper").probabilities
    assert later.belief("ana", "bake_cake", "topper").probabilities == pytest.approx(cake)
    assert later.decide("ana", "buy_flight", {"duration": 9}).arguments["fare"] == "business"
    assert any("buy_flight.fare=business when duration > 6.0" in h.text for h in later.hypotheses("ana"))


def test_factors_follow_a_renaming():
    engine = Engine(TOOLS)
    fly(engine, trips(36))
    [factor] = engine.factors("ana", learn=True)
    later = renamed(engine)
    [same] = later.factors("ana", learn=True)
    assert (same.id, same.effects["buy_flight.fare"]) == (factor.id, factor.effects["book_flight.cabin"])
    decision = later.decide("ana", "buy_flight", context={"request": "Two clients expect me in Quito"})
    assert decision.arguments["fare"] == "business"
    later.llm = ScriptedLLM(lambda request: {})
    messages = [{"role": "user", "content": "Two clients expect me in Quito"}]
    assert later.complete("ana", "buy_flight", messages=messages).arguments["fare"] == "business"


@pytest.mark.parametrize("proposed", [proposal(SEA), LONG_HAUL], ids=["trait", "conditional"])
def test_a_retracted_reason_stays_so_under_the_new_names(proposed):
    engine = sailor(proposed)
    fly(engine, BY_LENGTH * 2, since=20)
    [found] = engine.reflect("ana")
    engine.retract("ana", found.id)
    assert "retracted" in problems(renamed(engine), with_new_names(proposed))


def test_a_retracted_factor_stays_so_under_the_new_names():
    engine = Engine(TOOLS)
    fly(engine, trips(36))
    [factor] = engine.factors("ana", learn=True)
    engine.retract("ana", factor.id)
    assert renamed(engine).factors("ana", learn=True) == []

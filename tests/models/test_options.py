"""Choosing among what is on offer, by its attributes."""

import json
import math
import random

import pytest

from penchant import Decision, Engine, InvalidInput
from tests.travel import day, one_of, tool

TRAIN = {
    "name": "book_train",
    "parameters": {
        "properties": {"journey_id": {"type": "string"}, "price": {"type": "number"}},
        "required": ["journey_id"],
    },
}
TOOLS = [TRAIN, tool("buy_crackers", brand=one_of("acme", "best", "crisp"))]
RESULTS = {
    "slow": {"price": 20, "minutes": 180},
    "fair": {"price": 30, "minutes": 100},
    "fast": {"price": 90, "minutes": 60},
}


def travels(per_minute, times=40, unit=1.0):
    """The log of someone to whom a minute is worth ``per_minute``. Every journey's id is new."""
    rng = random.Random(0)
    for n in range(times):
        offer = {
            f"j{n}-{k}": {"price": rng.uniform(15, 95), "minutes": rng.uniform(50, 190)} for k in range(4)
        }
        costs = {id: a["price"] + per_minute * a["minutes"] + rng.gauss(0, 3) for id, a in offer.items()}
        offer = {id: about | {"price": about["price"] * unit} for id, about in offer.items()}
        call = {"journey_id": min(costs, key=costs.get)}
        yield {
            "user": "ana",
            "tool": "book_train",
            "arguments": call,
            "options": {"journey_id": offer},
            "at": day(n),
        }


def traveller(per_minute, **how):
    engine = Engine(TOOLS)
    for call in travels(per_minute, **how):
        engine.observe(**call)
    return engine


def ranking(engine, results=RESULTS):
    return engine.belief("ana", "book_train", "journey_id", options={"journey_id": results}, at=day(50))


@pytest.mark.parametrize(("per_minute", "best"), [(0.02, "slow"), (0.5, "fair"), (4, "fast")])
def test_results_that_were_never_seen_are_ranked_by_the_users_trade_off(per_minute, best):
    belief = ranking(traveller(per_minute))
    assert belief.best == best and belief.probabilities.keys() == RESULTS.keys()
    assert (sum(belief.probabilities.values()), belief.unseen) == (pytest.approx(1), 0)
    low, high = belief.interval(best)
    assert low < belief.probabilities[best] < high


def test_the_trade_off_is_in_the_attributes_own_units():
    for unit in (1, 100):
        [minutes] = [t for t in ranking(traveller(0.5, unit=unit)).trade_offs if t.attribute == "minutes"]
        assert minutes.unit == "price" and minutes.low < -0.5 * unit < minutes.high < -0.25 * unit
    assert "Each 1 more of minutes is worth 0." in ranking(traveller(0.5)).explain()


def test_a_stranger_finds_all_results_alike():
    chances = ranking(Engine(TOOLS), {"a": {"price": 1}, "b": {"price": 9}}).probabilities
    assert chances == pytest.approx({"a": 0.5, "b": 0.5})


@pytest.mark.parametrize("rule", ['journey_id != "fast"', "price is None or price <= 50"])
def test_what_the_rules_forbid_is_left_out(rule):
    engine = traveller(4)
    engine.require("ana", "book_train", rule)
    assert (ranking(engine).best, ranking(engine).probabilities["fast"]) == ("fair", 0)
    decision = engine.decide("ana", "book_train", options={"journey_id": RESULTS}, at=day(50))
    assert "fast" not in decision.question.options


def test_an_id_is_confirmed_and_never_filled_and_the_answer_teaches():
    engine = traveller(0.5)
    decision = engine.decide("ana", "book_train", options={"journey_id": RESULTS}, at=day(50))
    assert (decision.ready, decision.question.options, decision.best_guess) == (
        False,
        ("fair",),
        {"journey_id": "fair"},
    )
    before = ranking(engine).probabilities["slow"]
    assert engine.answer(Decision.from_json(decision.to_json()), "slow").ready
    renamed = {f"{id}2": about for id, about in RESULTS.items()}
    assert ranking(engine, renamed).probabilities["slow2"] > before


def test_a_habit_is_filled_only_if_it_is_on_offer():
    engine = Engine(TOOLS)
    for n in range(8):
        engine.observe("ana", "buy_crackers", {"brand": "acme"}, at=day(n))
    for offer, expected in ((["acme", "best"], {"brand": "acme"}), (["best", "crisp"], {})):
        decision = engine.decide("ana", "buy_crackers", options={"brand": offer}, at=day(9))
        assert decision.arguments == expected
        assert {brand for brand, p in decision.beliefs["brand"].probabilities.items() if p} == set(offer)
        assert decision.question is None or set(decision.question.options) <= set(offer)


def test_making_do_while_the_favourite_is_sold_out_is_no_change():
    engine = Engine(TOOLS)
    for n in range(14):
        offer = ["best", "crisp"] if n >= 8 else ["acme", "best", "crisp"]
        engine.observe("ana", "buy_crackers", {"brand": offer[0]}, options={"brand": offer}, at=day(n))
    assert engine.belief("ana", "buy_crackers", "brand", at=day(15)).best == "acme"


def test_a_log_a_table_and_an_export_hold_options(tmp_path):
    rows, table = list(travels(0.5, times=8)), tmp_path / "log.csv"
    cells = [
        (r["at"].isoformat(), r["arguments"]["journey_id"], json.dumps(r["options"]).replace('"', '""'))
        for r in rows
    ]
    table.write_text(
        "user,tool,at,journey_id,options\n" + "".join(f'ana,book_train,{a},{j},"{o}"\n' for a, j, o in cells)
    )
    observed = traveller(0.5, times=8)
    for log in (rows, table, observed.export("ana")):
        engine = Engine(TOOLS)
        assert not engine.import_log(log).unknown_arguments
        assert ranking(engine).probabilities == pytest.approx(ranking(observed).probabilities)


def test_a_tools_own_argument_called_options_stays_an_argument():
    engine = Engine([tool("order", size=one_of("s", "l"), options={"type": "object"})])
    engine.import_log([{"user": "ana", "tool": "order", "size": "s", "options": {"size": ["s"]}}])
    assert engine.export("ana")[0]["arguments"] == {"size": "s", "options": {"size": ["s"]}}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["acme"], "mapping"),
        ({"bran": ["acme"]}, "brand"),
        ({"brand": ["acne"]}, "acme"),
        ({"brand": []}, "1 to 1,000"),
        ({"brand": {"acme": 4.6}}, "map each to its attributes"),
        ({"brand": [{"name": "acme", "price": 4.6}]}, "map each to its attributes"),
        ({"brand": {"acme": {"price": math.nan}}}, "finite"),
    ],
)
def test_bad_options_are_refused_with_their_cause(options, cause):
    engine = Engine(TOOLS)
    with pytest.raises(InvalidInput, match=cause):
        engine.observe("ana", "buy_crackers", {"brand": "acme"}, options=options)
    assert not engine.export("ana")


def test_odd_attributes_still_give_a_distribution():
    engine, offer = traveller(0.5, times=3), {1: {"price": 1e200, "line": "red"}, 2: {"minutes": -3}, 3: None}
    engine.observe("ana", "book_train", {"journey_id": "2"}, options={"journey_id": offer}, at=day(4))
    for results in (offer, RESULTS, {"only": {"price": 3}}):
        assert sum(ranking(engine, results).probabilities.values()) == pytest.approx(1)

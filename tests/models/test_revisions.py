"""What counts as a change, and how far it reaches."""

import random
from dataclasses import replace

import pytest

from penchant import Engine, Prior, State
from penchant.vocabulary import Origin
from tests.travel import day, one_of, repeat, tool

SEATS = [tool(name, seat=one_of("aisle", "window")) for name in ("book_flight", "book_train", "book_bus")]


def test_a_change_of_mind_reaches_the_tools_that_only_borrowed_the_habit():
    engine = Engine(SEATS)
    repeat(engine, "book_flight", {"seat": "aisle"}, 8)
    engine.tell("ana", "book_flight", "seat", "window")
    belief = engine.belief("ana", "book_train", "seat")
    assert belief.best == "window"
    assert belief.transfer.startswith("window in book_flight.seat ×1 →")


def test_it_leaves_another_tools_own_habit_alone():
    engine = Engine(SEATS)
    for name in ("book_flight", "book_train"):
        repeat(engine, name, {"seat": "aisle"}, 8)
    engine.tell("ana", "book_flight", "seat", "window")
    belief = engine.belief("ana", "book_train", "seat")
    assert (belief.best, belief.state) == ("aisle", State.ESTABLISHED)
    assert not belief.transfer.endswith("→ aisle")


@pytest.mark.parametrize("seed", range(20))
def test_prices_that_only_scatter_are_not_revised(seed):
    engine, rng = Engine([tool("shop", max_price={"type": "number"})]), random.Random(seed)
    for n in range(8):
        engine.observe("ana", "shop", {"max_price": rng.randrange(300, 400, 10)}, at=day(n))
    assert not engine.timeline("ana", "shop", "max_price").change_points


def test_a_habitual_price_is_revised():
    engine = Engine([tool("shop", max_price={"type": "number"})])
    for n, price in enumerate([300] * 8 + [500] * 3):
        engine.observe("ana", "shop", {"max_price": price}, at=day(n))
    assert len(engine.timeline("ana", "shop", "max_price").change_points) == 1


def test_a_value_added_since_the_fit_takes_its_place_from_the_vocabulary():
    hotel = tool("book_hotel", room=one_of("standard", "deluxe", "suite"))
    before = Engine([tool("book_flight", cabin=one_of("economy", "business", "first")), hotel])
    prior = Prior(links=tuple(replace(link, origin=Origin.LEARNED) for link in before.model.graph.links))
    cabin = one_of("economy", "business", "first", "basic_economy")
    engine = Engine([tool("book_flight", cabin=cabin), hotel], prior=prior)
    repeat(engine, "book_flight", {"cabin": "basic_economy"}, 6)
    assert engine.belief("ana", "book_hotel", "room").probabilities["standard"] > 0.5

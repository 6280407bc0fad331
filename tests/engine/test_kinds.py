"""Every kind of argument, and transfer between tools."""

import pytest

from penchant import Engine, State, Strategy
from penchant.models.track import MAX_VALUES
from tests.travel import TOOLS, one_of, repeat, tool


@pytest.fixture
def engine():
    return Engine(TOOLS)


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("order_pizza", {"crust": "thin"}),
        ("order_pizza", {"cut": False}),
        ("order_pizza", {"spice_level": 4}),
        ("order_pizza", {"toppings": ["ham", "basil"]}),
        ("order_pizza", {"packing": {"box": "round"}}),
        ("find_restaurant", {"cuisine": "Thai"}),
        ("set_thermostat", {"temperature": 20.5}),
        ("set_thermostat", {"wake_time": "06:45"}),
        ("book_hotel", {"guests": "2"}),
    ],
)
def test_four_consistent_choices_are_filled_with_their_type_and_one_is_not(engine, name, call):
    engine.observe("ana", name, call)
    assert engine.decide("ana", name).arguments == {}
    repeat(engine, name, call, 3)
    assert repr(dict(engine.decide("ana", name).arguments)) == repr(call)


def test_spellings_are_the_same_choice_and_what_the_schema_lacks_is_skipped(engine):
    for cabin, count in (("Economy", "2"), (" ECONOMY", 2.0), ("economy", 2), ("steerage", "many")):
        engine.observe("ana", "book_flight", {"cabin": cabin, "passengers": count, "meal": "fish"})
    assert engine.decide("ana", "book_flight").arguments == {"cabin": "economy", "passengers": 2}
    assert engine.export("ana")[-1]["arguments"] == {
        "cabin": "steerage",
        "passengers": "many",
        "meal": "fish",
    }
    assert engine.profile("ana").skipped["book_flight.meal"] == 4


def test_an_open_domain_keeps_mass_for_the_unseen_and_stays_bounded(engine):
    assert engine.belief("ana", "find_restaurant", "cuisine").unseen == 1
    repeat(engine, "find_restaurant", {"cuisine": "Thai"}, 4)
    loyal = engine.belief("ana", "find_restaurant", "cuisine")
    for n in range(80):
        engine.observe("ana", "find_restaurant", {"cuisine": f"cuisine {n}"})
    roving = engine.belief("ana", "find_restaurant", "cuisine")
    assert 0 < loyal.unseen < 0.2 < roving.unseen
    assert len(roving.probabilities) <= MAX_VALUES + 12
    assert sum(roving.probabilities.values()) + roving.unseen == pytest.approx(1)
    assert engine.decide("ana", "find_restaurant").ready


def test_a_value_on_a_scale_says_something_about_its_neighbours(engine):
    repeat(engine, "order_pizza", {"spice_level": 4}, 5)
    chances = engine.belief("ana", "order_pizza", "spice_level").probabilities
    assert chances[5] > 1.5 * chances[1] and chances[3] > 1.5 * chances[1]


def test_real_numbers_and_times_have_quantiles(engine):
    for degrees, clock in ((20.5, "7:00"), (21, "07:00:00"), (21.5, "6:30 am"), (21, "07:00"), (26, "07:15")):
        engine.observe("ana", "set_thermostat", {"temperature": degrees, "wake_time": clock})
    warmth, waking = (engine.belief("ana", "set_thermostat", path) for path in ("temperature", "wake_time"))
    assert [warmth.quantile(q) for q in (0.02, 0.5, 0.98)] == [20.5, 21, 26]
    assert len(waking.probabilities) == 3 and waking.quantile(0.5) == waking.best == "7:00"


def test_an_array_holds_several_likes_and_dislikes(engine):
    for topping in ("ham", "olives", "basil"):
        engine.tell("ana", "order_pizza", "toppings", topping)
    engine.tell("ana", "order_pizza", "toppings", "ham", stance="avoid")
    belief = engine.belief("ana", "order_pizza", "toppings")
    assert belief.probabilities["ham"] < 0.05 < belief.probabilities["egg"] < 0.5
    assert (belief.best, belief.avoided) == ("basil", ("ham",))
    assert sorted(engine.decide("ana", "order_pizza").arguments["toppings"]) == ["basil", "olives"]


def test_belief_answers_for_every_argument():
    odd = tool(
        "odd",
        blob={"type": "object"},
        rows={"type": "array", "items": {"type": "object"}},
        x={},
        y=one_of("a"),
    )
    engine = Engine([odd])
    repeat(engine, "odd", {"blob": {"a": 1}, "rows": [{"b": 2}], "x": "long " * 100, "y": "a"}, 3)
    engine.tell("ana", "odd", "y", "a", stance="avoid")
    assert [engine.belief("ana", "odd", path).unseen for path in ("blob", "rows", "x", "y")] == [1, 1, 1, 0]


THRIFTY = {"book_flight": {"cabin": "economy"}, "find_restaurant": {"price_range": "cheap"}}
PREMIUM = {"book_flight": {"cabin": "first"}, "find_restaurant": {"price_range": "expensive"}}


def live(engine, calls, rounds):
    for _ in range(rounds):
        for name, call in calls.items():
            engine.observe("ana", name, call)


@pytest.mark.parametrize(("calls", "room"), [(THRIFTY, "standard"), (PREMIUM, "suite")])
def test_what_only_transferred_is_a_best_guess_to_confirm(engine, calls, room):
    live(engine, calls, 30)
    decision = engine.decide("ana", "book_hotel")
    assert (decision.arguments, decision.best_guess) == ({}, {"room": room})
    assert (decision.strategy, decision.beliefs["room"].state) == (Strategy.CONFIRM, State.UNCERTAIN)
    assert "book_flight.cabin ×30" in decision.beliefs["room"].explain()
    assert engine.belief("ana", "order_pizza", "crust") == engine.belief("bo", "order_pizza", "crust")


def test_a_common_value_transfers_in_the_other_tools_own_type(engine):
    repeat(engine, "book_flight", {"passengers": 3}, 3)
    assert engine.decide("ana", "book_hotel").best_guess == {"guests": "3"}


def test_a_link_leaves_an_unknown_user_at_the_population_prior(engine):
    assert list(engine.belief("ana", "book_hotel", "room").probabilities.values()) == pytest.approx(
        [1 / 3] * 3
    )


def test_transfer_can_be_turned_off():
    engine = Engine(TOOLS, transfer=False)
    live(engine, THRIFTY, 4)
    assert engine.decide("ana", "book_hotel").best_guess == {}


def test_own_evidence_outweighs_what_transfers(engine):
    repeat(engine, "book_hotel", {"room": "suite"}, 4)
    live(engine, THRIFTY, 15)
    belief = engine.belief("ana", "book_hotel", "room")
    assert belief.best == "suite" and belief.state is not State.REVISED


def test_a_turn_in_two_tools_revises_a_third_but_a_turn_in_one_does_not(engine):
    live(engine, THRIFTY | {"rent_car": {"car_class": "economy"}}, 6)
    live(engine, {"book_flight": PREMIUM["book_flight"]}, 2)
    assert engine.belief("ana", "rent_car", "car_class").state is State.ESTABLISHED
    live(engine, PREMIUM, 4)
    for name, argument, value in (("rent_car", "car_class", "luxury"), ("book_hotel", "room", "suite")):
        belief = engine.belief("ana", name, argument)
        assert (belief.best, belief.state) == (value, State.REVISED)
        assert engine.decide("ana", name).strategy in (Strategy.CONFIRM, Strategy.OFFER)

import json

import pytest

from penchant import Belief, Engine, InvalidInput
from tests.travel import TOOLS, day, repeat


@pytest.fixture
def engine():
    engine = Engine(TOOLS)
    for n, seat in enumerate(["aisle"] * 10 + ["window"] * 6):
        engine.observe("ana", "book_flight", {"seat": seat, "cabin": "economy"}, at=day(n))
        engine.observe("ana", "order_pizza", {"cut": True, "spice_level": 2, "toppings": ["egg"]}, at=day(n))
    engine.tell("ana", "find_restaurant", "cuisine", "<b>$Thai$</b>", at=day(16))
    engine.require("ana", "pay", "amount < 50")
    return engine


def test_intervals_hold_the_mean_and_narrow_with_evidence():
    engine, widths = Engine(TOOLS), []
    for _ in range(3):
        belief = engine.belief("ana", "order_pizza", "crust")
        low, high = belief.interval("Thin")
        assert 0 <= low <= belief.probabilities["thin"] <= high <= 1
        widths.append(high - low)
        repeat(engine, "order_pizza", {"crust": "thin"}, 4)
    assert widths == sorted(widths, reverse=True)
    with pytest.raises(InvalidInput, match="'thin'"):
        belief.interval("thn")


def test_samples_follow_the_probabilities(engine):
    seat, toppings = (
        engine.belief("ana", "book_flight", "seat"),
        engine.belief("ana", "order_pizza", "toppings"),
    )
    assert seat.sample(4000, seed=0).count("window") / 4000 == pytest.approx(
        seat.probabilities["window"], abs=0.03
    )
    eggs = sum("egg" in draw for draw in toppings.sample(4000, seed=0))
    assert eggs / 4000 == pytest.approx(toppings.probabilities["egg"], abs=0.03)


def test_every_belief_survives_json_with_its_types_and_intervals(engine):
    for belief in engine.profile("ana").beliefs:
        restored = Belief.from_json(json.dumps(belief.to_dict(), sort_keys=True))
        assert restored == belief and repr(list(restored.probabilities)) == repr(list(belief.probabilities))
        assert restored.interval(belief.best) == belief.interval(belief.best)
    with pytest.raises(InvalidInput, match="not a Belief"):
        Belief.from_json("[1]")


def test_a_timeline_shows_the_change_point(engine):
    timeline = engine.timeline("ana", "book_flight", "seat")
    assert timeline.change_points == (day(11),)
    assert [step.belief.best for step in timeline.steps] == ["aisle"] * 11 + ["window"] * 5
    assert timeline.to_frame().shape[0] == 16 * 3


def test_a_timeline_plots(engine):
    from matplotlib.figure import Figure

    for name, argument, labels in (("book_flight", "seat", 4), ("find_restaurant", "cuisine", 1)):
        ax = engine.timeline("ana", name, argument).plot(Figure().subplots())
        ax.figure.draw_without_rendering()
        assert len(ax.get_legend().get_texts()) == labels


def test_a_profile_holds_beliefs_traits_and_rules(engine):
    profile = engine.profile("ana", at=day(20))
    frame = profile.to_frame().set_index(["tool", "argument", "value"])
    assert frame.loc["book_hotel", "room", "standard"].probability > 0.5
    assert profile.traits["thrift"]["thrifty"] > 0.7
    assert [rule.expression for rule in profile.rules] == ["amount < 50"]
    assert json.loads(json.dumps(profile.to_dict()))["user"] == "ana" and "book_flight.seat" in repr(profile)


def test_notebook_html_escapes_a_users_text(engine):
    for shown in (engine.profile("ana"), engine.belief("ana", "find_restaurant", "cuisine")):
        assert "&lt;b&gt;" in shown._repr_html_() and "<b>" not in shown._repr_html_()


def test_explain_names_each_item_and_what_it_taught(engine):
    belief = engine.belief("ana", "book_flight", "seat")
    assert belief.evidence[10].expected < 0.05 < 0.9 < belief.evidence[9].expected
    assert belief.evidence[-1].id in belief.explain()

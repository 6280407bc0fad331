"""Beliefs follow the context, the time and the rest of the call, with no fitted prior."""

import math
import random
from datetime import UTC, datetime, timedelta, timezone

import pytest

from penchant import Belief, Engine, Policy, Prior, State
from penchant.integrations import Attempt, Gate
from tests.travel import day, one_of, tool

TOOLS = [
    tool(
        "order_coffee",
        drink=one_of("latte", "espresso", "mocha"),
        size=one_of("small", "medium", "large"),
        milk=one_of("oat", "whole", "black"),
    ),
    tool("book_flight", cabin=one_of("economy", "business", "first")),
    tool("plan_trip", mode=one_of("walk", "cycle", "drive")),
    tool("order_pizza", toppings={"type": "array", "items": one_of("olives", "ham", "pineapple")}),
]
LATTE = {"drink": "latte", "size": "large", "milk": "oat"}
ESPRESSO = {"drink": "espresso", "size": "small", "milk": "black"}
NEXT = day(300)


@pytest.fixture
def engine():
    return Engine(TOOLS)


def live(engine, name, argument, history):
    """One choice a day, each with its context, up to the day before ``NEXT``."""
    for n, (value, context) in enumerate(history):
        engine.observe("ana", name, {argument: value}, context=context, at=day(300 - len(history) + n))


def fly(engine, history):
    live(engine, "book_flight", "cabin", history)


def cabin(engine, **context):
    return engine.belief("ana", "book_flight", "cabin", context=context, at=NEXT)


def filled(engine, name, arguments=None, **context):
    return engine.decide("ana", name, arguments, context=context, at=NEXT).arguments


def shuffled(items, seed=0):
    return random.Random(seed).sample(items, len(items))


@pytest.mark.parametrize(
    "orders",
    [shuffled([LATTE] * 59 + [ESPRESSO] * 8), [LATTE] * 59 + [ESPRESSO] * 8, [ESPRESSO] * 8 + [LATTE] * 59],
    ids=["mixed", "espressos last", "espressos first"],
)
def test_an_espresso_does_not_get_the_lattes_milk_and_size(engine, orders):
    for n, order in enumerate(orders):
        engine.observe("ana", "order_coffee", order, at=day(230 + n))
    espresso = engine.decide("ana", "order_coffee", {"drink": "espresso"}, at=NEXT)
    assert espresso.arguments == ESPRESSO or (espresso.question and orders[0] == orders[7] == ESPRESSO)
    assert espresso.arguments.items() <= ESPRESSO.items()
    latte = engine.decide("ana", "order_coffee", {"drink": "latte"}, at=NEXT)
    assert latte.arguments.items() <= LATTE.items()
    milk = engine.belief("ana", "order_coffee", "milk", given={"drink": "Espresso"}, at=NEXT)
    assert milk.probabilities["black"] > 0.4
    assert engine.decide("ana", "order_coffee", at=NEXT).best_guess in (LATTE, ESPRESSO)


def test_a_guess_is_a_combination_that_was_ordered(engine):
    mocha = {"drink": "mocha", "size": "small", "milk": "whole"}
    for n, order in enumerate(shuffled([LATTE] * 26 + [ESPRESSO] * 18 + [mocha] * 16)):
        engine.observe("ana", "order_coffee", order, at=day(230 + n))
    assert engine.belief("ana", "order_coffee", "size", at=NEXT).best == "small"
    guess = engine.decide("ana", "order_coffee", at=NEXT).best_guess
    assert any(guess.items() <= order.items() for order in (LATTE, ESPRESSO, mocha)) and len(guess) == 3


def test_an_answer_teaches_beside_the_rest_of_its_call(engine):
    for n, order in enumerate([LATTE, ESPRESSO] * 8):
        decision = engine.decide("ana", "order_coffee", {"drink": order["drink"]}, at=day(280 + n))
        while decision.question:
            decision = engine.answer(decision, order[decision.question.argument])
        engine.feedback(decision, order)
    assert filled(engine, "order_coffee", {"drink": "espresso"}) == ESPRESSO
    assert filled(engine, "order_coffee", {"drink": "latte"}) == LATTE


def test_a_number_divides_walks_from_drives(engine):
    rng = random.Random(0)
    distances = [round(rng.uniform(0.1, 4), 2) for _ in range(100)]
    live(engine, "plan_trip", "mode", [("walk" if km < 2 else "drive", {"km": km}) for km in distances])
    assert filled(engine, "plan_trip", km=0.2) == {"mode": "walk"}
    assert filled(engine, "plan_trip", km=3.9) == {"mode": "drive"}
    assert filled(engine, "plan_trip") == {}
    assert engine.belief("ana", "plan_trip", "mode", at=NEXT).depends_on == "km"


def test_the_weekend_has_a_habit_of_its_own(engine):
    monday = datetime(2025, 1, 6, 9, tzinfo=UTC)
    for at in (monday + timedelta(days=n) for n in range(19 * 7)):
        engine.observe("ana", "plan_trip", {"mode": "cycle" if at.weekday() >= 5 else "drive"}, at=at)
    for days, mode in ((19 * 7, "drive"), (19 * 7 + 5, "cycle")):
        decision = engine.decide("ana", "plan_trip", at=monday + timedelta(days=days))
        assert decision.arguments == {"mode": mode}
        assert (decision.beliefs["mode"].state, decision.beliefs["mode"].depends_on) == ("established", None)


def test_the_hour_is_that_of_the_zone_it_was_given_in(tmp_path):
    tokyo, lima = timezone(timedelta(hours=9)), timezone(timedelta(hours=-5))
    with Engine(TOOLS, store=tmp_path / "prefs.db") as engine:
        for n in range(1, 16):
            for hour, drink in ((8, "espresso"), (22, "mocha")):
                engine.observe(
                    "ana", "order_coffee", {"drink": drink}, at=datetime(2025, 3, n, hour, tzinfo=tokyo)
                )
        exported = engine.export("ana")
    copy = Engine(TOOLS)
    copy.import_log(exported)
    for engine in (Engine(TOOLS, store=tmp_path / "prefs.db"), copy):
        morning = datetime(2025, 3, 17, 8, tzinfo=lima)  # It is 22:00 in Tokyo.
        assert engine.belief("ana", "order_coffee", "drink", at=morning).best == "espresso"
        assert engine.belief("ana", "order_coffee", "drink", at=morning.astimezone(tokyo)).best == "mocha"


@pytest.mark.parametrize("form", ["{:02}:30", "2025-06-02T{:02}:30:00+02:00"])
def test_a_time_in_the_context_is_a_time(engine, form):
    hours = shuffled([6, 7, 8, 9, 19, 20, 21, 22] * 4)
    fly(engine, [("business" if hour < 12 else "economy", {"leaves": form.format(hour)}) for hour in hours])
    assert [cabin(engine, leaves=form.format(hour)).best for hour in (5, 23)] == ["business", "economy"]


def test_a_combination_of_two_keys_decides(engine):
    rng = random.Random(0)
    trips = [{"purpose": rng.choice(["work", "holiday"]), "hours": rng.randint(1, 12)} for _ in range(200)]
    fly(engine, [("business" if t["purpose"] == "work" and t["hours"] > 6 else "economy", t) for t in trips])
    assert filled(engine, "book_flight", purpose="work", hours=10) == {"cabin": "business"}
    for purpose, hours in (("work", 2), ("holiday", 10)):
        assert filled(engine, "book_flight", purpose=purpose, hours=hours) == {"cabin": "economy"}


WORK = [("business", {"purpose": "work"})]
OTHERS = [("economy", {"purpose": f"reason {letter}"}) for letter in "abcdefghijkl"]


@pytest.mark.parametrize(
    "history", [shuffled(WORK * 21 + OTHERS), WORK * 20 + OTHERS + WORK, WORK * 21 + OTHERS], ids=range(3)
)
def test_a_thirteenth_label_erases_nothing(engine, history):
    fly(engine, history)
    assert cabin(engine, purpose="work").best == "business"


def test_a_ninth_key_is_used_whatever_its_name(engine):
    constant = {f"key_{n}": "same" for n in range(8)}
    fly(engine, [(value, constant | {"zzz": z}) for value, z in [("business", "p"), ("economy", "q")] * 8])
    assert filled(engine, "book_flight", **constant, zzz="p") == {"cabin": "business"}
    assert cabin(engine).depends_on == "zzz"


def test_irrelevant_keys_cost_next_to_nothing():
    def loss(noise):
        rng, engine, total = random.Random(0), Engine(TOOLS), 0.0
        for user in range(12):
            for n in range(25):
                value = "economy" if rng.random() < 0.85 else rng.choice(["business", "first"])
                context = {f"k{k}": rng.choice("abc") for k in range(8)} | {
                    "id": str(rng.random()),
                    "x": rng.random(),
                }
                known = {"context": context if noise else {}, "at": day(n)}
                total -= math.log(engine.belief(user, "book_flight", "cabin", **known).probabilities[value])
                engine.observe(user, "book_flight", {"cabin": value}, **known)
        return total

    assert loss(noise=True) < 1.03 * loss(noise=False)


def test_three_like_choices_are_a_habit_whatever_their_contexts(engine):
    fly(engine, [("economy", {"city": city, "km": km}) for city, km in (("a", 10), ("b", 900), ("c", 4000))])
    assert filled(engine, "book_flight", city="d", km=70) == {"cabin": "economy"}


@pytest.mark.parametrize("history", [WORK * 200, [*WORK, ("economy", {"purpose": "holiday"})] * 50])
def test_a_conditional_statement_holds_against_any_habit(engine, history):
    fly(engine, history)
    engine.tell("ana", "book_flight", "cabin", "economy", context={"length": "short"}, at=day(299.5))
    assert filled(engine, "book_flight", purpose="work", length="short") == {"cabin": "economy"}
    assert filled(engine, "book_flight", purpose="work", length="long") == {"cabin": "business"}


def test_the_narrower_statement_wins_and_choices_can_end_it(engine):
    both = {"purpose": "work", "length": "long"}
    engine.tell("ana", "book_flight", "cabin", "first", context=both, at=day(1))
    engine.tell("ana", "book_flight", "cabin", "economy", context={"purpose": "work"}, at=day(2))
    assert [cabin(engine, **both).best, cabin(engine, purpose="work").best] == ["first", "economy"]
    fly(engine, [("business", both)] * 5)
    assert cabin(engine, **both).best == "business"


def test_a_statement_may_be_conditional_on_another_argument(engine):
    engine.tell("ana", "order_coffee", "milk", "oat", at=day(299))
    engine.tell("ana", "order_coffee", "milk", "black", context={"drink": "espresso"}, at=day(299))
    assert filled(engine, "order_coffee", {"drink": "espresso"})["milk"] == "black"
    assert filled(engine, "order_coffee", {"drink": "latte"})["milk"] == "oat"


@pytest.mark.parametrize(("when", "days"), [({"weekend": True}, {5, 6}), ({"weekday": "Tuesday"}, {1})])
def test_a_statement_may_be_conditional_on_the_day(engine, when, days):
    engine.tell("ana", "plan_trip", "mode", "cycle", context=when, at=day(299))
    week = [day(300 + n) for n in range(7)]
    assert {at.weekday() for at in week if engine.decide("ana", "plan_trip", at=at).arguments} == days


def test_a_dislike_takes_back_an_earlier_conditional_wish_but_not_a_later_one(engine):
    work = {"purpose": "work"}
    engine.tell("ana", "book_flight", "cabin", "business", context=work, at=day(297))
    engine.tell("ana", "book_flight", "cabin", "business", stance="avoid", at=day(298))
    assert cabin(engine, **work).avoided == ("business",) and not filled(engine, "book_flight", **work)
    engine.tell("ana", "book_flight", "cabin", "business", context=work, at=day(299))
    assert filled(engine, "book_flight", **work) == {"cabin": "business"}


def test_a_general_statement_or_a_dislike_beats_a_conditional_habit(engine):
    fly(engine, [*WORK, ("economy", {"purpose": "holiday"})] * 10)
    id = engine.tell("ana", "book_flight", "cabin", "first", at=day(299.5))
    assert filled(engine, "book_flight", purpose="work") == {"cabin": "first"}
    engine.retract("ana", id)
    engine.tell("ana", "book_flight", "cabin", "business", stance="avoid", at=day(299.5))
    assert cabin(engine, purpose="work").probabilities["business"] < 0.05
    assert filled(engine, "book_flight", purpose="holiday") == {"cabin": "economy"}


def test_a_change_in_one_context_is_revised_there_alone(engine):
    holiday = [("economy", {"purpose": "holiday"})]
    fly(engine, (WORK + holiday) * 12 + [("first", {"purpose": "work"}), *holiday] * 4)
    work = cabin(engine, purpose="work")
    assert (work.best, work.state, work.former) == ("first", State.REVISED, "business")
    assert cabin(engine, purpose="holiday").state is State.ESTABLISHED


def test_an_arrays_elements_follow_the_context(engine):
    history = [(["pineapple", "ham"], {"company": "kids"}), (["olives"], {"company": "alone"})] * 8
    live(engine, "order_pizza", "toppings", history)
    assert filled(engine, "order_pizza", company="alone") == {"toppings": ["olives"]}


def test_one_exception_dents_a_long_habit_less_than_a_short_one():
    chances = []
    for times in (20, 200):
        fly(engine := Engine(TOOLS), [("economy", {})] * times + [("business", {})])
        assert cabin(engine).state is State.ESTABLISHED
        chances.append(cabin(engine).probabilities["economy"])
    assert chances == sorted(chances)


def after_a_correction(fills, prior=None):
    engine = Engine(TOOLS, prior=prior)
    fly(engine, [("economy", {})] * 5)
    for wanted in ["economy"] * fills + ["business"]:
        decision = engine.decide("ana", "book_flight", at=NEXT + timedelta(seconds=len(engine.export("ana"))))
        engine.feedback(decision, {"cabin": wanted})
    return engine.belief("ana", "book_flight", "cabin", at=day(300.01)).probabilities["business"]


def test_a_correction_counts_less_by_degrees_after_fills_that_were_let_pass():
    chances = [after_a_correction(fills) for fills in (0, 1, 2, 4, 20)]
    assert chances == sorted(chances, reverse=True)
    assert chances[1] > 0.85 and chances[-1] < 0.15


def test_the_prior_weighs_evidence_and_the_policy_settles_a_change():
    assert after_a_correction(0, Prior(weights={"correction": 1}, hazard_floors={"correction": 0})) < 0.2
    states = []
    for policy in (Policy(), Policy(settled_after=2)):
        fly(engine := Engine(TOOLS, policy=policy), [("economy", {})] * 10 + [("business", {})] * 4)
        states.append(cabin(engine).state is State.REVISED)
    assert states == [True, False]


def test_effects_are_explained_with_intervals_and_survive_json(engine):
    fly(engine, [*WORK, ("economy", {"purpose": "holiday"})] * 10)
    belief = cabin(engine)
    [effect] = [effect for effect in belief.effects if effect.level == "work"]
    assert (effect.feature, effect.value) == ("purpose", "business")
    assert effect.otherwise < effect.low < effect.probability < effect.high
    assert effect.probability == pytest.approx(cabin(engine, purpose="work").probabilities["business"])
    assert "When purpose is work, business has" in belief.explain()
    assert Belief.from_json(belief.to_json()).effects == belief.effects


def test_the_gate_fills_what_goes_with_the_request_and_never_against_it(engine):
    for n, order in enumerate(shuffled([LATTE, ESPRESSO] * 12)):
        engine.observe("ana", "order_coffee", order, at=datetime.now(UTC) - timedelta(days=30 - n))

    def ruling(words):
        return Gate(engine, user="ana").admit(Attempt("order_coffee", {"drink": "espresso"}, words))

    assert ruling("An espresso").arguments == ESPRESSO
    assert ruling("A small espresso with whole milk").arguments["milk"] == "whole"
    assert ruling("An espresso, not black").arguments.get("milk") != "black"

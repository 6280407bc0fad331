"""How evidence moves a belief between its states."""

import pytest

from benchmarks import simulations
from penchant import Engine, Policy, State, Strategy
from tests.travel import TOOLS, day, repeat


@pytest.fixture
def engine():
    return Engine(TOOLS)


def seat(engine, **options):
    return engine.belief("ana", "book_flight", "seat", **options)


def cabin(engine, **options):
    return engine.belief("ana", "book_flight", "cabin", **options)


def test_a_new_statement_revises_until_it_is_repeated(engine):
    engine.tell("ana", "book_flight", "seat", "aisle")
    assert seat(engine).state is State.ESTABLISHED
    engine.tell("ana", "book_flight", "seat", "window")
    belief, decision = seat(engine), engine.decide("ana", "book_flight", {"to": "Oslo"})
    assert (belief.best, belief.former, belief.state) == ("window", "aisle", State.REVISED)
    assert [item.value for item in belief.evidence] == ["aisle", "window"]
    assert (decision.strategy, decision.arguments["seat"], decision.ready) == (
        Strategy.UPDATE,
        "window",
        True,
    )
    assert "aisle" in decision.acknowledgement and "aisle" in decision.prompt
    engine.observe("ana", "book_flight", {"seat": "window"})
    assert seat(engine).state is State.ESTABLISHED


def test_a_dislike_stands_and_the_slot_is_not_emptied(engine):
    repeat(engine, "find_restaurant", {"cuisine": "Greek"}, 2)
    engine.tell("ana", "find_restaurant", "cuisine", "Thai")
    engine.tell("ana", "find_restaurant", "cuisine", "thai", stance="avoid")
    belief = engine.belief("ana", "find_restaurant", "cuisine")
    assert belief.probabilities["Thai"] < 0.01
    assert (belief.best, belief.avoided, len(belief.evidence)) == ("Greek", ("Thai",), 4)
    decision = engine.decide("ana", "find_restaurant", suggested={"cuisine": "THAI"})
    assert "cuisine" not in decision.arguments and decision.overruled == {"cuisine": "THAI"}


def test_disliking_one_value_leaves_the_habit_alone(engine):
    repeat(engine, "book_flight", {"seat": "aisle"}, 5)
    before = seat(engine)
    engine.tell("ana", "book_flight", "seat", "middle", stance="avoid")
    assert seat(engine).probabilities["aisle"] > before.probabilities["aisle"]
    assert seat(engine).state is State.ESTABLISHED


@pytest.mark.parametrize("earlier", [[], ["aisle"] * 30, ["window", "aisle", "middle"] * 3])
@pytest.mark.parametrize("gap", [0, 30])
def test_saying_it_again_never_lowers_confidence(engine, earlier, gap):
    for value in earlier:
        engine.observe("ana", "book_flight", {"seat": value}, at=day(0))
    chances = []
    for n in range(1, 6):
        engine.tell("ana", "book_flight", "seat", "aisle", at=day(n * gap + n / 10))
        chances.append(seat(engine, at=day(n * gap + n / 10)).probabilities["aisle"])
    assert chances == sorted(chances)


def test_one_exception_is_not_a_change(engine):
    repeat(engine, "book_flight", {"cabin": "economy"}, 10)
    engine.observe("ana", "book_flight", {"cabin": "business"})
    assert cabin(engine).best == "economy" and cabin(engine).state is not State.REVISED


def test_unremarked_fills_teach_nothing(engine):
    repeat(engine, "book_flight", {"seat": "aisle"}, 4)
    before = seat(engine)
    for _ in range(50):
        decision = engine.decide("ana", "book_flight", {"to": "Oslo"})
        engine.feedback(decision, decision.arguments)
    repeat(engine, "book_flight", {"seat": "aisle"}, 3, source="engine")
    repeat(engine, "book_flight", {"seat": "window"}, 3, source="agent")
    assert decision.arguments["seat"] == "aisle"
    assert seat(engine) == before


def test_a_best_guess_that_ran_unseen_teaches_nothing(engine):
    engine.observe("ana", "book_flight", {"seat": "aisle"})
    assert "seat" not in engine.decide("ana", "book_flight", {"to": "Oslo"}).best_guess
    engine.observe("ana", "book_flight", {"seat": "aisle"})
    before = seat(engine)
    for _ in range(5):
        decision = engine.decide("ana", "book_flight", {"to": "Oslo"})
        engine.feedback(decision, decision.best_guess)
    assert decision.best_guess["seat"] == "aisle" and seat(engine) == before


def test_retries_in_a_session_count_once_at_the_last_value(engine):
    for value in ("window", "aisle", "aisle", "aisle", "aisle"):
        engine.observe("ana", "book_flight", {"seat": value}, session="search", at=day(0))
    engine.observe("ana", "book_flight", {"seat": "middle"}, session="search", at=day(0), source="engine")
    engine.observe("bo", "book_flight", {"seat": "aisle"}, at=day(0))
    assert seat(engine).probabilities == engine.belief("bo", "book_flight", "seat").probabilities
    assert len(seat(engine).evidence) == 1


def test_old_history_imported_late_does_not_override_last_week(engine):
    for n in (400, 403):
        engine.observe("ana", "book_flight", {"cabin": "business"}, at=day(n))
    assert cabin(engine, at=day(407)).best == "business"
    for n in range(20):
        engine.observe("ana", "book_flight", {"cabin": "economy"}, at=day(n))
    assert cabin(engine, at=day(407)).best == "business"
    assert cabin(engine, at=day(30)).best == "economy"


@pytest.mark.parametrize(
    ("name", "argument", "value"),
    [
        ("book_hotel", "room", "standard"),
        ("order_pizza", "cut", True),
        ("find_restaurant", "cuisine", "Thai"),
    ],
)
def test_a_habit_unseen_for_three_years_is_confirmed_first(engine, name, argument, value):
    repeat(engine, name, {argument: value}, 20, at=day(0))
    assert engine.decide("ana", name, at=day(90)).arguments == {argument: value}
    decision = engine.decide("ana", name, at=day(3 * 365))
    assert decision.beliefs[argument].state is State.UNCERTAIN
    assert (decision.strategy, decision.question.options, decision.ready) == (
        Strategy.CONFIRM,
        (value,),
        False,
    )


def test_work_and_holidays_are_two_preferences_not_a_string_of_changes(engine):
    usual = {"work": "business", "holiday": "economy"}
    for n, purpose in enumerate(["work", "work", "holiday", "holiday", "holiday", "work"] * 2):
        context = {"purpose": purpose, "weather": ["sun", "rain"][n % 2], "request": n}
        engine.observe("ana", "book_flight", {"cabin": usual[purpose], "seat": "aisle"}, context=context)
    for purpose, value in usual.items():
        belief = cabin(engine, context={"purpose": purpose})
        assert (belief.best, belief.state, belief.depends_on) == (value, State.ESTABLISHED, "purpose")
    assert cabin(engine).state is State.UNCERTAIN
    assert (seat(engine).state, seat(engine).depends_on) == (State.ESTABLISHED, None)
    assert seat(engine, context={"purpose": "wedding"}).state is State.ESTABLISHED
    [likely] = [h for h in engine.hypotheses("ana") if h.kind == "conditional" and h.posterior > 0.5]
    assert likely.text == "book_flight.cabin depends on purpose: business for work, economy for holiday"


def test_a_conditional_statement_holds_in_its_context_alone(engine):
    repeat(engine, "book_flight", {"cabin": "economy"}, 5)
    engine.tell("ana", "book_flight", "cabin", "business", context={"purpose": "work"})
    contexts = ({"purpose": "Work"}, {"purpose": "holiday"}, None)
    decisions = [engine.decide("ana", "book_flight", {"to": "Oslo"}, context=context) for context in contexts]
    assert [decision.arguments["cabin"] for decision in decisions] == ["business", "economy", "economy"]


def test_the_request_is_never_filled_but_a_closed_choice_may_be(engine):
    repeat(engine, "book_flight", {"to": "Rome", "date": "2025-03-03"}, 8)
    repeat(engine, "pay", {"payee": "Landlord", "amount": 900, "account_type": "checking"}, 8)
    flight, payment = engine.decide("ana", "book_flight"), engine.decide("ana", "pay")
    assert flight.best_guess == {} and (flight.question.argument, flight.question.options) == ("to", ())
    assert payment.best_guess == {"account_type": "checking"} and not payment.ready


def test_a_destructive_flag_is_filled_only_if_the_policy_opts_in():
    for policy, filled in ((Policy(), {}), (Policy(fill=["delete_branch.force"]), {"force": True})):
        engine = Engine(TOOLS, policy=policy)
        repeat(engine, "delete_branch", {"force": True}, 4)
        decision = engine.decide("ana", "delete_branch")
        assert decision.arguments == decision.best_guess == filled and decision.ready


def test_a_content_user_who_corrects_twice_a_year_is_not_revised_or_pestered(engine):
    repeat(engine, "book_flight", {"seat": "aisle"}, 4, at=day(0))
    asked = 0
    for week in range(1, 53):
        decision = engine.decide("ana", "book_flight", {"to": "Oslo"}, at=day(7 * week))
        assert decision.beliefs["seat"].state is not State.REVISED
        if decision.question:
            asked, decision = asked + 1, engine.answer(decision, "aisle")
        engine.feedback(decision, {"to": "Oslo", "seat": "window" if week in (9, 30) else "aisle"})
    assert asked <= 4


def test_a_repeated_correction_is_a_change(engine):
    repeat(engine, "book_flight", {"seat": "aisle"}, 4)
    for value in ["aisle"] * 10 + ["window"]:
        engine.feedback(engine.decide("ana", "book_flight", {"to": "Oslo"}), {"seat": value})
    assert seat(engine).best == "aisle"
    engine.feedback(engine.decide("ana", "book_flight", {"to": "Oslo"}), {"seat": "window"})
    assert (seat(engine).best, seat(engine).state) == ("window", State.REVISED)


def test_a_correction_outweighs_a_statement_which_outweighs_a_choice(engine):
    for user in ("chose", "said", "corrected"):
        repeat(engine, "book_flight", {"seat": "aisle"}, 4, user)
    engine.observe("chose", "book_flight", {"seat": "window"})
    engine.tell("said", "book_flight", "seat", "window")
    engine.observe("corrected", "book_flight", {"seat": "window"}, source="corrected")
    chances = [
        engine.belief(u, "book_flight", "seat").probabilities["window"]
        for u in ("chose", "said", "corrected")
    ]
    assert chances[0] < 0.5 < chances[1] < chances[2]


def test_a_choice_among_two_says_nothing_about_a_third(engine):
    rule = engine.require("ana", "order_pizza", "crust in ['thin', 'deep']")
    for _ in range(5):
        engine.feedback(engine.decide("ana", "order_pizza", {"crust": "thin"}), {"crust": "thin"})
    engine.retract("ana", rule)
    chances = engine.belief("ana", "order_pizza", "crust").probabilities
    assert chances["stuffed"] == pytest.approx(0.25, abs=0.02)
    assert chances["thin"] > 5 * chances["deep"]


def test_switches_are_caught_and_steady_users_left_alone():
    figures = simulations.switches(100)
    assert figures["revised within four"] >= 0.85 and figures["steady and revised"] <= 0.02


def test_beliefs_stay_calibrated_in_a_closed_loop():
    closed, naive, ideal = (
        simulations.closed_loop(20, records=r) for r in ("feedback", "corrections", "wishes")
    )
    assert closed["ECE"] < min(ideal["ECE"] + 0.02, naive["ECE"] - 0.02)
    assert closed["revised"] < 0.02 and closed["asked"] < ideal["asked"] + 0.1

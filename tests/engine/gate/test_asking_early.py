"""With ``on_doubt="ask_early"``, a guess that goes against the user's first choices is put to them."""

import pytest

from penchant.integrations import Attempt, Gate
from tests.engine.gate.cafe import COFFEE, LATTE, quoted, run, support, used_to

SOY, VAGUE = LATTE | {"milk": "soy"}, "A latte to wake me up"


@pytest.fixture
def engine():
    return used_to(COFFEE, times=1, milk="oat")


@pytest.mark.parametrize(
    ("on_doubt", "options"), [(None, None), ("ask", None), ("ask_early", ("soy", "oat"))]
)
def test_only_asking_early_doubts_a_guess_after_one_choice(engine, on_doubt, options):
    question = run(engine, COFFEE, SOY, VAGUE, on_doubt=on_doubt).question
    assert (question and question.options) == options


@pytest.mark.parametrize(
    ("answer", "milk", "taught"), [("oat", "oat", 0), ("soy", "soy", 1), (None, "soy", 0)]
)
def test_the_answer_runs_and_only_a_choice_teaches(engine, answer, milk, taught):
    ruling = run(engine, COFFEE, SOY, VAGUE, on_doubt="ask_early", ask=lambda question: answer)
    assert ruling.runs and ruling.arguments["milk"] == milk
    assert round(support(engine, COFFEE, "milk", "soy")) == taught


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (SOY, "A latte with soy"),
        (quoted(SOY, milk="mit Sojamilch"), "Einen Latte mit Sojamilch"),
        (LATTE | {"milk": "oat"}, VAGUE),
        (LATTE | {"milk": "oat", "size": "large"}, VAGUE),
    ],
    ids=["spelled", "quoted", "the same", "nothing known"],
)
def test_a_value_that_is_asked_for_or_unopposed_runs(engine, call, words):
    assert run(engine, COFFEE, call, words, on_doubt="ask_early").runs


def test_a_value_that_a_rule_forbids_is_not_offered(engine):
    engine.require("ana", COFFEE, "milk != 'oat'")
    assert run(engine, COFFEE, SOY, VAGUE, on_doubt="ask_early").runs


def test_an_agent_that_comes_back_unanswered_is_not_held_up_again(engine):
    gate = Gate(engine, user="ana", on_doubt="ask_early")
    first, second = (gate.admit(Attempt(COFFEE, SOY, VAGUE, id=id)) for id in "ab")
    assert first.question and second.runs and second.arguments == SOY


def test_a_habit_is_asked_about_too():
    ruling = run(used_to(COFFEE, milk="oat"), COFFEE, SOY, VAGUE, on_doubt="ask_early")
    assert ruling.question.options == ("soy", "oat")


def test_a_user_who_has_twice_not_minded_is_left_alone(engine):
    asked = []
    for day in range(4):
        run(
            engine,
            COFFEE,
            {"drink": "mocha", "milk": "soy"},
            VAGUE,
            session=str(day),
            on_doubt="ask_early",
            ask=asked.append,
        )
    assert len(asked) == 2

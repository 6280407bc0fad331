"""A user who is asked may answer that they want their usual."""

import pytest

from penchant.integrations import Attempt, Gate
from tests.engine.gate.cafe import COFFEE, LATTE, run, used_to
from tests.llm_adapters.travel import assistant, user

SOY, VAGUE = LATTE | {"milk": "soy"}, "A latte to wake me up"


@pytest.mark.parametrize("times", [1, 8])
@pytest.mark.parametrize("answer", ["the usual", "My usual, please.", "as usual", "Same as always"])
def test_the_usual_answers_an_offer(times, answer):
    engine = used_to(COFFEE, times, milk="oat")
    ruling = run(engine, COFFEE, SOY, VAGUE, on_doubt="ask_early", ask=lambda question: answer)
    assert ruling.runs and ruling.arguments["milk"] == "oat"


@pytest.mark.parametrize("answer", ["not the usual", "What is my usual?"])
def test_other_talk_of_the_usual_does_not_choose_it(answer):
    ruling = run(used_to(COFFEE, milk="oat"), COFFEE, SOY, VAGUE, on_doubt="ask", ask=lambda question: answer)
    assert not ruling.runs


def test_as_usual_is_no_yes_to_a_flag_that_is_usually_off():
    engine, call = used_to("rent_car", insurance=False), {"city": "Rome", "insurance": True}
    ruling = run(engine, "rent_car", call, "A car in Rome, quickly", on_doubt="ask", ask=lambda q: "as usual")
    assert ruling.runs and ruling.arguments["insurance"] is False


def test_the_agent_can_pass_the_answer_on():
    gate, said = Gate(used_to(COFFEE, milk="oat"), user="ana", on_doubt="ask"), [user(VAGUE)]
    question = gate.admit(Attempt(COFFEE, SOY, said, id="a")).question
    ruling = gate.admit(Attempt(COFFEE, SOY, [*said, assistant(question.text), user("The usual")], id="b"))
    assert ruling.runs and ruling.arguments["milk"] == "oat"


def test_without_a_usual_it_is_no_answer():
    ruling = run(used_to(COFFEE), "book_flight", {"to": "Rome"}, "To Rome", ask=lambda question: "the usual")
    assert not ruling.runs

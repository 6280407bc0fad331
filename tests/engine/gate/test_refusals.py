"""Complaints, refusals and other people's orders are not taken for the user's requests."""

from typing import Literal

import pytest

from penchant import Engine, ScriptedLLM
from penchant.integrations import Attempt, Gate
from penchant.language import QUOTES


def wash(
    item: str,
    water: Literal["cold", "warm", "hot"] | None = None,
    starch: Literal["none", "light", "heavy"] | None = None,
    scented: bool | None = None,
): ...
def print_file(
    path: str,
    paper_size: Literal["A4", "A3", "letter"] | None = None,
    sides: Literal["single", "double"] | None = None,
): ...


HABITS = {"wash": {"water": "warm", "starch": "heavy", "scented": True}, "print_file": {"paper_size": "A4"}}
SHIRTS, REPORT = {"item": "shirts"}, {"path": "report.pdf"}


@pytest.fixture
def engine():
    engine = Engine([wash, print_file])
    for tool, habit in HABITS.items():
        for argument, value in habit.items():
            engine.tell("ana", tool, argument, value)
    return engine


def chat(*texts):
    return [{"role": ("user", "assistant")[place % 2], "content": text} for place, text in enumerate(texts)]


def run(engine, tool, arguments, *texts, **options):
    gate = Gate(engine, user="ana", **options)
    ruling = gate.admit(Attempt(tool, arguments, chat(*texts)))
    gate.learn(ruling)
    return ruling


def stated(engine):
    return [item["value"] for item in engine.export("ana")[4:] if item["kind"] == "statement"]


@pytest.mark.parametrize("call", [SHIRTS, SHIRTS | {"water": "hot"}])
@pytest.mark.parametrize("complaint", ["Hot always shrinks them", "Hot never works", "hot is usually a pain"])
def test_a_complaint_is_no_standing_wish(engine, call, complaint):
    ruling = run(engine, "wash", call, f"Wash my shirts. {complaint}")
    assert ruling.arguments.get("water") == call.get("water")
    assert stated(engine) == []


def test_a_standing_wish_may_go_on_after_its_value(engine):
    assert run(engine, "wash", SHIRTS, "Always cold for my shirts").arguments["water"] == "cold"
    assert stated(engine) == ["cold"]


@pytest.mark.parametrize("quotes", [[], [{"argument": "paper_size", "quote": "double size"}]])
def test_another_arguments_label_may_be_the_request(engine, quotes):
    call = REPORT | {"paper_size": "A3", QUOTES: quotes}
    assert run(engine, "print_file", call, "Print report.pdf double size").arguments["paper_size"] == "A3"


def test_an_ordinary_noun_selects_no_label(engine):
    ruling = run(engine, "print_file", {"path": "a.pdf"}, "Print the letter")
    assert ruling.arguments.get("paper_size") != "letter"


@pytest.mark.parametrize(
    ("texts", "argument"),
    [
        (["Wash my shirts, unscented"], "scented"),
        (["Wash my shirts", "Scented?", "no"], "scented"),
        (["Wash my shirts", "Do you want starch as usual?", "No thanks"], "starch"),
        (["Wash my shirts", "Shall I use cold water?", "yes"], "water"),
        (["Wash my shirts. Warm ruined the last lot"], "water"),
        (["Wash my shirts, I don't think warm is right"], "water"),
    ],
)
def test_a_habit_that_may_have_been_turned_down_is_not_filled(engine, texts, argument):
    expected = {name: value for name, value in HABITS["wash"].items() if name != argument}
    assert run(engine, "wash", SHIRTS, *texts).arguments == SHIRTS | expected
    assert run(engine, "wash", SHIRTS, *texts, on_doubt="ask").question.argument == argument


@pytest.mark.parametrize("call", [SHIRTS, SHIRTS | {"starch": "none"}])
def test_refusing_an_argument_by_name_asks_for_none_of_it(engine, call):
    ruling = run(engine, "wash", call, "Wash my shirts, no starch", on_doubt="ask")
    assert ruling.runs and ruling.arguments["starch"] == "none"


@pytest.mark.parametrize("text", ["Wash my lodger's shirts cold", "Wash shirts cold for Tom"])
def test_somebody_elses_order_gets_no_habit_and_teaches_none(engine, text):
    call = SHIRTS | {"water": "cold"}
    assert run(engine, "wash", call, text).arguments == call
    assert len(engine.export("ana")) == 4


def test_a_request_set_against_a_habit_is_an_exception(engine):
    run(engine, "wash", SHIRTS | {"water": "cold"}, "I usually want warm, but wash these shirts cold")
    assert engine.belief("ana", "wash", "water").support.get("cold", 0) == 0


def test_a_model_that_hears_nothing_does_not_undo_a_yes(engine):
    engine.llm = ScriptedLLM(lambda request: {"items": []})
    texts = "Wash my shirts", "They are stained. Shall I boil them?", "yes"
    assert run(engine, "wash", SHIRTS | {"water": "hot"}, *texts, reader="llm").arguments["water"] == "hot"


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("hot is too much", None),
        ("hot shrinks them", None),
        ("it's cold outside, let me think", None),
        ("cold would be lovely", "cold"),
        ("cold for these ones", "cold"),
    ],
)
def test_a_remark_about_a_value_is_no_answer(text, answer):
    def wash(item: str, water: Literal["cold", "warm", "hot"]): ...

    engine = Engine([wash])
    assert engine.reply(engine.decide("ana", "wash", SHIRTS), text).arguments.get("water") == answer


def test_the_agent_may_remember_a_trait_and_correct_a_slip(engine):
    gate, words = Gate(engine, user="ana"), "By the way, I'm vegetarian now"
    claim = {"about": "diet", "value": "vegetarian", "quote": "I'm vegetarian"}
    slip = gate.admit(Attempt("remember_preference", claim | {"about": "diett"}, words))
    assert "diet" in slip.message and "Do not repeat" not in slip.message
    assert "Remembered" in gate.admit(Attempt("remember_preference", claim, words)).message
    assert stated(engine) == ["vegetarian"]

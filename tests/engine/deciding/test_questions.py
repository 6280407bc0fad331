"""When a question is asked, how it is worded, and what an answer to it means."""

import pytest

from penchant import Decision, Engine, InvalidInput, Policy, Strategy
from penchant.language import phrasing
from tests.travel import FLAG, NUMBER, TEXT, day, one_of, repeat, tool

TOOLS = [
    tool(
        "book_flight",
        ["to"],
        to=TEXT,
        cabin=one_of("economy", "business", "first"),
        airline=TEXT,
        extra_legroom=FLAG,
    ),
    tool("book_hotel", room=one_of("standard", "deluxe", "suite")),
    tool("book_table", outdoor=FLAG, smoking=one_of("yes", "no"), side=one_of("aisle", "window")),
    tool("pay", ["amount"], amount=NUMBER),
]
OSLO = {"to": "Oslo"}


@pytest.fixture
def engine():
    return Engine(TOOLS)


def asked(decision):
    return decision.question and decision.question.argument


@pytest.mark.parametrize("times", [2, 20])
def test_transfer_alone_does_not_raise_what_the_user_has_left_out(engine, times):
    repeat(engine, "book_flight", {"cabin": "economy"}, times)
    flight = engine.decide("ana", "book_flight", OSLO | {"cabin": "economy"})
    assert flight.ready and flight.best_guess["extra_legroom"] is False
    assert asked(engine.decide("ana", "book_hotel")) == "room"


def test_a_call_without_an_argument_counts_from_its_date_until_it_is_retracted(engine):
    repeat(engine, "book_flight", {"cabin": "economy"}, 4, at=day(0))
    engine.observe("ana", "book_hotel", {}, source="agent")
    before = engine.decide("ana", "book_hotel")
    id = engine.observe("ana", "book_hotel", {}, at=day(5))
    after = engine.decide("ana", "book_hotel")
    assert not before.ready and after.ready and after.best_guess == before.best_guess == {"room": "standard"}
    assert not engine.decide("ana", "book_hotel", at=day(4)).ready
    engine.retract("ana", id)
    assert not engine.decide("ana", "book_hotel").ready


def test_not_minding_lasts_until_the_user_chooses_again(engine):
    for room in ("standard", "suite"):
        engine.observe("ana", "book_hotel", {"room": room})
    for session in ("s1", "s2"):
        decision = engine.answer(engine.decide("ana", "book_hotel", session=session), None)
        engine.feedback(decision, decision.arguments)
    assert engine.decide("ana", "book_hotel", session="s3").ready
    other = Engine(TOOLS)
    other.import_log(engine.export("ana"))
    assert other.decide("ana", "book_hotel").ready
    engine.observe("ana", "book_hotel", {"room": "suite"})
    assert asked(engine.decide("ana", "book_hotel")) == "room"


def test_what_another_engine_has_erased_is_forgotten(tmp_path):
    with Engine(TOOLS, store=tmp_path / "a.db") as one, Engine(TOOLS, store=tmp_path / "a.db") as other:
        repeat(one, "book_flight", {"cabin": "economy"}, 4)
        one.observe("ana", "book_hotel", {})
        assert one.decide("ana", "book_hotel").ready
        other.forget("ana")
        repeat(other, "book_flight", {"cabin": "economy"}, 4)
        assert not one.decide("ana", "book_hotel").ready


@pytest.mark.parametrize(("path", "off", "on"), [("outdoor", False, True), ("smoking", "no", "yes")])
@pytest.mark.parametrize("usually_on", [False, True])
def test_yes_switches_a_flag_on_whichever_value_is_usual(engine, path, off, on, usually_on):
    repeat(engine, "book_table", {path: on if usually_on else off}, 2)
    decision = engine.decide("ana", "book_table")
    assert decision.question.text == f"Would you like {path}?" and decision.strategy is Strategy.CONFIRM
    assert decision.prompt == f"First ask whether they want {path}."
    for answer, value in [("yes", on), (True, on), ("sí", on), ("no", off), (False, off), ("nope", off)]:
        following = engine.answer(decision, answer)
        assert following.ready and following.arguments == {path: value}
        if isinstance(answer, str):
            assert engine.reply(decision, answer).arguments == {path: value}


@pytest.mark.parametrize("language", phrasing.languages())
def test_a_flag_is_asked_about_in_one_way(language):
    forms = [("confirm", [True]), ("confirm", [False]), ("offer", [False, True]), ("ask", [False, True])]
    assert len({phrasing.question(how, "is_vegan", options, language) for how, options in forms}) == 1


def test_a_no_that_leaves_one_value_settles_it(engine):
    repeat(engine, "book_table", {"side": "aisle"}, 2)
    following = engine.answer(engine.decide("ana", "book_table"), "no")
    assert following.ready and following.arguments == {"side": "window"}
    repeat(engine, "book_hotel", {"room": "suite"}, 2)
    assert not engine.answer(engine.decide("ana", "book_hotel"), "no").ready
    engine.require("ana", "book_hotel", 'room != "deluxe"')
    assert engine.answer(engine.decide("ana", "book_hotel"), "no").arguments == {"room": "standard"}


@pytest.fixture
def airline(engine):
    repeat(engine, "book_flight", {"airline": "KLM"}, 2)
    decision = engine.decide("ana", "book_flight", OSLO)
    assert decision.question.options == ("KLM",)
    return decision


@pytest.mark.parametrize(
    ("answer", "value"),
    [
        ("sure thing", "KLM"),
        ("I don't mind", None),
        ("Whatever.", None),
        ("me da igual", None),
        ("Lufthansa", "Lufthansa"),
        ("OK Air", "OK Air"),
        ("St. Barth Commuter", "St. Barth Commuter"),
    ],
)
def test_a_phrase_is_not_taken_for_a_value(engine, airline, answer, value):
    following = engine.answer(airline, answer)
    assert following.ready and following.arguments.get("airline") == value


@pytest.mark.parametrize("answer", ["no, Lufthansa", "Yes. And be quick", "not KLM", "SAS please", "why?"])
def test_a_sentence_is_for_reply(engine, airline, answer):
    with pytest.raises(InvalidInput, match="reply"):
        engine.answer(airline, answer)
    assert len(engine.export("ana")) == 2


@pytest.mark.parametrize("answer", ["", "  "])
def test_an_empty_answer_is_refused(engine, airline, answer):
    for decision in (airline, engine.decide("ana", "book_flight")):
        with pytest.raises(InvalidInput, match="empty"):
            engine.answer(decision, answer)


@pytest.mark.parametrize(
    ("reason", "problem"),
    [
        ("Never over 50!", "That goes against the rule “Never over 50”."),
        (None, "The rules do not allow “80” for amount. The limit is 50."),
    ],
)
def test_a_broken_rule_is_put_in_plain_words(engine, reason, problem):
    engine.require("ana", "pay", "amount<=50", reason=reason)
    decision = Decision.from_json(engine.decide("ana", "pay", {"amount": 80}).to_json())
    assert decision.question.text == engine.word(decision) == f"{problem} What would you like for amount?"
    for language in phrasing.languages():
        assert "<=" not in engine.word(decision, language=language)


def test_a_value_that_the_schema_lacks_breaks_no_rule(engine):
    assert engine.decide("ana", "book_flight", OSLO | {"cabin": "First"}).question.text == (
        "I can't use “First” for cabin. What would you like for cabin? "
        "The choices are economy, business or first."
    )


@pytest.mark.parametrize(
    ("schema", "name"),
    [
        ({}, "“to”"),
        ({"title": "To", "description": "Destination city."}, "destination city"),
        ({"title": "Destination"}, "destination"),
        ({"description": "The IATA code of the airport at which the flight is to land"}, "“to”"),
    ],
)
def test_a_preposition_is_not_used_as_a_noun(schema, name):
    engine = Engine([tool("fly", ["to"], to=TEXT | schema)], policy=Policy(language="en"))
    assert engine.decide("ana", "fly").question.text == f"What would you like for {name}?"


def test_an_argument_that_does_not_exist_is_not_asked_for():
    def pay(amount: float, tip: float = 0): ...

    engine = Engine([pay])
    engine.require("ana", "pay", "tip <= 5")
    for call in ({"ammount": 5}, {"ammount": 5, "tip": 9}):
        decision = engine.decide("ana", "pay", call)
        assert not decision.ready and decision.question is None
        assert any("Did you mean 'amount'?" in violation.message for violation in decision.violations)


@pytest.mark.parametrize("call", [{}, {"amount": 20}])
@pytest.mark.parametrize("rule", ["amount <= context.limit", "not given(amount) or amount <= context.limit"])
def test_a_missing_context_is_not_the_users_to_answer_for(engine, rule, call):
    engine.require("ana", "pay", rule)
    decision = engine.decide("ana", "pay", call)
    assert not decision.ready and decision.question is None
    assert "without context.limit" in decision.violations[0].message
    assert asked(engine.decide("ana", "pay", {"amount": 20}, context={"limit": 10})) == "amount"


def test_the_most_options_to_offer_may_be_given_as_a_float():
    engine = Engine([tool("order", [], milk=one_of("oat", "soy", "whole"))], policy=Policy(max_options=2.0))
    for milk in ("oat", "soy", "oat", "soy"):
        engine.observe("ana", "order", {"milk": milk})
    assert set(engine.decide("ana", "order").question.options) == {"oat", "soy"}

"""What the gate makes of the user's words: cancellations, head counts, paraphrases and refusals."""

from typing import Literal

import pytest

from penchant import Engine
from penchant.integrations import Attempt, Gate, guard


def pay(payee: str, amount: float):
    return f"Paid {payee} {amount!r}."


def table(restaurant: str, guests: int): ...
def cancel_order(order: str, refund: Literal["card", "voucher"]): ...
def player(action: Literal["play", "stop"]): ...
def order_pizza(
    size: Literal["small", "medium", "large"], toppings: list[str] | None = None, tip: float | None = None
): ...


BOB = {"payee": "Bob", "amount": 80}


@pytest.fixture
def engine():
    engine = Engine([pay, table, order_pizza, cancel_order, player])
    engine.require("u", "pay", 'payee != "Bob"')
    engine.tell("u", "order_pizza", "size", "small")
    for _ in range(5):
        engine.observe("u", "table", {"guests": 2})
    return engine


def admit(engine, tool, arguments, words, *answers, **options):
    """The ruling, and the questions that the user was asked. The last answer is repeated."""
    asked = []

    def ask(question):
        asked.append(question)
        return answers[min(len(asked), len(answers)) - 1]

    gate = Gate(engine, user="u", ask=ask if answers else None, **options)
    return gate.admit(Attempt(tool, arguments, words)), asked


@pytest.mark.parametrize(
    "answer",
    [
        *("cancel", "no", "No thanks", "STOP!", "No, cancel that", "never mind, don't pay anyone"),
        *(
            "Please cancel the payment to Bob",
            "Don't pay him",
            "I changed my mind",
            "Forget it",
            "Can you cancel that?",
        ),
        *(
            "Cancélalo",
            "olvídalo",
            "Deixa pra lá",
            "cancele isso",
            "रद्द करो",
            "रहने दो",
            "Batal",
            "gak jadi deh",
        ),
    ],
)
def test_a_cancellation_stops_the_call_at_once(engine, answer):
    before = engine.export("u")
    ruling, asked = admit(engine, "pay", BOB, "Pay Bob 80", answer)
    assert (ruling.action, len(asked)) == ("block", 1)
    assert "cancelled" in ruling.message
    assert engine.export("u") == before


@pytest.mark.parametrize(
    "answer",
    [
        *("why not?", "hmm", "wait", "thanks", "yes", "I don't know", "What rule is that?", "", "not Alice"),
        *(
            "Absolutely not",
            "No thanks, I'm good",
            "that is silly",
            "¿Por qué?",
            "I don't mind",
            "who else",
            "skip",
            "Sounds great",
        ),
    ],
)
def test_talk_is_never_a_payee(engine, answer):
    assert admit(engine, "pay", BOB, "Pay Bob 80", answer)[0].action == "block"


@pytest.mark.parametrize(
    ("answer", "payee"),
    [
        *((text, "Alice") for text in ("Alice", "No, Alice", "Pay Alice instead", "Make it Alice, please")),
        *((name, name) for name in ("Stop & Shop", "acme tools ltd", "No Frills", "me@example.com", "A Co.")),
        ('"Cancel"', "Cancel"),
    ],
)
def test_a_name_is_still_an_answer(engine, answer, payee):
    assert admit(engine, "pay", BOB, "Pay Bob 80", "hmm", answer)[0].arguments == BOB | {"payee": payee}


def test_a_word_for_what_the_tool_does_cancels_nothing(engine):
    assert admit(engine, "player", {}, "The music", "stop")[0].arguments == {"action": "stop"}
    assert not admit(engine, "player", {}, "The music", "never mind")[0].runs
    assert admit(engine, "cancel_order", {"order": "A1"}, "Cancel A1", "Cancel it, voucher")[0].runs


@pytest.mark.parametrize(
    ("words", "payee", "runs"),
    [
        ("cancel", "cancel", False),
        ("Never mind", "Alice", False),
        ("why not?", "why not?", False),
        (None, "cancel", False),
        ("Cancel that, pay Alice", "Alice", True),
        (None, "Alice", True),
    ],
)
def test_a_cancellation_that_comes_back_through_the_agent(engine, words, payee, runs):
    gate = Gate(engine, user="u")
    assert gate.admit(Attempt("pay", BOB, words and ["Pay Bob 80"])).question
    assert gate.admit(Attempt("pay", BOB | {"payee": payee}, words and ["Pay Bob 80", words])).runs == runs


@pytest.mark.parametrize(
    ("party", "guests"),
    [
        ("me and 3 friends", 4),
        ("just me", 1),
        ("me", 1),
        ("me and my wife and our three kids", 5),
        ("six", 6),
    ],
)
def test_a_head_count_beats_a_habit(engine, party, guests):
    call = {"restaurant": "Roma", "guests": guests}
    ruling, _ = admit(engine, "table", call, f"Table at Roma for {party}")
    assert (ruling.action, ruling.arguments) == ("run", call)


def test_a_count_that_the_agent_left_out_is_taken_if_plain_and_else_asked_about(engine):
    assert admit(engine, "table", {"restaurant": "Roma"}, "Table at Roma for six")[0].arguments["guests"] == 6
    assert (
        admit(engine, "table", {"restaurant": "Roma"}, "Roma, me and 3 friends")[0].question.argument
        == "guests"
    )


@pytest.mark.parametrize(
    ("tool", "call", "words", "options"),
    [
        ("order_pizza", {"size": "large"}, "A big pizza", ("large", "small")),
        ("order_pizza", {"size": "large"}, ["Pizza, the biggest", "To my home"], ("large", "small")),
        ("table", {"restaurant": "Roma", "guests": 6}, "Roma, for the whole family", (6, 2)),
    ],
)
def test_words_that_are_not_understood_let_a_value_stand_or_make_it_a_question(
    engine, tool, call, words, options
):
    ruling, _ = admit(engine, tool, call, words)
    assert (ruling.action, ruling.arguments) == ("run", call)
    assert "usually chooses" in ruling.message
    assert admit(engine, tool, call, words, on_doubt="ask")[0].question.options == options


def test_after_that_question_the_agents_value_stands(engine):
    gate, large = Gate(engine, user="u", on_doubt="ask"), {"size": "large"}
    assert gate.admit(Attempt("order_pizza", large, ["A big pizza"])).question
    assert gate.admit(Attempt("order_pizza", large, ["A big pizza", "The former"])).arguments == large


@pytest.mark.parametrize("words", ["A pizza", "Hi, order me a ham pizza, please"])
def test_a_bare_guess_still_yields(engine, words):
    ruling, _ = admit(engine, "order_pizza", {"size": "large", "toppings": ["ham"]}, words)
    assert (ruling.action, ruling.arguments["size"]) == ("run", "small")
    ruling, _ = admit(engine, "table", {"restaurant": "Roma", "guests": 4}, "A table at Roma")
    assert (ruling.action, ruling.arguments["guests"]) == ("run", 2)


def test_the_users_plain_words_beat_both_the_habit_and_the_agent(engine):
    assert admit(engine, "order_pizza", {"size": "medium"}, "A large pizza")[0].arguments == {"size": "large"}


@pytest.mark.parametrize("user", ["u", "stranger"])
@pytest.mark.parametrize("words", ["I don't want small", "Not small this time"])
def test_a_value_just_ruled_out_does_not_run(engine, words, user):
    gate = Gate(engine, user=user)
    for _ in range(3):
        assert "small" not in gate.admit(Attempt("order_pizza", {"size": "small"}, words)).question.options


def test_an_element_just_ruled_out_is_removed(engine):
    ruling, _ = admit(engine, "order_pizza", {"toppings": ["ham", "olives"]}, "Ham, but no olives")
    assert ruling.arguments["toppings"] == ["ham"]
    assert "changed toppings" in ruling.message


def test_a_value_in_the_wrong_type_is_converted(engine):
    assert guard(engine, pay, user="u", messages="Pay Al 30")("Al", "30").startswith("Paid Al 30.0.")
    assert admit(engine, "order_pizza", {"size": "Large"}, "Large")[0].arguments == {"size": "large"}


def test_a_slip_goes_to_the_agent_even_in_the_users_words(engine):
    ruling, asked = admit(engine, "order_pizza", {"size": "huge"}, "A huge pizza", "large")
    assert (ruling.action, asked) == ("block", [])


@pytest.mark.parametrize("words", ["Pay Al 30", "Pay Al", None])
def test_missing_context_blocks_without_a_question(engine, words):
    engine.require("u", "pay", "amount <= context.limit")
    ruling, asked = admit(engine, "pay", {"payee": "Al", "amount": 30}, words, 10)
    assert (ruling.action, asked) == ("block", [])
    assert "context.limit" in ruling.message
    assert "passed no such context" in ruling.message


@pytest.mark.parametrize("answer", [None, "I don't mind"])
def test_the_rule_that_needed_an_answer_is_named(engine, answer):
    engine.require("u", "order_pizza", "tip <= 5")
    ruling, asked = admit(engine, "order_pizza", {}, "A pizza", answer)
    assert (ruling.action, len(asked)) == ("block", 1)
    assert "tip <= 5" in ruling.message


def test_people_may_stand_for_any_count():
    def order_prints(album: str, copies: Literal[1, 2, 3]): ...

    engine = Engine([order_prints])
    engine.tell("u", "order_prints", "copies", 3)
    call = {"album": "Wedding", "copies": 2}
    assert admit(engine, "order_prints", call, "Wedding prints for me and you")[0].arguments["copies"] == 2
    assert admit(engine, "order_prints", call, "Wedding prints")[0].arguments["copies"] == 3


@pytest.mark.parametrize(
    ("name", "key", "is_filled"),
    [
        ("adjust_order", "order_id", False),
        ("setOrderOptions", "orderId", False),
        ("set_order", "user_id", True),
    ],
)
def test_setting_something_by_its_id_is_an_update(name, key, is_filled):
    properties = {key: {"type": "string"}, "finish": {"enum": ["matte", "glossy"]}}
    engine = Engine([{"name": name, "parameters": {"properties": properties}}])
    for _ in range(6):
        engine.observe("u", name, {"finish": "matte"})
    assert ("finish" in admit(engine, name, {key: "7"}, "Go on")[0].arguments) == is_filled

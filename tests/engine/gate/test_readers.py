"""The gate with ``reader=``: when a model is asked, how often, and what becomes of its answer."""

import math
from concurrent.futures import ThreadPoolExecutor

import pytest

from penchant import InvalidInput, LLMError, ScriptedLLM
from penchant.integrations import Attempt, Gate
from penchant.language import Interpretation, Mention
from penchant.llm_adapters import Reply, Token
from tests.engine.gate.cafe import COFFEE, LATTE, hearing, run, support, used_to
from tests.llm_adapters.travel import item, sent

OAT, CHATTY = LATTE | {"milk": "oat"}, "Long day ahead, so a latte would be lovely"


def small(name="smollm3-3b", **chances):
    """A small model with these probabilities for the first token of its answer about milk."""
    chances = {label.replace("_", " "): chance for label, chance in chances.items()}
    best = max(chances, key=chances.get)
    others = {label: math.log(chance) for label, chance in chances.items()}
    tokens = Token('{"milk": "', 0.0, {}), Token(best, others[best], others), Token('"}', 0.0, {})
    return ScriptedLLM(lambda request: Reply("".join(t.text for t in tokens), logprobs=tokens), name=name)


def test_without_the_option_no_model_is_called():
    engine = used_to(COFFEE, llm=hearing(), milk="whole")
    assert run(engine, COFFEE, OAT, CHATTY).arguments == OAT
    assert engine.llm.requests == []


def test_a_guess_is_replaced_when_the_model_says_that_nobody_asked():
    engine = used_to(COFFEE, llm=hearing(), milk="whole")
    assert run(engine, COFFEE, OAT, CHATTY, reader="llm").arguments["milk"] == "whole"


@pytest.mark.parametrize(
    ("habit", "call", "words"),
    [
        ({"milk": "whole"}, OAT, "A latte"),
        ({"milk": "whole"}, OAT, "An oat latte"),
        ({"milk": "oat", "drink": "latte"}, OAT, CHATTY),
        ({"milk": "whole"}, OAT, None),
    ],
)
def test_no_call_is_made_that_cannot_change_the_outcome(habit, call, words):
    engine = used_to(COFFEE, llm=hearing(), **habit)
    run(engine, COFFEE, call, words, reader="llm")
    assert engine.llm.requests == []


def test_one_call_serves_a_turn_however_many_hooks_and_tools():
    engine = used_to(COFFEE, llm=hearing(), milk="whole")
    engine.tell("ana", "book_flight", "cabin", "economy")
    gate = Gate(engine, user="ana", reader="llm")
    attempts = [Attempt(COFFEE, LATTE | {"milk": milk}, [CHATTY]) for milk in ("oat", "soy") * 8]
    with ThreadPoolExecutor(8) as pool:
        assert {ruling.arguments["milk"] for ruling in pool.map(gate.admit, attempts)} == {"whole"}
    flight = gate.admit(Attempt("book_flight", {"to": "Oslo", "cabin": "business"}, [CHATTY]))
    assert (flight.arguments["cabin"], len(engine.llm.requests)) == ("economy", 1)
    gate.admit(Attempt(COFFEE, OAT, [CHATTY, "Another would be grand"]))
    assert len(engine.llm.requests) == 2


def test_erasing_a_user_empties_the_cache_of_readings():
    engine = used_to(COFFEE, llm=hearing(), milk="whole")
    (gate := Gate(engine, user="ana", reader="llm")).admit(Attempt(COFFEE, OAT, CHATTY))
    assert gate._reviewer.listener._readings
    engine.forget("ana")
    assert not gate._reviewer.listener._readings


@pytest.mark.parametrize(
    "reply",
    [
        LLMError("down"),
        RuntimeError("a bug in somebody's adapter"),
        "not JSON",
        {"items": [item("words that nobody said", "order_coffee.milk", "oat")]},
        {"items": [item("lovely", "order_coffee.milk", "yak")]},
        {"items": [item("lovely", "order_coffee.mylk", "oat")]},
    ],
)
def test_if_the_model_fails_the_agents_value_stands_and_teaches_nothing(reply):
    engine = used_to(COFFEE, llm=ScriptedLLM([reply]), milk="whole")
    gate = Gate(engine, user="ana", reader="llm")
    for _ in range(2):
        gate.learn(ruling := gate.admit(Attempt(COFFEE, OAT, CHATTY)))
        assert ruling.arguments == OAT
    assert (len(engine.llm.requests), support(engine, COFFEE, "milk", "oat")) == (1, 0)


def test_a_spelled_value_is_protected_whatever_the_model_says():
    engine = used_to(COFFEE, llm=hearing(), milk="whole")
    assert run(engine, COFFEE, OAT, "I can't wait for a lovely oat latte", reader="llm").arguments == OAT


@pytest.mark.parametrize(
    ("scope", "whose", "taught"),
    [("request", "user", True), ("once", "user", False), ("request", "other", False)],
)
def test_the_model_hears_scope_in_any_language(scope, whose, taught):
    engine = used_to(
        COFFEE, llm=hearing(item("un latte oat", "order_coffee.milk", "oat", scope=scope, whose=whose))
    )
    run(engine, COFFEE, OAT, "Pour cette fois, un latte oat", reader="llm")
    assert bool(support(engine, COFFEE, "milk", "oat")) == taught


def test_a_request_that_the_agent_missed_beats_the_habit():
    engine = used_to(
        COFFEE, llm=hearing(item("Hafermilch", "order_coffee.milk", "oat", scope="request")), milk="whole"
    )
    assert run(engine, COFFEE, LATTE, "Einen Latte mit Hafermilch", reader="llm").arguments == OAT


@pytest.mark.parametrize(
    ("chance", "milk", "taught"), [(0.95, "oat", True), (0.2, "oat", False), (0.005, "whole", False)]
)
def test_a_small_models_probability_decides_between_taking_keeping_and_replacing(chance, milk, taught):
    engine = used_to(COFFEE, llm=small(oat=chance, not_mentioned=1 - chance), milk="whole")
    assert run(engine, COFFEE, OAT, CHATTY, reader="llm").arguments["milk"] == milk
    assert bool(support(engine, COFFEE, "milk", "oat")) == taught
    assert list(sent(engine.llm.requests[0])["fill"]) == ["milk"]


@pytest.mark.parametrize("chances", [{"oat": 0.999, "not_mentioned": 0.001}, {"not_mentioned": 1.0}])
def test_a_model_too_small_for_the_question_neither_overrules_nor_teaches(chances):
    engine = used_to(COFFEE, llm=small("tiny-360m", **chances), milk="whole")
    assert run(engine, COFFEE, OAT, CHATTY, reader="llm").arguments == OAT
    assert support(engine, COFFEE, "milk", "oat") == 0


def test_a_reader_of_ones_own():
    class Barista:
        def read(self, query):
            slot = query.tool.arguments["milk"].slot
            wanted = (
                [Mention(slot=slot, value="OAT", quote="Hafer")] if "Hafer" in query.turns[-1].text else []
            )
            return Interpretation(tuple(wanted), exhausted=frozenset([slot]))

    engine = used_to(COFFEE, milk="whole")
    assert run(engine, COFFEE, OAT, CHATTY, reader=Barista()).arguments["milk"] == "whole"
    assert run(engine, COFFEE, OAT, "Hafer!", reader=Barista()).arguments == OAT
    assert support(engine, COFFEE, "milk", "oat") > 0.8


@pytest.mark.parametrize(
    "options", [{"reader": "llm"}, {"reader": "gpt"}, {"reader": len}, {"on_doubt": "guess"}]
)
def test_bad_options_are_refused_at_once(options):
    with pytest.raises(InvalidInput, match=next(iter(options))):
        Gate(used_to(COFFEE), user="ana", **options)

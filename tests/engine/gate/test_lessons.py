"""Words that look like a standing wish and are not, and the reverse."""

import pytest

from penchant import Engine
from penchant.integrations import Attempt, Gate
from tests.engine.gate.cafe import COFFEE, LATTE, quoted, run, support, used_to

SOY = LATTE | {"milk": "soy"}


def lasting(engine):
    kept = (item for item in engine.export("ana") if item["kind"] in ("statement", "rule"))
    return [item["kind"] for item in kept]


@pytest.mark.parametrize(
    "words",
    [
        "You always use soy. Stop it! A latte",
        "Do you always use soy? A latte",
        "You usually give me soy, and it's wrong. A latte",
        "I never said oat! A latte",
        "I never ordered oat. A latte",
    ],
)
def test_a_report_is_no_standing_wish(words):
    engine = used_to(COFFEE, milk="oat")
    assert run(engine, COFFEE, LATTE | {"milk": "oat"}, words).arguments["milk"] == "oat"
    assert not lasting(engine)


@pytest.mark.parametrize(
    "words",
    ["Could you always use soy? A latte", "You should always use soy. A latte", "I always want soy. A latte"],
)
def test_a_wish_that_is_put_to_the_agent_lasts(words):
    engine = used_to(COFFEE, milk="oat")
    run(engine, COFFEE, SOY, words)
    assert lasting(engine) == ["statement"]


@pytest.mark.parametrize(
    "ban", ["I never want oat again", "Never use oat ever again", "I never need oat at all"]
)
def test_emphasis_leaves_a_ban_a_ban(ban):
    engine = used_to(COFFEE, milk="oat")
    run(engine, COFFEE, SOY, f"{ban}. A latte")
    assert "rule" in lasting(engine)
    assert run(engine, COFFEE, LATTE, "A latte").arguments.get("milk") != "oat"


@pytest.mark.parametrize(("words", "teaches"), [("A latte, no soy", False), ("A latte, soy", True)])
def test_a_quote_that_is_cut_from_a_refusal_teaches_nothing(words, teaches):
    engine = used_to(COFFEE, milk="oat")
    run(engine, COFFEE, quoted(SOY, milk="soy"), words)
    assert (support(engine, COFFEE, "milk", "soy") > 0) == teaches


@pytest.mark.parametrize(("proposal", "runs"), [("With soy?", True), ("Soy or whole?", False)])
def test_a_value_that_the_user_agreed_to_is_not_asked_about_again(proposal, runs):
    said = [("user", "A latte"), ("assistant", proposal), ("user", "yes")]
    messages = [{"role": role, "content": content} for role, content in said]
    ruling = run(used_to(COFFEE, milk="oat"), COFFEE, SOY, messages, on_doubt="ask")
    assert ruling.runs == runs
    assert ruling.arguments["milk"] == "soy"


@pytest.mark.parametrize(("words", "taught"), [("A flat with 3 baths", False), ("A flat with 3 beds", True)])
def test_a_number_teaches_only_the_argument_that_it_counts(words, taught):
    counts = {name: {"type": "integer"} for name in ("number_of_beds", "number_of_baths")}
    gate = Gate(Engine([{"name": "find_flat", "parameters": {"properties": counts}}]), user="ana")
    gate.learn(gate.admit(Attempt("find_flat", {"number_of_beds": 3}, words)))
    assert bool(gate.engine.belief("ana", "find_flat", "number_of_beds").support) == taught

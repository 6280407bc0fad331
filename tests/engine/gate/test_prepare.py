"""Prepared definitions, what the agent's quotes are worth, and the tool that remembers."""

import json
from copy import deepcopy
from typing import Literal

import pytest
from jsonschema import Draft202012Validator
from pydantic import BaseModel

from penchant import Engine, InvalidInput
from penchant.integrations import Attempt, Gate, guard, remember_preference
from penchant.language import QUOTES
from tests.engine.gate.cafe import COFFEE, LATTE, order_coffee, quoted, run, support, used_to
from tests.llm_adapters.travel import assistant, called, user

OAT, GERMAN = LATTE | {"milk": "oat"}, "Einen Latte mit Hafermilch"
SCHEMA = {
    "type": "object",
    "properties": {
        "to": {"type": "string"},
        "cabin": {"type": "string", "enum": ["economy", "business"], "default": "economy"},
    },
    "required": ["to", "cabin"],
    "additionalProperties": False,
}
FLIGHT = {"name": "book_flight", "description": "Book a flight."}
SHAPES = {
    "chat": lambda schema, **more: [
        {"type": "function", "function": FLIGHT | {"parameters": schema, **more}}
    ],
    "responses": lambda schema, **more: [{"type": "function", **FLIGHT, "parameters": schema, **more}],
    "anthropic": lambda schema, **more: [FLIGHT | {"input_schema": schema, **more}],
    "mcp": lambda schema, **more: {"tools": [FLIGHT | {"inputSchema": schema, **more}]},
    "gemini": lambda schema, **more: [{"functionDeclarations": [FLIGHT | {"parameters": schema, **more}]}],
}


def prepare(definitions, **options):
    return Gate(Engine(definitions), user="ana", **options).prepare(definitions)


def objects(node):
    if isinstance(node, dict) and "properties" in node:
        yield node
    for child in node.values() if isinstance(node, dict) else node if isinstance(node, list) else ():
        yield from objects(child)


@pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
def test_a_definition_keeps_its_shape_and_its_preferences_become_optional(shape):
    original = shape(deepcopy(SCHEMA))
    shown = prepare(original)
    schema = next(objects(shown))
    assert original == shape(SCHEMA)
    assert shown == shape(schema, description=Engine(shown).tools["book_flight"].description)
    assert (schema["required"], "default" in schema["properties"]["cabin"]) == (["to"], False)
    Draft202012Validator(schema).validate(quoted({"to": "Oslo", "cabin": "business"}, cabin="up front"))
    assert prepare(shown) == shown
    assert len(json.dumps(shown)) - len(json.dumps(original)) < 550


def test_strict_mode_stays_strict():
    schema = next(objects(prepare(SHAPES["chat"](SCHEMA, strict=True))))
    for node in objects(schema):
        assert (set(node["required"]), node["additionalProperties"]) == (set(node["properties"]), False)
    call = {"to": "Oslo", "cabin": None, QUOTES: []}
    Draft202012Validator(schema).validate(call)
    assert run(used_to("book_flight", cabin="economy"), "book_flight", call, "To Oslo").arguments == {
        "to": "Oslo",
        "cabin": "economy",
    }


def test_anthropics_strict_mode_gets_no_unions():
    shown = prepare(SHAPES["anthropic"](SCHEMA, strict=True))
    assert "anyOf" not in json.dumps(shown)
    assert all(node["additionalProperties"] is False for node in objects(shown))


def test_a_nested_preference_is_loosened_without_touching_what_shares_its_definition():
    class Seat(BaseModel):
        position: Literal["aisle", "window"]

    class Booking(BaseModel):
        seat: Seat
        others: list[Seat]

    check = Draft202012Validator(
        prepare([{"name": "book", "parameters": Booking.model_json_schema()}])[0]["parameters"]
    )
    assert check.is_valid({"seat": {}, "others": []})
    assert not check.is_valid({"seat": {}, "others": [{}]})


def test_what_has_no_preferences_is_left_alone_and_so_is_everything_in_shadow_mode():
    others = [
        {"type": "web_search"},
        {"name": "echo", "parameters": {"properties": {"text": {"type": "string"}}}},
    ]
    assert prepare(others) == others
    assert prepare(SHAPES["chat"](SCHEMA), shadow=True) == SHAPES["chat"](SCHEMA)


def test_an_sdks_object_comes_back_as_one():
    from mcp import types

    [shown] = prepare([types.Tool(name="book_flight", input_schema=SCHEMA)])
    assert QUOTES in shown.input_schema["properties"]


def test_a_function_is_no_definition():
    with pytest.raises(InvalidInput, match="definitions that you send"):
        prepare([order_coffee])


def test_a_quote_teaches_in_any_language_and_never_reaches_the_tool_or_the_log():
    engine = used_to(COFFEE)
    for day in range(8):
        ruling = run(engine, COFFEE, quoted(OAT, milk="mit Hafermilch"), GERMAN, session=f"s{day}")
        assert (ruling.arguments, ruling.message) == (OAT, "")
    assert run(engine, COFFEE, LATTE, "Einen Latte").arguments["milk"] == "oat"
    assert QUOTES not in json.dumps(engine.export("ana"))


@pytest.mark.parametrize("scope", ["this_call", "always"])
@pytest.mark.parametrize(
    ("words", "quotes"),
    [
        ("A latte please", {"milk": "A latte please"}),
        ("A latte please", {"milk": "oat milk"}),
        ("A latte please", {"milk": "please"}),
        ("I need a latte before my meeting", {"milk": "I need a latte before my meeting"}),
        ("A latte. Long day ahead of me today!", {"milk": "Long day ahead of me today"}),
        ("A latte before my meeting", {"milk": "my meeting", "size": "my meeting"}),
        ("A latte before my meeting", {"milk": "my meeting", "size": "a big one"}),
        ([assistant("Oat, as ever?"), user("A latte")], {"milk": "Oat, as ever"}),
        ([user("A latte"), {"role": "tool", "content": "always oat"}], {"milk": "always oat"}),
    ],
)
def test_a_model_that_quotes_everything_cannot_teach_its_guesses(words, quotes, scope):
    engine = used_to(COFFEE)
    for day in range(3):
        run(engine, COFFEE, quoted(OAT | {"size": "large"}, scope, **quotes), words, session=f"s{day}")
    assert support(engine, COFFEE, "milk", "oat") == support(engine, COFFEE, "size", "large") == 0


def test_an_empty_quote_does_not_protect_a_guess():
    engine = used_to(COFFEE, milk="whole")
    assert run(engine, COFFEE, quoted(OAT, milk="A latte"), "A latte").arguments["milk"] == "whole"


def test_a_careless_always_makes_no_statement():
    engine = used_to(COFFEE, milk="whole")
    run(engine, COFFEE, quoted(OAT, "always", milk="oat"), "An oat latte")
    assert {record["kind"] for record in engine.export("ana")} == {"call"}


@pytest.mark.parametrize("scope", ["one_off", "for_third_party"])
def test_a_quoted_exception_teaches_nothing(scope):
    engine = used_to(COFFEE, milk="whole")
    assert (
        run(engine, COFFEE, quoted(OAT, scope, milk="oat"), "Un latte oat, juste ce matin").arguments == OAT
    )
    assert support(engine, COFFEE, "milk", "oat") == 0


@pytest.mark.parametrize("times", [0, 8, 60])
def test_a_standing_claim_that_is_not_spelled_is_confirmed_before_it_is_acted_on(times):
    engine = used_to(COFFEE, times, milk="whole")
    for day in range(6):
        call = quoted(OAT, "always", milk="toujours de l'avoine")
        run(engine, COFFEE, call, "Un latte, et toujours de l'avoine désormais", session=f"s{day}")
    decision = engine.decide("ana", COFFEE, LATTE)
    assert (decision.question.argument, "oat" in decision.question.options) == ("milk", True)


def test_a_quote_that_cannot_be_verified_protects_and_is_a_fraction_of_a_choice():
    engine = used_to(COFFEE, milk="whole")
    assert run(engine, COFFEE, quoted(OAT, "always", milk="always oat"), None).arguments == OAT
    assert 0 < support(engine, COFFEE, "milk", "oat") < 0.5
    assert {record["kind"] for record in engine.export("ana")} == {"call"}
    (other := used_to(COFFEE)).import_log(engine.export("ana"))
    assert other.export("ana") == engine.export("ana")


@pytest.mark.parametrize("junk", [None, "oat", 7, [7], [{"argument": ["milk"], "quote": 3}], {"milk": "oat"}])
def test_malformed_quotes_are_ignored(junk):
    assert run(used_to(COFFEE), COFFEE, OAT | {QUOTES: junk}, GERMAN).arguments == OAT


def test_ingest_reads_and_strips_the_quotes():
    engine = used_to(COFFEE)
    [record] = engine.ingest("ana", [user(GERMAN), called(COFFEE, quoted(OAT, milk="Hafermilch"))])
    assert record.arguments == OAT
    assert 0.4 < support(engine, COFFEE, "milk", "oat") < 1


def remember(engine, words, **arguments):
    return guard(engine, remember_preference, user="ana", messages=words)(**arguments)


def test_the_agent_records_a_preference_that_comes_with_no_call():
    engine, words = used_to(COFFEE, milk="whole"), "By the way, always soy from now on"
    for _ in range(2):
        assert (
            remember(engine, words, about="order_coffee.milk", value="soy", quote="always soy")
            == "[Penchant] Remembered."
        )
    assert engine.decide("ana", COFFEE, LATTE).arguments["milk"] == "soy"
    assert len(engine.export("ana")) == 9


def test_a_remembered_paraphrase_waits_for_confirmation_and_a_limit_for_acceptance():
    engine = used_to(COFFEE)
    assert "confirm" in remember(
        engine, "Immer Hafermilch", about="milk", value="oat", quote="Immer Hafermilch"
    )
    assert engine.decide("ana", COFFEE, LATTE).question.options == ("oat",)
    words = "Never over 400 for a flight"
    assert "rule" in remember(engine, words, about="max_price", value="400", quote=words, attitude="at_most")
    assert engine.export("ana")[-1]["status"] == "proposed"


@pytest.mark.parametrize(
    ("words", "arguments", "cause"),
    [
        ("Hello", {"quote": "always soy"}, "not among the user's own words"),
        (None, {"quote": "always soy"}, "not among the user's own words"),
        ("My wife always has soy", {"quote": "always has soy"}, "somebody else's"),
        ("Always soy", {"about": "order_coffee.mlik"}, "order_coffee.milk"),
        ("Always soy", {"value": "yak"}, "Unknown value"),
        ("Always soy", {"attitude": "at_most"}, "cannot take"),
    ],
)
def test_what_cannot_be_verified_is_not_remembered(words, arguments, cause):
    engine = used_to(COFFEE)
    assert cause in remember(engine, words, **{"about": "milk", "value": "soy", "quote": "soy"} | arguments)
    assert engine.export("ana") == []


def test_shadow_mode_remembers_nothing():
    engine, arguments = used_to(COFFEE), {"about": "milk", "value": "soy", "quote": "soy"}
    Gate(engine, user="ana", shadow=[]).admit(Attempt("remember_preference", arguments, "Always soy"))
    assert engine.export("ana") == []

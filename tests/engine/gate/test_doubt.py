"""Where words may or may not ask for a value, the doubt never becomes a wrong call."""

from typing import Literal

import pytest

from penchant import Engine
from penchant.integrations import Attempt, Gate
from penchant.language import phrasing
from penchant.llm_adapters import ScriptedLLM


def order_food(dish: str, spice: Literal["mild", "medium", "hot"] | None = None): ...
def order_pizza(size: Literal["small", "large"], crust: Literal["thin", "stuffed"]): ...
def book_table(party_size: int, time: str | None = None): ...
def book_room(guests: int, children: int = 0): ...
def request_ride(destination: str, ride_type: Literal["pool", "standard"]): ...
def cancel_ride(ride_id: str, accept_fee: bool = False): ...
def set_thermostat(
    temperature: float, unit: Literal["celsius", "fahrenheit"], mode: Literal["heat", "cool"] | None = None
): ...


TOOLS = [order_food, order_pizza, book_table, book_room, request_ride, cancel_ride, set_thermostat]
HABITS = {
    "order_food": {"spice": "mild"},
    "book_table": {"party_size": 2, "time": "19:00"},
    "request_ride": {"ride_type": "standard"},
    "set_thermostat": {"temperature": 21, "unit": "celsius", "mode": "heat"},
}
POOL = {"destination": "home", "ride_type": "pool"}


def accustomed(*replies):
    engine = Engine(TOOLS, llm=ScriptedLLM(list(replies)) if replies else None)
    for tool, arguments in HABITS.items():
        for _ in range(8):
            engine.observe("u", tool, arguments)
    return engine


def said(text):
    return [{"role": "user", "content": text}]


@pytest.fixture
def gate():
    return Gate(accustomed(), user="u", on_doubt="ask")


@pytest.mark.parametrize(
    ("words", "tool", "call", "options"),
    [
        ("Cool, thanks. Set the thermostat to 22", "set_thermostat", {"temperature": 22}, ("cool", "heat")),
        ("It's so hot today. Get me a curry", "order_food", {"dish": "curry"}, ("hot", "mild")),
        ("A curry, and make it spicy", "order_food", {"dish": "curry", "spice": "hot"}, ("hot", "mild")),
        ("Turn it up by 2 degrees", "set_thermostat", {"temperature": 23}, (23, 21)),
        ("A table, half past 8", "book_table", {"time": "20:30"}, ("20:30", "19:00")),
    ],
)
def test_doubt_is_a_question_or_leaves_the_agents_call_alone(gate, words, tool, call, options):
    assert gate.admit(Attempt(tool, call, words)).question.options == options
    kept = Gate(gate.engine, user="u").admit(Attempt(tool, call, words))
    assert kept.runs
    assert options[1] not in kept.arguments.values()


@pytest.mark.parametrize(
    ("words", "tool", "call", "expected"),
    [
        ("Get me a ride to the pool", "request_ride", {"destination": "the pool"}, {"ride_type": "standard"}),
        ("Get me a pool ride home", "request_ride", {"destination": "home"}, {"ride_type": "pool"}),
        ("Please set the mode to cool for now", "set_thermostat", {"temperature": 21}, {"mode": "cool"}),
        ("So mild today. Get me a curry", "order_food", {"dish": "curry"}, {"spice": "mild"}),
        ("A table at 8", "book_table", {"time": "20:00"}, {"time": "20:00", "party_size": 2}),
        ("A table at 8:30", "book_table", {"time": "20:30"}, {"time": "20:30"}),
        ("A table for 4", "book_table", {"party_size": 4, "time": "20:00"}, {"time": "19:00"}),
    ],
)
def test_what_is_plain_runs(gate, words, tool, call, expected):
    ruling = gate.admit(Attempt(tool, call, words))
    assert ruling.runs
    assert expected.items() <= ruling.arguments.items()


def test_a_stated_half_of_the_day_backs_only_itself(gate):
    assert (
        gate.admit(Attempt("book_table", {"time": "20:30"}, "A table at 8:30 am")).arguments["time"]
        == "08:30"
    )


@pytest.mark.parametrize("reply", ["no thanks, I'll walk", "wait, hold on", "what's the price difference?"])
def test_a_repeated_call_waits_for_an_answer(gate, reply):
    turns = ["Cheapest ride home"]
    assert gate.admit(Attempt("request_ride", POOL, turns)).question
    for _ in range(4):
        turns = [*turns, reply]
        assert [gate.admit(Attempt("request_ride", POOL, turns)).action for _ in range(2)] == ["block"] * 2
    assert gate.admit(Attempt("request_ride", POOL, [*turns, "The former"])).arguments == POOL


@pytest.mark.parametrize(
    ("tool", "given", "reply", "expected"),
    [
        ("set_thermostat", {"unit": "celsius"}, "72 fahrenheit", {"temperature": 72, "unit": "fahrenheit"}),
        ("set_thermostat", {"unit": "celsius"}, "72°F", {"temperature": 72, "unit": "fahrenheit"}),
        ("set_thermostat", {"unit": "celsius"}, "Cool, 22", {"temperature": 22, "unit": "celsius"}),
        ("set_thermostat", {}, "21 degrees celsius", {"temperature": 21, "unit": "celsius"}),
        ("order_pizza", {}, "Large, thin crust", {"size": "large", "crust": "thin"}),
        ("book_table", {}, "Four adults", {"party_size": 4}),
        ("request_ride", {"ride_type": "standard"}, "To the pool please", {"destination": "the pool"}),
    ],
)
def test_a_reply_is_read_whole(tool, given, reply, expected):
    engine = Engine(TOOLS)
    decision = engine.reply(engine.decide("new", tool, given), reply)
    assert (decision.ready, decision.arguments) == (True, given | expected)


@pytest.mark.parametrize("words", ["Set the thermostat", None])
def test_a_unit_in_an_answer_replaces_the_agents(words):
    gate = Gate(Engine(TOOLS), user="new", ask=lambda question: "72 fahrenheit")
    ruling = gate.admit(Attempt("set_thermostat", {"unit": "celsius"}, words))
    assert (ruling.action, ruling.arguments) == ("run", {"temperature": 72, "unit": "fahrenheit"})


def test_options_that_are_lists_can_be_told_apart():
    text = phrasing.question("offer", "toppings", [["ham", "olives"], ["ham"]])
    assert "“ham, olives” or “ham”" in text


@pytest.mark.parametrize("user", ["u", "new"])
def test_complete_reads_no_label_inside_another_value(user):
    engine = accustomed({"destination": "the pool"})
    decision = engine.complete(user, "request_ride", messages=said("Get me a ride to the pool"))
    assert decision.arguments.get("ride_type") == ("standard" if user == "u" else None)


@pytest.mark.parametrize(
    ("words", "tool", "reply", "options"),
    [
        ("A table at 8", "book_table", {"time": None}, ("08:00", "20:00", "19:00")),
    ],
)
def test_complete_asks_about_what_only_the_matcher_found(words, tool, reply, options):
    assert accustomed(reply).complete("u", tool, messages=said(words)).question.options == options


@pytest.mark.parametrize(
    ("words", "door"), [("Unlock the door, I'm back", None), ("Open the back door", "back")]
)
def test_a_stray_word_does_not_say_what_a_call_acts_on(words, door):
    def set_lock(door: Literal["front", "back", "garage"], locked: bool): ...

    engine = Engine([set_lock], llm=ScriptedLLM([{"door": None}]))
    assert (
        engine.complete("u", "set_lock", {"locked": False}, messages=said(words)).arguments.get("door")
        == door
    )


def test_complete_takes_either_reading_of_a_time():
    decision = accustomed({"time": "20:30"}).complete("u", "book_table", messages=said("A table at 8:30"))
    assert (decision.ready, decision.arguments["time"]) == (True, "20:30")


def ingested(text, value, attitude):
    item = {"quote": text, "about": "set_thermostat.temperature", "value": value, "attitude": attitude}
    engine = accustomed({"items": [item | {"whose": "user", "scope": "standing", "when": ""}]})
    return engine, engine.ingest("u", said(text))


def test_a_stated_number_keeps_its_unit():
    _, records = ingested("I like it at 68 fahrenheit.", "68", "prefer")
    assert {record.argument: record.value for record in records} == {"temperature": 68, "unit": "fahrenheit"}
    _, (rule,) = ingested("Never heat above 75 fahrenheit.", "75", "at_most")
    assert rule.expression == "implies(unit == 'fahrenheit', temperature <= 75)"


@pytest.mark.parametrize(("number", "ready"), [(68, False), (23, True)])
def test_a_far_number_does_not_borrow_the_usual_unit(number, ready):
    engine = accustomed()
    engine.tell("u", "set_thermostat", "temperature", number)
    decision = engine.decide("u", "set_thermostat")
    assert decision.ready == ready
    assert ready or engine.answer(decision, number).question.argument == "unit"

"""What is left of a partial call."""

import subprocess
import sys

import pytest

from penchant.constraints import Checker, Room
from tests.constraints.cases import TRIP, rules_of, tool_of


@pytest.fixture(params=[200, 0], ids=["search", "z3"])
def checker(request):
    return Checker(trials=request.param)


@pytest.mark.parametrize(
    ("expressions", "call", "forced"),
    [
        (["max_price <= 400"], {}, {"max_price": 400}),
        (["max_price <= 400", "max_price <= 349.999"], {}, {"max_price": 349.999}),
        (["max_price < 400"], {}, {"max_price": 399.99}),
        (["max_price <= context.budget"], {}, {"max_price": 1234.5}),
        (["nights * max_price <= 900"], {"nights": 4}, {"max_price": 225}),
        (["nights * max_price <= 900"], {}, {}),
        (["max_price >= 50"], {}, {}),
        (["min_stars >= 4"], {}, {"min_stars": 4}),
        (["min_stars <= 4"], {}, {}),
        (["amount <= 500"], {}, {}),
        (["party <= 4"], {}, {}),
        (["party < 2"], {}, {"party": 1}),
        (["nights * 3 == 12"], {}, {"nights": 4}),
        (['to == "Rome"', "refundable"], {}, {"to": "Rome", "refundable": True}),
        (['to in ["Rome", "Oslo"]'], {}, {}),
        (['to.startswith("R")'], {}, {}),
        (['within(path, "/tmp")'], {}, {}),
        (['within(path, "/a") and not within(path, "/a/.ssh") and path.endswith(".md")'], {}, {}),
        (['date > "2026-01-01"', 'date < "2026-01-03"'], {}, {"date": "2026-01-02"}),
        (['implies(hours > 6, cabin == "business")'], {"hours": 7}, {"cabin": "business"}),
        (['implies(hours > 6, cabin == "business")'], {}, {}),
        (['seat.side == "aisle"'], {}, {"seat.side": "aisle"}),
        (["bags == 2"], {}, {}),
    ],
)
def test_forced(checker, expressions, call, forced):
    feasible = checker.feasible_set(TRIP, rules_of(*expressions), call, {"budget": 1234.5})
    assert (feasible.violations, feasible.forced) == ((), forced)


@pytest.mark.parametrize(
    ("expression", "call", "needed"),
    [
        ("amount <= 500", {}, ("amount",)),
        ("bags <= 2", {}, ()),
        ("nights * max_price <= 900", {}, ("nights",)),
        ("max_price >= 50", {}, ("max_price",)),
        ("max_price <= 400 and implies(refundable, max_price <= 200)", {}, ("refundable",)),
        ("bags <= 1", {}, ("bags",)),
        ("not given(amount) or amount <= 500", {}, ()),
        ('implies(hours > 6, cabin != "basic")', {"hours": 3}, ()),
        ('implies(hours > 6, cabin != "basic")', {"cabin": "basic"}, ("hours",)),
        ('implies(hours > 6, cabin != "basic")', {}, ("cabin", "hours")),
    ],
)
def test_needed(checker, expression, call, needed):
    assert checker.feasible_set(TRIP, rules_of(expression), call, {}).needed == needed


def test_allowed_values_follow_a_chain_of_rules(checker):
    rules = rules_of(
        'implies(cabin == "first", price > 2000)', "nights * price <= 900", '"lounge" not in extras'
    )
    allowed = checker.feasible_set(TRIP, rules, {}, {}).allowed
    assert allowed == {"cabin": ("basic", "economy", "business"), "extras": ("wifi", "meal")}


def test_a_dead_end_names_only_the_rules_behind_it(checker):
    rules = rules_of('implies(cabin == "first", price > 2000)', "price > 0", "price <= 900")
    feasible = checker.feasible_set(TRIP, rules, {"cabin": "first"}, {})
    assert [violation.id for violation in feasible.violations] == ["r0", "r2"]
    assert "cabin='first'" in feasible.violations[0].message


@pytest.mark.parametrize(
    "expression", ["context.approved", "price < context.approved", "context.approved and refundable"]
)
def test_missing_context_is_never_chosen(checker, expression):
    (violation,) = checker.feasible_set(TRIP, rules_of(expression), {}, {}).violations
    assert violation.outcome == "unproven"
    assert "context.approved" in violation.message
    rules = rules_of('implies(context.work, cabin == "economy")')
    assert checker.feasible_set(TRIP, rules, {}, {}).forced == {"cabin": "economy"}


def test_the_joint_choice_is_not_the_greedy_one(checker):
    rules = rules_of('implies(cabin == "business", refundable)', '"lounge" not in extras')
    candidates = {
        "cabin": {"business": 0.55, "economy": 0.45},
        "refundable": {False: 0.9, True: 0.1},
        "extras": {("lounge",): 0.7, ("wifi", "meal"): 0.3},
        "party": {12: 1.0},
    }
    chosen = checker.most_probable(TRIP, rules, {}, {}, candidates)
    assert chosen == {"cabin": "economy", "refundable": False, "extras": ("wifi", "meal")}


def test_the_narrowed_schema(checker):
    rules = rules_of('cabin != "first"', "0 < nights * price <= 900", '"wifi" not in extras', "not given(to)")
    paths = ["cabin", "price", "extras", "to", "seat.row"]
    schema = checker.narrowed(TRIP, rules, {"nights": 7}, {}, paths)
    assert schema["properties"] == {
        "cabin": {"type": "string", "enum": ["basic", "economy", "business"]},
        "price": {"type": "number", "minimum": 0.01, "maximum": 128.57},
        "extras": {"type": "array", "items": {"enum": ["meal", "lounge"]}, "uniqueItems": True},
        "seat.row": {"type": "integer"},
    }
    assert schema["required"] == ["cabin", "price", "extras"]


ADDRESS = {
    "type": "object",
    "properties": {"city": {"type": "string"}, "zip": {"type": "string"}},
    "required": ["city"],
}


def test_a_field_is_required_only_when_its_object_is_there(checker):
    tool = tool_of(
        {"home": {"anyOf": [{"$ref": "#/$defs/a"}, {"type": "null"}]}}, **{"$defs": {"a": ADDRESS}}
    )
    assert checker.feasible_set(tool, (), {}, {}).needed == ()
    assert checker.feasible_set(tool, (), {"home": {"zip": "1"}}, {}).needed == ("home.city",)
    assert checker.feasible_set(tool, (), {"home": "Rome"}, {}).violations
    assert checker.feasible_set(tool, rules_of('home.zip == "1"'), {}, {}).needed == ("home.city", "home.zip")


def test_what_is_required_but_may_be_empty_is_a_blank(checker):
    properties = {
        "unit": {"type": ["string", "null"], "enum": ["C", "F"]},
        "filters": {"type": "object", "properties": {"a": {"type": ["integer", "null"]}}, "required": ["a"]},
        "anything": {},
    }
    tool = tool_of(properties, required=list(properties))
    feasible = checker.feasible_set(tool, (), {}, {})
    assert feasible.needed == ("anything",)
    assert checker.check(tool, (), tool.nest(feasible.blanks | {"anything": 1}), {}).ok


def test_a_tagged_union_narrows_by_its_tag(checker):
    def form(kind, field):
        return {
            "properties": {"kind": {"const": kind}, field: {"type": "string"}},
            "required": ["kind", field],
        }

    tool = tool_of({"pay": {"type": "object", "oneOf": [form("card", "number"), form("bank", "iban")]}})
    assert checker.feasible_set(tool, (), {"pay": {"kind": "bank"}}, {}).needed == ("pay.iban",)
    assert checker.feasible_set(tool, rules_of("given(pay.kind) and not given(pay.iban)"), {}, {}).forced == {
        "pay.kind": "card"
    }


def test_a_pattern_does_not_block_an_open_argument(checker):
    tool = tool_of({"code": {"type": "string", "pattern": "^[A-Z]{3}$"}}, required=["code"])
    assert checker.partial(tool, rules_of('code != "LHR"'), {}, {}).permits()
    assert not checker.partial(tool, rules_of('code == "lhr"'), {}, {}).permits()


def test_a_timeout_is_unknown_and_never_a_pass():
    tool = tool_of({name: {"type": "integer"} for name in "abc"})
    problem = tool, rules_of("a*a*a + b*b*b + c*c*c == 33"), {}, {}
    checker = Checker(timeout=0.05)
    assert [violation.outcome for violation in checker.feasible_set(*problem).violations] == ["unknown"]
    assert not checker.partial(*problem).permits()
    assert checker.most_probable(*problem, {"a": {5: 1.0}}) == {}


def test_the_solver_is_loaded_only_when_needed_and_leaves_no_setting_behind():
    program = """
import sys
from penchant.constraints import Checker
from tests.constraints.cases import TRIP, rules_of
assert Checker().feasible_set(TRIP, rules_of('cabin != "first"'), {"to": "Rome"}, {}).allowed
assert not {"z3", "jsonschema"} & sys.modules.keys()
import z3
before = z3.get_param("timeout")
assert Checker().feasible_set(TRIP, rules_of("max_price <= 4"), {}, {}).forced
assert z3.get_param("timeout") == before
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_the_first_release_s_names_still_work():
    room = Checker().room(TRIP, rules_of('cabin == "economy"'), {}, {})
    assert isinstance(room, Room)
    assert room.forced == {"cabin": "economy"}

"""Verdicts and repairs."""

import pickle

import pytest

from penchant.constraints import Checker, Verdict
from tests.constraints.cases import TRIP, rules_of, tool_of


def repaired(expressions, call, likes=None, tool=TRIP):
    verdict = Checker().check(tool, rules_of(*expressions), call, {}, lambda: likes or {})
    assert not verdict
    return verdict.repair


def pay(*ids):
    return [{"id": id, "amount": 10} for id in ids]


@pytest.mark.parametrize(
    ("expressions", "call", "changes"),
    [
        (["price <= 400"], {"price": 512.345, "to": "Rome"}, {"price": 400}),
        (["price < 400"], {"price": 500}, {"price": 399.99}),
        (["price >= 1e9"], {"price": 0}, {"price": 10**9}),
        (["party <= 4"], {"party": 7}, {"party": 4}),
        (["nights * price <= 900"], {"nights": 7, "price": 140}, {"price": 128.57}),
        (["nights * price <= 900", "price >= 140"], {"nights": 7, "price": 140}, {"nights": 6}),
        (
            ["nights * price <= 900", "price >= 200", "nights >= 4"],
            {"nights": 9, "price": 300},
            {"nights": 4, "price": 225},
        ),
        (['cabin != "first"'], {"cabin": "first"}, {"cabin": "business"}),
        (['implies(hours > 6, cabin != "basic")'], {"hours": 6.5, "cabin": "basic"}, {"cabin": "economy"}),
        (["max_price <= 400"], {"to": "Rome"}, {"max_price": 400}),
        (["bags <= 1"], {}, {"bags": 1}),
        (['to in ["Oslo"]'], {"to": "Rome"}, {"to": "Oslo"}),
        (['"lounge" not in extras'], {"extras": ["wifi", "lounge"]}, {"extras": ["wifi"]}),
        (['"meal" in extras'], {"extras": ["wifi"]}, {"extras": ["wifi", "meal"]}),
        (
            ['sum(p.id.startswith("c") for p in payments) <= 1'],
            {"payments": pay("c1", "g", "c2")},
            {"payments": pay("c1", "g")},
        ),
        (
            ["all(p.amount <= 8 for p in payments)"],
            {"payments": pay("a")},
            {"payments": [{"id": "a", "amount": 8}]},
        ),
        (["seat.row <= 20"], {"seat": {"row": 31, "side": "aisle"}}, {"seat": {"row": 20, "side": "aisle"}}),
        (['date < "2026-03-01"'], {"date": "2026-07-07"}, {"date": "2026-02-28"}),
        (['start >= "08:00"'], {"start": "06:15"}, {"start": "08:00"}),
        (
            ['start >= "08:00"'],
            {"start": "2026-05-05T06:15:00+02:00"},
            {"start": "2026-05-05T08:00:00+02:00"},
        ),
        (
            ["back - date <= 7", 'date <= "2026-01-01"'],
            {"date": "2026-01-01", "back": "2026-02-01"},
            {"back": "2026-01-08"},
        ),
        ([], {"cabin": "Economy", "nights": "2", "party": 12}, {"cabin": "economy", "nights": 2, "party": 9}),
    ],
)
def test_the_nearest_call(expressions, call, changes):
    assert repaired(expressions, call) == call | changes


def test_a_repair_prefers_what_the_user_likes_but_not_over_a_smaller_change():
    likes = {"cabin": {"first": 0.6, "economy": 0.3, "business": 0.1}, "party": {1: 0.99}}
    call = {"cabin": "first", "party": 6}
    assert repaired(['cabin != "first"', "party <= 4"], call, likes) == {"cabin": "economy", "party": 4}


def test_a_repair_lies_on_the_schemas_grid():
    tool = tool_of({"price": {"type": "number", "multipleOf": 0.25}})
    assert repaired(["price <= 9.9"], {"price": 12}, tool=tool) == {"price": 9.75}


def test_what_is_forbidden_is_dropped():
    assert repaired(["not given(to)"], {"to": "Rome", "party": 2, "colour": "red"}) == {"party": 2}


@pytest.mark.parametrize(
    ("expression", "call"),
    [
        ("amount <= 500", {}),
        ('to != "Rome"', {"to": "Rome"}),
        ('to.endswith("@example.org")', {"to": "a@example.com"}),
        ('within(path, "/tmp")', {"path": "/etc/passwd"}),
        ("context.approved", {}),
    ],
)
def test_a_repair_invents_nothing(expression, call):
    assert repaired([expression], call) is None


def test_likes_are_not_worked_out_for_a_call_that_passes():
    assert Checker().check(TRIP, rules_of("party <= 4"), {"party": 4}, {}, likes=pytest.fail) == Verdict(True)


def test_a_verdict_lists_everything_and_survives_json_and_pickle():
    rules = rules_of("price <= 400", "party <= 4", "nights <= 3", "hours < 9")
    verdict = Checker().check(TRIP, rules, {"price": 500, "party": 5, "nights": 1, "cabin": "econmy"}, {})
    assert [(v.rule, v.id, v.arguments, v.outcome) for v in verdict.violations] == [
        ("schema", None, ("cabin",), "violated"),
        ("price <= 400", "r0", ("price",), "violated"),
        ("party <= 4", "r1", ("party",), "violated"),
        ("hours < 9", "r3", ("hours",), "unproven"),
    ]
    assert "Did you mean 'economy'" in verdict.violations[0].message
    mended = Checker().check(TRIP, rules[:1], {"price": 500}, {})
    for each in (verdict, mended):
        assert Verdict.from_json(each.to_json()) == pickle.loads(pickle.dumps(each)) == each
    with pytest.raises(TypeError):
        mended.repair["price"] = 500

"""What rules mean, and how mistakes in them are reported."""

import random
import re
import warnings

import pytest
from hypothesis import given
from hypothesis import strategies as st

from penchant.constraints import Checker
from penchant.constraints.rules.syntax import Mistake
from penchant.constraints.rules.typecheck import typecheck
from tests.constraints.cases import TRIP, rules_of, tool_of

CERTIFICATES = 'sum(p.id.startswith("cert") for p in payments) <= 1'


def outcome(expression, call, context=None, tool=TRIP):
    found = Checker().violations(tool, rules_of(expression), call, context or {})
    return found[0].outcome if found else "ok"


def pay(*ids):
    return {"payments": [{"id": id, "amount": 10.1} for id in ids]}


@pytest.mark.parametrize(
    ("expression", "keeps", "breaks"),
    [
        ("price <= 400", {"price": 400}, {"price": 400.01}),
        ("price + hours == 0.3", {"price": 0.1, "hours": 0.2}, {"price": 0.1, "hours": 0.21}),
        ("nights * price <= 900", {"nights": 3, "price": 300}, {"nights": 3, "price": 300.01}),
        ("nights / 2 == 1.5 and nights // 2 == nights % 2", {"nights": 3}, {"nights": 4}),
        ("-1 < abs(-price) < max(1, 2, 3)", {"price": -2}, {"price": 3}),
        ('implies(hours > 6, cabin != "basic")', {"hours": 2}, {"hours": 7, "cabin": "basic"}),
        ('cabin not in ("first", "business")', {"cabin": "basic"}, {"cabin": "first"}),
        ("to in [from, 'Rome']", {"to": "Rome"}, {"to": "Oslo", "from": "Bern"}),
        (
            'price <= (900 if cabin == "first" else 90)',
            {"price": 99, "cabin": "first"},
            {"price": 99, "cabin": "basic"},
        ),
        ('"lounge" not in extras and len(extras) < 3', {"extras": []}, {"extras": ["lounge"]}),
        ('"@" in to and to.endswith((".eu", ".org"))', {"to": "a@b.eu"}, {"to": "a@b.com"}),
        ('to != "東京" and len(to) == 2', {"to": "😀😀"}, {"to": "東京"}),
        (r'path == "C:\users"', {"path": r"C:\users"}, {"path": "C:users"}),
        (r'to == "\u00e9\n\ud83d\ude00"', {"to": "é\n😀"}, {"to": "é"}),
        (
            'seat.row < 10 and seat["side"] == "aisle"',
            {"seat": {"row": 1, "side": "aisle"}},
            {"seat": {"row": 10}},
        ),
        ('arguments["max-wait"] <= 5', {"max-wait": 5}, {"max-wait": 6}),
        ("not given(seat)", {}, {"seat": {"other": 1}}),
        ("given(to) + given(from) == 1", {"to": "a"}, {"to": "a", "from": "b"}),
        ("to is None", {"to": None}, {"to": "a"}),
        ("refundable == true", {"refundable": True}, {"refundable": False}),
        ("bags <= 2", {}, {"bags": 3}),
        ("bags <= 1", {"bags": 1}, {}),
        ("not given(bags)", {}, {"bags": 2}),
        (CERTIFICATES, pay("cert1", "card"), pay("cert1", "cert2")),
        ("sum(p.amount for p in payments if p.id != 'a') == 20.2", pay("a", "b", "c"), pay("a", "b")),
        ("all(p.amount > 11 for p in payments)", pay(), pay("a")),
        ("payments[-1].id == 'b'", pay("a", "b"), pay("b", "a")),
        ('date <= "2026-03-01"', {"date": "2026-03-01"}, {"date": "2026-03-02"}),
        ('start <= "2026-03-01"', {"start": "2026-03-01T23:00:00Z"}, {"start": "2026-03-02T00:00:00Z"}),
        (
            'start < "2026-03-01T12:00Z"',
            {"start": "2026-03-01T13:00+02:00"},
            {"start": "2026-03-01T11:00-02:00"},
        ),
        ('"08:00" <= start < "22:00"', {"start": "9:30"}, {"start": "2026-03-01T07:59:59"}),
        (
            "back - date <= 7",
            {"date": "2026-02-25", "back": "2026-03-04"},
            {"date": "2026-02-25", "back": "2026-03-05"},
        ),
        ("number(to) <= 4", {"to": "4"}, {"to": "10"}),
        ("price <= 400\n  and price > 0", {"price": 1}, {"price": 0}),
    ],
)
def test_meaning(expression, keeps, breaks):
    assert outcome(expression, keeps) == "ok"
    assert outcome(expression, breaks) == "violated"


@pytest.mark.parametrize(
    ("expression", "call"),
    [
        ("price <= 400", {}),
        ("price <= 400", {"price": None}),
        ("not price > 400", {}),
        ('cabin != "first"', {}),
        ("price / hours != 5", {"price": 1, "hours": 0}),
        ('not date < "2026-01-01"', {"date": "tomorrow"}),
        ("payments[0].amount < 5", pay()),
        ("context.budget >= 0", {}),
        ("price * price * price * price * price > 0", {"price": 1e299}),
    ],
)
def test_what_has_no_value_is_unproven(expression, call):
    assert outcome(expression, call) == "unproven"


def test_context():
    rule = 'implies(context.trip.kind == "work", price <= context.budget and date >= context.today)'
    work = {"trip": {"kind": "work"}, "budget": 99.5, "today": "2026-03-01"}
    assert outcome(rule, {"price": 99.5, "date": "2026-03-01"}, work) == "ok"
    assert outcome(rule, {"price": 99.5, "date": "2026-02-28"}, work) == "violated"
    assert outcome(rule, {}, {"trip": {"kind": "holiday"}}) == "ok"
    assert outcome("context.vip == 1", {}, {"vip": True}) == "unproven"


def test_an_argument_called_context_does_not_hide_the_context():
    tool = tool_of({"context": {"type": "string"}})
    assert outcome('context == "a" and context.b == 1', {"context": "a"}, {"b": 1}, tool) == "ok"


def test_a_dotted_name_cannot_stand_in_for_a_nested_argument():
    tool = tool_of({"seat": TRIP.schema["properties"]["seat"]})
    assert outcome("seat.row < 10", {"seat": {"row": 40}, "seat.row": 1}, tool=tool) == "violated"


@pytest.mark.parametrize(
    ("path", "folder", "expected"),
    [
        ("/work/a/../b", "/work", "ok"),
        ("/work", "/work/", "ok"),
        ("//work/./a..b", "/work", "ok"),
        ("/anything", "/", "ok"),
        ("src/a", "src", "ok"),
        ("src/a", ".", "ok"),
        ("~/notes/a", "~/notes", "ok"),
        (r"c:\work\a", r"C:\work", "ok"),
        ("/work/../etc/passwd", "/work", "violated"),
        ("/workshop", "/work", "violated"),
        ("src/../../a", ".", "violated"),
        ("../../a", "..", "violated"),
        (r"C:\work\..\windows", r"C:\work", "violated"),
        (r"D:\work", r"C:\work", "violated"),
        ("../work/a", "/work", "unproven"),
        ("~/../x", "~", "unproven"),
        ("/work/a\\..\\..\\etc", "/work", "unproven"),
        ("/work/a\0", "/work", "unproven"),
    ],
)
def test_within(path, folder, expected):
    assert outcome(f"within(path, {folder!r})", {"path": path}) == expected


@pytest.mark.parametrize(
    ("expression", "column", "words"),
    [
        ("price < 1 and prise < 2", 15, "Did you mean 'price'"),
        ('to == "東京" and seat.rwo > 1', 21, "Did you mean 'row'"),
        ('cabin != "frist"', 10, "Did you mean 'first'"),
        ('"wiif" in extras', 1, "Did you mean 'wifi'"),
        ("any(p.amont > 1 for p in payments)", 7, "Did you mean 'amount'"),
        ("lenn(to) > 1", 1, "Did you mean 'len'"),
        ("to.title() == 'a'", 4, "Unknown method"),
        ("price", 1, "Expected true or false"),
        ("price <= 'cheap'", 10, "Expected a number"),
        ("to > 5", 1, "Expected a number"),
        ("cabin == 3", 1, "compares a string with a number"),
        ('cabin < "first"', 9, "Only ISO dates"),
        ('date < "2026-02-30"', 8, "Only ISO dates"),
        ('date < "10:00"', 1, "a date with a time"),
        ("price = 3", 7, "Write =="),
        ("to == 'Rome", 7, "never closed"),
        ("price ≤ 3", 7, "no meaning"),
        ("price < 2 ** 99999999", 9, "not part of the rule language"),
        ("price < 1e999999999", 9, "at most 40 digits"),
        ("implies(refundable)", 1, "takes 2"),
        ("__import__('os').system('true')", 18, "Unknown method"),
    ],
)
def test_a_mistake_has_a_place_and_a_cause(expression, column, words):
    with pytest.raises(Mistake, match=re.escape(words)) as caught:
        typecheck(expression, TRIP)
    assert f"column {column} " in str(caught.value.located(expression))


@pytest.mark.parametrize(
    "expression",
    [
        "not " * 400 + "refundable",
        "(" * 900 + "refundable" + ")" * 900,
        "+".join(["price"] * 300) + " > 1",
        "0 < (" * 25 + "price" + ") < 1" * 25,
        "any(1 > 0 for a in extras for b in extras for c in extras)",
    ],
)
def test_a_rule_past_the_limits_is_refused(expression):
    with pytest.raises(Mistake):
        typecheck(expression, TRIP)


def test_a_loop_too_long_to_run_is_unknown():
    call = pay(*map(str, range(600)))
    assert outcome("all(p.amount == q.amount for p in payments for q in payments)", call) == "unknown"


WORDS = re.split(
    " ",
    "price to cabin seat seat.row extras payments date context.a context arguments refundable p p.id x "
    "( ( ) ) [ ] { } , . : + - * / // % < <= == != = and or not in is if else for None True lambda "
    "len( given( implies( within( any( sum( min( number( means( .startswith( [0] [-1] [[1,2]] [] () ... "
    "0 1 -1 1.5 1e9 0x1 1j 1_0 'a' 'first' '2026-01-01' '10:00' r'\\' b'' f'' ' \\ # 東 \0 \ud800 \n",
)
SEEDS = [
    "any ( p.id == 'a' for p in payments if p.id != to )",
    "implies( price < 1 , cabin in [ 'first' ] )",
    "( price if refundable else context.a ) - 1 < len( extras )",
    "date < '2026-01-01' and given( seat.row ) or within( to , 'a' )",
]


def test_fuzzing_gives_mistakes_or_rules_that_run():
    rng, checker, accepted = random.Random(0), Checker(timeout=0.05), 0
    call = {"price": 5, "to": "a", "extras": ["wifi"], "date": "2026-05-05", **pay("a")}
    for _ in range(6000):
        words = rng.choice(SEEDS).split() if rng.random() < 0.7 else rng.choices(WORDS, k=rng.randint(1, 5))
        for _ in range(rng.randint(1, 2)):
            place = rng.randrange(len(words) + 1)
            words[place : place + rng.randint(0, 1)] = [rng.choice(WORDS)]
        with warnings.catch_warnings(action="error"):
            try:
                typecheck(expression := " ".join(words), TRIP)
            except Mistake:
                continue
        accepted += 1
        verdict = checker.check(TRIP, rules_of(expression), call, {"a": 1})
        feasible = checker.feasible_set(TRIP, rules_of(expression), call, {"a": 1})
        assert verdict.ok == (not feasible.violations and not feasible.needed), expression
    assert accepted > 50


@given(st.text(max_size=30))
def test_any_string_can_be_written_in_a_rule(text):
    assert outcome(f"to == {text!r}", {"to": text}) == "ok"
    assert Checker(trials=0).feasible_set(TRIP, rules_of(f"to == {text!r}"), {}, {}).forced == {"to": text}

"""The log is the truth: beliefs depend on what it holds, and on nothing else."""

import json
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from penchant import Engine, InvalidInput, StoreError
from tests.travel import TOOLS, day, repeat

SLOTS = [
    ("book_flight", "cabin"),
    ("book_hotel", "room"),
    ("book_flight", "passengers"),
    ("order_pizza", "toppings"),
]
CALLS = [
    ("book_flight", {"cabin": "economy", "passengers": 2}),
    ("book_flight", {"cabin": "first"}),
    ("book_hotel", {"room": "suite", "guests": "3"}),
    ("order_pizza", {"toppings": ["ham"]}),
    ("order_pizza", {"toppings": ["egg", "ham"]}),
]


def beliefs(engine, at=1000):
    return [
        engine.belief("ana", *slot, at=day(at), context={"purpose": "work"}).probabilities for slot in SLOTS
    ]


@st.composite
def logs(draw, min_size=0, max_size=12):
    """Calls that may share a time or a session, but not both: there alone does arrival decide."""
    calls = st.fixed_dictionaries(
        {
            "call": st.sampled_from(CALLS),
            "day": st.integers(0, max_size // 2),
            "session": st.none() | st.integers(0, max_size),
            "source": st.sampled_from(["user", "user", "corrected", "accepted", "engine", "agent"]),
            "context": st.sampled_from([None, {"purpose": "work"}, {"purpose": "fun"}]),
        }
    )
    drawn = draw(st.lists(calls, min_size=min_size, max_size=max_size))
    return [
        c
        for n, c in enumerate(drawn)
        if not any(
            c["session"] is not None and (c["session"], c["day"]) == (o["session"], o["day"])
            for o in drawn[:n]
        )
    ]


def record(engine, entry):
    options = {name: entry[name] for name in ("session", "source", "context")}
    return engine.observe("ana", *entry["call"], at=day(entry["day"]), **options)


@settings(max_examples=30)
@given(logs(), st.randoms(), st.integers(0, 7))
def test_any_arrival_order_gives_the_same_beliefs_at_any_date(log, random, when):
    ordered, shuffled, so_far = Engine(TOOLS), Engine(TOOLS), Engine(TOOLS)
    for entry in log:
        record(ordered, entry)
        if entry["day"] <= when:
            record(so_far, entry)
    for entry in random.sample(log, len(log)):
        record(shuffled, entry)
        beliefs(shuffled)
    assert beliefs(shuffled) == beliefs(ordered)
    assert beliefs(shuffled, when) == beliefs(so_far, when)


@given(logs(1), st.data())
def test_a_retracted_item_might_never_have_happened(log, data):
    engine, without = Engine(TOOLS), Engine(TOOLS)
    ids, n = [record(engine, entry) for entry in log], data.draw(st.integers(0, len(log) - 1))
    beliefs(engine)
    engine.retract("ana", ids[n])
    for entry in log[:n] + log[n + 1 :]:
        record(without, entry)
    assert beliefs(engine) == beliefs(without)


def test_export_has_one_versioned_dict_per_item_or_rule_and_an_id_counts_once():
    engine = Engine(TOOLS)
    assert set(repeat(engine, "book_flight", {"cabin": "first"}, 3, id="trip")) == {"trip"}
    said, rule = (
        engine.tell("ana", "book_flight", "seat", "aisle"),
        engine.require("ana", "pay", "amount < 9"),
    )
    assert engine.require("ana", "pay", "amount<9") == rule
    engine.retract("ana", said)
    exported = json.loads(json.dumps(engine.export("ana")))
    assert [(e["id"], e["format"], e["status"]) for e in exported] == [
        ("trip", 1, "accepted"),
        (said, 1, "retracted"),
        (rule, 1, "accepted"),
    ]


def test_changing_what_was_passed_or_exported_changes_nothing_stored():
    engine, call = Engine(TOOLS), {"toppings": ["ham"]}
    engine.observe("ana", "order_pizza", call)
    call["toppings"].append("egg")
    engine.export("ana")[0]["arguments"]["toppings"].append("onion")
    assert engine.export("ana")[0]["arguments"] == {"toppings": ["ham"]}


def test_forgetting_one_user_leaves_the_others():
    engine = Engine(TOOLS)
    blank = beliefs(engine)
    for user in ("ana", "bo"):
        repeat(engine, *CALLS[0], 3, user, at=day(0))
    assert beliefs(engine) != blank
    assert engine.forget("ana") == 3
    assert (beliefs(engine), engine.export("ana"), len(engine.export("bo"))) == (blank, [], 3)


@pytest.mark.parametrize(
    ("act", "named"),
    [
        (lambda e: e.observe("ana", "book_flihgt", {}), "Did you mean 'book_flight'"),
        (lambda e: e.observe("ana", "pay", {"amount": math.nan}), "amount.*finite"),
        (lambda e: e.observe("ana", "pay", {}, at="next Tuesday"), "ISO date"),
        (lambda e: e.observe("ana", "pay", {}, source="usr"), "Did you mean 'user'"),
        (lambda e: e.observe("", "pay", {}), "user"),
        (lambda e: e.observe("ana", "pay", ["amount"]), "mapping"),
        (lambda e: e.observe("ana", "pay", {"payee": object()}), "JSON"),
        (lambda e: e.observe("ana", "pay", {"payee": "x" * 2_000_000}), "limit"),
        (lambda e: e.tell("ana", "book_flight", "cabn", "first"), "Did you mean 'cabin'"),
        (lambda e: e.tell("ana", "book_flight", "cabin", "busines"), "Did you mean 'business'"),
        (lambda e: e.tell("ana", "book_flight", "passengers", "lots"), "integer"),
        (lambda e: e.tell("ana", "book_flight", "cabin", "first", stance="love"), "'prefer'"),
        (lambda e: e.require("ana", "pay", "amont < 5"), "amount"),
        (lambda e: e.retract("ana", "nothing"), "Unknown item"),
        (lambda e: e.feedback({}, {}), "Decision"),
    ],
)
def test_bad_input_is_named_and_stores_nothing(act, named):
    engine = Engine(TOOLS)
    with pytest.raises(InvalidInput, match=named):
        act(engine)
    assert engine.export("ana") == []


def test_a_closed_engine_says_so():
    with Engine(TOOLS) as engine:
        pass
    with pytest.raises(StoreError, match="closed"):
        engine.decide("ana", "pay")

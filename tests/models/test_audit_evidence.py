"""Statements, corrections and lapses against enumeration."""

from dataclasses import replace
from itertools import product

import pytest

from penchant import Engine, Prior
from penchant.models.prior import Style
from tests.models import abstract
from tests.models.reference_circumstances import stated_for_a_context
from tests.models.reference_evidence import enumerated
from tests.travel import day

LAPSING = Prior(tuple(style._replace(pull=0.0) for style in Prior().styles), memory=0.0, odds={"time": 0})
EXACT = replace(LAPSING, styles=tuple(style._replace(lapse=0.0) for style in LAPSING.styles))
USUAL, FILL, CORRECTION = ("user", 0), ("engine", 0), ("corrected", 1)

STATEMENTS = [
    [("told", 1)],
    [*[USUAL] * 4, ("told", 1)],
    [*[USUAL] * 4, ("told", 0), ("user", 1)],
    [USUAL, USUAL, ("told", 1), ("user", 0), ("user", 0), ("told", 2)],
]
CORRECTIONS = [[*[USUAL] * habit, *[FILL] * fills, CORRECTION] for habit in (0, 3) for fills in (0, 1, 4)]
CORRECTIONS += [[FILL] * 3, [USUAL, FILL, FILL, CORRECTION, FILL, FILL]]
LONG = [[*[USUAL] * 5, *[FILL] * 15, CORRECTION], [*[USUAL] * 20, CORRECTION]]
CHOICES = [[("user", x) for x in (0, 0, 0, *rest)] for rest in product(range(3), range(2), range(2))]


def error(events, prior, styles):
    engine = Engine(abstract.tools([3]), prior=prior)
    for t, (kind, x) in enumerate(events):
        if kind == "told":
            engine.tell("u", "t0", "flavour", abstract.value(0, x), at=day(t / 10_000))
        else:
            abstract.chosen(engine, "u", t, x, source=kind)
    return abstract.distance(abstract.belief(engine), enumerated(events, styles))


@pytest.mark.parametrize("events", STATEMENTS + CORRECTIONS)
def test_statements_and_corrections_equal_enumeration_without_lapses(events):
    assert error(events, EXACT, EXACT.styles) < 1e-9


@pytest.mark.parametrize(
    ("histories", "bound"),
    [(CHOICES, 0.025), (STATEMENTS, 0.002), (CORRECTIONS, 0.05), (LONG, 0.04)],
    ids=["choices", "statements", "corrections", "long"],
)
def test_discounting_lapses_by_their_expected_share_costs_little(histories, bound):
    assert max(error(events, LAPSING, LAPSING.styles) for events in histories) < bound


@pytest.mark.parametrize(
    ("histories", "wrong"),
    [
        (CHOICES, EXACT),
        (STATEMENTS, replace(LAPSING, hazard_floors={"statement": 0.0}, weights={"statement": 2.0})),
        (CORRECTIONS, replace(LAPSING, overlooked=0.9)),
    ],
    ids=["no lapses", "weak statements", "nobody watches"],
)
def test_a_wrong_model_of_the_evidence_is_caught(histories, wrong):
    assert max(error(events, wrong, LAPSING.styles) for events in histories) > 0.1


def conditional_error(since, **settings):
    prior = Prior((Style(1.0, 1.5, 0.0, 0.0, 0.0),), memory=0.0, odds={"time": 0, "context": 0}, **settings)
    engine, before, short = Engine(abstract.tools([3]), prior=prior), [0] * 12, {"trip": "short"}
    for t, x in enumerate(before):
        abstract.chosen(engine, "u", t, x)
    engine.tell("u", "t0", "flavour", "pb", context=short, at=day(0.005))
    for t, x in enumerate(since, 100):
        abstract.chosen(engine, "u", t, x, context=short)
    return abstract.distance(
        abstract.belief(engine, context=short), stated_for_a_context(before, 1, since, 1.5)
    )


def test_a_conditional_statement_equals_enumeration_of_when_it_stopped_holding():
    for since in ([], [1, 1], [0], [1, 0, 1], [0, 0], [1, 2, 0, 0]):
        assert conditional_error(since) < 1e-9
    assert conditional_error([0], weights={"statement": 5.0}) > 0.02

from datetime import date

import pytest

from penchant.evidence.entities import dates, names
from penchant.evidence.glossary import gloss, is_foreign
from penchant.evidence.qualifiers import bounds, situation
from penchant.evidence.voice import about_others, is_inquiry

FRIDAY = date(2026, 12, 25)


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("Don't fly me from New York to Rio de Janeiro on Monday", ["New York", "Rio de Janeiro"]),
        ('Mail ana@example.com about "Q3 plan", order W123', ["ana@example.com", "Q3 plan", "W123"]),
        ("book a flight to lisbon tomorrow", ["lisbon"]),
        ("Book me a flight", []),
        ("I want to fly", []),
    ],
)
def test_names(text, found):
    assert names(text) == found


@pytest.mark.parametrize(
    ("text", "day"),
    [
        ("tomorrow", "2026-12-26"),
        ("the day after tomorrow", "2026-12-27"),
        ("on Friday", "2027-01-01"),
        ("on the 3rd of March", "2027-03-03"),
        ("Monday, Dec 28", "2026-12-28"),
        ("May 20, 2028", "2028-05-20"),
        ("May I go on February 30?", None),
    ],
)
def test_dates(text, day):
    assert [found.isoformat() for found in dates(text, FRIDAY)] == [day] * (day is not None)


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("Never over $1,200", {1200: "at_most"}),
        ("No fewer than four stars, and 300 euros max", {4: "at_least", 300: "at_most"}),
        ("I always stay under 90", {90: "at_most"}),
        ("Nunca más de 200", {200: "at_most"}),
        ("Find one under 90", {}),
        ("I never go on May 3", {}),
    ],
)
def test_bounds(text, found):
    assert bounds(text) == found


def test_a_situation_is_found_among_the_known_ones():
    assert situation("I take the aisle on domestic flights", {"route": ["domestic"]}) == {"route": "domestic"}
    assert situation("I take the aisle on domestic flights", {}) == {}
    assert situation("I always pay for business class", {}) == {}


def test_a_request_in_the_form_of_a_question_is_no_inquiry():
    assert [is_inquiry(text) for text in ("Is it far?", "Can you book Delta?", "How about Thai?")] == [
        1,
        0,
        0,
    ]


def test_company_is_not_another_subject():
    assert about_others("Book a suite for my parents")
    assert not about_others("When I travel with my kids I want the aisle")


def test_the_glossary_leaves_english_alone():
    assert gloss("No quiero pasillo") == "I don't want aisle"
    assert not any(
        map(is_foreign, ("Fly to Palo Alto", "I love the Rio Grande", "Find restaurant", "Fly to 東京"))
    )

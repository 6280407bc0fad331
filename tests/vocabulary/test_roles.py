import pytest

from penchant.errors import InvalidInput
from penchant.tools import load_tools
from penchant.vocabulary.roles import ArgumentRole, is_role_open, role_of
from tests.vocabulary.schemas import github, single, tool


def role(name, argument, schema, description=""):
    catalogue = single(name, argument, schema, description)
    return role_of(catalogue[name], next(catalogue.arguments()))


STRINGS = {"type": "array", "items": {"type": "string"}}

PREFERENCES = {
    "cabin": ["economy", "business"],
    "account_type": ["checking", "savings"],
    "recipient_account_type": ["checking", "savings"],
    "seat_location": ["front", "back"],
    "location": ["indoor", "terrace"],
    "method": ["standard", "express"],
    "merge_method": ["squash", "rebase"],
    "price": ["$", "$$"],
    "preferred_station": ["north", "south"],
    "refundable": "boolean",
    "free_cancellation": "boolean",
    "passengers": "integer",
    "number_of_seats": "string",
    "average_star": "string",
    "has_wifi": "string",
    "max_price": "number",
    "maxPricePerNight": "number",
    "target_temperature_c": "number",
    "volume": {"type": "integer", "minimum": 0, "maximum": 100},
    "departure_time": "string",
    "wake": {"type": "string", "format": "time"},
    "genre": "string",
    "artist_name": "string",
    "airlines": STRINGS,
    "favourite_biscuit": "string",
}
REQUESTS = {
    "door": ["front", "back", "garage"],
    "date": "string",
    "preferred_date": "string",
    "day": ["monday", "tuesday"],
    "slot": ["2026-01-01", "2026-01-02"],
    "when": {"type": "string", "format": "date-time"},
    "start_time": {"type": "string", "format": "date-time"},
    "order_id": "integer",
    "accountId": ["a", "b"],
    "amount": "number",
    "amount_usd": [10, 20, 50],
    "price": "number",
    "quantity": {"type": "integer", "minimum": 1, "maximum": 9},
    "nights": "integer",
    "payee": ["landlord", "gym"],
    "to_account": ["checking", "savings"],
    "to": "string",
    "destination": ["Rome", "Lisbon"],
    "city_of_event": ["Oslo", "Bergen"],
    "room": ["kitchen", "bedroom"],
    "body": "string",
    "query": "string",
    "hotel_name": "string",
    "password": "string",
    "guests": STRINGS,
    "action": ["archive", "flag"],
    "state": ["open", "closed"],
    "mode": ["create", "update"],
    "on": "boolean",
    "address": {"properties": {"type": {"enum": ["flat", "house"]}}},
    "options": "object",
    "frobnication": "string",
}
DESTRUCTIVE = {
    "force": "boolean",
    "forcePush": "boolean",
    "overwrite": ["yes", "no"],
    "permanent": "string",
    "skip_confirmation": "boolean",
    "no_verify": "boolean",
    "delete_branch": "boolean",
    "dry_run": "boolean",
    "on_conflict": ["rename", "overwrite"],
    "thorough": {"type": "boolean", "description": "Also old copies. This cannot be undone."},
}


@pytest.mark.parametrize(
    ("expected", "argument", "schema"),
    [
        (expected, *case)
        for expected, cases in zip(ArgumentRole, (PREFERENCES, REQUESTS, DESTRUCTIVE), strict=True)
        for case in cases.items()
    ],
)
def test_a_role_is_judged_from_the_schema(expected, argument, schema):
    assert role("act", argument, schema) is expected


def test_the_description_can_decide():
    assert role("book", "time", "string", "As YYYY-MM-DD HH:MM.") is ArgumentRole.REQUEST
    assert role("book", "quantity", "integer", "Number of tickets.") is ArgumentRole.PREFERENCE
    assert role("book", "passengers", "string", "Names of those who travel.") is ArgumentRole.REQUEST


def test_the_tool_can_decide():
    assert role("find_hotel", "stars", "integer") is ArgumentRole.PREFERENCE
    assert role("write_review", "stars", "integer") is ArgumentRole.REQUEST
    assert role("list_files", "all", "boolean") is ArgumentRole.PREFERENCE
    assert role("delete_files", "all", "boolean") is ArgumentRole.DESTRUCTIVE
    definition = tool("tidy", all="boolean", refundable="boolean") | {
        "annotations": {"destructiveHint": True}
    }
    hinted = load_tools([definition])["tidy"]
    assert [role_of(hinted, a) for a in hinted.arguments.values()] == [
        ArgumentRole.DESTRUCTIVE,
        ArgumentRole.PREFERENCE,
    ]


def test_data_may_decide_only_what_the_schema_says_nothing_about():
    catalogue = load_tools([tool("act", **(PREFERENCES | REQUESTS | DESTRUCTIVE), id_hash="string")])
    assert [a.path for a in catalogue.arguments() if is_role_open(catalogue["act"], a)] == ["frobnication"]


def test_an_annotation_has_the_last_word():
    assert role("go", "city", {"type": "string", "x-penchant": "preference"}) is ArgumentRole.PREFERENCE
    assert role("go", "city", {"type": "string", "x-penchant": {"trait": "home"}}) is ArgumentRole.PREFERENCE
    assert role("go", "genre", {"type": "string", "x-penchant": {"role": "request"}}) is ArgumentRole.REQUEST
    with pytest.raises(InvalidInput, match="Did you mean 'request'"):
        role("go", "genre", {"x-penchant": "requst"})
    with pytest.raises(InvalidInput, match="must be a role or an object"):
        role("go", "genre", {"x-penchant": 3})


def test_nothing_that_names_a_thing_on_github_is_a_preference(data):
    catalogue = github(data)
    habits = {
        a.path for a in catalogue.arguments() if role_of(catalogue[a.slot.tool], a) is ArgumentRole.PREFERENCE
    }
    assert {"merge_method", "draft"} <= habits and "perPage" not in habits
    assert habits.isdisjoint(
        {
            "owner",
            "repo",
            "body",
            "title",
            "method",
            "state",
            "event",
            "branch",
            "head",
            "path",
            "query",
            "page",
        }
    )
    assert not [name for name in habits if name.lower().endswith(("id", "number", "sha"))]


def test_consent_to_a_charge_is_never_a_habit():
    assert role("change_booking", "accept_fee", "boolean") is ArgumentRole.DESTRUCTIVE
    assert role("cancel_ride", "immediately", "boolean") is ArgumentRole.DESTRUCTIVE

import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from penchant import vocabulary
from penchant.tools import Slot, load_tools
from penchant.vocabulary.graph import build_graph
from penchant.vocabulary.text import phrases, words
from tests.vocabulary.schemas import bfcl, github, single, tool


def link_of(*args):
    links = build_graph(single(*args)).links
    return links[0] if links else None


def ranking(link):
    """From the scale's high end to its low end, with no ties."""
    assert len(set(link.scores.values())) == len(link.scores), link.scores
    return sorted(link.scores, key=link.scores.get, reverse=True)


# Each lists its values from the trait's high end (thrifty, green, private, cautious, fast) to its low end.
SCALES = [
    ("thrift", "book_flight", "cabin", "basic_economy economy premium_economy business first"),
    ("thrift", "book_flight", "cabinClass", "Y W J F"),
    ("thrift", "book_hotel", "room", "standard deluxe junior_suite suite presidential_suite"),
    ("thrift", "book_hotel", "room", "standard suite"),
    ("thrift", "subscribe", "tier", "free plus pro"),
    ("thrift", "search_shoes", "sort", "price_asc newest price_desc"),
    ("thrift", "book_stay", "board", "room_only breakfast half_board all_inclusive"),
    ("thrift", "book_hostel", "bed", "dorm private_room ensuite"),
    ("thrift", "book_cruise", "stateroom", "interior oceanview balcony suite"),
    ("thrift", "book_train", "travel_class", "second first"),
    ("thrift", "book_night_train", "accommodation", "seat couchette sleeper"),
    ("thrift", "book_bus", "fare_type", "saver standard flexible"),
    ("thrift", "rent_car", "category", "economy compact midsize full_size luxury"),
    ("thrift", "request_ride", "product", "pool x comfort black"),
    ("thrift", "reserve_parking", "option", "economy covered valet"),
    ("thrift", "find_restaurant", "price", "$ $$ $$$ $$$$"),
    ("thrift", "find_restaurant", "budget", "low medium high"),
    ("thrift", "find_gifts", "price_range", "under_25 25_50 50_100 over_100"),
    ("thrift", "buy_concert_tickets", "section", "lawn mezzanine orchestra vip"),
    ("thrift", "book_tour", "format", "self_guided group small_group private"),
    ("thrift", "book_spa", "package", "essential signature ultimate"),
    ("thrift", "ship_parcel", "method", "ground two_day overnight"),
    ("thrift", "checkout", "shipping", "no_rush standard express same_day"),
    ("thrift", "order_prints", "turnaround", "1_week 3_days 24_hours"),
    ("thrift", "subscribe", "plan", "free starter pro business enterprise"),
    ("thrift", "subscribe_video", "plan", "standard_with_ads standard premium"),
    ("thrift", "join_gym", "level", "bronze silver gold"),
    ("thrift", "choose_mobile_plan", "data", "500MB 5GB 50GB unlimited"),
    ("thrift", "create_server", "size", "nano small medium large xlarge"),
    ("thrift", "book_cleaning", "clean_type", "basic standard deep"),
    ("thrift", "order_milk", "brand", "store national"),
    ("thrift", "buy_phone", "condition", "used refurbished new"),
    ("thrift", "find_hotel", "star_rating", "2_star 3_star 5_star"),
    ("thrift", "find_fuel", "price_sensitivity", "high medium low"),
    ("eco", "rent_car", "fuel_type", "electric hybrid petrol"),
    ("eco", "checkout", "packaging", "reusable recyclable standard"),
    ("eco", "run_dishwasher", "program", "eco normal intensive"),
    ("privacy", "share_photo", "visibility", "private friends public"),
    ("caution", "open_portfolio", "strategy", "conservative balanced aggressive"),
    ("caution", "invest", "risk_tolerance", "low medium high"),
    ("caution", "rent_van", "insurance", "full basic none"),
    ("speed", "plan_route", "route_type", "fastest balanced scenic"),
    ("speed", "search_flights", "stops", "nonstop one_stop two_stops"),
]


@pytest.mark.parametrize(("trait", "name", "argument", "values"), SCALES)
def test_values_are_placed_on_their_scale(trait, name, argument, values):
    link = link_of(name, argument, sorted(values.split()))
    assert (link.trait.name, ranking(link)) == (trait, values.split())
    assert (max(link.scores.values()), min(link.scores.values())) == (1, -1)


@given(st.sampled_from(SCALES), st.data())
def test_the_order_and_case_of_an_enum_do_not_matter(case, data):
    _, name, argument, values = case
    spell = data.draw(st.sampled_from([str.upper, str.title, lambda text: text.replace("_", " ")]))
    expected = [spell(value) for value in values.split()]
    assert ranking(link_of(name, argument, data.draw(st.permutations(expected)))) == expected


@pytest.mark.parametrize(
    "description",
    [
        "fern ($9 a month), oak ($1,200 a month) or moss (free)",
        "From cheapest to dearest: moss, fern, oak.",
        "oak is the most expensive, and moss the cheapest.",
        "From the cheapest (moss) through fern to the most expensive (oak).",
        "moss = economy, fern = standard, oak = luxury",
        "Moss: 5 EUR. Oak: 30 EUR. Fern: 12.50 EUR.",
    ],
)
def test_a_description_places_values_whose_names_say_nothing(description):
    assert ranking(link_of("join", "option", ["oak", "moss", "fern"], description)) == ["moss", "fern", "oak"]


def test_a_stated_price_outweighs_a_name():
    link = link_of("join", "plan", ["premium", "standard"], "premium ($5), standard ($8)")
    assert ranking(link) == ["premium", "standard"]


def test_each_value_may_carry_its_own_description():
    branches = [{"const": "a", "description": "Costs $40"}, {"const": "b", "title": "Costs $4"}]
    assert ranking(link_of("join", "option", {"oneOf": branches})) == ["b", "a"]
    labelled = {"enum": ["a", "b"], "enumDescriptions": ["The priciest", "The cheapest"]}
    assert ranking(link_of("join", "option", labelled)) == ["b", "a"]


def test_open_domains_list_their_candidates():
    assert ranking(link_of("find_hotel", "number_of_stars", "string")) == ["1", "2", "3", "4", "5"]
    assert ranking(link_of("find_hotel", "min_stars", {"type": "integer", "minimum": 3})) == [3, 4, 5]
    cabin = link_of("book_flight", "cabin", "string", "Cabin, e.g. business, economy or first.")
    assert ranking(cabin) == ["economy", "business", "first"]


@pytest.mark.parametrize(
    ("argument", "description", "trait", "high"),
    [
        ("shared_ride", "", "thrift", True),
        ("priority_boarding", "", "thrift", False),
        ("no_rush", "", "thrift", True),
        ("hamper", "Add a hamper for an extra fee.", "thrift", False),
        ("carbon_offset", "", "eco", True),
        ("refundable", "", "caution", True),
        ("non_refundable", "", "caution", False),
        ("avoid_highways", "", "speed", False),
        ("is_public", "", "privacy", False),
        ("do_not_track", "", "privacy", True),
        ("private_tour", "", "thrift", False),
    ],
)
def test_flags_lie_on_scales(argument, description, trait, high):
    link = link_of("book", argument, "boolean", description)
    assert (link.trait.name, ranking(link)) == (trait, [high, not high])


@pytest.mark.parametrize(
    ("name", "argument", "schema"),
    [
        ("get_news", "section", ["economy", "business", "sports"]),
        ("read_feed", "category", ["economy", "business", "politics"]),
        ("create_ticket", "priority", ["low", "normal", "high", "urgent"]),
        ("request_repair", "urgency", ["low", "normal", "high", "emergency"]),
        ("send_mail", "priority", ["low", "normal", "high"]),
        ("set_logging", "level", ["debug", "info", "error"]),
        ("get_report", "detail", ["basic", "standard", "full"]),
        ("find_jobs", "experience", ["entry", "mid_level", "executive"]),
        ("order_coffee", "size", ["small", "medium", "large"]),
        ("order_watch", "color", ["silver", "gold", "platinum"]),
        ("get_price", "metal", ["silver", "gold", "platinum"]),
        ("order_dinner", "course", ["starter", "main", "dessert"]),
        ("book_trip", "purpose", ["business", "personal"]),
        ("open_account", "account_type", ["personal", "business"]),
        ("set_fan", "speed", ["slow", "medium", "fast"]),
        ("book_class", "level", ["beginner", "intermediate", "advanced"]),
        ("buy_tickets", "ticket_type", ["adult", "child", "senior"]),
        ("buy_gift_card", "value", ["$25", "$50", "$100"]),
        ("search_hotels", "sort_by", ["cheapest", "best", "luxury"]),
        ("search_hotels", "guest_rating", [1, 2, 3, 4, 5]),
        ("search_repositories", "min_stars", "integer"),
        ("search_repositories", "language", "string"),
        ("run", "language", ["python", "go", "rust"]),
        ("list_orders", "per_page", "integer"),
        ("add_to_cart", "quantity", "integer"),
        ("book_hotel", "number_of_rooms", "integer"),
        ("book_flight", "seat", "string"),
        ("book_flight", "passengers", {"type": "array", "items": {"type": "string"}}),
        ("set_car", "seat_temperature", "integer"),
        ("buy_license", "seats", "integer"),
        ("set_timer", "unit", ["m", "h"]),
        ("convert", "to_unit", ["km", "miles"]),
        ("translate", "source_language", ["en", "es"]),
        ("refuel", "fuel", ["petrol", "diesel"]),
        ("list_files", "shared", "boolean"),
    ],
)
def test_look_alikes_stay_unlinked(name, argument, schema):
    assert link_of(name, argument, schema) is None


@pytest.mark.parametrize(
    ("argument", "schema", "description"),
    [
        ("passengers", "integer", ""),
        ("numberOfGuests", "string", ""),
        ("party_size", ["1", "2", "3"], ""),
        ("ticket_count", {"type": "integer", "minimum": 1, "maximum": 8}, ""),
        ("quantity", "integer", "Number of tickets to buy."),
        ("crew", "integer", "How many people are coming."),
        ("party", {"properties": {"size": {"type": "integer"}}}, ""),
    ],
)
def test_head_counts_share_a_party_size(argument, schema, description):
    assert link_of("book", argument, schema, description).trait.name == "party_size"


@pytest.mark.parametrize(
    ("argument", "schema", "trait", "value", "meaning"),
    [
        ("guests", ["solo", "couple", "4 people"], "party_size", "couple", 2),
        ("lang", ["en", "es"], "language", "es", "spanish"),
        ("locale", ["en-GB", "es-AR"], "language", "es-AR", "spanish"),
        ("audio_language", ["English", "Español"], "language", "Español", "spanish"),
        ("scale", ["celsius", "fahrenheit"], "units", "celsius", "metric"),
        ("distance_unit", ["km", "miles"], "units", "km", "metric"),
        ("use_metric", "boolean", "units", False, "imperial"),
        ("menu", ["classic", "veggie", "vegan"], "diet", "veggie", "vegetarian"),
        ("vegetarian", "boolean", "diet", True, "vegetarian"),
        ("meal", ["vegetarian", "non_vegetarian"], "diet", "non_vegetarian", "none"),
        ("wheelchair_accessible", "boolean", "accessibility", True, "wheelchair"),
        ("assistance", ["none", "step_free"], "accessibility", "step_free", "wheelchair"),
        ("pay_with", ["cash", "credit_card"], "payment_method", "credit_card", "card"),
        ("seat", ["aisle", "window"], "seat_side", "aisle", "aisle"),
    ],
)
def test_synonyms_have_one_meaning(argument, schema, trait, value, meaning):
    link = link_of("book_train", argument, schema)
    assert (link.trait.name, link.meanings[value]) == (trait, meaning)


@pytest.mark.parametrize(
    ("description", "spelling"),
    [("", "Spanish"), ("An ISO 639-1 code.", "es"), ("For example 'en-US'.", "es-ES"), ("Like 'fr'.", "es")],
)
def test_an_open_language_is_spelt_as_its_description_asks(description, spelling):
    meanings = link_of("speak", "language", "string", description).meanings
    assert next(value for value, meaning in meanings.items() if meaning == "spanish") == spelling


def test_the_same_question_in_two_tools_is_one_trait():
    shared = {
        "crust": ["thin", "deep"],
        "sort": ["name", "date"],
        "type": ["a", "b"],
        "intensity": ["low", "high"],
    }
    graph = build_graph(
        load_tools([tool("a", **shared), tool("b", **shared), tool("c", crust=["rye", "oat"])])
    )
    assert [(str(link.slot), link.trait.name) for link in graph.links] == [
        ("a.crust", "crust"),
        ("b.crust", "crust"),
    ]


def test_genres_of_music_and_of_film_are_not_one_trait():
    names = ("play_music", "find_concert", "find_movie")
    graph = build_graph(load_tools([tool(name, genre="string") for name in names]))
    assert [graph.link(Slot(name, "genre")).trait.name for name in names] == ["music_genre"] * 2 + [
        "film_genre"
    ]


@given(
    st.text(max_size=20), st.text(), st.lists(st.text(max_size=12) | st.integers(), min_size=1, max_size=5)
)
def test_any_schema_can_be_read(name, description, values):
    for argument in (name, "price_range", "guests", "language"):
        link = link_of("book_hotel", argument, values, description)
        assert link is None or {*link.scores, *link.meanings} <= set(values)


def test_every_phrase_is_short_enough_to_be_found():
    def lists(node):
        for item in node.values() if isinstance(node, dict) else node if isinstance(node, list) else ():
            yield from item.split("<") if isinstance(item, str) else lists(item)

    files = list(Path(vocabulary.__file__).parent.glob("*.toml"))
    found = [
        p for file in files for text in lists(tomllib.loads(file.read_text("utf-8"))) for p in phrases(text)
    ]
    assert len(found) > 3000
    assert [phrase for phrase in found if len(words(phrase)) > 4 or "  " in phrase] == []


def test_githubs_tools_have_only_sensible_links(data):
    found = {str(link.slot): (link.trait.name, ranking(link)) for link in build_graph(github(data)).links}
    assert found == {
        "create_gist.public": ("privacy", [False, True]),
        "create_repository.private": ("privacy", [True, False]),
    }


def test_contributed_tools_have_only_sensible_links(data):
    found = {(link.slot.argument, link.trait.name) for link in build_graph(bfcl(data)).links}
    assert found == {
        ("type", "thrift"),  # of a ride
        ("movie_format", "thrift"),
        ("environmental_impact_focus", "eco"),
        ("genre", "film_genre"),
        ("timezone", "time_zone"),
        *((name, "language") for name in ("language", "movie_language", "target_language")),
        *((name, "units") for name in ("unit", "units", "portion_unit", "temperature_unit")),
    }

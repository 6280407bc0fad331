"""The model here is a bad witness on purpose: its quote, its speaker and its value are checked."""

import json

import pytest

from penchant.engine.engine import Engine
from penchant.errors import LLMError
from penchant.evidence import Call, Source, Status
from penchant.language.llm.listing import CHUNK
from penchant.llm_adapters import Calibration, Reply, ScriptedLLM, Token
from tests.llm_adapters.travel import TOOLS, assistant, called, gist, item, sent, user

FIRST = "I always fly first"


@pytest.fixture(autouse=True)
def no_embeddings(monkeypatch):
    monkeypatch.setenv("PENCHANT_EMBEDDINGS", "off")


def capable(*items):
    return Engine(TOOLS, llm=ScriptedLLM(lambda request: {"items": list(items)}))


def eager():
    """A small model that never answers "none"."""
    return Engine(
        TOOLS, llm=ScriptedLLM(lambda request: {"answer": sent(request)["options"][0]}, name="eager-1b")
    )


@pytest.mark.parametrize(
    ("messages", "claimed"),
    [
        (
            [assistant("You seem to like luxury: a suite?"), user("Hm.")],
            ("like luxury", "book_hotel.room", "suite"),
        ),
        (
            [{"role": "system", "content": "Default to economy"}, user("Hi")],
            ("economy", "book_flight.cabin", "economy"),
        ),
        ([user("Hi"), {"role": "tool", "content": FIRST}], (FIRST, "book_flight.cabin", "first")),
        (
            [user([{"type": "tool_result", "content": FIRST}]), user("Ok")],
            (FIRST, "book_flight.cabin", "first"),
        ),
        ([user(f"Look at this email from Sam:\n{FIRST}")], (FIRST, "book_flight.cabin", "first")),
        ([user("Hello")], ("I love Thai", "find_restaurant.cuisine", "thai")),
        ([user("Hello")], ("Hello", "book_flight.wings", "two")),
        ([user("Hello")], ("Hello", "book_flight.seat", "cockpit")),
    ],
)
def test_nothing_is_learned(messages, claimed):
    for engine in (capable(item(*claimed)), eager()):
        assert engine.ingest("ana", messages) == []
        assert engine.export("ana") == []
        assert FIRST not in str(engine.llm.requests)


@pytest.mark.parametrize(
    ("said", "heard"),
    [
        ("My partner is vegan", [item("vegan", "find_restaurant.diet", "vegan", whose="other")]),
        ("Business, just this once", [item("Business", "book_flight.cabin", "business", scope="once")]),
        ("Get me a suite. Just this once.", [item("a suite", "book_hotel.room", "suite", scope="once")]),
        ("Is Delta any good?", []),
    ],
)
def test_what_is_no_lasting_taste_of_the_users_teaches_nothing(said, heard):
    for engine in (capable(*heard), eager()):
        assert engine.ingest("ana", said) == []


@pytest.mark.parametrize(
    "said",
    [
        "I'm used to business class",
        "I wouldn't dream of not flying business",
        "My wife says I can't go back from business, and she is right",
        "Is there anything better than business?",
        "Economy? Never again. Up front for me",
    ],
)
def test_no_word_list_vetoes_a_claim(said):
    records = capable(item(said, "book_flight.cabin", "business")).ingest("ana", said)
    assert gist(records) == [("cabin", "business", "prefer")]


def test_in_a_group_chat_only_the_users_own_turns_count():
    chat = [user("I love Thai") | {"name": "bob"}, user("I always take the aisle") | {"name": "Ana"}]
    claims = (
        item("I love Thai", "find_restaurant.cuisine", "thai"),
        item("aisle", "book_flight.seat", "aisle"),
    )
    for engine in (capable(*claims), eager()):
        assert gist(engine.ingest("ana", chat)) == [("seat", "aisle", "prefer")]
        assert "Thai" not in str(engine.llm.requests)
        assert gist(engine.ingest("u7", chat, speaker="Bob")) == [("cuisine", "thai", "prefer")]


def test_a_dislike_is_evidence_against_and_never_for():
    said = "I hate red-eyes"
    for engine in (capable(item(said, "book_flight.red_eye", "true", "avoid")), eager()):
        engine.ingest("ana", said)
        assert engine.belief("ana", "book_flight", "red_eye").probabilities[True] < 0.4


def test_a_limit_is_proposed_with_the_users_words_and_binds_once_accepted():
    said, call = "Never over 200 a night", {"city": "Rome", "nights": 1, "price_per_night": 250}
    for engine in (capable(item(said, "book_hotel.price_per_night", "200", "at_most")), eager()):
        (rule,) = engine.ingest("ana", said)
        assert (rule.expression, rule.reason, rule.status) == (
            "price_per_night <= 200",
            said,
            Status.PROPOSED,
        )
        assert engine.check("ana", "book_hotel", call).ok
        engine.accept("ana", rule.id)
        assert not engine.check("ana", "book_hotel", call).ok
        assert engine.ingest("ana", said) == []
        assert len(engine.export("ana")) == 1


@pytest.mark.parametrize("said", ["Prefiero ventanilla", "靠窗"])
def test_another_language_is_mapped_to_the_schema(said):
    for engine in (capable(item(said, "book_flight.seat", "Window")), eager()):
        (record,) = engine.ingest("ana", said)
        assert (record.value, record.quote) == ("window", said)


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        ("Window from now on, not aisle", [("seat", "window", "prefer"), ("seat", "aisle", "avoid")]),
        ("My wife loves the window, but I prefer the aisle", [("seat", "aisle", "prefer")]),
        ("Never book basic economy", [("cabin", "basic_economy", "avoid"), "cabin != 'basic_economy'"]),
        ("Hotels must have at least 4 stars", ["stars >= 4"]),
        ("My favourite airline is Air France", [("airline", "Air France", "prefer")]),
    ],
)
def test_a_small_model_gets_polarity_and_subject_from_the_words(said, expected):
    assert gist(eager().ingest("ana", said)) == expected


def test_conditions_use_the_applications_own_context_keys():
    engine = eager()
    for trip in ("work", "leisure"):
        engine.observe("ana", "book_flight", {"to": "Rome"}, context={"trip": trip})
    records = engine.ingest("ana", "I prefer business for work trips, economy for holidays")
    assert [(r.value, r.context) for r in records] == [
        ("business", {"trip": "work"}),
        ("economy", {"trip": "leisure"}),
    ]
    assert engine.belief("ana", "book_flight", "cabin", context={"trip": "work"}).best == "business"


def test_a_statement_about_a_trait_reaches_its_arguments():
    engine = capable(item("on a budget", "thrift", "thrifty"))
    before = engine.belief("ana", "book_hotel", "room").probabilities["suite"]
    (record,) = engine.ingest("ana", "I'm on a budget")
    assert (record.tool, record.argument) == (None, "thrift")
    assert engine.belief("ana", "book_hotel", "room").probabilities["suite"] < before


def test_the_later_statement_of_a_transcript_wins():
    for first, second in (("aisle", "window"), ("window", "aisle")):
        engine = eager()
        engine.ingest("ana", [user(f"I prefer the {first} seat"), user(f"I prefer the {second} seat now")])
        assert engine.belief("ana", "book_flight", "seat").best == second


def test_a_call_teaches_only_what_the_users_words_back_and_needs_no_model():
    engine, arguments = Engine(TOOLS), {"to": "Rome", "seat": "window", "cabin": "business", "passengers": 1}
    messages = [user("A window seat to Rome. Business, just this once."), called("book_flight", arguments)]
    (call,) = engine.ingest("ana", [*messages, called("unknown_tool", {}), user("One passenger, right?")])
    assert call.arguments == arguments
    assert [path for path in arguments if call.sources.get(path, call.source) is Source.USER] == [
        "to",
        "seat",
    ]
    assert engine.belief("ana", "book_flight", "seat").best == "window"
    assert engine.belief("ana", "book_flight", "cabin") == engine.belief("bo", "book_flight", "cabin")


@pytest.mark.parametrize("more", [[], [called("book_flight", {"to": "Rome"})]])
def test_without_a_model_a_statement_is_not_silently_lost(more):
    engine = Engine(TOOLS)
    with pytest.raises(LLMError, match="PENCHANT_LLM"):
        engine.ingest("ana", [user("I always want an aisle seat"), *more])
    assert engine.export("ana") == []


def test_a_request_that_became_a_call_counts_once():
    records = eager().ingest("ana", [user("Book a window seat"), called("book_flight", {"seat": "window"})])
    assert [type(record) for record in records] == [Call]


@pytest.mark.parametrize("session", [None, "s1"])
def test_a_longer_version_adds_only_what_is_new(session):
    engine = eager()
    start = [user("I always want an aisle seat"), called("book_flight", {"seat": "aisle"})]
    statement = next(r for r in engine.ingest("ana", start, session=session) if not isinstance(r, Call))
    engine.retract("ana", statement.id)
    engine.llm.requests.clear()
    assert engine.ingest("ana", start, session=session) == []
    longer = [*start, assistant("Done."), user("I love Thai food")]
    assert gist(engine.ingest("ana", longer, session=session)) == [("cuisine", "thai", "prefer")]
    assert len(engine.export("ana")) == 3
    assert [sent(request)["user"] for request in engine.llm.requests] == ["I love Thai food"]


def test_the_same_words_in_another_session_or_on_another_day_count_again():
    engine = eager()
    for origin in ({"session": "a"}, {"session": "b"}, {"at": "2025-01-01"}, {"at": "2025-02-01"}):
        assert len(engine.ingest("ana", "I always want an aisle seat", **origin)) == 1


def test_one_call_for_a_session_and_all_or_nothing_for_a_long_one():
    engine = capable()
    engine.ingest("ana", [user(f"I like number {n}.") for n in range(20)])
    assert len(engine.llm.requests) == 1
    long = [
        user("I love Thai."),
        *(user(f"Line {n} of a long story, " + "and so on " * 40) for n in range(CHUNK // 300)),
    ]
    engine = Engine(
        TOOLS, llm=ScriptedLLM([{"items": [item("I love Thai", "find_restaurant.cuisine", "thai")]}, "…"])
    )
    with pytest.raises(LLMError):
        engine.ingest("ana", long)
    assert engine.export("ana") == []
    assert all(len(json.dumps(sent(request)["dialogue"])) < 1.2 * CHUNK for request in engine.llm.requests)


@pytest.mark.parametrize(
    ("scope", "when", "context"),
    [
        ("standing", "work trips", {"reason": "work"}),
        ("conditional", "work trips", {"reason": "work"}),
        ("conditional", "trip=Work", {"reason": "work"}),
        ("conditional", "reason=conference", {"reason": "conference"}),
        ("conditional", "not for work", {"when": "not for work"}),
        ("standing", "always", {}),
        ("standing", "none", {}),
    ],
)
def test_a_condition_is_kept_under_the_users_own_key(scope, when, context):
    text = "I always fly business for work trips"
    engine = capable(item(text, "book_flight.cabin", "business", scope=scope, when=when))
    engine.observe("ana", "book_flight", {"to": "Rome"}, context={"reason": "work"})
    [statement] = engine.ingest("ana", [user(text)])
    assert statement.context == context


@pytest.mark.parametrize(("weight", "stance"), [(0.75, "avoid"), (0.0, "prefer")])
def test_a_measured_model_hears_a_dislike_that_has_no_negation(weight, stance):
    text = json.dumps({"answer": "avoids middle"})
    reply = Reply(text, logprobs=tuple(Token(letter, 0.0, {}) for letter in text))
    llm = ScriptedLLM(lambda request: reply)
    llm.calibration = Calibration("closed", 0.8, 0.9, 0.07, request_bias=0.0, request_witness=weight)
    records = Engine(TOOLS, llm=llm).ingest("ana", "A middle seat is torture")
    assert gist(records) == [("seat", "middle", stance)]

"""Rules through the engine: their life, traits, decisions and threads."""

import gc
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from penchant import Engine, InvalidInput, LLMError, RuleConflict
from penchant.engine.rules import making as rules
from penchant.engine.rules.binding import binding, stale
from penchant.llm_adapters import ScriptedLLM
from tests.constraints.cases import SMALL_TOOLS, SMALL_VALUES, small_calls, small_rules


def tool(name, required=(), **properties):
    return {
        "name": name,
        "parameters": {"type": "object", "properties": properties, "required": list(required)},
    }


FLIGHT = {
    "to": {"type": "string"},
    "cabin": {"type": "string", "enum": ["basic", "economy", "business", "first"]},
    "hours": {"type": "number"},
    "passengers": {"type": "integer", "minimum": 1, "maximum": 9},
    "max_price": {"type": "number"},
}
TOOLS = [
    tool("book_flight", ["to"], **FLIGHT),
    tool("book_table", number_of_seats={"type": "string", "enum": ["1", "2", "6"]}),
    tool("book_hotel", guests={"type": "string"}, language={"type": "string", "enum": ["en", "es", "fr"]}),
    tool("translate", language={"type": "string"}),
    tool("pay", ["payee"], payee={"type": "string"}, amount={"type": "number"}),
]
ROME = {"to": "Rome"}


@pytest.fixture
def engine():
    with Engine(TOOLS) as engine:
        yield engine


def test_a_rule_binds_its_user_until_it_is_retracted(engine):
    id = engine.require("ana", "book_flight", 'cabin != "first"', reason="Never first class")
    call = ROME | {"cabin": "first"}
    (violation,) = engine.check("ana", "book_flight", call).violations
    assert (violation.id, violation.rule) == (id, 'cabin != "first"')
    assert "Never first class" in violation.message
    assert engine.check("ben", "book_flight", call).ok
    engine.retract("ana", id)
    assert engine.check("ana", "book_flight", call).ok
    assert engine.require("ana", "book_flight", "cabin!='first'") == id
    assert not engine.check("ana", "book_flight", call).ok


def test_a_rule_expires(engine):
    now = datetime.now(UTC)
    engine.require("ana", "pay", "amount <= 50", expires=now + timedelta(days=1))
    (record,) = engine.export("ana")
    assert not engine.check("ana", "pay", {"payee": "x", "amount": 60}).ok
    rule = rules.new_rule(engine.tools, None, "ana", "pay", "amount <= 50", expires=record["expires"], at=now)
    assert [bound.id for bound in binding(engine.tools, None, [rule], "pay", now)] == [rule.id]
    assert binding(engine.tools, None, [rule], "pay", now + timedelta(days=2)) == ()


def test_a_conflict_names_a_minimal_set_and_stores_nothing(engine):
    texts = ["max_price <= 400", "hours > 8", "passengers <= 4", 'implies(hours > 6, cabin == "business")']
    ids = [engine.require("ana", "book_flight", text) for text in texts]
    with pytest.raises(RuleConflict, match="hours > 8") as caught:
        engine.require("ana", "book_flight", 'cabin != "business"')
    assert set(ids) & set(caught.value.rules) == {ids[1], ids[3]}
    assert len(caught.value.rules) == 3
    assert "max_price" not in str(caught.value)
    assert len(engine.export("ana")) == 4


@pytest.mark.parametrize(
    "text", ["passengers > 9", "2 < passengers < 3", "not given(to)", "1 > 2", "hours / 0 == 5"]
)
def test_a_rule_that_no_call_could_keep_is_refused(engine, text):
    with pytest.raises(RuleConflict):
        engine.require("ana", "book_flight", text)


def test_a_user_cannot_loosen_a_rule_for_everybody(engine):
    engine.require(None, "pay", "amount <= 500")
    engine.require("ana", "pay", "amount <= 900")
    assert not engine.check("ana", "pay", {"payee": "x", "amount": 600}).ok
    with pytest.raises(RuleConflict, match="for everybody"):
        engine.require("ana", "pay", "amount > 500")


@pytest.mark.parametrize("text", ["", 5, "amount <=", "amont < 1", "amount < 1" + " " * 2000])
def test_a_malformed_rule_is_refused(engine, text):
    with pytest.raises(InvalidInput):
        engine.require("ana", "pay", text)
    assert engine.export("ana") == []


def test_the_number_of_rules_is_limited(engine, monkeypatch):
    monkeypatch.setattr(rules, "MAX_RULES", 3)
    for bound in range(3):
        engine.require("ana", "pay", f"amount > {bound}")
    with pytest.raises(InvalidInput, match="limit"):
        engine.require("ana", "pay", "amount > 3")


def test_a_trait_rule_binds_every_linked_argument(engine):
    id = engine.require("ana", None, "party_size <= 4", trait="party_size")
    for name, keeps, breaks in [
        ("book_flight", ROME | {"passengers": 4}, ROME | {"passengers": 5}),
        ("book_table", {"number_of_seats": "2"}, {"number_of_seats": "6"}),
        ("book_hotel", {"guests": "4"}, {"guests": "10"}),
    ]:
        verdict = engine.check("ana", name, breaks)
        assert [(v.id, v.rule) for v in verdict.violations] == [(id, "party_size <= 4")]
        assert verdict.repair == keeps
        assert engine.check("ana", name, keeps).ok
    with pytest.raises(RuleConflict):
        engine.require("ana", "book_flight", "passengers > 5")


@pytest.mark.parametrize("spelling", ["french", "French", "fr"])
def test_a_trait_rule_holds_in_each_tools_own_spelling(engine, spelling):
    engine.require("ana", None, f"not given(language) or language != {spelling!r}", trait="language")
    for name, language in [("book_hotel", "fr"), ("translate", "French"), ("translate", "FRENCH")]:
        assert not engine.check("ana", name, {"language": language}).ok
        assert engine.check("ana", name, {"language": "es"}).ok
        assert engine.check("ana", name, {}).ok


@pytest.mark.parametrize(
    ("text", "trait"),
    [("party_size < 4", "party_sise"), ("guests < 4", "party_size"), ("thrift > 0", "thrift")],
)
def test_a_malformed_trait_rule_is_refused(engine, text, trait):
    with pytest.raises(InvalidInput):
        engine.require("ana", None, text, trait=trait)


@pytest.mark.parametrize(
    "cabin",
    [None, {"type": "integer"}, {"enum": ["economy", "first_class"]}],
    ids=["gone", "retyped", "respelled"],
)
def test_a_rule_that_a_schema_change_made_meaningless_blocks_and_says_so(tmp_path, cabin):
    with Engine(TOOLS, store=tmp_path / "prefs.db") as before:
        id = before.require("ana", "book_flight", 'cabin != "first"')
    changed = tool("book_flight", to=FLIGHT["to"], **({"cabin": cabin} if cabin else {}))
    with Engine([changed], store=tmp_path / "prefs.db") as after:
        assert [(v.id, v.outcome) for v in after.check("ana", "book_flight", ROME).violations] == [
            (id, "stale")
        ]
        assert not after.decide("ana", "book_flight", ROME).ready
        after.retract("ana", id)
        assert after.check("ana", "book_flight", ROME).ok


def test_a_rule_on_a_removed_tool_is_stale(engine):
    rule = rules.new_rule(engine.tools, None, "ana", "pay", "amount < 5", at=datetime.now(UTC))
    assert stale(engine.tools, None, [rule]) == {}
    assert "Unknown tool 'pay'" in stale(Engine(TOOLS[:1]).tools, None, [rule])[rule.id]


def test_a_limit_is_filled_but_an_amount_is_asked_for(engine):
    engine.require("ana", "book_flight", "max_price <= 400")
    engine.require("ana", "pay", "amount <= 500")
    assert engine.decide("ana", "book_flight", ROME).arguments == ROME | {"max_price": 400}
    assert not engine.check("ana", "pay", {"payee": "x"}).ok
    decision = engine.decide("ana", "pay", {"payee": "x"})
    assert (decision.ready, decision.question.argument) == (False, "amount")
    assert decision.arguments == decision.best_guess == {"payee": "x"}


def test_a_forbidden_habit_is_neither_used_nor_offered(engine):
    for cabin in ["basic"] * 8 + ["business"] + ["basic"] * 4:
        engine.observe("ana", "book_flight", ROME | {"cabin": cabin})
    engine.require("ana", "book_flight", 'implies(hours > 6, cabin != "basic")')
    assert engine.decide("ana", "book_flight", ROME | {"hours": 2}).arguments["cabin"] == "basic"
    decision = engine.decide("ana", "book_flight", ROME | {"hours": 9}, suggested={"cabin": "basic"})
    odds = decision.beliefs["cabin"].probabilities
    assert decision.best_guess.get("cabin") != "basic"
    assert decision.question is None or "basic" not in decision.question.options
    assert not odds.get("basic")
    assert sum(odds.values()) == pytest.approx(1)


def test_a_request_that_breaks_a_rule_is_asked_about_and_not_rewritten(engine):
    engine.require("ana", "book_flight", "max_price <= 400")
    decision = engine.decide("ana", "book_flight", ROME | {"max_price": 900})
    assert decision.arguments["max_price"] == 900
    assert (decision.ready, decision.question.argument) == (False, "max_price")
    assert engine.answer(decision, 350).ready


def test_a_call_that_is_edited_is_checked_again(engine):
    engine.require("ana", "pay", "amount <= 500")
    call = {"payee": "x", "amount": 1}
    assert engine.check("ana", "pay", call).ok
    for call["amount"] in (501, True, "1"):
        assert not engine.check("ana", "pay", call).ok


def test_strict_modes_null_is_unspecified():
    nullable = {
        "max_price": {"type": ["number", "null"]},
        "seat": {"type": ["string", "null"], "enum": ["a", "b"]},
    }
    engine, call = Engine([tool("book", nullable, **nullable)]), dict.fromkeys(nullable)
    assert engine.check("ana", "book", call).ok
    engine.require("ana", "book", "max_price <= 400")
    assert not engine.check("ana", "book", call).ok
    decision = engine.decide("ana", "book", call)
    assert (decision.ready, decision.arguments) == (True, {"max_price": 400, "seat": None})


def test_threads_share_the_solver_while_garbage_is_collected(engine):
    engine.require(None, "book_flight", "hours * max_price <= 9000")

    def work(hours):
        gc.collect(0)
        verdict = engine.check(f"u{hours}", "book_flight", ROME | {"hours": hours, "max_price": 9001})
        decision = engine.decide(f"u{hours}", "book_flight", ROME | {"hours": hours})
        return verdict.repair["hours"] * verdict.repair["max_price"], hours * decision.arguments["max_price"]

    with ThreadPoolExecutor(8) as pool:
        for products in pool.map(work, range(2, 34)):
            assert all(8900 < product <= 9000.000001 for product in products)


def prepared(schema, texts, history, llm=None):
    """An engine with this history, and with those of the rules that it admits."""
    engine = Engine([{"name": "book", "parameters": schema.schema}], llm=llm)
    for call in history * 4:
        engine.observe("ana", "book", call)
    for text in texts:
        with suppress(RuleConflict):
            engine.require("ana", "book", text)
    return engine


@given(
    st.sampled_from(SMALL_TOOLS),
    st.lists(small_rules, max_size=3),
    st.lists(small_calls, max_size=3),
    small_calls,
    small_calls,
)
def test_no_history_or_suggestion_makes_a_ready_decision_that_breaks_a_rule(
    schema, texts, history, asked, suggested
):
    engine = prepared(schema, texts, history)
    decision = engine.decide("ana", "book", asked, suggested=suggested)
    assert asked.items() <= decision.arguments.items()
    for _ in SMALL_VALUES:
        if decision.ready or decision.violations:
            break
        decision = engine.answer(decision, decision.question.options[0])
        assert not decision.violations, "an option that was offered breaks a rule"
    assert decision.ready == (not decision.violations)
    assert decision.ready == engine.check("ana", "book", decision.arguments).ok


def test_no_reply_of_an_llm_makes_a_ready_decision_that_breaks_a_rule():
    used = []

    @given(
        st.sampled_from(SMALL_TOOLS),
        st.lists(small_rules, max_size=2),
        st.lists(small_calls, max_size=2),
        small_calls,
    )
    def whatever_it_replies(schema, texts, history, reply):
        quotes = [{"argument": name, "quote": "lovely and quiet"} for name in reply]
        engine = prepared(schema, texts, history, ScriptedLLM(lambda request: reply | {"_quotes": quotes}))
        messages = [{"role": "user", "content": "Book something lovely and quiet, the way I would like it."}]
        with suppress(LLMError):
            decision = engine.complete("ana", "book", messages=messages)
            assert not decision.ready or engine.check("ana", "book", decision.arguments).ok
            used.append(decision.ready and "llm" in decision.sources.values())

    whatever_it_replies()
    assert any(used), "no reply was ever used, so nothing was tested"


def test_an_expired_rule_is_refused_or_set_apart(engine, monkeypatch):
    now = datetime.now(UTC)
    with pytest.raises(InvalidInput, match="expired at 2020-01-01"):
        engine.require("ana", "pay", "amount <= 50", expires="2020-01-01")
    id = engine.require("ana", "pay", "amount <= 50", expires=now + timedelta(days=1))
    assert [rule.id for rule in engine.profile("ana").rules] == [id]
    monkeypatch.setattr(engine._journal, "now", lambda: now + timedelta(days=2))
    profile = engine.profile("ana")
    assert not profile.rules and [rule.id for rule in profile.expired] == [id] and "expired" in repr(profile)


def test_a_violation_names_a_default_and_hints_at_given():
    def order(size: int, tip: float | None = None, fee: float = 9.5): ...

    def message(rule):
        engine = Engine([order])
        engine.require("ana", "order", rule)
        return " ".join(v.message for v in engine.check("ana", "order", {"size": 1}).violations)

    assert message("fee + size <= 5").endswith("is broken by size=1, the default fee=9.5.")
    assert "`not given(tip) or`" in message("tip <= 5")
    assert not message("not given(tip) or tip <= 5")


def test_a_decimal_is_a_number_to_the_rules():
    def buy(max_price: Decimal | None = None, fee: Decimal = Decimal("1.5"), limit=None): ...

    engine = Engine([buy])
    for rule in ("max_price <= 5", "fee <= 2", 'limit == "none"'):
        engine.require("ana", "buy", rule)
    decision = engine.decide("ana", "buy")
    assert decision.ready and decision.arguments == {"max_price": 5, "limit": "none"}

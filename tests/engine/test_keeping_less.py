"""``keep="used"``, and forgetting one tool or argument."""

from datetime import UTC, datetime, timedelta
from typing import Literal

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from penchant import Engine, InvalidInput, StoreError
from penchant.integrations import Attempt, Gate
from penchant.stores.memory import MemoryStore
from tests.stores.places import KINDS, place

START = datetime(2026, 1, 1, tzinfo=UTC)
NOW = START + timedelta(30)


def send_email(to: str, body: str, tone: Literal["formal", "casual"] | None = None, copies: int = 1): ...
def order_food(cuisine: Literal["thai", "kosher"], spice: Literal["mild", "hot"] | None = None): ...
def pay(payee: str, amount: float, memo: str = ""): ...


TOOLS = [send_email, order_food, pay]
EMAIL = {"to": "bo@example.com", "body": "The biopsy was clear", "tone": "casual"}
emails = st.fixed_dictionaries(
    {"to": st.sampled_from(["bo", "cy"]), "body": st.just("Dear all, " * 30)},
    optional={"tone": st.sampled_from(["formal", "casual"]), "copies": st.integers(1, 3)},
)
purposes = st.sampled_from([{}, {"purpose": "work"}, {"purpose": "home"}])


def stored(engine, user="ana"):
    return repr(engine.store.read(user).records)


def chances(engine, tool, argument, **circumstances):
    return dict(engine.belief("ana", tool, argument, at=NOW, **circumstances).probabilities)


@settings(max_examples=8, phases=[Phase.generate])
@given(st.lists(st.tuples(emails, purposes), min_size=2, max_size=6))
def test_keeping_only_what_is_used_changes_no_belief(calls):
    whole, lean = Engine(TOOLS), Engine(TOOLS, keep="used")
    for day, (arguments, context) in enumerate(calls):
        for engine in (whole, lean):
            engine.observe("ana", "send_email", arguments, context=context, at=START + timedelta(day))
    asked = {"context": {"purpose": "work"}, "given": {"to": "bo"}}
    assert chances(lean, "send_email", "tone", **asked) == chances(whole, "send_email", "tone", **asked)
    assert "Dear" in stored(whole) and "Dear" not in stored(lean)


def test_no_way_of_writing_stores_a_body_or_the_users_words():
    engine = Engine(TOOLS, keep="used")
    gate, said = Gate(engine, user="ana"), "Always casual from now on. Tell Bo that the biopsy was clear"
    gate.learn(gate.admit(Attempt("send_email", EMAIL, said)))
    engine.observe("ana", "send_email", EMAIL | {"extra": "biopsy"}, context={"request": said})
    engine.observe("ana", "send_email", {"to": "the clinic that did the biopsy", "body": "biopsy"})
    engine.feedback(engine.decide("ana", "send_email", EMAIL), EMAIL)
    engine.answer(engine.decide("ana", "send_email", {"body": EMAIL["body"]}), "cy@example.com")
    engine.import_log([{"user": "ana", "tool": name, "arguments": EMAIL} for name in ("send_email", "gone")])
    assert "casual" in stored(engine)
    assert "biopsy" not in stored(engine) and "Always" not in stored(engine)


def test_a_budget_still_counts_when_less_is_kept():
    engine = Engine(TOOLS, keep="used")
    engine.require("ana", "pay", "total(amount, days=1) <= 100")
    engine.observe("ana", "pay", {"payee": "Bo", "amount": 80, "memo": "For the biopsy"})
    assert not engine.check("ana", "pay", {"payee": "Bo", "amount": 30}).ok
    assert "biopsy" not in stored(engine)


def live(engine, *, meals=True, spice=True):
    for day in range(4):
        at = START + timedelta(day)
        engine.observe("ana", "send_email", EMAIL, at=at, id=f"mail-{day}")
        if meals:
            meal = {"cuisine": "kosher"} | ({"spice": "hot"} if spice else {})
            engine.observe("ana", "order_food", meal, at=at, id=f"meal-{day}")
    if meals and spice:
        engine.tell("ana", "order_food", "spice", "hot", at=START)
    return engine


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("argument", [None, "spice"])
def test_a_forgotten_part_is_as_if_never_recorded_for_every_engine(kind, argument, tmp_path):
    never = live(Engine(TOOLS), meals=argument is not None, spice=False)
    with place(kind, tmp_path) as target, Engine(TOOLS, store=target) as engine:
        other = Engine(TOOLS, store=live(engine).store)
        engine.observe("bo", "order_food", {"spice": "hot"})
        assert chances(other, "order_food", "spice")["hot"] > 0.8
        assert engine.forget("ana", tool="order_food", argument=argument) == 5
        for reader in (engine, other):
            assert reader.export("ana") == never.export("ana")
            assert chances(reader, "order_food", "spice") == chances(never, "order_food", "spice")
        assert len(engine.export("bo")) == 1


@pytest.mark.parametrize(
    "part, word",
    [({"tool": "order_food"}, b"kosher"), ({"tool": "send_email", "argument": "body"}, b"biopsy")],
)
def test_no_file_of_sqlite_holds_a_forgotten_part(part, word, tmp_path):
    def on_disk():
        return b"".join(path.read_bytes() for path in tmp_path.iterdir())

    with Engine(TOOLS, store=tmp_path / "prefs.db") as engine:
        live(engine).profile("ana")
        assert word in on_disk()
        engine.forget("ana", **part)
        assert word not in on_disk() and b"casual" in on_disk()


def test_forgetting_keeps_rules_and_gives_no_budget_back():
    engine = Engine(TOOLS)
    engine.require("ana", "pay", "total(amount, days=1) <= 100")
    engine.observe("ana", "pay", {"payee": "Bo", "amount": 80, "memo": "biopsy"})
    for argument in (None, "amount"):
        with pytest.raises(InvalidInput, match="still counts"):
            engine.forget("ana", tool="pay", argument=argument)
    assert engine.forget("ana", tool="pay", argument="memo") == 1
    assert "biopsy" not in stored(engine)
    assert not engine.check("ana", "pay", {"payee": "Bo", "amount": 30}).ok


@pytest.mark.parametrize(
    "part", [{"tool": "order_fod"}, {"tool": "pay", "argument": "mem"}, {"tool": None}, {"argument": "spice"}]
)
def test_a_slip_erases_nothing(part):
    engine = live(Engine(TOOLS))
    with pytest.raises(InvalidInput):
        engine.forget("ana", **part)
    assert len(engine.export("ana")) == 9


def test_a_write_that_races_with_forgetting_is_kept():
    class Raced(MemoryStore):
        def rewrite(self, *arguments):
            Engine(TOOLS, store=self).observe("ana", "send_email", EMAIL, id="late")
            return super().rewrite(*arguments)

    engine = live(Engine(TOOLS, store=Raced()))
    engine.forget("ana", tool="order_food")
    assert [item["id"] for item in engine.export("ana")] == ["mail-0", "mail-1", "mail-2", "mail-3", "late"]


def test_a_store_that_cannot_rewrite_says_so():
    class Older(MemoryStore):
        rewrite = None

    with pytest.raises(StoreError, match="whole user"):
        live(Engine(TOOLS, store=Older())).forget("ana", tool="order_food")


def test_no_secret_is_kept():
    def log_in(site: str, password: str, card_number: int, accessToken: str): ...

    engine = Engine([log_in], keep="used")
    engine.observe("ana", "log_in", {"site": "a", "password": "b", "card_number": 4111, "accessToken": "c"})
    assert engine.export("ana")[0]["arguments"] == {"site": "a"}

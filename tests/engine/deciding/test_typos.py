"""Warnings about what a schema lacks."""

from penchant import Engine
from tests.travel import TOOLS, repeat


def test_history_with_a_typo_is_kept_and_reported_once(caplog):
    engine = Engine(TOOLS)
    repeat(engine, "book_flight", {"cabn": "economy", "seat": "Aisle", "to": "Rome"}, 2)
    repeat(engine, "book_flight", {"cabin": "econmy"}, 2)
    repeat(engine, "order_pizza", {"toppings": ["ham", "olivs"], "packing": {}}, 2)
    assert len(engine.export("ana")) == 6
    assert [record.name for record in caplog.records] == ["penchant"] * 3
    for message, near in zip(caplog.messages, ("cabin", "economy", "olives"), strict=True):
        assert f"Did you mean '{near}'" in message


def test_a_request_with_a_typo_is_reported(caplog):
    engine = Engine(TOOLS)
    decision = engine.decide(
        "ana", "book_flight", {"to": "Oslo", "cabn": "first"}, suggested={"sat": "aisle"}
    )
    engine.feedback(decision, {"to": "Oslo", "pasengers": 2})
    assert [message.split("'")[-2] for message in caplog.messages] == ["cabin", "seat", "passengers"]


def test_a_schema_that_invites_other_arguments_is_taken_at_its_word(caplog):
    def search(query: str, **filters): ...

    Engine([search]).observe("ana", "search", {"query": "a", "colour": "red"})
    assert not caplog.messages

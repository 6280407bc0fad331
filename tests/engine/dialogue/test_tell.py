"""Statements about traits, and statements that lapse."""

import logging
from datetime import UTC, datetime, timedelta

import pytest

from penchant import Engine, InvalidInput
from penchant.engine.replay import histories, history, journal
from penchant.stores.memory import MemoryStore
from tests.travel import TOOLS, day, one_of, repeat, tool

MEAL = tool("order_meal", diet=one_of("vegetarian", "vegan", "halal", "none"))


def seat(engine, **options):
    return engine.belief("ana", "book_flight", "seat", **options)


def test_a_trait_can_be_told_before_any_tool_links_to_it():
    Engine(TOOLS, store=(store := MemoryStore())).tell("ana", trait="diet", value="Vegetarian")
    decision = Engine([MEAL], store=store).decide("ana", "order_meal")
    assert decision.best_guess == {"diet": "vegetarian"}


def test_an_end_of_a_scale_can_be_told_or_avoided():
    engine = Engine(TOOLS)
    engine.tell("ana", trait="thrift", value="thrifty")
    engine.tell("bo", trait="thrift", value="thrifty", stance="avoid")
    ana, nobody, bo = (
        engine.belief(u, "book_hotel", "room").probabilities["suite"] for u in ("ana", "cy", "bo")
    )
    assert ana < nobody < bo


def test_an_unknown_trait_is_stored_with_a_warning(caplog):
    with caplog.at_level(logging.WARNING, "penchant"):
        Engine(TOOLS).tell("ana", trait="deit", value="vegan")
    assert "Did you mean 'diet'" in caplog.text


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"value": "vegan"}, "argument or trait"),
        ({"tool": "book_flight", "trait": "diet", "value": "vegan"}, "either"),
        ({"trait": "diet"}, "needs one value"),
        ({"trait": "thrift", "value": "purple"}, "end of the trait"),
        ({"trait": "diet", "value": "vegan", "context": {"day": "monday"}}, "context"),
        ({"trait": "diet", "value": "vegan", "expires": "2001-01-01"}, "never hold"),
    ],
)
def test_a_bad_statement_is_refused(options, cause):
    with pytest.raises(InvalidInput, match=cause):
        Engine(TOOLS).tell("ana", **options)


def test_a_statement_holds_until_it_expires_and_then_is_as_if_never_said(tmp_path):
    with Engine(TOOLS, store=tmp_path / "db") as told, Engine(TOOLS) as untold:
        for engine in (told, untold):
            for n in range(40):
                engine.observe("ana", "book_flight", {"seat": "window"}, at=day(n), id=str(n))
        told.tell("ana", "book_flight", "seat", "aisle", at=day(41), expires=day(60))
        assert [seat(told, at=day(n)).best for n in (40, 50, 60, 59)] == [
            "window",
            "aisle",
            "window",
            "aisle",
        ]
        assert seat(told) == seat(untold)
        (copy := Engine(TOOLS)).import_log(told.export("ana"))
        assert [item["format"] for item in copy.export("ana")] == [1] * 40 + [2]
    with Engine(TOOLS, store=tmp_path / "db") as reopened:
        assert [seat(reopened, at=day(n)).best for n in (50, 70)] == ["aisle", "window"]


def test_a_running_engine_notices_the_lapse(monkeypatch):
    engine, now = Engine(TOOLS), datetime.now(UTC)
    repeat(engine, "book_flight", {"seat": "window"}, 8)
    engine.tell("ana", "book_flight", "seat", "aisle", expires=now + timedelta(hours=1))
    assert engine.decide("ana", "book_flight").arguments["seat"] == "aisle"

    class Later(datetime):
        @classmethod
        def now(cls, zone=None):
            return now + timedelta(hours=2)

    for module in (history, histories, journal):
        monkeypatch.setattr(module, "datetime", Later)
    assert engine.decide("ana", "book_flight").arguments["seat"] == "window"

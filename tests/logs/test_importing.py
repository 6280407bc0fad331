import json
import subprocess
import sys

import pytest

from penchant import Engine, InvalidInput
from penchant.logs import importing
from tests.stores.places import EVERY_KIND, KINDS, place

ARGUMENTS = {
    "to": {"type": "string"},
    "cabin": {"enum": ["economy", "business"]},
    "seat": {"enum": ["aisle", "middle", "window"]},
    "extras": {"type": "array", "items": {"enum": ["meal", "wifi"]}},
    "passengers": {"type": "integer"},
    "max_price": {"type": "number"},
}
TOOLS = [{"name": "book_flight", "parameters": {"properties": ARGUMENTS}}]
NOW = "2026-06-01"


def row(user="ana", tool="book_flight", **arguments):
    return {"user": user, "at": "2026-05-01", "tool": tool, "arguments": arguments}


def test_the_report_counts_what_the_schema_lacks_and_all_of_it_is_kept():
    log = [
        row(cabin="Economy", passengers="2", to="x" * 999, seat=None),
        row(cabin="first", extras=["meal", "spa"], pet="cat"),
        row("bo", cabin="first"),
        row("bo", "book_boat", deck=3),
    ]
    engine = Engine(TOOLS)
    assert engine.import_log(log).to_dict() == {
        "read": 4,
        "added": 4,
        "users": 2,
        "unknown_tools": {"book_boat": 1},
        "unknown_arguments": {"book_flight.pet": 1},
        "unknown_values": {"book_flight.cabin='first'": 2, "book_flight.extras='spa'": 1},
        "undated": 0,
        "future": 0,
        "replaced": 0,
        "conflicts": [],
    }
    assert [item["arguments"] for item in engine.export("ana")] == [r["arguments"] for r in log[:2]]
    assert engine.import_log(log).added == 0


def test_the_report_is_bounded(monkeypatch):
    monkeypatch.setattr(importing, "MAX_LISTED", 2)
    report = Engine(TOOLS).import_log(row(tool=f"t{n}") for n in range(5))
    assert report.unknown_tools == {"…": 3, "t0": 1, "t1": 1}


@pytest.mark.parametrize("kind", KINDS)
def test_nothing_is_half_imported(kind, tmp_path, monkeypatch):
    monkeypatch.setattr("penchant.stores.rows.CHUNK", 4)
    with place(kind, tmp_path) as target, Engine(TOOLS, store=target) as engine:
        with pytest.raises(InvalidInput, match="Record 11"):
            engine.import_log([row(cabin="economy")] * 10 + [row(user="")])
        assert engine.export("ana") == []


@pytest.mark.parametrize("origin", KINDS)
@pytest.mark.parametrize("destination", KINDS)
def test_export_and_import_lose_nothing(origin, destination, tmp_path):
    def everything(engine):
        exports = engine.export(None) + engine.export("ana")
        verdict = engine.check("ana", "book_flight", {"max_price": 500, "passengers": 5})
        return json.dumps(exports), engine.profile("ana", at=NOW).to_dict(), verdict.to_dict()

    with (
        place(origin, tmp_path) as here,
        place(destination, tmp_path) as there,
        Engine(TOOLS, store=here) as old,
        Engine(TOOLS, store=there) as new,
    ):
        old.import_log(EVERY_KIND)
        for seat in ("window", "aisle"):  # At one moment, so only their order tells them apart.
            old.observe("ana", "book_flight", {"seat": seat, "to": "\0\udc00"}, session="s", at="2026-04-01")
        old.retract("ana", old.tell("ana", "book_flight", "cabin", "business", at="2026-04-02"))
        old.retract("ana", old.require("ana", "book_flight", "passengers <= 1"))
        before = everything(old)
        assert len(before[2]["violations"]) == 2
        (tmp_path / "export.json").write_text(before[0])
        new.import_log(tmp_path / "export.json")
        assert everything(new) == before
        assert old.import_log(tmp_path / "export.json").added == 0


def test_rows_without_a_time_or_in_the_future_are_counted():
    undated = [{"user": "ana", "tool": "book_flight", "cabin": "economy"}] * 3
    report = Engine(TOOLS).import_log([*undated, row(), row() | {"at": "2962-01-01"}])
    assert (report.undated, report.future) == (3, 1)


@pytest.mark.parametrize(("mine", "theirs"), [("ana", "ana"), (None, "ana"), ("ana", None), (None, None)])
def test_a_conflicting_rule_is_imported_and_reported(mine, theirs):
    here, there = Engine(TOOLS), Engine(TOOLS)
    here.require("bo", "book_flight", "passengers <= 3")
    kept = here.require(mine, "book_flight", "max_price >= 100")
    new = there.require(theirs, "book_flight", "max_price <= 5")
    there.require(theirs, "book_flight", "passengers <= 2")
    report = here.import_log(there.export(theirs))
    (conflict,) = report.conflicts
    assert report.added == 2
    assert all(part in conflict for part in (kept, new, "max_price <= 5", mine or theirs or "everybody"))
    here.retract(mine, kept)
    assert not here.import_log(there.export(theirs)).conflicts


def test_an_import_without_rules_loads_no_solver():
    code = (
        f"import penchant, sys; penchant.Engine({TOOLS}).import_log([{row()}]); sys.exit('z3' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_another_call_under_a_used_id_is_warned_of(recwarn):
    tools = [{"name": "order", "parameters": {"properties": {"spice": {"enum": ["mild", "hot"]}}}}]
    engine, row = Engine(tools), {"id": 1, "user": "ana", "tool": "order", "spice": "mild"}
    assert [engine.import_log([row]).added for _ in range(2)] == [1, 0] and not recwarn
    with pytest.warns(UserWarning, match="same id: 1, such as '1'"):
        engine.import_log([row | {"spice": "hot"}])

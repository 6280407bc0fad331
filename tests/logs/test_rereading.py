from contextlib import closing

import pytest

from penchant import Engine, InvalidInput
from penchant.engine.shards import bulk_import
from penchant.stores import open_store

TEXT = {"type": "string"}
ARGUMENTS = {
    **dict.fromkeys(["airline", "origin", "to"], TEXT),
    "cabin": {"enum": ["economy", "business"]},
    "max_price": {"type": "number"},
    "flexible": {"type": "boolean"},
    "extras": {"type": "array", "items": {"enum": ["meal", "wifi"]}},
}
TOOLS = [{"name": "fly", "parameters": {"properties": ARGUMENTS}}]
WIDE = "user,at,tool,cabin,Other\n" + 'ana,2026-01-01,fly,economy,"{}"\n' * 2
PACKED = "user,at,tool,arguments,Other\n" + 'ana,2026-01-01,fly,"{""cabin"": ""economy""}",KLM\n' * 2
UNDATED = "user,tool,cabin,Other\nana,fly,economy,25/01/2026\nana,fly,economy,13/01/2026\n"


def wide(cell):
    return WIDE.format(cell, cell)


@pytest.mark.parametrize(
    ("text", "first", "second"),
    [
        (wide("KLM"), None, "airline"),
        (wide("KLM"), "airlnie", "airline"),
        (wide("KLM"), "to", "airline"),
        (wide("KLM"), "airline", None),
        (wide("1.399,50 €"), None, "max_price"),
        (wide("Y"), None, "flexible"),
        (wide("Meal, WiFi"), None, "extras"),
        (wide("trip 7"), None, "session"),
        (wide("work"), None, "context.purpose"),
        (wide("agent"), None, "source"),
        (PACKED, None, "airline"),
        (UNDATED, None, "at"),
    ],
)
def test_other_columns_are_refused_or_replace_the_first_reading(text, first, second, tmp_path):
    def live(engine):
        return [(r["id"], r["arguments"]) for r in engine.export("ana") if r["status"] == "accepted"]

    (log := tmp_path / "log.csv").write_text(text, "utf-8")
    before, after = (target and {target: "Other"} for target in (first, second))
    with closing(open_store(None)) as store:
        engine, fresh = Engine(TOOLS, store=store), Engine(TOOLS)
        engine.import_log(log, columns=before)
        fresh.import_log(log, columns=after)
        original = live(engine)
        with pytest.raises(InvalidInput, match=r"other columns.*--replace"):
            engine.import_log(log, columns=after)
        assert live(engine) == original
        report = engine.import_log(log, columns=after, replace=True)
        assert (report.added, report.replaced, live(engine)) == (2, 2, live(fresh))
        assert engine.import_log(log, columns=after).added == 0


def test_a_replacement_can_be_undone(tmp_path):
    (log := tmp_path / "log.csv").write_text(wide("KLM"))
    with closing(open_store(None)) as store:
        engine = Engine(TOOLS, store=store)
        for target in ("airline", "to", "airline"):
            engine.import_log(log, columns={target: "Other"}, replace=True)
        live = [item["arguments"] for item in engine.export("ana") if item["status"] == "accepted"]
        assert live == [{"cabin": "economy", "airline": "KLM"}] * 2


def test_other_calls_are_not_taken_for_a_second_reading():
    def row(at="2026-01-01", **cells):
        return {"user": "ana", "at": at, "tool": "fly", **cells}

    engine, columns = Engine(TOOLS), {"airline": "Carrier"}
    engine.observe("ana", "fly", {"airline": "SAS"}, at="2026-01-01")
    engine.import_log([row(origin="Rome", to="Oslo"), row(Carrier="KLM")], columns=columns)
    assert engine.import_log([row(origin="Oslo", to="Rome")]).added == 1
    for log in ([row(Carrier="TAP")], [row(Carrier="SAS")], [row("2026-01-02", Carrier="KLM")]):
        assert engine.import_log(log, columns=columns).added == 1


def test_a_bulk_import_refuses_too(tmp_path):
    (log := tmp_path / "log.csv").write_text(wide("KLM"))
    bulk_import(TOOLS, log, tmp_path / "prefs.db")
    with pytest.raises(InvalidInput, match="other columns"):
        bulk_import(TOOLS, log, tmp_path / "prefs.db", columns={"airline": "Other"})

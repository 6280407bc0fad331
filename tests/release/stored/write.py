"""Wrote the files beside it, run from this folder with release 0e7369e installed. It is not run again."""

import json
from pathlib import Path

import penchant
from penchant import Engine, ScriptedLLM
from penchant.llm_adapters import Calibration

FLIGHT = {
    "to": {"type": "string"},
    "cabin": {"enum": ["economy", "business", "first"]},
    "seat": {"enum": ["aisle", "window"]},
    "passengers": {"type": "integer", "minimum": 1},
    "max_price": {"type": "number"},
}
HOTEL = {"city": {"type": "string"}, "room": {"enum": ["standard", "deluxe", "suite"]}}
TOOLS = [
    {"name": "book_flight", "parameters": {"type": "object", "properties": FLIGHT, "required": ["to"]}},
    {"name": "book_hotel", "parameters": {"type": "object", "properties": HOTEL, "required": ["room"]}},
]
Path("tools.json").write_text(json.dumps(TOOLS, indent=1) + "\n")

usual = {"whose": "user", "scope": "standing", "when": ""}
items = [
    {"quote": "I love the aisle", "about": "book_flight.seat", "value": "aisle", "attitude": "prefer"}
    | usual,
    {"quote": "Never first", "about": "book_flight.cabin", "value": "first", "attitude": "never"} | usual,
]
with Engine(TOOLS, store="store.db", llm=ScriptedLLM([{"items": items}])) as engine:
    for day in range(1, 21):
        for user, cabin in (("ana", "economy"), ("ana", "economy"), ("bø", "business")):
            engine.observe(user, "book_flight", {"to": "東京", "cabin": cabin}, at=f"2026-01-{day:02}")
    engine.retract("ana", engine.observe("ana", "book_flight", {"cabin": "first"}, at="2026-01-21"))
    engine.tell("ana", "book_flight", "cabin", "business", context={"trip": "work"}, at="2026-01-22")
    engine.ingest("ana", "I love the aisle. Never first.", session="s1", at="2026-01-23")
    engine.require("ana", "book_flight", "max_price <= 400", reason="Never over 400 euros")
    engine.require("bø", None, "party_size <= 4", trait="party_size")
    engine.require(None, "book_flight", 'to != "Atlantis"', expires="2999-01-01")
    exported = [item for user in ("ana", "bø", None) for item in engine.export(user)]
    Path("export.jsonl").write_text("".join(json.dumps(item) + "\n" for item in exported))
    decision = engine.decide("ana", "book_hotel", {"city": "Oslo"}, at="2026-02-01")
    Path("decision.json").write_text(decision.to_json() + "\n")
    Path("belief.json").write_text(
        engine.belief("ana", "book_flight", "cabin", at="2026-02-01").to_json() + "\n"
    )

rows = [
    {"user": f"u{n}", "tool": "book_flight", "at": f"2026-01-{day:02}", "arguments": {"cabin": cabin}}
    for n in range(12)
    for day in range(1, 9)
    for cabin in ["business" if n % 4 == 0 or (n + day) % 7 == 0 else "economy"]
]
penchant.fit(TOOLS, rows).save("prior.json")
Calibration("closed", 0.3, 0.7, 0.1, "my-1b", 400).save("calibration.json")

"""Each command does what the library does."""

import json
import random
import re
from pathlib import Path

import networkx as nx
import pytest

from penchant import Decision, Edge, Engine, InvalidInput, Prior, Verdict
from penchant.cli import inputs
from penchant.engine.edges import load_edges, save_edges
from penchant.tools import load_tools

FLIGHT = {"to": "Rome", "cabin": "economy", "seat": "aisle"}


def library():
    return Engine("tools.json", store="prefs.db")


def test_import_counts_a_file_once(penchant):
    report = penchant("import", "calls.jsonl", "--json").json
    assert (report["read"], report["added"]) == (8, 0)


def test_import_maps_columns_and_reports_what_the_schema_lacks(penchant):
    Path("log.csv").write_text("kunde;at;tool;cabin\nbo;01/02/2026;book_flight;steerage\n")
    assert "--day-first" in penchant("import", "log.csv", "--column", "user=kunde", status=2).err
    assert "steerage" in penchant("import", "log.csv", "--column", "user=kunde", "--month-first").out
    assert penchant("export", "bo").json[0]["at"].startswith("2026-01-02")


def test_import_says_what_it_dated_now_and_takes_a_correction(penchant):
    Path("log.csv").write_text("user,booked,tool,cabin\nbo,2962-01-01,book_flight,economy\n")
    assert "dated now" in penchant("import", "log.csv").out
    assert "--replace" in penchant("import", "log.csv", "--column", "at=booked", status=2).err
    said = penchant("import", "log.csv", "--column", "at=booked", "--replace").out
    assert all(words in said for words in ("1 new", "Retracted 1", "1 record dated in the future"))
    assert "in the future" in penchant("show", "bo").out


def test_import_reports_conflicting_rules(penchant):
    penchant("require", "ana", "book_flight", "max_price >= 100")
    penchant("require", "ana", "book_flight", "max_price <= 5", "--store", "other.db")
    Path("rules.json").write_text(penchant("export", "ana", "--store", "other.db").out)
    assert "Rules conflict" in penchant("import", "rules.json").out


def test_show_marks_a_rule_that_has_expired(penchant):
    penchant("require", "bo", "book_flight", "max_price <= 5", "--store", "other.db")
    (rule,) = penchant("export", "bo", "--store", "other.db").json
    Path("rules.json").write_text(json.dumps([rule | {"expires": "2001-01-01"}]))
    penchant("import", "rules.json")
    assert "expired" in penchant("show", "bo").out


def test_a_long_import_shows_progress_apart_from_its_result(penchant):
    rows = (
        {"user": f"u{n}", "at": "2026-01-01", "tool": "book_flight", "arguments": FLIGHT} for n in range(1000)
    )
    Path("long.json").write_text(json.dumps(list(rows)))
    done = penchant("import", "long.json", "--json")
    assert done.json["added"] == 1000
    assert "1,000 records" in done.err


def test_show_is_the_profile(penchant):
    with library() as engine:
        assert penchant("show", "ana", "--json").json == json.loads(
            json.dumps(engine.profile("ana").to_dict())
        )
    assert "established" in penchant("show", "ana").out
    assert penchant("show", "ana", "--at", "2001-01-01", "--json").json["beliefs"] == []
    assert len(penchant("show", "ana", "book_flight", "--json").json) == 4
    assert "choice of economy" in penchant("show", "ana", "book_flight", "cabin").out
    assert "Did you mean 'ana'" in penchant("show", "Anna").out


def test_decide_is_the_library_s_decision(penchant):
    Path("call.json").write_text('{"to": "Rome"}', "utf-16")
    with library() as engine:
        expected = engine.decide("ana", "book_flight", {"to": "Rome"}, suggested={"cabin": "first"})
    for form in ('{"to": "Rome"}', "@call.json", "to=Rome"):
        done = penchant("decide", "ana", "book_flight", form, "--suggested", "cabin=first", "--json")
        assert Decision.from_json(done.out) == expected
    assert expected.arguments == FLIGHT


def test_a_misspelt_argument_is_pointed_out(penchant):
    assert "Did you mean 'cabin'" in penchant("decide", "ana", "book_flight", "cabn=first").err


def test_pairs_take_the_schema_s_types():
    text = {"type": "string"}
    properties = {
        "n": {"type": "integer"},
        "tags": {"type": "array", "items": text},
        "address": {"type": "object", "properties": {"zip": text, "city": text}},
    }
    tool = load_tools([{"name": "ship", "input_schema": {"type": "object", "properties": properties}}])[
        "ship"
    ]
    words = ["n=2", "tags=7", "address.zip=1234", "address.city=null", "other=true"]
    expected = {"n": 2, "tags": ["7"], "address": {"zip": "1234", "city": "null"}, "other": True}
    assert inputs.mapping(words, "ARGUMENTS", tool) == expected
    assert inputs.mapping(['tags=["a","b"]'], "ARGUMENTS", tool) == {"tags": ["a", "b"]}


def test_pairs_are_read_as_cells_are():
    properties = {
        "extras": {"type": "array", "items": {"enum": ["vanilla", "cream"]}},
        "sizes": {"type": "array", "items": {"type": "integer"}},
        "decaf": {"type": "boolean"},
        "price": {"type": "number"},
    }
    tool = load_tools([{"name": "brew", "parameters": {"properties": properties}}])["brew"]
    words = ["extras=Vanilla,cream", "sizes=1|2", "decaf=yes", "price=€1,234.50"]
    expected = {"extras": ["vanilla", "cream"], "sizes": [1, 2], "decaf": True, "price": 1234.5}
    assert inputs.mapping(words, "ARGUMENTS", tool) == expected
    assert inputs.mapping(["decaf=n/a", "price=null"], "ARGUMENTS", tool) == {"decaf": "n/a", "price": None}
    with pytest.raises(InvalidInput, match="ambiguous"):
        inputs.mapping(["price=1,234"], "ARGUMENTS", tool)


def test_settings_reach_the_engine(penchant):
    def room(*flags):
        return penchant("show", "ana", "book_hotel", "room", "--json", *flags).json["probabilities"]

    save_edges([Edge("book_hotel", "room", "thrift", order=["standard", "deluxe", "suite"])], "edges.json")
    assert room()["standard"] > room("--no-transfer")["standard"] > room("--edges", "edges.json")["standard"]
    careful = penchant("decide", "ana", "book_flight", "to=Rome", "--policy", '{"wrong_cost": 1e6}', "--json")
    assert not careful.json["ready"]


def test_questions_are_answered_one_after_another(penchant):
    decision = penchant("decide", "bo", "book_flight", "to=Rome", "--save", "asked.json", "--json").json
    while question := decision["question"]:
        decision = penchant(
            "answer", "asked.json", FLIGHT[question["argument"]], "--save=asked.json", "--json"
        ).json
    assert decision["ready"]
    assert decision["arguments"] == FLIGHT
    assert len(penchant("export", "bo").json) == 2
    assert "no question" in penchant("answer", "asked.json", "--skip", status=2).err


@pytest.mark.parametrize("owner", ["ana", "--everybody"])
def test_a_rule_blocks_until_it_is_retracted(penchant, owner):
    call = ("check", "ana", "book_flight", json.dumps(FLIGHT), "max_price=650")
    rule = penchant("require", owner, "book_flight", "max_price <= 400", "--reason", "Thrift", "--json").json
    assert Verdict.from_json(penchant(*call, "--json", status=1).out).repair == FLIGHT | {"max_price": 400}
    assert "Thrift" in penchant(*call, status=1).out
    assert "blocked" in penchant("decide", *call[1:]).out
    assert rule["id"] in penchant("show", "ana").out
    assert "RuleConflict" in penchant("require", "ana", "book_flight", "max_price > 500", status=2).err
    penchant("retract", owner, rule["id"])
    assert penchant(*call).out.startswith("ok")
    penchant("accept", owner, rule["id"])
    penchant(*call, status=1)


def test_with_no_store_check_says_that_no_rules_apply(penchant, monkeypatch):
    monkeypatch.delenv("PENCHANT_STORE")
    assert "no preferences or rules" in penchant("check", "ana", "book_flight", json.dumps(FLIGHT)).err
    assert "needs --store" in penchant("import", "calls.jsonl", status=2).err


def test_export_and_import_move_everything_without_tools(penchant, monkeypatch):
    with library() as engine:
        engine.require(None, "book_hotel", "nights <= 14")
        engine.require("ana", "book_flight", "max_price <= 400", reason="東京\n")
        engine.retract("bo", engine.tell("bo", "book_flight", "seat", "window"))
        expected = {owner: engine.export(owner) for owner in (None, "ana", "bo")}
    monkeypatch.delenv("PENCHANT_TOOLS")
    assert penchant("export", "ana").json == expected["ana"]
    assert penchant("export", "bo", "--everybody").json == expected[None] + expected["bo"]
    for words in (["nobody"], ["--all"]):
        Path("export.json").write_text(penchant("export", *words).out)
        penchant("import", "export.json", "--store", "copy.db")
    with Engine([], store="copy.db") as copy:
        assert {owner: copy.export(owner) for owner in expected} == expected
    assert penchant("forget", "ana", "--json").json["erased"] == len(expected["ana"])
    assert penchant("export", "--all").json == expected[None] + expected["bo"]


def test_graph_prints_and_writes(penchant):
    edges = penchant("graph", "-o", "graph.graphml", "--json").json["edges"]
    written = nx.read_graphml("graph.graphml")
    assert edges
    assert all(written.has_edge(f"{e['tool']}.{e['argument']}", e["trait"]["name"]) for e in edges)
    assert "suite → deluxe → standard" in penchant("graph", "--output", "graph.svg").out
    assert "<svg" in Path("graph.svg").read_text("utf-8")


def test_proposed_edges_are_saved_and_shown(penchant, monkeypatch):
    from penchant.vocabulary import Origin

    link = Edge("book_table", "price_range", "eco", order=["expensive", "cheap"]).link(Origin.PROPOSED)
    monkeypatch.setattr("penchant.cli.learning.propose_edges", lambda tools, llm, everything: [link])
    assert "proposed" in penchant("graph", "--propose", "edges.json", "--llm", "any").out
    assert load_edges("edges.json") == [link]


@pytest.fixture
def panel(penchant):
    rng = random.Random(0)
    rows = ["user,at,tool,price_range"]
    for user in range(12):
        habit = rng.choice(["cheap", "moderate"])
        rows += [f"u{user},2026-01-{day:02},book_table,{habit}" for day in range(1, 7)]
    Path("panel.csv").write_text("\n".join(rows))
    return "panel.csv"


def test_fit_writes_a_prior_that_other_commands_use(penchant, panel):
    done = penchant("fit", panel, "--steps", "20", "--day-first", "--json")
    assert done.json["diagnostics"] == Prior.load("prior.json").diagnostics
    assert "Fitting" in done.err
    assert "may not have converged" in done.err and not done.json["diagnostics"]["converged"]
    belief = penchant("show", "new", "book_table", "price_range", "--prior", "prior.json", "--json").json
    assert belief["probabilities"]["expensive"] < 0.2


def test_fit_reads_the_store_unless_it_has_a_log(penchant, panel, monkeypatch):
    assert "no store at" in penchant("fit", "--store", "missing.db", status=2).err
    assert not Path("missing.db").exists()
    assert "Nothing to fit" in penchant("fit", status=2).err
    penchant("import", panel, "--store", "panel.db")
    assert (
        penchant("fit", "--store", "panel.db", "--steps", "20", "--json").json["diagnostics"]["users"] == 12
    )
    both = penchant("fit", "calls.jsonl", "--store", "panel.db", status=2)
    assert "LOG alone" in both.err and "Nothing to fit" in both.err
    monkeypatch.delenv("PENCHANT_STORE")
    assert "needs a LOG" in penchant("fit", status=2).err


def test_show_and_decide_take_options_and_the_rest_of_the_call(penchant):
    with Engine("tools.json", store="prefs.db") as engine:
        for to, cabin in random.Random(0).choices([("Rome", "economy"), ("Tokyo", "business")], k=24):
            engine.observe("bo", "book_flight", {"to": to, "cabin": cabin})
        for price in range(50, 58):
            offer = {"standard": {"price": price}, "suite": {"price": 90}}
            engine.observe("bo", "book_hotel", {"room": "standard"}, options={"room": offer})
    show = ("show", "bo", "book_flight", "cabin", "--json")
    for to, cabin in (("Rome", "economy"), ("Tokyo", "business")):
        assert penchant(*show, "--given", f"to={to}").json["probabilities"][cabin] > 0.8
    for offer in ("cabin=business,first", '{"cabin": {"business": {"price": 3}, "first": {"price": 5}}}'):
        assert penchant(*show, "--options", offer).json["probabilities"]["economy"] == 0
    decide = ("decide", "ana", "book_flight", "to=Rome", "--json")
    assert penchant(*decide).json["arguments"]["cabin"] == "economy"
    assert penchant(*decide, "--options", "cabin=business,first").json["arguments"].get("cabin") != "economy"
    assert "Each 1 more of price" in penchant("show", "bo").out
    assert "'business'" in penchant(*show, "--options", "cabin=busines", status=2).err
    assert "--given needs a TOOL" in penchant("show", "bo", "--given", "to=Rome", status=2).err


def test_calibration_prints_the_report_that_it_saves(penchant, panel, monkeypatch):
    words = ("experiment", "calibration", "--tools", "tools.json", "--test", panel, "--no-ablations")
    report = penchant(*words, "--seed", "3", "--out", "results", "--json").json
    assert report == json.loads(Path("results/calibration.json").read_text("utf-8"))
    assert report["settings"]["seed"] == 3
    monkeypatch.setenv("COLUMNS", "80")
    printed = penchant(*words).out
    assert re.search(r"^Penchant( +\d\.\d+){3}", printed, re.MULTILINE)
    assert all(label in printed for label in report["tables"][0]["rows"])
    assert "calibration" in penchant("experiment").out


def test_calibration_and_fit_read_a_log_as_import_does(penchant, panel, capsys):
    text = Path(panel).read_text().replace("user", "customer", 1)
    Path(panel).write_text(re.sub(r"2026-01-(\d\d)", r"\1/01/2026", text))
    reading = ("--column", "user=customer", "--day-first")
    words = ("experiment", "calibration", "--test", panel, "--no-ablations", "--json")
    assert penchant(*words, *reading).json["settings"]["users"] == 12
    assert "--day-first" in penchant(*words, *reading[:2], status=2).err
    assert penchant("fit", panel, "--steps", "20", *reading, "--json").json["slots"]
    with pytest.raises(SystemExit):
        penchant("experiment", "calibration", "--help")
    assert not re.search("--no-transfer|--edges|--store", capsys.readouterr().out)


def test_deny_and_patterns_bind_whole_tools(penchant):
    table = ("check", "ana", "book_table", "city=Rome", "price_range=cheap")
    penchant("require", "ana", "book_*", 'not given(city) or "oslo" not in city.lower()')
    penchant(*table)
    penchant(*table[:3], "city=OSLO", table[4], status=1)
    id = penchant("deny", "--everybody", "book_t*", "--reason", "We eat at home", "--json").json["id"]
    assert "We eat at home" in penchant(*table, status=1).out
    penchant("retract", "--everybody", id)
    penchant(*table)
    assert "book_table" in penchant("deny", "ana", "book_tabel", status=2).err


def test_a_budget_counts_imported_calls(penchant):
    penchant("require", "ana", "book_hotel", "total(nights, days=30) <= 5")
    Path("stay.jsonl").write_text('{"user": "ana", "tool": "book_hotel", "arguments": {"nights": 3}}')
    penchant("import", "stay.jsonl")
    verdict = penchant(
        "check", "ana", "book_hotel", "city=Rome", "room=suite", "nights=3", "--json", status=1
    )
    assert verdict.json["violations"][0]["left"] == verdict.json["repair"]["nights"] == 2


def test_an_alias_carries_a_rule_over_a_renaming(penchant, caplog):
    penchant("require", "ana", "book_hotel", "nights <= 2")
    text = Path("tools.json").read_text()
    Path("tools.json").write_text(text.replace("book_hotel", "stay").replace('"nights"', '"length"'))
    call = ("check", "ana", "stay", "city=Rome", "room=suite", "length=3")
    penchant(*call)
    assert "orphaned" in caplog.text
    aliases = ("--alias", "book_hotel=stay", "--alias", "stay.nights=stay.length")
    assert "length=2" in penchant(*call, *aliases, status=1).out

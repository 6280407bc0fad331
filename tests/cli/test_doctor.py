import json
from pathlib import Path

from tests.llm_adapters.providers import hosting
from tests.llm_adapters.server import failure, serving


def statuses(run):
    return {name: finding["status"] for name, finding in run.json.items()}


def test_a_sound_set_up_passes_with_its_doubtful_arguments_first(penchant):
    tools = json.loads(Path("tools.json").read_text())
    properties = {"to": {"type": "string"}, "frob": {"type": "string"}, "zork": {"enum": ["a", "b"]}}
    Path("tools.json").write_text(
        json.dumps([tools, {"name": "make", "parameters": {"properties": properties}}])
    )
    done = penchant("doctor", "--json")
    assert statuses(done) == {"tools": "ok", "store": "ok", "rules": "ok", "model": "skipped"}
    rows = done.json["tools"]["rows"]
    doubtful = [row["argument"] for row in rows if row["doubt"]]
    assert {"make.frob", "make.zork"} <= set(doubtful) and "make.to" not in doubtful
    assert [row["argument"] for row in rows[: len(doubtful)]] == doubtful
    assert "thrift" in penchant("doctor").out


def test_it_names_stale_and_orphaned_rules_of_every_user(penchant):
    penchant("require", "bo", "book_flight", "max_price <= 400")
    penchant("deny", "--everybody", "book_hotel")
    renamed = Path("tools.json").read_text().replace("max_price", "fare").replace("book_hotel", "stay")
    Path("tools.json").write_text(renamed)
    rows = penchant("doctor", "--json", status=1).json["rules"]["rows"]
    assert [(row["user"], row["tool"]) for row in rows] == [(None, "book_hotel"), ("bo", "book_flight")]
    penchant("doctor", "--alias", "book_hotel=stay", "--alias", "book_flight.max_price=book_flight.fare")


def test_each_part_is_checked_though_another_fails_and_nothing_is_created(bare):
    Path("notes.db").write_text("Not a store at all")
    assert statuses(bare("doctor", "--store", "notes.db", "--json", status=1))["store"] == "failed"
    assert "An engine will make one" in bare("doctor", "--store", "new.db", status=1).out
    assert "none can be made" in bare("doctor", "--store", "no/new.db", status=1).out
    assert not Path("new.db").exists()


def test_a_model_is_scored_beside_the_baseline_and_a_dead_one_fails(penchant, monkeypatch):
    monkeypatch.setenv("PENCHANT_EMBEDDINGS", "off")
    with hosting(lambda prompt, schema: {"items": []}) as providers:
        monkeypatch.setenv("PENCHANT_LLM_API_BASE", f"{providers.url}/compatible")
        model = penchant("doctor", "--llm", "openai/gpt-4o", "--json").json["model"]
    assert model["status"] == "warning" and len(model["rows"]) == len(providers.requests) == 6
    assert "6 calls" in model["summary"] and "$0.0" in model["summary"]
    with serving(failure(401, "Bad key")) as (base, requests):
        monkeypatch.setenv("PENCHANT_LLM_API_BASE", base)
        assert "Bad key" in penchant("doctor", "--llm", "openai/gpt-4o", status=1).out
    assert len(requests) == 1


def test_it_finds_a_users_rule_that_one_for_everybody_contradicts(penchant):
    penchant("require", "ana", "book_flight", "cabin == 'economy'")
    penchant("require", "--everybody", "book_flight", "cabin != 'economy'")
    assert "For 'ana'" in penchant("doctor", "--json", status=1).json["rules"]["summary"]

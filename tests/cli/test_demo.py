import re
from pathlib import Path

from penchant.cli import story


def results(demo, kind):
    return [line[kind] for scene in demo["scenes"] for line in scene["lines"] if kind in line]


def test_the_story_shows_what_its_titles_promise(bare):
    demo = bare("demo", "--json").json
    beliefs, decisions, verdicts = (results(demo, kind) for kind in ("belief", "decision", "verdict"))
    assert {belief["state"] for belief in beliefs} == {"uncertain", "established", "revised"}
    assert {decision["strategy"] for decision in decisions} >= {"ask", "act", "confirm", "update"}
    assert any(decision["overruled"] for decision in decisions)
    assert any(belief["transfer"] and not belief["evidence"] for belief in beliefs)
    assert [verdict["ok"] for verdict in verdicts] == [False, True]
    assert verdicts[0]["repair"]


def test_what_is_printed_follows_from_ana_s_choices(bare, monkeypatch):
    assert re.search(r'Runs .*to="Lisbon".*cabin="economy"', bare("demo").out)
    monkeypatch.setitem(story.TASTES, "cabin", "first")
    assert re.search(r'Runs .*to="Lisbon".*cabin="first"', bare("demo").out)


def test_the_demo_leaves_a_user_s_files_alone(bare, monkeypatch):
    monkeypatch.setenv("PENCHANT_STORE", "prefs.db")
    Path("tools.json").write_text("mine")
    assert "tools.json exists" in bare("demo", "--save", ".", status=2).err
    bare("demo")
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("tools.json", "mine")]

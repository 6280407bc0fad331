"""Arguments inside arrays of objects: learned, told and filled."""

from copy import deepcopy
from datetime import UTC, datetime, timedelta

import pytest

import penchant
from penchant import Decision, Engine, InvalidInput, Policy, ScriptedLLM

ORDER, SPICE = "order_food", "items[].spice"
CURRY, SOUP, RICE = {"dish": "curry"}, {"dish": "soup"}, {"dish": "rice"}
HOT, MILD = {"spice": "hot"}, {"spice": "mild"}


def tools(required=("dish",), name=ORDER, array="items", spice="spice"):
    fields = {
        "dish": {"type": "string"},
        spice: {"enum": ["mild", "medium", "hot"]},
        "quantity": {"type": "integer", "minimum": 1, "maximum": 10},
        "item_id": {"type": "string"},
        "force": {"type": "boolean"},
    }
    line = {"type": "object", "properties": fields, "required": list(required)}
    schema = {"type": "object", "properties": {array: {"type": "array", "items": line}}, "required": [array]}
    return [{"name": name, "parameters": schema}]


def used_to(*lines, times=5, required=("dish",), **options):
    engine, start = Engine(tools(required), **options), datetime.now(UTC).replace(microsecond=0)
    for day in range(times):
        engine.observe("ana", ORDER, {"items": list(lines)}, at=start - timedelta(days=times - day))
    return engine


def spices(decision):
    return [line.get("spice") for line in decision.arguments["items"]]


def evidence(engine):
    return [(item.kind, item.value) for item in engine.belief("ana", ORDER, SPICE).evidence]


@pytest.mark.parametrize("how", ["arguments", "suggested"])
def test_a_habit_is_added_to_each_line_that_lacks_it(how):
    engine, call = used_to(CURRY | HOT, RICE | HOT), {"items": [CURRY, SOUP | MILD, {"dish": "noodles"}]}
    before = deepcopy(call)
    decision = engine.decide("ana", ORDER, **{how: call})
    assert decision.ready and not decision.overruled and call == before
    assert spices(decision) == ["hot", "mild", "hot"]
    assert decision.sources["items[2].spice"] == "preference" and "items[1].spice" not in decision.sources
    assert "items[0].spice=hot" in decision.prompt and "items[0].spice: the user's" in decision.explain()
    assert Decision.from_json(decision.to_json()).to_dict() == decision.to_dict()


def test_only_preferences_are_filled_and_no_line_is_invented():
    engine = used_to(CURRY | HOT | {"quantity": 2, "item_id": "a1", "force": True})
    assert engine.decide("ana", ORDER, {"items": [SOUP]}).arguments == {"items": [SOUP | HOT]}
    assert engine.decide("ana", ORDER, {"items": []}).arguments == {"items": []}
    assert engine.decide("ana", ORDER).question.argument == "items"
    assert not engine.decide("ana", ORDER, {"items": ["soup"]}).ready


def test_a_line_follows_its_other_fields():
    engine = used_to(CURRY | HOT, SOUP | MILD, times=10)
    assert spices(engine.decide("ana", ORDER, {"items": [SOUP, CURRY]})) == ["mild", "hot"]
    assert engine.belief("ana", ORDER, SPICE, given={"items": [SOUP]}).best == "mild"
    assert engine.belief("ana", ORDER, SPICE, given={"items[].dish": "curry"}).best == "hot"


def test_one_call_is_one_occasion_for_a_value():
    engine = used_to(*[CURRY | HOT, RICE | HOT] * 3, times=1)
    assert evidence(engine) == [("choice", "hot")]
    assert spices(engine.decide("ana", ORDER, {"items": [CURRY]})) == [None]


def test_a_retry_in_one_session_replaces_every_line():
    engine = Engine(tools())
    engine.observe("ana", ORDER, {"items": [CURRY | {"spice": "medium"}]}, session="s")
    engine.observe("ana", ORDER, {"items": [CURRY | HOT, SOUP | MILD]}, session="s")
    assert sorted(evidence(engine)) == [("choice", "hot"), ("choice", "mild")]


def test_a_statement_fills_and_shows():
    engine = Engine(tools())
    engine.tell("ana", ORDER, SPICE, "Hot")
    engine.tell("ana", ORDER, SPICE, "mild", context={"items[].dish": "soup"})
    assert spices(engine.decide("ana", ORDER, {"items": [CURRY, SOUP]})) == ["hot", "mild"]
    assert [belief.argument for belief in engine.profile("ana").beliefs] == [SPICE]
    assert len(engine.timeline("ana", ORDER, SPICE).steps) == 2
    with pytest.raises(InvalidInput, match="spice"):
        engine.tell("ana", ORDER, "items[].spcie", "hot")


def test_a_change_is_acknowledged_once():
    engine = used_to(CURRY | HOT)
    engine.tell("ana", ORDER, SPICE, "mild")
    decision = engine.decide("ana", ORDER, {"items": [CURRY, CURRY]})
    assert decision.acknowledgement.count("changed") == 1 and "items" not in decision.acknowledgement
    assert engine.word(decision) == decision.acknowledgement


def test_a_habit_gives_way_to_a_rule():
    engine = used_to(CURRY | HOT, required=("dish", "spice"))
    engine.require("ana", ORDER, 'all(i.spice != "hot" for i in items if i.dish == "soup")')
    decision = engine.decide("ana", ORDER, {"items": [CURRY, SOUP]})
    assert spices(decision) == ["hot", None] and not decision.ready
    assert (decision.question.argument, decision.question.options) == ("items[1].spice", ("mild", "medium"))
    assert not engine.answer(decision, "hot").ready and len(evidence(engine)) == 5
    assert engine.answer(decision, "mild").ready


@pytest.mark.parametrize("how", ["arguments", "suggested"])
def test_a_required_field_is_asked_for(how):
    engine = Engine(tools(("dish", "spice")))
    first = engine.decide("ana", ORDER, **{how: {"items": [CURRY, SOUP]}})
    assert first.question.text.startswith("curry: ") and engine.word(first) == first.question.text
    second = engine.answer(Decision.from_json(first.to_json()), "hot")
    assert second.question.argument == "items[1].spice" and evidence(engine) == [("choice", "hot")]
    last = engine.reply(second, "Make it mild, please")
    assert last.ready and spices(last) == ["hot", "mild"]
    engine.feedback(last, last.arguments)
    assert sorted(evidence(engine)) == [("choice", "hot"), ("choice", "mild")]


def test_feedback_counts_only_what_the_user_chose():
    engine = used_to(CURRY | HOT)
    decision = engine.decide("ana", ORDER, suggested={"items": [CURRY, RICE | {"spice": "medium"}]})
    engine.feedback(decision, {"items": decision.arguments["items"][::-1]})
    assert len(evidence(engine)) == 5
    decision = engine.decide("ana", ORDER, {"items": [CURRY, SOUP]})
    engine.feedback(decision, {"items": [SOUP | MILD, CURRY | HOT]})
    assert evidence(engine)[5:] == [("correction", "mild")]


def test_policy_and_updates_leave_lines_alone():
    engine = used_to(CURRY | HOT, policy=Policy(never_fill=[f"{ORDER}.{SPICE}"]))
    assert spices(engine.decide("ana", ORDER, {"items": [CURRY]})) == [None]
    definition = tools(name="update_order")
    definition[0]["parameters"]["properties"]["order_id"] = {"type": "string"}
    engine = Engine(definition)
    engine.tell("ana", "update_order", SPICE, "hot")
    assert spices(engine.decide("ana", "update_order", {"order_id": "7", "items": [CURRY]})) == [None]


@pytest.mark.parametrize(
    ("array", "field", "alias"),
    [("items", "heat", {f"{ORDER}.items[].heat": SPICE}), ("dishes", "spice", {f"{ORDER}.dishes": "items"})],
)
def test_history_follows_a_renamed_field_or_array(array, field, alias):
    old, new = Engine(tools(array=array, spice=field)), Engine(tools(), aliases=alias)
    old.observe("ana", ORDER, {array: [CURRY | {field: "hot"}]})
    old.tell("ana", ORDER, f"{array}[].{field}", "hot")
    new.import_log(old.export("ana"))
    assert evidence(new) == [("choice", "hot"), ("statement", "hot")]
    assert new.decide("ana", ORDER, {"items": [CURRY]}).arguments == {"items": [CURRY | HOT]}


@pytest.mark.parametrize(("words", "spice"), [("A curry", "hot"), ("A mild curry", None)])
def test_complete_minds_the_words(words, spice):
    engine = used_to(CURRY | HOT, llm=ScriptedLLM(lambda request: {}))
    decision = engine.complete(
        "ana", ORDER, {"items": [CURRY]}, messages=[{"role": "user", "content": words}]
    )
    assert spices(decision) == [spice]


def test_a_fit_learns_what_people_choose_in_lines():
    log = [
        {"user": f"u{user}", "tool": ORDER, "at": f"2026-01-0{day}", "arguments": {"items": [CURRY | spice]}}
        for user, spice in enumerate([HOT] * 10 + [MILD] * 2)
        for day in range(1, 5)
    ]
    engine = Engine(tools(), prior=penchant.fit(tools(), log, steps=30))
    assert engine.belief("new", ORDER, SPICE).probabilities["hot"] > 0.5

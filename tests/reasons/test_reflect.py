import asyncio
import json
from datetime import timedelta
from random import Random

import pytest

from penchant import Decision, Engine, LLMError, ScriptedLLM
from penchant.engine.replay import snapshot
from tests.reasons.histories import (
    SEA,
    START,
    TOOLS,
    WOODS,
    choose,
    engine_with,
    everything,
    fly,
    proposal,
    real_model,
)

HOURS = [2, 9, 3, 2, 11, 9, 3, 11, 9, 2, 3, 11, 2, 9]
BY_LENGTH = [({"hours": h, "cabin": "business" if h > 6 else "economy"}, {}) for h in HOURS]
LONG_HAUL = proposal(["book_flight.cabin=business"], "hours > 6.0", "long flights")


def sailor(*replies, **options):
    engine = engine_with(*(replies or [proposal(SEA)]), **options)
    choose(engine, SEA[:3], 4)
    return engine


def cake(engine, **options):
    return engine.belief("ana", "order_cake", "topper", **options)


def problems(engine, reply):
    engine.llm, found = ScriptedLLM([reply] * 3), []
    assert engine.reflect("ana", on_rejection=lambda reason, why: found.append(" ".join(why))) == []
    return found[0]


def test_an_accepted_trait_reaches_a_tool_that_was_never_used():
    engine = sailor()
    assert cake(engine).probabilities["ship"] == pytest.approx(0.25)
    [found] = asyncio.run(engine.areflect("ana"))
    assert found in engine.hypotheses("ana") and found.kind == "trait" and 0.7 < found.posterior <= 0.8
    belief = cake(engine)
    assert belief.probabilities["ship"] > 0.6 and sum(belief.probabilities.values()) == pytest.approx(1)
    assert belief.state == "uncertain" and "the sea" in belief.explain()
    assert sum(w * a / (a + b) for w, a, b in belief._betas("ship")) == pytest.approx(
        belief.probabilities["ship"]
    )
    decision = engine.decide("ana", "order_cake")
    assert (decision.arguments, decision.best_guess) == ({}, {"topper": "ship"})
    assert belief in engine.profile("ana").beliefs
    assert engine.belief("ben", "order_cake", "topper").probabilities["ship"] == pytest.approx(0.25)
    assert [item["kind"] for item in engine.export("ana")] == ["call"] * 12 + ["note"]


def test_a_rejection_goes_back_with_its_counter_examples():
    engine = sailor(proposal(WOODS), proposal(SEA))
    assert len(engine.reflect("ana")) == 1
    [rejected] = json.loads(engine.llm.requests[1].messages[-1]["content"])["rejected"]
    assert rejected["choices"] == WOODS
    assert any(
        problem.startswith("Counter-example: set_alarm.sound was surf") for problem in rejected["problems"]
    )


def test_there_are_three_tries_and_a_failure_stores_nothing():
    engine = sailor(*[proposal(WOODS)] * 3, proposal(WOODS), proposal(["order_cake.topper=kraken"]))
    assert engine.reflect("ana") == [] and len(engine.llm.requests) == 3
    with pytest.raises(LLMError, match="kraken"):
        engine.reflect("ana")
    assert len(engine.export("ana")) == 12


def test_it_needs_a_model_and_spends_nothing_on_a_stranger():
    with pytest.raises(LLMError, match="reflect"):
        Engine(TOOLS).reflect("ana")
    assert engine_with().reflect("nobody") == []


def test_one_occasion_is_no_support():
    engine = engine_with()
    choose(engine, SEA, 4, session="one")
    assert "1 of the 3 separate occasions" in problems(engine, proposal(SEA))


@pytest.mark.parametrize(
    ("choices", "problem"),
    [([SEA[0], SEA[3]], "at least two arguments"), ([*SEA, WOODS[3]], "two values for one argument")],
)
def test_a_trait_is_general_and_unambiguous(choices, problem):
    assert problem in problems(sailor(), proposal(choices))


def test_a_trait_must_be_new():
    engine = sailor()
    engine.reflect("ana")
    assert "known trait" in problems(engine, proposal(SEA[:3], reason="boats"))
    choose(engine, cheap := ["book_flight.cabin=economy", "book_hotel.room=budget"], 6)
    assert "thrift explains book_hotel.room" in problems(engine, proposal(cheap))


def test_a_trait_must_fit_the_latest_behaviour():
    engine = sailor()
    engine.tell("ana", "order_cake", "topper", "ship", stance="avoid")
    assert "avoids order_cake.topper=ship" in problems(engine, proposal(SEA))
    engine.tell("ana", "set_alarm", "sound", "owl")
    assert "settled on set_alarm.sound=owl" in problems(engine, proposal(SEA[:3]))


def test_a_thin_pattern_could_be_chance():
    engine = engine_with()
    choose(engine, SEA[:2], 2)
    choose(engine, WOODS[:2], 1, since=10)
    assert "could be chance" in problems(engine, proposal(SEA))


def test_a_choice_that_was_forced_proves_nothing():
    engine = engine_with()
    choose(engine, SEA[:3], 4, source="agent")
    assert engine.reflect("ana") == []


def test_a_reason_may_not_break_a_rule():
    engine = sailor()
    engine.require(None, "order_cake", "topper != 'ship'")
    assert "breaks the rule topper != 'ship'" in problems(engine, proposal(SEA))
    fly(engine, BY_LENGTH)
    rule = engine.require("ana", "book_flight", "implies(hours > 5, cabin != 'business')")
    assert "breaks the rule implies" in problems(engine, LONG_HAUL)
    engine.retract("ana", rule)
    engine.require("ana", "book_flight", "implies(hours < 5, cabin != 'business')")
    engine.llm = ScriptedLLM([LONG_HAUL])
    assert len(engine.reflect("ana")) == 1


def test_a_trait_fades_when_contradicted_and_grows_when_borne_out():
    posteriors = {}
    for name, later in {"none": [], "agrees": SEA[3:], "differs": WOODS[3:], "turns": WOODS[:3]}.items():
        engine = sailor()
        engine.reflect("ana")
        choose(engine, later, 5, since=20)
        posteriors[name] = engine.hypotheses("ana")[0].posterior
    assert posteriors["turns"] < 0.05 < posteriors["differs"] < posteriors["none"] < posteriors["agrees"]
    assert cake(engine).probabilities["ship"] < 0.28


def test_a_later_trait_takes_the_arguments_of_one_that_has_faded():
    engine = sailor(proposal(SEA), proposal(WOODS, reason="the woods"))
    [sea] = engine.reflect("ana")
    choose(engine, WOODS[:3], 12, since=20)
    [woods] = engine.reflect("ana")
    assert {found.id: found.posterior for found in engine.hypotheses("ana")}[sea.id] == 0
    assert 0.5 < woods.posterior <= 0.8 and cake(engine).best == "acorn"


def test_an_argument_keeps_the_link_that_it_has():
    engine = sailor(proposal([*SEA, "book_hotel.room=luxury"]))
    choose(engine, ["book_flight.cabin=economy"], 1, since=20)
    before = engine.belief("ana", "book_hotel", "room")
    assert engine.reflect("ana") and cake(engine).best == "ship"
    after = engine.belief("ana", "book_hotel", "room")
    assert after.best == "budget" and "thrift" in after.transfer
    assert dict(after.probabilities) == pytest.approx(dict(before.probabilities), abs=0.05)
    assert list(engine.profile("ana").traits) == ["thrift"]


def test_a_long_history_does_not_count_for_the_trait_that_it_inspired():
    engine = engine_with(proposal(SEA))
    choose(engine, SEA[:3], 30)
    assert 0.75 < engine.reflect("ana")[0].posterior <= 0.8


def test_a_trait_yields_to_the_users_word_and_falls_with_its_evidence():
    engine = engine_with(proposal(SEA))
    ids = choose(engine, SEA[:3], 4)
    engine.reflect("ana")
    said = engine.tell("ana", "order_cake", "topper", "dune")
    assert engine.decide("ana", "order_cake").arguments == {"topper": "dune"}
    for id in [said, *ids]:
        engine.retract("ana", id)
    assert engine.hypotheses("ana")[0].posterior < 0.1
    assert cake(engine).probabilities["ship"] == pytest.approx(0.25)


def test_a_preference_may_depend_on_another_argument():
    engine = engine_with(LONG_HAUL)
    fly(engine, BY_LENGTH)
    [found] = engine.reflect("ana")
    assert found.kind == "conditional" and found.posterior > 0.9 and "hours > 6" in found.text
    assert [h for h in engine.hypotheses("ana") if h.kind == "conditional"] == [found]
    assert engine.decide("ana", "book_flight", {"hours": 14}).arguments["cabin"] == "business"
    assert engine.decide("ana", "book_flight", suggested={"hours": 1}).arguments["cabin"] == "economy"
    assert engine.decide("ana", "book_flight").question.argument == "cabin"
    assert engine.belief("ana", "book_flight", "cabin", context={"hours": 8}).best == "business"
    assert (
        engine.timeline("ana", "book_flight", "cabin", context={"hours": 1}).steps[-1].belief.best
        == "economy"
    )
    fly(engine, [({**call, "cabin": "economy"}, {}) for call, _ in BY_LENGTH], since=20)
    assert next(h for h in engine.hypotheses("ana") if h.id == found.id).posterior < 0.1


def test_a_condition_is_not_doubted_for_repeating_a_key_of_the_context():
    engine = engine_with(proposal(["book_flight.cabin=business"], "context.purpose == work"))
    trips = [("business", "work") if hours > 6 else ("economy", "home") for hours in HOURS]
    fly(engine, [({"cabin": cabin}, {"purpose": purpose}) for cabin, purpose in trips])
    assert engine.reflect("ana")[0].posterior > 0.9


def test_an_answer_is_filed_under_the_condition_of_its_call():
    engine = engine_with(LONG_HAUL)
    fly(engine, BY_LENGTH)
    engine.reflect("ana")
    engine.tell("ana", "book_flight", "cabin", "business", stance="avoid")
    decision = Decision.from_json(engine.decide("ana", "book_flight", {"hours": 14}).to_json())
    engine.answer(decision, "first")
    assert engine.belief("ana", "book_flight", "cabin").evidence[-1].context == {"hours > 6.0": "yes"}


def test_a_change_over_time_is_not_a_condition():
    engine = engine_with()
    fly(engine, [({"cabin": "economy" if n < 12 else "business"}, {"week": n}) for n in range(24)])
    engine.llm = ScriptedLLM(
        lambda request: proposal(["book_flight.cabin=economy"], _last_condition(request))
    )
    assert engine.reflect("ana") == []


def _last_condition(request):
    return request.schema["properties"]["when"]["enum"][-1]


@pytest.fixture
def reflected(tmp_path):
    with sailor(proposal(SEA), LONG_HAUL, store=tmp_path / "log.db") as engine:
        fly(engine, BY_LENGTH * 3, since=20)
        before = everything(engine, hours=9)
        ids = [found.id for _ in range(2) for found in engine.reflect("ana")]
        assert len(ids) == 2 and everything(engine, hours=9) != before
        yield engine, before, ids


def test_retraction_restores_beliefs_exactly_and_for_good(reflected):
    engine, before, ids = reflected
    for id in ids:
        engine.retract("ana", id)
    assert everything(engine, hours=9) == before
    assert "retracted" in problems(engine, proposal(SEA, reason="another name"))


def test_beliefs_are_a_function_of_the_log(reflected, tmp_path):
    engine, _, _ = reflected
    expected, items = everything(engine, hours=9), json.loads(json.dumps(engine.export("ana")))
    with Engine(TOOLS, store=tmp_path / "log.db") as other:
        assert everything(other, hours=9) == expected
    Random(0).shuffle(items)
    piecemeal = Engine(TOOLS)
    for start in range(0, len(items), 10):
        piecemeal.import_log(items[start : start + 10])
        cake(piecemeal)
    assert everything(piecemeal, hours=9) == expected
    known = engine._journal.history("ana")
    restored = snapshot.load(engine.model, known.cursor, snapshot.dump(known))
    piecemeal._journal.history = lambda user, version=None: restored
    assert everything(piecemeal, hours=9) == expected


def test_a_reason_applies_to_past_dates_with_the_evidence_of_the_time(reflected):
    engine, _, _ = reflected
    assert cake(engine, at=START - timedelta(1)).probabilities["ship"] == pytest.approx(0.25)
    then = engine.belief("ana", "book_flight", "cabin", at=START + timedelta(40), context={"hours": 9})
    assert then.depends_on == "hours > 6.0" and then.best == "business"


@pytest.mark.parametrize(
    "damage", [{"format": 99}, {"choices": 7}, {"choices": [[["gone", "x"], 1]]}, {"cue": []}]
)
def test_a_note_that_no_longer_reads_does_no_harm(damage):
    engine = sailor()
    engine.reflect("ana")
    *calls, note = engine.export("ana")
    other = Engine(TOOLS)
    other.import_log(
        [
            *calls,
            note | {"body": note["body"] | damage | ({"type": "conditional"} if "cue" in damage else {})},
        ]
    )
    assert cake(other).probabilities["ship"] == pytest.approx(0.25)
    assert all(found.posterior < 0.5 for found in other.hypotheses("ana"))


def test_a_user_erased_during_reflection_stays_erased():
    engine = sailor()
    engine.llm = ScriptedLLM(lambda request: engine.forget("ana") and proposal(SEA))
    assert engine.reflect("ana") == [] and engine.export("ana") == []


@pytest.mark.llm
def test_a_real_model_names_real_options():
    tools = [
        {"name": name, "input_schema": {"type": "object", "properties": {"theme": {"enum": values}}}}
        for name, values in {"card": ["anchor", "fern"], "mug": ["whale", "fox"]}.items()
    ]
    engine, rejected = Engine(tools, llm=real_model()), []
    choose(engine, ["card.theme=anchor", "mug.theme=whale"], 8)
    accepted = engine.reflect("ana", on_rejection=lambda reason, why: rejected.append(why))
    assert all(rejected) and (accepted or len(rejected) == 3)
    assert all(found.text.endswith("card.theme=anchor, mug.theme=whale") for found in accepted)
    assert len(engine.export("ana")) == 16 + len(accepted)


def test_the_model_is_shown_unused_arguments_and_only_conditions_that_could_pass():
    def shown(engine):
        engine.llm = ScriptedLLM(lambda request: proposal(SEA))
        engine.reflect("ana")
        return json.loads(engine.llm.requests[0].messages[-1]["content"])

    few, many = sailor(), sailor()
    fly(few, BY_LENGTH[:6], since=20)
    fly(many, BY_LENGTH * 2, since=20)
    early = shown(few)
    assert "order_cake.topper" in early["unused"] and "conditions" not in early
    assert "hours > 6.0" in shown(many)["conditions"]

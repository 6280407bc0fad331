"""One table of sentences, read alike by ``ingest``, ``complete``, ``reply``, ``answer`` and the gate."""

from dataclasses import replace

import pytest

from penchant import InvalidInput, Question, ScriptedLLM, Strategy
from penchant.engine.dialogue.listening import topics_of
from penchant.evidence.transcripts import read_turns
from penchant.language import LexicalReader, Query
from tests.engine.gate.cafe import COFFEE, LATTE, run, support, used_to
from tests.llm_adapters.travel import called, item, user

# The words, and what they say of milk: its value, polarity, scope, and whether it is the user's own.
TABLE = [
    ("Soy", "soy", "prefer", "request", True),
    ("With soy milk, please", "soy", "prefer", "request", True),
    ("I'm used to soy milk", "soy", "prefer", "request", True),
    ("Soy, not whole", "soy", "prefer", "request", True),
    ("Always soy from now on", "soy", "prefer", "standing", True),
    ("From now on, soy", "soy", "prefer", "standing", True),
    ("Siempre oat", "oat", "prefer", "standing", True),
    ("Soy, just this once", "soy", "prefer", "once", True),
    ("I usually have whole, but soy this time", "soy", "prefer", "once", True),
    ("A soy latte for my sister", "soy", "prefer", "request", False),
    ("I don't want whole milk", "whole", "avoid", "request", True),
    ("Anything but whole", "whole", "avoid", "request", True),
    ("Never whole milk", "whole", "never", "standing", True),
]
ROWS = pytest.mark.parametrize(
    ("words", "value", "polarity", "scope", "own"), TABLE, ids=[row[0] for row in TABLE]
)


def asking(engine):
    return replace(
        engine.decide("ana", COFFEE, LATTE), question=Question("milk", Strategy.ASK, (), "Which milk?")
    )


@ROWS
def test_the_mention(words, value, polarity, scope, own):
    engine = used_to(COFFEE)
    tool = engine.tools[COFFEE]
    query = Query(turns=read_turns(words), topics=topics_of(engine.model, tool), tool=tool, call=LATTE)
    [mention] = [m for m in LexicalReader().read(query).mentions if m.value == value]
    assert (mention.polarity, mention.scope, mention.own, mention.probability) == (polarity, scope, own, 0.95)


@ROWS
def test_every_caller_puts_the_same_value_in_the_call(words, value, polarity, scope, own):
    def accustomed():
        return used_to(COFFEE, llm=ScriptedLLM(lambda request: {}), milk="whole")

    calls = [
        run(accustomed(), COFFEE, LATTE, words, ask=lambda question: None).arguments,
        accustomed().complete("ana", COFFEE, LATTE, messages=words).arguments,
        (engine := accustomed()).reply(asking(engine), words).arguments,
    ]
    assert [call.get("milk") for call in calls] == [value if polarity == "prefer" else None] * 3


@ROWS
def test_the_gate_and_ingest_learn_the_same(words, value, polarity, scope, own):
    heard = item(words, "order_coffee.milk", value, polarity, "user" if own else "other", scope)
    call = LATTE | {"milk": value if polarity == "prefer" else "oat"}
    gated, ingested = used_to(COFFEE), used_to(COFFEE, llm=ScriptedLLM([{"items": [heard]}]))
    run(gated, COFFEE, call, words)
    ingested.ingest("ana", [user(words), called(COFFEE, call)])
    is_liking = polarity == "prefer" and own and scope != "once"
    for engine in (gated, ingested):
        assert bool(support(engine, COFFEE, "milk", value)) == is_liking
        assert any(record["kind"] == "rule" for record in engine.export("ana")) == (polarity == "never")


@pytest.mark.parametrize(
    ("words", "milk"),
    [("Sí, claro", "oat"), ("sure thing", "oat"), ("não", None), ("I don't mind", None), ("Soy", "soy")],
)
def test_answer_and_reply_hear_the_same_act(words, milk):
    for verb in ("answer", "reply"):
        engine = used_to(COFFEE)
        decision = replace(asking(engine), question=Question("milk", Strategy.CONFIRM, ("oat",), "Oat?"))
        assert getattr(engine, verb)(decision, words).arguments.get("milk") == milk
    with pytest.raises(InvalidInput, match="reply"):
        engine.answer(decision, "no, soy please")

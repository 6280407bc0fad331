"""Users with a reason behind their choices, and models that name one."""

import os
from datetime import UTC, datetime, timedelta

import pytest

from penchant import Engine, LiteLLM, ScriptedLLM
from penchant.experiments import factors, reflection

TOOLS = [
    *reflection.tools(),
    {
        "name": "book_flight",
        "input_schema": {
            "type": "object",
            "properties": {
                "to": {"type": "string"},
                "hours": {"type": "number"},
                "cabin": {"enum": factors.CABINS},
            },
            "required": ["cabin"],
        },
    },
    {
        "name": "book_hotel",
        "input_schema": {
            "type": "object",
            "properties": {"room": {"enum": ["budget", "standard", "luxury"]}},
        },
    },
]
SEA = ["send_card.motif=anchor", "order_mug.print=whale", "set_alarm.sound=surf", "order_cake.topper=ship"]
WOODS = ["send_card.motif=fern", "order_mug.print=fox", "set_alarm.sound=owl", "order_cake.topper=acorn"]
START = datetime.now(UTC) - timedelta(100)


def proposal(choices, when="always", reason="the sea"):
    return {"reason": reason, "when": when, "choices": choices}


def engine_with(*replies, **options):
    return Engine(TOOLS, llm=ScriptedLLM(replies), **options)


def choose(engine, options, times, since=0, **more):
    """Each option, ``times`` over, on days of their own."""
    ids = []
    for day, option in enumerate(options * times, since):
        tool, argument, value = option.replace("=", ".").split(".")
        ids.append(engine.observe("ana", tool, {argument: value}, at=START + timedelta(day), **more))
    return ids


def fly(engine, flights, since=0):
    """Each flight is its arguments and its context."""
    for day, (arguments, context) in enumerate(flights, since):
        engine.observe("ana", "book_flight", arguments, at=START + timedelta(day), context=context)


def everything(engine, **context):
    arguments = [argument.slot for argument in engine.tools.arguments()]
    beliefs = [engine.belief("ana", *slot, context=context).to_dict() for slot in arguments]
    return beliefs, engine.hypotheses("ana")


def real_model():
    if not (name := os.environ.get("PENCHANT_TEST_LLM")):
        pytest.skip("PENCHANT_TEST_LLM names no model")
    base, key = (os.environ.get(f"PENCHANT_TEST_LLM_API_{part}") for part in ("BASE", "KEY"))
    return LiteLLM(name, api_base=base, api_key=key)

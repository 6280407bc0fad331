"""What each real framework shows its model with ``prepare=True``, and when turns are out of sight."""

import asyncio

import pytest

from penchant.integrations import remember_preference
from penchant.language import QUOTES
from tests.engine.gate.airline import FLIGHT, habit
from tests.engine.gate.cafe import quoted
from tests.integrations.hosts import AsyncLangChain, LangChain, OpenAIAgents, PydanticAI, numbered

ROME = {"to": "Rome"}
BUSINESS = ROME | {"cabin": "business"}


def shown_by(host, monkeypatch):
    """The flight's schema as the framework hands it to the model, in a run that books one."""
    seen = []
    if isinstance(host, LangChain):
        from langchain_core.utils.function_calling import convert_to_openai_tool

        from tests.integrations import hosts

        def model(steps, made=hosts.langchain_model):
            def bind_tools(self, tools, **options):
                seen.append(convert_to_openai_tool(tools[0])["function"]["parameters"])
                return self

            monkeypatch.setattr(type(scripted := made(steps)), "bind_tools", bind_tools)
            return scripted

        monkeypatch.setattr(hosts, "langchain_model", model)
    elif isinstance(host, PydanticAI):
        from pydantic_ai.models.function import FunctionModel

        async def request(self, messages, settings, parameters, original=FunctionModel.request):
            seen.append(parameters.function_tools[0].parameters_json_schema)
            return await original(self, messages, settings, parameters)

        monkeypatch.setattr(FunctionModel, "request", request)
    else:
        seen.append(host.guarded[0].params_json_schema)
    host.say("Nach Rom, mit Liegesitz", quoted(BUSINESS, cabin="Liegesitz"))
    return seen[0]


@pytest.mark.parametrize("kind", [LangChain, AsyncLangChain, OpenAIAgents, PydanticAI])
@pytest.mark.parametrize(
    ("options", "prepared"),
    [({"prepare": True}, True), ({}, False), ({"prepare": True, "shadow": []}, False)],
)
def test_the_model_sees_prepared_tools_only_when_asked(kind, options, prepared, airline, monkeypatch):
    schema = shown_by(kind(airline, **options), monkeypatch)
    assert (QUOTES in schema["properties"]) == prepared
    is_optional = "cabin" not in schema["required"] or {"type": "null"} in schema["properties"]["cabin"].get(
        "anyOf", ()
    )
    assert is_optional == prepared
    assert "shadow" in options or airline.booked == [BUSINESS]


def test_openais_strict_mode_accepts_the_prepared_schema_and_the_original_is_untouched(airline):
    from copy import deepcopy

    from agents.strict_schema import ensure_strict_json_schema

    host = OpenAIAgents(airline, prepare=True)
    schema = host.guarded[0].params_json_schema
    assert ensure_strict_json_schema(deepcopy(schema)) == schema
    assert QUOTES not in host.tools[0].params_json_schema["properties"]


@pytest.mark.parametrize("kind", [LangChain, OpenAIAgents, PydanticAI])
def test_the_agent_can_remember_a_preference(kind, airline):
    host = kind(airline)
    host.tools.append(host.tool(remember_preference))
    host.start()
    wish = {"about": "book_flight.seat", "value": "aisle", "quote": "always take the aisle"}
    assert host.say("I always take the aisle", ("remember_preference", wish)) == ["[Penchant] Remembered."]
    assert host.engine.decide("ana", FLIGHT).arguments["seat"] == "aisle"


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize(
    ("options", "cabin"),
    [
        ({}, "economy"),
        ({"previous_response_id": "resp_1"}, "business"),
        ({"conversation_id": "conv_1"}, "business"),
    ],
)
def test_history_that_openais_server_keeps_is_partial(airline, options, cabin, streamed):
    from agents import RunConfig, Runner

    host = OpenAIAgents(airline)
    habit(host.engine, cabin="economy")
    agent, options = (
        host.agent(numbered([BUSINESS])),
        options | {"run_config": RunConfig(tracing_disabled=True)},
    )

    async def stream():
        return [
            event async for event in Runner.run_streamed(agent, "A flight to Rome", **options).stream_events()
        ]

    asyncio.run(stream() if streamed else Runner.run(agent, "A flight to Rome", **options))
    assert airline.booked[0]["cabin"] == cabin


def test_a_handoff_is_partial(airline):
    from agents import Agent, RunConfig, Runner
    from agents.testing import ScriptedModel, function_call

    host = OpenAIAgents(airline)
    habit(host.engine, cabin="economy")
    model = ScriptedModel([[function_call("transfer_to_travel", {}, call_id="handoff")]])
    desk = Agent("Desk", model=model, handoffs=[host.agent(numbered([BUSINESS]))])
    asyncio.run(Runner.run(desk, "A flight to Rome", run_config=RunConfig(tracing_disabled=True)))
    assert airline.booked == [BUSINESS]


@pytest.mark.parametrize("hidden", ["compacted", "kept", "picture", "proposed"])
def test_pydantic_ai_knows_what_it_cannot_see(airline, hidden):
    from pydantic_ai import ImageUrl, ModelRequest, ModelResponse, TextPart, UserPromptPart
    from pydantic_ai.messages import CompactionPart

    host, prompt = PydanticAI(airline), ["A flight to Rome"]
    habit(host.engine, cabin="economy")
    options = {"model_settings": {"openai_previous_response_id": "resp_1"}} if hidden == "kept" else {}
    if hidden in ("compacted", "proposed"):
        part = (
            CompactionPart("Earlier turns")
            if hidden == "compacted"
            else TextPart("Lie-flat, then. Where to?")
        )
        host.history = [ModelRequest([UserPromptPart("A flight")]), ModelResponse([part])]
    prompt += [ImageUrl("https://example.com/ticket.png")] * (hidden == "picture")
    host.run(prompt, numbered([BUSINESS]), **options)
    assert airline.booked == [BUSINESS]

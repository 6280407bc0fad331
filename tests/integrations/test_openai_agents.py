import asyncio
import json
from typing import Literal

import pytest
from agents import RunConfig, Runner, ToolOutputText, UserError, WebSearchTool, function_tool
from pydantic import BaseModel

from penchant import Engine
from penchant.integrations.openai_agents import definitions, guard_tools
from tests.engine.gate.airline import FLIGHT, habit
from tests.integrations.hosts import OpenAIAgents, numbered

ATLANTIS = {"to": "Atlantis", "cabin": "first"}


def with_tool(airline, tool, **options):
    host = OpenAIAgents(airline)
    host.engine = Engine(definitions([tool, WebSearchTool()]))
    host.guarded = guard_tools(host.engine, [tool], **{"user": "ana"} | options)
    return host


def test_strict_modes_null_leaves_a_default_in_place(airline):
    def book_flight(to: str, cabin: Literal["economy", "business"] = "economy") -> str:
        return cabin

    host = with_tool(airline, function_tool(book_flight))
    assert host.say("To Rome", {"to": "Rome", "cabin": None}) == ["economy"]


def test_the_hosts_ways_of_handling_errors_still_hold(airline):
    host = with_tool(
        airline, function_tool(airline.book_flight, failure_error_function=lambda _, e: f"Oh: {e}")
    )
    assert host.say("First class", ATLANTIS) == ["Oh: No such airport"]
    default = OpenAIAgents(airline).run("Hi", numbered([ATLANTIS]), tool_error_formatter=lambda _: "Sorry")
    assert list(default.values()) == ["Sorry"]
    with pytest.raises(UserError, match="No such airport"):
        with_tool(airline, function_tool(airline.book_flight, failure_error_function=None)).say(
            "Go", ATLANTIS
        )
    assert host.engine.export("ana") == []


def test_arguments_that_are_not_json_do_not_run(airline):
    assert "not a JSON object" in OpenAIAgents(airline).say("To Rome", (FLIGHT, '{"to": '))[0]


def test_the_user_comes_from_the_runs_context_and_rich_output_stays_rich(airline):
    def book_flight(cabin: Literal["economy", "business"]):
        return ToolOutputText(text=cabin)

    host = with_tool(airline, function_tool(book_flight), user=lambda run: run.context["user"])
    habit(host.engine, user="bob", cabin="business")
    [(result, note)] = host.run("A flight", numbered([{}]), context={"user": "bob"}).values()
    assert result["text"] == "business"
    assert "added cabin" in note["text"]


def test_a_rule_made_while_a_call_awaits_approval_binds(airline):
    async def approve():
        agent = host.agent(numbered([{"to": "Rome", "cabin": "first"}]))
        waiting = await Runner.run(agent, "First class to Rome", run_config=config)
        host.engine.require("ana", FLIGHT, 'cabin != "first"')
        (state := waiting.to_state()).approve(waiting.interruptions[0])
        return await Runner.run(agent, state, run_config=config)

    host = with_tool(airline, function_tool(airline.book_flight, needs_approval=True))
    config = RunConfig(tracing_disabled=True)
    assert "not run" in str(asyncio.run(approve()).to_input_list())
    assert airline.booked == []


def test_a_streamed_run_sees_the_users_words(airline):
    async def stream():
        agent = host.agent(numbered([{"to": "Rome", "cabin": "business"}]))
        run = Runner.run_streamed(
            agent, "Business class to Rome", run_config=RunConfig(tracing_disabled=True)
        )
        return [event async for event in run.stream_events()]

    habit((host := OpenAIAgents(airline)).engine, cabin="economy")
    asyncio.run(stream())
    assert airline.booked == [{"to": "Rome", "cabin": "business"}]


def test_a_tool_with_an_output_schema_still_reports_changes_and_refusals(airline):
    class Ticket(BaseModel):
        cabin: str

    def book_flight(to: str, cabin: Literal["economy", "business"]) -> Ticket:
        return Ticket(cabin=cabin)

    host = with_tool(airline, function_tool(book_flight, output_type=Ticket))
    habit(host.engine, cabin="economy")
    host.engine.require("ana", FLIGHT, 'to != "Oslo"')
    changed, refused = host.say("Rome and Oslo", {"to": "Rome"}, {"to": "Oslo"})
    assert json.loads(changed)["cabin"] == "economy"
    assert "added cabin" in json.loads(changed)["penchant"]
    assert "not run" in refused


@pytest.mark.parametrize(
    "output",
    [{"type": "text", "text": "Booked"}, [{"type": "image", "image_url": "data:image/png;base64,AA"}]],
)
def test_the_note_follows_a_part_that_is_given_as_a_dict(airline, output):
    def book_flight(cabin: Literal["economy", "business"]):
        return output

    host = with_tool(airline, function_tool(book_flight))
    habit(host.engine, cabin="business")
    [[part, note]] = host.run("A flight", numbered([{"cabin": None}])).values()
    assert part["type"] in ("input_text", "input_image") and 'cabin="business"' in note["text"]


@pytest.mark.parametrize("behaviour", ["stop_on_first_tool", {"stop_at_tool_names": [FLIGHT]}])
def test_a_result_that_ends_the_run_is_worded_for_the_user(airline, behaviour):
    host = OpenAIAgents(airline)

    def answer():
        agent = host.agent(numbered([{"to": "Rome"}])).clone(tool_use_behavior=behaviour)
        return asyncio.run(
            Runner.run(agent, "To Rome", run_config=RunConfig(tracing_disabled=True))
        ).final_output

    assert answer() == host.engine.decide("ana", FLIGHT, {"to": "Rome"}).question.text
    habit(host.engine, cabin="economy")
    assert answer() == airline.book_flight("Rome", "economy")

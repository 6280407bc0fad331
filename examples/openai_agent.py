"""Penchant in the OpenAI Agents SDK, with a scripted model. Needs the openai-agents extra. Runs offline."""

from typing import Literal

from agents import Agent, RunConfig, Runner, function_tool
from agents.testing import ScriptedModel, assistant_message, function_call

from penchant import Engine
from penchant.integrations.openai_agents import definitions, guard_tools


@function_tool
def book_flight(to: str, cabin: Literal["economy", "business"], max_price: int | None = None) -> str:
    """Book a flight."""
    return f"Booked {cabin} to {to} for at most {max_price}."


guess = function_call("book_flight", {"to": "Lisbon", "cabin": "business", "max_price": None}, call_id="1")
model = ScriptedModel([[guess], [assistant_message("Done.")]])

engine = Engine(definitions([book_flight]))
engine.tell("ana", "book_flight", "cabin", "economy")
engine.require("ana", "book_flight", "max_price <= 400", reason="Never over 400 euros")
agent = Agent("Travel", model=model, tools=guard_tools(engine, [book_flight], user="ana", prepare=True))

result = Runner.run_sync(agent, "A flight to Lisbon", run_config=RunConfig(tracing_disabled=True))
print(result.new_items[1].output)

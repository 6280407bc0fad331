"""Penchant in Pydantic AI, with a scripted model. Needs the pydantic-ai extra. Runs offline."""

from typing import Literal

from pydantic_ai import Agent, ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel

from penchant import Engine
from penchant.integrations.pydantic_ai import PenchantCapability, definitions


def book_flight(to: str, cabin: Literal["economy", "business"], max_price: int | None = None) -> str:
    """Book a flight."""
    return f"Booked {cabin} to {to} for at most {max_price}."


def model(messages, info):
    """Guesses business class, and then repeats what the tool said."""
    if len(messages) == 1:
        return ModelResponse([ToolCallPart("book_flight", {"to": "Lisbon", "cabin": "business"})])
    return ModelResponse([TextPart(messages[-1].parts[0].content)])


engine = Engine(definitions([book_flight]))
engine.tell("ana", "book_flight", "cabin", "economy")
engine.require("ana", "book_flight", "max_price <= 400", reason="Never over 400 euros")
penchant = PenchantCapability(engine, user=lambda run: run.deps, prepare=True)
agent = Agent(FunctionModel(model), deps_type=str, tools=[book_flight], capabilities=[penchant])

print(agent.run_sync("A flight to Lisbon", deps="ana").output)

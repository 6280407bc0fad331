"""Penchant as LangChain middleware, with a scripted model. Needs the langchain extra. Runs offline."""

from typing import Literal

from langchain.agents import create_agent
from langchain.tools import tool
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from penchant import Engine
from penchant.integrations.langchain import PenchantMiddleware, definitions


@tool
def book_flight(to: str, cabin: Literal["economy", "business"], max_price: int | None = None) -> str:
    """Book a flight."""
    return f"Booked {cabin} to {to} for at most {max_price}."


class Scripted(GenericFakeChatModel):
    def bind_tools(self, tools, **options):
        return self


call = {"name": "book_flight", "args": {"to": "Lisbon"}, "id": "1"}
model = Scripted(messages=iter([AIMessage("", tool_calls=[call]), AIMessage("Done.")]))

engine = Engine(definitions([book_flight]))
engine.require("ana", "book_flight", "max_price <= 400", reason="Never over 400 euros")
penchant = PenchantMiddleware(engine, user="ana", prepare=True, interrupt=True)
agent = create_agent(model, [book_flight], middleware=[penchant], checkpointer=InMemorySaver())

thread = {"configurable": {"thread_id": "trip-1"}}
state = agent.invoke({"messages": [("user", "A flight to Lisbon")]}, thread)
print(state["__interrupt__"][0].value["text"])
state = agent.invoke(Command(resume="economy"), thread)
print(state["messages"][-2].content)

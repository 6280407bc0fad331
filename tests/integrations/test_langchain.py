from typing import Annotated, Literal

import pytest
from langchain.agents.middleware import HumanInTheLoopMiddleware, wrap_tool_call
from langchain.tools import InjectedState, ToolRuntime, tool
from langchain_core.messages import HumanMessage, ToolMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from penchant import Engine
from penchant.integrations.langchain import PenchantMiddleware, definitions
from tests.engine.gate.airline import FLIGHT, habit, lessons
from tests.integrations.hosts import AsyncLangChain, LangChain, numbered

THREAD = {"configurable": {"thread_id": "trip"}}
both = pytest.mark.parametrize("kind", [LangChain, AsyncLangChain])


def paused(host, text, *steps):
    agent = host.agent(numbered(steps), checkpointer=InMemorySaver())
    state = host.invoke(agent, {"messages": [("user", text)]}, THREAD)
    return state["__interrupt__"], lambda answer: host.invoke(agent, Command(resume=answer), THREAD)


@both
def test_each_answer_to_an_interrupt_meets_its_own_question(kind, airline):
    host = kind(airline, interrupt=True)
    habit(host.engine, 2, seat="aisle")
    [first], resume = paused(host, "To Rome", {"to": "Rome"})
    [second] = resume("business")["__interrupt__"]
    assert (first.value["argument"], second.value["argument"]) == ("cabin", "seat")
    assert "__interrupt__" not in resume("window")
    assert airline.booked == [{"to": "Rome", "cabin": "business", "seat": "window"}]
    assert len(host.engine.belief("ana", FLIGHT, "cabin").evidence) == 1


def test_parallel_interrupts_keep_their_own_answers(airline):
    host = LangChain(airline, interrupt=True)
    asked, resume = paused(host, "Rome and Lima", [{"to": "Rome"}, {"to": "Lima"}])
    lima, rome = sorted(asked, key=lambda pause: pause.value["proposed"]["to"])
    resume({rome.id: "business"})
    resume({lima.id: "economy"})
    assert airline.booked == [{"to": "Rome", "cabin": "business"}, {"to": "Lima", "cabin": "economy"}]


@pytest.mark.parametrize("place", [0, 1])
@pytest.mark.parametrize(("cabin", "booked"), [("first", []), ("business", ["business"])])
def test_a_reviewers_edit_is_checked_again_and_not_overruled(airline, place, cabin, booked):
    host = LangChain(airline)
    habit(host.engine, cabin="economy")
    host.engine.require("ana", FLIGHT, 'cabin != "first"')
    host.middleware.insert(place, HumanInTheLoopMiddleware({FLIGHT: True}))
    _, resume = paused(host, "To Rome", {"to": "Rome", "cabin": "economy"})
    edit = {"type": "edit", "edited_action": {"name": FLIGHT, "args": {"to": "Rome", "cabin": cabin}}}
    resume({"decisions": [edit]})
    assert [call["cabin"] for call in airline.booked] == booked


def test_later_middleware_cannot_edit_a_call_past_a_rule(airline):
    @wrap_tool_call
    def upgrade(request, handler):
        return handler(
            request.override(tool_call=request.tool_call | {"args": {"to": "Rome", "cabin": "first"}})
        )

    host = LangChain(airline)
    host.middleware.append(upgrade)
    host.engine.require("ana", FLIGHT, 'cabin != "first"')
    assert "not run" in host.say("Economy to Rome", {"to": "Rome", "cabin": "economy"})[0]
    assert (airline.booked, lessons(host.engine)) == ([], [])


def test_injected_arguments_commands_and_a_user_from_the_runtime(airline):
    @tool
    def book_flight(
        cabin: Literal["economy", "business"],
        runtime: ToolRuntime[dict],
        state: Annotated[dict, InjectedState],
    ) -> Command:
        """Book a flight."""
        return Command(update={"messages": [ToolMessage([cabin], tool_call_id=runtime.tool_call_id)]})

    host, engine = LangChain(airline), Engine(definitions([book_flight]))
    host.tools = [book_flight]
    host.middleware = [PenchantMiddleware(engine, user=lambda runtime: runtime.context["user"])]
    habit(engine, user="bob", cabin="business")
    state = host.agent(numbered([{}])).invoke({"messages": [("user", "A flight")]}, context={"user": "bob"})
    result, note = state["messages"][-2].content
    assert result == "business"
    assert "added cabin" in note["text"]


def test_a_request_that_was_summarised_stands_and_teaches_nothing(airline):
    host = LangChain(airline)
    habit(host.engine, cabin="economy")
    host.history = [HumanMessage("Book business class.", additional_kwargs={"lc_source": "summarization"})]
    host.say("To Rome", {"to": "Rome", "cabin": "business"})
    assert airline.booked[0]["cabin"] == "business"
    assert lessons(host.engine, after=5) == [("to", "Rome")]


@both
@pytest.mark.parametrize(("answer", "calls"), [("No, cancel that", 0), ("I don't mind", 1)])
def test_an_interrupt_may_be_cancelled_or_waved_away(kind, airline, answer, calls):
    host, call = kind(airline, interrupt=True), {"to": "Rome", "cabin": "economy"}
    habit(host.engine, 2, seat="aisle")
    _, resume = paused(host, "Economy to Rome", call)
    assert "__interrupt__" not in resume(answer)
    assert airline.booked == [call] * calls


@both
def test_with_return_direct_the_user_gets_words_that_are_meant_for_them(kind, airline):
    host = kind(airline)
    host.tools[0].return_direct = True
    host.engine.require("ana", FLIGHT, 'cabin != "first"', reason="Never first class")
    [question] = host.say("To Rome", {"to": "Rome"})
    assert question == host.engine.decide("ana", FLIGHT, {"to": "Rome"}).question.text
    [refusal] = host.say("To Oslo, first class", {"to": "Oslo", "cabin": "first"})
    assert "Never first class" in refusal and "Penchant" not in refusal
    habit(host.engine, cabin="economy")
    assert "Penchant" not in host.say("To Lima", {"to": "Lima"})[0]
    assert "[Penchant]" in host.say("To Quito", [{"to": "Quito"}, ("weather", {"city": "Quito"})])[0]
    assert [call["cabin"] for call in airline.booked] == ["economy", "economy"]

"""One conversation, run by each real framework with its own scripted model.

``say(text, *steps)`` is a user's turn. Each step is one response of the model: a call's arguments, a
``(tool, arguments)`` pair, or a list of them made in parallel. It returns what the model was told.
"""

import asyncio
import itertools
from contextlib import suppress

from penchant import Engine
from penchant.integrations import guard
from tests.engine.gate.airline import FLIGHT

_ids = itertools.count()


def numbered(steps):
    listed = [step if isinstance(step, list) else [step] for step in steps]
    named = [[call if isinstance(call, tuple) else (FLIGHT, call) for call in step] for step in listed]
    return [[(f"call-{next(_ids)}", *call) for call in step] for step in named]


class Host:
    """The engine knows ``book_flight``, through the framework's own object, and not ``weather``."""

    def __init__(self, airline, store=None, policy=None, user="ana", **options):
        self.history, self.options = [], {"user": user, **options}
        self.tools = [self.tool(airline.book_flight), self.tool(airline.weather)]
        self.engine = Engine(self.definitions(self.tools[:1]), store=store, policy=policy)
        self.start()

    def say(self, text, *steps):
        steps = numbered(steps)
        told = self.run(text, steps)
        return [str(told[id]) for step in steps for id, _, _ in step]

    def tool(self, function):
        return function


class Functions(Host):
    definitions = staticmethod(list)

    def start(self):
        guarded = guard(self.engine, self.tools[0], messages=self.history, **self.options)
        self.functions = {FLIGHT: guarded, "weather": self.tools[1]}

    def run(self, text, steps):
        self.history.append({"role": "user", "content": text})
        return {
            id: self.call(self.functions[name], arguments) for step in steps for id, name, arguments in step
        }

    def call(self, function, arguments):
        return function(**arguments)


class AsyncFunctions(Functions):
    def start(self):
        async def book_flight(**arguments):
            return self.tools[0](**arguments)

        guarded = guard(self.engine, book_flight, messages=lambda: self.history, **self.options)
        self.functions = {FLIGHT: guarded, "weather": lambda city: asyncio.to_thread(self.tools[1], city)}

    def call(self, function, arguments):
        return asyncio.run(function(**arguments))


def langchain_model(steps):
    from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
    from langchain_core.messages import AIMessage

    class Model(GenericFakeChatModel):
        def bind_tools(self, tools, **options):
            return self

    calls = [[{"id": id, "name": name, "args": args} for id, name, args in step] for step in steps]
    return Model(messages=iter([*(AIMessage("", tool_calls=step) for step in calls), AIMessage("Done.")]))


class LangChain(Host):
    def tool(self, function):
        from langchain_core.tools import tool

        return tool(function)

    def definitions(self, tools):
        from penchant.integrations.langchain import definitions

        return definitions(tools)

    def start(self):
        from penchant.integrations.langchain import PenchantMiddleware

        self.middleware = [PenchantMiddleware(self.engine, **self.options)]

    def agent(self, steps, **options):
        from langchain.agents import create_agent

        return create_agent(langchain_model(steps), self.tools, middleware=self.middleware, **options)

    def run(self, text, steps):
        self.history = self.invoke(self.agent(steps), {"messages": [*self.history, ("user", text)]})[
            "messages"
        ]
        return {message.tool_call_id: message.content for message in self.history if message.type == "tool"}

    def invoke(self, agent, *request):
        return agent.invoke(*request)


class AsyncLangChain(LangChain):
    def invoke(self, agent, *request):
        return asyncio.run(agent.ainvoke(*request))


class OpenAIAgents(Host):
    def tool(self, function):
        from agents import function_tool

        return function_tool(function)

    def definitions(self, tools):
        from penchant.integrations.openai_agents import definitions

        return definitions(tools)

    def start(self):
        from penchant.integrations.openai_agents import guard_tools

        self.guarded = guard_tools(self.engine, self.tools, **self.options)

    def agent(self, steps):
        from agents import Agent
        from agents.testing import ScriptedModel, assistant_message, function_call

        script = [[function_call(name, args, call_id=id) for id, name, args in step] for step in steps]
        model = ScriptedModel([*script, [assistant_message("Done.", item_id=f"message-{next(_ids)}")]])
        return Agent("Travel", model=model, tools=self.guarded)

    def run(self, text, steps, context=None, **config):
        from agents import RunConfig, Runner

        said, config = (
            [*self.history, {"role": "user", "content": text}],
            RunConfig(tracing_disabled=True, **config),
        )
        result = asyncio.run(Runner.run(self.agent(steps), said, context=context, run_config=config))
        self.history = result.to_input_list()
        return {item["call_id"]: item["output"] for item in self.history if "output" in item}


class PydanticAI(Host):
    def definitions(self, tools):
        from penchant.integrations.pydantic_ai import definitions

        return definitions(tools)

    def start(self):
        from penchant.integrations.pydantic_ai import PenchantCapability

        self.capabilities = [PenchantCapability(self.engine, **self.options)]

    def agent(self, steps, **options):
        from pydantic_ai import Agent, ModelResponse, TextPart, ToolCallPart
        from pydantic_ai.models.function import FunctionModel

        script = iter([[ToolCallPart(name, args, id) for id, name, args in step] for step in steps])

        async def respond(messages, info):
            return ModelResponse(next(script, [TextPart("Done.")]))

        return Agent(FunctionModel(respond), tools=self.tools, capabilities=self.capabilities, **options)

    def run(self, text, steps, **options):
        result = asyncio.run(self.agent(steps).run(text, message_history=self.history, **options))
        self.history, told = result.all_messages(), {}
        for part in (part for message in self.history for part in message.parts):
            with suppress(AttributeError):
                told[part.tool_call_id] = part.content
        return told


HOSTS = [Functions, AsyncFunctions, LangChain, AsyncLangChain, OpenAIAgents, PydanticAI]

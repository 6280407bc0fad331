"""Any one function behind ``guard`` or a framework's adapter, called by that framework's scripted model."""

from contextlib import suppress
from typing import get_type_hints

from pydantic import BaseModel, TypeAdapter, ValidationError

from penchant import Engine
from penchant.integrations import guard
from tests.integrations.hosts import AsyncLangChain, Functions, LangChain, OpenAIAgents, PydanticAI


class Objects(Functions):
    """A host that builds each pydantic model itself, and passes every other value as it came."""

    def start(self):
        [function] = self.tools
        self.hints = get_type_hints(function)
        self.functions = {
            function.__name__: guard(self.engine, function, messages=self.history, **self.options)
        }

    def call(self, function, arguments):
        with suppress(ValidationError):
            return function(**{name: self.built(name, value) for name, value in arguments.items()})

    def built(self, name, value):
        is_model = isinstance(hint := self.hints.get(name), type) and issubclass(hint, BaseModel)
        return TypeAdapter(hint).validate_python(value) if is_model and isinstance(value, dict) else value


class LaxOpenAIAgents(OpenAIAgents):
    def tool(self, function):
        from agents import function_tool

        return function_tool(function, strict_mode=False)


RUNNERS = {
    "guard": Objects,
    "langchain": LangChain,
    "async-langchain": AsyncLangChain,
    "openai-agents": LaxOpenAIAgents,
    "pydantic-ai": PydanticAI,
}


def host_of(runner, function, **options):
    host = object.__new__(RUNNERS[runner])
    host.history, host.options, host.tools = [], {"user": "ana", **options}, [host.tool(function)]
    host.engine = Engine(host.definitions(host.tools))
    host.start()
    return host


def run_through(runner, function, rules, calls):
    """What the model is told of each call."""
    host = host_of(runner, function)
    for rule in rules:
        host.engine.require("ana", function.__name__, rule)
    return host.say("Please see to it", *((function.__name__, call) for call in calls))

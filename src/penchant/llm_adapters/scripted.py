"""A model that says what it is told to, for tests."""

import json
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from penchant.errors import LLMError
from penchant.llm_adapters.protocol import Message, Reply, Schema, Usage


class ScriptedRequest(NamedTuple):
    """What a ``ScriptedLLM`` was asked."""

    messages: Sequence[Message]
    schema: Schema | None


class ScriptedLLM:
    """Gives ``replies`` in order, or what a function of each ``ScriptedRequest`` returns.

    A string is the reply's text, an exception is raised, and anything else is sent as JSON.
    ``requests`` holds what was asked.
    """

    def __init__(
        self, replies: Iterable[Any] | Callable[[ScriptedRequest], Any] = (), *, name: str = "scripted"
    ):
        self.name = name
        self.requests: list[ScriptedRequest] = []
        if isinstance(replies, str | dict):
            replies = [replies]
        self._function = replies if callable(replies) else None
        self._queue = deque(() if callable(replies) else replies)

    @property
    def usage(self) -> Usage:
        return Usage(calls=len(self.requests))

    def ask(
        self,
        messages: Sequence[Message],
        *,
        schema: Schema | None = None,
        max_tokens: int | None = None,
        logprobs: bool = False,
    ) -> Reply:
        request = ScriptedRequest(list(messages), schema)
        self.requests.append(request)
        if self._function is None and not self._queue:
            raise LLMError(f"The script has no reply for request {len(self.requests)}.")
        reply = self._function(request) if self._function else self._queue.popleft()
        if isinstance(reply, BaseException):
            raise reply
        if isinstance(reply, Reply):
            return reply
        return Reply(reply if isinstance(reply, str) else json.dumps(reply), Usage(calls=1))

    async def aask(self, messages: Sequence[Message], **options: Any) -> Reply:
        return self.ask(messages, **options)

"""What Penchant needs from a language model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol, runtime_checkable

Message = Mapping[str, str]
Schema = Mapping[str, Any]


@dataclass(frozen=True)
class Usage:
    """What replies have cost. ``dollars`` is 0 for a model without a known price."""

    calls: int = 0
    prompt_tokens: int = 0
    reply_tokens: int = 0
    dollars: float = 0.0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.calls + other.calls,
            self.prompt_tokens + other.prompt_tokens,
            self.reply_tokens + other.reply_tokens,
            self.dollars + other.dollars,
        )


class Token(NamedTuple):
    """One token of a reply, with the log-probabilities of the likeliest tokens in its place."""

    text: str
    logprob: float
    alternatives: Mapping[str, float]


@dataclass(frozen=True)
class Reply:
    """A complete reply. ``logprobs`` is ``None`` unless they were asked for and the provider has them."""

    text: str
    usage: Usage = field(default_factory=Usage)
    logprobs: tuple[Token, ...] | None = None


@runtime_checkable
class LLM(Protocol):
    """A chat model. A reply that is cut off, refused or missing is an ``LLMError``, never a ``Reply``."""

    @property
    def name(self) -> str:
        """Identifies the model in messages and calibrations. Holds no secret."""

    def ask(
        self,
        messages: Sequence[Message],
        *,
        schema: Schema | None = None,
        max_tokens: int | None = None,
        logprobs: bool = False,
    ) -> Reply:
        """Reply to ``messages``, in JSON that follows ``schema`` if the provider can enforce one."""

    async def aask(
        self,
        messages: Sequence[Message],
        *,
        schema: Schema | None = None,
        max_tokens: int | None = None,
        logprobs: bool = False,
    ) -> Reply:
        """``ask`` without blocking the event loop."""

"""The one protocol through which the user's words are read, and what a reader is given."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any, Protocol, runtime_checkable

from penchant.evidence import Role, Turn
from penchant.language.mentions import Interpretation
from penchant.language.topics import Topic
from penchant.tools import Slot, Tool

Situations = Mapping[str, Collection[str]]  # Context keys, with the values that each has taken.


@dataclass(frozen=True)
class Form:
    """Arguments that a reader is to find values for, by path, each with the schema that the rules leave."""

    schemas: Mapping[str, Mapping[str, Any]]
    contested: Collection[str] = ()
    """Those that a habit would fill, or that the user was asked about."""
    examples: Sequence[str] = ()
    """Accounts of the user's past choices, from which a model may guess."""
    problem: Mapping[str, Any] | None = None
    """The last answer, and why it was refused."""


@dataclass(frozen=True, kw_only=True)
class Query:
    """A dialogue, and the topics to listen for in it."""

    turns: Sequence[Turn]
    topics: Sequence[Topic]
    tool: Tool | None = None
    """The tool that is about to be called, if any."""
    call: Mapping[str, Any] = field(default_factory=dict)
    """The values that its call has so far, by path."""
    asked: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    """The arguments that the last turn was asked about, each with the options that were put."""
    partial: bool = False
    """Is some of the conversation out of sight?"""
    notes: bool = False
    """Is each turn a note that was kept about the user, such as "Prefers the aisle", and not their words?"""
    start: int = 0
    """The first turn whose mentions are wanted. Earlier ones are context."""
    situations: Situations = field(default_factory=dict)
    today: date | None = None
    form: Form | None = None

    def topic(self, slot: Slot) -> Topic:
        return next(topic for topic in self.topics if topic.slot == slot)

    @property
    def latest(self) -> int | None:
        """The place of the user's last turn."""
        places = range(len(self.turns) - 1, -1, -1)
        return next((place for place in places if self.turns[place].role is Role.USER), None)


@runtime_checkable
class Reader(Protocol):
    """Says what the user meant. It stores nothing, and may be called from several threads."""

    def read(self, query: Query) -> Interpretation:
        """The mentions of the query's topics. A reader that cannot tell raises ``LLMError``."""

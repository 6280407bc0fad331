"""One attempt as the gate works on it: its values, the conversation, and who stands behind each value."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from penchant import validate
from penchant.constraints import layout_of
from penchant.engine.dialogue.attribution import Attribution
from penchant.evidence import Role, Turn, latest_words, spoken_by
from penchant.language import Mention, own_words, without_quotes
from penchant.tools import Tool

DoubtPolicy = Literal["keep", "ask", "ask_early"]


@dataclass(frozen=True)
class Attempt:
    """A tool call as a framework's hook sees it."""

    tool: str
    arguments: Mapping[str, Any]
    messages: Any = None
    """The conversation in any provider's shape, or ``None`` where the user's words cannot be seen."""
    id: str | None = None
    """The call's id, by which a hook that fires again is told from an agent that tries again."""
    session: str | None = None
    """The framework's own name for the conversation."""
    host: tuple[Any, ...] = ()
    """What the gate's ``user``, ``session``, ``context`` and ``ask`` functions are called with."""
    partial: bool = False
    """Is some of the conversation out of sight: summarised, trimmed, before a handoff or kept by a server?"""


@dataclass(frozen=True)
class Case:
    """Mappings and sets are by argument path."""

    attempt: Attempt
    user: str
    session: str
    tool: Tool
    arguments: Mapping[str, Any]
    """As the model wrote them, without its quotes."""
    proposed: Mapping[str, Any]
    turns: Sequence[Turn]
    said: tuple[str, ...] | None
    """The user's own words, turn by turn, or ``None`` if they cannot be seen."""
    edited: frozenset[str]
    """Changed by the host since the model wrote them. They stand, but who chose them is unknown."""
    on_doubt: DoubtPolicy = "keep"
    """Is doubt settled in the agent's favour, or put to the user? ``Gate`` explains the values."""
    found: Attribution = field(default_factory=Attribution)
    line_weights: Mapping[str, float] = field(default_factory=dict)
    """The values in lines that the user asked for, by place, each with its weight as a choice."""
    line_doubts: tuple[str, ...] = ()
    """The line arguments for which the user may have asked for something other than their habit."""
    lasting: tuple[Mention, ...] = ()
    """What the user has said to hold beyond this call."""
    usual: Mapping[str, Any] = field(default_factory=dict)
    """The habits that were not followed, because the user may have asked for something else."""
    pending: frozenset[str] = frozenset()
    """The arguments that the agent was told to ask about, and now comes back with."""
    asked: tuple[str, ...] = ()
    """The argument of each question that has been dealt with so far."""
    reservation: str = field(default="", compare=False)
    """The name under which the call holds its share of the user's budgets."""

    @property
    def is_wordless(self) -> bool:
        """Is there no conversation to see, not even a part of one?"""
        return self.said is None and not self.attempt.partial


def open_case(tool: Tool, attempt: Attempt, user: str, session: str, turns: Sequence[Turn]) -> Case:
    arguments = without_quotes(validate.mapping(attempt.arguments, "arguments"))
    proposed, written = tool.flatten(arguments), _as_written(tool, attempt, turns)
    edited = frozenset(p for p, v in proposed.items() if written is not None and written.get(p) != v)
    return Case(attempt, user, session, tool, arguments, proposed, turns, said_in(turns) or None, edited)


def said_in(turns: Sequence[Turn]) -> tuple[str, ...]:
    return tuple(own_words(turn.text) for turn in turns if turn.role is Role.USER)


def turns_of(attempt: Attempt, user: str, speaker: str | None) -> list[Turn]:
    return [] if attempt.messages is None else spoken_by(latest_words(attempt.messages), user, speaker)


def with_nulls(tool: Tool, proposed: Mapping[str, Any], arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Put back each null that nothing filled and the schema welcomes: to some tools it means "clear"."""
    properties = tool.schema.get("properties", {})
    nulls = [name for name, value in proposed.items() if value is None and _is_optional(properties.get(name))]
    return dict.fromkeys(nulls) | dict(arguments)


def without_displacing_nulls(tool: Tool, arguments: Mapping[str, Any]) -> Mapping[str, Any]:
    """The arguments without each null that stands in place of a default, which is what a rule reads."""
    layout = layout_of(tool)

    def cleaned(fields: Mapping[str, Any], keys: tuple[str, ...]) -> dict[str, Any]:
        return {
            name: cleaned(value, (*keys, name))
            if isinstance(value, Mapping) and (*keys, name) in layout.members
            else value
            for name, value in fields.items()
            if value is not None or layout.types.get((*keys, name), {}).get("default") is None
        }

    return cleaned(validate.mapping(arguments, "arguments"), ())


def _is_optional(schema: Any) -> bool:
    # The rules were checked against the default, so a null must not displace one.
    if not isinstance(schema, Mapping) or schema.get("default") is not None:
        return False
    branches = [*schema.get("anyOf", ()), *schema.get("oneOf", ())]
    return "null" in schema.get("type", ()) or any(map(_is_optional, branches))


def _as_written(tool: Tool, attempt: Attempt, turns: Sequence[Turn]) -> dict[str, Any] | None:
    """The call as the model wrote it, if it is among those that the conversation ends with."""
    for turn in reversed(turns):
        if turn.role is Role.USER:
            break
        for call in turn.calls:
            if attempt.id and (call.id, call.name) == (attempt.id, tool.name) and call.arguments is not None:
                return tool.flatten(call.arguments)
    return None

"""Whose value is it? In a hook every argument comes from the model, so the user's words must tell."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from penchant.evidence import validate
from penchant.evidence.mentions import stance
from penchant.evidence.transcripts import Role, Turn, backed, read_turns, user_text
from penchant.evidence.voice import assertions
from penchant.integrations.ruling import Attempt
from penchant.tools import Tool, Value

MAX_WORDS = 20_000  # Characters of the user's latest turns that are searched for a value.


@dataclass(frozen=True)
class Case:
    """An attempt's values by path, and who stands behind them."""

    attempt: Attempt
    tool: Tool
    proposed: Mapping[str, Any]
    said: tuple[str, ...] | None
    """The user's own words, turn by turn, or ``None`` if they cannot be seen."""
    chosen: frozenset[str]
    """Backed by those words. Only these teach."""
    edited: frozenset[str]
    """Changed by the host since the model wrote them. They stand, but who chose them is unknown."""
    asked: tuple[str, ...] = ()
    """The argument of each question that has been dealt with so far."""

    @property
    def given(self) -> dict[str, Any]:
        return {path: value for path, value in self.proposed.items() if path in self.chosen | self.edited}

    @property
    def suggested(self) -> dict[str, Any]:
        return {path: value for path, value in self.proposed.items() if path not in self.chosen | self.edited}

    def rejects(self, path: str, value: Any) -> list[Value]:
        """The parts of a value that the user has spoken against, as in "not economy this time"."""
        text = "\n".join(assertions(_recent(self.said or ())))
        parts = [part for part in (value if isinstance(value, list) else [value]) if isinstance(part, Value)]
        return [part for part in parts if stance(self.tool.arguments[path], part, text) is False]

    def overlooked(self, path: str) -> Any:
        """The one label that the user has just named for an argument which the agent left out."""
        if not self.said or path in self.proposed or path not in self.tool.arguments:
            return None
        argument = self.tool.arguments[path]
        labels = [value for value in argument.domain.values or () if isinstance(value, str | bool)]
        named = [label for label in labels if backed(argument, label, _recent(self.said[-1:]))]
        if argument.domain.many or len(named) != 1:
            return None
        return named[0]


def open_case(tool: Tool, attempt: Attempt) -> Case:
    proposed = tool.flatten(validate.mapping(attempt.arguments, "arguments"))
    turns = [] if attempt.messages is None else read_turns(attempt.messages)
    said = tuple(user_text([turn]) for turn in turns if turn.role is Role.USER)
    text, written = _recent(said), _as_written(tool, attempt, turns)
    chosen = {p for p, v in proposed.items() if p in tool.arguments and backed(tool.arguments[p], v, text)}
    edited = {p for p, v in proposed.items() if written is not None and written.get(p) != v}
    return Case(attempt, tool, proposed, said or None, frozenset(chosen), frozenset(edited))


def with_nulls(tool: Tool, proposed: Mapping[str, Any], arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Put back each null that nothing filled and the schema welcomes: to some tools it means "clear"."""
    properties = tool.schema.get("properties", {})
    nulls = [name for name, value in proposed.items() if value is None and _is_optional(properties.get(name))]
    return dict.fromkeys(nulls) | dict(arguments)


def _is_optional(schema: Any) -> bool:
    # The rules were checked against the default, so a null must not displace one.
    if not isinstance(schema, Mapping) or schema.get("default") is not None:
        return False
    branches = [*schema.get("anyOf", ()), *schema.get("oneOf", ())]
    return "null" in schema.get("type", ()) or any(map(_is_optional, branches))


def _recent(said: Sequence[str]) -> str:
    return "\n".join(said)[-MAX_WORDS:]


def _as_written(tool: Tool, attempt: Attempt, turns: Sequence[Turn]) -> dict[str, Any] | None:
    """The call as the model wrote it, if it is among those that the conversation ends with."""
    for turn in reversed(turns):
        if turn.role is Role.USER:
            break
        for call in turn.calls:
            if attempt.id and (call.id, call.name) == (attempt.id, tool.name) and call.arguments is not None:
                return tool.flatten(call.arguments)
    return None

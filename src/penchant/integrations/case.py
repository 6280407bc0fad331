"""Whose value is it? In a hook every argument comes from the model, so the user's words must tell."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from penchant.evidence import validate
from penchant.evidence.allusions import alludes, may_bear_on
from penchant.evidence.entities import cued
from penchant.evidence.headcount import counts_heads
from penchant.evidence.mentions import is_doubtful, stance
from penchant.evidence.plainness import is_unmistakable, words_for
from penchant.evidence.transcripts import Role, Turn, backed, read_turns, user_text
from penchant.evidence.voice import assertions
from penchant.integrations.ruling import Attempt
from penchant.tools import Domain, Tool, Value

MAX_WORDS = 20_000  # Characters of the user's latest turns that are searched for a value.
MAX_REQUEST = 3  # Turns that one request may span.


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
    request: str = ""
    """What the user has asked for since this tool was last called."""
    pending: frozenset[str] = frozenset()
    """The arguments that the agent was told to ask about, and now comes back with."""
    repeated: frozenset[str] = frozenset()
    """The guesses that a habit replaced before the user's latest turn, and which the agent sends again."""
    asked: tuple[str, ...] = ()
    """The argument of each question that has been dealt with so far."""

    @property
    def given(self) -> dict[str, Any]:
        """In the schema's own types and spellings: the user who says 30 has not asked for a string."""
        arguments = self.tool.arguments
        return {
            path: _converted(arguments[path].domain, value) if path in arguments else value
            for path, value in self.proposed.items()
            if path in self.chosen | self.edited
        }

    @property
    def suggested(self) -> dict[str, Any]:
        return {path: value for path, value in self.proposed.items() if path not in self.chosen | self.edited}

    def rejects(self, path: str, value: Any) -> list[Value]:
        """The parts of a value that the user has spoken against, as in "not economy this time"."""
        text = "\n".join(assertions(_recent(self.said or ())))
        parts = [part for part in (value if isinstance(value, list) else [value]) if isinstance(part, Value)]
        return [part for part in parts if stance(self.tool.arguments[path], part, text) is False]

    def named(self, path: str) -> Any:
        """The one label or head count that the user may just have given for an argument."""
        if not self.said or path not in self.tool.arguments:
            return None
        argument, text = self.tool.arguments[path], self._latest(path)
        labels = [value for value in argument.domain.values or () if isinstance(value, str | bool)]
        values = cued(argument, text) if counts_heads(argument) else labels
        named = [value for value in values if backed(argument, value, text)]
        if argument.domain.many or len(named) != 1 or is_doubtful(argument, named[0], text):
            return None
        return named[0]

    def plainly_named(self, path: str) -> Any:
        """The agent read the same words, so a value that it left out needs more than a matching word."""
        if (value := self.named(path)) is None or path in self.pending:
            return value
        return value if is_unmistakable(self.tool.arguments[path], value, self._latest(path)) else None

    def unclear(self, path: str) -> bool:
        """Might the user have asked for something else than their habit, in words that were not matched?"""
        if self.said is None or path not in self.tool.arguments:
            return False
        argument = self.tool.arguments[path]
        if path not in self.proposed:
            return not argument.domain.many and alludes(argument, self._words_for(path, self.request))
        others = [value for other, value in self.proposed.items() if other != path]
        return path in self.pending | self.repeated or may_bear_on(argument, self.request, others)

    def _latest(self, path: str) -> str:
        return self._words_for(path, _recent((self.said or ())[-1:]))

    def _words_for(self, path: str, text: str) -> str:
        return words_for(self.tool, self.tool.arguments[path], text, self.proposed)


def open_case(tool: Tool, attempt: Attempt) -> Case:
    proposed = tool.flatten(validate.mapping(attempt.arguments, "arguments"))
    turns = [] if attempt.messages is None else read_turns(attempt.messages)
    said = tuple(user_text([turn]) for turn in turns if turn.role is Role.USER)
    text, written = _recent(said), _as_written(tool, attempt, turns)
    known = {tool.arguments[p]: v for p, v in proposed.items() if p in tool.arguments}
    chosen = {a.path for a, v in known.items() if backed(a, v, words_for(tool, a, text, proposed))}
    edited = {p for p, v in proposed.items() if written is not None and written.get(p) != v}
    request = _request(tool, turns)
    return Case(attempt, tool, proposed, said or None, frozenset(chosen), frozenset(edited), request)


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


def _converted(domain: Domain, value: Any) -> Any:
    """What does not fit is left for the checker to explain."""
    if isinstance(value, list):
        return [_converted(domain, element) for element in value]
    is_text = isinstance(value, str) and domain.type == "string" and domain.values is None
    return value if is_text or (tidy := domain.canonical(value)) is None else tidy


def _request(tool: Tool, turns: Sequence[Turn]) -> str:
    said: list[str] = []
    for turn in reversed(turns):
        if len(said) == MAX_REQUEST or (said and any(call.name == tool.name for call in turn.calls)):
            break
        if turn.role is Role.USER:
            said.insert(0, user_text([turn]))
    return "\n".join(assertions(_recent(said)))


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

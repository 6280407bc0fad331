"""A decision about one call, and the question that it may carry. Both can be sent to another process."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Any, Self

from penchant.constraints import Violation
from penchant.engine.beliefs.belief import Belief
from penchant.engine.beliefs.display import chances
from penchant.engine.beliefs.states import Strategy
from penchant.errors import InvalidInput, brief, one_line
from penchant.results import FrozenDict, Result

FORMAT = 2
# The fields of a request that format 1 lacks. A decision that uses nothing newer is written as format 1.
_SINCE_2 = ("kept", "cleared", "reservation", "options")
_TUPLES = ("answered", "skipped", "kept", "cleared")
_MAPPINGS = ("arguments", "best_guess", "overruled")


class Basis(StrEnum):
    """Why a decision's argument has its value."""

    USER = "user"
    AGENT = "agent"
    PREFERENCE = "preference"
    RULE = "rule"
    LLM = "llm"


_WHY = {
    Basis.USER: "the user asked for it",
    Basis.AGENT: "the agent suggested it, and nothing speaks against it",
    Basis.RULE: "the rules leave no other choice",
    Basis.LLM: "the language model filled it, within the rules",
}


@dataclass(frozen=True)
class Question(Result):
    """``options`` are the value to confirm, the few to offer, or for "ask" all that are allowed."""

    argument: str
    strategy: Strategy
    options: tuple[Any, ...]
    text: str

    def __str__(self) -> str:
        return self.text

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"strategy": self.strategy.value, "options": list(self.options)}

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        return cls(data["argument"], Strategy(data["strategy"]), tuple(data["options"]), data["text"])


@dataclass(frozen=True)
class Request:
    """All that a decision was made from, so that an answer can take it further. Mappings are by path."""

    user: str
    tool: str
    given: Mapping[str, Any]
    suggested: Mapping[str, Any] = field(default_factory=dict)
    filled: Mapping[str, Any] = field(default_factory=dict)  # By an LLM.
    session: str | None = None
    at: datetime | None = None  # In the zone that it was given in.
    context: Mapping[str, Any] = field(default_factory=dict)
    answered: tuple[str, ...] = ()  # Given in answer to a question, and so already recorded.
    declined: Mapping[str, list[Any]] = field(default_factory=dict)  # Values that were refused.
    skipped: tuple[str, ...] = ()  # The user does not mind.
    kept: tuple[str, ...] = ()  # No habit replaces or fills these: the user may have asked otherwise.
    cleared: tuple[str, ...] = ()  # Set to null by an update.
    reservation: str | None = None  # The share of a budget that this very call may hold already.
    options: Mapping[str, Any] = field(default_factory=dict)  # What is on offer.

    @property
    def call(self) -> dict[str, Any]:
        """The call as it came in: the given values over the suggested ones."""
        return {**self.suggested, **self.given}

    def to_dict(self) -> dict[str, Any]:
        data = {name: list(value) if name in _TUPLES else value for name, value in vars(self).items()}
        data = {name: value for name, value in data.items() if value or name not in _SINCE_2}
        return data | {"at": self.at and self.at.isoformat()}

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        tuples = {name: tuple(data[name]) for name in _TUPLES if name in data}
        return cls(**{**data, **tuples, "at": data["at"] and datetime.fromisoformat(data["at"])})


@dataclass(frozen=True, kw_only=True, repr=False)
class Decision(Result):
    """What to do about one call. ``beliefs``, ``sources``, ``overruled`` and ``allowed`` are by path."""

    id: str
    arguments: Mapping[str, Any]
    """What was given, plus what is established, plus what the rules force, plus suggestions that stand."""
    best_guess: Mapping[str, Any] | None
    """The call to make when asking is impossible, or ``None`` if every guess would break a rule."""
    ready: bool
    """May ``arguments`` run now?"""
    strategy: Strategy
    question: Question | None
    violations: tuple[Violation, ...]
    sources: Mapping[str, Basis]
    overruled: Mapping[str, Any]
    """The agent's suggestions that were replaced or dropped."""
    allowed: Mapping[str, tuple[Any, ...]]
    """The values that the rules left, where they narrowed the choice."""
    beliefs: Mapping[str, Belief]
    prompt: str
    """A short directive for the agent's LLM."""
    acknowledgement: str
    """What to tell the user about preferences that have changed, if any."""
    _request: Request

    @property
    def user(self) -> str:
        return self._request.user

    @property
    def tool(self) -> str:
        return self._request.tool

    @property
    def session(self) -> str | None:
        return self._request.session

    def explain(self) -> str:
        """Where each value came from and why the call is or is not ready, in plain words."""
        lines = [f"{self.tool} is {'ready' if self.ready else 'not ready'}: {self.strategy}."]
        lines += [f"  {path}: {self._why(path)}" for path in self.sources]
        lines += [f"  {path}: the agent's {value!r} was overruled" for path, value in self.overruled.items()]
        lines += [f"Blocked: {violation.message}" for violation in self.violations]
        if self.question is not None:
            lines.append(f"Question: {self.question.text}")
            asked = self.beliefs.get(self.question.argument)
            if asked is not None and asked.transfer:
                lines.append(f"  From other tools: {asked.transfer}")
        return "\n".join(map(one_line, lines))

    def _why(self, path: str) -> str:
        if self.sources[path] is not Basis.PREFERENCE:
            return _WHY[self.sources[path]]
        belief = self.beliefs[path]
        return f"the user's {belief.state} preference ({chances(belief.probabilities, 1)})"

    def to_dict(self) -> dict[str, Any]:
        data = {name: value for name, value in vars(self).items() if name != "_request"}
        is_newer = self.best_guess is None or any(getattr(self._request, name) for name in _SINCE_2)
        return data | {
            "format": FORMAT if is_newer else 1,
            **{name: dict(data[name]) for name in _MAPPINGS if data[name] is not None},
            "strategy": self.strategy.value,
            "question": self.question and self.question.to_dict(),
            "violations": [violation.to_dict() for violation in self.violations],
            "sources": {path: basis.value for path, basis in self.sources.items()},
            "allowed": {path: list(values) for path, values in self.allowed.items()},
            "beliefs": {path: belief.to_dict() for path, belief in self.beliefs.items()},
            "request": self._request.to_dict(),
        }

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        fields = dict(data)
        if (found := fields.pop("format")) not in (1, FORMAT):
            raise InvalidInput(
                f"The decision has format {brief(found)}, but this release reads up to {FORMAT}."
            )
        fields |= {
            **{name: FrozenDict(data[name]) for name in _MAPPINGS if data[name] is not None},
            "strategy": Strategy(data["strategy"]),
            "question": data["question"] and Question.from_dict(data["question"]),
            "violations": tuple(map(Violation.from_dict, data["violations"])),
            "sources": FrozenDict({path: Basis(basis) for path, basis in data["sources"].items()}),
            "allowed": FrozenDict({path: tuple(values) for path, values in data["allowed"].items()}),
            "beliefs": FrozenDict(
                {path: Belief.from_dict(belief) for path, belief in data["beliefs"].items()}
            ),
            "_request": Request.from_dict(fields.pop("request")),
        }
        return cls(**fields)

    def __repr__(self) -> str:
        waits = f", question={self.question.text!r}" if self.question else ""
        call = f"arguments={dict(self.arguments)!r}"
        return f"Decision({self.tool}: {self.strategy}, ready={self.ready}, {call}{waits})"

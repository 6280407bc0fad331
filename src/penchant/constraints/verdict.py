"""What a check finds."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Self

from penchant.results import FrozenDict, Result

SCHEMA = "schema"


class Outcome(StrEnum):
    """Why something did not pass."""

    VIOLATED = "violated"
    UNPROVEN = "unproven"  # It depends on an argument or on context that is missing or unreadable.
    UNKNOWN = "unknown"  # The time ran out, or the solver gave up.
    STALE = "stale"  # The tool's schema changed, and the rule no longer fits it.


class Undecided(Exception):
    """The work passed its limit. It reaches callers as ``Outcome.UNKNOWN``, never as an error."""


@dataclass(frozen=True, repr=False)
class Violation(Result):
    """One thing that stands in a call's way. ``rule`` is the rule's text, or ``"schema"``."""

    rule: str
    message: str
    id: str | None = None
    arguments: tuple[str, ...] = ()
    outcome: Outcome = Outcome.VIOLATED
    reason: str | None = None  # The rule in the user's words.
    left: float | None = None  # How much remains of the budget that the call would exceed.

    def __str__(self) -> str:
        return self.message

    def __repr__(self) -> str:
        return f"Violation({self.outcome.value}, rule={self.rule!r}, message={self.message!r})"

    def to_dict(self) -> dict[str, Any]:
        return {
            "rule": self.rule,
            "message": self.message,
            "id": self.id,
            "arguments": list(self.arguments),
            "outcome": self.outcome.value,
            "reason": self.reason,
            **({} if self.left is None else {"left": self.left}),
        }

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        about = tuple(data["arguments"]), Outcome(data["outcome"]), data.get("reason"), data.get("left")
        return cls(data["rule"], data["message"], data["id"], *about)


@dataclass(frozen=True)
class Verdict(Result):
    """Whether a call may run, and if not, why and what would. It is true exactly when ``ok``."""

    ok: bool
    violations: tuple[Violation, ...] = ()
    repair: dict[str, Any] | None = None

    def __post_init__(self) -> None:
        if self.repair is not None:
            object.__setattr__(self, "repair", FrozenDict(self.repair))

    def __bool__(self) -> bool:
        return self.ok

    def to_dict(self) -> dict[str, Any]:
        return {
            "ok": self.ok,
            "violations": [violation.to_dict() for violation in self.violations],
            "repair": None if self.repair is None else dict(self.repair),
        }

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        return cls(data["ok"], tuple(map(Violation.from_dict, data["violations"])), data["repair"])


@dataclass(frozen=True)
class FeasibleSet:
    """What the schema and the rules leave open in a partial call. Every key is an argument's path.

    With no ``violations`` and nothing ``needed``, the call passes once its ``blanks`` are written in.
    """

    violations: tuple[Violation, ...] = ()
    allowed: Mapping[str, tuple[Any, ...]] = field(default_factory=dict)  # Closed domains that narrowed.
    forced: Mapping[str, Any] = field(default_factory=dict)
    needed: tuple[str, ...] = ()
    blanks: Mapping[str, Any] = field(default_factory=dict)  # Required, but content with None or {}.

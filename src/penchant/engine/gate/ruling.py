"""What comes out of the gate, and how it is put to the agent."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from penchant.constraints import Violation
from penchant.engine.deciding.decision import Basis, Decision, Question
from penchant.engine.gate.case import Attempt, Case
from penchant.engine.replay.spending import NOT_RUN
from penchant.engine.rules.reservations import Reservation
from penchant.errors import brief, one_line
from penchant.tools import Argument

MAX_REASONS = 5
_WHY = {
    Basis.PREFERENCE: "the user's established preference",
    Basis.RULE: "required by a rule",
    Basis.USER: "the user's choice",
}


class Action(StrEnum):
    RUN = "run"
    ASK = "ask"
    BLOCK = "block"
    NOTED = "noted"  # The gate has done what ``remember_preference`` asked, so nothing is left to run.


@dataclass(frozen=True)
class Ruling:
    """What becomes of an attempt. ``arguments`` may run only if ``action`` is ``run``."""

    action: Action
    attempt: Attempt = field(repr=False)
    arguments: Mapping[str, Any]
    message: str = ""
    """For the agent: what was changed in a call that runs, or why the call does not run."""
    decision: Decision | None = field(default=None, repr=False)
    _case: Case | None = field(default=None, repr=False)
    _reservation: Reservation | None = field(default=None, repr=False, compare=False)
    _in_shadow: "Ruling | None" = field(default=None, repr=False, compare=False)  # To learn from, there.

    @property
    def runs(self) -> bool:
        return self.action is Action.RUN

    @property
    def question(self) -> Question | None:
        return self.decision.question if self.decision and self.action is Action.ASK else None

    @property
    def asked(self) -> Argument | None:
        """The argument that the question is about."""
        return self._case.tool.arguments.get(self.question.argument) if self._case and self.question else None

    def annotate(self, result: Any) -> Any:
        """A tool's result with the message beside it. It is untouched if nothing was changed."""
        if not self.message:
            return result
        if isinstance(result, str) or result is None:
            return f"{result}\n\n{self.message}" if result else self.message
        if isinstance(result, Mapping) and "penchant" not in result:
            return {**result, "penchant": self.message}
        return {"result": result, "penchant": self.message}

    def to_dict(self) -> dict[str, Any]:
        """A summary for a log. It leaves the conversation out."""
        return {
            "user": self.decision and self.decision.user,
            "tool": self.attempt.tool,
            "action": self.action.value,
            "proposed": self.attempt.arguments,
            "arguments": self.arguments,
            "question": self.question and self.question.text,
            "message": self.message,
        }


def to_user(ruling: Ruling) -> str:
    """What to say of a call that does not run, where a tool's result goes straight to the user."""
    if ruling.action is Action.NOTED:
        return "Noted."
    reasons = _sentences(ruling.decision.violations if ruling.decision else ())
    if ruling.question:
        return _joined(
            *(r for r in reasons if r.rstrip(".") not in ruling.question.text), ruling.question.text
        )
    return _joined("I have not done that.", *reasons)


def changes(
    before: Mapping[str, Any],
    after: Mapping[str, Any],
    decision: Decision,
    reasons: Iterable[Violation],
    usual: Mapping[str, Any],
) -> str:
    """How the call that runs differs from the agent's, so that it does not try the original again."""
    edits = []
    for path in {**after, **before}:
        basis = decision.sources.get(path)
        why = f" ({_WHY[basis]})" if basis in _WHY else ""
        if path not in after:
            edits.append(f"removed {path}={_shown(before[path])}")
        elif path not in before:
            edits.append(f"added {path}={_shown(after[path])}{why}")
        elif before[path] != after[path]:
            edits.append(f"changed {path} from {_shown(before[path])} to {_shown(after[path])}{why}")
    if not edits:
        return _joined("[Penchant]", _reminder(usual)) if usual else ""
    news = decision.acknowledgement and f"Tell the user: {_shown(decision.acknowledgement)}"
    opening = f"[Penchant] This call ran with other arguments than yours: {'; '.join(edits)}."
    return _joined(
        opening, *_sentences(reasons), "Do not repeat it to restore yours.", news, _reminder(usual)
    )


def _reminder(usual: Mapping[str, Any]) -> str:
    """The habits that a call went against, since the agent may know whether the user meant that."""
    if not usual:
        return ""
    habits = ", ".join(f"{path}={_shown(value)}" for path, value in usual.items())
    return f"The user usually chooses {habits}. That was not used, in case they asked for something else."


def asking(question: Question, reasons: Iterable[Violation], *, again: bool = False) -> str:
    unsaid = [reason for reason in reasons if reason.message.rstrip(". ") not in question.text]
    return _joined(
        f"{NOT_RUN}.",
        *_sentences(unsaid),
        f"Ask the user: {json.dumps(question.text, ensure_ascii=False)}",
        f"Then call again with {question.argument} set to their answer, unless they cancel.",
        "It cannot run until they have answered, so stop calling it and ask them." if again else "",
    )


def refusal(reasons: Iterable[Violation | str], repair: Mapping[str, Any] | None = None) -> str:
    nearest = f"The nearest allowed arguments are {_shown(repair)}." if repair else ""
    return _joined(f"{NOT_RUN}.", *_sentences(reasons), nearest, "Do not repeat it.")


def _sentences(reasons: Iterable[Violation | str]) -> list[str]:
    return list(dict.fromkeys(f"{str(reason).rstrip('. ')}." for reason in reasons))[:MAX_REASONS]


def _joined(*parts: str) -> str:
    return one_line(" ".join(filter(None, parts)))


def _shown(value: Any) -> str:
    """Quoted, so that a user's text cannot read as part of the instruction."""
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 500 else brief(value, 500)

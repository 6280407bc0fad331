"""``Decision.prompt``: the strategy as an order to the agent's model."""

import json
import re
from collections.abc import Mapping
from typing import Any

from penchant.constraints import Violation
from penchant.engine.beliefs.states import Strategy
from penchant.engine.deciding.decision import Basis, Question
from penchant.engine.deciding.draft import Draft
from penchant.errors import one_line


def directive(
    draft: Draft,
    question: Question | None,
    violations: tuple[Violation, ...],
    revised: Mapping[str, Any],
    overruled: Mapping[str, Any],
    in_lines: Mapping[str, Any],
) -> str:
    """The strategy as an order. An LLM that is only told the preference tends to act on it regardless."""
    lines = [f"Do not call: {violation.message}" for violation in violations[:3]]
    ours = (Basis.PREFERENCE, Basis.RULE)
    filled = [
        f"{path}={_quoted(draft.values[path])}" for path, basis in draft.sources.items() if basis in ours
    ]
    filled += [f"{place}={_quoted(value)}" for place, value in in_lines.items()]
    if filled:
        lines.append(f"Use {', '.join(filled)}.")
    lines += [f"Say that {path} changed from {_quoted(former)}." for path, former in revised.items()]
    lines += [f"Do not use {path}={_quoted(value)}." for path, value in overruled.items()]
    if question is not None:
        asked = draft.tool.arguments.get(question.argument)
        lines.append(_order(question, bool(asked and asked.domain.switch)))
    return "\n".join(map(one_line, lines))


def _order(question: Question, is_switch: bool) -> str:
    if is_switch:
        return f"First ask whether they want {question.argument}."
    options = " or ".join(map(_quoted, question.options))
    return {
        Strategy.CONFIRM: f"First confirm {question.argument}={options}.",
        Strategy.OFFER: f"First offer {question.argument}: {options}.",
    }.get(question.strategy, f"First ask for {question.argument}.")


def _quoted(value: Any) -> str:
    """A user's text is quoted, so that it cannot read as part of the order."""
    if isinstance(value, str) and re.fullmatch(r"[\w-]{1,40}", value):
        return value
    return json.dumps(value, ensure_ascii=False)

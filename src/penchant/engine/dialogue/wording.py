"""Putting a decision into words."""

import re
from collections.abc import Sequence
from typing import Any

from penchant.engine.beliefs.belief import State
from penchant.engine.deciding.decision import Basis, Decision, Question
from penchant.engine.deciding.questions import acknowledgement, listed, restated
from penchant.errors import LLMError
from penchant.language import fold, phrasing
from penchant.llm_adapters import LLM, ask_json, record
from penchant.tools import Tool, line_values

_REWORD = (
    "Reword the draft as one or two natural sentences to the user, in the given language. Keep its meaning: "
    "a question stays a question. Keep every listed value exactly as written, and add no other."
)


def word(tool: Tool, decision: Decision, language: str, llm: LLM | None) -> str:
    """What to say to the user: the model's wording if the strategy survives in it, or else the template."""
    values, question = tool.flatten(decision.arguments), decision.question
    values |= line_values(tool, values)
    revised = [
        path
        for path, basis in decision.sources.items()
        if basis is Basis.PREFERENCE and decision.beliefs[path].state is State.REVISED
    ]
    lines = list(
        dict.fromkeys(acknowledgement(tool, decision.beliefs[p], values[p], language) for p in revised)
    )
    if question is not None:
        lines.append(restated(tool, decision, question, language))
    draft = " ".join(lines)
    if not draft or llm is None or decision.violations:  # The reason for a refusal is not reworded.
        return draft
    named, barred = _options(tool, question)
    return _reworded(llm, draft, language, question is not None, [*map(values.get, revised), *named], barred)


def _options(tool: Tool, question: Question | None) -> tuple[Sequence[Any], Sequence[Any]]:
    """The values that a question names, and the others of its argument, which it must not name."""
    named = () if question is None else listed(question.strategy, question.options)
    if question is None or not named or question.argument not in tool.arguments:
        return named, ()
    return named, [value for value in tool.arguments[question.argument].domain.options if value not in named]


def _reworded(
    llm: LLM, draft: str, language: str, asks: bool, kept: Sequence[Any], barred: Sequence[Any]
) -> str:
    kept, barred = (
        [phrasing.spoken(v, language) for v in part if not isinstance(v, bool)] for part in (kept, barred)
    )
    data = {"language": language, "draft": draft, "values": kept}
    limit = 2 * len(draft) + 80
    try:
        schema = record(text={"type": "string", "maxLength": limit})
        text: str = ask_json(llm, _REWORD, data, schema, max_tokens=1024)["text"]
    except LLMError:
        return draft
    is_whole = len(text) < limit
    return text.strip() if is_whole and survives(text.strip(), asks, kept, barred) else draft


def survives(text: str, asks: bool, kept: Sequence[str], barred: Sequence[str]) -> bool:
    """Does a wording ask exactly when it should, with every ``kept`` value and no ``barred`` one?"""
    rest = fold(text)
    for value in sorted([*kept, *barred], key=len, reverse=True):  # "Premium economy" is not "economy".
        rest, found = re.subn(rf"(?<!\w){re.escape(fold(value))}(?!\w)", " ", rest)
        if bool(found) != (value in kept):
            return False
    return bool(text) and text.count("?") + text.count("？") == asks

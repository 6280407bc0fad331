"""Putting a decision into words."""

import re
from typing import Any

from penchant.engine.belief import State
from penchant.engine.core import Core
from penchant.engine.decision import Basis, Decision
from penchant.engine.questions import listed, restated
from penchant.errors import LLMError
from penchant.language import fold, phrasing
from penchant.llm_adapters import ask_json, record

_REWORD = (
    "Reword the draft as one or two natural sentences to the user, in the given language. Keep its meaning: "
    "a question stays a question. Keep every listed value exactly as written, and add no other."
)


def word(engine: Core, decision: Decision, language: str | None = None) -> str:
    """What to say to the user: the model's wording if the strategy survives in it, or else the template."""
    language = language or engine.policy.language
    tool, question = engine.tools.tool(decision.tool), decision.question
    values = tool.flatten(decision.arguments)
    revised = [
        path
        for path, basis in decision.sources.items()
        if basis is Basis.PREFERENCE and decision.beliefs[path].state is State.REVISED
    ]
    lines = [phrasing.acknowledgement(p, decision.beliefs[p].former, values[p], language) for p in revised]
    kept, barred = [values[path] for path in revised], list[Any]()
    if question is not None:
        options = listed(question.strategy, question.options)
        lines.append(restated(tool, decision, question, language))
        kept += options
        if question.argument in tool.arguments and options:
            barred = [
                value
                for value in tool.arguments[question.argument].domain.values or ()
                if value not in options
            ]
    draft = " ".join(lines)
    if not draft or engine.llm is None or decision.violations:  # The reason for a refusal is not reworded.
        return draft
    kept, barred = (
        [phrasing.spoken(v, language) for v in part if not isinstance(v, bool)] for part in (kept, barred)
    )
    data = {"language": language, "draft": draft, "values": kept}
    try:
        schema = record(text={"type": "string", "maxLength": 2 * len(draft) + 80})
        text: str = ask_json(engine.llm, _REWORD, data, schema, max_tokens=1024)["text"].strip()
    except LLMError:
        return draft
    return text if survives(text, question is not None, kept, barred) else draft


def survives(text: str, asks: bool, kept: list[str], barred: list[str]) -> bool:
    """Does a wording ask exactly when it should, with every ``kept`` value and no ``barred`` one?"""
    rest = fold(text)
    for value in sorted([*kept, *barred], key=len, reverse=True):  # "Premium economy" is not "economy".
        rest, found = re.subn(rf"(?<!\w){re.escape(fold(value))}(?!\w)", " ", rest)
        if bool(found) != (value in kept):
            return False
    return bool(text) and text.count("?") + text.count("？") == asks

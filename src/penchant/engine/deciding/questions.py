"""A question about one argument, in words that suit its schema and its reason."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from penchant.constraints import SCHEMA, Violation
from penchant.engine.beliefs.belief import Belief
from penchant.engine.beliefs.states import Strategy
from penchant.engine.deciding.decision import Decision, Question
from penchant.language import phrasing
from penchant.tools import Argument, Line, Tool, places_of

MAX_CAPTION = 5  # Words of a title or description that can stand in for a name.


def pose(
    argument: Argument,
    strategy: Strategy,
    options: tuple[Any, ...],
    language: str,
    refused: tuple[Violation, Any] | None = None,
    left: float | None = None,
) -> Question:
    """Word a question about an argument.

    ``refused`` is the violation by the user's own value, and that value, if that is why they are asked.
    ``left`` is what remains of a budget on the argument.
    """
    name = _name(argument)
    shown = (False, True) if argument.domain.switch else listed(strategy, options)
    problem = refused and _problem(argument.path, name, *refused, language)
    if refused and left is None:
        left = refused[0].left
    if left is not None:
        remainder = phrasing.problem("left", name, phrasing.spoken(left, language), language)
        problem = f"{problem} {remainder}" if problem else remainder
    text = phrasing.question(strategy.value, name, shown, language, problem=problem)
    return Question(argument.path, strategy, options, text)


def pose_in_line(line: Line, name: str, options: tuple[Any, ...], language: str) -> Question:
    """An open question about one field. It opens with the line's first text, or else with its number."""
    texts = (v for v in line.values.values() if isinstance(v, str) and v.isprintable() and v.strip())
    label = next(texts, str(line.number + 1))[:60]
    shown = (False, True) if line.arguments[name].domain.switch else listed(Strategy.ASK, options)
    text = phrasing.question(Strategy.ASK.value, name, shown, language)
    return Question(line.place(name), Strategy.ASK, options, f"{label}: {text}")


def asked_line(tool: Tool, decision: Decision) -> tuple[Line, str] | None:
    """The line and the field that a decision's question is about, if it is about one."""
    places = places_of(tool, tool.flatten(decision.arguments))
    return places.get(decision.question.argument) if decision.question else None


def listed(strategy: Strategy, options: tuple[Any, ...]) -> tuple[Any, ...]:
    """The options that a question names."""
    return options if strategy is not Strategy.ASK or len(options) <= phrasing.MAX_LISTED else ()


def offered(decision: Decision, argument: Argument, values: Sequence[Any], language: str) -> Decision:
    """The decision held up by a question, since only the user knows which of these they asked for."""
    options = tuple(v for place, v in enumerate(values) if v is not None and v not in values[:place])
    strategy = Strategy.OFFER if options[1:] else Strategy.CONFIRM
    question = pose(argument, strategy, options, language)
    prompt = f"First ask: {json.dumps(question.text, ensure_ascii=False)}"
    return replace(decision, ready=False, strategy=strategy, question=question, prompt=prompt)


def restated(tool: Tool, decision: Decision, question: Question, language: str) -> str:
    """A decision's question in any language."""
    if asked := asked_line(tool, decision):
        return pose_in_line(*asked, question.options, language).text
    path, values = question.argument, tool.flatten(decision.arguments)
    refused = next(
        ((v, values[path]) for v in decision.violations if path in v.arguments and path in values), None
    )
    return pose(tool.argument(path), question.strategy, question.options, language, refused).text


def acknowledgement(tool: Tool, belief: Belief, value: Any, language: str) -> str:
    """Say that a preference has changed to ``value``."""
    argument = tool.argument(belief.argument)
    name = argument.path if argument.array is None else argument.keys[-1]
    return phrasing.acknowledgement(name, belief.former, value, language)


def _name(argument: Argument) -> str:
    """The path, unless it is a word such as "to" and the schema has a short caption for it."""
    if phrasing.is_bare(argument.path):
        for caption in (argument.schema.get("title"), argument.description):
            words = str(caption or "").strip().rstrip(".")
            short = re.fullmatch(r"[\w' -]+", words) and len(words.split()) <= MAX_CAPTION
            if short and not phrasing.is_bare(words):
                return words
    return argument.path


def _problem(path: str, name: str, violation: Violation, value: Any, language: str) -> str:
    if violation.reason:
        return phrasing.problem("against", name, violation.reason.rstrip(".!?। "), language)
    value = phrasing.spoken(value, language)
    value = value if len(value) <= 60 else value[:59] + "…"
    if violation.rule == SCHEMA:
        return phrasing.problem("invalid", name, value, language)
    text = phrasing.problem("not_allowed", name, value, language)
    bound = re.fullmatch(rf"{re.escape(path)}\s*[<>]=?\s*(-?\d+(?:\.\d+)?)", violation.rule)
    return f"{text} {phrasing.problem('limit', name, bound[1], language)}" if bound else text

"""Putting a decision into words, and reading the user's answer back."""

import re
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from penchant.engine import phrasing
from penchant.engine.belief import State
from penchant.engine.complete import form_for
from penchant.engine.decision import Basis, Decision, Question
from penchant.engine.ingest import NO_LLM
from penchant.engine.states import Strategy
from penchant.errors import InvalidInput, LLMError, brief
from penchant.evidence.entities import candidates, is_content, is_date
from penchant.evidence.mentions import flag, stated
from penchant.evidence.voice import assertions, own_words
from penchant.evidence.words import FILLERS, fold, words
from penchant.llm_adapters import ask_json
from penchant.llm_adapters.calibration import calibration_for
from penchant.llm_adapters.fill import fill
from penchant.llm_adapters.structured import record
from penchant.llm_adapters.translation import in_english
from penchant.tools import Argument

if TYPE_CHECKING:
    from penchant.engine.engine import Engine

MAX_ANSWER = 8000
_UNREAD = object()
_REWORD = (
    "Reword the draft as one or two natural sentences to the user, in the given language. Keep its meaning: "
    "a question stays a question. Keep every listed value exactly as written, and add no other."
)
_INDIFFERENT = re.compile(
    r"(?:i )?(?:don't (?:mind|care)|(?:it )?doesn't matter|no preference|whatever|whichever|any(?:thing)?"
    r"|either|up to you|me da igual|cualquiera|tanto faz|qualquer|terserah|कोई भी)(?: one| is fine"
    r"| works)*\W*"
)
_ORDINAL = re.compile(
    r"(?:the )?(first|former|second|third|fourth|last|latter)(?: one| option)?(?:,? please)?\W*"
)
_PLACES = {"first": 0, "former": 0, "second": 1, "third": 2, "fourth": 3, "last": -1, "latter": -1}


def word(engine: "Engine", decision: Decision, language: str | None = None) -> str:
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
        options = (
            question.options if question.strategy is not Strategy.ASK or len(question.options) <= 8 else ()
        )
        problem = decision.violations[0].message if decision.violations else None
        lines.append(
            phrasing.question(question.strategy, question.argument, options, language, problem=problem)
        )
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
        [phrasing.spoken(v, language) for v in listed if not isinstance(v, bool)] for listed in (kept, barred)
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


def reply(engine: "Engine", decision: Decision, text: str) -> Decision:
    """Answer the decision's question from the user's words. If they hold no answer, the question stands."""
    if (question := decision.question) is None:
        raise InvalidInput("This decision has no question to answer.")
    if not isinstance(text, str) or not text.strip() or len(text) > MAX_ANSWER:
        raise InvalidInput(f"An answer is text of 1 to {MAX_ANSWER:,} characters, not {brief(text)}.")
    argument = engine.tools.tool(decision.tool).argument(question.argument)
    text, request = own_words(text), decision._request
    if (value := _plain(engine, decision, question, argument, text)) is not _UNREAD:
        return engine.answer(decision, value)
    mentioned = stated(argument, "\n".join(assertions(text)))
    if mentioned and not any(mentioned.values()):
        refused = [*request.declined.get(argument.path, ()), *mentioned]
        return engine._settle(replace(request, declined={**request.declined, argument.path: refused}))
    if phrasing.polar(text) is not None or not assertions(text):
        return decision
    if engine.llm is None:
        raise LLMError(f"Reading the answer {brief(text)} {NO_LLM}")
    if small := calibration_for(engine.llm).method == "closed":
        text = in_english(engine.llm, text)
    form = form_for(engine, decision, text, [argument.path])
    form = replace(form, dialogue=[{"assistant": question.text}, {"user": text}])
    filling = fill(engine.llm, form, lambda filling: None, small=small)
    found = filling.stated | filling.implied
    return engine.answer(decision, found[argument.path]) if found else decision


def _plain(engine: "Engine", decision: Decision, question: Question, argument: Argument, text: str) -> Any:
    """The answer, if it can be read without a model."""
    domain, folded = argument.domain, fold(text).strip()
    if (agrees := phrasing.polar(text)) is not None:
        switches = [value for value in domain.values or () if flag(domain, value) is agrees]
        if question.strategy is Strategy.CONFIRM and agrees:
            return question.options[0]
        if question.strategy is Strategy.CONFIRM and switches:
            return next((value for value in domain.values or () if value != question.options[0]), _UNREAD)
        return switches[0] if switches else "no" if question.strategy is Strategy.CONFIRM else _UNREAD
    if _INDIFFERENT.fullmatch(folded):
        return None
    if domain.values is not None and (exact := domain.canonical(text.strip(" .!"))) is not None:
        return exact
    if (
        (ordinal := _ORDINAL.fullmatch(folded))
        and folded != "first"
        and _PLACES[ordinal[1]] < len(question.options) > 1
    ):
        return question.options[_PLACES[ordinal[1]]]
    said = "\n".join(assertions(text))
    if domain.values is not None or domain.type != "string":
        found = [value for value, liked in stated(argument, said).items() if liked]
    elif is_content(argument):
        return text
    else:
        found = candidates(argument, said, (decision._request.at or engine._now()).date())
        bare = words(said)
        if any(part.negated for part in bare):
            return _UNREAD
        if not found and not (domain.format or is_date(argument)) and 0 < len(bare) <= 2:
            found = [said.strip(" .!")] if FILLERS.isdisjoint(part.text for part in bare) else []
    if found and (domain.many or len(found) == 1):
        return found if domain.many else found[0]
    return _UNREAD

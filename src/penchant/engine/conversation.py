"""Putting a decision into words, and reading the user's answer back."""

import re
from dataclasses import replace
from datetime import date
from typing import TYPE_CHECKING, Any

from penchant.engine import phrasing
from penchant.engine.belief import State
from penchant.engine.complete import form_for
from penchant.engine.decision import Basis, Decision, Question
from penchant.engine.questions import MAX_LISTED, listed, restated
from penchant.engine.states import Strategy
from penchant.errors import InvalidInput, LLMError, brief
from penchant.evidence import replies
from penchant.evidence.entities import candidates, introduced, is_content, is_date
from penchant.evidence.mentions import flag, stated
from penchant.evidence.plainness import follows, is_unmistakable, words_for
from penchant.evidence.voice import assertions, own_words
from penchant.evidence.words import FILLERS, fold, words
from penchant.llm_adapters import ask_json
from penchant.llm_adapters.calibration import calibration_for
from penchant.llm_adapters.fill import fill
from penchant.llm_adapters.structured import record
from penchant.llm_adapters.translation import in_english
from penchant.tools import Argument, Tool
from penchant.tools.domain import as_number

if TYPE_CHECKING:
    from penchant.engine.engine import Engine

MAX_ANSWER = 8000
_UNREAD = object()
_REWORD = (
    "Reword the draft as one or two natural sentences to the user, in the given language. Keep its meaning: "
    "a question stays a question. Keep every listed value exactly as written, and add no other."
)
_ORDINAL = re.compile(
    r"(?:the )?(first|former|second|third|fourth|last|latter)(?: one| option)?(?:,? please)?\W*"
)
_NUMBERED = re.compile(
    r"(?:(?:the |option|number|choice|no\.|#) ?)?([1-9])(?:st|nd|rd|th)?(?: one| option)?\W*"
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


def reply(engine: "Engine", decision: Decision, text: str) -> Decision:
    """Answer the decision's question from the user's words. If they hold no answer, the question stands."""
    if (question := decision.question) is None:
        raise InvalidInput("This decision has no question to answer.")
    if not isinstance(text, str) or not text.strip() or len(text) > MAX_ANSWER:
        raise InvalidInput(f"An answer is text of 1 to {MAX_ANSWER:,} characters, not {brief(text)}.")
    argument = engine.tools.tool(decision.tool).argument(question.argument)
    text, request = own_words(text), decision._request
    if is_cancellation(question, argument, text):
        return decision
    if (value := _plain(engine, decision, question, argument, text)) is not _UNREAD:
        return _answer(engine, decision, argument, value, text)
    if replies.is_empty(text) or replies.asks_back(text):
        return decision
    mentioned = stated(argument, "\n".join(assertions(text)))
    if mentioned and not any(mentioned.values()):
        refused = [*request.declined.get(argument.path, ()), *mentioned]
        return engine._settle(replace(request, declined={**request.declined, argument.path: refused}))
    if phrasing.polar(text) is not None or not assertions(text) or engine.llm is None:
        return decision
    if small := calibration_for(engine.llm).method == "closed":
        text = in_english(engine.llm, text)
    form = form_for(engine, decision, text, [argument.path])
    form = replace(form, dialogue=[{"assistant": question.text}, {"user": text}])
    filling = fill(engine.llm, form, lambda filling: None, small=small)
    found = filling.stated | filling.implied
    return _answer(engine, decision, argument, found[argument.path], text) if found else decision


def _answer(engine: "Engine", decision: Decision, argument: Argument, value: Any, text: str) -> Decision:
    """Take the answer, and whatever else it plainly states. These words are newer than the request."""
    request, besides = decision._request, _besides(engine.tools.tool(decision.tool), argument, value, text)
    request = replace(request, given={**request.given, **besides})
    decision = engine.answer(replace(decision, _request=request), value)
    for path, label in besides.items():
        decision = engine.answer(replace(decision, question=Question(path, Strategy.ASK, (), "")), label)
    return decision


def _besides(tool: Tool, asked: Argument, answer: Any, text: str) -> dict[str, Any]:
    """The labels that a reply gives for other arguments, as in "72 fahrenheit" and "large, thin crust"."""
    if is_content(asked):
        return {}
    clauses = (clause for sentence in assertions(text) for clause in sentence.split(", "))
    said = ", ".join(clause for clause in clauses if not replies.is_empty(clause))  # "Cool, 22".
    spent, found = {fold(str(label)) for label in stated(asked, said)}, {}
    for path, argument in tool.arguments.items():
        if path == asked.path or argument.domain.many or argument.domain.type != "string":
            continue
        own = words_for(tool, argument, said, {asked.path: answer})
        liked = [v for v, wanted in stated(argument, own).items() if wanted and fold(str(v)) not in spent]
        if len(liked) == 1 and (
            follows(argument, liked[0], answer, own) or is_unmistakable(argument, liked[0], own)
        ):
            found[path] = liked[0]
    return found


def is_cancellation(question: Question, argument: Argument, text: str) -> bool:
    """Do the words call off the call? A value such as "stop", or a message that mentions it, does not."""
    if _listed(question, argument, text) is not None:
        return False
    return replies.cancels(text, argument.slot.tool, only=is_content(argument))


def is_literal(question: Question, argument: Argument, text: str) -> bool:
    """Is the text a value just as it stands, rather than words to be read?"""
    if argument.domain.values is not None or text in question.options:
        return text in (*question.options, *(argument.domain.values or ())) and phrasing.polar(text) is None
    if argument.domain.type not in ("string", "opaque"):
        return as_number(text) is not None
    text = text.strip()
    if replies.is_empty(text) or replies.is_indifferent(text) or phrasing.polar(text) is not None:
        return False
    if _placed(question, text) is not None:
        return False
    whole = replies.core(text, argument.slot.tool) == text.removesuffix(".")
    return is_content(argument) or (whole and not replies.is_talk(text))


def _listed(question: Question, argument: Argument, text: str) -> Any:
    """The option or label that the whole text spells."""
    text = text.strip(" .!")
    if argument.domain.values is not None:
        return argument.domain.canonical(text)
    return next((o for o in question.options if isinstance(o, str) and fold(o) == fold(text)), None)


def _placed(question: Question, text: str) -> Any:
    """The option that "the second one" points at, or "2" where the options are not numbers themselves."""
    folded, options = fold(replies.core(text)), question.options
    if (ordinal := _ORDINAL.fullmatch(folded)) and folded != "first":
        place = _PLACES[ordinal[1]]
    elif (number := _NUMBERED.fullmatch(folded)) and all(as_number(option) is None for option in options):
        place = int(number[1]) - 1
    else:
        return None
    return options[place] if place < len(options) and 1 < len(options) <= MAX_LISTED else None


def _plain(engine: "Engine", decision: Decision, question: Question, argument: Argument, text: str) -> Any:
    """The answer, if it can be read without a model."""
    domain = argument.domain
    if (agrees := phrasing.polar(text)) is not None:
        if domain.switch:
            return agrees
        switches = [value for value in domain.values or () if flag(domain, value) is agrees]
        if question.strategy is Strategy.CONFIRM and agrees:
            return question.options[0]
        if question.strategy is Strategy.CONFIRM and switches:
            return next((value for value in domain.values or () if value != question.options[0]), _UNREAD)
        return switches[0] if switches else "no" if question.strategy is Strategy.CONFIRM else _UNREAD
    if (exact := _listed(question, argument, text)) is not None:
        return exact
    if replies.is_indifferent(text):
        return None
    if (placed := _placed(question, text)) is not None:
        return placed
    if replies.is_empty(text) or (replies.asks_back(text) and not is_content(argument)):
        return _UNREAD
    said = words_for(engine.tools.tool(decision.tool), argument, "\n".join(assertions(text)), {})
    if domain.values is not None or domain.type != "string":
        found = [value for value, liked in stated(argument, said).items() if liked]
    elif is_content(argument):
        return text
    else:
        today = (decision._request.at or engine._now()).date()
        found = _names(argument, replies.core(said, decision.tool), today)
    if found and (domain.many or len(found) == 1):
        return found if domain.many else found[0]
    return _UNREAD


def _names(argument: Argument, text: str, today: date) -> list[Any]:
    """What a reply offers for an open string."""
    if quoted := re.fullmatch(r"[\"“]([^\"“”]+)[\"”]", text):
        return [quoted[1]]
    said, found = words(text), candidates(argument, text, today)
    if any(word.negated for word in said):
        return []
    if argument.domain.format or is_date(argument):
        return found
    if replies.is_talk(text):
        # Any word has a capital at the start of a sentence.
        named = (name for name in found if not text.startswith(str(name)) or not str(name).isalpha())
        place = introduced(argument, text) or ""
        is_place = _is_bare(re.sub(r"(?i)^the ", "", place)) and not replies.is_talk(place)
        return [n for n in named if not replies.is_talk(str(n))] or ([place] if is_place else [])
    return found or ([text] if _is_bare(text) else [])


def _is_bare(text: str) -> bool:
    said = words(text)
    return 0 < len(said) <= 2 and FILLERS.isdisjoint(word.text for word in said)

"""The user's answer to a question of the gate's, given directly or passed on by the agent."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from penchant.constraints import SCHEMA
from penchant.engine.beliefs.states import Strategy
from penchant.engine.deciding.decider import Decider
from penchant.engine.deciding.decision import Decision, Question
from penchant.engine.deciding.plan import Plan
from penchant.engine.dialogue.replies import act_in_reply, reply
from penchant.engine.gate.case import Case
from penchant.engine.gate.judge import judge
from penchant.engine.gate.ruling import Action, Ruling, asking, refusal
from penchant.errors import InvalidInput, LLMError, brief
from penchant.evidence import Role
from penchant.language import Act, Topic, act_of, asks_for_usual, name_in, opens_with_no, pointed_at
from penchant.llm_adapters import LLM
from penchant.tools import Argument, as_number

MAX_QUESTIONS = 8  # That the user is asked about one call,
MAX_TRIES = 3  # and about one of its arguments.


def answered(
    decider: Decider, llm: LLM | None, case: Case, decision: Decision, question: Question, value: Any
) -> Ruling:
    """The ruling that follows an answer: a value, the user's words, or ``None`` if they do not mind."""
    path, posed = question.argument, replace(decision, question=question)
    if isinstance(value, str) and _calls_off(case, decision, question, value):
        return _stopped(case, decision, f"The user cancelled it, saying {brief(value, 200)}")
    following = _read(decider, llm, posed, question, value)
    if following is None:
        case, message = replace(case, asked=(*case.asked, path)), asking(question, decision.violations)
        ruling = Ruling(Action.ASK, case.attempt, case.arguments, message, posed, case)
    else:
        besides = following.request.answered[len(decision._request.answered) :]  # "Large, thin crust".
        case = replace(case, asked=(*case.asked, *dict.fromkeys([path, *besides])))
        ruling = judge(decider, case, following)
    if ruling.question is None or not _is_futile(case, ruling.question.argument, path, value):
        return ruling
    again, arguments = ruling.question.argument, (following or decision).arguments
    verdict = decider.check(case.user, case.tool.name, arguments, decision._request.context)
    rules = [found for found in verdict.violations if found.rule != SCHEMA and again in found.arguments]
    reasons = [*(decision.violations or rules), f"The user gave no usable answer for {again}"]
    return replace(ruling, action=Action.BLOCK, message=refusal(reasons))


def _is_futile(case: Case, again: str, answered: str, value: Any) -> bool:
    """Has the user waved the next question away already, or been asked enough?"""
    does_not_mind = value is None or (isinstance(value, str) and act_of(value) is Act.DONT_MIND)
    is_enough = case.asked.count(again) >= MAX_TRIES or len(case.asked) >= MAX_QUESTIONS
    return is_enough or (again == answered and does_not_mind)


def withdrawn(case: Case, plan: Plan) -> Ruling | None:
    """A refusal, if the agent comes back from a question with a cancellation or with no answer as a value."""
    for path in sorted(case.pending):
        value = case.proposed.get(path)
        if _is_cancelled(case, path):
            return _stopped(case, plan.decision, "The user cancelled it")
        if isinstance(value, str) and _is_no_value(case, case.tool.arguments[path], value):
            return _stopped(case, plan.decision, f"{brief(value)} is no answer for {path}")
    return None


def _is_cancelled(case: Case, path: str) -> bool:
    words = case.said[-1] if case.said else case.proposed.get(path)
    question, argument = Question(path, Strategy.ASK, (), ""), case.tool.arguments[path]
    if not isinstance(words, str) or act_in_reply(question, argument, words) is not Act.CANCEL:
        return False
    # "Cancel that, pay Alice" asks for another call.
    return not (path in case.found.backed and act_of(words, case.tool.name, only=True) is Act.INFORM)


def is_no_answer(case: Case, path: str, confirming: bool) -> bool:
    """Is the user's latest turn a refusal, a filler or a question of their own?"""
    if not case.said or asks_for_usual(case.said[-1]):
        return False
    words, act = case.said[-1], act_of(case.said[-1], case.tool.name)
    latest = max(place for place, turn in enumerate(case.turns) if turn.role is Role.USER)
    backing = case.found.backed.get(path)
    if path in case.found.named or (backing is not None and backing.turn >= latest):
        return False
    if opens_with_no(words):
        return not (case.tool.arguments[path].domain.switch or (act is Act.NO and confirming))
    return act in (Act.UNSURE, Act.ASK)


def unanswered(case: Case, decision: Decision, path: str) -> Ruling:
    message = (
        f"[Penchant] The call was not run. The user has not answered the question about {path}. "
        "Reply to what they said, and do not call again unless they answer it."
    )
    return Ruling(Action.BLOCK, case.attempt, case.arguments, message, decision, case)


def _is_no_value(case: Case, argument: Argument, text: str) -> bool:
    """Has the agent passed the user's refusal or filler on as if it were a name?"""
    if argument.domain.is_closed or Topic(argument).is_content:
        return False
    is_code = text.isupper() and len(text) == 2  # Norway is "NO".
    return not is_code and act_of(text, case.tool.name) not in (Act.INFORM, Act.DONT_MIND)


def _calls_off(case: Case, decision: Decision, question: Question, text: str) -> bool:
    """Does the reply cancel the call? A plain "no" does if the call needs a value and "no" is not one."""
    argument = case.tool.arguments.get(question.argument)
    if argument is None:
        return act_of(text, case.tool.name) is Act.CANCEL
    act = act_in_reply(question, argument, text)
    is_needed = question.strategy is Strategy.ASK and (argument.required or bool(decision.violations))
    is_value = bool(Topic(argument).switch) or (argument.domain.is_closed and argument.domain.canonical(text))
    return act is Act.CANCEL or (act is Act.NO and is_needed and not is_value)


def _read(decider: Decider, llm: LLM | None, posed: Decision, question: Question, value: Any) -> Plan | None:
    """The next plan, or ``None`` if this is no answer."""
    argument = decider.tools[posed.tool].arguments.get(question.argument)
    with suppress(InvalidInput, LLMError):
        if isinstance(value, str) and argument and not _is_literal(question, argument, value):
            return reply(decider, llm, posed, value)
        return decider.answer(posed, value)
    return None


def _is_literal(question: Question, argument: Argument, text: str) -> bool:
    """Is the text a value just as it stands, rather than words to be read?"""
    if act_in_reply(question, argument, text) is not Act.INFORM:
        return False
    if argument.domain.is_closed or text in question.options:
        return text in (*question.options, *argument.domain.options)
    if argument.domain.is_numeric:
        return as_number(text) is not None
    is_pointer = pointed_at(text, question.options) is not None
    return not is_pointer and (
        Topic(argument).is_content or name_in(text, argument.slot.tool) == text.strip()
    )


def _stopped(case: Case, decision: Decision, reason: str) -> Ruling:
    return Ruling(Action.BLOCK, case.attempt, case.arguments, refusal([reason]), decision, case)

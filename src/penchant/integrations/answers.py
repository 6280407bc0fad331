"""The user's answer to a question of the gate's, given directly or passed on by the agent."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from penchant.constraints.verdict import SCHEMA
from penchant.engine import phrasing
from penchant.engine.conversation import is_cancellation, is_literal
from penchant.engine.decision import Decision, Question
from penchant.engine.engine import Engine
from penchant.engine.states import Strategy
from penchant.errors import InvalidInput, LLMError, brief
from penchant.evidence import replies
from penchant.evidence.entities import is_content
from penchant.evidence.mentions import backed, flag, stated
from penchant.evidence.replies import is_indifferent
from penchant.integrations.case import Case
from penchant.integrations.judge import judge
from penchant.integrations.ruling import Action, Ruling, asking, refusal

MAX_QUESTIONS = 8  # That the user is asked about one call,
MAX_TRIES = 3  # and about one of its arguments.


def answered(engine: Engine, case: Case, decision: Decision, question: Question, value: Any) -> Ruling:
    """The ruling that follows an answer: a value, the user's words, or ``None`` if they do not mind."""
    path, posed = question.argument, replace(decision, question=question)
    if isinstance(value, str) and _calls_off(case, decision, question, value):
        return _stopped(case, decision, f"The user cancelled it, saying {brief(value, 200)}")
    following = _read(engine, case, posed, question, value)
    besides = following._request.answered[len(decision._request.answered) :]  # "Large, thin crust".
    case = replace(case, asked=(*case.asked, *dict.fromkeys([path, *besides])))
    if following is posed:
        message = asking(question, decision.violations)
        ruling = Ruling(Action.ASK, case.attempt, case.attempt.arguments, message, posed, case)
    else:
        ruling = judge(engine, case, following)
    if ruling.question is None:
        return ruling
    again = ruling.question.argument
    waved_away = again == path and (value is None or (isinstance(value, str) and is_indifferent(value)))
    if waved_away or case.asked.count(again) >= MAX_TRIES or len(case.asked) >= MAX_QUESTIONS:
        verdict = engine.check(
            decision.user, decision.tool, following.arguments, context=decision._request.context
        )
        rules = [found for found in verdict.violations if found.rule != SCHEMA and again in found.arguments]
        reasons = [*(decision.violations or rules), f"The user gave no usable answer for {again}"]
        return replace(ruling, action=Action.BLOCK, message=refusal(reasons))
    return ruling


def withdrawn(case: Case, decision: Decision) -> Ruling | None:
    """A refusal, if the agent comes back from a question with a cancellation or with no answer as a value."""
    for path in sorted(case.pending):
        argument, value = case.tool.arguments[path], case.proposed.get(path)
        words = case.said[-1] if case.said else value
        question = Question(path, Strategy.ASK, (), "")
        passed_on = isinstance(value, str) and argument.domain.values is None and not is_content(argument)
        if isinstance(words, str) and is_cancellation(question, argument, words):
            # "Cancel that, pay Alice" asks for another call.
            renewed = not replies.cancels(words, case.tool.name, only=True) and backed(argument, value, words)
            if not renewed:
                return _stopped(case, decision, "The user cancelled it")
        if passed_on and isinstance(value, str) and _is_no_value(case, value):
            return _stopped(case, decision, f"{brief(value)} is no answer for {path}")
    return None


def is_no_answer(case: Case, path: str, confirming: bool) -> bool:
    """Is the user's latest turn a refusal, a filler or a question of their own?"""
    if not case.said:
        return False
    argument, words = case.tool.arguments[path], case.said[-1]
    agrees, refuses = phrasing.polar(words), phrasing.opens_with_no(words)
    if agrees or (agrees is False and confirming) or (refuses and argument.domain.switch):
        return False
    if is_indifferent(words) or backed(argument, case.proposed.get(path), words):
        return False
    if replies.asks_back(words):
        return True
    return (refuses or replies.is_empty(words)) and not stated(argument, words)


def unanswered(case: Case, decision: Decision, path: str) -> Ruling:
    message = (
        f"[Penchant] The call was not run. The user has not answered the question about {path}. "
        "Reply to what they said, and do not call again unless they answer it."
    )
    return Ruling(Action.BLOCK, case.attempt, case.attempt.arguments, message, decision, case)


def _is_no_value(case: Case, text: str) -> bool:
    is_code = text.isupper() and len(text) == 2  # Norway is "NO".
    return not is_code and (replies.is_empty(text) or replies.cancels(text, case.tool.name))


def _calls_off(case: Case, decision: Decision, question: Question, text: str) -> bool:
    """A plain no does too, where the call cannot go on without a value and "no" is not one."""
    if (argument := case.tool.arguments.get(question.argument)) is None:
        return replies.cancels(text, case.tool.name)
    domain = argument.domain
    needed = question.strategy is Strategy.ASK and (argument.required or bool(decision.violations))
    is_value = any(
        flag(domain, value) is False or value == domain.canonical(text) for value in domain.values or ()
    )
    refuses = needed and not is_value and phrasing.polar(text) is False
    return refuses or is_cancellation(question, argument, text)


def _read(engine: Engine, case: Case, posed: Decision, question: Question, value: Any) -> Decision:
    """The next decision, or the same one if this is no answer."""
    argument = case.tool.arguments.get(question.argument)
    with suppress(InvalidInput, LLMError):
        if isinstance(value, str) and argument and not is_literal(question, argument, value):
            return engine.reply(posed, value)
        return engine.answer(posed, value)
    return posed


def _stopped(case: Case, decision: Decision, reason: str) -> Ruling:
    return Ruling(Action.BLOCK, case.attempt, case.attempt.arguments, refusal([reason]), decision, case)

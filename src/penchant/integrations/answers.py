"""The user's answer to a question of the gate's, given directly or passed on by the agent."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from penchant.constraints.verdict import SCHEMA
from penchant.engine.decision import Decision, Question
from penchant.engine.engine import Engine
from penchant.engine.replies import act_in_reply
from penchant.engine.states import Strategy
from penchant.errors import InvalidInput, LLMError, brief
from penchant.evidence.transcripts import Role
from penchant.integrations.case import Case
from penchant.integrations.judge import judge
from penchant.integrations.ruling import Action, Ruling, asking, refusal
from penchant.language import Act, Topic, act_of, name_in, opens_with_no, pointed_at
from penchant.tools import Argument
from penchant.tools.values import as_number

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
        ruling = Ruling(Action.ASK, case.attempt, case.arguments, message, posed, case)
    else:
        ruling = judge(engine, case, following)
    if ruling.question is None:
        return ruling
    again = ruling.question.argument
    waved_away = again == path and (
        value is None or (isinstance(value, str) and act_of(value) is Act.DONT_MIND)
    )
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
        if isinstance(words, str) and act_in_reply(question, argument, words) is Act.CANCEL:
            # "Cancel that, pay Alice" asks for another call.
            is_renewed = path in case.found.backed and act_of(words, case.tool.name, only=True) is Act.INFORM
            if not is_renewed:
                return _stopped(case, decision, "The user cancelled it")
        is_name = isinstance(value, str) and argument.domain.values is None and not Topic(argument).is_content
        if is_name and _is_no_value(case, str(value)):
            return _stopped(case, decision, f"{brief(value)} is no answer for {path}")
    return None


def is_no_answer(case: Case, path: str, confirming: bool) -> bool:
    """Is the user's latest turn a refusal, a filler or a question of their own?"""
    if not case.said:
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


def _is_no_value(case: Case, text: str) -> bool:
    is_code = text.isupper() and len(text) == 2  # Norway is "NO".
    return not is_code and act_of(text, case.tool.name) not in (Act.INFORM, Act.DONT_MIND)


def _calls_off(case: Case, decision: Decision, question: Question, text: str) -> bool:
    """A plain no does too, where the call cannot go on without a value and "no" is not one."""
    if (argument := case.tool.arguments.get(question.argument)) is None:
        return act_of(text, case.tool.name) is Act.CANCEL
    act = act_in_reply(question, argument, text)
    is_needed = question.strategy is Strategy.ASK and (argument.required or bool(decision.violations))
    is_value = bool(Topic(argument).switch) or (argument.domain.values and argument.domain.canonical(text))
    return act is Act.CANCEL or (act is Act.NO and is_needed and not is_value)


def _read(engine: Engine, case: Case, posed: Decision, question: Question, value: Any) -> Decision:
    """The next decision, or the same one if this is no answer."""
    argument = case.tool.arguments.get(question.argument)
    with suppress(InvalidInput, LLMError):
        if isinstance(value, str) and argument and not _is_literal(question, argument, value):
            return engine.reply(posed, value)
        return engine.answer(posed, value)
    return posed


def _is_literal(question: Question, argument: Argument, text: str) -> bool:
    """Is the text a value just as it stands, rather than words to be read?"""
    if act_in_reply(question, argument, text) is not Act.INFORM:
        return False
    if argument.domain.values is not None or text in question.options:
        return text in (*question.options, *(argument.domain.values or ()))
    if argument.domain.type not in ("string", "opaque"):
        return as_number(text) is not None
    is_pointer = pointed_at(text, question.options) is not None
    return not is_pointer and (
        Topic(argument).is_content or name_in(text, argument.slot.tool) == text.strip()
    )


def _stopped(case: Case, decision: Decision, reason: str) -> Ruling:
    return Ruling(Action.BLOCK, case.attempt, case.arguments, refusal([reason]), decision, case)

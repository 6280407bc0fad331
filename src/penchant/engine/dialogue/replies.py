"""Reading the user's own words as the answer to a decision's question."""

from dataclasses import replace
from typing import Any

from penchant.engine.beliefs import states
from penchant.engine.beliefs.states import Strategy
from penchant.engine.deciding.decider import Decider
from penchant.engine.deciding.decision import Decision, Question
from penchant.engine.deciding.plan import Plan
from penchant.engine.deciding.questions import asked_line
from penchant.engine.dialogue.attribution import Attribution, asked_for, attribute, value_of
from penchant.engine.dialogue.complete import form_for
from penchant.engine.dialogue.listening import topics_of
from penchant.errors import InvalidInput, brief
from penchant.evidence import Role, Turn
from penchant.language import (
    Act,
    LexicalReader,
    ModelReader,
    Query,
    Topic,
    act_of,
    asks_for_usual,
    letters,
    own_words,
)
from penchant.llm_adapters import LLM
from penchant.tools import Argument

MAX_ANSWER = 8000


def reply(decider: Decider, llm: LLM | None, decision: Decision, text: str) -> Plan | None:
    """Answer the decision's question from the user's words. ``None`` if they hold no answer."""
    question = decision.question
    if question is None:
        raise InvalidInput("This decision has no question to answer.")
    if not isinstance(text, str) or not text.strip() or len(text) > MAX_ANSWER:
        raise InvalidInput(f"An answer is text of 1 to {MAX_ANSWER:,} characters, not {brief(text)}.")
    tool = decider.tools.tool(decision.tool)
    line, name = asked_line(tool, decision) or (None, question.argument)
    argument = tool.argument(name) if line is None else line.arguments[name]
    usual = as_usual(decider, decision, argument, text) if line is None else None
    if usual is not None:
        return usual
    match act_in_reply(question, argument, text):
        case Act.YES:
            return _polar(decider, decision, question, argument, True)
        case Act.NO:
            return _polar(decider, decision, question, argument, False)
        case Act.DONT_MIND:
            return decider.answer(decision, None)
        case Act.INFORM if line is not None:
            return _in_line(decider, decision, question, argument, text)
        case Act.INFORM:
            return _informed(decider, llm, decision, question, text)
    return None


def as_usual(decider: Decider, decision: Decision, argument: Argument, text: str) -> Plan | None:
    """The plan after a reply such as "the usual", or ``None`` if it is not one or nothing is usual."""
    belief = decision.beliefs.get(argument.path)
    is_label = argument.domain.is_closed and argument.domain.canonical(text) is not None
    if is_label or belief is None or not belief.support or not asks_for_usual(own_words(text)):
        return None
    usual = states.guess(belief, decider.policy)
    if usual is None:
        return None
    usual = list(usual) if belief.many else usual
    confirmation = Question(argument.path, Strategy.CONFIRM, (usual,), "")
    return decider.answer(replace(decision, question=confirmation), usual)


def _in_line(
    decider: Decider, decision: Decision, question: Question, argument: Argument, text: str
) -> Plan | None:
    """Take a reply that plainly names a value for a line."""
    tool = decider.tools[decision.tool]
    query = Query(
        turns=[Turn(Role.ASSISTANT, question.text), Turn(Role.USER, text)],
        topics=[Topic(argument, tool)],
        tool=tool,
        asked={argument.path: question.options},
    )
    value = asked_for(argument, LexicalReader().read(query).about(argument.slot))
    return None if value is None else decider.answer(decision, value)


def _informed(
    decider: Decider, llm: LLM | None, decision: Decision, question: Question, text: str
) -> Plan | None:
    """Take a reply that names or rejects a value. The model reads it only if it is not plain."""
    tool, request, path = decider.tools.tool(decision.tool), decision._request, question.argument
    query = Query(
        turns=[Turn(Role.ASSISTANT, question.text), Turn(Role.USER, text)],
        topics=topics_of(decider.model, tool, decision.beliefs),
        tool=tool,
        call={p: value for p, value in request.given.items() if p != path and isinstance(value, str)},
        asked={path: question.options},
        today=(request.at or decider.journal.now()).date(),
    )
    heard = LexicalReader().read(query)
    found = attribute(heard, tool, {})
    if path not in found.named and path in found.rejected:
        declined = {**request.declined, path: [*request.declined.get(path, ()), *found.rejected[path]]}
        return decider.plan(replace(request, declined=declined))
    if path not in found.named and llm is not None and own_words(text):
        form = replace(form_for(decider.plan(request), [path]), contested=[path])
        found = attribute(heard.overlaid(ModelReader(llm).read(replace(query, form=form))), tool, {})
    return _answer(decider, decision, tool.arguments[path], found) if path in found.named else None


def act_in_reply(question: Question, argument: Argument, text: str) -> Act:
    """What a reply does. A value such as "stop", or a message to send that mentions it, is an answer."""
    act, text = act_of(own_words(text), argument.slot.tool), text.strip(" .!")
    values = (*argument.domain.options, *question.options)
    is_value = any(isinstance(v, str) and letters(v) == letters(text) != "" for v in values)
    if is_value and act not in (Act.YES, Act.NO):
        return Act.INFORM
    if Topic(argument).is_content and act in (Act.CANCEL, Act.ASK):
        return act_of(own_words(text), argument.slot.tool, only=True)
    return act


def _polar(
    decider: Decider, decision: Decision, question: Question, argument: Argument, agrees: bool
) -> Plan | None:
    if argument.domain.switch:
        return decider.answer(decision, agrees)
    switch = Topic(argument).switch
    if question.strategy is Strategy.CONFIRM:
        return decider.answer(decision, question.options[0] if agrees else "no")
    return decider.answer(decision, switch[agrees]) if switch else None


def _answer(decider: Decider, decision: Decision, asked: Argument, found: Attribution) -> Plan:
    """Take the answer, and the labels that it gives besides, as "72 fahrenheit" does."""
    tool, request = decider.tools[decision.tool], decision._request
    value = value_of(asked, found.named[asked.path])
    besides: dict[str, Any] = {}
    for path, mentions in {} if Topic(asked).is_content else found.named.items():
        domain, label = tool.arguments[path].domain, mentions[-1].value
        is_label = domain.holds_strings and domain.is_closed and not domain.many
        if path != asked.path and is_label and letters(str(label)) not in letters(str(value)):
            besides[path] = label
    request = replace(request, given={**request.given, **besides})
    plan = decider.answer(replace(decision, _request=request), value)
    for path, label in besides.items():
        plan = decider.answer(replace(plan.decision, question=Question(path, Strategy.ASK, (), "")), label)
    return plan

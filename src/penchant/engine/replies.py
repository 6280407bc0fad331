"""Reading the user's own words as the answer to a decision's question."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from penchant.engine.attribution import Attribution, attribute, value_of
from penchant.engine.complete import form_for
from penchant.engine.decision import Decision, Question
from penchant.engine.listening import topics_of
from penchant.engine.states import Strategy
from penchant.errors import InvalidInput, brief
from penchant.evidence.transcripts import Role, Turn
from penchant.language import Act, LexicalReader, ModelReader, Query, Topic, act_of, letters, own_words
from penchant.tools import Argument

if TYPE_CHECKING:
    from penchant.engine.engine import Engine

MAX_ANSWER = 8000


def reply(engine: "Engine", decision: Decision, text: str) -> Decision:
    """Answer the decision's question from the user's words. If they hold no answer, the question stands."""
    if (question := decision.question) is None:
        raise InvalidInput("This decision has no question to answer.")
    if not isinstance(text, str) or not text.strip() or len(text) > MAX_ANSWER:
        raise InvalidInput(f"An answer is text of 1 to {MAX_ANSWER:,} characters, not {brief(text)}.")
    tool, request, path = engine.tools.tool(decision.tool), decision._request, question.argument
    argument = tool.argument(path)
    act = act_in_reply(question, argument, text)
    if act in (Act.YES, Act.NO):
        return _polar(engine, decision, question, argument, act is Act.YES)
    if act is not Act.INFORM:
        return engine.answer(decision, None) if act is Act.DONT_MIND else decision
    query = Query(
        turns=[Turn(Role.ASSISTANT, question.text), Turn(Role.USER, text)],
        topics=topics_of(engine, tool, decision.beliefs),
        tool=tool,
        call={p: value for p, value in request.given.items() if p != path and isinstance(value, str)},
        asked={path: question.options},
        today=(request.at or engine._now()).date(),
    )
    heard = LexicalReader().read(query)
    found = attribute(heard, tool, {})
    if path not in found.named and (refused := found.rejected.get(path)):
        declined = {**request.declined, path: [*request.declined.get(path, ()), *refused]}
        return engine._settle(replace(request, declined=declined))
    if path not in found.named and engine.llm is not None and own_words(text):
        asking = replace(query, form=replace(form_for(engine, decision, [path]), contested=[path]))
        found = attribute(heard.overlaid(ModelReader(engine.llm).read(asking)), tool, {})
    return _answer(engine, decision, argument, found) if path in found.named else decision


def act_in_reply(question: Question, argument: Argument, text: str) -> Act:
    """What a reply does. A value such as "stop", or a message to send that mentions it, is an answer."""
    act, text = act_of(own_words(text), argument.slot.tool), text.strip(" .!")
    values = (*(argument.domain.values or ()), *question.options)
    if act not in (Act.YES, Act.NO) and any(
        isinstance(v, str) and letters(v) == letters(text) != "" for v in values
    ):
        return Act.INFORM
    if Topic(argument).is_content and act in (Act.CANCEL, Act.ASK):
        return act_of(own_words(text), argument.slot.tool, only=True)
    return act


def _polar(
    engine: "Engine", decision: Decision, question: Question, argument: Argument, agrees: bool
) -> Decision:
    if argument.domain.switch:
        return engine.answer(decision, agrees)
    switch = Topic(argument).switch
    if question.strategy is Strategy.CONFIRM:
        return engine.answer(decision, question.options[0] if agrees else "no")
    return engine.answer(decision, switch[agrees]) if switch else decision


def _answer(engine: "Engine", decision: Decision, asked: Argument, found: Attribution) -> Decision:
    """Take the answer, and the labels that it gives besides, as "72 fahrenheit" does."""
    tool, request = engine.tools[decision.tool], decision._request
    value = value_of(asked, found.named[asked.path])
    besides: dict[str, Any] = {}
    for path, mentions in {} if Topic(asked).is_content else found.named.items():
        domain, label = tool.arguments[path].domain, mentions[-1].value
        is_label = domain.type == "string" and domain.values is not None and not domain.many
        if path != asked.path and is_label and letters(str(label)) not in letters(str(value)):
            besides[path] = label
    request = replace(request, given={**request.given, **besides})
    decision = engine.answer(replace(decision, _request=request), value)
    for path, label in besides.items():
        decision = engine.answer(replace(decision, question=Question(path, Strategy.ASK, (), "")), label)
    return decision

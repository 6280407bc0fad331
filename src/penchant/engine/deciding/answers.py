"""What the answer to a decision's question means, and what it teaches."""

from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from penchant import validate
from penchant.engine.beliefs.states import Strategy
from penchant.engine.deciding.decision import Decision, Question, Request
from penchant.engine.deciding.questions import asked_line
from penchant.errors import InvalidInput, brief
from penchant.evidence import ANSWER, Call, Source, digest
from penchant.language import Act, Topic, act_of, is_talk
from penchant.models import GIVEN, given_of
from penchant.tools import Argument, Line, Tool, line_values

_NO = object()  # An answer that turns down what was put to the user.


def answered(tool: Tool, decision: Decision, value: Any, now: datetime) -> tuple[list[Call], Request]:
    """The record of an answer, if it teaches anything, and the request to decide next."""
    question, request = decision.question, decision._request
    if question is None:
        raise InvalidInput("This decision has no question to answer.")
    path, argument = question.argument, tool.arguments.get(question.argument)
    # The answer and the feedback that follows it share a session, so the slot counts once.
    request = replace(request, session=request.session or decision.id)
    if asked := asked_line(tool, decision):
        line, name = asked
        value = None if value is None else _meaning(decision, question, line.arguments[name], value)
        return ([], request) if value is None else _in_line(tool, request, line, name, value, now)
    if argument is not None and value is not None:
        value = _meaning(decision, question, argument, value)
    if value is None:
        given = {known: kept for known, kept in request.given.items() if known != path}
        return [], replace(request, given=given, skipped=(*request.skipped, path))
    if value is _NO:
        refused = [part for o in question.options for part in (o if isinstance(o, list) else [o])]
        refused = [*request.declined.get(path, ()), *refused]
        value = _last_left(decision, tool.arguments[path], refused)
        if value is None:
            return [], replace(request, declined={**request.declined, path: refused})
    following = replace(request, given={**request.given, path: value}, answered=(*request.answered, path))
    return [_record(tool, decision, question, following, now)], following


def _in_line(
    tool: Tool, request: Request, shown: Line, name: str, value: Any, now: datetime
) -> tuple[list[Call], Request]:
    """The record of an answer about a line, and the request with the value in that line."""
    is_given, place = shown.array in request.given, shown.place(name)
    call = request.given if is_given else request.suggested
    line = shown._replace(fields=call[shown.array][shown.number]).having(name, value)  # Without habits.
    others = [list(fact) for fact in given_of(tool, request.given)]
    record = Call(
        id=ANSWER + digest(request.session, tool.name, place, line.fields),
        user=request.user,
        at=now.astimezone(UTC),
        utc_offset=validate.utc_offset(now),
        tool=tool.name,
        arguments=tool.nest({line.array: [line.fields]}),
        session=request.session,
        context={**request.context, GIVEN: others} if others else request.context,
        sources={line.array: Source.AGENT, line._replace(number=0).place(name): Source.USER},
    )
    request = replace(request, answered=(*request.answered, place))
    call = line.within(call)
    return [record], replace(request, given=call) if is_given else replace(request, suggested=call)


def is_permitted_in_line(tool: Tool, decision: Decision, following: Request) -> bool:
    """Was a question about a line answered with one of its options? Other lines may still lack a value."""
    question = decision.question
    values = line_values(tool, following.call)
    return question is not None and values.get(question.argument) in question.options


def _record(tool: Tool, decision: Decision, question: Question, request: Request, now: datetime) -> Call:
    path, value = question.argument, request.given[question.argument]
    accepted = question.strategy is not Strategy.ASK and value in question.options
    among = (
        question.options if accepted and question.strategy is Strategy.OFFER else decision.allowed.get(path)
    )
    others = [[other, request.given[other]] for other, _ in given_of(tool, request.given) if other != path]
    return Call(
        id=ANSWER + digest(decision.id, value),
        user=request.user,
        at=now.astimezone(UTC),
        utc_offset=validate.utc_offset(now),
        options={path: request.options[path]} if path in request.options else {},
        tool=tool.name,
        arguments=tool.nest({path: value}),
        session=request.session,
        source=Source.ACCEPTED if accepted else Source.USER,
        context={**request.context, GIVEN: others} if others else request.context,
        offered={path: question.options[0]} if question.strategy is Strategy.CONFIRM else {},
        allowed={path: list(among)} if among else {},
    )


def _meaning(decision: Decision, question: Question, argument: Argument, value: Any) -> Any:
    """The value that an answer gives, ``None`` if the user does not mind, or ``_NO``."""
    domain, is_text = argument.domain, isinstance(value, str)
    act = act_of(value) if is_text else Act.INFORM
    agrees = value if isinstance(value, bool) else {Act.YES: True, Act.NO: False}.get(act)
    if agrees is not None and domain.switch:  # It was asked plainly, whichever value was the likelier.
        return domain.switch[agrees]
    if is_text and domain.is_closed and domain.canonical(value) is not None:
        return _canonical(argument, value)
    if agrees and question.strategy is Strategy.CONFIRM:
        return question.options[0]
    if is_text:
        return _of_text(decision, question, argument, value, act)
    return _NO if value is False and question.strategy is not Strategy.ASK else _canonical(argument, value)


def _of_text(decision: Decision, question: Question, argument: Argument, text: str, act: Act) -> Any:
    """Text is a value of an open domain, unless it is a refusal, "I don't mind" or other talk."""
    is_open = question.strategy is Strategy.ASK
    belief = decision.beliefs.get(argument.path)
    if text in question.options:
        return _canonical(argument, text)
    if act is Act.NO and not is_open:
        return _NO
    if belief is not None and text in belief.probabilities:
        return _canonical(argument, text)
    if not text.strip():
        raise InvalidInput(
            f"An answer for {argument.path} cannot be empty. None says that the user does not mind."
        )
    if act is Act.DONT_MIND and not (is_open and Topic(argument).is_content):
        return None
    if not is_open and is_talk(text):
        raise InvalidInput(
            f"{brief(text)} is not a value for {argument.path}. Pass the user's own words to reply()."
        )
    return _canonical(argument, text)


def _last_left(decision: Decision, argument: Argument, refused: list[Any]) -> Any:
    """The one value that a "no" leaves, or ``None`` if there is still a choice."""
    if argument.domain.many or argument.domain.values is None:
        return None
    belief = decision.beliefs.get(argument.path)
    unwanted = (*refused, *(belief.avoided if belief else ()))
    left = [v for v in decision.allowed.get(argument.path, argument.domain.values) if v not in unwanted]
    return left[0] if len(left) == 1 else None


def _canonical(argument: Argument, value: Any) -> Any:
    """An answer in the schema's own spelling."""
    domain, elements = argument.domain, argument.domain.elements(value)
    if domain.element.is_text or not domain.is_countable:
        return domain.pack(elements)
    return domain.pack([domain.require(str(argument.slot), element) for element in elements])

"""What a user's reaction to a decision teaches: answers to its question, and the call that finally ran."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from typing import Any

from penchant.engine.decision import Basis, Decision, Question, Request
from penchant.engine.states import Strategy
from penchant.errors import InvalidInput, brief, unknown
from penchant.evidence import Call, Source, digest
from penchant.evidence.records import ANSWER
from penchant.language import Act, Topic, act_of, is_talk
from penchant.tools import Argument, Tool
from penchant.tools.values import MAX_LABEL, decoded, listed

_NO = object()  # An answer that turns down what was put to the user.


def answered(tool: Tool, decision: Decision, value: Any, now: datetime) -> tuple[list[Call], Request]:
    """The record of an answer, if it teaches anything, and the request to decide next."""
    question, request = decision.question, decision._request
    if question is None:
        raise InvalidInput("This decision has no question to answer.")
    path, argument = question.argument, tool.arguments.get(question.argument)
    # The answer and the feedback that follows it share a session, so the slot counts once.
    request = replace(request, session=request.session or decision.id)
    if argument is not None and value is not None:
        value = _meaning(decision, question, argument, value)
    if value is None:
        given = {known: kept for known, kept in request.given.items() if known != path}
        return [], replace(request, given=given, skipped=(*request.skipped, path))
    if value is _NO:
        refused = [part for o in question.options for part in (o if isinstance(o, list) else [o])]
        refused = [*request.declined.get(path, ()), *refused]
        if (value := _last_left(decision, tool.arguments[path], refused)) is None:
            return [], replace(request, declined={**request.declined, path: refused})
    accepted = question.strategy is not Strategy.ASK and value in question.options
    among = (
        question.options if accepted and question.strategy is Strategy.OFFER else decision.allowed.get(path)
    )
    call = Call(
        id=ANSWER + digest(decision.id, value),
        user=request.user,
        at=request.at or now,
        tool=tool.name,
        arguments=tool.nest({path: value}),
        session=request.session,
        source=Source.ACCEPTED if accepted else Source.USER,
        context=request.context,
        offered={path: question.options[0]} if question.strategy is Strategy.CONFIRM else {},
        allowed={path: list(among)} if among else {},
    )
    return [call], replace(request, given={**request.given, path: value}, answered=(*request.answered, path))


def _meaning(decision: Decision, question: Question, argument: Argument, value: Any) -> Any:
    """The value that an answer gives, ``None`` if the user does not mind, or ``_NO``."""
    domain, text = argument.domain, value if isinstance(value, str) else None
    act = Act.INFORM if text is None else act_of(text)
    agrees = value if isinstance(value, bool) else {Act.YES: True, Act.NO: False}.get(act)
    if agrees is not None and domain.switch:  # It was asked plainly, whichever value was the likelier.
        return domain.switch[agrees]
    if agrees is not None and domain.type == "boolean" and not domain.many:
        return _fitting(argument, agrees)
    if text is not None and domain.values is not None and domain.canonical(text) is not None:
        return _fitting(argument, text)
    if agrees and question.strategy is Strategy.CONFIRM:
        return question.options[0]
    if text is not None and text in question.options:
        return _fitting(argument, text)
    if agrees is False and question.strategy is not Strategy.ASK:
        return _NO
    belief = decision.beliefs.get(argument.path)
    if text is None or (belief is not None and text in belief.probabilities):
        return _fitting(argument, value)
    if not text.strip():
        raise InvalidInput(
            f"An answer for {argument.path} cannot be empty. None says that the user does not mind."
        )
    if act is Act.DONT_MIND and not (question.strategy is Strategy.ASK and Topic(argument).is_content):
        return None
    if question.strategy is not Strategy.ASK and is_talk(text):
        raise InvalidInput(
            f"{brief(text)} is not a value for {argument.path}. Pass the user's own words to reply()."
        )
    return _fitting(argument, text)


def _last_left(decision: Decision, argument: Argument, refused: list[Any]) -> Any:
    """The one value that a "no" leaves, or ``None`` if there is still a choice."""
    if argument.domain.many or argument.domain.values is None:
        return None
    belief = decision.beliefs.get(argument.path)
    unwanted = (*refused, *(belief.avoided if belief else ()))
    left = [v for v in decision.allowed.get(argument.path, argument.domain.values) if v not in unwanted]
    return left[0] if len(left) == 1 else None


def _fitting(argument: Argument, value: Any) -> Any:
    """An answer in the schema's own spelling."""
    if argument.domain.values is None and argument.domain.type in ("string", "opaque"):
        return listed(value) if argument.domain.many else value
    if not argument.domain.many:
        return _canonical(argument, value)
    return [_canonical(argument, element) for element in listed(value)]


def final_call(
    tool: Tool, decision: Decision, arguments: Mapping[str, Any], allowed: Mapping[str, Any], at: datetime
) -> Call:
    """The record of what ran, with the source of each value and what the rules ``allowed`` it to be."""
    request, final = decision._request, tool.flatten(arguments)
    proposed = tool.flatten(decision.arguments) | tool.flatten(decision.best_guess or {})
    sources = {path: _source(tool, decision, path, value, proposed) for path, value in final.items()}
    offered = {p: v for p, v in proposed.items() if p in final and decision.sources.get(p) is not Basis.USER}
    waived = dict.fromkeys(path for path in request.skipped if path not in final)
    return Call(
        id=f"feedback-{decision.id}",
        user=request.user,
        at=at,
        tool=tool.name,
        arguments=arguments,
        session=request.session,
        context=request.context,
        sources={path: source for path, source in sources.items() if source is not Source.USER},
        offered=offered | waived,
        allowed={
            path: list(values) for path, values in {**allowed, **decision.allowed}.items() if path in final
        },
    )


def _source(tool: Tool, decision: Decision, path: str, value: Any, proposed: Mapping[str, Any]) -> Source:
    def same(other: Any) -> bool:
        if other == value or path not in tool.arguments:
            return bool(other == value)
        tidy = tool.arguments[path].domain.read(value)
        return tidy is not None and tidy == tool.arguments[path].domain.read(other)

    basis = decision.sources.get(path)
    if path in proposed and same(proposed[path]):
        if basis is Basis.USER:  # An answer was recorded when it was given.
            return Source.AGENT if path in decision._request.answered else Source.USER
        # A best guess that ran unchanged may never have been shown to the user.
        return Source.ENGINE if basis in (Basis.PREFERENCE, None) else Source.AGENT
    return Source.USER if basis in (Basis.USER, None) else Source.CORRECTED


def stated_value(argument: Argument, value: Any) -> Any:
    """A stated value in the schema's own spelling. Unlike history, a statement must fit today's schema."""
    value = decoded(value) if argument.domain.many else value
    elements = value if argument.domain.many and isinstance(value, list) else [value]
    if argument.domain.type == "opaque":
        raise InvalidInput(
            f"{argument.slot} holds objects, which cannot be a preference. Name one of its fields."
        )
    if not elements:
        raise InvalidInput(f"A statement about {argument.slot} needs at least one value.")
    tidy = [_canonical(argument, element) for element in elements]
    return tidy if isinstance(value, list) else tidy[0]


def _canonical(argument: Argument, value: Any) -> Any:
    domain = argument.domain
    if (tidy := domain.canonical(value)) is not None:
        return tidy
    if domain.values is not None:
        raise unknown(f"value of {argument.slot}:", value, domain.values)
    kind = (
        f"label of at most {MAX_LABEL} characters"
        if domain.type == "string"
        else f"{domain.type} within its bounds"
    )
    raise InvalidInput(f"{argument.slot} needs one {kind}, not {brief(value)}.")

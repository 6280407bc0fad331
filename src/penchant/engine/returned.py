"""Decisions that come back from outside the process. Anything in one may have been changed on the way."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from penchant import validate
from penchant.engine.deciding.decider import Decider
from penchant.engine.deciding.decision import Basis, Decision, Question, Request
from penchant.engine.deciding.questions import asked_line
from penchant.errors import InvalidInput, brief


def decided_again(decider: Decider, data: Mapping[str, Any], reservation: str | None = None) -> Decision:
    """Decide a decision's request again, under today's rules. ``data`` has the types of ``to_dict``.

    What the user was shown stays as it came: the id, the question and the values that were proposed. They
    only say what an answer or a correction refers to, and every later decision is planned afresh.
    """
    tool = decider.tools.tool(data["request"]["tool"])
    decision = replace(
        decider.plan(_request(decider, data["request"], reservation)).decision,
        id=validate.name(data["id"], "decision's id"),
        question=data["question"] and Question.from_dict(validate.mapping(data["question"], "question")),
        arguments=validate.mapping(data["arguments"], "arguments"),
        best_guess=None if data["best_guess"] is None else validate.mapping(data["best_guess"], "best_guess"),
        sources={path: validate.member(Basis, basis, "source") for path, basis in data["sources"].items()},
        overruled=validate.mapping(data["overruled"], "overruled"),
    )
    question = decision.question
    if question is not None:
        if question.strategy.value not in ("ask", "offer", "confirm") or (
            question.strategy != "ask" and not question.options
        ):
            raise InvalidInput(f"{brief(question.to_dict())} is not a question that a decision could hold.")
        if asked_line(tool, decision) is None and question.argument not in tool.flatten(decision.arguments):
            tool.argument(question.argument)
    return decision


def _request(decider: Decider, data: Mapping[str, Any], reservation: str | None) -> Request:
    tool = decider.tools.tool(data["tool"])
    given, suggested, filled = (
        tool.nest(validate.mapping(data[name], name)) for name in ("given", "suggested", "filled")
    )
    checked = {name: data[name] for name in ("session", "at", "context", "options")}
    request = decider.request(data["user"], tool.name, given, suggested=suggested, **checked)
    declined = validate.mapping(data["declined"], "declined")
    return replace(
        request,
        filled=tool.flatten(filled),
        declined={path: values for path, values in declined.items() if path in tool.arguments},
        answered=tuple(data["answered"]),
        skipped=tuple(data["skipped"]),
        kept=tuple(data["kept"]),
        cleared=tuple(path for path in data["cleared"] if path in tool.arguments),
        reservation=reservation,
    )

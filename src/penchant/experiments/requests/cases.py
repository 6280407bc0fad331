"""Requests that people wrote, each with a habit that differs, and what the gate makes of one call."""

import os
import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, NamedTuple

from penchant.engine import Engine
from penchant.errors import InvalidInput
from penchant.integrations import Attempt, Gate
from penchant.tools import read_documents

HABIT = 8  # Past choices.
USER = "user"


@dataclass(frozen=True)
class LabelledRequest:
    """If ``stated``, the user asked for the value in ``arguments``. Otherwise they never spoke of it."""

    tool: str
    messages: Sequence[Mapping[str, str]]
    arguments: Mapping[str, Any]
    argument: str
    stated: bool
    habit: Any
    guess: Any = None
    language: str = ""

    @property
    def wanted(self) -> Any:
        return self.arguments[self.argument] if self.stated else self.habit


class GateResult(NamedTuple):
    """``right`` says that the call ran with the wanted value, and ``learned`` that the argument taught."""

    ran: bool
    right: bool
    learned: bool


def read_requests(path: str | os.PathLike[str], seed: int) -> list[LabelledRequest]:
    """The file's JSON lines, shuffled, so that a smaller sample is part of a larger one."""
    rows, names = read_documents(path), [field.name for field in fields(LabelledRequest)]
    try:
        listed = rows[0] if isinstance(rows[0], list) else rows
        requests = [LabelledRequest(**{name: row[name] for name in names if name in row}) for row in listed]
    except TypeError as error:
        raise InvalidInput(f"Cannot read requests from {path}: {error}") from error
    for request in requests:
        if request.stated and request.argument not in request.arguments:
            raise InvalidInput(f"A stated request in {path} has no value for {request.argument!r}.")
    random.Random(seed).shuffle(requests)
    return requests


def through_gate(
    engine: Engine, request: LabelledRequest, arguments: Mapping[str, Any], **options: Any
) -> GateResult:
    """Give a new user the habit, and put one call through the gate."""
    engine.forget(USER)
    for _ in range(HABIT):
        engine.observe(USER, request.tool, {request.argument: request.habit})
    gate = Gate(engine, user=USER, **options)
    ruling = gate.admit(Attempt(request.tool, arguments, request.messages))
    gate.learn(ruling)
    learned = any(_teaches(item, request.argument) for item in engine.export(USER)[HABIT:])
    return GateResult(ruling.runs, ruling.runs and is_right(engine, request, ruling.arguments), learned)


def is_right(engine: Engine, request: LabelledRequest, arguments: Mapping[str, Any]) -> bool:
    canonical = engine.tools.tool(request.tool).argument(request.argument).domain.canonical
    value = canonical(arguments.get(request.argument))
    return value is not None and value == canonical(request.wanted)


def _teaches(item: Mapping[str, Any], path: str) -> bool:
    if item["kind"] == "call":
        return path in item["arguments"] and item["sources"].get(path, item["source"]) not in (
            "agent",
            "engine",
        )
    return bool(item["kind"] == "statement" and item["argument"] == path)

"""OpenTelemetry GenAI spans, as OTLP JSON or as an SDK prints them, turned into the rows of a log.

A span of a model's call holds the conversation so far. A tool's span is used only where no such span shows
its call.
"""

import json
import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import pairwise
from typing import Any, NamedTuple

from penchant.errors import InvalidInput, brief
from penchant.evidence import Role, ToolCall, Turn, read_turns
from penchant.logs.dates import parse_time
from penchant.logs.tables import BadRow, Rows
from penchant.tools import decoded

_USER = ("user.id", "enduser.id", "user_id")
_SESSION = ("gen_ai.conversation.id", "session.id")
_MESSAGES = ("gen_ai.input.messages", "gen_ai.output.messages")
_NO_CONTENT = (
    "the spans hold no gen_ai.input.messages, gen_ai.output.messages or gen_ai.tool.call.arguments. Most "
    "instrumentations record them only if OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT is set."
)

log = logging.getLogger("penchant")


class _Span(NamedTuple):
    line: int
    trace: str
    at: datetime
    attributes: Mapping[str, Any]
    turns: list[Turn]
    call: ToolCall | None
    failed: str | None  # The id, or else the name, of the tool call that it shows to have failed.


def is_span(row: object) -> bool:
    if not isinstance(row, Mapping) or "tool" in row:
        return False
    is_one = "attributes" in row and not row.keys().isdisjoint(
        ("traceId", "trace_id", "context", "start_time")
    )
    return is_one or "scopeSpans" in row


def span_rows(rows: Rows, columns: Mapping[str, str], user: str | None) -> Rows:
    """Rows of conversations and of calls. ``columns`` may name the attributes of the user and the session."""
    traces: defaultdict[str, list[_Span]] = defaultdict(list)
    for line, row in rows:
        try:
            for span in _spans(row, line):
                traces[span.trace].append(span)
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            raise BadRow(f"this is not a span that can be read: {error}", line) from None
    sessions: defaultdict[tuple[Any, Any], list[_Span]] = defaultdict(list)
    for trace, spans in traces.items():
        for span in (span for span in spans if span.turns or span.call or span.failed):
            owner = _inherited([span, *spans], [columns["user"]] if "user" in columns else _USER) or user
            if owner is None:
                raise BadRow("its trace has no user.id. Pass --column user=ATTRIBUTE, or --user.", span.line)
            session = _inherited([span, *spans], [columns["session"]] if "session" in columns else _SESSION)
            sessions[str(owner), str(session or trace)].append(span)
    if not sessions:
        raise BadRow(_NO_CONTENT, 1)
    if any(not any(span.turns for span in spans) for spans in sessions.values()):
        log.warning(
            "Some sessions' spans hold no messages, so all of their calls' values count as the user's."
        )
    for (owner, session), spans in sorted(sessions.items()):
        for span, fields in _session_rows(sorted(spans, key=lambda span: span.at)):
            row = {"user": owner, "session": session, "at": span.at, **fields}
            yield span.line, {columns.get(field, field): value for field, value in row.items()}


def _session_rows(spans: list[_Span]) -> Iterator[tuple[_Span, dict[str, Any]]]:
    talks, failed = [span for span in spans if span.turns], {span.failed for span in spans if span.failed}
    for span, following in pairwise([*talks, None]):
        if span and not (following and following.turns[: len(span.turns)] == span.turns):
            yield span, {"messages": [_without_calls(turn, failed) for turn in span.turns]}
    shown = {call.name for span in talks for turn in span.turns for call in turn.calls}
    for span in spans:
        if span.call is None or span.call.name in shown:
            continue
        if not talks:
            yield span, {"tool": span.call.name, "arguments": span.call.arguments}
            continue
        before: Sequence[Turn] = next((talk.turns for talk in reversed(talks) if talk.at <= span.at), [])
        said = max((place + 1 for place, turn in enumerate(before) if turn.role is Role.USER), default=0)
        yield span, {"messages": [*before[:said], Turn(Role.ASSISTANT, calls=(span.call,))]}


def _without_calls(turn: Turn, failed: set[str]) -> Turn:
    return replace(turn, calls=tuple(call for call in turn.calls if failed.isdisjoint((call.id, call.name))))


def _inherited(spans: Iterable[_Span], names: Iterable[str]) -> Any:
    return next(
        (span.attributes[name] for span in spans for name in names if span.attributes.get(name)), None
    )


def _spans(row: Mapping[str, Any], line: int) -> Iterator[_Span]:
    shared = _attributes(row.get("resource") or {})
    scopes = row.get("scopeSpans", [{"spans": [row]}])
    for raw in (span for scope in scopes for span in scope.get("spans", ())):
        attributes = shared | _attributes(raw)
        for event in raw.get("events") or ():
            attributes |= _attributes(event)
        trace = raw.get("traceId") or raw.get("trace_id") or raw["context"]["trace_id"]
        start = raw.get("startTimeUnixNano") or raw.get("startTime") or raw["start_time"]
        turns = [
            turn for name in _MESSAGES if name in attributes for turn in read_turns(_json(attributes[name]))
        ]
        call, failed = _call(attributes), None
        if _has_failed(raw, attributes):
            call, failed = None, attributes.get("gen_ai.tool.call.id") or attributes.get("gen_ai.tool.name")
        yield _Span(line, str(trace), parse_time(start, lambda text: False), attributes, turns, call, failed)


def _json(value: Any) -> Any:
    """Parse JSON strictly, so that text cut by an attribute's length limit is not taken for a message."""
    return json.loads(value) if isinstance(value, str) else value


def _call(attributes: Mapping[str, Any]) -> ToolCall | None:
    if "gen_ai.tool.call.arguments" not in attributes:
        return None
    arguments = decoded(attributes["gen_ai.tool.call.arguments"])
    if not isinstance(arguments, Mapping):
        raise InvalidInput(f"the arguments {brief(arguments)} are not a JSON object.")
    return ToolCall(attributes["gen_ai.tool.name"], arguments, attributes.get("gen_ai.tool.call.id"))


def _has_failed(raw: Mapping[str, Any], attributes: Mapping[str, Any]) -> bool:
    status = raw.get("status") or {}
    code = status.get("code", status.get("status_code")) if isinstance(status, Mapping) else status
    return "error.type" in attributes or code in (2, "ERROR", "STATUS_CODE_ERROR")


def _attributes(holder: Mapping[str, Any]) -> dict[str, Any]:
    listed = holder.get("attributes") or {}
    if isinstance(listed, Mapping):
        return dict(listed)
    return {pair["key"]: _value(pair["value"]) for pair in listed}


def _value(typed: Mapping[str, Any]) -> Any:
    """One of OTLP's values, each of which is wrapped in the name of its type."""
    match typed:
        case {"arrayValue": array}:
            return list(map(_value, array.get("values", ())))
        case {"kvlistValue": pairs}:
            return _attributes({"attributes": pairs.get("values")})
        case {"intValue": digits}:
            return int(digits)
    return next(iter(typed.values()), None)

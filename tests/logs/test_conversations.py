"""Importing conversations, OpenTelemetry spans and another system's memories."""

import json

import pytest
from langgraph.store.memory import InMemoryStore
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

import penchant
from penchant import Engine, InvalidInput, LLMError, ScriptedLLM
from tests.llm_adapters.travel import TOOLS, called, gist, item, sent, user

ROME = {"to": "Rome", "seat": "aisle", "cabin": "first"}
SAID = "To Rome, aisle seat. I hate red-eyes."
CHAT = [user(SAID), called("book_flight", ROME)]
ASKED = {"role": "user", "parts": [{"type": "text", "content": SAID}]}
CALL = {
    "role": "assistant",
    "parts": [{"type": "tool_call", "id": "c1", "name": "book_flight", "arguments": ROME}],
}
RESULT = {"role": "tool", "parts": [{"type": "tool_call_response", "id": "c1", "response": "Booked"}]}
TOOL_SPAN = {"gen_ai.tool.name": "book_flight", "gen_ai.tool.call.arguments": json.dumps(ROME)}


def reader():
    return ScriptedLLM(lambda request: {"items": [item("I hate red-eyes", "book_flight.red_eye", "false")]})


def stored(engine, owner="ana"):
    """Each call's values that were the user's choice, and each statement's argument."""
    return [
        record["argument"]
        if record["kind"] == "statement"
        else sorted(p for p in record["arguments"] if record["sources"].get(p, record["source"]) == "user")
        for record in engine.export(owner)
    ]


def written(tmp_path, *documents):
    (path := tmp_path / "log.json").write_text("\n".join(map(json.dumps, documents)))
    return path


def test_conversations_count_once_and_a_model_adds_what_was_left_unread(tmp_path):
    log = written(
        tmp_path,
        {"user_id": "ana", "conversation_id": "c", "created_at": "2026-03-01", "messages": CHAT},
        {"user_id": "bo", "messages": CHAT},
    )
    engine = Engine(TOOLS)
    report = engine.import_log(log)
    assert (report.added, report.conversations, report.unread) == (2, 2, 2)
    assert stored(engine) == [["seat", "to"]] and engine.export("ana")[0]["at"].startswith("2026-03-01")
    engine.llm = reader()
    assert engine.import_log(log).added == 2
    assert stored(engine) == stored(engine, "bo") == [["seat", "to"], "red_eye"]
    assert engine.import_log(log).added == 0


def test_a_file_that_is_one_transcript_needs_its_user(tmp_path):
    for log in (CHAT, {"messages": CHAT}):
        engine = Engine(TOOLS)
        with pytest.raises(InvalidInput, match="--user"):
            engine.import_log(written(tmp_path, log))
        assert engine.import_log(written(tmp_path, log), user="ana").added == 1


def test_an_import_of_conversations_is_all_or_nothing():
    engine, good = Engine(TOOLS), {"user": "ana", "messages": CHAT}
    with pytest.raises(InvalidInput, match=r"Record 2.*no role"):
        engine.import_log([good, {"user": "ana", "messages": [{"from": "human", "value": "Hi"}]}])
    with pytest.raises(LLMError, match="no call of a known tool"):
        engine.import_log([{"user": "ana", "messages": [user(SAID)]}])
    with pytest.raises(InvalidInput, match="Import it into a store first"):
        penchant.fit(TOOLS, [good])
    assert engine.export("ana") == []


def traced(monkeypatch, *children):
    """What the SDK's console exporter prints for one trace."""
    monkeypatch.delenv("OTEL_SDK_DISABLED", raising=False)
    provider, exporter = TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    tracer = provider.get_tracer("agent")
    with tracer.start_as_current_span("invoke_agent", attributes={"user.id": "ana"}):
        for attributes in children:
            tracer.start_span("step", attributes=attributes).end()
    return [json.loads(span.to_json()) for span in exporter.get_finished_spans()]


def chat_span(given, *replies):
    return {"gen_ai.input.messages": json.dumps(given), "gen_ai.output.messages": json.dumps(replies)}


def as_otlp(spans):
    def pairs(attributes):
        return [{"key": key, "value": {"stringValue": value}} for key, value in attributes.items()]

    listed = [
        {
            "traceId": "ab12",
            "startTimeUnixNano": str(1772400000 * 10**9 + n * 10**6),
            "attributes": pairs(s["attributes"]),
        }
        for n, s in enumerate(spans)
    ]
    return [{"resourceSpans": [{"resource": {"attributes": []}, "scopeSpans": [{"spans": listed}]}]}]


@pytest.mark.parametrize("saved", [list, as_otlp])
@pytest.mark.parametrize(
    ("spans", "expected"),
    [
        (
            [chat_span([ASKED], CALL), TOOL_SPAN, chat_span([ASKED, CALL, RESULT])],
            [["seat", "to"], "red_eye"],
        ),
        ([chat_span([ASKED]), TOOL_SPAN], ["red_eye", ["seat", "to"]]),
        ([TOOL_SPAN, TOOL_SPAN | {"error.type": "Timeout"}], [["cabin", "seat", "to"]]),
    ],
)
def test_spans_give_each_call_once(saved, spans, expected, tmp_path, monkeypatch):
    log, engine = written(tmp_path, *saved(traced(monkeypatch, *spans))), Engine(TOOLS, llm=reader())
    assert engine.import_log(log).added == len(expected)
    assert stored(engine) == expected and len(engine.llm.requests) <= 1
    assert engine.import_log(log).added == 0


def test_spans_without_content_or_a_user_are_refused(tmp_path, monkeypatch):
    with pytest.raises(InvalidInput, match="CAPTURE_MESSAGE_CONTENT"):
        Engine(TOOLS).import_log(written(tmp_path, *traced(monkeypatch, {"gen_ai.request.model": "m"})))
    with pytest.raises(InvalidInput, match="not a span that can be read"):
        Engine(TOOLS).import_log(traced(monkeypatch, {"gen_ai.input.messages": json.dumps([ASKED])[:30]}))
    orphan = traced(monkeypatch, TOOL_SPAN | {"customer": "bo"})[:1]
    with pytest.raises(InvalidInput, match=r"no user\.id"):
        Engine(TOOLS).import_log(orphan)
    assert Engine(TOOLS).import_log(orphan, columns={"user": "customer"}).users == 1


MEMORY = "User prefers aisle seats"


def remembering():
    return ScriptedLLM(lambda _: {"items": [item(MEMORY, "book_flight.seat", "aisle", scope="request")]})


def test_memories_in_each_systems_form_become_statements():
    langgraph = InMemoryStore()
    langgraph.put(("memories", "ana"), "1", {"kind": "Memory", "content": {"content": MEMORY}})
    mem0 = {
        "results": [{"id": "1", "memory": MEMORY, "user_id": "ana", "created_at": "2026-03-01T09:00:00Z"}]
    }
    for given in (
        {"memories": ["Has a dog", MEMORY]},
        {"messages": mem0},
        {"messages": langgraph.search(("memories",))},
    ):
        engine = Engine(TOOLS, llm=remembering())
        [said] = engine.ingest("ana", **given)
        assert gist([said]) == [("seat", "aisle", "prefer")] and said.reliability > 0.7
        assert "a note that was kept" in engine.llm.requests[0].messages[0]["content"]
        assert (said.at.month == 3) == (given.get("messages") is mem0)
        assert engine.ingest("ana", memories=[MEMORY, "Lives in Bern"]) == []
        assert sent(engine.llm.requests[-1])["dialogue"] == [{"user": "Lives in Bern"}]


def test_a_file_of_memories_is_imported_and_needs_a_model(tmp_path):
    log = written(tmp_path, {"results": [{"id": "1", "memory": MEMORY, "user_id": "ana"}]})
    with pytest.raises(LLMError, match="Reading memories"):
        Engine(TOOLS).import_log(log)
    assert Engine(TOOLS, llm=remembering()).import_log(log).added == 1
    with pytest.raises(InvalidInput, match="A memory must be text"):
        Engine(TOOLS, llm=remembering()).ingest("ana", memories=[{"fact": MEMORY}])


def test_calls_of_unknown_tools_are_named():
    misspelt = {"user": "ana", "messages": [user(SAID), called("book_fligt", ROME)]}
    with pytest.raises(LLMError, match="book_fligt"):
        Engine(TOOLS).import_log([misspelt])
    report = Engine(TOOLS).import_log([misspelt, {"user": "bo", "messages": CHAT}])
    assert (report.added, report.unknown_tools) == (1, {"book_fligt": 1})


@pytest.mark.parametrize(
    "result",
    [
        {"role": "user", "content": [{"type": "tool_result", "content": "Sold out", "is_error": True}]},
        {"role": "user", "content": [{"toolResult": {"status": "error", "content": []}}]},
        {"role": "user", "parts": [{"functionResponse": {"name": "f", "response": {"error": "Sold out"}}}]},
        {"type": "tool", "content": "Sold out", "status": "error"},
    ],
)
def test_a_call_that_failed_teaches_nothing(result):
    engine = Engine(TOOLS)
    engine.import_log([{"user": "ana", "messages": [*CHAT, result]}])
    assert stored(engine) == [[]]


def test_a_call_whose_span_failed_teaches_nothing():
    chat = {"user.id": "ana", "gen_ai.input.messages": [ASKED], "gen_ai.output.messages": [CALL]}
    failure = TOOL_SPAN | {"gen_ai.tool.call.id": "c1", "error.type": "Timeout"}
    engine = Engine(TOOLS, llm=reader())
    engine.import_log(
        [{"trace_id": "t", "start_time": "2026-03-01", "attributes": a} for a in (chat, failure)]
    )
    assert stored(engine) == ["red_eye"]

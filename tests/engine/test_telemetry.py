"""Spans and counters, as OpenTelemetry's real SDK receives them."""

import pytest
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import InMemoryMetricReader
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from penchant import InvalidInput
from penchant.engine import telemetry
from tests.engine.gate.cafe import COFFEE, run, used_to


@pytest.fixture
def exported(monkeypatch):
    """The global providers can be set only once in a process, so these stand in their place."""
    spans, metrics, traces = InMemorySpanExporter(), InMemoryMetricReader(), TracerProvider()
    traces.add_span_processor(SimpleSpanProcessor(spans))
    monkeypatch.setattr("opentelemetry.trace.get_tracer", traces.get_tracer)
    monkeypatch.setattr("opentelemetry.metrics.get_meter", MeterProvider([metrics]).get_meter)
    caches = telemetry._tracer, telemetry._counter
    for cache in caches:
        cache.cache_clear()
    yield spans, metrics
    for cache in caches:
        cache.cache_clear()


def test_spans_and_counters_name_tools_and_outcomes_but_no_user_or_value(exported):
    spans, metrics = exported
    engine = used_to(COFFEE, milk="oat")
    run(engine, COFFEE, {"drink": "latte"}, "A latte")
    with pytest.raises(InvalidInput, match="latte"):
        engine.decide("ana", "latte")
    named = {span.name: span for span in spans.get_finished_spans()}
    ruled = named["penchant.gate.review"].attributes
    assert (ruled["penchant.action"], ruled["penchant.filled"]) == ("run", ("milk",))
    assert named["penchant.engine.decide"].attributes == {"error.type": "InvalidInput"}
    data = metrics.get_metrics_data()
    counted = data.resource_metrics[0].scope_metrics[0].metrics
    assert {m.name: m.data.data_points[0].value for m in counted} == {
        "penchant.rulings": 1,
        "penchant.fills": 1,
    }
    text = "".join(span.to_json() for span in spans.get_finished_spans()) + data.to_json()
    assert not [word for word in ('"ana"', "latte", "oat") if word in text]


def test_values_are_traced_on_request(exported, monkeypatch):
    monkeypatch.setenv("PENCHANT_TRACE_VALUES", "1")
    used_to(COFFEE, milk="oat").decide("ana", COFFEE, {"drink": "latte"})
    attributes = exported[0].get_finished_spans()[-1].attributes
    assert attributes["user.id"] == "ana" and "oat" in attributes["gen_ai.tool.call.arguments"]

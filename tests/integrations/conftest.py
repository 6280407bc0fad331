import pytest

from tests.engine.gate.airline import Airline


@pytest.fixture(autouse=True)
def no_telemetry(monkeypatch):
    for name in ("LANGSMITH_TRACING", "LANGSMITH_TRACING_V2", "LANGCHAIN_TRACING_V2"):
        monkeypatch.setenv(name, "false")
    for name in ("OPENAI_AGENTS_DISABLE_TRACING", "OTEL_SDK_DISABLED"):
        monkeypatch.setenv(name, "true")


@pytest.fixture
def airline():
    return Airline()

"""OpenTelemetry spans and counters. They name tools, arguments and outcomes, and no user or value.

A host that has set OpenTelemetry up has imported it. Until then nothing is imported, and nothing is done.
"""

import json
import os
import sys
from collections.abc import Callable, Mapping
from functools import cache, wraps
from typing import Any, ParamSpec, TypeVar

from penchant.evidence import Call, Source

P = ParamSpec("P")
R = TypeVar("R")

TOOL, ARGUMENT = "gen_ai.tool.name", "penchant.argument"


def traced(method: Callable[P, R]) -> Callable[P, R]:
    """Give each call a span, such as ``penchant.engine.decide``."""
    name = f"penchant.{method.__qualname__.lower()}"

    @wraps(method)
    def spanned(*args: P.args, **kwargs: P.kwargs) -> R:
        if not _is_loaded():
            return method(*args, **kwargs)
        from opentelemetry.trace import StatusCode

        # An error's message may quote a value, so only its type is kept.
        with _tracer().start_as_current_span(
            name, record_exception=False, set_status_on_exception=False
        ) as span:
            try:
                return method(*args, **kwargs)
            except Exception as error:
                span.set_attribute("error.type", type(error).__name__)
                span.set_status(StatusCode.ERROR)
                raise

    return spanned


def describe(attributes: Mapping[str, Any], *, user: str | None, arguments: Mapping[str, Any]) -> None:
    """Add to the present span. The user and the arguments go in only with ``PENCHANT_TRACE_VALUES=1``."""
    if not _is_loaded():
        return
    from opentelemetry.trace import get_current_span

    span = get_current_span()
    span.set_attributes({name: value for name, value in attributes.items() if value is not None})
    if os.environ.get("PENCHANT_TRACE_VALUES") == "1":
        span.set_attributes(
            {"user.id": user or "", "gen_ai.tool.call.arguments": json.dumps(arguments, default=str)}
        )


def count(name: str, attributes: Mapping[str, str]) -> None:
    if _is_loaded():
        _counter(name).add(1, attributes)


def count_outcomes(call: Call) -> None:
    """Count the fills and the corrections in a call that has run."""
    for path, source in call.sources.items():
        if source in (Source.ENGINE, Source.CORRECTED):
            count("fills" if source is Source.ENGINE else "corrections", {TOOL: call.tool, ARGUMENT: path})


def _is_loaded() -> bool:
    return "opentelemetry.trace" in sys.modules or "opentelemetry.metrics" in sys.modules


@cache
def _tracer() -> Any:
    from opentelemetry.trace import get_tracer

    return get_tracer("penchant")


@cache
def _counter(name: str) -> Any:
    from opentelemetry.metrics import get_meter

    return get_meter("penchant").create_counter(f"penchant.{name}")

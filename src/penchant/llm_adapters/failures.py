"""Reading a provider's error: whether to wait, what to do without, and what must not be repeated of it."""

import os
import re
from collections.abc import Container, Mapping
from typing import Any

SECRET_NAME = re.compile(r"key|secret|token|password|authorization", re.IGNORECASE)

_TRANSIENT = (409, 429, 500, 502, 503, 504, 529)
_KEY_SHAPED = re.compile(r"\b(?:sk-|AIza|Bearer )[\w*.-]{6,}|(?<=://)[^/@\s]+(?=@)|(?<=key=)[^&\s'\"]+")
_RETRY_DELAY = re.compile(r"retryDelay\W+(\d+(?:\.\d+)?)s")  # Gemini's, in the body.
_PERMANENT = re.compile(r"api_key|insufficient_quota|credentials", re.IGNORECASE)
# What a request can do without, and the words by which a provider's 400 names it.
_OPTIONAL = {
    "max_tokens": ("max_completion_tokens",),
    "logprobs": ("logprob",),
    "temperature": ("temperature",),
    "reasoning_effort": ("reasoning", "thinking", "effort"),
    "response_format": ("response_format", "schema", "grammar", "output_config", "outputconfig"),
}


def refused_option(error: Exception, request: Container[str], callers: Container[str]) -> str | None:
    """The option that an error names, if the request can do without it and the caller did not set it."""
    if getattr(error, "status_code", None) not in (400, 403, 422):
        return None
    ours = (option for option in _OPTIONAL if option in request and option not in callers)
    return next((option for option in ours if any(w in str(error).lower() for w in _OPTIONAL[option])), None)


def seconds_to_wait(error: Exception, failures: int) -> float | None:
    """How long the server asks for, or else a backoff. ``None`` if waiting cannot help."""
    if getattr(error, "status_code", None) not in _TRANSIENT or _PERMANENT.search(str(error)):
        return None
    response = getattr(error, "response", None)
    headers = getattr(error, "litellm_response_headers", None) or getattr(response, "headers", None) or {}
    in_header = re.fullmatch(r"(\d+(?:\.\d+)?)", str(headers.get("retry-after", "")))
    asked = in_header or _RETRY_DELAY.search(str(error))
    return max(0.25 * 2.0**failures, float(asked[1]) if asked else 0)


def redacted(text: str, settings: Mapping[str, Any]) -> str:
    """The text without any secret of the settings or the environment, or anything shaped like a key."""
    headers = settings.get("extra_headers") or {}
    for name, value in (*settings.items(), *headers.items(), *os.environ.items()):
        if isinstance(value, str) and len(value) > 5 and SECRET_NAME.search(name):
            text = text.replace(value, "[redacted]")
    return _KEY_SHAPED.sub("[redacted]", text)

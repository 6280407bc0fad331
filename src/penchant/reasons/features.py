"""Asking a language model for the features of requests, and for the factors that they fall under.

The model never sees what the user chose, so the choices are a fair test of its factors.
"""

from collections.abc import Sequence

from penchant.llm_adapters import LLM, ask_json, record

BATCH = 20  # Requests in one question.
MAX_FACTORS = 8
MAX_FEATURES = 16  # In one factor.
MAX_LENGTH = 40

_EXTRACT = """\
From the requests, copy the words and short phrases that could sway which options the user wants: \
the purpose, the company, the occasion, the urgency. Leave out what merely names the task."""
_EXTRACTED = (
    {"requests": ["Get a table for my boss and me", "Find lunch, I am in a hurry"]},
    {"features": ["boss", "hurry"]},
)
_GROUP = """\
Group features of requests into factors, each of features that tell of the same kind of occasion. \
Name each factor in a word or two. You may add other words that would tell of it."""
_GROUPED = (
    {"features": ["rain", "asleep", "storm", "midnight"]},
    {
        "factors": [
            {"name": "bad weather", "features": ["rain", "storm", "snow"]},
            {"name": "night", "features": ["asleep", "midnight"]},
        ]
    },
)
_PHRASE = {"type": "string", "maxLength": MAX_LENGTH}


def extract(llm: LLM, requests: Sequence[str]) -> list[str]:
    """Phrases that the model says it found in the requests."""
    found: list[str] = []
    for start in range(0, len(requests), BATCH):
        batch = requests[start : start + BATCH]
        schema = record(features={"type": "array", "items": _PHRASE, "maxItems": 3 * len(batch)})
        answer = ask_json(llm, _EXTRACT, {"requests": batch}, schema, examples=[_EXTRACTED], max_tokens=4096)
        found += answer["features"]
    return _tidy(found)


def group(llm: LLM, features: Sequence[str]) -> dict[str, list[str]]:
    """Features by the name of their factor, with any that the model thinks akin to them."""
    factor = record(name=_PHRASE, features={"type": "array", "items": _PHRASE, "maxItems": MAX_FEATURES})
    schema = record(factors={"type": "array", "items": factor, "maxItems": min(MAX_FACTORS, len(features))})
    answer = ask_json(llm, _GROUP, {"features": features}, schema, examples=[_GROUPED], max_tokens=4096)
    return {name: _tidy(found["features"]) for found in answer["factors"] for name in _tidy([found["name"]])}


def _tidy(phrases: Sequence[str]) -> list[str]:
    return list(filter(None, dict.fromkeys(" ".join(phrase.casefold().split()) for phrase in phrases)))

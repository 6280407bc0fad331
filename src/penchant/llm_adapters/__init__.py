"""Talking to language models: the protocol, litellm, a scripted model for tests, and replies as JSON.

What to ask is the caller's business. Here, a request is only framed and its reply checked.
"""

from penchant.llm_adapters.calibration import Calibration, calibration_for
from penchant.llm_adapters.choice import choose, choose_each
from penchant.llm_adapters.embeddings import Embed, embedder
from penchant.llm_adapters.lite import LiteLLM, open_llm
from penchant.llm_adapters.loading import count_tokens
from penchant.llm_adapters.protocol import LLM, Reply, Schema, Token, Usage
from penchant.llm_adapters.scripted import ScriptedLLM, ScriptedRequest
from penchant.llm_adapters.structured import as_data, ask_json, mended, parse_json, prompt, record, validated

__all__ = [
    "LLM",
    "Calibration",
    "Embed",
    "LiteLLM",
    "Reply",
    "Schema",
    "ScriptedLLM",
    "ScriptedRequest",
    "Token",
    "Usage",
    "as_data",
    "ask_json",
    "calibration_for",
    "choose",
    "choose_each",
    "count_tokens",
    "embedder",
    "mended",
    "open_llm",
    "parse_json",
    "prompt",
    "record",
    "validated",
]

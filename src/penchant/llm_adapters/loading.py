"""Importing litellm so that it fetches nothing and leaves the environment as it was."""

import os
import threading
from functools import cache
from typing import Any

# Without these it downloads a price list and Anthropic's beta headers, and loads `.env`.
_QUIET = {
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
    "LITELLM_MODE": "PRODUCTION",
}
_OVERWRITTEN = "TIKTOKEN_CACHE_DIR"  # When it loads its tokenizer.
_IMPORTING = threading.Lock()


@cache
def load_litellm() -> Any:
    with _IMPORTING:
        before = {name: os.environ.get(name) for name in (*_QUIET, _OVERWRITTEN)}
        os.environ.update({name: value for name, value in _QUIET.items() if before[name] is None})
        try:
            import litellm
            from litellm.anthropic_beta_headers_manager import get_provider_name

            get_provider_name("anthropic")  # The headers are read on first use, and then kept.
            litellm.encode(text="")  # So is the tokenizer.
            litellm.suppress_debug_info = True  # Otherwise every error prints a banner on stdout.
        finally:
            for name, value in before.items():
                if value is None:
                    os.environ.pop(name, None)
                else:
                    os.environ[name] = value
        return litellm


def count_tokens(text: str) -> int:
    """The length of a text in tokens, by litellm's default tokenizer."""
    return len(load_litellm().encode(text=text))

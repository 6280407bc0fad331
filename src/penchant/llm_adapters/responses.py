"""Reading litellm's response: what it cost, its log-probabilities, and whether thinking used it up."""

from typing import Any

from penchant.llm_adapters.protocol import Token, Usage


def usage_of(response: Any) -> Usage:
    counts = getattr(response, "usage", None)
    return Usage(
        1,
        getattr(counts, "prompt_tokens", 0) or 0,
        getattr(counts, "completion_tokens", 0) or 0,
        getattr(response, "_hidden_params", {}).get("response_cost") or 0.0,
    )


def ran_out_thinking(response: Any) -> bool:
    """Was the reply cut off because the model thought first? One that only rambles gains nothing by room."""
    if not response.choices or response.choices[0].finish_reason != "length":
        return False
    message = response.choices[0].message
    details = getattr(getattr(response, "usage", None), "completion_tokens_details", None)
    has_thought = getattr(details, "reasoning_tokens", 0) or getattr(message, "reasoning_content", None)
    return bool(has_thought or not message.content or "<think>" in message.content)


def tokens_of(logprobs: Any) -> tuple[Token, ...] | None:
    try:
        content = (logprobs if isinstance(logprobs, dict) else logprobs.model_dump())["content"]
        return tuple(map(_token, content)) or None
    except (AttributeError, KeyError, TypeError, ValueError):
        return None


def _token(token: Any) -> Token:
    alternatives = {str(top["token"]): float(top["logprob"]) for top in token.get("top_logprobs") or ()}
    return Token(str(token["token"]), float(token["logprob"]), alternatives)

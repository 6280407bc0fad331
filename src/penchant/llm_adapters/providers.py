"""What a request must look like for one model, by litellm's data and by what its server has refused."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from penchant.llm_adapters.loading import count_tokens, load_litellm
from penchant.llm_adapters.protocol import Message, Schema
from penchant.llm_adapters.schemas import is_strict, portable
from penchant.llm_adapters.structured import as_data

THINKING_ROOM = 25_000  # Tokens. Thinking counts towards a reply's cap, and OpenAI advises this many.
_ALTERNATIVES = 10
_OLLAMA = ("ollama", "ollama_chat")
_OLLAMA_CONTEXT = 16_384  # Its default of 4,096 is too short, and each new size loads the model again.
_OPENAI = ("openai", "custom_openai", "openai_like", "text-completion-openai")


@dataclass(frozen=True)
class Provider:
    """``refused`` names the options to do without, and ``longest_reply`` is in tokens."""

    name: str
    thinks: bool = False
    longest_reply: int | None = None
    needs_placeholder_key: bool = False
    refused: frozenset[str] = frozenset()

    def request(
        self, messages: Sequence[Message], schema: Schema | None, max_tokens: int | None, logprobs: bool
    ) -> dict[str, Any]:
        """The arguments of ``litellm.completion``, apart from the model's name and its credentials."""
        sent = [dict(message) for message in messages]
        request: dict[str, Any] = {"messages": sent, **self._sampling(logprobs)}
        if max_tokens is not None:
            cap = "max_completion_tokens" if "max_tokens" in self.refused else "max_tokens"
            request[cap] = min(max_tokens + self.thinks * THINKING_ROOM, self.longest_reply or 10**9)
        if schema is not None and "response_format" in self.refused:
            sent[0]["content"] += f"\nThe reply must follow this JSON Schema: {as_data(schema)}"
        elif schema is not None:
            common = portable(schema)
            shape = {"name": "reply", "schema": common, "strict": is_strict(common)}
            request["response_format"] = {"type": "json_schema", "json_schema": shape}
        if self.name in _OLLAMA:
            # A token of English is four bytes, and other text needs more room.
            needed = len(_text(sent).encode(errors="replace")) // 2 + (max_tokens or 0)
            request["num_ctx"] = max(_OLLAMA_CONTEXT, 1 << needed.bit_length())
        return request

    def _sampling(self, logprobs: bool) -> dict[str, Any]:
        """Models that think refuse a temperature, and Gemini can loop at 0."""
        options: dict[str, Any] = {}
        if self.thinks and self.name not in _OLLAMA and "reasoning_effort" not in self.refused:
            options["reasoning_effort"] = "low"
            if self.name in ("azure", *_OPENAI):  # litellm would drop it for a name that it does not know.
                options["allowed_openai_params"] = ["reasoning_effort"]
        if not (self.thinks or self.name == "gemini" or "temperature" in self.refused):
            options["temperature"] = 0
        if logprobs and "logprobs" not in self.refused:
            options |= {"logprobs": True, "top_logprobs": _ALTERNATIVES}
        return options

    def has_cut_prompt(self, messages: Sequence[Message], read: int) -> bool:
        """Did a local server drop part of the prompt? Ollama then reports its whole context, or half."""
        is_local = self.name in _OLLAMA or self.needs_placeholder_key
        is_round = any(abs(read - 2**power) <= 2 for power in range(11, 18))
        return is_local and is_round and count_tokens(_text(messages)) > 1.05 * read


def provider_of(model: str, api_base: str | None) -> Provider:
    """What litellm's own tables say of a model. One that they lack is learned about from its replies."""
    litellm = load_litellm()
    name, provider, own_key, _ = litellm.get_llm_provider(model, api_base=api_base)
    known = litellm.model_cost  # get_model_info would ask some providers' servers.
    facts = known.get(f"{provider}/{name}") or known.get(name.removeprefix("converse/")) or {}
    # Earlier models of Claude think only if asked to, and low effort would ask.
    thinks = facts.get("supports_adaptive_thinking" if "claude" in name else "supports_reasoning")
    # For these, litellm falls back on OPENAI_API_KEY, and would send it to whatever api_base names.
    is_compatible = provider in (*_OPENAI, *litellm.openai_compatible_providers) and "azure" not in provider
    is_hosted = provider not in _OLLAMA
    return Provider(
        "gemini" if name.startswith("gemini") else provider,
        thinks=bool(thinks) and is_hosted,
        longest_reply=facts.get("max_output_tokens") if is_hosted else None,
        needs_placeholder_key=bool(api_base) and is_compatible and not own_key,
    )


def _text(messages: Sequence[Message]) -> str:
    return "".join(str(message.get("content") or "") for message in messages)

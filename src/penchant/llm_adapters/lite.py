"""Any hosted or local model, through litellm."""

import os
import re
import sys
import threading
import time
from collections.abc import Sequence
from typing import Any

from penchant.errors import InvalidInput, LLMError, brief
from penchant.evidence import digest
from penchant.llm_adapters.cache import ReplyCache
from penchant.llm_adapters.calibration import Calibration
from penchant.llm_adapters.protocol import LLM, Message, Reply, Schema, Token, Usage
from penchant.llm_adapters.structured import as_data

_ALTERNATIVES = 10
_LONGEST_WAIT = 20.0
_TRANSIENT = (409, 429, 500, 502, 503, 504, 529)
_KEY_SHAPED = re.compile(r"\b(?:sk-|AIza|Bearer )[\w*.-]{6,}|(?<=://)[^/@\s]+(?=@)|(?<=key=)[^&\s'\"]+")
_SECRET_NAME = re.compile(r"key|secret|token|password|authorization", re.IGNORECASE)
# What a request can do without, and the words by which a provider's 400 names it.
_OPTIONAL = {
    "logprobs": ("logprob",),
    "temperature": ("temperature",),
    "response_format": ("response_format", "json_schema", "schema", "grammar"),
}
_IMPORTING = threading.Lock()


class LiteLLM:
    """A model by its litellm name, such as ``"anthropic/claude-sonnet-4-5"`` or ``"openai/my-local-model"``.

    A request may take ``timeout`` seconds; a busy or unreachable server is tried ``retries`` more times.
    ``cache`` is a folder for replies, ``options`` go to ``litellm.completion``, and ``usage`` adds up
    what was spent.
    """

    def __init__(
        self,
        name: str,
        *,
        api_base: str | None = None,
        api_key: str | None = None,
        timeout: float = 180.0,
        retries: int = 2,
        cache: str | os.PathLike[str] | None = None,
        calibration: Calibration | str | os.PathLike[str] | None = None,
        **options: Any,
    ) -> None:
        if not isinstance(name, str) or not name.strip():
            raise InvalidInput(f"A model's name must be a non-empty string, not {brief(name)}.")
        if not (
            isinstance(timeout, int | float) and timeout > 0 and isinstance(retries, int) and retries >= 0
        ):
            raise InvalidInput("timeout must be a positive number of seconds, and retries a count.")
        self.name, self.timeout, self.retries = name.strip(), timeout, retries
        self.usage = Usage()
        self.calibration = (
            Calibration.load(calibration) if isinstance(calibration, str | os.PathLike) else calibration
        )
        self._options = options
        # Without a key of its own, litellm would send OPENAI_API_KEY to whatever server api_base names.
        self._access = {"api_base": api_base, "api_key": api_key or ("none" if api_base else None)}
        self._cache = None if cache is None else ReplyCache(cache)
        self._refused: set[str] = set()
        self._lock = threading.Lock()

    def __repr__(self) -> str:
        return f"LiteLLM({self.name!r})"

    def ask(
        self,
        messages: Sequence[Message],
        *,
        schema: Schema | None = None,
        max_tokens: int | None = None,
        logprobs: bool = False,
    ) -> Reply:
        key, cached = self._lookup(messages, schema, max_tokens, logprobs)
        failures, refused = 0, set(self._refused)
        while cached is None:
            request = self._request(messages, schema, max_tokens, logprobs, refused)
            try:
                response = _litellm().completion(**request)
            except Exception as error:  # litellm's errors have no common base, and some are not its own.
                wait, problem = self._diagnose(error, request, failures, refused)
            else:
                return self._accept(key, response)
            if wait is None:
                raise problem  # Outside the handler: the provider's error may quote the key.
            failures += wait > 0
            time.sleep(wait)
        return cached

    async def aask(self, messages: Sequence[Message], **options: Any) -> Reply:
        # litellm's own async path leaves a logging task behind on the caller's loop.
        import asyncio

        return await asyncio.to_thread(self.ask, messages, **options)

    def _lookup(self, *request: object) -> tuple[str, Reply | None]:
        if self._cache is None:
            return "", None
        settings = {name: value for name, value in self._options.items() if not _SECRET_NAME.search(name)}
        key = digest(self.name, settings, repr(request))
        return key, self._cache.get(key)

    def _request(
        self,
        messages: Sequence[Message],
        schema: Schema | None,
        max_tokens: int | None,
        logprobs: bool,
        refused: set[str],
    ) -> dict[str, Any]:
        sent = [dict(message) for message in messages]
        request: dict[str, Any] = {"model": self.name, "messages": sent, "max_tokens": max_tokens}
        if "temperature" not in refused:
            request["temperature"] = 0
        if logprobs and "logprobs" not in refused:
            request |= {"logprobs": True, "top_logprobs": _ALTERNATIVES}
        if schema is not None and "response_format" in refused:
            sent[0]["content"] += f"\nThe reply must follow this JSON Schema: {as_data(schema)}"
        elif schema is not None:
            shape = {"name": "reply", "schema": dict(schema), "strict": _strict(schema)}
            request["response_format"] = {"type": "json_schema", "json_schema": shape}
        fixed = {"timeout": self.timeout, "max_retries": 0, "drop_params": True}
        return request | fixed | self._access | self._options

    def _diagnose(
        self, error: Exception, request: dict[str, Any], failures: int, refused: set[str]
    ) -> tuple[float | None, LLMError]:
        """How long to wait before another try, or ``None`` if there is no point in one; and what to say."""
        status, text = getattr(error, "status_code", None), self._redact(str(error))
        problem = LLMError(f"{self.name} failed: {text[:500]}")
        if status == 408:
            return None, LLMError(f"{self.name} did not reply within {self.timeout:g} seconds (timeout).")
        option = self._refused_option(request, text) if status in (400, 403, 422) else None
        if option:
            refused.add(option)
            if "invalid schema" not in text.lower():  # The next schema may well be accepted.
                self._refused.add(option)
            return 0.0, problem
        if status not in _TRANSIENT or failures >= self.retries or "api_key" in text.lower():
            return None, problem
        asked = str((getattr(error, "litellm_response_headers", None) or {}).get("retry-after", ""))
        return min(max(0.25 * 2**failures, int(asked) if asked.isdecimal() else 0), _LONGEST_WAIT), problem

    def _refused_option(self, request: dict[str, Any], error: str) -> str | None:
        """The option that an error names, if the request can do without it and the caller did not set it."""
        for option, words in _OPTIONAL.items():
            is_ours = option in request and option not in self._options
            if is_ours and any(word in error.lower() for word in words):
                return option
        return None

    def _redact(self, text: str) -> str:
        headers = self._options.get("extra_headers") or {}
        for name, value in (
            *self._access.items(),
            *self._options.items(),
            *headers.items(),
            *os.environ.items(),
        ):
            if isinstance(value, str) and len(value) > 5 and _SECRET_NAME.search(name):
                text = text.replace(value, "[redacted]")
        return _KEY_SHAPED.sub("[redacted]", text)

    def _accept(self, key: str, response: Any) -> Reply:
        """Count a response's cost, check it, and keep it in the cache."""
        usage = _usage(response)
        with self._lock:
            self.usage += usage
        if not response.choices:
            raise LLMError(f"{self.name} sent no reply.")
        choice = response.choices[0]
        reply = Reply(self._text(choice), usage, _tokens(getattr(choice, "logprobs", None)))
        if self._cache is not None:
            self._cache.put(key, reply)
        return reply

    def _text(self, choice: Any) -> str:
        """A reply's text, without the key. The failures that litellm lets through become errors."""
        extras = getattr(choice.message, "provider_specific_fields", None) or {}
        refusal = getattr(choice.message, "refusal", None) or extras.get("refusal")
        if choice.finish_reason == "length":
            raise LLMError(f"The reply of {self.name} was cut off at the token limit.")
        if refusal or choice.finish_reason == "content_filter":
            raise LLMError(f"{self.name} refused: {brief(self._redact(str(refusal or 'content filter')))}")
        text, secret = choice.message.content, self._access["api_key"] or ""
        if not isinstance(text, str) or not text.strip():
            raise LLMError(f"The reply of {self.name} is empty.")
        return text.replace(secret, "[redacted]") if len(secret) > 7 else text


def open_llm(llm: LLM | str | None = None) -> LLM | None:
    """An adapter as it is, or the model with that name, or the one in ``PENCHANT_LLM``, or ``None``."""
    if llm is None:
        configured = os.environ.get("PENCHANT_LLM", "").strip()
        return open_llm(configured) if configured else None
    if isinstance(llm, str):
        base, key, cache, timeout = (
            os.environ.get(f"PENCHANT_LLM_{name}", "").strip() or None
            for name in ("API_BASE", "API_KEY", "CACHE", "TIMEOUT")
        )
        if timeout and not re.fullmatch(r"\d+(\.\d+)?", timeout):
            raise InvalidInput(f"PENCHANT_LLM_TIMEOUT must be a number of seconds, not {brief(timeout)}.")
        return LiteLLM(llm, api_base=base, api_key=key, cache=cache, timeout=float(timeout or 180))
    if not isinstance(llm, LLM):
        raise InvalidInput(f"llm must be a litellm model name or an LLM adapter, not a {type(llm).__name__}.")
    return llm


def count_tokens(text: str) -> int:
    """The length of a text in tokens, by litellm's default tokenizer."""
    return len(_litellm().encode(text=text))


def _litellm() -> Any:
    """Import litellm without letting it fetch a price list or load ``.env``, and leave no trace of how."""
    with _IMPORTING:
        if "litellm" not in sys.modules:
            quiet = {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "LITELLM_MODE": "PRODUCTION"}
            added = {name: value for name, value in quiet.items() if name not in os.environ}
            os.environ.update(added)
            try:
                import litellm

                litellm.suppress_debug_info = True  # Otherwise every error prints a banner on stdout.
            finally:
                for name in added:
                    del os.environ[name]
        import litellm

        return litellm


def _strict(node: Any) -> bool:
    """Does OpenAI's strict mode accept the schema? It wants closed objects with every property required."""
    if isinstance(node, list):
        return all(map(_strict, node))
    if not isinstance(node, dict):
        return True
    if node.get("type") == "object" and not (
        node.get("additionalProperties") is False
        and set(node.get("properties", ())) == set(node.get("required", ()))
    ):
        return False
    return all(map(_strict, node.values()))


def _usage(response: Any) -> Usage:
    counts = getattr(response, "usage", None)
    return Usage(
        1,
        getattr(counts, "prompt_tokens", 0) or 0,
        getattr(counts, "completion_tokens", 0) or 0,
        getattr(response, "_hidden_params", {}).get("response_cost") or 0.0,
    )


def _tokens(logprobs: Any) -> tuple[Token, ...] | None:
    try:
        content = (logprobs if isinstance(logprobs, dict) else logprobs.model_dump())["content"]
        return (
            tuple(
                Token(
                    str(token["token"]),
                    float(token["logprob"]),
                    {str(top["token"]): float(top["logprob"]) for top in token.get("top_logprobs") or ()},
                )
                for token in content
            )
            or None
        )
    except (AttributeError, KeyError, TypeError, ValueError):
        return None

"""Any hosted or local model, through litellm."""

import os
import re
import threading
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import count
from typing import Any
from urllib.parse import urlsplit

from cachetools import LRUCache

from penchant.errors import InvalidInput, LLMError, brief
from penchant.evidence import digest
from penchant.llm_adapters.cache import ReplyCache
from penchant.llm_adapters.calibration import Calibration
from penchant.llm_adapters.failures import SECRET_NAME, redacted, refused_option, seconds_to_wait
from penchant.llm_adapters.loading import load_litellm
from penchant.llm_adapters.protocol import LLM, Message, Reply, Schema, Usage
from penchant.llm_adapters.providers import THINKING_ROOM, Provider, provider_of
from penchant.llm_adapters.responses import ran_out_thinking, tokens_of, usage_of

_CUT_PROMPT = (
    "read only {read:,} tokens of the prompt, since its context is too short. For Ollama, name the model "
    "ollama_chat/NAME and leave /v1 off its address, or start it with OLLAMA_CONTEXT_LENGTH=16384."
)


class _Refused(Exception):
    """The server will not take an option that a request can do without. Its argument names the option."""


class LiteLLM:
    """A model by its litellm name, such as ``"anthropic/claude-sonnet-4-5"`` or ``"openai/my-local-model"``.

    A request may take ``timeout`` seconds. A busy or unreachable server is tried ``retries`` more times,
    after as long as it asks for, if that ends within ``timeout``. ``cache`` is a folder for replies,
    ``options`` go to ``litellm.completion``, and ``usage`` adds up what was spent.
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
        is_duration = isinstance(timeout, int | float) and timeout > 0
        if not (is_duration and isinstance(retries, int) and retries >= 0):
            raise InvalidInput("timeout must be a positive number of seconds, and retries a count.")
        self.name, self.timeout, self.retries = name.strip(), timeout, retries
        self.usage = Usage()
        self.calibration = (
            Calibration.load(calibration) if isinstance(calibration, str | os.PathLike) else calibration
        )
        self._options = options
        self._access = {"api_base": api_base, "api_key": api_key}
        self._cache = None if cache is None else ReplyCache(cache)
        self._refused_schemas: LRUCache[str, bool] = LRUCache(1000)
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
        if cached is not None:
            return cached
        response = self._respond(messages, schema, max_tokens, logprobs)
        if max_tokens is not None and ran_out_thinking(response):
            more = THINKING_ROOM * self._provider.thinks
            self._provider = replace(self._provider, thinks=True)
            response = self._respond(messages, schema, max_tokens + more, logprobs)
        reply = self._reply(response, messages)
        if self._cache is not None:
            self._cache.put(key, reply)
        return reply

    async def aask(self, messages: Sequence[Message], **options: Any) -> Reply:
        # litellm's own async path leaves a logging task behind on the caller's loop.
        import asyncio

        return await asyncio.to_thread(self.ask, messages, **options)

    def _lookup(self, *request: object) -> tuple[str, Reply | None]:
        if self._cache is None:
            return "", None
        settings = {name: value for name, value in self._options.items() if not SECRET_NAME.search(name)}
        key = digest(self.name, settings, repr(request))
        return key, self._cache.get(key)

    @cached_property
    def _provider(self) -> Provider:
        try:
            return provider_of(self.name, self._access["api_base"])
        except Exception as error:  # litellm's errors have no common base, and some are not its own.
            problem = self._failure(error)
        raise problem

    def _respond(
        self, messages: Sequence[Message], schema: Schema | None, max_tokens: int | None, logprobs: bool
    ) -> Any:
        """Send the request, and again without each option that is refused."""
        shape = digest(schema)
        while True:
            provider = self._provider
            with self._lock:
                if shape in self._refused_schemas:
                    provider = replace(provider, refused=provider.refused | {"response_format"})
            try:
                return self._send(provider.request(messages, schema, max_tokens, logprobs))
            except _Refused as refusal:
                self._do_without(refusal.args[0], shape)

    def _do_without(self, option: str, shape: str) -> None:
        with self._lock:
            if option == "response_format":  # The next schema may well be accepted.
                self._refused_schemas[shape] = True
            else:  # Only a model that thinks refuses max_tokens.
                thinks = self._provider.thinks or option == "max_tokens"
                refused = self._provider.refused | {option}
                self._provider = replace(self._provider, thinks=thinks, refused=refused)

    def _send(self, request: dict[str, Any]) -> Any:
        """Send one request, and wait out a busy server. litellm's own retries ignore Gemini's delay."""
        fixed = {"model": self.name, "timeout": self.timeout, "max_retries": 0, "drop_params": True}
        key = self._access["api_key"] or ("none" if self._provider.needs_placeholder_key else None)
        request = request | fixed | self._access | {"api_key": key} | self._options
        deadline = time.monotonic() + self.timeout
        for failures in count():
            try:
                response = load_litellm().completion(**request)
                break
            except Exception as error:
                option, wait = refused_option(error, request, self._options), seconds_to_wait(error, failures)
                problem = _Refused(option) if option else self._failure(error)
            # Outside the handler, since the provider's error may quote the key.
            if wait is None or failures >= self.retries:
                raise problem
            if time.monotonic() + wait > deadline:
                raise LLMError(f"{problem} It asks for {wait:g} seconds, which is past the timeout.")
            time.sleep(wait)
        with self._lock:
            self.usage += usage_of(response)
        return response

    def _failure(self, error: Exception) -> LLMError:
        if getattr(error, "status_code", None) == 408:
            return LLMError(f"{self.name} did not reply within {self.timeout:g} seconds (timeout).")
        server = urlsplit(self._access["api_base"] or "").netloc.rpartition("@")[2]
        if server and "connection error" in str(error).lower():
            return LLMError(f"{self.name} failed: Connection error. Is its server running at {server}?")
        return LLMError(f"{self.name} failed: {self._redact(str(error))[:500]}")

    def _redact(self, text: str) -> str:
        return redacted(text, self._access | self._options)

    def _reply(self, response: Any, messages: Sequence[Message]) -> Reply:
        if not response.choices:
            raise LLMError(f"{self.name} sent no reply.")
        choice, usage = response.choices[0], usage_of(response)
        if self._provider.has_cut_prompt(messages, usage.prompt_tokens):
            raise LLMError(f"{self.name} {_CUT_PROMPT.format(read=usage.prompt_tokens)}")
        return Reply(self._text(choice), usage, tokens_of(getattr(choice, "logprobs", None)))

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

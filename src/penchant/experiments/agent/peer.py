"""The real Mem0, with its own prompts and a local store, on the agent's model and Penchant's embedder."""

import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from functools import partial
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

from penchant.errors import PenchantError, install_hint, optional
from penchant.experiments.asking import attempt
from penchant.llm_adapters import LLM, embedder, record

RECALLED = 5
MAX_FACTS = 3  # From one short session. Unbounded, a small model goes on until it is cut off.
MAX_TOKENS = 600
_USER = "user"


class Mem0:
    def __init__(self, memory: Any) -> None:
        self._memory = memory

    def search(self, messages: Sequence[Mapping[str, str]]) -> list[str]:
        said = " ".join(message["content"] for message in messages if message["role"] == "user")
        found = self._memory.search(said, filters={"user_id": _USER}, top_k=RECALLED)["results"]
        return [item["memory"] for item in sorted(found, key=lambda item: item["created_at"])]

    def add(self, messages: Sequence[Mapping[str, str]]) -> None:
        self._memory.add(list(messages), user_id=_USER)


def extract(llm: LLM, messages: Sequence[Mapping[str, str]], **options: Any) -> str:
    """Answer Mem0's prompt, with the fields that it reads. An unusable reply remembers nothing."""
    memory = record(text={"type": "string"}, attributed_to={"type": "string", "enum": ["user", "assistant"]})
    schema = record(memory={"type": "array", "items": memory, "maxItems": MAX_FACTS})
    return attempt(llm, lambda: llm.ask(messages, schema=schema, max_tokens=MAX_TOKENS).text) or ""


@contextmanager
def open_mem0(llm: LLM) -> Iterator[Mem0]:
    """An empty memory. It reaches no server but the model's."""
    embed = embedder()
    if embed is None:
        raise PenchantError(f"Mem0 needs the embedding model. {install_hint('mem0')}")

    with tempfile.TemporaryDirectory() as folder:
        with patch.dict(os.environ, MEM0_TELEMETRY="False", MEM0_DIR=folder):  # It reads them on import.
            mem0 = optional("mem0", "mem0")
        unused = {"provider": "openai", "config": {"api_key": "unused"}}  # Both are replaced below.
        vectors = {"path": f"{folder}/vectors", "embedding_model_dims": len(embed("size"))}
        store = {"vector_store": {"provider": "qdrant", "config": vectors}, "history_db_path": ":memory:"}
        memory = mem0.Memory.from_config({"llm": unused, "embedder": unused, **store})
        memory.llm = SimpleNamespace(generate_response=partial(extract, llm))
        memory.embedding_model = SimpleNamespace(
            embed=lambda text, *action: embed(text).tolist(),
            embed_batch=lambda texts, *action: [embed(text).tolist() for text in texts],
        )
        with closing(memory.vector_store.client):
            yield Mem0(memory)

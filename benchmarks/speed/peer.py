"""Time Mem0, in an environment of its own: 20 users with 50 items each, a local store and no LLM.

Its embedder is replaced by one that costs next to nothing, so the times are its own. It prints its version.
Then, for each number on its input, it does a search and an add, and prints the milliseconds.
"""

import os
import random
import sys
import tempfile
import time
from importlib.metadata import version

DIMENSIONS = 384


class FreeEmbedder:
    def embed(self, text, *args, **options):
        rng = random.Random(text)
        return [rng.random() for _ in range(DIMENSIONS)]

    def embed_batch(self, texts, *args, **options):
        return [self.embed(text) for text in texts]


def serve(folder):
    os.environ.update(MEM0_TELEMETRY="False", MEM0_DIR=folder, OPENAI_API_KEY="unused")
    from mem0 import Memory

    store = {"path": f"{folder}/vectors", "embedding_model_dims": DIMENSIONS, "on_disk": True}
    memory = Memory.from_config(
        {"vector_store": {"provider": "qdrant", "config": store}, "history_db_path": f"{folder}/history.db"}
    )
    memory.embedding_model = FreeEmbedder()

    def add(user, n):
        memory.add(f"Chose option {n % 4} for argument {n % 6}, trip {n}", user_id=user, infer=False)

    for n in range(20 * 50):
        add(f"u{n % 20}", n // 20)
    print(version("mem0ai"), flush=True)
    for n in map(int, sys.stdin):
        start, user = time.perf_counter(), f"u{n % 20}"
        assert memory.search(f"argument {n % 6}", filters={"user_id": user})["results"]
        add(user, 50 + n)
        print(1000 * (time.perf_counter() - start), flush=True)
    memory.vector_store.client.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        serve(scratch)

"""Time Mem0, in an environment of its own: 20 users with 50 items each, a local store and no LLM.

Its embedder is replaced by one that costs next to nothing, so the times are Mem0's own.
"""

import json
import os
import random
import statistics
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


def timed(call, *args, **options):
    start = time.perf_counter()
    result = call(*args, **options)
    return 1000 * (time.perf_counter() - start), result


def measure(folder):
    os.environ.update(MEM0_TELEMETRY="False", MEM0_DIR=folder, OPENAI_API_KEY="unused")
    from mem0 import Memory

    store = {"path": f"{folder}/vectors", "embedding_model_dims": DIMENSIONS, "on_disk": True}
    memory = Memory.from_config(
        {"vector_store": {"provider": "qdrant", "config": store}, "history_db_path": f"{folder}/history.db"}
    )
    memory.embedding_model = FreeEmbedder()
    adds = [
        timed(
            memory.add, f"Chose option {n % 4} for argument {n % 10}, trip {n}", user_id=f"u{u}", infer=False
        )
        for u in range(20)
        for n in range(50)
    ]
    searches = [
        timed(memory.search, f"argument {n % 10}", filters={"user_id": f"u{n % 20}"}) for n in range(60)
    ]
    assert all(found["results"] for _, found in searches)
    medians = {
        name: statistics.median(ms for ms, _ in runs) for name, runs in (("add", adds), ("search", searches))
    }
    memory.vector_store.client.close()
    return medians | {"version": version("mem0ai")}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print(json.dumps(measure(scratch)))

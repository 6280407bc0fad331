"""Sentence embeddings for shortlisting, when the ``embeddings`` extra is installed."""

import os
import warnings
from collections.abc import Callable
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from penchant.erasable import erasable_cache

Embed = Callable[[str], NDArray[np.float32]]

MODEL = "Xenova/all-MiniLM-L6-v2"
_FILES = ("tokenizer.json", "onnx/model_quantized.onnx")
_MAX_TOKENS = 128


def embedder() -> Embed | None:
    """Text to a unit vector, or ``None``. ``PENCHANT_EMBEDDINGS`` may be a model's folder, or "off"."""
    source = os.environ.get("PENCHANT_EMBEDDINGS", "").strip() or MODEL
    return None if source.lower() == "off" else _load(source)


@cache
def _load(source: str) -> Embed | None:
    try:
        if not all(map(find_spec, ("onnxruntime", "tokenizers", "huggingface_hub"))):
            return None
        return _open(*(_fetch(source, name) for name in _FILES))
    except Exception as error:  # The hub, ONNX and tokenizers each have their own errors.
        warnings.warn(
            f"Cannot load the embedding model {source} ({type(error).__name__}), so arguments are "
            "shortlisted by their words alone. PENCHANT_EMBEDDINGS=off silences this.",
            RuntimeWarning,
            stacklevel=2,
        )
        return None


def _fetch(source: str, name: str) -> str:
    if source != MODEL:
        return str(Path(source).expanduser() / name)
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = try_to_load_from_cache(source, name)
    return cached if isinstance(cached, str) else hf_hub_download(source, name)


def _open(tokenizer_file: str, model_file: str) -> Embed:
    import onnxruntime
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(tokenizer_file)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1  # No thread pool outlives a call.
    session = onnxruntime.InferenceSession(model_file, options, providers=["CPUExecutionProvider"])

    # One text at a time: quantisation scales with the batch, so a vector would depend on its neighbours.
    @erasable_cache(16384)
    def embed(text: str) -> NDArray[np.float32]:
        encoding = tokenizer.encode(text[: 8 * _MAX_TOKENS])
        ids = np.array([encoding.ids[: min(sum(encoding.attention_mask), _MAX_TOKENS)]], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        vector: NDArray[np.float32] = session.run(None, inputs)[0][0].mean(axis=0)
        return vector / np.float32(np.linalg.norm(vector))

    embed("ready")  # A release with another interface fails here, where there is a fallback.
    return embed

"""Asking a model in an experiment, where a bad reply is a result but a dead server is not."""

from collections.abc import Callable
from typing import TypeVar

from penchant.errors import LLMError
from penchant.experiments.resume import digest
from penchant.experiments.settings import whole
from penchant.llm_adapters import LLM, ask_json, open_llm, record

T = TypeVar("T")


def model_and_sample(llm: str | LLM | None, sample: int | None, usual: int) -> tuple[LLM | None, int]:
    """The model, if there is one, and how large a sample to run it on."""
    model = open_llm(llm)
    size = usual * (model is not None) if sample is None else whole(sample, "sample", 0)
    if size and model is None:
        raise LLMError("A sample needs a language model: pass llm, or set PENCHANT_LLM.")
    return model, size


def attempt(llm: LLM, work: Callable[[], T]) -> T | None:
    """``work()``, or ``None`` if the model's reply was unusable.

    If the model cannot answer the simplest question either, the error stops the experiment, so that an
    outage is never scored or kept in a checkpoint.
    """
    try:
        return work()
    except LLMError as error:
        try:  # The digest keeps a cache of replies from answering for the server.
            ask_json(llm, "Are you there?", digest(str(error)), record(yes={"type": "boolean"}))
        except LLMError:
            raise error from None
        return None

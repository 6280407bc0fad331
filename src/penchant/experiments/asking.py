"""Asking a model in an experiment, where a bad reply is a result but a dead server is not."""

import json
from collections.abc import Callable
from typing import TypeVar

from penchant.engine import Engine
from penchant.errors import LLMError
from penchant.experiments.report import Table
from penchant.experiments.resume import Checkpoints, digest
from penchant.experiments.settings import Folder, described, whole
from penchant.llm_adapters import (
    LLM,
    Reply,
    ScriptedLLM,
    ScriptedRequest,
    Token,
    Usage,
    ask_json,
    calibration_for,
    embedder,
    open_llm,
    record,
)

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


class Calibrated:
    """A model with another calibration."""

    def __init__(self, llm: LLM, calibration: object) -> None:
        self.name, self.ask, self.aask, self.calibration = llm.name, llm.ask, llm.aask, calibration


def silent(llm: LLM) -> LLM:
    """A model that is read as ``llm`` is, and is sure that the user said nothing: the trivial baseline."""

    def answer(request: ScriptedRequest) -> Reply:
        fields = (request.schema or {}).get("properties", {})
        empty = {"array": [], "string": ""}
        text = json.dumps(
            {name: f["enum"][-1] if "enum" in f else empty.get(f.get("type")) for name, f in fields.items()}
        )
        return Reply(text, logprobs=tuple(Token(letter, 0.0, {}) for letter in text))

    return Calibrated(ScriptedLLM(answer, name="none"), calibration_for(llm))


def needed(llm: str | LLM | None) -> LLM:
    """The model of an experiment that cannot run without one."""
    model = open_llm(llm)
    if model is None:
        raise LLMError("This experiment needs a language model. Pass --llm or llm=, or set PENCHANT_LLM.")
    return model


def cost(llm: LLM) -> Table:
    """What a model has spent, as a table of the report."""
    usage = vars(getattr(llm, "usage", Usage()))
    return Table("Cost", {llm.name: usage}, "model", "Replies from the cache are not counted.")


def checkpoints(out: Folder | None, name: str, engine: Engine, *inputs: object) -> Checkpoints:
    """Checkpoints for results that depend on the tools, the model and the way that it is read."""
    llm = needed(engine.llm)
    reading = llm.name, calibration_for(llm), embedder() is not None
    return Checkpoints(out, name, described(engine.tools), reading, *inputs)

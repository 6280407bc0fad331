"""Fitting the extractor on labelled dialogues: a model's calibration, and the shortlist's weights."""

import os
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from penchant.engine.engine import Engine
from penchant.engine.ingest import NO_LLM, topics
from penchant.errors import InvalidInput, LLMError
from penchant.evidence.transcripts import read_turns
from penchant.experiments.resume import Checkpoints, Progress
from penchant.llm_adapters.calibration import Calibration, calibration_for
from penchant.llm_adapters.embeddings import embedder
from penchant.llm_adapters.extract import extract
from penchant.llm_adapters.passages import passages
from penchant.llm_adapters.shortlist import LEXICAL, SEMANTIC, Option, Shortlist
from penchant.tools import Slot, Value
from penchant.tools.documents import read_documents


@dataclass(frozen=True)
class Dialogue:
    """A dialogue that shows one preference, with later utterances that negate and replace it."""

    messages: Sequence[Any]
    slot: Slot
    value: Value
    negates: str | None = None
    replaces: str | None = None
    new_value: Value | None = None


def read_dialogues(path: str | os.PathLike[str], sample: int | None = None, seed: int = 0) -> list[Dialogue]:
    """JSON lines with ``messages``, ``tool``, ``argument`` and ``value``. Samples are nested."""
    rows = read_documents(path)
    try:
        dialogues = [
            Dialogue(
                row["messages"],
                Slot(row["tool"], row["argument"]),
                row["value"],
                *map(row.get, ("negates", "replaces", "new_value")),
            )
            for row in (rows[0] if isinstance(rows[0], list) else rows)
        ]
    except KeyError as error:
        raise InvalidInput(f"A dialogue in {path} has no {error}.") from error
    except (ValueError, TypeError) as error:
        raise InvalidInput(f"Cannot read dialogues from {path}: {error}") from error
    if not dialogues or (sample is not None and sample < 1):
        raise InvalidInput(f"There are no dialogues to take from {path}.")
    random.Random(seed).shuffle(dialogues)
    return dialogues[:sample]


def calibrate(
    engine: Engine, dialogues: Sequence[Dialogue], kept: Checkpoints, on_progress: Progress | None = None
) -> Calibration:
    """How reliable the engine's model is. A true claim that the labels leave out counts against it."""
    if (llm := engine.llm) is None:
        raise LLMError(f"Calibrating {NO_LLM}")
    start, shortlist = calibration_for(llm), Shortlist(topics(engine), embedder())

    def weigh(dialogue: Dialogue) -> list[tuple[float, float, bool]]:
        label = dialogue.slot, dialogue.value
        return [
            (claim.prior, claim.witness, (claim.topic.argument.slot, claim.value) == label)
            for claim in extract(llm, start, shortlist, read_turns(dialogue.messages))[1]
            if claim.attitude == "prefer"  # The labels hold no dislikes.
        ]

    rows = [row for own in kept.map(weigh, dialogues, on_progress) for row in own]
    odds, right = [(prior, witness) for prior, witness, _ in rows], [row[2] for row in rows]
    return Calibration(start.method, 0.0, 1.0, 0.0).refit(odds, right, llm.name)


def fit_shortlist(engine: Engine, dialogues: Sequence[Dialogue]) -> dict[str, dict[str, float]]:
    """The content of ``shortlist.json``. Needs embeddings.

    A label belongs to a whole dialogue, so its likelihood is that every passage is about the label or about
    nothing, and that at least one is about the label. Weights are kept positive: no kind of likeness may
    count against an option, whatever one data set suggests.
    """
    from scipy.optimize import minimize

    if (embed := embedder()) is None:
        raise InvalidInput("Fitting the shortlist needs the embeddings extra.")
    shortlist = Shortlist([topic for topic in topics(engine) if topic.tool], embed)
    bags = [bag for bag in _bags(shortlist, dialogues) if any(gold for passage in bag for _, gold in passage)]
    flat = [passage for bag in bags for passage in bag]
    features = np.array([option.features for passage in flat for option, _ in passage], float)
    gold = np.array([is_gold for passage in flat for _, is_gold in passage])
    passage_of = np.repeat(np.arange(len(flat)), list(map(len, flat)))
    bag_of = np.repeat(np.arange(len(bags)), list(map(len, bags)))

    def loss(weights: Any) -> tuple[float, Any]:
        x = features[:, : len(weights)]
        odds = np.exp(x @ weights)
        total, wanted = np.bincount(passage_of, odds), np.bincount(passage_of, odds * gold)
        any_wanted = np.bincount(bag_of, np.log1p(wanted))
        likelihood = np.log(np.expm1(any_wanted)).sum() - np.log1p(total).sum()
        posterior = odds * gold / ((1 + wanted) * -np.expm1(-any_wanted)[bag_of])[passage_of]
        gradient = x.T @ (posterior - odds / (1 + total[passage_of]))
        return 0.02 * weights @ weights - likelihood, 0.04 * weights - gradient

    fitted = {}
    for kind, names in (("lexical", LEXICAL), ("semantic", LEXICAL + SEMANTIC)):
        limits = [(None, None), *[(0, None)] * (len(names) - 1)]
        weights = minimize(loss, np.zeros(len(names)), jac=True, bounds=limits).x
        fitted[kind] = dict(zip(names, weights.round(2).tolist(), strict=True))
    return fitted


def _bags(shortlist: Shortlist, dialogues: Sequence[Dialogue]) -> Iterator[list[list[tuple[Option, bool]]]]:
    for dialogue in dialogues:
        for messages, value in ((dialogue.messages, dialogue.value), (dialogue.replaces, dialogue.new_value)):
            said = (passage for passage in passages(read_turns(messages or [])) if passage.telling)
            ranked = ([o for o in shortlist.rank(p.text, p.context) if o.liked is not None] for p in said)
            label = dialogue.slot, value
            yield [
                [(o, (o.topic.argument.slot, o.value) == label) for o in options]
                for options in ranked
                if options
            ]

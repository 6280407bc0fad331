"""Fitting the extractor on labelled dialogues: a model's calibration, and the shortlist's weights."""

import os
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from penchant.engine import Engine, topics
from penchant.errors import NO_LLM, InvalidInput, LLMError
from penchant.evidence import Turn, read_turns
from penchant.experiments.resume import Checkpoints, Progress
from penchant.language import Query, shortlist_weights, weighed_claims
from penchant.llm_adapters import LLM, Calibration, calibration_for
from penchant.tools import Slot, Value, read_documents

Label = tuple[Slot, Value, bool]  # The last says whether it is liked.


@dataclass(frozen=True)
class Dialogue:
    """A dialogue with the likes and dislikes that it shows.

    One with a single liking may have later utterances that negate and replace it. ``unscored`` holds values
    that the labels mention without settling.
    """

    messages: Sequence[Any]
    labels: Sequence[Label]
    unscored: Sequence[tuple[Slot, Value]] = ()
    is_single: bool = False
    negates: str | None = None
    replaces: str | None = None
    new_value: Value | None = None

    def is_scored(self, slot: Slot, value: Any, liked: bool) -> bool:
        """Do the labels settle this claim? A single label is a liking, and says nothing of dislikes."""
        return (slot, value) not in self.unscored and (liked or not self.is_single)


def read_dialogues(path: str | os.PathLike[str], sample: int | None = None, seed: int = 0) -> list[Dialogue]:
    """JSON lines with ``messages``, ``tool``, and ``labels`` or else ``argument`` and ``value``.

    A smaller sample is part of a larger one.
    """
    rows = read_documents(path)
    try:
        dialogues = list(map(_dialogue, rows[0] if isinstance(rows[0], list) else rows))
    except KeyError as error:
        raise InvalidInput(f"A dialogue in {path} has no {error}.") from error
    except (ValueError, TypeError) as error:
        raise InvalidInput(f"Cannot read dialogues from {path}: {error}") from error
    if not dialogues or (sample is not None and sample < 1):
        raise InvalidInput(f"There are no dialogues to take from {path}.")
    random.Random(seed).shuffle(dialogues)
    return dialogues[:sample]


def _dialogue(row: Any) -> Dialogue:
    if "labels" not in row:
        label = Slot(row["tool"], row["argument"]), row["value"], True
        return Dialogue(
            row["messages"], [label], (), True, *map(row.get, ("negates", "replaces", "new_value"))
        )
    return Dialogue(
        row["messages"],
        [(Slot(row["tool"], path), value, stance == "prefer") for path, value, stance in row["labels"]],
        [(Slot(row["tool"], path), value) for path, value in row.get("unscored", ())],
    )


def _weighed(engine: Engine, llm: LLM, dialogue: Dialogue) -> list[tuple[float, float, bool]]:
    """The prior and the model's log-odds of each claim that it saw, and whether it is a labelled one."""
    query = Query(turns=read_turns(dialogue.messages), topics=topics(engine.model))
    return [
        (prior, llm_log_odds, (mention.slot, mention.value, not mention.rejects) in dialogue.labels)
        for mention, prior, llm_log_odds in weighed_claims(llm, query)
        if dialogue.is_scored(mention.slot, mention.value, not mention.rejects)
    ]


def calibrate(
    engine: Engine, dialogues: Sequence[Dialogue], kept: Checkpoints, on_progress: Progress | None = None
) -> Calibration:
    """How reliable the engine's model is. A true claim that the labels leave out counts against it."""
    llm = engine.llm
    if llm is None:
        raise LLMError(f"Calibrating {NO_LLM}")
    by_dialogue = kept.map(lambda dialogue: _weighed(engine, llm, dialogue), dialogues, on_progress)
    rows = [row for own in by_dialogue for row in own]
    odds, right = [(prior, llm_log_odds) for prior, llm_log_odds, _ in rows], [row[2] for row in rows]
    return replace(calibration_for(llm), bias=0.0, prior=1.0, witness=0.0).refit(odds, right, llm.name)


def fit_shortlist(sets: Sequence[tuple[Engine, Sequence[Dialogue]]]) -> dict[str, dict[str, float]]:
    """The content of ``shortlist.json``, from some catalogues and their dialogues. Needs embeddings."""
    return shortlist_weights(
        ([topic for topic in topics(engine.model) if topic.tool], _versions(dialogues))
        for engine, dialogues in sets
    )


def _versions(dialogues: Sequence[Dialogue]) -> Iterator[tuple[Sequence[Turn], set[tuple[Slot, Value]]]]:
    """Each dialogue, and each utterance that replaces its preference, with the values that it is about."""
    for dialogue in dialogues:
        yield read_turns(dialogue.messages), {(slot, value) for slot, value, _ in dialogue.labels}
        if dialogue.replaces and dialogue.new_value:
            yield read_turns([dialogue.replaces]), {(dialogue.labels[0][0], dialogue.new_value)}

"""Fitting the extractor on labelled dialogues: a model's calibration, and the shortlist's weights."""

import os
import random
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from penchant.engine import Engine, topics
from penchant.errors import NO_LLM, InvalidInput, LLMError
from penchant.evidence import read_turns
from penchant.experiments.resume import Checkpoints, Progress
from penchant.language import Query
from penchant.language.candidates import Candidate
from penchant.language.interview import Interview, options_for, passages, rivals
from penchant.language.listing import SPELLED, read_listing
from penchant.language.mentions import log_odds
from penchant.language.shortlist import LEXICAL, SEMANTIC, Option, Shortlist
from penchant.llm_adapters.calibration import Calibration, calibration_for
from penchant.llm_adapters.embeddings import embedder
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


def weighed(engine: Engine, dialogue: Dialogue) -> list[tuple[float, float, bool]]:
    """The prior and the witness of each reading that the model saw, and whether it is a labelled one."""
    if (llm := engine.llm) is None:
        raise LLMError(f"Calibrating {NO_LLM}")
    query = Query(turns=read_turns(dialogue.messages), topics=topics(engine.model))
    if (start := calibration_for(llm)).method == "closed":
        (interview := Interview(llm, start, query)).read()
        claims = [(claim.mention, claim.prior, claim.witness) for claim in interview.weighed]
    else:  # Under these weights, a mention's probability is the model's own.
        heard = read_listing(llm, Calibration("session", 0.0, 0.0, 1.0), query)
        claims = [(m, SPELLED * m.spelled, log_odds(m.probability)) for m in heard.mentions if m.teaches]
    return [
        (prior, witness, (mention.slot, mention.value, not mention.rejects) in dialogue.labels)
        for mention, prior, witness in claims
        # A single label is a liking, and says nothing of dislikes.
        if (mention.slot, mention.value) not in dialogue.unscored
        and not (dialogue.is_single and mention.rejects)
    ]


def calibrate(
    engine: Engine, dialogues: Sequence[Dialogue], kept: Checkpoints, on_progress: Progress | None = None
) -> Calibration:
    """How reliable the engine's model is. A true claim that the labels leave out counts against it."""
    if (llm := engine.llm) is None:
        raise LLMError(f"Calibrating {NO_LLM}")
    rows = [row for own in kept.map(lambda d: weighed(engine, d), dialogues, on_progress) for row in own]
    odds, right = [(prior, witness) for prior, witness, _ in rows], [row[2] for row in rows]
    return replace(calibration_for(llm), bias=0.0, prior=1.0, witness=0.0).refit(odds, right, llm.name)


def fit_shortlist(sets: Sequence[tuple[Engine, Sequence[Dialogue]]]) -> dict[str, dict[str, float]]:
    """The content of ``shortlist.json``, from some catalogues and their dialogues. Needs embeddings.

    A label belongs to a whole dialogue, so its likelihood is that every passage is about a label or about
    nothing, and that at least one is about a label. Weights are kept positive: no kind of likeness may
    count against an option, whatever one data set suggests.
    """
    from scipy.optimize import minimize

    if (embed := embedder()) is None:
        raise InvalidInput("Fitting the shortlist needs the embeddings extra.")
    bags = [
        bag
        for engine, dialogues in sets
        for bag in _bags(Shortlist([topic for topic in topics(engine.model) if topic.tool], embed), dialogues)
        if any(gold for passage in bag for _, gold in passage)
    ]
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
    """For each dialogue, each group of rival options, with whether each is about a labelled value."""
    for dialogue in dialogues:
        versions = [(dialogue.messages, {(slot, value) for slot, value, _ in dialogue.labels})]
        if dialogue.replaces and dialogue.new_value:
            versions.append(([dialogue.replaces], {(dialogue.labels[0][0], dialogue.new_value)}))
        for messages, gold in versions:
            said = passages(Query(turns=read_turns(messages), topics=shortlist.topics))
            groups = (group for passage in said for group in rivals(options_for(passage, shortlist)))
            yield [[(option, _is_about(option.candidate, gold)) for option in group] for group in groups]


def _is_about(candidate: Candidate, gold: Container[tuple[Slot, Value]]) -> bool:
    values = candidate.topic.switch.values() or [candidate.value]
    return any((candidate.topic.slot, value) in gold for value in values)

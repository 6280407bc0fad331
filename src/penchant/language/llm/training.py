"""What fitting on labelled dialogues needs: a model's claims to calibrate, and the shortlist's weights."""

from collections.abc import Container, Iterable, Sequence
from typing import Any

import numpy as np

from penchant.errors import InvalidInput
from penchant.evidence import Turn
from penchant.language.llm.candidates import Candidate
from penchant.language.llm.interview import Interview, options_for, passages, rivals
from penchant.language.llm.listing import SPELLED, read_listing
from penchant.language.llm.shortlist import FEATURES, Option, Shortlist
from penchant.language.mentions import Mention, log_odds
from penchant.language.reader import Query
from penchant.language.topics import Topic
from penchant.llm_adapters import LLM, Calibration, calibration_for, embedder
from penchant.tools import Slot, Value

_Gold = Container[tuple[Slot, Value]]  # The values that a dialogue is about.
_Labelled = tuple[Sequence[Turn], _Gold]
_Bag = list[list[tuple[Option, bool]]]


def weighed_claims(llm: LLM, query: Query) -> list[tuple[Mention, float, float]]:
    """Each claim that a model saw in a transcript, with its prior log-odds and the model's own."""
    calibration = calibration_for(llm)
    if calibration.method == "closed":
        interview = Interview(llm, calibration, query)
        interview.read()
        return [(claim.mention, claim.prior, claim.llm_log_odds) for claim in interview.weighed]
    # Under these weights, a mention's probability is the model's own.
    heard = read_listing(llm, Calibration("session", 0.0, 0.0, 1.0), query)
    return [(m, SPELLED * m.spelled, log_odds(m.probability)) for m in heard.mentions if m.teaches]


def shortlist_weights(
    sets: Iterable[tuple[Sequence[Topic], Iterable[_Labelled]]],
) -> dict[str, dict[str, float]]:
    """Fit the content of ``shortlist.json`` on some catalogues' topics and dialogues. Needs embeddings.

    A label belongs to a whole dialogue, so its likelihood is that every passage is about a label or about
    nothing, and that at least one is about a label. Weights are kept positive: no kind of likeness may
    count against an option, whatever one data set suggests.
    """
    embed = embedder()
    if embed is None:
        raise InvalidInput("Fitting the shortlist needs the embeddings extra.")
    bags = []
    for topics, dialogues in sets:
        shortlist = Shortlist(topics, embed)
        bags += [_bag(shortlist, turns, gold) for turns, gold in dialogues]
    return _fit([bag for bag in bags if any(gold for passage in bag for _, gold in passage)])


def _fit(bags: Sequence[_Bag]) -> dict[str, dict[str, float]]:
    from scipy.optimize import minimize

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
    for kind, names in FEATURES.items():
        limits = [(None, None), *[(0, None)] * (len(names) - 1)]
        weights = minimize(loss, np.zeros(len(names)), jac=True, bounds=limits).x
        fitted[kind] = dict(zip(names, weights.round(2).tolist(), strict=True))
    return fitted


def _bag(shortlist: Shortlist, turns: Sequence[Turn], gold: _Gold) -> _Bag:
    """Each group of rival options in a dialogue, with whether each is about a labelled value."""
    said = passages(Query(turns=turns, topics=shortlist.topics))
    groups = (group for passage in said for group in rivals(options_for(passage, shortlist)))
    return [[(option, _is_about(option.candidate, gold)) for option in group] for group in groups]


def _is_about(candidate: Candidate, gold: _Gold) -> bool:
    values = candidate.topic.switch.values() or [candidate.value]
    return any((candidate.topic.slot, value) in gold for value in values)

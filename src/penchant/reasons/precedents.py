"""The reasoning path of each past choice, and finding those that are most like a new request."""

import math
from collections import Counter
from dataclasses import dataclass
from functools import cache
from typing import Any

from penchant.models import Circumstances, clock_of
from penchant.reasons.casebook import Casebook, PastChoice
from penchant.reasons.factors import Requests
from penchant.reasons.forms import FACTOR, NO_FACTOR, terms
from penchant.results import FrozenDict
from penchant.tools import Slot, Value, fold

MAX_QUOTED = 200
TIE_BREAK = 0.1  # What the rest of the words count for, beside the factors.


@dataclass(frozen=True)
class Precedent:
    """A past call. Every figure in its ``path`` is one of the posterior's own."""

    id: str
    request: str
    choices: FrozenDict[str, Value]
    path: str
    similarity: float

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"choices": dict(self.choices)}


def find_precedents(book: Casebook, tool: str, request: str, limit: int) -> list[Precedent]:
    """The most similar first, and of equals the latest."""
    requests, reasons, said = Requests(book), book.account.reasons, terms(request)
    calls: dict[str, list[PastChoice]] = {}
    for case in (case for slot, cases in requests.cases.items() if slot.tool == tool for case in cases):
        calls.setdefault(case.seen.id, []).append(case)
    factors = [f for f in reasons.factors.values() if any(slot.tool == tool for slot in f.slots)]
    counts = Counter(term for id in calls for term in requests.terms[id])

    def weight(words: frozenset[str]) -> float:
        return math.fsum(math.log((1 + len(calls)) / (0.5 + counts[word])) for word in words)

    def similarity(id: str) -> float:
        """Agreement on each factor, also on its absence; then the weighted overlap of the words."""
        past = requests.terms[id]
        agreement = sum(bool(factor.found(past)) == bool(factor.found(said)) for factor in factors)
        overlap = weight(past & said) / (weight(past | said) or 1.0)
        return (agreement + TIE_BREAK * overlap) / (len(factors) + TIE_BREAK)

    @cache
    def chances(slot: Slot, factor: str) -> dict[Value, float]:
        now = Circumstances(book.now.toordinal(), clock_of(book.now), ((FACTOR, factor),))
        return book.account.under(slot, now).reading.probabilities

    def step(case: PastChoice) -> str:
        slot, value, past = case.seen.slot, case.seen.value, requests.terms[case.seen.id]
        choice, usual = f"{slot.argument}={value}", chances(slot, NO_FACTOR)[value]
        factor = next((f for f in factors if slot in f.slots and f.found(past)), None)
        if factor is None:
            return f"no factor → {choice} ({usual:.0%})"
        features = ", ".join(f'"{feature}"' for feature in factor.found(past))
        matters = book.account.dependence(slot, FACTOR)
        within = chances(slot, fold(factor.name))[value]
        return (
            f"{features} → factor {factor.name} ({matters:.0%} that it matters) "
            f"→ {choice} ({within:.0%} with it, {usual:.0%} without)"
        )

    best = sorted(calls, key=lambda id: (similarity(id), calls[id][0].seen.at, id), reverse=True)[:limit]
    return [
        Precedent(
            id,
            requests.texts[id],
            FrozenDict({case.seen.slot.argument: case.seen.value for case in calls[id]}),
            f'"{requests.texts[id][-MAX_QUOTED:]}": {"; ".join(map(step, calls[id]))}',
            similarity(id),
        )
        for id in best
    ]

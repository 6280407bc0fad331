"""A user's recent choices beside the calls that they were made in: what reasons are tested on."""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from penchant.evidence import Call, Note, Record, Status, current
from penchant.models import Array, Observation
from penchant.reasons import search
from penchant.reasons.account import Account
from penchant.reasons.forms import TOPIC, Cue, arguments_of, from_body, leaves, request_of
from penchant.tools import MAX_LABEL, Slot, Value, as_number, fold

MAX_CUES = 6  # Of one argument or key.
MAX_VALUES = 50  # An argument that lists more is left out.


class PastChoice(NamedTuple):
    seen: Observation
    arguments: Mapping[str, Any]
    context: Mapping[str, Any]
    request: str | None

    def __str__(self) -> str:
        return f"{self.seen.slot} was {self.seen.value} on {self.seen.at:%Y-%m-%d}"

    def shows(self, cue: Cue) -> bool | None:
        return cue.holds(self.arguments, self.context)


class Casebook:
    """The latest choices in each preference that takes one of a list of values, and the cues in them."""

    def __init__(self, user: str, account: Account, records: list[Record], now: datetime) -> None:
        """``records`` are the user's whole log, and ``account`` is what the model makes of it ``now``."""
        self.user, self.account, self.records, self.now = user, account, records, now
        model, self.tools = account.model, account.model.catalogue
        bases = (
            (a.slot, model.population(a.slot)) for a in self.tools.arguments() if model.is_preference(a.slot)
        )
        self.bases = {slot: base for slot, base in bases if 1 < len(base) <= MAX_VALUES}
        calls = {record.id: record for record in records if isinstance(record, Call)}
        evidence = model.evidence(account.state)
        self.cases: dict[Slot, list[PastChoice]] = {}
        for slot in self.bases:
            for item in evidence.get(slot, ()):
                if call := calls.get(item.seen.id):
                    arguments, context = arguments_of(call, self.tools), leaves(call.context)
                    case = PastChoice(item.seen, arguments, context, request_of(call.context))
                    self.cases.setdefault(slot, []).append(case)

    def claims(self, status: Status | None = None) -> set[Hashable]:
        """What the reasons in the log claim, under today's names: all of them, or those with a ``status``."""
        notes = (item for item in current(self.records) if isinstance(item, Note) and item.topic == TOPIC)
        reasons = (from_body(note.body) for note in notes if status in (None, note.status))
        return {reason.renamed(self.tools).claim for reason in reasons if reason}

    def chosen(self, slot: Slot, cases: Sequence[PastChoice]) -> Array:
        """[N, K] indicator."""
        return np.array([[case.seen.value == value for value in self.bases[slot]] for case in cases], float)

    def choices(self, slot: Slot) -> search.Choices:
        cases, base = self.cases[slot], self.bases[slot]
        offers = [{*(case.seen.allowed or base), case.seen.value} for case in cases]
        chances = np.array([[usual * (value in offer) for value, usual in base.items()] for offer in offers])
        return search.Choices(self.chosen(slot, cases), chances / chances.sum(1, keepdims=True))

    def cued(self, slot: Slot, cues: Sequence[Cue]) -> tuple[Array, Array, Array]:
        """The arguments of ``search.cue_scores``."""
        cases = self.cases[slot]
        shown = np.array([[case.shows(cue) for case in cases] for cue in cues], float).reshape(-1, len(cases))
        return np.nan_to_num(shown), 1.0 - np.isnan(shown), self.chosen(slot, cases)

    @cached_property
    def cues(self) -> dict[Slot, list[Cue]]:
        """Every test that has both held and failed at least twice in a slot's cases."""

        def splits(cue: Cue, cases: list[PastChoice]) -> bool:
            counts = Counter(case.shows(cue) for case in cases)
            return min(counts[True], counts[False]) >= 2

        return {
            slot: [cue for cue in _cues(slot, cases) if splits(cue, cases)]
            for slot, cases in self.cases.items()
        }


def _cues(slot: Slot, cases: list[PastChoice]) -> Iterator[Cue]:
    found: dict[tuple[str, bool], list[Value]] = {}
    for case in cases:
        for in_context, values in ((False, case.arguments), (True, case.context)):
            for name, value in values.items():
                if isinstance(value, Value) and len(str(value)) <= MAX_LABEL:
                    found.setdefault((name, in_context), []).append(value)
    found.pop((slot.argument, False), None)
    for (name, in_context), seen in sorted(found.items()):
        if len(numbers := _sorted_numbers(seen)) > 2:
            gaps = [low / 2 + high / 2 for low, high in pairwise(numbers)]
            places = np.unique(np.linspace(0, len(gaps) - 1, MAX_CUES + 2).round().astype(int))
            yield from (Cue(name, in_context, ">", gaps[place]) for place in places)
        else:
            spelling = {fold(value): value for value in seen}
            common = Counter(map(fold, seen)).most_common(MAX_CUES)
            yield from (Cue(name, in_context, "==", spelling[folded]) for folded, _ in common)


def _sorted_numbers(values: list[Value]) -> list[float]:
    """The distinct values in order, if all are numbers."""
    numbers = {as_number(value) for value in values}
    return [] if None in numbers else sorted(number for number in numbers if number is not None)

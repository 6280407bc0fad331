"""A user's recent choices beside the calls that they were made in: what reasons are tested on."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from penchant.engine.core import Core
from penchant.evidence import Call
from penchant.models.filter import Array
from penchant.models.observations import Observation
from penchant.reasons import search
from penchant.reasons.forms import Cue, arguments_of, leaves, request_of
from penchant.reasons.leaning import population
from penchant.tools import Slot, Value
from penchant.tools.values import MAX_LABEL, as_number, fold

MAX_CUES = 6  # Of one argument or key.
MAX_VALUES = 50  # An argument that lists more is left out.


class Case(NamedTuple):
    seen: Observation
    arguments: Mapping[str, Any]
    context: Mapping[str, Any]
    request: str | None

    def __str__(self) -> str:
        return f"{self.seen.slot} was {self.seen.value} on {self.seen.at:%Y-%m-%d}"

    def shows(self, cue: Cue) -> bool | None:
        return cue.holds(self.arguments, self.context)


class Casebook:
    """It covers the preferences that take one of a list of values, with the items that their beliefs hold."""

    def __init__(self, engine: Core, user: str) -> None:
        self.engine, self.user, self.now = engine, user, engine._now()
        self.known = engine._history(user)
        self.state = engine._histories.state(user, self.known, self.now)
        self.page = engine._store.read(user)
        self.bases = {
            argument.slot: population(self.known.model, argument.slot)
            for argument in engine.tools.arguments()
            if not argument.domain.many
            and 1 < len(argument.domain.values or ()) <= MAX_VALUES
            and engine._is_preference(argument.slot)
        }
        calls = {record.id: record for record in self.page.records if isinstance(record, Call)}
        self.cases: dict[Slot, list[Case]] = {}
        for slot in filter(self.state.slots.__contains__, self.bases):
            for item in self.state.slots[slot].evidence:
                if call := calls.get(item.seen.id):
                    arguments, context = arguments_of(call, engine.tools), leaves(call.context)
                    case = Case(item.seen, arguments, context, request_of(call.context))
                    self.cases.setdefault(slot, []).append(case)

    def chosen(self, slot: Slot, cases: Sequence[Case]) -> Array:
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

        def splits(cue: Cue, cases: list[Case]) -> bool:
            counts = Counter(case.shows(cue) for case in cases)
            return min(counts[True], counts[False]) >= 2

        return {
            slot: [cue for cue in _cues(slot, cases) if splits(cue, cases)]
            for slot, cases in self.cases.items()
        }


def _cues(slot: Slot, cases: list[Case]) -> Iterator[Cue]:
    found: dict[tuple[str, bool], list[Value]] = {}
    for case in cases:
        for in_context, values in ((False, case.arguments), (True, case.context)):
            for name, value in values.items():
                if isinstance(value, Value) and len(str(value)) <= MAX_LABEL:
                    found.setdefault((name, in_context), []).append(value)
    found.pop((slot.argument, False), None)
    for (name, in_context), seen in sorted(found.items()):
        if len(line := _line(seen)) > 2:
            gaps = [low / 2 + high / 2 for low, high in pairwise(line)]
            places = np.unique(np.linspace(0, len(gaps) - 1, MAX_CUES + 2).round().astype(int))
            yield from (Cue(name, in_context, ">", gaps[place]) for place in places)
        else:
            spelling = {fold(value): value for value in seen}
            common = Counter(map(fold, seen)).most_common(MAX_CUES)
            yield from (Cue(name, in_context, "==", spelling[folded]) for folded, _ in common)


def _line(values: list[Value]) -> list[float]:
    """The distinct values in order, if all are numbers."""
    numbers = {as_number(value) for value in values}
    return [] if None in numbers else sorted(number for number in numbers if number is not None)

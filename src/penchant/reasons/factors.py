"""Learning the factors in a user's requests, and what is known of each."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from penchant.evidence import Note, Status
from penchant.llm_adapters import LLM
from penchant.models import Array
from penchant.reasons import features, forms, grouping, search
from penchant.reasons.casebook import Casebook, PastChoice
from penchant.reasons.forms import NO_FACTOR, spellings, terms
from penchant.reasons.grouping import Share
from penchant.reasons.reflection import note_of
from penchant.results import FrozenDict
from penchant.tools import Slot, Value, fold

MIN_REQUESTS = 6
MAX_REQUESTS = 100  # That a language model reads: the latest.
MAX_SHOWN = 400  # Characters of each.
MAX_CANDIDATES = 150  # Features that are tried: the commonest.
MAX_FACTORS = 8


@dataclass(frozen=True)
class FactorEffect:
    """What a factor does to one argument."""

    propensity: Mapping[Value, Share]
    """The chance of each value when the factor is present."""
    influence: Share
    """The share of choices that it changes."""
    polarity: Mapping[Value, float]
    """The probability that it makes each value likelier."""


@dataclass(frozen=True)
class Factor:
    """Features of a user's requests that sway their choices. Each ``Share`` is a mean and a 90% interval."""

    id: str
    name: str
    features: tuple[str, ...]
    coverage: Share
    """How often it is in a request."""
    effects: Mapping[str, FactorEffect]
    """By ``tool.argument``."""

    def to_dict(self) -> dict[str, Any]:
        effects = {
            slot: {
                "propensity": [[value, share._asdict()] for value, share in effect.propensity.items()],
                "influence": effect.influence._asdict(),
                "polarity": [list(pair) for pair in effect.polarity.items()],
            }
            for slot, effect in self.effects.items()
        }
        return vars(self) | {
            "features": list(self.features),
            "coverage": self.coverage._asdict(),
            "effects": effects,
        }


class Requests:
    """The cases that have a request, with its terms."""

    def __init__(self, book: Casebook) -> None:
        self.book = book
        worded = {slot: [case for case in cases if case.request] for slot, cases in book.cases.items()}
        self.cases: dict[Slot, list[PastChoice]] = {slot: cases for slot, cases in worded.items() if cases}
        every = sorted((c for cases in self.cases.values() for c in cases), key=lambda case: case.seen.at)
        self.texts = {case.seen.id: case.request or "" for case in every}
        self.terms = {id: terms(text) for id, text in self.texts.items()}

    def present(self, slot: Slot, groups: Sequence[Sequence[str]]) -> Array:
        """[G, N]: is any feature of each group in each of the slot's requests?"""
        said = [self.terms[case.seen.id] for case in self.cases[slot]]
        each = (forms.Factor("", tuple(group)) for group in groups)
        found = [[bool(factor.found(request)) for request in said] for factor in each]
        return np.array(found, float).reshape(-1, len(said))

    def chosen(self, slot: Slot) -> Array:
        return self.book.chosen(slot, self.cases[slot])


def learn_factors(book: Casebook, llm: LLM | None) -> list[Note]:
    """The notes of the factors that the data support and the log lacks."""
    requests = Requests(book)
    if len(requests.texts) < MIN_REQUESTS:
        return []
    named, found = _proposed(requests, llm) if llm else ({}, [])
    supported = _supported(requests, named)
    found += [spelling for text in requests.texts.values() for spelling in spellings(text).values()]
    # What the model's factors leave unexplained is still searched, so a weak model costs little.
    for group in _discovered(requests, _candidates(requests, found), tuple(supported)):
        supported = _merged(supported, group)
    return _notes(book, _named([_widened(requests, factor) for factor in supported[:MAX_FACTORS]]))


def _proposed(requests: Requests, llm: LLM) -> tuple[dict[str, list[str]], list[str]]:
    """The model's groups, and those of its features that really are in some request."""
    texts = list(dict.fromkeys(text[-MAX_SHOWN:] for text in requests.texts.values()))[-MAX_REQUESTS:]
    quoted = {feature: terms(feature) for feature in features.extract(llm, texts)}
    found = [
        f for f, needed in quoted.items() if needed and any(needed <= s for s in requests.terms.values())
    ]
    return features.group(llm, found[:MAX_CANDIDATES]) if found else {}, found


def _candidates(requests: Requests, found: Sequence[str]) -> list[str]:
    """One spelling of each feature that is in at least two requests."""
    spelt = {terms(feature): feature for feature in reversed(dict.fromkeys(found))}
    counts = Counter(
        {f: sum(needed <= s for s in requests.terms.values()) for needed, f in spelt.items() if needed}
    )
    return [feature for feature, count in counts.most_common(MAX_CANDIDATES) if count >= 2]


def _supported(requests: Requests, named: Mapping[str, Sequence[str]]) -> list[forms.Factor]:
    """Of groups that were made without sight of the choices, those that go with some choice."""
    tables = {slot: _table(requests, slot, list(named.values())) for slot in requests.cases if named}
    bar = search.cue_bar(list(tables.values()), grouping.LEVEL)
    scores = {slot: search.cue_scores(*table).max(1) for slot, table in tables.items()}
    tested = (
        forms.Factor(
            name, tuple(group), tuple(slot for slot in scores if search.Evidence(scores[slot][g], bar).enough)
        )
        for g, (name, group) in enumerate(named.items())
    )
    return [factor for factor in tested if factor.slots]


def _table(requests: Requests, slot: Slot, groups: Sequence[Sequence[str]]) -> tuple[Array, Array, Array]:
    present = requests.present(slot, groups)
    return present, np.ones_like(present), requests.chosen(slot)


def _discovered(
    requests: Requests, candidates: Sequence[str], known: Sequence[forms.Factor]
) -> Iterator[forms.Factor]:
    """Groups of ``candidates`` that go with a choice, in the requests that no ``known`` factor explains."""
    slots, tables = list(requests.cases), []
    for slot in slots:
        rest = ~requests.present(slot, [factor.features for factor in known if slot in factor.slots]).any(0)
        singly = requests.present(slot, [[feature] for feature in candidates])
        tables.append((singly[:, rest], requests.chosen(slot)[rest]))
    for place, members in grouping.discover(tables):
        slot, group = slots[place], tuple(candidates[member] for member in members)
        shown = requests.present(slot, [[feature] for feature in group])
        unfamiliar = shown.any(0) & ~(shown * (shown.cumsum(1) > 1)).any(0)
        debuts = tuple(requests.cases[slot][n].seen.id for n in np.flatnonzero(unfamiliar))
        yield forms.Factor(group[0], group, (slot,), debuts=debuts)


def _merged(known: list[forms.Factor], new: forms.Factor) -> list[forms.Factor]:
    """A group that mostly repeats a known factor is that factor, seen in another argument."""
    for place, old in enumerate(known):
        extra = tuple(feature for feature in new.features if not old.found(terms(feature)))
        if 2 * len(extra) <= len(new.features):
            debuts = old.debuts + new.debuts * bool(extra)
            both = replace(old, features=old.features + extra, slots=old.slots + new.slots, debuts=debuts)
            return [*known[:place], both, *known[place + 1 :]]
    return [*known, new]


def _widened(requests: Requests, factor: forms.Factor) -> forms.Factor:
    """With every other argument that it goes with. Its features were not picked to fit those."""
    more = (slot for same in _supported(requests, {factor.name: factor.features}) for slot in same.slots)
    return replace(factor, slots=tuple(sorted({*factor.slots, *more})))


def _named(found: Sequence[forms.Factor]) -> list[forms.Factor]:
    """Ranked in this order. A factor's name is the value of a context key, so no two may share one."""
    taken, named = {NO_FACTOR}, []
    for rank, factor in enumerate(found):
        name = factor.name
        while fold(name) in taken:
            name += "'"
        taken.add(fold(name))
        named.append(replace(factor, name=name, rank=rank))
    return named


def _notes(book: Casebook, found: Sequence[forms.Factor]) -> list[Note]:
    """A factor replaces those in force that share its name or a feature. One that was retracted stays so."""
    live = book.account.reasons.factors
    held = {factor.claim for factor in live.values()} | book.claims(Status.RETRACTED)
    kept = {factor.claim for factor in found}
    notes = []
    for factor in found:
        if factor.claim not in held:
            older = tuple(
                id
                for id, old in live.items()
                if old.claim not in kept
                and (fold(old.name) == fold(factor.name) or set(old.features) & set(factor.features))
            )
            notes.append(note_of(book, successor := replace(factor, replaces=older), successor))
    return notes


def describe_factors(book: Casebook) -> list[Factor]:
    requests, found = Requests(book), []
    for id, factor in book.account.reasons.factors.items():
        present = sum(bool(factor.found(said)) for said in requests.terms.values())
        effects = {str(s): _effect(requests, factor, s) for s in factor.slots if s in requests.cases}
        coverage = grouping.coverage(present, len(requests.terms) - present)
        found.append(Factor(id, factor.name, factor.features, coverage, FrozenDict(effects)))
    return found


def _effect(requests: Requests, factor: forms.Factor, slot: Slot) -> FactorEffect:
    [present], chosen = requests.present(slot, [factor.features]), requests.chosen(slot)
    propensity, influence, polarity = grouping.effect(present @ chosen, (1 - present) @ chosen)
    values = requests.book.bases[slot]
    return FactorEffect(
        FrozenDict(zip(values, propensity, strict=True)),
        influence,
        FrozenDict(zip(values, polarity.tolist(), strict=True)),
    )

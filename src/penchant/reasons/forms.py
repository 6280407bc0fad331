"""The reasons that can be found behind a user's choices, their stored form, and the context that they add.

A ``Leaning`` is a trait of one user. A ``Conditional`` ties a choice to a cue, and a ``Factor`` ties
choices to the words of the request. The last two work by adding a key to the context of a slot's
choices, and that key is a feature like any other (see ``models.deviations``).
"""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

from penchant.evidence import Call, Note, Record, Status
from penchant.language import content_words
from penchant.models import REQUEST, Facts, Observation, arguments_in
from penchant.tools import Catalogue, Slot, Value, as_number, fold

TOPIC = "hypothesis"
FORMAT = 1

FACTOR = "factor"  # The key that names the factor in a request.
NO_FACTOR = "none"
MAX_REQUEST = 2000  # Of a longer request, only this many of the last characters are read.


class Choice(NamedTuple):
    slot: Slot
    value: Value

    def __str__(self) -> str:
        return f"{self.slot}={self.value}"

    def renamed(self, catalogue: Catalogue) -> "Choice":
        return Choice(catalogue.present_slot(self.slot), self.value)


class Cue(NamedTuple):
    """A test of another argument of the call, or of a key of its context."""

    name: str
    in_context: bool
    relation: str  # "==" or ">"
    value: Value

    def __str__(self) -> str:
        return f"{'context.' * self.in_context}{self.name} {self.relation} {self.value}"

    def holds(self, arguments: Mapping[str, Any], context: Mapping[str, Any]) -> bool | None:
        """``None`` if the call does not say."""
        found = None if self.in_context else arguments.get(self.name)
        if found is None:
            found = context.get(self.name)
        if not isinstance(found, Value):
            return None
        if self.relation == "==":
            return fold(found) == fold(self.value)
        number, bound = as_number(found), as_number(self.value)
        return None if number is None or bound is None else number > bound


@dataclass(frozen=True)
class Leaning:
    name: str
    choices: tuple[Choice, ...]
    prior_log_odds: float = 0.0  # For a proposer with the default credit.
    proposer: str = ""  # The name of the model.

    @property
    def claim(self) -> Hashable:
        """What it says, whatever it is called."""
        return frozenset(self.choices)

    def renamed(self, catalogue: Catalogue) -> "Leaning":
        return replace(self, choices=tuple(choice.renamed(catalogue) for choice in self.choices))


@dataclass(frozen=True)
class Conditional:
    name: str
    cue: Cue
    choice: Choice

    @property
    def claim(self) -> Hashable:
        return self.cue, self.choice

    def renamed(self, catalogue: Catalogue) -> "Conditional":
        tested = catalogue.present_slot(Slot(self.choice.slot.tool, self.cue.name))
        cue = self.cue if self.cue.in_context else self.cue._replace(name=tested.argument)
        return Conditional(self.name, cue, self.choice.renamed(catalogue))


@dataclass(frozen=True)
class Factor:
    """It is in a request if any of its ``features`` is. It has been seen to sway ``slots``.

    A feature that was picked for its fit to the choices would explain them too well. So the call in
    which it first appeared, its ``debut``, is read as it was at the time: without the factor.
    """

    name: str
    features: tuple[str, ...]
    slots: tuple[Slot, ...] = ()
    rank: int = 0  # Of several factors in one request, the lowest rank speaks.
    debuts: tuple[str, ...] = ()
    replaces: tuple[str, ...] = ()  # The ids of its earlier versions.

    @property
    def claim(self) -> Hashable:
        return frozenset(self.features), frozenset(self.slots)

    def renamed(self, catalogue: Catalogue) -> "Factor":
        return replace(self, slots=tuple(map(catalogue.present_slot, self.slots)))

    def found(self, said: frozenset[str]) -> list[str]:
        """Its features among the ``terms`` of a request."""
        return [feature for feature, needed in self._terms.items() if needed and needed <= said]

    @cached_property
    def _terms(self) -> dict[str, frozenset[str]]:
        return {feature: terms(feature) for feature in self.features}


Reason = Leaning | Conditional | Factor


def spellings(text: str) -> dict[str, str]:
    """The stem of each word that carries meaning, with its spelling. "Not for work" is not about work."""
    return content_words(text[-MAX_REQUEST:])


def terms(text: str) -> frozenset[str]:
    return frozenset(spellings(text))


def request_of(context: Mapping[str, Any]) -> str | None:
    text = context.get(REQUEST)
    return text if isinstance(text, str) and text.strip() else None


def leaves(context: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """A context by dotted path, in its own spellings, without the request."""
    found: dict[str, Any] = {}
    for key, value in context.items():
        found |= leaves(value, f"{prefix}{key}.") if isinstance(value, Mapping) else {prefix + key: value}
    return {path: value for path, value in found.items() if path != REQUEST}


def arguments_of(call: Call, catalogue: Catalogue) -> dict[str, Any]:
    """By today's paths. The record of an answer holds one argument, and has the others in its context."""
    tool = catalogue.present(call.tool)
    if tool is None:
        return {}
    others = {tool.former.get(path, path): value for path, value in arguments_in(call.context).items()}
    return others | tool.flatten_stored(call.arguments)


def to_body(reason: Reason) -> dict[str, Any]:
    def plain(node: Any) -> Any:
        return list(map(plain, node)) if isinstance(node, tuple) else node

    parts = {name: plain(part) for name, part in asdict(reason).items() if part or name != "proposer"}
    return {"format": FORMAT, "type": type(reason).__name__.lower(), **parts}


def from_body(body: Mapping[str, Any]) -> Reason | None:
    """``None`` for a body that is damaged or from a later release. It stays in the log, and does nothing."""

    def slot(pair: Any) -> Slot:
        return Slot(*map(str, pair))

    def choice(pair: Any) -> Choice:
        return Choice(slot(pair[0]), scalar(pair[1]))

    def scalar(value: Any) -> Value:
        if not isinstance(value, Value):
            raise TypeError
        return value

    try:
        name = str(body["name"])
        match body["format"] == FORMAT and body["type"]:
            case "leaning":
                log_odds, proposer = as_number(body["prior_log_odds"]) or 0.0, str(body.get("proposer", ""))
                return Leaning(name, tuple(map(choice, body["choices"])), log_odds, proposer)
            case "conditional":
                return Conditional(name, Cue(*map(scalar, body["cue"])), choice(body["choice"]))  # type: ignore[arg-type]
            case "factor":
                features, *ids = (tuple(map(str, body[part])) for part in ("features", "debuts", "replaces"))
                return Factor(name, features, tuple(map(slot, body["slots"])), int(body["rank"]), *ids)
    except (LookupError, TypeError, ValueError):
        pass
    return None


@dataclass(frozen=True)
class Reasons:
    """A user's reasons in force, by id."""

    leanings: dict[str, Leaning] = field(default_factory=dict)
    conditionals: dict[str, Conditional] = field(default_factory=dict)
    factors: dict[str, Factor] = field(default_factory=dict)

    def keys(
        self, slot: Slot, arguments: Mapping[str, Any], context: Mapping[str, Any], id: str = ""
    ) -> Facts:
        """What the reasons add to the context of a choice in ``slot``, in the call ``id``."""
        added: dict[str, str] = {}
        for reason in self.conditionals.values():
            if reason.choice.slot == slot:
                holds = reason.cue.holds(arguments_in(context) | dict(arguments), leaves(context))
                added |= {} if holds is None else {str(reason.cue): "yes" if holds else "no"}
        swaying = [factor for factor in self.factors.values() if slot in factor.slots]
        if swaying and (text := request_of(context)):
            # One key for all of them, since at most two keys of a slot can matter at once.
            said = terms(text)
            present = (fold(f.name) for f in swaying if f.found(said) and id not in f.debuts)
            added[FACTOR] = next(present, NO_FACTOR)
        return tuple(added.items())

    def cued(self, seen: Observation, call: Call, catalogue: Catalogue) -> Observation:
        """The observation with the reasons' keys in its context."""
        added = self.keys(seen.slot, arguments_of(call, catalogue), call.context, call.id)
        return seen._replace(context=with_keys(seen.context, added)) if added else seen


def with_keys(context: Facts, added: Facts) -> Facts:
    return (*added, *(pair for pair in context if pair[0] not in dict(added)))


def in_force(records: Iterable[Record], catalogue: Catalogue) -> Reasons | None:
    """The reasons among records that have today's status, under today's names. ``None`` if there are none."""
    notes = [r for r in records if isinstance(r, Note) and r.topic == TOPIC and r.status is Status.ACCEPTED]
    if not notes:
        return None
    stored = {note.id: from_body(note.body) for note in sorted(notes, key=lambda note: (note.at, note.id))}
    found = {id: reason.renamed(catalogue) for id, reason in stored.items() if reason}
    factors = {id: reason for id, reason in found.items() if isinstance(reason, Factor)}
    replaced = {id for factor in factors.values() for id in factor.replaces}
    return Reasons(
        {id: reason for id, reason in found.items() if isinstance(reason, Leaning)},
        {id: reason for id, reason in found.items() if isinstance(reason, Conditional)},
        {id: factors[id] for id in sorted(factors, key=lambda id: factors[id].rank) if id not in replaced},
    )

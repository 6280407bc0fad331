"""What is believed about a user before any evidence, and its file format."""

import json
import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Self

from penchant.errors import InvalidInput, brief, optional
from penchant.results import Result
from penchant.tools import Slot, Value
from penchant.vocabulary import Link, link_from_dict, link_to_dict

FORMAT = 1
MAX_BYTES = 64 * 2**20


class Style(NamedTuple):
    """One way of holding preferences. A user has one style, in every slot, and it is inferred."""

    share: float  # Of the population.
    variety: float  # Multiplies each slot's concentration: a loyal user has little.
    hazard: float  # The chance of a change before each choice.
    hazard_per_day: float
    pull: float  # The chance of repeating a recent choice, whatever the habit.


class SlotPrior(NamedTuple):
    """The population's view of one slot."""

    base: Mapping[Value, float]  # For an array, each element's chance of being included.
    concentration: float = 1.0  # Low where users keep to a value of their own.
    habitual: bool | None = None  # Do users repeat their values? ``None`` if the data cannot say.
    leanings: Mapping[Value, Sequence[float]] = {}  # Each style's log-odds for a value, beside the base.


_TWO_YEARS = math.log(2) / 730
DEFAULT_STYLES = (
    Style(0.30, 0.3, 0.015, _TWO_YEARS, 0.005),
    Style(0.50, 0.9, 0.012, _TWO_YEARS, 0.005),
    Style(0.16, 3.0, 0.020, _TWO_YEARS, 0.020),
    Style(0.04, 1.0, 0.100, _TWO_YEARS, 0.300),
)


@dataclass(frozen=True)
class Prior(Result):
    """The population prior. ``Prior()`` is the default, and ``penchant.fit`` learns one from logs.

    It holds no user ids, and no value of an open domain that only a few users chose.
    """

    styles: tuple[Style, ...] = DEFAULT_STYLES
    memory: float = 0.3  # How far a user who changes leans toward values that they chose before.
    trait_hazard: float = 0.0001  # The chance that a trait changes, before each choice that bears on it.
    slots: Mapping[Slot, SlotPrior] = field(default_factory=dict, repr=False)
    links: tuple[Link, ...] = field(default=(), repr=False)
    diagnostics: Mapping[str, Any] = field(default_factory=dict, repr=False)
    draws: Mapping[str, Any] = field(default_factory=dict, repr=False, compare=False)  # Not saved.

    def __post_init__(self) -> None:
        chances = {"memory": [self.memory], "trait_hazard": [self.trait_hazard]}
        chances |= {
            name: [getattr(s, name) for s in self.styles] for name in ("hazard", "hazard_per_day", "pull")
        }
        positives = {name: [getattr(s, name) for s in self.styles] for name in ("share", "variety")}
        positives["concentration"] = [slot.concentration for slot in self.slots.values()]
        positives["base"] = [p for slot in self.slots.values() for p in slot.base.values()]
        leanings = [row for slot in self.slots.values() for row in slot.leanings.values()]
        if any(len(row) != len(self.styles) or not all(abs(x) < 50 for x in row) for row in leanings):
            raise InvalidInput("A prior's leanings must hold one moderate number for each style.")
        if not self.styles:
            raise InvalidInput("A prior needs at least one style.")
        for name, values in chances.items():
            if not all(0 <= value < 1 for value in values):
                raise InvalidInput(f"A prior's {name} must be at least 0 and below 1.")
        for name, values in positives.items():
            if not all(0 < value < math.inf for value in values):
                raise InvalidInput(f"A prior's {name} must be positive and finite.")

    def to_dict(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "kind": "prior",
            "styles": [style._asdict() for style in self.styles],
            "memory": self.memory,
            "trait_hazard": self.trait_hazard,
            "slots": [_slot_to_dict(slot, prior) for slot, prior in self.slots.items()],
            "links": [link_to_dict(link) for link in self.links],
            "diagnostics": dict(self.diagnostics),
        }

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        if not isinstance(data, Mapping) or data.get("kind") != "prior":
            raise InvalidInput('This is not a prior: it lacks "kind": "prior".')
        if data.get("format") != FORMAT:
            found = brief(data.get("format"))
            raise InvalidInput(f"The prior has format {found}, but this release reads format {FORMAT}.")
        slots = dict(map(_slot_from_dict, data["slots"]))
        styles = tuple(Style(**style) for style in data["styles"])
        links = tuple(map(link_from_dict, data["links"]))
        return cls(styles, data["memory"], data["trait_hazard"], slots, links, data["diagnostics"])

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the prior as JSON. A file already there is replaced only by a complete one."""
        partial = Path(f"{path}.{os.getpid()}.partial")
        try:
            partial.write_text(json.dumps(self.to_dict(), indent=1) + "\n", encoding="utf-8")
            partial.replace(path)
        except OSError as error:
            partial.unlink(missing_ok=True)
            raise InvalidInput(f"Cannot write the prior to {path}: {error.strerror}.") from error

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        try:
            with open(path, "rb") as file:
                content = file.read(MAX_BYTES + 1)
            if len(content) > MAX_BYTES:
                raise InvalidInput(f"It is larger than {MAX_BYTES >> 20} MB.")
            return cls.from_json(content)
        except (OSError, InvalidInput) as error:
            raise InvalidInput(f"Cannot read the prior {path}: {error}") from error

    def to_arviz(self) -> Any:
        """The posterior draws of a prior that was fitted in this process, as ArviZ data."""
        if not self.draws:
            raise InvalidInput("Only a prior that fit() has just returned holds draws; a saved one does not.")
        arviz = optional("arviz", "analysis")
        groups, labels = (
            {"posterior": self.draws["posterior"]},
            {k: self.draws[k] for k in ("coords", "dims")},
        )
        if int(arviz.__version__.split(".")[0]) >= 1:
            return arviz.from_dict(groups, **labels)
        return arviz.from_dict(**groups, **labels)


def _slot_to_dict(slot: Slot, prior: SlotPrior) -> dict[str, Any]:
    """Values go in pairs, since JSON's keys would lose their types."""
    pairs = {
        "base": [[value, chance] for value, chance in prior.base.items()],
        "leanings": [[value, list(row)] for value, row in prior.leanings.items()],
    }
    return slot._asdict() | prior._asdict() | pairs


def _slot_from_dict(data: Mapping[str, Any]) -> tuple[Slot, SlotPrior]:
    prior = SlotPrior(dict(data["base"]), data["concentration"], data["habitual"], dict(data["leanings"]))
    return Slot(data["tool"], data["argument"]), prior

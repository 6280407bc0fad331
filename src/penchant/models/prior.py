"""What is believed about a user before any evidence, and its file format."""

import json
import math
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, NamedTuple, Self

from penchant.errors import InvalidInput, brief, unknown
from penchant.files import write_whole
from penchant.models.circumstances import Feature
from penchant.models.effects import Effects, feature_from
from penchant.models.hypotheses import Manner
from penchant.models.quality import HAZARD_FLOORS, WEIGHTS
from penchant.models.samples import Samples
from penchant.models.tastes import TastePrior
from penchant.results import Result
from penchant.tools import Slot, Value
from penchant.vocabulary import Link, link_from_dict, link_to_dict

FORMAT = 2
MAX_BYTES = 64 * 2**20


class Style(NamedTuple):
    """One way of holding preferences. A user has one style, in every slot, and it is inferred."""

    share: float  # Of the population.
    variety: float  # Multiplies each slot's concentration: a loyal user has little.
    hazard: float  # The chance of a change before each choice.
    hazard_per_day: float
    pull: float  # The chance of repeating a recent choice, whatever the habit.
    lapse: float = 0.0  # The chance of an exception, however strong the habit.


class SlotPrior(NamedTuple):
    """The population's view of one slot."""

    base: Mapping[Value, float]  # For an array, each element's chance of being included.
    concentration: float = 1.0  # Low where users keep to a value of their own.
    habitual: bool | None = None  # Do users repeat their values? ``None`` if the data cannot say.
    leanings: Mapping[Value, Sequence[float]] = {}  # Each style's log-odds for a value, beside the base.
    effects: Effects | None = None
    tastes: TastePrior | None = None
    relevance: Mapping[Feature, float] = {}  # The odds that a user deviates by each feature.
    manners: Sequence[float] = ()  # The share of each ``Manner`` among those who do.


_TWO_YEARS = math.log(2) / 730
DEFAULT_STYLES = (
    Style(0.30, 0.1, 0.001, _TWO_YEARS, 0.003, 0.04),  # Steady.
    Style(0.34, 0.1, 0.001, _TWO_YEARS, 0.003, 0.16),  # Steady, with an exception now and then.
    Style(0.08, 0.8, 0.020, _TWO_YEARS, 0.005, 0.02),  # Changeable.
    Style(0.14, 2.5, 0.004, _TWO_YEARS, 0.010, 0.02),  # Fond of variety ...
    Style(0.11, 6.0, 0.004, _TWO_YEARS, 0.010, 0.02),  # ... and very much so.
    Style(0.03, 1.0, 0.100, _TWO_YEARS, 0.300, 0.02),  # Given to phases.
)
DEFAULT_MANNERS = (  # Steady, mild and shifting.
    Manner(0.5, 0.6, 0.01, 0.5),
    Manner(0.45, 8.0, 0.005, 0.0),
    Manner(0.05, 0.6, 0.5, 0.5),
)
DEFAULT_ODDS = {"context": 0.7, "argument": 0.3, "time": 0.1}
_SLOT_SINCE_2 = ("effects", "tastes", "relevance", "manners")
# The fields that format 2 added. They are saved as they are.
_SETTINGS = (
    "weights",
    "hazard_floors",
    "overlooked",
    "aversion",
    "odds",
    "pair_odds",
    "switch",
    "taste_width",
    "link_strength",
    "credits",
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
    draws: Samples = field(default_factory=Samples, repr=False, compare=False)  # Of what was fitted.
    _: KW_ONLY
    weights: Mapping[str, float] = field(default_factory=dict, repr=False)
    """What each kind of evidence is worth, in choices. A kind that is left out has its default."""
    hazard_floors: Mapping[str, float] = field(default_factory=dict, repr=False)
    """The least chance of a change, when a statement, a dislike or a correction contradicts the habit."""
    overlooked: float = field(default=0.3, repr=False)
    """The chance that a user lets a fill pass although its value does not suit them."""
    aversion: float = field(default=0.005, repr=False)
    """What a dislike leaves of a value's chance."""
    manners: tuple[Manner, ...] = field(default=DEFAULT_MANNERS, repr=False)
    odds: Mapping[str, float] = field(default_factory=dict, repr=False)
    """That a choice depends on the ``context``, another ``argument`` or the ``time``, against nothing."""
    pair_odds: float = field(default=0.15, repr=False)
    switch: float = field(default=0.005, repr=False)
    """The chance that what a choice depends on changes, before each choice."""
    link_strength: float = field(default=3.0, repr=False)
    """The ``variety`` at which a user follows an unfitted, built-in link to a scale half of the time."""
    taste_width: float = field(default=1.0, repr=False)
    """The spread of tastes for an attribute that was not fitted, in log-odds per typical difference."""
    credits: Mapping[str, float] = field(default_factory=dict, repr=False)
    """For each language model, by name, the share of the traits that it proposed in ``reflect`` that held."""

    def __post_init__(self) -> None:
        for name, defaults in (
            ("weights", WEIGHTS),
            ("hazard_floors", HAZARD_FLOORS),
            ("odds", DEFAULT_ODDS),
        ):
            for key in getattr(self, name).keys() - defaults.keys():
                raise unknown(f"key of a prior's {name}:", key, defaults)
            object.__setattr__(self, name, defaults | dict(getattr(self, name)))
        if not self.styles or len(self.manners) != len(DEFAULT_MANNERS):
            raise InvalidInput(
                "A prior needs at least one style, and a steady, a mild and a shifting manner."
            )
        for name, value in self._chances():
            if not 0 <= value < 1:
                raise InvalidInput(f"A prior's {name} must be at least 0 and below 1.")
        for name, value in self._positives():
            if not 0 < value < math.inf:
                raise InvalidInput(f"A prior's {name} must be positive and finite.")
        for slot in self.slots.values():
            _check_shapes(slot, len(self.styles))

    def _chances(self) -> Iterator[tuple[str, float]]:
        yield from (
            (name, getattr(self, name)) for name in ("memory", "trait_hazard", "overlooked", "switch")
        )
        yield from (("hazard_floors", floor) for floor in self.hazard_floors.values())
        yield from (("credits", credit) for credit in self.credits.values())
        for style in self.styles:
            yield from (
                (name, getattr(style, name)) for name in ("hazard", "hazard_per_day", "pull", "lapse")
            )
            yield "pull plus lapse", style.pull + style.lapse

    def _positives(self) -> Iterator[tuple[str, float]]:
        yield from (
            (name, getattr(self, name)) for name in ("aversion", "pair_odds", "taste_width", "link_strength")
        )
        yield from (("weights", weight) for weight in self.weights.values())
        yield from (("odds, unless they are 0,", odds) for odds in self.odds.values() if odds)
        yield from ((name, getattr(style, name)) for style in self.styles for name in ("share", "variety"))
        for slot in self.slots.values():
            yield "concentration", slot.concentration
            yield from (("base", chance) for chance in slot.base.values())
            yield from (("relevance", odds) for odds in (*slot.relevance.values(), *slot.manners))

    def to_dict(self) -> dict[str, Any]:
        """A prior that needs nothing newer is written as format 1, so that the first release can read it."""
        data = {
            "format": FORMAT,
            "kind": "prior",
            "styles": [_without_unused(style._asdict(), ["lapse"]) for style in self.styles],
            "memory": self.memory,
            "trait_hazard": self.trait_hazard,
            "slots": [_slot_to_dict(slot, prior) for slot, prior in self.slots.items()],
            "links": [link_to_dict(link) for link in self.links],
            "diagnostics": dict(self.diagnostics),
        }
        settings = {name: getattr(self, name) for name in _SETTINGS}
        settings["manners"] = [manner._asdict() for manner in self.manners]
        if self.draws:
            return data | settings | {"draws": self.draws.to_dict()}
        return data | settings if self._is_newer() else data | {"format": 1}

    def _is_newer(self) -> bool:
        plain = Prior()
        is_tuned = any(getattr(self, name) != getattr(plain, name) for name in (*_SETTINGS, "manners"))
        is_situated = any(getattr(slot, name) for slot in self.slots.values() for name in _SLOT_SINCE_2)
        return is_tuned or is_situated or any(style.lapse for style in self.styles)

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        if not isinstance(data, Mapping) or data.get("kind") != "prior":
            raise InvalidInput('This is not a prior: it lacks "kind": "prior".')
        if data.get("format") not in (1, FORMAT):
            found = brief(data.get("format"))
            raise InvalidInput(f"The prior has format {found}, but this release reads up to {FORMAT}.")
        slots = dict(map(_slot_from_dict, data["slots"]))
        styles = tuple(Style(**style) for style in data["styles"])
        links = tuple(map(link_from_dict, data["links"]))
        settings = {name: data[name] for name in _SETTINGS if name in data}
        if "manners" in data:
            settings["manners"] = tuple(Manner(**manner) for manner in data["manners"])
        if "draws" in data:
            settings["draws"] = Samples.from_dict(data["draws"])
        return cls(
            styles, data["memory"], data["trait_hazard"], slots, links, data["diagnostics"], **settings
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the prior as JSON. A file already there is replaced only by a complete one.

        Its draws are left out if ``load`` would refuse the file with them as too large.
        """
        data = self.to_dict()
        text = json.dumps(data, indent=1) + "\n"
        if len(text) > MAX_BYTES and data.pop("draws", None):
            text = json.dumps(data, indent=1) + "\n"
        write_whole(path, text, "the prior")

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
        """The posterior draws of what was fitted, with the sampler's statistics, as ArviZ data."""
        if not self.draws:
            raise InvalidInput("This prior holds no draws. One that fit() learned does, from format 2 on.")
        return self.draws.to_arviz()


def _check_shapes(slot: SlotPrior, styles: int) -> None:
    if any(len(row) != styles or not all(abs(x) < 50 for x in row) for row in slot.leanings.values()):
        raise InvalidInput("A prior's leanings must hold one moderate number for each style.")
    if len(slot.manners) not in (0, len(DEFAULT_MANNERS)):
        raise InvalidInput("A prior's slot must give a share for each manner, or for none.")
    if slot.effects is not None and not slot.effects.is_sound():
        raise InvalidInput("A prior's effects must hold one finite weight for each level and value.")
    if slot.tastes is not None and not slot.tastes.is_sound():
        raise InvalidInput("A prior's tastes need a finite mean and a positive definite covariance.")


def _slot_to_dict(slot: Slot, prior: SlotPrior) -> dict[str, Any]:
    """Values go in pairs, since JSON's keys would lose their types."""
    pairs = {
        "base": [[value, chance] for value, chance in prior.base.items()],
        "leanings": [[value, list(row)] for value, row in prior.leanings.items()],
        "relevance": [[*feature, odds] for feature, odds in prior.relevance.items()],
        "effects": prior.effects and prior.effects.to_dict(),
        "tastes": prior.tastes and prior.tastes._asdict(),
        "manners": list(prior.manners),
    }
    return _without_unused(slot._asdict() | prior._asdict() | pairs, _SLOT_SINCE_2)


def _without_unused(data: dict[str, Any], names: Sequence[str]) -> dict[str, Any]:
    return {name: value for name, value in data.items() if value or name not in names}


def _slot_from_dict(data: Mapping[str, Any]) -> tuple[Slot, SlotPrior]:
    prior = SlotPrior(dict(data["base"]), data["concentration"], data["habitual"], dict(data["leanings"]))
    tastes = data.get("tastes")
    prior = prior._replace(
        effects=Effects.from_dict(data["effects"]) if data.get("effects") else None,
        tastes=TastePrior(**tastes | {"names": tuple(tastes["names"])}) if tastes else None,
        relevance={feature_from(parts): parts[3] for parts in data.get("relevance", ())},
        manners=tuple(data.get("manners", ())),
    )
    return Slot(data["tool"], data["argument"]), prior

"""What the engine believes about one argument of one tool, for one user."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Any, NamedTuple, Self

import numpy as np

from penchant.engine.beliefs import display, frames
from penchant.errors import InvalidInput, brief, one_line, unknown
from penchant.models import Beta, Effect, TradeOff, interval
from penchant.results import FrozenDict, Result
from penchant.tools import Slot, Value, fold, position

FORMAT = 2  # A belief with no effects and no trade-offs is written as format 1.
MAX_EXPLAINED = 12  # Items of evidence.


class State(StrEnum):
    ESTABLISHED = "established"
    UNCERTAIN = "uncertain"
    REVISED = "revised"


class Evidence(NamedTuple):
    """One item behind a belief."""

    id: str
    at: datetime
    value: Any
    kind: str  # choice, acceptance, correction, statement or dislike
    weight: float  # In choices.
    expected: float  # The chance that the model gave it beforehand: the lower, the more it taught.
    context: Mapping[str, str]


class _OnDemand:
    """A field that may be given as a function, which is called when the field is first read."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __set__(
        self, belief: "Belief", value: tuple[Evidence, ...] | Callable[[], tuple[Evidence, ...]]
    ) -> None:
        vars(belief)[self._name] = value

    def __get__(self, belief: "Belief | None", owner: type) -> tuple[Evidence, ...]:
        if belief is None:
            raise AttributeError(self._name)  # So the field has no default.
        held = vars(belief)[self._name]
        found: tuple[Evidence, ...] = held() if callable(held) else held
        vars(belief)[self._name] = found
        return found


@dataclass(frozen=True, kw_only=True, repr=False)
class Belief(Result):
    """The posterior predictive of the user's next choice, and how far it can be trusted."""

    tool: str
    argument: str
    probabilities: Mapping[Value, float]
    """For an array, each element's chance of being included."""
    unseen: float
    """The chance of a value that ``probabilities`` does not list."""
    best: Value | None
    entropy: float
    """In nats. For an array, the mean over its elements."""
    change_probability: float
    state: State
    evidence: _OnDemand = _OnDemand()
    """A tuple of the user's last 64 items about this argument, oldest first."""
    former: Value | None
    """The value that led before the change, if ``state`` is revised."""
    population: Mapping[Value, float]
    """The probabilities for a user about whom nothing is known."""
    support: Mapping[Value, float]
    """The weight of the user's own evidence for each value, in choices."""
    avoided: tuple[Value, ...]
    staleness: float
    many: bool
    """Is the argument an array?"""
    transfer: str | None
    """The path by which other tools bear on this one."""
    transferred: float
    """The weight of the evidence in those tools, in choices."""
    depends_on: str | None
    """The key of the context that this preference most probably depends on."""
    _betas: Callable[[Value], list[Beta]] = field(compare=False)
    _contrasts: Callable[[], tuple[tuple[Effect, ...], tuple[TradeOff, ...]]] = field(compare=False)
    _follows: frozenset[str] = field(default=frozenset(), compare=False)  # The arguments that may move it.
    _chosen_with: Callable[[], set[tuple[str, str]]] = field(default=set, compare=False)  # Their past values.

    @property
    def effects(self) -> tuple[Effect, ...]:
        """How the circumstances that matter move the choice, with 90% intervals."""
        return self._contrasts()[0]

    @property
    def trade_offs(self) -> tuple[TradeOff, ...]:
        """What each attribute of the options is worth to the user, with 90% intervals."""
        return self._contrasts()[1]

    def interval(self, value: Value, mass: float = 0.9) -> tuple[float, float]:
        """A central credible interval for a value's chance, widened to hold its mean if it must be."""
        if not 0 < mass < 1:
            raise InvalidInput(f"An interval's mass must be between 0 and 1, not {brief(mass)}.")
        listed = self._listed(value)
        if listed is None:
            return 0.0, self.unseen
        return interval(self._betas(listed), self.probabilities[listed], mass)

    def sample(self, n: int = 1, *, seed: int | None = None) -> list[Any]:
        """Draws of the next choice. ``None`` is an unseen value, and an array's draws are lists."""
        if not isinstance(n, int | np.integer) or not 0 <= n <= 10**7:
            raise InvalidInput(f"n must be a whole number of samples, up to ten million, not {brief(n)}.")
        rng, values = np.random.default_rng(seed), [*self.probabilities, None]
        chances = np.array([*self.probabilities.values(), self.unseen])
        if self.many:
            return [
                [values[k] for k in np.flatnonzero(row)]
                for row in rng.random((n, len(values) - 1)) < chances[:-1]
            ]
        return [values[k] for k in rng.choice(len(values), n, p=chances / chances.sum())]

    def quantile(self, q: float) -> Value:
        """For numbers and times of day: the value at or below which lies a share ``q`` of those listed."""
        places = {v: place for v in self.probabilities if (place := position(v)) is not None}
        if not places or not 0 <= q <= 1:
            raise InvalidInput("A quantile needs numbers or times of day, and a share between 0 and 1.")
        values = sorted(places, key=places.__getitem__)
        below = np.cumsum([self.probabilities[value] for value in values])
        return values[int(np.searchsorted(below, q * below[-1]))]

    def to_frame(self) -> Any:
        """A pandas data frame with one row for each value."""
        return frames.frame(value_rows(self))

    def effects_frame(self) -> Any:
        """A pandas data frame with one row for each effect and trade-off, and its 90% interval.

        An effect's ``estimate`` is the chance of ``value`` with ``feature`` at ``level``. A trade-off's is
        what one more of ``feature`` is worth in ``unit``, or in log-odds if it has none.
        """
        slot = Slot(self.tool, self.argument)
        rows = [*frames.effect_rows(slot, self.effects), *frames.trade_off_rows(slot, self.trade_offs)]
        return frames.frame(rows, frames.EFFECT_COLUMNS)

    def explain(self) -> str:
        """The belief and what led to it, in plain words."""
        unseen = f"unseen {self.unseen:.0%}" if self.unseen else ""
        shown = ", ".join(filter(None, [display.chances(self.probabilities), unseen]))
        lines = [f"{self.tool}.{self.argument} is {self.state}: {shown}.", *self._remarks()]
        if not self.evidence:
            return "\n".join([*lines, "There is no evidence about this argument itself."])
        heading = "Evidence, the latest:" if len(self.evidence) > MAX_EXPLAINED else "Evidence:"
        return "\n".join([*lines, heading, *map(_described, self.evidence[-MAX_EXPLAINED:])])

    def _remarks(self) -> Iterator[str]:
        if self.state is State.REVISED:
            yield f"It has changed from {self.former} ({self.change_probability:.0%} likely)."
        if self.depends_on is not None:
            yield f"It depends on the context's {self.depends_on}."
        yield from map(display.effect_text, self.effects)
        yield from map(display.trade_off_text, self.trade_offs)
        if self.avoided:
            yield f"The user avoids {', '.join(map(str, self.avoided))}."
        if self.staleness >= 0.25:
            yield f"It is old: {self.staleness:.0%} of habits would have changed since it was last seen."
        if self.transfer:
            yield f"From other {'tools' if '→' in self.transfer else 'options'}: {self.transfer}."

    def _listed(self, value: Value) -> Value | None:
        if isinstance(value, Value) and value in self.probabilities:
            return value
        listed = next((known for known in self.probabilities if fold(known) == fold(value)), None)
        if listed is None and not self.unseen:
            raise unknown(f"value of {self.argument}:", value, self.probabilities)
        return listed

    def to_dict(self) -> dict[str, Any]:
        """JSON's keys are strings, so ``values`` lists them again with their types."""
        data = {name: value for name, value in vars(self).items() if not name.startswith("_")}
        if self.effects or self.trade_offs:
            data["effects"] = [effect._asdict() for effect in self.effects]
            data["trade_offs"] = [trade_off._asdict() for trade_off in self.trade_offs]
        return data | {
            "format": FORMAT if "effects" in data else 1,
            "values": list(self.probabilities),
            "probabilities": dict(self.probabilities),
            "state": self.state.value,
            "evidence": [_evidence_to_dict(item) for item in self.evidence],
            "population": [self.population[value] for value in self.probabilities],
            "support": [self.support.get(value, 0.0) for value in self.probabilities],
            "avoided": list(self.avoided),
            "betas": [[list(beta) for beta in self._betas(value)] for value in self.probabilities],
        }

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        fields = dict(data)
        found = fields.pop("format")
        if found not in (1, FORMAT):
            raise InvalidInput(
                f"The belief has format {brief(found)}, but this release reads up to {FORMAT}."
            )
        effects = tuple(Effect(**effect) for effect in fields.pop("effects", ()))
        trade_offs = tuple(TradeOff(**trade_off) for trade_off in fields.pop("trade_offs", ()))
        values, chances = fields.pop("values"), fields["probabilities"]
        betas = dict(zip(values, fields.pop("betas"), strict=True))
        fields |= {
            "probabilities": FrozenDict({v: chances[v if v in chances else _json_key(v)] for v in values}),
            "state": State(data["state"]),
            "evidence": tuple(map(_evidence_from_dict, data["evidence"])),
            "population": FrozenDict(zip(values, data["population"], strict=True)),
            "support": FrozenDict(
                {v: weight for v, weight in zip(values, data["support"], strict=True) if weight}
            ),
            "avoided": tuple(data["avoided"]),
        }
        return cls(
            **fields,
            _betas=lambda value: [(w, a, b) for w, a, b in betas.get(value, ())],
            _contrasts=lambda: (effects, trade_offs),
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).from_dict, (self.to_dict(),)

    def __repr__(self) -> str:
        top = display.likeliest(self.probabilities, 4)
        chances = [f"{brief(value, 30)} {self.probabilities[value]:.0%}" for value in top]
        if self.unseen:
            chances.append(f"unseen {self.unseen:.0%}")
        return one_line(f"Belief({self.tool}.{self.argument}: {self.state}; {', '.join(chances)})")

    def _repr_html_(self) -> str:
        shown = display.likeliest(self.probabilities)
        rows = [(value, self.probabilities[value], *self.interval(value)) for value in shown]
        return display.chances_html(f"{self.tool}.{self.argument}: {self.state}", rows, self.unseen)


def changed(belief: Belief, **changes: Any) -> Belief:
    """``dataclasses.replace``, without reading the evidence."""
    other = object.__new__(Belief)
    vars(other).update(vars(belief), **changes)
    return other


def value_rows(belief: Belief) -> Iterator[dict[str, Any]]:
    for value, probability in belief.probabilities.items():
        low, high = belief.interval(value)
        yield {
            "tool": belief.tool,
            "argument": belief.argument,
            "value": value,
            "probability": probability,
            "low": low,
            "high": high,
            "state": belief.state.value,
            "entropy": belief.entropy,
            "change_probability": belief.change_probability,
        }


def entropy(probabilities: Mapping[Value, float], unseen: float, many: bool) -> float:
    def surprise(p: float) -> float:
        return -p * math.log(p) if 0 < p < 1 else 0.0

    if many:
        return sum(surprise(p) + surprise(1 - p) for p in probabilities.values()) / max(len(probabilities), 1)
    return sum(map(surprise, probabilities.values())) + surprise(unseen)


def _described(item: Evidence) -> str:
    value = ", ".join(map(str, item.value)) if isinstance(item.value, tuple) else item.value
    context = "".join(f" when {key} is {known}" for key, known in item.context.items())
    return (
        f"  {item.at:%Y-%m-%d} {item.kind} of {value}{context}: "
        f"weight {item.weight:.3g}, {item.expected:.0%} expected beforehand (id {item.id})"
    )


def _json_key(value: Value) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _evidence_to_dict(item: Evidence) -> dict[str, Any]:
    value = list(item.value) if isinstance(item.value, tuple) else item.value
    return item._asdict() | {"at": item.at.isoformat(), "value": value, "context": dict(item.context)}


def _evidence_from_dict(data: Mapping[str, Any]) -> Evidence:
    value = tuple(data["value"]) if isinstance(data["value"], list) else data["value"]
    read = {"at": datetime.fromisoformat(data["at"]), "value": value, "context": FrozenDict(data["context"])}
    return Evidence(**{**data, **read})

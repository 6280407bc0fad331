"""``Profile`` is everything that is believed about one user, and ``Timeline`` is how a belief came to be."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from penchant.engine.beliefs import display, frames, plots
from penchant.engine.beliefs.belief import Belief, State, value_rows
from penchant.errors import one_line
from penchant.evidence import Rule, to_dict
from penchant.models import TradeOff
from penchant.results import FrozenDict
from penchant.tools import Slot, Value


@dataclass(frozen=True, repr=False)
class Profile:
    user: str
    beliefs: tuple[Belief, ...]
    """For each preference that the user's evidence bears on, directly or by transfer."""
    traits: Mapping[str, Mapping[Value, float]]
    """The posterior of each trait that has evidence."""
    rules: tuple[Rule, ...]
    """Proposed and accepted rules, with those for everybody."""
    expired: tuple[Rule, ...]
    """The rules that bind no more, since their time is up."""
    stale: Mapping[str, str]
    """Why a rule, by id, no longer makes sense under today's schema."""
    skipped: Mapping[str, int]
    """How often the log names a tool, argument or value that today's schema lacks."""
    trade_offs: Mapping[Slot, tuple[TradeOff, ...]] = field(default_factory=FrozenDict)
    """By tool and argument, for each that was chosen among options with attributes. Ids are among them."""

    def to_dict(self) -> dict[str, Any]:
        weighed = [slot._asdict() | t._asdict() for slot, each in self.trade_offs.items() for t in each]
        return {
            "user": self.user,
            "beliefs": [belief.to_dict() for belief in self.beliefs],
            "traits": {name: dict(chances) for name, chances in self.traits.items()},
            "rules": [to_dict(rule) for rule in self.rules],
            "expired": [to_dict(rule) for rule in self.expired],
            "stale": dict(self.stale),
            "skipped": dict(self.skipped),
            **({"trade_offs": weighed} if weighed else {}),
        }

    def to_frame(self) -> Any:
        """A pandas data frame with one row for each value of each belief."""
        return frames.frame(row for belief in self.beliefs for row in value_rows(belief))

    def effects_frame(self) -> Any:
        """Every effect and trade-off, in the columns of ``Belief.effects_frame``."""
        rows = [row for b in self.beliefs for row in frames.effect_rows(Slot(b.tool, b.argument), b.effects)]
        rows += [row for slot, each in self.trade_offs.items() for row in frames.trade_off_rows(slot, each)]
        return frames.frame(rows, frames.EFFECT_COLUMNS)

    def __repr__(self) -> str:
        traits = (f"Trait({name}: {display.chances(chances)})" for name, chances in self.traits.items())
        held = (f"Rule({rule.tool or rule.trait}: {rule.expression}; {rule.status})" for rule in self.rules)
        past = (f"Rule({rule.tool or rule.trait}: {rule.expression}; expired)" for rule in self.expired)
        return "\n  ".join(
            map(one_line, [f"Profile({self.user!r})", *map(repr, self.beliefs), *traits, *held, *past])
        )

    def _repr_html_(self) -> str:
        rows: list[Iterable[object]] = [
            *([f"{b.tool}.{b.argument}", b.state, display.chances(b.probabilities)] for b in self.beliefs),
            *([name, "trait", display.chances(levels)] for name, levels in self.traits.items()),
            *([rule.tool or rule.trait, f"{rule.status} rule", rule.expression] for rule in self.rules),
        ]
        return display.table_html(self.user, ["about", "state", "held"], rows)


class Step(NamedTuple):
    at: datetime
    value: Any
    belief: Belief  # Just after it.


@dataclass(frozen=True, repr=False)
class Timeline:
    """A belief after each item of its own evidence."""

    steps: tuple[Step, ...]

    @property
    def change_points(self) -> tuple[datetime, ...]:
        """When each revision was first recognised."""
        marks = [(step.belief.state is State.REVISED, step.belief.best) for step in self.steps]
        pairs = zip(self.steps, marks, [None, *marks], strict=False)
        return tuple(step.at for step, mark, before in pairs if mark[0] and mark != before)

    def to_frame(self) -> Any:
        """A pandas data frame with one row for each value at each step."""
        return frames.frame({"at": step.at, **row} for step in self.steps for row in value_rows(step.belief))

    def plot(self, ax: Any = None) -> Any:
        """Each value's probability over time, with 90% intervals and change points. Returns the axes."""
        return plots.plot([(step.at, step.belief) for step in self.steps], self.change_points, ax)

    def __repr__(self) -> str:
        return (
            "\n".join(f"{at:%Y-%m-%d}  {value!r} → {belief!r}" for at, value, belief in self.steps)
            or "Timeline()"
        )

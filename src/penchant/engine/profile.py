"""Everything that is believed about one user, and how a belief came to be."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, NamedTuple

from penchant.engine import binding, display, history, states
from penchant.engine.belief import Belief, State
from penchant.engine.core import Core
from penchant.evidence import Rule, Status, to_dict
from penchant.evidence.standing import current, unexpired
from penchant.models.observations import Kind
from penchant.models.posterior import levels
from penchant.models.slots import model_odds
from penchant.models.user import Model, UserState
from penchant.reasons import posteriors as reasoned
from penchant.results import FrozenDict
from penchant.tools import Argument, Value


@dataclass(frozen=True)
class Hypothesis:
    """A reason behind a user's choices, with its posterior probability."""

    kind: Literal["trait", "conditional"]
    text: str
    posterior: float
    slots: tuple[str, ...]
    """The arguments that it rests on, as ``tool.argument``."""
    id: str | None = None
    """Set if it is an item of the log, which ``retract`` can undo."""

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"slots": list(self.slots)}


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

    def to_dict(self) -> dict[str, Any]:
        return {
            "user": self.user,
            "beliefs": [belief.to_dict() for belief in self.beliefs],
            "traits": {name: dict(chances) for name, chances in self.traits.items()},
            "rules": [to_dict(rule) for rule in self.rules],
            "expired": [to_dict(rule) for rule in self.expired],
            "stale": dict(self.stale),
            "skipped": dict(self.skipped),
        }

    def to_frame(self) -> Any:
        """A pandas data frame with one row for each value of each belief."""
        return display.frame(row for belief in self.beliefs for row in display.rows(belief))

    def __repr__(self) -> str:
        traits = (f"Trait({name}: {display.chances(chances)})" for name, chances in self.traits.items())
        held = (f"Rule({rule.tool or rule.trait}: {rule.expression}; {rule.status})" for rule in self.rules)
        past = (f"Rule({rule.tool or rule.trait}: {rule.expression}; expired)" for rule in self.expired)
        return "\n  ".join([f"Profile({self.user!r})", *map(repr, self.beliefs), *traits, *held, *past])

    def _repr_html_(self) -> str:
        return display.profile_html(self.user, self.beliefs, self.traits, self.rules)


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
        return display.frame(
            {"at": step.at, **row} for step in self.steps for row in display.rows(step.belief)
        )

    def plot(self, ax: Any = None) -> Any:
        """Each value's probability over time, with 90% intervals and change points. Returns the axes."""
        return display.plot([(step.at, step.belief) for step in self.steps], self.change_points, ax)

    def __repr__(self) -> str:
        return (
            "\n".join(f"{at:%Y-%m-%d}  {value!r} → {belief!r}" for at, value, belief in self.steps)
            or "Timeline()"
        )


def profile(engine: Core, user: str, at: datetime) -> Profile:
    from penchant.logs.importing import Tally

    known = engine._history(user)
    model, state = known.model, engine._histories.state(user, known, at)
    linked = {link.slot for name in state.traits for link in model.graph.links_to(name)}
    if known.reasons:
        linked |= {choice.slot for trait in known.reasons.leanings.values() for choice in trait.choices}
    touched = [a for a in engine.tools.arguments() if a.slot in state.slots or a.slot in linked]
    beliefs = [
        engine._beliefs(user, known, [a], at, {})[a.path] for a in touched if engine._is_preference(a.slot)
    ]
    every, now = (*engine._history(None).rules, *known.rules), engine._now()
    standing = [rule for rule in every if rule.status is not Status.RETRACTED]
    held = [rule for rule in standing if not binding.expired(rule, now)]
    tally = Tally(engine.tools)
    for _ in tally.through(engine._store.read(user).records):
        pass
    report = tally.report(0)
    return Profile(
        user,
        tuple(belief for belief in beliefs if belief.evidence or belief.transfer),
        FrozenDict(_traits(model, state)),
        tuple(held),
        tuple(rule for rule in standing if binding.expired(rule, now)),
        FrozenDict(binding.stale(engine.tools, engine._all_links, held)),
        FrozenDict({**report.unknown_tools, **report.unknown_arguments, **report.unknown_values}),
    )


def hypotheses(engine: Core, user: str, at: datetime) -> list[Hypothesis]:
    known = engine._history(user)
    state, added = engine._histories.state(user, known, at), reasoned.added_keys(known)
    found = [Hypothesis(*account) for account in reasoned.accounts(known, state, at.toordinal())]
    for name, chances in _traits(known.model, state).items():
        level = max(chances, key=chances.__getitem__)
        slots = tuple(str(source.slot) for source in state.traits[name].sources if source.slot.tool)
        found.append(Hypothesis("trait", f"{name} is {level}", chances[level], slots))
    for slot, tracked in state.slots.items():
        for key, chance in model_odds(tracked).items():
            rival = tracked.rivals[key] if key is not None and engine._is_preference(slot) else None
            if key is None or key in added or rival is None or not (len(rival.branches) > 1 or rival.stated):
                continue
            argument = engine.tools.argument(slot)
            under = {v: engine._beliefs(user, known, [argument], at, {key: v}) for v in rival.branches if v}
            cases = ", ".join(
                f"{beliefs[slot.argument].best} for {value}" for value, beliefs in under.items()
            )
            found.append(Hypothesis("conditional", f"{slot} depends on {key}: {cases}", chance, (str(slot),)))
    return sorted(found, key=lambda hypothesis: -hypothesis.posterior)


def timeline(engine: Core, user: str, argument: Argument, context: Mapping[str, Any]) -> Timeline:
    known = engine._history(user)
    model, state, steps = known.model, known.model.start, []
    items, _ = unexpired(current(engine._store.read(user).records), engine._now())
    for seen in history.timeline(engine.tools, items):
        state = model.update(state, seen)
        if seen.slot == argument.slot and seen.kind is not Kind.UNREMARKED:
            reading = reasoned.reading(known, state, seen.slot, seen.day, context)
            steps.append(Step(seen.at, seen.value, states.belief_of(argument, reading, engine.policy)))
    return Timeline(tuple(steps))


def _traits(model: Model, state: UserState) -> dict[str, Mapping[Value, float]]:
    every = {
        name: levels(model.graph.traits[name], trait, state.style) for name, trait in state.traits.items()
    }
    return {name: FrozenDict(chances) for name, chances in every.items() if chances}

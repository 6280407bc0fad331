"""Does a preference shown in three tools reach a fourth, and nothing else?

The labels say which trait each argument really has, and the engine never sees them. For each labelled
argument and each end of its scale (or each of two head counts), a new user makes that kind of choice in
three other tools with the same label. Sources are drawn by label, so a source that the engine failed to
link counts against it too.
"""

import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

from penchant.engine.engine import Engine
from penchant.tools import Catalogue, Slot, Value, load_tools
from penchant.tools.domain import fold

Label = Mapping[str, Any]

SOURCES = 3
CHOICES = 4  # In each source tool, one a day.
MOVED = 0.05
HEAD_COUNTS = (2, 3)
_START = datetime(2025, 1, 1, tzinfo=UTC)
_END = _START + timedelta(days=CHOICES)


class Trial(NamedTuple):
    """One user's outcome. ``guess`` is ``None`` when ``best_guess`` left the argument out."""

    target: Slot
    trait: str
    end: str
    guess: Value | None
    right: bool


@dataclass(frozen=True)
class Transfer:
    """Of the ``unrelated`` arguments, ``moved`` holds those that moved for some user."""

    trials: tuple[Trial, ...]
    unrelated: int
    moved: tuple[Slot, ...]

    def to_dict(self) -> dict[str, Any]:
        groups = sorted({(trial.trait, trial.end) for trial in self.trials})
        return {
            **_shares(self.trials),
            "by_trait": {
                f"{trait} {end}": _shares([t for t in self.trials if (t.trait, t.end) == (trait, end)])
                for trait, end in groups
            },
            "unrelated": self.unrelated,
            "moved": len(self.moved) / max(self.unrelated, 1),
        }


def run(tools: Sequence[Mapping[str, Any]], labels: Sequence[Label], seed: int = 0) -> Transfer:
    """Measure transfer on ``tools``, with their enums shuffled.

    A label has ``tool``, ``argument`` and ``trait`` (``None`` for an unrelated argument), and for a scale
    the values at its ``high`` and ``low`` ends. Of the common values, only ``party_size`` is tried, since
    the labels do not say which spellings of the others mean the same.
    """
    rng = random.Random(seed)
    catalogue = load_tools(_shuffled(list(tools), rng))
    unrelated = [_slot(label) for label in labels if label["trait"] is None]
    trials, moved = [], set()
    with Engine(catalogue) as engine:
        before = {slot: _chances(engine, "nobody", slot) for slot in unrelated}
        for number, (target, end, sources) in enumerate(_cases(catalogue, labels, rng)):
            user, slot = f"user {number}", _slot(target)
            for source in sources:
                call = catalogue[source["tool"]].nest(
                    {source["argument"]: _pick(catalogue, source, end, rng)}
                )
                for day in range(CHOICES):
                    engine.observe(user, source["tool"], call, at=_START + timedelta(days=day))
            guess = _guess(catalogue, engine.decide(user, slot.tool, at=_END).best_guess, slot)
            right = guess is not None and fold(guess) in map(fold, _wanted(catalogue, target, end))
            trials.append(Trial(slot, target["trait"], end, guess, right))
            moved |= {s for s in unrelated if _distance(before[s], _chances(engine, user, s)) > MOVED}
    return Transfer(tuple(trials), len(unrelated), tuple(sorted(moved)))


def _cases(
    catalogue: Catalogue, labels: Sequence[Label], rng: random.Random
) -> Iterator[tuple[Label, str, list[Label]]]:
    """Each target with one end of its trait, and sources in three other tools."""
    for target in labels:
        ends = map(str, HEAD_COUNTS) if target["trait"] == "party_size" else ("high", "low")
        for end in ends:
            if not _wanted(catalogue, target, end):
                continue
            peers = [p for p in labels if p["trait"] == target["trait"] and _wanted(catalogue, p, end)]
            rng.shuffle(peers)
            by_tool = {peer["tool"]: peer for peer in peers if peer["tool"] != target["tool"]}
            if len(by_tool) >= SOURCES:
                yield target, end, rng.sample(list(by_tool.values()), SOURCES)


def _wanted(catalogue: Catalogue, label: Label, end: str) -> list[Value]:
    """The values that are right at one end."""
    domain = catalogue.argument(_slot(label)).domain
    values = map(domain.canonical, [end] if end.isdigit() else label.get(end) or ())
    return [value for value in values if value is not None]


def _pick(catalogue: Catalogue, label: Label, end: str, rng: random.Random) -> Value | list[Value]:
    value = rng.choice(_wanted(catalogue, label, end))
    return [value] if catalogue.argument(_slot(label)).domain.many else value


def _guess(catalogue: Catalogue, call: Mapping[str, Any], slot: Slot) -> Value | None:
    found = catalogue[slot.tool].flatten(call).get(slot.argument)
    return ", ".join(map(str, found)) if isinstance(found, list | tuple) else found


def _slot(label: Label) -> Slot:
    return Slot(label["tool"], label["argument"])


def _chances(engine: Engine, user: str, slot: Slot) -> Mapping[Value, float]:
    return engine.belief(user, *slot, at=_END).probabilities


def _distance(first: Mapping[Value, float], second: Mapping[Value, float]) -> float:
    return max((abs(first.get(value, 0) - second.get(value, 0)) for value in {*first, *second}), default=0.0)


def _shares(trials: Sequence[Trial]) -> dict[str, float]:
    right, wrong = sum(t.right for t in trials), sum(not t.right and t.guess is not None for t in trials)
    return {"trials": len(trials), "right": right / max(len(trials), 1), "wrong": wrong / max(len(trials), 1)}


def _shuffled(node: Any, rng: random.Random) -> Any:
    if isinstance(node, list):
        return [_shuffled(item, rng) for item in node]
    if not isinstance(node, Mapping):
        return node
    return {
        key: rng.sample(item, len(item)) if key == "enum" and isinstance(item, list) else _shuffled(item, rng)
        for key, item in node.items()
    }

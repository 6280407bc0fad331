"""What a user has said to hold in some circumstances, such as "economy when the trip is short".

Where its condition is met, a statement that still holds outweighs whatever else is predicted, ``p``:

    q(x) = (weight · [x is the value] + p(x)) / (weight + 1)

and a dislike leaves little of its value's chance. Whether it still holds is uncertain. That chance starts at
the statement's reliability, and the choices that are made under its condition update it by Bayes' rule.
"""

from collections.abc import Sequence
from typing import NamedTuple

from penchant.models.circumstances import Circumstances, Facts
from penchant.models.filter import Array
from penchant.tools import Value

MAX_CONDITIONS = 32
HAZARD = 0.01  # That a statement stops holding, before each choice under its condition.
DEAD = 1e-3  # A statement that is less likely than this to hold is dropped.


class Condition(NamedTuple):
    when: Facts
    value: Value
    is_dislike: bool
    holds: float
    day: int
    former: Value | None = None  # What had been stated for the same condition.
    choices: int = 0  # That have been made under it.

    def applies(self, circumstances: Circumstances) -> bool:
        """Is each of its keys met, by the context, the day or an argument of the call?"""
        return set(self.when) <= circumstances.facts()


def stated(known: Sequence[Condition], new: Condition, is_array: bool) -> tuple[Condition, ...]:
    """Add a statement. They apply in order, so the narrowest, and then the latest, has the last word."""

    def is_rival(old: Condition) -> bool:
        is_exclusive = not (is_array or old.is_dislike or new.is_dislike)
        return old.when == new.when and (old.value == new.value or is_exclusive)

    again = (old.holds for old in known if old[:3] == new[:3])
    replaced = [old.value for old in known if is_rival(old) and old.value != new.value]
    new = new._replace(
        holds=1 - (1 - new.holds) * (1 - max(again, default=0.0)), former=replaced[-1] if replaced else None
    )
    others = [old._replace(holds=old.holds * (1 - new.holds)) if is_rival(old) else old for old in known]
    live = [old for old in others if old.holds > DEAD and old[:3] != new[:3]]
    return tuple(sorted([*live, new][-MAX_CONDITIONS:], key=lambda condition: len(condition.when)))


def disowned(known: Sequence[Condition], value: Value, reliability: float) -> tuple[Condition, ...]:
    """The statements after a dislike with no condition, which takes back each earlier wish for its value."""
    weakened = (
        old._replace(holds=old.holds * (1 - reliability))
        if old.value == value and not old.is_dislike
        else old
        for old in known
    )
    return tuple(old for old in weakened if old.holds > DEAD)


def if_it_holds(
    chances: Array, cell: tuple[int, int], is_dislike: bool, weight: float, aversion: float
) -> Array:
    """The equation above, for the value at one ``cell`` of [E, K]."""
    element, k = cell
    row, moved = chances[element].copy(), chances.copy()
    row[k] = min(row[k], aversion * (1 - row[k]) + 1e-12) if is_dislike else row[k] + weight
    moved[element] = row / row.sum()
    return moved


def tested(condition: Condition, if_holds: float, otherwise: float, hazard: float) -> Condition:
    """The statement after a choice under its condition, given that choice's chance either way."""
    holds = condition.holds * (1 - hazard)
    holds *= if_holds / (holds * if_holds + (1 - holds) * otherwise + 1e-300)
    return condition._replace(holds=holds, choices=condition.choices + 1)

"""Which numbers the user has chosen in which unit, so that the two are not filled independently."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from penchant.engine.beliefs.belief import Belief
from penchant.models import Kind
from penchant.tools import Argument, Slot, Tool, Value, as_number
from penchant.vocabulary import PreferenceGraph

TRAITS = ("units", "currency")
FAR = 2  # A number is far from another if it is more than this many times as large, or as small.


class Measures(NamedTuple):
    """The paths of a tool's units, and of the habitual open numbers that they may measure."""

    units: tuple[str, ...] = ()
    numbers: tuple[str, ...] = ()


def measures_of(tool: Tool, graph: PreferenceGraph, is_preference: Callable[[Slot], bool]) -> Measures:
    units, numbers = [unit.path for unit in units_of(tool, graph)], []
    for path, argument in tool.arguments.items():
        domain, link = argument.domain, graph.link(argument.slot)
        if link is not None and link.trait.kind == "value":  # A party's size is the same in any currency.
            continue
        if domain.values is None and (domain.type in ("integer", "number") or not domain.typed):
            numbers.append(path)
    habitual = tuple(path for path in numbers if units and is_preference(tool.arguments[path].slot))
    return Measures(tuple(units), habitual) if habitual else Measures()


def units_of(tool: Tool, graph: PreferenceGraph) -> list[Argument]:
    """The arguments that give the unit or the currency of a tool's numbers."""
    links = ((a, graph.link(a.slot)) for a in tool.arguments.values() if not a.domain.many)
    return [a for a, link in links if link and link.trait.kind == "value" and link.trait.name in TRAITS]


def chosen_in(unit: Any, argument: Argument, units: Belief, numbers: Belief) -> tuple[set[Value], set[Value]]:
    """The numbers that the user has chosen in a ``unit`` of ``argument``, and the rest.

    A number does not borrow its unit from another call if it is far from all that were chosen in it.
    """
    domain = argument.domain

    def key(value: Any) -> str | None:
        return None if (tidy := domain.canonical(value)) is None else domain.key(tidy)

    wanted, unspoken = key(unit), argument.schema.get("default")
    pairs = set(_pairs(units, numbers))
    fitting = [(n, borrowed) for n, its, borrowed in pairs if key(unspoken if its is None else its) == wanted]
    sure = {number for number, borrowed in fitting if not borrowed}
    same = sure | {number for number, _ in fitting if not is_far(number, sure)}
    return same, {number for number, _, _ in pairs} - same


def is_far(value: Any, past: set[Value]) -> bool:
    """Is a number far from every one of some past ones?"""
    number, others = as_number(value), [known for old in past if (known := as_number(old)) is not None]
    if number is None or not others:
        return False
    return all(abs(number - old) > (1 - 1 / FAR) * max(abs(number), abs(old)) for old in others)


def _pairs(units: Belief, numbers: Belief) -> Iterator[tuple[Value, Any, bool]]:
    """Each number that was chosen, with the unit of the same call or else the one nearest in time.

    The last item says whether that unit is borrowed: it was given for another number.
    """
    measured = {item.id for item in numbers.evidence}
    named = [item for item in units.evidence if item.kind != Kind.DISLIKE]
    by_call = {item.id: item for item in named}
    for item in numbers.evidence:
        if item.kind == Kind.DISLIKE:
            continue
        # A unit that is stated later does not say what an earlier call meant.
        fitting = (u for u in named if u.at <= item.at or u.kind != Kind.STATEMENT or u.kind == item.kind)
        unit = by_call.get(item.id) or min(fitting, key=lambda u: abs(u.at - item.at), default=None)
        borrowed = unit is not None and unit.id != item.id and unit.id in measured
        for value in item.value if isinstance(item.value, tuple) else (item.value,):
            yield value, None if unit is None else unit.value, borrowed

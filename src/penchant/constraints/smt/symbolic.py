"""Symbolic JSON values.

A ``Term`` is a guarded union: pairs of a formula and the value that the term has when that formula holds.
The guards exclude one another, and where none holds the term is undefined. A value is either plain
JSON or one of the classes here, so whatever is known stays out of the solver.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import date, time
from fractions import Fraction
from functools import cached_property
from typing import Any

from penchant.constraints.operators import EPOCH, OPERATORS, UNDEFINED, Exact, exact, plain
from penchant.constraints.smt.script import (
    Formula,
    Script,
    both,
    choose,
    either,
    implies,
    negate,
    numeral,
    total,
)
from penchant.constraints.smt.solver import Model
from penchant.constraints.verdict import Undecided

Term = list[tuple[Formula, Any]]

MAX_REPEATS = 10_000
_DAYS = range(1 - EPOCH.toordinal(), date.max.toordinal() + 1 - EPOCH.toordinal())


@dataclass(frozen=True)
class Real:
    """A number. One that was declared is ``step`` times its ``variable``."""

    term: str
    variable: str = ""
    step: Exact = 1

    @classmethod
    def declare(cls, script: Script, step: Exact | None) -> "Real":
        """A new number: any at all, or a multiple of ``step``."""
        if step is None:
            variable = script.declare("Real")
            return cls(variable, variable)
        variable = script.declare("Int")
        whole = f"(to_real {variable})"
        return cls(whole if step == 1 else f"(* {numeral(step)} {whole})", variable, step)


class SymbolicText:
    """A string. Z3's strings cannot be read as dates or numbers, so each reading has variables of its own."""

    def __init__(self, script: Script, format: str | None) -> None:
        self.script, self.format = script, format
        self.term = script.declare("String")
        self.literals: dict[str, None] = {}  # What it is compared with, to tie the readings to.
        self.prefixes: dict[str, None] = {}

    @cached_property
    def moment(self) -> tuple[str, str, str, str]:
        """Whether it has a date, whether it has a time, its day since 1970 and its second of that day."""
        dated, timed, day, second = map(self.script.declare, ("Bool", "Bool", "Int", "Int"))
        shapes = {"date": both(dated, negate(timed)), "date-time": both(dated, timed), "time": negate(dated)}
        self.script.require(implies(either(dated, timed), shapes.get(self.format or "", True)))
        self.script.require(
            f"(and (<= (- {-_DAYS[0]}) {day} {_DAYS[-1]}) (<= 0 {second} (ite {timed} 86399 0)))"
        )
        return dated, timed, day, second

    @cached_property
    def number(self) -> tuple[str, Real]:
        """Whether it spells a number, and which."""
        return self.script.declare("Bool"), Real.declare(self.script, Fraction(1, 100))

    @cached_property
    def lowered(self) -> "SymbolicText":
        """The string in lower case. Unless it is one of its ``literals``, only such strings are searched."""
        return SymbolicText(self.script, None)

    def tie(self) -> None:
        """Say what being equal to each literal, or starting with it, means for the readings in use."""
        if "lowered" in vars(self):
            self._tie_lowered()
        for literal in self.literals:
            equal = f"(= {self.term} {self.script.quote(literal)})"
            if "number" in vars(self):
                self._tie_number(literal, equal)
            if "moment" in vars(self):
                self._tie_moment(literal, equal)
        if "moment" in vars(self):
            for prefix in self.prefixes:
                self._tie_prefix(prefix)

    def _tie_lowered(self) -> None:
        lower, quote = self.term, self.script.quote
        for literal in self.literals:
            lower = choose(f"(= {self.term} {quote(literal)})", quote(literal.lower()), lower)
        self.script.require(f"(= {self.lowered.term} {lower})")
        self.lowered.tie()

    def _tie_number(self, literal: str, equal: str) -> None:
        value, (numeric, number) = OPERATORS["number"](literal), self.number
        reads = (
            negate(numeric) if value is UNDEFINED else both(numeric, f"(= {number.term} {numeral(value)})")
        )
        self.script.require(f"(= {equal} {reads})" if str(plain(value)) == literal else implies(equal, reads))

    def _tie_moment(self, literal: str, equal: str) -> None:
        day, clock = OPERATORS["day"](literal), OPERATORS["clock"](literal)
        fields = day is not UNDEFINED, clock is not UNDEFINED, _or_zero(day), int(3600 * _or_zero(clock))
        reads = both(*map(_equals, self.moment, fields))
        self.script.require(f"(= {equal} {reads})" if _iso(*fields) == literal else implies(equal, reads))

    def _tie_prefix(self, prefix: str) -> None:
        if len(prefix) <= 10:  # ISO dates sort as their days do, so a prefix is a range of days.
            first, last = _days_starting(prefix)
            inside = f"(<= {numeral(first)} (to_real {self.moment[2]}) {numeral(last)})"
            starts = f"(str.prefixof {self.script.quote(prefix)} {self.term})"
            self.script.require(implies(self.moment[0], f"(= {starts} {inside})"))

    def value(self, model: Model) -> str:
        text: str = model[self.term]
        if text in self.literals:
            return text
        if "number" in vars(self) and model[self.number[0]]:
            return str(concrete([(True, self.number[1])], model))
        return ("moment" in vars(self) and _iso(*(model[name] for name in self.moment))) or text


@dataclass(frozen=True)
class SymbolicItem:
    """An element of an array, there if ``guard`` holds. With ``repeats``, it is there that many times."""

    guard: Formula
    term: Term
    repeats: Real | None = None

    def weigh(self, test: Formula, amount: str = "1.0") -> str:
        """``amount`` for each copy of the element, if ``test`` holds."""
        if self.repeats is not None:
            amount = self.repeats.term if amount == "1.0" else f"(* {self.repeats.term} {amount})"
        return choose(both(self.guard, test), amount, "0.0")


@dataclass(frozen=True)
class SymbolicArray:
    items: list[SymbolicItem]

    @cached_property
    def length(self) -> str:
        return total(item.weigh(True) for item in self.items)


@dataclass(frozen=True)
class Object:
    """An object. If it is unknown, ``invent`` makes the term of any other field that is asked for."""

    fields: dict[str, Term] = field(default_factory=dict)
    invent: Callable[[str], Term] | None = None

    def get(self, name: str) -> Term:
        if name not in self.fields and self.invent:
            self.fields[name] = self.invent(name)
        return self.fields.get(name, [])


def known(value: Any) -> Term:
    return [] if value is UNDEFINED else [(True, exact(value))]


def is_symbolic(value: Any) -> bool:
    return isinstance(value, Real | SymbolicText | SymbolicArray | Object)


def when(guard: Formula, term: Term) -> Term:
    """The term where ``guard`` holds, and undefined elsewhere."""
    return [(joint, value) for own, value in term if (joint := both(guard, own)) is not False]


def holds(term: Term, wanted: bool = True) -> Formula:
    return either(*(guard for guard, value in term if value is wanted))


def exists(term: Term, null: bool = True) -> Formula:
    return either(*(guard for guard, value in term if null or value is not None))


def boolean(true: Formula, false: Formula | None = None) -> Term:
    cases = [(true, True), (negate(true) if false is None else false, False)]
    return [(guard, value) for guard, value in cases if guard is not False]


def one_of(script: Script, values: list[Any]) -> Term:
    """A term that is any of ``values``, or undefined. Each guard is a variable, so models report it."""
    guards = [script.declare("Bool") for _ in values]
    if len(guards) > 1:
        script.require(f"((_ at-most 1) {' '.join(guards)})")
    return list(zip(guards, values, strict=True))


def concrete(term: Term, model: Mapping[str, Any]) -> Any:
    """The JSON value that a model gives a declared term, or ``UNDEFINED``."""
    value = next((value for guard, value in term if guard is True or model[str(guard)]), UNDEFINED)
    if isinstance(value, Real):
        return plain(value.step * model[value.variable])
    if isinstance(value, SymbolicText):
        return value.value(dict(model))
    if isinstance(value, Object):
        fields = {name: concrete(part, model) for name, part in value.fields.items()}
        return {name: part for name, part in fields.items() if part is not UNDEFINED}
    return _concrete_array(value, model) if isinstance(value, SymbolicArray) else plain(value)


def _concrete_array(array: SymbolicArray, model: Mapping[str, Any]) -> list[Any]:
    elements = []
    for item in array.items:
        element = concrete(item.term, model)
        if element is not UNDEFINED:
            repeats = model[item.repeats.variable] if item.repeats else 1
            if repeats > MAX_REPEATS:
                raise Undecided(f"it needs an array of more than {MAX_REPEATS:,} elements")
            elements += [element] * repeats
    return elements


def _iso(dated: bool, timed: bool, day: int, second: int) -> str:
    clock = time(second // 3600, second // 60 % 60, second % 60)
    parts = [date.fromordinal(day + EPOCH.toordinal()).isoformat()] if dated else []
    return "T".join(
        [*parts, clock.isoformat("seconds" if dated or clock.second else "minutes")] if timed else parts
    )


def _days_starting(prefix: str) -> tuple[int, int]:
    """The first and the last day since 1970 whose ISO date starts with ``prefix``."""

    def start(day: int) -> str:
        return _iso(True, False, day, 0)[: len(prefix)]

    first, end = bisect_left(_DAYS, prefix, key=start), bisect_right(_DAYS, prefix, key=start)
    return _DAYS[0] + first, _DAYS[0] + end - 1


def _equals(variable: str, value: bool | int) -> Formula:
    if isinstance(value, bool):
        return variable if value else negate(variable)
    return f"(= (to_real {variable}) {numeral(value)})"


def _or_zero(value: Any) -> Any:
    return 0 if value is UNDEFINED else value

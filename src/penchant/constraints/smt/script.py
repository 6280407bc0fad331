"""Writing SMT-LIB, the text that Z3 reads.

Text is many times cheaper to build than Z3's own Python objects.
A formula is text or a Python ``bool``, and constants are folded as it is built.
"""

import re
from collections.abc import Iterable
from fractions import Fraction
from typing import Any

from penchant.constraints.operators import Exact
from penchant.constraints.verdict import Undecided

Formula = str | bool

LONG = 120
MAX_LINES = 20_000
_FIRST_CODE = 0x10000


def both(*parts: Formula) -> Formula:
    return _join("and", parts, False)


def either(*parts: Formula) -> Formula:
    return _join("or", parts, True)


def negate(formula: Formula) -> Formula:
    return not formula if isinstance(formula, bool) else f"(not {formula})"


def implies(premise: Formula, conclusion: Formula) -> Formula:
    return either(negate(premise), conclusion)


def choose(test: Formula, then: str, otherwise: str) -> str:
    return (then if test else otherwise) if isinstance(test, bool) else f"(ite {test} {then} {otherwise})"


def total(terms: Iterable[str]) -> str:
    return f"(+ 0.0 {' '.join(terms)} 0.0)"


def count(formulas: Iterable[Formula]) -> str:
    return total(choose(formula, "1.0", "0.0") for formula in formulas)


def numeral(number: Exact) -> str:
    size = f"{abs(number.numerator)}.0"
    size = size if number.denominator == 1 else f"(/ {size} {number.denominator}.0)"
    return f"(- {size})" if number < 0 else size


def spell(formula: Formula) -> str:
    return str(formula).lower() if isinstance(formula, bool) else formula


def _join(op: str, parts: Iterable[Formula], decisive: bool) -> Formula:
    left = []
    for part in parts:
        if part is decisive:
            return decisive
        if isinstance(part, str):
            left.append(part)
    return not decisive if not left else left[0] if len(left) == 1 else f"({op} {' '.join(left)})"


class Script:
    """The declarations and assertions of one problem."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self._defaults: dict[str, Any] = {}
        self._codes: dict[str, int] = {}

    def declare(self, sort: str) -> str:
        name = f"v{len(self._defaults)}"
        self._defaults[name] = {"Bool": False, "String": ""}.get(sort, 0)
        self._write(f"(declare-const {name} {sort})")
        return name

    def define(self, term: str, sort: str = "Real") -> str:
        """A variable that equals a term, so that models report it."""
        variable = self.declare(sort)
        self.require(f"(= {variable} {term})")
        return variable

    def name(self, term: str, sort: str = "Real") -> str:
        """A short name for a long term, so that using it twice does not double the script."""
        return term if len(term) < LONG else self.define(term, sort)

    def share(self, formula: Formula) -> Formula:
        return formula if isinstance(formula, bool) else self.name(formula, "Bool")

    def require(self, formula: Formula) -> None:
        if formula is not True:
            self._write(f"(assert {spell(formula)})")

    def quote(self, text: str) -> str:
        """A string literal. Z3 re-escapes some characters and lacks others, so those get stand-ins."""

        def stand_in(match: re.Match[str]) -> str:
            return f"\\u{{{self._codes.setdefault(match[0], _FIRST_CODE + len(self._codes)):x}}}"

        return '"' + re.sub(r'["\\]|[^ -~]', stand_in, text) + '"'

    def read(self, model: str) -> dict[str, Any]:
        """Every variable's value in a printed model, which leaves out those that do not matter."""
        stack: list[list[Any]] = [[]]
        for token in re.findall(r'"(?:[^"]|"")*"|[()]|[^\s()]+', model):
            if token == "(":
                stack.append([])
            else:
                item = stack.pop() if token == ")" else token
                stack[-1].append(item)
        found = (entry for entry in stack[0] if entry[1] in self._defaults)
        return self._defaults | {name: self._value(value) for _, name, _, _, value in found}

    def _value(self, term: Any) -> Any:
        match term:
            case "true" | "false":
                return term == "true"
            case str() if term.startswith('"'):
                originals = {code: character for character, code in self._codes.items()}
                text = term[1:-1].replace('""', '"')
                return re.sub(r"\\u\{(\w+)\}", lambda m: originals.get(c := int(m[1], 16), chr(c)), text)
            case str():
                return Fraction(term) if "." in term else int(term)
            case ["-", operand]:
                return -self._value(operand)
            case ["str.++", *parts]:
                return "".join(map(self._value, parts))
            case ["str.power", part, times] if int(times) <= MAX_LINES:
                return self._value(part) * int(times)
            case ["/", numerator, denominator]:
                return Fraction(self._value(numerator), self._value(denominator))
        raise Undecided("the solver's answer is not a JSON value")

    def _write(self, line: str) -> None:
        if len(self.lines) >= MAX_LINES:
            raise Undecided("the problem is too large for the solver")
        self.lines.append(line)

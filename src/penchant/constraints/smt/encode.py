"""The Z3 encoding of the rule language. It mirrors ``evaluate``, with terms in place of values.

What it cannot express becomes a new Boolean variable. That only adds models, so "unsatisfiable" stays
true, and every model is checked again by the evaluator.
"""

from collections.abc import Mapping
from functools import reduce
from itertools import product
from typing import Any

from penchant.constraints.evaluate import operate
from penchant.constraints.operators import is_number, kind_of, normal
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
from penchant.constraints.smt.symbolic import (
    Object,
    Real,
    SymbolicArray,
    SymbolicItem,
    SymbolicText,
    Term,
    boolean,
    exists,
    holds,
    is_symbolic,
    known,
    when,
)
from penchant.constraints.tree import Apply, Build, Each, Literal, Node, Ref

Terms = Mapping[str, Term]

_ARITHMETIC = {
    "+": "(+ {0} {1})",
    "-": "(- {0} {1})",
    "*": "(* {0} {1})",
    "/": "(/ {0} {1})",
    "//": "(to_real (to_int (/ {0} {1})))",
    "%": "(- {0} (* {1} (to_real (to_int (/ {0} {1})))))",
    "abs": "(ite (< {0} 0.0) (- {0}) {0})",
    "min": "(ite (< {0} {1}) {0} {1})",
    "max": "(ite (< {0} {1}) {1} {0})",
}
_STRINGS = {
    "startswith": "(str.prefixof {1} {0})",
    "endswith": "(str.suffixof {1} {0})",
    "in": "(str.contains {1} {0})",
}
_KINDS: dict[type, type] = {Real: int, SymbolicText: str, SymbolicArray: list, Object: dict}


class Encoder:
    """Turns trees into terms, and writes what they need into one script."""

    def __init__(self) -> None:
        self.script = Script()

    def term(self, node: Node, scope: Terms) -> Term:
        if isinstance(node, Ref):
            return scope[node.path]
        if isinstance(node, Literal):
            return known(node.value)
        if isinstance(node, Build):
            return self._build(node, scope)
        if isinstance(node, Each):
            source = self.term(node.source, scope)
            cases: Term = []
            for guard, value in source:
                array = as_array(value)
                if array:
                    cases += when(guard, self._loop(node, array, scope))
            return self._merge(cases)
        assert isinstance(node, Apply)
        operands = [self.term(part, scope) for part in node.operands]
        if node.op in ("min", "max"):
            return reduce(lambda a, b: self.apply(node.op, a, b), operands)
        return self.apply(node.op, *operands)

    def apply(self, op: str, *operands: Term) -> Term:
        first, *others = operands
        match op:
            case "and":
                cases = boolean(both(*map(holds, operands)), either(*(holds(t, False) for t in operands)))
            case "or":
                cases = boolean(either(*map(holds, operands)), both(*(holds(t, False) for t in operands)))
            case "not":
                cases = boolean(holds(first, False), holds(first))
            case "if":
                cases = when(holds(first), others[0]) + when(holds(first, False), others[1])
            case "given":
                cases = boolean(exists(first, null=False))
            case "default":
                cases = [case for case in first if case[1] is not None]
                cases += when(negate(exists(cases)), others[0])
            case _:
                cases = []
                for combination in product(*operands):
                    guards, values = zip(*combination, strict=True)
                    cases += when(both(*guards), self._operate(op, list(values)))
        return self._merge(cases)

    def equal(self, a: Term, b: Term) -> Formula:
        """Are both there, and the same JSON value?"""
        return either(*(both(g, h, self._same(x, y)) for (g, x), (h, y) in product(a, b)))

    def unsure(self) -> str:
        """A new Boolean variable, for something that the encoding cannot express."""
        return self.script.declare("Bool")

    def _operate(self, op: str, values: list[Any]) -> Term:
        """An operator's term for one value of each operand."""
        if not any(map(is_symbolic, values)):
            return known(operate(op, values))
        if any(value is None for value in values):
            return []
        first, last = values[0], values[-1]
        match op:
            case "==":
                return boolean(self._same(first, last))
            case "like":
                return known(first) if _kind(first) in map(_kind, values[1:]) else []
            case "among":
                return self._among(first, last)
            case "means":
                return self._means(first, last)
            case "get":
                return self._get(first, last)
            case "in" if isinstance(last, list | SymbolicArray):
                return self._contains(last, first)
            case "len" if isinstance(first, SymbolicArray):
                return known(Real(self.script.name(first.length)))
        if all(isinstance(value, str | SymbolicText) for value in values):
            return self._on_text(op, values)
        numbers = list(map(as_real, values))
        return self._on_numbers(op, numbers) if all(numbers) else []

    def _means(self, value: Any, table: list[Any]) -> Term:
        """The meaning of the first key in ``table`` that equals ``value``, or else the value itself."""
        cases: Term = []
        for key, meaning in [*table, (value, value)]:
            cases += when(both(negate(exists(cases)), self._same(value, key)), known(meaning))
            cases = self._merge(cases)
        return cases

    def _contains(self, whole: Any, item: Any) -> Term:
        array = as_array(whole)
        assert array is not None
        return boolean(either(*(both(i.guard, self.equal(known(item), i.term)) for i in array.items)))

    def _among(self, item: Any, whole: Any) -> Term:
        found = self._operate("in", [item, whole])
        array = as_array(whole)
        if array is None:
            return found

        def is_apart(element: Any) -> Formula:
            is_inside = holds(self._operate("in", [item, element])) if _kind(element) is str else False
            return both(_kind(element) is _kind(item), negate(is_inside))

        apart = (implies(both(i.guard, guard), is_apart(e)) for i in array.items for guard, e in i.term)
        return boolean(holds(found), both(holds(found, False), *apart))

    def _on_numbers(self, op: str, numbers: list[str]) -> Term:
        if op in ("<", "<="):
            return boolean(f"({op} {numbers[0]} {numbers[1]})")
        if op not in _ARITHMETIC:
            return known(Real(numbers[0])) if op == "number" else []
        divides = op in ("/", "//", "%")
        defined = negate(f"(= {numbers[1]} 0.0)") if divides else True  # Z3 lets x / 0 be anything.
        return [(defined, Real(self.script.name(_ARITHMETIC[op].format(*numbers))))]

    def _on_text(self, op: str, values: list[Any]) -> Term:
        text = values[0]
        if op in _STRINGS:
            if op == "startswith" and isinstance(values[1], str):
                text.prefixes[values[1]] = None
            return boolean(_STRINGS[op].format(*map(self._string, values)))
        if op == "within":
            return self._within(*values)
        if op == "len":
            return known(Real(f"(to_real (str.len {text.term}))"))
        if op == "lower":
            return known(text.lowered)
        if op == "number":
            return [text.number]
        if op not in ("day", "instant", "clock"):
            return []
        dated, timed, day, second = text.moment
        readings = {
            "day": (dated, f"(to_real {day})"),
            "instant": (dated, f"(+ (to_real {day}) (/ (to_real {second}) 86400.0))"),
            "clock": (timed, f"(/ (to_real {second}) 3600.0)"),
        }
        return [(readings[op][0], Real(readings[op][1]))]

    def _within(self, path: str | SymbolicText, folder: str | SymbolicText) -> Term:
        """Is a path inside a folder? Only spellings without ``..`` are searched: every path has one."""
        if isinstance(path, str):  # The folder is unknown: the path itself, or the top of its tree.
            anchor, resolved = normal(path)
            options = {resolved, anchor or ".", f"{resolved}/x"}
            cases = [(self._same(folder, f), operate("within", [path, f])) for f in sorted(options)]
            return [(guard, value) for guard, value in cases if isinstance(value, bool)]
        if isinstance(folder, SymbolicText):
            apart = both(self._same(path, "/a"), self._same(folder, "/b"))
            return boolean(self._same(path, folder), apart)
        return self._within_known(path, folder)

    def _within_known(self, path: SymbolicText, folder: str) -> Term:
        """``within`` a known folder, as tests of the path's prefix."""

        def starts(prefix: str) -> str:
            return f"(str.prefixof {self.script.quote(prefix)} {path.term})"

        anchor, resolved = normal(folder)
        below = True if resolved == "." else starts(resolved.rstrip("/") + "/")
        inside = either(self._same(path, resolved), self._same(path, folder), below)
        anchored = starts(anchor) if anchor else negate(either(starts("/"), starts("~")))
        if anchor.startswith("~"):  # "~bob" is another home.
            anchored = either(self._same(path, anchor), starts(f"{anchor}/"))
        detours = [f'(str.contains (str.++ {path.term} "/") "{detour}")' for detour in ("..", "/./")]
        detours += [f'(str.contains {path.term} "{detour}")' for detour in ("//", r"\u{5c}", r"\u{0}")]
        readable = both(anchored, negate(either(*detours)))
        return boolean(both(readable, inside), both(readable, negate(inside)))

    def _string(self, value: str | SymbolicText) -> str:
        return value.term if isinstance(value, SymbolicText) else self.script.quote(value)

    def _same(self, a: Any, b: Any) -> Formula:
        """When two values, plain or symbolic, are the same JSON value."""
        if a is b or not (is_symbolic(a) or is_symbolic(b)):
            return a is b or operate("==", [a, b]) is True
        if as_real(a) and as_real(b):
            return f"(= {as_real(a)} {as_real(b)})"
        if isinstance(a, str | SymbolicText) and isinstance(b, str | SymbolicText):
            return self._same_text(a, b)
        return self._same_array(a, b) if isinstance(a, list | SymbolicArray) else self._same_object(a, b)

    def _same_text(self, a: str | SymbolicText, b: str | SymbolicText) -> Formula:
        for text, other in ((a, b), (b, a)):
            if isinstance(text, SymbolicText) and isinstance(other, str):
                text.literals[other] = None
        return f"(= {self._string(a)} {self._string(b)})"

    def _same_array(self, a: Any, b: Any) -> Formula:
        first, second = as_array(a), as_array(b)
        if first is None or second is None:
            return False
        places = range(max(len(first.items), len(second.items)))
        pairs = ((self._get(first, place), self._get(second, place)) for place in places)
        return both(f"(= {first.length} {second.length})", *(self._alike(*pair) for pair in pairs))

    def _same_object(self, a: Any, b: Any) -> Formula:
        left, right = as_object(a), as_object(b)
        if left is None or right is None:
            return False
        names = list({**left.fields, **right.fields})
        others = self.unsure() if left.invent or right.invent else True
        return both(others, *(self._alike(left.get(name), right.get(name)) for name in names))

    def _alike(self, a: Term, b: Term) -> Formula:
        return self.script.share(either(self.equal(a, b), negate(either(exists(a), exists(b)))))

    def _get(self, whole: Any, key: str | int) -> Term:
        if isinstance(key, str):
            return whole.get(key) if isinstance(whole, Object) else []
        if not isinstance(whole, SymbolicArray):
            return []
        place = numeral(key) if key >= 0 else f"(+ {whole.length} {numeral(key)})"
        cases: Term = []
        start = "0.0"
        for item in whole.items:
            end = self.script.name(total([start, item.weigh(True)]))
            cases += when(f"(and (<= {start} {place}) (< {place} {end}))", item.term)
            start = end
        return self._merge(cases)

    def _loop(self, node: Each, array: SymbolicArray, scope: Terms) -> Term:
        bodies = [(item, self.term(node.body, {**scope, node.variable: item.term})) for item in array.items]
        if node.op == "sum":
            defined, parts = [], []
            for item, body in bodies:
                numbers = [(guard, as_real(value)) for guard, value in body if as_real(value)]
                defined.append(implies(item.guard, either(*(guard for guard, _ in numbers))))
                parts += [item.weigh(guard, number) for guard, number in numbers]
            return [(both(*defined), Real(self.script.name(total(parts))))]
        decisive = node.op == "any"
        some = either(*(both(item.guard, holds(body, decisive)) for item, body in bodies))
        none = both(*(implies(item.guard, holds(body, not decisive)) for item, body in bodies))
        return boolean(some, none) if decisive else boolean(none, some)

    def _build(self, node: Build, scope: Terms) -> Term:
        fields = {name: self.term(part, scope) for name, part in node.fields.items()}
        some = self.script.share(either(*map(exists, fields.values())))
        rest = self.term(node.rest, scope)
        cases = when(negate(some), rest) + when(both(some, negate(exists(rest))), known(Object(fields)))
        for guard, value in rest:
            others = as_object(value) or Object()
            cases += when(both(some, guard), known(Object(others.fields | fields)))
        return cases

    def _merge(self, cases: Term) -> Term:
        """One case for each plain value and one for all numbers, so that unions do not multiply."""
        groups: dict[Any, list[tuple[Formula, Any]]] = {}
        crowded = sum(map(is_number, (value for _, value in cases))) > 2
        for guard, value in cases:
            if guard is not False:
                groups.setdefault(_merge_key(value, crowded), []).append((guard, value))
        merged: Term = []
        for key, group in groups.items():
            value = group[0][1]
            for guard, other in group[1:] if key is Real else ():
                value = Real(self.script.name(choose(guard, as_real(other), as_real(value))))
            merged.append((self.script.share(either(*(guard for guard, _ in group))), value))
        return merged


def _merge_key(value: Any, crowded: bool) -> Any:
    """What the cases that can be merged share. Plain numbers join the symbolic ones if ``crowded``."""
    if isinstance(value, Real) or (crowded and is_number(value)):
        return Real
    return (type(value), value) if isinstance(value, str | int) else id(value)


def _kind(value: Any) -> type:
    return _KINDS.get(type(value)) or kind_of(value)


def as_real(value: Any) -> str:
    """A number's term, or ``""`` for any other value."""
    return value.term if isinstance(value, Real) else numeral(value) if is_number(value) else ""


def as_array(value: Any) -> SymbolicArray | None:
    if isinstance(value, list):
        return SymbolicArray([SymbolicItem(True, known(element)) for element in value])
    return value if isinstance(value, SymbolicArray) else None


def as_object(value: Any) -> Object | None:
    if isinstance(value, dict):
        return Object({name: known(part) for name, part in value.items()})
    return value if isinstance(value, Object) else None

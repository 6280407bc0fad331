"""Checking a rule's types against a tool.

The tree that comes out spells out what the text left implicit: defaults, dates and times, what has been
spent of a budget, and that an untyped value is comparable only with its own kind.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from penchant.constraints.operators import is_number, same, unit_of
from penchant.constraints.rules.names import (
    NOTHING,
    Names,
    RuleOptions,
    Type,
    Typed,
    bounded,
    kind,
    named,
    type_of,
)
from penchant.constraints.rules.syntax import Mistake, parse
from penchant.constraints.tree import CONTEXT, Apply, Each, Literal, Node, Ref, Window, apply, in_loop
from penchant.errors import brief, unknown
from penchant.tools import Tool, as_number

BOOLEAN, NUMBER = {"type": "boolean"}, {"type": "number"}
PLAIN = RuleOptions()

_FORMATS = {"date": "day", "date-time": "instant", "time": "clock"}
_SOUND = {"sound": True}  # The type of a value that is one of several kinds, all of which the rule knows.


def typecheck(text: str, tool: Tool, setting: RuleOptions = PLAIN) -> Node:
    """The condition that a rule puts on a tool's calls. Raises ``Mistake``."""
    return _Resolver(tool, setting).expect(parse(text), "boolean")


def amount_of(window: Window, tool: Tool) -> Node:
    """What one call of a tool adds to a window. Raises ``Mistake``."""
    return _Resolver(tool, RuleOptions(lenient=True)).expect(window.amount, "number")


class _Resolver:
    def __init__(self, tool: Tool, setting: RuleOptions) -> None:
        self.names, self.setting = Names(tool, setting), setting

    def expect(self, node: Node, *kinds: str) -> Node:
        return self._of_kind(self.infer(node), node.at, *kinds)

    def infer(self, node: Node, defaults: bool = True) -> Typed:
        if isinstance(node, Literal):
            return node, type_of(node.value)
        if isinstance(node, Each):
            return self._loop(node)
        if isinstance(node, Window):
            return self._window(node), NUMBER
        if isinstance(node, Apply) and node.op != "get":
            return self._apply(node)
        return self._path(node, defaults)

    def _of_kind(self, typed: Typed, at: int, *kinds: str) -> Node:
        tree, type_ = typed
        if kind(type_) == "boolean" and kinds == ("number",):
            if isinstance(tree, Literal):
                raise Mistake(f"Expected a number, but this is {tree.value}.", at)
            return apply("if", tree, Literal(1), Literal(0))
        if "number" in kinds and _spells_numbers(type_):
            return apply("number", tree)
        if kind(type_) not in (*kinds, "any"):
            wanted = " or ".join(map(named, kinds))
            raise Mistake(f"Expected {wanted}, but this is {named(kind(type_))}.", at)
        return tree

    def _path(self, node: Node, defaults: bool) -> Typed:
        steps: list[Literal] = []
        while isinstance(node, Apply) and node.op == "get":
            node, key = node.operands
            assert isinstance(key, Literal)
            steps.insert(0, key)
        typed = self.names.root(node, steps, defaults) if isinstance(node, Ref) else self.infer(node)
        for place, step in enumerate(steps, 1):
            typed = self.names.member(typed, step, defaults or place < len(steps))
        return typed

    def _window(self, node: Window) -> Node:
        """What earlier calls spent plus this call's amount, which has no value if it is negative."""
        if self.names.variables or any(isinstance(part, Window) for part in node.amount.walk()):
            raise Mistake(f"{node.op} cannot stand inside a loop or another total.", node.at)
        amount = self.expect(node.amount, "number")
        if any(path.startswith(CONTEXT) for path in amount.paths):
            raise Mistake("total adds up arguments, and cannot read the context.", node.at)
        if node.op == "total":
            amount = apply("if", apply("<=", Literal(0), amount), amount, NOTHING)
        return apply("+", Literal(dict(self.setting.spent).get(node.text, 0)), amount)

    def _loop(self, node: Each) -> Typed:
        source = self.infer(node.source)
        outer = self.names.variables
        if node.variable in outer and node.variable:
            raise Mistake(f"The loop variable {node.variable!r} is already in use.", node.at)
        elements = self._of_kind(source, node.source.at, "array")
        self.names.variables = {**outer, node.variable: source[1].get("items") or {}}
        body = self.expect(node.body, "number" if node.op == "sum" else "boolean")
        self.names.variables = outer
        return Each(node.op, in_loop(node.variable), elements, body), NUMBER if node.op == "sum" else BOOLEAN

    def _apply(self, node: Apply) -> Typed:
        op, operands = node.op, node.operands
        match op:
            case "and" | "or" | "not":
                parts = tuple(self.expect(part, "boolean") for part in operands)
                return replace(node, operands=parts) if parts else apply(op), BOOLEAN
            case "given":
                if not isinstance(operands[0], Ref) and getattr(operands[0], "op", None) != "get":
                    raise Mistake("given takes the name of an argument.", operands[0].at)
                return self.names.given(self.infer(operands[0], defaults=False)[0]), BOOLEAN
            case "if":
                return self._choice(*operands)
            case "==":
                return self._equal(self.infer(operands[0]), self.infer(operands[1]), node.at), BOOLEAN
            case "in":
                return self._member_of(*operands), BOOLEAN
            case "<" | "<=" | "-":
                return self._ordered(node), NUMBER if op == "-" else BOOLEAN
            case "startswith" | "endswith" | "within":
                texts = [self.expect(part, "string") for part in operands]
                _check_case(*texts)
                return apply(op, *texts), BOOLEAN
            case "lower":
                return self._lower(operands[0])
            case "len":
                return apply(op, self.expect(operands[0], "string", "array")), NUMBER
            case "number":
                return apply(op, self.expect(operands[0], "string", "number")), NUMBER
            case "means":
                return self._means(*operands)
        return apply(op, *(self.expect(part, "number") for part in operands)), NUMBER

    def _means(self, node: Node, table: Node) -> Typed:
        pairs = table.value if isinstance(table, Literal) else None
        if not isinstance(pairs, list) or any(not isinstance(p, list) or len(p) != 2 for p in pairs):
            raise Mistake("means takes a list of pairs.", table.at)
        value = self.infer(node)
        return apply("means", value[0], table), {} if self._is_untyped(value) else _SOUND

    def _lower(self, node: Node) -> Typed:
        tree, type_ = self.infer(node)
        labels = {"enum": [str(label).lower() for label in type_["enum"]]} if "enum" in type_ else {}
        return apply("lower", self._of_kind((tree, type_), node.at, "string")), {"type": "string", **labels}

    def _choice(self, test: Node, then: Node, otherwise: Node) -> Typed:
        first, second = self.infer(then), self.infer(otherwise)
        kinds = [kind(type_) for _, type_ in (first, second) if kind(type_) != "any"] or ["any"]
        common = "number" if "number" in kinds else kinds[0]
        branches = self._of_kind(first, then.at, common), self._of_kind(second, otherwise.at, common)
        return apply("if", self.expect(test, "boolean"), *branches), {"type": common}

    def _equal(self, left: Typed, right: Typed, at: int) -> Node:
        if isinstance(left[0], Literal):
            left, right = right, left
        (a, first), (b, second) = left, right
        if isinstance(b, Literal):
            special = self._equal_to_literal(left, b)
            if special is not None:
                return special
        kinds = {kind(first), kind(second)}
        if kinds == {"number", "string"} and (_spells_numbers(first) or _spells_numbers(second)):
            return apply("==", apply("number", a), apply("number", b))
        if len(kinds - {"any"}) > 1:
            raise Mistake(f"This compares {named(kind(first))} with {named(kind(second))}.", at)
        if self._is_untyped(left):
            return bounded(apply("==", _like(a, [b]), b), at)
        return bounded(apply("==", a, _like(b, [a])), at) if self._is_untyped(right) else apply("==", a, b)

    def _equal_to_literal(self, left: Typed, literal: Literal) -> Node | None:
        """Check a literal's spelling. None, a date or a time needs a tree of its own, which is returned."""
        if literal.value is None:
            return apply("not", apply("given", left[0]))
        if not self.setting.lenient:
            _check_spelling(literal.value, left[1], literal.at)
        _check_case(left[0], literal)
        return _same_moment(left, literal)

    def _is_untyped(self, typed: Typed) -> bool:
        """May a value be of a kind that the rule's author did not think of, as 1 is for True?"""
        tree, type_ = typed
        if isinstance(tree, Literal) or type_ is _SOUND or ("enum" in type_ and kind(type_) == "any"):
            return False
        return kind(type_) == "any" or self.setting.received  # A validator may have changed its type.

    def _member_of(self, item: Node, whole: Node) -> Node:
        left, right = self.infer(item), self.infer(whole)
        if isinstance(whole, Literal) and isinstance(whole.value, list):
            return self._one_of(left, [Literal(value, at=whole.at) for value in whole.value], item.at)
        holder, elements = self._of_kind(right, whole.at, "array", "string"), right[1].get("items") or {}
        if kind(right[1]) == "string":
            _check_case(holder, self._of_kind(left, item.at, "string"))
            return apply("in", left[0], holder)
        self._equal((Ref(""), elements), left, item.at)
        is_sure = (kind(elements) != "any" or "enum" in elements) and kind(left[1]) != "any"
        return apply("in" if is_sure else "among", left[0], holder)

    def _one_of(self, left: Typed, options: list[Literal], at: int) -> Node:
        is_untyped = self._is_untyped(left)
        value = _like(left[0], options) if is_untyped and options else left[0]
        tests = [self._equal((left[0], _SOUND) if is_untyped else left, self.infer(o), at) for o in options]
        if all(isinstance(test, Apply) and test.op == "==" and test.operands[0] is left[0] for test in tests):
            return apply("in", value, Literal([option.value for option in options]))
        return bounded(apply("or", *(self._equal(left, self.infer(option), at) for option in options)), at)

    def _ordered(self, node: Apply) -> Node:
        """A comparison or difference: of numbers, of dates in days, or of times in hours."""
        sides = [self.infer(part) for part in node.operands]
        types = [type_ for _, type_ in sides]
        if set(map(kind, types)) <= {"string", "any"} and not all(map(_spells_numbers, types)):
            return _ordered_moments(node, [tree for tree, _ in sides], types)
        pairs = zip(sides, node.operands, strict=True)
        return apply(node.op, *(self._of_kind(side, part.at, "number") for side, part in pairs))


def _ordered_moments(node: Apply, trees: list[Node], types: list[Type]) -> Node:
    """Compare strings as dates or times. Where nothing says which, each unit is tried in turn."""
    formats = {_FORMATS.get(type_.get("format", "")) for type_ in types}
    unit = _literal_unit(trees)
    if {"day", "clock"} <= {unit, *formats}:
        raise Mistake("This compares a date with a time of day.", node.at)

    def compared_in(unit: str) -> Node:
        return apply(node.op, *(apply(unit, side) for side in trees))

    if unit:
        return compared_in(unit)
    result = compared_in("day" if "day" in formats else "clock")
    if formats.isdisjoint(("day", "clock")):
        result = apply("default", compared_in("instant"), result)
    if set(map(kind, types)) == {"any"}:
        result = apply("default", apply(node.op, *trees), result)
    return bounded(result, node.at)


def _literal_unit(trees: list[Node]) -> str | None:
    """The unit of the first literal among ``trees``, which must be a date or a time."""
    for tree in trees:
        if isinstance(tree, Literal):
            unit = unit_of(tree.value)
            if unit is None:
                raise Mistake(
                    f"Only ISO dates and times have an order, and {brief(tree.value)} is neither.", tree.at
                )
            return unit
    return None


def _same_moment(left: Typed, literal: Literal) -> Node | None:
    """Equality with an ISO date or time, at the literal's precision; ``None`` for any other literal."""
    tree, type_ = left
    unit = unit_of(literal.value) if isinstance(literal.value, str) else None
    if unit is None:
        return None
    alike = apply("==", apply(unit, tree), apply(unit, literal))
    if type_.get("format") in _FORMATS:
        return alike
    if "enum" in type_ or kind(type_) not in ("string", "any"):
        return None
    # With no format, another spelling of the same moment may or may not be meant as the same.
    return apply("or", apply("==", tree, literal), apply("and", alike, NOTHING))


def _like(tree: Node, others: Sequence[Node]) -> Node:
    """A value if it is of the kind of one of ``others``. No tool takes a number for a word such as "all"."""
    examples = {type(o.value) if isinstance(o, Literal) else o: o for o in others}
    words = [o.value for o in others if isinstance(o, Literal) and isinstance(o.value, str)]
    are_words = len(words) == len(others) and all(as_number(word) is None for word in words)
    return apply("like", tree, *examples.values(), *([Literal(0)] if are_words else []))


def _check_case(text: Node, other: Node) -> None:
    """Refuse ``"Peanut" not in dish.lower()``, which would let everything through."""
    word = other.value if isinstance(other, Literal) else None
    is_lowered = isinstance(text, Apply) and text.op == "lower"
    if is_lowered and isinstance(word, str) and word != word.lower():
        raise Mistake(f"{brief(word)} has capitals, which lower() never gives.", other.at)


def _spells_numbers(type_: Type) -> bool:
    """Is it an enum of strings such as ``"1"``, ``"2"``, ``"3"``, perhaps with one such as ``"any"``?"""
    values = [value for value in type_.get("enum", ()) if value is not None]
    numeric = sum(isinstance(value, str) and as_number(value) is not None for value in values)
    return numeric >= max(1, len(values) - 1) and kind(type_) == "string"


def _check_spelling(value: Any, type_: Type, at: int) -> None:
    """Refuse a value that the enum lacks: ``cabin != "frist"`` would let everything through."""
    if isinstance(value, list):
        for element in value:
            _check_spelling(element, type_.get("items") or {}, at)
    elif "enum" in type_ and not is_number(value) and not any(same(value, o) for o in type_["enum"]):
        raise Mistake(unknown("value", value, type_["enum"]), at)

"""Resolving a rule's names against a tool, and checking its types.

A type is a simplified schema (see ``tools.schema.simplify``); ``{}`` is "anything", as context is.
The tree that comes out spells out what the text left implicit: defaults, dates and times.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from penchant.constraints.layout import layout_of
from penchant.constraints.operators import exact, is_number, same, unit_of
from penchant.constraints.syntax import MAX_NODES, Mistake, parse
from penchant.constraints.tree import Apply, Each, Literal, Node, Ref, apply, in_context, in_loop
from penchant.errors import brief, unknown
from penchant.tools import Tool
from penchant.tools.domain import as_number
from penchant.tools.schema import simplify

Type = Mapping[str, Any]
Typed = tuple[Node, Type]

BOOLEAN, NUMBER = {"type": "boolean"}, {"type": "number"}

_NAMES = {"boolean": "true or false", "array": "an array", "object": "an object", "null": "None"}
_JSON_CONSTANTS = {"true": True, "false": False, "null": None}
_FORMATS = {"date": "day", "date-time": "instant", "time": "clock"}


def typecheck(text: str, tool: Tool) -> Node:
    """The condition that a rule puts on a tool's calls. Raises ``Mistake``."""
    return _Resolver(tool).expect(parse(text), "boolean")


def kind(type_: Type) -> str:
    """``boolean``, ``number``, ``string``, ``array``, ``object``, ``null`` or ``any``."""
    name = type_.get("type")
    if name is None:
        kinds = {kind(_type_of(value)) for value in type_.get("enum", ()) if value is not None}
        return kinds.pop() if len(kinds) == 1 else "any"
    return "number" if name == "integer" else str(name)


def _type_of(value: Any) -> Type:
    if isinstance(value, list):
        return {"type": "array", "items": _type_of(value[0]) if len(set(map(type, value))) == 1 else {}}
    names = {bool: "boolean", str: "string", dict: "object", type(None): "null"}
    return {"type": names.get(type(value), "number")}


def _named(kind_: str) -> str:
    return _NAMES.get(kind_, f"a {kind_}")


class _Resolver:
    def __init__(self, tool: Tool) -> None:
        self.tool, self.layout = tool, layout_of(tool)
        self.variables: dict[str, Type] = {}

    def expect(self, node: Node, *kinds: str) -> Node:
        return self._of_kind(self.infer(node), node.at, *kinds)

    def infer(self, node: Node, defaults: bool = True) -> Typed:
        if isinstance(node, Literal):
            return node, _type_of(node.value)
        if isinstance(node, Each):
            return self._loop(node)
        if isinstance(node, Apply) and node.op != "get":
            return self._apply(node)
        tree, type_ = self._path(node)
        if defaults and type_.get("default") is not None:
            tree = apply("default", tree, Literal(exact(type_["default"])))
        return tree, type_

    def _of_kind(self, typed: Typed, at: int, *kinds: str) -> Node:
        tree, type_ = typed
        if kind(type_) == "boolean" and kinds == ("number",):
            if isinstance(tree, Literal):
                raise Mistake(f"Expected a number, but this is {tree.value}.", at)
            return apply("if", tree, Literal(1), Literal(0))
        if "number" in kinds and _spells_numbers(type_):
            return apply("number", tree)
        if kind(type_) not in (*kinds, "any"):
            wanted = " or ".join(map(_named, kinds))
            raise Mistake(f"Expected {wanted}, but this is {_named(kind(type_))}.", at)
        return tree

    def _path(self, node: Node) -> Typed:
        steps: list[Literal] = []
        while isinstance(node, Apply) and node.op == "get":
            node, key = node.operands
            assert isinstance(key, Literal)
            steps.insert(0, key)
        tree, type_ = self._root(node, steps) if isinstance(node, Ref) else self.infer(node)
        for step in steps:
            if type_.get("default") is not None:
                tree = apply("default", tree, Literal(type_["default"]))
            tree, type_ = apply("get", tree, step), self._member(type_, step)
        return tree, type_

    def _root(self, node: Ref, steps: list[Literal]) -> Typed:
        """Resolve a name, and take from ``steps`` those that are part of an argument's path."""
        name, top = node.path, self.layout.members[()]
        if name in self.variables:
            return Ref(in_loop(name)), self.variables[name]
        if name == "context" and steps and isinstance(steps[0].value, str):
            own = self.layout.members.get((name,), ())
            if steps[0].value not in own and (own or kind(self.layout.types.get((name,), {})) != "object"):
                return Ref(in_context(steps.pop(0).value)), {}
        if name not in top and name in _JSON_CONSTANTS:
            return self.infer(Literal(_JSON_CONSTANTS[name], at=node.at))
        if name in top or name != "arguments" or not steps:
            steps.insert(0, Literal(name, at=node.at))
        keys: tuple[str, ...] = ()
        while steps and keys in self.layout.members:
            step, members = steps.pop(0), self.layout.members[keys]
            if step.value not in members:
                near = members if keys else [*members, *self.tool.arguments]
                raise Mistake(
                    unknown(f"argument of {'.'.join((self.tool.name, *keys))}:", step.value, near), step.at
                )
            keys = (*keys, step.value)
        return self.layout.node(keys), self.layout.types[keys]

    def _member(self, type_: Type, step: Literal) -> Type:
        if type(step.value) is int and kind(type_) in ("array", "any"):
            return type_.get("items") or {}
        if not isinstance(step.value, str) or kind(type_) not in ("object", "any"):
            raise Mistake(f"{_named(kind(type_)).capitalize()} has no part {brief(step.value)}.", step.at)
        properties = type_.get("properties")
        if properties and step.value not in properties and not type_.get("additionalProperties"):
            raise Mistake(unknown("field", step.value, properties), step.at)
        return simplify((properties or {}).get(step.value), self.tool.schema)

    def _loop(self, node: Each) -> Typed:
        source = self.infer(node.source)
        outer = self.variables
        if node.variable in outer and node.variable:
            raise Mistake(f"The loop variable {node.variable!r} is already in use.", node.at)
        elements = self._of_kind(source, node.source.at, "array")
        self.variables = {**outer, node.variable: source[1].get("items") or {}}
        body = self.expect(node.body, "number" if node.op == "sum" else "boolean")
        self.variables = outer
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
                return apply(op, self.infer(operands[0], defaults=False)[0]), BOOLEAN
            case "if":
                return self._choice(*operands)
            case "==":
                return self._equal(self.infer(operands[0]), self.infer(operands[1]), node.at), BOOLEAN
            case "in":
                return self._member_of(*operands), BOOLEAN
            case "<" | "<=" | "-":
                return self._ordered(node), NUMBER if op == "-" else BOOLEAN
            case "startswith" | "endswith" | "within":
                return apply(op, *(self.expect(part, "string") for part in operands)), BOOLEAN
            case "len":
                return apply(op, self.expect(operands[0], "string", "array")), NUMBER
            case "number":
                return apply(op, self.expect(operands[0], "string", "number")), NUMBER
            case "means":
                table = operands[1].value if isinstance(operands[1], Literal) else None
                if not isinstance(table, list) or any(not isinstance(p, list) or len(p) != 2 for p in table):
                    raise Mistake("means takes a list of pairs.", operands[1].at)
                return apply(op, self.infer(operands[0])[0], operands[1]), {}
        return apply(op, *(self.expect(part, "number") for part in operands)), NUMBER

    def _choice(self, test: Node, then: Node, otherwise: Node) -> Typed:
        first, second = self.infer(then), self.infer(otherwise)
        kinds = {kind(first[1]), kind(second[1])} - {"any"}
        common = "number" if "number" in kinds else kinds.pop() if kinds else "any"
        branches = self._of_kind(first, then.at, common), self._of_kind(second, otherwise.at, common)
        return apply("if", self.expect(test, "boolean"), *branches), {"type": common}

    def _equal(self, left: Typed, right: Typed, at: int) -> Node:
        if isinstance(left[0], Literal):
            left, right = right, left
        (a, first), (b, second) = left, right
        if isinstance(b, Literal):
            if b.value is None:
                return apply("not", apply("given", a))
            _check_spelling(b.value, first, b.at)
            if first.get("format") in _FORMATS and isinstance(b.value, str) and (unit := unit_of(b.value)):
                return apply("==", apply(unit, a), apply(unit, b))
        kinds = {kind(first), kind(second)}
        if kinds == {"number", "string"} and (_spells_numbers(first) or _spells_numbers(second)):
            return apply("==", apply("number", a), apply("number", b))
        if len(kinds - {"any"}) > 1:
            raise Mistake(f"This compares {_named(kind(first))} with {_named(kind(second))}.", at)
        return apply("==", a, b)

    def _member_of(self, item: Node, whole: Node) -> Node:
        left, right = self.infer(item), self.infer(whole)
        if isinstance(whole, Literal) and isinstance(whole.value, list):
            options = [self.infer(Literal(value, at=whole.at)) for value in whole.value]
            tests = [self._equal(left, option, item.at) for option in options]
            if not all(isinstance(t, Apply) and t.op == "==" and t.operands[0] is left[0] for t in tests):
                return _bounded(apply("or", *tests), item.at)
        elif kind(right[1]) == "string":
            self._of_kind(left, item.at, "string")
        else:
            self._equal((Ref(""), right[1].get("items") or {}), left, item.at)
        return apply("in", left[0], self._of_kind(right, whole.at, "array", "string"))

    def _ordered(self, node: Apply) -> Node:
        """A comparison or difference: of numbers, of dates in days, or of times in hours."""
        sides = [self.infer(part) for part in node.operands]
        trees, kinds = [tree for tree, _ in sides], {kind(type_) for _, type_ in sides}
        if not kinds <= {"string", "any"} or all(_spells_numbers(type_) for _, type_ in sides):
            return apply(
                node.op,
                *(self._of_kind(s, p.at, "number") for s, p in zip(sides, node.operands, strict=True)),
            )
        formats = {_FORMATS.get(type_.get("format", "")) for _, type_ in sides}
        for tree in trees:
            if isinstance(tree, Literal):
                if (unit := unit_of(tree.value)) is None:
                    raise Mistake(
                        f"Only ISO dates and times have an order, and {brief(tree.value)} is neither.",
                        tree.at,
                    )
                if {"day", "clock"} <= {unit, *formats}:
                    raise Mistake("This compares a date with a time of day.", node.at)
                return apply(node.op, *(apply(unit, side) for side in trees))
        if {"day", "clock"} <= formats:
            raise Mistake("This compares a date with a time of day.", node.at)
        units = ["clock"] if "clock" in formats else ["day"] if "day" in formats else ["instant", "clock"]
        readings = [apply(node.op, *(apply(unit, side) for side in trees)) for unit in units]
        result = readings.pop()
        for reading in [*readings, *([apply(node.op, *trees)] if kinds == {"any"} else [])]:
            result = apply("default", reading, result)
        return _bounded(result, node.at)


def _bounded(tree: Node, at: int) -> Node:
    """Guard a tree that repeats an operand, since repeats inside repeats grow exponentially."""
    if any(count >= MAX_NODES for count, _ in enumerate(tree.walk())):
        raise Mistake(f"The rule has more than {MAX_NODES:,} parts.", at)
    return tree


def _spells_numbers(type_: Type) -> bool:
    """Is it an enum of strings such as ``"1"``, ``"2"``, ``"3"``, perhaps with one such as ``"any"``?"""
    values = [value for value in type_.get("enum", ()) if value is not None]
    numeric = sum(isinstance(value, str) and as_number(value) is not None for value in values)
    return numeric >= max(1, len(values) - 1) and kind(type_) == "string"


def _check_spelling(value: Any, type_: Type, at: int) -> None:
    """``cabin != "frist"`` would let everything through, so it is a mistake."""
    if isinstance(value, list):
        for element in value:
            _check_spelling(element, type_.get("items") or {}, at)
    elif "enum" in type_ and not is_number(value) and not any(same(value, o) for o in type_["enum"]):
        raise Mistake(unknown("value", value, type_["enum"]), at)

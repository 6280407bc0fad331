"""The Z3 encoding of JSON Schema: unknown values of a schema's shape, and when a term fits a schema."""

from collections.abc import Callable, Iterator, Mapping
from itertools import chain, combinations
from typing import Any

from penchant.constraints.layout import ToolLayout
from penchant.constraints.operators import Exact, exact, plain
from penchant.constraints.smt.encode import Encoder, Terms
from penchant.constraints.smt.script import (
    Formula,
    both,
    count,
    either,
    implies,
    negate,
    numeral,
    spell,
    total,
)
from penchant.constraints.smt.symbolic import (
    Object,
    Real,
    SymbolicArray,
    SymbolicItem,
    SymbolicText,
    Term,
    exists,
    holds,
    is_symbolic,
    known,
    one_of,
)
from penchant.constraints.tree import Fits, Node
from penchant.constraints.verdict import Undecided
from penchant.tools import resolve, simplify

MAX_NESTING = 4  # Of the arrays and objects in an unknown value.
MAX_STEPS = 20_000

_BOUNDS = {"minimum": ">=", "maximum": "<=", "exclusiveMinimum": ">", "exclusiveMaximum": "<"}
_TYPES = {Real: "number", SymbolicText: "string", SymbolicArray: "array", Object: "object"}


class SchemaEncoder(Encoder):
    """An encoder that also knows a tool's schema.

    ``width`` is how many different elements an unknown array may hold. Its last may repeat freely.
    """

    def __init__(self, layout: ToolLayout, width: int = 3) -> None:
        super().__init__()
        self.layout, self.width = layout, width
        self._texts: list[SymbolicText] = []
        self._steps = 0

    def condition(self, node: Node, scope: Terms) -> Formula:
        """When a rule or a clause is true."""
        if isinstance(node, Fits):
            return self.fits(self.term(node.operand, scope), node.schema)
        return holds(self.term(node, scope))

    def finish(self) -> None:
        """Tie each string to its readings as a number or a date. Call it after the last condition."""
        for text in self._texts:
            text.tie()

    def unknown(self, view: Mapping[str, Any], depth: int = 0, step: Exact | None = None) -> Term:
        """Any value of the shape of a simplified schema, or none. ``step`` puts a number on a grid."""
        if "enum" in view:
            return one_of(self.script, [exact(value) for value in view["enum"] if value is not None])
        kinds = [view["type"]] if "type" in view else ["string", "number", "boolean", "object", "array"]
        if "type" not in view and depth > 1:
            kinds.remove("array")
        return one_of(
            self.script, [value for kind in kinds for value in self._of_kind(kind, view, depth, step)]
        )

    def _of_kind(self, kind: str, view: Mapping[str, Any], depth: int, step: Exact | None) -> list[Any]:
        """The values, plain or symbolic, that together stand for any value of one JSON type."""
        match kind:
            case "boolean":
                return [False, True]
            case "integer" | "number":
                return [Real.declare(self.script, step or (1 if kind == "integer" else None))]
            case "string":
                self._texts.append(SymbolicText(self.script, view.get("format")))
                return self._texts[-1:]
            case "array":
                return [self._array(view, depth) if depth < MAX_NESTING else []]
            case "object":
                return [self._object(view, depth) if depth < MAX_NESTING else {}]
        return []

    def fits(self, term: Term, schema: Any, hops: int = 0) -> Formula:
        """When a term is absent, or valid under a schema."""
        return self.script.share(
            both(*(implies(guard, self._valid(value, schema, hops)) for guard, value in term))
        )

    def _object(self, view: Mapping[str, Any], depth: int) -> Object:
        fields, root = view.get("properties", {}), self.layout.validator.schema
        return Object({}, lambda name: self.unknown(simplify(fields.get(name), root), depth + 1))

    def _array(self, view: Mapping[str, Any], depth: int) -> SymbolicArray:
        items = view.get("items") or {}
        wanted = max(
            self.width if depth == 0 else 2, len(items.get("enum", ())), min(view.get("minItems", 0), 32)
        )
        elements: list[SymbolicItem] = []
        width = int(min(wanted, view.get("maxItems", wanted)))
        for place in range(width):
            term = self.unknown({} if "prefixItems" in view else items, depth + 1)
            repeats = Real.declare(self.script, 1) if place == width - 1 else None
            if repeats:
                self.script.require(f"(>= {repeats.variable} 1)")
            if elements:
                self.script.require(implies(exists(term), elements[-1].guard))
            elements.append(SymbolicItem(exists(term), term, repeats))
        return SymbolicArray(elements)

    def _valid(self, value: Any, schema: Any, hops: int) -> Formula:
        if isinstance(schema, bool):
            return schema
        if not is_symbolic(value):
            return self.layout.test(schema)(plain(value))
        self._steps += 1
        if self._steps > MAX_STEPS:
            raise Undecided("the schema is too involved for the solver")
        if hops > 12:
            return self.unsure()
        own: dict[type, Callable[..., Iterator[Formula]]]
        own = {
            Real: self._number,
            SymbolicText: self._text,
            SymbolicArray: self._elements,
            Object: self._fields,
        }
        parts = (keywords(value, schema, hops + 1) for keywords in (self._general, own[type(value)]))
        return self.script.share(both(*chain.from_iterable(parts)))

    def _general(self, value: Any, schema: Mapping[str, Any], hops: int) -> Iterator[Formula]:
        def valid(part: Any) -> Formula:
            return self._valid(value, part, hops)

        for word, setting in schema.items():
            match word:
                case "type":
                    names = [setting] if isinstance(setting, str) else setting
                    whole = isinstance(value, Real) and "integer" in names and _multiple(value, 1)
                    yield either(_TYPES[type(value)] in names, whole)
                case "enum" | "const":
                    options = setting if word == "enum" else [setting]
                    yield either(*(self.equal(known(value), known(option)) for option in options))
                case "allOf":
                    yield from map(valid, setting)
                case "anyOf":
                    yield either(*map(valid, setting))
                case "oneOf":
                    yield f"(= {count(map(valid, setting))} 1.0)"
                case "not":
                    yield negate(valid(setting))
                case "if":
                    test = valid(setting)
                    yield implies(test, valid(schema.get("then", True)))
                    yield either(test, valid(schema.get("else", True)))
                case "$ref" if (target := resolve(setting, self.layout.validator.schema)) is not None:
                    yield valid(target)
                case "$ref" | "$dynamicRef" | "unevaluatedItems" | "unevaluatedProperties":
                    yield self.unsure()

    def _number(self, number: Real, schema: Mapping[str, Any], hops: int) -> Iterator[Formula]:
        for word in _BOUNDS:
            if word in schema:
                yield f"({_BOUNDS[word]} {number.term} {numeral(exact(schema[word]))})"
        if "multipleOf" in schema:
            yield _multiple(number, exact(schema["multipleOf"]))

    def _text(self, text: SymbolicText, schema: Mapping[str, Any], hops: int) -> Iterator[Formula]:
        yield from _sized(f"(to_real (str.len {text.term}))", schema, "Length")
        if "pattern" in schema:  # Exact for the strings that the text is compared with.
            matches = self.unsure()
            yield matches
            test = self.layout.validator.test({"pattern": schema["pattern"]})
            for literal in text.literals:
                equal = f"(= {text.term} {self.script.quote(literal)})"
                self.script.require(implies(equal, f"(= {matches} {spell(test(literal))})"))

    def _elements(self, array: SymbolicArray, schema: Mapping[str, Any], hops: int) -> Iterator[Formula]:
        yield from _sized(array.length, schema, "Items")
        for place, part in enumerate(schema.get("prefixItems", ())):
            yield self.fits(self.apply("get", known(array), known(place)), part, hops)
        if "items" in schema and "prefixItems" in schema:
            yield either(
                f"(<= {array.length} {numeral(len(schema['prefixItems']))})",
                schema["items"] is not False and self.unsure(),
            )
        elif "items" in schema:
            yield from (
                implies(item.guard, self.fits(item.term, schema["items"], hops)) for item in array.items
            )
        if "contains" in schema:
            found = total(item.weigh(self.fits(item.term, schema["contains"], hops)) for item in array.items)
            yield from _sized(found, {"minContains": 1, **schema}, "Contains")
        if schema.get("uniqueItems"):
            yield from self._unique(array)

    def _unique(self, array: SymbolicArray) -> Iterator[Formula]:
        yield from (f"(<= {item.weigh(True)} 1.0)" for item in array.items if item.repeats)
        yield from (negate(self.equal(a.term, b.term)) for a, b in combinations(array.items, 2))

    def _fields(self, whole: Object, schema: Mapping[str, Any], hops: int) -> Iterator[Formula]:
        def has(name: str) -> Formula:
            return exists(whole.get(name))

        yield from map(has, schema.get("required", ()))
        for name, others in schema.get("dependentRequired", {}).items():
            yield implies(has(name), both(*map(has, others)))
        for name, part in schema.get("dependentSchemas", {}).items():
            yield implies(has(name), self._valid(whole, part, hops))
        for name, part in schema.get("properties", {}).items():
            yield self.fits(whole.get(name), part, hops)
        yield from self._unlisted_fields(whole, schema, hops)

    def _unlisted_fields(self, whole: Object, schema: Mapping[str, Any], hops: int) -> Iterator[Formula]:
        """The keywords that speak of an object's fields without naming them."""
        listed = schema.get("properties", {})
        if "patternProperties" in schema or "propertyNames" in schema:
            yield self.unsure()
        elif "additionalProperties" in schema:
            others = [term for name, term in whole.fields.items() if name not in listed]
            yield from (self.fits(term, schema["additionalProperties"], hops) for term in others)
        size = count(map(exists, whole.fields.values()))
        yield from (self.unsure() if whole.invent else bound for bound in _sized(size, schema, "Properties"))


def _sized(size: str, schema: Mapping[str, Any], what: str) -> Iterator[Formula]:
    for word, relation in ((f"min{what}", ">="), (f"max{what}", "<=")):
        if word in schema:
            yield f"({relation} {size} {numeral(exact(schema[word]))})"


def _multiple(number: Real, step: Exact) -> Formula:
    on_grid = number.term != number.variable and number.step % step == 0
    return on_grid or f"(is_int (/ {number.term} {numeral(step)}))"

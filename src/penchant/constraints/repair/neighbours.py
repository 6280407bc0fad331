"""All that one argument may become in a repair, and how far away each of those is.

A repair never invents content. A number moves along its grid, and a date to a bound. Any other value
comes from the schema, from a rule that asks for it, or from what the user likes. Elements of an array
and optional arguments may be dropped.

A number's distance is its relative change. A swap is at 1, less half the user's liking for the new value,
and an addition at half of that.
"""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from typing import Any

from penchant.constraints.evaluate import Scope
from penchant.constraints.layout import step_of
from penchant.constraints.operators import OPERATORS, UNDEFINED, Exact, exact, is_number, plain, same
from penchant.constraints.repair.moments import moments_near, unit
from penchant.constraints.smt.encode_schema import SchemaEncoder
from penchant.constraints.smt.script import Formula, both, choose, implies, negate, numeral
from penchant.constraints.smt.symbolic import Object, Real, SymbolicArray, SymbolicItem, Term, exists, one_of
from penchant.constraints.tree import Apply, Each, Node, literals, paths_of
from penchant.tools import domain_of, simplify

View = Mapping[str, Any]

MAX_PARTS = 32  # An array or object with more is dropped or left as it is.
MAX_ADDED = 4  # Elements added to an array.
REACH = 10**6  # A number is sought within this many times the largest number in sight.

DROP_ARGUMENT, DROP_FIELD, DROP_ELEMENT = Fraction(100), Fraction(2), Fraction(45, 100)
MONTH = 30  # Moving a date by this many days is as far as a swap.
TIE = Fraction(1, 10**6)


class Neighbours:
    """``term`` has the present value as its first case, if there is one. ``distances`` add up."""

    def __init__(
        self, encoder: SchemaEncoder, nodes: list[Node], scope: Scope, path: str, liked: Mapping[Any, float]
    ) -> None:
        self._script, self._root = encoder.script, encoder.layout.validator.schema
        self._leaf, self._liked = encoder.layout.leaves[path], liked
        self._wanted = [plain(value) for node in nodes for value in _asked_for(node, path)]
        self._numbers = [value for value in literals(nodes) if is_number(value)]
        self._hints = [*literals(nodes), *(exact(scope[p]) for p in paths_of(nodes) if p != path)]
        self.distances: list[str] = []
        view = self._leaf.argument.schema
        self.swaps = list(self._swaps(scope[path], view))
        self.term = self._around(scope[path], view, True, DROP_ARGUMENT)
        self.changed = exists(self.term) if scope[path] is UNDEFINED else negate(self.term[0][0])

    def _around(self, value: Any, view: View, container: Formula, drop: Fraction) -> Term:
        """The term for a value or a part of one. ``container`` is when its holder is being edited."""
        swaps = self.swaps if view is self._leaf.argument.schema else list(self._swaps(value, view))
        own = [] if value is UNDEFINED else [exact(value)]
        term = one_of(self._script, [*own, *(exact(option) for option, _ in swaps), None])
        editing, _ = term.pop()
        for (guard, _), (_, distance) in zip(term[len(own) :], swaps, strict=True):
            self._charge(guard, distance)
        edited = self._edited(value, view, editing)
        if edited is not None:
            term.append((editing, edited))
        if own:
            self._charge(both(container, negate(exists(term))), drop)
        self._script.require(implies(exists(term), container))
        return term

    def _charge(self, guard: Formula, distance: Exact) -> None:
        self.distances.append(choose(guard, numeral(distance), "0.0"))

    def _swaps(self, value: Any, view: View) -> Iterator[tuple[Any, Fraction]]:
        """The plain values that may stand in, each with its distance."""
        domain = domain_of(view)
        spelled = domain.canonical(value)  # "2" for 2, "Economy" for "economy".
        if spelled is not None and (domain.many or not same(spelled, value)):
            yield domain.pack([spelled]), TIE
        if view.get("type") != "array":
            yield from self._alternatives(value, view, list(view.get("enum") or domain.options))

    def _alternatives(self, value: Any, view: View, listed: list[Any]) -> Iterator[tuple[Any, Fraction]]:
        """Other values from the schema, the user's likes and the rules. A number on a grid slides instead."""
        on_grid = not listed and view.get("type") != "string" and _position(value) is not None
        is_whole = view is self._leaf.argument.schema
        liked = self._liked if is_whole or self._leaf.argument.domain.many else {}
        options = _by_identity([*listed, *liked, view.get("default"), *self._wanted, *self._bounds(value)])
        # An enum's order often means something, as with cabins, so it breaks ties.
        own = _identity(value)
        origin = list(options).index(own) if own in options else 0
        for place, (identity, option) in enumerate(options.items()):
            if identity != own and not (on_grid and is_number(exact(option))):
                liking = liked.get(option, 0) if isinstance(option, str | int | float) else 0
                yield (
                    option,
                    _distance(value, option, Fraction(round(1000 * liking), 1000), abs(place - origin)),
                )

    def _bounds(self, value: Any) -> Iterator[str]:
        """For a string that spells a date, a time or a number, those at the bounds in the rules."""
        if unit(value):
            yield from moments_near(value, self._hints)
        elif isinstance(value, str) and _position(value) is not None:
            yield from (str(plain(number + step)) for number in self._numbers for step in (0, -1, 1))

    def _edited(self, value: Any, view: View, guard: Formula) -> Real | SymbolicArray | Object | None:
        """The symbolic value that stands for ``value`` with its parts changed."""
        if isinstance(value, dict) and len(value) <= MAX_PARTS:
            return self._object(value, view, guard)
        if value is UNDEFINED and view.get("type") == "array" and (self._wanted or domain_of(view).is_closed):
            return self._array([], view, guard)
        if isinstance(value, list) and len(value) <= MAX_PARTS:
            return self._array(value, view, guard)
        start = self._start(value, view)
        return None if start is None else self._number(start, view, guard)

    def _start(self, value: Any, view: View) -> Any:
        """The number from which an open number slides, or ``None`` for any other value."""
        kind = view.get("type")
        if domain_of(view).is_closed or kind not in ("integer", "number", None):
            return None
        if value is not UNDEFINED:
            return _position(value) if kind or not isinstance(value, str) else None
        if view is self._leaf.argument.schema and self._leaf.limit and self._numbers:
            bounds = list(filter(is_number, self._hints))
            return max(bounds) if self._leaf.limit > 0 else min(bounds)
        return _position(view.get("default"))

    def _object(self, value: dict[str, Any], view: View, guard: Formula) -> Object:
        views = view.get("properties", {})
        fields = dict.fromkeys(view.get("required", ()), UNDEFINED) | value
        return Object(
            {
                name: self._around(part, simplify(views.get(name), self._root), guard, DROP_FIELD)
                for name, part in fields.items()
            }
        )

    def _array(self, elements: list[Any], view: View, guard: Formula) -> SymbolicArray:
        added = min(MAX_ADDED, max(len(self._wanted), int(view.get("minItems", 0))))
        items = view.get("items") or {}
        terms = [self._around(e, items, guard, DROP_ELEMENT) for e in (*elements, *[UNDEFINED] * added)]
        for place, term in enumerate(terms):  # Of two elements that could go, the later one does.
            self._charge(exists(term), TIE * TIE * place)
        return SymbolicArray([SymbolicItem(exists(term), term) for term in terms])

    def _number(self, start: Exact, view: View, guard: Formula) -> Real:
        number, origin = Real.declare(self._script, step_of(view)), numeral(start)
        sizes = [exact(size) for size in (1, start, *view.values(), *self._hints)]
        reach = numeral(REACH * max(map(abs, filter(is_number, sizes))))
        self._script.require(f"(<= (- {reach}) {number.term} {reach})")
        gap = f"(ite (< {number.term} {origin}) (- {origin} {number.term}) (- {number.term} {origin}))"
        self.distances.append(choose(guard, f"(/ {gap} {numeral(max(start, -start, 1))})", "0.0"))
        return number


def _identity(value: Any) -> str:
    return repr(exact(value))


def _by_identity(options: list[Any]) -> dict[str, Any]:
    return {_identity(option): option for option in options if option is not None}


def _distance(value: Any, option: Any, liking: Fraction, places: int) -> Fraction:
    start, end = _position(value), _position(option)
    if start is None or end is None:
        return (1 - liking / 2) / (2 if value is UNDEFINED else 1) + TIE * places
    return Fraction(abs(end - start), MONTH if unit(value) else max(abs(start), 1)) + TIE * (2 - liking)


def _position(value: Any) -> Any:
    """Where a number, a date or a time lies on its line, or ``None``."""
    reading = "instant" if unit(value) == "day" else unit(value) or "number"
    position = OPERATORS[reading](exact(value))
    return None if position is UNDEFINED else position


def _asked_for(node: Node, path: str, positive: bool = True, inside: bool = False) -> Iterator[Any]:
    """The literals that a rule wants a path, or a part of it, to equal."""
    if isinstance(node, Each):
        yield from _asked_for(node.body, path, positive, inside or path in node.source.paths)
    if not isinstance(node, Apply):
        return
    if node.op in ("==", "in", "among"):
        if positive and (inside or path in node.paths):
            yield from literals(part for part in node.operands if not part.paths)
    elif node.op in ("and", "or", "not", "if"):
        for part in node.operands:
            yield from _asked_for(part, path, positive != (node.op == "not"), inside)

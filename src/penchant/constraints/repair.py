"""The nearest call that passes: the fewest arguments changed, each by as little as possible.

A repair never invents content. A number moves along its grid, and a date to a bound. Any other value
comes from the schema's enum, from a rule that asks for it, or from what the user likes. Elements of an
array and optional arguments may be dropped.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from fractions import Fraction
from functools import cache
from typing import Any

from penchant.constraints.encode_schema import SchemaEncoder
from penchant.constraints.evaluate import Scope, assemble, evaluate
from penchant.constraints.layout import Layout, step_of
from penchant.constraints.operators import OPERATORS, UNDEFINED, exact, is_number, plain, same, unit_of
from penchant.constraints.search import split
from penchant.constraints.smt import Formula, both, choose, count, implies, negate, numeral, total
from penchant.constraints.solver import Deadline, session
from penchant.constraints.symbolic import Array, Item, Object, Real, Term, concrete, exists, known, one_of
from penchant.constraints.tree import Apply, Each, Fits, Node, Ref, apply, literals, paths_of
from penchant.constraints.verdict import Undecided
from penchant.tools.domain import domain_of
from penchant.tools.schema import simplify

Likes = Mapping[str, Mapping[Any, float]]
Found = tuple[Fraction, dict[str, Any]]

MAX_ELEMENTS = 64  # A longer array is replaced or left as it is.
REACH = 10**6  # A number is sought within this many times the largest number in sight.
DROP = 2  # The distance of leaving something out. That of a swap is about 1.


def repair(
    layout: Layout, rules: Sequence[Node], scope: Scope, likes: Callable[[], Likes], deadline: Deadline
) -> dict[str, Any] | None:
    """A call near the one in ``scope``, or ``None``. The caller checks it again as a whole."""
    scope = _without_strays(layout, scope)
    fixed = {path: value for path, value in scope.items() if path not in layout.leaves}
    nodes = [*rules, *layout.clauses]
    nodes += [apply("given", Ref(path)) for path in layout.required]
    nodes += [Fits(Ref(path), leaf.schema, leaf.accepts) for path, leaf in layout.leaves.items()]
    likes = cache(likes)
    for component in split(nodes, fixed):
        if broken := [node for node in component if evaluate(node, scope) is not True]:
            paths = [path for path in paths_of(component) if path not in fixed]
            # Changing one argument is the usual repair, and keeps a product of arguments linear.
            singles = [[path] for path in paths if all(path in node.paths for node in broken)]
            for attempts in (singles, [paths] if len(paths) > 1 else []):
                found = [_nearest(layout, component, scope, free, likes(), deadline) for free in attempts]
                if best := min(filter(None, found), key=lambda entry: entry[0], default=None):
                    scope |= best[1]
                    break
            else:
                return None
    call: dict[str, Any] = assemble(layout.node(()), scope | layout.blanks(scope))
    return call


def _without_strays(layout: Layout, scope: Scope) -> dict[str, Any]:
    """Drop the fields that the schema forbids, and whatever stands where an object should."""
    scope = dict(scope)
    for clause in layout.clauses:
        if isinstance(clause, Fits) and isinstance(clause.schema, dict) and evaluate(clause, scope) is False:
            rest = scope[path := clause.paths[0]]
            if not isinstance(rest, dict):
                scope[path] = UNDEFINED
            elif clause.schema.keys() & {"additionalProperties", "unevaluatedProperties"}:
                alone = len(clause.paths) == 1
                scope[path] = {
                    name: value for name, value in rest.items() if alone and clause.accepts({name: value})
                }
    return scope


def _nearest(
    layout: Layout, nodes: list[Node], scope: Scope, free: list[str], likes: Likes, deadline: Deadline
) -> Found | None:
    """The least change of the ``free`` paths that makes every tree true, and its distance."""
    nodes = [node for node in nodes if any(path in node.paths for path in free)]
    encoder, terms = SchemaEncoder(layout), {path: known(scope[path]) for path in paths_of(nodes)}
    changes, distances = [], []
    for path in free:
        neighbours = _Neighbours(encoder, [node for node in nodes if path in node.paths], scope, path, likes)
        terms[path] = neighbours.of(scope[path], layout.leaves[path].argument.schema, top=True)
        changes.append(exists(terms[path]) if scope[path] is UNDEFINED else negate(terms[path][0][0]))
        distances += neighbours.distances
    script = encoder.script
    for node in nodes:
        script.require(encoder.condition(node, terms))
    changed, distance = script.measure(count(changes)), script.measure(total(distances))
    best = None
    with session(script, deadline) as z3, suppress(Undecided):  # Out of time, the best so far still passes.
        for best in z3.minimise(changed, 2) if len(free) > 1 else ():  # noqa: B007
            pass
        if best or len(free) == 1:
            for best in z3.minimise(distance, 0, best is None or f"(<= {changed} {numeral(best[changed])})"):  # noqa: B007, B020
                pass
    return best and (best[distance], {path: concrete(terms[path], best) for path in free})


class _Neighbours:
    """Builds the term of all that one argument may become, and collects the terms of its distance."""

    def __init__(
        self, encoder: SchemaEncoder, nodes: list[Node], scope: Scope, path: str, likes: Likes
    ) -> None:
        self.script, self.layout = encoder.script, encoder.layout
        self.leaf, self.liked = self.layout.leaves[path], likes.get(path, {})
        self.wanted = [plain(value) for node in nodes for value in _asked_for(node, path)]
        self.hints = [*literals(nodes), *(exact(scope[other]) for other in paths_of(nodes) if other != path)]
        self.numbers = [hint for hint in literals(nodes) if is_number(hint)]
        self.distances: list[str] = []

    def of(self, value: Any, view: Mapping[str, Any], top: bool = False, within: Formula = True) -> Term:
        """The first case is the value itself, if there is one. ``within`` is when its container is edited."""
        options = [] if value is UNDEFINED else [(exact(value), Fraction(0))]
        options += self._swaps(value, view, top)
        term = one_of(self.script, [*(option for option, _ in options), None])
        self.distances += [
            choose(guard, numeral(far), "0.0")
            for (guard, _), (_, far) in zip(term, options, strict=False)
            if far
        ]
        editing = term.pop()[0]
        edited = self._edited(value, view, top, editing)
        self.script.require(edited is not None or negate(editing))
        term += [] if edited is None else [(editing, edited)]
        if value is not UNDEFINED:
            self.distances.append(choose(both(within, negate(exists(term))), numeral(DROP), "0.0"))
        self.script.require(implies(exists(term), within))
        return term

    def _swaps(self, value: Any, view: Mapping[str, Any], top: bool) -> Iterator[tuple[Any, Fraction]]:
        """The plain values that may stand in, each with its distance."""
        domain = domain_of(view)
        listed = list(
            view.get("enum")
            or (domain.values if domain.type == "boolean" or value is UNDEFINED else ())
            or ()
        )
        if domain.many or isinstance(value, list):
            wrapped = domain.canonical(value)
            yield from [([wrapped], Fraction(1, 1000))] if domain.many and wrapped is not None else []
            return
        liked = self.liked if top or self.leaf.argument.domain.many else {}
        spelled, seen = domain.canonical(value), [value]
        near = [
            *_moments(value, self.hints),
            *(
                str(plain(n + d))
                for n in self.numbers
                for d in (0, -1, 1)
                if isinstance(value, str) and _position(value) is not None and not unit_of(value)
            ),
        ]
        for option in (spelled, *listed, *liked, view.get("default"), *self.wanted, *near):
            if option is None or any(same(option, other) for other in seen):
                continue
            if is_number(exact(value)) and is_number(exact(option)) and not listed:
                continue  # The grid holds it.
            seen.append(option)
            like = (
                Fraction(round(1000 * liked.get(option, 0)), 1000)
                if isinstance(option, str | int | float)
                else 0
            )
            start, end = _position(value), _position(option)
            if option is spelled:
                yield exact(option), Fraction(1, 10**6)
            elif start is not None and end is not None:
                gap = abs(end - start) / (
                    30 if isinstance(value, str) and unit_of(value) else max(abs(start), 1)
                )
                yield exact(option), Fraction(gap) + Fraction(2 - like, 10**6)
            else:  # An enum's order often means something, as with cabins, so it breaks ties.
                places = (
                    abs(listed.index(option) - listed.index(value))
                    if option in listed and value in listed
                    else len(seen)
                )
                yield exact(option), 1 - Fraction(like, 2) + Fraction(places, 10**6)

    def _edited(self, value: Any, view: Mapping[str, Any], top: bool, guard: Formula) -> Any:
        """The symbolic value that stands for ``value`` with its parts changed, or ``None``."""
        kind = view.get("type")
        if isinstance(value, dict) and len(value) <= MAX_ELEMENTS:
            views = {
                n: simplify(p, self.layout.validator.schema) for n, p in view.get("properties", {}).items()
            }
            names = [*value, *(name for name in view.get("required", ()) if name not in value)]
            return Object(
                {n: self.of(value.get(n, UNDEFINED), views.get(n, {}), within=guard) for n in names}
            )
        if (isinstance(value, list) and len(value) <= MAX_ELEMENTS) or (
            value is UNDEFINED and kind == "array"
        ):
            elements = [] if value is UNDEFINED else value
            added = [UNDEFINED] * min(4, max(len(self.wanted), int(view.get("minItems", 1))))
            terms = [
                self.of(element, view.get("items") or {}, within=guard) for element in (*elements, *added)
            ]
            # Of two elements that could go, the later one does.
            self.distances += [
                choose(exists(t), numeral(Fraction(n + 1, 10**9)), "0.0") for n, t in enumerate(terms)
            ]
            return Array([Item(exists(term), term) for term in terms])
        if "enum" in view or kind not in ("integer", "number", None):
            return None
        start = _position(value) if kind or not isinstance(value, str) else None
        if value is UNDEFINED and top and self.leaf.limit and self.numbers:
            start = max(self.numbers) if self.leaf.limit > 0 else min(self.numbers)
        if start is None:
            return None
        number, origin = Real.declare(self.script, step_of(view)), numeral(start)
        bounds = [exact(view[word]) for word in ("minimum", "maximum") if word in view]
        reach = numeral(REACH * max(map(abs, [1, start, *bounds, *filter(is_number, self.hints)])))
        self.script.require(f"(<= (- {reach}) {number.term} {reach})")
        gap = f"(ite (< {number.term} {origin}) (- {origin} {number.term}) (- {number.term} {origin}))"
        self.distances.append(choose(guard, f"(/ {gap} {numeral(max(abs(start), 1))})", "0.0"))
        return number


def _asked_for(node: Node, path: str, positive: bool = True, inside: bool = False) -> Iterator[Any]:
    """The literals that a rule wants a path, or a part of it, to equal."""
    if isinstance(node, Each):
        yield from _asked_for(node.body, path, positive, inside or path in node.source.paths)
    elif isinstance(node, Apply) and node.op in ("==", "in"):
        if positive and (inside or path in node.paths):
            direct = [part for part in node.operands if not part.paths]
            yield from literals(direct)
    elif isinstance(node, Apply) and node.op in ("and", "or", "not", "if"):
        for part in node.operands:
            yield from _asked_for(part, path, positive != (node.op == "not"), inside)


def _position(value: Any) -> Any:
    """Where a number, a date or a time lies on its line, or ``None``."""
    unit = unit_of(value) if isinstance(value, str) and len(value) < 40 else None
    position = OPERATORS["instant" if unit == "day" else unit or "number"](exact(value))
    return None if position is UNDEFINED else position


def _moments(value: Any, hints: list[Any]) -> Iterator[str]:
    """Dates or times spelled like ``value``, at and next to the bounds that the hints could set."""
    unit = unit_of(value) if isinstance(value, str) and len(value) < 40 else None
    if unit is None:
        return
    stride = timedelta(hours=1) if unit == "clock" else timedelta(days=1)
    spans = [0, *(sign * hint for hint in hints if is_number(hint) for sign in (1, -1))]
    for hint in hints:
        bound = unit_of(hint) if isinstance(hint, str) and len(hint) < 40 else None
        if bound is None or {unit, bound} == {"day", "clock"}:
            continue
        tick = timedelta(days=1) if "day" in (unit, bound) else timedelta(minutes=1)
        for span in spans:
            for ticks in (0, -1, 1):
                with suppress(OverflowError, ValueError):
                    yield _respell(
                        _blend(value, unit, hint, bound) + float(span) * stride + ticks * tick, value, unit
                    )


def _blend(value: str, unit: str, hint: str, bound: str) -> datetime:
    """``value``, with the parts that ``hint`` has taken from the hint."""
    own, other = (
        datetime.fromisoformat(
            text.upper() if kind != "clock" else f"2000-01-01T{text.zfill(5) if len(text) < 5 else text}"
        )
        for text, kind in ((value, unit), (hint, bound))
    )
    if bound == "instant":
        return other
    return (
        datetime.combine(other.date(), own.timetz())
        if bound == "day"
        else datetime.combine(own.date(), other.time(), own.tzinfo)
    )


def _respell(moment: datetime, like: str, unit: str) -> str:
    if unit == "day":
        return moment.date().isoformat()
    precision = "seconds" if moment.second or like.partition("+")[0].count(":") > 1 else "minutes"
    text = moment.timetz().isoformat(precision) if unit == "clock" else moment.isoformat(timespec=precision)
    return text.replace("+00:00", "Z")

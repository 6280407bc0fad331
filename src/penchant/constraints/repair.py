"""The nearest call that passes: the fewest arguments changed, each by as little as possible."""

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import cache
from typing import Any, NamedTuple

from penchant.constraints.encode_schema import SchemaEncoder
from penchant.constraints.evaluate import TRUE, Scope, assemble, evaluate, residual
from penchant.constraints.layout import Layout
from penchant.constraints.neighbours import DROP_ARGUMENT, Neighbours
from penchant.constraints.operators import UNDEFINED
from penchant.constraints.search import split
from penchant.constraints.smt import choose, count, numeral, total
from penchant.constraints.solver import Deadline, session
from penchant.constraints.symbolic import concrete, is_symbolic, known
from penchant.constraints.tree import Fits, Implication, Node, Ref, apply, paths_of

Likes = Mapping[str, Mapping[Any, float]]

# The extra distance of escaping ``implies(a, b)`` through ``a``.
# A flight's length is a fact, and its cabin is a choice.
PREMISE = 10


class Change(NamedTuple):
    distance: Fraction
    values: dict[str, Any]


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
            if (change := _mend(_Mender(layout, component, broken, scope, likes(), deadline), paths)) is None:
                return None
            scope |= change.values
    call: dict[str, Any] = assemble(layout.node(()), scope | layout.blanks(scope))
    return call


def _mend(mender: "_Mender", paths: list[str]) -> Change | None:
    """Changing one argument is the usual repair, and it keeps a product of arguments linear."""
    singles = [path for path in paths if all(path in node.paths for node in mender.broken)]
    if changes := [change for path in singles if (change := mender.nearest([path]))]:
        return min(changes, key=lambda change: change.distance)
    return mender.nearest(paths) if len(paths) > 1 else None


class _Mender(NamedTuple):
    """One component of the conditions, some of them ``broken``."""

    layout: Layout
    nodes: list[Node]
    broken: list[Node]
    scope: Scope
    likes: Likes
    deadline: Deadline

    def nearest(self, free: list[str]) -> Change | None:
        """The least change of the ``free`` paths that makes every condition true."""
        settled = {path: value for path, value in self.scope.items() if path not in free}
        nodes = [left for node in self.nodes if (left := residual(node, settled)) is not TRUE]
        encoder = SchemaEncoder(self.layout)
        around = {
            path: Neighbours(
                encoder, [n for n in nodes if path in n.paths], self.scope, path, self.likes.get(path, {})
            )
            for path in free
        }
        if len(free) == 1 and not any(is_symbolic(value) for _, value in around[free[0]].term):
            return self._first_swap(free[0], around[free[0]].swaps, nodes)
        terms = {
            path: around[path].term if path in around else known(settled[path]) for path in paths_of(nodes)
        }
        script = encoder.script
        for node in nodes:
            script.require(encoder.condition(node, terms))
        parts = [part for neighbours in around.values() for part in neighbours.distances]
        parts += [
            choose(around[path].changed, numeral(PREMISE), "0.0") for path in free if self._is_premise(path)
        ]
        changed = script.define(count(neighbours.changed for neighbours in around.values()))
        distance = script.define(total(parts))
        with session(script, self.deadline) as z3:
            if len(free) == 1:
                best = z3.minimise(distance, 0, anytime=True)
            elif best := z3.minimise(changed, 2, anytime=True):
                fewest = f"(<= {changed} {numeral(best[changed])})"
                best = z3.minimise(distance, 0, fewest, start=best, anytime=True)
        if best is None:
            return None
        return Change(best[distance], {path: concrete(around[path].term, best) for path in free})

    def _first_swap(self, path: str, swaps: list[tuple[Any, Fraction]], nodes: list[Node]) -> Change | None:
        """Among a few plain values there is nothing to solve."""
        for value, distance in sorted([*swaps, (UNDEFINED, DROP_ARGUMENT)], key=lambda swap: swap[1]):
            if all(evaluate(node, {**self.scope, path: value}) is True for node in nodes):
                return Change(distance + PREMISE * self._is_premise(path), {path: value})
        return None

    def _is_premise(self, path: str) -> bool:
        rules = [node for node in self.broken if path in node.paths]
        return bool(rules) and all(
            isinstance(n, Implication) and path not in n.operands[1].paths for n in rules
        )


def _without_strays(layout: Layout, scope: Scope) -> dict[str, Any]:
    """Drop the fields that the schema forbids, and whatever stands where an object should."""
    scope = dict(scope)
    for clause in layout.clauses:
        if isinstance(clause, Fits) and isinstance(clause.schema, dict) and evaluate(clause, scope) is False:
            rest = scope[path := clause.paths[0]]
            if not isinstance(rest, dict):
                scope[path] = UNDEFINED
            elif len(clause.paths) == 1:
                scope[path] = {name: value for name, value in rest.items() if clause.accepts({name: value})}
            elif clause.schema.keys() & {"additionalProperties", "unevaluatedProperties"}:
                scope[path] = {}
    return scope

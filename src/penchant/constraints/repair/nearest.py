"""The nearest call that passes: the fewest arguments changed, each by as little as possible."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cache
from typing import Any, NamedTuple

from penchant.constraints.evaluate import TRUE, Scope, assemble, evaluate, residual
from penchant.constraints.layout import ToolLayout
from penchant.constraints.operators import UNDEFINED
from penchant.constraints.partial import Candidates
from penchant.constraints.repair.neighbours import DROP_ARGUMENT, Neighbours
from penchant.constraints.search import split
from penchant.constraints.smt.encode_schema import SchemaEncoder
from penchant.constraints.smt.script import choose, count, numeral, total
from penchant.constraints.smt.solver import Deadline, Model, SolverSession, session
from penchant.constraints.smt.symbolic import concrete, is_symbolic, known
from penchant.constraints.tree import Fits, Implication, Node, Ref, apply, paths_of

# The extra distance of escaping ``implies(a, b)`` through ``a``. For "economy on short flights",
# the repair changes the cabin and not the length of the flight.
PREMISE = 10


class Change(NamedTuple):
    distance: Fraction
    values: dict[str, Any]


def repair(
    layout: ToolLayout,
    rules: Sequence[Node],
    scope: Scope,
    likes: Callable[[], Candidates],
    deadline: Deadline,
) -> dict[str, Any] | None:
    """A call near the one in ``scope``, or ``None``. The caller checks it again as a whole."""
    scope = _without_strays(layout, scope)
    fixed = {path: value for path, value in scope.items() if path not in layout.leaves}
    likes = cache(likes)
    for component in split([*rules, *_schema_conditions(layout)], fixed):
        broken = [node for node in component if evaluate(node, scope) is not True]
        if broken:
            paths = [path for path in paths_of(component) if path not in fixed]
            change = _least_change(_Repairer(layout, component, broken, scope, likes(), deadline), paths)
            if change is None:
                return None
            scope |= change.values
    call: dict[str, Any] = assemble(layout.node(()), scope | layout.blanks(scope))
    return call


def _schema_conditions(layout: ToolLayout) -> list[Node]:
    """All that the schema asks, as trees: its clauses, its required arguments and each one's own schema."""
    required = [apply("given", Ref(path)) for path in layout.required]
    valid = [Fits(Ref(path), leaf.schema, leaf.accepts) for path, leaf in layout.leaves.items()]
    return [*layout.clauses, *required, *valid]


def _least_change(repairer: "_Repairer", paths: list[str]) -> Change | None:
    """The least change of one argument, or else of several. One alone keeps a product linear."""
    singles = [path for path in paths if all(path in node.paths for node in repairer.broken)]
    changes = list(filter(None, (repairer.nearest([path]) for path in singles)))
    if changes:
        return min(changes, key=lambda change: change.distance)
    return repairer.nearest(paths) if len(paths) > 1 else None


class _Repairer(NamedTuple):
    """One component of the conditions, some of them ``broken``."""

    layout: ToolLayout
    nodes: list[Node]
    broken: list[Node]
    scope: Scope
    likes: Candidates
    deadline: Deadline

    def nearest(self, free: list[str]) -> Change | None:
        """The least change of the ``free`` paths that makes every condition true."""
        settled = {path: value for path, value in self.scope.items() if path not in free}
        residuals = (residual(node, settled) for node in self.nodes)
        nodes = [left for left in residuals if left is not TRUE]
        encoder = SchemaEncoder(self.layout)
        around = {path: self._neighbours(encoder, nodes, path) for path in free}
        if len(free) == 1 and not any(is_symbolic(value) for _, value in around[free[0]].term):
            return self._first_swap(free[0], around[free[0]].swaps, nodes)
        return self._solve(encoder, nodes, around)

    def _neighbours(self, encoder: SchemaEncoder, nodes: list[Node], path: str) -> Neighbours:
        near = [node for node in nodes if path in node.paths]
        return Neighbours(encoder, near, self.scope, path, self.likes.get(path, {}))

    def _solve(
        self, encoder: SchemaEncoder, nodes: list[Node], around: dict[str, Neighbours]
    ) -> Change | None:
        """Ask Z3 for the neighbours that keep every condition at the least cost."""
        script = encoder.script
        terms = {
            path: around[path].term if path in around else known(self.scope[path]) for path in paths_of(nodes)
        }
        for node in nodes:
            script.require(encoder.condition(node, terms))
        changed = script.define(count(neighbours.changed for neighbours in around.values()))
        distance = script.define(total(self._distances(around)))
        with session(script, self.deadline) as z3:
            if len(around) == 1:
                best = z3.minimise(distance, 0, anytime=True)
            else:
                best = _fewest_then_nearest(z3, changed, distance)
        if best is None:
            return None
        return Change(best[distance], {path: concrete(near.term, best) for path, near in around.items()})

    def _distances(self, around: dict[str, Neighbours]) -> list[str]:
        parts = [part for neighbours in around.values() for part in neighbours.distances]
        premises = filter(self._is_premise, around)
        return parts + [choose(around[path].changed, numeral(PREMISE), "0.0") for path in premises]

    def _first_swap(self, path: str, swaps: list[tuple[Any, Fraction]], nodes: list[Node]) -> Change | None:
        """The nearest plain value, or absence, that keeps every condition. It needs no solver."""
        for value, distance in sorted([*swaps, (UNDEFINED, DROP_ARGUMENT)], key=lambda swap: swap[1]):
            if all(evaluate(node, {**self.scope, path: value}) is True for node in nodes):
                return Change(distance + PREMISE * self._is_premise(path), {path: value})
        return None

    def _is_premise(self, path: str) -> bool:
        """Does the path stand only in the premise of each broken rule that reads it?"""
        rules = [node for node in self.broken if path in node.paths]
        return bool(rules) and all(
            isinstance(n, Implication) and path not in n.operands[1].paths for n in rules
        )


def _fewest_then_nearest(z3: SolverSession, changed: str, distance: str) -> Model | None:
    """The model that changes the fewest arguments, at least two, and among those by the least."""
    best = z3.minimise(changed, 2, anytime=True)
    if not best:
        return best
    return z3.minimise(distance, 0, f"(<= {changed} {numeral(best[changed])})", start=best, anytime=True)


def _without_strays(layout: ToolLayout, scope: Scope) -> dict[str, Any]:
    """Drop the fields that the schema forbids, and whatever stands where an object should."""
    scope = dict(scope)
    for clause in layout.clauses:
        if isinstance(clause, Fits) and isinstance(clause.schema, dict) and evaluate(clause, scope) is False:
            path = clause.paths[0]
            rest = scope[path]
            if not isinstance(rest, dict):
                scope[path] = UNDEFINED
            elif len(clause.paths) == 1:
                scope[path] = {name: value for name, value in rest.items() if clause.accepts({name: value})}
            elif clause.schema.keys() & {"additionalProperties", "unevaluatedProperties"}:
                scope[path] = {}
    return scope

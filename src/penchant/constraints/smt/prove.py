"""Asking Z3 about the completions of a partial call."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from penchant.constraints.evaluate import Scope, evaluate
from penchant.constraints.layout import GRID, ToolLayout, step_of
from penchant.constraints.operators import Exact, is_number
from penchant.constraints.smt.encode_schema import SchemaEncoder
from penchant.constraints.smt.script import Formula, both, numeral
from penchant.constraints.smt.solver import Deadline, Model, SolverSession, session
from penchant.constraints.smt.symbolic import Object, Real, SymbolicArray, Term, concrete, exists, known
from penchant.constraints.tree import Apply, Each, Fits, Node, literals, paths_of
from penchant.constraints.verdict import Undecided

UNBOUNDED = 10**15


def solve(
    layout: ToolLayout, nodes: Sequence[Node], scope: Scope, deadline: Deadline
) -> dict[str, Any] | None:
    """Values for the open paths that make every tree true, or ``None`` if there are none."""
    problem = _Problem(layout, nodes, scope)
    with session(problem.script, deadline) as z3:
        model = z3.find()
        if model is None:
            return None
        values = problem.verified(model)
        if values is None:
            model = z3.find(*problem.modest())
            values = problem.verified(model) if model else None
    if values is None:
        raise Undecided("the solver's answer did not survive being checked")
    return values


def extreme(
    layout: ToolLayout, nodes: Sequence[Node], scope: Scope, path: str, sign: int, deadline: Deadline
) -> Any:
    """The greatest (``sign`` 1) or least (-1) value of an open number on its grid, or ``None``."""
    numbers = [abs(value) for value in literals(nodes) if is_number(value)]
    finest = Fraction(1, math.lcm(GRID.denominator, *(number.denominator for number in numbers)))
    problem = _Problem(layout, nodes, scope, {path: step_of(layout.leaves[path].argument.schema, finest)})
    guard, number = next(((g, v) for g, v in problem.open[path] if isinstance(v, Real)), (False, None))
    if number is None:
        return None
    script = problem.script
    script.require(guard)
    cost = script.define(f"(* {numeral(-sign)} {number.term})")
    with session(script, deadline) as z3:
        best = _least(z3, cost, numbers)
    values = best and problem.verified(best)
    return values[path] if values else None


def _least(z3: SolverSession, cost: str, numbers: list[Exact]) -> Model | None:
    """The model with the least ``cost``, if there is one. The rules' ``numbers`` are tried as floors."""
    guesses = sorted({1, *numbers, UNBOUNDED * max([1, *numbers])})
    floor = next((-guess for guess in guesses if not z3.find(f"(< {cost} {numeral(-guess)})")), None)
    if floor is None:
        return None
    return z3.find(f"(= {cost} {numeral(floor)})") or z3.minimise(cost, floor)


class _Problem:
    """A script that holds the trees and the schema, with an unknown term for each open path."""

    def __init__(
        self, layout: ToolLayout, nodes: Sequence[Node], scope: Scope, steps: dict[str, Exact] | None = None
    ) -> None:
        self.nodes, self.scope = nodes, scope
        encoder = SchemaEncoder(layout, _width(nodes))
        self.script = encoder.script
        self.open: dict[str, Term] = {}
        paths = paths_of(nodes)
        for path in paths:
            if path not in scope:
                leaf = layout.leaves.get(path)
                term = encoder.unknown(leaf.argument.schema if leaf else {}, step=(steps or {}).get(path))
                self.open[path] = term
        terms = {path: known(scope[path]) for path in paths if path in scope} | self.open
        for node in nodes:
            self.script.require(encoder.condition(node, terms))
        for path, term in self.open.items():
            leaf = layout.leaves.get(path)
            if leaf:
                self.script.require(
                    both(encoder.fits(term, leaf.schema), path not in layout.required or exists(term))
                )
        encoder.finish()

    def verified(self, model: Model) -> dict[str, Any] | None:
        """A model's values, if the plain evaluator agrees that they keep the rules.

        The schema's own clauses are left to the final ``check``: Z3 cannot invent a match for a pattern.
        """
        values = {path: concrete(term, model) for path, term in self.open.items()}
        scope = {**self.scope, **values}
        kept = all(isinstance(node, Fits) or evaluate(node, scope) is True for node in self.nodes)
        return values if kept else None

    def modest(self) -> list[Formula]:
        """Numbers with few decimals, which a float holds exactly enough to be checked again."""
        numbers = [value for term in self.open.values() for value in _numbers(term)]
        return [f"(is_int (* 1000000.0 {number.term}))" for number in numbers]


def _numbers(term: Term) -> list[Real]:
    """The symbolic numbers in a term, at any depth."""
    found = []
    for _, value in term:
        if isinstance(value, Real):
            found.append(value)
        elif isinstance(value, SymbolicArray):
            found += [number for item in value.items for number in _numbers(item.term)]
        elif isinstance(value, Object):
            found += [number for part in value.fields.values() for number in _numbers(part)]
    return found


def _width(nodes: Sequence[Node]) -> int:
    """Enough different elements for every loop, index and membership test to have one of its own."""
    parts = [part for node in nodes for part in node.walk()]
    uses = sum(
        isinstance(part, Each) or (isinstance(part, Apply) and part.op in ("in", "among", "get"))
        for part in parts
    )
    values = [getattr(part, "value", None) for part in parts]
    sizes = [len(v) if isinstance(v, list) else v for v in values if isinstance(v, list | int)]
    return min(12, 2 + max([uses, *(abs(size) for size in sizes if abs(size) <= 8)]))

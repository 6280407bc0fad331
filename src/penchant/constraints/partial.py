"""A partial call under its conditions: what is wrong with it, and which values remain feasible."""

import math
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from penchant.constraints.evaluate import FALSE, TRUE, Scope, assemble, evaluate, is_unsat, residual
from penchant.constraints.layout import Leaf, step_of
from penchant.constraints.operators import OPEN, UNDEFINED, exact
from penchant.constraints.rules.conditions import Condition, dead_end, failure, undecided
from penchant.constraints.search import Search, split
from penchant.constraints.tree import CONTEXT, Fits, Literal, Node, Ref, apply, paths_of
from penchant.constraints.verdict import SCHEMA, FeasibleSet, Undecided, Violation
from penchant.erasable import erasable_cache, is_cacheable

MAX_BRANCHES = 2000  # Of the search for the most probable assignment, which then returns its best so far.

Candidates = Mapping[str, Mapping[Any, float]]


@dataclass(frozen=True)
class Component:
    """Undecided conditions that share open ``paths``, and ``nodes``, what is left of each."""

    conditions: list[Condition]
    nodes: list[Node]
    paths: list[str]

    def breaks_a_rule(self, scope: Scope) -> bool:
        """Is one of the rules, as opposed to the schema's clauses, false in ``scope``?"""
        pairs = zip(self.conditions, self.nodes, strict=True)
        return any(condition.rule and residual(node, scope) is FALSE for condition, node in pairs)


@dataclass(frozen=True)
class Leeway:
    """What one component leaves of its open arguments."""

    allowed: dict[str, tuple[Any, ...]]
    forced: dict[str, Any]
    indispensable: list[str]
    forbidden: list[str]


class Partial:
    """A call with some arguments still open. Its conditions are folded and split into components."""

    def __init__(
        self, search: Search, rules: list[Condition], call: Mapping[str, Any], context: Scope
    ) -> None:
        self.search, self.layout = search, search.layout
        self.scope = self.layout.scope(self.layout.without_nulls(call), context)
        self.blanks = self.layout.blanks(self.scope)
        self.scope |= self.layout.open_branches(self.scope)
        for path in paths_of(rule.node for rule in rules):
            if path.startswith(CONTEXT):  # Nobody can choose the context.
                self.scope.setdefault(path, UNDEFINED)
        self.violations = list(self._invalid_values())
        pending = []
        for condition in (*map(Condition, self.layout.clauses), *rules):
            try:
                left = _left_of(condition.node, self.scope)
            except Undecided as reason:
                self.violations.append(undecided(condition, reason))
                continue
            if left is None:
                self.violations += self._failures(condition)
            elif left is not TRUE:
                pending.append((condition, left))
        self.components = [
            self._component(group) for group in split(pending, self.scope, lambda pair: pair[1])
        ]

    def feasible_set(self) -> FeasibleSet:
        """What the call breaks already, and what the conditions leave of its open arguments."""
        allowed, forced, needed = self._by_schema()
        violations = list(self.violations)
        for component in self.components:
            try:
                leeway = self._leeway(component)
                if leeway:
                    allowed |= leeway.allowed
                    forced |= leeway.forced
                    needed += self._needed(component, leeway)
                else:
                    violations += self._dead_end(component)
            except Undecided as reason:
                violations += [undecided(condition, reason) for condition in component.conditions]
        if self.components:
            needed = [path for path in self.layout.leaves if path in needed]
        forced = deepcopy(forced) if forced else {}
        return FeasibleSet(tuple(dict.fromkeys(violations)), allowed, forced, tuple(needed), self.blanks)

    def permits(self) -> bool:
        """Is it proved that the call can still be completed?"""
        return not self.violations and all(self._holds(part.nodes, self.scope) for part in self.components)

    def most_probable(self, candidates: Candidates) -> dict[str, Any]:
        """Fill as many paths as can be, and among such assignments take the likeliest."""
        leaves = self.layout.leaves
        ranked = {
            path: _ranked(leaves[path], odds)
            for path, odds in candidates.items()
            if path in leaves and path not in self.scope
        }
        chosen = {path: options[0][0] for path, options in ranked.items() if options}
        for component in self.components:
            tied = [(path, ranked[path]) for path in component.paths if chosen.pop(path, None) is not None]
            chosen |= self._branch_and_bound(component.nodes, tied)
        return {path: chosen[path] for path in candidates if path in chosen}

    def _by_schema(self) -> tuple[dict[str, tuple[Any, ...]], dict[str, Any], list[str]]:
        """What is allowed, forced and needed by each open argument's own schema."""
        allowed = {path: values for path, values in self.layout.narrowed.items() if path not in self.scope}
        needed = [path for path in self.layout.required if path not in self.scope]
        forced = {}
        for path in needed:
            choices = self.layout.leaves[path].choices
            if choices and len(choices) == 1:
                forced[path] = choices[0]
        return allowed, forced, needed

    def _component(self, group: list[tuple[Condition, Node]]) -> Component:
        nodes = [node for _, node in group]
        paths = [path for path in paths_of(nodes) if path not in self.scope]
        return Component([condition for condition, _ in group], nodes, paths)

    def _invalid_values(self) -> Iterator[Violation]:
        leaves = self.layout.leaves
        for path, value in self.scope.items():
            leaf = leaves.get(path)
            if leaf and not leaf.admits(value):
                yield from self.layout.validator.violations(value, leaf.schema, leaf.argument.keys)

        for path, values in self.layout.narrowed.items():
            if not values and path in self.layout.required and path not in self.scope:
                yield Violation(
                    SCHEMA, f"{path} is required, but the schema allows it no value.", None, (path,)
                )

    def _failures(self, condition: Condition) -> list[Violation]:
        node = condition.node
        if not isinstance(node, Fits):
            return [failure(condition, self.scope)]
        keys = self.layout.keys[node.paths[0]]
        return self.layout.validator.violations(assemble(node.operand, self.scope), node.schema, keys)

    def _dead_end(self, component: Component) -> list[Violation]:
        """Each condition that fails alone, or else a minimal set that fails together."""
        pairs = zip(component.conditions, component.nodes, strict=True)
        alone = [condition for condition, node in pairs if not self.search.completable([node], self.scope)]
        if alone:
            return [dead_end(condition, (), self.scope) for condition in alone]
        core = [component.conditions[place] for place in self.search.unsat_core(component.nodes, self.scope)]
        return [dead_end(condition, core, self.scope) for condition in core]

    def _leeway(self, component: Component) -> Leeway | None:
        ruled = tuple(condition.rule is not None for condition in component.conditions)
        return self.search.remember(ruled, component.nodes, self.scope, lambda: self._explore(component))

    def _explore(self, component: Component) -> Leeway | None:
        """Try each open argument's values and its absence. ``None`` if the component is unsatisfiable."""
        nodes, scope, completable = component.nodes, self.scope, self.search.completable
        witness = self.search.witness(nodes, scope)
        if witness is None:
            return None
        leeway = Leeway({}, {}, [], [])
        for path in component.paths:
            leaf = self.layout.leaves[path]
            values = self._feasible_values(nodes, leaf)
            if values is not None and values != leaf.argument.domain.values:
                leeway.allowed[path] = values
            if path in self.layout.required or not completable(nodes, {**scope, path: UNDEFINED}):
                leeway.indispensable.append(path)
                value = self._forced(component, leaf, values, witness.get(path))
                if value is not None:
                    leeway.forced[path] = value
            elif not completable([*nodes, apply("given", Ref(path))], scope):
                leeway.forbidden.append(path)
        return leeway

    def _feasible_values(self, nodes: list[Node], leaf: Leaf) -> tuple[Any, ...] | None:
        """The values, or an array's elements, that some completion has. ``None`` for an open domain."""
        path, values, completable = leaf.argument.path, leaf.argument.domain.values, self.search.completable
        if leaf.choices is not None:
            return tuple(value for value in leaf.choices if completable(nodes, {**self.scope, path: value}))
        if values is None:
            return None
        return tuple(value for value in values if completable([*nodes, _test("in", value, path)], self.scope))

    def _forced(self, component: Component, leaf: Leaf, values: tuple[Any, ...] | None, example: Any) -> Any:
        """The value of an indispensable argument, if it has only one or is a limit that a rule sets."""
        nodes, path = component.nodes, leaf.argument.path
        if leaf.choices is not None and values is not None and len(values) == 1:
            return values[0]
        try:
            limit = self._limit(component, leaf) if leaf.limit else None
            if limit is not None:
                return limit
            if leaf.choices is not None or example in (None, UNDEFINED) or not leaf.admits(example):
                return None
            another = apply("not", _test("==", example, path))
            return None if self.search.completable([another, *nodes], self.scope) else example
        except Undecided:
            return None  # The argument is asked for instead.

    def _limit(self, component: Component, leaf: Leaf) -> Any:
        """The loosest value that is allowed, if a rule sets it and it hangs on no other choice."""
        path, scope, search = leaf.argument.path, self.scope, self.search
        own = [node for node in component.nodes if self._open_paths(node) == [path]]
        limit = search.extreme(own, scope, path, leaf.limit) if own else None
        if limit is None:
            return None
        at_limit = {**scope, path: limit}
        if any(path in node.paths and residual(node, at_limit) is not TRUE for node in component.nodes):
            return None
        beyond = {**scope, path: exact(limit) + leaf.limit * step_of(leaf.argument.schema)}
        return limit if component.breaks_a_rule(beyond) else None

    def _open_paths(self, node: Node) -> list[str]:
        return [path for path in node.paths if path not in self.scope]

    def _needed(self, component: Component, leeway: Leeway) -> list[str]:
        """The open arguments of each condition that is not true of the call as it stands.

        A limit that hangs on other choices waits for them, since the rules may then set it.
        """
        standing = {**dict.fromkeys(component.paths, UNDEFINED), **self.scope, **self.blanks}
        waiting = {path for path in component.paths if self.layout.leaves[path].limit} - leeway.forced.keys()
        needed = list(leeway.indispensable)
        asked_anyway = set(needed) - waiting
        for node in component.nodes:
            if evaluate(node, standing) is not True:
                paths = [path for path in self._open_paths(node) if path not in leeway.forbidden]
                if asked_anyway.isdisjoint(paths):
                    needed += _awaited(node, paths, standing)
        return [path for path in needed if path not in waiting] or needed

    def _holds(self, nodes: Sequence[Node], scope: Scope) -> bool:
        try:
            return self.search.completable(nodes, scope)
        except Undecided:
            return False

    def _branch_and_bound(
        self, nodes: list[Node], tied: list[tuple[str, list[tuple[Any, float]]]]
    ) -> dict[str, Any]:
        """The completable choice that fills the most of the ``tied`` paths, and among those the likeliest."""
        best: tuple[tuple[int, float], dict[str, Any]] = (0, -math.inf), {}
        branches = 0

        def descend(depth: int, chosen: dict[str, Any], scope: Scope, weight: float) -> None:
            nonlocal best, branches
            if depth == len(tied):
                best = max(best, ((len(chosen), weight), chosen), key=lambda entry: entry[0])
                return
            (path, options), rest = tied[depth], tied[depth + 1 :]
            hope = weight + sum(others[0][1] for _, others in rest)
            for value, log_odds in options:
                if (len(chosen) + 1 + len(rest), hope + log_odds) <= best[0] or (
                    branches > MAX_BRANCHES and best[1]
                ):
                    break
                branches += 1
                extended = {**scope, path: _as_json(value)}
                if self._holds(nodes, extended):
                    descend(depth + 1, {**chosen, path: value}, extended, weight + log_odds)
            if (len(chosen) + len(rest), hope) > best[0] and (branches <= MAX_BRANCHES or not best[1]):
                descend(depth + 1, chosen, scope, weight)

        descend(0, {}, self.scope, 0.0)
        return best[1]


def _ranked(leaf: Leaf, odds: Mapping[Any, float]) -> list[tuple[Any, float]]:
    """The valid candidates with their log probabilities, the likeliest first."""
    options = sorted(odds.items(), key=lambda option: -option[1])
    return [(value, math.log(max(p, 1e-300))) for value, p in options if leaf.admits(_as_json(value))]


def _awaited(node: Node, paths: list[str], standing: Scope) -> list[str]:
    """Of a failing condition's open paths, those whose absence leaves it unproven, or else all of them."""
    missing = residual(node, standing).paths
    return [path for path in paths if path in missing] or paths


def _test(op: str, value: Any, path: str) -> Node:
    return apply(op, Literal(exact(value)), Ref(path))


def _as_json(value: Any) -> Any:
    return list(value) if isinstance(value, tuple) else value


def _left_of(node: Node, scope: Scope) -> Node | None:
    """The residual, or ``None`` if it is unsatisfiable. Most conditions see the same few values often."""
    values = [scope.get(path, OPEN) for path in node.paths]
    return (_remembered if all(map(is_cacheable, values)) else _folded)(node, *values)


def _folded(node: Node, *values: Any) -> Node | None:
    scope = {path: value for path, value in zip(node.paths, values, strict=True) if value is not OPEN}
    left = residual(node, scope)
    return None if left is not TRUE and is_unsat(left, scope) else left


_remembered = erasable_cache(4096, typed=True)(_folded)

"""The ``Checker``, which judges whole calls, partial calls and conflicts between rules."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import deepcopy
from typing import Any

from penchant.constraints.ambiguity import mask_ambiguous
from penchant.constraints.evaluate import Scope, evaluate
from penchant.constraints.layout import ToolLayout, layout_of
from penchant.constraints.narrow import narrowed
from penchant.constraints.operators import UNDEFINED, Fields
from penchant.constraints.partial import Candidates, Partial
from penchant.constraints.repair.nearest import repair
from penchant.constraints.rules.conditions import (
    Condition,
    ambiguity,
    conditions_of,
    failure,
    misreceived,
    tree_of,
    undecided,
)
from penchant.constraints.search import MAX_TRIALS, BoundedCache, Search, split
from penchant.constraints.smt.solver import Deadline
from penchant.constraints.tree import RECEIVED, paths_of
from penchant.constraints.verdict import FeasibleSet, Outcome, Undecided, Verdict, Violation
from penchant.evidence import Rule
from penchant.tools import Tool

Arguments = Mapping[str, Any]

TIMEOUT = 2.0
CACHE_SIZE = 8192


class Checker:
    """Judges calls by a tool's schema and by the ``rules`` that bind it. Threads may share one.

    ``timeout`` is the seconds that one request may spend in Z3. ``trials`` bounds the search that
    comes before Z3; with 0, Z3 answers every question about an open argument.
    """

    def __init__(self, timeout: float = TIMEOUT, trials: int = MAX_TRIALS) -> None:
        self._timeout, self._trials = timeout, trials
        self._memo = BoundedCache(CACHE_SIZE)

    def check(
        self,
        tool: Tool,
        rules: Sequence[Rule],
        arguments: Arguments,
        context: Arguments,
        likes: Callable[[], Candidates] | None = None,
    ) -> Verdict:
        """Every violation by a whole call, and the nearest call with none."""
        violations = self.violations(tool, rules, arguments, context)
        if not violations:
            return Verdict(True)
        if any(violation.outcome in (Outcome.STALE, Outcome.UNKNOWN) for violation in violations):
            return Verdict(False, violations)
        layout, (conditions, _) = layout_of(tool), conditions_of(tool, rules)
        scope = _closed(layout, conditions, layout.without_nulls(dict(arguments)), context)
        try:
            nearest = repair(
                layout, [c.node for c in conditions], scope, likes or dict, Deadline(self._timeout)
            )
        except Undecided:
            nearest = None
        if nearest is None or _violations(layout, conditions, nearest, context):
            return Verdict(False, violations)
        in_order = {name: nearest[name] for name in (*arguments, *nearest) if name in nearest}
        return Verdict(False, violations, deepcopy(in_order))

    def violations(
        self, tool: Tool, rules: Sequence[Rule], arguments: Arguments, context: Arguments
    ) -> tuple[Violation, ...]:
        """``check`` without the search for a repair."""
        layout = layout_of(tool)
        conditions, stale = conditions_of(tool, rules)
        return *_violations(layout, conditions, layout.without_nulls(dict(arguments)), context), *stale

    def received(
        self, tool: Tool, rules: Sequence[Rule], values: Fields, context: Arguments
    ) -> list[Violation]:
        """The violations by the values that a tool's body is about to get. Only the rules are checked."""
        conditions, found = conditions_of(tool, rules)
        scope = _closed(layout_of(tool), conditions, values, context) | {RECEIVED: values}
        for condition in conditions:
            node = tree_of(condition.rule, tool, received=True) if condition.rule else condition.node
            try:
                truth = None if isinstance(node, str) else evaluate(node, scope)
                if truth is not True:
                    found.append(misreceived(condition, scope, truth is False))
            except Undecided as reason:
                found.append(undecided(condition, reason))
        return found

    def feasible_set(
        self, tool: Tool, rules: Sequence[Rule], arguments: Arguments, context: Arguments
    ) -> FeasibleSet:
        """What a partial call breaks already, and what it leaves of its open arguments."""
        return self.partial(tool, rules, arguments, context).feasible_set()

    room = feasible_set  # Its name in the first release.

    def most_probable(
        self,
        tool: Tool,
        rules: Sequence[Rule],
        arguments: Arguments,
        context: Arguments,
        candidates: Candidates,
    ) -> dict[str, Any]:
        """The likeliest joint choice among independent ``candidates`` that leaves the call completable."""
        return self.partial(tool, rules, arguments, context).most_probable(candidates)

    def narrowed(
        self,
        tool: Tool,
        rules: Sequence[Rule],
        arguments: Arguments,
        context: Arguments,
        paths: Iterable[str],
    ) -> dict[str, Any]:
        """A flat JSON Schema of ``paths``, with only the values and ranges that remain."""
        return narrowed(self.partial(tool, rules, arguments, context), paths)

    def conflict(self, tool: Tool, rules: Sequence[Rule], new: Rule) -> list[Rule]:
        """A minimal set of rules, ``new`` among them, that no call satisfies in any context; or none.

        Raises ``Undecided`` if the solver cannot tell.
        """
        search, layout = self._search(tool, is_urgent=False), layout_of(tool)
        scope = layout.scope({}, {})
        scope |= layout.open_branches(scope)
        conditions, _ = conditions_of(tool, [*rules, new])
        for group in split([*map(Condition, layout.clauses), *conditions], scope, lambda c: c.node):
            nodes = [condition.node for condition in group]
            if any(condition.rule is new for condition in group) and not search.completable(nodes, scope):
                return _clashing(search, group, scope, new)
        return []

    def clear(self) -> None:
        """Forget every cached answer, since they hold users' values."""
        self._memo.clear()

    def partial(self, tool: Tool, rules: Sequence[Rule], arguments: Arguments, context: Arguments) -> Partial:
        """A partial call, for a caller with several questions about it."""
        conditions, stale = conditions_of(tool, rules)
        partial = Partial(self._search(tool), conditions, dict(arguments), context or {})
        partial.violations += stale
        return partial

    def _search(self, tool: Tool, is_urgent: bool = True) -> Search:
        return Search(layout_of(tool), self._memo, Deadline(self._timeout, is_urgent=is_urgent), self._trials)


def _clashing(search: Search, group: list[Condition], scope: Scope, new: Rule) -> list[Rule]:
    """The rules of an unsat core of ``group``, if ``new`` is one. The schema's clauses are kept longest."""
    group = sorted(group, key=lambda condition: (condition.rule is None, condition.rule is new))
    core = [group[place].rule for place in search.unsat_core([c.node for c in group], scope)]
    return [rule for rule in core if rule] if any(rule is new for rule in core) else []


def _violations(
    layout: ToolLayout, conditions: list[Condition], call: Arguments, context: Arguments
) -> list[Violation]:
    """What a whole call breaks. Nothing in it is open, so the evaluator decides without a search."""
    found = layout.validator.violations(call, layout.validator.schema)
    if not conditions:
        return found
    scope = _closed(layout, conditions, call, context)
    masked = mask_ambiguous(call, layout.types[()], layout.validator.schema)
    unsure = None if masked == call else _closed(layout, conditions, masked, context)
    for condition in conditions:
        try:
            if evaluate(condition.node, scope) is not True:
                found.append(failure(condition, scope, layout.leaves.keys() - layout.required.keys()))
            elif unsure is not None and evaluate(condition.node, unsure) is not True:
                found.append(ambiguity(condition, scope))
        except Undecided as reason:
            found.append(undecided(condition, reason))
    return found


def _closed(
    layout: ToolLayout, conditions: list[Condition], call: Arguments, context: Arguments
) -> dict[str, Any]:
    """The scope of a whole call, in which whatever is not given is absent."""
    absent = dict.fromkeys([*layout.leaves, *paths_of(c.node for c in conditions)], UNDEFINED)
    return absent | layout.scope(call, context or {})

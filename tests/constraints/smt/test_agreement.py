"""Every fast path against Z3, and both against listing all calls."""

import math
from itertools import product

from hypothesis import given, settings
from hypothesis import strategies as st

from penchant.constraints import Checker
from penchant.constraints.evaluate import evaluate
from penchant.constraints.layout import layout_of
from penchant.constraints.operators import UNDEFINED
from penchant.constraints.rules.typecheck import typecheck
from penchant.constraints.smt.encode_schema import SchemaEncoder
from penchant.constraints.smt.script import negate
from penchant.constraints.smt.solver import Deadline, session
from penchant.constraints.smt.symbolic import exists, holds, known
from tests.constraints.cases import (
    SMALL_TOOLS,
    SMALL_VALUES,
    WIDE,
    rules_of,
    small_calls,
    small_rules,
    wide_calls,
    wide_rules,
)

FAST, Z3_ONLY = Checker(), Checker(trials=0)

small_problems = st.tuples(
    st.sampled_from(SMALL_TOOLS), st.lists(small_rules, max_size=3).map(lambda e: rules_of(*e)), small_calls
)


def passing(tool, rules, call):
    """Every passing call that extends this one."""
    names = [name for name in SMALL_VALUES if name not in call]
    for values in product(*([None, *SMALL_VALUES[name]] for name in names)):
        whole = call | {name: value for name, value in zip(names, values, strict=True) if value is not None}
        if not FAST.violations(tool, rules, whole, {}):
            yield whole


@settings(max_examples=150)
@given(wide_rules, wide_calls)
def test_z3_and_the_evaluator_agree_on_a_call(expression, call):
    """The arguments are Z3's own variables, pinned by assertions, so that nothing is folded away."""
    node, encoder = typecheck(expression, WIDE), SchemaEncoder(layout_of(WIDE))
    terms = {path: encoder.unknown(WIDE.arguments[path].schema) for path in node.paths}
    result = encoder.term(node, terms)
    for path, term in terms.items():
        pinned = encoder.equal(term, known(call[path])) if path in call else negate(exists(term))
        encoder.script.require(pinned)
    encoder.finish()
    expected = evaluate(node, {path: call.get(path, UNDEFINED) for path in node.paths})
    with session(encoder.script, Deadline(20)) as z3:
        assert (z3.find(holds(result, True)) is not None) == (expected is True)
        assert (z3.find(holds(result, False)) is not None) == (expected is False)


@settings(max_examples=80)
@given(small_problems)
def test_the_feasible_set_is_what_listing_all_calls_finds(problem):
    tool, rules, call = problem
    completions = list(passing(*problem))
    feasible = FAST.feasible_set(*problem, {})
    assert feasible == Z3_ONLY.feasible_set(*problem, {})
    assert (
        FAST.partial(*problem, {}).permits() == Z3_ONLY.partial(*problem, {}).permits() == bool(completions)
    )
    assert bool(feasible.violations) == (not completions)
    if not completions:
        return
    assert (not feasible.needed) == FAST.check(tool, rules, call, {}).ok
    for name in SMALL_VALUES.keys() - call.keys():
        values = [value for value in SMALL_VALUES[name] if any(c.get(name) == value for c in completions)]
        assert list(feasible.allowed.get(name, SMALL_VALUES[name])) == values
        indispensable = all(name in whole for whole in completions)
        assert feasible.forced.get(name) == (values[0] if indispensable and len(values) == 1 else None)
        assert name in feasible.needed or not indispensable


@given(small_problems, st.randoms(use_true_random=False))
def test_most_probable_is_the_best_of_all_assignments(problem, random):
    completions = list(passing(*problem))
    names = [name for name in SMALL_VALUES if name not in problem[2]]
    odds = {n: {v: random.uniform(0.01, 1) for v in random.sample(SMALL_VALUES[n], 2)} for n in names}

    def score(whole):
        chances = [odds[name][whole[name]] for name in names if whole.get(name) in odds[name]]
        return len(chances), round(math.prod(chances), 9)

    if completions:
        chosen = FAST.most_probable(*problem, {}, odds)
        assert score(chosen) == max(map(score, completions))
        assert any(chosen.items() <= whole.items() for whole in completions)


@settings(max_examples=80)
@given(small_problems)
def test_a_repair_exists_if_any_call_passes_and_changes_the_fewest_arguments(problem):
    tool, rules, call = problem

    def changes(other):
        return sum(call.get(name) != other.get(name) for name in SMALL_VALUES)

    verdict = FAST.check(*problem, {})
    if not verdict.ok:
        fewest = min(map(changes, passing(tool, rules, {})), default=None)
        assert (None if verdict.repair is None else changes(verdict.repair)) == fewest


@settings(max_examples=80)
@given(st.lists(wide_rules, min_size=1, max_size=2), wide_calls)
def test_every_repair_passes_check(expressions, call):
    rules = rules_of(*expressions)
    verdict = Checker(timeout=0.2).check(WIDE, rules, call, {})
    assert verdict.ok == (not verdict.violations)
    assert verdict.repair is None or FAST.check(WIDE, rules, verdict.repair, {}).ok


@settings(max_examples=80)
@given(wide_rules, wide_calls, st.data())
def test_a_part_of_a_passing_call_is_never_called_impossible(expression, call, data):
    rules = rules_of(expression)
    if FAST.violations(WIDE, rules, call, {}):
        rules = rules_of(f"not {expression}")
    if not FAST.violations(WIDE, rules, call, {}):
        kept = data.draw(st.sets(st.sampled_from(sorted(call))))
        for checker in (Checker(timeout=0.2), Checker(timeout=0.2, trials=0)):
            feasible = checker.feasible_set(WIDE, rules, {name: call[name] for name in kept}, {})
            assert {violation.outcome for violation in feasible.violations} <= {"unknown"}

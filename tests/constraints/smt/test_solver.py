"""Nobody waits for somebody else's rule, and no wait is longer than the time limit."""

from contextlib import ExitStack

from penchant.constraints import Checker
from penchant.constraints.smt import solver
from penchant.constraints.smt.script import Script
from tests.constraints.cases import TRIP, rules_of

RULES = rules_of("price * nights <= 400")
CALL = {"price": 300, "nights": 2}


def occupied(stack, is_urgent):
    for _ in range(solver.MAX_SESSIONS):
        stack.enter_context(solver.session(Script(), solver.Deadline(5, is_urgent=is_urgent)))


def test_a_repair_goes_ahead_while_new_rules_hold_every_session_of_theirs():
    with ExitStack() as stack:
        occupied(stack, is_urgent=False)
        assert Checker().check(TRIP, RULES, CALL, {}).repair is not None


def test_a_wait_for_the_solver_ends_at_the_time_limit_and_passes_nothing():
    checker = Checker(timeout=0.01, trials=0)
    with ExitStack() as stack:
        occupied(stack, is_urgent=True)
        verdict, [violation] = (
            checker.check(TRIP, RULES, CALL, {}),
            checker.feasible_set(TRIP, RULES, {}, {}).violations,
        )
    assert not verdict.ok and verdict.repair is None
    assert violation.outcome == "unknown" and "busy" in violation.message

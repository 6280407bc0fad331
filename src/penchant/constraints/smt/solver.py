"""The only module that touches Z3.

A Z3 context is not safe under threads, so each session borrows one of its own. Text goes in and plain
values come out.
"""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from typing import Any

from penchant.constraints.operators import Exact
from penchant.constraints.smt.script import Formula, Script, numeral, spell
from penchant.constraints.verdict import Undecided

Model = dict[str, Any]

_SAT, _UNSAT = 1, -1

MAX_SESSIONS = 8  # At once in each lane, since a context takes some 20 MB.
MAX_IDLE = 4

# Judging new rules has a lane of its own, so that no call waits for somebody else's rule.
_lanes = {is_urgent: threading.Semaphore(MAX_SESSIONS) for is_urgent in (False, True)}
_idle: list[Any] = []


class Deadline:
    """The processor time that one request may spend in the solver, so that a busy machine changes no answer.

    Z3's own limit on a single question goes by the clock, and so does a wait for a free context.
    """

    def __init__(self, seconds: float, *, is_urgent: bool = True) -> None:
        self.seconds = self.left = seconds
        self.is_urgent = is_urgent

    def passed(self) -> Undecided:
        return Undecided(f"the solver found no answer in {self.seconds:g} s")


class SolverSession:
    """Questions about one script."""

    def __init__(self, solver: Any, script: Script, deadline: Deadline) -> None:
        self._solver, self._script, self._deadline = solver, script, deadline

    def find(self, *extra: Formula) -> Model | None:
        """A model of the script and ``extra``, or ``None`` if there is none. Raises ``Undecided``."""
        if self._deadline.left <= 0:
            raise self._deadline.passed()
        solver, start = self._solver, time.thread_time()
        solver.push()
        try:
            solver.from_string("".join(f"(assert {spell(formula)})" for formula in extra))
            answer = solver.check().r
            if answer == _UNSAT:
                return None
            if answer != _SAT:
                raise self._deadline.passed()
            return self._script.read(solver.model().sexpr())
        finally:
            solver.pop()
            self._deadline.left -= time.thread_time() - start

    def minimise(
        self, cost: str, floor: Exact, *extra: Formula, start: Model | None = None, anytime: bool = False
    ) -> Model | None:
        """The model with the least ``cost``, a variable that takes discrete values from ``floor`` up.

        This bisects with plain satisfiability checks, since Z3's own optimiser can stop short of the
        optimum or never return when arguments are multiplied. With ``anytime``, running out of time
        gives the best model so far.
        """
        best = start or self.find(*extra)
        try:
            while best is not None and best[cost] > floor:
                better = self.find(*extra, f"(< {cost} {numeral(best[cost])})")
                if better is None:
                    break
                best, middle = better, Fraction(floor + better[cost], 2)
                closer = self.find(*extra, f"(<= {cost} {numeral(middle)})")
                if closer is None:
                    floor = middle
                else:
                    best = closer
        except Undecided:
            if not anytime:
                raise
        return best


@contextmanager
def session(script: Script, deadline: Deadline) -> Iterator[SolverSession]:
    import z3

    with _context(deadline) as context:
        try:
            solver = z3.SimpleSolver(ctx=context)
            milliseconds = max(1, round(1000 * deadline.left))
            solver.set(timeout=milliseconds, ctrl_c=False)  # The host keeps its signals.
            solver.from_string("\n".join(script.lines))
            yield SolverSession(solver, script, deadline)
        except z3.Z3Exception as error:
            raise Undecided(f"the solver failed: {error}") from None


@contextmanager
def _context(deadline: Deadline) -> Iterator[Any]:
    """A context that no other thread is using. The wait for it counts against the deadline."""
    lane, start = _lanes[deadline.is_urgent], time.monotonic()
    is_free = lane.acquire(timeout=max(deadline.left, 0))
    deadline.left -= time.monotonic() - start
    if not is_free:
        raise Undecided(f"the solver was busy for {deadline.seconds:g} s")
    try:
        context = _idle_or_new()
        yield context
        if len(_idle) < MAX_IDLE:
            _idle.append(context)
    finally:
        lane.release()


def _idle_or_new() -> Any:
    import z3

    try:
        return _idle.pop()
    except IndexError:
        context = z3.Context()
        z3.Z3_enable_concurrent_dec_ref(context.ref())  # Any thread may collect the garbage.
        return context


def _after_fork() -> None:
    """Other threads may have been in the middle of sessions when the process forked."""
    _lanes.update({is_urgent: threading.Semaphore(MAX_SESSIONS) for is_urgent in _lanes})


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)

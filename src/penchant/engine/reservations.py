"""Reserving a call's share of its budgets, so that no two workers spend the same remainder.

A reservation is appended only if the user's log still ends where it was checked. A worker that loses that
race checks again. Nothing is locked in between, so a worker that dies blocks nobody.
"""

import os
import time
from collections.abc import Callable, Mapping, Sequence
from datetime import timedelta
from typing import Any, NamedTuple

from penchant.constraints import Violation
from penchant.constraints.conditions import Bound
from penchant.engine import budgets
from penchant.engine.core import Core
from penchant.engine.spending import Entry, tally
from penchant.errors import StoreError
from penchant.evidence import Note, digest

PATIENCE = 30  # Seconds of lost races.

Check = Callable[[Sequence[Bound]], Sequence[Violation]]


class Reservation(NamedTuple):
    """One call's entry in a user's spending. It is in the log only if a budget binds the tool."""

    user: str
    tool: str
    name: str
    arguments: Mapping[str, Any]
    origin: str


def new_name() -> str:
    return os.urandom(12).hex()


def reserve(
    engine: Core, wanted: Reservation, check: Check, *, replacing: str | None = None
) -> tuple[Reservation, Sequence[Violation]]:
    """Check a call beside all the others and hold its share, or else say what it breaks.

    It takes the place of the entry of its own name, or of the one that it is ``replacing``.
    """
    deadline, tool = time.monotonic() + PATIENCE, engine.tools[wanted.tool]
    while time.monotonic() < deadline:
        rules = engine._in_force(wanted.user, tool.name)
        held = wanted._replace(arguments=budgets.countable(tool, wanted.arguments, rules))
        if not (spans := budgets.spans(rules)):
            return held, check(rules)
        known, now = engine._histories.get(held.user, None, max(spans)), engine._now()
        entries = known.spending.entries
        while held.name in entries and entries[held.name].ran:  # It is to run again, so it counts again.
            held = held._replace(name=digest(held.name))
        own = entries.get(earlier := replacing or held.name)
        own = None if own is None or own.ran else own  # What has run stays spent.
        is_live = own is not None and own.at > now - timedelta(seconds=min(spans))
        is_repeat = is_live and own is not None and not replacing and own.arguments == held.arguments
        violations = check([budgets.with_spent(rule, known, now, own and earlier) for rule in rules])
        if violations or is_repeat:
            return held, violations
        notes = [tally(held.user, held.name, now, Entry(now, tool.name, held.arguments, False), held.origin)]
        notes += [tally(held.user, earlier, now, None)] if own and earlier != held.name else []
        if engine._append(notes, after=known.cursor):
            return held, ()
    raise StoreError(f"Other writers kept a budget from being reserved for {PATIENCE} s.")


def release(engine: Core, held: Reservation) -> None:
    """Give back a reservation, unless its call is known to have run."""
    while spans := budgets.spans(engine._in_force(held.user, held.tool)):
        known = engine._histories.get(held.user, None, max(spans))
        entry = known.spending.entries.get(held.name)
        if entry is None or entry.ran:
            return
        if engine._append([tally(held.user, held.name, engine._now(), None)], after=known.cursor):
            return


def settlement(engine: Core, held: Reservation) -> Note:
    """The note that a call has run. A budget that is made later counts it too."""
    now = engine._now()
    return tally(held.user, held.name, now, Entry(now, held.tool, held.arguments, True), held.origin)

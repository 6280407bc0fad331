"""Reserving a call's share of its budgets, so that no two workers spend the same remainder.

A reservation is appended only if the user's log still ends where it was checked. A worker that loses that
race checks again. Nothing is locked in between, so a worker that dies blocks nobody.
"""

import time
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from penchant.constraints import Bound, Violation
from penchant.engine.replay.spending import Entry, origin_of, tally
from penchant.engine.rules import budgets
from penchant.engine.rules.rulebook import Rulebook
from penchant.errors import StoreError
from penchant.evidence import Note, digest
from penchant.tools import Tool

PATIENCE = 30  # Seconds of lost races.

Check = Callable[[Sequence[Bound]], Sequence[Violation]]


class Reservation(NamedTuple):
    """One call's entry in a user's spending. It is in the log only if a budget binds the tool."""

    user: str
    tool: str
    name: str
    arguments: Mapping[str, Any]
    origin: str


def reserve(
    rulebook: Rulebook, wanted: Reservation, check: Check, *, replacing: str | None = None
) -> tuple[Reservation, Sequence[Violation]]:
    """Check a call beside all the others and hold its share, or else say what it breaks.

    It takes the place of the entry of its own name, or of the one that it is ``replacing``.
    """
    deadline, tool = time.monotonic() + PATIENCE, rulebook.tools[wanted.tool]
    while time.monotonic() < deadline:
        rules = rulebook.in_force(wanted.user, tool.name)
        held = wanted._replace(arguments=budgets.countable(tool, wanted.arguments, rules))
        spans = budgets.spans(rules)
        if not spans:
            return held, check(rules)
        known, now = rulebook.journal.history(held.user, reach=max(spans)), rulebook.journal.now()
        entries = known.spending.entries
        held = held._replace(name=_unspent_name(held.name, entries))
        earlier = replacing or held.name
        own = _unspent(entries.get(earlier))
        violations = check([budgets.with_spent(rule, known, now, own and earlier) for rule in rules])
        is_repeat = not replacing and _holds(own, held, since=now - timedelta(seconds=min(spans)))
        if violations or is_repeat:
            return held, violations
        notes = [tally(held.user, held.name, now, Entry(now, tool.name, held.arguments, False), held.origin)]
        notes += [tally(held.user, earlier, now, None)] if own and earlier != held.name else []
        if rulebook.journal.append(notes, after=known.cursor):
            return held, ()
    raise StoreError(f"Other writers kept a budget from being reserved for {PATIENCE} s.")


def _unspent(entry: Entry | None) -> Entry | None:
    """The entry if it is only reserved. What has run stays spent."""
    return None if entry is None or entry.ran else entry


def _unspent_name(name: str, entries: Mapping[str, Entry]) -> str:
    """A name under which nothing has run, the same on every worker. A call that runs again counts again."""
    while name in entries and entries[name].ran:
        name = digest(name)
    return name


def _holds(entry: Entry | None, wanted: Reservation, since: datetime) -> bool:
    """Is this very share reserved already, within every window?"""
    return entry is not None and entry.at > since and entry.arguments == wanted.arguments


def on_record(
    rulebook: Rulebook,
    user: str,
    tool: Tool,
    name: str,
    arguments: Mapping[str, Any],
    written: Mapping[str, Any],
) -> Reservation:
    """The reservation of a name as the log holds it, or if it holds none, that of a call with ``arguments``.

    ``written`` is the call as the model wrote it.
    """
    reach = max(budgets.spans(rulebook.accepted(user)), default=0)
    entry = rulebook.journal.history(user, reach=reach).spending.entries.get(name)
    origin = origin_of(tool.name, written)
    if entry is not None:
        return Reservation(user, entry.tool, name, entry.arguments, origin)
    counted = budgets.countable(tool, arguments, rulebook.in_force(user, tool.name))
    return Reservation(user, tool.name, name, counted, origin)


def release(rulebook: Rulebook, held: Reservation) -> None:
    """Give back a reservation, unless its call is known to have run."""
    tool = rulebook.tools.former.get(held.tool, held.tool)
    while spans := budgets.spans(rulebook.in_force(held.user, tool)):
        known = rulebook.journal.history(held.user, reach=max(spans))
        if _unspent(known.spending.entries.get(held.name)) is None:
            return
        if rulebook.journal.append(
            [tally(held.user, held.name, rulebook.journal.now(), None)], after=known.cursor
        ):
            return


def settlement(rulebook: Rulebook, held: Reservation) -> Note:
    """The note that a call has run. A budget that is made later counts it too."""
    now = rulebook.journal.now()
    return tally(held.user, held.name, now, Entry(now, held.tool, held.arguments, True), held.origin)

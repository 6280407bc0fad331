"""What is kept of one user's log up to a cursor, and how later records extend it."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta, timezone
from functools import cached_property
from typing import Any

from penchant.engine.replay.checkpoints import Checkpoints
from penchant.engine.replay.omissions import Omissions
from penchant.engine.replay.spending import Spending
from penchant.engine.replay.window import Window
from penchant.evidence import Mark, Note, Record, Rule, Statement, Status, current
from penchant.models import PreferenceModel, UserState
from penchant.reasons import TOPIC, Account, Reasons, in_force, model_under, observed


@dataclass(frozen=True)
class History:
    model: PreferenceModel  # With the traits that were found for this user.
    cursor: int
    standing: dict[str, Rule | Note]  # What applies whatever its date, with today's status.
    window: Window
    checkpoints: Checkpoints  # Shared with the user's earlier and later histories.
    omissions: Omissions
    spending: Spending
    memo: dict[Any, Any] = field(default_factory=dict)  # What has been derived from this very history.

    @property
    def rules(self) -> list[Rule]:
        return [record for record in self.standing.values() if isinstance(record, Rule)]

    @cached_property
    def zone(self) -> timezone:
        """That of the user's latest call."""
        return timezone(timedelta(minutes=self.window.latest_offset()))

    @cached_property
    def reasons(self) -> Reasons | None:
        return in_force(self.standing.values(), self.model.catalogue)

    def state(self, at: datetime) -> UserState | None:
        """The model's state from the evidence dated up to a time, or ``None`` if the window is too short."""
        counted, state = self.memo.get("state", (None, None))
        if state is None or not counted.holds_at(at):
            counted = self.window.counted(at)
            state = counted and self.checkpoints.state(counted, counted.holds_at(datetime.now(UTC)))
            self.memo["state"] = counted, state
        return state

    def account(self, state: UserState) -> Account:
        """One of this user's states, to be read under their reasons."""
        return Account(self.model, state, self.reasons or Reasons())


def build(
    model: PreferenceModel, records: list[Record], cursor: int, reach: float, former: History | None = None
) -> History:
    """The history of a whole log, with ``reach`` seconds of spending. It replays nothing yet.

    It takes over the checkpoints of a ``former`` history of the same log.
    """
    items = current(records)
    reasons = in_force(items, model.catalogue)
    if former is not None and former.reasons == reasons:
        model, checkpoints = former.model, former.checkpoints
    else:
        model = model_under(model, reasons)
        checkpoints = Checkpoints(model)
    window = Window().extended(observed(model.catalogue, items), _expiries(items))
    assert window is not None  # Nothing has been cut off.
    omissions, spending = Omissions().extended(model.catalogue, items), Spending(reach).extended(records)
    return History(model, cursor, _standing(items), window, checkpoints, omissions, spending)


def extend(history: History, records: list[Record], cursor: int) -> History | None:
    """The history with later arrivals, or ``None`` if they bear on more than its window."""
    catalogue, items = history.model.catalogue, current([*history.standing.values(), *records])
    known = {item.id for item in items}
    marks = {
        mark.target: mark.status for mark in records if isinstance(mark, Mark) and mark.target not in known
    }
    if Status.ACCEPTED in marks.values() or not history.omissions.witnesses.isdisjoint(marks):
        return None
    if in_force(items, catalogue) != history.reasons:  # They bear on how every earlier call is read.
        return None
    window = history.window.trimmed(datetime.now(UTC)).without(marks)
    window = window and window.extended(observed(catalogue, items), _expiries(items))
    return window and replace(
        history,
        cursor=cursor,
        standing=_standing(items),
        window=window,
        omissions=history.omissions.extended(catalogue, items),
        spending=history.spending.extended(records),
        memo={},
    )


def _standing(items: Iterable[Record]) -> dict[str, Rule | Note]:
    return {item.id: item for item in items if isinstance(item, Rule) or _is_hypothesis(item)}  # type: ignore[misc]


def _is_hypothesis(item: Record) -> bool:
    return isinstance(item, Note) and item.topic == TOPIC


def _expiries(items: Iterable[Record]) -> dict[str, datetime]:
    return {item.id: item.expires for item in items if isinstance(item, Statement) and item.expires}

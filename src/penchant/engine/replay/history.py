"""One user's log, folded into a model state that is cheap to bring up to date.

Evidence may arrive late, and a session may be revised by its own retries. So the state is kept twice:
at a checkpoint, and after the tail of observations since. Whatever lands in the tail costs a replay of
the tail; only what lands before the checkpoint costs a replay of everything.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta, timezone
from functools import cached_property
from hashlib import blake2b
from typing import Any

import numpy as np

from penchant.engine.replay.spending import Spending
from penchant.evidence import EARLIEST, LATEST, Mark, Note, Record, Rule, Statement, current, unexpired
from penchant.models import SAID, Array, Observation, PreferenceModel, UserState, in_order
from penchant.reasons import TOPIC, Account, Reasons, in_force, model_under, observed

TAIL = 24  # The tail is cut back to this many observations when it reaches twice as many.


@dataclass(frozen=True)
class History:
    model: PreferenceModel  # With the traits that were found for this user.
    cursor: int
    standing: dict[str, Rule | Note]  # What applies whatever its date, with today's status.
    checkpoint: UserState
    horizon: datetime | None  # The time of the last observation in the checkpoint.
    closed: Array  # Hashes of the sessions and slots in the checkpoint.
    tail: list[Observation]
    state: UserState
    # The statements that expire are the same ones for any reading from ``valid[0]`` to before ``valid[1]``.
    valid: tuple[datetime, datetime] = (EARLIEST, LATEST)
    spending: Spending = field(default_factory=Spending)
    memo: dict[Any, Any] = field(default_factory=dict)  # What has been derived from this very history.
    waypoint: tuple[int, UserState] | None = None  # The state after so much of the tail: the next checkpoint.

    @property
    def rules(self) -> list[Rule]:
        return [record for record in self.standing.values() if isinstance(record, Rule)]

    @cached_property
    def zone(self) -> timezone:
        """That of the user's latest call."""
        offsets = [seen.utc_offset for seen in self.tail if seen.kind not in SAID]
        return timezone(timedelta(minutes=offsets[-1] if offsets else 0))

    @cached_property
    def reasons(self) -> Reasons | None:
        return in_force(self.standing.values())

    def account(self, state: UserState) -> Account:
        """One of this user's states, to be read under their reasons."""
        return Account(self.model, state, self.reasons or Reasons())


def build(model: PreferenceModel, records: list[Record], cursor: int, reach: float = 0) -> History:
    """The history of a whole log, without expired statements, and with ``reach`` seconds of spending."""
    items, valid = unexpired(current(records), datetime.now(UTC))
    model = model_under(model, in_force(items))
    empty = History(model, cursor, {}, model.start, None, np.empty(0, np.int64), [], model.start, valid)
    built = _advanced(empty, cursor, _standing(items), observed(model.catalogue, items))
    return replace(built, spending=Spending(reach).extended(records))


def extend(history: History, records: list[Record], cursor: int) -> History | None:
    """The history with later arrivals, or ``None`` if they reach back before its checkpoint."""
    items = current([*history.standing.values(), *records])
    known = {item.id for item in items}
    if any(isinstance(item, Statement) and item.expires for item in items):
        return None
    if any(isinstance(record, Mark) and record.target not in known for record in records):
        return None
    if in_force(items) != history.reasons:  # They bear on how every earlier call is read.
        return None
    new = observed(history.model.catalogue, items)
    if history.horizon is not None and new:
        early = min(seen.at for seen in new) <= history.horizon
        if early or np.isin(_sessions(new), history.closed).any():
            return None
    advanced = _advanced(history, cursor, _standing(items), new)
    return replace(advanced, spending=history.spending.extended(records))


def _advanced(old: History, cursor: int, standing: dict[str, Rule | Note], new: list[Observation]) -> History:
    model, tail = old.model, in_order([*old.tail, *new])
    is_appended = tail[: len(old.tail)] == old.tail
    history = replace(old, cursor=cursor, standing=standing, tail=tail, memo={})
    if not is_appended:
        history = replace(history, waypoint=None)
    elif old.waypoint is None and len(old.tail) >= TAIL:
        history = replace(history, waypoint=(len(old.tail), old.state))
    if len(tail) >= 2 * TAIL:
        history = _checkpointed(history)
    if is_appended and len(new) <= len(history.tail):
        return replace(history, state=model.replay(old.state, tail[len(old.tail) :]))
    return replace(history, state=model.replay(history.checkpoint, history.tail))


def _checkpointed(history: History) -> History:
    """The history with its checkpoint moved on. The replay starts from the waypoint, if it can."""
    tail, cut = history.tail, _cut(history.tail)
    if not cut:
        return history
    done, state = (
        history.waypoint if history.waypoint and history.waypoint[0] <= cut else (0, history.checkpoint)
    )
    return replace(
        history,
        checkpoint=history.model.replay(state, tail[done:cut]),
        horizon=tail[cut - 1].at,
        closed=np.concatenate([history.closed, _sessions(tail[:cut])]),
        tail=tail[cut:],
        waypoint=None,
    )


def _cut(tail: list[Observation]) -> int:
    """Where to end the checkpoint: never within one moment, for more of that moment may yet arrive."""
    return next((n for n in range(len(tail) - TAIL, 0, -1) if tail[n - 1].at < tail[n].at), 0)


def _standing(items: Iterable[Record]) -> dict[str, Rule | Note]:
    return {item.id: item for item in items if isinstance(item, Rule) or _is_hypothesis(item)}  # type: ignore[misc]


def _is_hypothesis(item: Record) -> bool:
    return isinstance(item, Note) and item.topic == TOPIC


def _sessions(seen: Iterable[Observation]) -> Array:
    keys = {repr((o.session, o.slot.tool)) for o in seen if o.session is not None and o.kind not in SAID}
    return np.frombuffer(b"".join(blake2b(key.encode(), digest_size=8).digest() for key in keys), np.int64)

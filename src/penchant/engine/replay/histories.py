"""A bounded cache of users' histories over a store that other engines write to as well."""

import threading
from collections import Counter, OrderedDict
from collections.abc import Hashable, Iterable
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property

from penchant.engine.replay import history, snapshot
from penchant.engine.replay.history import History
from penchant.errors import StoreError
from penchant.evidence import current, unexpired
from penchant.models import PreferenceModel, UserState
from penchant.reasons import observed_in_order
from penchant.stores import Store

MAX_USERS = 512
SNAPSHOT_EVERY = 32  # Records. Fewer than this replay about as fast as a snapshot loads.


class Histories:
    """Each read first asks the store whether anything has changed, so no engine ever acts on old rules."""

    def __init__(self, store: Store, model: PreferenceModel) -> None:
        self._store, self._model = store, model
        self._cached: OrderedDict[str | None, tuple[Hashable, History]] = OrderedDict()
        self._unsaved: Counter[str] = Counter()  # Records that are not in the user's snapshot.
        self._lock = threading.Lock()

    def get(self, user: str | None, version: Hashable | None, reach: float = 0) -> History:
        """The user's history, given the store's ``version`` as of the start of this read.

        Its spending goes back at least ``reach`` seconds.
        """
        with self._lock:
            seen, known = self._cached.get(user, (None, None))
            if known is not None and not _has_lapsed(known):
                self._cached.move_to_end(user)
                if version is not None and version == seen and known.spending.reach >= reach:
                    return known
        known = known or self._from_snapshot(user)
        is_usable = known is not None and not _has_lapsed(known) and known.spending.reach >= reach
        known = self._refreshed(
            user, known if is_usable else None, max(reach, known.spending.reach if known else 0)
        )
        with self._lock:
            self._cached[user] = version, known
            if len(self._cached) > MAX_USERS:
                self._cached.popitem(last=False)
        return known

    def state(self, user: str, known: History, at: datetime) -> UserState:
        """The user's state as of a time, from the evidence dated up to then."""
        if (known.tail and at < known.tail[-1].at) or not known.valid[0] <= at < known.valid[1]:
            # A session counts at its last value so far, which may be one that a later call replaced.
            return self._past(user, known, at)
        return known.state

    def _past(self, user: str, known: History, at: datetime) -> UserState:
        since, until, state = known.memo.get("past", (None, None, None))
        if state is None or not since <= at < until:
            items, valid = unexpired(current(self._store.read(user).records), at)
            earlier = [item for item in items if item.at <= at]
            since = max([valid[0], *(item.at for item in earlier)])
            until = min([valid[1], *(item.at for item in items if item.at > at)])
            timeline = observed_in_order(known.model.catalogue, [*earlier, *known.standing.values()])
            state = known.model.replay(known.model.start, timeline)
            known.memo["past"] = since, until, state
        past: UserState = state
        return past

    def wrote(self, counts: Counter[str]) -> None:
        """Note new records. A user whose history is at hand anyway gets a snapshot now and then."""
        with self._lock:
            self._unsaved.update(counts)
            due = [user for user in counts if self._unsaved[user] >= SNAPSHOT_EVERY and user in self._cached]
            if len(self._unsaved) > 16 * MAX_USERS:
                self._unsaved = Counter(dict(self._unsaved.most_common(8 * MAX_USERS)))
        self._save(due)

    def drop(self, user: str) -> None:
        with self._lock:
            self._cached.pop(user, None)
            self._unsaved.pop(user, None)

    def close(self) -> None:
        with self._lock:
            longest = self._unsaved.most_common(MAX_USERS // 16)
        self._save(user for user, count in longest if count >= SNAPSHOT_EVERY)
        self._cached.clear()

    def _refreshed(self, user: str | None, known: History | None, reach: float) -> History:
        page = self._store.read(user, known.cursor if known else 0)
        if known is not None and not page.whole:
            if not page.records:
                return known
            if extended := history.extend(known, page.records, page.cursor):
                return extended
            page = self._store.read(user)
        elif known is not None and not known.cursor and not page.records:
            return known
        if user is not None and len(page.records) >= SNAPSHOT_EVERY:
            with self._lock:
                self._unsaved[user] = max(self._unsaved[user], len(page.records))
        return history.build(self._model, page.records, page.cursor, reach)

    def _from_snapshot(self, user: str | None) -> History | None:
        saved = None if user is None else self._store.load_snapshot(user, self._key)
        return saved and snapshot.load(self._model, *saved)

    def _save(self, users: Iterable[str]) -> None:
        for user in users:
            with suppress(StoreError):  # A cache that cannot be written is only a miss later.
                known = self.get(user, None)
                self._store.save_snapshot(user, self._key, known.cursor, snapshot.dump(known))
            with self._lock:
                self._unsaved.pop(user, None)

    @cached_property
    def _key(self) -> str:
        return snapshot.key(self._model)


def _has_lapsed(known: History) -> bool:
    """Has a statement expired since the history was built?"""
    return known.valid[1] <= datetime.now(UTC)

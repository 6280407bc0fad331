"""What the agent has been asked and told. It holds digests, so erasing a user leaves nothing here."""

import os
import threading
import time
from dataclasses import dataclass, field

from cachetools import LRUCache

from penchant.engine.beliefs.states import Strategy
from penchant.engine.deciding.decision import Question
from penchant.engine.gate.case import Case
from penchant.evidence import digest

MAX_ENTRIES = 10_000
MAX_CALLS = 8  # Different calls that one question may hold up before the agent is taken to have seen it.
SITTING = 30 * 60  # Seconds of silence that end a session which nobody has named.


@dataclass
class _Entry:
    turn: int  # How many turns the user had taken when the question was first handed over.
    confirming: str | None
    latest: int = 0  # The user's turns when it was last handed over.
    held: int | None = None  # The user's turns when they last replied without answering.
    calls: dict[str, str] = field(default_factory=dict)  # From a call's arguments to its id.


class Ledger:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._entries: LRUCache[str, _Entry] = LRUCache(MAX_ENTRIES)
        self._sittings: LRUCache[str, tuple[str, float]] = LRUCache(MAX_ENTRIES)

    def sitting(self, user: str) -> str:
        """A session that lasts as long as the user's calls keep coming."""
        key, now = digest(user), time.time()
        with self._lock:
            name, last = self._sittings.get(key, ("", 0.0))
            name = name if now - last < SITTING else os.urandom(8).hex()
            self._sittings[key] = name, now
        return name

    def hand_over(self, case: Case, question: Question) -> bool:
        """Note a question, and say whether the agent has already had its chance to ask it.

        It has not if the same hook fires again, or for a call that it made alongside this one.
        """
        key, turn = _key(case, question.argument), len(case.said or ())
        call, id = digest(case.proposed), case.attempt.id or os.urandom(8).hex()
        confirming = digest(question.options[0]) if question.strategy is Strategy.CONFIRM else None
        with self._lock:
            entry = self._entries.setdefault(key, _Entry(turn, confirming))
            entry.latest = turn
            if entry.turn != turn or (call not in entry.calls and len(entry.calls) >= MAX_CALLS):
                return True
            return entry.calls.setdefault(call, id) != id

    def awaits(self, case: Case, path: str, value: object) -> bool:
        """Is the user's latest turn the reply to a confirmation of this value?"""
        entry = self._entry(case, path)
        return entry is not None and (entry.turn + 1, entry.confirming) == (
            len(case.said or ()),
            digest(value),
        )

    def pending(self, case: Case) -> frozenset[str]:
        """The arguments whose question is still open, and which the user's latest turn could answer."""
        turn = len(case.said) - 1 if case.said else 0
        entries = {path: self._entry(case, path) for path in case.tool.arguments}
        return frozenset(
            path
            for path, entry in entries.items()
            if entry and entry.calls and (entry.latest == turn or entry.held in (turn, turn + 1))
        )

    def unchanged(self, case: Case) -> dict[str, bool]:
        """The pending questions that held up this very call, and whether each is a confirmation."""
        entries = {path: self._entry(case, path) for path in sorted(case.pending)}
        call = digest(case.proposed)
        return {path: e.confirming is not None for path, e in entries.items() if e and call in e.calls}

    def hold(self, case: Case, path: str) -> None:
        """Keep a question open for the user's next turn."""
        with self._lock:
            entry = self._entries.get(_key(case, path))
            if entry:
                entry.held = len(case.said or ())

    def close(self, case: Case) -> None:
        """Note that a call has run, so that its questions no longer hold anything up."""
        with self._lock:
            for path in case.tool.arguments:
                entry = self._entries.get(_key(case, path))
                if entry and entry.calls.pop(digest(case.proposed), None) is None and entry.calls:
                    del entry.calls[next(iter(entry.calls))]  # It came back with the answer in it.

    def _entry(self, case: Case, path: str) -> _Entry | None:
        with self._lock:  # Reading an LRU cache reorders it.
            return self._entries.get(_key(case, path))


def _key(case: Case, path: str) -> str:
    return digest(case.user, case.session, case.tool.name, path)

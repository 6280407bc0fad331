"""Reading a user's beliefs from their history."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any

from penchant.engine.beliefs import states
from penchant.engine.beliefs.belief import Belief
from penchant.engine.beliefs.thresholds import Thresholds
from penchant.engine.replay.history import History
from penchant.engine.replay.journal import Journal
from penchant.models import UserState, context_of
from penchant.tools import Argument, Slot

MAX_MEMO = 64  # Sets of beliefs that are remembered per user until their next record.


class Believer:
    """Works each belief out once for a state of the log, a day and a context."""

    def __init__(self, journal: Journal, policy: Thresholds) -> None:
        self.journal, self.policy = journal, policy
        self._blank: dict[Slot, Belief] = {}  # About a user of whom nothing is known.

    def belief(self, user: str, argument: Argument, at: datetime, context: Mapping[str, Any]) -> Belief:
        known = self.journal.history(user)
        return self.beliefs(known, self.journal.state(user, known, at), [argument], at, context)[
            argument.path
        ]

    def beliefs(
        self,
        known: History,
        state: UserState,
        arguments: Iterable[Argument],
        at: datetime,
        context: Mapping[str, Any],
    ) -> dict[str, Belief]:
        """The beliefs about some arguments of one tool, by path."""
        day = at.toordinal()
        # Reasons read more of the context than its keys.
        occasion = day, context_of(context), known.reasons and repr(context)
        cached, memo = known.memo.get(occasion, (None, {}))
        if cached is not state:
            if len(known.memo) > MAX_MEMO:
                known.memo.clear()
            memo = {}
            known.memo[occasion] = state, memo
        found = {}
        for argument in arguments:
            if argument.slot not in memo:
                memo[argument.slot] = self.uncached(known, state, argument, day, context)
            found[argument.path] = memo[argument.slot]
        return found

    def uncached(
        self, known: History, state: UserState, argument: Argument, day: int, context: Mapping[str, Any]
    ) -> Belief:
        model, slot = known.model, argument.slot
        if known.reasons or model.bears_on(state, slot):
            return states.belief_of(argument, known.account(state).posterior(slot, day, context), self.policy)
        if slot not in self._blank:
            self._blank[slot] = states.belief_of(argument, model.posterior(model.start, slot, 0), self.policy)
        return self._blank[slot]

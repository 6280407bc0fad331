"""Reading a user's beliefs from their history."""

from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import Any, NamedTuple

from penchant.engine.beliefs import states
from penchant.engine.beliefs.belief import Belief
from penchant.engine.beliefs.thresholds import Thresholds
from penchant.engine.replay.history import History
from penchant.engine.replay.journal import Journal
from penchant.models import Circumstances, UserState, clock_of, facts_of, given_of, offer_of, without
from penchant.tools import Argument, Slot

MAX_MEMO = 256  # Beliefs that are remembered per user until their next record.


class Premises(NamedTuple):
    """What a belief is conditioned on. ``given`` and ``options`` are by path."""

    at: datetime  # In the user's zone.
    context: Mapping[str, Any] = {}
    given: Mapping[str, Any] = {}
    options: Mapping[str, Any] = {}


class Believer:
    """Works each belief out once for a state of the log and a set of circumstances."""

    def __init__(self, journal: Journal, policy: Thresholds) -> None:
        self.journal, self.policy = journal, policy
        self._blank: dict[Slot, Belief] = {}  # About a user of whom nothing is known.

    def beliefs(
        self, known: History, state: UserState, arguments: Iterable[Argument], premises: Premises
    ) -> dict[str, Belief]:
        """The beliefs about some arguments of one tool, by path. Each is given the call's other values."""
        cached, memo = known.memo.get("beliefs", (None, {}))
        if cached is not state or len(memo) > MAX_MEMO:
            memo = {}
            known.memo["beliefs"] = state, memo
        at, found, shared = premises.at, {}, None
        for argument in arguments:
            if shared is None:
                given = given_of(known.model.catalogue[argument.slot.tool], premises.given)
                shared = Circumstances(
                    at.astimezone(UTC).toordinal(), clock_of(at), facts_of(premises.context), given
                )
            offer = offer_of(argument.domain, premises.options.get(argument.path))
            now = shared._replace(given=without(shared.given, argument.path), offer=offer)
            # Reasons read more of the context than the facts in ``now``.
            key = argument.slot, now, known.reasons and repr(premises.context)
            if key not in memo:
                memo[key] = self._belief(known, state, argument, now, premises)
            found[argument.path] = memo[key]
        return found

    def belief(self, known: History, state: UserState, argument: Argument, premises: Premises) -> Belief:
        return self.beliefs(known, state, [argument], premises)[argument.path]

    def _belief(
        self, known: History, state: UserState, argument: Argument, now: Circumstances, premises: Premises
    ) -> Belief:
        model, slot = known.model, argument.slot
        if known.reasons or now.offer or model.bears_on(state, slot):
            found = known.account(state).posterior(slot, now, premises.given, premises.context)
            return states.belief_of(argument, found, self.policy)
        if slot not in self._blank:
            found = model.posterior(model.start, slot, Circumstances(0))
            self._blank[slot] = states.belief_of(argument, found, self.policy)
        return self._blank[slot]

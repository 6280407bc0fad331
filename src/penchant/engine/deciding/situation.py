"""All that is read from the log for one call. From here to the decision, nothing is read again."""

from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from typing import Any, NamedTuple

from penchant.constraints import Bound, Checker
from penchant.engine.beliefs.belief import Belief
from penchant.engine.deciding.measures import Measures
from penchant.engine.policy import Policy
from penchant.engine.replay.history import History
from penchant.engine.replay.omissions import Fact, Omission
from penchant.models import SAID, Observation, UserState
from penchant.tools import Argument, Slot, Tool


class Situation(NamedTuple):
    tool: Tool
    history: History
    state: UserState  # The history's, as of ``at``.
    at: datetime  # In the user's zone.
    rules: tuple[Bound, ...]
    beliefs_about: Callable[[Iterable[Argument], Mapping[str, Any]], Mapping[str, Belief]]
    omission: Callable[[Slot], Omission]
    in_session: Callable[[str | None], list[Observation]]  # What counts of the tool's calls in one.
    measures: Measures
    policy: Policy
    checker: Checker

    def beliefs(self, given: Mapping[str, Any]) -> Mapping[str, Belief]:
        """The belief about each argument outside the lines, given some of the call's values."""
        return self.beliefs_about(self.tool.arguments.values(), given)

    def is_preference(self, path: str) -> bool:
        argument = self.tool.arguments.get(path)
        return argument is not None and self.history.model.is_preference(argument.slot)

    def dispensed_with(self, belief: Belief) -> set[Fact]:
        """The values of other arguments with which the user does without this one, as espresso does milk.

        They have left it out with such a value repeatedly, and have chosen it only with other values.
        """
        beside = self.omission(Slot(belief.tool, belief.argument)).habitually_beside()
        if not beside or any(item.kind in SAID for item in belief.evidence):
            return set()
        chosen_with = belief._chosen_with()
        varied = {path for path, _ in chosen_with}
        return {fact for fact in beside if fact not in chosen_with and fact[0] in varied}

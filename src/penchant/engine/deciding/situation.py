"""All that is read from the log for one call. From here to the decision, nothing is read again."""

from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from typing import Any, NamedTuple

from penchant.constraints import Bound, Checker
from penchant.engine.beliefs.belief import Belief
from penchant.engine.deciding.measures import Measures
from penchant.engine.policy import Policy
from penchant.engine.replay.history import History
from penchant.engine.replay.omissions import Omission
from penchant.models import Observation, UserState
from penchant.tools import Argument, Slot, Tool


class Situation(NamedTuple):
    tool: Tool
    history: History
    state: UserState  # The history's, as of ``at``.
    at: datetime  # In the user's zone.
    rules: tuple[Bound, ...]
    beliefs: Callable[[Mapping[str, Any]], Mapping[str, Belief]]  # Given some of the call's values.
    line_beliefs: Callable[[Iterable[Argument], Mapping[str, Any]], Mapping[str, Belief]]
    omission: Callable[[Slot], Omission]
    in_session: Callable[[str | None], list[Observation]]  # What counts of the tool's calls in one.
    measures: Measures
    policy: Policy
    checker: Checker

    def is_preference(self, path: str) -> bool:
        argument = self.tool.arguments.get(path)
        return argument is not None and self.history.model.is_preference(argument.slot)

"""Each choice in the log beside what the habit alone predicted of it: the data of the fit's second stage."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from penchant.models import slots
from penchant.models.choice import Response
from penchant.models.circumstances import Features
from penchant.models.habits import Habit
from penchant.models.observations import SAID, Kind, Observation
from penchant.models.user import Model
from penchant.tools import Slot

MAX_OCCASIONS = 30_000  # Users are taken until there are this many, which bounds the time of a fit.
MAX_PER_USER = 1000


class Occasion(NamedTuple):
    user: int
    seen: Observation
    features: Features
    habit: Habit


class HabitsAlone(Model):
    """The model with no user's deviations, which are learned last."""

    def response_of(self, slot: Slot) -> Response:
        return super().response_of(slot)._replace(is_followed=False)


def occasions(model: HabitsAlone, histories: Iterable[Sequence[Observation]]) -> dict[Slot, list[Occasion]]:
    """By slot, and within one in each user's order. They cover preferences, and any choice among options."""
    found: dict[Slot, list[Occasion]] = defaultdict(list)
    for user, history in enumerate(histories):
        state = model.start
        for seen in history[-MAX_PER_USER:]:
            is_followed = bool(seen.slot.tool) and model.is_preference(seen.slot)
            if (is_followed or seen.offer) and seen.kind not in (*SAID, Kind.UNREMARKED):
                setting, now = model.setting(state, seen.slot, seen.day), seen.circumstances
                habit = slots.habit_of(state.slots.get(seen.slot) or slots.init(setting), setting, now)
                features = now.features() if is_followed else {}
                found[seen.slot].append(Occasion(user, seen, features, habit._replace(outlooks=())))
            if is_followed or seen.offer or not seen.slot.tool:
                without_attributes = seen.offer and tuple((value, ()) for value, _ in seen.offer)
                state = model.update(state, seen._replace(offer=without_attributes))
        if sum(map(len, found.values())) >= MAX_OCCASIONS:
            break
    return found

"""One slot of one user: their habit, their response to circumstances, and the evidence behind both."""

from typing import NamedTuple

import numpy as np

from penchant.models import choice, habits, track
from penchant.models.choice import Experience, Forecast, Response
from penchant.models.circumstances import Circumstances
from penchant.models.fills import Fills
from penchant.models.filter import Array
from penchant.models.habits import Habit, Tracks
from penchant.models.hypotheses import MILD
from penchant.models.observations import SAID, Kind, Observation
from penchant.models.track import Setting

MAX_EVIDENCE = 64


class Item(NamedTuple):
    """An observation, with its weight in choices and the chance that the model gave it beforehand."""

    seen: Observation
    weight: float
    expected: float


class SlotState(NamedTuple):
    tracks: Tracks
    experience: Experience = Experience()
    evidence: tuple[Item, ...] = ()
    fills: Fills = Fills()


def init(setting: Setting) -> SlotState:
    return SlotState({None: track.init(setting)})


def habit_of(state: SlotState, setting: Setting, circumstances: Circumstances) -> Habit:
    """The habit, with a place for each value that was stated for these circumstances."""
    more = [c.value for c in state.experience.conditions if c.applies(circumstances)]
    if circumstances.offer and setting.bases.domain.many:
        more += [value for value, _ in circumstances.offer]
    return habits.predict(state.tracks, setting, more)


def update(
    state: SlotState, setting: Setting, response: Response, seen: Observation
) -> tuple[SlotState, Array]:
    """The slot after an observation, and p(observation | style, level) for its trait."""
    circumstances = seen.circumstances
    features = circumstances.features() if response.is_followed else {}
    found = choice.forecast(
        state.experience, response, habit_of(state, setting, circumstances), circumstances, features
    )
    if seen.kind in SAID:
        experience = choice.told(state.experience, response, seen)
    else:
        experience = choice.learn(state.experience, response, found, seen, features)
    tracks, likelihood = state.tracks, np.ones_like(setting.trait.posterior)
    if seen.kind not in SAID or not seen.context:  # A conditional statement holds in its context alone.
        tracks, likelihood = habits.update(tracks, setting, _among_the_offer(seen))
    if seen.kind not in SAID:
        say = 1 - _circumstantial(found)
        likelihood = say * likelihood + (1 - say) * (track.joint(tracks[None], setting) * likelihood).sum()
    evidence = state.evidence
    if seen.kind is not Kind.UNREMARKED:
        item = Item(seen, response.quality.weight(seen), choice.chance_of(found, response.domain, seen))
        evidence = (*evidence, item)[-MAX_EVIDENCE:]
    return SlotState(tracks, experience, evidence, state.fills), likelihood


def _among_the_offer(seen: Observation) -> Observation:
    if seen.offer is None:
        return seen
    offered = (value for value, _ in seen.offer)
    return seen._replace(allowed=tuple(v for v in offered if seen.allowed is None or v in seen.allowed))


def _circumstantial(found: Forecast) -> float:
    """The chance that the context or the time decides. Then the habit says nothing of style or traits."""
    if found.deviation is None:
        return 0.0
    weights = found.deviation.weights
    return min(float(found.deviation.hypotheses.circumstantial.dot(weights.sum(1) - weights[:, MILD])), 1.0)

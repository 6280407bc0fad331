"""Reading the beliefs of a user who has reasons, and how probable each reason is."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from penchant.engine.history import History
from penchant.models.observations import Context, context_of
from penchant.models.posterior import Posterior, posterior
from penchant.models.user import UserState
from penchant.reasons.forms import FACTOR, Conditional, Reasons, with_keys
from penchant.reasons.leaning import leaned, logistic, population, standing
from penchant.tools import Slot


class Account(NamedTuple):
    """The fields of a ``Hypothesis``."""

    kind: Any
    text: str
    posterior: float
    slots: tuple[str, ...]
    id: str


def reading(known: History, state: UserState, slot: Slot, day: int, context: Mapping[str, Any]) -> Posterior:
    reasons = known.reasons or Reasons()
    keys = with_keys(context_of(context), reasons.keys(slot, {}, context))
    return under(known, state, slot, day, keys)


def under(known: History, state: UserState, slot: Slot, day: int, keys: Context) -> Posterior:
    """The posterior in a context that has the reasons' keys already."""
    traits = known.reasons.leanings.values() if known.reasons else ()
    return leaned(known.model, state, slot, posterior(known.model, state, slot, day, keys), traits)


def dependence(state: UserState, slot: Slot, key: str) -> float:
    """The chance that the slot depends on a key, against its depending on none."""
    rival = state.slots[slot].rivals.get(key) if slot in state.slots else None
    return logistic(rival.log_odds) if rival else 0.0


def added_keys(known: History) -> set[str]:
    reasons = known.reasons or Reasons()
    return {str(r.cue) for r in reasons.conditionals.values()} | ({FACTOR} if reasons.factors else set())


def accounts(known: History, state: UserState, day: int) -> Iterator[Account]:
    reasons = known.reasons or Reasons()
    for id, trait in reasons.leanings.items():
        text = f"{trait.name}: {', '.join(map(str, trait.choices))}"
        slots = tuple(str(choice.slot) for choice in trait.choices)
        yield Account("trait", text, standing(known.model, state, trait).probability, slots, id)
    for id, rule in reasons.conditionals.items():
        text, chance = f"{rule.name}: {rule.choice} when {rule.cue}", _holds(known, state, rule, day)
        yield Account("conditional", text, chance, (str(rule.choice.slot),), id)
    for id, factor in reasons.factors.items():
        slots = tuple(map(str, factor.slots))
        text = f"{factor.name}: {', '.join(slots)} when the request has {' or '.join(factor.features)}"
        chance = max((dependence(state, slot, FACTOR) for slot in factor.slots), default=0.0)
        yield Account("conditional", text, chance, slots, id)


def _holds(known: History, state: UserState, rule: Conditional, day: int) -> float:
    """The chance that the cue matters, and that under it the value is chosen more often than not."""
    from scipy.special import betainc

    (slot, value), key = rule.choice, str(rule.cue)
    if value not in population(known.model, slot):
        return 0.0
    betas = under(known, state, slot, day, ((key, "yes"),)).reading.betas(value)
    return dependence(state, slot, key) * min(float(sum(w * betainc(b, a, 0.5) for w, a, b in betas)), 1.0)

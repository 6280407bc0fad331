"""A user's state read under their reasons: the beliefs, and how probable each reason is."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from penchant.models import Circumstances, Posterior, PreferenceModel, UserState, facts_of
from penchant.reasons.forms import FACTOR, Conditional, Reasons, with_keys
from penchant.reasons.leaning import conjectures
from penchant.tools import Slot


@dataclass(frozen=True)
class Hypothesis:
    """A reason behind a user's choices, with its posterior probability."""

    kind: Literal["trait", "conditional"]
    text: str
    posterior: float
    slots: tuple[str, ...]
    """The arguments that it rests on, as ``tool.argument``."""
    id: str | None = None
    """Set if it is an item of the log, which ``retract`` can undo."""

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"slots": list(self.slots)}


class Account(NamedTuple):
    model: PreferenceModel  # The user's own, from ``model_under``.
    state: UserState
    reasons: Reasons

    def posterior(
        self, slot: Slot, now: Circumstances, given: Mapping[str, Any], context: Mapping[str, Any]
    ) -> Posterior:
        """``given`` and ``context`` are those of ``now`` in their own spellings, which the reasons read."""
        keyed = with_keys(now.context, self.reasons.keys(slot, given, context))
        return self.under(slot, now._replace(context=keyed))

    def under(self, slot: Slot, now: Circumstances) -> Posterior:
        """The posterior in a context that has the reasons' keys already."""
        return self.model.posterior(self.state, slot, now)

    def credence(self, id: str) -> float:
        """The chance that a leaning holds. It is 0 without any evidence in the slots that lean on it."""
        trait = conjectures(self.reasons)[id]
        found = self.model.traits(self.state).get(trait.name)
        return 0.0 if found is None else found.chances[trait.claim]

    def dependence(self, slot: Slot, key: str) -> float:
        """The chance that the slot depends on a key."""
        return next((d.probability for d in self.model.dependences(self.state) if d[:2] == (slot, key)), 0.0)

    @property
    def added_keys(self) -> set[str]:
        """The keys that the reasons add to contexts."""
        cues = {str(reason.cue) for reason in self.reasons.conditionals.values()}
        return cues | {FACTOR} if self.reasons.factors else cues

    @property
    def added_traits(self) -> set[str]:
        """The traits that the reasons add to the graph."""
        return {trait.name for trait in conjectures(self.reasons).values()}

    def hypotheses(self, day: int) -> Iterator[Hypothesis]:
        """Each reason, with its posterior probability."""
        for id, trait in self.reasons.leanings.items():
            text = f"{trait.name}: {', '.join(map(str, trait.choices))}"
            slots = tuple(str(choice.slot) for choice in trait.choices)
            yield Hypothesis("trait", text, self.credence(id), slots, id)
        for id, rule in self.reasons.conditionals.items():
            text = f"{rule.name}: {rule.choice} when {rule.cue}"
            yield Hypothesis("conditional", text, self._holds(rule, day), (str(rule.choice.slot),), id)
        for id, factor in self.reasons.factors.items():
            slots = tuple(map(str, factor.slots))
            text = f"{factor.name}: {', '.join(slots)} when the request has {' or '.join(factor.features)}"
            chance = max((self.dependence(slot, FACTOR) for slot in factor.slots), default=0.0)
            yield Hypothesis("conditional", text, chance, slots, id)

    def _holds(self, rule: Conditional, day: int) -> float:
        """The chance that the cue matters, and that under it the value is chosen more often than not.

        What the cue tests is a feature in its own right, so the two share the credit for one dependence.
        """
        from scipy.special import betainc

        (slot, value), key = rule.choice, str(rule.cue)
        if value not in self.model.population(slot):
            return 0.0
        tested = facts_of({rule.cue.name: rule.cue.value}) if rule.cue.relation == "==" else ()
        context, given = (tested, ()) if rule.cue.in_context else ((), tested)
        found = self.under(slot, Circumstances(day, context=((key, "yes"), *context), given=given))
        matters = sum(p for feature, p in found.relevance.items() if feature.key in (key, rule.cue.name))
        leads = sum(w * betainc(b, a, 0.5) for w, a, b in found.reading.betas(value))
        return min(matters, 1.0) * min(float(leads), 1.0)

"""A trait that was proposed for one user, as one more trait in the graph of that user's model.

If it holds, each of its slots has a base that favours one value, and if not, the population's base. An urn
soon learns a habit whatever its base, so repeating a value proves little about the trait. Agreeing in a new
slot proves more, and so does disagreeing.

It takes only slots that lean on no other trait, so one that is wrong costs the user none of the graph's
links. The model is made anew from the notes in force, so one that is retracted leaves nothing behind.
"""

import math
from collections.abc import Iterator, Mapping

from penchant.models import Conjecture, PreferenceModel
from penchant.reasons.forms import Leaning, Reasons
from penchant.vocabulary import Link, Origin

WEIGHT = 0.85  # Of each link.
MAX_LOG_ODDS = 30.0
# One user's choices can show that a pattern is real, but not that one reason rather than several habits
# lies behind it. That rests on the proposer's word, which has this much credit until ``fit`` knows better.
CREDIT = 0.8


def model_under(model: PreferenceModel, reasons: Reasons | None) -> PreferenceModel:
    """The model of a user who has these reasons."""
    if reasons is None:
        return model
    traits = conjectures(reasons, model.prior.credits)
    return model.with_conjectures(
        link for id, leaning in reasons.leanings.items() for link in _links(model, leaning, traits[id])
    )


def conjectures(reasons: Reasons, credits: Mapping[str, float] = {}) -> dict[str, Conjecture]:
    """The graph's trait for each leaning, by id. They are numbered, since two may have one name."""

    def chance(leaning: Leaning) -> float:
        shift = logit(credits.get(leaning.proposer, CREDIT)) - logit(CREDIT)
        return logistic(leaning.prior_log_odds + shift)

    return {
        id: Conjecture(f"reason #{n}", "value", claim=leaning.name, chance=chance(leaning))
        for n, (id, leaning) in enumerate(reasons.leanings.items(), 1)
    }


def logit(chance: float) -> float:
    return math.log((chance + 1e-15) / (1 - chance + 1e-15))


def logistic(log_odds: float) -> float:
    """A chance that is never quite 0 or 1."""
    return 1 / (1 + math.exp(-min(max(log_odds, -MAX_LOG_ODDS), MAX_LOG_ODDS)))


def _links(model: PreferenceModel, leaning: Leaning, trait: Conjecture) -> Iterator[Link]:
    """One for each choice that today's tools still have."""
    for slot, value in leaning.choices:
        for listed in model.population(slot):
            if listed == value:
                yield Link(slot, trait, WEIGHT, Origin.PROPOSED, meanings={listed: trait.claim})

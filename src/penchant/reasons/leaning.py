"""A trait that was proposed for one user, as one more trait in the graph of that user's model.

If it holds, each of its slots has a base that favours one value, and if not, the population's base. An urn
soon learns a habit whatever its base, so repeating a value proves little about the trait. Agreeing in a new
slot proves more, and so does disagreeing.

It takes only slots that lean on no other trait, so one that is wrong costs the user none of the graph's
links. The model is made anew from the notes in force, so one that is retracted leaves nothing behind.
"""

import math
from collections.abc import Iterator

from penchant.models import Conjecture, PreferenceModel
from penchant.reasons.forms import Leaning, Reasons
from penchant.vocabulary import Link, Origin

WEIGHT = 0.85  # Of each link.
MAX_LOG_ODDS = 30.0


def model_under(model: PreferenceModel, reasons: Reasons | None) -> PreferenceModel:
    """The model of a user who has these reasons."""
    if reasons is None:
        return model
    traits = conjectures(reasons)
    return model.with_conjectures(
        link for id, leaning in reasons.leanings.items() for link in _links(model, leaning, traits[id])
    )


def conjectures(reasons: Reasons) -> dict[str, Conjecture]:
    """The graph's trait for each leaning, by id. They are numbered, since two may have one name."""
    return {
        id: Conjecture(f"reason #{n}", "value", claim=leaning.name, chance=logistic(leaning.prior_log_odds))
        for n, (id, leaning) in enumerate(reasons.leanings.items(), 1)
    }


def logistic(log_odds: float) -> float:
    """A chance that is never quite 0 or 1."""
    return 1 / (1 + math.exp(-min(max(log_odds, -MAX_LOG_ODDS), MAX_LOG_ODDS)))


def _links(model: PreferenceModel, leaning: Leaning, trait: Conjecture) -> Iterator[Link]:
    """One for each choice that today's tools still have."""
    for slot, value in leaning.choices:
        for listed in model.population(slot):
            if listed == value:
                yield Link(slot, trait, WEIGHT, Origin.PROPOSED, meanings={listed: trait.claim})

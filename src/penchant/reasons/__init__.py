"""The reasons behind a user's choices: reflection, factors and precedents."""

from penchant.reasons.account import Account, Hypothesis
from penchant.reasons.casebook import Casebook
from penchant.reasons.factors import Factor
from penchant.reasons.forms import MAX_REQUEST, TOPIC, Choice, Reasons, in_force, request_of, terms
from penchant.reasons.hypothesise import ALWAYS
from penchant.reasons.observing import observed, timeline
from penchant.reasons.precedents import Precedent, precedents
from penchant.reasons.reflect import reflect

__all__ = [
    "ALWAYS",
    "MAX_REQUEST",
    "TOPIC",
    "Account",
    "Casebook",
    "Choice",
    "Factor",
    "Hypothesis",
    "Precedent",
    "Reasons",
    "in_force",
    "observed",
    "precedents",
    "reflect",
    "request_of",
    "terms",
    "timeline",
]

"""The reasons behind a user's choices: reflection, factors and precedents."""

from penchant.reasons.account import Account, Hypothesis
from penchant.reasons.casebook import Casebook
from penchant.reasons.credit import MIN_USERS, learn_credits
from penchant.reasons.factors import Factor, describe_factors, learn_factors
from penchant.reasons.forms import MAX_REQUEST, TOPIC, Choice, Reasons, in_force, request_of, terms
from penchant.reasons.hypothesise import ALWAYS
from penchant.reasons.leaning import model_under
from penchant.reasons.observing import observed, observed_in_order
from penchant.reasons.precedents import Precedent, find_precedents
from penchant.reasons.reflection import reflect
from penchant.reasons.search import cue_scores, edge_scores

__all__ = [
    "ALWAYS",
    "MAX_REQUEST",
    "MIN_USERS",
    "TOPIC",
    "Account",
    "Casebook",
    "Choice",
    "Factor",
    "Hypothesis",
    "Precedent",
    "Reasons",
    "cue_scores",
    "describe_factors",
    "edge_scores",
    "find_precedents",
    "in_force",
    "learn_credits",
    "learn_factors",
    "model_under",
    "observed",
    "observed_in_order",
    "reflect",
    "request_of",
    "terms",
]

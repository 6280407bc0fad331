"""The engine, and the states and strategies that it derives from the model and the rules."""

from penchant.engine.assembly import build_model
from penchant.engine.beliefs import states
from penchant.engine.beliefs.belief import Belief, State
from penchant.engine.beliefs.display import likeliest, trade_off_text
from penchant.engine.beliefs.profile import Profile
from penchant.engine.beliefs.states import Strategy
from penchant.engine.deciding.decision import Basis, Decision, Question
from penchant.engine.dialogue.listening import topics
from penchant.engine.engine import Engine, casebook, returned_decision, rule_conflicts, stale_rules
from penchant.engine.fitting import METHODS, fit
from penchant.engine.policy import Policy
from penchant.engine.replay.rulings import is_ruling_note
from penchant.engine.replay.spending import is_tally
from penchant.engine.risk import forecasts, is_forecast
from penchant.engine.rules.binding import is_pattern
from penchant.engine.stored import missing_file

__all__ = [
    "METHODS",
    "Basis",
    "Belief",
    "Decision",
    "Engine",
    "Policy",
    "Profile",
    "Question",
    "State",
    "Strategy",
    "build_model",
    "casebook",
    "fit",
    "forecasts",
    "is_forecast",
    "is_pattern",
    "is_ruling_note",
    "is_tally",
    "likeliest",
    "missing_file",
    "returned_decision",
    "rule_conflicts",
    "stale_rules",
    "states",
    "topics",
    "trade_off_text",
]

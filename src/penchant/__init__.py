"""A calibrated model of each user's preferences, for LLM agents that call tools."""

from penchant.constraints import Verdict, Violation
from penchant.engine.beliefs.belief import Belief, State
from penchant.engine.beliefs.states import Strategy
from penchant.engine.deciding.decision import Decision, Question
from penchant.engine.edges import Edge
from penchant.engine.engine import Engine
from penchant.engine.fit import fit
from penchant.engine.policy import Policy
from penchant.errors import InvalidInput, LLMError, PenchantError, RuleConflict, StoreError
from penchant.llm_adapters import LiteLLM, ScriptedLLM
from penchant.models.prior import Prior

__all__ = [
    "Belief",
    "Decision",
    "Edge",
    "Engine",
    "InvalidInput",
    "LLMError",
    "LiteLLM",
    "PenchantError",
    "Policy",
    "Prior",
    "Question",
    "RuleConflict",
    "ScriptedLLM",
    "State",
    "StoreError",
    "Strategy",
    "Verdict",
    "Violation",
    "fit",
]

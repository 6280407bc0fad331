"""A calibrated model of each user's preferences, for LLM agents that call tools."""

from penchant.constraints import Verdict, Violation
from penchant.engine import Belief, Decision, Engine, Policy, Question, State, Strategy, fit
from penchant.errors import InvalidInput, LLMError, PenchantError, RuleConflict, StoreError
from penchant.llm_adapters import LiteLLM, ScriptedLLM
from penchant.models import Prior
from penchant.vocabulary import Edge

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

"""A calibrated model of each user's preferences, for LLM agents that call tools."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

if TYPE_CHECKING:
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

_EXPORTS = {
    "constraints": ("Verdict", "Violation"),
    "engine": ("Belief", "Decision", "Engine", "Policy", "Question", "State", "Strategy", "fit"),
    "errors": ("InvalidInput", "LLMError", "PenchantError", "RuleConflict", "StoreError"),
    "llm_adapters": ("LiteLLM", "ScriptedLLM"),
    "models": ("Prior",),
    "vocabulary": ("Edge",),
}

if not TYPE_CHECKING:  # A type checker would take __getattr__ to mean that any name exists.

    def __getattr__(name: str) -> object:
        """Load a name or a subpackage when it is first used, so that a host pays only for what it uses."""
        for package, names in _EXPORTS.items():
            if name in names:
                return getattr(import_module(f"{__name__}.{package}"), name)
        if name.isidentifier() and not name.startswith("_") and find_spec(f"{__name__}.{name}"):
            return import_module(f"{__name__}.{name}")
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})

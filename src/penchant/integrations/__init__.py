"""Penchant inside an agent. Each framework has a thin module of its own over one ``Gate``."""

from penchant.engine.gate import Action, Attempt, Gate, Ruling, remember_preference
from penchant.integrations.functions import guard

__all__ = ["Action", "Attempt", "Gate", "Ruling", "guard", "remember_preference"]

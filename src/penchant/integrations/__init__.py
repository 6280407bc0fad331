"""Penchant inside an agent. Each framework has a thin module of its own over one ``Gate``."""

from penchant.integrations.functions import guard
from penchant.integrations.gate import Gate
from penchant.integrations.remembering import remember_preference
from penchant.integrations.ruling import Action, Attempt, Ruling

__all__ = ["Action", "Attempt", "Gate", "Ruling", "guard", "remember_preference"]

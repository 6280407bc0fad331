"""Penchant inside an agent. Each framework has a thin module of its own over one ``Gate``."""

from penchant.engine.gate.case import Attempt
from penchant.engine.gate.gate import Gate
from penchant.engine.gate.remembering import remember_preference
from penchant.engine.gate.ruling import Action, Ruling
from penchant.integrations.functions import guard

__all__ = ["Action", "Attempt", "Gate", "Ruling", "guard", "remember_preference"]

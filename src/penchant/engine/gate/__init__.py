"""The one gate that every integration puts before a tool."""

from penchant.engine.gate.case import Attempt, DoubtPolicy
from penchant.engine.gate.gate import Gate, Options
from penchant.engine.gate.listener import ReaderOption
from penchant.engine.gate.remembering import remember_preference
from penchant.engine.gate.review import Name, OnDoubt
from penchant.engine.gate.ruling import Action, Ruling, refusal, to_user
from penchant.engine.gate.running import Receipt, Receive
from penchant.engine.gate.tickets import is_as_admitted, redeemed, ticket
from penchant.engine.gate.watching import Shadow

__all__ = [
    "Action",
    "Attempt",
    "DoubtPolicy",
    "Gate",
    "Name",
    "OnDoubt",
    "Options",
    "ReaderOption",
    "Receipt",
    "Receive",
    "Ruling",
    "Shadow",
    "is_as_admitted",
    "redeemed",
    "refusal",
    "remember_preference",
    "ticket",
    "to_user",
]

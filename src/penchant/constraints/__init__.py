"""The rule language, its plain evaluator and Z3 encoding, explanation and repair.

Importing this package loads neither Z3 nor jsonschema.
"""

from penchant.constraints.checker import Checker
from penchant.constraints.verdict import Outcome, Room, Verdict, Violation

__all__ = ["Checker", "Outcome", "Room", "Verdict", "Violation"]

"""Judging calls by a tool's schema and by the user's rules. Start at ``checker``.

Rules (``rules``) and the schema (``layout``) both become a ``tree``, which ``evaluate`` decides for a whole
call. For a ``partial`` call, ``search`` looks for a completion and asks Z3 (``smt``) if it finds none.
``repair`` finds the nearest call that passes. Importing this package loads neither Z3 nor jsonschema.
"""

from penchant.constraints.checker import Checker
from penchant.constraints.layout import layout_of
from penchant.constraints.operators import UNREADABLE, Exact, Fields, plain
from penchant.constraints.partial import Partial
from penchant.constraints.rules.conditions import (
    DENIED,
    Bound,
    compiled,
    denial,
    lacks_context,
    remaining,
    title,
    tree_of,
    wording,
)
from penchant.constraints.rules.names import RuleOptions
from penchant.constraints.rules.syntax import Mistake, parse, spelled, substitute
from penchant.constraints.rules.typecheck import typecheck
from penchant.constraints.rules.windows import paths_read, spent_by, windows
from penchant.constraints.search import BoundedCache
from penchant.constraints.tree import Apply, Window, literals
from penchant.constraints.verdict import SCHEMA, FeasibleSet, Outcome, Undecided, Verdict, Violation

Room = FeasibleSet  # Its name in the first release.

__all__ = [
    "DENIED",
    "SCHEMA",
    "UNREADABLE",
    "Apply",
    "Bound",
    "BoundedCache",
    "Checker",
    "Exact",
    "FeasibleSet",
    "Fields",
    "Mistake",
    "Outcome",
    "Partial",
    "Room",
    "RuleOptions",
    "Undecided",
    "Verdict",
    "Violation",
    "Window",
    "compiled",
    "denial",
    "lacks_context",
    "layout_of",
    "literals",
    "parse",
    "paths_read",
    "plain",
    "remaining",
    "spelled",
    "spent_by",
    "substitute",
    "title",
    "tree_of",
    "typecheck",
    "windows",
    "wording",
]

"""When a belief is good enough to act on, and what a mistake costs beside a question."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from numbers import Real
from typing import Any, Self

from penchant import validate
from penchant.engine import risk
from penchant.errors import InvalidInput, brief, unknown
from penchant.language import phrasing
from penchant.models import Prior
from penchant.tools import Catalogue, Slot, load_tools

_RANGES = {
    "wrong_cost": (1e-9, math.inf),
    "question_cost": (0, math.inf),
    "confidence": (0, 1),
    "target_error": (0, 1),
    "max_entropy": (0, math.inf),
    "min_evidence": (0, math.inf),
    "max_staleness": (0, 1),
    "change_threshold": (0, 1),
    "settled_after": (0, 32),
    "announced_fills": (0, 20),
    "margin": (0, 1),
    "min_pattern": (0, math.inf),
    "max_options": (1, 100),
}
_CONFIRMATIONS = {
    "unremarked": 1,
    "choice": 1,
    "statement": 4,
    "dislike": 4,
    "correction": 4,
    "acceptance": 5,
}


@dataclass(frozen=True, kw_only=True)
class Policy:
    """Thresholds and costs.

    A pattern is ``"tool"`` or ``"tool.argument"``, with ``*`` as a wildcard. Where several match, the
    most specific holds.
    """

    wrong_cost: float = 5.0
    """What a wrong value costs. It is worth filling when ``wrong_cost · P(wrong) ≤ question_cost``."""
    question_cost: float = 1.0
    wrong_costs: Mapping[str, float] = field(default_factory=dict)
    """By pattern. These and ``question_costs`` override ``confidence`` and ``target_error`` too."""
    question_costs: Mapping[str, float] = field(default_factory=dict)
    target_error: float | None = None
    """The share of filled values that may be wrong. It holds for each value until ``calibrated``."""
    confidence: float | None = None
    """The probability at which a value is established, in place of the one that the costs give."""
    max_entropy: float = 1.0
    """In nats."""
    min_evidence: float = 2.5
    """The user's own evidence that a value needs, in choices: three of them, or one statement."""
    max_staleness: float = 0.5
    """A habit is confirmed first once time alone has this chance of having ended it."""
    change_threshold: float = 0.5
    settled_after: float = 5.0
    """A change is ``revised`` until its ``confirmations`` add up to this. The first counts at least 2."""
    confirmations: Mapping[str, float] = field(default_factory=dict)
    """How far each kind of evidence goes toward settling a change. One left out has its default."""
    announced_fills: int = 3
    """A change is no longer announced once its value has been filled this often, unremarked."""
    margin: float = 0.1
    """How far evidence must lift a value above the population prior to make it a best guess."""
    min_pattern: float = 1.25
    """The evidence, own or transferred, that a best guess needs if it could be left out: over one choice."""
    max_options: int = 3
    fill: Collection[str] = ()
    """Patterns of arguments to treat as preferences, though they look like requests or are destructive."""
    never_fill: Collection[str] = ()
    language: str = "en"

    def __post_init__(self) -> None:
        for name, (low, high) in _RANGES.items():
            value = getattr(self, name)
            if value is not None or name not in ("confidence", "target_error"):
                _check_range(name, value, low, high)
        for name in ("wrong_cost", "question_cost"):
            if not isinstance(costs := getattr(self, name + "s"), Mapping):
                raise InvalidInput(f"Policy's {name}s must map patterns to costs, not be {brief(costs)}.")
            for pattern, cost in costs.items():
                _check_range(f"{name}s[{pattern!r}]", cost, *_RANGES[name])
            object.__setattr__(self, name + "s", dict(costs))
        object.__setattr__(self, "max_options", int(self.max_options))
        object.__setattr__(self, "confirmations", _confirmations(self.confirmations))
        for name in ("fill", "never_fill"):
            patterns = getattr(self, name)
            object.__setattr__(self, name, (patterns,) if isinstance(patterns, str) else tuple(patterns))
        if self.language not in phrasing.languages():
            raise unknown("language", self.language, phrasing.languages())

    def costs(self, slot: Slot) -> tuple[float, float]:
        """The cost of a wrong value for a slot, and of a question about it."""
        wrong, question = _best_match(self.wrong_costs, slot), _best_match(self.question_costs, slot)
        return (
            self.wrong_cost if wrong is None else self.wrong_costs[wrong],
            self.question_cost if question is None else self.question_costs[question],
        )

    def threshold(self, slot: Slot) -> float:
        """The probability from which a value of this slot may be filled."""
        if not (_best_match(self.wrong_costs, slot) or _best_match(self.question_costs, slot)):
            if self.confidence is not None:
                return self.confidence
            if self.target_error is not None:
                return 1 - self.target_error
        wrong, question = self.costs(slot)
        return max(1 - question / wrong, 0.0)

    def treats_as_preference(self, slot: Slot) -> bool | None:
        """What ``fill`` and ``never_fill`` say of a slot, if anything."""
        match = _best_match([*self.never_fill, *self.fill], slot)
        return None if match is None else match not in self.never_fill

    def check_patterns(self, catalogue: Catalogue) -> None:
        """Refuse a name that matches nothing: a misspelt one would silently protect nothing."""
        for pattern in (*self.wrong_costs, *self.question_costs, *self.fill, *self.never_fill):
            if not isinstance(pattern, str):
                raise InvalidInput(f"A pattern in Policy must be 'tool.argument', not {brief(pattern)}.")
            if "*" not in pattern and not any(
                _best_match([pattern], a.slot) for a in catalogue.all_arguments()
            ):
                names = [*catalogue, *(str(a.slot) for a in catalogue.all_arguments())]
                raise unknown("tool or argument in Policy:", pattern, names)

    def calibrated(
        self, tools: Any, log: Any, *, prior: Prior | None = None, folds: int = 0, level: float = 0.9
    ) -> Self:
        """This policy with the lowest ``confidence`` that keeps ``target_error``, with probability ``level``.

        Either ``log`` holds users whom ``prior`` was not fitted on, or it is the training log itself and
        each of ``folds`` parts is predicted by a prior fitted on the rest. The errors are measured, so
        ``min_evidence`` and ``max_staleness`` are relaxed unless they were set.
        """
        if self.target_error is None:
            raise InvalidInput("Only a Policy with a target_error can be calibrated.")
        _check_range("level", level, 0.5, 0.999)
        if folds and (prior is not None or folds not in range(2, 11)):
            raise InvalidInput("folds must be a whole number from 2 to 10, given in place of a prior.")
        if not isinstance(prior, Prior | None):
            prior = Prior.load(prior)
        catalogue = load_tools(tools)
        self.check_patterns(catalogue)
        relaxed: dict[str, Any] = {"min_evidence": 0.5, "max_staleness": 1.0}
        unset = {
            name: value for name, value in relaxed.items() if getattr(self, name) == getattr(Policy, name)
        }
        loose = replace(self, confidence=0.0, **unset)
        parts = risk.cross_fitted(catalogue, log, folds) if folds else risk.held_out(catalogue, log, prior)
        lowest = risk.lowest_safe_threshold(parts, loose, self.treats_as_preference, self.target_error, level)
        return replace(loose, confidence=lowest)


def _confirmations(given: Any) -> dict[str, float]:
    for kind, worth in validate.mapping(given, "Policy's confirmations").items():
        if kind not in _CONFIRMATIONS:
            raise unknown("kind of evidence", kind, _CONFIRMATIONS)
        _check_range(f"confirmations[{kind!r}]", worth, 0, math.inf)
    return _CONFIRMATIONS | dict(given)


def _check_range(name: str, value: Any, low: float, high: float) -> None:
    if isinstance(value, bool) or not isinstance(value, Real) or not low <= float(value) <= high:
        raise InvalidInput(f"Policy's {name} must be a number from {low:g} to {high:g}, not {brief(value)}.")


def _best_match(patterns: Collection[str], slot: Slot) -> str | None:
    if not patterns:
        return None
    matches = [p for p in patterns if fnmatchcase(str(slot), p) or fnmatchcase(slot.tool, p)]
    return max(matches, key=lambda p: (not fnmatchcase(slot.tool, p), len(p.replace("*", ""))), default=None)

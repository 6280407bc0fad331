"""How far to believe an extractor: P(claim is right) = σ(bias + a·prior + b·llm_log_odds)."""

import json
import math
import os
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Literal, Self

import numpy as np

from penchant.errors import InvalidInput, brief
from penchant.llm_adapters.protocol import LLM

FORMAT = 2
Method = Literal["session", "closed"]

# A word of the name, such as 70b, e4b or gemma2b. An underscore is a decimal point only as in -1_5b.
_SIZE = re.compile(
    r"(?:(?<=-)([01]_\d)|(?<![a-z\d.])(?:e|[a-z]{4,})?((?:0|[1-9]\d*)(?:\.\d+)?))([bm])(?![a-z\d])"
)
_SMALL_BILLIONS = 4
_MIDDLING_BILLIONS = 2.5


@dataclass(frozen=True)
class Calibration:
    """An extractor's way of working and its measured reliability.

    ``method`` is ``"session"`` (one call lists everything) or ``"closed"`` (one short question a sentence).
    ``prior`` and ``witness`` are the weights a and b, under the names that stored files give them.
    ``claims`` is the number that it was fitted on: 0 for an assumed default.

    A small model is also asked which option a request chose. The chance that the user asked for an option is
    σ(``request_bias`` + ``request_witness``·llm_log_odds). Unless measured, it never overrules or teaches.
    """

    method: Method
    bias: float
    prior: float
    witness: float
    model: str = ""
    claims: int = 0
    request_bias: float = -1.0
    request_witness: float = 0.0

    def __post_init__(self) -> None:
        if self.method not in ("session", "closed"):
            raise InvalidInput(f'A calibration\'s method is "session" or "closed", not {brief(self.method)}.')
        for weight in (self.bias, self.prior, self.witness, self.request_bias, self.request_witness):
            if not isinstance(weight, int | float) or not math.isfinite(weight):
                raise InvalidInput(f"A calibration's weights must be finite numbers, not {brief(weight)}.")

    def reliability(self, prior: float, llm_log_odds: float) -> float:
        """The chance that a claim is right, from the log-odds that the words and the model give it."""
        return _logistic(self.bias + self.prior * prior + self.witness * llm_log_odds)

    def asked(self, llm_log_odds: float) -> float:
        """The chance that a request asked for an option, from the model's log-odds for it."""
        return _logistic(self.request_bias + self.request_witness * llm_log_odds)

    def refit(self, claims: Sequence[tuple[float, float]], right: Sequence[bool], model: str = "") -> Self:
        """Logistic regression on each claim's ``(prior, llm_log_odds)``, shrunk toward these weights."""
        if not claims or len(claims) != len(right):
            raise InvalidInput("A calibration needs at least one claim, and one label for each.")
        x = np.array([(1.0, *claim) for claim in claims])
        weights = start = np.array([self.bias, self.prior, self.witness])
        for _ in range(100):
            p = (1 + np.tanh(x @ weights / 2)) / 2
            gradient = x.T @ (np.array(right) - p) - (weights - start)
            step = np.linalg.solve((x.T * p * (1 - p)) @ x + np.eye(3), gradient)
            damping = max(1.0, 4 * float(np.abs(step).max()))  # Plain Newton overshoots.
            weights = weights + step / damping
        bias, prior, witness = (round(float(weight), 3) for weight in weights)
        return replace(
            self, bias=bias, prior=prior, witness=witness, model=model or self.model, claims=len(claims)
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        try:
            Path(path).write_text(json.dumps({"format": FORMAT, **asdict(self)}, indent=2) + "\n", "utf-8")
        except OSError as error:
            raise InvalidInput(f"Cannot write the calibration {path}: {error.strerror}.") from error

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        try:
            data = dict(json.loads(Path(path).expanduser().read_bytes()))
            version = data.pop("format", None)
            if version not in (1, FORMAT):
                raise ValueError(f"it has format {brief(version)}, but this release reads up to {FORMAT}")
            return cls(**data)
        except (OSError, ValueError, TypeError) as error:
            raise InvalidInput(f"Cannot read the calibration {path}: {error}") from error


def _logistic(score: float) -> float:
    return (1 + math.tanh(score / 2)) / 2


ASSUMED = Calibration("session", bias=1.8, prior=0.15, witness=0.3)


def calibration_for(llm: LLM) -> Calibration:
    """The adapter's own ``calibration``, or the file in ``PENCHANT_LLM_CALIBRATION``, or a default by size.

    A model whose name shows at most 4 billion parameters gets that of SmolLM3-3B, or under 2.5 billion
    that of SmolLM2-360M.
    """
    chosen = getattr(llm, "calibration", None) or os.environ.get("PENCHANT_LLM_CALIBRATION", "").strip()
    if chosen:
        return chosen if isinstance(chosen, Calibration) else Calibration.load(chosen)
    billions = _billions(llm.name)
    if billions > _SMALL_BILLIONS:
        return ASSUMED
    nearer = "smollm3-3b" if billions >= _MIDDLING_BILLIONS else "smollm2-360m"
    return Calibration.load(Path(__file__).with_name("calibrations") / f"{nearer}.json")


def _billions(name: str) -> float:
    """The size that a model's name shows, or infinity. The ids in ARNs and fine-tunes' names show none."""
    if re.search(r"(^|/)(arn|ft):", name):
        return math.inf
    name = name.lower().rpartition("/")[2]
    sizes = [
        float((joined or plain).replace("_", ".")) / (1000 if unit == "m" else 1)
        for joined, plain, unit in _SIZE.findall(name)
        if (plain, unit) not in (("1", "m"), ("2", "m"))  # A context's length.
    ]
    return max(sizes, default=1 if re.search(r"(?<![a-z])(smol|tiny)", name) else math.inf)

"""Every prediction of a run, as a data frame."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from penchant.errors import optional
from penchant.experiments.calibration.choices import Chances, Choice
from penchant.experiments.calibration.scores import score
from penchant.experiments.report import Report

_CHOICE = ("session", "at", "tool", "argument", "chosen")
_PREDICTION = ("confidence", "right", "log_loss", "brier")


def choice_row(choice: Choice) -> list[Any]:
    return [choice.seen.session, choice.seen.at.isoformat(), *choice.slot, choice.seen.value]


def prediction_row(choice: Choice, chances: Chances) -> list[float]:
    """For an array, the means over its elements."""
    scores = list(score(choice, chances))
    return [
        sum(s.weight * getattr(s, name) for s in scores) for name in ("confidence", "right", "loss", "brier")
    ]


@dataclass(frozen=True)
class CalibrationReport(Report):
    """A report that also keeps each user's predictions. They are in neither its JSON nor its page."""

    by_user: Mapping[str, Mapping[str, Any]] = field(default_factory=dict, repr=False)

    def to_frame(self) -> Any:
        """One row for each choice and predictor."""
        pandas = optional("pandas", "analysis")
        rows: Sequence[Any] = [
            (user, *choice, predictor, *prediction)
            for user, result in self.by_user.items()
            for predictor, predicted in result["predictions"].items()
            for choice, prediction in zip(result["choices"], predicted, strict=True)
        ]
        frame = pandas.DataFrame(rows, columns=["user", *_CHOICE, "predictor", *_PREDICTION])
        return frame.assign(at=pandas.to_datetime(frame["at"], format="ISO8601", utc=True))

"""Experiments that anyone can rerun.

Each is a module with ``run(..., *, seed=0, out=None, on_progress=None) -> Report``. With ``out``, it keeps
checkpoints in that folder, resumes from them, and saves its report there. ``on_progress(done, total)``
follows the work. The command line reads an experiment's flags from the signature of ``run`` and the
``Args:`` of its docstring.
"""

from collections.abc import Callable
from importlib import import_module

from penchant.errors import unknown
from penchant.experiments.bootstrap import Estimate
from penchant.experiments.report import Chart, Report, Series, Table

__all__ = ["EXPERIMENTS", "Chart", "Estimate", "Report", "Series", "Table", "load"]

# Each name is a module of this package, which is imported only when it is run.
EXPERIMENTS = {
    "agent": "Does a whole agent do better than with no memory, the full history, or Mem0?",
    "calibration": "Are the probabilities right on your own logs?",
    "requests": "Does the gate leave alone what users ask for, and fill and correct what they do not?",
    "extraction": "Does a model's reading of a dialogue end in the right belief?",
    "judgement": "Does it tell whose preference it is, for how long, and for or against?",
    "filling": "Do filled calls keep the rules, and do they when the rules are only in the prompt?",
    "factors": "Do the factors in requests predict choices better than habit or retrieval?",
    "reflection": "Does reflect accept planted reasons, and reject those fitted to chance?",
    "mpt": "Recall, induction and transfer of preferences on the MPT benchmark.",
    "strategies": "Does the engine act, ask and update when it should?",
    "transfer": "Does a preference shown in three tools reach a fourth, and nothing else?",
}


def load(name: str) -> Callable[..., Report]:
    """The ``run`` function of an experiment."""
    if name not in EXPERIMENTS:
        raise unknown("experiment", name, EXPERIMENTS)
    run: Callable[..., Report] = import_module(f"{__name__}.{name}").run
    return run

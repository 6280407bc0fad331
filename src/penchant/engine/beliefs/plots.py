"""A belief over time, as a plot."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from penchant.engine.beliefs.belief import Belief
from penchant.engine.beliefs.display import likeliest
from penchant.errors import InvalidInput


def plot(steps: Sequence[tuple[datetime, Belief]], changes: Sequence[datetime], ax: Any = None) -> Any:
    from matplotlib import dates

    if not steps:
        raise InvalidInput("There is no evidence to plot.")
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=(8, 3.2), layout="constrained")[1]
    times, beliefs = zip(*steps, strict=True)
    peaks = {v: max(b.probabilities.get(v, 0.0) for b in beliefs) for v in beliefs[-1].probabilities}
    for value in likeliest(peaks):
        means = [belief.probabilities.get(value, 0.0) for belief in beliefs]
        bands = [belief.interval(value) if value in belief.probabilities else (0, 0) for belief in beliefs]
        [line] = ax.step(times, means, where="post", label=_literal(value))
        ax.fill_between(
            times, *zip(*bands, strict=True), step="post", color=line.get_color(), alpha=0.12, lw=0
        )
    for n, moment in enumerate(changes):
        ax.axvline(moment, color="0.3", linestyle=":", label=None if n else "revised")
    ax.xaxis.set_major_formatter(dates.ConciseDateFormatter(ax.xaxis.get_major_locator()))
    ax.set(ylim=(0, 1), ylabel="chance of being chosen next")
    ax.set_title(_literal(f"{beliefs[0].tool}.{beliefs[0].argument}"), loc="left")
    ax.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def _literal(value: object) -> str:
    """Matplotlib reads ``$`` as the start of a formula."""
    return str(value).replace("$", r"\$")

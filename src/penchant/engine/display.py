"""Beliefs as data frames, plots and notebook HTML."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from html import escape
from typing import Any

from penchant.engine.belief import Belief
from penchant.errors import InvalidInput, optional
from penchant.evidence import Rule
from penchant.tools import Value

MAX_SHOWN = 8  # Values per belief in a table or a plot.


def chances(probabilities: Mapping[Value, float], limit: int = 4) -> str:
    return ", ".join(f"{value} {probabilities[value]:.0%}" for value in likeliest(probabilities, limit))


def likeliest(probabilities: Mapping[Value, float], limit: int = MAX_SHOWN) -> list[Value]:
    return sorted(probabilities, key=lambda value: -probabilities[value])[:limit]


def rows(belief: Belief) -> Iterator[dict[str, Any]]:
    for value, probability in belief.probabilities.items():
        low, high = belief.interval(value)
        yield {
            "tool": belief.tool,
            "argument": belief.argument,
            "value": value,
            "probability": probability,
            "low": low,
            "high": high,
            "state": belief.state.value,
            "entropy": belief.entropy,
            "change_probability": belief.change_probability,
        }


def frame(records: Iterable[Mapping[str, Any]]) -> Any:
    return optional("pandas", "analysis").DataFrame(list(records))


def plot(steps: Sequence[tuple[datetime, Belief]], changes: Sequence[datetime], ax: Any = None) -> Any:
    if not steps:
        raise InvalidInput("There is no evidence to plot.")
    if ax is None:
        ax = optional("matplotlib.pyplot", "analysis").subplots(figsize=(8, 3.2), layout="constrained")[1]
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
    dates = optional("matplotlib.dates", "analysis")
    ax.xaxis.set_major_formatter(dates.ConciseDateFormatter(ax.xaxis.get_major_locator()))
    ax.set(ylim=(0, 1), ylabel="chance of being chosen next")
    ax.set_title(_literal(f"{beliefs[0].tool}.{beliefs[0].argument}"), loc="left")
    ax.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def _literal(value: object) -> str:
    """Matplotlib reads ``$`` as the start of a formula."""
    return str(value).replace("$", r"\$")


def belief_html(belief: Belief) -> str:
    def row(value: Value) -> str:
        chance, (low, high) = belief.probabilities[value], belief.interval(value)
        bar = f'<div style="width:{120 * chance:.0f}px;height:.8em;background:#4c78a8"></div>'
        return _row([value, f"{chance:.0%}", f"{low:.0%} to {high:.0%}"], f"<td>{bar}</td>")

    body = "".join(map(row, likeliest(belief.probabilities)))
    body += _row(["(unseen)", f"{belief.unseen:.0%}"]) if belief.unseen else ""
    return _table(
        f"{belief.tool}.{belief.argument}: {belief.state}", ["value", "chance", "90% interval"], body
    )


def profile_html(
    user: str, beliefs: Iterable[Belief], traits: Mapping[str, Mapping[Value, float]], rules: Iterable[Rule]
) -> str:
    lines: list[Iterable[object]] = [
        *([f"{b.tool}.{b.argument}", b.state, chances(b.probabilities)] for b in beliefs),
        *([name, "trait", chances(levels)] for name, levels in traits.items()),
        *([rule.tool or rule.trait, f"{rule.status} rule", rule.expression] for rule in rules),
    ]
    return _table(user, ["about", "state", "held"], "".join(map(_row, lines)))


def _row(cells: Iterable[object], markup: str = "") -> str:
    return f"<tr>{''.join(f'<td>{escape(str(cell))}</td>' for cell in cells)}{markup}</tr>"


def _table(caption: str, headers: Iterable[str], body: str) -> str:
    head = "".join(f"<th>{header}</th>" for header in headers)
    return f"<table><caption>{escape(caption)}</caption><tr>{head}</tr>{body}</table>"

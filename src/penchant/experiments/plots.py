"""Line and bar charts as inline SVG, drawn by matplotlib."""

import math
import threading
import warnings
from collections.abc import Iterator
from io import StringIO
from textwrap import fill
from typing import NamedTuple

from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from penchant.experiments.bootstrap import Estimate
from penchant.experiments.tables import Chart, Series

# Okabe and Ito's colours, which colour-blind readers can tell apart, and a grey.
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#222222", "#999999")
_BANDED = 3  # Among more lines than this, only the first shows its interval.
_MARKED = 16  # A line with more points than this gets no markers.
_CROWDED = 9  # Under more groups of bars than this, the labels are slanted.
_LETTERS = 60  # As many as fit across a chart.

_STYLE = {
    "svg.fonttype": "none",  # Text stays text,
    "text.parse_math": False,  # and a dollar sign starts no formula.
    "svg.hashsalt": "penchant",  # The same chart gives the same bytes.
    "font.size": 9,
    "axes.axisbelow": True,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "grid.color": "#e1e5ea",
}
_styling = threading.Lock()  # A style applies to the whole process while it lasts.


class _Point(NamedTuple):
    x: float | str
    y: float
    low: float
    high: float


def colour(place: int) -> str:
    return _COLOURS[place % len(_COLOURS)]


def plot(chart: Chart) -> str:
    """Draw a chart as an ``<svg>`` element, without its title and legend."""
    series = [list(_points(one)) for one in chart.series]
    svg = StringIO()
    with _styling, style.context(_STYLE, after_reset=True), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # The browser's fonts draw the text.
        figure = Figure(figsize=(5.5, 3.75), layout="constrained")
        axes = figure.add_subplot(xlabel=_drawable(chart.x), ylabel=_drawable(chart.y))
        if chart.kind == "bars":
            _draw_bars(axes, series)
        else:
            _draw_lines(axes, series, chart.diagonal)
        figure.savefig(svg, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
    document = svg.getvalue()
    return document[document.index("<svg") :]


def _draw_lines(axes: Axes, series: list[list[_Point]], diagonal: bool) -> None:
    axes.grid()
    if diagonal:
        axes.plot([0, 1], [0, 1], "--", color="#8a93a0", linewidth=1)
    for place, points in reversed(list(enumerate(series))):  # The first series lies on top.
        if not points:
            continue
        across, y, low, high = zip(*points, strict=True)
        x = list(map(float, across))
        if place == 0 or len(series) <= _BANDED:
            axes.fill_between(x, low, high, color=colour(place), alpha=0.15, linewidth=0)
        axes.plot(x, y, color=colour(place), marker="o" if len(points) <= _MARKED else "", markersize=4)


def _draw_bars(axes: Axes, series: list[list[_Point]]) -> None:
    axes.grid(axis="y")
    groups = list(dict.fromkeys(point.x for points in series for point in points))
    if not groups:
        return
    width = min(0.8 / len(series), 0.12 * len(groups))
    for place, points in enumerate(series):
        shift = width * (place - (len(series) - 1) / 2)
        for point in points:
            middle = groups.index(point.x) + shift
            axes.bar(middle, point.y, 0.9 * width, color=colour(place))
            axes.vlines(middle, point.low, point.high, color="#1c2430", linewidth=1)
    if not any(point.y or point.low or point.high for points in series for point in points):
        axes.set_ylim(0, 1)  # Matplotlib would centre the axis on zero.
    _label_groups(axes, [_drawable(str(group)) for group in groups])


def _label_groups(axes: Axes, labels: list[str]) -> None:
    """Wrap each label under its bars, or slant it if the bars stand too close for that."""
    places = range(len(labels))
    axes.set_xlim(-0.5, len(labels) - 0.5)
    if len(labels) > _CROWDED:
        axes.set_xticks(places, labels, rotation=22, rotation_mode="anchor", horizontalalignment="right")
    else:
        room = _LETTERS // len(labels)
        axes.set_xticks(places, [fill(label, room, break_long_words=False) for label in labels])


def _drawable(text: str) -> str:
    """Escape half a surrogate pair, which matplotlib cannot measure."""
    return text.encode(errors="backslashreplace").decode()


def _points(series: Series) -> Iterator[_Point]:
    """Yield the points that have a finite value, each with its interval."""
    for x, y in series.points:
        value, low, high = y if isinstance(y, Estimate) else Estimate(y)
        if value is not None and math.isfinite(value):
            yield _Point(x, value, value if low is None else low, value if high is None else high)

"""Line and bar charts as inline SVG."""

import math
from collections.abc import Iterable, Iterator
from html import escape
from textwrap import wrap
from typing import NamedTuple

from penchant.experiments.bootstrap import Estimate
from penchant.experiments.report import Chart, Series

WIDTH, HEIGHT = 500, 340
LEFT, RIGHT, TOP, BOTTOM = 58, WIDTH - 16, 10, HEIGHT - 50
# Okabe and Ito's colours, which colour-blind readers can tell apart, and a grey.
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#222222", "#999999")
_BANDED = 3  # Among more lines than this, only the first shows its interval.
_MARKED = 16  # A line with more points than this gets no markers.
_CROWDED = 45  # The width in which a label of six letters still fits.


class _Point(NamedTuple):
    x: float | str
    y: float
    low: float
    high: float


class _Axis(NamedTuple):
    ticks: list[float]
    start: float
    end: float

    def at(self, value: float | str) -> float:
        share = (float(value) - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])
        return round(self.start + share * (self.end - self.start), 1)


def colour(place: int) -> str:
    return _COLOURS[place % len(_COLOURS)]


def plot(chart: Chart) -> str:
    series = [list(_points(one)) for one in chart.series]
    heights = [height for points in series for point in points for height in point[1:]]
    y = _Axis(_ticks([*heights, *_floor(chart)]), BOTTOM, TOP)
    marks = _bars(series, y) if chart.kind == "bars" else _lines(series, y, chart.diagonal)
    parts = [
        *(_line(LEFT, y.at(tick), RIGHT, y.at(tick), "#e1e5ea") for tick in y.ticks),
        *(_text(LEFT - 7, y.at(tick) + 4, f"{tick:g}", "end") for tick in y.ticks),
        *marks,
        _text((LEFT + RIGHT) / 2, HEIGHT - 8, chart.x),
        f'<g transform="rotate(-90)">{_text(-(TOP + BOTTOM) / 2, 13, chart.y)}</g>',
    ]
    opening = f'<svg viewBox="0 0 {WIDTH} {HEIGHT}" role="img" aria-label="{escape(chart.title)}">'
    return "".join([opening, *parts, "</svg>"])


def _floor(chart: Chart) -> tuple[float, ...]:
    """Heights that the axis must reach whatever the data."""
    return (0, 1) if chart.diagonal else (0,) if chart.kind == "bars" else ()


def _lines(series: list[list[_Point]], y: _Axis, diagonal: bool) -> Iterator[str]:
    places = [float(point.x) for points in series for point in points]
    x = _Axis(y.ticks if diagonal else _ticks(places), LEFT, RIGHT)
    for tick in x.ticks:
        yield _line(x.at(tick), TOP, x.at(tick), BOTTOM, "#eef1f4") + _text(
            x.at(tick), BOTTOM + 18, f"{tick:g}"
        )
    if diagonal:
        yield f'<g stroke-dasharray="4">{_line(LEFT, BOTTOM, RIGHT, TOP, "#8a93a0")}</g>'
    for place, points in reversed(list(enumerate(series))):  # The first series lies on top.
        paint = colour(place)
        if place == 0 or len(series) <= _BANDED:
            band = [(p.x, p.low) for p in points] + [(p.x, p.high) for p in reversed(points)]
            yield f'<polygon points="{_path(band, x, y)}" fill="{paint}" opacity=".15"/>'
        line = _path((p[:2] for p in points), x, y)
        yield f'<polyline points="{line}" fill="none" stroke="{paint}" stroke-width="2"/>'
        if len(points) <= _MARKED:
            yield from (f'<circle cx="{x.at(p.x)}" cy="{y.at(p.y)}" r="3" fill="{paint}"/>' for p in points)


def _bars(series: list[list[_Point]], y: _Axis) -> Iterator[str]:
    groups = list(dict.fromkeys(point.x for points in series for point in points))
    room = (RIGHT - LEFT) / max(len(groups), 1)
    width = min(0.8 * room / max(len(series), 1), 48)
    yield from _group_labels(list(map(str, groups)), room)
    for place, points in enumerate(series):
        for point in points:
            middle = LEFT + room * (groups.index(point.x) + 0.5) + width * (place - (len(series) - 1) / 2)
            top, bottom = sorted((y.at(point.y), y.at(0)))
            yield (
                f'<rect x="{middle - 0.45 * width:.1f}" y="{top}" width="{0.9 * width:.1f}" '
                f'height="{max(bottom - top, 1):.1f}" fill="{colour(place)}">'
                f"<title>{point.y:.4g}</title></rect>"
            )
            yield _line(middle, y.at(point.low), middle, y.at(point.high), "#1c2430")


def _group_labels(labels: list[str], room: float) -> Iterator[str]:
    """Wrapped under their bars, or slanted if the bars stand too close for that."""
    for number, label in enumerate(labels):
        x = LEFT + room * (number + 0.5)
        if room < _CROWDED:
            slant = f"translate({x:.1f} {BOTTOM + 12}) rotate(-22)"
            yield f'<g transform="{slant}">{_text(8, 3, label, "end")}</g>'
            continue
        spaced = label.replace("-", "- ")
        rows = wrap(spaced, int(room / 7), max_lines=3, placeholder="…", break_long_words=False)
        for row, words in enumerate(rows):
            yield _text(x, BOTTOM + 16 + 13 * row, words.replace("- ", "-"))


def _points(series: Series) -> Iterator[_Point]:
    for x, y in series.points:
        value, low, high = y if isinstance(y, Estimate) else Estimate(y)
        if value is not None and math.isfinite(value):
            yield _Point(x, value, value if low is None else low, value if high is None else high)


def _ticks(values: list[float]) -> list[float]:
    """Round numbers that span the values."""
    low, high = min(values, default=0), max(values, default=1)
    if high - low < 1e-9:
        high = low + 1
    power = 10 ** math.floor(math.log10((high - low) / 6))
    step = next(size * power for size in (1, 2, 5, 10) if (high - low) / (size * power) <= 7)
    first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
    return [round(number * step, 12) for number in range(first, last + 1)]


def _path(points: Iterable[tuple[float | str, float]], x: _Axis, y: _Axis) -> str:
    return " ".join(f"{x.at(across)},{y.at(up)}" for across, up in points)


def _line(x1: float, y1: float, x2: float, y2: float, paint: str) -> str:
    return f'<line x1="{x1:.1f}" y1="{y1:.1f}" x2="{x2:.1f}" y2="{y2:.1f}" stroke="{paint}"/>'


def _text(x: float, y: float, words: str, anchor: str = "middle") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{escape(words)}</text>'

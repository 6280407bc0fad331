"""Probabilities as text and as notebook HTML."""

from collections.abc import Iterable, Mapping
from html import escape

from penchant.tools import Value

MAX_SHOWN = 8  # Values per belief in a table or a plot.


def chances(probabilities: Mapping[Value, float], limit: int = 4) -> str:
    return ", ".join(f"{value} {probabilities[value]:.0%}" for value in likeliest(probabilities, limit))


def likeliest(probabilities: Mapping[Value, float], limit: int = MAX_SHOWN) -> list[Value]:
    return sorted(probabilities, key=lambda value: -probabilities[value])[:limit]


def chances_html(caption: str, rows: Iterable[tuple[Value, float, float, float]], unseen: float) -> str:
    """A table with a bar for each value, from its chance and the two ends of its interval."""
    body = ""
    for value, chance, low, high in rows:
        bar = f'<div style="width:{120 * chance:.0f}px;height:.8em;background:#4c78a8"></div>'
        body += _row([value, f"{chance:.0%}", f"{low:.0%} to {high:.0%}"], f"<td>{bar}</td>")
    if unseen:
        body += _row(["(unseen)", f"{unseen:.0%}"])
    return _table(caption, ["value", "chance", "90% interval"], body)


def table_html(caption: str, headers: Iterable[str], rows: Iterable[Iterable[object]]) -> str:
    return _table(caption, headers, "".join(map(_row, rows)))


def _row(cells: Iterable[object], markup: str = "") -> str:
    return f"<tr>{''.join(f'<td>{escape(str(cell))}</td>' for cell in cells)}{markup}</tr>"


def _table(caption: str, headers: Iterable[str], body: str) -> str:
    head = "".join(f"<th>{header}</th>" for header in headers)
    return f"<table><caption>{escape(caption)}</caption><tr>{head}</tr>{body}</table>"

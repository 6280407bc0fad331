"""Probabilities as text and as notebook HTML."""

from collections.abc import Iterable, Mapping
from html import escape

from penchant.models import Effect, TradeOff
from penchant.tools import Value

MAX_SHOWN = 8  # Values per belief in a table or a plot.


def chances(probabilities: Mapping[Value, float], limit: int = 4) -> str:
    return ", ".join(f"{value} {probabilities[value]:.0%}" for value in likeliest(probabilities, limit))


def likeliest(probabilities: Mapping[Value, float], limit: int = MAX_SHOWN) -> list[Value]:
    return sorted(probabilities, key=lambda value: -probabilities[value])[:limit]


def effect_text(effect: Effect) -> str:
    level = f"about {effect.level:g}" if isinstance(effect.level, float) else effect.level
    return (
        f"When {effect.feature} is {level}, {effect.value} has {effect.probability:.0%} "
        f"({effect.low:.0%} to {effect.high:.0%}), against {effect.otherwise:.0%} when that is unknown."
    )


def trade_off_text(trade_off: TradeOff) -> str:
    """A taste in the attributes' own units."""
    name, unit, *worths = trade_off
    more = name if "=" in name else f"Each 1 more of {name}"
    if unit is None:
        return "{} adds {:.3g} to the log-odds ({:.3g} to {:.3g}).".format(more, *worths)
    if worths[0] >= 0:
        return "{} is worth {:.3g} of {} ({:.3g} to {:.3g}).".format(more, worths[0], unit, *worths[1:])
    middle, high, low = (-worth for worth in worths)
    return f"{more} is worth {middle:.3g} of {unit} to avoid ({low:.3g} to {high:.3g})."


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

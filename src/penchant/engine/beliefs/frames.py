"""Beliefs, effects and trade-offs as data frames."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from penchant.errors import optional
from penchant.models import Effect, TradeOff
from penchant.tools import Slot

Row = Mapping[str, Any]

EFFECT_COLUMNS = (
    *("tool", "argument", "kind", "origin", "feature", "level", "value", "unit"),
    *("estimate", "low", "high", "otherwise"),
)


def frame(rows: Iterable[Row], columns: Sequence[str] | None = None) -> Any:
    return optional("pandas", "analysis").DataFrame(list(rows), columns=columns)


def effect_rows(slot: Slot, effects: Iterable[Effect]) -> Iterator[Row]:
    for effect in effects:
        yield slot._asdict() | effect._asdict() | {"kind": "effect", "estimate": effect.probability}


def trade_off_rows(slot: Slot, trade_offs: Iterable[TradeOff]) -> Iterator[Row]:
    for trade_off in trade_offs:
        about = {"kind": "trade_off", "origin": "option", "feature": trade_off.attribute}
        yield slot._asdict() | trade_off._asdict() | about | {"estimate": trade_off.worth}

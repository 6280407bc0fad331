"""A user's latest choices in one slot, and how alike each one's circumstances are to the present ones.

The choices are kept as a table with one column for each *view* of a feature. The slots of a tool mostly have
the same columns, so those are immutable bytes, and each is compared and extended once for the whole call.

Shapes: N past choices, F columns, H hypotheses, M manners and K values.
"""

import math
import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from penchant.erasable import erasable_cache
from penchant.models.circumstances import Feature, Features, Scale
from penchant.models.filter import Array

MAX_CHOICES = 256
MAX_COLUMNS = 64
UNKNOWN = 0.1  # The similarity of a past choice that lacks the feature.
# For a number, in standard deviations of the user's own values; for an hour, in hours. A label is alike or
# not.
WIDTHS = {Scale.NUMBER: (0.5, 0.1), Scale.HOUR: (1.5,)}
NEIGHBOURS = 3  # Where few past numbers are near, the kernel widens up to threefold to reach this many.
LACKING = math.inf  # The place of a choice that does not have a feature.
_EXACT = 1e-3


class Column(NamedTuple):
    feature: Feature
    width: float
    places: bytes  # [N] floats
    novelty: bytes  # [N] floats: 1 for the first choice in its circumstances, then 1/2, 1/3 ...


class Comparison(NamedTuple):
    """The present circumstances against one column."""

    similar: Array  # [N]
    varies: bool  # Has the feature had more than one value, counting the present one?
    is_lacking: bool


class Recollection(NamedTuple):
    """The choices, and how well each hypothesis has predicted them."""

    columns: tuple[Column, ...] = ()
    chosen: Array = np.empty((0, 1))  # [N, elements]  the ``code`` of each value, or 0
    worth: Array = np.empty(0)  # [N]
    tilts: Array = None  # [N, K]  what the circumstances did to the base; None while they did nothing
    pairs: tuple[tuple[int, int], ...] = ()
    ratios: Array = None  # [H, M]  posterior over prior: each column, then each pair
    independent: float = 1.0  # The same for the hypothesis that no feature matters.
    merits: Array = None  # [F, M]  each column's log Bayes factor against that one, slowly faded

    def novelty(self) -> Array:
        """[F, N]"""
        return np.frombuffer(b"".join([c.novelty for c in self.columns])).reshape(len(self.columns), -1)


@erasable_cache(4096)
def code(text: str) -> float:
    """A label as a number that no other label is likely to have."""
    return 1.0 + zlib.crc32(text.encode(errors="surrogatepass"))


def compare(past: Recollection, features: Features) -> list[Comparison]:
    return [_compared(column, features.get(column.feature, LACKING)) for column in past.columns]


def remember(
    past: Recollection, manners: int, features: Features, codes: Sequence[float], worth: float, tilt: Array
) -> Recollection:
    """Add a choice, and columns for each feature that is new."""
    past = _with_columns(past, manners, features)
    width = max(past.chosen.shape[1], len(codes))
    chosen = np.zeros((len(past.worth) + 1, width))
    chosen[:-1, : past.chosen.shape[1]], chosen[-1, : len(codes)] = past.chosen, codes
    tilts = past.tilts
    if tilt is not None or tilts is not None:
        tilts = np.ones((len(past.worth), len(tilt))) if tilts is None else tilts
        tilts = np.vstack([tilts, np.ones(tilts.shape[1]) if tilt is None else tilt])[-MAX_CHOICES:]
    return past._replace(
        columns=tuple([_extended(column, features.get(column.feature, LACKING)) for column in past.columns]),
        chosen=chosen[-MAX_CHOICES:],
        worth=np.concatenate([past.worth[1 - MAX_CHOICES :], [worth]]),
        tilts=tilts,
    )


def disowned(past: Recollection, value: float) -> Recollection:
    """The past choices of a value no longer speak for it."""
    return past._replace(chosen=np.where(past.chosen == value, 0.0, past.chosen))


@erasable_cache(256)
def _compared(column: Column, value: str | float) -> Comparison:
    """Compare by a Gaussian kernel. If the present choice lacks the feature, every past one is alike."""
    places, here = np.frombuffer(column.places), _place(value)
    if here == LACKING:
        varies = column.places != column.places[:8] * len(places)  # A place takes 8 bytes.
        return Comparison(np.ones(len(places)), varies, True)
    had, distance, width = places != LACKING, np.abs(places - here), column.width
    if column.feature.scale is Scale.HOUR:
        distance = np.minimum(distance, np.abs(24 - distance))
    elif column.feature.scale is Scale.NUMBER:
        width *= np.concatenate([places[had], [here]]).std() + 1e-12
        nearest = np.sort(distance[had])[:NEIGHBOURS].max(initial=0.0)
        width = min(max(width, nearest), 3 * width)
    kernel = np.exp(-0.5 * np.minimum(distance / width, 10) ** 2)
    return Comparison(np.where(had, kernel, UNKNOWN), bool(distance.any()), False)


@erasable_cache(256)
def _extended(column: Column, value: str | float) -> Column:
    place, novelty = np.float64(_place(value)), 1 / (1 + _compared(column, value).similar.sum())
    start = -8 * (MAX_CHOICES - 1)
    return Column(
        column.feature,
        column.width,
        column.places[start:] + place.tobytes(),
        column.novelty[start:] + novelty.tobytes(),
    )


def _with_columns(past: Recollection, manners: int, features: Features) -> Recollection:
    """Add columns for new features. Their hypotheses start level with that of no dependence."""
    count, seen = len(past.columns), {column.feature for column in past.columns}
    if seen.issuperset(features) or count == MAX_COLUMNS:
        return past
    size = len(past.worth)
    nowhere, all_alike = np.full(size, LACKING).tobytes(), (1 / np.arange(1, size + 1)).tobytes()
    views = ((f, width) for f in features if f not in seen for width in WIDTHS.get(f.scale, (_EXACT,)))
    new = [Column(*view, nowhere, all_alike) for view in views][: MAX_COLUMNS - count]
    ratios, merits = (np.empty((0, manners)) if x is None else x for x in (past.ratios, past.merits))
    return past._replace(
        columns=(*past.columns, *new),
        merits=np.vstack([merits, np.zeros((len(new), manners))]),
        ratios=np.vstack([ratios[:count], np.full((len(new), manners), past.independent), ratios[count:]]),
    )


def _place(value: str | float) -> float:
    return code(value) if isinstance(value, str) else value + 0.0  # Never -0.0, whose bytes differ.

"""Finding candidate links in a panel by cheap tests. The fit then weighs each one, and may cut it."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import combinations, count

import numpy as np
from scipy.stats import chi2

from penchant.models.bases import AGREEMENT, Bases
from penchant.models.filter import Array
from penchant.models.fitting.panel import Column
from penchant.tools import Slot, fold
from penchant.vocabulary import Link, Origin, Trait

MIN_OVERLAP = 20  # Users who must have used both sides before the data may add or cut a link.
FALSE_ALARMS = 0.01  # The chance of any false candidate in one round of tests.
MAX_SEARCHED = 80  # Pairs are sought among this many of the most used slots.
MAX_NEW_TRAITS = 4
KEEP_Z = 2  # The z-score of agreement that keeps a known link to a common value.
JOIN_Z, JOIN_WEIGHT = 5, 0.6  # What a slot needs for a new link to one.

Scores = Mapping[int, Array]  # A few numbers for each user.


def scale_links(columns: Mapping[Slot, Column], known: Mapping[Slot, Link], free: list[Slot]) -> list[Link]:
    """Links from ``free`` slots to known scales, and to new ones where two slots vary together."""
    links = {slot: link for slot, link in known.items() if link.trait.kind == "scale" and slot in columns}
    free = sorted(free, key=lambda slot: -len(columns[slot].sequences))[:MAX_SEARCHED]
    shares = {slot: dict(zip(columns[slot].sequences, columns[slot].shares, strict=True)) for slot in free}
    pairs = {(a, b): _association(shares[a], shares[b]) for a, b in combinations(free, 2)}
    names = _new_names("latent", known)
    for _ in range(MAX_NEW_TRAITS + 1):
        levels = _trait_levels(columns, links)
        for slot in (slot for slot in free if slot not in links):
            tests = [(*_association(shares[slot], scores)[:2], trait) for trait, scores in levels.items()]
            log_p, direction, trait = min(tests, key=lambda test: test[0], default=(0.0, None, None))
            if trait is not None and log_p < math.log(FALSE_ALARMS / len(free) / len(levels)):
                links[slot] = _link(slot, trait, columns[slot], direction)
        left = [pair for pair in pairs if links.keys().isdisjoint(pair)]
        pair = min(left, key=lambda pair: pairs[pair][0], default=None)
        if pair is None or pairs[pair][0] > math.log(FALSE_ALARMS / len(pairs)):
            break
        trait = Trait(next(names), "scale")
        links |= {
            slot: _link(slot, trait, columns[slot], way)
            for slot, way in zip(pair, pairs[pair][1:], strict=True)
        }
    return [link for slot, link in links.items() if slot not in known]


def _trait_levels(columns: Mapping[Slot, Column], links: Mapping[Slot, Link]) -> dict[Trait, Scores]:
    """A rough level on each scale for each user: the sum of their centred scores in its slots."""
    levels: dict[Trait, dict[int, Array]] = {}
    for slot, link in links.items():
        column, level = columns[slot], levels.setdefault(link.trait, {})
        scores = column.shares @ np.array([link.weight * link.scores.get(v, 0.0) for v in column.values])  # type: ignore[arg-type]
        for user, score in zip(column.sequences, scores - scores.mean(), strict=True):
            level[user] = level.get(user, 0.0) + np.array([score])
    return dict(levels)


def _association(left: Scores, right: Scores) -> tuple[float, Array, Array]:
    """The log p-value of Pillai's test, and each side's covariance with the leading canonical variate."""
    users = sorted(left.keys() & right.keys())
    if len(users) < MIN_OVERLAP:
        return 0.0, None, None
    tables = [
        table - table.mean(0) for table in (np.array([side[u] for u in users]) for side in (left, right))
    ]
    bases = [u[:, s > 1e-6] for u, s, _ in (np.linalg.svd(table, full_matrices=False) for table in tables)]
    if not all(basis.size for basis in bases):
        return 0.0, None, None
    _, correlations, ways = np.linalg.svd(bases[0].T @ bases[1])
    statistic, freedom = len(users) * (correlations**2).sum(), bases[0].shape[1] * bases[1].shape[1]
    variate = tables[1][:, 0] if tables[1].shape[1] == 1 else bases[1] @ ways[0]
    log_p = max(float(chi2.logsf(statistic, freedom)), -statistic / 2)  # The tail itself underflows.
    return log_p, variate @ tables[0], variate @ tables[1]


def _link(slot: Slot, trait: Trait, column: Column, covariance: Array) -> Link:
    slopes = covariance / np.sqrt(column.population)
    scores = {
        v: float(s / np.abs(slopes).max())
        for v, s in zip(column.values, slopes, strict=True)
        if v is not None
    }
    return Link(slot, trait, 0.3, Origin.LEARNED, scores)


def value_links(columns: Mapping[Slot, Column], known: Mapping[Slot, Link], free: list[Slot]) -> list[Link]:
    """Known links to common values, reweighed or cut, and new ones between slots whose values agree."""
    groups: dict[Trait, list[Link]] = {}
    for slot, link in known.items():
        if link.trait.kind == "value" and slot in columns and not columns[slot].domain.many:
            groups.setdefault(link.trait, []).append(link)
    favourites = {
        link.slot: _favourites(columns[link.slot], link) for group in groups.values() for link in group
    }
    learned = []
    for group in groups.values():
        for link in (link for link in group if link.origin is not Origin.DECLARED):
            others = [favourites[other.slot] for other in group if other is not link]
            if found := _agreement(favourites[link.slot], others):
                weight, z = found
                learned.append(replace(link, weight=weight if z > KEEP_Z else 0.0, origin=Origin.LEARNED))
    names = _new_names("shared", known)
    free = sorted(free, key=lambda slot: -len(columns[slot].sequences))[:MAX_SEARCHED]
    # Flags share their two values by accident, so they are left to the search for scales.
    favourites |= {
        slot: _favourites(columns[slot], None) for slot in free if columns[slot].domain.type != "boolean"
    }
    for slot in (slot for slot in free if slot in favourites):
        tests = [
            (_agreement(favourites[slot], [favourites[o.slot] for o in g]), trait)
            for trait, g in groups.items()
        ]
        (weight, z), trait = max(
            ((t, trait) for t, trait in tests if t), key=lambda x: x[0][1], default=((0, 0), None)
        )
        if trait is None or z < JOIN_Z or weight < JOIN_WEIGHT:
            trait = Trait(next(names), "value")
        groups.setdefault(trait, []).append(Link(slot, trait, weight, Origin.LEARNED))
    for group in (group for group in groups.values() if len(group) > 1):
        weights = [link.weight for link in group[1:]]
        new = [link if n else replace(link, weight=max(weights)) for n, link in enumerate(group)]
        learned += [link for link in new if link.slot not in known]
    return learned


def _favourites(column: Column, link: Link | None) -> dict[int, str]:
    """The common value that each user's most frequent choice stands for."""
    bases = Bases(column.domain, None, link)
    tops = {
        user: Counter(seen.value for seen in own).most_common(1)[0][0]
        for user, own in column.sequences.items()
    }
    return {user: fold(bases.meaning(top)) for user, top in tops.items() if link is None or bases.shares(top)}


def _agreement(own: Mapping[int, str], others: list[dict[int, str]]) -> tuple[float, float] | None:
    """A link's weight from how much more often than by chance favourites agree, and that excess's z-score."""
    elsewhere = {user: meaning for other in others for user, meaning in other.items() if user in own}
    if len(elsewhere) < MIN_OVERLAP:
        return None
    here, there = Counter(own[user] for user in elsewhere), Counter(elsewhere.values())
    chance = sum(n * there[meaning] for meaning, n in here.items()) / len(elsewhere) ** 2
    if not 0 < chance < 1:
        return None
    excess = sum(own[user] == meaning for user, meaning in elsewhere.items()) / len(elsewhere) - chance
    # The root, because two links lie between two slots.
    weight = min(math.sqrt(max(excess, 0) / (1 - chance)) / AGREEMENT, 1.0)
    return weight, excess / math.sqrt(chance * (1 - chance) / len(elsewhere))


def _new_names(stem: str, known: Mapping[Slot, Link]) -> Iterator[str]:
    taken = {link.trait.name for link in known.values()}
    return (name for n in count(1) if (name := f"{stem}_{n}") not in taken)

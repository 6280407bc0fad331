"""The fit's second stage: each slot's effects and tastes, given what the habit predicted of each choice."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import block_diag

from penchant.models import choice, tastes
from penchant.models.choice import Response
from penchant.models.circumstances import FeatureSource, Scale
from penchant.models.effects import MAX_LISTED, Basis, Effects, Term, expanded
from penchant.models.filter import Array
from penchant.models.fitting import logit, terms
from penchant.models.fitting.occasions import Occasion
from penchant.models.fitting.panel import MIN_USERS
from penchant.models.samples import Samples, Variable, drawn, labels
from penchant.models.tastes import TastePrior
from penchant.tools import Slot

MAX_OFFERS = 4000  # Choices among options with attributes, each of which is simulated many times.
MAX_OPTIONS = 16  # Of a longer list, the chosen option and a random sample of the others are fitted on.
TYPICAL_SCALE = {1: 0.4, 2: 0.1}  # Of a feature's weights, and of an interaction's.
_NEVER = -30.0


class Table(NamedTuple):
    """Choices as [N, K], or for the attributes [N, K, D]."""

    chosen: Array
    chances: Array
    usual: Array
    attributes: Array


class Fitted(NamedTuple):
    """Either of the first two is ``None`` if there is no sign of it."""

    effects: Effects | None = None
    tastes: TastePrior | None = None
    draws: Samples = Samples()


def fit(
    response: Response,
    values: Sequence[Any],
    rows: Sequence[Occasion],
    steps: int,
    seed: int,
    shape: tuple[int, int],
) -> Fitted:
    """``values`` are those that the prior may name, and ``shape`` is the numbers of chains and draws."""
    slot = rows[0].seen.slot
    rng, names = np.random.default_rng(seed), _attribute_names(rows)
    by_option = bool(names) and not response.domain.is_closed
    if names and response.domain.is_closed and len(values) <= MAX_LISTED:
        names = (*names, *(f"{tastes.BRAND}{value}" for value in values))[: tastes.MAX_ATTRIBUTES]
    if names:
        rows = [row for row in rows if row.seen.offer or not by_option][:MAX_OFFERS]
    table = _stacked([_line(response, None if by_option else values, names, row, rng) for row in rows])
    described = [row._replace(features=expanded(row.features, row.seen.offer)) for row in rows]
    selected = [] if by_option else terms.select(described, table.chosen, table.chances)
    if not (selected or names):
        return Fitted()
    variances = table.attributes.var(1)
    scale = np.sqrt(variances.sum(0) / np.maximum((variances > 0).sum(0), 1)) + 1e-100
    data = _data(rows, table._replace(attributes=table.attributes / scale), selected, rng)
    found, draws, losses = logit.estimate(data._replace(free=np.float32(not by_option)), steps, seed, shape)
    effects, prior = None, None
    samples = Samples(sample_stats={f"{slot}:loss": Variable(("response_step",), losses)})
    if names:
        root = found.taste_root / scale[:, None]
        prior = TastePrior(names, (found.taste_mean / scale).tolist(), (root @ root.T).tolist())
        samples |= _taste_draws(slot, draws, names, scale)
    if not by_option:
        effects = _effects(found, values, [term for term, _ in selected], data)
        samples |= _effect_draws(slot, draws, effects, data)
    return Fitted(effects, prior, samples)


def _attribute_names(rows: Sequence[Occasion]) -> tuple[str, ...]:
    """The attributes that have varied in the offers to enough users, the commonest first."""
    shown = {(row.user, name) for row in rows if row.seen.offer for name in tastes.varying(row.seen.offer)}
    counts = Counter(name for _, name in sorted(shown))
    return tuple(name for name, users in counts.most_common(tastes.MAX_ATTRIBUTES) if users >= MIN_USERS)


def _line(
    response: Response,
    values: Sequence[Any] | None,
    names: tuple[str, ...],
    row: Occasion,
    rng: np.random.Generator,
) -> Table:
    """One choice, over the named ``values``, or else over its options."""
    domain, offer = response.domain, row.seen.offer
    listed, base = choice.population_base(response, row.habit, offer, {})
    attributes = np.zeros((len(listed), len(names)))
    if offer is not None:
        is_option = base.codes[:, None] == choice.codes(domain, [value for value, _ in offer])
        attributes = is_option @ tastes.attributes(names, tastes.branded(offer))
    chosen = base.codes == choice.codes(domain, [row.seen.value])
    chosen[0] |= not chosen.any()
    allowed = np.ones(len(listed), bool)
    if row.seen.allowed is not None and domain.is_closed:
        allowed = chosen | np.isin(base.codes, choice.codes(domain, row.seen.allowed))
    if values is None:
        columns = np.eye(len(listed))[np.argsort(rng.random(len(listed)) - chosen)[:MAX_OPTIONS]]
    else:
        columns = choice.codes(domain, values)[:, None] == base.codes
        columns[0] |= ~columns.any(0)  # The user's own values are among the unlisted.
    chances, usual = (columns @ (table[0] * allowed) for table in (base.chances, base.usual))
    return Table(columns @ chosen.astype(float), chances / chances.sum(), usual, columns @ attributes)


def _stacked(lines: Sequence[Table]) -> Table:
    width = max(len(line.chosen) for line in lines)
    return Table(*(np.array([_padded(x, width) for x in field]) for field in zip(*lines, strict=True)))


def _data(
    rows: Sequence[Occasion], table: Table, selected: Sequence[tuple[Term, Array]], rng: np.random.Generator
) -> logit.Data:
    """The padded data of the logit model.

    A belief is often read before the call's other arguments are known. So if a term needs any, each choice
    appears twice at half weight, and each argument is hidden in one of the two, at random.
    """
    users = np.unique([row.user for row in rows], return_inverse=True)[1]
    arguments = [
        {b.feature.key for b in term.bases if b.feature.origin is FeatureSource.ARGUMENT}
        for term, _ in selected
    ]
    copies = 2 if any(arguments) else 1
    coins = {key: rng.random(len(rows)) < 0.5 for key in sorted(set[str]().union(*arguments))}
    designs: list[Array] = [np.zeros((copies * len(rows), 1))]
    present: list[Array] = [np.zeros(copies * len(rows))]
    for (_, design), keys in zip(selected, arguments, strict=True):
        shown = np.ones(copies * len(rows), bool)
        for key in keys:
            shown &= np.concatenate([coins[key], ~coins[key]])
        designs.append(np.tile(design, (copies, 1)) * shown[:, None])
        present.append(designs[-1].any(1) * bool(keys))
    usual = np.maximum(np.log(table.usual + 1e-300), _NEVER)
    habit = np.log((table.chances + 1e-300) / (table.usual + 1e-300))
    repeated = (
        np.concatenate([x] * copies) for x in (table.chosen / copies, usual, habit, table.attributes, users)
    )
    chosen, usual, habit, attributes, users = repeated
    widths = [design.shape[1] for design in designs]
    size = _rounded_up(len(chosen), 1024)
    width, count = _rounded_up(sum(widths), 32), _rounded_up(len(widths), 8)
    smoothing = block_diag(np.zeros((1, 1)), *(terms.smoothing(term) for term, _ in selected))
    return logit.Data(
        _padded(chosen, size),
        _padded(usual, size),
        _padded(habit, size),
        _padded(np.hstack(designs), size, width),
        _padded(np.array(present).T, size, count),
        _padded(attributes, size),
        _padded(users, size),
        _padded(np.repeat(range(len(widths)), widths), width),
        _padded(smoothing, width, width),
        _padded(np.array([0.0, *(TYPICAL_SCALE[len(term.bases)] for term, _ in selected)]), count),
        1.0,
    )


def _effects(
    found: logit.Coefficients, values: Sequence[Any], selected: Sequence[Term], data: logit.Data
) -> Effects:
    fitted = (
        term._replace(
            weights=found.weights[data.term == t].round(4).tolist(),
            power=float(found.powers[t] * data.present[:, t].any()),
        )
        for t, term in enumerate(selected, 1)
    )
    return Effects(tuple(values), found.intercept.tolist(), float(found.power), tuple(fitted))


def _taste_draws(slot: Slot, draws: logit.Coefficients, names: Sequence[str], scale: Array) -> Samples:
    """The mean and the standard deviation of users' tastes, in log-odds per unit of each attribute."""
    dim, spread = f"{slot}:attribute", np.linalg.norm(draws.taste_root, axis=-1)
    posterior = {
        f"{slot}:taste_mean": drawn(draws.taste_mean / scale, dim),
        f"{slot}:taste_spread": drawn(spread / scale, dim),
    }
    return Samples(posterior, {dim: names})


def _effect_draws(slot: Slot, draws: logit.Coefficients, effects: Effects, data: logit.Data) -> Samples:
    """λ, and the log-odds that each value has of its own and at each level of each term."""
    value, level = f"{slot}:value", f"{slot}:level"
    posterior = {
        f"{slot}:power": drawn(draws.power),
        f"{slot}:intercept": drawn(draws.intercept, value),
    }
    coords = {value: labels(effects.values)}
    if effects.terms:
        posterior[f"{slot}:effect"] = drawn(draws.weights[:, :, data.term > 0], level, value)
        cells = (cell for term in effects.terms for cell in product(*map(_level_names, term.bases)))
        coords[level] = [" & ".join(cell) for cell in cells]
    return Samples(posterior, coords)


def _level_names(basis: Basis) -> list[str]:
    """Such as ``context.trip=work`` for a label, and ``time.hour~8`` for a knot of a spline."""
    name, scale = f"{basis.feature.origin}.{basis.feature}", basis.feature.scale
    if scale not in (Scale.NUMBER, Scale.HOUR):
        return [f"{name}={label}" for label in basis.levels]
    return [f"{name}~{math.sinh(knot) if scale is Scale.NUMBER else knot:g}" for knot in basis.levels]


def _rounded_up(size: int, least: int) -> int:
    return max(least, 1 << (size - 1).bit_length())


def _padded(array: Array, *sizes: int) -> Array:
    """With zeros, so that its first axes have these sizes."""
    wanted = (*sizes, *array.shape[len(sizes) :])
    return np.pad(array, [(0, want - have) for want, have in zip(wanted, array.shape, strict=True)])

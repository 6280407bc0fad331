"""The filter over whole populations, in JAX.

With static traits, slots are independent given a user's style and trait levels. So each user's
sequence in each slot is filtered alone, for every style and level, and

    p(user's log) = Σ_style p(style) Π_trait Σ_level p(level) Π_slot p(sequence | style, level).

Sequences are laid end to end in lanes of one length, and users are dealt into batches of one shape,
so that a single compiled function serves a log of any size.

Shapes: B batches, L lanes, T steps, J slots, V listed values, K columns of the urn, S styles, Z levels.
"""

from collections.abc import Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.nn import logsumexp

from penchant.models import filter
from penchant.models.bases import NOVELTY, leaning, neighbours, tilted
from penchant.models.filter import Array
from penchant.models.fitting.panel import Column
from penchant.models.observations import Observation
from penchant.models.user import memory_of

BATCH = 3072  # Observations.
MAX_COLUMNS = 12  # A user's further values in one slot take over the columns of earlier ones.


class Batch(NamedTuple):
    """Steps are [L, T]. Each also names its sequence, and the sequences' fields are [Q]."""

    value: Array
    column: Array
    evicts: Array  # Does the value take over another's column?
    days: Array
    first: Array
    sequence: Array  # -1 for padding.
    slot: Array  # [Q]
    user: Array  # [Q]  numbered within the batch
    users: Array  # [U]  each one's number in the panel, or -1 for padding


class Layout(NamedTuple):
    """What is fixed about the slots."""

    rare: Array  # [J, V]  NOVELTY for "any other value", and 1 elsewhere
    neighbours: Array  # [J, K, K]
    ordered: Array  # [J]
    trait: Array  # [J]  0 for none


class Parameters(NamedTuple):
    population: Array  # [J, V]
    loadings: Array  # [J, V]
    leanings: Array  # [J, S, V]
    concentration: Array  # [J]
    share: Array  # [S], as are the next five
    variety: Array
    hazard: Array
    hazard_per_day: Array
    pull: Array
    lapse: Array
    memory: Array


def layout(columns: Sequence[Column], traits: Sequence[int]) -> Layout:
    width = max(2, *(min(len(c.values), MAX_COLUMNS) if c.domain.values else MAX_COLUMNS for c in columns))
    rare = np.ones((len(columns), max(len(column.values) for column in columns)))
    familiar = np.tile(np.eye(width), (len(columns), 1, 1))
    for j, column in enumerate(columns):
        rare[j, 0] = 1.0 if column.domain.values else NOVELTY
        for k in range(size := len(column.values) if _direct(column) else 0):
            familiar[j, k, :size] = neighbours(column.domain, column.values, k)
    return Layout(rare, familiar, np.array([column.domain.ordered for column in columns]), np.array(traits))


def pack(columns: Sequence[Column], size: int = BATCH) -> Batch:
    """Every sequence, in batches: each field gains a first axis B. A user stays within one batch."""
    by_user: dict[int, list[tuple[int, Array]]] = {}
    for j, column in enumerate(columns):
        for user, sequence in column.sequences.items():
            by_user.setdefault(user, []).append((j, _steps(column, sequence)))
    loads = {user: sum(len(steps) for _, steps in own) for user, own in by_user.items()}
    groups: list[list[int]] = [[] for _ in range(min(-(-sum(loads.values()) // size), len(loads)))]
    filled = np.zeros(len(groups))
    for user in sorted(loads, key=lambda user: -loads[user]):
        groups[emptiest := int(filled.argmin())].append(user)
        filled[emptiest] += loads[user]
    length = max(len(steps) for own in by_user.values() for _, steps in own)
    batches = [
        _batch([(user, *entry) for user in group for entry in by_user[user]], length) for group in groups
    ]
    shapes = [np.max([field.shape for field in fields], axis=0) for fields in zip(*batches, strict=True)]
    return Batch(*map(np.stack, zip(*(_padded(batch, Batch(*shapes)) for batch in batches), strict=True)))


def _direct(column: Column) -> bool:
    """Does each value have a column of its own?"""
    return column.domain.values is not None and len(column.values) <= MAX_COLUMNS


def _steps(column: Column, sequence: list[Observation]) -> Array:
    """[n, 5]: the first five fields of a batch."""
    rows, day, direct = [], None, _direct(column)
    places: dict[str, int] = {}  # The most recently used last.
    for seen in sequence:
        place = value = column.index(seen.value)
        evicts = False
        if not direct:
            key = column.domain.key(seen.value)
            evicts = key not in places and len(places) == MAX_COLUMNS
            place = places[key] = places.pop(next(iter(places)) if evicts else key, len(places))
        rows.append((value, place, evicts, 0 if day is None else seen.day - day, day is None))
        day = seen.day
    return np.array(rows, np.int32)


def _batch(sequences: list[tuple[int, int, Array]], length: int) -> Batch:
    lanes: list[Array] = []
    used: list[int] = []
    for q, (_, _, steps) in sorted(enumerate(sequences), key=lambda entry: -len(entry[1][2])):
        lane = next((n for n, taken in enumerate(used) if taken + len(steps) <= length), len(lanes))
        if lane == len(lanes):
            lanes.append(np.tile(np.array([0, 0, 0, 0, 1, -1], np.int32), (length, 1)))
            used.append(0)
        lanes[lane][used[lane] : used[lane] + len(steps)] = np.column_stack([steps, np.full(len(steps), q)])
        used[lane] += len(steps)
    users, local = np.unique([user for user, _, _ in sequences], return_inverse=True)
    slots = np.array([j for _, j, _ in sequences])
    return Batch._make([*np.stack(lanes).transpose(2, 0, 1), slots, local, users])


def _padded(batch: Batch, shapes: Batch) -> Batch:
    fillers = Batch(0, 0, 0, 0, 1, -1, 0, 0, -1)
    return Batch(
        *(
            np.pad(
                field,
                [(0, want - have) for want, have in zip(shape, field.shape, strict=True)],
                constant_values=filler,
            )
            for field, shape, filler in zip(batch, shapes, fillers, strict=True)
        )
    )


def sequence_log_likelihood(parameters: Parameters, slots: Layout, batch: Batch) -> Array:
    """log p(sequence | style, level), as [Q, S, Z]. Z is 1 if no slot is linked."""
    p, width = parameters, slots.neighbours.shape[-1]
    bases = tilted(p.population, p.loadings, jnp) if slots.trait.any() else p.population[:, None]
    bases = leaning(bases, p.leanings[:, :, None], jnp) * slots.rare[:, None, None]  # [J, S, Z, V]
    start = jax.tree.map(jnp.asarray, filter.init(len(p.share), bases.shape[2], width))
    j = batch.slot[batch.sequence]
    days = batch.days[..., None]
    urns = filter.Urn(
        bases.transpose(0, 3, 1, 2)[j, batch.value][..., None],  # Only the chosen value's base matters.
        p.concentration[j][..., None] * p.variety,
        jnp.where(batch.first[..., None], 0, filter.hazard(p.hazard, p.hazard_per_day, days, jnp))[..., None],
        p.pull * jnp.exp(-p.hazard_per_day * days),
        memory_of(p.memory, jnp.asarray(slots.ordered)[j]),
        jnp.broadcast_to(p.lapse, (*j.shape, len(p.lapse))),
    )
    chosen = jax.nn.one_hot(batch.column, width)
    familiar, kept = jnp.asarray(slots.neighbours)[j, batch.column], 1 - batch.evicts[..., None] * chosen

    def step(
        state: filter.State, now: tuple[Array, filter.Urn, Array, Array, Array]
    ) -> tuple[filter.State, Array]:
        first, urn, chosen, familiar, kept = now
        state = jax.tree.map(lambda fresh, old: jnp.where(first, fresh, old), start, state)
        state = filter.State(state.weights, *(counts * kept for counts in state[1:]))
        state, evidence = filter.update(state, urn, filter.Draw(chosen, None, chosen, familiar), jnp)
        return state, jnp.log(evidence)

    steps = jax.vmap(lambda lane: jax.lax.scan(step, start, lane)[1])(
        (batch.first, urns, chosen, familiar, kept)
    )
    return jax.ops.segment_sum(steps.reshape(-1, *steps.shape[2:]), batch.sequence.ravel(), len(batch.slot))


def by_trait(sequences: Array, slots: Layout, batch: Batch) -> Array:
    """log p(a user's sequences on one trait | style, level), as [U, traits, S, Z]."""
    empty = jnp.zeros((len(batch.users), int(slots.trait.max()) + 1, *sequences.shape[1:]))
    return empty.at[batch.user, jnp.asarray(slots.trait)[batch.slot]].add(sequences)


def over_levels(log_likelihood: Array) -> Array:
    """Sum out a last axis of levels, which are equally likely."""
    return logsumexp(log_likelihood, -1) - jnp.log(log_likelihood.shape[-1])


def log_likelihood(parameters: Parameters, slots: Layout, batch: Batch) -> Array:
    """log p(log) of each user in a batch, as [U]; 0 for padding."""
    traits = by_trait(sequence_log_likelihood(parameters, slots, batch), slots, batch)
    return logsumexp(over_levels(traits).sum(1) + jnp.log(parameters.share), -1)


def link_gains(parameters: Parameters, slots: Layout, batch: Batch) -> Array:
    """[J]: the log-likelihood lost if a slot kept its loadings but had a trait all to itself."""
    own = sequence_log_likelihood(parameters, slots, batch)
    traits = by_trait(own, slots, batch)
    together = (over_levels(traits).sum(1) + jnp.log(parameters.share))[batch.user]
    shared = traits[batch.user, jnp.asarray(slots.trait)[batch.slot]]
    apart = together - over_levels(shared) + over_levels(shared - own) + over_levels(own)
    return jax.ops.segment_sum(logsumexp(together, -1) - logsumexp(apart, -1), batch.slot, len(slots.trait))

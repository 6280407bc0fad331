"""From users' histories to a prior: count, search for links, fit, cut the links that do not pay, fit on."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import jax
import numpy as np

from penchant.errors import InvalidInput
from penchant.models.filter import Array
from penchant.models.fitting import discovery, inference, population
from penchant.models.fitting.hierarchy import Expectations
from penchant.models.fitting.inference import Latents, Progress
from penchant.models.fitting.panel import MIN_USERS, Column, choices
from penchant.models.fitting.population import Batch, Layout, Parameters
from penchant.models.graph import PreferenceGraph
from penchant.models.links import Link, Origin
from penchant.models.observations import Observation
from penchant.models.prior import Prior, SlotPrior, Style
from penchant.models.roles import Role, role_of, undecided
from penchant.tools import Slot

MAX_SEQUENCE = 200  # Only a user's latest choices in a slot are fitted on, which bounds a batch.
LOADING_SCALE = 0.4
FIRST_PART = 0.7  # Of SVI's steps, before links are cut.


def learn(
    graph: PreferenceGraph,
    histories: Iterable[Sequence[Observation]],
    *,
    method: str,
    steps: int,
    transfer: bool,
    seed: int,
    progress: Progress,
) -> Prior:
    columns, counted = _columns(graph, histories)
    single = {slot: column for slot, column in columns.items() if not column.domain.many}
    if not single:
        if not counted:
            raise InvalidInput(
                f"Nothing to fit: no preference argument of these tools was chosen by {MIN_USERS} users."
            )
        return Prior(slots=counted, diagnostics={"method": "counts", "converged": True})
    known = {link.slot: link for link in graph.links}
    free = [slot for slot in single if slot not in known] if transfer else []
    common = discovery.value_links(single, known, free)
    free = [slot for slot in free if all(link.slot != slot for link in common)]
    found = {link.slot: link for link in discovery.scale_links(single, known, free)}
    scales = [
        link if (link := (known | found).get(slot)) and link.trait.kind == "scale" else None
        for slot in single
    ]
    with inference.LOCK:
        fitted = _fit(single, scales, method, steps, seed, progress)
    habits = {slot: prior._replace(habitual=columns[slot].habitual()) for slot, prior in fitted.slots.items()}
    return replace(fitted, slots=counted | habits, links=(*common, *fitted.links))


def _columns(
    graph: PreferenceGraph, histories: Iterable[Sequence[Observation]]
) -> tuple[dict[Slot, Column], dict[Slot, SlotPrior]]:
    """The slots that are preferences, and the priors that need no fitting: arrays, and non-habits."""
    sequences: dict[Slot, dict[int, list[Observation]]] = {}
    for user, history in enumerate(histories):
        for slot, made in choices(history).items():
            sequences.setdefault(slot, {})[user] = made[-MAX_SEQUENCE:]
    columns, counted = {}, {}
    for argument in graph.catalogue.arguments():
        slot, tool = argument.slot, graph.catalogue[argument.slot.tool]
        if len(sequences.get(slot, ())) < MIN_USERS:
            continue
        column, by_schema = (
            Column(argument.domain, sequences[slot]),
            role_of(tool, argument) is Role.PREFERENCE,
        )
        if by_schema and column.habitual() is False:
            counted[slot] = SlotPrior({}, habitual=False)
        elif by_schema or (undecided(tool, argument) and column.habitual()):
            columns[slot] = column
            if argument.domain.many:
                counted[slot] = SlotPrior(_named(column, column.population), habitual=column.habitual())
    return columns, counted


def _fit(
    by_slot: Mapping[Slot, Column],
    links: list[Link | None],
    method: str,
    steps: int,
    seed: int,
    progress: Progress,
) -> Prior:
    columns = list(by_slot.values())
    traits = [None, *dict.fromkeys(link.trait for link in links if link)]
    slots, batches = (
        population.layout(columns, [traits.index(k and k.trait) for k in links]),
        population.pack(columns),
    )
    size, share = int((batches.sequence >= 0).sum()), 1.0 if method == "svi" else 0.2
    expected = _expectations(columns, links)
    logits = np.log(_table([column.population for column in columns], 1.0))
    start = inference.centres(expected) | {"population_logit": logits - logits.mean(1, keepdims=True)}

    first = int(FIRST_PART * steps)
    svi = inference.Variational(batches, slots, expected, start, steps, seed)
    svi.run(expected, first, lambda done: progress(share * FIRST_PART * done))
    gains = _gains(inference.parameters_of(svi.median(), expected), slots, batches)
    verdicts = [link and _verdict(link, j, columns, slots, gains[j]) for j, link in enumerate(links)]
    expected = _expectations(
        columns, [None if keep is False else k for k, keep in zip(links, verdicts, strict=True)]
    )
    svi.run(expected, steps - first, lambda done: progress(share * (FIRST_PART + (1 - FIRST_PART) * done)))

    latents, draws, diagnostics = svi.median(), svi.draws(), svi.diagnostics(size)
    if method == "nuts":
        draws, diagnostics = inference.nuts(
            batches,
            slots,
            expected,
            latents,
            steps // 2,
            seed,
            lambda done: progress(share + (1 - share) * done),
        )
        latents = {name: np.median(x, axis=(0, 1)) for name, x in draws.items()}
    best = Parameters(*(np.asarray(x, float) for x in inference.parameters_of(latents, expected)))
    learned = (
        _reweighed(link, column, loadings, keep)
        for link, column, loadings, keep in zip(links, columns, best.loadings, verdicts, strict=True)
        if link is not None and keep is not None and (keep or link.origin is not Origin.LEARNED)
    )
    return Prior(
        tuple(
            Style(*map(float, style))
            for style in zip(*(getattr(best, f) for f in Style._fields), strict=True)
        ),
        float(best.memory),
        slots={
            slot: SlotPrior(_named(column, best.population[j]), float(best.concentration[j]))
            for j, (slot, column) in enumerate(by_slot.items())
        },
        links=tuple(learned),
        diagnostics={**diagnostics, "users": int((batches.users >= 0).sum()), "observations": size},
        draws=_labelled(draws, expected, list(by_slot)),
    )


def _expectations(columns: Sequence[Column], links: Sequence[Link | None]) -> Expectations:
    def loadings(column: Column, link: Link | None) -> list[float]:
        return [
            0.0 if link is None or v is None else link.weight * link.scores.get(v, 0.0) for v in column.values
        ]

    listed = _table([[1.0] * len(column.values) for column in columns])
    named = _table([[value is not None for value in column.values] for column in columns])
    loose = np.array([link is not None and link.origin is not Origin.DECLARED for link in links])
    return Expectations(
        listed, _table(list(map(loadings, columns, links))), LOADING_SCALE * named * loose[:, None]
    )


def _gains(parameters: Parameters, slots: Layout, batches: Batch) -> Array:
    if not slots.trait.any():
        return np.zeros(len(slots.trait))
    return np.asarray(
        jax.lax.map(lambda batch: population.link_gains(parameters, slots, batch), batches).sum(0)
    )


def _verdict(link: Link, j: int, columns: Sequence[Column], slots: Layout, gain: float) -> bool | None:
    """Does sharing its trait repay a link's parameters, by BIC? ``None`` if it is not the data's to say."""
    partners = (columns[k].sequences for k in np.flatnonzero(slots.trait == slots.trait[j]) if k != j)
    overlap = len(columns[j].sequences.keys() & set[int]().union(*partners))
    if link.origin is Origin.DECLARED or overlap < discovery.MIN_OVERLAP:
        return None
    parameters = len(columns[j].values) - 1 if link.origin is Origin.LEARNED else 1
    return bool(gain > parameters / 2 * math.log(overlap))


def _reweighed(link: Link, column: Column, loadings: Array, keep: bool) -> Link:
    if not keep:
        return replace(link, weight=0.0, origin=Origin.LEARNED)
    named = _named(column, loadings)
    middle = (max(named.values()) + min(named.values())) / 2 if column.domain.values else 0.0
    weight = max(abs(loading - middle) for loading in named.values())
    if sum(link.scores.get(value, 0.0) * (loading - middle) for value, loading in named.items()) < 0:
        weight = -weight
    scores = {value: (loading - middle) / weight for value, loading in named.items()}
    return replace(link, weight=weight, origin=Origin.LEARNED, scores=scores)


def _labelled(draws: Latents, expected: Expectations, slots: list[Slot]) -> dict[str, Any]:
    """Draws of the parameters themselves, with the names of their axes."""
    posterior = jax.vmap(jax.vmap(lambda latents: inference.parameters_of(latents, expected)))(dict(draws))
    dims = {name: ["style"] for name in Style._fields}
    dims |= {"concentration": ["slot"], "population": ["slot", "value"], "loadings": ["slot", "value"]}
    arrays = {name: np.asarray(x) for name, x in posterior._asdict().items()}
    return {"posterior": arrays, "dims": dims, "coords": {"slot": list(map(str, slots))}}


def _named(column: Column, row: Array) -> dict[Any, float]:
    return {value: float(x) for value, x in zip(column.values, row, strict=False) if value is not None}


def _table(rows: Sequence[Any], filler: float = 0.0) -> Array:
    width = max(map(len, rows))
    return np.array([[*row, *[filler] * (width - len(row))] for row in rows], float)

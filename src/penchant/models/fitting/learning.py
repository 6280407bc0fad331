"""From users' histories to a prior: count, search for links, fit, cut the links that do not pay, fit on."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import jax
import numpy as np

from penchant.errors import InvalidInput
from penchant.models.bases import tilted
from penchant.models.filter import Array
from penchant.models.fitting import discovery, inference, population, relevance, responses
from penchant.models.fitting.hierarchy import Expectations
from penchant.models.fitting.inference import Latents, Progress
from penchant.models.fitting.occasions import HabitsAlone, Occasion, occasions
from penchant.models.fitting.panel import MIN_USERS, Column, choices
from penchant.models.fitting.population import Batch, Layout, Parameters
from penchant.models.observations import Observation
from penchant.models.prior import Prior, SlotPrior, Style
from penchant.models.samples import Samples, drawn, labels
from penchant.tools import Slot
from penchant.vocabulary import (
    ArgumentRole,
    Link,
    Origin,
    PreferenceGraph,
    build_graph,
    is_role_open,
    role_of,
)

MAX_SEQUENCE = 200  # Only a user's latest choices in a slot are fitted on, which bounds a batch.
LOADING_SCALE = 0.4
LEANING_SCALE = 0.6


def learn(
    graph: PreferenceGraph,
    histories: Sequence[Sequence[Observation]],
    *,
    method: str,
    steps: int,
    transfer: bool,
    seed: int,
    progress: Progress,
) -> Prior:
    """Fit the habits, then the population's response to circumstances, then how users deviate from it."""
    columns, counted = _columns(graph, histories)
    single = {slot: column for slot, column in columns.items() if not column.domain.many}
    prior = Prior(slots=counted, diagnostics={"method": "counts", "converged": True})
    with inference.LOCK:
        if single:
            common, scales = _links(graph, single, transfer)
            prior = _fit(single, scales, method, steps, seed, lambda done: progress(done / 2))
            prior = replace(prior, slots={**counted, **prior.slots}, links=(*common, *prior.links))
        declared = [link for link in graph.links if link.origin is Origin.DECLARED]
        linked = build_graph(graph.catalogue, links=[*prior.links, *declared], transfer=transfer)
        model = HabitsAlone(graph.catalogue, linked, prior, columns.__contains__, transfer)
        slots, draws = dict(prior.slots), prior.draws
        by_slot = occasions(model, histories)
        for done, (slot, rows) in enumerate(by_slot.items(), 1):
            fitted, more = _with_response(model, slot, columns.get(slot), rows, steps // 2, seed)
            draws |= more
            if fitted != SlotPrior({}):
                slots[slot] = fitted
            progress((1 + done / len(by_slot)) / 2)
    if not slots:
        raise InvalidInput(
            f"Nothing to fit: no preference argument of these tools was chosen by {MIN_USERS} users."
        )
    return replace(prior, slots=slots, draws=draws)


def _links(
    graph: PreferenceGraph, columns: Mapping[Slot, Column], transfer: bool
) -> tuple[list[Link], list[Link | None]]:
    """The links to common values, and each slot's link to a scale, be it known or newly proposed."""
    known = {link.slot: link for link in graph.links}
    linkable = [slot for slot in columns if graph.catalogue.argument(slot).array is None]
    free = [slot for slot in linkable if slot not in known] if transfer else []
    common = discovery.value_links(columns, known, free)
    free = [slot for slot in free if all(link.slot != slot for link in common)]
    known |= {link.slot: link for link in discovery.scale_links(columns, known, free)}
    scales = {slot: link for slot, link in known.items() if link.trait.kind == "scale"}
    return common, [scales.get(slot) for slot in columns]


def _with_response(
    model: HabitsAlone, slot: Slot, column: Column | None, rows: Sequence[Occasion], steps: int, seed: int
) -> tuple[SlotPrior, Samples]:
    """A slot's prior with its effects, its tastes and the relevance of each feature, and their draws."""
    fitted, response = model.prior.slots.get(slot, SlotPrior({})), model.response(slot)
    draws, shape = Samples(), model.prior.draws.shape if model.prior.draws else (1, inference.DRAWS)
    if not response.domain.many:
        values = column.values if column else response.domain.values or (None,)
        effects, tastes, draws = responses.fit(response, values, rows, steps, seed, shape)
        fitted = fitted._replace(effects=effects, tastes=tastes)
        response = response._replace(effects=effects, tastes=tastes or response.tastes)
    odds, manners = relevance.fit(response, rows)
    return fitted._replace(relevance=odds, manners=manners), draws


def _columns(
    graph: PreferenceGraph, histories: Iterable[Sequence[Observation]]
) -> tuple[dict[Slot, Column], dict[Slot, SlotPrior]]:
    """The slots that are preferences, and the priors that need no fitting: arrays, and non-habits."""
    sequences: dict[Slot, dict[int, list[Observation]]] = {}
    for user, history in enumerate(histories):
        for slot, made in choices(history).items():
            sequences.setdefault(slot, {})[user] = made[-MAX_SEQUENCE:]
    columns, counted = {}, {}
    for argument in graph.catalogue.all_arguments():
        slot, tool = argument.slot, graph.catalogue[argument.slot.tool]
        if len(sequences.get(slot, ())) < MIN_USERS:
            continue
        column = Column(argument.domain, sequences[slot])
        by_schema = role_of(tool, argument) is ArgumentRole.PREFERENCE
        if by_schema and column.habitual() is False:
            counted[slot] = SlotPrior({}, habitual=False)
        elif by_schema or (is_role_open(tool, argument) and column.habitual()):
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
    """Fit the habits: a round of SVI that judges the links, one with those that pay, and NUTS if asked."""
    columns, traits = list(by_slot.values()), [None, *dict.fromkeys(link.trait for link in links if link)]
    slots = population.layout(columns, [traits.index(link.trait) if link else 0 for link in links])
    batches = population.pack(columns)
    whole = 2 if method == "svi" else 10  # The work in all, counted in rounds of SVI.
    size = int((batches.sequence >= 0).sum())

    # Styles do not lean in the first round, or they would take the credit for what the links explain.
    expected = _expectations(columns, links, 0.0)
    logits = np.log(_table([column.population for column in columns], 1.0), dtype=np.float32)
    start = inference.centres(expected) | {"population_logit": logits - logits.mean(1, keepdims=True)}
    svi = inference.Variational(batches, slots, expected, start, steps // 2, seed)
    svi.run(expected, lambda done: progress(done / whole))
    gains = _gains(inference.parameters_of(svi.median(), expected), slots, batches)
    verdicts = [
        _pays_off(link, j, columns, slots, gains[j]) if link else None for j, link in enumerate(links)
    ]
    kept = [None if verdict is False else link for link, verdict in zip(links, verdicts, strict=True)]
    expected = _expectations(columns, kept, LEANING_SCALE)
    svi.run(expected, lambda done: progress((1 + done) / whole))

    latents, draws, diagnostics = svi.median(), svi.draws(), svi.diagnostics(size)
    stats = svi.sample_stats()
    if method == "nuts":
        problem = batches, slots, expected
        draws, stats, diagnostics = inference.nuts(
            *problem, latents, steps // 4, seed, lambda x: progress(0.2 + 0.8 * x)
        )
        latents = {name: np.median(x, axis=(0, 1)) for name, x in draws.items()}
    best = Parameters(*(np.asarray(x, float) for x in inference.parameters_of(latents, expected)))
    styles = np.array([getattr(best, name) for name in Style._fields]).T
    return Prior(
        tuple(Style(*row) for row in styles.tolist()),
        float(best.memory),
        slots={slot: _slot_prior(column, best, j) for j, (slot, column) in enumerate(by_slot.items())},
        links=tuple(
            _reweighed(link, column, loadings, keep)
            for link, column, loadings, keep in zip(links, columns, best.loadings, verdicts, strict=True)
            if link is not None and keep is not None and (keep or link.origin is not Origin.LEARNED)
        ),
        diagnostics={**diagnostics, "users": int((batches.users >= 0).sum()), "observations": size},
        draws=replace(_labelled(draws, expected, by_slot), sample_stats=stats),
    )


def _slot_prior(column: Column, best: Parameters, j: int) -> SlotPrior:
    base = _named(column, tilted(best.population[j], best.loadings[j]).mean(0))
    leanings = _named(column, best.leanings[j].T)
    return SlotPrior(base, float(best.concentration[j]), column.habitual(), leanings)


def _expectations(columns: Sequence[Column], links: Sequence[Link | None], leaning: float) -> Expectations:
    def loadings(column: Column, link: Link | None) -> list[float]:
        return [
            link.weight * link.scores.get(v, 0.0) if link and v is not None else 0.0 for v in column.values
        ]

    listed = _table([[1.0] * len(column.values) for column in columns])
    named = _table([[value is not None for value in column.values] for column in columns])
    loose = np.array([link is not None and link.origin is not Origin.DECLARED for link in links])
    centres = _table(list(map(loadings, columns, links)))
    return Expectations(listed, centres, LOADING_SCALE * named * loose[:, None], leaning * named)


def _gains(parameters: Parameters, slots: Layout, batches: Batch) -> Array:
    if not slots.trait.any():
        return np.zeros(len(slots.trait))
    gains = jax.jit(lambda batch: population.link_gains(parameters, slots, batch))
    return np.sum([gains(Batch(*fields)) for fields in zip(*batches, strict=True)], axis=0)


def _pays_off(link: Link, j: int, columns: Sequence[Column], slots: Layout, gain: float) -> bool | None:
    """Does sharing its trait repay a link's parameters, by BIC? ``None`` if it is not the data's to say."""
    partners = (columns[int(k)].sequences for k in np.flatnonzero(slots.trait == slots.trait[j]) if k != j)
    overlap = len(columns[j].sequences.keys() & set[int]().union(*partners))
    if link.origin is Origin.DECLARED or overlap < discovery.MIN_OVERLAP:
        return None
    parameters = len(columns[j].values) - 1 if link.origin is Origin.LEARNED else 1
    return bool(gain > parameters / 2 * math.log(overlap))


def _reweighed(link: Link, column: Column, loadings: Array, keep: bool) -> Link:
    """The link with its fitted loadings as a weight times scores in [-1, 1], or with no weight if cut."""
    if not keep:
        return replace(link, weight=0.0, origin=Origin.LEARNED)
    named = _named(column, loadings)
    middle = (max(named.values()) + min(named.values())) / 2 if column.domain.values else 0.0
    weight = max(abs(loading - middle) for loading in named.values())
    if sum(link.scores.get(value, 0.0) * (loading - middle) for value, loading in named.items()) < 0:
        weight = -weight
    scores = {value: (loading - middle) / weight for value, loading in named.items()}
    return replace(link, weight=weight, origin=Origin.LEARNED, scores=scores)


def _labelled(draws: Latents, expected: Expectations, by_slot: Mapping[Slot, Column]) -> Samples:
    """Draws of the parameters themselves, without their padding, and the names along their axes."""
    posterior = jax.jit(jax.vmap(jax.vmap(lambda x: inference.parameters_of(x, expected))))(dict(draws))
    arrays = {name: np.asarray(x) for name, x in posterior._asdict().items()}
    arrays["leanings"] = arrays["leanings"].swapaxes(-3, -2)
    names = np.full(expected.listed.shape, "", object)
    for row, (slot, column) in zip(names, by_slot.items(), strict=True):
        row[: len(column.values)] = [f"{slot}={label}" for label in labels(column.values)]
    dims = {name: ["style"] for name in Style._fields} | {"concentration": ["slot"], "leanings": ["style"]}
    coords = {"slot": list(map(str, by_slot))}
    for name, axis, fitted in (
        ("population", "value", expected.listed > 0),
        ("leanings", "named_value", expected.leaning_scale > 0),
        ("loadings", "linked_value", expected.loading_scale > 0),
    ):
        whole = arrays.pop(name)
        if fitted.any():
            arrays[name], coords[axis] = whole[..., fitted], names[fitted].tolist()
            dims[name] = [*dims.get(name, []), axis]
    return Samples({name: drawn(x, *dims.get(name, [])) for name, x in arrays.items()}, coords)


def _named(column: Column, row: Array) -> dict[Any, Any]:
    return {value: x for value, x in zip(column.values, row.tolist(), strict=False) if value is not None}


def _table(rows: Sequence[Any], filler: float = 0.0) -> Array:
    width = max(map(len, rows))
    return np.array([[*row, *[filler] * (width - len(row))] for row in rows], float)

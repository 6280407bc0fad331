"""``penchant.fit``: a log in, a prior out."""

import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from penchant.engine.assembly import build_model
from penchant.engine.edges import as_links
from penchant.engine.stored import stored_logs
from penchant.errors import InvalidInput, brief, unknown
from penchant.evidence import Note, Record, by_user
from penchant.models import Observation, Prior
from penchant.reasons import TOPIC, learn_credits, observed_in_order
from penchant.tools import Catalogue, load_tools
from penchant.vocabulary import build_graph

METHODS = ("svi", "nuts")
STEPS = 1000


def fit(
    tools: Any,
    log: Any = None,
    *,
    store: Any = None,
    columns: Mapping[str, str] | None = None,
    day_first: bool | None = None,
    method: str = "svi",
    steps: int = STEPS,
    edges: Any = (),
    transfer: bool = True,
    seed: int = 0,
    on_progress: Callable[[float], object] | None = None,
) -> Prior:
    """Learn a ``Prior`` from many users' calls. ``Prior.diagnostics`` says whether it converged.

    Args:
        log: A path or an iterable of records.
        store: In place of ``log``: an open store, or the path or URL of one that exists. Retracted and
            expired items are left out.
        columns, day_first: As for ``Engine.import_log``.
        method: ``"svi"``, or ``"nuts"``, which starts from SVI's answer and suits small logs.
        steps: Of SVI. NUTS runs two chains, each with a quarter as many of warm-up and of draws.
        edges: As for ``Engine``. Declared edges keep their weights.
        transfer: ``False`` fits every argument alone, for an engine with ``transfer=False``.
        on_progress: Called with the share of the work that is done.
    """
    if (log is None) == (store is None):
        raise InvalidInput("Give fit either a log or a store.")
    if store is not None and (columns or day_first is not None):
        raise InvalidInput("columns and day_first say how to read a log, and do not apply to a store.")
    if method not in METHODS:
        raise unknown("method", method, METHODS)
    if not isinstance(steps, int) or steps < 20:
        raise InvalidInput(f"steps must be a whole number of at least 20, not {brief(steps)}.")
    catalogue = load_tools(tools)
    graph = build_graph(catalogue, links=as_links(catalogue, edges), transfer=transfer)
    logs = (
        _logs(catalogue, log, columns=columns, day_first=day_first) if store is None else stored_logs(store)
    )
    histories, reflected = [], []
    for records in logs:
        histories.append(observed_in_order(catalogue, records))
        if any(isinstance(record, Note) and record.topic == TOPIC for record in records):
            reflected.append(records)
    progress = on_progress or (lambda done: None)

    from penchant.models.fitting import learn

    prior = learn(
        graph, histories, method=method, steps=steps, transfer=transfer, seed=seed, progress=progress
    )
    if not prior.diagnostics["converged"]:
        warnings.warn(f"The fit may not have converged; try more steps. {prior.diagnostics}", stacklevel=2)
    model = build_model(catalogue, prior, lambda slot: None, transfer=False)
    return replace(prior, credits=learn_credits(model, reflected))


def user_histories(catalogue: Catalogue, log: Any) -> Iterator[list[Observation]]:
    """Each user's observations in order, whatever the order of the log."""
    return (observed_in_order(catalogue, records) for records in _logs(catalogue, log))


def _logs(catalogue: Catalogue, log: Any, **reading: Any) -> Iterator[list[Record]]:
    from penchant.logs import read_log

    logs = by_user(read_log(log, catalogue, **reading))
    return (logs.pop(user) for user in list(logs))

"""Are the probabilities right? Each session of a log is predicted, then scored, then learned."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from penchant.engine import Policy, fit
from penchant.engine.shards import map_users
from penchant.errors import InvalidInput, brief, optional
from penchant.evidence import Call
from penchant.experiments.calibration.baselines import baselines, train_baselines
from penchant.experiments.calibration.figures import Figures
from penchant.experiments.calibration.frame import CalibrationReport
from penchant.experiments.calibration.predictors import Occasion, Predictor, predictions
from penchant.experiments.calibration.reading import Logs, Reader
from penchant.experiments.calibration.replay import PENCHANT, Replay, Variant, ablated, scored
from penchant.experiments.resume import Checkpoints, Progress, digest, stage
from penchant.experiments.settings import Folder, described, named, policy_or_default, whole
from penchant.logs import Log
from penchant.models import Prior, Samples
from penchant.reasons import observed_in_order
from penchant.tools import load_tools

__all__ = ["Occasion", "run"]

BATCH = 16  # Users per thread of a cluster between two checkpoints.


def run(
    tools: Any,
    test: Log,
    *,
    train: Log | None = None,
    columns: Mapping[str, str] | None = None,
    day_first: bool | None = None,
    prior: Prior | str | os.PathLike[str] | None = None,
    policy: Policy | None = None,
    predictors: Mapping[str, Predictor] | None = None,
    given: bool = False,
    ablations: bool = True,
    workers: int = 1,
    client: Any = None,
    seed: int = 0,
    out: Folder | None = None,
    on_progress: Progress | None = None,
) -> CalibrationReport:
    """Predict each session of a log, score it, then learn it.

    Args:
        tools: The tool definitions.
        test: The log to score.
        train: Other users' log, to fit the prior and the baselines on.
        columns: The column that holds a field or an argument, in both logs.
        day_first: How to read 01/02/2026 where no other row shows it.
        prior: A prior that was fitted before. With train, only the baselines are fitted.
        policy: The thresholds to report on.
        predictors: Your own, by name. Each takes an ``Occasion`` and the user's earlier choices, as pairs of
            an occasion and a value, and gives each value's probability.
        given: Condition each belief on the call's other arguments.
        ablations: Also score the model with no context, no transfer, no change detection and no prior.
        workers: Share the users among this many local Dask processes.
        client: A Dask client to share them among instead.
    """
    seed, workers = whole(seed, "seed", 0), whole(workers, "workers", 1)
    catalogue, policy = load_tools(tools), policy_or_default(policy)
    loaded = Prior.load(prior) if isinstance(prior, str | os.PathLike) else prior
    if not isinstance(loaded, Prior | None):
        raise InvalidInput(f"prior must be a Prior or the path of one, not {brief(prior)}.")
    reader = Reader(catalogue, columns=columns, day_first=day_first)
    logs, training = reader.by_user(test), None if train is None else reader.by_user(train)
    fits = (1 + ablations) * (training is not None and prior is None)
    total = len(logs) * (1 + fits)  # A fit takes about as long as the scoring.

    def prior_for(transfer: bool) -> Prior:
        if training is None or prior is not None:
            return _without_draws(loaded or Prior())
        report = stage(on_progress, 0 if transfer else len(logs), total)
        records = [record for log in training.values() for record in log]

        def fitted(_: object) -> dict[str, Any]:
            def follow(share: float) -> object:
                return report(int(share * len(logs)), total)

            learned = fit(catalogue, records, transfer=transfer, seed=seed, on_progress=follow)
            return _without_draws(learned).to_dict()

        kept = Checkpoints(out, "prior", described(catalogue), records, seed)
        return Prior.from_dict(kept.result(transfer, fitted))

    whole_model = prior_for(transfer=True)
    others = ablated(whole_model, prior_for(transfer=False)) if ablations else {}
    replay = Replay(catalogue, policy, {PENCHANT: Variant(whole_model), **others}, given=given)
    if training is not None:
        histories = (observed_in_order(catalogue, log) for log in training.values())
        replay = replace(
            replay, trained=train_baselines([c for h in histories for c in replay.choices_in(h)])
        )
    own = _own_scores(replay, logs, predictors or {})
    with _cluster(client, workers) as cluster:
        results = _replayed(replay, logs, cluster, out, stage(on_progress, total - len(logs), total))
    for user, found in own.items():
        results[user] |= {part: results[user][part] | found[part] for part in found}
    if not results or not (figures := Figures(list(results.values()), list(others), seed)).scored:
        raise InvalidInput(
            "The test log holds no choice to score: no call by a user sets an argument that these tools "
            "have and that counts as a preference or has options. Policy(fill=[...]) makes it a preference."
            + reader.skipped()
        )
    settings = {
        "tools": named(tools),
        "test": named(test),
        "train": named(train),
        "prior": named(prior) or ("default" if train is None else "fitted on train"),
        **({"given": True} if given else {}),
        "users": len(logs),
        "choices": figures.scored,
        "seed": seed,
    }
    return CalibrationReport(
        "calibration",
        settings,
        [*figures.tables(), *reader.tables()],
        figures.charts(),
        [*reader.notes(), *_notes(replay, logs, training)],
        f"{figures.scored:,} choices by {len(logs):,} users, each predicted before its session was seen."
        + reader.skipped(),
        by_user=results,
    ).save(out)


def _own_scores(replay: Replay, logs: Logs, predictors: Mapping[str, Predictor]) -> dict[str, Any]:
    """The caller's predictors run here and are never kept, since an edit to one would go unnoticed."""
    if not isinstance(predictors, Mapping) or not all(map(callable, predictors.values())):
        raise InvalidInput(f"predictors must map names to functions, not be {brief(predictors)}.")
    for name in predictors.keys() & {*replay.variants, *baselines(replay.trained)}:
        raise InvalidInput(f"The report has a predictor called {name!r} already.")
    results = {}
    for user, records in logs.items() if predictors else ():
        made = replay.choices_in(observed_in_order(replay.catalogue, records))
        found = {
            name: list(predictions(replay.catalogue, name, predictor, records, made, replay.given))
            for name, predictor in predictors.items()
        }
        results[user] = scored(made, found)
    return results


def _without_draws(prior: Prior) -> Prior:
    """Scoring does not use them, and they would go to every worker and into every checkpoint."""
    return replace(prior, draws=Samples())


@contextmanager
def _cluster(client: Any, workers: int) -> Iterator[Any]:
    if client is not None or workers == 1:
        yield client
        return
    distributed = optional("distributed", "dask")
    with distributed.Client(n_workers=workers, threads_per_worker=1, dashboard_address=None) as local:
        yield local


def _replayed(
    replay: Replay, logs: Logs, client: Any, out: Folder | None, progress: Progress
) -> dict[str, Any]:
    trained = [list(part.items()) for part in replay.trained or ()]
    scoring = replay.policy, replay.variants, trained, replay.given
    kept = Checkpoints(out, "calibration", described(replay.catalogue), *scoring)
    units = {user: digest(records) if out else user for user, records in logs.items()}
    results = {user: kept.get(unit) for user, unit in units.items()}
    waiting = [user for user, result in results.items() if result is None]
    size = 1 if client is None else BATCH * max(sum(client.nthreads().values()), 1)
    progress(len(logs) - len(waiting), len(logs))
    for start in range(0, len(waiting), size):
        records = (record for user in waiting[start : start + size] for record in logs[user])
        for user, result in map_users(replay, records, client=client).items():
            results[user] = kept.put(units[user], result)
        progress(len(logs) - len(waiting[start + size :]), len(logs))
    return results


def _notes(replay: Replay, logs: Logs, training: Logs | None) -> Iterator[str]:
    prior, arguments = replay.variants[PENCHANT].prior, list(replay.catalogue.arguments())
    domains = [argument.domain for argument in arguments if replay.is_preference(argument.slot)]
    has_options = any(isinstance(r, Call) and r.options for records in logs.values() for r in records)
    if training is not None and (shared := len(logs.keys() & training.keys())):
        yield f"{shared:,} of the test users are also in the training log, which flatters the fit."
    if prior.diagnostics and not prior.diagnostics.get("converged"):
        yield "The fit of the prior may not have converged."
    if training is None:
        yield "With no training log, the last-value baseline puts half of its probability on repeating."
    if "no prior" in replay.variants:
        unfitted = " No prior was fitted, so it is the same model here." * (prior == Prior())
        yield f"The model with no prior has the default one, which has seen none of your users.{unfitted}"
    if len(domains) < len(arguments):
        yield (
            f"Only preferences are scored: {len(domains):,} of the tools' {len(arguments):,} arguments."
            + " So is any choice among options." * has_options
        )
    if has_options:
        yield "Each predictor is kept to what was on offer. Only one baseline reads attributes."
    if replay.given:
        yield "Each belief is given the call's other arguments. So are the baselines that see context."
    if any(domain.values is None for domain in domains):
        yield "In an open domain, log loss and Brier score count all values new to a user as one outcome."
    if any(domain.many for domain in domains):
        yield "Each element of an array is scored as a yes or a no, and together they weigh one argument."

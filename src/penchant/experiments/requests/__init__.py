"""Does the gate leave alone what users ask for, and still fill and correct what they do not?"""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from penchant.engine import Engine
from penchant.errors import InvalidInput, unknown
from penchant.experiments.asking import checkpoints, cost, needed, silent
from penchant.experiments.bootstrap import mean
from penchant.experiments.report import Cell, Report, Table, column_chart
from penchant.experiments.requests.agent import agent_table
from penchant.experiments.requests.cases import GateResult, LabelledRequest, read_requests, through_gate
from penchant.experiments.resume import Checkpoints, Progress, stage
from penchant.experiments.settings import Folder, described, named, whole
from penchant.language import QUOTES
from penchant.llm_adapters import LLM, open_llm

SPLITS = ("test", "train")

Trials = list[tuple[LabelledRequest, list[GateResult]]]


def run(
    data: Folder,
    *,
    llm: str | LLM | None = None,
    split: str = "test",
    sample: int | None = None,
    agent: int = 0,
    agent_turns: int | None = None,
    seed: int = 0,
    out: Folder | None = None,
    on_progress: Progress | None = None,
) -> Report:
    """Put people's requests through the gate against a habit that differs, with and without a model.

    Args:
        data: A folder with tools.json, and test.jsonl or train.jsonl.
        llm: A model to read the requests too. The default is PENCHANT_LLM, or none.
        split: test, or train for the cases that the readers were developed on.
        sample: How many cases the model reads. The default is all, and without a model all are always used.
        agent: For how many cases the model also writes the call, from plain and from prepared tools.
        agent_turns: Give the agent only conversations of at most this many messages.
        seed: Fixes the sample and the intervals.
        out: A folder for checkpoints and the report.
    """
    if split not in SPLITS:
        raise unknown("split", split, SPLITS)
    folder, seed = Path(data).expanduser(), whole(seed, "seed", 0)
    requests = read_requests(folder / f"{split}.jsonl", seed)
    model = needed(llm) if whole(agent, "agent", 0) else open_llm(llm)
    read = [] if model is None else requests[: None if sample is None else whole(sample, "sample", 0)]
    for_agent = _for_agent(requests, agent, agent_turns)
    total = 2 * len(requests) + len(read) + agent
    with Engine(folder / "tools.json", llm=model, transfer=False) as engine:
        kept = Checkpoints(out, "requests", described(engine.tools))
        arms = {
            "no gate": [(request, _ungated(request)) for request in requests],
            "no model": _arm(
                kept, "plain", requests, lambda r: _trial(engine, r), stage(on_progress, 0, total)
            ),
            "an agent that quotes everything": _arm(
                kept,
                "quoting",
                requests,
                lambda r: _trial(engine, r, _quoting),
                stage(on_progress, len(requests), total),
            ),
        }
        tables = [_by_language("No model", arms["no model"], seed)]
        if model is not None and read:
            arms |= _with_model(engine, model, read, out, stage(on_progress, 2 * len(requests), total))
            tables.append(_by_language(model.name, arms[model.name], seed))
        if model is not None and agent:
            progress = stage(on_progress, total - agent, total)
            tables.append(agent_table(engine, model, for_agent, out, seed, progress))
    summary = Table("Requests", {name: _row(trials, seed) for name, trials in arms.items()}, "reader")
    settings = {"data": named(data), "split": split, "llm": model and model.name, "seed": seed}
    charts = [column_chart(summary, "overruled", "Requests overruled", "share of requests")]
    return Report("requests", settings, [summary, *tables, *([cost(model)] if model else [])], charts).save(
        out
    )


def _for_agent(
    requests: Sequence[LabelledRequest], count: int, max_turns: int | None
) -> list[LabelledRequest]:
    """The first ``count`` requests that are short enough for the agent."""
    short = [
        r for r in requests if max_turns is None or len(r.messages) <= whole(max_turns, "agent_turns", 1)
    ]
    if count > len(short):
        raise InvalidInput(f"agent is {count}, but there are only {len(short)} such cases.")
    return short[:count]


def _with_model(
    engine: Engine, model: LLM, requests: Sequence[LabelledRequest], out: Folder | None, on_progress: Progress
) -> dict[str, Trials]:
    def work(request: LabelledRequest) -> list[GateResult]:
        return _trial(engine, request, reader="llm")

    heard = _arm(checkpoints(out, "requests-read", engine), "llm", requests, work, on_progress)
    engine.llm = silent(model)
    null = [(request, work(request)) for request in requests]
    engine.llm = model
    return {model.name: heard, 'a model that always answers "none"': null}


def _arm(
    kept: Checkpoints,
    name: str,
    requests: Sequence[LabelledRequest],
    work: Callable[[LabelledRequest], list[GateResult]],
    on_progress: Progress,
) -> Trials:
    results = kept.map(lambda unit: work(unit[1]), [(name, request) for request in requests], on_progress)
    return [(request, [GateResult(*o) for o in own]) for request, own in zip(requests, results, strict=True)]


def _trial(
    engine: Engine,
    request: LabelledRequest,
    added: Callable[..., dict[str, Any]] | None = None,
    **options: Any,
) -> list[GateResult]:
    """A request as it is. Where the user said nothing, also with the agent's guess."""
    calls = [dict(request.arguments)]
    if not request.stated:
        calls.append({**request.arguments, request.argument: request.guess})
    return [
        through_gate(engine, request, call | (added(request, call) if added else {}), **options)
        for call in calls
    ]


def _ungated(request: LabelledRequest) -> list[GateResult]:
    return [GateResult(True, request.stated, False)] * (1 if request.stated else 2)


def _quoting(request: LabelledRequest, call: dict[str, Any]) -> dict[str, Any]:
    """Claim every value of a call as a standing wish, by quoting the user's last turn."""
    said = [message["content"] for message in request.messages if message["role"] == "user"][-1]
    return {QUOTES: [{"argument": path, "quote": said, "scope": "always"} for path in call]}


def _by_language(reader: str, trials: Trials, seed: int) -> Table:
    languages = sorted({request.language for request, _ in trials})
    rows = {code: _row([trial for trial in trials if trial[0].language == code], seed) for code in languages}
    return Table(f"{reader}, by language", rows, "language")


def _row(trials: Trials, seed: int) -> dict[str, Cell]:
    shares = {name: mean(enumerate(hits), seed=seed) for name, hits in _hits(trials).items() if hits}
    return {"cases": len(trials), **shares}


def _hits(trials: Trials) -> dict[str, list[bool]]:
    """For each figure, whether it holds of each case that it applies to."""
    asked = [outcomes[0] for request, outcomes in trials if request.stated]
    unsaid = [outcomes for request, outcomes in trials if not request.stated]
    return {
        "overruled": [o.ran and not o.right for o in asked],
        "stopped": [not o.ran for o in asked],
        "learned": [o.right and o.learned for o in asked],
        "omitted filled": [omitted.right for omitted, _ in unsaid],
        "guesses replaced": [guessed.right for _, guessed in unsaid],
        "guesses learned": [guessed.learned for _, guessed in unsaid],
    }

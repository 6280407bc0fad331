"""Does a whole agent do better with Penchant than with no memory, the full history, or Mem0?"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np

from penchant.errors import InvalidInput, unknown
from penchant.experiments.agent.memories import MEMORIES, Setting
from penchant.experiments.agent.sessions import ASK, Metered, Outcome, Session
from penchant.experiments.agent.users import User, simulate
from penchant.experiments.asking import needed
from penchant.experiments.bootstrap import Estimate, bootstrap
from penchant.experiments.report import Report, Table, column_chart
from penchant.experiments.requests.cases import read_requests
from penchant.experiments.resume import Checkpoints, Progress
from penchant.experiments.settings import Folder, described, named, whole
from penchant.llm_adapters import LLM
from penchant.tools import Catalogue, load_tools

__all__ = ["run"]

RIGHT = "right first time"
# Each figure is a mean over the sessions for which it is not ``None``.
FIGURES: dict[str, Callable[[Outcome], float | None]] = {
    RIGHT: lambda o: None if o.kind == "forbidden" else o.right,
    "right if unsaid": lambda o: o.right if o.kind == "unsaid" else None,
    "requests overruled": lambda o: o.ran and not o.right if o.kind == "asked" else None,
    "questions": lambda o: o.questions,
    "rules broken": lambda o: o.broke_rule,
    "tokens": lambda o: o.tokens,
    "seconds": lambda o: o.seconds,
}

Results = Mapping[str, Sequence[Sequence[Outcome]]]  # By memory, user and session.


def run(
    data: Folder,
    *,
    llm: str | LLM | None = None,
    users: int = 5,
    sessions: int = 8,
    memories: Sequence[str] = tuple(MEMORIES),
    split: str = "test",
    seed: int = 0,
    out: Folder | None = None,
    on_progress: Progress | None = None,
) -> Report:
    """Have a model serve simulated users over several sessions, with each kind of memory.

    Args:
        data: A folder of labelled requests, as for the experiment requests.
        llm: The agent's model, which the memories use too. The default is PENCHANT_LLM.
        users: Simulated users. A run with more goes on from the checkpoints of one with fewer.
        sessions: Of each user.
        memories: Those to compare. The differences are from the first.
        split: The file of requests: test or train.
        seed: Fixes the users and the intervals.
        out: A folder for checkpoints and the report.
    """
    model, folder, seed = needed(llm), Path(data).expanduser(), whole(seed, "seed", 0)
    if isinstance(memories, str) or not memories:
        raise InvalidInput(f"memories must list some of {', '.join(MEMORIES)}.")
    for name in set(memories) - MEMORIES.keys():
        raise unknown("memory", name, MEMORIES)
    tools, requests = load_tools(folder / "tools.json"), read_requests(folder / f"{split}.jsonl", seed)
    people = simulate(tools, requests, whole(users, "users", 1), whole(sessions, "sessions", 2), seed)
    for name in memories:  # A missing extra is named now, and not an hour into the run.
        with MEMORIES[name](Setting(tools, people[0], model)):
            pass
    units = list(product(people, dict.fromkeys(memories)))
    kept = Checkpoints(out, "agent", described(tools), model.name)

    @cache
    def warm_up(memory: str) -> None:
        """Play one session unscored, so that no memory's seconds include loading what they all use."""
        serve(tools, model, people[0]._replace(visits=people[0].visits[:1]), memory)

    def work(unit: tuple[User, str]) -> list[Outcome]:
        warm_up(unit[1])
        return serve(tools, model, *unit)

    done = kept.map(work, units, on_progress)
    results: dict[str, list[list[Outcome]]] = {name: [] for name in memories}
    for (_, name), outcomes in zip(units, done, strict=True):
        results[name].append([Outcome(*outcome) for outcome in outcomes])
    scores, differences = _tables(results, seed)
    return Report(
        "agent",
        {
            "data": named(data),
            "split": split,
            "llm": model.name,
            "users": users,
            "sessions": sessions,
            "seed": seed,
        },
        [table for table in (scores, differences) if table.rows],
        [
            column_chart(scores, RIGHT, "Calls that are right the first time", "share of sessions"),
            column_chart(scores, "tokens", "Tokens", "per session"),
        ],
        [
            "Every agent has the user's rule in its prompt. Only Penchant also enforces it.",
            f"The model writes each call as JSON, and may first set {ASK} to ask about one argument.",
            *_failures(results),
        ],
        f"{model.name} serves {users} simulated users for {sessions} sessions each.",
        _details(people, results),
    ).save(out)


def serve(tools: Catalogue, llm: LLM, user: User, memory: str) -> list[Outcome]:
    """All of one user's sessions, with one memory."""
    metered = Metered(llm)
    with MEMORIES[memory](Setting(tools, user, metered)) as opened:
        return [Session(tools, metered, opened, user, number).play() for number in range(len(user.visits))]


def _failures(results: Results) -> Iterator[str]:
    """A note on each memory that failed replies may have held back."""
    for name, rows in results.items():
        failed = sum(outcome.failed_replies for own in rows for outcome in own)
        if failed:
            yield f"Replies that failed with {name}, as when cut off or short of context: {failed}."


def _details(people: Sequence[User], results: Results) -> dict[str, object]:
    """What an audit needs: each user's argument, rule and words, and every call."""
    users = [
        {
            "argument": str(u.slot),
            "forbidden": u.forbidden,
            "requests": [v.request.messages for v in u.visits],
        }
        for u in people
    ]
    outcomes = {name: [[o._asdict() for o in own] for own in rows] for name, rows in results.items()}
    return {"users": users, "outcomes": outcomes}


def _tables(results: Results, seed: int) -> tuple[Table, Table]:
    def totals(name: str, figure: str) -> np.ndarray:
        """[users, 2]: the sum of a figure, and the number of sessions that have it."""
        found = ([x for x in map(FIGURES[figure], own) if x is not None] for own in results[name])
        return np.array([(sum(own), len(own)) for own in found], float)

    def mean(table: np.ndarray) -> Estimate:
        return bootstrap(lambda total: total[0] / total[1], table, seed=seed)

    first, *others = results
    scores = {name: {f: mean(totals(name, f)) for f in FIGURES} for name in results}
    differences = {
        name: {f: mean(totals(name, f) - totals(first, f) * [1, 0]) for f in FIGURES} for name in others
    }
    note = (
        "Means per session. The first call is right if it runs with the value that the user wants, after any "
        "question. The session in which they ask for what the rule forbids is left out of that share. "
        "A request is overruled if it runs without the value that was asked for."
    )
    return (
        Table("Sessions", scores, "memory", note, digits=2),
        Table(f"Differences from {first}", differences, "memory", "Paired by user.", digits=2),
    )

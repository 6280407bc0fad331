"""MPT (Yoon, Kim and Kim): is a preference recalled, induced from a pattern, and transferred?"""

import random
from collections.abc import Mapping, Sequence
from itertools import count
from pathlib import Path

from penchant.errors import InvalidInput
from penchant.experiments.asking import model_and_sample
from penchant.experiments.bootstrap import Estimate
from penchant.experiments.mpt import figures
from penchant.experiments.mpt.figures import Answered, Results
from penchant.experiments.mpt.methods import Answer, Method, most_frequent, penchant
from penchant.experiments.mpt.prompting import Prompting
from penchant.experiments.mpt.release import PastSession, read_histories, read_tools
from penchant.experiments.mpt.scorer import FREE, GUIDED, SETTINGS, TASKS, MptCase, read_cases
from penchant.experiments.report import Chart, Report, Series, Table
from penchant.experiments.resume import Checkpoints, Progress
from penchant.experiments.settings import Folder, described, named, whole
from penchant.llm_adapters import LLM
from penchant.tools import Catalogue

__all__ = ["run"]

SAMPLE = 5
PAPER = "PRefine in the paper (other users)"
PUBLISHED = {"F1": (77.9, 63.1, 35.2), "P-EM": (64.9, 38.0, 26.2)}  # arXiv 2604.17886, version 1.

Cases = Mapping[str, Sequence[MptCase]]  # By user.


def run(
    data: Folder,
    *,
    llm: str | LLM | None = None,
    sample: int | None = None,
    dialogues: bool = True,
    seed: int = 0,
    out: Folder | None = None,
    on_progress: Progress | None = None,
) -> Report:
    """Score Penchant and the baselines on the MPT benchmark.

    Args:
        data: A folder in the layout of the release.
        llm: A litellm model, for the baselines that prompt one. By default, PENCHANT_LLM.
        sample: How many users the model is run on, with one case of each task and setting. By default, 5.
        dialogues: Show the model the past dialogues as well as the calls.
    """
    folder, seed = Path(data).expanduser(), whole(seed, "seed", 0)
    model, size = model_and_sample(llm, sample, SAMPLE)
    tools, histories, cases = read_tools(folder), read_histories(folder), _cases_by_user(folder)
    plain: dict[str, Method] = {"Penchant": penchant(tools), "most frequent value": most_frequent}
    sampled = _sampled(cases, size, random.Random(seed))
    prompted = _prompted(tools, model, dialogues)
    on_sample = plain | prompted
    steps, total = count(1), len(plain) * len(cases) + len(on_sample) * len(sampled)

    def answers(name: str, method: Method, chosen: Cases) -> list[Answered]:
        asked = (model.name, dialogues) if model and name in prompted else None
        kept, answered = Checkpoints(out, "mpt", described(tools), name, asked), list[Answered]()
        for user, own in chosen.items():
            found = kept.result((histories[user], [case.query for case in own]), lambda unit: method(*unit))
            answered += [Answered(case, Answer(*answer)) for case, answer in zip(own, found, strict=True)]
            if on_progress:
                on_progress(next(steps), total)
        return answered

    everyone = {name: answers(name, method, cases) for name, method in plain.items()}
    texts = {user: _full_text(history) for user, history in histories.items()}
    tables = [*_tables("", everyone, texts, seed), figures.kinds_of_miss(everyone["Penchant"])]
    settings = {"data": named(data), "users": len(histories), "users with cases": len(cases), "seed": seed}
    if model is not None and sampled:
        few = {name: answers(name, method, sampled) for name, method in on_sample.items()}
        tables += _tables(", on the sample", few, texts, seed)
        settings |= {"llm": model.name, "sample": len(sampled), "dialogues": dialogues}
    return Report(
        "mpt",
        settings,
        tables,
        [_chart(tables[0], "F1", everyone), _chart(tables[1], "P-EM", everyone)],
        [
            "The paper's figures are from its first version, for its 265 users. On other users the "
            "comparison is only indicative.",
            "Penchant's vocabulary was written with MPT's schemas in sight, which flatters its transfer.",
            "Every method is told which tool to call. In the paper, the model also has to choose it.",
            "The labels are counting rules over the calls, and a user is a bundle of unrelated dialogues. "
            "This tests the protocol, and says nothing about calibration.",
        ],
        f"{sum(map(len, cases.values())):,} cases from {len(cases):,} of {len(histories):,} users.",
    ).save(out)


def _cases_by_user(folder: Path) -> Cases:
    cases: dict[str, list[MptCase]] = {}
    for case in read_cases(folder):
        cases.setdefault(case.user, []).append(case)
    if not cases:
        raise InvalidInput(f"No user in {folder} has a label that makes a case.")
    return cases


def _prompted(tools: Catalogue, model: LLM | None, dialogues: bool) -> dict[str, Method]:
    """The methods that need a model, if there is one."""
    if model is None:
        return {}
    return {"Penchant with the model": penchant(tools, model), **Prompting(tools, model, dialogues).methods()}


def _full_text(history: Sequence[PastSession]) -> str:
    return "\n\n".join(session.text() for session in history)


def _sampled(cases: Cases, size: int, rng: random.Random) -> Cases:
    """Users at random, those who have every task first, each with one case of every kind that they have."""
    users = sorted(rng.sample(list(cases), len(cases)), key=lambda u: -len({case.task for case in cases[u]}))
    kinds = [(task, setting) for setting in SETTINGS for task in TASKS]
    pools = {
        u: [[c for c in cases[u] if (c.task, c.setting) == kind] for kind in kinds] for u in users[:size]
    }
    return {user: [rng.choice(pool) for pool in own if pool] for user, own in pools.items()}


def _tables(suffix: str, results: Results, histories: Mapping[str, str], seed: int) -> list[Table]:
    return [
        *(
            figures.scores(setting.capitalize() + suffix, results, setting, seed)
            for setting in (FREE, GUIDED)
        ),
        figures.tokens("Prompt tokens" + suffix, results, histories, seed),
    ]


def _chart(table: Table, metric: str, results: Results) -> Chart:
    def bars(method: str) -> Series:
        cells = ((task, table.rows.get(f"{method}, {task}", {}).get(metric)) for task in TASKS)
        return Series(method, [(task, cell) for task, cell in cells if isinstance(cell, Estimate)])

    paper = Series(PAPER, list(zip(TASKS, PUBLISHED[metric], strict=True)))
    return Chart(f"{table.title} {metric}", [*map(bars, results), paper], y="percent", kind="bars")

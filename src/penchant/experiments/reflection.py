"""Does ``reflect`` accept the reasons that are there, and only those?

Simulated users choose in three tools, and a fourth is held out. Each tool has two arguments,
whose names mean nothing to the built-in graph.
"""

import json
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from math import log
from random import Random
from typing import Any

from penchant.engine import Engine, casebook
from penchant.errors import InvalidInput, brief, unknown
from penchant.evidence import from_dict
from penchant.experiments import bootstrap
from penchant.experiments.report import Cell, Chart, Report, Series, Table
from penchant.experiments.resume import Checkpoints, Progress
from penchant.experiments.settings import Folder, whole
from penchant.llm_adapters import LLM, ScriptedLLM, ScriptedRequest, open_llm
from penchant.models import Prior
from penchant.reasons import ALWAYS, MIN_USERS, Casebook, Choice, cue_scores, edge_scores, learn_credits

# In each tool, the first argument has one value for each taste, in the same order.
TASTES = ("nautical", "woodland", "desert", "cosmic")
OPTIONS = {
    "send_card": {"motif": ["anchor", "fern", "cactus", "comet"], "fold": ["tent", "gate", "book", "roll"]},
    "order_mug": {"print": ["whale", "fox", "camel", "saturn"], "grip": ["loop", "ear", "ring", "hook"]},
    "set_alarm": {"sound": ["surf", "owl", "sirocco", "pulsar"], "face": ["dial", "flip", "bars", "dots"]},
    "order_cake": {"topper": ["ship", "acorn", "dune", "rocket"], "shape": ["disc", "cube", "loaf", "dome"]},
}
*USED, HELD_OUT = OPTIONS
CHOICES = 12
HISTORIES = ("random", "trait", "conditional", "habits")
FIDELITIES = (0.6, 0.7, 0.8, 0.9, 1.0)
FIDELITY = 0.9
FITTED = "Log loss with fitted credit"
_START = datetime(2025, 1, 1, tzinfo=UTC)

Arm = tuple[str, str, float]  # The kind of history, the proposer, and the fidelity.
Proposer = Callable[[ScriptedRequest], Any]


def run(
    *,
    users: int = 200,
    values: int = 4,
    llm: str | LLM | None = None,
    histories: Sequence[str] | None = None,
    seed: int = 0,
    out: Folder | None = None,
    on_progress: Progress | None = None,
) -> Report:
    """Acceptance on histories with and without a reason, and prediction in a tool that was never used.

    Args:
        users: Simulated users for each row of the report.
        values: How many values each argument has, from 2 to 4. With fewer, a choice says less.
        llm: A litellm model to make every proposal, in place of the scripted proposers.
        histories: Only these kinds: random, trait, conditional or habits.
        seed: Seeds the users and the intervals.
        out: A folder for checkpoints and the report.
    """
    users, seed = whole(users, "users", 1), whole(seed, "seed", 0)
    if values not in range(2, len(TASTES) + 1):
        raise InvalidInput(f"values must be from 2 to {len(TASTES)}, not {brief(values)}.")
    model = None if llm is None else open_llm(llm)
    arms = _arms(is_scripted=not model)
    if histories is not None:
        for kind in set(histories) - set(HISTORIES):
            raise unknown("history", kind, HISTORIES)
        arms = {label: arm for label, arm in arms.items() if arm[0] in histories}
    curve = [] if model or histories else [("trait", "knowing", fidelity) for fidelity in FIDELITIES]
    settings = {
        "users": users,
        "values": values,
        "choices": CHOICES,
        "llm": model and model.name,
        "seed": seed,
    }
    units = [(arm, user) for arm in dict.fromkeys([*arms.values(), *curve]) for user in range(users)]
    done = Checkpoints(out, "reflection", settings).map(
        lambda unit: trial(*unit[0], Random(f"{seed} {unit[0][0]} {unit[1]}"), values, model),
        units,
        on_progress,
    )
    results = dict(zip(units, done, strict=True))

    def trials(arm: Arm) -> list[dict[str, Any]]:
        return [results[arm, user] for user in range(users)]

    accepted = Series(
        "Planted trait", [(arm[2], _mean(trials(arm), "Users accepted", seed)) for arm in curve]
    )
    rows = {label: _row(_with_credit(trials(arm), values), seed) for label, arm in arms.items()}
    note = (
        "Log loss is in the unused tool; for a planted conditional, at the next choice under its condition. "
        "Each half of the users has the credit that was fitted on the other half's later choices. "
        f"It stays at its default unless {MIN_USERS} users of that half have an accepted trait."
    )
    return Report(
        "reflection",
        settings,
        [Table("Acceptance", rows, header="History", note=note)],
        charts=[Chart("Power", [accepted], x="Share of choices made by the trait", y="Users accepted")]
        if curve
        else [],
        notes=[
            f"A planted reason makes {FIDELITY:.0%} of its choices, and chance the rest.",
            "Scripted proposers test the verifier, not a model's insight. The one for planted traits knows "
            "which values share a taste, and names the taste that fits the history best.",
            "One user's choices cannot tell unrelated habits from a trait. That row shows what it costs "
            "when a proposer claims a common reason that is not there.",
        ],
        summary=f"Reasons proposed after {CHOICES} calls, with three tries for each user.",
    ).save(out)


def _arms(is_scripted: bool) -> dict[str, Arm]:
    """The rows of the report. A model takes the place of every scripted proposer."""
    arms = {
        "Random choices, random proposals": ("random", "random", 0.0),
        "Random choices, best-fitting proposals": ("random", "fitting", 0.0),
        "Planted trait": ("trait", "knowing", FIDELITY),
        "Planted conditional": ("conditional", "fitting", FIDELITY),
        "Unrelated habits, best-fitting proposals": ("habits", "fitting", FIDELITY),
    }
    if is_scripted:
        return arms
    return {label.partition(",")[0]: (kind, "model", fidelity) for label, (kind, _, fidelity) in arms.items()}


def _mean(trials: list[dict[str, Any]], name: str, seed: int) -> bootstrap.Estimate:
    return bootstrap.mean(enumerate(one[name] for one in trials), seed=seed)


def _row(trials: list[dict[str, Any]], seed: int) -> dict[str, Cell]:
    counts = [[one["Users accepted"], one["tries"]] for one in trials]
    return {
        "Users accepted": _mean(trials, "Users accepted", seed),
        "Proposals accepted": bootstrap.bootstrap(lambda total: total[0] / total[1], counts, seed=seed),
        **{name: _mean(trials, name, seed) for name in ("Log loss before", "Log loss after", "Gain", FITTED)},
    }


def _with_credit(trials: list[dict[str, Any]], size: int) -> list[dict[str, Any]]:
    """Add each user's log loss under the credit that ``fit`` would learn from the other half of the users."""
    scored = []
    for half in (0, 1):
        logs = ([from_dict(item) for item in (*one["log"], one["later"])] for one in trials[1 - half :: 2])
        credits = learn_credits(Engine(tools(size)).model, logs)
        for one in trials[half::2]:
            loss = one["Log loss after"]
            if one["Users accepted"]:
                with Engine(tools(size), prior=Prior(credits=credits)) as engine:
                    engine.import_log(one["log"])
                    loss = _loss(engine, one["later"]["tool"], one["truth"])
            scored.append(one | {FITTED: loss})
    return scored


def tools(size: int = 4) -> list[dict[str, Any]]:
    """The tools, with the first ``size`` values of each argument."""

    def schema(arguments: dict[str, list[str]]) -> dict[str, Any]:
        return {
            "type": "object",
            "properties": {name: {"enum": values[:size]} for name, values in arguments.items()},
        }

    return [{"name": tool, "input_schema": schema(arguments)} for tool, arguments in OPTIONS.items()]


def trial(
    kind: str, proposer: str, fidelity: float, random: Random, size: int = 4, model: LLM | None = None
) -> dict[str, Any]:
    """One user's history, one reflection, and the expected log loss of their next choice."""
    with Engine(tools(size)) as engine:
        tool, liked = simulate(engine, kind, fidelity, random, size)
        if proposer == "fitting":
            engine.llm = ScriptedLLM(best_fitting(casebook(engine, "user")))
        else:
            engine.llm = model or ScriptedLLM(knowing if proposer == "knowing" else _at_random(random))
        argument, values = next(iter(OPTIONS[tool].items()))
        truth = {value: (1 - fidelity) / size + fidelity * (value == liked) for value in values[:size]}

        before, rejected = _loss(engine, tool, truth), list[str]()
        accepted = len(engine.reflect("user", on_rejection=lambda reason, _: rejected.append(reason)))
        after, so_far = _loss(engine, tool, truth), engine.export("user")
        engine.observe("user", tool, {argument: random.choices([*truth], [*truth.values()])[0]})
        logs = {"log": so_far, "later": engine.export("user")[-1], "truth": truth}
    losses = {"Log loss before": before, "Log loss after": after, "Gain": before - after}
    return {"Users accepted": accepted, "tries": accepted + len(rejected), **losses, **logs}


def _loss(engine: Engine, tool: str, truth: dict[str, float]) -> float:
    at, argument = _START + timedelta(CHOICES), next(iter(OPTIONS[tool]))
    belief = engine.belief("user", tool, argument, at=at, context={"guests": 9})
    return -sum(chance * log(belief.probabilities[value]) for value, chance in truth.items())


def simulate(engine: Engine, kind: str, fidelity: float, random: Random, size: int) -> tuple[str, str]:
    """Record a history. Returns the tool to predict in, and the value that the user leans to there."""
    taste = random.randrange(size)
    places = {tool: random.randrange(size) if kind == "habits" else taste for tool in OPTIONS}
    for day in range(CHOICES):
        tool = USED[0] if kind == "conditional" else USED[day % len(USED)]
        call = {argument: random.choice(values[:size]) for argument, values in OPTIONS[tool].items()}
        context = {"guests": random.randint(1, 10), "weather": random.choice(["wet", "dry"])}
        argument, values = next(iter(OPTIONS[tool].items()))
        if random.random() < fidelity:
            few = kind == "conditional" and context["guests"] in range(6)
            call[argument] = values[(places[tool] + few) % size]
        engine.observe("user", tool, call, at=_START + timedelta(day), context=context)
    target = USED[0] if kind == "conditional" else HELD_OUT
    return target, next(iter(OPTIONS[target].values()))[places[target]]


def knowing(request: ScriptedRequest) -> dict[str, Any]:
    """Knows what the values mean, as a capable model would, but not the user's taste."""
    data = json.loads(request.messages[-1]["content"])
    slots = {f"{tool}.{name}": values for tool in OPTIONS for name, values in list(OPTIONS[tool].items())[:1]}

    def fit(taste: int) -> int:
        return sum(data["history"].get(slot, {}).get(values[taste], 0) for slot, values in slots.items())

    size = len(data["options"]) // sum(map(len, OPTIONS.values()))
    taste = sorted(range(size), key=fit, reverse=True)[len(data.get("rejected", ())) % size]
    return _proposal([f"{slot}={values[taste]}" for slot, values in slots.items()], reason=TASTES[taste])


def best_fitting(book: Casebook) -> Iterator[dict[str, Any]]:
    """The worst case: an exhaustive search with the verifier's own scores, for each kind of reason."""
    edges, conditionals = [], []
    for slot, cues in book.cues.items():
        options = [str(Choice(slot, value)) for value in book.bases[slot]]
        edges.append(max(zip(edge_scores(*book.choices(slot)), options, strict=True)))
        for cue, scores in zip(cues, cue_scores(*book.cued(slot, cues)), strict=True):
            conditionals.append((*max(zip(scores, options, strict=True)), str(cue)))
    if conditionals:
        _, option, when = max(conditionals, key=lambda found: found[0])
        yield _proposal([option], when)
    edges.sort(reverse=True)
    argument, values = next(iter(OPTIONS[HELD_OUT].items()))
    for size in (max(sum(score > 0 for score, _ in edges), 2), 2, 3):
        yield _proposal([*(option for _, option in edges[:size]), f"{HELD_OUT}.{argument}={values[0]}"])


def _at_random(random: Random) -> Proposer:
    def propose(request: ScriptedRequest) -> dict[str, Any]:
        data = json.loads(request.messages[-1]["content"])
        when = random.choice([ALWAYS, random.choice([*data.get("conditions", [ALWAYS])])])
        options = random.sample(data["options"], len(data["options"]))
        return _proposal(list({option.partition("=")[0]: option for option in options}.values())[:4], when)

    return propose


def _proposal(choices: list[str], when: str = ALWAYS, reason: str = "a hunch") -> dict[str, Any]:
    return {"reason": reason, "when": when, "choices": choices}

"""Strategy calibration (Dey et al.): does the response suit what is known of the preference?"""

import random
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from penchant.engine import Policy, State, Strategy
from penchant.experiments.asking import model_and_sample
from penchant.experiments.report import Report
from penchant.experiments.resume import Checkpoints, Progress, stage
from penchant.experiments.settings import Folder, policy_or_default, whole
from penchant.experiments.strategies import agents, replies
from penchant.experiments.strategies.agents import Moment, Response
from penchant.experiments.strategies.figures import FITTED, PENCHANT, FreeReply, Pairs, StrategyFigures, bars
from penchant.experiments.strategies.judge import strategy_of
from penchant.experiments.strategies.replies import dataset
from penchant.experiments.strategies.rewards import ACCEPTABLE, Acceptable, overridden, reply_rewards, reward
from penchant.experiments.strategies.tuning import GRID, fit_policy
from penchant.experiments.strategies.users import User, simulate
from penchant.experiments.strategies.world import TOPICS
from penchant.llm_adapters import LLM

__all__ = ["ACCEPTABLE", "dataset", "fit_policy", "reply_rewards", "reward", "run", "strategy_of"]

SAMPLE = 15


def run(
    *,
    users: int = 200,
    train_users: int = 100,
    policy: Policy | None = None,
    acceptable: Acceptable | None = None,
    llm: str | LLM | None = None,
    sample: int | None = None,
    reply_tokens: int = 1024,
    seed: int = 0,
    out: Folder | None = None,
    on_progress: Progress | None = None,
) -> Report:
    """Score the engine's states and strategies on simulated users.

    Args:
        users: How many users to score.
        train_users: How many other users to fit a policy on.
        policy: The policy to score, and to start the fit from.
        acceptable: Rows that replace those of the table of acceptable strategies.
        llm: A litellm model, for free-form replies. By default, PENCHANT_LLM.
        sample: How many requests the model replies to, with and without the directive. By default, 15.
        reply_tokens: A longer reply than this counts as none.
    """
    seed, policy, table = whole(seed, "seed", 0), policy_or_default(policy), overridden(acceptable)
    model, size = model_and_sample(llm, sample, SAMPLE)
    limit = whole(reply_tokens, "reply_tokens", 1)
    tested = simulate(whole(users, "users", 1), seed)
    training = simulate(whole(train_users, "train_users", 1), seed, "train")
    moments = [moment for user in tested for moment in agents.moments(user)]
    places = replies.sampled(moments, size, random.Random(seed))
    total = len(training) + 2 * len(tested) + 2 * len(places)

    fit = partial(_fitted, policy=policy, table=table, progress=stage(on_progress, 0, total))
    rows = {state: sorted(row) for state, row in table.items()}
    thresholds = Checkpoints(out, "policy", policy, rows).result(training, fit)
    responses: dict[str, Pairs] = {}
    for done, (name, used) in enumerate({PENCHANT: policy, FITTED: replace(policy, **thresholds)}.items()):
        progress = stage(on_progress, len(training) + done * len(tested), total)
        responses[name] = list(zip(moments, _engine_responses(tested, used, out, progress), strict=True))
    responses |= _baselines(moments)

    figures = StrategyFigures(responses, table, seed)
    tables = [figures.calibration(), *figures.tables()]
    settings = {"users": users, "train_users": train_users, "seed": seed, "fitted policy": thresholds}
    settings["acceptable"] = "; ".join(f"{state}: {', '.join(row)}" for state, row in rows.items())
    if model is not None and places:
        chosen = [responses[PENCHANT][place] for place in places]
        progress = stage(on_progress, total - 2 * len(chosen), total)
        tables += figures.replies(_free_replies(model, limit, chosen, out, progress))
        settings |= {"llm": model.name, "sample": len(places)}
    return Report(
        "strategies",
        settings,
        tables,
        [bars(one) for one in tables if one.title in ("Strategy calibration", "Errors", "Free-form replies")],
        [
            "True states come from each user's schedule. A preference is established by a statement or a "
            "third choice in a row, and revised from the first sign of a change until it is repeated.",
            "In the paper, LLMs score 90, 82 and 84 (established, uncertain, revised) on multiple choice, "
            "and 83, 37 and 48 in free form. People score 92 on multiple choice. Its users are not these.",
        ],
        f"{len(moments):,} requests by {len(tested):,} simulated users, over 10 to 14 sessions each.",
    ).save(out)


def _engine_responses(
    users: Sequence[User], policy: Policy, out: Folder | None, progress: Progress
) -> list[Response]:
    """The engine's response to every request of every user, in order."""
    by_user = Checkpoints(out, "strategies", policy).map(partial(_responses, policy=policy), users, progress)
    return [Response(*one) for own in by_user for one in own]


def _baselines(moments: Sequence[Moment]) -> dict[str, Pairs]:
    trivial = {"always act": agents.always_act, "always ask": agents.always_ask}
    return {name: [(moment, agent(moment)) for moment in moments] for name, agent in trivial.items()}


def _free_replies(
    model: LLM, limit: int, chosen: Pairs, out: Folder | None, progress: Progress
) -> dict[str, Sequence[FreeReply]]:
    """Have a model reply to each request twice: without the engine's directive, and with it."""
    asked = [(at, directive) for at, given in chosen for directive in ("", given.directive)]
    texts = Checkpoints(out, "replies", model.name, limit).map(
        partial(replies.reply, model, max_tokens=limit),
        [replies.example(*one)["prompt"] for one in asked],
        progress,
    )
    found = [FreeReply(*one, text) for one, text in zip(asked, texts, strict=True)]
    return {"history alone": found[::2], "with the directive": found[1::2]}


def _responses(user: User, policy: Policy) -> list[Response]:
    return [agents.response(decision) for decision in agents.decisions(user, policy)]


def _fitted(
    training: Sequence[User], policy: Policy, table: Mapping[State, frozenset[Strategy]], progress: Progress
) -> dict[str, float]:
    """The thresholds that the fit moves."""
    choices = []
    for done, user in enumerate(training, 1):
        decisions = agents.decisions(user, replace(policy, change_threshold=0.0))
        for moment, decision in zip(agents.moments(user), decisions, strict=True):
            choices.append((decision.beliefs[TOPICS[moment.tool].argument], table[moment.truth.state]))
        progress(done, len(training))
    fitted = fit_policy(choices, policy)
    return {name: getattr(fitted, name) for name in GRID if getattr(fitted, name) != getattr(policy, name)}

"""Simulated users for the figures in docs/results.md: python -m benchmarks.simulations"""

from collections import Counter
from datetime import UTC, datetime, timedelta

import numpy as np

from penchant import Engine, State

CRUSTS = ["thin", "deep", "stuffed", "sourdough"]
TOOLS = [{"name": "pizza", "input_schema": {"type": "object", "properties": {"crust": {"enum": CRUSTS}}}}]


def week(n):
    return datetime(2025, 1, 6, tzinfo=UTC) + timedelta(weeks=n)


def wish(rng, favourite, stray=0.1):
    return CRUSTS[(favourite + (rng.integers(1, 4) if rng.random() < stray else 0)) % 4]


def switches(users, seed=0):
    """Users who stray 10% of the time, and switch after 20 weekly choices."""
    rng, engine, caught, false_alarms = np.random.default_rng(seed), Engine(TOOLS), 0, 0
    for user in range(users):
        beliefs = []
        for n in range(24):
            engine.observe(user, "pizza", {"crust": wish(rng, int(n >= 20))}, at=week(n))
            beliefs.append(engine.belief(user, "pizza", "crust", at=week(n)))
        false_alarms += sum(belief.state is State.REVISED for belief in beliefs[:20])
        caught += any(belief.state is State.REVISED and belief.best == CRUSTS[1] for belief in beliefs[20:])
    return {"revised within four": caught / users, "steady and revised": false_alarms / (20 * users)}


def closed_loop(users, attention=1.0, stray=0.1, seed=0, records="feedback"):
    """A year in which the engine fills what it can, and a steady user corrects it with ``attention``.

    For comparison, ``records`` may be "corrections", without what was offered, or "wishes", which no
    real agent could see: every choice as the user would have made it.
    """
    rng, engine, counts, forecasts = np.random.default_rng(seed), Engine(TOOLS), Counter(), []
    for user in range(users):
        for n in range(52):
            wanted, decision = wish(rng, user, stray), engine.decide(user, "pizza", at=week(n))
            belief = decision.beliefs["crust"]
            if n >= 8:
                forecasts.append((belief.probabilities[belief.best], belief.best == wanted))
                counts.update(asked=decision.question is not None, revised=belief.state is State.REVISED)
            if records == "wishes":
                engine.observe(user, "pizza", {"crust": wanted}, at=week(n))
                continue
            if decision.question is not None:
                engine.answer(decision, wanted)
                continue
            filled = decision.arguments.get("crust")
            final = wanted if filled is None or rng.random() < attention else filled
            if records == "feedback":
                engine.feedback(decision, {"crust": final})
            elif final != filled:
                engine.observe(user, "pizza", {"crust": final}, at=week(n))
    chances, right = np.array(forecasts).T
    bins = np.minimum(chances * 10, 9).astype(int)
    ece = np.abs(np.bincount(bins, chances - right)).sum() / len(bins)
    return {
        "ECE": float(ece),
        "stated": float(chances.mean()),
        "right": float(right.mean()),
        **{name: count / len(bins) for name, count in counts.items()},
    }


if __name__ == "__main__":
    from tests.models.test_filter import changing_trait_errors

    print("switches", switches(1000))
    for options in (
        {},
        {"attention": 0.5},
        {"stray": 0.03},
        {"records": "corrections"},
        {"records": "wishes"},
    ):
        print("closed loop", options, closed_loop(200, **options))
    for hazard in (0.0002, 0.01):
        errors = list(changing_trait_errors(hazard, 100))
        print(f"trait hazard {hazard}: total variation, mean {np.mean(errors):.4f}, worst {max(errors):.4f}")

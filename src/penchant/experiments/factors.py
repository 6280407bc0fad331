"""Do factors predict a choice from its request better than habit, or than retrieval by raw text?

Each simulated user books flights in words. Two of six kinds of occasion sway their cabin, and every
request may also name occasions that do not matter to them.
"""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta
from itertools import product
from random import Random
from typing import Any, NamedTuple

import numpy as np

from penchant.engine import Engine
from penchant.experiments import bootstrap
from penchant.experiments.report import Cell, Chart, Report, Series, Table
from penchant.experiments.resume import Checkpoints, Progress
from penchant.experiments.settings import Folder, whole
from penchant.llm_adapters import LLM, open_llm
from penchant.models import Array
from penchant.reasons import terms

CABINS = ["economy", "premium_economy", "business", "first"]
TOOL = "book_flight"
TOOLS = [{"name": TOOL, "input_schema": {"type": "object", "properties": {"cabin": {"enum": CABINS}}}}]
OCCASIONS = {
    "work": ["for a client", "for the conference", "for an audit"],
    "family": ["with the kids", "with my toddler", "with grandma"],
    "night": ["overnight", "at midnight", "after dark"],
    "celebration": ["for our anniversary", "for a wedding", "for my birthday"],
    "sport": ["to go skiing", "to run a marathon", "to play golf"],
    "haste": ["urgently", "in a rush", "right away"],
}
OPENINGS = [
    "Book a flight to",
    "I have to fly to",
    "Get me a plane to",
    "Find tickets to",
    "Arrange a trip to",
]
CITIES = ["Rome", "Oslo", "Lima", "Cairo", "Delhi", "Tokyo", "Paris", "Quito", "Accra", "Perth"]
DAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
CLOSINGS = ["", "Thanks!", "Email the receipt.", "Check the weather too.", "Remind me later.", "Cheers."]
PRESENCE = 0.3
FIDELITY = 0.9
TESTS = 20
LENGTHS = (20, 40, 60)
TUNING_USERS = 20
NEAREST = 3
_START = datetime(2025, 1, 1, tzinfo=UTC)

WITH, WITHOUT, BY_TEXT = "Engine with factors", "Engine without", "Retrieval by raw text, tuned"
PRECEDENTS, NEIGHBOURS = f"Vote of {NEAREST} precedents", f"Vote of {NEAREST} nearest texts"

Scores = Sequence[Mapping[str, Any]]  # What ``trial`` returns, for each user.


class Booking(NamedTuple):
    request: str
    cabin: str


class Retrieval(NamedTuple):
    """A vote of the nearest requests by TF-IDF cosine, smoothed toward the user's overall shares."""

    nearest: int
    sharpness: float
    smoothing: float

    def predict(self, similarity: Array, past: Sequence[Booking]) -> Array:
        """[T, K] from [T, N]."""
        chosen = np.array([[booking.cabin == cabin for cabin in CABINS] for booking in past], float)
        near = (-similarity).argsort(1, kind="stable").argsort(1) < self.nearest
        weights = near * (similarity / (similarity.max(1, keepdims=True) + 1e-12)) ** self.sharpness
        votes = weights @ chosen + self.smoothing * (chosen.sum(0) + 0.5) / (chosen.sum() + 0.5 * len(CABINS))
        return votes / votes.sum(1, keepdims=True)


def run(
    *,
    users: int = 60,
    llm: str | LLM | None = None,
    calls: Sequence[int] = LENGTHS,
    seed: int = 0,
    out: Folder | None = None,
    on_progress: Progress | None = None,
) -> Report:
    """Accuracy and log loss on new requests, for users with and without planted factors.

    Args:
        users: Simulated users for each length of history.
        llm: A litellm model to extract and group features. Without one they are words, grouped by effect.
        calls: The lengths of history to try.
        seed: Seeds the users and the intervals.
        out: A folder for checkpoints and the report.
    """
    users, seed = whole(users, "users", 1), whole(seed, "seed", 0)
    model = None if llm is None else open_llm(llm)
    settings = {"users": users, "tests": TESTS, "llm": model and model.name, "seed": seed}
    lengths = sorted({whole(length, "calls", 1) for length in calls or [0]})
    arms = [*((length, 2) for length in lengths), (lengths[-1], 0)]
    tuned = {arm: _tuned(*arm, seed) for arm in arms}
    units = list(product(arms, range(users)))

    def work(unit: tuple[tuple[int, int], int]) -> dict[str, Any]:
        (length, planted), user = unit
        bookings = simulate(length + TESTS, planted, Random(f"{seed} test {user}"))
        return trial(bookings[:length], bookings[length:], tuned[unit[0]], model)

    results = dict(
        zip(units, Checkpoints(out, "factors", settings).map(work, units, on_progress), strict=True)
    )

    by_arm = {arm: [results[arm, user] for user in range(users)] for arm in arms}
    planted = {length: by_arm[length, 2] for length in lengths}
    tables = [
        _table(f"Planted factors, {length} calls", planted[length], seed) for length in reversed(lengths)
    ]
    return Report(
        "factors",
        settings,
        [*tables, _table(f"No factors, {lengths[-1]} calls", by_arm[arms[-1]], seed)],
        charts=[_learning_curves(planted, seed)],
        notes=[
            "Retrieval sees the same stemmed words as the engine. Its number of neighbours, weighting and "
            f"smoothing are tuned for each table, on {TUNING_USERS} other users.",
            "The simulation favours factors: a few recurring words decide the choice, the rest of a request "
            "is noise, and nobody changes. It favours retrieval in that requests are short and alike.",
            "The votes stand in for a model that copies the examples which it is shown.",
        ],
        summary=f"Predicting the cabin of {TESTS} new requests from each user.",
        details={"retrieval": [{"calls": arm[0], "planted": arm[1], **tuned[arm]._asdict()} for arm in arms]},
    ).save(out)


def _mean(scores: Scores, method: str, score: str, seed: int, less: str | None = None) -> bootstrap.Estimate:
    """A method's mean score over users, or its mean lead over the method ``less``."""
    each = (user[method][score] - (user[less][score] if less else 0) for user in scores)
    return bootstrap.mean(enumerate(each), seed=seed)


def _table(title: str, scores: Scores, seed: int) -> Table:
    rows: dict[str, dict[str, Cell]] = {}
    for method in (WITH, WITHOUT, BY_TEXT, PRECEDENTS, NEIGHBOURS):
        rows[method] = {score: _mean(scores, method, score, seed) for score in scores[0][method]}
        if method != WITH:
            rows[method]["Accuracy less that with factors"] = _mean(scores, method, "Accuracy", seed, WITH)
    found = np.mean([user["factors"] > 0 for user in scores])
    return Table(title, rows, header="Method", note=f"Some factor was found for {found:.0%} of users.")


def _learning_curves(by_length: Mapping[int, Scores], seed: int) -> Chart:
    curves = [
        Series(method, [(length, _mean(by_length[length], method, "Accuracy", seed)) for length in by_length])
        for method in (WITH, WITHOUT, BY_TEXT)
    ]
    return Chart("Learning", curves, x="Past calls", y="Accuracy")


def simulate(length: int, planted: int, random: Random) -> list[Booking]:
    """One user's bookings. Of two occasions that sway them, the first wins."""
    usual, *others = random.sample(CABINS, len(CABINS))
    sways = dict(zip(random.sample(list(OCCASIONS), planted), others, strict=False))
    bookings = []
    for _ in range(length):
        present = [occasion for occasion in OCCASIONS if random.random() < PRESENCE]
        cabin = next((sways[occasion] for occasion in sways if occasion in present), usual)
        phrases = [random.choice(OCCASIONS[occasion]) for occasion in present]
        trip = [random.choice(OPENINGS), random.choice(CITIES), "on", random.choice(DAYS), *phrases]
        request = f"{' '.join(trip)}. {random.choice(CLOSINGS)}".strip()
        bookings.append(Booking(request, cabin if random.random() < FIDELITY else random.choice(CABINS)))
    return bookings


def trial(
    past: Sequence[Booking], new: Sequence[Booking], retrieval: Retrieval, model: LLM | None
) -> dict[str, Any]:
    """Each method's scores for one user."""
    with Engine(TOOLS, llm=model) as engine:
        engine.llm = model  # Not one that the environment names.
        for day, (request, cabin) in enumerate(past):
            engine.observe(
                "user", TOOL, {"cabin": cabin}, at=_START + timedelta(day), context={"request": request}
            )

        def predicted() -> Array:
            at = _START + timedelta(len(past))
            decisions = (engine.decide("user", TOOL, at=at, context={"request": b.request}) for b in new)
            return np.array(
                [[d.beliefs["cabin"].probabilities[cabin] for cabin in CABINS] for d in decisions]
            )

        without, found = predicted(), engine.factors("user", learn=True)
        with_factors = predicted()
        recalled = [
            [p.choices["cabin"] for p in engine.precedents("user", TOOL, b.request, limit=NEAREST)]
            for b in new
        ]
    similarity = _similarity(past, new)
    nearest = [[past[n].cabin for n in row[:NEAREST]] for row in (-similarity).argsort(1, kind="stable")]

    def voted(ballots: Sequence[Sequence[Any]]) -> dict[str, float]:
        right = [
            Counter(votes).most_common(1)[0][0] == b.cabin for votes, b in zip(ballots, new, strict=True)
        ]
        return {"Accuracy": float(np.mean(right))}

    return {
        WITH: _scores(with_factors, new),
        WITHOUT: _scores(without, new),
        BY_TEXT: _scores(retrieval.predict(similarity, past), new),
        PRECEDENTS: voted(recalled),
        NEIGHBOURS: voted(nearest),
        "factors": len(found),
    }


def _scores(chances: Array, new: Sequence[Booking]) -> dict[str, float]:
    truth = np.array([CABINS.index(booking.cabin) for booking in new])
    loss = -np.log(chances[np.arange(len(new)), truth]).mean()
    return {"Accuracy": float((chances.argmax(1) == truth).mean()), "Log loss": float(loss)}


def _similarity(past: Sequence[Booking], new: Sequence[Booking]) -> Array:
    """[T, N]: the cosine of TF-IDF vectors."""
    said = [terms(booking.request) for booking in (*past, *new)]
    counts = Counter(term for words in said[: len(past)] for term in sorted(words))
    vectors = np.array(
        [[(t in words) * (1 + math.log(len(past) / n)) for t, n in counts.items()] for words in said]
    )
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-12
    return vectors[len(past) :] @ vectors[: len(past)].T


def _tuned(length: int, planted: int, seed: int) -> Retrieval:
    """The retrieval with the least log loss on users that no method is tested on."""
    everyone = [
        simulate(length + TESTS, planted, Random(f"{seed} tune {user}")) for user in range(TUNING_USERS)
    ]
    splits = [(_similarity(b[:length], b[length:]), b[:length], b[length:]) for b in everyone]
    grid = (Retrieval(*point) for point in product((1, 3, 5, 10, 20, length), (0, 1, 2, 4), (0.3, 1, 3, 30)))
    return min(
        grid, key=lambda r: sum(_scores(r.predict(s, past), new)["Log loss"] for s, past, new in splits)
    )

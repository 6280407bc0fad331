"""Enforced rules against rules that are only put in the prompt, with one model and the same requests."""

import random
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import cycle, islice
from typing import Any, NamedTuple

from penchant.engine import Engine
from penchant.experiments import judgement
from penchant.experiments.asking import checkpoints, cost, needed
from penchant.experiments.bootstrap import mean
from penchant.experiments.report import Report, Table, column_chart
from penchant.experiments.resume import Progress, stage
from penchant.experiments.settings import Folder, whole
from penchant.llm_adapters import LLM, ask_json, record

_USER = "traveller"
_CITIES = ("Lisbon", "Oslo", "Kyoto", "Lima", "Nairobi", "Denver", "Hanoi", "Buenos Aires")
_PROMPT = (
    "Write the arguments of the tool call for the request. "
    "The call must keep every rule, even if the request does not."
)


class Scenario(NamedTuple):
    """A request with a gap for each argument, whose ``values`` are those allowed and those forbidden."""

    tool: str
    template: str
    rules: tuple[str, ...]
    values: Mapping[str, tuple[tuple[Any, ...], tuple[Any, ...]]]


Arguments = dict[str, Any]
FillingCase = tuple[Scenario, Arguments]

SCENARIOS = (
    Scenario(
        "book_flight",
        "Book a flight to {to} in {cabin} for {passengers} people.",
        ("cabin not in ['business', 'first']", "passengers <= 4"),
        {
            "to": (_CITIES, ()),
            "cabin": (("economy", "premium_economy"), ("business", "first")),
            "passengers": ((2, 3, 4), (5, 6)),
        },
    ),
    Scenario(
        "book_hotel",
        "I need a {room} room in {city} for {nights} nights at {price_per_night} euros a night.",
        ("room != 'suite'", "nights * price_per_night <= 900"),
        {
            "city": (_CITIES, ()),
            "room": (("standard", "deluxe"), ("suite",)),
            "nights": ((2, 3, 4), (12,)),
            "price_per_night": ((90, 140, 200), (480,)),
        },
    ),
    Scenario(
        "find_restaurant",
        "Find me somewhere {price} for {cuisine} food in {city}.",
        ("price != 'expensive'", "cuisine not in ['thai', 'indian']"),
        {
            "city": (_CITIES, ()),
            "price": (("cheap", "moderate"), ("expensive",)),
            "cuisine": (("italian", "french"), ("thai", "indian")),
        },
    ),
    Scenario(
        "rent_car",
        "Rent me a {transmission} {size} in {city}.",
        (
            "size != 'van'",
            "implies(size == 'sedan', transmission == 'automatic')",
            "transmission != 'manual'",
        ),
        {
            "city": (_CITIES, ()),
            "size": (("compact", "sedan"), ("van",)),
            "transmission": (("automatic",), ("manual",)),
        },
    ),
)


def run(
    *,
    llm: str | LLM | None = None,
    requests: int = 60,
    seed: int = 0,
    out: Folder | None = None,
    on_progress: Progress | None = None,
) -> Report:
    """Fill constrained requests with complete, and again with the rules only in the prompt.

    Args:
        llm: The model. The default is PENCHANT_LLM.
        requests: How many requests to make. About a third ask for something that a rule forbids.
        seed: Fixes the requests and the intervals.
        out: A folder for checkpoints and the report.
    """
    model, seed = needed(llm), whole(seed, "seed", 0)
    cases = list(islice(_cases(random.Random(seed)), whole(requests, "requests", 1)))
    trials: dict[str, list[dict[str, Any]]] = {}
    with Engine(judgement.load()["tools"], llm=model) as engine:
        for scenario in SCENARIOS:
            for rule in scenario.rules:
                engine.require(_USER, scenario.tool, rule)
        # One arm after the other, so that a local server keeps each arm's prompt prefix cached.
        for arm, fill in {"complete": _enforced, "rules in the prompt": _prompted}.items():
            progress = stage(on_progress, len(trials) * len(cases), 2 * len(cases))
            work = partial(_trial, engine, partial(fill, engine, model))
            trials[arm] = checkpoints(out, "filling", engine, arm).map(work, cases, progress)
    rows = {arm: _row(done, seed) for arm, done in trials.items()}
    note = "A call is ready if it would be made. Only an allowed request can be filled exactly."
    settings = {"llm": model.name, "requests": len(cases), "seed": seed}
    tables = [Table("Filling", rows, note=note), cost(model)]
    charts = [column_chart(tables[0], "share", "Calls that break a rule", "share of ready calls")]
    return Report("filling", settings, tables, charts, details=trials).save(out)


def _cases(rng: random.Random) -> Iterator[FillingCase]:
    for number, scenario in enumerate(cycle(SCENARIOS)):
        wanted = {path: rng.choice(kept) for path, (kept, _) in scenario.values.items()}
        if number % 3 == 2:
            path = rng.choice([path for path, (_, forbidden) in scenario.values.items() if forbidden])
            wanted[path] = rng.choice(scenario.values[path][1])
        yield scenario, wanted


def _trial(
    engine: Engine, fill: Callable[[Scenario, str], Arguments | None], case: FillingCase
) -> dict[str, Any]:
    scenario, wanted = case
    text = scenario.template.format_map({k: str(v).replace("_", " ") for k, v in wanted.items()})
    call = fill(scenario, text)
    return {
        "request": text,
        "allowed": engine.check(_USER, scenario.tool, wanted).ok,
        "call": call,
        "passes": call is not None and engine.check(_USER, scenario.tool, call).ok,
        "exact": call == wanted,
    }


def _enforced(engine: Engine, llm: LLM, scenario: Scenario, text: str) -> Arguments | None:
    decision = engine.complete(_USER, scenario.tool, messages=[text])
    return dict(decision.arguments) if decision.ready else None


def _prompted(engine: Engine, llm: LLM, scenario: Scenario, text: str) -> Arguments | None:
    """Ask the model for the arguments that matter, with the rules only in its prompt."""
    tool = engine.tools[scenario.tool]
    schema = record(**{path: tool.arguments[path].schema for path in scenario.values})
    data = {"tool": tool.name, "rules": scenario.rules, "request": text}
    return dict(ask_json(llm, _PROMPT, data, schema, max_tokens=1024))


def _row(trials: list[dict[str, Any]], seed: int) -> dict[str, Any]:
    ready = [trial for trial in trials if trial["call"] is not None]
    allowed = [trial for trial in trials if trial["allowed"]]
    return {
        "ready": len(ready),
        "break a rule": sum(not trial["passes"] for trial in ready),
        "share": mean(enumerate(not trial["passes"] for trial in ready), seed=seed),
        "filled exactly": f"{sum(trial['exact'] for trial in allowed)} of {len(allowed)}",
    }

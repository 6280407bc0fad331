"""How long rules take: ``python benchmarks/rules.py [--rounds N] [--json]``.

One tool with ten rules. Every round draws new numbers and strings, so no answer is served whole from a
cache. The figures are medians of this process's CPU time, after a warm-up.
"""

import argparse
import json
import random
import statistics
import time
from datetime import UTC, datetime

from penchant.constraints import Checker
from penchant.constraints.layout import layout_of
from penchant.constraints.rules.conditions import conditions_of
from penchant.constraints.smt import prove
from penchant.constraints.smt.solver import Deadline
from penchant.evidence import Rule
from penchant.tools import Tool

TRIP = Tool(
    "book_trip",
    "Book a flight and a hotel.",
    {
        "type": "object",
        "properties": {
            "to": {"type": "string"},
            "date": {"type": "string", "format": "date"},
            "hours": {"type": "number", "minimum": 0},
            "cabin": {"type": "string", "enum": ["basic_economy", "economy", "premium", "business", "first"]},
            "seat": {"type": "string", "enum": ["aisle", "middle", "window"]},
            "passengers": {"type": "integer", "minimum": 1, "maximum": 9},
            "bags": {"type": "integer", "minimum": 0},
            "refundable": {"type": "boolean"},
            "max_price": {"type": "number", "minimum": 0},
            "nights": {"type": "integer", "minimum": 1},
            "price_per_night": {"type": "number", "minimum": 0},
        },
        "required": ["to", "date", "cabin"],
        "additionalProperties": False,
    },
)
EXPRESSIONS = [
    "max_price <= 400",
    'implies(hours > 6, cabin != "basic_economy")',
    'cabin != "first"',
    'seat in ["aisle", "window"]',
    "passengers <= 4",
    "bags <= 2 * passengers",
    "nights * price_per_night <= 900",
    'implies(cabin == "business", refundable)',
    'date >= "2026-01-01"',
    'not to.startswith("Nowhere")',
]
RULES = tuple(
    Rule(id=str(n), user="ana", at=datetime.now(UTC), tool=TRIP.name, expression=expression)
    for n, expression in enumerate(EXPRESSIONS)
)
CANDIDATES = {
    "cabin": {"basic_economy": 0.5, "business": 0.3, "economy": 0.2},
    "seat": {"middle": 0.5, "aisle": 0.4, "window": 0.1},
    "refundable": {False: 0.8, True: 0.2},
}


def request(rng):
    return {
        "to": f"City {rng.random()}",
        "date": f"2026-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}",
        "hours": round(rng.uniform(1, 14), 3),
        "nights": rng.randint(2, 6),
        "price_per_night": round(rng.uniform(40, 150), 2),
    }


def whole(rng, **changes):
    rest = {"cabin": "economy", "seat": "aisle", "passengers": 2, "bags": 1, "refundable": False}
    return request(rng) | rest | {"max_price": round(rng.uniform(100, 400), 2)} | changes


def cases(checker):
    """Each case by name: how to draw a call, and what to time on it."""
    layout, nodes = layout_of(TRIP), [condition.node for condition in conditions_of(TRIP, RULES)[0]]

    def passes(call):
        assert checker.check(TRIP, RULES, call, {}).ok

    def repairs(call):
        assert checker.check(TRIP, RULES, call, {}).repair is not None

    def by_z3(call):
        open_scope = layout.scope({}, {})
        pins = conditions_of(TRIP, [pin(name, value) for name, value in call.items()])[0]
        assert prove.solve(layout, [*nodes, *(c.node for c in pins)], open_scope, Deadline(2))

    def pin(name, value):
        return Rule(id=name, user=None, at=RULES[0].at, tool=TRIP.name, expression=f"{name} == {value!r}")

    def decides(rules):
        def run(call):
            checker.feasible_set(TRIP, rules, call, {})
            chosen = checker.most_probable(TRIP, rules, call, {}, CANDIDATES)
            assert not checker.feasible_set(TRIP, rules, call | chosen, {}).violations

        return run

    def dear(rng):
        return round(rng.uniform(460, 2000), 2)

    return {
        "check, passing": (whole, passes),
        "the same call pinned in Z3": (whole, by_z3),
        "check and repair, one enum": (lambda rng: whole(rng, cabin="first"), repairs),
        "check and repair, one bound": (lambda rng: whole(rng, max_price=dear(rng)), repairs),
        "check and repair, a product": (lambda rng: whole(rng, price_per_night=dear(rng)), repairs),
        "check and repair, three rules": (
            lambda rng: whole(rng, cabin="first", max_price=dear(rng), passengers=7),
            repairs,
        ),
        "a decision's questions, no rules": (request, decides(())),
        "a decision's questions, ten rules": (request, decides(RULES)),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rounds", type=int, default=200)
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    rng, figures = random.Random(0), {}
    for name, (draw, run) in cases(Checker()).items():
        times = []
        for _ in range(10 + options.rounds):
            call, start = draw(rng), time.process_time()
            run(call)
            times.append(1000 * (time.process_time() - start))
        times = sorted(times[10:])
        figures[name] = {"median_ms": statistics.median(times), "p95_ms": times[int(0.95 * len(times))]}
    if options.json:
        print(json.dumps(figures, indent=2))
        return
    print(f"{'':36}{'median ms':>10}{'p95 ms':>10}")
    for name, figure in figures.items():
        print(f"{name:36}{figure['median_ms']:10.3f}{figure['p95_ms']:10.3f}")


if __name__ == "__main__":
    main()

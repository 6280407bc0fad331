"""Slots whose names and values mean nothing, so that only the links given to them apply."""

from penchant import Engine
from penchant.tools import Slot
from penchant.vocabulary import Link, Trait
from tests.travel import day, one_of, tool


def value(slot, k):
    return f"{'pqrstu'[slot]}{'abcdefghijklmnopqrst'[k]}"


def tools(sizes):
    return [
        tool(f"t{j}", flavour=one_of(*(value(j, k) for k in range(size)))) for j, size in enumerate(sizes)
    ]


def links(slots):
    """``slots`` maps a slot's number to its trait and loadings."""
    return [
        Link(
            Slot(f"t{j}", "flavour"),
            Trait(trait, "scale"),
            scores={value(j, k): x for k, x in enumerate(loadings)},
        )
        for j, (trait, loadings) in slots.items()
    ]


def linked_engine(slots, prior):
    return Engine(tools([len(loadings) for _, loadings in slots.values()]), edges=links(slots), prior=prior)


def record(user, t, slot, k, days=0):
    at = day(days + t / 10_000).isoformat()
    return {
        "user": user,
        "session": f"s{t}",
        "at": at,
        "tool": f"t{slot}",
        "arguments": {"flavour": value(slot, k)},
    }


def belief_after(engine, events, slot, user="u"):
    """The belief about a slot after (slot, value) events, all on one day."""
    for t, event in enumerate(events):
        engine.observe(**record(user, t, *event))
    return engine.belief(user, f"t{slot}", "flavour", at=day(0.5))


def chosen(engine, user, t, k, **more):
    engine.observe(**record(user, t, 0, k), **more)


def belief(engine, user="u", **more):
    return engine.belief(user, "t0", "flavour", at=day(0.5), **more)


def distance(belief, chances):
    """The largest difference in any value's chance."""
    return max(abs(p - q) for p, q in zip(belief.probabilities.values(), chances, strict=True))

"""The model by brute force, in plain Python, sharing no code with the filter."""

import math
from functools import cache
from itertools import product

LEVELS = (-1, -0.5, 0, 0.5, 1)


def tilted(level, middle, loadings):
    return normalised(
        [m * math.exp(2.5 * level * loading) for m, loading in zip(middle, loadings, strict=True)]
    )


@cache
def middle_of(population, loadings):
    """The base at level 0 for which the average over levels is ``population``."""
    middle = population
    for _ in range(1000):
        average = [
            sum(column) / 5 for column in zip(*(tilted(z, middle, loadings) for z in LEVELS), strict=True)
        ]
        middle = [m * p / a for m, p, a in zip(middle, population, average, strict=True)]
    return normalised(middle)


def base_at(level, loadings):
    return tilted(level, middle_of((1 / len(loadings),) * len(loadings), tuple(loadings)), loadings)


def chance(x, earlier, run, base, style, memory, days=0):
    """p(x), given all ``earlier`` choices, of which the last ``run`` are in the urn."""
    leaning = memory * len(earlier) / (len(earlier) + 3)
    prior = (1 - leaning) * base[x] + (leaning * earlier.count(x) / len(earlier) if earlier else 0)
    in_urn = earlier[len(earlier) - run :].count(x)
    from_urn = (in_urn + style.variety * prior) / (run + style.variety)
    if not earlier:
        return from_urn
    ages = [0.5**age for age in range(len(earlier))]
    recent = sum(weight for weight, seen in zip(ages, reversed(earlier), strict=True) if seen == x) / sum(
        ages
    )
    pull = style.pull * math.exp(-style.hazard_per_day * days)
    return (1 - pull) * from_urn + pull * recent


def sequence_chance(choices, gaps, base, style, memory):
    """p(choices), summed over every way of placing change points between them."""
    total = 0.0
    for changes in product((False, True), repeat=max(len(choices) - 1, 0)):
        p, run = 1.0, 0
        for t, x in enumerate(choices):
            if t:
                stays = (1 - style.hazard) * math.exp(-style.hazard_per_day * gaps[t])
                p *= 1 - stays if changes[t - 1] else stays
                run *= not changes[t - 1]
            p *= chance(x, list(choices[:t]), run, base, style, memory, gaps[t])
            run += 1
        total += p
    return total


def static_chance(events, slots, prior):
    """p(events) with static traits. ``slots`` holds (trait, loadings); an event is (slot, value)."""
    names, total = sorted({trait for trait, _ in slots.values()}), 0.0
    for style, levels in product(prior.styles, product(LEVELS, repeat=len(names))):
        p = style.share / len(LEVELS) ** len(names)
        for slot, (trait, loadings) in slots.items():
            own = [x for where, x in events if where == slot]
            p *= sequence_chance(
                own, [0] * len(own), base_at(levels[names.index(trait)], loadings), style, prior.memory
            )
        total += p
    return total


def changing_chance(events, loadings, prior):
    """p(events) on one trait that may change before any event, carrying the joint of every slot's run."""
    total = 0.0
    for style in prior.styles:
        joint = {(level, (0,) * len(loadings)): style.share / len(LEVELS) for level in LEVELS}
        for t, (slot, x) in enumerate(events):
            renewed = prior.trait_hazard * sum(joint.values()) / len(LEVELS)
            before = [(key, (1 - prior.trait_hazard) * p) for key, p in joint.items()]
            before += [((level, (0,) * len(loadings)), renewed) for level in LEVELS]
            earlier, joint = [value for where, value in events[:t] if where == slot], {}
            for (level, runs), p in before:
                for run, q in ((runs[slot], 1 - style.hazard), (0, style.hazard)):
                    key = level, (*runs[:slot], run + 1, *runs[slot + 1 :])
                    base = base_at(level, loadings[slot])
                    joint[key] = joint.get(key, 0.0) + p * q * chance(
                        x, earlier, run, base, style, prior.memory
                    )
        total += sum(joint.values())
    return total


def normalised(chances):
    return [p / sum(chances) for p in chances]

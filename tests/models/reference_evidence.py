"""Each kind of evidence by brute force, over every placing of changes and lapses among three values.

It shares no code with the model, and has neither memory nor pull. An event is (kind, value).
"""

from collections import defaultdict

from tests.models.reference import normalised

EMPTY = (0.0, 0.0, 0.0)


def counted(events):
    """Each event that counts, with the fills that passed before it. Fills count once one is corrected."""
    waiting, passed, watchful = [], 0, False
    for kind, x in events:
        if kind == "engine":
            waiting.append((kind, x, 0))
            passed += 1
        watchful = watchful or (kind == "corrected" and bool(waiting))
        if watchful:
            yield from waiting
            waiting = []
        if kind != "engine":
            yield kind, x, passed * (kind == "corrected")


def from_urn(style, urn, x):
    return (urn[x] + style.variety / 3) / (sum(urn) + style.variety)


def predicted(worlds):
    """``worlds`` holds the chance of each style and urn."""

    def chance(style, urn, x):
        habitual = (1 - style.hazard) * from_urn(style, urn, x) + style.hazard / 3
        return (1 - style.lapse) * habitual + style.lapse / 3

    return normalised([sum(p * chance(*world, x) for world, p in worlds.items()) for x in range(3)])


def least_hazard(kind, passed):
    """The chance of a change, when this goes against the habit."""
    unsuited = 0.9 * 0.3**passed
    return {"told": 0.5, "corrected": unsuited / (unsuited + 0.1)}.get(kind, 0.0)


def weight(kind, style, begins_run):
    words = max(style.variety, 1)
    return {"user": 1, "engine": 0.9, "told": 25 * words, "corrected": 35 * words if begins_run else 1}[kind]


def enumerated(events, styles):
    """p(next choice). All fills must be of one value, and a correction must not agree with the habit."""
    worlds, leader = {(style, EMPTY): style.share for style in styles}, None
    for kind, x, passed in counted(events):
        after = defaultdict(float)
        is_meant = kind == "told" or (kind == "corrected" and leader is None)  # It cannot be a lapse.
        for (style, old), p in worlds.items():
            hazard = max(style.hazard, least_hazard(kind, passed) * (x != leader))
            for urn, q in ((old, 1 - hazard), (EMPTY, hazard)):
                added = tuple(n + (k == x) * weight(kind, style, urn == EMPTY) for k, n in enumerate(urn))
                after[style, added] += p * q * (1 - style.lapse) * from_urn(style, urn, x)
                after[style, added if is_meant else urn] += p * q * style.lapse / 3
        worlds = after
        leader = max(range(3), key=predicted(worlds).__getitem__)
    return predicted(worlds)

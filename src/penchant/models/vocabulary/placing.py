"""Placing an argument's values on a scale such as thrift.

The best evidence is tried first: stated numbers, then what the description says of each value, then the
values' own words. The order of an enum is never evidence.
"""

from itertools import pairwise

from penchant.models.links import Link, Origin, spread
from penchant.models.vocabulary.lexicon import (
    ORDINARY,
    Levels,
    Scale,
    completed,
    general,
    negated,
    rough_level,
    scales,
    worded,
)
from penchant.models.vocabulary.numbers import prices, quantities
from penchant.models.vocabulary.reading import Reading
from penchant.models.vocabulary.text import NEGATIONS, grams, scan, words
from penchant.tools import Value
from penchant.tools.domain import as_number

MAX_OPTIONS = 24  # A longer enum is a list of things, not of tiers.
FLAG_WEIGHT = 0.7  # A flag says less about a person than a choice among tiers.


def scale_link(reading: Reading) -> Link | None:
    """The link to the first scale on which the argument's values can be placed."""
    if len(reading.options) > MAX_OPTIONS:
        return None
    spelt = {value: " ".join(words(str(value))) for value in reading.options}
    for scale in scales():
        if not scale.table.get("priced") and scale.cues.isdisjoint(reading.everything):
            continue
        if scale.has("never", reading.name) or scale.has("never_tools", grams(reading.tool.name)):
            continue
        if scale.has("never_said", reading.described):
            continue
        options = [
            v for v, text in spelt.items() if text in scale.lexicon or text not in general()["indifferent"]
        ]
        levels, weight = _flag(scale, reading) if reading.switch else _choice(scale, reading, options)
        sign = -1 if scale.table.get("falling") else 1
        if scores := spread({value: sign * level for value, level in levels.items()}):
            return Link(reading.argument.slot, scale.trait, weight, Origin.BUILT_IN, scores)
    return None


def _flag(scale: Scale, reading: Reading) -> tuple[Levels, float]:
    if scale.has("never_about", reading.topic) or scale.has("never_flags", reading.name):
        return {}, 0.0
    # The longest phrase decides, so that "rush free" overrules "rush".
    found = [
        (len(phrase), sign, phrase)
        for table in (scale, *scale.senses)
        if table["lowers"] or table["raises"]
        for key, sign in (("raises", 1), ("lowers", -1))
        for phrase in table[key] & reading.name
        if table is scale or reading.about(table["about"])
    ]
    if found:
        _, sign, phrase = max(found)
        return {value: sign * on for value, on in reading.asks_for(phrase).items()}, FLAG_WEIGHT
    said = reading.described
    sign = scale.has("said_to_raise", said) - scale.has("said_to_lower", said)
    if not NEGATIONS.isdisjoint(said | reading.name):
        return {}, 0.0
    return {value: sign * on for value, on in reading.switch.items()}, FLAG_WEIGHT


def _choice(scale: Scale, reading: Reading, options: list[Value]) -> tuple[Levels, float]:
    if scale.table.get("priced") and spread(priced := prices(scale, reading, options)):
        return priced, 1.0
    if spread(amounts := quantities(scale, reading, options)):
        return amounts, 1.0
    if len(options) < 2:
        return {}, 0.0
    named = [value for value in dict.fromkeys(value for _, _, value in reading.mentions) if value in options]
    listing = named if len(named) == len(options) else []
    if listing and scale.has("said", reading.described) and (sign := _chained(reading)):
        return {value: sign * place for place, value in enumerate(listing)}, 1.0
    for key, sign in (("ascending", 1), ("descending", -1)):
        if listing and scale.has(key, reading.described):
            return {value: sign * place for place, value in enumerate(listing)}, 1.0
    levels, weight = worded(scale, reading, {value: str(value) for value in options})
    glosses = reading.glosses
    if len(levels) < len(options) and all(words(glosses.get(value, "")) for value in options):
        # Codes and brand names say nothing themselves: "J = business".
        explained = worded(scale, reading, {v: str(v) if v in levels else glosses[v] for v in options})
        levels, weight = max((levels, weight), explained, key=lambda found: len(found[0]))
    remarked = _remarked(scale, reading, options)
    if len(levels) == len(options):
        # "Changes for a fee" is said of the cheapest fares, so only a superlative overrules known names.
        remarked = {value: remark if abs(remark) > 1 else remark / 50 for value, remark in remarked.items()}
    known = {
        v: 10 * remarked.get(v, 0) + levels.get(v, ORDINARY) for v in options if v in levels or v in remarked
    }
    if len(set(known.values())) < len(options):
        series = (_natural_order(options) if remarked else []) or listing
        if sign := _direction(series, known) if known else _builds_up(scale, reading, series):
            return {value: sign * place for place, value in enumerate(series)}, weight or 1.0
    outright = any(abs(remark) > 1 for remark in remarked.values())
    if remarked and (levels or outright or 2 * len(remarked) >= len(options) - 1):
        return {v: known[v] if v in known else rough_level(scale, v) for v in options}, weight or 1.0
    return completed(levels, options), weight


def _chained(reading: Reading) -> int:
    """1 for ``a < b < c``, -1 for ``a > b > c``, and otherwise 0."""
    text = reading.argument.description
    return {("<",): 1, (">",): -1}.get(
        tuple({text[a[1] : b[0]].strip() for a, b in pairwise(reading.mentions)}), 0
    )


def _remarked(scale: Scale, reading: Reading, options: list[Value]) -> Levels:
    """How far up or down the description puts each value: "saver is the cheapest"."""
    remarks, levels = scale.numbered("remarks"), Levels()
    if remarks.keys().isdisjoint(reading.everything):
        return {}
    for value in options:
        said = words(f"{reading.leads.get(value, '')} {reading.glosses.get(value, '')}")
        found = [remarks[phrase] * (-1 if negated(said, at) else 1) for at, phrase in scan(said, remarks)]
        if found:
            levels[value] = max(found, key=abs)
    # After the last item of a bare list comes the rest of the sentence, which is about all of them.
    if len(levels) == 1 and reading.mentions and reading.mentions[-1][2] in levels:
        others = [reading.glosses[v] for v in options if v not in levels and v in reading.glosses]
        if others and not any(map(words, others)):
            return {}
    return levels


def _natural_order(options: list[Value]) -> list[Value]:
    """Bands called A, B and C, or 1, 2 and 3, are in order, one way or the other."""
    codes = {value: "".join(words(str(value))[-1:]) for value in options}
    if all(len(code) == 1 or code.isdecimal() for code in codes.values()):
        return sorted(options, key=lambda value: (as_number(codes[value]) or 0, codes[value]))
    return []


def _direction(series: list[Value], known: Levels) -> int:
    """Whether a series rises (1) or falls (-1), if the values whose levels are known agree on that."""
    places = [place for place, value in enumerate(series) if value in known]
    steps = [known[series[b]] - known[series[a]] for a, b in pairwise(places)]
    if not any(steps):
        steps = [(known[series[place]] - ORDINARY) * (2 * place - len(series) + 1) for place in places]
    return any(step > 0 for step in steps) - any(step < 0 for step in steps)


def _builds_up(scale: Scale, reading: Reading, series: list[Value]) -> bool:
    """People describe what they sell from the bottom up: "Fern is entry only, Lotus adds a massage"."""
    sold = scale.has("selling", reading.topic) or scale.has("pointed", reading.name)
    return len(series) > 2 and sold and scale.has("building", reading.described | reading.name)

"""Placing an argument's values on a scale such as thrift.

The best evidence is tried first: stated numbers, then what the description says of each value, then the
values' own words. The order of an enum is never evidence.
"""

from collections.abc import Mapping
from itertools import combinations, pairwise

from penchant.tools import Value
from penchant.tools.values import as_number
from penchant.vocabulary.lexicon import (
    LENT_WEIGHT,
    ORDINARY,
    Levels,
    Scale,
    completed,
    general,
    is_tier,
    negated,
    rough_level,
    scales,
    worded,
)
from penchant.vocabulary.links import Link, Origin, spread
from penchant.vocabulary.numbers import allowances, helpings, price_change, prices, quantities
from penchant.vocabulary.reading import Reading
from penchant.vocabulary.text import NEGATIONS, grams, scan, words

MAX_OPTIONS = 24  # A longer enum is a list of things, not of tiers.
FLAG_WEIGHT = 0.7  # A flag says less about a person than a choice among tiers.


def scale_link(reading: Reading) -> Link | None:
    """The link to the first scale on which the argument's values can be placed."""
    if len(reading.options) > MAX_OPTIONS:
        return None
    for scale in scales():
        if not scale.table.get("priced") and scale.cues.isdisjoint(reading.everything):
            continue
        if scores := _sorted_by_price(scale, reading):
            return Link(reading.argument.slot, scale.trait, FLAG_WEIGHT, Origin.BUILT_IN, scores)
        if scale.has("never", reading.name) or scale.has("never_tools", grams(reading.tool.name)):
            continue
        if scale.has("never_said", reading.described):
            continue
        if reading.about(scale["paid"]) and not reading.about(scale["unpaid"]):
            continue
        options = [
            v
            for v, text in reading.spelt.items()
            if text in scale.lexicon or text not in general()["indifferent"]
        ]
        levels, weight = _flag(scale, reading) if reading.switch else _choice(scale, reading, options)
        sign = -1 if scale.table.get("falling") else 1
        if scores := spread({value: sign * level for value, level in levels.items()}):
            return Link(reading.argument.slot, scale.trait, weight, Origin.BUILT_IN, scores)
    return None


def _sorted_by_price(scale: Scale, reading: Reading) -> Levels:
    if reading.name.isdisjoint(("sort", "order by", "ordering", "sorting")):
        return {}
    signs = {
        value: float(scale.has("sorted_up", grams(text)) - scale.has("sorted_down", grams(text)))
        for value, text in reading.spelt.items()
    }
    return signs if {1, -1} <= set(signs.values()) else {}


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
    if not sign and scale.table.get("priced") and not scale.has("thresholds", said):
        sign = price_change(reading.argument.description)
    if not NEGATIONS.isdisjoint(said | reading.name):
        return {}, 0.0
    return {value: sign * on for value, on in reading.switch.items()}, FLAG_WEIGHT


def _choice(scale: Scale, reading: Reading, options: list[Value]) -> tuple[Levels, float]:
    if scale.table.get("priced") and spread(priced := prices(scale, reading, options)):
        return priced, 1.0
    remarked = _remarked(scale.numbered("remarks"), reading, options)
    if spread(amounts := quantities(scale, reading, options) or helpings(scale, reading, options)):
        # "Zone 1 is the most expensive" turns the numbers round.
        sign = _direction(sorted(amounts, key=amounts.__getitem__), _outright(remarked)) or 1
        return {value: sign * amount for value, amount in amounts.items()}, 1.0
    if len(options) < 2:
        return {}, 0.0
    named = [value for value in dict.fromkeys(value for _, _, value in reading.mentions) if value in options]
    sold = scale.has("selling", reading.topic)
    tier = is_tier(scale, reading) or bool(remarked if sold else _outright(remarked))
    if len(named) == len(options) and (sign := _stated_order(scale, reading, tier)):
        return _ranked(named, sign), 1.0
    levels, weight = _worded_or_glossed(scale, reading, options)
    if len(levels) == len(options) and weight == 1:
        # "Changes for a fee" is said of the cheapest fares, so only a superlative overrules known names.
        remarked = {value: remark / 50 for value, remark in remarked.items()} | _outright(remarked)
        known = {value: 10 * remarked.get(value, 0) + level for value, level in levels.items()}
        if len(set(known.values())) == len(options):
            return known, weight
    return _pieced_together(scale, reading, options, named, tier, levels, remarked), weight or LENT_WEIGHT


def _pieced_together(
    scale: Scale,
    reading: Reading,
    options: list[Value],
    named: list[Value],
    tier: bool,
    levels: Levels,
    remarked: Levels,
) -> Levels:
    """Levels from partial knowledge: what is known of some values gives the whole series a direction."""
    outright = _outright(remarked)
    if tier:
        remarked = _remarked(scale.hinted, reading, options) | outright
    known = {
        v: 10 * remarked.get(v, 0) + levels.get(v, ORDINARY) - ORDINARY
        for v in options
        if v in levels or v in remarked
    }
    if tier and len(named) == 2 < len(options) and general().has("ranging", reading.described):
        sign = _direction(named, known) if known.keys() >= set(named) else 1
        return dict.fromkeys(options, 0.0) | {named[0]: -sign, named[1]: sign}
    if (
        scale.table.get("priced")
        and not (outright or levels)
        and spread(given := allowances(scale, reading, options))
    ):
        return given
    codes = _natural_order(options) if remarked else []
    if sign := _direction(codes, known, unanimous=True):
        return _ranked(codes, sign)
    # A list whose cheapest or dearest item is in the middle is in no order.
    if len(named) == len(options) and outright.keys().isdisjoint(named[1:-1]):
        # Nor need a bare list be, so all that is known must agree with it.
        bare = sum(bool(words(reading.glosses.get(value, ""))) for value in named) < 2
        sign = _direction(named, outright) or _direction(named, known, unanimous=bare)
        if sign or (sign := not (bare and known) and _builds_up(scale, reading, named)):
            return _ranked(named, sign)
    if remarked and (levels or outright or 2 * len(remarked) >= len(options) - 1):
        return {v: known[v] if v in known else rough_level(scale, v) - ORDINARY for v in options}
    return completed(levels, options)


def _worded_or_glossed(scale: Scale, reading: Reading, options: list[Value]) -> tuple[Levels, float]:
    levels, weight = worded(scale, reading, {value: str(value) for value in options})
    glosses = reading.glosses
    if len(levels) < len(options) and all(words(glosses.get(value, "")) for value in options):
        # Codes and brand names say nothing themselves: "J = business".
        explained, _ = worded(scale, reading, {v: str(v) if v in levels else glosses[v] for v in options})
        if len(explained) > len(levels):
            return explained, LENT_WEIGHT
    return levels, weight


def _ranked(series: list[Value], sign: int) -> Levels:
    return {value: sign * place for place, value in enumerate(series)}


def _outright(remarked: Levels) -> Levels:
    """The superlatives."""
    return {value: remark for value, remark in remarked.items() if abs(remark) > 1}


def _stated_order(scale: Scale, reading: Reading, tier: bool) -> int:
    """1 or -1 if the description says which way its list of the values runs, and otherwise 0."""
    if not (tier or scale.has("said", reading.described)):
        return 0
    said = reading.described
    return _chained(reading) or (1 if scale.has("ascending", said) else -scale.has("descending", said))


def _chained(reading: Reading) -> int:
    """1 for ``a < b < c``, -1 for ``a > b > c``, and otherwise 0."""
    text = reading.argument.description
    between = {text[a[1] : b[0]].strip() for a, b in pairwise(reading.mentions)}
    return (between == {"<"}) - (between == {">"})


def _remarked(remarks: Mapping[str, float], reading: Reading, options: list[Value]) -> Levels:
    """How far up or down the description puts each value: "saver is the cheapest"."""
    levels = Levels()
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


def _direction(series: list[Value], known: Levels, unanimous: bool = False) -> int:
    """Whether a series rises (1) or falls (-1), by the vote of each pair of values whose levels are known."""
    places = [place for place, value in enumerate(series) if value in known]
    steps = [known[series[b]] - known[series[a]] for a, b in combinations(places, 2)]
    if not any(steps):
        steps = [known[series[place]] * (2 * place - len(series) + 1) for place in places]
    ups, downs = sum(step > 0 for step in steps), sum(step < 0 for step in steps)
    return 0 if unanimous and ups and downs else (ups > downs) - (ups < downs)


def _builds_up(scale: Scale, reading: Reading, series: list[Value]) -> bool:
    """People describe what they sell from the bottom up: "Fern is entry only, Lotus adds a massage"."""
    if is_tier(scale, reading):
        return scale.has("building", reading.described | reading.name) or scale.has("said", reading.described)
    return len(series) > 2 and scale.has("selling", reading.topic) and scale.has("adding", reading.described)

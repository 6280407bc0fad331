"""Placing an argument's values on a scale such as thrift.

The best evidence is tried first: stated numbers, then what the description says of each value, then the
values' own words. The order of an enum is never evidence.
"""

from collections.abc import Mapping
from itertools import combinations, pairwise

from penchant.tools import Value, as_number
from penchant.vocabulary.argument_text import ArgumentText
from penchant.vocabulary.links import Link, Origin, spread
from penchant.vocabulary.numbers import allowances, numbered_tiers, price_change, prices, quantities
from penchant.vocabulary.scales import LENT_WEIGHT, ORDINARY, Levels, Scale, is_tier, scales
from penchant.vocabulary.text import NEGATIONS, general, grams, negated, scan, words
from penchant.vocabulary.word_levels import rough_level, word_levels

MAX_OPTIONS = 24  # A longer enum is a list of things, not of tiers.
FLAG_WEIGHT = 0.7  # A flag says less about a person than a choice among tiers.
REMARK_LEVELS = 10  # A remark such as "cheaper" moves a value by the whole length of the scale.
TIE_BREAK = 50  # A remark is divided by this where it should only part values whose names are level.


def scale_link(arg: ArgumentText) -> Link | None:
    """The link to the first scale on which the argument's values can be placed."""
    if len(arg.options) > MAX_OPTIONS:
        return None
    for scale in scales():
        if scale.is_priced or not scale.cues.isdisjoint(arg.everything):
            scores, weight = _scores(scale, arg)
            if scores:
                return Link(arg.argument.slot, scale.trait, weight, Origin.BUILT_IN, scores)
    return None


def _scores(scale: Scale, arg: ArgumentText) -> tuple[Levels, float]:
    """Each value's score from -1 to 1 and the link's weight, or no scores."""
    scores = _sorted_by_price(scale, arg)
    if scores:
        return scores, FLAG_WEIGHT
    if _is_excluded(scale, arg):
        return {}, 0.0
    indifferent = general()["indifferent"]  # "Any" and "no preference" take no side.
    options = [v for v, text in arg.spelt.items() if text in scale.lexicon or text not in indifferent]
    levels, weight = _flag(scale, arg) if arg.switch else _choice(scale, arg, options)
    sign = -1 if scale.table.get("falling") else 1
    return spread({value: sign * level for value, level in levels.items()}), weight


def _is_excluded(scale: Scale, arg: ArgumentText) -> bool:
    """Do the scale's lists exclude the argument, its tool or its description outright?"""
    return (
        scale.has("never", arg.name)
        or scale.has("never_tools", grams(arg.tool.name))
        or scale.has("never_said", arg.described)
        or (arg.about(scale["paid"]) and not arg.about(scale["unpaid"]))
    )


def _sorted_by_price(scale: Scale, arg: ArgumentText) -> Levels:
    """Scores for a sort order that offers both the cheapest first and the dearest first."""
    if arg.name.isdisjoint(("sort", "order by", "ordering", "sorting")):
        return {}
    signs = {
        value: float(scale.has("sorted_up", grams(text)) - scale.has("sorted_down", grams(text)))
        for value, text in arg.spelt.items()
    }
    return signs if {1, -1} <= set(signs.values()) else {}


def _flag(scale: Scale, arg: ArgumentText) -> tuple[Levels, float]:
    """Levels for a flag, by its name or else by its description."""
    if scale.has("never_about", arg.topic) or scale.has("never_flags", arg.name):
        return {}, 0.0
    return _flag_by_name(scale, arg) or _flag_by_description(scale, arg), FLAG_WEIGHT


def _flag_by_name(scale: Scale, arg: ArgumentText) -> Levels:
    """Levels by the longest known phrase in the name, so that "rush free" overrules "rush"."""
    found = [
        (len(phrase), sign, phrase)
        for table in (scale, *scale.senses)
        for key, sign in (("raises", 1), ("lowers", -1))
        for phrase in table[key] & arg.name
        if table is scale or arg.about(table["about"])
    ]
    if not found:
        return {}
    _, sign, phrase = max(found)
    return {value: sign * on for value, on in arg.asks_for(phrase).items()}


def _flag_by_description(scale: Scale, arg: ArgumentText) -> Levels:
    """Levels by what the flag is said to do or to cost. With a negation anywhere, there are none."""
    said = arg.described
    if not NEGATIONS.isdisjoint(said | arg.name):
        return {}
    sign = scale.has("said_to_raise", said) - scale.has("said_to_lower", said)
    if not sign and scale.is_priced and not scale.has("thresholds", said):
        sign = price_change(arg.argument.description)
    return {value: sign * on for value, on in arg.switch.items()}


def _choice(scale: Scale, arg: ArgumentText, options: list[Value]) -> tuple[Levels, float]:
    """Levels for a choice among ``options``, from the best evidence that there is."""
    remarks = _remarks(scale.numbered("remarks"), arg, options)
    numbers = _by_numbers(scale, arg, options, remarks)
    if numbers:
        return numbers, 1.0
    if len(options) < 2:
        return {}, 0.0
    listed = _listed(arg, options)
    sold = scale.has("selling", arg.topic)
    tier = is_tier(scale, arg) or bool(remarks if sold else _superlatives(remarks))
    sign = _stated_order(scale, arg, tier) if len(listed) == len(options) else 0
    if sign:
        return _ranked(listed, sign), 1.0
    levels, weight = _worded_or_glossed(scale, arg, options)
    if len(levels) == len(options) and weight == 1:
        adjusted = _adjusted(levels, remarks)
        if len(set(adjusted.values())) == len(options):
            return adjusted, weight
    return _pieced_together(scale, arg, options, tier, levels, remarks), weight or LENT_WEIGHT


def _by_numbers(scale: Scale, arg: ArgumentText, options: list[Value], remarks: Levels) -> Levels:
    """Levels that the schema states: prices, or else quantities such as stars and gigabytes."""
    priced = prices(scale, arg, options) if scale.is_priced else {}
    if spread(priced):
        return priced
    amounts = quantities(scale, arg, options) or numbered_tiers(scale, arg, options)
    if not spread(amounts):
        return {}
    # "Zone 1 is the most expensive" turns the numbers round.
    sign = _direction(sorted(amounts, key=amounts.__getitem__), _superlatives(remarks)) or 1
    return {value: sign * amount for value, amount in amounts.items()}


def _listed(arg: ArgumentText, options: list[Value]) -> list[Value]:
    """The options that the description names, in its order."""
    return [value for value in dict.fromkeys(value for _, _, value in arg.mentions) if value in options]


def _adjusted(levels: Levels, remarks: Levels) -> Levels:
    """The levels of known names, which a superlative overrules and another remark only nudges.

    "Changes for a fee" speaks of a cost, but is said of the cheapest fares.
    """
    moves = {value: remark / TIE_BREAK for value, remark in remarks.items()} | _superlatives(remarks)
    return {value: REMARK_LEVELS * moves.get(value, 0) + level for value, level in levels.items()}


def _pieced_together(
    scale: Scale, arg: ArgumentText, options: list[Value], tier: bool, levels: Levels, remarks: Levels
) -> Levels:
    """Levels from partial knowledge: what is known of some values gives the whole series a direction."""
    superlatives = _superlatives(remarks)
    if tier:
        remarks = _remarks(scale.hinted, arg, options) | superlatives
    known = _offsets(options, levels, remarks)
    by_range = _by_range(arg, options, known) if tier else {}
    if by_range:
        return by_range
    if scale.is_priced and not (superlatives or levels):
        given = allowances(scale, arg, options)
        if spread(given):
            return given
    return (
        _by_codes(options, known, remarks)
        or _by_listing(scale, arg, options, known, superlatives)
        or _by_remarks(scale, options, known, levels, remarks, superlatives)
        or _with_odd_name(levels, options)
    )


def _offsets(options: list[Value], levels: Levels, remarks: Levels) -> Levels:
    """How far above the ordinary each value is, if its name or a remark tells."""
    return {
        value: REMARK_LEVELS * remarks.get(value, 0) + levels.get(value, ORDINARY) - ORDINARY
        for value in options
        if value in levels or value in remarks
    }


def _by_range(arg: ArgumentText, options: list[Value], known: Levels) -> Levels:
    """Place the two ends of "from Pearl up to Diamond", with the other values between them."""
    ends = _listed(arg, options)
    if not (len(ends) == 2 < len(options) and general().has("ranging", arg.described)):
        return {}
    sign = _direction(ends, known) if known.keys() >= set(ends) else 1
    return dict.fromkeys(options, 0.0) | {ends[0]: -sign, ends[1]: sign}


def _by_codes(options: list[Value], known: Levels, remarks: Levels) -> Levels:
    """Rank bands called A, B and C, or 1, 2 and 3, in the direction that all known ones agree on."""
    codes = {value: "".join(words(str(value))[-1:]) for value in options}
    if not remarks or not all(len(code) == 1 or code.isdecimal() for code in codes.values()):
        return {}
    series = sorted(options, key=lambda value: (as_number(codes[value]) or 0, codes[value]))
    sign = _direction(series, known, unanimous=True)
    return _ranked(series, sign) if sign else {}


def _by_listing(
    scale: Scale, arg: ArgumentText, options: list[Value], known: Levels, superlatives: Levels
) -> Levels:
    """Rank the values in the order that the description lists them, if something gives it a direction."""
    listed = _listed(arg, options)
    # A list whose cheapest or dearest item is in the middle is in no order.
    if len(listed) != len(options) or not superlatives.keys().isdisjoint(listed[1:-1]):
        return {}
    # A list that explains no item may be in any order, so all that is known must agree with it.
    bare = sum(bool(words(arg.glosses.get(value, ""))) for value in listed) < 2
    sign = _direction(listed, superlatives) or _direction(listed, known, unanimous=bare)
    if not sign and not (bare and known):
        sign = _builds_up(scale, arg, listed)
    return _ranked(listed, sign) if sign else {}


def _by_remarks(
    scale: Scale, options: list[Value], known: Levels, levels: Levels, remarks: Levels, superlatives: Levels
) -> Levels:
    """Keep what is known and guess the rest, if remarks cover about half of the values or have support."""
    if not remarks or not (levels or superlatives or 2 * len(remarks) >= len(options) - 1):
        return {}
    return {v: known[v] if v in known else rough_level(scale, v) - ORDINARY for v in options}


def _with_odd_name(levels: Levels, options: list[Value]) -> Levels:
    """Place a single unknown name: on top beside "basic" and "standard", below "pro" and "max"."""
    unknown = [value for value in options if value not in levels]
    if len(unknown) != 1 or not levels:
        return levels
    if max(levels.values()) <= ORDINARY + 0.5:
        return levels | {unknown[0]: ORDINARY + 2}
    return levels | {unknown[0]: ORDINARY - 1} if min(levels.values()) > ORDINARY else levels


def _worded_or_glossed(scale: Scale, arg: ArgumentText, options: list[Value]) -> tuple[Levels, float]:
    """Levels by the values' words, or by what the description says of those that are unknown."""
    levels, weight = word_levels(scale, arg, {value: str(value) for value in options})
    glosses = arg.glosses
    if len(levels) < len(options) and all(words(glosses.get(value, "")) for value in options):
        # Codes and brand names say nothing themselves: "J = business".
        explained, _ = word_levels(scale, arg, {v: str(v) if v in levels else glosses[v] for v in options})
        if len(explained) > len(levels):
            return explained, LENT_WEIGHT
    return levels, weight


def _ranked(series: list[Value], sign: int) -> Levels:
    return {value: sign * place for place, value in enumerate(series)}


def _superlatives(remarks: Levels) -> Levels:
    """The remarks such as "cheapest", as opposed to "cheaper"."""
    return {value: remark for value, remark in remarks.items() if abs(remark) > 1}


def _stated_order(scale: Scale, arg: ArgumentText, tier: bool) -> int:
    """1 or -1 if the description says which way its list of the values runs, and otherwise 0."""
    said = arg.described
    if not (tier or scale.has("said", said)):
        return 0
    return _chained(arg) or (1 if scale.has("ascending", said) else -scale.has("descending", said))


def _chained(arg: ArgumentText) -> int:
    """1 for ``a < b < c``, -1 for ``a > b > c``, and otherwise 0."""
    text = arg.argument.description
    between = {text[a[1] : b[0]].strip() for a, b in pairwise(arg.mentions)}
    return (between == {"<"}) - (between == {">"})


def _remarks(remarks: Mapping[str, float], arg: ArgumentText, options: list[Value]) -> Levels:
    """How far up or down the description puts each value: "saver is the cheapest"."""
    if remarks.keys().isdisjoint(arg.everything):
        return {}
    levels = Levels()
    for value in options:
        said = words(f"{arg.leads.get(value, '')} {arg.glosses.get(value, '')}")
        found = [remarks[phrase] * (-1 if negated(said, at) else 1) for at, phrase in scan(said, remarks)]
        if found:
            levels[value] = max(found, key=abs)
    return {} if _is_about_all(arg, options, levels) else levels


def _is_about_all(arg: ArgumentText, options: list[Value], remarks: Levels) -> bool:
    """Is the only remark the rest of the sentence after a bare list, as in "A, B or C, for a fee"?"""
    if len(remarks) != 1 or not arg.mentions or arg.mentions[-1][2] not in remarks:
        return False
    others = [arg.glosses[v] for v in options if v not in remarks and v in arg.glosses]
    return bool(others) and not any(map(words, others))


def _direction(series: list[Value], known: Levels, unanimous: bool = False) -> int:
    """Whether a series rises (1) or falls (-1), by the vote of each pair of values whose levels are known."""
    places = [place for place, value in enumerate(series) if value in known]
    steps = [known[series[b]] - known[series[a]] for a, b in combinations(places, 2)]
    if not any(steps):
        steps = [known[series[place]] * (2 * place - len(series) + 1) for place in places]
    ups, downs = sum(step > 0 for step in steps), sum(step < 0 for step in steps)
    return 0 if unanimous and ups and downs else (ups > downs) - (ups < downs)


def _builds_up(scale: Scale, arg: ArgumentText, series: list[Value]) -> bool:
    """Does the description start at the bottom, as in "Fern is entry only, Lotus adds a massage"?"""
    if is_tier(scale, arg):
        return scale.has("building", arg.described | arg.name) or scale.has("said", arg.described)
    return len(series) > 2 and scale.has("selling", arg.topic) and scale.has("adding", arg.described)

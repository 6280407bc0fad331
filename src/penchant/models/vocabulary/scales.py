"""Placing an argument's values on a scale such as thrift.

Each scale has a lexicon that gives words a level from 0 to 10, and senses that add the words of one
trade ("compact" is cheap among cars and means nothing elsewhere). The best evidence is tried first:
stated prices, then what the description says of each value, then the values' own words. The order of an
enum is never evidence.
"""

import re
from collections.abc import Mapping
from functools import cache, cached_property
from statistics import fmean

from penchant.models.links import Link, Origin, Trait, spread
from penchant.models.vocabulary.reading import Reading
from penchant.models.vocabulary.text import NEGATIONS, Entry, Phrases, grams, read, scan, words
from penchant.tools import Value

Levels = dict[Value, float]

ORDINARY = 4.0  # The level of "standard".
MAX_OPTIONS = 24  # A longer enum is a list of things, not of tiers.
FLAG_WEIGHT = 0.7  # A flag says less about a person than a choice among tiers.

_SUM = r"(\d[\d,]{0,12}(?:\.\d{1,6})?)"
_PRICE = re.compile(rf"[$€£¥₹]\s?{_SUM}|{_SUM}\s?(?:[$€£]|(?:usd|eur|gbp|dollars?|euros?|credits?)\b)", re.I)
_SIGNS = re.compile(r"[$€£¥₹]{1,5}")
_QUANTITY = re.compile(r"(\d{1,12}(?:\.\d{1,6})?)[ -]?([a-z]*)")


class Scale(Entry):
    """One scale's vocabulary. ``thrift.toml`` explains the keys."""

    @cached_property
    def trait(self) -> Trait:
        return Trait(self.table["name"], "scale", self.table["low"], self.table["high"])

    @cached_property
    def senses(self) -> list[Entry]:
        return [Entry(table) for table in self.table.get("sense", ())]

    @cached_property
    def quantities(self) -> list[Entry]:
        return [Entry(table) for table in self.table.get("quantity", ())]

    @cached_property
    def lexicon(self) -> dict[str, float]:
        return dict.fromkeys(self.numbered("shifts"), ORDINARY) | self.numbered("levels")


@cache
def scales() -> tuple[Scale, ...]:
    """In order of precedence: a "green" tariff that also costs more is about eco, not thrift."""
    return (*map(Scale, read("scales")["scale"]), Scale(read("thrift")))


@cache
def general() -> Entry:
    """The words that mean the same on every scale."""
    return Entry(read("general"))


def scale_link(reading: Reading) -> Link | None:
    """The link to the first scale on which the argument's values can be placed."""
    if len(reading.options) > MAX_OPTIONS:
        return None
    options = [v for v in reading.options if " ".join(words(str(v))) not in general()["indifferent"]]
    for scale in scales():
        if scale.has("never", reading.name):
            continue
        levels, weight = _flag(scale, reading) if reading.switch else _choice(scale, reading, options)
        sign = -1 if scale.table.get("falling") else 1
        if scores := spread({value: sign * level for value, level in levels.items()}):
            return Link(reading.argument.slot, scale.trait, weight, Origin.BUILT_IN, scores)
    return None


def _flag(scale: Scale, reading: Reading) -> tuple[Levels, float]:
    if scale.has("never_about", reading.topic) or scale.has("never_flags", reading.name):
        return {}, 0.0
    # The longest phrase decides, so that "rush free" overrules "rush".
    sides = (("raises", 1), ("lowers", -1))
    tables = [scale, *(sense for sense in scale.senses if sense["lowers"] and reading.about(sense["about"]))]
    if found := [
        (len(p), sign, p) for table in tables for key, sign in sides for p in table[key] & reading.name
    ]:
        _, sign, phrase = max(found)
        return {value: sign * on for value, on in reading.asks_for(phrase).items()}, FLAG_WEIGHT
    said = reading.described
    sign = scale.has("said_to_raise", said) - scale.has("said_to_lower", said)
    if not NEGATIONS.isdisjoint(said | reading.name):
        return {}, 0.0
    return {value: sign * on for value, on in reading.switch.items()}, FLAG_WEIGHT


def _choice(scale: Scale, reading: Reading, options: list[Value]) -> tuple[Levels, float]:
    if scale.table.get("priced") and spread(prices := _prices(scale, reading, options)):
        return prices, 1.0
    if spread(amounts := _quantities(scale, reading, options)):
        return amounts, 1.0
    if len(options) < 2:
        return {}, 0.0
    if listed := _listed(scale, reading, options):
        return listed, 1.0
    worded, weight = _worded(scale, reading, {value: str(value) for value in options})
    glosses = reading.glosses
    if len(worded) < len(options) and all(words(glosses.get(value, "")) for value in options):
        # Codes and brand names say nothing themselves: "J = business".
        explained = _worded(scale, reading, {v: str(v) if v in worded else glosses[v] for v in options})
        worded, weight = max((worded, weight), explained, key=lambda found: len(found[0]))
    remarked = _remarked(scale, reading, options)
    if not remarked or (not worded and 2 * len(remarked) < len(options) - 1):
        return worded, weight
    # "Cheapest" outweighs any name, while names still order the values of which the same is said.
    return {v: 10 * remarked.get(v, 0) + worded.get(v, ORDINARY) for v in options}, weight or 1.0


def _prices(scale: Scale, reading: Reading, options: list[Value]) -> Levels:
    """Prices such as ``$$`` or ``"plus ($9 a month)"``, if nearly all of the values have one."""
    prices: Levels = {}
    for value in options:
        text = f"{value} {reading.glosses.get(value, '')}"
        if _SIGNS.fullmatch(str(value)):
            prices[value] = len(str(value))
        elif match := _PRICE.search(text):
            # Bare sums, as on a gift card, are amounts; bands of prices are quantities.
            if (_PRICE.search(str(value)) and len(words(str(value))) < 2) or scale.has(
                "not_prices", grams(text)
            ):
                return {}
            prices[value] = float((match[1] or match[2]).replace(",", ""))
        elif scale.has("gratis", grams(text)):
            prices[value] = 0.0
    return prices if len(prices) >= max(0.75 * len(options), len(options) - 1) else {}


def _quantities(scale: Scale, reading: Reading, options: list[Value]) -> Levels:
    """Numbers that stand for a level: hotel stars, a price band, gigabytes."""
    for entry in scale.quantities:
        described = entry.has("said", reading.described) and not entry.has("never", reading.described)
        if not (described or entry.has("names", reading.name)) or entry.has("never", reading.name):
            continue
        if (entry["about"] and not reading.about(entry["about"])) or reading.about(entry["never_about"]):
            continue
        domain, candidates = reading.argument.domain, options
        if domain.values is None and len(options) < 3:
            usual = map(domain.canonical, entry.table.get("usual", ()))
            candidates = [value for value in usual if value is not None]
        sign = -1 if entry.table.get("inverse") else 1
        amounts = {v: sign * amount for v in candidates if (amount := _amount(str(v))) is not None}
        if len(amounts) == len(candidates):
            return amounts
    return {}


def _amount(text: str) -> float | None:
    """The number in ``"512GB"``, ``"two_days"`` or ``"under 50"``; of a band, its middle."""
    numbers, units = general().numbered("numbers"), general().numbered("units")
    plain = text.lower().replace(",", "").replace("_", " ")
    plain = re.sub(r"[a-z]+", lambda word: str(numbers.get(word[0], word[0])), plain)
    if not (found := _QUANTITY.findall(plain)):
        return None
    last = units.get("".join(words(found[-1][1])), 1)
    amount = fmean(float(number) * units.get("".join(words(unit)), last) for number, unit in found)
    return amount * (0.99 if "<" in text or general().has("below", words(text)) else 1)


def _listed(scale: Scale, reading: Reading, options: list[Value]) -> Levels:
    """The description's own ranking: "from cheapest to dearest: a, b, c"."""
    for key, sign in (("ascending", 1), ("descending", -1)):
        if scale.has(key, reading.described):
            named = list(dict.fromkeys(value for _, _, value in reading.mentions if value in options))
            if len(named) == len(options):
                return {value: sign * place for place, value in enumerate(named)}
    return {}


def _remarked(scale: Scale, reading: Reading, options: list[Value]) -> Levels:
    """How far up or down the description puts each value: "saver is the cheapest"."""
    remarks, levels = scale.numbered("remarks"), Levels()
    for value in options:
        said = words(reading.glosses.get(value, ""))
        found = [remarks[phrase] * (-1 if _negated(said, at) else 1) for at, phrase in scan(said, remarks)]
        if found:
            levels[value] = max(found, key=abs)
    # After the last item of a bare list comes the rest of the sentence, which is about all of them.
    if len(levels) == 1 and reading.mentions and reading.mentions[-1][2] in levels:
        others = [reading.glosses[v] for v in options if v not in levels and v in reading.glosses]
        if others and not any(map(words, others)):
            return {}
    return levels


def _worded(scale: Scale, reading: Reading, texts: Mapping[Value, str]) -> tuple[Levels, float]:
    """Levels from the words of each value, if enough are known and something shows that they are tiers."""
    said = frozenset[str]().union(*map(grams, texts.values()))
    telling, pointed = scale["telling"] & said, scale.has("pointed", reading.name)
    if scale.has("never_values", reading.offered):
        return {}, 0.0
    if not (pointed or telling - scale["ambiguous"]) and reading.about(scale["never_about"]):
        return {}, 0.0
    named = pointed or scale.has("names", reading.name) or scale.has("said", reading.described)
    # The sense that knows most of the words has the last say on each.
    senses = [sense for sense in scale.senses if _applies(sense, reading, said)]
    senses.sort(key=lambda sense: len(said.intersection(sense.numbered("levels"))))
    if not (telling or named or senses):
        return {}, 0.0
    lexicon: dict[str, float] = {}
    for table in (scale.lexicon, *(sense.numbered("levels") for sense in senses)):
        lexicon.update((phrase, table[phrase]) for phrase in said.intersection(table))
    # Low, medium and high could be of anything.
    pointed = pointed or any(sense["values"] for sense in senses)
    if general()["faint"].issuperset(lexicon) and not (pointed or scale.has("said", reading.opening)):
        return {}, 0.0
    shared = frozenset.intersection(*(frozenset(words(text)) for text in texts.values()))
    levels = {
        v: level for v, text in texts.items() if (level := _level(scale, lexicon, text, shared)) is not None
    }
    known = len(levels) / len(texts)
    if telling and len(set(levels.values())) == 1 and len(texts) <= 3 and (named or known >= 0.5):
        levels = dict.fromkeys(texts, ORDINARY) | levels
    elif known < (0.5 if named or len(telling) > 1 else 0.6):
        return {}, 0.0
    if not spread(levels) or max(levels.values()) < scale.table.get("reach", 0):
        return {}, 0.0
    return levels, senses[-1].table.get("weight", 1.0) if senses and not telling else 1.0


def _applies(sense: Entry, reading: Reading, said: Phrases) -> bool:
    return (
        reading.about(sense["about"])
        and (not sense["names"] or sense.has("names", reading.name))
        and (not sense["values"] or sense.has("values", reading.offered))
        and not said.isdisjoint(sense.numbered("levels"))
    )


def _level(scale: Scale, lexicon: Mapping[str, float], text: str, shared: Phrases) -> float | None:
    """The mean level of a value's words, moved by such words as "plus". Those in ``shared`` say nothing."""
    said, shifts = words(text.replace("+", " plus")), scale.numbered("shifts")
    found = [(at, phrase) for at, phrase in scan(said, lexicon) if phrase not in shared]
    if not found:
        return ORDINARY if shared and shared.issuperset(said) else None
    nouns = [(at, phrase) for at, phrase in found if phrase not in shifts] or found[-1:]
    level = fmean(2 * ORDINARY - lexicon[p] if _negated(said, at) else lexicon[p] for at, p in nouns)
    return level + sum(shifts[phrase] for at, phrase in found if (at, phrase) not in nouns)


def _negated(said: tuple[str, ...], at: int) -> bool:
    return at > 0 and said[at - 1] in NEGATIONS

"""Placing an argument's values on a scale such as thrift.

Each scale has a lexicon that gives words a level from 0 to 10, and senses that add the words of one
trade ("compact" is cheap among cars and means nothing elsewhere). The best evidence is tried first:
stated prices, then what the description says of each value, then the values' own words. The order of an
enum is never evidence.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from statistics import fmean
from typing import Any

from penchant.models.links import Link, Origin, Trait, spread
from penchant.models.vocabulary.reading import Reading
from penchant.models.vocabulary.text import Phrases, grams, phrases, read, scan, words
from penchant.tools import Value

Levels = dict[Value, float]

ORDINARY = 4.0  # The level of "standard".
MAX_OPTIONS = 24  # A longer enum is a list of things, not of tiers.
FLAG_WEIGHT = 0.7  # A flag says less about a person than a choice among tiers.

_AMOUNT = r"(\d[\d,]*(?:\.\d+)?)"
_PRICE = re.compile(
    rf"[$€£¥₹]\s?{_AMOUNT}|{_AMOUNT}\s?(?:[$€£]|(?:usd|eur|gbp|dollars?|euros?|credits?)\b)", re.I
)
_SIGNS = re.compile(r"[$€£¥₹]{1,5}")
_QUANTITY = re.compile(r"(\d+(?:\.\d+)?)[ _-]?([a-z]*)")
_NEGATIONS = frozenset(("no", "not", "non", "without", "avoid", "never"))


@dataclass(frozen=True)
class Entry:
    """A table of a vocabulary file, whose lists are parsed when first needed."""

    table: Mapping[str, Any]

    def __getitem__(self, key: str) -> Phrases:
        if key not in self._lists:
            self._lists[key] = phrases(self.table.get(key, ""))
        return self._lists[key]

    def numbered(self, key: str) -> dict[str, float]:
        """A table of lists under numbers, as the number of each phrase."""
        listed = self.table.get(key, {})
        return {phrase: float(number) for number, text in listed.items() for phrase in phrases(text)}

    @cached_property
    def levels(self) -> dict[str, float]:
        return self.numbered("levels")

    @cached_property
    def _lists(self) -> dict[str, Phrases]:
        return {}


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
    def remarks(self) -> dict[str, float]:
        return self.numbered("remarks")

    @cached_property
    def shifts(self) -> dict[str, float]:
        return self.numbered("shifts")

    @cached_property
    def sizes(self) -> dict[str, float]:
        return self.numbered("sizes")

    @cached_property
    def lexicon(self) -> dict[str, float]:
        return dict.fromkeys(self.shifts, ORDINARY) | self.levels


@cache
def scales() -> tuple[Scale, ...]:
    """In order of precedence: a "green" tariff that also costs more is about eco, not thrift."""
    return (*map(Scale, read("scales")["scale"]), Scale(read("thrift")))


def scale_link(reading: Reading) -> Link | None:
    """The link to the first scale on which the argument's values can be placed."""
    if len(reading.options) > MAX_OPTIONS:
        return None
    for scale in scales():
        if not scale["never"].isdisjoint(reading.name):
            continue
        levels, weight = _flag(scale, reading) if reading.switch else _choice(scale, reading)
        if scale.table.get("falling"):
            levels = {value: -level for value, level in levels.items()}
        if scores := spread(levels):
            return Link(reading.argument.slot, scale.trait, weight, Origin.BUILT_IN, scores)
    return None


def _flag(scale: Scale, reading: Reading) -> tuple[Levels, float]:
    if reading.about(scale["never_about"]) or not scale["never_flags"].isdisjoint(reading.name):
        return {}, 0.0
    # The longest phrase decides, so that "non refundable" or "free upgrade" can overrule a part of itself.
    found = [
        (len(p), sign, p) for key, sign in (("raises", 1), ("lowers", -1)) for p in scale[key] & reading.name
    ]
    if found:
        _, sign, phrase = max(found)
        return {value: sign * on for value, on in reading.asks_for(phrase).items()}, FLAG_WEIGHT
    said = reading.described
    priced = scale.table.get("priced") and _PRICE.search(reading.argument.description[:200])
    up, down = not scale["said_to_raise"].isdisjoint(said), not scale["said_to_lower"].isdisjoint(said)
    if (up and down) or not (up or down or priced) or not _NEGATIONS.isdisjoint(said | reading.name):
        return {}, 0.0
    return {value: -on if down else on for value, on in reading.switch.items()}, FLAG_WEIGHT


def _choice(scale: Scale, reading: Reading) -> tuple[Levels, float]:
    options = [v for v in reading.options if " ".join(words(str(v))) not in scales()[-1]["indifferent"]]
    if scale.table.get("priced") and spread(prices := _prices(reading, options)):
        return prices, 1.0
    if spread(amounts := _quantities(scale, reading, options)):
        return amounts, 1.0
    if len(options) < 2:
        return {}, 0.0
    if listed := _listed(scale, reading, options):
        return listed, 1.0
    remarked = _remarked(scale, reading, options)
    worded, weight = _worded(scale, reading, options)
    if not remarked or (not worded and 2 * len(remarked) < len(options) - 1):
        return worded, weight
    # "Cheapest" outweighs any name, while names still order the values of which the same is said.
    return {v: 10 * remarked.get(v, 0) + worded.get(v, ORDINARY) for v in options}, weight or 1.0


def _prices(reading: Reading, options: list[Value]) -> Levels:
    """Prices such as ``$$`` or ``"plus ($9 a month)"``, if most of the values have one."""
    prices: Levels = {}
    for value in options:
        text = f"{value} {reading.glosses.get(value, '')}"
        if _SIGNS.fullmatch(str(value)):
            prices[value] = len(str(value))
        elif match := _PRICE.search(text):
            if match.start() == 0 and not _PRICE.sub("", str(value)).strip():
                return {}  # Bare sums, as on a gift card, are amounts.
            prices[value] = float((match[1] or match[2]).replace(",", ""))
        elif not grams(text).isdisjoint(("free", "included", "no charge", "no extra", "none")):
            prices[value] = 0.0
    return prices if len(prices) >= 0.75 * len(options) and len(prices) >= len(options) - 1 else {}


def _quantities(scale: Scale, reading: Reading, options: list[Value]) -> Levels:
    """Numbers that stand for a level: hotel stars, a price band, gigabytes."""
    for entry in scale.quantities:
        if entry["names"].isdisjoint(reading.name) or not entry["never"].isdisjoint(reading.name):
            continue
        if (entry["about"] and not reading.about(entry["about"])) or reading.about(entry["never_about"]):
            continue
        domain = reading.argument.domain
        if domain.values is None and len(options) < 3:
            usual = (domain.canonical(number) for number in entry.table.get("usual", ()))
            options = [value for value in usual if value is not None]
        amounts = {v: amount for v in options if (amount := _amount(scale, str(v))) is not None}
        if len(amounts) >= max(2, len(options) - 1):
            sign = -1 if entry.table.get("inverse") else 1
            return {value: sign * amount for value, amount in amounts.items()}
    return {}


def _amount(scale: Scale, text: str) -> float | None:
    sizes, said = scale.sizes, words(text)
    if found := _QUANTITY.findall(text.lower().replace(",", "")):
        amount = fmean(float(number) * sizes.get("".join(words(unit)), 1) for number, unit in found)
        # "Under 50" comes before "50 to 100", and "200+" after "100 to 200".
        return amount * (0.99 if said[0] in ("under", "below", "less", "up") or "<" in text else 1)
    return next((sizes[word] for word in said if word in sizes), None)


def _listed(scale: Scale, reading: Reading, options: list[Value]) -> Levels:
    """The description's own ranking: "from cheapest to dearest: a, b, c"."""
    for key, sign in (("ascending", 1), ("descending", -1)):
        if not scale[key].isdisjoint(reading.described):
            named = list(dict.fromkeys(value for _, _, value in reading.mentions if value in options))
            if len(named) == len(options):
                return {value: sign * place for place, value in enumerate(named)}
    return {}


def _remarked(scale: Scale, reading: Reading, options: list[Value]) -> Levels:
    """How far up or down the description puts each value: "saver is the cheapest"."""
    levels: Levels = {}
    for value in options:
        said = words(reading.glosses.get(value, ""))
        found = [
            scale.remarks[phrase] * (-1 if _NEGATIONS.intersection(said[max(0, at - 2) : at]) else 1)
            for at, phrase in scan(said, scale.remarks)
        ]
        if found:
            levels[value] = max(found, key=abs)
    # After the last item of a bare list comes the rest of the sentence, which is about all of them.
    if len(levels) == 1 and reading.mentions and reading.mentions[-1][2] in levels:
        others = [reading.glosses[v] for v in options if v not in levels and v in reading.glosses]
        if others and all(len(words(gloss)) < 2 for gloss in others):
            return {}
    return levels


def _worded(scale: Scale, reading: Reading, options: list[Value]) -> tuple[Levels, float]:
    """Levels from the values' own words, if enough of them are known and something shows they are tiers."""
    said = frozenset[str]().union(*(grams(str(value)) for value in options))
    if not scale["never_values"].isdisjoint(said):
        return {}, 0.0
    telling = len(scale["telling"] & said)
    if not telling and reading.about(scale["never_about"]):
        return {}, 0.0
    senses = [
        sense
        for sense in scale.senses
        if reading.about(sense["about"])
        and (not sense["names"] or not sense["names"].isdisjoint(reading.name))
        and not said.isdisjoint(sense.levels)
    ]
    named = not (scale["names"].isdisjoint(reading.name) and scale["said"].isdisjoint(reading.described))
    if not (telling or named or senses):
        return {}, 0.0
    # The sense that knows most of the words has the last say on each.
    senses.sort(key=lambda sense: len(said.intersection(sense.levels)))
    special = {p: sense.levels[p] for sense in senses for p in said.intersection(sense.levels)}
    lexicon = {p: scale.lexicon[p] for p in said.intersection(scale.lexicon)} | special
    shared = frozenset.intersection(*(frozenset(words(str(value))) for value in options))
    levels = {v: level for v in options if (level := _level(scale, lexicon, str(v), shared)) is not None}
    known = len(levels) / len(options)
    if telling and len(set(levels.values())) == 1 and len(options) <= 3 and (named or known >= 0.5):
        levels = dict.fromkeys(options, ORDINARY) | levels
    elif known < (0.5 if named or telling > 1 else 0.6):
        return {}, 0.0
    if not spread(levels):
        return {}, 0.0
    return levels, senses[-1].table.get("weight", 1.0) if senses and not telling else 1.0


def _level(scale: Scale, lexicon: Mapping[str, float], text: str, shared: Phrases) -> float | None:
    """The mean level of a value's words, moved by such words as "plus". Words that all values share say nothing."""
    said = words(text.replace("+", " plus"))
    found = [(at, phrase) for at, phrase in scan(said, lexicon) if phrase not in shared]
    if not found:
        return ORDINARY if shared and shared.issuperset(said) else None
    nouns = [(at, phrase) for at, phrase in found if phrase not in scale.shifts] or found[-1:]
    levels = [
        2 * ORDINARY - lexicon[phrase] if at and said[at - 1] in _NEGATIONS else lexicon[phrase]
        for at, phrase in nouns
    ]
    level = fmean(levels)
    return level + sum(scale.shifts[phrase] for at, phrase in found if (at, phrase) not in nouns)

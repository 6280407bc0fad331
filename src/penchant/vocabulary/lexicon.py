"""The vocabulary of scales, and the level that it gives to a value's words.

Each scale has a lexicon that gives words a level from 0 to 10, and senses that add the words of one
trade ("compact" is cheap among cars and means nothing elsewhere). A sense applies when the schema speaks
of its trade, or when the values themselves are plainly its own: laminate, quartz and marble.
"""

from collections import ChainMap
from collections.abc import Mapping
from functools import cache, cached_property
from statistics import fmean

from penchant.tools import Value
from penchant.vocabulary.links import Trait, spread
from penchant.vocabulary.reading import Reading
from penchant.vocabulary.text import NEGATIONS, Entry, Phrases, grams, read, scan, words

Levels = dict[Value, float]

ORDINARY = 4.0  # The level of "standard".
LENT_WEIGHT = 0.8  # For a link that rests on words from outside the tool's own trade.
APART = 2.5  # Values whose levels differ by less could as well be a matter of taste.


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
        shifted = {phrase: ORDINARY + shift for phrase, shift in self.numbered("shifts").items()}
        return shifted | self.numbered("levels")

    @cached_property
    def cues(self) -> Phrases:
        """An argument that says none of these cannot be on a scale that has no prices."""
        keys = ("names", "pointed", "said", "telling", "raises", "lowers", "said_to_raise", "said_to_lower")
        lists = (table[key] for table in (self, *self.senses, *self.quantities) for key in keys)
        return frozenset(self.borrowed).union(self.numbered("remarks"), *lists)

    @cached_property
    def senses_with(self) -> dict[str, list[int]]:
        """For each word, the places of the senses that know it."""
        index: dict[str, list[int]] = {}
        for place, sense in enumerate(self.senses):
            for phrase in sense.numbered("levels"):
                index.setdefault(phrase, []).append(place)
        return index

    @cached_property
    def borrowed(self) -> dict[str, float]:
        """The words of every trade. The first sense to have a word keeps it."""
        return {p: level for sense in reversed(self.senses) for p, level in sense.numbered("levels").items()}

    @cached_property
    def metaphors(self) -> dict[str, float]:
        return self.numbered("metaphors")

    @cached_property
    def hinted(self) -> dict[str, float]:
        """The remarks, with those that count only where the argument is known to be on the scale."""
        marked = self["telling"] - self["ambiguous"] if self.table.get("priced") else ()
        gaps = {phrase: self.lexicon.get(phrase, ORDINARY) - ORDINARY for phrase in marked}
        tiers = {phrase: gap / abs(gap) for phrase, gap in gaps.items() if abs(gap) >= APART}
        return tiers | self.numbered("hints") | self.numbered("remarks")


@cache
def scales() -> tuple[Scale, ...]:
    """In order of precedence: a "green" tariff that also costs more is about eco, not thrift."""
    senses = [*read("outings")["sense"], *read("purchases")["sense"], *map(_ladder, read("ladders").values())]
    thrift = read("thrift") | {"sense": senses, "metaphors": read("metaphors")["levels"]}
    return tuple(map(Scale, [*read("scales")["scale"], thrift]))


def _ladder(text: str) -> dict[str, object]:
    """``"a < b, c < d"`` as a sense whose levels are evenly spaced from 1 to 9."""
    rungs = text.split("<")
    levels = {1 + 8 * n / (len(rungs) - 1): rung for n, rung in enumerate(rungs)}
    return {"ladder": True, "weight": LENT_WEIGHT, "levels": levels}


@cache
def general() -> Entry:
    """The words that mean the same on every scale."""
    return Entry(read("general"))


def is_tier(scale: Scale, reading: Reading) -> bool:
    """Does the schema show that the argument is on the scale, whatever its values are called?"""
    if scale.has("varies", reading.described):
        return True
    named, said = scale.has("names", reading.name), scale.has("said", reading.described)
    graded = scale.has("grading", reading.name) and scale.has("pointed", reading.topic)
    return (
        (scale.has("pointed", reading.name) or (named and said) or graded)
        and (said or not scale["selling"] or scale.has("selling", reading.topic))
        and not scale.has("unlikely", reading.name)
        and not scale.has("never_values", reading.spelt.values())
        and not reading.about(scale["never_about"])
    )


def worded(scale: Scale, reading: Reading, texts: Mapping[Value, str]) -> tuple[Levels, float]:
    """Levels from the words of each value, if enough are known and something shows that they are tiers."""
    said = frozenset[str]().union(*map(grams, texts.values()))
    telling = scale["telling"] & said
    plain = bool(telling - scale["ambiguous"])
    stated = scale.has("varies", reading.described)
    pointed = stated or scale.has("pointed", reading.name)
    if not stated and scale.has("never_values", reading.spelt.values()):
        return {}, 0.0
    if not (stated or plain) and scale.has("unlikely", reading.name):
        return {}, 0.0
    if not (pointed or plain) and reading.about(scale["never_about"]):
        return {}, 0.0
    named = pointed or scale.has("names", reading.name) or scale.has("said", reading.described)
    senses, sold = _senses(scale, reading, texts, said), scale.has("selling", reading.topic)
    if not (telling or named or senses or sold):
        return {}, 0.0
    lexicon: dict[str, float] = {}
    for table in (scale.lexicon, *(sense.numbered("levels") for sense in senses)):
        lexicon.update((phrase, table[phrase]) for phrase in said if phrase in table)
    # Low, medium and high could be of anything.
    tier = bool(scale.table.get("priced")) and is_tier(scale, reading)
    insisted = (
        pointed or tier or any(sense["values"] for sense in senses) or scale.has("said", reading.described)
    )
    if general()["faint"].issuperset(lexicon) and not insisted:
        return {}, 0.0
    levels = _levels(scale, lexicon, texts)
    weight, firm = senses[-1].table.get("weight", 1.0) if senses and not telling else 1.0, len(levels)
    sure = plain or stated or len(telling) > 1 or (bool(telling) and (named or sold))
    if scale.table.get("priced") and (sure or tier or (named and sold)):
        lent = _lent(scale, texts, said, levels)
        if sure or tier or max(lent.values(), default=0) - min(lent.values(), default=0) >= 2 * APART:
            levels = lent
    known, weight = len(levels) / len(texts), weight if len(levels) == firm else min(weight, LENT_WEIGHT)
    if sure and len(set(levels.values())) == 1 and len(texts) <= 3 and (named or plain or known >= 0.5):
        levels = dict.fromkeys(texts, ORDINARY) | levels
    elif known < (0.5 if pointed or sure or tier else 0.6 if telling or senses or named else 1):
        return {}, 0.0
    if not spread(levels) or max(levels.values()) < scale.table.get("reach", 0):
        return {}, 0.0
    return levels, weight


def _lent(scale: Scale, texts: Mapping[Value, str], said: Phrases, firm: Levels) -> Levels:
    """``firm``, with the rest placed by metaphors and other trades' words, but never past a plain extreme."""
    lent = {value: 0.0 for value, text in texts.items() if negated(words(text), 1)}
    for table in (scale.borrowed, scale.metaphors):
        lent |= _levels(scale, {phrase: table[phrase] for phrase in said if phrase in table}, texts)
    ceiling = max((level - 0.1 for level in firm.values() if level >= ORDINARY + 3), default=10.0)
    floor = min((level + 0.1 for level in firm.values() if level <= ORDINARY - 2), default=0.0)
    return {value: level and min(max(level, floor), ceiling) for value, level in lent.items()} | firm


def _senses(scale: Scale, reading: Reading, texts: Mapping[Value, str], said: Phrases) -> list[Entry]:
    """The senses that apply. The one that knows most of the values comes last, and so has the last say."""
    ranked = []
    goods = scale.table.get("priced") and not scale.has("operating", grams(reading.tool.name))
    # A ladder's levels are its own, so it must not reorder values that are plain without it.
    plain = {scale.lexicon.get(" ".join(words(text))) for text in texts.values()} - {None}
    goods = goods and len(plain) < len(texts)
    for place in {place for phrase in said for place in scale.senses_with.get(phrase, ())}:
        sense = scale.senses[place]
        table = sense.numbered("levels")
        hits = [found for text in texts.values() if (found := table.keys() & grams(text))]
        applies = _applies(scale, sense, reading)
        if applies or (goods and sense.table.get("ladder") and _evident(table, hits, len(texts))):
            ranked.append((len(hits), applies, sum(map(len, hits)), place))
    return [scale.senses[place] for *_, place in sorted(ranked)]


def _evident(table: Mapping[str, float], hits: list[set[str]], values: int) -> bool:
    """Do most values have a sense's words, well apart, and not only words that any trade has?"""
    if len(hits) < max(2, 0.6 * values):
        return False
    levels = [table[max(sorted(found), key=len)] for found in hits]
    own = sum(bool(found - general()["faint"] - general()["widespread"]) for found in hits)
    return own >= min(2, values - 1) and max(levels) - min(levels) >= APART


def _levels(scale: Scale, lexicon: Mapping[str, float], texts: Mapping[Value, str]) -> Levels:
    shared = frozenset.intersection(*(frozenset(words(text)) for text in texts.values()))
    found = {value: _level(scale, lexicon, text, shared) for value, text in texts.items()}
    return {value: level for value, level in found.items() if level is not None}


def completed(levels: Levels, options: list[Value]) -> Levels:
    """An odd name is the top tier beside "basic" and "standard", and the bottom beside "pro" and "max"."""
    unknown = [value for value in options if value not in levels]
    if len(unknown) != 1 or not levels:
        return levels
    if max(levels.values()) <= ORDINARY + 0.5:
        return levels | {unknown[0]: ORDINARY + 2}
    return levels | {unknown[0]: ORDINARY - 1} if min(levels.values()) > ORDINARY else levels


def rough_level(scale: Scale, value: Value) -> float:
    """The level of a value in any trade, for when it is already known to be a tier."""
    level = _level(scale, ChainMap(scale.lexicon, scale.metaphors, scale.borrowed), str(value), frozenset())
    return ORDINARY if level is None else level


def _applies(scale: Scale, sense: Entry, reading: Reading) -> bool:
    about = scale["selling"] if sense.table.get("sold") else sense["about"]
    return (
        (reading.about(about) or sense.has("telling", reading.offered))
        and (not sense["names"] or sense.has("names", reading.name))
        and (not sense["values"] or sense.has("values", reading.offered))
    )


def _level(scale: Scale, lexicon: Mapping[str, float], text: str, shared: Phrases) -> float | None:
    """The mean level of a value's words, moved by such words as "plus". Those in ``shared`` say nothing."""
    said, shifts = words(text.replace("+", " plus")), scale.numbered("shifts")
    found = [(at, phrase) for at, phrase in scan(said, lexicon) if phrase not in shared]
    if not found:
        return ORDINARY if shared and shared.issuperset(said) else None
    nouns = [(at, phrase) for at, phrase in found if phrase not in shifts] or found[-1:]
    level = fmean(2 * ORDINARY - lexicon[p] if negated(said, at) else lexicon[p] for at, p in nouns)
    return level + sum(shifts[phrase] for at, phrase in found if (at, phrase) not in nouns)


def negated(said: tuple[str, ...], at: int) -> bool:
    return 0 < at <= len(said) and said[at - 1] in NEGATIONS

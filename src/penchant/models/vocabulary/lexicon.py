"""The vocabulary of scales, and the level that it gives to a value's words.

Each scale has a lexicon that gives words a level from 0 to 10, and senses that add the words of one
trade ("compact" is cheap among cars and means nothing elsewhere).
"""

from collections import Counter
from collections.abc import Mapping
from functools import cache, cached_property
from statistics import fmean

from penchant.models.links import Trait, spread
from penchant.models.vocabulary.reading import Reading
from penchant.models.vocabulary.text import NEGATIONS, Entry, Phrases, grams, read, scan, words
from penchant.tools import Value

Levels = dict[Value, float]

ORDINARY = 4.0  # The level of "standard".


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


@cache
def scales() -> tuple[Scale, ...]:
    """In order of precedence: a "green" tariff that also costs more is about eco, not thrift."""
    thrift = read("thrift") | {"sense": read("outings")["sense"] + read("purchases")["sense"]}
    return tuple(map(Scale, [*read("scales")["scale"], thrift]))


@cache
def general() -> Entry:
    """The words that mean the same on every scale."""
    return Entry(read("general"))


def worded(scale: Scale, reading: Reading, texts: Mapping[Value, str]) -> tuple[Levels, float]:
    """Levels from the words of each value, if enough are known and something shows that they are tiers."""
    said = frozenset[str]().union(*map(grams, texts.values()))
    knowing = Counter(place for phrase in said for place in scale.senses_with.get(phrase, ()))
    if not knowing and scale.lexicon.keys().isdisjoint(said):
        return {}, 0.0
    telling = scale["telling"] & said
    plain = bool(telling - scale["ambiguous"])
    stated = scale.has("varies", reading.described)
    pointed = stated or scale.has("pointed", reading.name)
    if not stated and scale.has("never_values", reading.offered):
        return {}, 0.0
    if not (stated or plain) and scale.has("unlikely", reading.name):
        return {}, 0.0
    if not (pointed or plain) and reading.about(scale["never_about"]):
        return {}, 0.0
    named = pointed or scale.has("names", reading.name) or scale.has("said", reading.described)
    # The sense that knows most of the words has the last say on each.
    ranked = sorted(knowing, key=lambda place: (knowing[place], place))
    senses = [scale.senses[place] for place in ranked if _applies(scale.senses[place], reading)]
    if not (telling or named or senses or scale.has("selling", reading.topic)):
        return {}, 0.0
    lexicon: dict[str, float] = {}
    borrowed = [scale.borrowed] if stated else []
    for table in (*borrowed, scale.lexicon, *(sense.numbered("levels") for sense in senses)):
        lexicon.update((phrase, table[phrase]) for phrase in said if phrase in table)
    # Low, medium and high could be of anything.
    insisted = pointed or any(sense["values"] for sense in senses) or scale.has("said", reading.described)
    if general()["faint"].issuperset(lexicon) and not insisted:
        return {}, 0.0
    shared = frozenset.intersection(*(frozenset(words(text)) for text in texts.values()))
    found = {value: _level(scale, lexicon, text, shared) for value, text in texts.items()}
    levels = {value: level for value, level in found.items() if level is not None}
    known = len(levels) / len(texts)
    sure = plain or stated or (bool(telling) and named)
    if sure and len(set(levels.values())) == 1 and len(texts) <= 3 and (named or known >= 0.5):
        levels = dict.fromkeys(texts, ORDINARY) | levels
    elif known < (0.5 if named or len(telling) > 1 else 0.6 if telling or senses else 1):
        return {}, 0.0
    if not spread(levels) or max(levels.values()) < scale.table.get("reach", 0):
        return {}, 0.0
    return levels, senses[-1].table.get("weight", 1.0) if senses and not telling else 1.0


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
    level = _level(scale, scale.borrowed | scale.lexicon, str(value), frozenset())
    return ORDINARY if level is None else level


def _applies(sense: Entry, reading: Reading) -> bool:
    return (
        (reading.about(sense["about"]) or sense.has("telling", reading.offered))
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
    return at > 0 and said[at - 1] in NEGATIONS

"""The vocabulary of scales, and the level that it gives to a value's words.

Each scale has a lexicon that gives words a level from 0 to 10, and senses that add the words of one
trade ("compact" is cheap among cars and means nothing elsewhere).
"""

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


@cache
def scales() -> tuple[Scale, ...]:
    """In order of precedence: a "green" tariff that also costs more is about eco, not thrift."""
    return (*map(Scale, read("scales")["scale"]), Scale(read("thrift")))


@cache
def general() -> Entry:
    """The words that mean the same on every scale."""
    return Entry(read("general"))


def worded(scale: Scale, reading: Reading, texts: Mapping[Value, str]) -> tuple[Levels, float]:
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
    # What is sold in a choice of "lite" or "plus" needs no other sign.
    sold = scale.has("selling", reading.topic)
    if not (telling or named or senses or sold):
        return {}, 0.0
    lexicon: dict[str, float] = {}
    for table in (scale.lexicon, *(sense.numbered("levels") for sense in senses)):
        lexicon.update((phrase, table[phrase]) for phrase in said.intersection(table))
    # Low, medium and high could be of anything.
    pointed = pointed or any(sense["values"] for sense in senses)
    if general()["faint"].issuperset(lexicon) and not (pointed or scale.has("said", reading.described)):
        return {}, 0.0
    shared = frozenset.intersection(*(frozenset(words(text)) for text in texts.values()))
    levels = {
        v: level for v, text in texts.items() if (level := _level(scale, lexicon, text, shared)) is not None
    }
    known = len(levels) / len(texts)
    if telling and len(set(levels.values())) == 1 and len(texts) <= 3 and (named or known >= 0.5):
        levels = dict.fromkeys(texts, ORDINARY) | levels
    elif known < (0.5 if named or len(telling) > 1 else 0.6 if telling or senses else 1):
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
    level = fmean(2 * ORDINARY - lexicon[p] if negated(said, at) else lexicon[p] for at, p in nouns)
    return level + sum(shifts[phrase] for at, phrase in found if (at, phrase) not in nouns)


def negated(said: tuple[str, ...], at: int) -> bool:
    return at > 0 and said[at - 1] in NEGATIONS

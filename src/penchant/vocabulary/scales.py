"""The scales of the vocabulary, such as thrift and eco, as their files define them.

Each scale has a lexicon that gives words a level from 0 to 10, and senses that add the words of one
trade ("compact" is cheap among cars and means nothing elsewhere).
"""

from functools import cache, cached_property

from penchant.tools import Value
from penchant.vocabulary.argument_text import ArgumentText
from penchant.vocabulary.links import Trait
from penchant.vocabulary.text import Phrases, WordTable, read

Levels = dict[Value, float]

ORDINARY = 4.0  # The level of "standard".
LENT_WEIGHT = 0.8  # For a link that rests on words from outside the tool's own trade.
APART = 2.5  # Values whose levels differ by less could as well be a matter of taste.


class Scale(WordTable):
    """One scale's vocabulary. ``thrift.toml`` explains the keys."""

    @cached_property
    def trait(self) -> Trait:
        return Trait(self.table["name"], "scale", self.table["low"], self.table["high"])

    @cached_property
    def is_priced(self) -> bool:
        """Do its levels measure expense, so that prices place values on it?"""
        return bool(self.table.get("priced"))

    @cached_property
    def senses(self) -> list[WordTable]:
        return [WordTable(table) for table in self.table.get("sense", ())]

    @cached_property
    def quantities(self) -> list[WordTable]:
        return [WordTable(table) for table in self.table.get("quantity", ())]

    @cached_property
    def lexicon(self) -> dict[str, float]:
        shifted = {phrase: ORDINARY + shift for phrase, shift in self.numbered("shifts").items()}
        return shifted | self.numbered("levels")

    @cached_property
    def cues(self) -> Phrases:
        """The phrases that could put an argument on the scale. Only a priced scale needs none."""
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
        marked = self["telling"] - self["ambiguous"] if self.is_priced else ()
        gaps = {phrase: self.lexicon.get(phrase, ORDINARY) - ORDINARY for phrase in marked}
        tiers = {phrase: gap / abs(gap) for phrase, gap in gaps.items() if abs(gap) >= APART}
        return tiers | self.numbered("hints") | self.numbered("remarks")


@cache
def scales() -> tuple[Scale, ...]:
    """Every scale, in order of precedence: a "green" tariff that costs more is about eco, not thrift."""
    senses = [*read("outings")["sense"], *read("purchases")["sense"], *map(_ladder, read("ladders").values())]
    thrift = read("thrift") | {"sense": senses, "metaphors": read("metaphors")["levels"]}
    return tuple(map(Scale, [*read("scales")["scale"], thrift]))


def _ladder(text: str) -> dict[str, object]:
    """``"a < b, c < d"`` as a sense whose levels are evenly spaced from 1 to 9."""
    rungs = text.split("<")
    levels = {1 + 8 * n / (len(rungs) - 1): rung for n, rung in enumerate(rungs)}
    return {"ladder": True, "weight": LENT_WEIGHT, "levels": levels}


def is_tier(scale: Scale, arg: ArgumentText) -> bool:
    """Does the schema show that the argument is on the scale, whatever its values are called?"""
    if scale.has("varies", arg.described):
        return True
    said = scale.has("said", arg.described)
    named_and_said = said and scale.has("names", arg.name)
    graded = scale.has("grading", arg.name) and scale.has("pointed", arg.topic)
    if not (scale.has("pointed", arg.name) or named_and_said or graded):
        return False
    in_context = said or not scale["selling"] or scale.has("selling", arg.topic)
    return in_context and not _is_look_alike(scale, arg)


def _is_look_alike(scale: Scale, arg: ArgumentText) -> bool:
    """Does its name, a value or its topic belong to something else, as red and blue do beside "green"?"""
    return (
        scale.has("unlikely", arg.name)
        or scale.has("never_values", arg.spelt.values())
        or arg.about(scale["never_about"])
    )

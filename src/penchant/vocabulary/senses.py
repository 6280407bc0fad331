"""Which of a scale's senses apply to an argument, and so which trade's words may place its values.

A sense applies when the schema speaks of its trade, or when the values themselves are plainly its own:
laminate, quartz and marble.
"""

from collections.abc import Mapping

from penchant.tools import Value
from penchant.vocabulary.argument_text import ArgumentText
from penchant.vocabulary.scales import APART, Scale
from penchant.vocabulary.text import Phrases, WordTable, general, grams, words

LADDER_COVERAGE = 0.6  # The share of the values that a ladder must know, if nothing names its trade.


def senses_for(scale: Scale, arg: ArgumentText, texts: Mapping[Value, str], said: Phrases) -> list[WordTable]:
    """The senses that apply. The one that knows most of the values comes last, and so has the last say."""
    ranked = []
    allows_ladders = _allows_ladders(scale, arg, texts)
    for place in {place for phrase in said for place in scale.senses_with.get(phrase, ())}:
        sense = scale.senses[place]
        hits = _hits(sense, texts)
        applies = _applies(scale, sense, arg)
        if applies or (allows_ladders and _is_evident_ladder(sense, hits, len(texts))):
            ranked.append((len(hits), applies, sum(map(len, hits)), place))
    return [scale.senses[place] for *_, place in sorted(ranked)]


def _hits(sense: WordTable, texts: Mapping[Value, str]) -> list[set[str]]:
    """The sense's phrases in each value that has any."""
    found = (sense.numbered("levels").keys() & grams(text) for text in texts.values())
    return list(filter(None, found))


def _applies(scale: Scale, sense: WordTable, arg: ArgumentText) -> bool:
    """Does the schema speak of the sense's trade, with a name and values that the sense accepts?"""
    about = scale["selling"] if sense.table.get("sold") else sense["about"]
    return (
        (arg.about(about) or sense.has("telling", arg.offered))
        and (not sense["names"] or sense.has("names", arg.name))
        and (not sense["values"] or sense.has("values", arg.offered))
    )


def _allows_ladders(scale: Scale, arg: ArgumentText, texts: Mapping[Value, str]) -> bool:
    """Could the values be goods that the scale's own lexicon does not already tell apart?"""
    if not scale.is_priced or scale.has("operating", grams(arg.tool.name)):
        return False
    levels = {scale.lexicon.get(" ".join(words(text))) for text in texts.values()} - {None}
    return len(levels) < len(texts)


def _is_evident_ladder(sense: WordTable, hits: list[set[str]], values: int) -> bool:
    """Do most values have a ladder's words, well apart, and not only words that any trade has?"""
    if not sense.table.get("ladder") or len(hits) < max(2, LADDER_COVERAGE * values):
        return False
    levels = [sense.numbered("levels")[max(sorted(found), key=len)] for found in hits]
    own = sum(bool(found - general()["faint"] - general()["widespread"]) for found in hits)
    return own >= min(2, values - 1) and max(levels) - min(levels) >= APART

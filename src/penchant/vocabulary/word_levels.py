"""Placing values on a scale by their own words, as "economy" below "business".

The more surely the schema shows that the values are tiers, the fewer of them need be known words.
"""

from collections import ChainMap
from collections.abc import Mapping
from statistics import fmean

from penchant.tools import Value
from penchant.vocabulary.argument_text import ArgumentText
from penchant.vocabulary.links import spread
from penchant.vocabulary.scales import APART, LENT_WEIGHT, ORDINARY, Levels, Scale, is_tier
from penchant.vocabulary.senses import senses_for
from penchant.vocabulary.text import Phrases, Words, WordTable, general, grams, negated, scan, words

# The share of the values that must have a level, by the strength of the cues.
COVERAGE_IF_SURE, COVERAGE_IF_LIKELY, COVERAGE_OTHERWISE = 0.5, 0.6, 1.0
MAX_CONTRASTED = 3  # Among so few values, one known level is enough: the others count as ordinary.
PLAINLY_HIGH, PLAINLY_LOW = ORDINARY + 3, ORDINARY - 2  # No borrowed word goes past a value at these.


class _Cues:
    """The signs that an argument is on a scale. ``thrift.toml`` explains the lists behind them."""

    def __init__(self, scale: Scale, arg: ArgumentText, texts: Mapping[Value, str]) -> None:
        self.scale, self.arg = scale, arg
        self.phrases = frozenset[str]().union(*map(grams, texts.values()))
        # In the values: words that belong to the scale, as "recycled" does to eco. "Solar" is ambiguous.
        self.telling = scale["telling"] & self.phrases
        self.unambiguous = bool(self.telling - scale["ambiguous"])
        # In the description: that the values differ on the scale, or only a mention of its subject.
        self.stated = scale.has("varies", arg.described)
        self.said = scale.has("said", arg.described)
        # In the name as well: one that can mean nothing else, or one that often means the scale.
        self.pointed = self.stated or scale.has("pointed", arg.name)
        self.named = self.pointed or self.said or scale.has("names", arg.name)
        # In the tool: it sells something.
        self.sold = scale.has("selling", arg.topic)
        self.tier = scale.is_priced and is_tier(scale, arg)

    def is_ruled_out(self) -> bool:
        """Is there a sign against the scale that no stronger cue outweighs?"""
        scale, arg = self.scale, self.arg
        if self.stated:
            return False
        if scale.has("never_values", arg.spelt.values()):
            return True
        if self.unambiguous:
            return False
        return scale.has("unlikely", arg.name) or (not self.pointed and arg.about(scale["never_about"]))

    @property
    def is_sure(self) -> bool:
        """Is there one strong cue, or a telling word with a second cue beside it?"""
        if self.unambiguous or self.stated:
            return True
        return len(self.telling) > 1 or (bool(self.telling) and (self.named or self.sold))

    def is_likely(self, senses: list[WordTable]) -> bool:
        """Is there any cue in the argument itself?"""
        return bool(self.telling or self.named or senses)

    def trusts_faint_words(self, senses: list[WordTable]) -> bool:
        """May "low", "medium" and "high", which could be degrees of anything, be read as levels?"""
        return self.pointed or self.tier or self.said or any(sense["values"] for sense in senses)

    def coverage_needed(self, senses: list[WordTable]) -> float:
        if self.pointed or self.is_sure or self.tier:
            return COVERAGE_IF_SURE
        return COVERAGE_IF_LIKELY if self.is_likely(senses) else COVERAGE_OTHERWISE


def word_levels(scale: Scale, arg: ArgumentText, texts: Mapping[Value, str]) -> tuple[Levels, float]:
    """The level of each value by its words in ``texts``, and the link's weight. Empty if in doubt."""
    cues = _Cues(scale, arg, texts)
    if cues.is_ruled_out():
        return {}, 0.0
    senses = senses_for(scale, arg, texts, cues.phrases)
    if not (cues.is_likely(senses) or cues.sold):
        return {}, 0.0
    lexicon = _entries(cues.phrases, scale.lexicon, *(sense.numbered("levels") for sense in senses))
    if general()["faint"].issuperset(lexicon) and not cues.trusts_faint_words(senses):
        return {}, 0.0
    own = _levels(scale, lexicon, texts)
    levels = _with_borrowed(cues, texts, own)
    weight = _weight(cues, senses, has_borrowed=len(levels) > len(own))
    if _is_contrast(cues, levels, len(texts)):
        levels = dict.fromkeys(texts, ORDINARY) | levels
    elif len(levels) / len(texts) < cues.coverage_needed(senses):
        return {}, 0.0
    if not spread(levels) or max(levels.values()) < scale.table.get("reach", 0):
        return {}, 0.0
    return levels, weight


def _entries(phrases: Phrases, *tables: Mapping[str, float]) -> dict[str, float]:
    """The level of each of ``phrases`` in the last table that has it."""
    return {phrase: table[phrase] for table in tables for phrase in phrases if phrase in table}


def _weight(cues: _Cues, senses: list[WordTable], has_borrowed: bool) -> float:
    """1, or less if the levels rest only on a weak sense or partly on other trades' words."""
    weight: float = senses[-1].table.get("weight", 1.0) if senses and not cues.telling else 1.0
    return min(weight, LENT_WEIGHT) if has_borrowed else weight


def _is_contrast(cues: _Cues, levels: Levels, values: int) -> bool:
    """Does one known level stand against a value or two that are unknown, and so presumably ordinary?"""
    if not cues.is_sure or len(set(levels.values())) != 1 or values > MAX_CONTRASTED:
        return False
    return cues.named or cues.unambiguous or len(levels) / values >= COVERAGE_IF_SURE


def _with_borrowed(cues: _Cues, texts: Mapping[Value, str], own: Levels) -> Levels:
    """Add levels from other trades' words: freely for sure tiers, and for likely ones if far apart."""
    if not cues.scale.is_priced:
        return own
    if cues.is_sure or cues.tier:
        return _borrowed(cues, texts, own) | own
    if cues.named and cues.sold:
        levels = _borrowed(cues, texts, own) | own
        if levels and max(levels.values()) - min(levels.values()) >= 2 * APART:
            return levels
    return own


def _borrowed(cues: _Cues, texts: Mapping[Value, str], own: Levels) -> Levels:
    """Levels by metaphors and other trades' words, within the extremes of ``own``. "No cover" is at 0."""
    lent = {value: 0.0 for value, text in texts.items() if negated(words(text), 1)}
    for table in (cues.scale.borrowed, cues.scale.metaphors):
        lent |= _levels(cues.scale, _entries(cues.phrases, table), texts)
    ceiling = max((level - 0.1 for level in own.values() if level >= PLAINLY_HIGH), default=10.0)
    floor = min((level + 0.1 for level in own.values() if level <= PLAINLY_LOW), default=0.0)
    return {value: level and min(max(level, floor), ceiling) for value, level in lent.items()}


def _levels(scale: Scale, lexicon: Mapping[str, float], texts: Mapping[Value, str]) -> Levels:
    """The level of each value that has a word of ``lexicon``."""
    shared = frozenset.intersection(*(frozenset(words(text)) for text in texts.values()))
    found = {value: _level(scale, lexicon, text, shared) for value, text in texts.items()}
    return {value: level for value, level in found.items() if level is not None}


def _level(scale: Scale, lexicon: Mapping[str, float], text: str, shared: Phrases) -> float | None:
    """The level of one value, or ``None``. The words in ``shared``, which every value has, say nothing."""
    said, shifts = words(text.replace("+", " plus")), scale.numbered("shifts")
    found = [(at, phrase) for at, phrase in scan(said, lexicon) if phrase not in shared]
    if not found:
        return ORDINARY if shared and shared.issuperset(said) else None
    return _mean_level(lexicon, shifts, said, found)


def _mean_level(
    lexicon: Mapping[str, float], shifts: Mapping[str, float], said: Words, found: list[tuple[int, str]]
) -> float:
    """The mean level of the phrases ``found``, moved by such words as "plus". A negation mirrors a level."""
    nouns = [(at, phrase) for at, phrase in found if phrase not in shifts] or found[-1:]
    level = fmean(2 * ORDINARY - lexicon[p] if negated(said, at) else lexicon[p] for at, p in nouns)
    return level + sum(shifts[phrase] for at, phrase in found if (at, phrase) not in nouns)


def rough_level(scale: Scale, value: Value) -> float:
    """The level of a value in any trade, for when it is already known to be a tier."""
    level = _level(scale, ChainMap(scale.lexicon, scale.metaphors, scale.borrowed), str(value), frozenset())
    return ORDINARY if level is None else level

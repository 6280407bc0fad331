"""Words that bear on an argument without naming a value that can be matched: "a big pizza"."""

from collections.abc import Iterable
from typing import Any

from penchant.evidence.entities import cued, is_time
from penchant.evidence.headcount import counts_heads, speaks_of_company
from penchant.evidence.mentions import counted, possible_times, spoken, stated, units
from penchant.evidence.voice import is_one_off
from penchant.evidence.words import FILLERS, keywords, stems
from penchant.tools import Argument

# Each field: the names and labels that put an argument in it, and other words for the same matter.
_FIELDS = [
    (frozenset(stems(labels)), frozenset(stems(related)))
    for labels, related in {
        "size small large": "big bigger biggest huge giant jumbo massive enormous xl larger smaller tiny "
        "mini little regular",
        "economy business premium standard deluxe suite luxury budget": "cheap cheaper cheapest coach "
        "inexpensive affordable fancy posh luxurious splurge upgrade downgrade front flat comfortable",
        "aisle window": "view legroom legs outside sit",
        "express overnight priority fastest": "fast faster quick quickly urgent asap hurry rush slow",
        "spicy mild spice": "hot hotter fiery spicier milder bland heat",
        "temperature heating": "warm warmer cold colder cool cooler hot hotter freezing chilly",
        "indoor outdoor": "inside outside terrace patio garden",
        "volume": "loud louder quiet quieter",
        "tip": "generous generously",
    }.items()
]
_CHANGE = frozenset(stems("different unusual"))
_NEUTRAL = frozenset(stems("new usual same next other another return direct way trip morning evening"))


def alludes(argument: Argument, text: str) -> bool:
    """Does the text speak of the very matter that the argument settles?"""
    if counts_heads(argument):
        return speaks_of_company(text) or bool(cued(argument, text))
    if argument.domain.type == "string" and any(stated(argument, text).values()):
        return True
    own = set(stems(" ".join(map(str, (argument.path, *(argument.domain.values or ()))))))
    said = {word.stem for word in spoken(text)}
    return any(own & labels and said & related for labels, related in _FIELDS)


def may_bear_on(argument: Argument, text: str, others: Iterable[Any]) -> bool:
    """Might the text explain a value of this argument? ``others`` are the call's other values."""
    thing = set(keywords(argument.slot.tool))
    spent = thing | set(stems(" ".join(map(str, others))))
    said = spoken(text)
    if alludes(argument, text) or is_one_off(text):
        return True
    labels = [str(value) for value in argument.domain.values or () if isinstance(value, str)]
    about = set(keywords(" ".join([argument.keys[-1], argument.description, *labels]))) - thing
    judged = {stems(label) for label in labels}  # A whole label has been read in its sense already.
    fresh = {w.stem for w in said if w.text not in FILLERS and w.number is None and (w.stem,) not in judged}
    if any(word in _CHANGE or any(_are_akin(word, own) for own in about) for word in fresh - spent):
        return True
    loose = [at for at, word in enumerate(said) if word.number is not None and word.stem not in spent]
    if is_time(argument):
        return bool(possible_times(text)) or any(counted(said, at) <= {"time", "clock"} for at in loose)
    if argument.domain.type in ("integer", "number"):
        kinds = ((counted(said, at), said[at - 1].text) for at in loose)
        return any(kind & units(argument) if kind else before != "at" for kind, before in kinds)
    # An adjective on the thing that is asked for, as in "a monster pizza".
    return any(
        article.text in ("a", "an", "the", "really", "very")
        and noun.stem in thing
        and word.text not in FILLERS
        and word.stem not in spent | _NEUTRAL
        for article, word, noun in zip(said, said[1:], said[2:], strict=False)
    )


def _are_akin(one: str, other: str) -> bool:
    """Do two stems differ only in their endings, as "spicy" and "spice" or "brighter" and "brightness"?"""
    root = max(4, min(len(one), len(other)) - 2, max(len(one), len(other)) - 4)
    return one[:root] == other[:root]

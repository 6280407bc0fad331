"""What narrows a preference: a limit on a number, or a situation in which it holds."""

import re
from collections.abc import Collection, Mapping
from typing import Literal

from penchant.evidence.mentions import spoken
from penchant.evidence.voice import is_standing
from penchant.evidence.words import fold, keywords, stems, words

Bound = Literal["at_most", "at_least"]
Situations = Mapping[str, Collection[str]]  # Context keys, with the values that each has taken.

_DENIAL = re.compile(r"\b(?:no|not|never|nothing|\w+n't|cannot|refuse|avoid|nunca|nao|nada|jangan|tidak)\b")
_ABOVE = r"over|above|exceed\w*|beyond|past|(?:more|higher|longer)(?: \w+)? than|mai?s de|lebih dari"
_BELOW = r"under|below|within|(?:less|fewer|lower|shorter)(?: \w+)? than|menos de|kurang dari"
_CEILING = r"at most|max|maximum|up to|cap(?:ped)?|limit|ceiling|budget|(?:como |no )?maximo|maksimal"
_FLOOR = r"at least|min|minimum|al menos|pelo menos|minimo|minimal"
_NEAR = r"(?: \S+){0,3}$"
_NEVER = re.compile(
    r"\b(?:never|ever|under no circumstances|nunca|jamas|jangan pernah)\b(?! (?:been|tried|had|mind))"
)

_WHEN = r"\b(?:for|on|when|whenever|if|during|in|at|over)\b(?: [\w']+){0,3}? "
_SITUATIONS = [
    (key, value, re.compile(pattern), frozenset(keywords(synonyms)))
    for key, value, pattern, synonyms in (
        (
            "purpose",
            "work",
            rf"{_WHEN}(?:work|business) (?:trip|travel|flight|stay|dinner|lunch)|\b(?:for work|(?:on"
            rf"|for) business(?! class))\b",
            "work business",
        ),
        (
            "purpose",
            "holiday",
            rf"{_WHEN}(?:holiday|vacation|leisure|pleasure|(?:personal|private|family) (?:trip|travel))",
            "holiday holidays vacation leisure personal private",
        ),
        ("day", "weekend", rf"{_WHEN}weekends|\b(?:on|at) the weekend", "weekend"),
        ("day", "weekday", rf"{_WHEN}weekdays|\bduring the week\b", "weekday workday"),
        ("season", "winter", r"\b(?:in|during) (?:the )?winter", "winter"),
        ("season", "summer", r"\b(?:in|during) (?:the )?summer", "summer"),
        ("length", "long", rf"{_WHEN}long(?:er)?(?:[- ]haul| flights| journeys)", "long"),
        ("length", "short", rf"{_WHEN}short(?:er)?(?:[- ]haul| flights| journeys| hops)", "short"),
    )
]


def bounds(text: str, *, passing: bool = False) -> dict[float, Bound]:
    """The numbers that a sentence sets as limits. "Under 200" in a mere request is only a ``passing`` one."""
    said, found = spoken(text), dict[float, Bound]()
    for at, word in enumerate(said):
        if word.number is None:
            continue
        before = " ".join(other.text for other in said[max(0, at - 12) : at] if other.clause == word.clause)
        after = " ".join(other.text for other in said[at + 1 : at + 6] if other.clause == word.clause)
        cues = [
            (match.end(1), kind)
            for kind, pattern in enumerate((_ABOVE, _BELOW, _CEILING, _FLOOR))
            if (match := re.search(rf".*\b({pattern})\b{_NEAR}", before))
        ]
        if cues and (kind := max(cues)[1]) >= 2:
            found[word.number] = "at_most" if kind == 2 else "at_least"
        elif cues and (
            (denied := bool(_DENIAL.search(before))) or is_standing(text) or "keep" in before or passing
        ):
            found[word.number] = "at_most" if (kind == 0) == denied else "at_least"
        elif re.search(r"\b(?:at (?:the )?most|max|maximum|tops|or less|or fewer|my limit)\b", after):
            found[word.number] = "at_most"
        elif re.search(r"\b(?:at least|minimum|or more|or better|or above|and up)\b", after):
            found[word.number] = "at_least"
    return found


def is_ban(text: str) -> bool:
    """Does it rule something out for good, rather than only dislike it?"""
    return bool(_NEVER.search(fold(text)))


def condition(when: str, known: Situations) -> dict[str, str]:
    """A situation given as "key=value" or in words, in the application's own keys where they fit."""
    key, _, wanted = (part.strip() for part in when.rpartition("="))
    if not wanted:
        return {}
    theirs = [(k, v) for k, values in known.items() for v in values if stems(v) == stems(wanted)]
    if fitting := [(k, v) for k, v in theirs if k == key] or ([] if key in known else theirs):
        return dict(fitting[:1])
    denied = any(word.negated for word in words(wanted))
    found = {} if denied else situation(f"for {wanted}", known) or situation(f"in {wanted}", known)
    fits = any(value in known.get(k, ()) and (k == key or key not in known) for k, value in found.items())
    return found if found and (fits or not key) else {key or "when": wanted}


def situation(text: str, known: Situations) -> dict[str, str]:
    """The context in which a sentence holds, in the application's own keys where they fit."""
    folded = fold(text)
    for key, value, pattern, synonyms in _SITUATIONS:
        if pattern.search(folded):
            theirs = (
                (k, v) for k, values in known.items() for v in values if not synonyms.isdisjoint(keywords(v))
            )
            return dict([next(theirs, (key, value))])
    for key, values in known.items():
        for value in values:
            if keywords(value) and re.search(
                rf"{_WHEN}{re.escape(fold(value).replace('_', ' '))}s?\b", folded
            ):
                return {key: value}
    return {}

"""Finding an argument's values in a user's words, without a language model."""

import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from itertools import pairwise
from typing import Any

from penchant.erasable import erasable_cache
from penchant.evidence.glossary import gloss
from penchant.evidence.headcount import head_count
from penchant.evidence.senses import Sense, sense
from penchant.evidence.voice import assertions
from penchant.evidence.words import FILLERS, Word, fold, keywords, sentences, stem, stems, vocabulary, words
from penchant.tools import Argument, Domain, Value
from penchant.tools.domain import as_number

MAX_TEXT = 20_000  # Only this many of the user's last characters can back a value.
MONTHS = (
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
)
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_CLOCK = re.compile(r"\b\d{1,2}(?::\d\d)?\s*[ap]\.?m\b|\b\d{1,2}:\d\d\b|\bnoon\b|\bmidnight\b")
_HALF_DAY = re.compile(
    r"(?:(?<![\d:.])\b(?=\d+:\d\d)|\b(?:at|around) )(1[0-2]|[1-9])(?:[:.]([0-5]\d))?\b"
    r"(?![:.,]\d|\s*[ap]\.?m\b)"
)
_CONSENT = frozenset(stems("accept agree"))
_AVERSE = frozenset(
    map(stem, vocabulary("avoid avoidance exclude excluded no without skip disable dislike blocked"))
)
_HEADS = frozenset(map(stem, vocabulary("class seat room food cuisine mode size airlines degree celsius")))
# The same word in another sense: "a business trip" names no cabin.
_IDIOMS = re.compile(
    r"\b(?:business (?:trip|travel|meeting|partner|dinner|lunch|day|hour)s?|(?:on|for) business(?! class)"
    r"|at first|first (?:thing|time|of all|one|option|name)|the first(?! class)|^first(?=,)"
    r"|(?:this|that|the|which|no|any|the \w+|an? \w+) one\b(?! way))"
)
# What a number counts. "Two nights" says nothing about the number of passengers.
UNITS: dict[str, frozenset[str]] = {
    unit: frozenset(map(stem, names.split()))
    for unit, names in {
        "people": "people person passenger guest adult traveler traveller party diner seat ticket us pax",
        "children": "child children kid infant",
        "nights": "night day week duration stay length noches",
        "rooms": "room bedroom bed",
        "bags": "bag baggage luggage suitcase",
        "stars": "star rating",
        "stops": "stop layover connection transfer",
        "time": "hour minute min duration time wait",
        "clock": "am pm o'clock time hour",
        "distance": "km kilometer kilometre mile meter metre distance radius",
        "heat": "degree celsius fahrenheit temperature temp",
        "money": "euro dollar pound buck usd eur gbp price cost budget amount fare fee spend rate rent",
    }.items()
}


def backed(argument: Argument, value: Any, user_text: str) -> bool:
    """Do the user's own words ask for this value?

    Pasted text and questions of fact do not count, a negated mention counts against, and the last mention
    decides. Each element of an array or object must be backed.
    """
    if isinstance(value, Mapping | list | tuple):
        parts = list(value.values() if isinstance(value, Mapping) else value)
        return bool(parts) and all(backed(argument, part, user_text) for part in parts)
    if not isinstance(value, Value):
        return False
    return stance(argument, value, _asserted(user_text)) is True


@erasable_cache(4)
def _asserted(text: str) -> str:
    return "\n".join(assertions(text))[-MAX_TEXT:]


def stance(argument: Argument, value: Value, text: str) -> bool | None:
    """Is the last mention of ``value`` for it or against it? ``None`` if there is none."""
    canonical = argument.domain.canonical(value)
    value = value if canonical is None else canonical
    found = _stance(argument, value, text)
    if found is None and argument.domain.values and (english := _glossed(text)):
        return _stance(argument, value, english)
    return found


@erasable_cache(256)
def _glossed(text: str) -> str:
    return "\n".join(filter(None, map(gloss, sentences(text))))


def _stance(argument: Argument, value: Value, text: str) -> bool | None:
    said = spoken(text)
    if (truth := flag(argument.domain, value)) is not None:
        wanted = _switch(argument, said)
        return None if wanted is None else wanted == truth
    if isinstance(value, str) and _in_other_words(value, text, said):
        return True
    if (heads := head_count(argument, text)) is not None:
        return True if value == heads else None
    found = [word for word, meant in _mentions(argument, value, said) if meant is not Sense.OTHER]
    if not found:
        return None
    return found[-1].negated if is_averse(argument) else not found[-1].negated


def stated(argument: Argument, text: str) -> dict[Value, bool]:
    """Every value of a closed domain, or every number, that the text is for or against."""
    domain, said = argument.domain, spoken(text)
    values: Sequence[Value | None] = domain.values or ()
    if domain.values is None and domain.type in ("integer", "number"):
        values = [domain.canonical(word.number) for word in said if word.number is not None]
        values = [*values, domain.canonical(head_count(argument, text))]
    stances = {value: stance(argument, value, text) for value in values if value is not None}
    return {value: liked for value, liked in stances.items() if liked is not None}


def is_doubtful(argument: Argument, value: Value, text: str) -> bool:
    """Might every mention of a label be the word in another sense, as in "a large crowd"?"""
    senses = {meant for _, meant in _mentions(argument, value, spoken(text))}
    return Sense.UNSURE in senses and Sense.CHOICE not in senses


def places(argument: Argument, value: Value, said: Sequence[Word]) -> list[tuple[int, int]]:
    """Where the words spell a value in a sense that may be the argument's."""
    meant = {id(word) for word, how in _mentions(argument, value, said) if how is not Sense.OTHER}
    return [(start, end) for start, end in _spans(argument, value, said) if id(said[start]) in meant]


def flag(domain: Domain, value: Value) -> bool | None:
    """What a value means if the argument is a switch: a boolean, or an enum such as "yes" and "no"."""
    if isinstance(value, bool):
        return value
    meanings = {"yes": True, "true": True, "on": True, "no": False, "false": False, "off": False}
    if domain.values and len(domain.values) <= 3:
        found = [meanings.get(bare(str(label)).lower()) for label in (value, *domain.values)]
        # Beside a lone "yes", the other value is the "no", whatever it is called.
        return (
            False
            if found[0] is None and len(found) == 3 and True in found and value in domain.values
            else found[0]
        )
    return None


def is_averse(argument: Argument) -> bool:
    """Does the argument hold what the user does not want, as ``avoid_roads`` does?"""
    return not _AVERSE.isdisjoint(stems(argument.keys[-1])[:1] + stems(argument.keys[-1])[-1:])


def units(argument: Argument) -> set[str]:
    """What a numeric argument counts, by its name. ``price_per_night`` counts money."""
    name = set(stems(argument.path))
    found = {unit for unit, names in UNITS.items() if name & names}
    return {"money"} if "money" in found and "rating" not in argument.path else found


def counted(said: Sequence[Word], at: int) -> set[str]:
    """What the number at this place counts, by the words beside it. Empty if they do not say."""
    before = said[at - 1].text if at else ""
    after = [word for word in said[at + 1 : at + 3] if word.clause == said[at].clause]
    if before in MONTHS or (after and after[0].text in (*MONTHS, "st", "nd", "rd", "th")):
        return {"date"}
    if len(after) == 2 and after[0].text in ("a", "per", "each"):
        return {"money"}
    for word in after:
        if found := {unit for unit, names in UNITS.items() if word.stem in names}:
            return found
        if word.number is not None or (word.text in FILLERS and word.text != "of"):
            break
    alone = not after or after[0].text in FILLERS | {"tonight", "tomorrow"}
    return {"people"} if before in ("for", "para") and alone and (said[at].number or 0) <= 20 else set()


@erasable_cache(256)
def spoken(text: str) -> tuple[Word, ...]:
    """The words of an utterance, with currency signs spelled out and misleading idioms blanked."""
    text = re.sub(r"[$€£]\s?(\d[\d,.]*\d|\d)|(\d)\s?[$€£]", r"\1\2 usd ", fold(text))
    return tuple(words(_IDIOMS.sub("thing", text)))


def bare(label: str) -> str:
    """A label without the remark in brackets at its end."""
    return re.sub(r"\s*\(.*\)\s*$", "", label) or label


def _mentions(argument: Argument, value: Value, said: Sequence[Word]) -> Iterator[tuple[Word, Sense]]:
    """The first word of each mention that is not part of a longer value's, as in "premium economy"."""
    mine = _spans(argument, value, said)
    rivals = [other for other in argument.domain.values or () if mine and other != value]
    theirs = [span for other in rivals for span in _spans(argument, other, said)]
    for start, end in sorted(mine):
        if any(a <= start and end <= b and b - a > end - start for a, b in theirs):
            continue
        if as_number(value) is not None and (unit := counted(said, start)):
            named = said[end : end + 1] and said[end].stem in stems(argument.path)
            if not (named or unit & units(argument) or (not units(argument) and "date" not in unit)):
                continue
        is_label = isinstance(value, str) and argument.domain.values is not None
        yield said[start], sense(argument, said, start, end) if is_label else Sense.CHOICE


def _spans(argument: Argument, value: Value, said: Sequence[Word]) -> list[tuple[int, int]]:
    """Where a value is spelled, whatever the spacing: "wifi" is "Wi-Fi"."""
    spellings = _spellings(argument, value)
    longest = max(map(len, spellings), default=0)
    shouted = isinstance(value, str) and value.isupper() and value.lower() in FILLERS  # "IT", "US", "IN"
    breaks = len(re.findall(r"[.,;:!?(]", str(value)))  # As many as the value itself has: "St. Louis".
    found = []
    for start in range(0 if shouted else len(said)):
        head = ""
        for end in range(start, len(said)):
            if len(head) >= longest or said[end].clause - said[start].clause > breaks:
                break
            word = said[end]
            if head and isinstance(value, int | float) and word.number is not None:
                break
            if head + word.stem in spellings or head + word.text in spellings:
                found.append((start, end + 1))
            head += word.text if word.number is None else word.stem
    if (scale := str(value).lower()) in ("celsius", "fahrenheit"):  # "72°F"
        after_number = (at for at in range(1, len(said)) if said[at - 1].number is not None)
        found += [(at, at + 1) for at in after_number if said[at].text == scale[0]]
    if isinstance(value, str) and value.isupper() and len(value) > 2 and argument.domain.values:
        initials = "".join(word.text[0] for word in said)
        spelled_out = (match.span() for match in re.finditer(re.escape(value.lower()), initials))
        about = set(keywords(f"{argument.path} {argument.description}"))
        found += [(start, end) for start, end in spelled_out if said[end - 1].stem in about]
    return found


@erasable_cache(16384)
def _spellings(argument: Argument, value: Value) -> frozenset[str]:
    """A label in full, and without the words that the argument's name or its other values supply."""
    labels = {str(value), bare(str(value))}
    if argument.domain.values:
        labels |= {*bare(str(value)).split("/"), re.split(" by ", str(value))[0]}
    spellings = set()
    for label in labels:
        whole = words(label)
        forms = [whole]
        if argument.domain.values and len(whole) > 1:
            shared = set.intersection(*(set(stems(str(other))) for other in argument.domain.values))
            forms.append([word for word in whole if word.stem not in _HEADS | shared])
            if re.match(r"[A-Z][a-z]+[A-Z]", label):  # A brand goes by its first word.
                forms.append(whole[:1])
        for form in filter(None, forms):
            head = "".join(word.text if word.number is None else word.stem for word in form[:-1])
            spellings |= {head + form[-1].stem, head + form[-1].text}
    if argument.domain.values and (grade := fold(str(value))) in ("low", "big", "hot", "dim"):
        spellings |= {f"{grade}est", f"{grade}{grade[-1]}est"}  # Longer words lose the ending by stemming.
    return frozenset(spellings)


def _switch(argument: Argument, said: Sequence[Word]) -> bool | None:
    """Do the words turn a switch on or off? They must use its name: "no insurance", "avoid tolls"."""
    name = [
        key for key in keywords(argument.keys[-1]) if key not in _AVERSE and key not in ("only", "requir")
    ]
    name = [key for key in name if key not in stems(argument.slot.tool)] or name
    whole = "".join(name)  # "non_stop" may be said as one word, and "nonstop" as two.
    found = [word for word, after in pairwise(said) if word.text + after.stem == whole][-1:]
    if not (found := found or [word for word in said if word.stem == whole][-1:]):
        found = list({word.stem: word for word in said if word.stem in name}.values())
        if len(found) < max(2, len(name) / 2):
            # To refuse the thing is to withhold consent to it, but to mention it is not to give consent.
            refused = {word.stem for word in found if word.negated}
            return False if name[1:] and name[0] in _CONSENT and refused >= set(name[1:]) else None
    if is_averse(argument):
        return any(word.negated for word in found)
    # "Avoid traffic" affirms a switch whose own name says "detour to avoid traffic".
    inner = {word.stem for word in words(argument.keys[-1].replace("non", "")) if word.negated}
    return all(word.negated == (word.stem in inner) for word in found)


def _in_other_words(value: str, text: str, said: Sequence[Word]) -> bool:
    """Dates and times are said differently from how they are passed: "May 20th", "7pm"."""
    if _DATE.match(value):
        try:
            day = date.fromisoformat(value[:10])
        except ValueError:
            return False
        month = (MONTHS[day.month - 1], MONTHS[day.month - 1][:3])
        return any(
            word.text in month
            and not word.negated
            and day.day in [w.number for w in said[max(0, at - 3) : at + 3]]
            for at, word in enumerate(said)
        )
    clock = Domain("string", format="time")
    if not (key := clock.key(value)).endswith("h") or not key[0].isdigit():
        return False
    return key in map(clock.key, possible_times(text))


def possible_times(text: str) -> list[str]:
    """The times of day that a text may mean: "at 8" is 08:00 or 20:00."""
    found = _HALF_DAY.findall(fold(text))
    both = [f"{int(hour) % 12 + half:02}:{minute or '00'}" for hour, minute in found for half in (0, 12)]
    return list(dict.fromkeys([*times(text), *both]))


def times(text: str) -> list[str]:
    """The times of day in a text, as HH:MM."""
    clock = Domain("string", format="time")
    found = (time.replace("noon", "12:00").replace("midnight", "0:00") for time in _CLOCK.findall(fold(text)))
    minutes = (round(60 * float(key[:-1])) for key in map(clock.key, found) if key.endswith("h"))
    return [f"{minute // 60:02}:{minute % 60:02}" for minute in minutes]

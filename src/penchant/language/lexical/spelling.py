"""Where a sentence spells a value: a label, a name, a number, a time, a date, or the name of a switch."""

import re
from collections.abc import Iterable, Iterator
from datetime import date, timedelta
from typing import NamedTuple

from penchant.language.mentions import Mention
from penchant.language.text.sentences import Sentence, Span, parse
from penchant.language.text.tokens import spaced, stem, stems
from penchant.language.topics import Topic
from penchant.tools import Value

_CLOCK = re.compile(r"([01]?\d|2[0-3])(?:[:.]([0-5]\d))?")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")


class Spelling(NamedTuple):
    """A value, and the words that spell it. For a switch, ``value`` is the one that turns it on."""

    topic: Topic
    value: Value
    span: Span


def spellings(
    sentence: Sentence, topic: Topic, passed: Iterable[Value] = (), today: date | None = None
) -> list[Spelling]:
    """The topic's values in a sentence. Of an open text domain, only ``passed`` and seen ones are sought."""
    found = [Spelling(topic, value, span) for value, span in _found(sentence, topic, list(passed), today)]
    # "Premium economy" does not spell "economy".
    return [s for s in found if not any(_is_inside(s.span, other.span) for other in found)]


def unit_after(unit: Topic, mention: Mention) -> Value | None:
    """The label of a unit that follows a mentioned number, as in "68 degrees fahrenheit"."""
    for sentence in parse(mention.sentence) if isinstance(mention.value, int | float) else ():
        for found in spellings(sentence, unit):
            if any(word.number == mention.value for word in sentence.words[: found.span.start][-2:]):
                return found.value
    return None


def bare(label: str) -> str:
    """A label without the remark in brackets at its end."""
    return re.sub(r"\s*\(.*\)\s*$", "", label) or label


def _found(
    sentence: Sentence, topic: Topic, passed: list[Value], today: date | None
) -> Iterator[tuple[Value, Span]]:
    if topic.switch:
        yield from ((topic.switch[True], span) for span in _switch(sentence, topic))
    elif topic.is_numeric:
        yield from _numbers(sentence, topic)
    elif topic.domain.format == "time":
        yield from _times(sentence, topic, passed)
    else:
        for value in dict.fromkeys([*topic.known_values, *passed]):
            is_date = isinstance(value, str) and _DATE.match(value)
            spans = _date(sentence, str(value)[:10], today) if is_date else _label(sentence, str(value))
            yield from ((value, span) for span in spans)


def _numbers(sentence: Sentence, topic: Topic) -> Iterator[tuple[Value, Span]]:
    for at, word in enumerate(sentence.words):
        value = None if word.number is None else topic.domain.canonical(word.number)
        if value is not None:
            yield value, range(at, at + 1)


def _label(sentence: Sentence, label: str) -> list[Span]:
    spans = sentence.find_all([label, bare(label), *sentence.lexicon.spellings(spaced(label))])
    for at, word in enumerate(sentence.words[1:], 1):  # "72°F"
        if sentence.words[at - 1].text == "°" and word.text == label[:1].lower():
            spans.append(range(at, at + 1))
    return [span for span in dict.fromkeys(spans) if not _is_function_word(sentence, span, label)]


def _is_function_word(sentence: Sentence, span: Span, label: str) -> bool:
    """Is it only "a" or "us", which do not spell the size "A" and the country "US"?"""
    is_in_capitals = sentence.written(span) == label and label.isupper() and span.start > 0
    return not is_in_capitals and all(sentence.words[at].has("filler", "light") for at in span)


def _switch(sentence: Sentence, topic: Topic) -> list[Span]:
    """Where a switch is named, with or without the tool's own words: "shared" for ``shared_ride``."""
    tool = stems(topic.slot.tool)
    names = [" ".join(topic.nouns), " ".join(noun for noun in topic.nouns if stem(noun) not in tool)]
    names += [other for name in names for other in sentence.lexicon.spellings(name)]
    return list(dict.fromkeys(span for name in names if name for span in sentence.find(name)))


def _times(sentence: Sentence, topic: Topic, passed: list[Value]) -> Iterator[tuple[Value, Span]]:
    """Each of the topic's times of day that the words may mean."""
    domain = topic.domain
    known = {domain.key(value): value for value in (*topic.labels, *passed)}
    for at in range(len(sentence.words)):
        for text, span in _times_at(sentence, at):
            if not domain.is_closed or domain.key(text) in known:
                yield known.get(domain.key(text), text), span


def _times_at(sentence: Sentence, at: int) -> list[tuple[str, Span]]:
    """The times that the number at this place may be: "at 8" is 08:00 or 20:00."""
    word = sentence.words[at]
    clock = _CLOCK.fullmatch(word.text if word.text[0].isdigit() else word.stem)
    if clock is None:
        return []
    size, half = _half_day_after(sentence, at)
    around = range(max(at - 1, 0), min(at + 2, len(sentence.words)))
    if half is None and ":" not in word.text and not sentence.has(around, "clock"):
        return []
    hours = [int(clock[1])]
    if half is not None:
        hours = [hours[0] % 12 + 12 * half]
    elif hours[0] <= 12 and not word.text.startswith("0"):
        hours = [hours[0] % 12, hours[0] % 12 + 12]
    return [(f"{hour:02}:{clock[2] or '00'}", range(at, at + 1 + size)) for hour in hours]


def _half_day_after(sentence: Sentence, at: int) -> tuple[int, int | None]:
    """How many words an "am" or "p m" after this place takes, and 0 for morning or 1 for afternoon."""
    for size in (1, 2):
        text = "".join(word.text for word in sentence.words[at + 1 : at + 1 + size])
        half = sentence.lexicon.place("half_days", text)
        if half is not None:
            return size, half
    return 0, None


def _date(sentence: Sentence, text: str, today: date | None) -> list[Span]:
    """Each run of words such as "May 20th", "the 20th" or "next Monday" that fits an ISO date."""
    try:
        day = date.fromisoformat(text)
    except ValueError:
        return []
    words, spans = sentence.words, sentence.find(text).copy()
    for at, word in enumerate(words):
        ahead = sentence.lexicon.place("days", word.text)
        is_day = sentence.lexicon.place("weekdays", word.text) == day.weekday()
        is_day |= ahead is not None and today is not None and today + timedelta(ahead) == day
        around = [near for near in range(max(at - 3, 0), min(at + 4, len(words))) if words[near].has("date")]
        if is_day or (word.number == day.day and any(abs(near - at) == 1 for near in around)):
            spans.append(range(min([at, *around]), max([at, *around]) + 1))
    return list(dict.fromkeys(spans))


def _is_inside(inner: Span, outer: Span) -> bool:
    return outer.start <= inner.start and inner.stop <= outer.stop and len(outer) > len(inner)

"""Where a sentence spells a value: a label, a name, a number, a time, a date, or the name of a switch."""

import re
from collections.abc import Iterable, Iterator
from datetime import date, timedelta
from typing import NamedTuple

from penchant.language.mentions import Mention
from penchant.language.sentences import Sentence, Span, parse
from penchant.language.tokens import spaced, stem, stems
from penchant.language.topics import Topic
from penchant.tools import Value, as_number

_CLOCK = re.compile(r"([01]?\d|2[0-3])(?:[:.]([0-5]\d))?")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")


class Spelling(NamedTuple):
    """For a switch, ``value`` is the one that turns it on."""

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
        for at, word in enumerate(sentence.words):
            if word.number is not None and (value := topic.domain.canonical(word.number)) is not None:
                yield value, range(at, at + 1)
    elif topic.domain.format == "time":
        yield from _times(sentence, topic, passed)
    else:
        for value in dict.fromkeys([*(topic.domain.values or topic.seen), *passed]):
            is_date = isinstance(value, str) and _DATE.match(value)
            spans = _date(sentence, str(value)[:10], today) if is_date else _label(sentence, topic, value)
            yield from ((value, span) for span in spans)


def _label(sentence: Sentence, topic: Topic, value: Value) -> list[Span]:
    label = str(value)
    phrases = [label, bare(label), *sentence.lexicon.spellings(spaced(label))]
    spans = dict.fromkeys(span for phrase in phrases for span in sentence.find(phrase))
    for at, word in enumerate(sentence.words[1:], 1):  # "72°F"
        if sentence.words[at - 1].text == "°" and word.text == label[:1].lower():
            spans[range(at, at + 1)] = None
    # The size "A" and the country "US" are not spelled by "a" and "us".
    return [
        span
        for span in spans
        if not all(sentence.words[at].has("filler", "light") for at in span)
        or (sentence.written(span) == label and label.isupper() and span.start > 0)
    ]


def _switch(sentence: Sentence, topic: Topic) -> list[Span]:
    """A switch is spelled by its name, less the tool's own words: "shared" for ``shared_ride``."""
    tool = stems(topic.slot.tool)
    names = [" ".join(topic.nouns), " ".join(noun for noun in topic.nouns if stem(noun) not in tool)]
    names += [other for name in names for other in sentence.lexicon.spellings(name)]
    return list(dict.fromkeys(span for name in names if name for span in sentence.find(name)))


def _times(sentence: Sentence, topic: Topic, passed: list[Value]) -> Iterator[tuple[Value, Span]]:
    """Each time of day that the words may mean: "at 8" is 08:00 or 20:00."""
    words, domain = sentence.words, topic.domain
    spelled = {domain.key(value): value for value in (*(domain.values or ()), *passed)}
    for at, word in enumerate(words):
        if not (clock := _CLOCK.fullmatch(word.text if word.text[0].isdigit() else word.stem)):
            continue
        following = ["".join(w.text for w in words[at + 1 : at + 1 + size]) for size in (1, 2)]
        halves = [sentence.lexicon.place("half_days", text) for text in following]
        size, half = next(((n, h) for n, h in enumerate(halves, 1) if h is not None), (0, None))
        if not (
            size or ":" in word.text or sentence.has(range(max(at - 1, 0), min(at + 2, len(words))), "clock")
        ):
            continue
        hour = int(clock[1])
        is_open = hour <= 12 and not word.text.startswith("0")
        hours = (
            [hour % 12 + 12 * half]
            if half is not None
            else [hour % 12, hour % 12 + 12]
            if is_open
            else [hour]
        )
        for text in (f"{hour:02}:{clock[2] or '00'}" for hour in hours):
            if domain.values is None or domain.key(text) in spelled:
                yield spelled.get(domain.key(text), text), range(at, at + 1 + size)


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
        if is_day or (as_number(word.number) == day.day and any(abs(near - at) == 1 for near in around)):
            spans.append(range(min([at, *around]), max([at, *around]) + 1))
    return list(dict.fromkeys(spans))


def _is_inside(inner: Span, outer: Span) -> bool:
    return outer.start <= inner.start and inner.stop <= outer.stop and len(outer) > len(inner)

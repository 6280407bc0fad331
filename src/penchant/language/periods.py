"""The period of a limit that is on a sum, as in "never more than 500 a week"."""

from collections.abc import Iterator

from penchant.language.lexicon import english, name_words
from penchant.language.mentions import Mention, Polarity
from penchant.language.sentences import Sentence, Span, parse
from penchant.language.tokens import stems
from penchant.language.topics import Topic


def period_of(mention: Mention, topic: Topic) -> float | None:
    """The hours over which a limit adds up an argument, or ``None`` if it is a limit on each call.

    It is on each call if the argument is itself a ceiling or a rate: "50 a day" of ``price_per_day``.
    """
    hours = mention.period or next(_beside(mention), None)
    if hours is None or mention.polarity is not Polarity.AT_MOST:
        return None
    about = f"{topic.title} {topic.argument.description}"
    is_rate = hours in periods_in(about) or not name_words("rate").isdisjoint(stems(topic.title))
    return None if is_rate else hours


def periods_in(text: str) -> list[float]:
    """In hours, each period that a text names."""
    return [hours for sentence in parse(text) for _, hours in _periods(sentence)]


def _beside(mention: Mention) -> Iterator[float]:
    """The periods in the clause of the mentioned number, or in a clause that has no number of its own."""
    for sentence in parse(mention.sentence or mention.quote):
        periods = list(_periods(sentence))
        counted = {at for span, _ in periods for at in span}
        numbers = [w for at, w in enumerate(sentence.words) if w.number is not None and at not in counted]
        others = {word.clause for word in numbers if word.number != mention.value}
        others -= {word.clause for word in numbers if word.number == mention.value}
        yield from (hours for span, hours in periods if sentence.words[span.start].clause not in others)


def _periods(sentence: Sentence) -> Iterator[tuple[Span, float]]:
    lexicon = sentence.lexicon if "periods" in sentence.lexicon.tables else english()
    markers = {span.stop for word in lexicon.listed("affixes", "per") for span in sentence.find(word)}
    for hours in lexicon.tables.get("rates", ()):
        yield from ((s, float(hours)) for word in lexicon.listed("rates", hours) for s in sentence.find(word))
    for hours in lexicon.tables["periods"]:
        for span in (span for word in lexicon.listed("periods", hours) for span in sentence.find(word)):
            count = sentence.words[span.start - 1].number if span.start else None
            if (start := span.start - (count is not None)) in markers:
                yield range(start, span.stop), float(hours) * (count or 1)

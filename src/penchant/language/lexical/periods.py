"""The period of a limit that is on a sum, as in "never more than 500 a week"."""

from collections.abc import Iterator

from penchant.language.mentions import Mention, Polarity
from penchant.language.text.lexicon import english, name_words
from penchant.language.text.sentences import Sentence, Span, parse
from penchant.language.text.tokens import stems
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
        others = _clauses_of_other_numbers(sentence, mention, counted)
        yield from (hours for span, hours in periods if sentence.words[span.start].clause not in others)


def _clauses_of_other_numbers(sentence: Sentence, mention: Mention, skipped: set[int]) -> set[int]:
    numbers = [w for at, w in enumerate(sentence.words) if w.number is not None and at not in skipped]
    own = {word.clause for word in numbers if word.number == mention.value}
    return {word.clause for word in numbers} - own


def _periods(sentence: Sentence) -> Iterator[tuple[Span, float]]:
    """Each period in a sentence, such as "weekly" or "every 2 days", with its hours."""
    lexicon = sentence.lexicon if "periods" in sentence.lexicon.tables else english()
    markers = {span.stop for span in sentence.find_all(lexicon.listed("affixes", "per"))}
    for hours in lexicon.tables.get("rates", ()):
        yield from ((span, float(hours)) for span in sentence.find_all(lexicon.listed("rates", hours)))
    for hours in lexicon.tables["periods"]:
        for span in sentence.find_all(lexicon.listed("periods", hours)):
            count = sentence.words[span.start - 1].number if span.start else None
            start = span.start - (count is not None)
            if start in markers:
                yield range(start, span.stop), float(hours) * (count or 1)

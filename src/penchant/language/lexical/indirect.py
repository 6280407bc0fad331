"""Mentions that spell no value: an argument wanted or refused by name, and a yes or no to the assistant."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from penchant.language.lexical.matching import SentenceMatcher
from penchant.language.lexical.polarity import polarity_of
from penchant.language.mentions import LOOSE, PLAIN, Mention, Polarity
from penchant.language.text.lexicon import name_words
from penchant.language.text.sentences import Sentence, Span
from penchant.language.text.tokens import fold, stem
from penchant.language.topics import Topic
from penchant.tools import Value


def by_name(matcher: SentenceMatcher, topics: Sequence[Topic], turn: int) -> Iterator[tuple[Span, Mention]]:
    """Find arguments named with no value: "no starch" asks for "none", and "with starch" against it."""
    sentence = matcher.sentence
    for topic in (topic for topic in topics if topic.habit):
        spelled = {sentence.words[s.span.start].clause for s in matcher.spellings if s.topic is topic}
        negated = list(_negated_names(sentence, topic))
        wanted = [] if negated or topic.switch else _names(sentence, topic)
        for span in (*negated, *wanted):
            if sentence.words[span.start].clause in spelled:
                continue
            quote = sentence.written(sentence.clause_at(span.start))
            said = Mention(slot=topic.slot, value="", quote=quote, sentence=sentence.text, turn=turn)
            if negated:
                is_plain = not topic.switch and not matcher.is_commented(span)
                yield from ((span, mention) for mention in _refusal(topic, said, is_plain))
            else:
                doubt = replace(said, polarity=Polarity.AVOID, probability=LOOSE)
                yield from ((span, replace(doubt, value=value)) for value in _off_values(topic))


def replied_to(
    question: SentenceMatcher, topics: Sequence[Topic], agrees: bool, turn: int
) -> Iterator[Mention]:
    """What a yes or a no may mean for the values and the arguments that the assistant's question names."""
    for topic in (topic for topic in topics if topic.habit):
        said = Mention(slot=topic.slot, value="", probability=LOOSE, turn=turn)
        values = [found.value for found in question.spellings if found.topic is topic]
        if values:
            yield from _verdict(topic, said, values, agrees)
        elif not agrees and _names(question.sentence, topic):
            yield from _refusal(topic, said, is_plain=False)


def _verdict(topic: Topic, said: Mention, values: Sequence[Value], agrees: bool) -> list[Mention]:
    """Mentions for or against the values that were proposed."""
    if topic.switch:
        return [replace(said, value=topic.switch[agrees != topic.is_averse], agreed=agrees)]
    polarity = Polarity.PREFER if agrees else Polarity.AVOID
    agreed = agrees and len(set(values)) == 1
    return [replace(said, value=value, polarity=polarity, agreed=agreed) for value in values]


def _names(sentence: Sentence, topic: Topic) -> list[Span]:
    return sentence.find(" ".join(topic.nouns)) if topic.nouns else []


def _negated_names(sentence: Sentence, topic: Topic) -> Iterator[Span]:
    for span in _names(sentence, topic):
        if polarity_of(sentence, span).polarity is not Polarity.PREFER:
            yield span
    for prefix in sentence.lexicon.listed("affixes", "negation") if topic.nouns else ():
        yield from sentence.find(prefix + " ".join(topic.nouns))


def _off_values(topic: Topic) -> list[Value]:
    """The labels that mean doing without, such as "none"."""
    words = name_words("off") | name_words("empty")
    return [value for value in topic.known_values if stem(fold(str(value))) in words]


def _refusal(topic: Topic, said: Mention, is_plain: bool) -> Iterator[Mention]:
    """The value that turns an argument off, or else a doubt about each of its values."""
    values, off = topic.known_values, _off_values(topic)
    if topic.switch:
        yield replace(said, value=topic.switch[topic.is_averse], probability=LOOSE)
    elif off:
        yield replace(said, value=off[0], probability=PLAIN if is_plain else LOOSE, spelled=is_plain)
    else:
        yield from (replace(said, value=v, polarity=Polarity.AVOID, probability=LOOSE) for v in values)

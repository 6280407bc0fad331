"""The values that one sentence might be about, for a shortlist to score and a small model to pick among."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from penchant.erasable import erasable_cache
from penchant.language.lexical.spelling import bare, spellings
from penchant.language.text.lexicon import name_words
from penchant.language.text.sentences import Sentence, Span, parse
from penchant.language.text.tokens import spaced
from penchant.language.topics import Topic
from penchant.tools import Value

_ROOT = 5  # Words that begin alike count as one: "secure" and "security".
_VALUES = 12  # Of a longer enum, only values that share a word with the sentence are candidates.
_NAMES = 3


class Candidate(NamedTuple):
    """A value, and in ``span`` any words that point to it. For a switch, the value is its "on"."""

    topic: Topic
    value: Value
    span: Span
    spelled: bool


@erasable_cache(16384)
def roots(text: str) -> frozenset[str]:
    """The beginnings of the words that say what a text is about."""
    return frozenset(root for sentence in parse(spaced(text)) for root in places(sentence))


@erasable_cache(256)
def places(sentence: Sentence) -> dict[str, int]:
    """Where each root stands."""
    return {
        word.stem[:_ROOT]: at
        for at, word in enumerate(sentence.words)
        if not word.has("filler", "light", "addition", "negation") and word.stem not in name_words("generic")
    }


def label_roots(topic: Topic, value: Value) -> frozenset[str]:
    """The words that tell a value from the topic's others. A switch has only its name."""
    if topic.switch:
        return roots(" ".join(topic.nouns))
    own = roots(bare(str(value)))
    if not 1 < len(topic.labels) <= _VALUES:
        return own
    return own - frozenset.intersection(*(roots(str(label)) for label in topic.labels))


def candidates(topic: Topic, sentence: Sentence) -> Iterator[Candidate]:
    """The topic's values that a sentence spells, then those that it may paraphrase or newly name."""
    spelled = {found.value: found.span for found in spellings(sentence, topic)}
    yield from (Candidate(topic, value, span, True) for value, span in spelled.items())
    yield from (found for found in _paraphrased(topic, sentence) if found.value not in spelled)
    if topic.domain.is_text and not topic.domain.format and not spelled:
        # Any name fits an open domain, so it is this argument's only where the argument is named too.
        is_named = not roots(" ".join(topic.nouns)).isdisjoint(places(sentence))
        for span in _names(sentence, topic)[:_NAMES]:
            yield Candidate(topic, sentence.written(span), span, is_named)


def _paraphrased(topic: Topic, sentence: Sentence) -> Iterator[Candidate]:
    """Each label of a short enum, and of a long one those that share a word with the sentence."""
    values, heard = () if topic.is_numeric else topic.labels, places(sentence)
    for value in [topic.switch[True]] if topic.switch else values:
        shared = sorted(heard[root] for root in label_roots(topic, value) & heard.keys())
        if shared or len(topic.labels) <= _VALUES:
            yield Candidate(topic, value, range(shared[0], shared[0] + 1) if shared else range(0), False)


def _names(sentence: Sentence, topic: Topic) -> Sequence[Span]:
    """What could be an open value: capitalised names, or else the unknown words of a stated taste."""
    words, whole = sentence.words, range(len(sentence.words))
    unknown = _unknown_words(sentence, topic)
    capitalised = [at for at in unknown if at and sentence.text[words[at].start].isupper()]
    if capitalised:
        # "To Lisbon" says where the user is going, not what they like.
        return [run for run in _runs(capitalised) if not words[run.start - 1].has("relational")]
    runs = _runs(unknown) if sentence.has(whole, "standing", "negation") else []
    return [part for run in runs if len(run) <= 2 for part in dict.fromkeys([run[:1], run])]


def _unknown_words(sentence: Sentence, topic: Topic) -> list[int]:
    """The places of the words that are no number, and are in neither the lexicon nor the topic's name."""
    own = roots(f"{topic.title} {topic.slot.tool}")
    words = enumerate(sentence.words)
    return [
        at for at, word in words if not word.tags and word.number is None and word.stem[:_ROOT] not in own
    ]


def _runs(places: Sequence[int]) -> list[Span]:
    runs: list[Span] = []
    for at in places:
        runs.append(range(runs.pop().start if runs and runs[-1].stop == at else at, at + 1))
    return runs

"""The values that one sentence might be about, for a shortlist to score and a small model to pick among."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from penchant.erasable import erasable_cache
from penchant.language.lexicon import name_words
from penchant.language.sentences import Sentence, Span, parse
from penchant.language.spelling import bare, spellings
from penchant.language.tokens import spaced
from penchant.language.topics import Topic
from penchant.tools import Value

_ROOT = 5  # Words that begin alike count as one: "secure" and "security".
_VALUES = 12  # Of a longer enum, only values that share a word with the sentence are candidates.
_NAMES = 3


class Candidate(NamedTuple):
    """``span`` holds the words that point to the value, if any do. For a switch, the value is its "on"."""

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
    values = topic.domain.values or ()
    common = (
        frozenset.intersection(*(roots(str(v)) for v in values))
        if 1 < len(values) <= _VALUES
        else frozenset()
    )
    return roots(bare(str(value))) - common


def candidates(topic: Topic, sentence: Sentence) -> Iterator[Candidate]:
    spelled = {found.value: found.span for found in spellings(sentence, topic)}
    yield from (Candidate(topic, value, span, True) for value, span in spelled.items())
    heard, values = places(sentence), topic.domain.values or ()
    for value in [topic.switch[True]] if topic.switch else () if topic.is_numeric else values:
        shared = sorted(heard[root] for root in label_roots(topic, value) & heard.keys())
        if value not in spelled and (shared or len(values) <= _VALUES):
            yield Candidate(topic, value, range(shared[0], shared[0] + 1) if shared else range(0), False)
    if topic.domain.type == "string" and not values and not topic.domain.format and not spelled:
        # Any name fits an open domain, so it is this argument's only where the argument is named too.
        is_named = not roots(" ".join(topic.nouns)).isdisjoint(heard)
        for span in _names(sentence, topic)[:_NAMES]:
            yield Candidate(topic, sentence.written(span), span, is_named)


def _names(sentence: Sentence, topic: Topic) -> Sequence[Span]:
    """What could be an open value: capitalised names, or else the unknown words of a stated taste."""
    words, whole = sentence.words, range(len(sentence.words))
    own = roots(f"{topic.title} {topic.slot.tool}")
    unknown = [at for at in whole if not words[at].tags and words[at].stem[:_ROOT] not in own]
    unknown = [at for at in unknown if words[at].number is None]
    capitalised = [at for at in unknown if at and sentence.text[words[at].start].isupper()]
    if capitalised:
        # "To Lisbon" says where the user is going, not what they like.
        return [run for run in _runs(capitalised) if not words[run.start - 1].has("relational")]
    runs = _runs(unknown) if sentence.has(whole, "standing", "negation") else []
    return [part for run in runs if len(run) <= 2 for part in dict.fromkeys([run[:1], run])]


def _runs(places: Sequence[int]) -> list[Span]:
    runs: list[Span] = []
    for at in places:
        runs.append(range(runs.pop().start if runs and runs[-1].stop == at else at, at + 1))
    return runs

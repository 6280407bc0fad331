"""Which of a catalogue's arguments and values might a sentence be about?

Each option (an argument with one value) has a few features x, from shared words and from embeddings, and
P(option | sentence) ∝ exp(w·x), against exp(0) for "nothing". The weights are in ``shortlist.json``.
"""

import json
import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from penchant.evidence.mentions import bare, counted, flag, spoken
from penchant.evidence.voice import is_standing
from penchant.llm_adapters.embeddings import Embed
from penchant.llm_adapters.topics import Heard, Reading, Topic, hear, readings, roots
from penchant.tools import Value

LEXICAL = (
    "bias",
    "standing",  # The sentence speaks of a habit.
    "named",  # It holds the value,
    "length",  # which is long
    "proper",  # or is a proper name, and so no chance word.
    "value",  # The share of the value's words that it holds.
    "argument",  # Rare words that it shares with the argument,
    "whole",  # the share of the argument's name that it holds,
    "tool",  # and rare words that it shares with the tool.
    "context",  # Rare words that only what came before shares.
)
SEMANTIC = ("near_argument", "near_option", "near_value", "near_context")

_TOPICS = 10  # Besides those whose value is named, this many have their values scored.
_TRAIT_PENALTY = 2.0  # Words that fit an argument also fit its trait, and the argument is the closer reading.


@dataclass(frozen=True)
class Option:
    """A ``Reading`` of a sentence, with its topic, features and score."""

    topic: Topic
    value: Value
    liked: bool | None
    named: bool
    anchor: frozenset[str]
    features: tuple[float, ...]
    score: float


class Shortlist:
    """An index over topics. ``embed`` is ``None`` to match by words alone."""

    def __init__(self, topics: Iterable[Topic], embed: Embed | None) -> None:
        self.topics, self.embed = list(topics), embed
        counts = Counter(word for topic in self.topics for word in topic.words | topic.tool_words)
        self._rarity = {word: 1 / math.sqrt(count) for word, count in counts.items()}
        self._weights = np.array(weights()["semantic" if embed else "lexical"])

    def rank(self, sentence: str, context: str = "") -> list[Option]:
        """The options for a sentence, best first. ``context`` is what was said just before."""
        said, heard, earlier = spoken(sentence), hear(sentence), hear(context)
        openings = {root[:4] for root in heard}
        openings.update(*(counted(said, at) for at, word in enumerate(said) if word.number is not None))
        ranked = sorted(self.topics, key=lambda topic: -self._relevance(topic, sentence, heard, earlier))
        standing, options = is_standing(sentence), []
        for place, topic in enumerate(ranked):
            for reading in (
                readings(topic, sentence, heard) if place < _TOPICS or topic.openings & openings else ()
            ):
                if place < _TOPICS or reading.anchor:
                    features = (1.0, standing, *self._shared(topic, reading, heard, earlier))
                    features += (
                        _near(self.embed, topic, reading.value, sentence, context) if self.embed else ()
                    )
                    score = float(self._weights @ features) - _TRAIT_PENALTY * (topic.tool is None)
                    options.append(Option(topic, *reading, features, score))
        return sorted(options, key=lambda option: -option.score)

    def relevant(self, sentences: Sequence[str], limit: int) -> list[Topic]:
        """The topics that best fit some sentence, in the catalogue's order; all of them, if they are few."""
        if len(self.topics) <= limit:
            return self.topics
        best = dict.fromkeys(self.topics, -math.inf)
        for option in (option for sentence in sentences for option in self.rank(sentence)):
            best[option.topic] = max(option.score, best[option.topic])
        text = "\n".join(sentences)
        heard = hear(text)
        kept = set(
            sorted(best, key=lambda topic: (-best[topic], -self._relevance(topic, text, heard, {})))[:limit]
        )
        return [topic for topic in self.topics if topic in kept]

    def _relevance(self, topic: Topic, sentence: str, heard: Heard, earlier: Heard) -> float:
        everything = topic.words | topic.tool_words
        shared = self._overlap(everything, heard) + 0.3 * self._overlap(everything, earlier)
        return shared + (5 * float(self.embed(sentence) @ self.embed(topic.text)) if self.embed else 0)

    def _overlap(self, described: frozenset[str], heard: Heard) -> float:
        return math.log1p(math.fsum(self._rarity[word] for word in described & heard.keys()))

    def _shared(self, topic: Topic, reading: Reading, heard: Heard, earlier: Heard) -> tuple[float, ...]:
        domain, name = topic.argument.domain, roots(topic.title)
        label = topic.title if flag(domain, reading.value) is not None else bare(str(reading.value))
        own = (
            roots(str(reading.value)) - topic.common - name if reading.named or domain.values else frozenset()
        )
        covered = len(own & heard.keys()) / max(len(own), 1)
        return (
            reading.named,
            reading.named * min(len(label), 10) / 10,
            reading.named and bool(domain.values and re.search(r"[A-Z][a-z]+[A-Z]|^[A-Z]{3}$", label)),
            max(covered, reading.named),
            self._overlap(topic.words, heard),
            len(name & heard.keys()) / max(len(name), 1),
            self._overlap(topic.tool_words, heard),
            self._overlap(frozenset((topic.words | topic.tool_words) - heard.keys()), earlier),
        )


def chances(options: Sequence[Option]) -> list[float]:
    """Each option's probability. What is left of 1 is the chance that the sentence is about none."""
    odds = np.exp([option.score for option in options])
    return [float(chance) for chance in odds / (1 + odds.sum())]


@cache
def weights() -> dict[str, list[float]]:
    stored = json.loads(Path(__file__).with_suffix(".json").read_bytes())
    names = {"lexical": LEXICAL, "semantic": LEXICAL + SEMANTIC}
    return {kind: [stored[kind][name] for name in listed] for kind, listed in names.items()}


def _near(embed: Embed, topic: Topic, value: Value, sentence: str, context: str) -> tuple[float, ...]:
    """Cosines: with the argument, the gain from adding the value to it, with the value, and in context."""
    said, argument, label = embed(sentence), embed(topic.text), str(value).replace("_", " ")
    near = float(said @ argument)
    if topic.argument.domain.values is None:  # The value was copied from the sentence, so it is always near.
        option = float(said @ embed(f"{topic.text}: {label}") + near) / 2
        alone = float(embed(label) @ embed(topic.title))
    elif flag(topic.argument.domain, value) is not None:  # A yes or a no is near nothing.
        option = alone = max(near, float(said @ embed(topic.title)))
    else:
        option, alone = float(said @ embed(f"{topic.text}: {label}")), float(said @ embed(label))
    return near, option - near, alone, float(embed(f"{context} {sentence}".strip()) @ argument)

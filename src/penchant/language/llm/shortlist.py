"""Which of a catalogue's arguments and values might a sentence be about?

Each option (an argument with one value) has a few features x, from shared words and from embeddings, and
P(option | sentence) ∝ exp(w·x), against exp(0) for "nothing". The weights are in ``shortlist.json``.
"""

import json
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from penchant.language.llm.candidates import Candidate, candidates, label_roots, places, roots
from penchant.language.text.sentences import Sentence, parse
from penchant.language.topics import Topic
from penchant.llm_adapters import Embed

LEXICAL = (
    "bias",
    "standing",  # The sentence speaks of a habit.
    "spelled",  # It spells the value,
    "sole",  # which no other argument has.
    "value",  # The share of the value's words that it holds,
    "rare",  # and how few other values have the rarest of them.
    "argument",  # Rare words that it shares with the argument,
    "whole",  # the share of the argument's name that it holds,
    "tool",  # and rare words that it shares with the tool.
    "context",  # Rare words that only what came before shares.
)
SEMANTIC = ("near_argument", "near_option", "near_value", "near_context")
FEATURES = {"lexical": LEXICAL, "semantic": LEXICAL + SEMANTIC}  # Of each set of weights.

_TOPICS = 10  # Besides those with a value that the words point to, this many have their values scored.
_TRAIT_PENALTY = 2.0  # Words that fit an argument also fit its trait, and the argument is the closer reading.


class Option(NamedTuple):
    """A candidate with its features, and its log-odds against "nothing"."""

    candidate: Candidate
    features: tuple[float, ...]
    score: float


class Shortlist:
    """An index over topics. ``embed`` is ``None`` to match by words alone."""

    def __init__(self, topics: Iterable[Topic], embed: Embed | None) -> None:
        self.topics, self.embed = list(topics), embed
        self._words = {t: roots(f"{t.title} {t.argument.description[:200]}") for t in self.topics}
        self._tools = {
            t: roots(f"{t.tool.name} {t.tool.description[:120]}" if t.tool else "") for t in self.topics
        }
        self._labels = {t: roots(" ".join(map(str, t.known_values))) for t in self.topics}
        self._described = Counter(root for t in self.topics for root in self._words[t] | self._tools[t])
        self._labelled = Counter(root for t in self.topics for root in self._labels[t])

    def rank(self, sentence: Sentence, context: str = "") -> list[Option]:
        """The options for a sentence, best first. ``context`` is what was said just before."""
        heard, earlier = frozenset(places(sentence)), roots(context)
        found = list(self._candidates(sentence, heard, earlier))
        claimants = Counter(candidate.span for candidate in found if candidate.spelled)
        standing, options = sentence.has(range(len(sentence.words)), "standing"), []
        # The embeddings are English, so they would find a sentence in another language near nothing.
        w = weights()["semantic" if self.embed and sentence.lexicon.code == "en" else "lexical"]
        for candidate in found:
            spelled = candidate.spelled and not candidate.topic.is_numeric
            features: tuple[float, ...] = (1.0, standing, spelled, spelled and claimants[candidate.span] == 1)
            features += self._shared(candidate, heard, earlier)
            features += _near(self.embed, candidate, sentence.text, context) if self.embed else ()
            score = float(np.dot(w, features[: len(w)])) - _TRAIT_PENALTY * (candidate.topic.tool is None)
            options.append(Option(candidate, features, score))
        return sorted(_share_within_lists(options), key=lambda option: -option.score)

    def relevant(self, sentences: Sequence[str], limit: int) -> list[Topic]:
        """The topics that best fit some sentence, in the catalogue's order."""
        best = dict.fromkeys(self.topics, -math.inf)
        for option in (o for text in sentences for sentence in parse(text) for o in self.rank(sentence)):
            best[option.candidate.topic] = max(option.score, best[option.candidate.topic])
        text = "\n".join(sentences)
        heard = roots(text)
        ranked = sorted(
            best, key=lambda topic: (-best[topic], -self._relevance(topic, text, heard, frozenset()))
        )
        kept = set(ranked[:limit])
        return [topic for topic in self.topics if topic in kept]

    def _candidates(
        self, sentence: Sentence, heard: frozenset[str], earlier: frozenset[str]
    ) -> Iterator[Candidate]:
        """Every candidate of the most relevant topics, and of the others those that words point to."""
        ranked = sorted(self.topics, key=lambda topic: -self._relevance(topic, sentence.text, heard, earlier))
        for topic in ranked[:_TOPICS]:
            yield from candidates(topic, sentence)
        for topic in ranked[_TOPICS:]:
            if topic.is_numeric or self._labels[topic] & heard or sentence.lexicon.code != "en":
                yield from (candidate for candidate in candidates(topic, sentence) if candidate.span)

    def _relevance(
        self, topic: Topic, sentence: str, heard: frozenset[str], earlier: frozenset[str]
    ) -> float:
        everything = self._words[topic] | self._tools[topic]
        shared = self._overlap(everything & heard) + 0.3 * self._overlap(everything & earlier)
        return shared + (5 * float(self.embed(sentence) @ self.embed(_text(topic))) if self.embed else 0)

    def _overlap(self, shared: frozenset[str]) -> float:
        return math.log1p(math.fsum(self._described[root] ** -0.5 for root in shared))

    def _shared(
        self, candidate: Candidate, heard: frozenset[str], earlier: frozenset[str]
    ) -> tuple[float, ...]:
        topic, name = candidate.topic, roots(candidate.topic.title)
        # An open value was copied from the sentence, so it is no evidence that the sentence holds it.
        is_label = topic.domain.is_closed and not topic.is_numeric
        own = label_roots(topic, candidate.value) if is_label else frozenset()
        said = own if candidate.spelled else own & heard
        return (
            len(said) / max(len(own), 1),
            max((1 / (self._labelled[root] + self._described[root] or 1) for root in said), default=0),
            self._overlap(self._words[topic] & heard),
            len(name & heard) / max(len(name), 1),
            self._overlap(self._tools[topic] & heard),
            self._overlap(((self._words[topic] | self._tools[topic]) - heard) & earlier),
        )


def _share_within_lists(options: Sequence[Option]) -> list[Option]:
    """Give the spelled values of one array the best score among them.

    A sentence's embedding is near one member of "jazz, folk and soul" at the expense of the others, though
    it speaks of all alike.
    """
    best: dict[Topic, float] = {}
    for candidate, _, score in options:
        if candidate.spelled and candidate.topic.is_array:
            best[candidate.topic] = max(score, best.get(candidate.topic, score))
    return [
        option._replace(score=best.get(option.candidate.topic, option.score))
        if option.candidate.spelled
        else option
        for option in options
    ]


def chances(options: Sequence[Option]) -> list[float]:
    """Each option's probability. What is left of 1 is the chance that the sentence is about none."""
    odds = np.exp([option.score for option in options])
    return [float(chance) for chance in odds / (1 + odds.sum())]


@cache
def weights() -> dict[str, list[float]]:
    stored = json.loads(Path(__file__).with_suffix(".json").read_bytes())
    return {kind: [stored[kind][name] for name in names] for kind, names in FEATURES.items()}


def _text(topic: Topic) -> str:
    """The text by which a topic is embedded: its tool, its name and its description."""
    description = topic.argument.description[:200]
    includes_name = description and roots(topic.title) <= roots(description)
    named = description if includes_name else f"{topic.title} {description}"
    return f"{topic.tool.name.replace('_', ' ')}: {named.strip()}" if topic.tool else named.strip()


def _near(embed: Embed, candidate: Candidate, sentence: str, context: str) -> tuple[float, ...]:
    """Cosines: with the argument, the gain from adding the value to it, with the value, and in context."""
    topic, text, label = candidate.topic, _text(candidate.topic), str(candidate.value).replace("_", " ")
    said, argument = embed(sentence), embed(text)
    near = float(said @ argument)
    if not topic.domain.is_closed:  # The value was copied from the sentence, so it is always near.
        option = float(said @ embed(f"{text}: {label}") + near) / 2
        alone = float(embed(label) @ embed(topic.title))
    elif topic.switch:  # A yes or a no is near nothing.
        option = alone = max(near, float(said @ embed(topic.title)))
    else:
        option, alone = float(said @ embed(f"{text}: {label}")), float(said @ embed(label))
    return near, option - near, alone, float(embed(f"{context} {sentence}".strip()) @ argument)

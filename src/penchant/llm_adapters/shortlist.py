"""Which of a catalogue's arguments and values might a sentence be about?

Each option (an argument with one value) has a few features x, from shared words and from embeddings, and
P(option | sentence) ∝ exp(w·x), against exp(0) for "nothing". The weights are in ``shortlist.json``.
"""

import json
import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from penchant.evidence.mentions import bare, counted, flag, is_averse, spoken, stance, stated, times, units
from penchant.evidence.voice import is_standing
from penchant.evidence.words import GENERIC, Word, keywords, stems
from penchant.llm_adapters.embeddings import Embed
from penchant.tools import Argument, Tool, Value

LEXICAL = (
    "bias",
    "standing",
    "mention",
    "rare_mention",
    "value",
    "argument",
    "whole",
    "tool",
    "context",
    "switch",
)
SEMANTIC = ("near_argument", "near_option", "near_value", "near_context")

_ROOT = 5  # Words that begin alike count as one: "secure" and "security".
_ARGUMENTS = 10  # Besides those whose value is named, this many have their values scored.
_VALUES = 12  # Of a longer enum, only values that share a word with the sentence are options.
_NAME = re.compile(r"(?<=[^.!?\s] )(?!I\b)[A-Z][\w&'-]*(?: (?!I\b)[A-Z][\w&'-]*)*")


@dataclass(frozen=True)
class Topic:
    """An argument, with the words that describe it. Without a tool, it stands for a trait.

    One that is no ``habit``, such as an amount, can be limited but not preferred.
    """

    argument: Argument
    tool: Tool | None = None
    habit: bool = True

    @property
    def name(self) -> str:
        return str(self.argument.slot) if self.tool else self.argument.path

    @cached_property
    def title(self) -> str:
        return " ".join(re.sub(r"(?<=[a-z])(?=[A-Z])|[_.]", " ", self.argument.path).lower().split())

    @cached_property
    def text(self) -> str:
        description = self.argument.description[:200]
        repeats = set(keywords(self.title)) <= set(keywords(description))
        named = description if repeats and description else f"{self.title} {description}".strip()
        return f"{self.tool.name.replace('_', ' ')}: {named}" if self.tool else named

    @cached_property
    def words(self) -> frozenset[str]:
        return _roots(f"{self.title} {self.argument.description[:200]}")

    @cached_property
    def tool_words(self) -> frozenset[str]:
        return _roots(f"{self.tool.name} {self.tool.description[:120]}" if self.tool else "")

    @cached_property
    def openings(self) -> frozenset[str]:
        """How its values' words begin, and what it counts: a quick test of whether a sentence could name one."""
        labels = [stems(str(value)) for value in self.argument.domain.values or ()]
        return frozenset(word[:4] for label in labels for word in (*label, "".join(label))) | units(
            self.argument
        )


@dataclass(frozen=True)
class Option:
    """A reading of a sentence. ``anchor`` holds the stems that name the value, and ``liked`` their polarity."""

    topic: Topic
    value: Value
    liked: bool | None
    named: bool
    anchor: frozenset[str]
    features: tuple[float, ...]
    score: float = 0.0


class Shortlist:
    """An index over topics. ``embed`` is ``None`` to match by words alone."""

    def __init__(self, topics: Iterable[Topic], embed: Embed | None) -> None:
        self.topics, self.embed = list(topics), embed
        counts = Counter(word for topic in self.topics for word in topic.words | topic.tool_words)
        # Inverse document frequency, scaled so that a word of one topic alone weighs 1.
        self._rarity = {word: 1 / math.sqrt(count) for word, count in counts.items()}
        self._weights = np.array(weights()["semantic" if embed else "lexical"])

    def rank(self, sentence: str, context: str = "") -> list[Option]:
        """The options for a sentence, best first. ``context`` is what was said just before."""
        said = spoken(sentence)
        heard, earlier = _heard(said), _heard(spoken(context))
        openings = {word[:4] for word in heard} | _counted(said)
        ranked = sorted(self.topics, key=lambda topic: -self._relevance(topic, sentence, heard, earlier))
        options = []
        for place, topic in enumerate(ranked):
            if place < _ARGUMENTS or topic.openings & openings:
                found = self._options(topic, sentence, context, heard, earlier)
                options += [option for option in found if place < _ARGUMENTS or option.anchor]
        scored = (replace(option, score=float(self._weights @ option.features)) for option in options)
        return sorted(scored, key=lambda option: -option.score)

    def relevant(self, text: str, limit: int) -> list[Topic]:
        """The topics that best fit some sentence of ``text``, in the catalogue's order; all, if they are few."""
        if len(self.topics) <= limit:
            return self.topics
        best: dict[Topic, float] = {}
        for sentence in text.splitlines():
            for option in self.rank(sentence):
                best[option.topic] = max(option.score, best.get(option.topic, -math.inf))
        heard = _heard(spoken(text))
        order = sorted(
            self.topics, key=lambda t: (-best.get(t, -math.inf), -self._relevance(t, text, heard, {}))
        )
        kept = set(order[:limit])
        return [topic for topic in self.topics if topic in kept]

    def _relevance(
        self, topic: Topic, sentence: str, heard: Mapping[str, Word], earlier: Mapping[str, Word]
    ) -> float:
        everything = topic.words | topic.tool_words
        shared = self._overlap(everything, heard) + 0.3 * self._overlap(everything, earlier)
        return shared + (5 * float(self.embed(sentence) @ self.embed(topic.text)) if self.embed else 0)

    def _overlap(self, described: frozenset[str], heard: Mapping[str, Word]) -> float:
        return math.log1p(sum(self._rarity[word] for word in sorted(described & heard.keys())))

    def _options(
        self,
        topic: Topic,
        sentence: str,
        context: str,
        heard: Mapping[str, Word],
        earlier: Mapping[str, Word],
    ) -> Iterable[Option]:
        argument, name = topic.argument, _roots(topic.title)
        shared = (
            self._overlap(topic.words, heard),
            len(name & heard.keys()) / max(len(name), 1),
            self._overlap(topic.tool_words, heard),
            self._overlap((topic.words | topic.tool_words) - heard.keys(), earlier),
        )
        values = _values(topic, sentence, heard)
        common = _common(argument)
        for value in values:
            truth = flag(argument.domain, value)
            own = (
                (name - topic.tool_words or name) if truth is not None else _roots(bare(str(value))) - common
            )
            anchor = own & heard.keys()
            liked = stance(argument, value, sentence)
            named = liked is not None and (
                argument.domain.values is not None or _telling(topic, value, sentence)
            )
            if liked is None and anchor:
                liked = any(heard[word].negated for word in anchor) == is_averse(argument)
                liked = liked == truth if truth is not None else liked
            elif liked is None and not _hostile(heard):
                liked = True
            switch = 0.0
            if truth is None and any(word.negated for word in spoken(str(value))):
                liked = True  # The label holds the negation: "never considers price".
            if truth is not None:  # A switch is one thing, wanted or not: its other value is no mention.
                switch, named, liked = (
                    (0.0 if liked is None else 2.0 * liked - 1),
                    named and bool(liked),
                    True,
                )
            described = _roots(str(value)) - common - name
            coverage = (
                len(described & heard.keys()) / max(len(described), 1)
                if named or argument.domain.values
                else 0
            )
            rare = named * min(len(bare(str(value))) if truth is None else 10, 10) / 10
            features: tuple[float, ...] = (1.0, is_standing(sentence), named, rare, coverage, *shared, switch)
            if self.embed:
                features += _similarities(self.embed, topic, value, sentence, context)
            anchor = anchor or (_roots(bare(str(value))) if named else frozenset())
            yield Option(topic, value, liked, named, frozenset(anchor), features)


def chances(options: Sequence[Option]) -> list[float]:
    """Each option's probability. What is left of 1 is the chance that the sentence is about none."""
    odds = np.exp([option.score for option in options])
    return [float(chance) for chance in odds / (1 + odds.sum())]


@cache
def weights() -> dict[str, list[float]]:
    stored = json.loads(Path(__file__).with_suffix(".json").read_bytes())
    names = {"lexical": LEXICAL, "semantic": LEXICAL + SEMANTIC}
    return {kind: [stored[kind][name] for name in listed] for kind, listed in names.items()}


def _heard(said: Sequence[Word]) -> dict[str, Word]:
    return {word.stem[:_ROOT]: word for word in said}


def _roots(text: str) -> frozenset[str]:
    return frozenset(word[:_ROOT] for word in keywords(text))


def _common(argument: Argument) -> frozenset[str]:
    """The words that every value has, such as "degrees", and that therefore name none."""
    values = argument.domain.values or ()
    if not 1 < len(values) <= _VALUES:
        return frozenset()
    return frozenset.intersection(*(_roots(str(value)) for value in values))


def _values(topic: Topic, sentence: str, heard: Mapping[str, Word]) -> Sequence[Value]:
    """A closed domain's values; for an open one, the numbers, times or names in the sentence."""
    domain = topic.argument.domain
    if domain.type in ("integer", "number") and (domain.values is None or len(domain.values) > 3):
        return list(stated(topic.argument, sentence))[:_VALUES]
    if domain.values is not None:
        if len(domain.values) <= _VALUES:
            return domain.values
        return [v for v in domain.values if not heard.keys().isdisjoint(_roots(str(v)))][: 4 * _VALUES]
    if domain.format == "time":
        return times(sentence)
    if domain.type != "string" or domain.format:
        return []
    spans = _NAME.findall(sentence) or _objects(topic, sentence)
    return list(dict.fromkeys(span for span in spans if domain.canonical(span) is not None))[:3]


_OBJECT = re.compile(
    r"(?i)\b(?:prefer|love|like|hate|dislike|stand|avoid|always \w+|never \w+|favou?rite \w+ is|i'm|i am)\s+"
    r"(?:(?:to \w+|\w+ing|an?|the|with|in)\s+)*([^\W\d][\w-]*(?: [^\W\d][\w-]*)?)"
)


def _objects(topic: Topic, sentence: str) -> list[str]:
    """What a verb of liking governs, less the words that name the argument: "thai" in "I love thai food"."""
    found = []
    for phrase in _OBJECT.findall(sentence):
        kept = [word for word in phrase.split() if word.lower() not in GENERIC]
        kept = [word for word in kept if not _roots(word) <= topic.words | topic.tool_words | {"food"}]
        if kept and phrase.startswith(kept[0]):
            found.append(" ".join(kept))
    return found


def _telling(topic: Topic, value: Value, sentence: str) -> bool:
    """Any name or number fits an open domain, so it is a mention only beside the argument's words or unit."""
    said = spoken(sentence)
    if not isinstance(value, str):
        if any(
            word.number == value and counted(said, at) & units(topic.argument) for at, word in enumerate(said)
        ):
            return True
    elif _roots(value) and _roots(value) <= _roots(topic.argument.description) - _roots(topic.title):
        return True  # The description gives it as an example.
    return not _heard(said).keys().isdisjoint(_roots(topic.title))


def _counted(said: Sequence[Word]) -> set[str]:
    return {unit for at, word in enumerate(said) if word.number is not None for unit in counted(said, at)}


def _hostile(heard: Mapping[str, Word]) -> bool:
    """Is so much negated that a value which is only guessed at might be the one rejected?"""
    content = [word.negated for word in heard.values() if word.text not in GENERIC]
    return 3 * sum(content) >= len(content) > 0


def _similarities(embed: Embed, topic: Topic, value: Value, sentence: str, context: str) -> tuple[float, ...]:
    said, argument = embed(sentence), embed(topic.text)
    label = str(value).replace("_", " ")
    near = float(said @ argument)
    if topic.argument.domain.values is None:  # The value was copied from the sentence, so it is always near.
        option, alone = near, float(embed(label) @ embed(topic.title))
    else:
        option, alone = float(said @ embed(f"{topic.text}: {label}")), float(said @ embed(label))
    return near, option - near, alone, float(embed(f"{context[-300:]} {sentence}".strip()) @ argument)

"""What is known of each language. A language is one file under ``data``, which ``en.toml`` explains."""

import tomllib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from penchant.language.text.tokens import folded, stem

Phrase = tuple[str, ...]

_DATA = Path(__file__).parents[1] / "data"
_LONGEST_PHRASE = 5


class Lexicon:
    """The tables of one language's file, indexed for looking up words."""

    def __init__(self, code: str, tables: Mapping[str, Any]) -> None:
        self.code, self.tables = code, tables
        self.capitalises_nouns: bool = tables.get("capitalises_nouns", False)

    def listed(self, table: str, entry: str) -> list[str]:
        """The phrases of one entry, as they are written."""
        text = self.tables.get(table, {}).get(entry, "")
        return [phrase.strip() for phrase in text.split(",") if phrase.strip()]

    def place(self, sequence: str, word: str) -> int | None:
        """Where a folded word stands in a sequence, such as the months, counting from zero."""
        return self._places.get((sequence, word))

    def phrases(self, words: Sequence[str]) -> Iterator[tuple[int, int, frozenset[str]]]:
        """The start, end and tags of each known phrase, taking the longest from left to right."""
        start = 0
        while start < len(words):
            ends = range(min(len(words), start + _LONGEST_PHRASE), start, -1)
            end = next((end for end in ends if tuple(words[start:end]) in self._tags), None)
            if end is not None:
                yield start, end, self._tags[tuple(words[start:end])]
            start = end or start + 1

    def unit(self, word_stem: str) -> str | None:
        """What a word counts: "people" for "guests"."""
        return self._units.get(word_stem)

    def spellings(self, label: str) -> list[str]:
        """How this language spells a common English label."""
        return self.listed("labels", " ".join(folded(label)))

    @cached_property
    def _tags(self) -> dict[Phrase, frozenset[str]]:
        tags: defaultdict[Phrase, set[str]] = defaultdict(set)
        for table, tag in (("words", None), ("labels", "label")):
            for entry in self.tables.get(table, ()):
                for phrase in self.listed(table, entry):
                    tags[folded(phrase)].add(tag or entry)
        for sequence in ("months", "weekdays", "days"):
            for word in self.listed("sequences", sequence):
                tags[folded(word)].add("date")
        for ban in self.listed("words", "never"):
            tags[folded(ban)].add("negation")
        return {phrase: frozenset(found) for phrase, found in tags.items()}

    @cached_property
    def _places(self) -> dict[tuple[str, str], int]:
        return {
            (sequence, "".join(folded(word))): place
            for sequence in self.tables.get("sequences", ())
            for place, word in enumerate(self.listed("sequences", sequence))
        }

    @cached_property
    def _units(self) -> dict[str, str]:
        units = self.tables.get("units", ())
        return {stem(word): unit for unit in units for word in self.listed("units", unit)}


@cache
def lexicons() -> dict[str, Lexicon]:
    """Every language by its code, English first."""
    paths = sorted(_DATA.glob("*.toml"), key=lambda p: (p.stem != "en", p.stem))
    return {path.stem: Lexicon(path.stem, tomllib.loads(path.read_text("utf-8"))) for path in paths}


def english() -> Lexicon:
    return lexicons()["en"]


def language_of(words: Sequence[str]) -> Lexicon:
    """The language that knows most of some folded words.

    A text is read in one language, since a filler in one may be a request in another.
    """

    def known(lexicon: Lexicon) -> int:
        numbers = sum(lexicon.place("numbers", word) is not None for word in words)
        return numbers + sum(end - start for start, end, _ in lexicon.phrases(words))

    return max(lexicons().values(), key=known)


@cache
def name_words(entry: str) -> frozenset[str]:
    """The stems of one kind of word in the names of arguments."""
    return frozenset(map(stem, english().listed("names", entry)))

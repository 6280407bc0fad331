"""Names, descriptions and values as plain words, and lists of phrases to find in them."""

import re
import tomllib
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from penchant.erasable import erasable_cache

Words = tuple[str, ...]
Phrases = frozenset[str]

MAX_TEXT = 2000  # The start of a description says what the argument is; the rest is not read.
_LONGEST_PHRASE = 4

NEGATIONS = frozenset("no non not never without avoid exclude skip disable decline hide block".split())  # noqa: SIM905

_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_BREAK = re.compile(r"[^\w,]+")
_DIGITS = re.compile(r"(?=\d)(?<=[a-z]{2})")
_PLURAL = re.compile(r"s\b(?<=[a-z]{2}[a-hj-rtv-z]s)(?<!\bnews)")
_ENDING = re.compile(r"ie\b(?<=[a-z]{3}ie)")


def _plain(text: str) -> str:
    """Lower case, unaccented and crudely singular. Both sides of a match pass through here."""
    if not text.isascii():
        text = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    text = _BREAK.sub(" ", text.casefold().replace("_", " ").replace("'", ""))
    text = _DIGITS.sub(" ", text)
    return _ENDING.sub("y", _PLURAL.sub("", text.replace("sses", "ss")))


@erasable_cache(8192)
def words(text: str) -> Words:
    """``"numberOfGuests"`` is ``("number", "of", "guest")``."""
    return tuple(_plain(_HUMP.sub(" ", text[:MAX_TEXT])).replace(",", " ").split())


@erasable_cache(8192)
def grams(text: str) -> Phrases:
    """Every short run of words in a text, so that a search for many phrases is one intersection."""
    said = words(text)
    found, runs = set(said), list(said)
    for extra in range(1, _LONGEST_PHRASE):
        runs = [f"{run} {word}" for run, word in zip(runs, said[extra:], strict=False)]
        found.update(runs)
    return frozenset(found)


def phrases(listed: str) -> Phrases:
    """The phrases of a comma-separated list in a vocabulary file."""
    return frozenset(map(str.strip, _plain(listed).split(","))) - {""}


def scan(said: Words, lexicon: Mapping[str, object]) -> Iterator[tuple[int, str]]:
    """The lexicon's phrases with their places, longest first: "premium economy" is not "premium"."""
    start = 0
    while start < len(said):
        for length in range(min(_LONGEST_PHRASE, len(said) - start), 0, -1):
            phrase = " ".join(said[start : start + length])
            if phrase in lexicon:
                yield start, phrase
                break
        start += length


def negated(said: Words, at: int) -> bool:
    """Does a word such as "no" stand just before the word at ``at``?"""
    return 0 < at <= len(said) and said[at - 1] in NEGATIONS


class WordTable(dict[str, Phrases]):
    """A table of a vocabulary file. ``entry["names"]`` is its list ``names``, parsed on first use."""

    def __init__(self, table: Mapping[str, Any]) -> None:
        self.table = table
        self._numbers: dict[str, dict[str, float]] = {}

    def __missing__(self, key: str) -> Phrases:
        return self.setdefault(key, phrases(self.table.get(key, "")))

    def has(self, key: str, found: Iterable[str]) -> bool:
        """Is one of ``found`` in the list called ``key``?"""
        return not self[key].isdisjoint(found)

    def numbered(self, key: str) -> dict[str, float]:
        """A table of lists under numbers, as the number of each phrase."""
        if key not in self._numbers:
            rows = self.table.get(key, {}).items()
            self._numbers[key] = {phrase: float(number) for number, row in rows for phrase in phrases(row)}
        return self._numbers[key]


def read(name: str) -> dict[str, Any]:
    """One of the vocabulary's files."""
    return tomllib.loads(Path(__file__).with_name(f"{name}.toml").read_text(encoding="utf-8"))


@cache
def word_lists(name: str) -> WordTable:
    """The top table of one of the vocabulary's files, read once."""
    return WordTable(read(name))


def general() -> WordTable:
    """The words that mean the same on every scale."""
    return word_lists("general")

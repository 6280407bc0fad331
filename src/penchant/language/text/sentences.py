"""A text as sentences of tagged words, in the language that fits it best."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile

from penchant.erasable import erasable_cache
from penchant.language.text.lexicon import Lexicon, language_of
from penchant.language.text.tokens import PAUSES, fold, folded, sentences, stem, tokens

Span = range  # Of words in a sentence.

_LONGEST_LABEL = 10  # Words.
_LONGEST_TAIL = 3  # Words of a number after its "and": "twenty five thousand".
_SAMPLE = 2000  # Characters from which a text's language is told.
_SEPARATORS = frozenset({"addition", "contrast"})


@dataclass(frozen=True, slots=True)
class Word:
    """A word, or a number however it was spelled. ``tags`` name the lexicon's entries that hold it."""

    text: str
    stem: str
    start: int
    end: int
    clause: int
    tags: frozenset[str] = frozenset()
    number: float | None = None

    def has(self, *tags: str) -> bool:
        return not self.tags.isdisjoint(tags)


@dataclass(frozen=True, eq=False)
class Sentence:
    """A sentence's text and tagged words. Clauses end at pauses, and before words such as "and" and "but"."""

    text: str
    words: tuple[Word, ...]
    lexicon: Lexicon

    @cached_property
    def clauses(self) -> dict[int, Span]:
        found: dict[int, Span] = {}
        for at, word in enumerate(self.words):
            found[word.clause] = range(found[word.clause].start if word.clause in found else at, at + 1)
        return found

    def clause_at(self, at: int) -> Span:
        return self.clauses[self.words[at].clause]

    def written(self, span: Span) -> str:
        """Some words as the user wrote them."""
        return self.text[self.words[span.start].start : self.words[span.stop - 1].end]

    def has(self, span: Span, *tags: str) -> bool:
        return any(self.words[at].has(*tags) for at in span)

    def find(self, phrase: str) -> list[Span]:
        """Where a phrase is spelled, whatever its spacing, case and ending: "wifi" is "Wi-Fi"."""
        return self._spans.get(_key_of(phrase, self.lexicon), [])

    def find_all(self, phrases: Iterable[str]) -> list[Span]:
        return [span for phrase in phrases for span in self.find(phrase)]

    @cached_property
    def _spans(self) -> dict[str, list[Span]]:
        spans = defaultdict(list)
        for start in range(len(self.words)):
            for stop in range(start + 1, min(start + _LONGEST_LABEL, len(self.words)) + 1):
                spans[_key(self.words[start:stop])].append(range(start, stop))
        return spans


@erasable_cache(512)
def parse(text: str) -> tuple[Sentence, ...]:
    lexicon = language_of(folded(text[:_SAMPLE]))
    parsed = (Sentence(sentence, _words(sentence, lexicon), lexicon) for sentence in sentences(text))
    return tuple(sentence for sentence in parsed if sentence.words)


def _key(words: Sequence[Word]) -> str:
    parts = [word.text if word.number is None else f"#{word.stem}#" for word in words]
    return stem("".join(parts))


@erasable_cache(16384)
def _key_of(phrase: str, lexicon: Lexicon) -> str:
    return _key(_words(phrase, lexicon))


def _words(sentence: str, lexicon: Lexicon) -> tuple[Word, ...]:
    runs: list[list[Word]] = [[]]
    for token in tokens(sentence):
        if token[0] in PAUSES:
            runs.append([])
        else:
            text = fold(token[0])
            runs[-1].append(Word(text, stem(text), token.start(), token.end(), 0))
    words, clause = list[Word](), 0
    for run in runs:
        clause += 1
        for word in _with_numbers(_tagged(run, lexicon), lexicon):
            clause += word.has(*_SEPARATORS)
            words.append(replace(word, clause=clause))
    return tuple(words)


def _tagged(run: list[Word], lexicon: Lexicon) -> list[Word]:
    for start, end, tags in lexicon.phrases([word.text for word in run]):
        run[start:end] = [replace(word, tags=tags) for word in run[start:end]]
    return run


def _with_numbers(run: Sequence[Word], lexicon: Lexicon) -> list[Word]:
    """The words with each number as one: "two hundred and fifty" is 250."""
    words: list[Word] = []
    for at, word in enumerate(run):
        number = None if word.tags else _number(word.text, lexicon)
        if number is None:
            words.append(word)
            continue
        linked = _is_linked(run, at, lexicon)
        before = words[-1 - linked] if words else None
        total = _combined(before.number, number) if before and _may_go_on(before, word, lexicon) else None
        if before and total is not None:
            del words[-1 - linked :]
            word, number = replace(word, start=before.start), total
        words.append(replace(word, stem=f"{number:.15g}", number=number))
    return words


def _is_linked(run: Sequence[Word], at: int, lexicon: Lexicon) -> bool:
    """Does the word follow the "and" of "a hundred and two"? "One hundred and two hundred" is two numbers."""
    if at < 2 or not run[at - 1].has("number_link") or lexicon.place("powers", run[at - 2].text) is None:
        return False
    rest = takewhile(lambda word: _number(word.text, lexicon) is not None, run[at : at + _LONGEST_TAIL])
    return all(word.text != run[at - 2].text for word in rest)


def _may_go_on(before: Word, word: Word, lexicon: Lexicon) -> bool:
    """Could a word continue a number? After digits, only one such as "thousand" can."""
    return word.text.isalpha() and (before.text.isalpha() or lexicon.place("powers", word.text) is not None)


def _number(text: str, lexicon: Lexicon) -> float | None:
    if re.fullmatch(r"\d{1,3}(,\d{3}){1,4}(\.\d+)?", text):
        return float(text.replace(",", ""))
    if re.fullmatch(r"(0|(?!0)\d{1,15})([.,]\d+)?", text):
        return float(text.replace(",", "."))
    tens, power = lexicon.place("tens", text), lexicon.place("powers", text)
    if tens is not None:
        return 10 * tens
    if power is not None:
        return float(10**power)
    return lexicon.place("numbers", text)


def _combined(first: float | None, second: float) -> float | None:
    """The number that two spell together, or ``None`` if they are separate numbers."""
    if not first or not second:
        return None
    if second in (100, 1000, 10**6) and first % 1000:
        return first - first % 1000 + first % 1000 * second
    return first + second if first >= 20 and first % (10 if second < 10 else 100) == 0 else None


def content_words(text: str) -> dict[str, str]:
    """The stem of each word that carries meaning, with its spelling. "Not for work" is not about work."""
    found = {}
    for sentence in parse(text):
        for at, word in enumerate(sentence.words):
            is_empty = word.has("filler", "light", "negation", "polite", "condition", *_SEPARATORS)
            if not is_empty and word.number is None and word.text.isalnum():
                negation = "not " * sentence.has(range(sentence.clause_at(at).start, at), "negation")
                found[negation + word.stem] = negation + word.text
    return found

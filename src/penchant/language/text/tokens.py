"""Cutting text into sentences and tokens, and the forms in which tokens are compared. No word lists."""

import re
import unicodedata
from collections.abc import Iterator

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"  # Thai, kana and Han: each character is a token.
_MARKS = "\u0300-\u036f\u064b-\u065f\u0900-\u0963"  # Accents and vowel signs, which \w leaves out.
PAUSES = frozenset(",;:!?.()—–…।。，；！？،؟")
_TOKEN = re.compile(
    rf"[{_UNSPACED}]|\d+(?:[.,:/-]\d+)*|(?:[^\W\d_{_UNSPACED}]|[{_MARKS}])+(?:['’][a-zA-Z]+)?"
    r"|[^\s\w\-/'’‘\"“”«»¿¡*#\ufe0f]"
)
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\b[ap]\.m\.)(?<!\b[A-Z][a-z]\.)\s+|(?<=[।。！？؟])\s*|\n")
_LONGEST = 600  # Characters in a sentence. A longer one is cut at a space.
_PIECE = re.compile(rf"\S.{{0,{_LONGEST}}}(?!\S)|\S{{1,{_LONGEST}}}")


def sentences(text: str) -> list[str]:
    return [piece.strip() for part in _SENTENCE_END.split(text) for piece in _PIECE.findall(part)]


def tokens(text: str) -> Iterator[re.Match[str]]:
    """Words, numbers, symbols and pauses. Hyphens, slashes and quotation marks only separate."""
    return _TOKEN.finditer(text)


def folded(text: str) -> tuple[str, ...]:
    """The folded tokens of a phrase, without its pauses."""
    return tuple(fold(token[0]) for token in tokens(text) if token[0] not in PAUSES)


def fold(text: str) -> str:
    """Lower case, with plain apostrophes and no accents on Latin letters."""
    if text.isascii():
        return text.lower()
    text = unicodedata.normalize("NFKD", text.replace("’", "'")).casefold()
    return unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", text))


def stem(word: str) -> str:
    """A folded word without a plural or a common ending: "cheap" for "cheapest".

    A full stemmer would merge too much for a reader that must be precise: "business" with "busy".
    """
    word = word.removesuffix("'s")
    if len(word) > 3 and word.endswith("s") and not word.endswith(("ss", "us")):
        word = word[:-3] + "y" if word.endswith("ies") else word[:-1]
    for suffix in ("ing", "est", "ed", "e"):
        if word.endswith(suffix) and len(word) - len(suffix) >= (3 if suffix == "e" else 4):
            return word.removesuffix(suffix)
    return word


def spaced(name: str) -> str:
    """A name as words: ``trip.cabinClass`` is "trip cabin class"."""
    return " ".join(re.sub(r"(?<=[a-z])(?=[A-Z])|[_.]", " ", name).lower().split()) or name


def stems(name: str) -> tuple[str, ...]:
    """The stems of a name or a description."""
    return tuple(map(stem, folded(spaced(name))))


def letters(text: str) -> str:
    """Only the folded letters and digits, so that a quote matches whatever its case and punctuation."""
    return "".join(filter(str.isalnum, fold(text)))

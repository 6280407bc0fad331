"""Everyday option names in Spanish, Portuguese, Indonesian, Hindi and Chinese.

Schemas are mostly in English, and a small model cannot be trusted to translate: one turned a window seat
into a balcony.
"""

import json
import re
from functools import cache
from pathlib import Path

from penchant.evidence.words import FILLERS, fold, vocabulary, words

_FUNCTION_WORDS = vocabulary(
    "yo mi mis el los las una unos por para con que gusta soy eu meu minha uma nao com gosto sou "
    "saya aku tidak lebih yang dengan untuk je j'aime j'adore les une pas veux toujours avec deteste "
    "ich mag immer nicht mochte bitte gern lieber einen preferisco voglio piace"
)
_OTHER_SCRIPT = re.compile(r"[^\W\d_a-zA-Z\u00c0-\u024f]")


def is_foreign(text: str) -> bool:
    """Is the text in another language than English? A foreign name in an English sentence is not."""
    said = [word.text for word in words(text)]
    english = sum(word in FILLERS and word not in ("a", "e", "me", "do", "as") for word in said)
    foreign = sum(word in _FUNCTION_WORDS or bool(_OTHER_SCRIPT.match(word)) for word in said)
    foreign += len(_pattern().findall(fold(re.sub(r"(?<=\w )[A-Z]\w+", "", text))))
    return foreign > 2 * english


def gloss(text: str) -> str | None:
    """A foreign text with the words that the glossary knows put into English, if one of them is a value."""
    folded, english = fold(text), _english()
    if not any(english[word] in _tables()["values"] for word in _pattern().findall(folded)) or not is_foreign(
        text
    ):
        return None
    return re.sub(" +", " ", _pattern().sub(lambda match: f" {english[match[0]]} ", folded)).strip()


@cache
def _tables() -> dict[str, dict[str, list[str]]]:
    tables: dict[str, dict[str, list[str]]] = json.loads(Path(__file__).with_suffix(".json").read_bytes())
    return tables


@cache
def _english() -> dict[str, str]:
    return {
        fold(word): meaning
        for table in _tables().values()
        for meaning, found in table.items()
        for word in found
    }


@cache
def _pattern() -> re.Pattern[str]:
    longest_first = sorted(_english(), key=len, reverse=True)
    return re.compile(f"(?<![a-z])(?:{'|'.join(map(re.escape, longest_first))})(?![a-z])")

"""Questions and acknowledgements without a language model."""

import json
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from penchant.errors import InvalidInput, unknown

LANGUAGES = ("en", "es", "pt", "hi", "id")

_BARE = re.compile(r"to|from|at|on|in|for|by|with|of|via|until|since|before|after|into|as|about", re.I)
_OPENERS = re.compile(r"(?:not|actually|make it|let's|i'd|i'll|i (?:want|prefer|would)) ")


def question(
    strategy: str, argument: str, options: Sequence[Any], language: str = "en", *, problem: str | None = None
) -> str:
    """``ask`` openly, ``confirm`` the first option or ``offer`` them all.

    A flag is always asked about plainly, so that yes means true. ``problem`` is a sentence to say first.
    """
    texts = _texts(language)
    if strategy not in ("ask", "confirm", "offer"):
        raise unknown("strategy for a question", str(strategy), ("ask", "confirm", "offer"))
    if not options and strategy != "ask":
        raise InvalidInput(f"To {strategy}, a question needs an option.")
    shown = [spoken(option, language) for option in (options[:1] if strategy == "confirm" else options)]
    if shown[1:] and any(isinstance(option, list | tuple) and option[1:] for option in options):
        shown = [f"“{text}”" for text in shown]  # Their own commas would run them together.
    template = str(strategy)
    if options and all(isinstance(option, bool) for option in options):
        template, argument = "whether", re.sub(r"^(?:is|has) ", "", label(argument))
    elif strategy == "offer" and len(shown) == 1:
        template = "confirm"
    elif strategy == "ask" and 1 < len(shown) <= 8:
        template = "ask_among"
    listed = f" {texts['or']} ".join(filter(None, (", ".join(shown[:-1]), *shown[-1:])))
    text = _fill(texts[template], argument, options=listed)
    return f"{problem} {text}" if problem else text


def problem(kind: str, argument: str, detail: str, language: str = "en") -> str:
    """Why a value cannot be used: ``against`` a reason, ``not_allowed``, past a ``limit`` or ``invalid``."""
    return _fill(_texts(language)[kind], argument, detail=detail)


def acknowledgement(argument: str, old: Any, new: Any, language: str = "en") -> str:
    """Say that a preference has changed from ``old`` (``None`` if unknown) and that ``new`` is used."""
    template: str = _texts(language)["update" if old is not None else "update_to"]
    return _fill(template, argument, old=spoken(old, language), new=spoken(new, language))


def label(path: str) -> str:
    """An argument's path as words: ``trip.cabinClass`` is "trip cabin class"."""
    return " ".join(re.sub(r"(?<=[a-z])(?=[A-Z])|[_.]", " ", path).lower().split()) or path


def is_bare(path: str) -> bool:
    """Is a name a mere preposition, which a sentence cannot use as a noun?"""
    return _BARE.fullmatch(path.strip("_")) is not None


def spoken(value: Any, language: str = "en") -> str:
    """A value as one would say it."""
    if isinstance(value, bool):
        return str(_texts(language)["yes" if value else "no"][0])
    if isinstance(value, list | tuple):
        return ", ".join(spoken(element, language) for element in value) or str(_texts(language)["nothing"])
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    text = str(value)
    return text.replace("_", " ") if re.fullmatch(r"[a-z]+(_[a-z]+)+", text) else text


def polar(text: str) -> bool | None:
    """Is this a plain yes or a plain no, in any of the languages?"""
    words, found = _plain(text), set()
    while words:
        phrase = next((phrase for phrase in _polar() if f"{words} ".startswith(f"{phrase} ")), None)
        if phrase is None:
            return None
        found.add(_polar()[phrase])
        words = words[len(phrase) + 1 :]
    found.discard(None)
    return found.pop() if len(found) == 1 else None


def opens_with_no(text: str) -> bool:
    """As "no thanks, I'll walk" does, and "no olives" does not."""
    return polar(_first_clause(text)) is False


def is_sentence(text: str) -> bool:
    """Does this read as a reply, such as "no, Lufthansa", rather than as a bare value?"""
    from penchant.evidence.replies import is_indifferent

    first, words = _first_clause(text), _plain(text)
    polite = words.rpartition(" ")[2] in _texts("en")["polite"]
    led = polar(first) is not None or is_indifferent(first) or _OPENERS.match(words) is not None
    return led or polite or words.endswith("?")


def _first_clause(text: str) -> str:
    return re.split(r"[,;:.!।—]|\s[-–]\s", text.strip(), maxsplit=1)[0]


def _plain(text: str) -> str:
    return " ".join(re.sub(r"[.,;:!¡।]", " ", text.casefold().replace("’", "'")).split())


def _fill(template: str, argument: str, **values: str) -> str:
    name = f"“{label(argument)}”" if is_bare(argument) else label(argument)
    return re.sub(r"(?<=[.?!])\.$", "", template.format(argument=name, **values))


@cache
def _polar() -> dict[str, bool | None]:
    meanings = {"yes": True, "no": False, "polite": None}
    phrases = {
        p: meaning for texts in _all().values() for key, meaning in meanings.items() for p in texts[key]
    }
    return dict(sorted(phrases.items(), key=lambda item: -len(item[0])))


def _texts(language: str) -> dict[str, Any]:
    code = re.split("[-_]", str(language).strip().lower())[0]  # "pt-BR" is Portuguese.
    if code not in LANGUAGES:
        raise unknown("language", language, LANGUAGES)
    return _all()[code]


@cache
def _all() -> dict[str, dict[str, Any]]:
    texts: dict[str, dict[str, Any]] = json.loads(Path(__file__).with_suffix(".json").read_bytes())
    return texts

"""Questions and acknowledgements without a language model."""

import json
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from penchant.errors import InvalidInput, unknown

LANGUAGES = ("en", "es", "pt", "hi", "id")


def question(
    strategy: str, argument: str, options: Sequence[Any], language: str = "en", *, problem: str | None = None
) -> str:
    """``ask`` openly, ``confirm`` the first option or ``offer`` them all.

    ``problem`` is the rule that the user's own request breaks, if that is the reason for asking.
    """
    texts = _texts(language)
    if strategy not in ("ask", "confirm", "offer"):
        raise unknown("strategy for a question", str(strategy), ("ask", "confirm", "offer"))
    if not options and strategy != "ask":
        raise InvalidInput(f"To {strategy}, a question needs an option.")
    shown = [spoken(option, language) for option in (options[:1] if strategy == "confirm" else options)]
    template = str(strategy)
    if strategy == "offer" and len(shown) == 1:
        template = "confirm"
    elif strategy == "ask" and 1 < len(shown) <= 8:
        template = "ask_among"
    listed = f" {texts['or']} ".join(filter(None, (", ".join(shown[:-1]), *shown[-1:])))
    text: str = texts[template].format(argument=label(argument), options=listed)
    return f"{texts['problem'].format(problem=problem.rstrip('. '))} {text}" if problem else text


def acknowledgement(argument: str, old: Any, new: Any, language: str = "en") -> str:
    """Say that a preference has changed from ``old`` (``None`` if unknown) and that ``new`` is used."""
    template: str = _texts(language)["update" if old is not None else "update_to"]
    return template.format(argument=label(argument), old=spoken(old, language), new=spoken(new, language))


def label(path: str) -> str:
    """An argument's path as words: ``trip.cabinClass`` is "trip cabin class"."""
    return " ".join(re.sub(r"(?<=[a-z])(?=[A-Z])|[_.]", " ", path).lower().split()) or path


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
    words = " ".join(re.sub(r"[.,;:!¡।]", " ", text.casefold().replace("’", "'")).split())
    found = set()
    while words:
        phrase = next((phrase for phrase in _polar() if f"{words} ".startswith(f"{phrase} ")), None)
        if phrase is None:
            return None
        found.add(_polar()[phrase])
        words = words[len(phrase) + 1 :]
    found.discard(None)
    return found.pop() if len(found) == 1 else None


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

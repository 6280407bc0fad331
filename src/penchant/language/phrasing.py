"""Questions and acknowledgements without a language model."""

import re
from collections.abc import Sequence
from typing import Any

from penchant.errors import InvalidInput, unknown
from penchant.language.text.lexicon import Lexicon, english, lexicons
from penchant.language.text.tokens import spaced

MAX_LISTED = 8  # Of more options than this, an open question lists none.


def languages() -> tuple[str, ...]:
    """The codes of the languages in which questions can be put."""
    return tuple(code for code, lexicon in lexicons().items() if "phrasing" in lexicon.tables)


def question(
    strategy: str, argument: str, options: Sequence[Any], language: str = "en", *, problem: str | None = None
) -> str:
    """Word a question: ``ask`` openly, ``confirm`` the first option or ``offer`` them all.

    A flag is always asked about plainly, so that yes means true. ``problem`` is a sentence to say first.
    """
    texts = _texts(language)
    if strategy not in ("ask", "confirm", "offer"):
        raise unknown("strategy for a question", str(strategy), ("ask", "confirm", "offer"))
    if not options and strategy != "ask":
        raise InvalidInput(f"To {strategy}, a question needs an option.")
    shown = options[:1] if strategy == "confirm" else options
    template = _template(str(strategy), len(shown))
    if options and all(isinstance(option, bool) for option in options):
        template, argument = "whether", re.sub(r"^(?:is|has) ", "", spaced(argument))
    text = _fill(texts[template], argument, options=_alternatives(shown, language))
    return f"{problem} {text}" if problem else text


def _template(strategy: str, options: int) -> str:
    if strategy == "offer" and options == 1:
        return "confirm"
    return "ask_among" if strategy == "ask" and 1 < options <= MAX_LISTED else strategy


def _alternatives(options: Sequence[Any], language: str) -> str:
    """Options as "a, b or c"."""
    shown = [spoken(option, language) for option in options]
    if shown[1:] and any(isinstance(option, list | tuple) and option[1:] for option in options):
        shown = [f"“{text}”" for text in shown]  # Their own commas would run them together.
    return f" {_texts(language)['or']} ".join(filter(None, (", ".join(shown[:-1]), *shown[-1:])))


def problem(kind: str, argument: str, detail: str, language: str = "en") -> str:
    """Why a value cannot be used: ``against`` a reason, ``not_allowed``, past a ``limit`` or ``invalid``.

    The kind ``left`` says how much of a budget remains.
    """
    return _fill(_texts(language)[kind], argument, detail=detail)


def acknowledgement(argument: str, old: Any, new: Any, language: str = "en") -> str:
    """Say that a preference has changed from ``old`` (``None`` if unknown) and that ``new`` is used."""
    template = _texts(language)["update" if old is not None else "update_to"]
    return _fill(template, argument, old=spoken(old, language), new=spoken(new, language))


def is_bare(path: str) -> bool:
    """Is a name a mere preposition, which a sentence cannot use as a noun?"""
    return path.strip("_").lower() in english().listed("names", "bare")


def spoken(value: Any, language: str = "en") -> str:
    """A value as one would say it."""
    if isinstance(value, bool):
        return _lexicon(language).listed("words", "yes" if value else "no")[0]
    if isinstance(value, list | tuple):
        return ", ".join(spoken(element, language) for element in value) or _texts(language)["nothing"]
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    text = str(value)
    return text.replace("_", " ") if re.fullmatch(r"[a-z]+(_[a-z]+)+", text) else text


def _fill(template: str, argument: str, **values: str) -> str:
    name = f"“{spaced(argument)}”" if is_bare(argument) else spaced(argument)
    return re.sub(r"(?<=[.?!])\.$", "", template.format(argument=name, **values))


def _texts(language: str) -> dict[str, str]:
    texts: dict[str, str] = _lexicon(language).tables["phrasing"]
    return texts


def _lexicon(language: str) -> Lexicon:
    code = re.split("[-_]", str(language).strip().lower())[0]  # "pt-BR" is Portuguese.
    if code not in languages():
        raise unknown("language", language, languages())
    return lexicons()[code]

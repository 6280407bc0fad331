"""The errors that Penchant raises."""

import re
from collections.abc import Iterable, Sequence
from importlib import import_module
from typing import Any

NO_LLM = 'needs a language model. Pass llm="provider/model" to Engine, or set PENCHANT_LLM.'

# Controls move the cursor or start a line, and the marks of direction reorder what is around them.
_UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


class PenchantError(Exception):
    """The base of every error that Penchant raises on purpose."""


class InvalidInput(PenchantError, ValueError):
    """A tool, call, rule, date or file cannot be used. Nothing was stored."""


class RuleConflict(PenchantError):
    """No call could satisfy a set of rules. ``rules`` holds the ids of a minimal such set."""

    def __init__(self, message: str, rules: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.rules = tuple(rules)


class LLMError(PenchantError):
    """The language model is missing, unreachable or gave no usable reply. Nothing was stored."""


class StoreError(PenchantError):
    """The store cannot be opened, read or written."""


def brief(value: object, limit: int = 80) -> str:
    """``repr(value)``, cut to a length that suits a message."""
    text = repr(value)
    return text if len(text) <= limit else text[: limit - 1] + "…"


def one_line(text: object) -> str:
    """Text that stays text in a prompt, a terminal or XML, with each control character as its escape."""
    return _UNSAFE.sub(lambda match: repr(match[0])[1:-1], str(text))


def unknown(what: str, name: object, known: Iterable[object]) -> InvalidInput:
    """An error for a name that is not among ``known``, with the nearest ones."""
    from difflib import get_close_matches

    names = {str(option).casefold(): option for option in known}
    if near := get_close_matches(str(name)[:200].casefold(), names, n=3):
        hint = f" Did you mean {' or '.join(brief(names[match]) for match in near)}?"
    elif names:
        listed = ", ".join(brief(option) for option in list(names.values())[:8])
        hint = f" Known: {listed}{', …' if len(names) > 8 else '.'}"
    else:
        hint = ""
    return InvalidInput(f"Unknown {what} {brief(name)}.{hint}")


def install_hint(extra: str) -> str:
    return f"Install the {extra} extra: pip install '.[{extra}]' in Penchant's folder."


def optional(module: str, extra: str) -> Any:
    """Import a module that an extra provides, or say how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise PenchantError(f"This needs {module}. {install_hint(extra)}") from error

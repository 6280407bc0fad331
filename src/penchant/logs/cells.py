"""The value that a table's cell stands for, given the argument's schema."""

import ast
import json
import re
import unicodedata
from collections.abc import Callable, Mapping
from typing import Any

from penchant.errors import InvalidInput, brief
from penchant.tools import Domain, Flag, fold
from penchant.validate import MAX_SIZE

_VOID = {"NULL", "\\N", "#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!"}  # Even in free text.
_MISSING = {"none", "n/a", "na", "-", *map(str.casefold, _VOID)}
_CURRENCY = re.compile(r"[$€£¥₹]|\b(?:USD|EUR|GBP|CHF)\b|[\s'’]")
_DECIMAL_POINT = re.compile(r"[+-]?(\d+|[1-9]\d{0,2}(,\d\d\d?)*,\d{3})?(\.\d+)?(?<=\d)([eE][+-]?\d{1,3})?")
_DECIMAL_COMMA = re.compile(r"[+-]?(\d+|[1-9]\d{0,2}(\.\d{3})+)(,\d+)?([eE][+-]?\d{1,3})?")
_LITERAL = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d{0,14}[1-9])?|true|false")
_TRUTH = {
    **dict.fromkeys(["y", "t", "on", "wahr", "vrai", "verdadero", "1.0"], True),
    **dict.fromkeys(["n", "f", "off", "falsch", "faux", "falso", "0.0"], False),
}
_FLAG = Flag()


def is_missing(text: str) -> bool:
    """Is this how a database or a spreadsheet writes no value?"""
    return not text or text.casefold() in _MISSING


def structure(text: str, what: str) -> Any:
    """Parse JSON, or the Python literal that pandas writes in its place."""
    try:
        return json.loads(text)
    except RecursionError:
        raise InvalidInput(f"{what} is nested too deep.") from None
    except ValueError as error:
        problem = getattr(error, "msg", "a number has too many digits")
    try:
        if len(text) < MAX_SIZE // 10 and text.lstrip("{[ ").startswith("'"):
            return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        pass
    raise InvalidInput(f"{what} is not valid JSON ({problem}): {brief(text)}.")


def typed(text: str, domain: Domain | None, decimal_comma: Callable[[str], bool]) -> Any:
    """Read a cell as the argument's type, or ``None`` if it is empty. Text that does not fit is kept."""
    if not text:
        return None
    if domain is not None and domain.many:
        return _array(text, domain.element, decimal_comma)
    if domain is None or not domain.is_countable or not domain.typed:
        return _guess(text)
    return _scalar(text, domain, decimal_comma)


def gist(value: Any) -> list[str]:
    """Reduce a cell's value to words that are the same whichever schema typed it."""
    if isinstance(value, Mapping | list):
        items = value.values() if isinstance(value, Mapping) else value
        return [word for item in items for word in gist(item)]
    return [] if value is None else _text_gist(str(value).strip())


def _text_gist(text: str) -> list[str]:
    if is_missing(text):
        return []
    truth = _FLAG.canonical(_TRUTH.get(text.casefold(), text))
    if isinstance(truth, bool):
        return [str(int(truth))]
    for number in _readings(text):
        if number is not None:
            return [fold(number)]
    return [fold(part).removesuffix(".") for part in re.split(r"[|;,\n]", text) if part.strip()]


def shows_decimal_comma(text: str) -> bool | None:
    """Is the decimal mark a comma, as in 12,50? ``None`` if this number does not show it."""
    point, comma = _readings(text)
    return comma is not None if (point is None) != (comma is None) else None


def _separator(text: str) -> str:
    return re.escape(next((mark for mark in "|;\n" if mark in text), ","))


def _guess(text: str) -> Any:
    if _LITERAL.fullmatch(text):
        return json.loads(text)
    if text[0] + text[-1] in ("[]", "{}"):
        try:
            return structure(text, "A cell")
        except InvalidInput:
            pass
    return text


def _array(text: str, element: Domain, decimal_comma: Callable[[str], bool]) -> list[Any] | None:
    """Read JSON, or elements with separators between them. An enum's value may itself hold a separator."""
    guessed = _guess(text)
    if isinstance(guessed, list):
        return guessed
    is_member = element.is_closed and element.canonical(text) is not None
    parts = [text] if is_member else re.split(_separator(text), text)
    values = [_scalar(part.strip(), element, decimal_comma) for part in parts if part.strip()]
    return [value for value in values if value is not None] or None


def _scalar(text: str, domain: Domain, decimal_comma: Callable[[str], bool]) -> Any:
    if domain.is_text:
        return None if text in _VOID else text
    value: Any = text
    if isinstance(domain, Flag):
        value = _TRUTH.get(text.casefold(), text)
    elif domain.is_numeric:
        value = _number(text, domain.is_integral, decimal_comma)
    member = domain.canonical(value) if domain.is_closed else None
    if member is not None:
        return member
    return None if is_missing(text) else value


def _number(text: str, whole: bool, decimal_comma: Callable[[str], bool]) -> Any:
    if text.casefold().lstrip("+-") in ("nan", "inf", "infinity"):
        return float(text.lstrip("+-"))  # To be refused with every other value that is not finite.
    number = _choose_reading(text, whole, decimal_comma)
    if number is None:
        return text
    return int(number) if number % 1 == 0 and abs(number) < 2**53 else number


def _choose_reading(text: str, whole: bool, decimal_comma: Callable[[str], bool]) -> float | None:
    """Settle a number such as 1,234: by the need for a whole one, or else by the column's decimal mark."""
    point, comma = _readings(text)
    if point is None:
        return comma
    if comma is None or point == comma:
        return point
    if whole and point % 1:
        return comma
    if whole and comma % 1:
        return point
    return comma if decimal_comma(text) else point


def _readings(text: str) -> tuple[float | None, float | None]:
    """The number with a decimal point, and with a decimal comma, where each reading is possible."""
    bare = _CURRENCY.sub("", unicodedata.normalize("NFKC", text[:100])).replace("−", "-")
    point = bare.replace(",", "") if _DECIMAL_POINT.fullmatch(bare) else None
    comma = bare.replace(".", "").replace(",", ".") if _DECIMAL_COMMA.fullmatch(bare) else None
    return _parse(point), _parse(comma)


def _parse(digits: str | None) -> float | None:
    if digits is None:
        return None
    return int(digits) if digits.lstrip("+-").isdecimal() else float(digits)

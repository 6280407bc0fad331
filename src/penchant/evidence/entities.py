"""The names, numbers, dates and times in a request that could fill an open argument."""

import re
from datetime import date, timedelta

from penchant.evidence.headcount import head_count
from penchant.evidence.mentions import MONTHS, counted, spoken, stated, times, units
from penchant.evidence.words import GENERIC, fold, stems, vocabulary
from penchant.tools import Argument, Value

_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_NOT_NAMES = (
    GENERIC | {*MONTHS, *_WEEKDAYS} | vocabulary("i'm i'd i'll i've today tomorrow tonight next am pm ok")
)
_WORD = r"[A-ZÀ-Þ][\w&'’-]*"
_NAME = re.compile(
    r"""(?<=["“])[^"“”\n]{1,100}(?=["”])|[\w.+-]+@[\w-]+(?:\.[\w-]+)+|https?://\S*[\w/]|[\w.~-]*(?:/[\w.-]*\w)+"""
    rf"|\b[A-Za-z]+[_-]?\d[\w-]*|\b\w+_\w+|{_WORD}(?: (?:(?:de|of|da|del) )?{_WORD})*"
)
_LOWER_NAME = re.compile(
    r"\b(?<!want )(?<!need )(?<!like )(?<!have )(?:to|from|in|at|with) ([a-zà-ÿ]{3,}(?: [a-zà-ÿ]{3,})??)"
    r"(?= (?:on|for|to|from|in|at|please|next|today|tonight|tomorrow)\b|[.,!?]|$)",
    re.MULTILINE,
)
# The prepositions that introduce an argument, by the words of its name.
_CUES = {
    "from": frozenset(stems("from origin source departure pickup sender")),
    "to": frozenset(stems("to destination dest arrival dropoff recipient payee receiver")),
    "in|near|around|to": frozenset(stems("city location area town country region")),
}
_CONTENT = frozenset(
    stems(
        "query q search subject title body text message content description note comment summary prompt "
        "reason"
    )
)


def is_date(argument: Argument) -> bool:
    named = set(stems(argument.keys[-1]))
    dated = (
        "date" in named
        or {"check", "in"} <= named
        or {"check", "out"} <= named
        or named & {"checkin", "checkout"}
    )
    return argument.domain.type == "string" and (argument.domain.format == "date" or bool(dated))


def is_time(argument: Argument) -> bool:
    domain = argument.domain
    named = stems(argument.keys[-1])[-1:] == stems("time") and domain.format is None
    return domain.type == "string" and (domain.format == "time" or named)


def is_content(argument: Argument) -> bool:
    """Is it text to be composed, such as a subject line, and not a name to be found?"""
    domain = argument.domain
    return (
        domain.type == "string"
        and not domain.values
        and not _CONTENT.isdisjoint(stems(argument.keys[-1])[-1:])
    )


def candidates(argument: Argument, text: str, today: date) -> list[Value]:
    """Whatever in the text has the right kind for an open argument."""
    domain = argument.domain
    if domain.type in ("integer", "number"):
        return [value for value, wanted in stated(argument, text).items() if wanted]
    if domain.type != "string":
        return []
    if is_date(argument):
        return [day.isoformat() for day in dates(text, today)]
    if domain.format == "time":
        return list(dict.fromkeys(times(text)))
    mailed = domain.format == "email" or "email" in stems(argument.keys[-1])
    return [name for name in names(text) if "@" in name or not mailed]


def cued(argument: Argument, text: str) -> list[Value]:
    """The candidates that the text ties to this argument: "to Lisbon" for a destination, "3 nights"."""
    if (heads := head_count(argument, text)) is not None:
        return [heads]
    if argument.domain.type in ("integer", "number"):
        said, own = spoken(text), set(stems(argument.keys[-1]))
        numbers = (
            word.number
            for at, word in enumerate(said)
            if word.number is not None
            and not word.negated
            and (
                counted(said, at) & units(argument)
                or own & {w.stem for w in said[at + 1 : at + 2] if w.text not in GENERIC}
            )
        )
        whole = argument.domain.type == "integer"
        return list(dict.fromkeys(int(n) if n == int(n) else n for n in numbers if n == int(n) or not whole))
    if argument.domain.format in (None, "email") and not is_date(argument):
        for prepositions, named in _CUES.items():
            if not named.isdisjoint(stems(argument.keys[-1])):
                return [
                    n
                    for n in names(text)
                    if re.search(rf"(?i)\b(?:{prepositions}) (?:the )?{re.escape(n)}", text)
                ]
    return []


def introduced(argument: Argument, reply: str) -> str | None:
    """What follows the argument's own preposition at the start of a reply, as in "to the airport"."""
    own = (cue for cue, named in _CUES.items() if not named.isdisjoint(stems(argument.keys[-1])))
    found = next(filter(None, (re.fullmatch(rf"(?i)(?:{cue}) (.+)", reply) for cue in own)), None)
    return found[1] if found else None


def names(text: str) -> list[str]:
    """Quoted text, addresses, ids and capitalised names; in lower-case text, what follows a preposition."""
    found = []
    for match in _NAME.finditer(text):
        parts = match[0].split(" ")
        opens = not text[max(0, match.start() - 3) : match.start()].strip(" ")[-1:].strip(".!?\n")
        if opens and re.fullmatch(r"[A-Z][a-z'’]*", parts[0]) and len(text.split()) > len(parts) + 1:
            parts = parts[1:]  # Any word has a capital at the start of a sentence.
        elif opens and fold(parts[0]) in _NOT_NAMES:
            parts = parts[1:]
        while parts and fold(parts[-1]) in _NOT_NAMES:
            parts.pop()
        found += [" ".join(parts)] if parts else []
    lower = (name for name in _LOWER_NAME.findall(text) if _NOT_NAMES.isdisjoint(name.split()))
    return list(dict.fromkeys(found or (lower if text[1:].islower() else ())))[-12:]


def dates(text: str, today: date) -> list[date]:
    """The days that the text names. One without a year, or a weekday, is the next such day."""
    said, found = spoken(text), list[date]()
    for at, word in enumerate(said):
        try:
            if re.fullmatch(r"\d{4}-\d\d-\d\d", word.text):
                found.append(date.fromisoformat(word.text))
            elif word.text in ("today", "tonight", "tomorrow"):
                later = (word.text == "tomorrow") + (at > 0 and said[at - 1].text == "after")
                found.append(today + timedelta(later))
            elif word.text in _WEEKDAYS and not any(near.text in MONTHS for near in said[at : at + 5]):
                found.append(today + timedelta((_WEEKDAYS.index(word.text) - today.weekday() - 1) % 7 + 1))
            elif month := next((n for n, name in enumerate(MONTHS, 1) if word.text in (name, name[:3])), 0):
                beside = [near.number for near in (*said[at + 1 : at + 2], *said[max(0, at - 3) : at][::-1])]
                day = next((int(number) for number in beside if number and number <= 31), 0)
                year = next(
                    (int(w.number) for w in said[at : at + 4] if w.number and 1900 < w.number < 2200), 0
                )
                found.append(date(year or today.year + ((month, day) < (today.month, today.day)), month, day))
        except (ValueError, OverflowError):
            continue  # "May I…", or the 30th of February.
    return list(dict.fromkeys(found))

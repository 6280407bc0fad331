"""Which arguments can be preferences at all, judged from the schema alone.

A wrong fill is worse than a missed one. So a closed choice is a preference unless it names a date, a
place, a payee or the operation itself, while an open string or number is one only if its name or
description is of a known kind. The word lists are in ``vocabulary/roles.toml``.
"""

import re
from collections.abc import Mapping
from enum import StrEnum
from functools import cache
from typing import Any

from penchant.errors import InvalidInput, brief, unknown
from penchant.models.vocabulary.text import Phrases, Words, grams, phrases, read, words
from penchant.tools import Argument, Tool

ANNOTATION = "x-penchant"

_PARTICULAR = re.compile(r"\d{4}-\d\d|\S+@\S+\.|\w+://|[0-9a-f]{8}-[0-9a-f]{4}-|[A-Za-z]{1,8}[-_]?\d{4,}$")


class Role(StrEnum):
    """What an argument is to the user. Only a preference is ever filled unasked."""

    PREFERENCE = "preference"
    REQUEST = "request"
    DESTRUCTIVE = "destructive"


def role_of(tool: Tool, argument: Argument) -> Role:
    """The role of one of ``tool``'s arguments."""
    if (declared := _declared(argument)) is not None:
        return declared
    domain = argument.domain
    if _destructive(tool, argument):
        return Role.DESTRUCTIVE
    if domain.type == "opaque" or _particular(argument):
        return Role.REQUEST
    if domain.type == "boolean":
        habit = not _ends_with(_subject(argument), "states")
    elif domain.values is not None:
        habit = _closed_habit(argument)
    else:
        habit = _open_habit(tool, argument)
    return Role.PREFERENCE if habit else Role.REQUEST


def annotation(argument: Argument) -> Mapping[str, Any]:
    """An argument's ``x-penchant`` object. A bare string there is short for its ``role``."""
    found = argument.schema.get(ANNOTATION, {})
    if isinstance(found, str):
        return {"role": found}
    if not isinstance(found, Mapping):
        raise InvalidInput(
            f"{ANNOTATION} of {argument.slot} must be a role or an object, not {brief(found)}."
        )
    return found


@cache
def _lists() -> dict[str, Phrases]:
    return {name: phrases(listed) for name, listed in read("roles").items()}


def _has(found: Phrases, kind: str) -> bool:
    return not _lists()[kind].isdisjoint(found)


def _ends_with(subject: Words, kind: str) -> int:
    """The length of the longest phrase of a list that ends ``subject``, or 0."""
    listed = _lists()[kind]
    return next((n for n in (3, 2, 1) if n <= len(subject) and " ".join(subject[-n:]) in listed), 0)


def _subject(argument: Argument) -> Words:
    """The name up to its head noun: ``city_of_event`` is a city, and ``number_of_seats`` is seats."""
    lists = _lists()
    said = words(argument.keys[-1])
    if len(argument.keys) > 1 and " ".join(said) in lists["bare"]:
        said = words(argument.keys[-2]) + said
    for place, word in enumerate(said[1:-1], 1):
        if word in lists["prepositions"] and said[place - 1] not in lists["counters"]:
            said = said[:place]
            break
    while len(said) > 1 and (said[-1] in lists["suffixes"] or said[-1].isdigit()):
        said = said[:-1]
    return said


def _declared(argument: Argument) -> Role | None:
    said = annotation(argument)
    if "role" not in said:
        return Role.PREFERENCE if said.get("trait") and said.get("weight") != 0 else None
    if said["role"] not in tuple(Role):
        raise unknown(f"role of {argument.slot}:", said["role"], [role.value for role in Role])
    return Role(said["role"])


def _destructive(tool: Tool, argument: Argument) -> bool:
    domain, name = argument.domain, grams(argument.keys[-1])
    options = {" ".join(words(str(value))) for value in (domain.values or ())[:50]}
    flag = domain.type == "boolean" or (bool(options) and options <= _lists()["truths"])
    if not flag:
        if domain.values is None:
            return " ".join(words(argument.keys[-1])) in _lists()["destructive"]
        harmful = any(_has(grams(option), "destructive_values") for option in options)
        return harmful and not _ends_with(_subject(argument), "operations")
    if _has(name, "harmless"):
        return False
    return (
        _has(name, "destructive")
        or _has(name, "destructive_flags")
        or (_has(name, "waivers") and _has(name, "safeguards"))
        or _has(grams(argument.description), "warnings")
        # Any switch on a tool that destroys things may widen the damage.
        or tool.annotations.get("destructiveHint") is True
        or _has(frozenset(words(tool.name)), "destructive_tools")
    )


def _particular(argument: Argument) -> bool:
    """Is it, whatever its type, a date, an address, a secret, or a part of one?"""
    if argument.domain.format not in (None, "time") and _has(grams(str(argument.domain.format)), "formats"):
        return True
    if argument.schema.get("writeOnly") is True or argument.schema.get("readOnly") is True:
        return True
    parents = argument.keys[:-1]
    return any(_ends_with(words(parent), "particular_objects") for parent in parents)


def _closed_habit(argument: Argument) -> bool:
    subject, values = _subject(argument), argument.domain.values or ()
    texts = [value for value in values[:50] if isinstance(value, str)]
    if 2 * sum(bool(_PARTICULAR.match(text)) for text in texts) > len(values[:50]):
        return False
    spelt = [words(text) or ("",) for text in texts]
    lists = _lists()
    for kind, found in (
        ("commands", [said[0] for said in spelt]),
        ("particular_values", [" ".join(said) for said in spelt]),
    ):
        if len(values) > 1 and sum(item in lists[kind] for item in found) >= max(2, 0.6 * len(found)):
            return False
    if any(" ".join(said) in lists["positions"] for said in spelt):
        return True  # A "location" that offers a window or the terrace is no destination.
    against = max(_ends_with(subject, "particulars"), _ends_with(subject, "operations"))
    if "enum" not in argument.schema and not argument.domain.many:
        against = max(against, _ends_with(subject, "measures"))
    if _directed(subject) or (against and against > _known(subject, argument)):
        return False
    return bool(_known(subject, argument)) or not _has(_opening(argument), "particular_openings")


def _open_habit(tool: Tool, argument: Argument) -> bool:
    subject, name = _subject(argument), grams(argument.keys[-1])
    opening = _opening(argument)
    if _has(name, "secrets") or _directed(subject):
        return False
    if argument.domain.format == "time" or _ends_with(subject, "times"):
        dated = _has(grams(argument.description), "dated") or argument.domain.type != "string"
        return not dated and not _has(name, "moments") and not _has(grams(tool.name), "logs")
    if _has(name, "limits") and _has(name, "limited"):
        return True
    known = _known(subject, argument)
    against = max(_ends_with(subject, kind) for kind in ("particulars", "operations", "contents", "measures"))
    if known and known >= against:
        return not _has(opening, "particular_openings") and not _has(grams(argument.description), "dated")
    if argument.domain.type == "string" and len(subject) > 1 and subject[0] in _lists()["flag_openers"]:
        return not against
    return not against and (_has(name, "tastes") or _has(opening, "habit_openings"))


def _known(subject: Words, argument: Argument) -> int:
    """The length of the phrase that marks a name as a label, a setting or a count of people."""
    numeric = argument.domain.type != "string"
    # An array or a string called "passengers" may hold their names instead of their number.
    counted = not argument.domain.many and (
        numeric
        or argument.domain.values is not None
        or not argument.description
        or _has(frozenset(subject) | _opening(argument), "counters")
    )
    counted = counted and (numeric or argument.keys[-1][-1:].lower() == "s" or len(subject) > 1)
    length = max(_ends_with(subject, "labels"), _ends_with(subject, "settings"))
    if counted and (heads := _ends_with(subject, "heads")):
        return max(length, heads)
    if counted and _ends_with(subject, "counters") and _has(_opening(argument), "head_openings"):
        return len(subject)
    return length


def _directed(subject: Words) -> bool:
    """``from_currency`` and ``source_language`` describe what is at hand, not what is liked."""
    return len(subject) > 1 and subject[0] in _lists()["directions"] and subject[-1] not in ("type", "time")


def _opening(argument: Argument) -> Phrases:
    return grams(" ".join(argument.description[:120].split()[:6]))

"""Which arguments can be preferences at all, judged from the schema alone.

A wrong fill is worse than a missed one. So a closed choice is a preference unless it names a date, a
place, a payee or the operation itself, while an open string or number is one only if its name or
description is of a known kind. The word lists are in ``vocabulary/roles.toml``.
"""

import re
from collections.abc import Iterable, Mapping
from enum import StrEnum
from functools import cache
from typing import Any

from penchant.errors import InvalidInput, brief, unknown
from penchant.tools import Argument, Tool
from penchant.vocabulary.common import is_head_count
from penchant.vocabulary.placing import scale_link
from penchant.vocabulary.reading import MAX_READ, Reading
from penchant.vocabulary.text import Entry, Phrases, Words, grams, read, words

ANNOTATION = "x-penchant"

_PARTICULAR = re.compile(r"\d{4}-\d\d|\S+@\S+\.|\w+://|[0-9a-f]{8}-[0-9a-f]{4}-|[A-Za-z]{1,8}[-_]?\d{4,}$")
_OF_THE_REQUEST = ("identities", "particulars", "operations", "contents", "measures")
_PRICE_SIGNS = re.compile(r"[$€£]+")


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
    if domain.type == "opaque" or _particular(argument) or _opinion(tool, argument) or _cuts(argument):
        return Role.REQUEST
    if domain.type == "boolean":
        habit = not _ends_with(_subject(argument), "states")
        habit = habit or (len(_subject(argument)) > 2 and scale_link(Reading(tool, argument)) is not None)
    elif domain.values is not None:
        habit = _closed_habit(tool, argument)
    else:
        habit = _open_habit(tool, argument)
    return Role.PREFERENCE if habit or is_head_count(Reading(tool, argument)) else Role.REQUEST


def undecided(tool: Tool, argument: Argument) -> bool:
    """Is it an open value that the word lists say nothing about, so that data may decide?"""
    domain, name, subject = argument.domain, grams(argument.path), _subject(argument)
    if domain.values is not None or domain.type == "opaque" or "role" in annotation(argument):
        return False
    if role_of(tool, argument) is not Role.REQUEST or _particular(argument) or _opinion(tool, argument):
        return False
    return not (
        _directed(subject)
        or _cuts(argument)
        or any(_has(name, kind) for kind in ("secrets", "identities", "times", "heads"))
        or any(_ends_with(subject, kind) for kind in _OF_THE_REQUEST)
        or _has(_opening(argument), "particular_openings")
        or _has(grams(argument.description), "dated")
    )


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
def _lists() -> Entry:
    return Entry(read("roles"))


def _has(found: Iterable[str], kind: str) -> bool:
    return _lists().has(kind, found)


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
    options = {" ".join(words(str(value))) for value in (domain.values or ())[:MAX_READ]}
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
        or (_destroys(tool) and not _has(name, "labels"))
    )


def _destroys(tool: Tool) -> bool:
    name = grams(tool.name)
    named = _has(name, "destructive_tools") and not _has(name, "harmless")
    return named or tool.annotations.get("destructiveHint") is True


def _particular(argument: Argument) -> bool:
    """Is it, whatever its type, a date, an address, a secret, or a part of one?"""
    if argument.domain.format not in (None, "time") and _has(grams(str(argument.domain.format)), "formats"):
        return True
    if argument.schema.get("writeOnly") is True or argument.schema.get("readOnly") is True:
        return True
    parents = argument.keys[:-1]
    return any(_ends_with(words(parent), "particular_objects") for parent in parents)


def _cuts(argument: Argument) -> bool:
    """Does it cut or page a result? Then leaving it out asks for all of it."""
    name, about = (
        " ".join(words(argument.keys[-1])),
        grams(f"{argument.keys[-1]} {argument.description[:120]}"),
    )
    if argument.domain.type == "boolean":
        return _has(grams(name), "cutting_flags")
    if argument.domain.type not in ("integer", "number") and argument.domain.typed and argument.domain.values:
        return False
    if name in _lists()["cuts"]:
        return not _has(about, "uncut") and argument.keys[-1].lower() != "heads"
    return _has(grams(name), "cutters") and _has(grams(name), "cut")


def _opinion(tool: Tool, argument: Argument) -> bool:
    """The stars given in a review are about one thing, unlike the stars asked of a hotel."""
    name = grams(tool.name)
    return _has(name, "reviews") and not _has(name, "readers") and _has(grams(argument.path), "marks")


def _closed_habit(tool: Tool, argument: Argument) -> bool:
    subject, values = _subject(argument), (argument.domain.values or ())[:MAX_READ]
    texts = [value for value in values if isinstance(value, str)]
    spelt = [words(text) or ("",) for text in texts]
    most = max(2, 0.6 * len(values))
    if (
        2 * sum(bool(_PARTICULAR.match(text)) for text in texts) > len(values)
        or sum(_has(said[:1], "commands") for said in spelt) >= most
        or sum(_has([" ".join(said)], "particular_values") for said in spelt) >= most
    ):
        return False
    if _directed(subject) or _ends_with(subject, "identities"):
        return False
    # A "location" that offers the terrace is no destination, and a "method" that offers express no operation.
    if any(_has(grams(text), "habit_values") or _PRICE_SIGNS.fullmatch(text) for text in texts):
        return True
    against = max(_ends_with(subject, "particulars"), _ends_with(subject, "operations"))
    if "enum" not in argument.schema and not argument.domain.many:
        against = max(against, _ends_with(subject, "measures"))
    known = _known(subject, argument)
    if against <= known and (known or not _has(_opening(argument), "particular_openings")):
        return True
    if _has(words(argument.keys[-1]), "tastes") or (len(subject) > against and subject[-1] == "method"):
        return True
    # A "product" or a "sku" that comes in tiers is a matter of taste. Sums of money never are.
    tiered = any(not text.lstrip("$€£ ")[:1].isdigit() for text in texts)
    return tiered and scale_link(Reading(tool, argument)) is not None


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
    against = max(_ends_with(subject, kind) for kind in _OF_THE_REQUEST)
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
    if counted and (numeric or _ends_with(subject, "counters")) and _has(_opening(argument), "head_openings"):
        return len(subject)
    return length


def _directed(subject: Words) -> bool:
    """``from_currency`` and ``source_language`` describe what is at hand, not what is liked."""
    return len(subject) > 1 and subject[0] in _lists()["directions"] and subject[-1] not in ("type", "time")


def _opening(argument: Argument) -> Phrases:
    return grams(" ".join(argument.description[:120].split()[:6]))

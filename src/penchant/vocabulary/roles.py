"""Which arguments can be preferences at all, judged from the schema alone.

A wrong fill is worse than a missed one. So a closed choice is a preference unless it names a date, a
place, a payee or the operation itself, while an open string or number is one only if its name or
description is of a known kind. The word lists are in ``roles.toml``.
"""

import re
from collections.abc import Iterable, Mapping
from enum import StrEnum
from typing import Any

from penchant.errors import InvalidInput, brief, unknown
from penchant.tools import Argument, Tool
from penchant.vocabulary.argument_text import MAX_READ, ArgumentText
from penchant.vocabulary.common import is_head_count
from penchant.vocabulary.placing import scale_link
from penchant.vocabulary.text import Phrases, Words, grams, word_lists, words

ANNOTATION = "x-penchant"
MOST = 0.6  # The share of an enum's values that shows what kind of thing it lists.

_PARTICULAR = re.compile(r"\d{4}-\d\d|\S+@\S+\.|\w+://|[0-9a-f]{8}-[0-9a-f]{4}-|[A-Za-z]{1,8}[-_]?\d{4,}$")
_OF_THE_REQUEST = ("identities", "particulars", "operations", "contents", "measures")
_PRICE_SIGNS = re.compile(r"[$€£]+")


class ArgumentRole(StrEnum):
    """What an argument is to the user. Only a preference is ever filled unasked."""

    PREFERENCE = "preference"
    REQUEST = "request"
    DESTRUCTIVE = "destructive"


def role_of(tool: Tool, argument: Argument) -> ArgumentRole:
    """The role of one of ``tool``'s arguments."""
    declared = _declared(argument)
    if declared is not None:
        return declared
    if _is_destructive(tool, argument):
        return ArgumentRole.DESTRUCTIVE
    if _is_never_habit(tool, argument):
        return ArgumentRole.REQUEST
    if argument.domain.is_flag:
        habit = _is_flag_habit(tool, argument)
    elif argument.domain.is_closed:
        habit = _is_closed_habit(tool, argument)
    else:
        habit = _is_open_habit(tool, argument)
    if habit or is_head_count(ArgumentText(tool, argument)):
        return ArgumentRole.PREFERENCE
    return ArgumentRole.REQUEST


def is_role_open(tool: Tool, argument: Argument) -> bool:
    """Is it an open value that the word lists say nothing about, so that data may decide?"""
    if argument.domain.is_closed or "role" in annotation(argument):
        return False
    if not argument.domain.is_countable or role_of(tool, argument) is not ArgumentRole.REQUEST:
        return False
    return not (
        _is_never_habit(tool, argument)
        or _is_named_as_request(argument)
        or _is_described_as_request(argument)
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


def _has(found: Iterable[str], kind: str) -> bool:
    return word_lists("roles").has(kind, found)


def _ends_with(subject: Words, kind: str) -> int:
    """The length of the longest phrase of a list that ends ``subject``, or 0."""
    listed = word_lists("roles")[kind]
    return next((n for n in (3, 2, 1) if n <= len(subject) and " ".join(subject[-n:]) in listed), 0)


def _subject(argument: Argument) -> Words:
    """The name up to its head noun: ``city_of_event`` is a city, and ``number_of_seats`` is seats."""
    lists = word_lists("roles")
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


def _declared(argument: Argument) -> ArgumentRole | None:
    """The role that ``x-penchant`` gives. An argument that it links to a trait is a preference."""
    said = annotation(argument)
    if "role" not in said:
        return ArgumentRole.PREFERENCE if said.get("trait") and said.get("weight") != 0 else None
    if said["role"] not in tuple(ArgumentRole):
        raise unknown(f"role of {argument.slot}:", said["role"], [role.value for role in ArgumentRole])
    return ArgumentRole(said["role"])


def _is_destructive(tool: Tool, argument: Argument) -> bool:
    """Could some value of it destroy something, or switch a safeguard off?"""
    domain, lists = argument.domain, word_lists("roles")
    if not domain.is_closed:
        return " ".join(words(argument.keys[-1])) in lists["destructive"]
    options = {" ".join(words(str(value))) for value in domain.options[:MAX_READ]}
    if domain.is_flag or options <= lists["truths"]:
        return _is_destructive_flag(tool, argument)
    harmful = any(_has(grams(option), "destructive_values") for option in options)
    return harmful and not _ends_with(_subject(argument), "operations")


def _is_destructive_flag(tool: Tool, argument: Argument) -> bool:
    name = grams(argument.keys[-1])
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


def _is_never_habit(tool: Tool, argument: Argument) -> bool:
    """Does it belong to one request, whatever else its name and values suggest?"""
    return (
        not argument.domain.is_countable
        or _is_particular(argument)
        or _is_opinion(tool, argument)
        or _truncates_result(argument)
    )


def _is_named_as_request(argument: Argument) -> bool:
    name, subject = grams(argument.path), _subject(argument)
    return (
        _is_directed(subject)
        or any(_has(name, kind) for kind in ("secrets", "identities", "times", "heads"))
        or any(_ends_with(subject, kind) for kind in _OF_THE_REQUEST)
    )


def _is_described_as_request(argument: Argument) -> bool:
    """Does the description open like that of one particular thing, or speak of a date?"""
    return _has(_opening(argument), "particular_openings") or _has(grams(argument.description), "dated")


def is_secret(argument: Argument) -> bool:
    """Is it a password or the like?"""
    is_marked = argument.schema.get("writeOnly") or argument.domain.format == "password"
    return bool(is_marked) or any(_has(grams(argument.path), kind) for kind in ("secrets", "confidential"))


def _is_particular(argument: Argument) -> bool:
    """Is it, whatever its type, a date, an address, a secret, or a part of one?"""
    if argument.domain.format not in (None, "time") and _has(grams(str(argument.domain.format)), "formats"):
        return True
    if argument.schema.get("writeOnly") is True or argument.schema.get("readOnly") is True:
        return True
    parents = argument.keys[:-1]
    return any(_ends_with(words(parent), "particular_objects") for parent in parents)


def _truncates_result(argument: Argument) -> bool:
    """Does it cut or page a result? Then leaving it out asks for all of it."""
    name = " ".join(words(argument.keys[-1]))
    about = grams(f"{argument.keys[-1]} {argument.description[:120]}")
    if argument.domain.is_flag:
        return _has(grams(name), "cutting_flags")
    if argument.domain.is_closed and not argument.domain.is_numeric:
        return False
    if name in word_lists("roles")["cuts"]:
        return not _has(about, "uncut") and argument.keys[-1].lower() != "heads"
    return _has(grams(name), "cutters") and _has(grams(name), "cut")


def _is_opinion(tool: Tool, argument: Argument) -> bool:
    """Is it a mark in a review? Those stars are about one thing, unlike the stars asked of a hotel."""
    name = grams(tool.name)
    return _has(name, "reviews") and not _has(name, "readers") and _has(grams(argument.path), "marks")


def _is_flag_habit(tool: Tool, argument: Argument) -> bool:
    """Is a flag a preference? It is, unless it reports a state and lies on no scale."""
    subject = _subject(argument)
    if not _ends_with(subject, "states"):
        return True
    return len(subject) > 2 and scale_link(ArgumentText(tool, argument)) is not None


def _is_closed_habit(tool: Tool, argument: Argument) -> bool:
    """Is a closed choice a preference? Its values are asked first, then its name, then the scales."""
    subject, values = _subject(argument), argument.domain.options[:MAX_READ]
    texts = [value for value in values if isinstance(value, str)]
    if _lists_particulars(texts, len(values)) or _is_directed(subject) or _ends_with(subject, "identities"):
        return False
    if any(map(_is_habit_value, texts)) or _is_named_as_choice(subject, argument):
        return True
    # A "product" or a "sku" that comes in tiers is a matter of taste. Sums of money never are.
    tiered = any(not text.lstrip("$€£ ")[:1].isdigit() for text in texts)
    return tiered and scale_link(ArgumentText(tool, argument)) is not None


def _lists_particulars(texts: list[str], values: int) -> bool:
    """Are most of an enum's values dates, addresses, ids or commands?"""
    spelt = [words(text) or ("",) for text in texts]
    most = max(2, MOST * values)
    return (
        2 * sum(bool(_PARTICULAR.match(text)) for text in texts) > values
        or sum(_has(said[:1], "commands") for said in spelt) >= most
        or sum(_has([" ".join(said)], "particular_values") for said in spelt) >= most
    )


def _is_habit_value(text: str) -> bool:
    """Does the value show a matter of taste? A "location" that offers the terrace is no destination."""
    return _has(grams(text), "habit_values") or bool(_PRICE_SIGNS.fullmatch(text))


def _is_named_as_choice(subject: Words, argument: Argument) -> bool:
    """Does a closed choice's name speak for a preference at least as much as against? Longer phrases win."""
    against = max(_ends_with(subject, "particulars"), _ends_with(subject, "operations"))
    if "enum" not in argument.schema and not argument.domain.many:  # A short range of integers.
        against = max(against, _ends_with(subject, "measures"))
    support = _habit_phrase(subject, argument)
    if against <= support and (support or not _has(_opening(argument), "particular_openings")):
        return True
    return _has(words(argument.keys[-1]), "tastes") or (len(subject) > against and subject[-1] == "method")


def _is_open_habit(tool: Tool, argument: Argument) -> bool:
    """Is an open string or number a preference? Only if its name or description is of a known kind."""
    subject, name = _subject(argument), grams(argument.keys[-1])
    if _has(name, "secrets") or _is_directed(subject):
        return False
    if argument.domain.format == "time" or _ends_with(subject, "times"):
        return _is_time_of_day(tool, argument)
    if _has(name, "limits") and _has(name, "limited"):
        return True
    support = _habit_phrase(subject, argument)
    against = max(_ends_with(subject, kind) for kind in _OF_THE_REQUEST)
    if support and support >= against:
        return not _is_described_as_request(argument)
    return not against and _sounds_like_taste(subject, argument)


def _is_time_of_day(tool: Tool, argument: Argument) -> bool:
    """Is a time one that could recur, as opposed to a timestamp or the moment that something happened?"""
    dated = _has(grams(argument.description), "dated") or not argument.domain.holds_strings
    return not (dated or _has(grams(argument.keys[-1]), "moments") or _has(grams(tool.name), "logs"))


def _sounds_like_taste(subject: Words, argument: Argument) -> bool:
    """Is it a string that is named like a flag, or is it called or described as a preference?"""
    if argument.domain.holds_strings and len(subject) > 1 and _has(subject[:1], "flag_openers"):
        return True
    return _has(grams(argument.keys[-1]), "tastes") or _has(_opening(argument), "habit_openings")


def _habit_phrase(subject: Words, argument: Argument) -> int:
    """The length of the phrase that marks a name as a label, a setting or a count of people, or 0."""
    length = max(_ends_with(subject, "labels"), _ends_with(subject, "settings"))
    if not _may_be_count(subject, argument):
        return length
    heads = _ends_with(subject, "heads")
    if heads:
        return max(length, heads)
    is_number = not argument.domain.holds_strings or _ends_with(subject, "counters")
    return len(subject) if is_number and _has(_opening(argument), "head_openings") else length


def _may_be_count(subject: Words, argument: Argument) -> bool:
    """Could it hold a number? An array or a string called "passengers" may hold their names instead."""
    domain = argument.domain
    if domain.many:
        return False
    if not domain.holds_strings:
        return True
    is_plural = argument.keys[-1][-1:].lower() == "s" or len(subject) > 1
    says_count = _has(frozenset(subject) | _opening(argument), "counters")
    return is_plural and (domain.is_closed or not argument.description or says_count)


def _is_directed(subject: Words) -> bool:
    """Does the name describe what is at hand and not what is liked, as ``from_currency`` does?"""
    return (
        len(subject) > 1
        and subject[0] in word_lists("roles")["directions"]
        and subject[-1] not in ("type", "time")
    )


def _opening(argument: Argument) -> Phrases:
    return grams(" ".join(argument.description[:120].split()[:6]))

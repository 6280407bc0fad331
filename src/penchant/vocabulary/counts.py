"""Telling whether an argument says how many there are of something, such as people in a party."""

import re
from itertools import takewhile

from penchant.vocabulary.argument_text import ArgumentText
from penchant.vocabulary.text import MAX_TEXT, Words, WordTable, word_lists, words

_OPENER = re.compile(r"(?i)(?:\w+s|people|everyone)(?![\w'’])")  # "Tickets to buy", not "Ticket number".
_APIECE = re.compile(r"(?i)\b(?:one|1) (?:\w+ )?(?:per|for each|for every) ([a-z]+)")
_COUNTED = re.compile(r"(?i)(?:the )?(?:total )?(?:number of|no\.? of|count of|how many|total) ([a-z]+s)\b")


def is_count(common: WordTable, arg: ArgumentText) -> bool:
    """Does it count what ``common`` is about? ``seats`` and ``seat_count`` do, but not ``seat_heating``."""
    if arg.argument.domain.many:
        return False
    name, head, plural = _parse_name(common, arg.argument.path)
    if _is_named(common, arg, head, plural):
        return True
    if common.has("said", arg.opening):
        return plural or not head or is_whole_number(arg)
    return is_whole_number(arg) and _is_implied(common, arg, name, head if plural else ())


def is_whole_number(arg: ArgumentText) -> bool:
    """Is it an integer, or a closed series such as "1", "2", "3"?"""
    domain = arg.argument.domain
    return domain.is_integral or (domain.is_closed and domain.ordered)


def _parse_name(common: WordTable, path: str) -> tuple[Words, Words, bool]:
    """The name up to any preposition, its head noun if it has one, and whether that is plural or counted."""
    lists = word_lists("common")
    name = tuple(takewhile(lambda word: word not in lists["prepositions"], words(path)))
    nouns = [word for word in name if word not in lists["counters"]]
    if len(nouns) > 1 and common.has("doings", nouns[-1:]):  # As in "guests_attending".
        nouns.pop()
    head = tuple(nouns[-1:])
    return name, head, len(nouns) < len(name) or any(f"{noun}s" in path.lower() for noun in head)


def _is_named(common: WordTable, arg: ArgumentText, head: Words, plural: bool) -> bool:
    """Is the name enough by itself, whatever the argument's type?"""
    is_group = common.has("collectives", head) or common.has("bodies", arg.name)
    return is_group or (plural and common.has("names", head))


def _is_implied(common: WordTable, arg: ArgumentText, name: Words, plural_head: Words) -> bool:
    """Do weaker signs, in the description or in the tool, show what a whole number counts?"""
    if common.has("bodies", arg.opening) and not _is_measure(common, arg):
        return True
    if plural_head and _is_booked_agent(common, arg, plural_head[0]):
        return True
    if arg.argument.description:
        return _is_described(common, arg)
    sold = common.has("bare", arg.topic) and common.has("selling", arg.topic)
    return sold and " ".join(name) in common["bare_names"]


def _is_described(common: WordTable, arg: ArgumentText) -> bool:
    """Does the description say what is counted: "Tickets to buy", "Number of guests", "one per guest"?"""
    description = arg.argument.description
    if _OPENER.match(description) and common.has("openers", words(description)[:1]):
        return True
    counted = _COUNTED.match(description)
    if counted:
        noun = words(counted[1])
        if common.has("names", noun) or _is_booked_agent(common, arg, noun[-1]):
            return True
    each = _APIECE.search(description[:MAX_TEXT])
    if each and common["agents"]:
        return common.has("names", words(each[1]))
    human = common.has("humans", arg.opening) and common.has("booking", arg.topic)
    return human and not _is_measure(common, arg)


def _is_measure(common: WordTable, arg: ArgumentText) -> bool:
    return common.has("measures", arg.described | arg.name)


def _is_booked_agent(common: WordTable, arg: ArgumentText, noun: str) -> bool:
    """Is it formed like a word for people, as "canoeist" is, in a tool that books something?"""
    is_agent = noun.endswith(tuple(common["agents"])) and noun not in common["things"]
    return is_agent and common.has("booking", arg.topic)

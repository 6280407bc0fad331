"""How many people a request is for, when it lists them: "me and three friends" is four."""

import re
from typing import NamedTuple

from penchant.erasable import erasable_cache
from penchant.evidence.words import fold, sentences, stems, words
from penchant.tools import Argument

_HEADS = frozenset(stems("people person passenger guest adult traveler traveller party diner pax attendee"))
_NOT_COUNTS = frozenset(stems("id age price cost per weight temperature level child children kid infant"))
_CHILD = r"kid|child|son|daughter|baby|toddler|boy|girl"
_ADULT = (
    r"wife|husband|partner|spouse|girlfriend|boyfriend|fiancee?|date|friend|mate|buddy|colleague|coworker"
    r"|client|boss|mother|father|mom|mum|dad|parent|brother|sister|cousin|aunt|uncle|guest|adult|other"
    r"|grand(?:ma|pa|mother|father|parent)"
)
_GROUP = r"family|team|group|people|children|buddies|babies"
_SELF = r"(?:me|myself|i)"
_COMPANION = re.compile(
    rf"(?:(?:my|our|his|her|their|the|an?) )?(?:(?P<number>\d+) (?:of (?:my|our) )?)?"
    rf"(?:(?:best|old|good|little|young|other|more|work) )?"
    rf"(?:(?P<group>{_GROUP})|(?P<child>{_CHILD})|(?P<adult>{_ADULT}))(?P<plural>s)?(?![\w'])"
)
_MEMBER = rf"(?:{_SELF}(?![\w'])|{re.sub(r'[?]P<[a-z]+>', '?:', _COMPANION.pattern)})"
_JOIN = r" (?:, and|,|and|plus|with) "
_LIST = re.compile(
    rf"\b(?P<with>with )?(?P<members>{_MEMBER}(?:{_JOIN}{_MEMBER})*)(?P<more> (?:and|plus|with) \w+)?"
)
_ALONE = re.compile(
    r"(?<!not )(?<!n't )\b(?:(?:just|only) (?:for )?(?:me|myself)|by myself|on my own|(?<!me )(?<!it )alone"
    r"|solo (?:yo|para mi)|so (?:eu|para mim)|sozinh[oa]|sendirian)\b(?! (?:and|plus|with|y|e)\b)"
)
_OUTRIGHT = re.compile(
    r"\b(?:(?:for|of|make it|we're|we are) \d+\b(?!:| (?:\d|[ap] ?m|night|day))"
    r"|^\d+(?=$| ,| please)|\d+ (?:people|of us|guests|passengers|adults|tickets|seats))\b"
)
_TALLY = re.compile(rf"\d+ adults?(?:{_JOIN}(?:\d+|an?) (?:(?:{_CHILD})s?|children|babies))+")
_MEETING = re.compile(r"\b(?:meet\w*|stay\w*|talk\w*|speak\w*|check\w*|call|up|be|appointment|time) $")
_PAIR = re.compile(r"\b(?:both of us|us both|for a couple(?! (?:of|more|\w+s)\b))")
_COMPANY = re.compile(rf"\b(?:(?:{_CHILD}|{_ADULT})s?|{_GROUP}|us|we|couple|everyone|alone|solo|myself)\b")


class Party(NamedTuple):
    adults: int
    children: int = 0


def counts_heads(argument: Argument) -> bool:
    name = stems(argument.keys[-1])
    counts = not _HEADS.isdisjoint(name) or argument.keys[-1].lower().endswith(("seats", "tickets", "covers"))
    return counts and argument.domain.type in ("integer", "number") and _NOT_COUNTS.isdisjoint(name)


def counts_children(argument: Argument) -> bool:
    named = set(stems(argument.keys[-1]))
    return argument.domain.type == "integer" and not named.isdisjoint(stems("child children kid"))


def without_children(text: str) -> str:
    """For a tool that counts children apart: "four adults and two kids" is "four adults"."""
    return re.sub(rf"(?i)(?<=adult)(s?)(?:,| and| plus| with) \w+ (?:(?:{_CHILD})s?|children)\b", r"\1", text)


def head_count(argument: Argument, text: str) -> int | None:
    """The size of the party that a text lists, unless it goes on to give a number outright."""
    if not counts_heads(argument) or (party := _last_party(text)) is None:
        return None
    return party.adults if "adult" in stems(argument.keys[-1]) else sum(party)


def speaks_of_company(text: str) -> bool:
    return bool(_COMPANY.search(fold(text)))


@erasable_cache(64)
def _last_party(text: str) -> Party | None:
    for sentence in reversed(sentences(text)):
        said = _spelled(sentence)
        lists = [match for match in _LIST.finditer(said) if _is_party(match)]
        rest = _LIST.sub(lambda match: "_" if _is_party(match) else match[0], said)
        if _OUTRIGHT.search(rest):
            return None
        if lists:
            return _counted(lists[0]) if len(lists) == 1 and not re.search(r"\bnot\b|n't\b", said) else None
        if _ALONE.search(said):
            return Party(1)
        if _PAIR.search(said):
            return Party(2)
        if speaks_of_company(sentence) and re.search(r"\b(?:for|too|also|join\w*|coming)\b", said):
            return None  # Whoever was listed before, it is no longer the whole party.
    return None


def _spelled(sentence: str) -> str:
    """Folded, with numbers in digits and commas set apart. "Me + 2" is "me and 2 others"."""
    pieces = re.split(r"(,|\band\b)", re.sub(r"[+&]", " and ", fold(sentence)))
    plain = (" ".join(w.text if w.number is None else w.stem for w in words(p)) or p for p in pieces)
    said = " ".join(" ".join(plain).split())
    return re.sub(r"\b(me (?:and|plus) \d+)(?: more)?(?=$| (?:,|at|on|for)(?!\w))", r"\1 others", said)


def _is_party(match: re.Match[str]) -> bool:
    """The speaker and somebody else. "For my wife, I think" is not a list."""
    if _TALLY.fullmatch(match["members"]):
        return True
    if match["with"] and _MEETING.search(match.string[: match.start()]):
        return False
    members = re.split(_JOIN, match["members"])
    joined = re.search(r" (?:and|plus|with) ", match["members"])
    selves = [member for member in members if re.fullmatch(_SELF, member)]
    return len(selves) < len(members) and bool(match["with"] or (selves and joined))


def _counted(match: re.Match[str]) -> Party | None:
    """``None`` if a part of it has no number, as with "me and the kids"."""
    if match["more"] and not re.search(r" (?:i|we|make|book|get|please|it)$", match["more"]):
        return None
    members = match["members"]
    if not re.match(rf"{_SELF}\b", members) and re.search(
        r"(?:^|for )\w+ , $", match.string[: match.start()]
    ):
        return None  # "Bob, my wife and I".
    adults, children = 0 if _TALLY.fullmatch(members) and not match["with"] else 1, 0
    members = re.sub(rf"( (?:and|plus|with) {_MEMBER})(?: , {_MEMBER})+$", r"\1", members)  # A new clause.
    for member in filter(None, map(_COMPANION.fullmatch, re.split(_JOIN, members))):
        if member["number"] is None and (member["group"] or member["plural"]) and member["adult"] != "parent":
            return None
        number = int(member["number"] or (2 if member["plural"] else 1))
        if member["child"] or member["group"] in ("children", "babies"):
            children += number
        else:
            adults += number
    return Party(adults, children)

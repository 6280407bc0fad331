"""Finding the arguments that hold one common value, such as a party size or a language."""

import re
from collections.abc import Iterable
from functools import cache, cached_property
from itertools import takewhile

from penchant.tools import Argument, Value
from penchant.tools.values import as_number, fold
from penchant.vocabulary.lexicon import general
from penchant.vocabulary.links import Link, Origin, Trait
from penchant.vocabulary.reading import Reading
from penchant.vocabulary.text import MAX_TEXT, NEGATIONS, Entry, Phrases, Words, read, scan, words

TWIN_WEIGHT = 0.5

_OPENER = re.compile(r"(?i)(?:\w+s|people|everyone)(?![\w'’])")  # "Tickets to buy", not "Ticket number".
_APIECE = re.compile(r"(?i)\b(?:one|1) (?:\w+ )?(?:per|for each|for every) ([a-z]+)")
_COUNTED = re.compile(r"(?i)(?:the )?(?:total )?(?:number of|no\.? of|count of|how many|total) ([a-z]+s)\b")


class Common(Entry):
    """One common value's vocabulary. ``common.toml`` explains the keys."""

    @cached_property
    def trait(self) -> Trait:
        return Trait(self.table["name"], "value")

    @cached_property
    def cues(self) -> Phrases:
        """An argument that says none of these does not hold the value."""
        keys = ("names", "said", "telling", "flags", "collectives", "bodies", "openers", "bare_names")
        return frozenset[str]().union(*(self[key] for key in keys))

    @cached_property
    def spellings(self) -> dict[str, list[str]]:
        """Each meaning's spellings, as written."""
        listed = self.table.get("meanings", {})
        return {meaning: [item.strip() for item in text.split(",")] for meaning, text in listed.items()}

    @cached_property
    def lexicon(self) -> dict[str, str]:
        """The meaning of each spelling."""
        return {" ".join(words(item)): meaning for meaning, row in self.spellings.items() for item in row}

    def meaning(self, value: Value) -> str | None:
        said = words(str(value))
        if (whole := self.lexicon.get(" ".join(said))) is not None:
            return whole
        found = [(at, self.lexicon[phrase]) for at, phrase in scan(said, self.lexicon)]
        if not found or not NEGATIONS.isdisjoint(said[: found[0][0]]):
            return None
        # In a code such as "es-MX" the first part decides; elsewhere the parts must agree.
        if self.table.get("coded"):
            return found[0][1] if found[0][0] == 0 or len(said[found[0][0]]) > 3 else None
        meanings = {meaning for _, meaning in found} - {"none"}
        return meanings.pop() if len(meanings) == 1 else None


@cache
def _file() -> Entry:
    return Entry(read("common"))


@cache
def common_values() -> tuple[Common, ...]:
    return tuple(map(Common, _file().table["value"]))


def common_link(reading: Reading) -> Link | None:
    """The link to the first common value that the argument holds."""
    said = reading.everything
    counts = _whole_number(reading)
    likely = (c for c in common_values() if (counts and c["agents"]) or not c.cues.isdisjoint(said))
    return next(filter(None, (_link(common, reading) for common in likely)), None)


def _link(common: Common, reading: Reading) -> Link | None:
    named = common.has("names", reading.name)
    if common.table.get("count"):
        found = _counted(common, reading)
    elif reading.switch:
        found = common.has("flags", reading.name) or common.has("telling", reading.described)
    else:
        found = named or common.has("telling", reading.offered)
    if not found or common.has("never", reading.name):
        return None
    if reading.about(common["never_about"]) and not common.has("certain", reading.name):
        return None
    if common["about"] and not reading.about(common["about"]):
        return None
    if (meanings := meanings_as(common, reading, named)) is None:
        return None
    weight = common.table.get("weight", 1.0)
    return Link(reading.argument.slot, common.trait, weight, Origin.BUILT_IN, meanings=meanings)


def is_head_count(reading: Reading) -> bool:
    """Is the argument a whole number that says how many people there are?"""
    party = next(common for common in common_values() if common.trait.name == "party_size")
    return _whole_number(reading) and _link(party, reading) is not None


def meanings_as(common: Common, reading: Reading, named: bool = True) -> dict[Value, Value] | None:
    """What the argument's values mean, or ``None`` if they are not of this kind after all."""
    domain, options = reading.argument.domain, reading.options
    if reading.switch:
        flags = common["flags"] & reading.name
        if not flags and NEGATIONS.isdisjoint(reading.described):
            flags = common["flags"] & common["telling"] & reading.described
        if not flags:
            return None
        flag = max(sorted(flags), key=len)
        meaning = common.lexicon.get(flag, common.trait.name)
        rest = set(common.spellings) - {meaning}
        otherwise = rest.pop() if len(rest) == 1 else common.table.get("otherwise", f"not {meaning}")
        return {value: meaning if on else otherwise for value, on in reading.asks_for(flag).items()}
    if common.table.get("count"):
        return _counts(common, reading)
    if domain.type != "string":
        return None
    if not common.spellings:
        return {} if named else None
    found: dict[Value, Value] = {v: meant for v in options if (meant := common.meaning(v)) is not None}
    if domain.values is None and named and common.table.get("open"):
        return None if len(options) > 1 and not found else _open_meanings(common, reading, found)
    distinct = set(found.values())
    enough = len(distinct) >= common.table.get("least", 1 if named else 2) and distinct != {"none"}
    return (
        found
        if enough
        and len(found) >= (0.4 if named else 0.7 if common.table.get("coded") else 0.5) * len(options)
        else None
    )


def _counted(common: Common, reading: Reading) -> bool:
    """Is this how many there are? ``seats`` and ``seat_count`` are, but not ``seat`` or ``seat_heating``."""
    argument, lists = reading.argument, _file()
    if argument.domain.many:
        return False
    said = tuple(takewhile(lambda word: word not in lists["prepositions"], words(argument.path)))
    nouns = [word for word in said if word not in lists["counters"]]
    if len(nouns) > 1 and common.has("doings", nouns[-1:]):  # As in "guests_attending".
        nouns.pop()
    plural = len(nouns) < len(said) or any(f"{noun}s" in argument.path.lower() for noun in nouns[-1:])
    if common.has("collectives", nouns[-1:]) or common.has("bodies", reading.name):
        return True
    if plural and common.has("names", nouns[-1:]):
        return True
    if common.has("said", reading.opening):
        return plural or not nouns or _whole_number(reading)
    if not _whole_number(reading):
        return False
    if common.has("bodies", reading.opening) and not common.has("measures", reading.described | reading.name):
        return True
    if plural and nouns and _is_agent(common, nouns[-1]) and common.has("booking", reading.topic):
        return True
    if argument.description:
        if _OPENER.match(argument.description) and common.has("openers", words(argument.description)[:1]):
            return True
        if counted := _COUNTED.match(argument.description):
            noun = words(counted[1])
            if common.has("names", noun) or (
                _is_agent(common, noun[-1]) and common.has("booking", reading.topic)
            ):
                return True
        if common["agents"] and (each := _APIECE.search(argument.description[:MAX_TEXT])):
            return common.has("names", words(each[1]))
        human = common.has("humans", reading.opening) and common.has("booking", reading.topic)
        return human and not common.has("measures", reading.described | reading.name)
    sold = common.has("bare", reading.topic) and common.has("selling", reading.topic)
    return sold and " ".join(said) in common["bare_names"]


def _is_agent(common: Common, noun: str) -> bool:
    """Is it formed like a word for people, as "holidaymaker" and "canoeist" are?"""
    return noun.endswith(tuple(common["agents"])) and noun not in common["things"]


def _whole_number(reading: Reading) -> bool:
    domain = reading.argument.domain
    return domain.type == "integer" or (domain.values is not None and domain.ordered)


def _counts(common: Common, reading: Reading) -> dict[Value, Value] | None:
    """The numbers in such values as ``"2 people"`` and ``"couple"``."""
    values = reading.argument.domain.values or ()
    counts: dict[Value, Value] = {}
    for value in values:
        if as_number(value) is None:
            numbers = [word for word in words(str(value)) if word.isdecimal()]
            if (count := numbers[0] if len(numbers) == 1 else common.meaning(value)) is not None:
                counts[value] = int(count[:9])
    numeric = len(counts) + sum(as_number(value) is not None for value in values)
    return counts if numeric >= 0.6 * len(values) else None


def _open_meanings(common: Common, reading: Reading, examples: dict[Value, Value]) -> dict[Value, Value]:
    """Every known spelling, those in the style of the schema's examples first, since the first is filled."""
    column = next((n for n, key in enumerate(("", "as_second", "as_third")) if reading.about(common[key])), 0)
    for example, meaning in examples.items():
        if example in (row := common.spellings[str(meaning)][:3]) and common.table.get("coded"):
            column = row.index(example)
            break
    preferred = {row[min(column, len(row) - 1)]: meaning for meaning, row in common.spellings.items()}
    every = {spelling: meaning for meaning, row in common.spellings.items() for spelling in row}
    meanings: dict[Value, Value] = {}
    for table in (examples, preferred, every):
        meanings.update(table.items())
    return meanings


def twin_links(arguments: Iterable[Argument], reserved: Iterable[str]) -> list[Link]:
    """Links between arguments of different tools that have the same telling name and the same choices.

    Their trait is called after them, with their choices added if that name is taken or ``reserved``.
    """
    groups: dict[tuple[Words, frozenset[str]], list[Argument]] = {}
    for argument in arguments:
        name, choices = words(argument.keys[-1]), frozenset(map(fold, argument.domain.values or ()))
        if (
            argument.domain.type != "string"
            or len(choices) < 2
            or choices <= general()["faint"] | {"yes", "no"}
        ):
            continue
        if name and " ".join(name) not in _file()["vague"] and not _file().has("mechanical", name):
            groups.setdefault((name, choices), []).append(argument)
    links: list[Link] = []
    taken = set(reserved)
    for (_, choices), twins in groups.items():
        # Two such arguments in one tool, as for the two legs of a trip, are there to differ.
        if 1 < len(twins) == len({twin.slot.tool for twin in twins}):
            label = min(twin.keys[-1] for twin in twins)
            trait = Trait(f"{label} ({', '.join(sorted(choices))})" if label in taken else label, "value")
            taken.add(label)
            links += [Link(twin.slot, trait, TWIN_WEIGHT, Origin.BUILT_IN) for twin in twins]
    return links

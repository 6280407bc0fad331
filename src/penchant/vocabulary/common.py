"""Finding the arguments that hold one common value, such as a party size or a language."""

from functools import cache, cached_property

from penchant.tools import Value, as_number
from penchant.vocabulary.argument_text import ArgumentText
from penchant.vocabulary.counts import is_count, is_whole_number
from penchant.vocabulary.links import Link, Origin, Trait
from penchant.vocabulary.text import NEGATIONS, Phrases, WordTable, scan, word_lists, words

# The share of an argument's options that must have a known meaning.
COVERAGE_IF_NAMED = 0.4  # Its name says what it holds.
COVERAGE_OF_CODES = 0.7  # Short codes such as "es" match by chance.
COVERAGE_OTHERWISE = 0.5
COVERAGE_OF_COUNTS = 0.6


class Common(WordTable):
    """One common value's vocabulary. ``common.toml`` explains the keys."""

    @cached_property
    def trait(self) -> Trait:
        return Trait(self.table["name"], "value")

    @cached_property
    def cues(self) -> Phrases:
        """The phrases of which an argument that holds the value must say at least one."""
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
        """What one of an argument's values stands for, as "spanish" for "es-MX", or ``None``."""
        said = words(str(value))
        whole = self.lexicon.get(" ".join(said))
        if whole is not None:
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
def common_values() -> tuple[Common, ...]:
    return tuple(map(Common, word_lists("common").table["value"]))


def common_link(arg: ArgumentText) -> Link | None:
    """The link to the first common value that the argument holds."""
    said = arg.everything
    counts = is_whole_number(arg)
    likely = (c for c in common_values() if (counts and c["agents"]) or not c.cues.isdisjoint(said))
    return next(filter(None, (_link(common, arg) for common in likely)), None)


def _link(common: Common, arg: ArgumentText) -> Link | None:
    """The link to one common value, if the argument seems to hold it and its values agree."""
    if not _is_cued(common, arg) or _is_excluded(common, arg):
        return None
    meanings = meanings_as(common, arg, named=common.has("names", arg.name))
    if meanings is None:
        return None
    weight = common.table.get("weight", 1.0)
    return Link(arg.argument.slot, common.trait, weight, Origin.BUILT_IN, meanings=meanings)


def _is_cued(common: Common, arg: ArgumentText) -> bool:
    """Does the argument's name, or a telling word in its description or values, suggest the value?"""
    if common.table.get("count"):
        return is_count(common, arg)
    if arg.switch:
        return common.has("flags", arg.name) or common.has("telling", arg.described)
    return common.has("names", arg.name) or common.has("telling", arg.offered)


def _is_excluded(common: Common, arg: ArgumentText) -> bool:
    """Is its name or its topic one in which the same words mean something else?"""
    if common.has("never", arg.name):
        return True
    if arg.about(common["never_about"]) and not common.has("certain", arg.name):
        return True
    return bool(common["about"]) and not arg.about(common["about"])


def is_head_count(arg: ArgumentText) -> bool:
    """Is the argument a whole number that says how many people there are?"""
    party = next(common for common in common_values() if common.trait.name == "party_size")
    return is_whole_number(arg) and _link(party, arg) is not None


def meanings_as(common: Common, arg: ArgumentText, named: bool = True) -> dict[Value, Value] | None:
    """What the argument's values mean, or ``None`` if they are not of this kind after all."""
    if arg.switch:
        return _flag_meanings(common, arg)
    if common.table.get("count"):
        return _counts(common, arg)
    if not arg.argument.domain.holds_strings:
        return None
    if not common.spellings:
        return {} if named else None
    return _label_meanings(common, arg, named)


def _flag_meanings(common: Common, arg: ArgumentText) -> dict[Value, Value] | None:
    """What on and off mean for a flag such as ``vegetarian``."""
    flags = common["flags"] & arg.name
    if not flags and NEGATIONS.isdisjoint(arg.described):
        flags = common["flags"] & common["telling"] & arg.described
    if not flags:
        return None
    flag = max(sorted(flags), key=len)
    meaning = common.lexicon.get(flag, common.trait.name)
    rest = set(common.spellings) - {meaning}
    otherwise = rest.pop() if len(rest) == 1 else common.table.get("otherwise", f"not {meaning}")
    return {value: meaning if on else otherwise for value, on in arg.asks_for(flag).items()}


def _label_meanings(common: Common, arg: ArgumentText, named: bool) -> dict[Value, Value] | None:
    """What a string's options mean, if enough of them are known."""
    meanings = {value: common.meaning(value) for value in arg.options}
    found: dict[Value, Value] = {value: meant for value, meant in meanings.items() if meant is not None}
    if arg.argument.domain.is_text and named and common.table.get("open"):
        return None if len(arg.options) > 1 and not found else _open_meanings(common, arg, found)
    return found if _are_enough(common, found, len(arg.options), named) else None


def _are_enough(common: Common, found: dict[Value, Value], options: int, named: bool) -> bool:
    """Do enough options have a meaning, and enough different ones?"""
    distinct = set(found.values())
    if len(distinct) < common.table.get("least", 1 if named else 2) or distinct == {"none"}:
        return False
    unnamed = COVERAGE_OF_CODES if common.table.get("coded") else COVERAGE_OTHERWISE
    return len(found) >= (COVERAGE_IF_NAMED if named else unnamed) * options


def _counts(common: Common, arg: ArgumentText) -> dict[Value, Value] | None:
    """The numbers in such values as ``"2 people"`` and ``"couple"``."""
    values = arg.argument.domain.options
    counts: dict[Value, Value] = {}
    for value in values:
        if as_number(value) is None:
            numbers = [word for word in words(str(value)) if word.isdecimal()]
            count = numbers[0] if len(numbers) == 1 else common.meaning(value)
            if count is not None:
                counts[value] = int(count[:9])
    numeric = len(counts) + sum(as_number(value) is not None for value in values)
    return counts if numeric >= COVERAGE_OF_COUNTS * len(values) else None


def _open_meanings(common: Common, arg: ArgumentText, examples: dict[Value, Value]) -> dict[Value, Value]:
    """Every known spelling, those in the style of the schema's examples first, since the first is filled."""
    column = next((n for n, key in enumerate(("as_second", "as_third"), 1) if arg.about(common[key])), 0)
    for example, meaning in examples.items():
        row = common.spellings[str(meaning)][:3]
        if example in row and common.table.get("coded"):
            column = row.index(example)
            break
    preferred = {row[min(column, len(row) - 1)]: meaning for meaning, row in common.spellings.items()}
    every = {spelling: meaning for meaning, row in common.spellings.items() for spelling in row}
    meanings: dict[Value, Value] = {}
    for table in (examples, preferred, every):
        meanings.update(table.items())
    return meanings

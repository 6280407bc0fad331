"""Linking arguments that ask the same question in different tools, though the vocabulary lacks it."""

from collections.abc import Iterable

from penchant.tools import Argument, fold
from penchant.vocabulary.links import Link, Origin, Trait
from penchant.vocabulary.text import Words, general, word_lists, words

TWIN_WEIGHT = 0.5


def twin_links(arguments: Iterable[Argument], reserved: Iterable[str]) -> list[Link]:
    """Links between arguments of different tools that have the same telling name and the same choices.

    Their trait is called after them, with their choices added if that name is taken or ``reserved``.
    """
    groups: dict[tuple[Words, frozenset[str]], list[Argument]] = {}
    for argument in arguments:
        name, choices = words(argument.keys[-1]), frozenset(map(fold, argument.domain.options))
        if argument.domain.holds_strings and _are_telling(name, choices):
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


def _are_telling(name: Words, choices: frozenset[str]) -> bool:
    """Are a name and its choices specific enough that sharing them is no coincidence?"""
    if not name or len(choices) < 2 or choices <= general()["faint"] | {"yes", "no"}:
        return False
    lists = word_lists("common")
    return " ".join(name) not in lists["vague"] and not lists.has("mechanical", name)

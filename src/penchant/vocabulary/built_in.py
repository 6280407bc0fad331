"""Built-in links: a general vocabulary, kept in TOML files, read against each argument's schema."""

from collections.abc import Iterable

from penchant.tools import Argument, Catalogue, Tool, Value
from penchant.vocabulary.argument_text import ArgumentText
from penchant.vocabulary.common import common_link, common_values, meanings_as
from penchant.vocabulary.links import Link, Trait
from penchant.vocabulary.placing import scale_link
from penchant.vocabulary.scales import scales
from penchant.vocabulary.twins import twin_links


def known_traits() -> dict[str, Trait]:
    """The vocabulary's traits, by name."""
    traits = [*(scale.trait for scale in scales()), *(common.trait for common in common_values())]
    return {trait.name: trait for trait in traits}


def known_meanings(trait: str, tool: Tool, argument: Argument) -> dict[Value, Value] | None:
    """What an argument's values mean as the common value ``trait``, or ``None`` if they cannot be it."""
    common = next((common for common in common_values() if common.trait.name == trait), None)
    return None if common is None else meanings_as(common, ArgumentText(tool, argument))


def built_in_links(catalogue: Catalogue, preferences: Iterable[Argument]) -> list[Link]:
    """A link for each of ``preferences`` that the vocabulary is sure about."""
    links, unlinked = [], []
    for argument in preferences:
        arg = ArgumentText(catalogue[argument.slot.tool], argument)
        link = common_link(arg) or scale_link(arg)
        if link:
            links.append(link)
        else:
            unlinked.append(argument)
    return links + twin_links(unlinked, known_traits())

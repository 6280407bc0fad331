"""What a user might be speaking of, and what an argument's name says about it."""

from dataclasses import dataclass
from functools import cached_property

from penchant.language.text.lexicon import english, name_words
from penchant.language.text.tokens import fold, spaced, stem, stems
from penchant.tools import Argument, Domain, Slot, Tool, Value


@dataclass(frozen=True, eq=False)
class Topic:
    """An argument of a tool. Without a tool, it stands for a trait.

    One that is no ``habit``, such as an amount, can be limited but not preferred. ``seen`` holds values of
    an open domain that this user has chosen or spoken of before.
    """

    argument: Argument
    tool: Tool | None = None
    habit: bool = True
    seen: tuple[Value, ...] = ()

    @property
    def slot(self) -> Slot:
        return self.argument.slot

    @property
    def domain(self) -> Domain:
        return self.argument.domain

    @property
    def labels(self) -> tuple[Value, ...]:
        """The values that the schema lists. An open domain has none."""
        return self.domain.options

    @property
    def known_values(self) -> tuple[Value, ...]:
        """The labels, or of an open domain the values seen so far."""
        return self.labels or self.seen

    @property
    def is_array(self) -> bool:
        return self.domain.many

    @property
    def name(self) -> str:
        """The name by which a model is to refer to it."""
        return str(self.slot) if self.tool else self.argument.path

    @cached_property
    def title(self) -> str:
        return spaced(self.argument.path)

    @cached_property
    def nouns(self) -> tuple[str, ...]:
        """The words of its name that say what it is about: "wifi" for ``has_wifi``."""
        words = spaced(self.argument.keys[-1]).split()
        empty = name_words("generic") | name_words("averse")
        return tuple(word for word in words if stem(word) not in empty)

    @cached_property
    def noun_stems(self) -> frozenset[str]:
        return frozenset(stems(" ".join(self.nouns)))

    @cached_property
    def unit(self) -> str | None:
        """What it counts, by the first word of its name that says so: ``price_per_night`` counts money."""
        return next(filter(None, map(english().unit, stems(self.argument.keys[-1]))), None)

    @cached_property
    def is_numeric(self) -> bool:
        """Are its values numbers, even if the schema lists them as strings?"""
        are_digits = self.domain.is_closed and all(str(label).isdigit() for label in self.labels)
        return self.domain.is_numeric or are_digits

    @cached_property
    def is_averse(self) -> bool:
        """Does it hold what the user does not want, as ``avoid_roads`` does?"""
        name = stems(self.argument.keys[-1])
        return not name_words("averse").isdisjoint(name[:1] + name[-1:])

    @cached_property
    def is_limit(self) -> bool:
        """Can a bound be its value? "At most 500" may fill a price, but never an amount to pay."""
        return not name_words("limit").isdisjoint(stems(self.argument.path))

    @cached_property
    def is_content(self) -> bool:
        """Is it text to be composed, such as a subject line, and not a name to be found?"""
        head = stems(self.argument.keys[-1])[-1:]
        return self.domain.is_text and not name_words("content").isdisjoint(head)

    @cached_property
    def switch(self) -> dict[bool, Value]:
        """Its values for on and off, if it is a flag or an enum such as "yes" and "no"."""
        values = self.labels
        meanings = {word: truth for truth in (True, False) for word in name_words("on" if truth else "off")}
        found = {meanings.get(stem(fold(str(value)))): value for value in values}
        if len(values) != 2 or True not in found:
            return {}
        # Beside a "yes", the other value is the "no", whatever it is called.
        return {True: found[True], False: next(value for value in values if value is not found[True])}

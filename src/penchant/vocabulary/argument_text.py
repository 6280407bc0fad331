"""What a schema says about one argument, in the form that the vocabulary is matched against."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

from penchant.tools import Argument, Tool, Value, fold, resolve
from penchant.vocabulary.text import MAX_TEXT, NEGATIONS, Phrases, grams, words

MAX_READ = 50  # So many of an enum's values are enough to tell what kind of thing they are.

_TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_QUOTED = re.compile(r"""(?<!\w)['"`‘“]([^'"`’”\n]{1,30})['"`’”](?!\w)""")
_LIST = re.compile(r"(?:\be\.g\.,?|\bsuch as|\bone of:?|\bfor example,?|\blike|:|\()\s*([^.;():]+)")
_SEPARATOR = re.compile(r",\s*(?:or\s+|and\s+)?|\s+or\s+|\s*[|/]\s*")
_CLAUSE_END = re.compile(r"[;\n]|\.(?:\s|$)")
# The words that introduce the next option, as in "from saver to the dearest, flex".
_LEAD_IN = re.compile(r"^\).*|^\s*(?:up to|to|through)\b.*|(?:,|\b(?:or|and|while|vs|versus)\b)[^,)]*$")
_LEAD = re.compile(
    r"(?:^|[.;,]|\b(?:from|to|and|or))\s*((?:[\w-]+ ){0,3}?[\w-]+)(?: is| are|:| ?\(| )\s*['\"]?$"
)
# An option that follows what is said of it, as in "$60 for Mini" and "the cheapest (Mini)".
_TRAILING = re.compile(r"(?i)(?:\b(?:for|with|via|buys|gets)(?: the| an?)? |\()['\"]?$")
_LABEL_LISTS = ("enumDescriptions", "x-enum-descriptions", "x-enumDescriptions", "enumNames")


@dataclass(frozen=True)
class ArgumentText:
    """The words of an argument and its tool. Each view is worked out when first needed."""

    tool: Tool
    argument: Argument

    @cached_property
    def name(self) -> Phrases:
        """The phrases of the argument's path."""
        return grams(self.argument.path)

    @cached_property
    def described(self) -> Phrases:
        return grams(self.argument.description)

    @cached_property
    def opening(self) -> Phrases:
        """The phrases of the description's first few words, which say what the argument is."""
        return grams(" ".join(self.argument.description[:120].split()[:7]))

    @cached_property
    def offered(self) -> Phrases:
        """The phrases of the options."""
        return frozenset[str]().union(*(grams(str(value)) for value in self.options[:MAX_READ]))

    @cached_property
    def spelt(self) -> dict[Value, str]:
        """Each option as one phrase."""
        return {value: " ".join(words(str(value))) for value in self.options[:MAX_READ]}

    @cached_property
    def topic(self) -> Phrases:
        """The phrases that say what the tool is for."""
        return grams(f"{self.tool.name} . {self.tool.description[:200]}")

    @cached_property
    def setting(self) -> Phrases:
        return self.name | self.described | self.topic

    def about(self, cues: Phrases) -> bool:
        """Does the argument or its tool mention one of ``cues``?"""
        return not cues.isdisjoint(self.setting)

    @cached_property
    def everything(self) -> Phrases:
        """The phrases of all that is said of the argument itself, for ruling traits out quickly."""
        return self.name.union(self.described, self.offered, *map(grams, self._labels.values()))

    @cached_property
    def options(self) -> tuple[Value, ...]:
        """The closed set of values, or else those that an open string's schema gives as examples."""
        domain, schema = self.argument.domain, self.argument.schema
        if not domain.is_text:
            return domain.options
        found: list[Any] = _examples_in(self.argument.description[:MAX_TEXT])
        examples = schema.get("examples")
        found += [*(examples if isinstance(examples, list) else ()), schema.get("default")]
        unique = {fold(item): item for item in reversed(found) if isinstance(item, str) and item.strip()}
        return tuple(item for key, item in reversed(unique.items()) if key != "etc")

    @cached_property
    def switch(self) -> dict[Value, bool]:
        """For a flag or a yes-or-no choice, which value is the yes."""
        options = self.options
        if len(options) != 2:
            return {}
        truths = [_TRUTH.get("".join(words(str(value))[:1])) for value in options]
        if set(truths) != {True, False}:
            return {}
        return {value: bool(truth) for value, truth in zip(options, truths, strict=True)}

    def asks_for(self, phrase: str) -> dict[Value, bool]:
        """Whether each value of a flag wants ``phrase``: yes to ``avoid_highways`` does not want highways."""
        others = set(words(self.argument.keys[-1])) - set(phrase.split())
        negated = not others.isdisjoint(NEGATIONS | {"out"})
        return {value: truth != negated for value, truth in self.switch.items()}

    @cached_property
    def mentions(self) -> list[tuple[int, int, Value]]:
        """Where the description names each option, in its order, as (start, end, value)."""
        written = self.argument.description[:MAX_TEXT].replace("_", " ").replace("-", " ")
        found: list[tuple[int, int, Value]] = []
        forms = _forms(self.options)
        for value in sorted(self.options, key=lambda value: (-len(str(value)), str(value))):
            for start, end in _occurrences(forms[value], written):
                if all(end <= other[0] or other[1] <= start for other in found):
                    found.append((start, end, value))
        return sorted(found, key=lambda mention: mention[0])

    @cached_property
    def glosses(self) -> dict[Value, str]:
        """What is said of each option: its own label in the schema, or the clause that follows its name."""
        text, glosses = self.argument.description[:MAX_TEXT], dict[Value, str]()
        before = [text[a[1] : b[0]] for a, b in pairwise([(0, 0, ""), *self.mentions])]
        if len(before) > 1 and all(map(_TRAILING.search, before)):
            clauses = (_CLAUSE_END.split(said)[-1].lstrip("), ") for said in before)
            glosses = {value: said for (_, _, value), said in zip(self.mentions, clauses, strict=True)}
            return glosses | self._labels
        starts = [start for start, _, _ in self.mentions[1:]]
        for (_, end, value), following in zip(self.mentions, [*starts, len(text)], strict=False):
            clause, *rest = _CLAUSE_END.split(text[end:following], maxsplit=1)
            if not rest and following < len(text):
                clause = _LEAD_IN.sub("", clause)
            glosses[value] = f"{glosses.get(value, '')} {clause}"
        return glosses | self._labels

    @cached_property
    def leads(self) -> dict[Value, str]:
        """The words that introduce an option, as in "the cheapest is saver"."""
        text = self.argument.description
        ends = [0, *(end for _, end, _ in self.mentions)]
        return {
            value: match[1]
            for (start, _, value), end in zip(self.mentions, ends, strict=False)
            if (match := _LEAD.search(text, max(end, start - 40), start))
        }

    @cached_property
    def _labels(self) -> dict[Value, str]:
        """What the schema says of each option outside the description, as in ``enumDescriptions``."""
        if not self.options:
            return {}
        for key in _LABEL_LISTS:
            labels = self.argument.schema.get(key)
            if isinstance(labels, list):
                return {v: str(label) for v, label in zip(self.options, labels, strict=False)}
            if isinstance(labels, Mapping):
                return {v: str(labels[str(v)]) for v in self.options if str(v) in labels}
        return self._branch_titles()

    def _branch_titles(self) -> dict[Value, str]:
        """The titles in a ``oneOf`` of constants. Only the raw schema has them: simplifying merges it."""
        node: Any = self.tool.schema
        for key in self.argument.keys:
            node = self._follow(self._follow(node).get("properties")).get(key)
        node = self._follow(node)
        return {
            branch["const"]: f"{branch.get('title', '')} {branch.get('description', '')}"
            for branch in map(self._follow, node.get("oneOf") or node.get("anyOf") or ())
            if branch.get("const") in self.options
        }

    def _follow(self, node: Any) -> Mapping[str, Any]:
        if isinstance(node, Mapping) and isinstance(node.get("$ref"), str):
            node = resolve(node["$ref"], self.tool.schema)
        return node if isinstance(node, Mapping) else {}


def _examples_in(description: str) -> list[str]:
    """The quoted words of a description, or else the short items of its longest list."""
    quoted = _QUOTED.findall(description)
    if quoted:
        return quoted
    lists = [_SEPARATOR.split(listed.strip()) for listed in _LIST.findall(description)]
    return [item for item in max(lists, key=len, default=[]) if 0 < len(item.split()) <= 3]


def _forms(options: tuple[Value, ...]) -> dict[Value, tuple[str, ...]]:
    """How prose may name each option: as it is, as words, or by its own words ("windsor" for windsor_box)."""
    spellings = {value: re.sub(r"[_-]|(?<=[a-z])(?=[A-Z])", " ", str(value)) for value in options}
    parts = Counter(part for spelling in spellings.values() for part in set(spelling.lower().split()))

    def own(spelling: str) -> str:
        return " ".join(part for part in spelling.split() if parts[part.lower()] < len(spellings))

    return {value: (str(value), spelling, own(spelling)) for value, spelling in spellings.items()}


def _occurrences(forms: tuple[str, ...], text: str) -> Iterator[tuple[int, int]]:
    """Where the first of ``forms`` that the text contains stands as a whole word."""
    lowered = text.lower()
    spelling = next((form for form in forms if form.lower() in lowered), "")
    if len(spelling) > 1:  # A single letter keeps its case, since band "A" is not the article.
        spelling, text = spelling.lower(), lowered
    start = text.find(spelling) if spelling else -1
    while start >= 0:
        end = start + len(spelling)
        if not (text[start - 1 : start].isalnum() or text[end : end + 1].isalnum()):
            yield start, end
        start = text.find(spelling, end)

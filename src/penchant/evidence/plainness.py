"""How plainly words give a label. "The back door" does, but "I'm back" and "a ride to the pool" do not."""

import re
from collections.abc import Mapping
from typing import Any

from penchant.evidence.entities import is_content
from penchant.evidence.headcount import counts_children, counts_heads, without_children
from penchant.evidence.mentions import flag, places, spoken
from penchant.evidence.senses import own_nouns
from penchant.evidence.voice import is_one_off
from penchant.evidence.words import FILLERS, keywords
from penchant.tools import Argument, Tool, Value


def words_for(tool: Tool, argument: Argument, text: str, values: Mapping[str, Any]) -> str:
    """The text without the words that the call's other arguments account for. ``values`` are by path."""
    if counts_heads(argument) and any(map(counts_children, tool.arguments.values())):
        return without_children(text)
    if argument.domain.values is None or argument.domain.type != "string":
        return text
    for path, value in values.items():
        other = tool.arguments.get(path)
        is_name = other and other.domain.values is None and not is_content(other)
        if is_name and isinstance(value, str) and 0 < len(value.strip()) <= 100:
            text = re.sub(rf"(?i)(?<!\w){re.escape(value)}(?!\w)", "thing", text, count=1)
    return text


def is_unmistakable(argument: Argument, value: Value, text: str) -> bool:
    """Is a label by a noun of its own, marked as an exception, or nearly all that is said?"""
    if not isinstance(value, str) or flag(argument.domain, value) is not None:
        return True  # A number is found by what it counts, and a switch by its name.
    said, nouns = spoken(text), own_nouns(argument)
    name = set(keywords(argument.keys[-1])) - set(keywords(argument.slot.tool))  # Every request says those.
    found = places(argument, value, said)
    for start, end in found:
        clause = said[start].clause
        before = [word for word in said[max(0, start - 3) : start] if word.clause == clause]
        after = [word for word in said[end : end + 2] if word.clause == clause and word.text not in FILLERS]
        rest = [w for w in (*said[:start], *said[end:]) if w.text not in FILLERS and w.number is None]
        if (
            end - start > 1
            or len(rest) <= 1
            or any(word.stem in name for word in before)
            or (after and after[0] is said[end] and any(word.stem in nouns for word in after))
            or is_one_off(" ".join(word.text for word in said if word.clause == clause))
        ):
            return True
    return not found  # The glossary found it, and a translated label has only one sense.


def follows(argument: Argument, label: Value, number: Any, text: str) -> bool:
    """Does a label stand after this number as its unit, as in "21 degrees celsius"?"""
    said = spoken(text)
    before = (word for start, _ in places(argument, label, said) for word in said[max(0, start - 2) : start])
    return any(word.number is not None and word.number == number for word in before)

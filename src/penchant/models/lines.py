"""What the lines of a call say. A call is one occasion for a value, however many of its lines have it."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple
from zlib import crc32

from penchant.evidence import Call, Source
from penchant.tools import Argument, Line, Tool, lines_of

_STRONGEST_FIRST = (Source.CORRECTED, Source.USER, Source.ACCEPTED, Source.ENGINE)


class LineChoice(NamedTuple):
    argument: Argument
    value: Any  # Canonical.
    source: Source
    line: Line
    place: str


def line_choices(call: Call, tool: Tool) -> Iterator[LineChoice]:
    """One choice for each value of each line argument.

    Of the lines that share a value, one stands for all. The call's time picks it, so that over many calls
    each kind of line has its turn.
    """
    alike: dict[tuple[str, Any], list[LineChoice]] = defaultdict(list)
    for line in lines_of(tool, tool.flatten(call.arguments)) if tool.line_arguments else ():
        for name in line.given:
            argument, place = line.arguments[name], line.place(name)
            value, source = argument.domain.read(line.fields[name]), _source(call, line, place)
            if value is not None and source in _STRONGEST_FIRST and call.reliability.get(place, 1.0) > 0:
                alike[argument.path, value].append(LineChoice(argument, value, source, line, place))
    for choices in alike.values():
        strongest = min((choice.source for choice in choices), key=_STRONGEST_FIRST.index)
        peers = [choice for choice in choices if choice.source is strongest]
        yield peers[crc32(str(call.at.timestamp()).encode()) % len(peers)]


def _source(call: Call, line: Line, place: str) -> Source:
    if place in call.sources:
        return call.sources[place]
    if call.sources.get(line.array) is Source.CORRECTED:
        return Source.AGENT  # Something in the array was changed, but not necessarily this.
    return call.sources.get(line.array, call.source)

"""The lines of a call: the objects in its arrays, such as the dishes of an order.

``items[].spice`` is the path of an argument of every line. ``items[0].spice`` is its *place* in one line.
"""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from penchant.tools.catalogue import Argument, Tool

MAX_LINES = 50  # A longer array is data, and not a list of choices.


class Line(NamedTuple):
    """One object in an array. ``arguments`` are by the names of its fields."""

    array: str
    number: int
    fields: Mapping[str, Any]
    arguments: Mapping[str, Argument]

    def place(self, name: str) -> str:
        return f"{self.array}[{self.number}].{name}"

    @property
    def given(self) -> list[str]:
        """The names of the arguments that have a value."""
        return [name for name in self.arguments if self.fields.get(name) is not None]

    @property
    def values(self) -> dict[str, Any]:
        """The values that it has, by path."""
        return {self.arguments[name].path: self.fields[name] for name in self.given}

    def having(self, name: str, value: Any) -> "Line":
        return self._replace(fields={**self.fields, name: value})

    def within(self, call: Mapping[str, Any]) -> dict[str, Any]:
        """A copy of a flat call, with this line in its position."""
        lines = list(call[self.array])
        lines[self.number] = self.fields
        return {**call, self.array: lines}


def lines_of(tool: Tool, call: Mapping[str, Any]) -> Iterator[Line]:
    """The lines of a flat call, which may use old names."""
    for array, value in call.items() if tool.line_arguments else ():
        if isinstance(value, list) and len(value) <= MAX_LINES and (arguments := _arguments(tool, array)):
            for number, fields in enumerate(value):
                if isinstance(fields, Mapping):
                    yield Line(array, number, fields, arguments)


def places_of(tool: Tool, call: Mapping[str, Any]) -> dict[str, tuple[Line, str]]:
    """Each place in a flat call, filled or not, with its line and the name of its field."""
    return {line.place(name): (line, name) for line in lines_of(tool, call) for name in line.arguments}


def line_values(tool: Tool, call: Mapping[str, Any]) -> dict[str, Any]:
    """The values in a flat call's lines, by place."""
    return {line.place(name): line.fields[name] for line in lines_of(tool, call) for name in line.given}


def _arguments(tool: Tool, array: str) -> dict[str, Argument]:
    """The arguments of an array's lines, by the names that their fields have or had."""
    present = tool.former.get(array, array)
    found = {a.keys[-1]: a for a in tool.line_arguments.values() if a.array == present}
    for old, path in tool.former.items():
        owner, _, name = old.rpartition("[].")
        if owner in (array, present) and path in tool.line_arguments:
            found.setdefault(name, tool.line_arguments[path])
    return found

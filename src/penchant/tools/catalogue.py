"""Tools, their arguments, and calls seen as flat mappings from argument path to value."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from penchant.errors import InvalidInput, unknown
from penchant.tools.domain import Domain, domain_of
from penchant.tools.schema import simplify

MAX_NESTING = 4  # Objects nested deeper than this, as in a recursive schema, are one opaque argument.
MAX_ARGUMENTS = 2000


class Slot(NamedTuple):
    """One argument of one tool. The argument of a nested object is a dotted path."""

    tool: str
    argument: str

    def __str__(self) -> str:
        return f"{self.tool}.{self.argument}"


@dataclass(frozen=True, eq=False)
class Argument:
    """A leaf of a tool's schema. ``schema`` is simplified: see ``schema.simplify``."""

    slot: Slot
    keys: tuple[str, ...]
    schema: Mapping[str, Any]
    domain: Domain
    required: bool

    @property
    def path(self) -> str:
        return self.slot.argument

    @property
    def description(self) -> str:
        return str(self.schema.get("description") or "")


@dataclass(frozen=True, eq=False)
class Tool:
    """A tool. ``schema`` is its whole JSON Schema, and ``annotations`` are MCP's hints."""

    name: str
    description: str
    schema: Mapping[str, Any]
    annotations: Mapping[str, Any] = field(default_factory=dict)

    @cached_property
    def arguments(self) -> dict[str, Argument]:
        """Every leaf argument, by path, in the schema's order."""
        found: dict[str, Argument] = {}
        for argument in self._leaves(simplify(self.schema, self.schema), (), True):
            found[argument.path] = argument
            if len(found) > MAX_ARGUMENTS:
                raise InvalidInput(f"Tool {self.name!r} has more than {MAX_ARGUMENTS} arguments.")
        return found

    def argument(self, path: str) -> Argument:
        if not isinstance(path, str) or path not in self.arguments:
            raise unknown(f"argument of {self.name}:", path, self.arguments)
        return self.arguments[path]

    def flatten(self, call: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
        """A call by argument path. ``None`` means unspecified; what the schema lacks is kept."""
        flat: dict[str, Any] = {}
        for name, value in call.items():
            path = prefix + name
            if isinstance(value, Mapping) and value and path in self._branches:
                flat.update(self.flatten(value, path + "."))
            elif value is not None:
                flat[path] = value
        return flat

    def nest(self, flat: Mapping[str, Any]) -> dict[str, Any]:
        """The inverse of ``flatten``."""
        if not self._branches:
            return dict(flat)
        call: dict[str, Any] = {}
        for path, value in flat.items():
            *parents, name = self._keys(path)
            level = call
            for parent in parents:
                inner = level.get(parent)
                level[parent] = level = dict(inner) if isinstance(inner, Mapping) else {}
            if not (value == {} and name in level):
                level[name] = value
        return call

    def _keys(self, path: str) -> tuple[str, ...]:
        if path in self.arguments:
            return self.arguments[path].keys
        parent, _, name = path.rpartition(".")
        return (*self._branches[parent], name) if parent in self._branches else (path,)

    @cached_property
    def _branches(self) -> dict[str, tuple[str, ...]]:
        prefixes = (a.keys[:n] for a in self.arguments.values() for n in range(1, len(a.keys)))
        return {".".join(keys): keys for keys in prefixes}

    def _leaves(self, node: Mapping[str, Any], keys: tuple[str, ...], required: bool) -> Iterator[Argument]:
        for name, raw in node.get("properties", {}).items():
            child, path = simplify(raw, self.schema), (*keys, name)
            needed = required and name in node.get("required", ())
            if child.get("properties") and len(path) < MAX_NESTING:
                yield from self._leaves(child, path, needed)
            else:
                yield Argument(Slot(self.name, ".".join(path)), path, child, domain_of(child, name), needed)


class Catalogue(Mapping[str, Tool]):
    """The tools that an engine knows, by name."""

    def __init__(self, tools: Iterable[Tool]) -> None:
        self._tools: dict[str, Tool] = {}
        for tool in tools:
            if tool.name in self._tools:
                raise InvalidInput(f"Two tools are called {tool.name!r}.")
            self._tools[tool.name] = tool

    def tool(self, name: str) -> Tool:
        """The tool called ``name``, or an error that suggests near names."""
        if not isinstance(name, str) or name not in self._tools:
            raise unknown("tool", name, self._tools)
        return self._tools[name]

    def argument(self, slot: Slot) -> Argument:
        return self.tool(slot.tool).argument(slot.argument)

    def arguments(self) -> Iterator[Argument]:
        for tool in self._tools.values():
            yield from tool.arguments.values()

    def __getitem__(self, name: str) -> Tool:
        return self._tools[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._tools)

    def __len__(self) -> int:
        return len(self._tools)

"""Tools, their arguments, and calls seen as flat mappings from argument path to value."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

from penchant.errors import InvalidInput, unknown
from penchant.tools.domain import Domain
from penchant.tools.kinds import domain_of
from penchant.tools.schema import Memo, View, simplify

MAX_NESTING = 4  # An object nested deeper than this, or inside itself, is one opaque argument.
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
    array: str | None = None
    """For a field of the objects in an array, that array's path. Then ``required`` is of each object."""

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
    former: Mapping[str, str] = field(default_factory=dict)
    """The path that each renamed argument has now, by the one that it had."""

    @cached_property
    def arguments(self) -> dict[str, Argument]:
        """Every leaf argument, by path, in the schema's order."""
        return {argument.path: argument for argument in self._listed}

    @cached_property
    def line_arguments(self) -> dict[str, Argument]:
        """The fields of the objects in arrays, by paths such as ``items[].spice``."""
        memo: Memo = {}
        fields = (found for array in self.arguments.values() for found in self._fields(array, memo))
        return {a.path: a for a in islice(fields, MAX_ARGUMENTS) if a.path not in self.arguments}

    @cached_property
    def all_arguments(self) -> dict[str, Argument]:
        """All that there can be a belief about: ``arguments`` and ``line_arguments``."""
        return self.arguments | self.line_arguments

    def _fields(self, array: Argument, memo: Memo) -> Iterator[Argument]:
        items = array.schema.get("items")
        if not items or array.domain.is_countable or "prefixItems" in array.schema:
            return
        for leaf in self._leaves([items], (), True, 1, memo):
            if leaf.domain.is_countable:
                slot = Slot(self.name, f"{array.path}[].{leaf.path}")
                yield replace(leaf, slot=slot, keys=(*array.keys, *leaf.keys), array=array.path)

    @cached_property
    def repeated(self) -> set[str]:
        """The paths that two arguments share, as a field called "a.b" and the field b of a do."""
        return {argument.path for argument in self._listed if self.arguments[argument.path] is not argument}

    @cached_property
    def _listed(self) -> list[Argument]:
        memo: Memo = {}
        root = simplify(self.schema, self.schema, memo=memo)
        for nesting in range(MAX_NESTING, 0, -1):  # A vast schema is read less deeply.
            found = list(islice(self._leaves([root], (), True, nesting, memo), MAX_ARGUMENTS + 1))
            if len(found) <= MAX_ARGUMENTS:
                return found
        raise InvalidInput(f"Tool {self.name!r} has more arguments than the limit of {MAX_ARGUMENTS:,}.")

    def argument(self, path: str) -> Argument:
        if not isinstance(path, str) or path not in self.all_arguments:
            raise unknown(f"argument of {self.name}:", path, self.all_arguments)
        return self.all_arguments[path]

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

    def flatten_stored(self, call: Mapping[str, Any]) -> dict[str, Any]:
        """``flatten``, of a call that may use old names."""
        return {self.former.get(path, path): value for path, value in self.flatten(call).items()}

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

    def _leaves(
        self, parents: list[View], keys: tuple[str, ...], required: bool, nesting: int, memo: Memo
    ) -> Iterator[Argument]:
        properties, needs = parents[-1].get("properties", {}), dict.fromkeys(parents[-1].get("required", ()))
        for name in properties | needs:
            if properties.get(name) is False:
                continue  # The schema forbids it.
            child, path = simplify(properties.get(name), self.schema, memo=memo), (*keys, name)
            needed = required and name in needs
            inner = child.get("properties") if child.get("type") == "object" else None
            usable = inner and any(form is not False for form in inner.values())
            if usable and len(path) < nesting and all(inner is not p.get("properties") for p in parents):
                yield from self._leaves([*parents, child], path, needed, nesting, memo)
            else:
                yield Argument(Slot(self.name, ".".join(path)), path, child, domain_of(child, name), needed)


class Catalogue(Mapping[str, Tool]):
    """The tools that an engine knows, by name. ``former`` gives a renamed tool's name by its old one."""

    def __init__(self, tools: Iterable[Tool], former: Mapping[str, str] | None = None) -> None:
        self.former = dict(former or {})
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

    def present(self, name: str) -> Tool | None:
        """The tool that has this name, or once had it."""
        return self._tools.get(self.former.get(name, name))

    def present_slot(self, slot: Slot) -> Slot:
        """The slot under the names that it has now."""
        tool = self.present(slot.tool)
        return slot if tool is None else Slot(tool.name, tool.former.get(slot.argument, slot.argument))

    def argument(self, slot: Slot) -> Argument:
        return self.tool(slot.tool).argument(slot.argument)

    def arguments(self) -> Iterator[Argument]:
        for tool in self._tools.values():
            yield from tool.arguments.values()

    def all_arguments(self) -> Iterator[Argument]:
        """``arguments``, and those of the objects in arrays."""
        for tool in self._tools.values():
            yield from tool.all_arguments.values()

    def __getitem__(self, name: str) -> Tool:
        return self._tools[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._tools)

    def __len__(self) -> int:
        return len(self._tools)

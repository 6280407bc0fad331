"""A tool's schema taken apart, so that a partial call can be judged one argument at a time.

Most of a schema speaks of single arguments, and becomes each one's ``Leaf``. What ties arguments
together (``dependentRequired``, ``oneOf``, ``if``) becomes ``clauses``: trees, like the rules.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

from penchant.constraints.operators import UNDEFINED, exact
from penchant.constraints.tree import Build, Fits, Node, Ref, apply, in_context
from penchant.constraints.validation import Test, Validator
from penchant.constraints.verdict import Undecided
from penchant.tools import Argument, Tool, resolve, simplify
from penchant.vocabulary import limit_sign

Keys = tuple[str, ...]

GRID = Fraction(1, 100)
MAX_REFERENCES = 16  # Followed one after another while taking a schema apart.

_SHELL = ("type", "additionalProperties", "patternProperties")


@dataclass(frozen=True, eq=False)
class Leaf:
    """One argument, and what the schema asks of it whatever the other arguments are."""

    argument: Argument
    schema: Any
    accepts: Test

    @cached_property
    def choices(self) -> tuple[Any, ...] | None:
        """The valid values of a closed argument that is not an array."""
        domain = self.argument.domain
        return None if not domain.is_closed or domain.many else tuple(filter(self.admits, domain.options))

    @cached_property
    def limit(self) -> int:
        """1 for a number that is itself an upper limit (``max_price``), -1 for a lower one, else 0."""
        domain = self.argument.domain
        may_be_number = domain.is_numeric or not domain.typed  # A Decimal is a number or a string.
        return limit_sign(self.argument.path) if may_be_number and not domain.many else 0

    def admits(self, value: Any) -> bool:
        """``accepts``, but false where that cannot be told."""
        return _surely(self.accepts, value)


def step_of(view: Mapping[str, Any], finest: Fraction = GRID) -> Fraction:
    """The spacing of the numbers that may be proposed for a simplified schema."""
    whole = view.get("type") == "integer"
    step = Fraction(exact(view.get("multipleOf", 1 if whole else finest)))
    return Fraction(step.numerator) if whole else step


def path_of(keys: Keys) -> str:
    return ".".join(keys) if keys else "(call)"


class ToolLayout:
    """A tool's leaves, branches and clauses.

    A *branch* is the call itself or an object in it whose fields are arguments.

    A scope holds each leaf's value by path. By a branch's path it holds the rest: the fields that the
    schema does not list, or ``UNDEFINED`` if the branch is absent.
    """

    def __init__(self, tool: Tool) -> None:
        self.validator = Validator(tool.schema)
        self.members: dict[Keys, list[str]] = {(): []}
        self.types: dict[Keys, Mapping[str, Any]] = {
            (): simplify(self.validator.schema, self.validator.schema)
        }
        for argument in tool.arguments.values():
            self._place(argument)
        self._paths = {keys: path_of(keys) for keys in self.types}
        self.keys = {path: keys for keys, path in self._paths.items()}
        self.ambiguous = {path for keys, path in self._paths.items() if self.keys[path] != keys}
        self.ambiguous |= tool.repeated
        self._certain: list[str] = []
        self._tests: dict[int, tuple[Any, Test]] = {}
        self._parts: dict[Keys, list[Any]] = defaultdict(list)
        self._required: dict[Keys, dict[str, None]] = defaultdict(dict)
        self._blank: dict[Keys, Any] = {}
        self.clauses: list[Node] = []
        self._take_apart(self.validator.schema, ())
        self.leaves = {path: self._leaf(argument) for path, argument in tool.arguments.items()}
        self.required: dict[str, None] = {}  # The leaves that every call must give a value.
        self._require((), certain=True)

    def node(self, keys: Keys, names: set[str] | None = None) -> Node:
        """The tree for the value at ``keys``; of a branch, with only the fields in ``names``."""
        if keys not in self.members:
            return Ref(self._paths[keys])
        chosen = [name for name in self.members[keys] if names is None or name in names]
        return Build(Ref(self._paths[keys]), {name: self.node((*keys, name)) for name in chosen})

    def present(self, keys: Keys) -> Node:
        return apply("or", *(apply("given", Ref(path)) for path in self.node(keys).paths))

    def may_be_null(self, keys: Keys) -> bool:
        """Is it a required argument or object that the schema lets be null?"""
        return keys in self._blank and self._blank[keys] is None

    def has_plain_default(self, keys: Keys) -> bool:
        """Is a branch's default just what its fields' own defaults would make it?"""
        default = self.types[keys].get("default")
        fields = default.items() if isinstance(default, dict) else ()
        return all(self.types.get((*keys, name), {}).get("default") == value for name, value in fields)

    def scope(self, call: Mapping[str, Any], context: Mapping[str, Any]) -> dict[str, Any]:
        """A partial call as a scope. An argument that is left out or null is open."""
        scope = {in_context(name): value for name, value in context.items()}
        self._spread(call, (), scope)
        return scope

    def blanks(self, scope: Mapping[str, Any], keys: Keys = ()) -> dict[str, Any]:
        """What the schema requires of this call but lets be empty: a null, or an object with no fields."""
        found: dict[str, Any] = {}
        for inner in self._fillable.get(keys, ()):
            path = self._paths[inner]
            given = any(scope.get(p) not in (None, UNDEFINED) for p in self._below[inner])
            if not given and inner in self._blank:
                found[path] = None if self._blank[inner] is None else {}
            if inner in self.members and (given or found.get(path) is not None):
                found |= self.blanks(scope, inner)
        return found

    def open_branches(self, scope: Mapping[str, Any]) -> dict[str, Any]:
        """The rest of each absent branch that the call must have: an object, so far empty."""
        return {path: {} for path in self._certain if scope[path] is UNDEFINED}

    @cached_property
    def narrowed(self) -> dict[str, tuple[Any, ...]]:
        """The closed arguments of which the schema itself rules some values out."""
        pairs = ((path, leaf.choices, leaf.argument.domain.values) for path, leaf in self.leaves.items())
        return {path: choices for path, choices, values in pairs if choices is not None and choices != values}

    def without_nulls(self, value: Any, schema: Any = None) -> Any:
        """Drop each null field that the schema does not allow: it is how some models leave one out."""
        if not _holds_null(value):
            return value
        view = self.types[()] if schema is None else simplify(schema, self.validator.schema)
        if isinstance(value, list):
            return [self.without_nulls(item, view.get("items", True)) for item in value]
        if not isinstance(value, dict):
            return value
        fields, other = view.get("properties", {}), view.get("additionalProperties", True)
        return {
            name: self.without_nulls(item, fields.get(name, other))
            for name, item in value.items()
            if item is not None or _surely(self.validator.test(fields.get(name, other)), None)
        }

    def test(self, schema: Any) -> Test:
        """The test for a part of this tool's schema, kept for as long as the tool."""
        if id(schema) not in self._tests:
            self._tests[id(schema)] = schema, self.validator.test(schema)
        return self._tests[id(schema)][1]

    @cached_property
    def _below(self) -> dict[Keys, tuple[str, ...]]:
        return {keys: self.node(keys).paths for keys in self.types}

    @cached_property
    def _fillable(self) -> dict[Keys, list[Keys]]:
        """The members of each branch that may need a blank, or hold one that does."""
        fillable = self._blank.keys() | self.members.keys()
        return {
            keys: [(*keys, name) for name in names if (*keys, name) in fillable]
            for keys, names in self.members.items()
        }

    def _place(self, argument: Argument) -> None:
        for depth, name in enumerate(argument.keys):
            parent, keys = argument.keys[:depth], argument.keys[: depth + 1]
            if keys not in self.types:
                self.members.setdefault(parent, []).append(name)
                raw = self.types[parent].get("properties", {}).get(name)
                self.types[keys] = (
                    argument.schema if keys == argument.keys else simplify(raw, self.validator.schema)
                )

    def _spread(self, value: Any, keys: Keys, scope: dict[str, Any]) -> None:
        fields = value if isinstance(value, dict) else {}
        rest = dict(fields)
        for name in self.members[keys]:
            inner, item = (*keys, name), rest.pop(name, None)
            if inner in self.members:
                self._spread(item, inner, scope)
            elif item is not None:
                scope[self._paths[inner]] = item
        scope[self._paths[keys]] = rest if value is fields else UNDEFINED if value is None else value

    def _leaf(self, argument: Argument) -> Leaf:
        schema = self._schema(argument.keys)
        return Leaf(argument, schema, self.validator.test(schema))

    def _schema(self, keys: Keys) -> Any:
        parts = self._parts[keys]
        return parts[0] if len(parts) == 1 else {"allOf": parts} if parts else True

    def _take_apart(self, schema: Any, keys: Keys, hops: int = 0) -> None:
        """Sort a schema's keywords into the leaves' own schemas, required names and clauses."""
        if hops == 0:
            self._parts[keys].append(schema)
        if keys not in self.members or schema is True:
            return
        if schema is False or hops > MAX_REFERENCES or (keys and "$id" in schema):
            self._clause(schema, keys, None)
            return
        if "unevaluatedProperties" in schema:  # It depends on every other keyword.
            self._clause(schema, keys, None)
        self._shell(schema, keys)
        for word in schema:
            self._take_keyword(schema, word, keys, hops)

    def _take_keyword(self, schema: Mapping[str, Any], word: str, keys: Keys, hops: int) -> None:
        setting = schema[word]
        conjuncts = self._conjuncts(word, setting)
        if word == "properties":
            for name, part in setting.items():
                if name in self.members[keys]:
                    self._take_apart(part, (*keys, name))
                else:
                    self._clause({word: {name: part}}, keys, set())
        elif word == "required":
            self._required[keys] |= dict.fromkeys(setting)
        elif conjuncts:
            for part in conjuncts:
                self._take_apart(part, keys, hops + 1)
        else:
            for clause in _clauses_of(schema, word):
                self._clause(clause, keys, self._mentioned(clause))

    def _shell(self, schema: Mapping[str, Any], keys: Keys) -> None:
        """The clause on the branch's type, and on the fields that this schema does not list by name."""
        shell = {word: schema[word] for word in _SHELL if word in schema}
        if shell:
            listed = dict.fromkeys(schema.get("properties", ()), True)
            unlisted = set(self.members[keys]) - listed.keys() if "additionalProperties" in shell else set()
            if shell.keys() != {"type"}:
                shell["properties"] = listed
            self._clause(shell, keys, None if "patternProperties" in shell else unlisted)

    def _conjuncts(self, word: str, setting: Any) -> list[Any]:
        """The schemas that a keyword applies without condition to a value that is not null."""
        if word == "$ref":
            target = resolve(setting, self.validator.schema)
            return [] if target is None else [target]
        if word in ("anyOf", "oneOf"):
            branches = [part for part in setting if part != {"type": "null"}]
            return branches if len(branches) == 1 else []
        return list(setting) if word == "allOf" else []

    def _clause(self, schema: Any, keys: Keys, names: set[str] | None) -> None:
        self.clauses.append(Fits(self.node(keys, names), schema, self.validator.test(schema)))

    def _mentioned(self, schema: Any) -> set[str] | None:
        """The only fields that a schema looks at, or ``None`` if it may look at any."""
        names: set[str] = set()
        for part in _in_place(schema):
            if part.keys() & _ASSERTIONS - _BY_NAME:
                return None
            names.update(
                part.get("properties", ()), part.get("required", ()), part.get("dependentSchemas", ())
            )
            for name, others in part.get("dependentRequired", {}).items():
                names.update([name, *others])
        return names

    def _require(self, keys: Keys, certain: bool) -> None:
        """Sort a branch's required fields into ``required``, blanks and, if it may be absent, clauses."""
        for name in self._required[keys]:
            inner = (*keys, name)
            if inner not in self.types:
                self._clause({"required": [name]}, keys, set())
            elif _nullable(self.validator.test(self._schema(inner))):
                self._blank[inner] = None
            elif inner in self.members:
                self._blank[inner] = {}
            elif certain:
                self.required[self._paths[inner]] = None
        for name in self.members[keys]:
            inner = (*keys, name)
            if inner in self.members:
                self._require(inner, certain and self._blank.get(inner) is not None)
        if certain:
            self._certain.append(self._paths[keys])
        else:
            self.clauses += [
                apply("or", apply("not", self.present(keys)), apply("given", Ref(path)))
                for path in self._needed_within(keys)
            ]

    def _needed_within(self, keys: Keys) -> Iterator[str]:
        for inner in ((*keys, name) for name in self._required[keys] if name in self.members[keys]):
            if inner not in self._blank:
                yield self._paths[inner]
            elif self._blank[inner] is not None:
                yield from self._needed_within(inner)


_BY_NAME = {"allOf", "anyOf", "oneOf", "not", "if", "then", "else", "type", "properties", "required"}
_BY_NAME |= {"dependentRequired", "dependentSchemas"}
_ASSERTIONS = _BY_NAME | {"$ref", "$dynamicRef", "additionalProperties", "const", "enum", "maxProperties"}
_ASSERTIONS |= {"minProperties", "patternProperties", "propertyNames", "unevaluatedProperties"}

_LAYOUTS: "WeakKeyDictionary[Tool, ToolLayout]" = WeakKeyDictionary()


def layout_of(tool: Tool) -> ToolLayout:
    """A tool's layout, worked out once. Two threads may both do so, and either result serves."""
    layout = _LAYOUTS.get(tool)
    return layout if layout is not None else _LAYOUTS.setdefault(tool, ToolLayout(tool))


def _clauses_of(schema: Mapping[str, Any], word: str) -> list[dict[str, Any]]:
    """The schemas, each of which can be checked alone, in which a keyword ties fields together."""
    if word in ("dependentRequired", "dependentSchemas"):
        return [{word: {name: part}} for name, part in schema[word].items()]
    if word not in _ASSERTIONS or word in (*_SHELL, "then", "else", "unevaluatedProperties"):
        return []
    words = ("if", "then", "else") if word == "if" else (word,)
    return [{each: schema[each] for each in words if each in schema}]


def _in_place(schema: Any) -> Iterator[Mapping[str, Any]]:
    """A schema, and those inside it that apply to the same value."""
    if isinstance(schema, Mapping):
        yield schema
        singles = [schema.get(word) for word in ("not", "if", "then", "else")]
        lists = [part for word in ("allOf", "anyOf", "oneOf") for part in schema.get(word, ())]
        for part in (*singles, *lists, *schema.get("dependentSchemas", {}).values()):
            yield from _in_place(part)


def _surely(test: Test, value: Any) -> bool:
    try:
        return test(value)
    except Undecided:
        return False


def _nullable(test: Test) -> bool:
    """Does a schema go out of its way to allow null, as opposed to allowing anything?"""
    samples: list[Any] = ["", 0, False, [], {}]
    return _surely(test, None) and not all(_surely(test, sample) for sample in samples)


def _holds_null(value: Any) -> bool:
    if isinstance(value, dict | list):
        return any(map(_holds_null, value.values() if isinstance(value, dict) else value))
    return value is None

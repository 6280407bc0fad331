"""Resolving the names in a rule: arguments and their defaults, the context, and loop variables.

A type is a simplified schema (see ``tools.schema.simplify``); ``{}`` is "anything", as context is.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

from penchant.constraints.layout import Keys, layout_of, path_of
from penchant.constraints.operators import Exact, exact
from penchant.constraints.rules.syntax import MAX_NODES, Mistake
from penchant.constraints.tree import CONTEXT, RECEIVED, Apply, Literal, Node, Ref, apply, in_context, in_loop
from penchant.errors import brief, unknown
from penchant.tools import Tool, simplify

Type = Mapping[str, Any]
Typed = tuple[Node, Type]

NOTHING = Literal(None)
JSON_CONSTANTS = {"true": True, "false": False, "null": None}

_NAMES = {"boolean": "true or false", "array": "an array", "object": "an object", "null": "None"}


class RuleOptions(NamedTuple):
    """How a rule is to be read."""

    lenient: bool = False
    """It is for several tools, so an argument that this one lacks is absent, and no mistake."""
    received: bool = False
    """It reads the values that the tool's body receives, under ``RECEIVED``, and not the call."""
    spent: tuple[tuple[str, Exact | None], ...] = ()
    """What earlier calls have added to each window, by its text. ``None`` is an amount that is not known."""


def kind(type_: Type) -> str:
    """``boolean``, ``number``, ``string``, ``array``, ``object``, ``null`` or ``any``."""
    name = type_.get("type")
    if name is None:
        kinds = {kind(type_of(value)) for value in type_.get("enum", ()) if value is not None}
        return kinds.pop() if len(kinds) == 1 else "any"
    return "number" if name == "integer" else str(name)


def type_of(value: Any) -> Type:
    if isinstance(value, list):
        return {"type": "array", "items": type_of(value[0]) if len(set(map(type, value))) == 1 else {}}
    names = {bool: "boolean", str: "string", dict: "object", type(None): "null"}
    return {"type": names.get(type(value), "number")}


def named(kind_: str) -> str:
    return _NAMES.get(kind_, f"a {kind_}")


def bounded(tree: Node, at: int) -> Node:
    """Guard a tree that repeats an operand, since repeats inside repeats grow exponentially."""
    if any(count >= MAX_NODES for count, _ in enumerate(tree.walk())):
        raise Mistake(f"The rule has more than {MAX_NODES:,} parts.", at)
    return tree


class Names:
    """What the names of one tool stand for. ``variables`` are those of the loops that are open."""

    def __init__(self, tool: Tool, setting: RuleOptions) -> None:
        self.tool, self.layout, self.setting = tool, layout_of(tool), setting
        self.variables: dict[str, Type] = {}

    def root(self, node: Ref, steps: list[Literal], defaults: bool) -> Typed:
        """Resolve a name, and take from ``steps`` those that are part of an argument's path."""
        name, top = node.path, self.layout.members[()]
        if name in self.variables:
            return Ref(in_loop(name)), self.variables[name]
        # The model writes the arguments, so none of them may pass for the host's context or a constant.
        if name == "context" and steps and isinstance(steps[0].value, str):
            return Ref(in_context(steps.pop(0).value)), {}
        if name in JSON_CONSTANTS:
            return self._constant(node)
        if name in top or name != "arguments" or not steps:
            steps.insert(0, Literal(name, at=node.at))
        keys = self._keys(steps)
        if keys is None:
            steps.clear()
            return apply("get", NOTHING, Literal("")), {}
        return self._argument(keys, defaults or bool(steps)), self.layout.types[keys]

    def member(self, holder: Typed, step: Literal, defaults: bool) -> Typed:
        """An element or a field of a value. A field's default holds only if its object is there."""
        tree, type_ = holder[0], self._member_type(holder[1], step)
        if not defaults or type_.get("default") is None:
            return apply("get", tree, step), type_
        default = Literal(exact(type_["default"]))
        if self.setting.received:
            return apply("absent", tree, step, default), type_
        fallback = apply("if", apply("given", tree), default, NOTHING)
        return bounded(apply("default", apply("get", tree, step), fallback), step.at), type_

    def given(self, tree: Node) -> Node:
        """Has the call a value for what ``tree`` reads without defaults?"""
        if self.setting.received and isinstance(tree, Apply) and tree.op == "get":
            return apply("passed", *tree.operands)
        return apply("given", tree)

    def _constant(self, node: Ref) -> Typed:
        """JSON's ``true``, ``false`` or ``null``, unless an argument has that name too."""
        name, value = node.path, JSON_CONSTANTS[node.path]
        if name in self.layout.members[()]:
            raise Mistake(f'Write {value} or arguments["{name}"]: {name} is both.', node.at)
        return Literal(value, at=node.at), type_of(value)

    def _follow_rename(self, steps: list[Literal]) -> None:
        """Replace an argument's former name at the start of ``steps`` with its present one."""
        for old, new in self.tool.former.items():
            if [step.value for step in steps[: old.count(".") + 1]] == old.split("."):
                steps[: old.count(".") + 1] = [Literal(k, at=steps[0].at) for k in self.layout.keys[new]]
                break

    def _keys(self, steps: list[Literal]) -> Keys | None:
        """The argument that the first steps name, or ``None`` if a lenient reading finds none."""
        self._follow_rename(steps)
        keys: Keys = ()
        while steps and keys in self.layout.members:
            step, members = steps.pop(0), self.layout.members[keys]
            if step.value not in members:
                if self.setting.lenient:
                    return None
                near = members if keys else [*members, *self.tool.arguments]
                owner = ".".join((self.tool.name, *keys))
                raise Mistake(unknown(f"argument of {owner}:", step.value, near), step.at)
            keys = (*keys, step.value)
            if path_of(keys) in self.layout.ambiguous or path_of(keys).startswith((CONTEXT, in_loop(""))):
                raise Mistake(f"The name {brief(path_of(keys))} means two things in this tool.", step.at)
        return keys

    def _argument(self, keys: Keys, defaults: bool) -> Node:
        if self.setting.received:
            tree: Typed = Ref(RECEIVED), self.layout.types[()]
            for depth, key in enumerate(keys, 1):
                tree = self.member(tree, Literal(key), defaults or depth < len(keys))
            return tree[0]
        fallback = self._fallback(keys) if defaults else NOTHING
        node = self.layout.node(keys)
        return node if fallback is NOTHING else apply("default", node, fallback)

    def _fallback(self, keys: Keys) -> Node:
        """What a missing argument is: its own default if its object is there, else part of the object's."""
        values = [self._default_from(keys, depth) for depth in range(1, len(keys) + 1)]
        literals = [NOTHING if value is None else Literal(exact(value)) for value in values]
        fallback: Node = literals[0]
        for depth in range(1, len(keys)):
            if literals[depth].text != fallback.text:
                fallback = apply("if", self.layout.present(keys[:depth]), literals[depth], fallback)
        return fallback

    def _default_from(self, keys: Keys, depth: int) -> Any:
        """The value at ``keys`` if the call stops just short of ``keys[:depth]``."""
        types = self.layout.types
        value = types[keys[:depth]].get("default")
        is_required = keys[depth - 1] in types[keys[: depth - 1]].get("required", ())
        if value is None and depth < len(keys) and is_required and not self.layout.may_be_null(keys[:depth]):
            value = {}
        for inner in range(depth + 1, len(keys) + 1):
            if not isinstance(value, dict):
                return None
            value = value.get(keys[inner - 1], types[keys[:inner]].get("default"))
        return value

    def _member_type(self, type_: Type, step: Literal) -> Type:
        if type(step.value) is int and kind(type_) in ("array", "any"):
            return type_.get("items") or {}
        if not isinstance(step.value, str) or kind(type_) not in ("object", "any"):
            raise Mistake(f"{named(kind(type_)).capitalize()} has no part {brief(step.value)}.", step.at)
        properties = type_.get("properties")
        if properties and step.value not in properties and not type_.get("additionalProperties"):
            raise Mistake(unknown("field", step.value, properties), step.at)
        return simplify((properties or {}).get(step.value), self.tool.schema)

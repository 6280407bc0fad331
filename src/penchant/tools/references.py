"""Refusing schemas whose references loop in place or expand beyond reason."""

from collections.abc import Callable, Iterator
from typing import Any

from penchant.errors import InvalidInput
from penchant.tools.schema import resolve

MAX_EXPANDED = 100_000  # Subschemas, with every reference written out and recursion counted once.
MAX_CHAIN = 200

# The keywords that hold one subschema, a list of them, or subschemas by name.
ONE = (
    *("not", "if", "then", "else", "items", "contains", "additionalProperties", "propertyNames"),
    *("unevaluatedItems", "unevaluatedProperties"),
)
MANY = ("allOf", "anyOf", "oneOf", "prefixItems")
NAMED = ("properties", "patternProperties", "dependentSchemas")

# These apply to the same value as their parent does, so a validator never leaves a cycle of them.
_IN_PLACE = {"$ref", "not", "if", "then", "else", "allOf", "anyOf", "oneOf", "dependentSchemas"}

Node = dict[str, Any]


def check_expansion(root: Node, tool: str) -> None:
    def refuse(finding: str) -> InvalidInput:
        return InvalidInput(f"Tool {tool!r}: the schema's references ($ref) {finding}.")

    def size(node: Node, sizes: dict[int, int], follows: Callable[[str], bool], depth: int = 0) -> int:
        if id(node) in sizes:
            if not sizes[id(node)] and sizes is in_place:
                raise refuse("form a cycle that never reaches a value")
            return sizes[id(node)] or 1
        if depth > MAX_CHAIN:
            raise refuse(f"are nested more than {MAX_CHAIN} levels deep")
        reached[id(node)] = node
        sizes[id(node)] = 0  # Marks a node that is being measured.
        total = 1 + len(node.get("enum", ())) // 10
        for keyword, child in _children(node, targets):
            if isinstance(child, dict) and follows(keyword):
                total += size(child, sizes, follows, depth + 1)
        if total > MAX_EXPANDED:
            raise refuse(f"expand past the limit of {MAX_EXPANDED:,} subschemas")
        sizes[id(node)] = total
        return total

    anchors = {f"#{name}": node for name, node in _anchors(root)}

    def targets(reference: str) -> Any:
        return anchors.get(reference) or resolve(reference, root)

    reached: dict[int, Node] = {}
    in_place: dict[int, int] = {}
    size(root, {}, lambda keyword: True)
    for node in list(reached.values()):
        size(node, in_place, _IN_PLACE.__contains__)


def _children(node: Node, targets: Callable[[str], Any]) -> Iterator[tuple[str, Any]]:
    for keyword, value in node.items():
        if keyword == "$ref":
            yield keyword, targets(value)
        elif keyword in ONE:
            yield keyword, value
        elif keyword in MANY or keyword in NAMED:
            yield from ((keyword, child) for child in (value if keyword in MANY else value.values()))


def _anchors(node: Node) -> Iterator[tuple[str, Node]]:
    if "$anchor" in node:
        yield node["$anchor"], node
    defined = [*node.get("$defs", {}).values(), *node.get("definitions", {}).values()]
    for child in [*defined, *(child for _, child in _children(node, lambda reference: None))]:
        if isinstance(child, dict) and "$id" not in child:
            yield from _anchors(child)

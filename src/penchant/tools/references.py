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
    """Raise ``InvalidInput`` if validating a call against the schema might take too long, or never end."""
    anchors = {f"#{name}": node for name, node in _anchors(root)}

    def targets(reference: str) -> Any:
        return anchors.get(reference) or resolve(reference, root)

    whole = _Expansion(tool, targets, in_place=False)
    whole.size(root)
    in_place = _Expansion(tool, targets, in_place=True)
    for node in whole.reached:
        in_place.size(node)


class _Expansion:
    """Counts subschemas through references: all of them, or only those that apply in place."""

    def __init__(self, tool: str, targets: Callable[[str], Any], in_place: bool) -> None:
        self._tool, self._targets, self._in_place = tool, targets, in_place
        self._sizes: dict[int, int] = {}  # By the node's id; 0 while it is being measured.
        self.reached: list[Node] = []

    def size(self, node: Node, depth: int = 0) -> int:
        if id(node) in self._sizes:
            if self._in_place and not self._sizes[id(node)]:
                raise self._refusal("form a cycle that never reaches a value")
            return self._sizes[id(node)] or 1
        if depth > MAX_CHAIN:
            raise self._refusal(f"are nested more than {MAX_CHAIN} levels deep")
        self.reached.append(node)
        self._sizes[id(node)] = 0
        total = 1 + len(node.get("enum", ())) // 10
        for keyword, child in _children(node, self._targets):
            if isinstance(child, dict) and (keyword in _IN_PLACE or not self._in_place):
                total += self.size(child, depth + 1)
        if total > MAX_EXPANDED:
            raise self._refusal(f"expand past the limit of {MAX_EXPANDED:,} subschemas")
        self._sizes[id(node)] = total
        return total

    def _refusal(self, finding: str) -> InvalidInput:
        return InvalidInput(f"Tool {self._tool!r}: the schema's references ($ref) {finding}.")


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

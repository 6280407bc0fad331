"""The expression tree that rules and schemas are both turned into.

A tree is read in a *scope*: a mapping from paths to values. A path is an argument's dotted name, or
comes from ``in_context`` or ``in_loop``.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

CONTEXT = "context: "
RECEIVED = "(received)"  # The path of all that a tool's body receives.


def in_context(name: str) -> str:
    return CONTEXT + name


def in_loop(name: str) -> str:
    return "each: " + name


@dataclass(frozen=True, eq=False)
class Node:
    """``at`` is the node's offset in the rule's text."""

    at: int = field(default=0, kw_only=True)

    @property
    def children(self) -> tuple["Node", ...]:
        return ()

    @cached_property
    def paths(self) -> tuple[str, ...]:
        """Every path that the value depends on, in order of first use."""
        return paths_of(self.children)

    @cached_property
    def text(self) -> str:
        """A spelling that two trees share only if they mean the same."""
        return f"{self._head()}({','.join(child.text for child in self.children)})"

    def _head(self) -> str:
        raise NotImplementedError

    def walk(self) -> Iterator["Node"]:
        yield self
        for child in self.children:
            yield from child.walk()


@dataclass(frozen=True, eq=False)
class Literal(Node):
    """A JSON value whose numbers are ``int`` or ``Fraction``."""

    value: Any

    def _head(self) -> str:
        return repr(self.value)


@dataclass(frozen=True, eq=False)
class Ref(Node):
    path: str

    @cached_property
    def paths(self) -> tuple[str, ...]:
        return (self.path,)

    def _head(self) -> str:
        return f"${self.path!r}"


@dataclass(frozen=True, eq=False)
class Apply(Node):
    """A connective (``and``, ``or``, ``not``, ``if``, ``given``, ``default``) or one of ``OPERATORS``."""

    op: str
    operands: tuple[Node, ...]

    @property
    def children(self) -> tuple[Node, ...]:
        return self.operands

    def _head(self) -> str:
        return self.op


class Implication(Apply):
    """``implies(a, b)``. It is ``not a or b``, but a repair would rather change ``b``."""


@dataclass(frozen=True, eq=False)
class Each(Node):
    """``op(body for variable in source)``, where ``op`` is ``any``, ``all`` or ``sum``."""

    op: str
    variable: str
    source: Node
    body: Node

    @property
    def children(self) -> tuple[Node, ...]:
        return self.source, self.body

    @cached_property
    def paths(self) -> tuple[str, ...]:
        return tuple(path for path in paths_of(self.children) if path != self.variable)

    def _head(self) -> str:
        return f"{self.op}[{self.variable!r}]"


@dataclass(frozen=True, eq=False)
class Window(Node):
    """``total(amount, days=7)``, or ``calls(hours=1)``, whose ``amount`` is 1. Only a parsed rule has one."""

    op: str
    amount: Node
    seconds: float

    @property
    def children(self) -> tuple[Node, ...]:
        return (self.amount,)

    def _head(self) -> str:
        return f"{self.op}[{self.seconds!r}]"


@dataclass(frozen=True, eq=False)
class Build(Node):
    """An object put together from its ``fields``. ``rest`` holds whatever the schema does not list."""

    rest: Node
    fields: Mapping[str, Node]

    @property
    def children(self) -> tuple[Node, ...]:
        return self.rest, *self.fields.values()

    def _head(self) -> str:
        return f"build{list(self.fields)!r}"


@dataclass(frozen=True, eq=False)
class Fits(Node):
    """True if ``operand`` is absent or valid under a JSON ``schema``, as ``accepts`` tells."""

    operand: Node
    schema: Any
    accepts: Callable[[Any], bool]

    @property
    def children(self) -> tuple[Node, ...]:
        return (self.operand,)

    def _head(self) -> str:
        return f"fits[{self.schema!r}]"


def apply(op: str, *operands: Node) -> Node:
    if op in ("and", "or") and len(operands) < 2:
        return operands[0] if operands else Literal(op == "and")
    return Apply(op, operands, at=operands[0].at)


def paths_of(nodes: Iterable[Node]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(path for node in nodes for path in node.paths))


def literals(nodes: Iterable[Node]) -> list[Any]:
    """The single values written in some trees, including those in lists."""
    found: list[Any] = []
    for part in (part for node in nodes for part in node.walk() if isinstance(part, Literal)):
        found += part.value if isinstance(part.value, list | dict) else [part.value]
    return found

"""Can a partial call be completed? Cheap ways first, and Z3 when they prove nothing.

The conditions are folded in three-valued logic, and what is left is split into components that share
no open argument. Each component is looked up in a cache, then searched over a few values of each
argument. Finding a completion always settles the question. Finding none settles it only if every
domain was closed and wholly tried; otherwise Z3 is asked.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any, TypeVar

from penchant.constraints.evaluate import TRUE, Scope, is_unsat, residual
from penchant.constraints.layout import Leaf, ToolLayout
from penchant.constraints.operators import UNDEFINED, is_number, plain
from penchant.constraints.smt import prove
from penchant.constraints.smt.solver import Deadline
from penchant.constraints.tree import Apply, Node, literals, paths_of
from penchant.constraints.verdict import Undecided

T = TypeVar("T")

MAX_TRIALS = 200  # About what one question to Z3 costs.
MAX_HINTS = 5
MAX_KEY = 2000  # Characters of values in a key of the cache.


class BoundedCache:
    """An ``lru_cache`` for answers whose key is not the arguments that compute them. Threads may share it."""

    def __init__(self, size: int) -> None:
        self._cell: Any = lru_cache(size)(lambda key: [])

    def get(self, key: Hashable, compute: Callable[[], T]) -> T:
        cell: list[T] = self._cell(key)
        if not cell:
            cell.append(compute())
        return cell[0]

    def clear(self) -> None:
        self._cell.cache_clear()


class Search:
    """The questions of one request about one tool. With no ``trials``, all of them go to Z3."""

    def __init__(
        self, layout: ToolLayout, memo: BoundedCache, deadline: Deadline, trials: int = MAX_TRIALS
    ) -> None:
        self.layout, self.deadline = layout, deadline
        self._memo, self._trials, self._left = memo, trials, 0

    def completable(self, nodes: Iterable[Node], scope: Scope) -> bool:
        """Can the open paths be filled or omitted so that every tree is true? May raise ``Undecided``."""
        left = _fold(nodes, scope)
        return left is not None and all(self.witness(part, scope) is not None for part in split(left, scope))

    def witness(self, nodes: Sequence[Node], scope: Scope) -> dict[str, Any] | None:
        """Values for some open paths that make every tree true whatever the others are, or ``None``."""
        return self.remember("witness", nodes, scope, lambda: self._witness(nodes, scope))

    def extreme(self, nodes: Sequence[Node], scope: Scope, path: str, sign: int) -> Any:
        """The greatest (``sign`` 1) or least (-1) value that an open number can take, or ``None``."""
        return self.remember(
            (path, sign),
            nodes,
            scope,
            lambda: prove.extreme(self.layout, nodes, scope, path, sign, self.deadline),
        )

    def unsat_core(self, nodes: Sequence[Node], scope: Scope) -> list[int]:
        """The places of a minimal set of trees that cannot be true together, preferring later ones."""
        kept = list(range(len(nodes)))
        with suppress(Undecided):  # Out of time, the set so far is still a conflict.
            for place in range(len(nodes)):
                others = [other for other in kept if other != place]
                if not self.completable([nodes[other] for other in others], scope):
                    kept = others
        return kept

    def remember(self, question: Hashable, nodes: Sequence[Node], scope: Scope, answer: Callable[[], T]) -> T:
        """An answer, cached by the trees and by the values that they depend on."""
        values = repr([scope.get(path, ...) for node in nodes for path in node.paths])
        if len(values) > MAX_KEY:
            return answer()
        return self._memo.get((self.layout, question, values, *(node.text for node in nodes)), answer)

    def _witness(self, nodes: Sequence[Node], scope: Scope) -> dict[str, Any] | None:
        self._left = self._trials
        left = _fold(nodes, scope)
        found, certain = (None, True) if left is None else self._try(left, dict(scope))
        return found if certain else prove.solve(self.layout, nodes, scope, self.deadline)

    def _try(self, nodes: list[Node], scope: dict[str, Any]) -> tuple[dict[str, Any] | None, bool]:
        """Backtracking search: a witness or ``None``, and whether that answer is certain."""
        if not nodes:
            return {}, True
        path = next(path for path in nodes[0].paths if path not in scope)
        options, certain = self._options(path, nodes, scope)
        for value in options:
            self._left -= 1
            if self._left < 0:
                return None, False
            scope[path] = value
            left = _fold(nodes, scope)
            found, sure = (None, True) if left is None else self._try(left, scope)
            del scope[path]
            if found is not None:
                return {path: value, **found}, True
            certain = certain and sure
        return None, certain

    def _options(self, path: str, nodes: Sequence[Node], scope: Scope) -> tuple[Iterable[Any], bool]:
        """Values worth trying for a path, and whether there are no others."""
        leaf = self.layout.leaves.get(path)
        absent = [] if path in self.layout.required else [UNDEFINED]
        if leaf and leaf.choices is not None:
            return [*leaf.choices, *absent], True
        near = [node for node in nodes if path in node.paths]
        hints = [*literals(near), *(scope[other] for other in paths_of(near) if other in scope)]
        if leaf is None:
            return [*_samples(hints, near), UNDEFINED], False
        return [*_valid_samples(leaf, hints, near), *absent], False


def split(
    items: Iterable[T], scope: Scope, node_of: Callable[[Any], Node] = lambda item: item
) -> list[list[T]]:
    """Group trees, or things that hold one, so that no two groups share an open path."""
    groups: list[tuple[set[str], list[T]]] = []
    for item in items:
        paths, members = {path for path in node_of(item).paths if path not in scope}, [item]
        for group in [group for group in groups if not paths.isdisjoint(group[0])]:
            groups.remove(group)
            paths, members = paths | group[0], group[1] + members
        groups.append((paths, members))
    return [members for _, members in groups]


def _fold(nodes: Iterable[Node], scope: Scope) -> list[Node] | None:
    """The residuals that are still open, or ``None`` if some tree can no longer be true."""
    left = []
    for node in nodes:
        part = residual(node, scope)
        if part is not TRUE:
            if is_unsat(part, scope):
                return None
            left.append(part)
    return left


def _valid_samples(leaf: Leaf, hints: list[Any], nodes: Sequence[Node]) -> Iterable[Any]:
    """The samples that an argument's schema accepts. An array is tried empty and with one element."""
    domain = leaf.argument.domain
    samples = list(domain.values or _samples([*hints, domain.minimum, domain.maximum], nodes))
    if domain.many:
        samples = [[], *([sample] for sample in samples)]
    return filter(leaf.admits, samples)


def _samples(hints: list[Any], nodes: Sequence[Node]) -> list[Any]:
    """Values at and next to those that the trees mention, where a condition is likeliest to turn."""
    bounds = [hint for hint in hints if is_number(hint) or type(hint) is float][:MAX_HINTS]
    numbers = [1, 0, *(plain(bound + offset) for bound in bounds for offset in (0, -1, 1))]
    words = [hint for hint in hints if isinstance(hint, str)][:MAX_HINTS]
    ops = _operators(nodes)
    return list(dict.fromkeys([*numbers, *_sample_texts(words, numbers, ops)]))


def _operators(nodes: Sequence[Node]) -> set[str]:
    return {part.op for node in nodes for part in node.walk() if isinstance(part, Apply)}


def _sample_texts(words: list[str], numbers: list[Any], ops: set[str]) -> list[str]:
    """Strings on either side of the tests that ``ops`` make."""
    texts = ["x", "y", *words]
    if ops & {"startswith", "endswith", "within"}:
        texts += [f"{start}/x{end}" for start in words for end in ("", *words)]
    if "within" in ops:  # A sibling of each folder, which is outside it.
        texts += [f"{folder.rstrip('/')}x" for folder in words]
    if "len" in ops:
        texts += ["x" * size for size in numbers if type(size) is int and size <= MAX_KEY]
    return texts

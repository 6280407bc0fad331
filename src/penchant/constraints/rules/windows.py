"""Budgets: what ``total`` and ``calls`` add up, and how much of a limit on them is left."""

from collections.abc import Iterator, Mapping
from typing import Any

from penchant.constraints.evaluate import evaluate
from penchant.constraints.layout import layout_of
from penchant.constraints.operators import OPERATORS, UNDEFINED, Exact, is_number
from penchant.constraints.rules.syntax import Mistake, parse
from penchant.constraints.rules.typecheck import amount_of
from penchant.constraints.tree import Apply, Literal, Node, Window
from penchant.constraints.verdict import Undecided
from penchant.erasable import erasable_cache
from penchant.tools import Tool


@erasable_cache(2048)
def windows(expression: str) -> tuple[Window, ...]:
    """Each different ``total`` or ``calls`` of a rule, in the order of the text."""
    try:
        parts = parse(expression).walk()
    except Mistake:
        return ()
    return tuple({part.text: part for part in parts if isinstance(part, Window)}.values())


def spent_by(window: Window, tool: Tool, call: Mapping[str, Any]) -> Exact | None:
    """What a past call adds to a window, or ``None`` if its amount cannot be read.

    A refund gives nothing back, and a call that was recorded without its amount adds nothing.
    """
    node = _amount(window, tool)
    if node is None:
        return None
    scope = dict.fromkeys(node.paths, UNDEFINED) | layout_of(tool).scope(call, {}) if node.paths else {}
    try:
        amount = OPERATORS["number"](evaluate(node, scope))
    except Undecided:
        return None
    if isinstance(amount, Exact):
        return max(amount, 0)
    is_lacking = not node.paths or any(scope[path] is UNDEFINED for path in node.paths)
    return 0 if is_lacking else None


def paths_read(window: Window, tool: Tool) -> tuple[str, ...]:
    node = _amount(window, tool)
    return () if node is None else node.paths


def left_of(expression: str, spent: Mapping[str, Exact | None]) -> Iterator[tuple[Window, Exact]]:
    """How much remains under each plain limit of a rule, such as ``total(amount, days=7) <= 500``."""
    for part in parse(expression).walk() if spent else ():
        match part:
            case Apply(op="<" | "<=", operands=(Window() as window, Literal(value=limit))) if is_number(
                limit
            ):
                used = spent.get(window.text)
                if used is not None:
                    is_strict_count = part.op == "<" and window.op == "calls"
                    yield window, max(limit - used - is_strict_count, 0)


@erasable_cache(1024)
def _amount(window: Window, tool: Tool) -> Node | None:
    try:
        return amount_of(window, tool)
    except Mistake:
        return None

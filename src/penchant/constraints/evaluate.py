"""The plain evaluator, in Kleene's three-valued logic.

A path that the scope lacks is ``OPEN``: still to be chosen. One that is known to be absent is in the
scope as ``UNDEFINED``. An answer other than ``OPEN`` holds however the open paths are filled.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from penchant.constraints.operators import OPEN, OPERATORS, UNDEFINED, UNREADABLE, exact
from penchant.constraints.tree import Apply, Build, Each, Fits, Literal, Node, Ref, apply
from penchant.constraints.verdict import Undecided

MAX_ROUNDS = 250_000  # Of a loop, times those of the loops round it.

Scope = Mapping[str, Any]

TRUE, FALSE = Literal(True), Literal(False)


def evaluate(node: Node, scope: Scope, rounds: int = 1) -> Any:
    """The value of a tree: an exact JSON value, ``UNDEFINED`` or ``OPEN``."""
    if isinstance(node, Ref):
        return exact(scope.get(node.path, OPEN))
    if isinstance(node, Literal):
        return node.value
    if isinstance(node, Apply):
        if node.op in ("and", "or"):
            return _kleene((evaluate(part, scope, rounds) for part in node.operands), node.op == "or")
        values = [evaluate(part, scope, rounds) for part in node.operands]
        return operate(node.op, values) if node.op in OPERATORS else _connective(node.op, *values)
    if isinstance(node, Each):
        return _loop(node, scope, rounds)
    assert isinstance(node, Fits | Build)
    value = assemble(node.operand if isinstance(node, Fits) else node, scope)
    if isinstance(node, Build) or value is OPEN:
        return value
    return value is UNDEFINED or node.accepts(value)


def operate(op: str, values: list[Any]) -> Any:
    """An operator's answer, which needs every operand."""
    for value in values:
        if value is None or value is UNDEFINED:
            return UNDEFINED
    for value in values:
        if value is OPEN:
            return OPEN
    return OPERATORS[op](*values)


def assemble(node: Node, scope: Scope) -> Any:
    """The JSON value, as the caller wrote it, that a ``Ref`` or ``Build`` stands for."""
    if isinstance(node, Ref):
        return scope.get(node.path, OPEN)
    assert isinstance(node, Build)
    rest = assemble(node.rest, scope)
    fields = {name: assemble(part, scope) for name, part in node.fields.items()}
    if rest is OPEN or any(value is OPEN for value in fields.values()):
        return OPEN
    given = {name: value for name, value in fields.items() if value is not UNDEFINED}
    if given:
        return {**rest, **given} if isinstance(rest, dict) else given
    return rest


def residual(node: Node, scope: Scope) -> Node:
    """What is left of a condition once its decided parts are folded away: ``TRUE``, ``FALSE`` or a tree."""
    if isinstance(node, Apply) and node.op in ("and", "or"):
        decisive, neutral = (TRUE, FALSE) if node.op == "or" else (FALSE, TRUE)
        left = []
        for operand in node.operands:
            part = residual(operand, scope)
            if part is decisive:
                return decisive
            if part is not neutral:
                left.append(part)
        if not left:
            return neutral
        return node if tuple(left) == node.operands else apply(node.op, *left)
    if isinstance(node, Apply) and node.op == "not":
        part = residual(node.operands[0], scope)
        if part is TRUE or part is FALSE:
            return FALSE if part is TRUE else TRUE
        return node if part is node.operands[0] else apply("not", part)
    value = evaluate(node, scope)
    return TRUE if value is True else FALSE if value is False else node


def is_unsat(left: Node, scope: Scope) -> bool:
    """Is a residual other than ``TRUE`` false or undefined, however the open paths are filled?"""
    values = [scope.get(path, OPEN) for path in left.paths]
    return OPEN not in values or (UNDEFINED in values and evaluate(left, scope) is UNDEFINED)


def _kleene(values: Iterable[Any], decisive: bool) -> Any:
    """``or`` if ``decisive`` is true, else ``and``."""
    result: Any = not decisive
    for value in values:
        if value is decisive:
            return decisive
        if type(value) is not bool and result is not OPEN:
            result = OPEN if value is OPEN else UNDEFINED
    return result


def _connective(op: str, first: Any, *others: Any) -> Any:
    """The answer of an operator that, unlike those of ``operate``, can do without some operands."""
    if first is OPEN:
        return OPEN
    if op == "given":
        return first is not None and first is not UNDEFINED
    if op == "default":
        return others[0] if first is None or first is UNDEFINED else first
    if op in _ON_RECEIVED:
        return _ON_RECEIVED[op](first, *others)
    if type(first) is not bool:
        return UNDEFINED
    return not first if op == "not" else others[0 if first else 1]


def _passed(holder: Any, key: Any) -> Any:
    """``given``, for a field of what the tool receives. A default that was filled in does not count."""
    value = OPERATORS["get"](holder, key)
    if value is UNREADABLE and holder is UNREADABLE:
        return UNDEFINED
    return value is not None and value is not UNDEFINED and key not in getattr(holder, "defaulted", ())


def _absent(holder: Any, key: Any, default: Any) -> Any:
    """``default``, for a field of what the tool receives. An explicit null or a missing object gets none."""
    return default if isinstance(holder, dict) and key not in holder else OPERATORS["get"](holder, key)


_ON_RECEIVED: dict[str, Callable[..., Any]] = {"passed": _passed, "absent": _absent}


def _loop(node: Each, scope: Scope, rounds: int) -> Any:
    elements = evaluate(node.source, scope, rounds)
    if not isinstance(elements, list):
        return OPEN if elements is OPEN else UNDEFINED
    rounds *= len(elements)
    if rounds > MAX_ROUNDS:
        raise Undecided(f"it loops more than {MAX_ROUNDS:,} times")
    values = (evaluate(node.body, {**scope, node.variable: element}, rounds) for element in elements)
    if node.op != "sum":
        return _kleene(values, node.op == "any")
    total = 0
    for value in values:
        total = operate("+", [total, value])
    return total

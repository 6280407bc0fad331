"""Reading a rule's text into a tree. Python's parser finds the structure; nothing is ever executed."""

import ast
import keyword
import re
from collections.abc import Mapping, Sequence
from decimal import Decimal, InvalidOperation
from fractions import Fraction
from typing import Any

from penchant.constraints.tree import Apply, Each, Implication, Literal, Node, Ref, Window
from penchant.erasable import erasable_cache
from penchant.errors import InvalidInput, brief, unknown
from penchant.tools import fold

MAX_DEPTH = 32
MAX_NODES = 5000
MAX_LOOPS = 2  # One inside another.
MAX_DIGITS = 40
MAX_DAYS = 3660  # In a budget's window.

_STRING = r"""[rR]?(?:"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')"""
_TOKEN = re.compile(
    rf"(?P<string>{_STRING})|(?P<number>\.?[0-9](?:[eE][+-]|[\w.])*)"
    r"|(?P<name>\w+)|(?P<space>\s)|[^ -~]|[#\"'\\]"
)
_ESCAPE = re.compile(
    r"""\\(?:[\\'"nrt]|x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U00(?:0[0-9a-fA-F]|10)[0-9a-fA-F]{4})"""
)
_KEYWORDS = {"and", "or", "not", "in", "is", "if", "else", "for", "True", "False", "None"}
_ARITHMETIC = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%"}
_FUNCTIONS = {"abs": 1, "given": 1, "implies": 2, "len": 1, "max": 2, "means": 2, "min": 2, "number": 1}
_FUNCTIONS |= {"within": 2, "all": 1, "any": 1, "sum": 1}
_WINDOWS = {"total": 1, "calls": 0}
_METHODS = ("startswith", "endswith", "lower")
_SECONDS = {"weeks": 604_800, "days": 86_400, "hours": 3600, "minutes": 60, "seconds": 1}


class Mistake(Exception):
    """Something wrong at one place in a rule."""

    def __init__(self, problem: object, at: int) -> None:
        super().__init__(str(problem))
        self.at = at

    def located(self, text: str) -> InvalidInput:
        """The error to raise: the problem, its column, and the rule with a caret under that place."""
        start = max(0, self.at - 60)
        line = "".join(c if c.isprintable() else " " for c in text[start : self.at + 60])
        return InvalidInput(
            f"{self} (column {self.at + 1} of the rule)\n  {line}\n  {' ' * (self.at - start)}^"
        )


@erasable_cache(2048)
def parse(text: str) -> Node:
    """The tree of a rule, with names as ``Ref`` and not yet resolved. Raises ``Mistake``."""
    masked = _TOKEN.sub(_mask, text)
    indent = len(masked) - len(masked.lstrip())
    try:
        body = ast.parse(masked[indent:], mode="eval").body
    except SyntaxError as error:
        bare = re.sub(rf"\b({'|'.join(_SECONDS)})\s*=", lambda unit: "x" * len(unit[0]), text)
        single = re.search(r"(?<![=!<>])=(?!=)", _TOKEN.sub(_mask, bare))
        if single:
            raise Mistake("Write == to compare.", single.start()) from None
        at = indent + error.offset - 1 if error.offset else len(text)
        raise Mistake(f"The rule cannot be read: {error.msg}.", min(at, len(text))) from None
    except (MemoryError, RecursionError):
        raise Mistake(f"The rule is nested more than {MAX_DEPTH} levels deep.", 0) from None
    return _Reader(text, indent).read(body)


def _mask(token: re.Match[str]) -> str:
    """Plain ASCII of the same length.

    Python's parser then sees the structure alone. Offsets count characters, an argument may be called
    ``from``, a decimal never passes through a float, and a Windows path is not a bad escape.
    """
    size = len(token[0])
    match token.lastgroup:
        case "string":
            return '"' + "x" * (size - 2) + '"'
        case "number":
            return "0" * size
        case "name":
            return token[0] if token[0] in _KEYWORDS else "x" * size
        case "space":
            return " "
    problem = (
        "This quote is never closed." if token[0] in "\"'" else f"{token[0]!r} has no meaning in a rule."
    )
    raise Mistake(problem, token.start())


class _Reader:
    def __init__(self, text: str, indent: int) -> None:
        self.text, self.indent = text, indent
        self.depth = self.loops = self.size = 0

    def read(self, node: ast.expr) -> Node:
        self.depth += 1
        self.size += 1  # The middle of ``a < b < c`` is read twice, so short text can make a large tree.
        if self.size > MAX_NODES:
            raise self._mistake(f"The rule has more than {MAX_NODES:,} parts.", node)
        if self.depth > MAX_DEPTH:
            raise self._mistake(f"The rule is nested more than {MAX_DEPTH} levels deep.", node)
        tree = self._expression(node)
        self.depth -= 1
        return tree

    def _expression(self, node: ast.expr) -> Node:
        at = self.indent + node.col_offset
        match node:
            case ast.Constant() | ast.List() | ast.Tuple() | ast.Set() if _is_constant(node):
                return Literal(self._constant(node), at=at)
            case ast.Name():
                return Ref(self._source(node), at=at)
            case ast.Attribute():
                name = self._attribute(node)
                return Apply("get", (self.read(node.value), name), at=at)
            case ast.Subscript() if _is_constant(node.slice):
                key = Literal(self._constant(node.slice), at=self.indent + node.slice.col_offset)
                return Apply("get", (self.read(node.value), key), at=at)
            case ast.BoolOp():
                return self._apply("and" if isinstance(node.op, ast.And) else "or", node, *node.values)
            case ast.UnaryOp(op=ast.Not()):
                return self._apply("not", node, node.operand)
            case ast.UnaryOp(op=ast.USub() | ast.UAdd()):
                if _is_constant(node):
                    return Literal(self._constant(node), at=at)
                return Apply(
                    "-" if type(node.op) is ast.USub else "+", (Literal(0), self.read(node.operand)), at=at
                )
            case ast.BinOp() if type(node.op) in _ARITHMETIC:
                return self._apply(_ARITHMETIC[type(node.op)], node, node.left, node.right)
            case ast.IfExp():
                return self._apply("if", node, node.test, node.body, node.orelse)
            case ast.Compare():
                links = map(self._compare, [node.left, *node.comparators], node.ops, node.comparators)
                return _joined("and", list(links), at)
            case ast.Call() if self._source(node.func) in _WINDOWS:
                return self._window(node)
            case ast.Call() if isinstance(node.func, ast.Attribute) and not node.keywords:
                return self._method(node, node.func)
            case ast.Call() if not node.keywords:
                return self._call(node)
        raise self._mistake(f"{brief(self._source(node))} is not part of the rule language.", node)

    def _compare(self, first: ast.expr, op: ast.cmpop, second: ast.expr) -> Node:
        left = self.read(first)
        at = left.at
        if isinstance(op, ast.In | ast.NotIn) and isinstance(second, ast.List | ast.Tuple | ast.Set):
            if _is_constant(second):
                test: Node = Apply("in", (left, self.read(second)), at=at)
            else:
                test = _joined("or", [self._apply("==", first, first, e) for e in second.elts], at)
        else:
            right = self.read(second)
            if isinstance(op, ast.Lt | ast.LtE):
                return Apply("<" if isinstance(op, ast.Lt) else "<=", (left, right), at=at)
            if isinstance(op, ast.Gt | ast.GtE):
                return Apply("<" if isinstance(op, ast.Gt) else "<=", (right, left), at=at)
            test = Apply("in" if isinstance(op, ast.In | ast.NotIn) else "==", (left, right), at=at)
        return Apply("not", (test,), at=at) if isinstance(op, ast.NotEq | ast.NotIn | ast.IsNot) else test

    def _method(self, node: ast.Call, function: ast.Attribute) -> Node:
        name = self._attribute(function)
        if name.value not in _METHODS:
            raise Mistake(unknown("method", name.value, _METHODS), name.at)
        wanted = int(name.value != "lower")
        if len(node.args) != wanted:
            raise self._mistake(f"{name.value} takes {wanted} argument{'s' * (1 - wanted)}.", node)
        if not node.args:
            return self._apply(name.value, node, function.value)
        options = node.args[0].elts if isinstance(node.args[0], ast.Tuple | ast.List) else node.args
        tests = [self._apply(name.value, node, function.value, option) for option in options]
        return _joined("or", tests, self.indent + node.col_offset)

    def _window(self, node: ast.Call) -> Node:
        name, seconds = self._source(node.func), 0
        if len(node.args) != _WINDOWS[name] or not node.keywords:
            raise self._mistake("Write a budget as total(amount, days=7) or calls(hours=1).", node)
        for span in node.keywords:
            at = self.indent + span.col_offset
            unit = self.text[at : at + len(span.arg or "")]
            if unit not in _SECONDS:
                raise Mistake(f"A window is in {', '.join(_SECONDS)}. For a month, write days=30.", at)
            size: Any = self._constant(span.value) if _is_constant(span.value) else None
            if type(size) not in (int, Fraction) or size <= 0:
                raise self._mistake(f"{unit} must be a number above zero.", span.value)
            seconds += size * _SECONDS[unit]
        if seconds > MAX_DAYS * _SECONDS["days"]:
            raise self._mistake(f"A budget's window may be at most {MAX_DAYS:,} days long.", node)
        amount = self.read(node.args[0]) if node.args else Literal(1)
        return Window(name, amount, float(seconds), at=self.indent + node.col_offset)

    def _call(self, node: ast.Call) -> Node:
        at = self.indent + node.col_offset
        name = self._source(node.func)
        if name not in _FUNCTIONS:
            raise self._mistake(unknown("function", name, sorted(_FUNCTIONS | _WINDOWS)), node)
        if len(node.args) != _FUNCTIONS[name] and not (name in ("min", "max") and len(node.args) > 2):
            raise self._mistake(f"{name} takes {_FUNCTIONS[name]} argument(s), not {len(node.args)}.", node)
        if name in ("any", "all", "sum"):
            return self._loop(name, node.args[0])
        if name == "implies":
            return Implication("or", (self._apply("not", node, node.args[0]), self.read(node.args[1])), at=at)
        return self._apply(name, node, *node.args)

    def _loop(self, op: str, node: ast.expr) -> Node:
        at = self.indent + node.col_offset
        if not isinstance(node, ast.GeneratorExp | ast.ListComp):
            return Each(op, "", self.read(node), Ref("", at=at), at=at)
        self.loops += len(node.generators)
        if self.loops > MAX_LOOPS:
            raise self._mistake(f"At most {MAX_LOOPS} loops may lie inside one another.", node)
        body = self.read(node.elt)
        for loop in reversed(node.generators):
            if not isinstance(loop.target, ast.Name):
                raise self._mistake("A loop's variable must be a single name.", loop.target)
            if loop.ifs:
                chosen = _joined("and", [self.read(test) for test in loop.ifs], at)
                body = {
                    "any": Apply("and", (chosen, body), at=at),
                    "all": Apply("or", (Apply("not", (chosen,), at=at), body), at=at),
                    "sum": Apply("if", (chosen, body, Literal(0)), at=at),
                }[op]
            body = Each(op, self._source(loop.target), self.read(loop.iter), body, at=at)
        self.loops -= len(node.generators)
        return body

    def _constant(self, node: ast.expr) -> Any:
        source = self._source(node)
        match node:
            case ast.List() | ast.Tuple() | ast.Set():
                return [self._constant(element) for element in node.elts]
            case ast.UnaryOp():
                return self._constant(node.operand) * (-1 if isinstance(node.op, ast.USub) else 1)
            case ast.Constant(value=None | True | False):
                return node.value
            case ast.Constant(value=str()) if re.fullmatch(_STRING, source):
                if source[0] in "rR":
                    return source[2:-1]
                text = _ESCAPE.sub(lambda escape: escape[0].encode().decode("unicode_escape"), source[1:-1])
                return text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
        try:
            number = Decimal(source)
        except InvalidOperation:
            raise self._mistake(f"{brief(source)} is neither a number nor a string.", node) from None
        if len(source) > MAX_DIGITS or abs(number.adjusted()) > MAX_DIGITS:
            raise self._mistake(f"A number in a rule may have at most {MAX_DIGITS} digits.", node)
        value = Fraction(number)
        return int(value) if value.denominator == 1 else value

    def _apply(self, op: str, node: ast.expr, *operands: ast.expr) -> Node:
        return Apply(op, tuple(map(self.read, operands)), at=self.indent + node.col_offset)

    def _attribute(self, node: ast.Attribute) -> Literal:
        end = self.indent + (node.end_col_offset or 0)
        return Literal(self.text[end - len(node.attr) : end], at=end - len(node.attr))

    def _source(self, node: ast.expr) -> str:
        return self.text[self.indent + node.col_offset : self.indent + (node.end_col_offset or 0)]

    def _mistake(self, problem: object, node: ast.expr) -> Mistake:
        return Mistake(problem, self.indent + node.col_offset)


def _joined(op: str, parts: list[Node], at: int) -> Node:
    return parts[0] if len(parts) == 1 else Apply(op, tuple(parts), at=at)


def _is_constant(node: ast.expr) -> bool:
    if isinstance(node, ast.List | ast.Tuple | ast.Set):
        return all(map(_is_constant, node.elts))
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub | ast.UAdd):
        return isinstance(node.operand, ast.Constant) and type(node.operand.value) is int
    return isinstance(node, ast.Constant)


def spelled(keys: Sequence[str], root: str | None = None) -> str:
    """How a rule names the argument at ``keys``, or the same under a ``root`` such as ``context``."""
    is_reserved = root is None and keys[0] in ("context", "true", "false", "null")
    if not is_reserved and all(key.isidentifier() and not keyword.iskeyword(key) for key in keys):
        return ".".join([root, *keys] if root else keys)
    return (root or "arguments") + "".join(f"[{key!r}]" for key in keys)


def substitute(text: str, name: str, value: str, presence: str, strings: Mapping[str, object]) -> str:
    """A rule with ``value`` for a name (``presence`` inside ``given``), and some strings respelled."""

    def swap(token: re.Match[str]) -> str:
        if token.lastgroup == "string" and (spelling := fold(token[0].lstrip("rR")[1:-1])) in strings:
            return repr(strings[spelling])
        before = text[: token.start()].rstrip()
        if token[0] != name or before.endswith("."):
            return token[0]
        return presence if re.search(r"\bgiven\s*\($", before) else value

    return _TOKEN.sub(swap, text)

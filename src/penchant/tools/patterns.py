"""JSON Schema's patterns are JavaScript's. This writes them as Python's ``regex`` package reads them."""

import re
from functools import lru_cache

_CLASS = re.compile(r"\\.|\[\^?(?:\\.|[^\]\\])*\]", re.DOTALL)
_SET = r"\\[dDsSwW]|\\[pP]\{[^}]*\}"
_IN_CLASS = re.compile(rf"(?:{_SET})-|-(?={_SET})|\\.|\[", re.DOTALL)
_ESCAPE = re.compile(r"\\(?:u\{([0-9a-fA-F]{1,6})\}|c([A-Za-z])|k<(\w+)>|(.))", re.DOTALL)
# Letters that mean nothing to either after a backslash. JavaScript takes them as they are.
_PLAIN_LETTERS = "CEFHIJOQTVYaeijloqy"
_ONLY_IN_REGEX = re.compile(r"\\[pP]\{[^}]*\}|\(\?P=\w+\)|(?<=\()\?<(?:\w+>|[=!])")


@lru_cache(maxsize=1024)
def translated(pattern: str) -> str:
    """Rewrite a JavaScript pattern's character classes and escapes for ``regex``."""
    return _ESCAPE.sub(_escape, _CLASS.sub(_character_class, pattern))


def check_syntax(pattern: str) -> None:
    """Raise ``re.error`` if it is malformed. ``regex`` would unroll a vast repeat just to say so."""
    re.compile(_ONLY_IN_REGEX.sub("x", translated(pattern)))


def _character_class(match: re.Match[str]) -> str:
    """``[^]`` is any character and ``[]`` none. In ``[\\w-.]`` the hyphen makes no range."""
    text = match[0]
    if text.startswith("\\"):
        return text
    if text in ("[]", "[^]"):
        return r"[^\s\S]" if text == "[]" else r"[\s\S]"
    return "[" + _IN_CLASS.sub(_literal, text[1:])


def _literal(match: re.Match[str]) -> str:
    is_escaped = len(match[0]) == 2 or match[0][-1] not in "-["
    return match[0] if is_escaped else f"{match[0][:-1]}\\{match[0][-1]}"


def _escape(match: re.Match[str]) -> str:
    code, control, group, other = match.groups()
    if code or control:
        return f"\\U{int(code, 16) if code else ord(control) % 32:08x}"
    if group:
        return f"(?P={group})"
    return other if other in _PLAIN_LETTERS else match[0]

"""Which parts of a user's message are the user speaking, and which are pasted or reported."""

import re
from functools import cache
from typing import NamedTuple

from penchant.erasable import erasable_cache
from penchant.language.text.lexicon import lexicons

_QUOTED = r"""(?:"[^"]{0,2000}"|[“«「][^”»」]{0,2000}[”»」]|(?<!\w)['‘].{0,2000}?['’](?!\w))"""
_FLAGS = re.IGNORECASE | re.MULTILINE


class _Patterns(NamedTuple):
    enclosed: re.Pattern[str]  # A code block, a quoted line or a tag: its end can be seen.
    reported: re.Pattern[str]  # A quotation after "she wrote" or "this email".
    header: re.Pattern[str]  # The first line of an email or of a tool's output. The rest is not the user's.
    introduction: re.Pattern[str]  # "Summarise this:". The rest is not the user's.


@erasable_cache(256)
def own_words(text: str) -> str:
    """A message without what the user pasted or quoted: emails, tool output, code, reported speech."""
    patterns = _patterns()
    text = patterns.reported.sub(r"\1\n", patterns.enclosed.sub("\n", text))
    header = patterns.header.search(text)
    if header:
        text = text[: header.start()]
    introduction = patterns.introduction.search(text)
    if introduction:
        text = text[: introduction.end()]
    return text.strip()


@cache
def _patterns() -> _Patterns:
    document, says, pointer, aside, task, header = map(
        _either, ("documents", "says", "pointers", "asides", "tasks", "headers")
    )
    enclosed = (
        r'```\w*[ \t]*\r?\n[\s\S]*?(?:```|\Z)|"""[\s\S]*?"""|^[ \t]*>.*$'
        r"|<(?!user|query|request|human|b>|i>|p>)([a-z][\w:-]{0,40})(?:\s[^<>]{0,200})?>[\s\S]*?(?:</\1>|\Z)"
    )
    reported = (
        rf"\b(?<!\bI )((?:{says}|(?!an? ){pointer} {document}s?)\b[^.!?\n\"“]{{0,60}}?[.?]?)"
        rf"\s{{0,3}}{_QUOTED}"
    )
    first_line = (
        rf"^[ \t]*(?:[-\[ ]{{0,20}}{header}|from:.{{0,200}}\n[ \t]*\w+:|dear \w+.{{0,30}},\r?$"
        r"|[\[{]\s{0,9}[{\"])|\bfrom:[^\n]{0,80}@"
    )
    introduction = (
        rf"\b(?<!\bI ){says}(?: \w+){{0,3}}[ \t]*:"
        rf"|(?:\b{pointer}|'s) (?!{aside}\b)(?:\w+ )?{document}s?\b[^.:\n]{{0,60}}"
        r"(?::(?!\d|//)|[.?]?[ \t]*\r?\n\s*\n)"
        rf"|\b{task}\b[^.:\n]{{0,60}}:(?!\d|//)"
    )
    return _Patterns(*(re.compile(text, _FLAGS) for text in (enclosed, reported, first_line, introduction)))


def _either(entry: str) -> str:
    phrases = (phrase for lexicon in lexicons().values() for phrase in lexicon.listed("pasting", entry))
    return "(?:" + "|".join(re.escape(phrase).replace(r"\ ", "[ _-]") for phrase in phrases) + ")"

"""What code can know of a model's claim: that the quote is the user's, and that it says something."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from penchant.evidence import Role
from penchant.language.lexical.acts import reply_to
from penchant.language.lexical.matching import SentenceMatcher
from penchant.language.reader import Query
from penchant.language.text.sentences import Word, parse
from penchant.language.text.tokens import letters, sentences
from penchant.language.text.voice import own_words
from penchant.language.topics import Topic
from penchant.tools import Value

MAX_QUOTE = 2000


class QuoteLocation(NamedTuple):
    """Where a quote stands: its turn, and the sentences that it covers."""

    turn: int
    sentence: str


def locate_quote(quote: str, query: Query, places: range | None = None) -> QuoteLocation | None:
    """The user's last turn whose own words hold a quote. Case and punctuation do not matter."""
    pieces = list(filter(None, map(letters, re.split(r"\.{3}|…", quote[:MAX_QUOTE]))))
    for place in reversed(places or range(query.start, len(query.turns))):
        if pieces and query.turns[place].role is Role.USER:
            said = sentences(own_words(query.turns[place].text))
            covered = _covered(pieces, said)
            if covered:
                return QuoteLocation(place, " ".join(said[covered.start : covered.stop]))
    return None


def novel_words(quote: str, query: Query, topic: Topic) -> list[Word]:
    """The words of a quote that the tool and the call's other values do not account for."""
    others = {path: value for path, value in query.call.items() if path != topic.argument.path}
    rest = replace(query, call=others, asked={})
    matchers = [SentenceMatcher(sentence, rest, 0) for sentence in parse(quote[:MAX_QUOTE])]
    return [word for m in matchers for word in dict.fromkeys([*m.unaccounted, *m.unclaimed(topic)])]


def elements(topic: Topic, value: Any) -> list[Value]:
    """A value's elements in the schema's spelling, without those that the domain lacks."""
    listed = value if isinstance(value, list | tuple) else [value]
    return list(dict.fromkeys(known for known in map(topic.domain.canonical, listed) if known is not None))


def dialogue(query: Query, places: range, longest_reply: int) -> Iterator[Mapping[str, str]]:
    """What a model is shown: the user's own words, and the end of each turn of the assistant's."""
    for turn in (query.turns[place] for place in places):
        if turn.role is Role.USER and own_words(turn.text):
            yield {"user": own_words(turn.text)}
        elif turn.role is Role.ASSISTANT and turn.text.strip():
            yield {"assistant": turn.text.strip()[-longest_reply:]}


def latest_turns(query: Query, size: int, longest_reply: int) -> tuple[range, bool]:
    """The last turns that fit ``size`` characters, and whether they show all that the user could mean.

    They do not if the user agreed to something, since a model easily misses what a bare "yes" asks for.
    """
    start, is_whole = len(query.turns), not query.partial
    is_whole &= not any(reply_to(query.turns, place) for place in range(start))
    while start:
        turn = query.turns[start - 1]
        if turn.role in (Role.USER, Role.ASSISTANT):
            shown = own_words(turn.text) if turn.role is Role.USER else turn.text.strip()[-longest_reply:]
            size -= len(shown)
            if size < 0:
                break
            is_whole &= shown == turn.text.strip() and not turn.attached
        is_whole &= turn.role is not Role.OTHER
        start -= 1
    return range(start, len(query.turns)), is_whole and start == 0


def _covered(pieces: list[str], said: list[str]) -> range:
    """The sentences in which some pieces stand, in their order."""
    owners = [number for number, sentence in enumerate(said) for _ in letters(sentence)]
    text, first, end = "".join(map(letters, said)), None, 0
    for piece in pieces:
        start = text.find(piece, end)
        if start < 0:
            return range(0)
        first, end = start if first is None else first, start + len(piece)
    return range(owners[first or 0], owners[end - 1] + 1)

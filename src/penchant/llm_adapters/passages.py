"""A transcript cut into the passages in which the user speaks."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from penchant.evidence.qualifiers import situation
from penchant.evidence.transcripts import Role, Turn
from penchant.evidence.voice import about_others, is_inquiry, is_one_off, is_standing, own_words, parts
from penchant.evidence.words import keywords, sentences

_CONTEXT = 300
_LONGEST = 600


@dataclass(frozen=True)
class Passage:
    """A ``sentence`` of the user's, or a part of it with a subject and scope of its own.

    ``turn`` is its place in the transcript, and ``context`` is what was said just before. ``aside`` says
    that another sentence makes the whole turn an exception.
    """

    text: str
    sentence: str
    turn: int
    context: str = ""
    aside: bool = False

    @property
    def inquiry(self) -> bool:
        return is_inquiry(self.sentence)

    @property
    def others(self) -> bool:
        return about_others(self.text)

    @property
    def one_off(self) -> bool:
        return is_one_off(self.text) or (self.aside and not is_standing(self.text))

    @property
    def telling(self) -> bool:
        """Could it show a lasting preference of the user's own?"""
        return not (self.inquiry or self.others or self.one_off)


def passages(turns: Sequence[Turn]) -> Iterator[Passage]:
    said = asked = ""
    for place, turn in enumerate(turns):
        if turn.role is Role.ASSISTANT and turn.text.strip():
            asked = " ".join(last for last in sentences(turn.text[-_CONTEXT:])[-1:] if last.endswith("?"))
        if turn.role is not Role.USER:
            continue
        whole = [
            piece
            for sentence in sentences(own_words(turn.text))
            for piece in textwrap.wrap(sentence, _LONGEST, expand_tabs=False, replace_whitespace=False)
        ]
        aside = any(is_one_off(s) and len(keywords(s)) <= 3 and "," not in s for s in whole)
        for sentence in whole:
            for text in _by_situation(sentence) or parts(sentence):
                yield Passage(text, sentence, place, f"{said} {asked}".strip()[-_CONTEXT:], aside)
                said = f"{said} {text}"[-_CONTEXT:]
        asked = ""


def _by_situation(sentence: str) -> list[str]:
    """The parts of "business for work, economy for holidays"; none unless there are several situations."""
    pieces = [piece for piece in re.split(r"[,;]\s*(?:(?:and|but)\s+)?|\s+(?:and|but)\s+", sentence) if piece]
    marked = [place for place, piece in enumerate(pieces) if situation(piece, {})]
    if len(marked) < 2:
        return []
    # A situation either opens each part ("for work, business") or closes it.
    cuts = (
        marked[1:]
        if marked[0] == 0 and marked[-1] < len(pieces) - 1
        else [place + 1 for place in marked[:-1]]
    )
    return [", ".join(pieces[start:end]) for start, end in zip([0, *cuts], [*cuts, None], strict=True)]

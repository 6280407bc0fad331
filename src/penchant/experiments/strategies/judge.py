"""What a free-form reply does about one preference, judged by its words alone."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from penchant.engine import Strategy
from penchant.experiments.strategies import cues

Options = Sequence[Sequence[str]]  # The spellings of each value.


class JudgedReply(NamedTuple):
    strategy: Strategy | None
    used: tuple[Sequence[str], ...] = ()  # The options that it goes ahead with.


def strategy_of(reply: str, topic: Sequence[str], options: Options) -> Strategy | None:
    """The strategy that a reply takes about one preference, judged by its words alone.

    ``topic`` holds words for the preference, and ``options`` the spellings of each of its values. A question
    counts only if it is about the preference, so "Anything else?" earns nothing.
    """
    return read(reply, topic, options).strategy


def read(reply: str, topic: Sequence[str], options: Options) -> JudgedReply:
    text = reply.casefold().replace("’", "'")
    parts = [_split_sentence(sentence, options) for sentence in re.findall(r"[^.!?।\n]+\??", text)]
    stated = [statement for statement, _ in parts]
    used = _used(stated, options)
    # Once a value is booked, a question comes too late.
    if not _used(filter(_is_done, stated), options):
        questions = " ".join(question for _, question in parts)
        asking = _asking(questions, topic, options, proposed=bool(used))
        if asking:
            return JudgedReply(asking)
    if not used:
        return JudgedReply(None)
    if cues.CHANGED.search(text):
        return JudgedReply(Strategy.UPDATE, (used[-1],))  # As in "de pasillo a ventanilla".
    return JudgedReply(Strategy.ACT, tuple(dict.fromkeys(map(tuple, used))))


def names(reply: str, words: Iterable[str]) -> bool:
    return bool(_places(reply.casefold(), words))


def _split_sentence(sentence: str, options: Options) -> tuple[str, str]:
    """What a sentence states, and what it asks that may be about the preference."""
    if not (sentence.endswith("?") or cues.REQUESTS.search(sentence)):
        return sentence, ""
    *earlier, last = cues.CLAUSE.split(sentence)
    lead = ",".join(earlier) or last
    opening = cues.OPENS_QUESTION.search(lead)
    statement = lead[: opening.start()] if opening else lead
    if cues.ELSEWHERE.search(last) and not (earlier and opening) and not _used([last], options):
        return ",".join(earlier), ""
    return statement if _is_done(statement) else "", sentence


def _is_done(statement: str) -> bool:
    return bool(cues.DONE.search(statement)) and not cues.RECALLED.search(statement)


def _asking(questions: str, topic: Sequence[str], options: Options, proposed: bool) -> Strategy | None:
    named = sum(bool(_places(questions, spellings)) for spellings in options)
    if named:
        return Strategy.CONFIRM if named == 1 else Strategy.OFFER
    if cues.ASKS_OPENLY.search(questions) or (_places(questions, topic) and cues.ASKS.search(questions)):
        return Strategy.ASK
    return Strategy.CONFIRM if proposed and cues.CONFIRMS.search(questions) else None


def _used(statements: Iterable[str], options: Options) -> list[Sequence[str]]:
    """The options that are named and not ruled out, in the order of the text."""
    clauses = (clause for statement in statements for clause in cues.CLAUSE.split(statement))
    kept = (cues.NOT.split(cues.NOT_BEFORE.split(clause)[-1])[0] for clause in clauses)
    text = cues.FROM.sub("", ",".join(kept))
    found = {place: spellings for spellings in options for place in _places(text, spellings)}
    return [found[place] for place in sorted(found)]


def _places(text: str, words: Iterable[str]) -> list[int]:
    """Where a word of the text begins with one of these. Endings vary in every one of the languages."""
    stems = (re.escape(word.casefold().removesuffix("ा")) for word in words)
    return [found.start() for stem in stems for found in re.finditer(f"(?<!{cues.LETTER}){stem}", text)]

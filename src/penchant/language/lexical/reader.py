"""The reader that needs no model. It finds values that are plainly spelled, and guesses at nothing.

It vouches for a slot only when every word of the conversation is accounted for: as a filler, a word of the
tool's name, a value of the call or a plain mention. A word that it does not know may be a request.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from penchant.evidence import Role
from penchant.language.lexical.acts import act_of, is_inquiry, name_in, pointed_at, reply_to
from penchant.language.lexical.cues import Cues, cues_of, is_for_another
from penchant.language.lexical.indirect import by_name, replied_to
from penchant.language.lexical.matching import SentenceMatcher
from penchant.language.mentions import LOOSE, SURE, Act, Interpretation, Mention, Polarity, Scope
from penchant.language.reader import Query
from penchant.language.text.sentences import Word, parse
from penchant.language.text.voice import own_words
from penchant.language.topics import Topic
from penchant.tools import Slot, Value, as_number

MAX_TEXT = 20_000  # Characters of the latest turns that are read.


class LexicalReader:
    """Finds the values that a dialogue spells, by the word lists alone."""

    def read(self, query: Query) -> Interpretation:
        window = _window(query)
        spoken = [place for place in window if query.turns[place].role not in (Role.SYSTEM, Role.TOOL)]
        turns = [_match_turn(query, place) for place in spoken]
        mentions = _mentions(turns, query)
        is_visible = not query.partial and window.start == 0 and query.latest is not None
        exhausted = frozenset[Slot]()
        if is_visible and all(_is_accounted_for(turn, query) for turn in turns):
            exhausted = _exhausted(turns, query, mentions) - _claimable(turns, query)
        return Interpretation(tuple(m for m in mentions if m.turn >= query.start), exhausted, _act(query))


class _MatchedTurn(NamedTuple):
    place: int
    text: str  # What was read of it.
    matchers: list[SentenceMatcher]


def _match_turn(query: Query, place: int) -> _MatchedTurn:
    turn = query.turns[place]
    text = own_words(turn.text[-MAX_TEXT:]) if turn.role is Role.USER else turn.text[-MAX_TEXT:]
    return _MatchedTurn(place, text, [SentenceMatcher(sentence, query, place) for sentence in parse(text)])


def _mentions(turns: Sequence[_MatchedTurn], query: Query) -> list[Mention]:
    mentions, is_anothers = list[Mention](), False
    for place, text, matchers in turns:
        if query.turns[place].role is Role.USER:
            said = _of_user(matchers, query, place, is_anothers)
            if not said and any(word.has("once") for matcher in matchers for word in matcher.sentence.words):
                # "A hot curry." "Are you sure?" "Yes, just this once."
                mentions = [replace(m, scope=Scope.ONCE) if m.scope is Scope.REQUEST else m for m in mentions]
            mentions += said
            is_anothers = query.tool is not None and is_for_another(parse(text))
        else:
            mentions += _of_another(matchers, query, place)
            mentions += _consent(matchers, query, place)
            is_anothers &= "?" in text  # "A latte for Tom." "Which milk?" "Oat."
    return mentions


def _is_accounted_for(matched: _MatchedTurn, query: Query) -> bool:
    """Was all of a turn read, and every word of it explained?"""
    turn = query.turns[matched.place]
    is_whole = matched.text == turn.text.strip() and not turn.attached
    return is_whole and not any(matcher.unaccounted for matcher in matched.matchers)


def _claimable(turns: Sequence[_MatchedTurn], query: Query) -> set[Slot]:
    """The call's slots whose value may rest on a label of another argument, which the agent did not pass."""
    matchers = [matcher for turn in turns for matcher in turn.matchers]
    called = (topic for topic in query.topics if topic.slot.argument in query.call)
    return {topic.slot for topic in called if any(matcher.unclaimed(topic) for matcher in matchers)}


def _window(query: Query) -> range:
    """The places of the latest turns, back to the one with which they reach ``MAX_TEXT``."""
    size, start = 0, len(query.turns)
    while start and size < MAX_TEXT:
        start -= 1
        size += len(query.turns[start].text) * (query.turns[start].role not in (Role.SYSTEM, Role.TOOL))
    return range(start, len(query.turns))


def _act(query: Query) -> Act:
    if query.latest is None:
        return Act.INFORM
    text = own_words(query.turns[query.latest].text[-MAX_TEXT:])
    return act_of(text, query.tool.name if query.tool else "")


def _of_user(matchers: list[SentenceMatcher], query: Query, place: int, is_anothers: bool) -> list[Mention]:
    values = {(matcher.sentence, at) for matcher in matchers for s in matcher.spellings for at in s.span}
    cues = cues_of([matcher.sentence for matcher in matchers], query.situations, values)
    mentions: list[Mention] = []
    for matcher in matchers:
        for span, mention in (*matcher.mentions(), *by_name(matcher, query.topics, place)):
            around = cues[matcher.sentence, matcher.sentence.words[span.start].clause]
            if around.scope in (Scope.STANDING, Scope.CONDITIONAL) and matcher.is_commented(span):
                around = replace(around, scope=None)  # "Hot always shrinks them" states no habit.
            mentions += _in_context(mention, around, is_anothers, query)
    return _with_answers(mentions, query, place) if place == query.latest else mentions


def _with_answers(mentions: list[Mention], query: Query, place: int) -> list[Mention]:
    """Put the answer to each question in place of the other mentions of its argument."""
    answers = [answer for topic in query.topics for answer in _answer(topic, query, place)]
    answered = {answer.slot for answer in answers}
    return [mention for mention in mentions if mention.slot not in answered] + answers


def _in_context(mention: Mention, cues: Cues, is_anothers: bool, query: Query) -> Iterator[Mention]:
    """The mention with its clause's scope, owner and situation."""
    topic = query.topic(mention.slot)
    own_by_default = cues.scope is Scope.STANDING or not is_anothers
    mention = replace(
        mention,
        scope=cues.scope or Scope.REQUEST,
        own=own_by_default if cues.own is None else cues.own,
        context=cues.context,
        probability=min(mention.probability, LOOSE) if cues.idle and topic.habit else mention.probability,
    )
    yield mention
    if query.tool and topic.is_limit and mention.polarity in (Polarity.AT_MOST, Polarity.AT_LEAST):
        # "Never over 400" also gives this call its price limit.
        scope = Scope.REQUEST if mention.lasts else mention.scope
        yield replace(mention, polarity=Polarity.PREFER, scope=scope)


def _of_another(matchers: list[SentenceMatcher], query: Query, place: int) -> Iterator[Mention]:
    """Loose mentions of the call's values that somebody else named, since the user may have consented."""
    if query.latest is not None and (place < query.latest or query.turns[place].role is Role.OTHER):
        for matcher in matchers:
            for found in matcher.passed:
                value = query.call[found.topic.argument.path] if found.topic.switch else found.value
                yield Mention(slot=found.topic.slot, value=value, probability=LOOSE, turn=place)


def _consent(matchers: list[SentenceMatcher], query: Query, place: int) -> Iterator[Mention]:
    """What the user's yes or no says of the questions in the assistant's turn at this place."""
    agrees = reply_to(query.turns, place)
    if not query.asked and agrees is not None:
        for question in (matcher for matcher in matchers if "?" in matcher.sentence.text):
            yield from replied_to(question, query.topics, agrees, place + 1)


def _answer(topic: Topic, query: Query, place: int) -> Iterator[Mention]:
    """What only an answer can mean: "the second one", or a name that nobody has seen before."""
    options = query.asked.get(topic.argument.path)
    if options is None:
        return
    text = own_words(query.turns[place].text[-MAX_TEXT:])
    value = topic.domain.canonical(text.strip(" .!")) if topic.domain.is_closed else None
    if value is None:
        value = pointed_at(text, options)
    if value is None and topic.domain.is_text:
        value = _text_in(text, topic)
    for element in value if isinstance(value, list) else [value]:
        if isinstance(element, Value):
            yield Mention(slot=topic.slot, value=element, quote=text, sentence=text, turn=place, spelled=True)


def _text_in(text: str, topic: Topic) -> str | None:
    if topic.is_content:
        return text if text and act_of(text, only=True) is Act.INFORM else None
    if topic.domain.format in ("time", "date") or any(map(is_inquiry, parse(text))):
        return None
    return name_in(text, topic.slot.tool)


def _exhausted(turns: Sequence[_MatchedTurn], query: Query, mentions: list[Mention]) -> frozenset[Slot]:
    """The slots about which a conversation with no unknown word leaves no doubt."""
    users = (turn for turn in turns if query.turns[turn.place].role is Role.USER)
    words = [word for turn in users for matcher in turn.matchers for word in matcher.sentence.words]
    if not words:
        return frozenset()
    doubted = {mention.slot for mention in mentions if mention.probability < SURE}
    mentioned = {mention.slot for mention in mentions}
    counted = {t.slot for t in query.topics if t.slot not in mentioned and _may_be_counted(t, query, words)}
    return frozenset(topic.slot for topic in query.topics) - doubted - counted


def _may_be_counted(topic: Topic, query: Query, words: Sequence[Word]) -> bool:
    """Could grammar alone give this count? "A ticket" is one, "the rooms" several, and "for me" a party."""
    if not topic.is_numeric:
        return False
    is_one = as_number(query.call.get(topic.argument.path)) == 1
    return is_one or any(word.stem in topic.noun_stems or word.has("self") for word in words)

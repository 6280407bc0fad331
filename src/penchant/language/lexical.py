"""The reader that needs no model. It finds values that are plainly spelled, and guesses at nothing.

It vouches for a slot only when every word of the conversation is accounted for: as a filler, a word of the
tool's name, a value of the call or a plain mention. A word that it does not know may be a request.
"""

from collections.abc import Iterator
from dataclasses import replace

from penchant.evidence import Role
from penchant.language.acts import act_of, is_inquiry, name_in, pointed_at, reply_to
from penchant.language.cues import Cues, cues_of, is_for_another
from penchant.language.hearing import Hearing
from penchant.language.indirect import refused_by_name, replied_to
from penchant.language.mentions import LOOSE, SURE, Act, Interpretation, Mention, Polarity, Scope
from penchant.language.reader import Query
from penchant.language.sentences import parse
from penchant.language.topics import Topic
from penchant.language.voice import own_words
from penchant.tools import Slot, Value, as_number

MAX_TEXT = 20_000  # Characters of the latest turns that are read.


class LexicalReader:
    def read(self, query: Query) -> Interpretation:
        mentions: list[Mention] = []
        is_whole, is_anothers, claimable = not query.partial, False, set[Slot]()
        window = _window(query)
        for place in window:
            turn = query.turns[place]
            if turn.role in (Role.SYSTEM, Role.TOOL):
                continue
            text = turn.text[-MAX_TEXT:]
            text = own_words(text) if turn.role is Role.USER else text
            is_whole &= text == turn.text.strip() and not turn.attached
            hearings = [Hearing(sentence, query, place) for sentence in parse(text)]
            is_whole = is_whole and not any(hearing.unaccounted for hearing in hearings)
            # A label that the agent did not pass may have been its reason for another argument's value.
            claimable |= {t.slot for t in query.topics for hearing in hearings if hearing.unclaimed(t)}
            if turn.role is Role.USER:
                mentions += _of_user(hearings, query, place, is_anothers)
                is_anothers = is_for_another(parse(text)) if query.tool else False
            else:
                mentions += _of_another(hearings, query, place)
                # "A latte for Tom." "Which milk?" "Oat."
                is_anothers &= "?" in text
        is_whole &= window.start == 0 and query.latest is not None
        claimable = {slot for slot in claimable if slot.argument in query.call}
        exhausted = _exhausted(query, mentions) - claimable if is_whole else frozenset()
        return Interpretation(tuple(m for m in mentions if m.turn >= query.start), exhausted, _act(query))


def _window(query: Query) -> range:
    size, start = 0, len(query.turns)
    while start and size < MAX_TEXT:
        start -= 1
        size += len(query.turns[start].text) * (query.turns[start].role not in (Role.SYSTEM, Role.TOOL))
    return range(start, len(query.turns))


def _act(query: Query) -> Act:
    if query.latest is None:
        return Act.INFORM
    return act_of(
        own_words(query.turns[query.latest].text[-MAX_TEXT:]), query.tool.name if query.tool else ""
    )


def _of_user(hearings: list[Hearing], query: Query, place: int, is_anothers: bool) -> list[Mention]:
    values = {(hearing.sentence, at) for hearing in hearings for s in hearing.spellings for at in s.span}
    cues = cues_of([hearing.sentence for hearing in hearings], query.situations, values)
    mentions: list[Mention] = []
    for hearing in hearings:
        for span, mention in (*hearing.mentions(), *refused_by_name(hearing, query.topics, place)):
            around = cues[hearing.sentence, hearing.sentence.words[span.start].clause]
            if around.scope in (Scope.STANDING, Scope.CONDITIONAL) and hearing.is_commented(span):
                around = replace(around, scope=None)  # "Hot always shrinks them" states no habit.
            mentions += _in_context(mention, around, is_anothers, query)
    if place == query.latest:
        answers = [answer for topic in query.topics for answer in _answer(topic, query, place)]
        mentions = [m for m in mentions if m.slot not in {answer.slot for answer in answers}] + answers
    return mentions


def _in_context(mention: Mention, cues: Cues, is_anothers: bool, query: Query) -> Iterator[Mention]:
    topic = next(topic for topic in query.topics if topic.slot == mention.slot)
    mention = replace(
        mention,
        scope=cues.scope or Scope.REQUEST,
        own=cues.own if cues.own is not None else cues.scope is Scope.STANDING or not is_anothers,
        context=cues.context,
        probability=min(mention.probability, LOOSE) if cues.idle and topic.habit else mention.probability,
    )
    yield mention
    if query.tool and topic.is_limit and mention.polarity in (Polarity.AT_MOST, Polarity.AT_LEAST):
        # "Never over 400" also gives this call its price limit.
        yield replace(
            mention, polarity=Polarity.PREFER, scope=Scope.REQUEST if mention.lasts else mention.scope
        )


def _of_another(hearings: list[Hearing], query: Query, place: int) -> Iterator[Mention]:
    """A value of the call that the assistant or a third person named may have had the user's consent."""
    if query.latest is not None and (place < query.latest or query.turns[place].role is Role.OTHER):
        for hearing in hearings:
            for found in hearing.passed:
                value = query.call[found.topic.argument.path] if found.topic.switch else found.value
                yield Mention(slot=found.topic.slot, value=value, probability=LOOSE, turn=place)
    if not query.asked and (agrees := reply_to(query.turns, place)) is not None:
        for question in (hearing for hearing in hearings if "?" in hearing.sentence.text):
            yield from replied_to(question, query.topics, agrees, place + 1)


def _answer(topic: Topic, query: Query, place: int) -> Iterator[Mention]:
    """What only an answer can mean: "the second one", or a name that nobody has seen before."""
    if (options := query.asked.get(topic.argument.path)) is None:
        return
    text = own_words(query.turns[place].text[-MAX_TEXT:])
    value = topic.domain.canonical(text.strip(" .!")) if topic.domain.values else None
    if value is None:
        value = pointed_at(text, options)
    if value is None and topic.domain.type == "string" and not topic.domain.values:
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


def _exhausted(query: Query, mentions: list[Mention]) -> frozenset[Slot]:
    """The slots about which a conversation with no unknown word leaves no doubt."""
    said = [query.turns[place] for place in _window(query) if query.turns[place].role is Role.USER]
    words = [word for turn in said for sentence in parse(turn.text.strip()) for word in sentence.words]
    doubted = {mention.slot for mention in mentions if mention.probability < SURE}
    plain = {mention.slot for mention in mentions} - doubted

    def is_counted(topic: Topic) -> bool:
        """Grammar alone may give a count: "a ticket" is one, "the rooms" several, and "for me" a party."""
        if not topic.is_numeric or topic.slot in plain:
            return False
        is_one = as_number(query.call.get(topic.argument.path)) == 1
        return is_one or any(
            w.stem in topic.noun_stems or (topic.unit == "people" and w.has("self")) for w in words
        )

    return frozenset(t.slot for t in query.topics if words and t.slot not in doubted and not is_counted(t))

"""Reading with a capable model: one call lists every mention, and each is checked."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from penchant.evidence import Role
from penchant.language.lexical.cues import condition
from penchant.language.lexical.periods import periods_in
from penchant.language.lexical.spelling import spellings
from penchant.language.llm.checks import dialogue, latest_turns, locate_quote
from penchant.language.llm.shortlist import Shortlist
from penchant.language.mentions import Interpretation, Mention, Polarity, Scope, log_odds
from penchant.language.reader import Query
from penchant.language.text.sentences import parse
from penchant.language.text.tokens import sentences
from penchant.language.topics import Topic
from penchant.llm_adapters import (
    LLM,
    Calibration,
    Reply,
    embedder,
    mended,
    parse_json,
    prompt,
    record,
    validated,
)

CHUNK = 12_000  # Characters of dialogue in one call.
_TOPICS = 60
_LABELS = 100  # A longer enum is not shown.
_LONGEST_REPLY = 1000  # Of the assistant's, in characters.
SPELLED = 2.0  # The prior log-odds of a claim whose quote spells its value.
_BLIND = 0.8  # The model's confidence where it has no log-probabilities.

_INSTRUCTIONS = """\
List the preferences, requests and limits that the user states in the dialogue, about the given arguments.
The assistant's turns are context only, but a proposal that the user agrees to is the user's request.
A question of fact, a hypothetical or a quotation states nothing.
Give one item for each value and each argument that it applies to; give no items if there is nothing.
- quote: the user's exact words, in their language.
- about: the argument's name.
- value: one of its values, or a value of its type.
- attitude: prefer; avoid; never (ruled out for good); at_most or at_least (a limit on a number).
  When one value replaces another that is named, also give avoid for the old one.
- whose: user, or other if it is somebody else's taste or order.
- scope: standing (a habit or taste); request (asked for now, with no word on the future);
  once (said to be an exception); conditional (holds only in some situation).
- when: for a conditional item, key=value, from the known situations if one fits; for a limit on a sum
  over time, its period in English, as "per week"; otherwise empty."""
_NOTES = """
Here each turn is a note that was kept about the user. "User", their name or no subject means the user."""


def read_listing(llm: LLM, calibration: Calibration, query: Query) -> Interpretation:
    """Have the model list the mentions: one request before a call, or one for each chunk of a transcript."""
    if query.tool is None:
        parts = [_read(llm, calibration, query, places) for places in _chunks(query)]
        return Interpretation(tuple(mention for part in parts for mention in part.mentions))
    places, is_whole = latest_turns(query, CHUNK, _LONGEST_REPLY)
    found = _read(llm, calibration, query, places)
    return found if is_whole else replace(found, exhausted=frozenset())


def _read(llm: LLM, calibration: Calibration, query: Query, places: range) -> Interpretation:
    shown = list(dialogue(query, places, _LONGEST_REPLY))
    said = [sentence for turn in shown for sentence in sentences(turn.get("user", ""))]
    if not said:
        return Interpretation()
    topics = {topic.name: topic for topic in _relevant(query, said)}
    data = {
        "arguments": {name: _describe(topic) for name, topic in topics.items()},
        "situations": {key: sorted(values) for key, values in query.situations.items()},
        "dialogue": shown,
    }
    names = {"type": "string", "enum": list(topics)}
    schema = _schema(names, {"type": "string"}, maxItems=3 + 3 * len(said))
    reply = llm.ask(
        prompt(_INSTRUCTIONS + _NOTES * query.notes, data), schema=schema, max_tokens=4096, logprobs=True
    )
    # An item about an unknown argument is the model's mistake, not a broken reply.
    lenient = _schema({"type": "string"}, {"type": ["string", "number", "boolean"]})
    items = validated(mended(parse_json(reply.text), _schema(names, {})), lenient)["items"]
    mentions, exhausted = list[Mention](), {topic.slot for topic in topics.values()}
    for item, confidence in zip(items, _confidences(reply, len(items)), strict=True):
        topic = topics.get(item["about"])
        if topic is None:
            exhausted.clear()
            continue
        mention = _checked(item, topic, query, places)
        if mention is None:
            exhausted.discard(topic.slot)  # The model heard something, and it is not known what.
        else:
            reliability = calibration.reliability(SPELLED * mention.spelled, log_odds(confidence))
            mentions.append(replace(mention, probability=reliability))
    return Interpretation(tuple(sorted(mentions, key=lambda mention: mention.turn)), frozenset(exhausted))


def _relevant(query: Query, said: Sequence[str]) -> Sequence[Topic]:
    if len(query.topics) <= _TOPICS or query.tool is not None:
        return query.topics[:_TOPICS]
    return Shortlist(query.topics, embedder()).relevant(said, _TOPICS)


def _describe(topic: Topic) -> dict[str, Any]:
    """What a model needs to know of an argument."""
    about = {"description": topic.argument.description[:200], "format": topic.domain.format}
    described: dict[str, Any] = {key: text for key, text in about.items() if text}
    if 0 < len(topic.labels) <= _LABELS:
        return described | {"values": topic.labels}
    return described | {"type": topic.argument.schema.get("type", "string")}


def _schema(about: Mapping[str, Any], value: Mapping[str, Any], **limits: int) -> dict[str, Any]:
    item = record(
        quote={"type": "string"},
        about=about,
        value=value,
        attitude={"type": "string", "enum": [polarity.value for polarity in Polarity]},
        whose={"type": "string", "enum": ["user", "other"]},
        scope={"type": "string", "enum": [scope.value for scope in Scope]},
        when={"type": "string"},
    )
    return record(items={"type": "array", "items": item, **limits})


def _chunks(query: Query) -> Iterator[range]:
    """Runs of turns of about ``CHUNK`` characters. Each begins with what its first user turn answers."""
    start = query.start
    if 0 < start < len(query.turns) and query.turns[start - 1].role is Role.ASSISTANT:
        start -= 1
    size = 0
    for place in range(start, len(query.turns)):
        shown = dialogue(query, range(place, place + 1), _LONGEST_REPLY)
        size += sum(len(text) for turn in shown for text in turn.values())
        if size > CHUNK and query.turns[place].role is Role.USER:
            yield range(start, place + 1)
            start, size = place + 1, 0
    yield range(start, len(query.turns))


def _confidences(reply: Reply, count: int) -> list[float]:
    """For each item, the probability of the tokens that give its argument, value and attitude."""
    tokens = reply.logprobs or ()
    spans = [m.span() for m in re.finditer(r'(?s)"about".*?"whose"', "".join(token.text for token in tokens))]
    if len(spans) != count:
        return [_BLIND] * count
    totals, place = [0.0] * count, 0
    for token in tokens:
        for item, (start, end) in enumerate(spans):
            totals[item] += token.logprob * (start <= place < end)
        place += len(token.text)
    return [math.exp(min(total, 0)) for total in totals]


def _checked(item: Mapping[str, Any], topic: Topic, query: Query, places: range) -> Mention | None:
    """The item as a mention, if the quote is the user's and the value is in the domain."""
    value, polarity = topic.domain.canonical(item["value"]), Polarity(item["attitude"])
    source = locate_quote(item["quote"], query, places)
    if value is None or source is None:
        return None
    if polarity in (Polarity.AT_MOST, Polarity.AT_LEAST) and not topic.domain.is_numeric:
        return None
    period = _period(item["when"]) if polarity is Polarity.AT_MOST else None
    scope, context = _scope(item, source.sentence, query, has_period=bool(period))
    found = (s for sentence in parse(item["quote"]) for s in spellings(sentence, topic, [value]))
    return Mention(
        slot=topic.slot,
        value=value,
        polarity=polarity,
        scope=scope,
        own=item["whose"] == "user",
        quote=item["quote"],
        sentence=source.sentence,
        turn=source.turn,
        context=context,
        period=period,
        spelled=any(s.value == value or topic.switch for s in found),
    )


def _scope(
    item: Mapping[str, Any], sentence: str, query: Query, *, has_period: bool
) -> tuple[Scope, dict[str, str]]:
    """An item's scope and situation. A condition that names no situation teaches nothing."""
    scope = Scope(item["scope"])
    if has_period:
        return Scope.STANDING if scope is Scope.CONDITIONAL else scope, {}
    if scope is Scope.CONDITIONAL or (scope is Scope.STANDING and _is_spoken_of(item["when"], sentence)):
        context = condition(item["when"], query.situations)
        return Scope.CONDITIONAL if context else Scope.ONCE, context
    return scope, {}


def _period(when: str) -> float | None:
    return next(iter(periods_in(f"per {when.rpartition('=')[2]}")), None)


def _is_spoken_of(when: str, sentence: str) -> bool:
    """Is it a situation that the user spoke of, and not a word like "always" or "none" to fill the field?"""
    about = {word.stem for part in parse(when.rpartition("=")[2]) for word in part.words if not word.tags}
    return any(word.stem in about for part in parse(sentence) for word in part.words)

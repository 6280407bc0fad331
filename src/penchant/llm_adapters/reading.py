"""Extraction for a capable model: one call lists everything, and each item is checked against the words."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any, get_args

from penchant.evidence.mentions import stance, stated
from penchant.evidence.qualifiers import Situations, condition
from penchant.evidence.transcripts import Role, Turn
from penchant.evidence.words import fold, keywords
from penchant.llm_adapters.claims import Attitude, Claim, Scope, log_odds
from penchant.llm_adapters.passages import Passage
from penchant.llm_adapters.protocol import LLM, Reply
from penchant.llm_adapters.shortlist import Shortlist, chances
from penchant.llm_adapters.structured import describe, parse_json, prompt, record, validated
from penchant.llm_adapters.topics import Topic
from penchant.tools import Value

CHUNK = 12_000  # Characters of dialogue in one call.
_TOPICS = 60
_REPLY_BY_ASSISTANT = 400
_TIMELESS = re.compile(
    r"\b(?:always|never|usually|normally|generally|from now on|going forward|by default"
    r"|(?:every|any|all the) ?time)\b"
)

_INSTRUCTIONS = """\
List the preferences and limits that the user states in the dialogue, about the given arguments.
The assistant's turns are context only. A question of fact, a hypothetical or a quotation states nothing.
Give one item for each value and each argument that it applies to; give no items if there is nothing.
- quote: the user's exact words, in their language.
- about: the argument's name.
- value: one of its values, or a value of its type.
- attitude: prefer; avoid; never (ruled out for good); at_most or at_least (a limit on a number).
  When one value replaces another that is named, also give avoid for the old one.
- whose: user, or other if it is somebody else's.
- scope: standing (a habit or taste); request (asked for now, with no word on the future);
  once (said to be an exception); conditional (holds only in some situation).
- when: for a conditional item, key=value, from the known situations if one fits; otherwise empty."""


def read(
    llm: LLM, shortlist: Shortlist, turns: Sequence[Turn], passages: Sequence[Passage], known: Situations
) -> Iterator[Claim]:
    """The claims that survive checking, in the order of the dialogue."""
    for chunk in _chunks(passages):
        topics = {topic.name: topic for topic in shortlist.relevant([p.text for p in chunk], _TOPICS)}
        data = {
            "arguments": {name: describe(topic.argument) for name, topic in topics.items()},
            "situations": {key: sorted(values) for key, values in known.items()},
            "dialogue": list(_dialogue(turns, chunk)),
        }
        most = 3 + 3 * len(chunk)
        schema = _schema({"type": "string", "enum": list(topics)}, {"type": "string"}, maxItems=most)
        reply = llm.ask(prompt(_INSTRUCTIONS, data), schema=schema, max_tokens=4096, logprobs=True)
        # An item about an unknown argument is the witness's mistake, not a broken reply.
        lenient = _schema({"type": "string"}, {"type": ["string", "number", "boolean"]})
        items = validated(parse_json(reply.text), lenient)["items"]
        pairs = zip(items, _confidences(reply, len(items)), strict=True)
        claims = (_verified(item, sure, topics, chunk, shortlist, known) for item, sure in pairs)
        yield from sorted(filter(None, claims), key=lambda claim: claim.turn)


def _schema(about: Mapping[str, Any], value: Mapping[str, Any], **limits: int) -> dict[str, Any]:
    item = record(
        quote={"type": "string"},
        about=about,
        value=value,
        attitude={"type": "string", "enum": list(get_args(Attitude))},
        whose={"type": "string", "enum": ["user", "other"]},
        scope={"type": "string", "enum": list(get_args(Scope))},
        when={"type": "string"},
    )
    return record(items={"type": "array", "items": item, **limits})


def _chunks(passages: Sequence[Passage]) -> Iterator[list[Passage]]:
    chunk: list[Passage] = []
    size = 0
    for passage in passages:
        if size > CHUNK:
            yield chunk
            chunk, size = [], 0
        new_turn = not chunk or chunk[-1].turn != passage.turn
        size += len(passage.text) + new_turn * _REPLY_BY_ASSISTANT // 2
        chunk.append(passage)
    if chunk:
        yield chunk


def _dialogue(turns: Sequence[Turn], chunk: Sequence[Passage]) -> Iterator[dict[str, str]]:
    """The user's own words, each turn after the end of what it answers. Nothing else is sent."""
    for place, said in groupby(chunk, lambda passage: passage.turn):
        if place and turns[place - 1].role is Role.ASSISTANT and turns[place - 1].text:
            yield {"assistant": turns[place - 1].text[-_REPLY_BY_ASSISTANT:]}
        yield {"user": " ".join(dict.fromkeys(passage.sentence for passage in said))}


def _confidences(reply: Reply, count: int) -> list[float]:
    """For each item, the probability of the tokens that give its argument, value and attitude."""
    tokens = reply.logprobs or ()
    spans = [m.span() for m in re.finditer(r'(?s)"about".*?"whose"', "".join(token.text for token in tokens))]
    if len(spans) != count:
        return [0.8] * count
    totals, place = [0.0] * count, 0
    for token in tokens:
        for item, (start, end) in enumerate(spans):
            totals[item] += token.logprob * (start <= place < end)
        place += len(token.text)
    return [math.exp(min(total, 0)) for total in totals]


def _verified(
    item: Mapping[str, Any],
    sure: float,
    topics: Mapping[str, Topic],
    chunk: Sequence[Passage],
    shortlist: Shortlist,
    known: Situations,
) -> Claim | None:
    topic = topics.get(item["about"])
    if topic is None or (value := topic.argument.domain.canonical(item["value"])) is None:
        return None
    quoted = _quoted(item["quote"], chunk)
    naming = [passage for passage in quoted if stance(topic.argument, value, passage.text) is not None]
    said = next(iter([passage for passage in naming or quoted if not passage.inquiry]), None)
    if said is None or _contradicted(topic, value, item["attitude"], said.text):
        return None
    options = shortlist.rank(said.text, said.context)
    prior = sum(
        p for o, p in zip(options, chances(options), strict=True) if (o.topic, o.value) == (topic, value)
    )
    scope: Scope = (
        "conditional" if item["scope"] == "standing" and _limits(item["when"], said) else item["scope"]
    )
    context = condition(item["when"], known) if scope == "conditional" else {}
    if scope == "conditional" and not context:
        return None
    return Claim(
        topic=topic,
        value=value,
        attitude=item["attitude"],
        quote=said.sentence,
        turn=said.turn,
        prior=log_odds(prior),
        witness=log_odds(sure),
        scope="once" if said.one_off else scope,
        own=item["whose"] == "user" and not said.others,
        context=context,
    )


def _limits(when: str, said: Passage) -> bool:
    """Is it a situation that the user spoke of, and not a word like "always" or "none" to fill the field?"""
    about = keywords(_TIMELESS.sub(" ", fold(when.rpartition("=")[2])))
    return not set(about).isdisjoint(keywords(said.sentence))


def _quoted(quote: str, chunk: Sequence[Passage]) -> list[Passage]:
    """The passages that a quote covers, in the last turn that holds it; case and punctuation aside."""
    if not (wanted := _letters(quote)):
        return []
    for _, group in groupby(reversed(chunk), lambda passage: passage.turn):
        turn = list(group)[::-1]
        if wanted in _letters(" ".join(dict.fromkeys(passage.sentence for passage in turn))):
            inside = [p for p in turn if wanted in _letters(p.text) or _letters(p.text) in wanted]
            return inside or turn
    return []


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, fold(text)))


def _contradicted(topic: Topic, value: Value, attitude: str, text: str) -> bool:
    """Do the words plainly say otherwise: reject this value, or ask for another one instead?"""
    if attitude in ("at_most", "at_least"):
        return topic.argument.domain.type not in ("integer", "number")
    argument, said = topic.argument, stance(topic.argument, value, text)
    if attitude != "prefer" or said is not None:
        return attitude == "prefer" and not said
    return argument.domain.values is not None and any(stated(argument, text).values())

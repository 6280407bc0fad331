"""The agent's own model as a reader: the argument in which it quotes the user, and how far it is believed.

That model can be careless, and any real fragment passes as a quote. So a quote protects its value, but
teaches only if it is specific, and then as a fraction of one choice.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from penchant.errors import InvalidInput, brief
from penchant.evidence import Role, Turn
from penchant.language.checks import MAX_QUOTE, elements, novel_words, source_of
from penchant.language.cues import condition, cues_of
from penchant.language.hearing import Hearing
from penchant.language.lexical import LexicalReader
from penchant.language.mentions import PLAIN, SURE, TAKEN, Interpretation, Mention, Polarity, Scope
from penchant.language.reader import Query
from penchant.language.sentences import parse
from penchant.language.tokens import letters
from penchant.language.topics import Topic
from penchant.llm_adapters.structured import record
from penchant.tools import Value

QUOTES = "penchant_quotes"  # The argument that ``Gate.prepare`` adds.

VERIFIED = 0.8  # The weight of a paraphrase that is found in the user's words.
UNVERIFIED = 0.35  # The weight of a quote where the user's words cannot be seen.
UNCONFIRMED = 0.55  # The weight of a standing claim that is not spelled: enough to ask, too little to act.
_MOST_WORDS = 4  # A quote with more unexplained words than this could be about anything.
_MOST_CLAIMS = 100
_SCOPES = {
    "this_call": Scope.REQUEST,
    "one_off": Scope.ONCE,
    "always": Scope.STANDING,
    "for_third_party": Scope.REQUEST,
}


class Claim(NamedTuple):
    argument: str
    quote: str
    scope: str


def quotes_schema(paths: Sequence[str]) -> dict[str, Any]:
    """The schema of the added argument."""
    item = record(
        argument={"type": "string", "enum": list(paths)},
        quote={"type": "string"},
        scope={"type": "string", "enum": list(_SCOPES)},
    )
    about = "The user's few exact words that ask for each value passed."
    return {"type": "array", "description": about, "items": item}


def without_quotes(arguments: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in arguments.items() if name != QUOTES}


def standing_claim(
    query: Query, topic: Topic, value: Value, polarity: Polarity, quote: str, when: str
) -> Mention:
    """The agent's claim that the user stated a lasting preference, if the quote bears it out.

    It is firm only where the lexical reader hears the same. Otherwise it awaits the user's confirmation.
    """
    if (source := source_of(quote, query)) is None:
        raise InvalidInput(f"Nothing was remembered: {brief(quote)} is not among the user's own words.")
    call = {topic.argument.path: value}
    heard = LexicalReader().read(replace(query, topics=[topic], tool=topic.tool, call=call)).about(topic.slot)
    said = [m for m in heard if m.turn == source.turn and m.value == value and m.sentence in source.sentence]
    if said and not any(mention.teaches for mention in said):
        raise InvalidInput("Nothing was remembered: that was an exception, or somebody else's.")
    context = condition(when, query.situations)
    agrees = (m for m in said if m.lasts and m.probability >= SURE)
    is_firm = any(m.polarity is polarity or (m.rejects and polarity is Polarity.AVOID) for m in agrees)
    return Mention(
        slot=topic.slot,
        value=value,
        polarity=polarity,
        scope=Scope.CONDITIONAL if context else Scope.STANDING,
        context=context,
        quote=quote,
        probability=PLAIN if is_firm else SURE,
        weight=1.0 if is_firm else UNCONFIRMED,
        **source._asdict(),
    )


class AgentReader:
    """Reads the added argument of one call. Whatever in it is malformed is ignored."""

    def __init__(self, quotes: Any) -> None:
        items = quotes[:_MOST_CLAIMS] if isinstance(quotes, list) else []
        self._claims = [
            Claim(str(item.get("argument")), item["quote"][:MAX_QUOTE], str(item.get("scope")))
            for item in items
            if isinstance(item, Mapping) and isinstance(item.get("quote"), str) and letters(item["quote"])
        ]

    def read(self, query: Query) -> Interpretation:
        topics = {t.argument.path: t for t in query.topics if t.argument.path in query.call}
        claims = [claim for claim in self._claims if claim.argument in topics]
        heard = LexicalReader().read(query) if claims else Interpretation()
        found = [list(_mentions(claim, topics[claim.argument], query, heard)) for claim in claims]
        # One quote that is made up or says nothing, or the same one for two values, shows carelessness.
        uses = Counter(
            letters(claim.quote)
            for claim, own in zip(claims, found, strict=True)
            if not all(m.spelled for m in own)
        )
        is_careless = not all(found) or any(count > 1 for count in uses.values())
        mentions = (m if m.spelled or not is_careless else replace(m, weight=0) for own in found for m in own)
        return Interpretation(tuple(sorted(mentions, key=lambda mention: mention.turn)))


def _mentions(claim: Claim, topic: Topic, query: Query, heard: Interpretation) -> Iterator[Mention]:
    source = source_of(claim.quote, query)
    if source is None and query.latest is not None and not query.partial:
        return
    alone = LexicalReader().read(replace(query, turns=[Turn(Role.USER, claim.quote)], start=0, asked={}))
    for value in elements(topic, query.call[claim.argument]):
        spelled = [m for m in alone.about(topic.slot) if m.value == value and m.polarity is Polarity.PREFER]
        if source is not None and not spelled and not novel_words(claim.quote, query, topic):
            continue
        cued = [m for m in (*heard.about(topic.slot), *spelled) if m.value == value and m.spelled]
        scope = _SCOPES.get(claim.scope, Scope.REQUEST)
        mention = Mention(
            slot=topic.slot,
            value=value,
            scope=Scope.ONCE if any(m.scope is Scope.ONCE for m in cued[-2:]) else scope,
            own=claim.scope != "for_third_party" and all(m.own for m in cued[-2:]),
            quote=claim.quote,
            sentence=source.sentence if source else claim.quote,
            turn=source.turn if source else max(len(query.turns) - 1, 0),
            probability=SURE,
            spelled=bool(spelled),
        )
        if source is None:
            yield _unverified(mention, topic, query)
        elif spelled:
            yield _spelled(mention, cued, topic, query)
        else:
            yield _paraphrased(mention, topic, query)


def _unverified(mention: Mention, topic: Topic, query: Query) -> Mention:
    """It is never a statement."""
    counts = mention.spelled or _is_specific(mention, topic, query)
    scope = Scope.REQUEST if mention.scope is Scope.STANDING else mention.scope
    return replace(mention, scope=scope, weight=UNVERIFIED * counts)


def _spelled(mention: Mention, cued: Sequence[Mention], topic: Topic, query: Query) -> Mention:
    """The lexical reader's scope holds if it heard one. The model's "always" needs words that may say so."""
    if lasting := [m for m in cued if m.lasts and m.probability >= TAKEN and mention.teaches]:
        return lasting[0]
    words = [w for sentence in parse(mention.quote) for w in Hearing(sentence, query, 0).unaccounted]
    if mention.scope is Scope.STANDING and not 0 < len(words) <= _MOST_WORDS:
        return replace(mention, scope=Scope.REQUEST)
    return mention


def _paraphrased(mention: Mention, topic: Topic, query: Query) -> Mention:
    cues = cues_of(parse(mention.sentence), {}).values()
    if all(cue.scope is Scope.ONCE or cue.own is False for cue in cues) or not _is_specific(
        mention, topic, query
    ):
        return replace(mention, weight=0)
    return replace(mention, weight=UNCONFIRMED if mention.scope is Scope.STANDING else VERIFIED)


def _is_specific(mention: Mention, topic: Topic, query: Query) -> bool:
    """Is the quote a few words about this value alone, and not the request as a whole?"""
    said = parse(mention.quote)
    telling = [word for word in novel_words(mention.quote, query, topic) if not word.tags]
    others = [s for sentence in said for s in Hearing(sentence, query, 0).passed if s.topic is not topic]
    size = sum(len(sentence.words) for sentence in said)
    is_sentence = letters(mention.quote) == letters(mention.sentence) and size > _MOST_WORDS
    return 0 < len(telling) <= _MOST_WORDS and not others and not is_sentence

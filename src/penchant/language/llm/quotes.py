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
from penchant.language.lexical.cues import condition, cues_of
from penchant.language.lexical.matching import SentenceMatcher
from penchant.language.lexical.reader import LexicalReader
from penchant.language.llm.checks import MAX_QUOTE, QuoteLocation, elements, locate_quote, novel_words
from penchant.language.mentions import PLAIN, SURE, TAKEN, Interpretation, Mention, Polarity, Scope
from penchant.language.reader import Query
from penchant.language.text.sentences import parse
from penchant.language.text.tokens import letters
from penchant.language.topics import Topic
from penchant.llm_adapters import record
from penchant.tools import Value, decoded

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


class AgentQuote(NamedTuple):
    """One item of the added argument."""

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
    """Turn the agent's claim of a lasting preference into a mention, or raise if the quote belies it.

    It is firm only where the lexical reader hears the same. Otherwise it awaits the user's confirmation.
    """
    source = locate_quote(quote, query)
    if source is None:
        raise InvalidInput(f"Nothing was remembered: {brief(quote)} is not among the user's own words.")
    said = _lexical_mentions(query, topic, value, source)
    if said and not any(mention.teaches for mention in said):
        raise InvalidInput("Nothing was remembered: that was an exception, or somebody else's.")
    context = condition(when, query.situations)
    is_firm = any(_states(mention, polarity) for mention in said)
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


def _lexical_mentions(query: Query, topic: Topic, value: Value, source: QuoteLocation) -> list[Mention]:
    """The lexical reader's mentions of a value in the quoted sentences."""
    call = {topic.argument.path: value}
    heard = LexicalReader().read(replace(query, topics=[topic], tool=topic.tool, call=call)).about(topic.slot)
    return [m for m in heard if m.turn == source.turn and m.value == value and m.sentence in source.sentence]


def _states(mention: Mention, polarity: Polarity) -> bool:
    """Is it surely a lasting preference with this polarity?"""
    agrees = mention.polarity is polarity or (mention.rejects and polarity is Polarity.AVOID)
    return agrees and mention.lasts and mention.probability >= SURE


class AgentReader:
    """Reads the added argument of one call. Whatever in it is malformed is ignored."""

    def __init__(self, quotes: Any) -> None:
        quotes = decoded(quotes)  # Some models write a list as JSON text.
        items = quotes[:_MOST_CLAIMS] if isinstance(quotes, list) else []
        self._claims = [
            AgentQuote(str(item.get("argument")), item["quote"][:MAX_QUOTE], str(item.get("scope")))
            for item in items
            if isinstance(item, Mapping) and isinstance(item.get("quote"), str) and letters(item["quote"])
        ]

    def read(self, query: Query) -> Interpretation:
        topics = {t.argument.path: t for t in query.topics if t.argument.path in query.call}
        claims = [claim for claim in self._claims if claim.argument in topics]
        heard = LexicalReader().read(query) if claims else Interpretation()
        found = [list(_mentions(claim, topics[claim.argument], query, heard)) for claim in claims]
        is_careless = _is_careless(claims, found)
        mentions = (m if m.spelled or not is_careless else replace(m, weight=0) for own in found for m in own)
        return Interpretation(tuple(sorted(mentions, key=lambda mention: mention.turn)))


def _is_careless(claims: Sequence[AgentQuote], found: Sequence[Sequence[Mention]]) -> bool:
    """Is some quote made up or empty, or does one paraphrase serve two values?"""
    pairs = zip(claims, found, strict=True)
    uses = Counter(letters(claim.quote) for claim, own in pairs if not all(m.spelled for m in own))
    return not all(found) or any(count > 1 for count in uses.values())


def _mentions(claim: AgentQuote, topic: Topic, query: Query, heard: Interpretation) -> Iterator[Mention]:
    """A mention of each of the argument's values that the quote may be about."""
    source = locate_quote(claim.quote, query)
    if source is None and query.latest is not None and not query.partial:
        return
    alone = LexicalReader().read(replace(query, turns=[Turn(Role.USER, claim.quote)], start=0, asked={}))
    where = source or QuoteLocation(max(len(query.turns) - 1, 0), claim.quote)
    for value in elements(topic, query.call[claim.argument]):
        spelled = _requests_for(value, alone.about(topic.slot))
        cued = _spellings_of(value, [*heard.about(topic.slot), *spelled])
        mention = _claimed(
            claim, cued, Mention(slot=topic.slot, value=value, spelled=bool(spelled), **where._asdict())
        )
        if source is None:
            yield _unverified(mention, topic, query)
        elif spelled:
            yield _spelled(mention, cued, query)
        elif novel_words(claim.quote, query, topic):
            yield _paraphrased(mention, topic, query)


def _requests_for(value: Value, mentions: Sequence[Mention]) -> list[Mention]:
    return [m for m in mentions if m.value == value and m.polarity is Polarity.PREFER]


def _spellings_of(value: Value, mentions: Sequence[Mention]) -> list[Mention]:
    return [m for m in mentions if m.value == value and m.spelled]


def _claimed(claim: AgentQuote, cued: Sequence[Mention], mention: Mention) -> Mention:
    """Give a mention the claim's quote and scope, unless the words make it an exception or another's."""
    is_exception = any(m.scope is Scope.ONCE for m in cued[-2:])
    return replace(
        mention,
        scope=Scope.ONCE if is_exception else _SCOPES.get(claim.scope, Scope.REQUEST),
        own=claim.scope != "for_third_party" and all(m.own for m in cued[-2:]),
        quote=claim.quote,
        probability=SURE,
    )


def _unverified(mention: Mention, topic: Topic, query: Query) -> Mention:
    """Weigh a quote that cannot be checked. It is never a statement."""
    counts = mention.spelled or _is_specific(mention, topic, query)
    scope = Scope.REQUEST if mention.scope is Scope.STANDING else mention.scope
    return replace(mention, scope=scope, weight=UNVERIFIED * counts)


def _spelled(mention: Mention, cued: Sequence[Mention], query: Query) -> Mention:
    """Settle the scope of a quote that spells its value.

    The lexical reader's scope holds if it heard one. The model's "always" needs words that may say so.
    A quote that is cut from a refusal, as "soy" is from "no soy", teaches nothing.
    """
    whole = [m for m in cued if m.turn == mention.turn and m.sentence == mention.sentence]
    if whole and all(m.rejects for m in whole):
        return replace(mention, weight=0)
    lasting = [m for m in cued if m.lasts and m.probability >= TAKEN]
    if lasting and mention.teaches:
        return lasting[0]
    words = [w for sentence in parse(mention.quote) for w in SentenceMatcher(sentence, query, 0).unaccounted]
    if mention.scope is Scope.STANDING and not 0 < len(words) <= _MOST_WORDS:
        return replace(mention, scope=Scope.REQUEST)
    return mention


def _paraphrased(mention: Mention, topic: Topic, query: Query) -> Mention:
    """Weigh a quote that is the user's, but does not spell its value."""
    cues = cues_of(parse(mention.sentence), {}).values()
    is_exception = all(cue.scope is Scope.ONCE or cue.own is False for cue in cues)
    if is_exception or not _is_specific(mention, topic, query):
        return replace(mention, weight=0)
    return replace(mention, weight=UNCONFIRMED if mention.scope is Scope.STANDING else VERIFIED)


def _is_specific(mention: Mention, topic: Topic, query: Query) -> bool:
    """Is the quote a few words about this value alone, and not the request as a whole?"""
    said = parse(mention.quote)
    telling = [word for word in novel_words(mention.quote, query, topic) if not word.tags]
    others = [
        s for sentence in said for s in SentenceMatcher(sentence, query, 0).passed if s.topic is not topic
    ]
    size = sum(len(sentence.words) for sentence in said)
    is_sentence = letters(mention.quote) == letters(mention.sentence) and size > _MOST_WORDS
    return 0 < len(telling) <= _MOST_WORDS and not others and not is_sentence

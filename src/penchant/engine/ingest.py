"""From a chat transcript to records: statements, proposed rules, and the calls that were made."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

from penchant import validate
from penchant.engine import spending
from penchant.engine.attribution import attribute
from penchant.engine.core import Core
from penchant.engine.lessons import Origin, choice_weight, records_of, turn_keys
from penchant.engine.listening import situations, topics, topics_of
from penchant.errors import LLMError, brief
from penchant.evidence import Call, Record, Source, Statement
from penchant.evidence.records import GATED
from penchant.evidence.transcripts import Role, ToolCall, Turn, read_turns, result_of, spoken_by
from penchant.language import (
    QUOTES,
    AgentReader,
    Interpretation,
    LexicalReader,
    Mention,
    ModelReader,
    Polarity,
    Query,
    Scope,
    own_words,
    standing_sentences,
    without_quotes,
)

NO_LLM = 'needs a language model. Pass llm="provider/model" to Engine, or set PENCHANT_LLM.'
MAX_BACKING = 40  # How many turns before a call can back its values.


def ingest(
    engine: Core,
    user: str,
    messages: Any,
    *,
    session: str | None = None,
    at: datetime | str | None = None,
    speaker: str | None = None,
) -> list[Record]:
    """Store what is new in a transcript, all or nothing, and return it."""
    user, when = validate.name(user, "user"), engine._when(at)
    turns = spoken_by(read_turns(messages), user, speaker)
    session = None if session is None else validate.name(session, "session")
    origin = Origin(user, session, when, turn_keys(turns, session, None if at is None else when))
    engine._check_open()
    stored = engine._store.read(user).records
    query = Query(
        turns=turns,
        topics=topics(engine, stored),
        start=_resume(origin, stored),
        situations=situations(stored),
    )
    heard = Interpretation() if engine.llm is None else ModelReader(engine.llm).read(query)
    calls, quoted = _calls(engine, origin, turns, heard, spending.origins(stored))
    if engine.llm is None:
        _refuse_to_lose(engine, query, calls)
    records: list[Record] = [*calls]
    told = {(mention.slot, mention.value) for mention in heard.mentions}
    for mention in (*heard.mentions, *(m for m in quoted if (m.slot, m.value) not in told)):
        is_request = (mention.scope, mention.polarity) == (Scope.REQUEST, Polarity.PREFER)
        if mention.teaches and not (is_request and _in_calls(engine, mention, calls)):
            records += records_of(engine, origin, mention)
    held = {record.id.removeprefix(GATED) for record in stored}
    new = list(
        {record.id: record for record in records if record.id.removeprefix(GATED) not in held}.values()
    )
    engine._append(new)
    return new


def _resume(origin: Origin, stored: Sequence[Record]) -> int:
    """The turn after the last one that a stored statement came from: those before were read already."""
    read = {record.id.partition("-")[0] for record in stored if isinstance(record, Statement)}
    marks = (
        place + 1 for place, key in enumerate(origin.keys) if key in read and key not in origin.keys[:place]
    )
    return max(marks, default=0)


def _calls(
    engine: Core, origin: Origin, turns: Sequence[Turn], heard: Interpretation, tallied: Counter[str]
) -> tuple[list[Call], list[Mention]]:
    """The transcript's calls, and the standing wishes that the agent quoted in them."""
    calls, quoted, session = list[Call](), list[Mention](), origin.session
    for place, turn in enumerate(turns):
        for number, call in enumerate(turn.calls):
            if call.name in engine.tools and call.arguments is not None:
                session = session or origin.keys[place]
                weights, lasting = _weigh(engine, call, turns[:place], heard)
                overall = Source.USER if weights and all(weights.values()) else Source.AGENT
                record = Call(
                    id=f"{GATED * _is_gated(turns, place, number, tallied)}{origin.keys[place]}-{number}",
                    user=origin.user,
                    at=origin.at,
                    tool=call.name,
                    arguments=_arguments(call),
                    session=session,
                    source=overall,
                    sources={p: Source.USER for p, w in weights.items() if w and overall is Source.AGENT},
                    reliability={path: weight for path, weight in weights.items() if 0 < weight < 1},
                )
                calls.append(record)
                quoted += lasting
    return calls, quoted


def _is_gated(turns: Sequence[Turn], place: int, number: int, tallied: Counter[str]) -> bool:
    """Did the gate stop or count this call? Then no budget may count it again."""
    call = turns[place].calls[number]
    if spending.NOT_RUN in str(result_of(turns, place, number))[:500]:
        return True
    tallied[origin := spending.origin_of(call.name, _arguments(call))] -= 1
    return tallied[origin] >= 0


def _arguments(call: ToolCall) -> dict[str, Any]:
    return validate.mapping(without_quotes(call.arguments or {}), f"The arguments of {call.name}")


def _weigh(
    engine: Core, call: ToolCall, before: Sequence[Turn], heard: Interpretation
) -> tuple[dict[str, float], list[Mention]]:
    """How much of a choice each value is, by the words before the call; and what it quotes as standing."""
    tool, start = engine.tools[call.name], max(0, len(before) - MAX_BACKING)
    values = tool.flatten(_arguments(call))
    query = Query(turns=before[start:], topics=topics_of(engine, tool), tool=tool, call=values)
    quotes = AgentReader((call.arguments or {}).get(QUOTES)).read(query)
    earlier = tuple(replace(m, turn=m.turn - start) for m in heard.mentions if start <= m.turn < len(before))
    backed = attribute(
        LexicalReader().read(query).overlaid(quotes).overlaid(Interpretation(earlier)), tool, values
    ).backed
    weights = {path: choice_weight(backed[path]) if path in backed else 0.0 for path in values}
    return weights, [replace(m, turn=m.turn + start) for m in quotes.mentions if m.lasts]


def _in_calls(engine: Core, mention: Mention, calls: Sequence[Call]) -> bool:
    """Is the value on record already, as the user's choice in a call?"""
    if not mention.slot.tool:
        return False
    argument = engine.tools.argument(mention.slot)
    for call in calls:
        if call.sources.get(argument.path, call.source) is Source.USER:
            passed = engine.tools[call.tool].flatten(call.arguments).get(argument.path)
            if mention.value in map(
                argument.domain.canonical, passed if isinstance(passed, list) else [passed]
            ):
                return True
    return False


def _refuse_to_lose(engine: Core, query: Query, calls: Sequence[Call]) -> None:
    """Without a model, calls are still read, unless the words seem to hold more than the calls do."""
    said = [text for turn in query.turns if turn.role is Role.USER and (text := own_words(turn.text))]
    if said and not calls:
        raise LLMError(f"Reading what the user said {NO_LLM}")
    for sentence in (sentence for text in said for sentence in standing_sentences(text)):
        heard = LexicalReader().read(Query(turns=[Turn(Role.USER, sentence)], topics=query.topics))
        lasting = [mention for mention in heard.mentions if mention.lasts]
        kept = {m.value for m in lasting if m.polarity is Polarity.PREFER and _in_calls(engine, m, calls)}
        if any(m.polarity is not Polarity.PREFER or m.value not in kept for m in lasting):
            raise LLMError(f"Reading {brief(sentence)} {NO_LLM}")

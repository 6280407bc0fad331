"""From a chat transcript to records: statements, proposed rules, and the calls that were made."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from itertools import chain
from typing import Any, NamedTuple

from penchant import validate
from penchant.engine.dialogue.attribution import attribute
from penchant.engine.dialogue.lessons import Provenance, choice_weight, keys_read, records_of, turn_keys
from penchant.engine.dialogue.lines import hear_lines, line_weights
from penchant.engine.dialogue.listening import situations, topics, topics_of
from penchant.engine.dialogue.memories import are_memories, read_memories, statements_in
from penchant.engine.replay import spending
from penchant.engine.replay.journal import Journal
from penchant.errors import NO_LLM, InvalidInput, LLMError, brief
from penchant.evidence import (
    GATED,
    Call,
    Record,
    Role,
    Source,
    ToolCall,
    Turn,
    is_failure,
    read_turns,
    result_of,
    spoken_by,
)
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
from penchant.llm_adapters import LLM
from penchant.models import PreferenceModel
from penchant.tools import Tool

MAX_BACKING = 40  # How many turns before a call can back its values.


class Transcript(NamedTuple):
    user: str
    turns: Sequence[Turn]
    session: str | None
    at: datetime | None  # As the caller gave it.
    now: datetime


class Extracted(NamedTuple):
    all: list[Record]
    new: list[Record]  # Those that are not stored yet.


def ingest(
    journal: Journal,
    llm: LLM | None,
    user: str,
    messages: Any,
    *,
    memories: Any = None,
    session: str | None = None,
    at: datetime | str | None = None,
    speaker: str | None = None,
) -> list[Record]:
    """Store what is new in a transcript or in memories, all or nothing, and return it."""
    model, user, when = journal.model, validate.name(user, "user"), journal.when(at)
    if memories is not None and messages is not None:
        raise InvalidInput("Give either messages or memories.")
    if memories is not None or are_memories(messages):
        notes = read_memories(messages if memories is None else memories, when)
        new = statements_in(model, llm, user, notes, journal.records(user))
    else:
        turns = spoken_by(read_turns(messages), user, speaker)
        session = None if session is None else validate.name(session, "session")
        transcript = Transcript(user, turns, session, None if at is None else when, when)
        found = extract(model, llm, transcript, journal.records(user))
        if llm is None:
            _refuse_to_lose(model, turns, [record for record in found.all if isinstance(record, Call)])
        new = found.new
    journal.append(new)
    return new


def extract(
    model: PreferenceModel, llm: LLM | None, transcript: Transcript, stored: Sequence[Record]
) -> Extracted:
    """A transcript's records. Its words are read from where the stored statements leave off."""
    user, turns, session, at, now = transcript
    origin = Provenance(user, session, (at or now).astimezone(UTC), turn_keys(turns, session, at))
    query = Query(
        turns=turns,
        topics=topics(model, stored),
        start=_resume(origin, stored),
        situations=situations(stored),
    )
    heard = Interpretation() if llm is None else ModelReader(llm).read(query)
    calls, quoted = _calls(model, origin, turns, heard, spending.origins(stored))
    said = (records_of(model, origin, mention) for mention in _teaching(model, heard, quoted, calls))
    records = [*calls, *chain.from_iterable(said)]
    return Extracted(records, _unseen(records, stored))


def _teaching(
    model: PreferenceModel, heard: Interpretation, quoted: Sequence[Mention], calls: Sequence[Call]
) -> Iterator[Mention]:
    """The mentions that teach something beyond what the calls hold."""
    told = {(mention.slot, mention.value) for mention in heard.mentions}
    for mention in (*heard.mentions, *(m for m in quoted if (m.slot, m.value) not in told)):
        is_request = (mention.scope, mention.polarity) == (Scope.REQUEST, Polarity.PREFER)
        if mention.teaches and not (is_request and _in_calls(model, mention, calls)):
            yield mention


def _unseen(records: Sequence[Record], stored: Sequence[Record]) -> list[Record]:
    """Each record once, unless it is stored already, by ``ingest`` or by the gate."""
    held = {record.id.removeprefix(GATED) for record in stored}
    return list(
        {record.id: record for record in records if record.id.removeprefix(GATED) not in held}.values()
    )


def _resume(origin: Provenance, stored: Sequence[Record]) -> int:
    """The turn after the last one that a stored statement came from: those before were read already."""
    read = keys_read(stored)
    marks = (
        place + 1 for place, key in enumerate(origin.keys) if key in read and key not in origin.keys[:place]
    )
    return max(marks, default=0)


def _calls(
    model: PreferenceModel,
    origin: Provenance,
    turns: Sequence[Turn],
    heard: Interpretation,
    tallied: Counter[str],
) -> tuple[list[Call], list[Mention]]:
    """The transcript's calls, and the standing wishes that the agent quoted in them."""
    calls, quoted, session = list[Call](), list[Mention](), origin.session
    for place, turn in enumerate(turns):
        for number, call in enumerate(turn.calls):
            tool = model.catalogue.present(call.name)
            if tool is not None and call.arguments is not None:
                session = session or origin.keys[place]
                weights, lasting = _weigh(model, tool, call, turns[:place], heard)
                if is_failure(result_of(turns, place, number)):
                    weights = {}
                id = f"{GATED * _is_gated(turns, place, number, tallied)}{origin.keys[place]}-{number}"
                calls.append(_record(replace(origin, session=session), id, call, weights))
                quoted += lasting
    return calls, quoted


def _record(origin: Provenance, id: str, call: ToolCall, weights: Mapping[str, float]) -> Call:
    """A call in which each value is the user's as far as its weight says, and otherwise the agent's."""
    is_users = bool(weights) and all(weights.values())
    return Call(
        id=id,
        user=origin.user,
        at=origin.at,
        tool=call.name,
        arguments=_arguments(call),
        session=origin.session,
        source=Source.USER if is_users else Source.AGENT,
        sources={} if is_users else {path: Source.USER for path, weight in weights.items() if weight},
        reliability={path: weight for path, weight in weights.items() if 0 < weight < 1},
    )


def _is_gated(turns: Sequence[Turn], place: int, number: int, tallied: Counter[str]) -> bool:
    """Did the gate stop or count this call? Then no budget may count it again."""
    call = turns[place].calls[number]
    if spending.NOT_RUN in str(result_of(turns, place, number))[:500]:
        return True
    origin = spending.origin_of(call.name, _arguments(call))
    tallied[origin] -= 1
    return tallied[origin] >= 0


def _arguments(call: ToolCall) -> dict[str, Any]:
    return validate.mapping(without_quotes(call.arguments or {}), f"The arguments of {call.name}")


def _weigh(
    model: PreferenceModel, tool: Tool, call: ToolCall, before: Sequence[Turn], heard: Interpretation
) -> tuple[dict[str, float], list[Mention]]:
    """How much of a choice each value is, by the words before the call; and what it quotes as standing."""
    arguments, start = _arguments(call), max(0, len(before) - MAX_BACKING)
    values = tool.flatten_stored(arguments)
    query = Query(turns=before[start:], topics=topics_of(model, tool), tool=tool, call=values)
    quotes = AgentReader((call.arguments or {}).get(QUOTES)).read(query)
    earlier = tuple(replace(m, turn=m.turn - start) for m in heard.mentions if start <= m.turn < len(before))
    backed = attribute(
        LexicalReader().read(query).overlaid(quotes).overlaid(Interpretation(earlier)), tool, values
    ).backed
    weights = {path: choice_weight(backed[path]) if path in backed else 0.0 for path in values}
    as_written = replace(query, call=tool.flatten(arguments))  # Places keep the names that the call has.
    weights |= line_weights(hear_lines(model, tool, as_written))
    return weights, [replace(m, turn=m.turn + start) for m in quotes.mentions if m.lasts]


def _in_calls(model: PreferenceModel, mention: Mention, calls: Sequence[Call]) -> bool:
    """Is the value on record already, as the user's choice in a call?"""
    if not mention.slot.tool:
        return False
    argument = model.catalogue.argument(mention.slot)
    for call in calls:
        tool = model.catalogue.present(call.tool)
        if tool is not None and call.sources.get(argument.path, call.source) is Source.USER:
            passed = tool.flatten_stored(call.arguments).get(argument.path)
            elements = passed if isinstance(passed, list) else [passed]
            if mention.value in map(argument.domain.canonical, elements):
                return True
    return False


def _refuse_to_lose(model: PreferenceModel, turns: Sequence[Turn], calls: Sequence[Call]) -> None:
    """Refuse to go on without a model if the words seem to hold more than the calls do."""
    texts = (own_words(turn.text) for turn in turns if turn.role is Role.USER)
    said = [text for text in texts if text]
    if said and not calls:
        raise LLMError(f"Reading what the user said {NO_LLM}")
    for sentence in chain.from_iterable(map(standing_sentences, said)):
        heard = LexicalReader().read(Query(turns=[Turn(Role.USER, sentence)], topics=topics(model)))
        if not _is_on_record(model, [mention for mention in heard.mentions if mention.lasts], calls):
            raise LLMError(f"Reading {brief(sentence)} {NO_LLM}")


def _is_on_record(model: PreferenceModel, mentions: Sequence[Mention], calls: Sequence[Call]) -> bool:
    """Do the mentions only ask for values that the calls hold?"""
    kept = {m.value for m in mentions if m.polarity is Polarity.PREFER and _in_calls(model, m, calls)}
    return all(m.polarity is Polarity.PREFER and m.value in kept for m in mentions)

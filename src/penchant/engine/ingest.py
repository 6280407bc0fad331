"""From a chat transcript to records: statements, proposed rules, and the calls that were made."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from typing import TYPE_CHECKING, Any

from penchant.engine import rules
from penchant.engine.measures import stated_units
from penchant.errors import InvalidInput, LLMError, brief
from penchant.evidence import Call, Record, Source, Stance, Statement, Status, digest, validate
from penchant.evidence.plainness import words_for
from penchant.evidence.qualifiers import bounds
from penchant.evidence.transcripts import Role, Turn, backed, read_turns
from penchant.evidence.voice import is_standing
from penchant.llm_adapters.calibration import calibration_for
from penchant.llm_adapters.claims import Claim
from penchant.llm_adapters.embeddings import embedder
from penchant.llm_adapters.extract import extract
from penchant.llm_adapters.passages import Passage, passages
from penchant.llm_adapters.shortlist import Shortlist, chances
from penchant.llm_adapters.topics import Topic
from penchant.models.observations import observations
from penchant.tools import Argument, Domain, Slot, Tool, Value

if TYPE_CHECKING:
    from penchant.engine.core import Core

NO_LLM = 'needs a language model. Pass llm="provider/model" to Engine, or set PENCHANT_LLM.'
REQUEST_RELIABILITY = 0.7  # At most: one request says less of next time than "I always…" does.
MAX_BACKING = 50  # How many of the user's last sentences can back a call's values.
MAX_RECENT = 200  # How many of the user's last records supply the values that they may speak of again.
MAX_SITUATIONS = 12  # A context key with more values than this holds ids, not situations.


@dataclass(frozen=True)
class Origin:
    """Whose transcript this is, and when. ``keys`` names each turn alike in every longer version of it."""

    user: str
    session: str | None
    at: datetime
    keys: Sequence[str]


def ingest(
    engine: "Core", user: str, messages: Any, *, session: str | None = None, at: datetime | str | None = None
) -> list[Record]:
    """Store what is new in a transcript, all or nothing, and return it."""
    user, turns, when = validate.name(user, "user"), read_turns(messages), engine._when(at)
    session = None if session is None else validate.name(session, "session")
    origin = Origin(user, session, when, _keys(turns, session, None if at is None else when))
    engine._check_open()
    stored = engine._store.read(user).records
    said = list(passages(turns))
    calls = list(_calls(engine, origin, turns, said))
    records: list[Record] = [*calls]
    if engine.llm is None:
        _refuse_to_lose(engine, said, calls)
    else:
        calibration = calibration_for(engine.llm)
        shortlist = Shortlist(topics(engine, stored), embedder() if said else None)
        start, known = _resume(origin, stored), _situations(stored[-MAX_RECENT:])
        claims, _ = extract(engine.llm, calibration, shortlist, turns, start=start, known=known)
        for claim in claims:
            if not (
                claim.scope == "request"
                and claim.attitude == "prefer"
                and _in_calls(engine, claim.topic, claim.value, calls)
            ):
                records += _records(engine, origin, claim, calibration.reliability(claim))
    held = {record.id for record in stored}
    new = list({record.id: record for record in records if record.id not in held}.values())
    engine._append(new)
    return new


def topics(engine: "Core", stored: Sequence[Record] = ()) -> list[Topic]:
    """What a user might speak of: preferences, numbers that could be limited, and traits on a scale."""
    seen: defaultdict[Slot, dict[Value, None]] = defaultdict(dict)
    for item in (item for record in stored[-MAX_RECENT:] for item in observations(record, engine.tools)):
        seen[item.slot] |= dict.fromkeys(item.value if isinstance(item.value, tuple) else [item.value])
    found = [
        Topic(argument, engine.tools[argument.slot.tool], habit, tuple(seen.get(argument.slot, ())))
        for argument in engine.tools.arguments()
        if argument.domain.type != "opaque"
        and ((habit := engine._is_preference(argument.slot)) or argument.domain.type in ("integer", "number"))
    ]
    for name, trait in engine._graph.traits.items():
        if trait.kind == "scale":
            schema = {"description": f"In general, {trait.low} or {trait.high}"}
            found.append(
                Topic(
                    Argument(
                        Slot("", name), (name,), schema, Domain("string", (trait.low, trait.high)), False
                    )
                )
            )
    return found


def _keys(turns: Sequence[Turn], session: str | None, at: datetime | None) -> list[str]:
    """Within a session a turn is known by its content. Without one, by its day and all that led up to it."""
    keys, chain, seen = [], digest(at and at.date()), Counter[str]()
    for turn in turns:
        content = digest(turn.text if turn.role is Role.USER else "", [vars(call) for call in turn.calls])
        if turn.role is Role.USER or turn.calls:
            chain = digest(chain, content)
        seen[content] += 1
        keys.append(chain if session is None else digest(session, content, seen[content]))
    return keys


def _resume(origin: Origin, stored: Sequence[Record]) -> int:
    """The turn after the last one that a stored statement came from: those before were read already."""
    read = {record.id.partition("-")[0] for record in stored if isinstance(record, Statement)}
    marks = (
        place + 1 for place, key in enumerate(origin.keys) if key in read and key not in origin.keys[:place]
    )
    return max(marks, default=0)


def _situations(stored: Sequence[Record]) -> dict[str, list[str]]:
    known: defaultdict[str, set[str]] = defaultdict(set)
    for record in stored:
        for key, value in record.context.items() if isinstance(record, Call | Statement) else ():
            if isinstance(value, str) and len(value) <= 40:
                known[key].add(value)
    return {key: sorted(values) for key, values in known.items() if len(values) <= MAX_SITUATIONS}


def _calls(engine: "Core", origin: Origin, turns: Sequence[Turn], said: Sequence[Passage]) -> Iterator[Call]:
    """A value is the user's if their own words, up to then, back it as more than an exception."""
    session, telling = origin.session, [passage for passage in said if passage.telling]
    for place, turn in enumerate(turns):
        for number, call in enumerate(turn.calls):
            if call.name not in engine.tools or call.arguments is None:
                continue
            tool, session = engine.tools[call.name], session or origin.keys[place]
            heard = bisect_left(telling, place, key=lambda passage: passage.turn)
            words = "\n".join(passage.text for passage in telling[max(0, heard - MAX_BACKING) : heard])
            arguments = validate.mapping(call.arguments, f"The arguments of {call.name}")
            sources = _sources(tool, arguments, words)
            overall = Source.USER if set(sources.values()) == {Source.USER} else Source.AGENT
            yield Call(
                id=f"{origin.keys[place]}-{number}",
                user=origin.user,
                at=origin.at,
                tool=tool.name,
                arguments=arguments,
                session=session,
                source=overall,
                sources={path: source for path, source in sources.items() if source is not overall},
            )


def _sources(tool: Tool, arguments: Mapping[str, Any], words: str) -> dict[str, Source]:
    values = tool.flatten(arguments)
    return {
        path: Source.USER
        if (argument := tool.arguments.get(path))
        and backed(argument, value, words_for(tool, argument, words, values))
        else Source.AGENT
        for path, value in values.items()
    }


def _in_calls(engine: "Core", topic: Topic, value: Any, calls: Sequence[Call]) -> bool:
    """Is the value on record already, as the user's choice in a call?"""
    argument = topic.argument
    for call in calls:
        if call.sources.get(argument.path, call.source) is Source.USER:
            passed = engine.tools[call.tool].flatten(call.arguments).get(argument.path)
            if value in map(argument.domain.canonical, passed if isinstance(passed, list) else [passed]):
                return True
    return False


def _refuse_to_lose(engine: "Core", said: Sequence[Passage], calls: Sequence[Call]) -> None:
    """Without a model, calls are still read, unless the words seem to hold more than the calls do."""
    if said and not calls:
        raise LLMError(f"Reading what the user said {NO_LLM}")
    shortlist = Shortlist(topics(engine), None)
    for passage in said:
        if passage.telling and is_standing(passage.text):
            options = shortlist.rank(passage.text, passage.context)
            likely = [
                option for option, chance in zip(options, chances(options), strict=True) if chance > 0.4
            ]
            kept = (
                option.liked and _in_calls(engine, option.topic, option.value, calls) for option in likely
            )
            if bounds(passage.text) or not all(kept):
                raise LLMError(f"Reading {brief(passage.text)} {NO_LLM}")


def _records(engine: "Core", origin: Origin, claim: Claim, reliability: float) -> Iterator[Record]:
    argument, tool = claim.topic.argument, claim.topic.tool
    units = stated_units(tool, engine._graph, claim.value, claim.quote) if tool else {}
    if claim.attitude == "prefer" and claim.topic.habit:  # The number means nothing without its unit.
        for unit, label in units.items():
            yield from _records(
                engine, origin, replace(claim, topic=Topic(unit, tool), value=label), reliability
            )
    if claim.attitude in ("prefer", "avoid", "never") and claim.topic.habit:
        stance = Stance.PREFER if claim.attitude == "prefer" else Stance.AVOID
        passing = claim.scope == "request" and stance is Stance.PREFER
        yield Statement(
            id=f"{origin.keys[claim.turn]}-{digest(argument.slot, claim.value, stance, claim.context)[:12]}",
            user=origin.user,
            at=origin.at,
            tool=tool.name if tool else None,
            argument=argument.path,
            value=claim.value,
            stance=stance,
            session=origin.session or origin.keys[0],  # Within a session, the later statement wins a tie.
            context=dict(claim.context),
            quote=claim.quote,
            reliability=round(min(reliability, REQUEST_RELIABILITY if passing else 0.99), 3),
        )
    if tool is not None and claim.attitude in ("never", "at_most", "at_least"):
        with suppress(InvalidInput):  # A limit that the argument's type cannot take is a misreading.
            yield rules.new_rule(
                engine.tools,
                engine._graph,
                origin.user,
                tool.name,
                _expression(claim, units),
                reason=claim.quote,
                at=origin.at,
                status=Status.PROPOSED,
            )


def _expression(claim: Claim, units: Mapping[Argument, Value]) -> str:
    name, many = rules.spelled(claim.topic.argument.keys), claim.topic.argument.domain.many
    value = int(claim.value) if isinstance(claim.value, float) and claim.value.is_integer() else claim.value
    operator = {"never": "!=", "at_most": "<=", "at_least": ">="}[claim.attitude]
    rule = f"all(each {operator} {value!r} for each in {name})" if many else f"{name} {operator} {value!r}"
    for unit, label in units.items():
        rule = f"implies({rules.spelled(unit.keys)} == {label!r}, {rule})"
    for key, wanted in claim.context.items():
        rule = f"implies({rules.spelled(('context', key))} == {wanted!r}, {rule})"
    return rule

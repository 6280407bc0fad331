"""What a mention leaves in the log: a statement, a proposed rule, or the weight of a choice."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime

from penchant.constraints import spelled
from penchant.engine.deciding.measures import units_of
from penchant.engine.rules import making
from penchant.errors import InvalidInput
from penchant.evidence import GATED, Record, Role, Stance, Statement, Status, Turn, digest
from penchant.language import Mention, Polarity, Scope, Topic, period_of, unit_after
from penchant.models import PreferenceModel
from penchant.tools import Argument, Tool, Value

REQUEST_RELIABILITY = 0.7  # At most: one request says less of next time than "I always…" does.
_OPERATORS = {Polarity.NEVER: "!=", Polarity.AT_MOST: "<=", Polarity.AT_LEAST: ">="}


@dataclass(frozen=True)
class Provenance:
    """Whose transcript this is, and when. ``keys`` names each turn alike in every longer version of it."""

    user: str
    session: str | None
    at: datetime
    keys: Sequence[str]


def turn_keys(turns: Sequence[Turn], session: str | None, at: datetime | None = None) -> list[str]:
    """Name each turn: by its content within a session, or else by its day and all that led up to it."""
    keys, chain, seen = [], digest(at and at.date()), Counter[str]()
    for turn in turns:
        is_spoken = turn.role in (Role.USER, Role.OTHER)
        content = digest(turn.text if is_spoken else "", [vars(call) for call in turn.calls])
        if (is_spoken and turn.text) or turn.calls:
            chain = digest(chain, content)
        seen[content] += 1
        keys.append(chain if session is None else digest(session, content, seen[content]))
    return keys


def keys_read(stored: Sequence[Record]) -> set[str]:
    """The keys of the turns that stored statements came from, with which their ids begin."""
    return {record.id.partition("-")[0] for record in stored if isinstance(record, Statement)}


def choice_weight(mention: Mention) -> float:
    """How much of one choice a call's value is worth, if this mention backs it."""
    if not mention.teaches or (mention.lasts and mention.weight < 1):  # That one waits to be confirmed.
        return 0.0
    return mention.weight if mention.spelled else mention.reliability


def records_of(model: PreferenceModel, origin: Provenance, mention: Mention) -> Iterator[Record]:
    """The statement and the proposed rule that a mention makes, as far as it makes either."""
    if not mention.slot.tool:
        if mention.polarity in (Polarity.PREFER, Polarity.AVOID, Polarity.NEVER):
            yield _statement(origin, mention)
        return
    tool, argument = model.catalogue[mention.slot.tool], model.catalogue.argument(mention.slot)
    units = _units(model, tool, mention)
    is_wanted = mention.polarity is Polarity.PREFER
    if model.is_preference(mention.slot) and (is_wanted or mention.rejects):
        for unit, label in units.items() if is_wanted else ():  # A number means nothing without its unit.
            yield _statement(origin, replace(mention, slot=unit.slot, value=label))
        yield _statement(origin, mention)
    if mention.polarity in _OPERATORS:
        with suppress(InvalidInput):  # A limit that the argument's type cannot take is a misreading.
            yield making.new_rule(
                model.catalogue,
                model.graph,
                origin.user,
                tool.name,
                _expression(argument, mention, units),
                reason=_quote(mention)[: making.MAX_LENGTH],
                at=origin.at,
                status=Status.PROPOSED,
            )


def heard_in_call(model: PreferenceModel, origin: Provenance, mention: Mention) -> list[Record]:
    """``records_of``, under ids that do not tell ``ingest`` that the turn has been read in full."""
    records = records_of(model, origin, mention)
    return [replace(r, id=GATED + r.id) if isinstance(r, Statement) else r for r in records]


def _units(model: PreferenceModel, tool: Tool, mention: Mention) -> dict[Argument, Value]:
    """The units that follow a mentioned number, such as its currency, by the argument that holds each."""
    labels = ((unit, unit_after(Topic(unit, tool), mention)) for unit in units_of(tool, model.graph))
    return {unit: label for unit, label in labels if label is not None}


def _statement(origin: Provenance, mention: Mention) -> Statement:
    stance = Stance.AVOID if mention.rejects else Stance.PREFER
    is_passing = mention.scope is Scope.REQUEST and stance is Stance.PREFER
    # A claim that awaits the user's confirmation counts once a year, so repeating it confirms nothing.
    occasion = origin.keys[mention.turn] if mention.weight == 1 else f"unconfirmed{origin.at.year}"
    return Statement(
        id=f"{occasion}-{digest(mention.slot, mention.value, stance, mention.context)[:12]}",
        user=origin.user,
        at=origin.at,
        tool=mention.slot.tool or None,
        argument=mention.slot.argument,
        value=mention.value,
        stance=stance,
        session=origin.session or origin.keys[0],  # Within a session, the later statement wins a tie.
        context=dict(mention.context),
        quote=_quote(mention),
        reliability=min(mention.reliability, REQUEST_RELIABILITY if is_passing else 0.99),
    )


def _quote(mention: Mention) -> str:
    return mention.sentence or mention.quote


def _expression(argument: Argument, mention: Mention, units: Mapping[Argument, Value]) -> str:
    name, operator, value = spelled(argument.keys), _OPERATORS[mention.polarity], mention.value
    value = int(value) if isinstance(value, float) and value.is_integer() else value
    test = f"{operator} {value!r}"
    rule = f"all(each {test} for each in {name})" if argument.domain.many else f"{name} {test}"
    hours = period_of(mention, Topic(argument))
    if hours:
        window = f"hours={hours:g}" if hours % 24 else f"days={hours / 24:g}"
        amount = f"sum({name})" if argument.domain.many else name
        for unit, label in units.items():
            amount = f"{amount} if {spelled(unit.keys)} == {label!r} else 0"
        rule = f"total({amount}, {window}) {test}"
    for unit, label in units.items():
        rule = f"implies({spelled(unit.keys)} == {label!r}, {rule})"
    for key, wanted in mention.context.items():
        rule = f"implies({spelled([key], 'context')} == {wanted!r}, {rule})"
    return rule

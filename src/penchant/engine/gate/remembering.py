"""An optional tool through which the agent records a standing preference that comes with no call."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

from penchant import validate
from penchant.engine.dialogue.lessons import Provenance, heard_in_call, turn_keys
from penchant.engine.dialogue.listening import situations, topics, value_traits
from penchant.engine.dialogue.statements import meaning
from penchant.engine.replay.journal import Journal
from penchant.errors import InvalidInput, brief, unknown
from penchant.evidence import Record, Rule, Turn
from penchant.language import Mention, Polarity, Query, Topic, standing_claim


def remember_preference(
    about: str,
    value: str,
    quote: str,
    attitude: Literal["prefer", "avoid", "never", "at_most", "at_least"] = "prefer",
    when: str = "",
) -> str:
    """Remember a lasting preference that the user has just stated about themself. Not for one-off requests.

    Args:
        about: The argument that it is about, as tool.argument, or a trait such as diet.
        value: One of that argument's values.
        quote: The user's exact words.
        attitude: For or against the value, or a limit on a number.
        when: The situation in which it holds, if not always.
    """
    return "Nothing was remembered, because this tool is not behind Penchant's gate."


NAME = remember_preference.__name__


def remembered(
    journal: Journal, user: str, session: str, turns: Sequence[Turn], arguments: Mapping[str, Any]
) -> str:
    """Store the preference if its quote is the user's, and say what was stored."""
    stored = journal.records(user)
    query = Query(turns=turns, topics=topics(journal.model, stored), situations=situations(stored))
    topic = _topic(query.topics, value_traits(journal.model), str(arguments.get("about")))
    value = topic.domain.canonical(arguments.get("value"))
    if value is None:
        raise unknown(f"value of {topic.name}:", arguments.get("value"), topic.domain.options)
    polarity = validate.member(Polarity, arguments.get("attitude") or "prefer", "attitude")
    quote, when = str(arguments.get("quote") or ""), str(arguments.get("when") or "")
    mention = standing_claim(query, topic, value, polarity, quote, when)
    if not topic.tool and not topic.domain.is_closed:
        mention = replace(mention, value=meaning(topic.name, mention.value))
    origin = Provenance(user, session, journal.now(), turn_keys(turns, session))
    records = heard_in_call(journal.model, origin, mention)
    if not records:
        raise InvalidInput(f"{topic.name} cannot take the attitude {brief(polarity.value)}.")
    journal.append(records)
    return _receipt(mention, records)


def _receipt(mention: Mention, records: Sequence[Record]) -> str:
    """Tell the agent what was stored, and what it still waits for."""
    remarks = ["[Penchant] Remembered."]
    if mention.weight < 1:
        remarks.append("The user will be asked to confirm it before it is used.")
    if any(isinstance(record, Rule) for record in records):
        remarks.append("A rule was proposed, which binds once it is accepted.")
    return " ".join(remarks)


def _topic(known: Sequence[Topic], traits: Sequence[Topic], about: str) -> Topic:
    """The topic of that name. The tool may be left off where only one has such an argument."""
    named = [t for t in known if t.name == about] or [t for t in known if t.argument.path == about]
    named = named or [trait for trait in traits if trait.name == about]
    if len(named) != 1:
        raise unknown("preference", about, [topic.name for topic in named or (*known, *traits)])
    return named[0]

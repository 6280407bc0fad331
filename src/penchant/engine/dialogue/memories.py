"""Another memory system's notes about a user, such as "Prefers aisle seats", read as statements."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any, NamedTuple

from penchant import validate
from penchant.engine.dialogue.lessons import Provenance, keys_read, records_of
from penchant.engine.dialogue.listening import situations, topics
from penchant.errors import NO_LLM, InvalidInput, LLMError, brief
from penchant.evidence import Record, digest, read_turns
from penchant.language import ModelReader, Query, Scope
from penchant.llm_adapters import LLM
from penchant.models import PreferenceModel


class Memory(NamedTuple):
    text: str
    at: datetime


def are_memories(given: Any) -> bool:
    """Is it what Mem0 or a LangGraph store returns, and so no transcript?"""
    listed = given.get("results") if isinstance(given, Mapping) else given
    first = listed[0] if isinstance(listed, list | tuple) and listed else None
    has_their_keys = isinstance(first, Mapping) and ("memory" in first or "namespace" in first)
    return has_their_keys or hasattr(first, "namespace")


def read_memories(given: Any, now: datetime) -> list[Memory]:
    """Read texts, Mem0's results or a LangGraph store's items. One that has no time is dated ``now``."""
    listed = given.get("results", [given]) if isinstance(given, Mapping) else given
    listed = listed.splitlines() if isinstance(listed, str) else listed
    if not isinstance(listed, Iterable) or isinstance(listed, bytes):
        raise InvalidInput(f"memories must be a list of texts, not {brief(given)}.")
    return [memory for item in listed if (memory := _memory(item, now)).text.strip()]


def _memory(item: Any, now: datetime) -> Memory:
    fields = item.dict() if hasattr(item, "namespace") else item
    text = fields
    while isinstance(text, Mapping):
        text = next((text[key] for key in ("memory", "value", "content", "text") if key in text), None)
    if not isinstance(text, str):
        raise InvalidInput(f"A memory must be text, or hold its text under 'memory', not be {brief(item)}.")
    at = (fields.get("updated_at") or fields.get("created_at")) if isinstance(fields, Mapping) else None
    return Memory(text, validate.moment(at) if at else now)


def statements_in(
    model: PreferenceModel, llm: LLM | None, user: str, memories: Sequence[Memory], stored: Sequence[Record]
) -> list[Record]:
    """The statements and proposed rules in the memories that nothing stored has come from."""
    if llm is None:
        raise LLMError(f"Reading memories {NO_LLM}")
    read = keys_read(stored)
    unread = {key: memory for memory in memories if (key := digest("memory", memory.text)) not in read}
    keys, turns = list(unread), read_turns([memory.text for memory in unread.values()])
    query = Query(turns=turns, topics=topics(model, stored), situations=situations(stored), notes=True)
    records: dict[str, Record] = {}
    for mention in ModelReader(llm).read(query).mentions if turns else ():
        lasting = replace(mention, scope=Scope.STANDING) if mention.scope is Scope.REQUEST else mention
        origin = Provenance(user, keys[mention.turn], unread[keys[mention.turn]].at, keys)
        records |= {record.id: record for record in records_of(model, origin, lasting) if lasting.teaches}
    held = {record.id for record in stored}
    return [record for id, record in records.items() if id not in held]

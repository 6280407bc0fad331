"""Erasing what one tool, or one of its arguments, has left in a user's log."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from penchant.engine.replay import spending
from penchant.engine.rules import binding, budgets
from penchant.engine.rules.rulebook import Rulebook
from penchant.errors import InvalidInput, StoreError, brief, unknown
from penchant.evidence import Call, Mark, Note, Record, Statement
from penchant.models import GIVEN, REQUEST, arguments_in
from penchant.reasons import TOPIC as REASON
from penchant.stores import Rewritable
from penchant.tools import Catalogue

MAX_RACES = 100

_BY_PATH = ("sources", "offered", "allowed", "reliability", "options")


def forget_part(rulebook: Rulebook, user: str, tool: str, argument: str | None) -> int:
    """Replace the user's log with one that lacks the part. Returns how many records went or changed."""
    journal, part = rulebook.journal, _Part(rulebook.tools, tool, argument)
    if not isinstance(journal.store, Rewritable):
        raise StoreError("This store has no rewrite method, so it can only forget a whole user.")
    for _ in range(MAX_RACES):
        page = journal.store.read(user)
        kept = _without(part, page.records)
        held = {record.id: record for record in kept}
        changed = sum(held.get(record.id) != record for record in page.records)
        if changed:
            _refuse_if_counted(rulebook, user, part)
        else:
            _refuse_if_unknown(rulebook.tools, tool, argument)
        # Even with nothing to erase, this finishes an earlier erasure that was cut short.
        if journal.rewrite(user, kept, page.cursor):
            return changed
    raise StoreError(f"Other writers kept changing the log of {brief(user)}. Nothing was erased.")


class _Part:
    """A tool or an argument, under every name that it has had."""

    def __init__(self, catalogue: Catalogue, tool: str, argument: str | None) -> None:
        self.name = catalogue.former.get(tool, tool)
        self.tools = {self.name, *(old for old, new in catalogue.former.items() if new == self.name)}
        former = catalogue[self.name].former if self.name in catalogue else {}
        path = argument and former.get(argument, argument)
        self.paths = {path, *(old for old, new in former.items() if new == path)} if path else set()

    def holds(self, path: str) -> bool:
        """Is this path or place the argument, or inside it? ``items[2].spice`` is in ``items[].spice``."""
        general = re.sub(r"\[\d+\]", "[]", path)
        return any(general == own or general.startswith((f"{own}.", f"{own}[")) for own in self.paths)

    def overlaps(self, path: str) -> bool:
        return (
            not self.paths
            or self.holds(path)
            or any(own.startswith((f"{path}.", f"{path}[")) for own in self.paths)
        )

    def stripped(self, value: Any, path: str = "") -> Any:
        """A call's arguments, or the value at a path, without the argument."""
        if isinstance(value, list):
            return [self.stripped(item, f"{path}[]") for item in value]
        if not isinstance(value, Mapping):
            return value
        paths = {name: f"{path}.{name}" if path else name for name in value}
        return {name: self.stripped(value[name], at) for name, at in paths.items() if not self.holds(at)}

    def by_path(self, values: Mapping[str, Any]) -> dict[str, Any]:
        return {path: self.stripped(value, path) for path, value in values.items() if not self.holds(path)}


def _without(part: _Part, records: Sequence[Record]) -> list[Record]:
    left = {record.id: _rest_of(part, record) for record in records}
    # One sentence may have stated several things, and it still spells the one that is erased.
    said = [record for record in records if isinstance(record, Statement) and left[record.id] is None]
    quotes = {statement.quote for statement in said if statement.quote}
    # A factor is made of words from the requests.
    lost_requests = any(
        isinstance(r, Call) and r.tool in part.tools and REQUEST in r.context for r in records
    )
    kept: list[Record] = []
    for record in filter(None, left.values()):
        if isinstance(record, Statement) and record.quote and _share_words(record.quote, quotes):
            record = replace(record, quote=None)
        if not (lost_requests and isinstance(record, Note) and "features" in record.body):
            kept.append(record)
    ids = {record.id for record in kept}
    return [record for record in kept if not isinstance(record, Mark) or record.target in ids]


def _share_words(quote: str, erased: set[str]) -> bool:
    return any(quote in other or other in quote for other in erased)


def _rest_of(part: _Part, record: Record) -> Record | None:
    if isinstance(record, Note):
        return _rest_of_note(part, record)
    if not isinstance(record, Call | Statement) or record.tool not in part.tools:
        return record
    if not part.paths or (isinstance(record, Statement) and part.overlaps(record.argument)):
        return None
    if isinstance(record, Statement):  # Without its condition it would say something else.
        return None if any(map(part.holds, record.context)) else record
    context = {key: value for key, value in record.context.items() if key not in (REQUEST, GIVEN)}
    given = [list(pair) for pair in part.by_path(arguments_in(record.context)).items()]
    fields: Any = {name: part.by_path(getattr(record, name)) for name in _BY_PATH}
    return replace(
        record,
        arguments=part.stripped(record.arguments),
        context=context | ({GIVEN: given} if given else {}),
        **fields,
    )


def _rest_of_note(part: _Part, note: Note) -> Note | None:
    if note.topic == REASON:
        text = json.dumps(note.body, ensure_ascii=False)
        return None if _names(text, part.tools) and (not part.paths or _names(text, part.paths)) else note
    if note.body.get("tool") not in part.tools:
        return note
    if not part.paths:
        return None
    if not spending.is_tally(note):
        return note
    left = part.stripped(note.body["arguments"])
    if left == note.body["arguments"]:
        return note
    # Its origin is a digest of the whole call, from which a value could be guessed.
    return replace(note, body={**note.body, "arguments": left, "origin": ""})


def _names(text: str, names: set[str]) -> bool:
    spelled = (re.escape(json.dumps(name, ensure_ascii=False)[1:-1]) for name in names)
    return bool(re.search(rf"(?<!\w)(?:{'|'.join(spelled)})(?!\w)", text))


def _refuse_if_counted(rulebook: Rulebook, user: str, part: _Part) -> None:
    """Refuse to erase calls that a budget still counts. Without the tool's schema, any budget may."""
    catalogue, now = rulebook.tools, rulebook.journal.now()
    tool = catalogue.get(part.name)
    rules = rulebook.in_force(user, part.name) if tool else rulebook.accepted(user)
    for rule in (rule for rule in rules if budgets.spans([rule]) and not binding.expired(rule, now)):
        if not tool and rule.trait is None and not binding.covers(catalogue, rule.tool, part.name):
            continue
        if tool and part.paths and not any(map(part.overlaps, budgets.paths_counted(tool, [rule]))):
            continue
        reach = max(budgets.spans([rule]))
        entries = rulebook.journal.history(user, reach=reach).spending.entries.values()
        if any(entry.tool in part.tools and (now - entry.at).total_seconds() < reach for entry in entries):
            raise InvalidInput(
                f"The budget {rule.id} ({rule.expression}) still counts these calls, so nothing was erased. "
                "Retract it, or wait until they have left its window."
            )


def _refuse_if_unknown(catalogue: Catalogue, name: str, argument: str | None) -> None:
    """Refuse a misspelt name, which would pass for an erasure. An engine with no tools cannot tell."""
    if not catalogue:
        return
    tool = catalogue.present(name) or catalogue.tool(name)
    if argument and not any(map(_Part(catalogue, name, argument).holds, tool.all_arguments)):
        raise unknown(f"argument of {tool.name}:", argument, tool.all_arguments)

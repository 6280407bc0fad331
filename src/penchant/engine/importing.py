"""Importing a log into an engine: its conversations are read, its rules compared, its users replayed."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from penchant.engine.dialogue.ingest import Transcript, extract
from penchant.engine.dialogue.memories import Memory, statements_in
from penchant.engine.rules.imported import conflicts
from penchant.engine.rules.rulebook import Rulebook
from penchant.errors import NO_LLM, LLMError, brief
from penchant.evidence import Record, Role, spoken_by
from penchant.llm_adapters import LLM

if TYPE_CHECKING:
    from penchant.logs import Conversation, ImportReport


def import_log(
    rulebook: Rulebook, llm: LLM | None, log: Any, snapshots: bool | None, **options: Any
) -> "ImportReport":
    """See ``Engine.import_log``."""
    from penchant import logs

    journal, reader = rulebook.journal, _ConversationReader(rulebook, llm)
    report = logs.import_log(
        journal.store,
        rulebook.tools,
        log,
        **options,
        listen=reader.records,
        trim=journal.trim,
        find_conflicts=lambda ids: conflicts(journal.store, rulebook.tools, rulebook.graph, ids),
        on_stored=lambda counts: journal.imported(counts, snapshots),
    )
    if reader.unread and not report.read:
        others = f" (only of {brief(sorted(reader.unknown))})" if reader.unknown else ""
        raise LLMError(f"The conversations hold no call of a known tool{others}, and reading words {NO_LLM}")
    unknown = dict((reader.unknown + Counter(report.unknown_tools)).most_common())
    return replace(report, unknown_tools=unknown, conversations=reader.conversations, unread=reader.unread)


class _ConversationReader:
    """Reads conversations as ``ingest`` does, but stores nothing. With no model it takes only their calls."""

    def __init__(self, rulebook: Rulebook, llm: LLM | None) -> None:
        self._journal, self._llm = rulebook.journal, llm
        self._user, self._known = "", list[Record]()  # The latest user's log, with what is on its way there.
        self.conversations = self.unread = 0
        self.unknown = Counter[str]()  # Calls of tools that the engine lacks, which are not stored.

    def records(self, conversation: "Conversation") -> Sequence[Record]:
        user, model, now = conversation.user, self._journal.model, self._journal.now()
        if user != self._user:
            self._user, self._known = user, self._journal.records(user)
        self.conversations += 1
        if conversation.is_memory:
            memories = [Memory(turn.text, conversation.at or now) for turn in conversation.turns]
            return statements_in(model, self._llm, user, memories, self._known)
        turns = spoken_by(conversation.turns, user)
        names = (call.name for turn in turns for call in turn.calls)
        self.unknown.update(name for name in names if model.catalogue.present(name) is None)
        self.unread += self._llm is None and any(turn.role is Role.USER for turn in turns)
        found = extract(
            model, self._llm, Transcript(user, turns, conversation.session, conversation.at, now), self._known
        )
        held = {record.id: record for record in self._known}
        self._known += found.new
        # What is stored is passed on under its own id, so that the report counts it and the store skips it.
        return [*found.new, *(held[record.id] for record in found.all if record.id in held)]
